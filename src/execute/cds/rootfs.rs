//! A temporary directory with an image's files, in which its own JVM can run.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;

use super::jvm::Jvm;
use crate::image::contents::{Root, make_directory, set_mode, symlink};
use crate::plan::APPLICATION;
use crate::support::error::{Error, Result, failed, input};
use crate::support::log::{detail, warning};
use crate::support::sandbox::{self, Confinement, Ended, SandboxJob};
use crate::support::spool::{Span, unwritable};
use crate::support::{limits, threads};

/// The only place where the JVM may write.
const WORK: &str = "/.architect";
const RANDOM_BYTES: u64 = 4 * 1024 * 1024;
const LIBRARIES: [&str; 5] = ["/lib", "/usr/lib", "/lib64", "/usr/lib64", "/usr/local/lib"];

/// What it means that no sandbox works.
#[derive(Clone, Copy)]
pub enum WithoutSandbox {
    Refused,
    Allowed,
    /// No flag allows that.
    ExposesKey,
}

pub struct Rootfs {
    pub root: Root,
    /// Holds the root, and lets no other user in.
    private: TempDir,
}

/// A JVM that is ready to run.
pub struct SandboxedJvm<'a> {
    rootfs: &'a Rootfs,
    job: SandboxJob,
}

impl Rootfs {
    pub fn new() -> Result<Self> {
        let private = TempDir::with_prefix("architect-cds-").map_err(unwritable)?;
        set_mode(private.path(), 0o700)?;
        Ok(Self { root: Root::create(private.path().canonicalize()?.join("root"))?, private })
    }

    pub async fn unpack(&mut self, layer: Span) -> Result<()> {
        let mut root = self.root.clone();
        self.root = threads::compute(move || root.apply(layer.reader()).map(|()| root)).await?;
        Ok(())
    }

    /// Gives a file other bytes and the same time. Returns the old bytes.
    pub fn exchange(&self, path: &str, bytes: &[u8]) -> Result<Vec<u8>> {
        let found = self.root.find(path)?;
        let (old, time) = (fs::read(&found)?, found.metadata()?.modified()?);
        self.put(path, bytes, 0o644)?.set_modified(time)?;
        Ok(old)
    }

    fn put(&self, path: &str, mut content: impl Read, mode: u32) -> Result<File> {
        let place = self.root.clear(path)?;
        let mut file = File::create_new(&place).map_err(unwritable)?;
        io::copy(&mut content, &mut file).map_err(unwritable)?;
        set_mode(&place, mode).map(|()| file)
    }

    fn job(&self, environment: &[(String, String)], is_offline: bool) -> Result<SandboxJob> {
        let root = &self.root;
        let writable = root.clear(WORK)?;
        make_directory(&writable, 0o777)?;
        Ok(SandboxJob {
            confinement: Confinement::None,
            is_offline,
            root: root.path.clone(),
            writable,
            directory: root.directory(APPLICATION)?,
            command: Vec::new(),
            file_bytes: limits::CDS_ARCHIVE_BYTES,
            environment: environment.to_vec(),
        })
    }

