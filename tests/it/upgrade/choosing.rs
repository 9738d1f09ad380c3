//! What an upgrade changes in an image, what it leaves, and what it tells.

use super::*;
use crate::find::maven_jar;

#[test]
fn only_the_jar_and_its_layer_change_and_every_document_says_so() {
    let (world, dir) = (World::new(), Scratch::new());
    let (key, cosign) = (Key::new(&dir, "key"), Cosign::new(&dir));
    world.deploy("1.2.3", &bundle("1.2.3"));
    world.build("1.2.3").args(["--sbom", "--provenance", "--sign-key", &key.private]).ok();
    world.maven.deploy_as("org.example:core:1.1", ("", "jar"), &core("1.1"));
    let before = world.output.image("latest");
    let rebase = || {
        let flags =
            ["--upgrade", "org.example:core:1.1", "--maven-repo", &world.maven_url(), "--sign-key", &key.private];
        architect(["rebase", &world.output.at("*"), "--check"]).args(flags)
    };
    let state = world.output.state();
    assert_eq!(statuses(&rebase().arg("--dry-run").json()), json!(["rebased"]));
    assert_eq!(world.output.state(), state);
    world.clear_logs();
    let report = rebase().json();
    assert_eq!(world.maven_proxy.count("GET", "orders"), 0);

    let (after, aurora) = (world.output.image("latest"), report["images"][0]["auroraVersion"].as_str().unwrap());
    assert!(
        regex::Regex::new(r"^1\.2\.3-b1\.10\.0\.u[0-9a-f]{8}-wingnut-1\.1\.2$").unwrap().is_match(aurora),
        "{aurora}"
    );
    [aurora, "1.2.3", "1.2", "1"].iter().for_each(|tag| assert_has(&world.output, tag, "1.1"));
    assert_has(&world.output, "1.2.3-b1.10.0-wingnut-1.1.2", "1.0");
    assert_eq!(before.layers().iter().zip(after.layers()).filter(|(old, new)| *old != new).count(), 1);
    let (old, new) = (before.files(), after.files());
    assert!(old.keys().eq(new.keys()) && old.iter().all(|(path, file)| file.mode == new[path].mode));
    assert_eq!(Vec::from_iter(old.keys().filter(|path| old[*path].content != new[*path].content)), [PATH]);

    let image = world.output.at("latest");
    cosign.verify(&key, &image);
    let told = &architect(["inspect", &image]).json()["upgrades"][0];
    assert_eq!(
        (&told["sha256"], &told["replaced"]["sha256"]),
        (&json!(sha256(&core("1.1"))), &json!(sha256(&core("1.0"))))
    );
    assert!(architect(["inspect", &image]).ok().stdout.contains("core 1.1 in place of 1.0"));
    let provenance = &cosign.statement(&key, &image, "slsaprovenance1")["predicate"]["buildDefinition"];
    assert_eq!(provenance["externalParameters"]["settings"]["upgrades"][0]["replaced"], "1.0");
    assert!(
        provenance["resolvedDependencies"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["digest"]["sha256"] == told["sha256"])
    );
    let sbom = cosign.statement(&key, &image, "cyclonedx");
    let listed = sbom["predicate"]["components"].as_array().unwrap().iter().filter(|it| it["name"] == "core");
    let listed = Value::from_iter(listed.map(|it| json!([it["purl"], it["hashes"][0]["content"], it["properties"]])));
    let replaced = json!([{"name": "architect:replaced-version", "value": "1.0"}]);
    assert_eq!(listed, json!([["pkg:maven/org.example/core@1.1", told["sha256"], replaced]]));

    let state = world.output.state();
    assert_eq!(statuses(&rebase().json()), json!(["current"]));
    assert_eq!(world.output.state(), state);
}

#[test]
fn a_fleet_reads_each_layer_once_and_uploads_the_new_one_once() {
    let world = World::new();
    let mut built = Vec::new();
    for (name, held) in [("a", "1.0"), ("b", "1.0"), ("c", "1.0"), ("d", "1.5")] {
        let file = world.dir.write(
            &format!("{name}-1.0.0.zip"),
            Bundle::java(name, "1.0.0").file("lib/core-1.0.jar", core(held)).zip(),
        );
        let output = world.repo(&format!("shop/{name}")).name;
        built.push(architect(["build", "-f", &file, "--from", &world.base.at("1"), "-o", &output]).json());
    }
    world.clear_logs();
    let jar = world.dir.write("core-1.1.jar", core("1.1"));
    let report = architect(["rebase", &world.repo("shop/*").name, "--upgrade", &jar]).json();
    assert_eq!(statuses(&report), json!(["rebased", "rebased", "rebased", "current"]));
    let layers =
        |images: &[Value]| Vec::from_iter(images.iter().flat_map(|it| it["layers"].as_array().unwrap().clone()));
    for layer in layers(&built) {
        assert!(world.registry_proxy.count("GET", layer["digest"].as_str().unwrap()) <= 1, "{layer}");
    }
    assert_eq!(layers(report["images"].as_array().unwrap()).iter().filter(|it| it["action"] == "uploaded").count(), 1);
    ["a", "b", "c"].iter().for_each(|name| assert_has(&world.repo(&format!("shop/{name}")), "latest", "1.1"));
}

