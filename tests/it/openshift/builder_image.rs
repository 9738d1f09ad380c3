//! Architect's own image in the role of the build pod.

use super::pod::{CERTS, SERVICE_ACCOUNT};
use super::template::Processed;
use crate::support::podman::{self, Pulled, podman};
use crate::support::run::BINARY;
use crate::support::wingnut::{SAMPLE, WINGNUT, sample_zip, source};
use crate::support::*;
use std::sync::LazyLock;

/// Alpine's part is played by BusyBox with the libraries of the binary under test, which is not static.
const STAND_INS: &str = r#". "$1"
start_rootfs "$3/alpine"
copy_libraries "$3/alpine" "$2"
copy_file "$3/binary" "$2" /architect
tar -C "$3/alpine" -cf "$3/alpine.tar" .
tar -C "$3/binary" -cf "$3/binary.tar" ."#;

/// The Containerfile's image, as builder version 1.10.0.
pub static BUILDER_IMAGE: LazyLock<Pulled> = LazyLock::new(builder_image);

fn builder_image() -> Pulled {
    let dir = Scratch::new();
    output_of(tool("sh").args(["-ec", STAND_INS, "sh", &source("base-images/rootfs.sh"), BINARY, &dir.path("")]));
    let mut build = podman();
    build.args(["build", "--quiet", "--pull-never", "--layers=false", "--build-arg=APP_VERSION=1.10.0"]);
    for (argument, name) in [("ALPINE_IMAGE", "alpine"), ("BINARY_IMAGE", "binary")] {
        let image = format!("localhost/stand-in-{name}");
        output_of(podman().args(["import", "--quiet", &dir.path(&format!("{name}.tar")), &image]));
        build.arg(format!("--build-arg={argument}={image}"));
    }
    Pulled { id: output_of(build.arg(source(""))).lines().last().unwrap().into() }
}

#[test]
fn the_pod_of_the_template_pushes_an_image_that_runs() {
    let (registry, maven) = (Registry::tls(Auth::RealmOnly), Maven::protected());
    maven.deploy(SAMPLE, &std::fs::read(sample_zip()).unwrap());
    let base = format!("docker://{}/aurora/wingnut:1", registry.open_host);
    output_of(tool("skopeo").args(["copy", "-q", "--dest-tls-verify=false", &format!("oci:{}:1", *WINGNUT), &base]));
    let pod = |password: &'static str| {
        (Processed::with(&registry.host).pod("orders", &registry.host))
            .set("DEBUG", "true")
            .registry_secret("push", ".dockercfg", &Login::TEAM.config(&registry.host)["auths"])
            .registry_secret("pull", ".dockerconfigjson", &Login::PULL.config(&registry.host))
            .nexus_secret(&maven.url, Login { password, ..Maven::LOGIN })
            .mount(CERTS, &[(&format!("certs.d/{}/ca.crt", registry.host), &pki::CA.cert)])
            .mount(SERVICE_ACCOUNT, &[("service-ca.crt", &pki::CA.cert)])
    };
    let (image, output) = (&*BUILDER_IMAGE, registry.repo("shop/orders"));

    let refused = pod("outdated s3cret");
    refused.container(image).output().fails(2, &["401"]).hides(&["s3cret"]);
    assert!(refused.termination_log().contains("401") && output.tags().is_empty());

    let pod = pod(Maven::LOGIN.password);
    pod.container(image).output().ok().hides(&["s3cret"]);
    assert_eq!(output.tags(), ["1", "1.2", "1.2.3", "1.2.3-b1.10.0-wingnut-1.0.0", "latest"]);

    let mut service = podman::pull(&format!("{}/shop/orders:latest", registry.open_host)).run().start();
    service.wait_until("readiness", |it| {
        (it.exec(&["/u01/application/bin/readiness.sh"]).status == Some(0)).then_some(())
    });
    service.stop().ok();
}

#[test]
fn the_image_has_the_crates_version_unless_given_another() {
    let containerfile = std::fs::read_to_string(source("Containerfile")).unwrap();
    assert!(containerfile.contains(&format!("\nARG APP_VERSION={}\n", env!("CARGO_PKG_VERSION"))));
}
