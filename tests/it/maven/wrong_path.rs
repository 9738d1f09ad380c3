//! `NEXUS_URL` with a path that is no repository, which the Go Architect never noticed.

use super::{Nexus, RELEASE, bundle};
use crate::support::http::Response;
use crate::support::{Architect, maven};

const SNAPSHOT: &str = "no.example:orders:1-SNAPSHOT";

fn page() -> Response {
    Response::new(200).body("<!DOCTYPE html><html><title>Nexus</title></html>")
}

/// Builds with `path` as the repository, where `answer` is given the path of each request.
fn under(nexus: &Nexus, gav: &str, path: &'static str, answer: fn(&str) -> Response) -> Architect {
    nexus.proxy.hook(move |request, upstream| match request.path() {
        "/login" => page().into(),
        asked if asked.starts_with(path) => answer(asked).into(),
        _ => upstream.pass(&request),
    });
    nexus.build(gav).env("NEXUS_URL", format!("{}{path}", nexus.proxy.url))
}

#[test]
fn the_usual_repository_is_tried_when_the_given_path_is_none() {
    let nexus = Nexus::new();
    nexus.maven.deploy_snapshot(SNAPSHOT, "20260105.101500-7", &bundle("snapshot"));
    let answers: [fn(&str) -> Response; 3] = [|_| Response::new(404), |_| Response::new(400), |_| page()];
    for answer in answers {
        for (gav, mark) in [(RELEASE, "release"), (SNAPSHOT, "snapshot")] {
            under(&nexus, gav, "/nexus", answer).ok().says(&["NEXUS_URL", maven::PATH]);
            assert_eq!(nexus.built(), mark);
        }
    }
}

#[test]
fn a_repository_that_fails_is_not_passed_over_for_the_usual_one() {
    type Case = (&'static str, fn(&str) -> Response, &'static str);
    fn with_checksum(asked: &str, bundle: Response) -> Response {
        match asked.rsplit('.').next() {
            Some("sha1") => Response::new(200).body("a".repeat(40)),
            Some("zip") => bundle,
            _ => Response::new(404),
        }
    }
    let nexus = Nexus::new();
    let cases: [Case; 7] = [
        ("/nexus", |_| Response::new(503), "503"),
        ("/nexus", |_| Response::new(401), "401"),
        ("/nexus", |_| Response::new(403), "403"),
        ("/nexus", |_| Response::new(302).header("Location", "/login"), "HTML"),
        ("/nexus", |asked| with_checksum(asked, page()), "HTML"),
        ("/nexus", |asked| with_checksum(asked, Response::new(400)), "400"),
        ("/repository/releases", |_| page(), "HTML"),
    ];
    for (path, answer, cause) in cases {
        assert_ne!(under(&nexus, RELEASE, path, answer).run().says(&[cause]).status, Some(0));
        assert_eq!(nexus.proxy.count("GET", maven::PATH), 0);
    }
}

#[test]
fn a_repository_given_by_flag_is_taken_at_its_word() {
    let nexus = Nexus::new();
    nexus.build(RELEASE).args(["--maven-repo", &format!("{}/nexus", nexus.proxy.url)]).fails(2, &["not found"]);
    assert_eq!(nexus.proxy.count("GET", maven::PATH), 0);
}

#[test]
fn a_bundle_that_is_in_neither_place_is_not_found_whatever_the_usual_one_answers() {
    let nexus = Nexus::new();
    nexus.proxy.on("GET", maven::PATH, |_, _| Response::new(403).into());
    let given = format!("{}/repository/releases", nexus.proxy.url);
    nexus.build(RELEASE).env("NEXUS_URL", &given).fails(2, &["was not found", &given, maven::PATH, "403"]);
}
