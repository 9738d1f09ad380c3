//! `status --check` passes only for what is known to get its patches.

use super::*;
use crate::support::http::Response;

/// Publishes what another tool has made of the image at `reference`, and gives its descriptor.
fn alter(from: &Repo, reference: &str, to: &Repo, tag: Option<&str>, edit: impl Fn(&mut Value, &mut Value)) -> Value {
    let mut manifest: Value = serde_json::from_slice(&from.manifest(reference)).unwrap();
    let blob = |descriptor: &Value| from.blob(descriptor["digest"].as_str().unwrap());
    let mut config: Value = serde_json::from_slice(&blob(&manifest["config"])).unwrap();
    edit(&mut manifest["layers"], &mut config);
    manifest["layers"].as_array().unwrap().iter().for_each(|layer| drop(to.put_blob("", &blob(layer))));
    manifest["config"] = to.put_blob(manifest["config"]["mediaType"].as_str().unwrap(), config.to_string().as_bytes());
    to.put_manifest(tag, manifest.to_string().as_bytes())
}

/// Adds a copy of the lowest layer at this position, counted from the bottom.
fn add_layer(position: usize) -> impl Fn(&mut Value, &mut Value) {
    move |layers, config| {
        for list in [layers, &mut config["rootfs"]["diff_ids"]] {
            let list = list.as_array_mut().unwrap();
            list.insert(position.min(list.len()), list[0].clone());
        }
    }
}

#[test]
fn an_image_on_a_digest_fails_until_it_is_excluded() {
    let world = fleet(&["shop/orders"], &["1.3.0"]);
    world.deploy("1.2.3", &Bundle::java("orders", "1.2.3"));
    world.build_with("1.2.3", &format!("{}@{}", world.base.name, world.base.digest("1")), &world.output.name).ok();
    let (all, exclusion) = (world.output.at("*"), world.output.at("1.2.3"));
    let report = check(&[&all], 1);
    assert_eq!(rows(&report)[1], "shop/orders 1.2,1.2.3 pinned");
    assert!(report["images"][1]["remedy"].as_str().unwrap().ends_with(&format!("--exclude {exclusion}")));
    assert_eq!(rows(&check(&[&all, "--exclude", &exclusion], 0)), ["shop/orders latest,1,1.3,1.3.0 current"]);

    assert!(report["images"][1]["remedy"].as_str().unwrap().contains("--refresh and a new --builder-version"));
    architect(["rebase", &exclusion, "--from", &world.base.at("1"), "--refresh", "--builder-version=99.0.0"]).ok();
    check(&[&all], 0);
}

#[test]
fn a_full_version_of_a_base_is_stale_when_it_is_rebuilt_and_pinned_once_a_later_one_is_out() {
    let world = World::new();
    let (tomcat, all) = (world.repo("library/tomcat"), world.output.at("*"));
    let publish = |build: &str, tag: &str| drop(Base::new(build).publish(&tomcat, tag));
    ["10.1.59-jre21", "10.1.60-jre17", "11.0.2-jre21"].iter().for_each(|tag| publish("first", tag));
    for version in ["1.2.3", "1.3.0"] {
        world.deploy(version, &Bundle::java("orders", version));
        world.build_with(version, &tomcat.at("10.1.59-jre21"), &world.output.name).ok();
    }
    world.clear_logs();
    assert_eq!(check(&[&all], 0)["current"], 2);
    assert_eq!(world.registry_proxy.count("GET", "/tomcat/tags/list"), 1);

    publish("second", "10.1.59-jre21");
    assert_eq!(check(&[&all], 1)["stale"], 2);
    architect(["rebase", &all]).ok().hides(&["warning"]);
    check(&[&all], 0);

    publish("third", "10.1.60-jre21");
    let image = check(&[&all], 1)["images"][0].take();
    assert!(image["status"] == "pinned" && image["reason"].as_str().unwrap().contains("10.1.60-jre21"), "{image}");
    for command in [["rebase", &all], ["inspect", &world.output.at("1")]] {
        architect(command).ok().says(&["pinned", "10.1.60-jre21"]);
    }
    world.registry_proxy.on("GET", "/tomcat/tags/list", |_, _| Response::new(418).into());
    assert_eq!(check(&[&all], 1)["unknown"], 2);
}

