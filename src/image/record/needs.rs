//! What an image needs of any base that it is put on.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::uses::Uses;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Needs {
    /// What Architect's scripts call: names, and the path of the shell.
    pub tools: BTreeSet<String>,
    /// Whether those scripts look along the image's `PATH` too, and not only in `/usr/bin` and `/bin`.
    pub tools_on_path: bool,
    /// Whether the image has probes that Architect made.
    pub probes: bool,
    /// What the application's own start needs: paths, and names to find on `PATH`.
    pub programs: BTreeSet<String>,
    /// The processor that a Doozer image's program is for.
    pub architecture: Option<String>,
    /// The directory of that program, where it is started by its name alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_path: Option<String>,
    /// Those three hold only on a base with no entrypoint, which would get the command as its arguments.
    pub is_command: bool,
    pub java: Option<JavaNeed>,
    pub nginx: bool,
    pub node: bool,
    /// The outer directories of the image's layers, without a leading slash.
    pub directories: BTreeSet<String>,
    /// The links of the base that a Doozer image's files were put through, and where each led.
    pub links: BTreeMap<String, String>,
    /// Java is the entrypoint, with no script before it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub direct: bool,
    /// The image's own `USER`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// The single files of `--add`, without a leading slash. None may take the place of a directory.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub files: BTreeSet<String>,
    /// The directories that its user must be able to write to, without a leading slash.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub writable: BTreeSet<String>,
    /// Its `HOME`, which an account that is added for its user gets too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub home: Option<String>,
    /// Whether it would run through the base's entrypoint, if it were started on the base by hand.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub entrypoint: bool,
    /// The names of those of its JVM options that some Java refuses.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub options: BTreeSet<String>,
    /// `None` where the application's files have not been searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uses: Option<Uses>,
}

impl Needs {
    /// A Java or web image, as opposed to a Doozer image, which runs as its base does.
    pub fn is_for_any_uid(&self) -> bool {
        !self.tools.is_empty() || self.direct
    }

    /// The user and the group that it names, unless they are numbers.
    pub fn account_names(&self) -> [Option<&str>; 2] {
        let mut parts = self.user.iter().flat_map(|user| user.split(':'));
        [parts.next(), parts.next()].map(|name| name.filter(|name| name.parse::<u32>().is_err()))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct JavaNeed {
    /// The newest among the main class and the application's own jars.
    pub own: Option<Compiled>,
    /// The newest library, which may never be loaded.
    pub library: Option<Compiled>,
    /// Where `own` is not known: a Java that the application has been on.
    pub ran_on: Option<u32>,
    /// The Java of each jar that an upgrade has brought, by its path. No test of the application has seen those.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub upgraded: BTreeMap<String, u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Compiled {
    pub java: u32,
    /// With preview features, which only that very Java has.
    pub preview: bool,
    pub jar: String,
}
