//! Finding a release, and logging in.

use super::{Nexus, RELEASE, ZIP, bundle, logged_in};
use crate::support::http::Response;
use crate::support::*;

#[test]
fn only_the_plain_layout_is_used_with_or_without_a_trailing_slash() {
    let nexus = Nexus::new();
    nexus.maven.deploy_as("com.acme:app:1.2.3", ("dist", "zip"), &bundle("dist"));
    for url in [nexus.url(), nexus.url() + "/", nexus.proxy.url.clone(), nexus.proxy.url.clone() + "/"] {
        nexus.build("com.acme:app:1.2.3").args(["--classifier", "dist", "--type", "java", "--maven-repo", &url]).ok();
        assert_eq!(nexus.built(), "dist");
    }
    for seen in nexus.proxy.log() {
        let target = seen.request.target;
        assert!(target.starts_with("/repository/maven-intern/com/acme/app/1.2.3/app-1.2.3-dist.zip"), "{target}");
    }
}

#[test]
fn a_directory_serves_as_a_repository() {
    let nexus = Nexus::new();
    let spaced = nexus.dir.path("my repo");
    std::os::unix::fs::symlink(nexus.maven.file(""), &spaced).unwrap();
    for url in [format!("file://{}", spaced.replace(' ', "%20")), format!("file:{spaced}/")] {
        nexus.build(RELEASE).args(["--maven-repo", &url]).ok();
        assert_eq!(nexus.built(), "release");
    }
    assert_eq!(nexus.proxy.log().len(), 0);
}

#[test]
fn repositories_are_tried_in_order() {
    let (nexus, first) = (Nexus::new(), Maven::start());
    let run = || nexus.build(RELEASE).args(["--maven-repo", &first.url, "--maven-repo", &nexus.url()]).ok();
    run();
    assert_eq!(nexus.built(), "release");
    first.deploy(RELEASE, &bundle("first"));
    run();
    assert_eq!(nexus.built(), "first");
}

#[test]
fn a_repository_that_fails_is_not_passed_over_for_the_next() {
    let (nexus, second) = (Nexus::new(), Maven::start());
    second.deploy(RELEASE, &bundle("second"));
    nexus.proxy.hook(|_, _| Response::new(503).into());
    nexus.build(RELEASE).args(["--maven-repo", &nexus.url(), "--maven-repo", &second.url]).fails(1, &["503"]);
    nexus.assert_nothing_built();
}

#[test]
fn with_no_type_the_classifiers_are_tried_in_order() {
    let nexus = Nexus::new();
    let gav = "no.example:orders:2.0.0";
    nexus.maven.deploy_as(gav, maven::DOOZER, &bundle("doozer"));
    nexus.build(gav).ok();
    assert_eq!(nexus.built(), "doozer");
    nexus.maven.deploy(gav, &bundle("java"));
    nexus.build(gav).ok();
    assert_eq!(nexus.built(), "java");
}

#[test]
fn a_version_with_a_plus_is_found() {
    let nexus = Nexus::new();
    nexus.maven.deploy("no.example:orders:1.2.3+lts", &bundle("lts"));
    nexus.build("no.example:orders:1.2.3+lts").ok();
    assert_eq!(nexus.built(), "lts");
}

#[test]
fn coordinates_cannot_reach_outside_their_directory() {
    let nexus = Nexus::new();
    for gav in ["no.example:orders:..", "no.example:../orders:1", "..:orders:1", "a:b:1/../2", "a:b?c:1", "a::1", "a:b"]
    {
        nexus.build(gav).fails(2, &["--gav"]);
    }
    assert_eq!(nexus.proxy.log().len(), 0);
}

#[test]
fn a_missing_artifact_names_where_it_was_sought_and_whether_a_login_was_sent() {
    let nexus = Nexus::new();
    let words = ["no.example:orders:9.9.9", &nexus.url(), "Leveransepakke"];
    nexus.build("no.example:orders:9.9.9").fails(2, &words).says(&["No credentials were sent", "NEXUS_USERNAME"]);
    logged_in(nexus.build("no.example:orders:9.9.9"))
        .fails(2, &words)
        .says(&["credentials were sent"])
        .hides(&["s3cret", "No credentials"]);
    nexus.assert_nothing_built();
}