#[test]
fn an_image_that_another_tool_has_changed_or_built_upon_fails() {
    let world = fleet(&["shop/orders"], &["1.2.3"]);
    let [above, beneath, step] = ["above", "beneath", "step"].map(|name| world.repo(&format!("shop/{name}")));
    alter(&world.output, "latest", &above, Some("latest"), add_layer(usize::MAX));
    alter(&world.output, "latest", &beneath, Some("latest"), add_layer(1));
    alter(&world.output, "latest", &step, Some("latest"), |_, config| {
        config["config"]["User"] = json!("root");
        config["history"].as_array_mut().unwrap().push(json!({"created_by": "USER root", "empty_layer": true}));
    });
    for repo in [&above, &beneath, &step] {
        let image = check(&[&repo.at("*")], 1)["images"][0].take();
        assert!(image["status"] == "unmanaged" && image["reason"].as_str().unwrap().contains("changed"), "{image}");
    }
    architect(["rebase", &beneath.at("latest")]).fails(2, &["changed the layers of its base"]);

    // A rebase would drop what the other tool has added.
    let before = step.state();
    patch(&world);
    let rebased = architect(["rebase", &step.at("*"), "--json"]).ok().says(&["no patch reaches it"]).json();
    assert_eq!((counts(&rebased), step.state()), (json!({"foreign": 1}), before));
}

#[test]
fn every_platform_of_an_index_is_judged() {
    let world = World::new();
    Base::new("1.1.3").platforms(&["linux/amd64", "linux/arm64"]).publish(&world.base, "1");
    world.release("1.2.3").arg("--platform=all").ok();
    let (output, all) = (&world.output, world.output.at("*"));
    check(&[&all], 0);
    let mut index: Value = serde_json::from_slice(&output.manifest("latest")).unwrap();
    let arm = &mut index["manifests"][1];
    let changed = alter(output, arm["digest"].as_str().unwrap(), output, None, add_layer(1));
    (arm["digest"], arm["size"]) = (changed["digest"].clone(), changed["size"].clone());
    output.put_manifest(Some("latest"), index.to_string().as_bytes());
    assert_eq!(rows(&check(&[&all], 1))[0], "shop/orders latest unmanaged");
}

#[test]
fn another_tools_image_fails_where_it_has_taken_a_tag_or_is_named_and_not_in_a_repository_of_its_own() {
    let world = fleet(&["shop/orders"], &["1.2.3"]);
    let (all, other, commits) = (pattern(&world, "shop/*"), world.repo("shop/other"), world.repo("shop/commits"));
    ["latest", "production", "1.0.0-b1.9.0-wingnut-1"].iter().for_each(|tag| drop(Base::new("9").publish(&other, tag)));
    Base::new("9").publish(&commits, "0a1b2c3");
    Base::new("9").publish(&world.output, "0a1b2c3");
    assert_eq!(check(&[&all], 0)["foreign"], 2);
    assert_eq!(rows(&check(&[&other.at("latest")], 1)), ["shop/other latest unmanaged"]);

    world.output.tag("0a1b2c3", "latest");
    for flag in ["--quiet", "--tags=latest", "--only-base=wingnut"] {
        assert!(rows(&check(&[&all, flag], 1)).contains(&"shop/orders latest unmanaged".into()), "{flag}");
    }
    // Only the AuroraVersion still shows whose repository this is.
    ["1", "1.2", "1.2.3"].iter().for_each(|tag| world.output.tag("0a1b2c3", tag));
    assert_eq!(check(&[&all], 1)["unmanaged"], 1);
    check(&[&all, "--exclude=shop/orders:latest"], 0);
}
