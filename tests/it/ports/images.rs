//! The same input gives the same image on every system.

use super::System::{self, Arm, Here, Windows};
use crate::support::bundle::zip;
use crate::support::*;

/// Each kind of input, by a name that suits a repository.
fn inputs(dir: &Scratch) -> Vec<(&'static str, String)> {
    let java = samples::java("1.2.3").library("large-1.0", 5_000_000);
    let manifest = b"Manifest-Version: 1.0\r\nMain-Class: a.Main\r\nClass-Path: lib/b-1.0.jar conf/\r\n\r\n";
    let class = [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 52];
    let runnable = zip([("META-INF/MANIFEST.MF", 0o644, &manifest[..]), ("a/Main.class", 0o644, &class)]);
    dir.write("target/lib/b-1.0.jar", jar(&[("b/B.class", &class)]));
    dir.write("target/conf/deep/orders.properties", "a=b\r\n");
    let unpacked = |name: &str, bundle: Bundle| {
        bundle.write_to(dir.dir(name));
        dir.path(name)
    };
    vec![
        ("zip", dir.write("orders.zip", java.zip())),
        ("tgz", dir.write("orders.tgz", java.tgz())),
        ("jar", dir.write("target/orders-1.2.3.jar", runnable)),
        ("directory", unpacked("my ordrer på nett", java.file_with_mode("bin/tool", 0o755, *b"\x7fELF"))),
        ("web", unpacked("web", samples::web())),
        ("doozer", dir.write("report.zip", samples::doozer().zip())),
    ]
}

fn makes_the_same_images(other: System) {
    let (dir, registry) = (Scratch::new(), Registry::start());
    let (base, base_on_disk) = (registry.repo("aurora/wingnut"), dir.path("wingnut"));
    for base in [&base, &Repo::layout(&base_on_disk)] {
        Base::new("1.1.2").publish(base, "1");
    }
    for (kind, file) in inputs(&dir) {
        let [ours, theirs] = [Here, other].map(|system| {
            let name = format!("{system:?}/{kind}").to_lowercase();
            let (pushed, layout) = (registry.repo(&name), dir.path(&name));
            system.build(&file, &base.at("1"), &pushed.name).ok();
            let [from, to] = [&base_on_disk, &layout].map(|path| format!("oci:{}", system.path(path)));
            system.build(&file, &format!("{from}:1"), &to).ok();
            [pushed, Repo::layout(layout)].map(|repo| repo.image("1.2.3"))
        });
        for (ours, theirs) in ours.iter().zip(&theirs) {
            theirs.assert_complete();
            assert_eq!(theirs.layers(), ours.layers(), "{kind}");
        }
        // An image on a layout's base records that base's path.
        assert_eq!(theirs[0].config, ours[0].config, "{kind}");
        assert_eq!(theirs[0].digest, ours[0].digest, "{kind}");
    }
}

fn signs_and_rebases_over_tls(other: System) {
    let (dir, registry) = (Scratch::new(), Registry::tls(Auth::Bearer));
    let (base, key) = (registry.repo("aurora/wingnut"), Key::new(&dir, "ours"));
    let logins = dir.write("auth.json", Login::PUSH.config(&registry.host).to_string());
    let file = dir.write("orders.zip", samples::java("1.2.3").zip());
    let [ours, theirs] = [Here, other].map(|system| {
        let output = registry.repo(&format!("shop/{system:?}").to_lowercase());
        let signed = |command: Architect| {
            let flags = ["--ca-cert", &system.path(&registry.ca_file()), "--sign-key", &system.path(&key.private)];
            command.args(flags).env("REGISTRY_AUTH_FILE", system.path(&logins)).ok()
        };
        Base::new("1.1.2").publish(&base, "1");
        signed(system.build(&file, &base.at("1"), &output.name));
        let built = output.digest("1.2.3");
        Base::new("1.1.3").publish(&base, "1");
        signed(system.architect(&["rebase", &output.name]));
        assert_ne!(output.digest("1.2.3"), built);
        Cosign::new(&dir).verify(&key, &output.at("1.2.3").replace(&registry.host, &registry.open_host));
        output.digest("1.2.3")
    });
    assert_eq!(theirs, ours);
}

#[test]
#[ignore = "make test-ports"]
fn arm_makes_the_same_images() {
    makes_the_same_images(Arm);
}

#[test]
#[ignore = "make test-ports"]
fn windows_makes_the_same_images() {
    makes_the_same_images(Windows);
}

#[test]
#[ignore = "make test-ports"]
fn arm_signs_and_rebases_over_tls() {
    signs_and_rebases_over_tls(Arm);
}

#[test]
#[ignore = "make test-ports"]
fn windows_signs_and_rebases_over_tls() {
    signs_and_rebases_over_tls(Windows);
}
