//! The start check protects images whose record says nothing of their needs.

use super::binaries::RELEASES;
use crate::support::*;

fn with_java(version: &str, java: u8) -> Base {
    Base::new(version).layer("usr/release", format!("JAVA_VERSION=\"{java}.0.1\"\n").as_bytes())
}

/// Has the first release build 1.2.3 with this main class, on Java 21.
fn built(class: &[u8]) -> World {
    let world = World::new();
    let bundle = Bundle::java("orders", "1.2.3").file("lib/orders-1.2.3.jar", jar(&[("no/example/Main.class", class)]));
    let build = ["build", "-f", "-", "--app-version=1.2.3", "--from", &world.base.at("1"), "-o", &world.output.name];
    RELEASES[0].run(build).stdin(bundle.zip()).ok();
    world
}

fn class(java: u8) -> [u8; 8] {
    [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, java + 44]
}

fn rebase(world: &World) -> Architect {
    architect(["rebase", &world.output.at("latest")])
}

#[test]
fn a_rebase_onto_a_base_that_lacks_a_tool_or_the_classes_java_is_refused() {
    let world = built(&class(21));
    let before = world.output.state();
    Base::new("2").layer("usr/bin/.wh.awk", b"").publish(&world.base, "1");
    rebase(&world).fails(2, &["need awk"]);
    with_java("3", 17).publish(&world.base, "1");
    rebase(&world).fails(2, &["Java 21", "Java 17"]);
    assert_eq!(world.output.state(), before);
}

#[test]
fn a_lower_java_passes_if_the_classes_allow_it_and_is_a_warning_if_they_do_not_say() {
    let world = built(&class(11));
    with_java("2", 17).publish(&world.base, "1");
    rebase(&world).arg("--start-check=strict").ok().hides(&["warning"]);
    with_java("3", 9).publish(&world.base, "1");
    rebase(&world).fails(2, &["Java 11", "Java 9"]);

    let world = built(b"no class");
    with_java("2", 17).publish(&world.base, "1");
    rebase(&world).ok().says(&["warning", "was on Java 21", "only Java 17"]);
}

#[test]
fn a_candidate_that_cannot_start_takes_no_tag_from_a_release() {
    let world = built(&class(17));
    Base::new("2").bare().publish(&world.base, "1");
    let build = ["build", "-f", "-", "--from", &world.base.at("1"), "-o", &world.output.name, "--tag-with=candidate"];
    RELEASES[0].run(build).stdin(Bundle::java("orders", "1.2.4").zip()).ok();
    let before = world.output.state();
    architect(["retag", &world.output.at("candidate")]).fails(2, &["/bin/sh", "needs Java"]);
    assert_eq!(world.output.state(), before);
}

#[test]
fn a_candidate_whose_classes_are_too_new_takes_no_tag_from_a_release() {
    let world = built(&class(17));
    let bundle =
        Bundle::java("orders", "1.2.4").file("lib/orders-1.2.4.jar", jar(&[("no/example/Main.class", &class(25))]));
    let build = ["build", "-f", "-", "--from", &world.base.at("1"), "-o", &world.output.name, "--tag-with=candidate"];
    RELEASES[0].run(build).stdin(bundle.zip()).ok();
    architect(["retag", &world.output.at("candidate")]).fails(2, &["Java 25", "Java 21"]);
}
