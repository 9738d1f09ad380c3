//! A tiny base image, for tests that do not run what they build.

use super::bundle::{gzip, tar};
use super::digest_of;
use super::image::{DOCKER_INDEX, DOCKER_MANIFEST, OCI_INDEX, OCI_MANIFEST};
use super::repo::Repo;
use serde_json::{Value, json};

/// Media types of index, manifest, config and layer.
type Family = [&'static str; 4];
type Edit = Box<dyn Fn(&mut Value)>;

const OCI: Family = [
    OCI_INDEX,
    OCI_MANIFEST,
    "application/vnd.oci.image.config.v1+json",
    "application/vnd.oci.image.layer.v1.tar+gzip",
];
const DOCKER: Family = [
    DOCKER_INDEX,
    DOCKER_MANIFEST,
    "application/vnd.docker.container.image.v1+json",
    "application/vnd.docker.image.rootfs.diff.tar.gzip",
];

/// Enough for the start check, which runs nothing.
const PROGRAMS: &str = "awk bash cat chmod env grep java mktemp mv nginx node sed sleep tr";
const OTHERS: [(&str, u32, &str); 3] =
    [("bin/sh", 0o755, ""), ("usr/release", 0o644, "JAVA_VERSION=\"21.0.4\"\n"), ("etc/nginx/mime.types", 0o644, "")];

#[must_use]
pub struct Base {
    version: String,
    is_bare: bool,
    family: Family,
    platforms: Vec<String>,
    extra_layers: Vec<Vec<u8>>,
    config_edits: Vec<Edit>,
    manifest_edits: Vec<Edit>,
}

impl Base {
    /// One OCI image for `linux/amd64` with this `BASE_IMAGE_VERSION`. Its layer differs by version and platform.
    pub fn new(version: &str) -> Self {
        Self {
            version: version.into(),
            is_bare: false,
            family: OCI,
            platforms: Vec::new(),
            extra_layers: Vec::new(),
            config_edits: Vec::new(),
            manifest_edits: Vec::new(),
        }
    }

    /// Without the stand-ins for a shell, Java, nginx and Node.
    pub fn bare(self) -> Self {
        Self { is_bare: true, ..self }
    }

    /// Docker's media types.
    pub fn docker(self) -> Self {
        Self { family: DOCKER, ..self }
    }

    /// An index of these, each `os/architecture[/variant]`.
    pub fn platforms(self, platforms: &[&str]) -> Self {
        Self { platforms: platforms.iter().map(|&platform| platform.into()).collect(), ..self }
    }

    /// One more layer, which holds this file.
    pub fn layer(mut self, path: &str, content: &[u8]) -> Self {
        self.extra_layers.push(tar([(path, 0o755, content)]));
        self
    }

    /// One more layer, which is this tar.
    pub fn tar(mut self, tar: Vec<u8>) -> Self {
        self.extra_layers.push(tar);
        self
    }

    pub fn config(mut self, edit: impl Fn(&mut Value) + 'static) -> Self {
        self.config_edits.push(Box::new(edit));
        self
    }

    pub fn manifest(mut self, edit: impl Fn(&mut Value) + 'static) -> Self {
        self.manifest_edits.push(Box::new(edit));
        self
    }

    /// Gives the digest of the image or index.
    pub fn publish(&self, repo: &Repo, tag: &str) -> String {
        let top = if self.platforms.is_empty() {
            self.image(repo, "linux/amd64")
        } else {
            let entries = self.platforms.iter().map(|name| {
                let mut entry = repo.put_manifest(None, self.image(repo, name).to_string().as_bytes());
                entry["platform"] = platform(name);
                entry
            });
            json!({"schemaVersion": 2, "mediaType": self.family[0], "manifests": entries.collect::<Value>()})
        };
        repo.put_manifest(Some(tag), top.to_string().as_bytes())["digest"].as_str().unwrap().into()
    }

    fn image(&self, repo: &Repo, platform_name: &str) -> Value {
        let [_, manifest_type, config_type, layer_type] = self.family;
        let release = format!("{} {platform_name}\n", self.version);
        let mut files = vec![("etc/base-release".to_owned(), 0o644, release.as_bytes())];
        if !self.is_bare {
            files.extend(PROGRAMS.split(' ').map(|name| (format!("usr/bin/{name}"), 0o755, &b"nginx/1.26.0\n"[..])));
            files.extend(OTHERS.map(|(path, mode, text)| (path.to_owned(), mode, text.as_bytes())));
        }
        let tars = [&[tar(files)], &self.extra_layers[..]].concat();
        let mut config = platform(platform_name);
        config["config"] = json!({"Env": ["PATH=/usr/bin:/bin", format!("BASE_IMAGE_VERSION={}", self.version)]});
        config["rootfs"] = json!({"type": "layers", "diff_ids": tars.iter().map(|t| digest_of(t)).collect::<Value>()});
        config["history"] = tars.iter().map(|_| json!({"created_by": "test base"})).collect();
        self.config_edits.iter().for_each(|edit| edit(&mut config));
        let mut manifest = json!({
            "schemaVersion": 2,
            "mediaType": manifest_type,
            "config": repo.put_blob(config_type, config.to_string().as_bytes()),
            "layers": tars.iter().map(|tar| repo.put_blob(layer_type, &gzip(tar))).collect::<Value>(),
        });
        self.manifest_edits.iter().for_each(|edit| edit(&mut manifest));
        manifest
    }
}

fn platform(name: &str) -> Value {
    ["os", "architecture", "variant"].into_iter().zip(name.split('/')).collect()
}
