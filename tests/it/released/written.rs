//! Every kind of image, as each release writes it into a registry and into a layout.

use super::binaries::{Binary, RELEASES};
use crate::support::*;

/// An image of version 1.2.3 on version 1.1.2 of its base.
pub struct Written<'a> {
    pub world: &'a World,
    pub release: &'a Binary,
    pub output: Repo,
    pub has_sbom: bool,
    base: Repo,
    kind: &'a Kind,
}

struct Kind {
    name: &'static str,
    artifact: maven::Kind,
    bundle: Vec<u8>,
    flags: Vec<String>,
    base: fn(&str) -> Base,
}

fn kinds() -> [Kind; 5] {
    let kind = |name, artifact, bundle, flags: &[&str]| Kind {
        name,
        artifact,
        bundle,
        flags: flags.iter().map(|&flag| flag.into()).collect(),
        base: Base::new,
    };
    let small = Bundle::java("orders", "1.2.3").zip();
    let java_flags = ["--trust-cert", &samples::certificate(), "--label", "team=shop"];
    [
        kind("java", maven::JAVA, samples::java("1.2.3").zip(), &java_flags),
        kind("web", maven::WEB, samples::web().tgz(), &[]),
        kind("doozer", maven::DOOZER, samples::doozer().zip(), &[]),
        kind("sbom", maven::JAVA, small.clone(), &["--sbom"]),
        Kind {
            base: |version| Base::new(version).docker().platforms(&["linux/amd64", "linux/arm64"]),
            ..kind("index", maven::JAVA, small, &["--platform", "all", "--sbom"])
        },
    ]
}

/// Has each release build each image with these further flags, and hands it to `check`.
pub fn for_each_image(flags: &[&str], check: impl Fn(&Written)) {
    let kinds = kinds();
    for release in &*RELEASES {
        let world = World::new();
        for kind in &kinds {
            let name = kind.name;
            world.maven.deploy_as(&format!("no.example:{name}:1.2.3"), kind.artifact, &kind.bundle);
            let paths = [format!("{name}/wingnut"), format!("{name}/orders")];
            let in_layouts = paths.each_ref().map(|path| Repo::layout(world.dir.path(path)));
            for [base, output] in [paths.each_ref().map(|path| world.repo(path)), in_layouts] {
                // Shown when the test fails.
                println!("release {} writes {}", release.version, output.name);
                let has_sbom = kind.flags.iter().any(|flag| flag == "--sbom");
                let written = Written { world: &world, release, output, has_sbom, base, kind };
                written.publish_base("1.1.2");
                written.build(release).args(flags).ok();
                world.clear_logs();
                check(&written);
            }
        }
    }
}

impl Written<'_> {
    /// The same build again. The builder version is the binary's own.
    pub fn build(&self, binary: &Binary) -> Architect {
        let gav = format!("no.example:{}:1.2.3", self.kind.name);
        binary
            .run(["build", "--gav", &gav, "--from", &self.base.at("1"), "--output", &self.output.name])
            .args(&self.kind.flags)
            .env("NEXUS_URL", self.world.maven_url())
    }

    pub fn publish_base(&self, version: &str) {
        (self.kind.base)(version).publish(&self.base, "1");
    }
}