#[test]
fn an_image_with_a_copy_that_stays_is_never_called_mended() {
    let with = |path: &str, bytes: Vec<u8>| (Base::new("1"), bundle("1.2.3").file(path, bytes));
    for ((base, bundle), cause, version) in [
        (with("lib/all-2.jar", maven_jar(&["g:all:2", "org.example:core:0.9"])), "is folded in", "1.1"),
        (with("a.war", jar(&[("WEB-INF/lib/core-1.0.jar", &core("1.0"))])), "inside another archive", "1.1"),
        (with("lib/core-1.0-linux.jar", core("1.0")), "another classifier", "1.1"),
        (with("data.tar.xz", b"\xfd7zXZ".to_vec()), "may hold a copy", "1.1"),
        (with("lib/quarkus-core-3.jar", maven_jar(&["io.quarkus:quarkus-core:3"])), "index that Quarkus", "1.0"),
        ((Base::new("1").layer("opt/core-1.0.jar", &core("1.0")), bundle("1.2.3")), "needs a new base", "1.1"),
    ] {
        let offline = Offline::on(&base);
        offline.build(&bundle.zip()).ok();
        for _ in 0..2 {
            let report = upgrade(&offline.output, &offline.dir, "1.1").arg("--json").fails(1, &[cause]).json();
            assert_eq!((statuses(&report), &report["rebased"]), (json!(["unmended"]), &json!(0)), "{cause}");
            assert!(offline.output.image("latest").file(PATH).content == core(version), "{cause}");
        }
        let status =
            architect(["status", &offline.output.at("*"), "--upgrade=org.example:core:1.1", "--check"]).fails(1, &[]);
        assert!(status.stdout.contains(cause), "{status}");
    }
}

#[test]
fn a_war_an_added_jar_and_every_platform_are_upgraded_and_another_group_is_not() {
    let tomcat = Base::new("1").platforms(&["linux/amd64", "linux/arm64"]);
    let offline = Offline::on(
        &tomcat.config(|it| it["config"]["Env"].as_array_mut().unwrap().push(json!("CATALINA_HOME=/tomcat"))),
    );
    let other = library("com.other:core:0.5");
    let war = offline.dir.write(
        "shop-1.2.3.war",
        jar(&[("WEB-INF/lib/core-1.0.jar", &core("1.0")), ("WEB-INF/lib/core-0.5.jar", &other)]),
    );
    let add = format!("--add={}:/opt/core.jar", offline.dir.write("agent.jar", core("0.9")));
    offline.build_path(&war).args([&add, "--platform=all"]).ok();
    upgrade(&offline.output, &offline.dir, "1.1").ok();
    let children = offline.output.image("latest").children();
    assert_eq!(children.len(), 2);
    for image in children {
        let count = |bytes: &[u8]| image.files().values().filter(|file| file.content == bytes).count();
        assert_eq!([count(&core("1.1")), count(&core("1.0")), count(&other)], [2, 0, 1]);
    }
}

#[test]
fn the_fleets_file_says_which_upgrades_images_have() {
    let offline = Offline::new();
    offline.build(&bundle("1.2.3").zip()).ok();
    let run = |command: &str, keys: &str| {
        let text = format!("[[fleet]]\nimages = ['{}']\n{keys}\n", offline.output.at("*"));
        architect([command, "--check", "--config", &offline.dir.write("fleet.toml", text)])
    };
    let key =
        |version: &str| format!("upgrade = ['{}']", offline.dir.write(&format!("core-{version}.jar"), core(version)));
    assert!(run("status", &key("1.2")).fails(1, &[]).stdout.contains("its core is below 1.2"));
    run("rebase", &key("1.2")).ok();
    run("status", &key("1.2")).ok();
    run("rebase", &key("1.1")).ok();
    assert_has(&offline.output, "latest", "1.2");
    // With this, the file's upgrades are the only ones.
    for status in ["rebased", "current"] {
        let report = run("rebase", &format!("{}\ndrop = 'upgrades'", key("1.1"))).json();
        assert_eq!(statuses(&report["groups"][0]["report"]), json!([status]));
        assert_has(&offline.output, "latest", "1.1");
    }
}

#[test]
fn each_jar_stays_in_its_major_version_where_that_is_given() {
    let offline = Offline::new();
    for (version, held) in [("1.0.0", "0.9"), ("2.0.0", "1.0"), ("3.0.0", "1.5"), ("4.0.0", "2.0")] {
        offline
            .build(&Bundle::java("orders", version).file(&format!("lib/core-{held}.jar"), core(held)).zip())
            .env("VERSION", version)
            .ok();
    }
    let second = offline.dir.write("core-2.1.jar", core("2.1"));
    upgrade(&offline.output, &offline.dir, "1.1").args(["--upgrade", &second]).ok();
    let held = |tag: &str| lines(&architect(["find", "core", &offline.output.at(tag)]).json()).concat()[..3].to_owned();
    assert_eq!(["1", "2", "3", "4"].map(held), ["1.1", "1.1", "1.5", "2.1"]);
}

#[test]
fn a_custom_tag_that_keeps_the_old_jar_is_unmended_until_it_is_moved() {
    let offline = Offline::new();
    offline.build(&bundle("1.2.3").zip()).arg("--also-tag=production").ok();
    for _ in 0..2 {
        upgrade(&offline.output, &offline.dir, "1.1")
            .fails(1, &["production is a custom tag, so it keeps its old jars"]);
    }
    upgrade(&offline.output, &offline.dir, "1.1").arg("--move-tag=production").ok();
    assert_has(&offline.output, "production", "1.1");
}

#[test]
fn the_old_jar_under_a_new_name_is_no_upgrade() {
    let (offline, same) = (Offline::new(), jar(&[("data", b"same")]));
    offline.build(&bundle("1.2.3").file("lib/plain-1.0.jar", same.clone()).zip()).ok();
    let renamed = offline.dir.write("plain-1.1.jar", same);
    architect(["rebase", &offline.output.at("*"), "--upgrade", &renamed]).fails(2, &["is the very file"]);
}
