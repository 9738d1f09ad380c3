//! Finds the JVM in an unpacked base, and tells one from another.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::image::contents::Root;
use crate::input::program::{HEAD_BYTES, Program};
use crate::plan::cds::JvmIdentity;
use crate::support::digest::{Digest, Hasher};
use crate::support::error::{Result, input};
use crate::support::spool::hash_all;
use crate::support::{limits, text};

const OLDEST: u32 = 17;
const VM: &str = "lib/server/libjvm.so";
const CLASS_LIST: &str = "lib/classlist";

/// Its paths are those in the image, and run through no link.
#[derive(Clone)]
pub struct Jvm {
    pub home: String,
    /// The dynamic loader.
    pub loader: String,
    pub major: u32,
    /// The JDK's own choice of its classes.
    pub class_list: String,
    fingerprint: Digest,
}

impl Jvm {
    pub fn identity(&self) -> JvmIdentity {
        (self.fingerprint.clone(), self.major)
    }

    /// The first of `programs` that is there, as a start would choose.
    pub fn find(root: &Root, programs: &[String]) -> Result<Self> {
        let program = programs.iter().filter_map(|path| root.find(path).ok()).find(|path| path.is_file());
        let program = program.ok_or_else(|| input!("the base has no java. Choose one that has"))?;
        let name = root.name_of(&program);
        let mut head = Vec::new();
        File::open(&program)?.take(HEAD_BYTES).read_to_end(&mut head)?;
        let Program { architecture, interpreters } = Program::read(&head);
        let (Some(home), Some(loader), Some(_)) = (name.strip_suffix("/bin/java"), interpreters.first(), architecture)
        else {
            return Err(input!("the base's {name} is not a JDK's own launcher. Have JAVA_HOME and PATH lead to one"));
        };
        let file = |path: &str| root.find(&format!("{home}/{path}"));
        let release = read(&file("release")?);
        let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=")).unwrap_or("unknown");
        let version = version.trim().trim_matches('"');
        let major = version.split(['.', '-', '+']).next().and_then(|major| major.parse().ok()).unwrap_or(0);
        if major < OLDEST {
            return Err(input!("the base's Java is {version:.40}. Choose a base with Java {OLDEST} or later"));
        }
        if release.to_ascii_lowercase().contains("openj9") || !file(VM)?.is_file() {
            return Err(input!("the base's Java is not HotSpot's server VM. Choose a base with that"));
        }
        let mut hasher = Hasher::default();
        hasher.field(home.as_bytes());
        for path in [VM, CLASS_LIST, "lib/modules", "release"] {
            let Ok(file) = File::open(file(path)?) else { continue };
            let size = file.metadata()?.len();
            hasher.field(format!("{path} {size}").as_bytes());
            hash_all(file, size, &mut hasher)?;
        }
        Ok(Self {
            home: home.to_owned(),
            loader: root.name_of(&root.find(loader)?),
            class_list: read(&file(CLASS_LIST)?),
            fingerprint: hasher.finish(),
            major,
        })
    }
}

/// Empty for a file that is not there.
fn read(path: &Path) -> String {
    let bytes = File::open(path).ok().and_then(|file| text::read_bounded(file, limits::TEXT_FILE_BYTES).ok());
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}
