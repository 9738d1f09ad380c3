//! A Maven repository: a directory in Maven's layout, served by the real nginx.

use super::pki::{self, Identity};
use super::registry::Login;
use super::tools::{Daemon, Scratch, free_port, tool};
use sha1::Digest;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// Where the repository lies on its host, as on a Nexus.
pub const PATH: &str = "/repository/maven-intern";

/// Classifier, which may be empty, and extension.
pub type Kind = (&'static str, &'static str);
pub const JAVA: Kind = ("Leveransepakke", "zip");
pub const WEB: Kind = ("Webleveransepakke", "tgz");
pub const DOOZER: Kind = ("Doozerleveransepakke", "zip");

/// A snapshot's tag that ends with the last digits of the bundle's SHA-1.
pub fn checksum_tag(version: &str, bundle: &[u8]) -> String {
    format!("{version}-{}", &hex::encode(sha1::Sha1::digest(bundle))[32..])
}

pub struct Maven {
    /// `127.0.0.1:port`.
    pub host: String,
    /// The repository's URL, without a trailing slash.
    pub url: String,
    /// For each snapshot, the newest version of each kind of file.
    snapshots: Mutex<BTreeMap<String, BTreeMap<Kind, String>>>,
    _nginx: Daemon,
    dir: Scratch,
}

impl Maven {
    pub const LOGIN: Login = Login { user: "deployer", password: "nexus s3cret" };

    /// Plain HTTP, no login.
    pub fn start() -> Self {
        Self::with(None, None)
    }

    /// With [`Maven::LOGIN`], and TLS under the same private authority as the registry's.
    pub fn protected() -> Self {
        Self::with(Some(Self::LOGIN), Some(&pki::SERVER))
    }

    pub fn with(login: Option<Login>, tls: Option<&Identity>) -> Self {
        let (dir, port) = (Scratch::new(), free_port());
        let host = format!("127.0.0.1:{port}");
        let listen = match tls.map(|identity| identity.write(&dir, "server")) {
            Some((cert, key)) => format!("listen {host} ssl; ssl_certificate {cert}; ssl_certificate_key {key};"),
            None => format!("listen {host};"),
        };
        let guard = login.map_or(String::new(), |login| {
            let users = dir.write("users", format!("{}:{{PLAIN}}{}\n", login.user, login.password));
            format!("auth_basic maven; auth_basic_user_file {users};")
        });
        let temp =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|n| format!("{n}_temp_path temp;")).concat();
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
             http {{ {temp} access_log off; default_type application/octet-stream;
                     server {{ {listen} {guard} root {}; }} }}",
            dir.dir("root")
        );
        let mut nginx = tool("nginx");
        nginx.args(["-e", "stderr", "-p", &dir.path(""), "-c", &dir.write("nginx.conf", config)]);
        let _nginx = Daemon::listening(&mut nginx, port, &dir.path("log"));
        let url = format!("{}://{host}{PATH}", if tls.is_some() { "https" } else { "http" });
        Self { host, url, snapshots: Mutex::default(), _nginx, dir }
    }

    /// Where a path of the repository is on disk.
    pub fn file(&self, path: &str) -> String {
        self.dir.path(&format!("root{PATH}/{path}"))
    }

    /// Writes any file of the repository.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        self.dir.write(&format!("root{PATH}/{path}"), content);
    }

    /// Deploys a Java bundle as `group:artifact:version`, and gives its path in the repository.
    pub fn deploy(&self, gav: &str, bundle: &[u8]) -> String {
        self.deploy_as(gav, JAVA, bundle)
    }

    pub fn deploy_as(&self, gav: &str, kind: Kind, bundle: &[u8]) -> String {
        self.store(gav, gav.rsplit(':').next().unwrap(), kind, bundle)
    }

    /// Deploys a Java bundle as one build of a `-SNAPSHOT`, with a stamp such as `20260105.101500-7`.
    pub fn deploy_snapshot(&self, gav: &str, stamp: &str, bundle: &[u8]) -> String {
        self.deploy_snapshot_as(gav, stamp, JAVA, bundle)
    }

    pub fn deploy_snapshot_as(&self, gav: &str, stamp: &str, kind: Kind, bundle: &[u8]) -> String {
        let version = gav.rsplit(':').next().unwrap().replace("SNAPSHOT", stamp);
        let path = self.store(gav, &version, kind, bundle);
        let mut snapshots = self.snapshots.lock().unwrap();
        let newest = snapshots.entry(gav.into()).or_default();
        newest.insert(kind, version);
        let entries = newest.iter().map(|((classifier, extension), version)| {
            let classifier = format!("<classifier>{classifier}</classifier>").replace("<classifier></classifier>", "");
            format!("<snapshotVersion>{classifier}<extension>{extension}</extension><value>{version}</value></snapshotVersion>")
        });
        let (timestamp, number) = stamp.split_once('-').unwrap();
        let metadata = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<metadata modelVersion=\"1.1.0\"><versioning>\
             <snapshot><timestamp>{timestamp}</timestamp><buildNumber>{number}</buildNumber></snapshot>\
             <snapshotVersions>{}</snapshotVersions></versioning></metadata>\n",
            entries.collect::<String>()
        );
        self.write(&format!("{}/maven-metadata.xml", path.rsplit_once('/').unwrap().0), metadata);
        path
    }

    /// Writes the file with the two checksums that Maven deploys.
    fn store(&self, gav: &str, file_version: &str, (classifier, extension): Kind, bytes: &[u8]) -> String {
        let [group, artifact, version] = gav.split(':').collect::<Vec<_>>()[..] else { panic!("not G:A:V: {gav}") };
        let dash = if classifier.is_empty() { "" } else { "-" };
        let name = format!("{artifact}-{file_version}{dash}{classifier}.{extension}");
        let path = format!("{}/{artifact}/{version}/{name}", group.replace('.', "/"));
        self.write(&path, bytes);
        self.write(&format!("{path}.sha1"), hex::encode(sha1::Sha1::digest(bytes)));
        self.write(&format!("{path}.md5"), hex::encode(md5::Md5::digest(bytes)));
        path
    }
}