#[test]
fn the_login_goes_with_the_first_request() {
    let nexus = Nexus::new();
    nexus.proxy.hook(|request, upstream| match request.headers.get("authorization") {
        Some(header) if header == Maven::LOGIN.header() => upstream.pass(&request),
        _ => Response::new(404).into(),
    });
    logged_in(nexus.build(RELEASE)).ok();
    assert!(nexus.proxy.log().iter().all(|seen| seen.request.headers.get("authorization").is_some()));
}

#[test]
fn a_login_works_over_tls_and_a_refused_one_is_explained() {
    let nexus = Nexus::serving(Maven::protected());
    let ca = nexus.dir.write("ca.pem", &pki::CA.cert);
    let run = || nexus.build(RELEASE).args(["-v", "--maven-repo", &nexus.maven.url, "--ca-cert", &ca]);
    run().fails(2, &["401", "NEXUS_USERNAME"]);
    logged_in(run()).env("NEXUS_PASSWORD", "wrong-s3cret").fails(2, &["401", "refused the login"]).hides(&["s3cret"]);
    nexus.assert_nothing_built();
    logged_in(run()).ok().hides(&["s3cret", &Maven::LOGIN.auth()]);
    assert_eq!(nexus.built(), "release");
}

#[test]
fn a_password_in_the_url_is_refused_without_being_shown() {
    let nexus = Nexus::new();
    let url = nexus.url().replace("://", "://deployer:s3cret@");
    nexus.build(RELEASE).arg("-v").env("NEXUS_URL", &url).fails(2, &["NEXUS_PASSWORD"]).hides(&["s3cret"]);
}

#[test]
fn a_login_lost_to_a_redirect_is_not_called_wrong() {
    let nexus = Nexus::serving(Maven::with(Some(Maven::LOGIN), None));
    let elsewhere = format!("http://{}", nexus.maven.host);
    nexus
        .proxy
        .hook(move |request, _| Response::new(301).header("Location", format!("{elsewhere}{}", request.target)).into());
    logged_in(nexus.build(RELEASE)).fails(2, &[&nexus.maven.url, "redirect"]).hides(&["refused"]);
}

#[test]
fn a_sign_on_page_is_called_html_wherever_it_turns_up() {
    const PAGE: &str = "\u{feff}\n  <!DOCTYPE html>\n<html><head><title>Sign in</title></head></html>";
    let nexus = Nexus::new();
    nexus.maven.deploy_snapshot("no.example:orders:1-SNAPSHOT", "20260105.101500-7", &bundle("snapshot"));
    for (gav, ending) in [(RELEASE, ".zip"), (RELEASE, ".sha1"), ("no.example:orders:1-SNAPSHOT", ".xml")] {
        nexus.proxy.hook(move |request, upstream| match request.path() {
            "/sso/login" => Response::new(200).body(PAGE).into(),
            path if path.ends_with(ending) => Response::new(302).header("Location", "/sso/login?next=s3cret").into(),
            _ => upstream.pass(&request),
        });
        let page_url = format!("{}/sso/login", nexus.proxy.url);
        nexus.build(gav).fails(2, &["got an HTML page", "check the credentials", &page_url]).hides(&["s3cret"]);
        nexus.assert_nothing_built();
    }
    let saved = nexus.dir.write("orders-1.2.3-Leveransepakke.zip", PAGE);
    let base = Repo::layout(nexus.dir.path("wingnut")).at("1");
    architect(["build", "--file", &saved, "--from", &base, "--output", &nexus.output.name]).fails(2, &["HTML"]);
}

#[test]
fn an_artifact_that_is_no_archive_is_refused() {
    let nexus = Nexus::new();
    assert_eq!(nexus.maven.deploy(RELEASE, b"plain text"), ZIP);
    nexus.build(RELEASE).fails(2, &["zip"]);
    nexus.assert_nothing_built();
}
