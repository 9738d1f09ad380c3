//! Keys, and the real programs that sign and verify. None of them is let near a public service.

use super::repo::{Repo, parse};
use super::tools::{Scratch, output_of, tool};
use base64::prelude::*;
use serde_json::{Value, json};
use std::process::{Command, Output};

/// The paths of a key pair.
pub struct Key {
    pub private: String,
    pub public: String,
}

impl Key {
    pub const PASSWORD: &str = " pass w0rd$ ";

    fn at(dir: &Scratch, name: &str) -> Self {
        Self { private: dir.path(&format!("{name}.key")), public: dir.path(&format!("{name}.pub")) }
    }

    /// Plain PKCS#8, which opens in no time.
    pub fn new(dir: &Scratch, name: &str) -> Self {
        Self::of_kind(dir, name, &["EC", "-pkeyopt", "ec_paramgen_curve:P-256"])
    }

    pub fn of_kind(dir: &Scratch, name: &str, algorithm: &[&str]) -> Self {
        let key = Self::at(dir, name);
        output_of(tool("openssl").args(["genpkey", "-out", &key.private, "-algorithm"]).args(algorithm));
        output_of(tool("openssl").args(["pkey", "-pubout", "-in", &key.private, "-out", &key.public]));
        key
    }
}

pub struct Cosign<'a> {
    program: &'static str,
    dir: &'a Scratch,
}

impl<'a> Cosign<'a> {
    pub fn new(dir: &'a Scratch) -> Self {
        dir.write("root.json", r#"{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}"#);
        Self { program: "cosign", dir }
    }

    /// Versions 3 and 2.
    pub fn both(dir: &'a Scratch) -> [Self; 2] {
        [Self::new(dir), Self { program: "cosign-2", dir }]
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut cosign = tool(self.program);
        cosign
            .args(args)
            .current_dir(self.dir.root())
            .env("HOME", self.dir.root())
            .env("COSIGN_PASSWORD", Key::PASSWORD);
        cosign
    }

    /// Under [`Key::PASSWORD`].
    pub fn key(&self, name: &str) -> Key {
        output_of(&mut self.command(&["generate-key-pair", "--output-key-prefix", name]));
        Key::at(self.dir, name)
    }

    /// Turns a key of OpenSSL's into one that cosign signs with.
    pub fn import(&self, key: &Key, name: &str) -> Key {
        output_of(&mut self.command(&["import-key-pair", "--key", &key.private, "--output-key-prefix", name]));
        Key::at(self.dir, name)
    }

    fn write(&self, args: &[&str], key: &Key, image: &str, as_bundle: bool) {
        let format = format!("--new-bundle-format={as_bundle}");
        let offline = ["--use-signing-config=false", "--tlog-upload=false"];
        output_of(self.command(args).args(["-y", "--key", &key.private, &format]).args(offline).arg(image));
    }

    pub fn sign(&self, key: &Key, image: &str, as_bundle: bool) {
        self.write(&["sign"], key, image, as_bundle);
    }

    pub fn attest(&self, key: &Key, image: &str, as_bundle: bool) {
        let predicate = self.dir.write("predicate.txt", "tested");
        self.write(&["attest", "--predicate", &predicate], key, image, as_bundle);
    }

    fn check(&self, args: &[&str], key: &Key, image: &str) -> Command {
        let mut cosign = self.command(args);
        cosign.args(["--key", &key.public, "--insecure-ignore-tlog", "--trusted-root=root.json", image]);
        cosign
    }

    #[track_caller]
    pub fn verify(&self, key: &Key, image: &str) {
        output_of(&mut self.check(&["verify"], key, image));
    }

    pub fn rejects(&self, key: &Key, image: &str) -> bool {
        !self.check(&["verify"], key, image).output().unwrap().status.success()
    }

    /// The one verified statement of a type such as `slsaprovenance1`.
    #[track_caller]
    pub fn statement(&self, key: &Key, image: &str, kind: &str) -> Value {
        let envelope =
            parse(output_of(&mut self.check(&["verify-attestation", "--type", kind], key, image)).as_bytes());
        parse(&BASE64_STANDARD.decode(envelope["payload"].as_str().unwrap()).unwrap())
    }
}

/// Pulls as podman and CRI-O do, under a policy that demands this key and says nothing else.
pub fn pull_signed(key: &Key, image: &str, architecture: &str) -> Output {
    let dir = Scratch::new();
    let policy =
        dir.write("policy.json", json!({"default": [{"type": "sigstoreSigned", "keyPath": key.public}]}).to_string());
    dir.write("registries.d/all.yaml", "default-docker:\n  use-sigstore-attachments: true\n");
    let mut skopeo = tool("skopeo-1.22");
    skopeo.env_clear().env("HOME", dir.root()).args(["--policy", &policy, "--registries.d", &dir.path("registries.d")]);
    skopeo.args(["--override-arch", architecture, "copy", "--src-tls-verify=false", &format!("docker://{image}")]);
    skopeo.arg(format!("dir:{}", dir.path("pulled"))).output().unwrap()
}

/// cosign's tag for a digest, where `ending` is `sig` or `att`.
pub fn cosign_tag(digest: &str, ending: &str) -> String {
    format!("{}.{ending}", digest.replace(':', "-"))
}

/// What each entry of a `.sig` or `.att` manifest is for, sorted: a name, a type of statement, or else its digest.
pub fn entries(manifest: &[u8], blob: impl Fn(&str) -> Vec<u8>) -> Vec<String> {
    let purpose = |layer: &Value| {
        let digest = layer["digest"].as_str().unwrap();
        let payload: Value = serde_json::from_slice(&blob(digest)).unwrap_or_default();
        let name = payload["critical"]["identity"]["docker-reference"].as_str();
        name.or(layer["annotations"]["predicateType"].as_str()).unwrap_or(digest).to_owned()
    };
    let mut all: Vec<String> = parse(manifest)["layers"].as_array().unwrap().iter().map(purpose).collect();
    all.sort();
    all
}

/// The tags of `repo` that the image at `reference` is signed for.
pub fn signed_tags(repo: &Repo, reference: &str) -> Vec<String> {
    let tag = cosign_tag(&repo.digest(reference), "sig");
    if !repo.tags().contains(&tag) {
        return Vec::new();
    }
    let names = entries(&repo.manifest(&tag), |digest| repo.blob(digest));
    names.iter().filter_map(|name| Some(name.strip_prefix(&repo.at(""))?.to_owned())).collect()
}
