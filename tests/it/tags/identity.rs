//! A tag goes only to the image that the user meant.

use super::{put_foreign, versions};
use crate::support::*;

#[test]
fn another_tools_image_under_the_aurora_version_gets_no_tag() {
    let world = World::new();
    world.release("1.2.3").arg("--tag-with=try").ok();
    put_foreign(&world, "1.2.3-b1.10.0-wingnut-1.1.2", Some("1.2.3"));
    let before = world.output.state();
    for run in [world.build("1.2.3"), architect(["retag", &world.output.at("try")])] {
        run.fails(2, &["another tool has built or changed its image", "builder version"]);
    }
    assert_eq!(world.output.state(), before);
}

#[test]
fn another_application_gets_no_tag_by_a_promotion_or_a_build_unless_it_is_a_rename() {
    let world = World::new();
    world.release("1.0.0").ok();
    let billing = world.repo("shop/billing");
    let file = world.dir.write("billing-2.0.0.zip", Bundle::java("billing", "2.0.0").zip());
    let build = |output: &Repo| architect(["build", "-f", &file, "--from", &world.base.at("1"), "-o", &output.name]);
    build(&billing).arg("--sbom").ok();
    let (before, promote) = (world.output.state(), || architect(["promote", &billing.at("2.0.0"), &world.output.name]));
    for run in [promote(), build(&world.output)] {
        run.fails(2, &["latest names the application orders", "is billing", "--allow-rename"]);
    }
    assert_eq!(world.output.state(), before);
    promote().arg("--allow-rename").ok();
    assert_eq!(versions(&world, ["1", "latest"]), ["1.0.0", "2.0.0"]);
}
