//! A fleet's report, its check, and what it costs.

use super::*;

fn build(world: &World, name: &str, held: &str) -> Value {
    let bundle = Bundle::java(name, "1.0.0").file(&format!("lib/log4j-core-{held}.jar"), log4j(held));
    let file = world.dir.write(&format!("{name}-1.0.0.zip"), bundle.zip());
    architect(["build", "-f", &file, "--from", &world.base.at("1"), "-o", &world.repo(&format!("shop/{name}")).name])
        .json()
}

#[test]
fn a_fleet_is_grouped_by_advisory_with_its_bases_and_no_layer_is_read_twice() {
    let world = World::new();
    let mut built = vec![build(&world, "a", "2.14.1"), build(&world, "b", "2.17.1")];
    let history = json!([{"created": "2026-01-01T00:00:00Z"}]);
    Base::new("1.1.3").config(move |config| config["history"] = history.clone()).publish(&world.base, "1");
    built.push(build(&world, "c", "2.14.1"));
    let advisories = world.dir.write("a.json", log4shell().to_string());
    let audit = || architect(["audit", &world.repo("shop/*").name, "--advisories", &advisories]);
    world.clear_logs();
    let report = audit().json();

    for layer in built.iter().flat_map(|image| image["layers"].as_array().unwrap()) {
        assert!(world.registry_proxy.count("GET", layer["digest"].as_str().unwrap()) <= 1, "{layer}");
    }
    let image = |name: &str, built: &Value| {
        let (image, path) = (world.repo(name).name, "/u01/application/lib/log4j-core-2.14.1.jar");
        json!({"image": image, "digest": built["digest"], "tags": ["latest", "1", "1.0", "1.0.0"], "path": path})
    };
    let expected = json!([{
        "id": "GHSA-jfh8-c2jp-5v3q", "aliases": ["CVE-2021-44228"], "cves": ["CVE-2021-44228"], "severity": "critical",
        "summary": log4shell()["summary"], "accepted": null,
        "libraries": [{
            "package": LOG4J, "version": "2.14.1", "fixed": "2.15.0", "remedy": "upgrade", "doubt": null,
            "images": [image("shop/a", &built[0]), image("shop/c", &built[2])],
        }],
    }]);
    assert_eq!(report["advisories"], expected);
    let bases =
        report["bases"].as_array().unwrap().iter().map(|base| json!([base["version"], base["java"], base["images"]]));
    assert_eq!(Value::from_iter(bases), json!([["1.1.2", ["21.0.4"], 2], ["1.1.3", ["21.0.4"], 1]]));
    let age = jiff::Timestamp::now().duration_since("2026-01-01T00:00:00Z".parse().unwrap()).as_hours() / 24;
    assert!(report["bases"][1]["ageDays"].as_i64().unwrap().abs_diff(age) <= 1, "{report}");

    let text = audit().arg("--check").fails(1, &[]).stdout;
    let lines =
        ["CVE-2021-44228  critical", "fixed in 2.15.0, which --upgrade can bring", "1 vulnerability in 2 images"];
    crate::corpus::assert_has(&text, &lines);
}

#[test]
fn a_finding_is_accepted_in_the_config_file_with_a_reason_and_only_for_its_group() {
    let world = World::new();
    let names = ["a", "b"].map(|name| build(&world, name, "2.14.1")["image"].as_str().unwrap().to_owned());
    let advisories = world.dir.write("a.json", log4shell().to_string());
    let group = |name: &str, accept: &str| {
        format!("[[fleet]]\nimages = ['{name}:*']\nadvisories = '{advisories}'\naccept = [{accept}]\n")
    };
    let audit =
        |text: &str| architect(["audit", "--check", "--json", "--config", &world.dir.write("fleet.toml", text)]);
    let accepted = group(&names[0], "'CVE-2021-44228: lookups are off', 'CVE-2020-1 gone'");

    let report = audit(&accepted).ok().says(&["CVE-2020-1 is accepted, and no image has it"]).json();
    let report = &report["groups"][0]["report"];
    assert_eq!((&report["advisories"][0]["accepted"], &report["upgrades"]), (&json!("lookups are off"), &json!([])));
    let both = audit(&(accepted + &group(&names[1], ""))).fails(1, &[]).json();
    assert_eq!([&both["groups"][0]["exitStatus"], &both["groups"][1]["exitStatus"]], [0, 1]);
    audit(&group(&names[0], "'CVE-2021-44228:'")).fails(2, &["lacks an identifier or a reason", "line 1"]);
}

#[test]
fn what_was_not_searched_fails_the_check() {
    let (offline, harmless) = (vulnerable(), [advisory("A", "org.example:other", "0", "1")]);
    audit(&offline, &harmless).arg("--check").ok();
    offline.output.delete_blob(&offline.output.image("1.2.3").layers()[0]);
    let outcome = audit(&offline, &harmless).arg("--check").fails(1, &[]);
    assert!(outcome.stdout.contains("not read: layer"), "{outcome}");
}