    /// For the application itself, which expects its files at their own paths, and what a runtime adds to an image.
    pub async fn training_session(&self, jvm: &Jvm, environment: &[(String, String)]) -> Result<SandboxedJvm<'_>> {
        let mut job = self.job(environment, true)?;
        job.confinement = best_confinement(&mut job, &[Confinement::Namespaces, Confinement::Chroot]).await?;
        if job.confinement == Confinement::None {
            return Err(input!(
                "training runs the application, and this machine allows no user namespace or chroot to keep that in. \
                 Allow one of them"
            ));
        }
        self.put("/etc/hosts", &b"127.0.0.1 localhost\n"[..], 0o644)?;
        self.put("/dev/null", io::empty(), 0o666)?;
        for device in ["/dev/random", "/dev/urandom"] {
            self.put(device, File::open("/dev/urandom")?.take(RANDOM_BYTES), 0o644)?;
        }
        set_mode(&self.root.directory("/tmp")?, 0o1777)?;
        self.with_java(jvm, job)
    }

    /// In the best sandbox that this machine allows.
    pub async fn session(
        &self,
        jvm: &Jvm,
        environment: &[(String, String)],
        without_sandbox: WithoutSandbox,
    ) -> Result<SandboxedJvm<'_>> {
        let mut job = self.job(environment, false)?;
        let kinds = [Confinement::Namespaces, Confinement::Chroot, Confinement::Landlock];
        job.confinement = best_confinement(&mut job, &kinds).await?;
        if job.confinement == Confinement::None {
            let lack = "this machine allows no user namespace, chroot or Landlock";
            match without_sandbox {
                WithoutSandbox::ExposesKey => {
                    return Err(input!("{lack}, so the base's JVM could read the signing key. Allow one of them"));
                }
                WithoutSandbox::Refused => {
                    return Err(input!(
                        "{lack}, so the base's JVM would run with your rights. Allow one of them, give \
                         --cds-without-sandbox for a base that you trust"
                    ));
                }
                WithoutSandbox::Allowed => warning!("{lack}, so the base's JVM can open any file that Architect can."),
            }
        }
        self.with_java(jvm, job)
    }

    fn with_java(&self, jvm: &Jvm, mut job: SandboxJob) -> Result<SandboxedJvm<'_>> {
        let root = &self.root;
        let (home, java) = (&jvm.home, format!("{}/bin/java", jvm.home));
        let outside = if job.confinement.changes_root() { String::new() } else { root.path.display().to_string() };
        // The launcher finds its home through /proc/self/exe.
        if job.confinement.changes_root() {
            symlink(&java, &root.clear("/proc/self/exe")?)?;
            job.command = vec![java];
        } else {
            let loader = root.clear(&format!("{home}/bin/.loader"))?;
            fs::hard_link(root.find(&jvm.loader)?, &loader)
                .map_err(|_| input!("the base lacks {}, which its java needs. Choose another base", jvm.loader))?;
            job.command = vec![loader.display().to_string(), format!("{outside}{java}")];
            // With the first three, the launcher sees no need to start itself anew, which it would do without the loader.
            let own = ["lib/server", "lib", "../lib"].map(|it| format!("{home}/{it}"));
            let given = job.environment.extract_if(.., |(name, _)| name == "LD_LIBRARY_PATH").next();
            let given = given.iter().flat_map(|(_, list)| list.split(':')).map(str::to_owned);
            let usual = LIBRARIES.map(|it| [format!("{it}/{}-linux-gnu", std::env::consts::ARCH), it.to_owned()]);
            let all = own.into_iter().chain(given).chain(usual.into_iter().flatten());
            let all: Vec<String> = all.map(|it| format!("{outside}{it}")).collect();
            job.environment.push(("LD_LIBRARY_PATH".to_owned(), all.join(":")));
            job.environment.push(("LOCPATH".to_owned(), format!("{outside}/usr/lib/locale")));
        }
        Ok(SandboxedJvm { rootfs: self, job })
    }
}

async fn best_confinement(job: &mut SandboxJob, kinds: &[Confinement]) -> Result<Confinement> {
    for &confinement in kinds {
        job.confinement = confinement;
        let Ended { status, output } = sandbox::run(job, limits::CDS_TIME).await?;
        if status.is_some_and(|status| status.success()) {
            detail!("The JVM's sandbox is {confinement:?}");
            return Ok(confinement);
        }
        detail!("No sandbox of the kind {confinement:?}: {}", output.trim());
    }
    Ok(Confinement::None)
}

/// A thread that was given up may still be unpacking, and fails only once its directory is gone.
impl Drop for Rootfs {
    fn drop(&mut self) {
        let _ = fs::rename(&self.root.path, self.private.path().join("removed"));
    }
}

impl SandboxedJvm<'_> {
    /// How the JVM can name a path of the image. A relative name is stored as it is, and so is right in the image too.
    pub fn name(&self, path: &str) -> String {
        match path.strip_prefix(APPLICATION) {
            _ if self.job.confinement.changes_root() => path.to_owned(),
            Some(inside) => format!(".{inside}"),
            None => format!("../..{path}"),
        }
    }

    /// As `name`, but whole, as a start gives it.
    pub fn absolute_name(&self, path: &str) -> String {
        if self.job.confinement.changes_root() { path.to_owned() } else { format!("{}{path}", self.job.root.display()) }
    }

    pub fn work_file(&self, name: &str) -> String {
        self.absolute_name(&format!("{WORK}/{name}"))
    }

    /// Gives the name by which the JVM finds it.
    pub fn write(&self, name: &str, text: &str) -> Result<String> {
        self.rootfs.put(&format!("/{name}"), text.as_bytes(), 0o644).map(|_| self.absolute_name(&format!("/{name}")))
    }

    pub async fn java(&mut self, arguments: &[String], limit: Duration) -> Result<Ended> {
        let length = self.job.command.len();
        self.job.command.extend_from_slice(arguments);
        let ended = sandbox::run(&self.job, limit).await;
        self.job.command.truncate(length);
        ended
    }

    /// Moves a work file out of the JVM's reach. A link in its place might lead to a file of ours.
    pub fn take(&self, name: &str) -> Result<(PathBuf, u64)> {
        let place = self.rootfs.private.path().join(name);
        let lost = |_| -> Error { failed!("the base's JVM wrote no archive. Choose another base") };
        fs::rename(self.rootfs.root.find(WORK)?.join(name), &place).map_err(lost)?;
        let found = place.symlink_metadata()?;
        found.is_file().then_some((place, found.len())).ok_or_else(|| lost(std::io::ErrorKind::NotFound.into()))
    }
}
