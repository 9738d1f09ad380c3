//! Outside an OpenShift build, a variable may be meant for another program.

use super::*;
use serde_json::json;

#[test]
fn a_variable_that_contradicts_the_artifact_is_refused_and_a_flag_overrules_it() {
    let offline = Offline::new();
    let named = offline.dir.write("orders-1.0.1-SNAPSHOT.jar", runnable("", &[]));
    let declared = offline.dir.write("app.jar", runnable("Implementation-Version: 1.0.1-SNAPSHOT", &[]));
    let wrapped = offline.dir.write("bundle.zip", Bundle::java("orders", "1.0.1-SNAPSHOT").zip());
    for path in [&named, &declared, &wrapped] {
        let words = ["VERSION is 9.9.9", "version is 1.0.1-SNAPSHOT", "--app-version"];
        offline.build_path(path).env("VERSION", "9.9.9").fails(2, &words);
    }
    let build = || offline.build_path(&named);
    build().env("ARTIFACT_ID", "billing").fails(2, &["ARTIFACT_ID is billing", "name is orders"]);
    build().env("RETAG_WITH", "try").fails(2, &["RETAG_WITH promotes another image"]);
    assert_eq!(offline.output.tags(), [""; 0]);

    build().env("VERSION", "1.0.1-SNAPSHOT").env("ARTIFACT_ID", "orders").ok();
    assert_eq!(build().env("VERSION", "9.9.9").arg("--app-version=2.0.0").json()["appVersion"], "2.0.0");
}

#[test]
fn a_variable_that_names_another_base_than_the_artifact_is_refused() {
    let world = World::new();
    let docker = json!({"baseImage": "aurora/wingnut", "baseVersion": "1"});
    let bundle =
        Bundle::java("orders", "1.2.3").metadata(&json!({"docker": docker, "java": {"mainClass": "no.example.Main"}}));
    let file = world.dir.write("bundle.zip", bundle.zip());
    Base::new("2.0.0").publish(&world.base, "2");
    Base::new("1.0.0").publish(&world.repo("aurora/other"), "1");
    let build = || architect(["build", "-f", &file, "-o", &world.output.name]);
    build().env("DOCKER_BASE_VERSION", "2").fails(2, &["DOCKER_BASE_VERSION gives the base the tag 2", "says 1"]);
    build().env("DOCKER_BASE_IMAGE", "aurora/other:1").fails(2, &["DOCKER_BASE_IMAGE", "aurora/other", "--from"]);
    assert_eq!(world.output.tags(), [""; 0]);

    build().env("DOCKER_BASE_IMAGE", "aurora/wingnut").env("DOCKER_BASE_VERSION", "1").ok();
    build().args(["--from", "aurora/wingnut:2"]).env("DOCKER_BASE_VERSION", "1").ok();
}

#[test]
fn the_log_names_the_variables_that_gave_a_setting_and_no_others() {
    let offline = Offline::new();
    let build = offline.build(&runnable("", &[])).env("SBOM", "true").env("START_CHECK", "").env("EDITOR", "vi");
    let overruled = build.arg("--extra-tags=none").env("EXTRA_TAGS", "major").env("DOCKER_BASE_VERSION", "7");
    overruled.ok().says(&["Settings from variables: BUILDER_VERSION, SBOM, VERSION\n"]);
}

#[test]
fn a_variable_that_names_another_tag_than_the_output_is_refused() {
    let world = World::new();
    let file = world.dir.write("app-1.0.1.jar", runnable("", &[]));
    let build = || architect(["build", "-f", &file, "--from", &world.base.at("1"), "-o", &world.output.at("pr-12")]);
    build().env("TAG_WITH", "production").fails(2, &["TAG_WITH names another tag", "pr-12", "Unset"]);
    assert_eq!(world.output.tags(), [""; 0]);
    build().env("TAG_WITH", "pr-12").ok();
}
