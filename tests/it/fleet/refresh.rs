//! `rebase --refresh` makes Architect's own files anew, and keeps the rest.

use super::*;
use crate::support::pki::Identity;

fn subjects(repo: &Repo) -> Vec<String> {
    let listed = architect(["inspect", &repo.at("latest")]).json()["certificates"].take();
    listed.as_array().unwrap().iter().map(|it| it["subject"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_result_is_the_image_that_a_build_with_that_builder_and_those_certificates_makes() {
    let world = World::new();
    let [old, new] = ["Old CA", "New CA"].map(|name| world.dir.write(name, Identity::authority(name).cert));
    let bundles =
        [("java", samples::java("1.2.3").zip()), ("web", samples::web().tgz()), ("doozer", samples::doozer().zip())];
    for (kind, bundle) in bundles {
        let build = |repo: &Repo, builder: &str, certificate: &str| {
            architect(["build", "-f", "-", "--app-version=1.2.3", "--from", &world.base.at("1"), "-o", &repo.name])
                .args(["--builder-version", builder, "--label=team=shop", "--sbom", "--drop=certificates"])
                .env("TRUST_CERTS", certificate)
                .env("SOURCE_DATE_EPOCH", "1")
                .env("ARTIFACT_ID", "orders")
                .stdin(bundle.clone())
                .json()
        };
        let (repo, fresh) = (world.repo(&format!("shop/{kind}")), world.repo(&format!("fresh/{kind}")));
        build(&repo, "1", &old);
        let refresh = |flags: &[&str]| {
            architect(["rebase", &repo.at("*"), "--refresh"]).args(flags).env("SOURCE_DATE_EPOCH", "1").json()
        };
        let kept = refresh(&["--builder-version=2"])["images"][0].take();
        let built = build(&fresh, "2", &old);
        assert_eq!([&kept["digest"], &kept["sbom"]], [&built["digest"], &built["sbom"]], "{kind}");

        let changed = refresh(&["--builder-version=3", "--trust-cert", &new]);
        assert_eq!(changed["images"][0]["digest"], build(&fresh, "3", &new)["digest"], "{kind}");
        for tag in ["1.2.3", "1.2", "1", "latest"] {
            assert_eq!(repo.digest(tag), repo.digest("1.2.3-b3-wingnut-1.1.2"));
        }
        assert_eq!(subjects(&repo), Vec::from_iter((kind != "doozer").then_some("CN=New CA")));
        assert_eq!(counts(&refresh(&["--builder-version=3", "--trust-cert", &new])), json!({"current": 1}));
        architect(["status", &repo.at("*"), "--check", "--builder-version=3", "--trust-cert", &new]).ok();
    }
    assert!(world.maven_proxy.log().is_empty());
}

#[test]
fn other_certificates_need_another_builder_version() {
    let world = fleet(&["shop/orders"], &["1.2.3"]);
    let before = world.output.state();
    let rebase = || architect(["rebase", &world.output.at("*"), "--trust-cert", &samples::certificate()]);
    rebase().fails(2, &["--refresh"]);
    rebase()
        .arg("--refresh")
        .env("BUILDER_VERSION", "1.10.0")
        .fails(2, &["certificates differ", "new builder version"]);
    assert_eq!(world.output.state(), before);
    rebase().arg("--refresh").fails(2, &["would go down from 1.10.0", "--builder-version"]);
    rebase().args(["--refresh", "--builder-version", env!("CARGO_PKG_VERSION")]).ok();
    assert_eq!(
        world.output.image("latest").env("AURORA_VERSION").unwrap(),
        format!("1.2.3-b{}-wingnut-1.1.2", env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn an_old_build_does_not_take_the_name_that_the_one_in_use_needs() {
    let world = fleet(&["shop/orders"], &["1.2.3"]);
    world.build("1.2.3").args(["--builder-version=1.11.0", "--label=team=shop"]).ok();
    let refresh = |tag: &str| architect(["rebase", &world.output.at(tag), "--refresh", "--builder-version=2"]).json();
    assert_eq!(counts(&refresh("1.2.3-b1.10.0-wingnut-1.1.2")), json!({"held": 1}));
    assert_eq!(counts(&refresh("latest")), json!({"rebased": 1}));
    assert_eq!(world.output.image("1.2.3-b2-wingnut-1.1.2").label("team"), Some("shop"));
}

#[test]
fn builds_that_differ_only_in_what_is_refreshed_become_one_image() {
    let world = fleet(&["shop/orders"], &["1.2.3"]);
    world.output.tag("1.2.3", "production");
    let certificate = format!("--trust-cert={}", samples::certificate());
    world.build("1.2.3").args(["--builder-version=2", &certificate]).ok();
    let flags = ["--refresh", "--builder-version=3", &certificate, "--move-tag=production"];
    assert_eq!(counts(&architect(["rebase", &world.output.at("*")]).args(flags).json()), json!({"rebased": 1}));
    for tag in ["production", "latest"] {
        assert_eq!(world.output.digest(tag), world.output.digest("1.2.3-b3-wingnut-1.1.2"));
    }
}
