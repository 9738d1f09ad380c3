//! cosign 2 and 3 and skopeo accept what each command signs.

use super::*;

#[track_caller]
fn assert_pulls(key: &Key, image: &str, architecture: &str) {
    let pulled = pull_signed(key, image, architecture);
    assert!(pulled.status.success(), "{image}: {}", String::from_utf8_lossy(&pulled.stderr));
}

#[track_caller]
fn assert_refused(key: &Key, image: &str) {
    let said = String::from_utf8(pull_signed(key, image, "amd64").stderr).unwrap();
    assert!(said.contains("Source image rejected"), "{image}: {said}");
}

fn input<'a>(statement: &'a Value, name: &str) -> &'a Value {
    let inputs = statement["predicate"]["buildDefinition"]["resolvedDependencies"].as_array().unwrap();
    inputs.iter().find(|input| input["name"] == name).unwrap_or(&Value::Null)
}

fn digest(input: &Value) -> String {
    format!("sha256:{}", input["digest"]["sha256"].as_str().unwrap())
}

#[test]
fn a_built_and_a_rebased_index_verify_by_every_name_with_their_provenance_and_sbom() {
    let (world, other) = keyed();
    let (output, verifiers) = (&world.output, Cosign::both(&world.dir));
    let key = verifiers[0].key("cosign");
    let base =
        |version| Base::new(version).docker().platforms(&["linux/amd64", "linux/arm64"]).publish(&world.base, "1");
    let first_base = base("1.1.2");
    let build = || {
        let run = world.build("1.2.3").args(["--platform=all", "--sbom", "--provenance", "--label=team=shop"]);
        let run = run.args(["--image-env=MODE=live", "--also-tag=stable"]);
        signing(run, &key).env("NEXUS_USERNAME", "reader").env("NEXUS_PASSWORD", "s3cret")
    };
    let report = build().json();
    let der = tool("openssl").args(["pkey", "-pubin", "-outform", "DER", "-in", &key.public]).output().unwrap().stdout;
    assert_eq!((&report["signedBy"], &report["provenance"]), (&json!(digest_of(&der)), &json!(true)));

    let children = output.image("latest").children();
    for name in ALL_TAGS.map(|tag| output.at(tag)).into_iter().chain([output.at("stable"), by_digest(output, "latest")])
    {
        assert_pulls(&key, &name, "amd64");
    }
    assert_pulls(&key, &output.at("latest"), "arm64");
    assert_pulls(&key, &by_digest(output, &children[1].digest), "arm64");
    assert_refused(&other, &output.at("latest"));
    output.tag("latest", "by-hand");
    assert_refused(&key, &output.at("by-hand"));
    for cosign in &verifiers {
        cosign.verify(&key, &output.at("latest"));
        cosign.verify(&key, &by_digest(output, &children[0].digest));
        assert!(cosign.rejects(&other, &output.at("latest")));
        let sbom = cosign.statement(&key, &output.at("latest"), "cyclonedx")["predicate"].to_string();
        assert_eq!(report["sbom"], digest_of(sbom.as_bytes()));

        let built = cosign.statement(&key, &output.at("latest"), "slsaprovenance1");
        let (definition, builder) =
            (&built["predicate"]["buildDefinition"], &built["predicate"]["runDetails"]["builder"]);
        assert_eq!(digest(input(&built, "bundle")), digest_of(&Bundle::java("orders", "1.2.3").zip()));
        assert_eq!(digest(input(&built, "base")), first_base);
        assert_eq!(definition["buildType"], "urn:skatteetaten:architect:build:v1");
        assert_eq!(definition["externalParameters"]["bundle"], "no.example:orders:1.2.3");
        assert_eq!(definition["externalParameters"]["settings"]["labels"]["team"], "shop");
        assert_eq!(definition["externalParameters"]["settings"]["env"]["MODE"], "live");
        assert_eq!(builder["version"], json!({"architect": env!("CARGO_PKG_VERSION"), "builderVersion": "1.10.0"}));
        assert!(["s3cret", "w0rd", ".key"].iter().all(|secret| !built.to_string().contains(secret)));
    }

    let before = output.state();
    world.clear_logs();
    build().ok();
    assert_eq!((output.state(), world.registry_proxy.count("PUT", "")), (before.clone(), 0));
    assert_eq!(crate::reuse::downloads(&world), 0);

    let second_base = base("1.1.3");
    signing(architect(["rebase", &output.at("latest"), "--provenance", "--move-tag=by-hand"]), &key).ok();
    for tag in ["latest", "1.2.3-b1.10.0-wingnut-1.1.3", "by-hand"] {
        assert_pulls(&key, &output.at(tag), "arm64");
    }
    let rebased = verifiers[0].statement(&key, &output.at("latest"), "slsaprovenance1");
    assert_eq!(
        (digest(input(&rebased, "source")), digest(input(&rebased, "base"))),
        (before["latest"].clone(), second_base)
    );
    verifiers[1].statement(&key, &output.at("latest"), "cyclonedx");
}

#[test]
fn a_candidate_is_signed_for_each_name_that_it_gets_and_keeps_the_signatures_of_others() {
    let ((world, key), elsewhere) = (keyed(), Registry::start());
    let (output, production, verifiers) = (&world.output, elsewhere.repo("live/orders"), Cosign::both(&world.dir));
    let (audit, live) = (verifiers[0].key("audit"), Key::new(&world.dir, "live"));
    signing(world.build("1.2.3"), &key).args(["--tag-with=try", "--provenance"]).ok();
    assert_pulls(&key, &output.at("try"), "amd64");
    verifiers[1].sign(&audit, &by_digest(output, "try"), false);

    signing(architect(["retag", &output.at("try"), "--provenance"]), &key).ok();
    assert_eq!(signed_tags(output, "try"), [&ALL_TAGS[..], &["try"]].concat());
    assert_pulls(&key, &output.at("1.2"), "amd64");
    verifiers[0].verify(&audit, &output.at("latest"));

    // With this bundle on the image, cosign 3 no longer reads the tags.
    verifiers[0].sign(&audit, &by_digest(output, "try"), true);
    let promote = || {
        let run = architect(["promote", &output.at("latest"), &production.name, "--provenance"]);
        signing(run, &live).args(["--source-key", &key.public]).ok()
    };
    promote();
    let promoted = production.state();
    promote();
    assert_eq!(production.state(), promoted);
    assert_pulls(&live, &production.at("latest"), "amd64");
    let kind = |cosign: &Cosign, key| {
        cosign.statement(key, &production.at("1"), "slsaprovenance1")["predicate"]["buildDefinition"]["buildType"]
            .clone()
    };
    for cosign in &verifiers {
        [&live, &audit].iter().for_each(|key| cosign.verify(key, &production.at("latest")));
        assert_eq!(kind(cosign, &live), "urn:skatteetaten:architect:record:v1");
    }
    assert_eq!(kind(&verifiers[1], &key), "urn:skatteetaten:architect:build:v1");
}

#[test]
fn a_held_tag_a_rejected_image_and_a_dry_run_get_no_signature() {
    let (world, key) = keyed();
    signing(world.release("2.0.0"), &key).ok();
    let before = world.output.state();
    signing(world.build("1.2.3"), &key).arg("--verify=/bin/false").fails(1, &["rejected"]);
    let plan = signing(world.build("1.2.3"), &key).args(["--dry-run", "--provenance", "--sbom"]).ok();
    assert!(plan.stdout.contains("To sign with"), "{plan}");
    assert_eq!(world.output.state(), before);
    signing(world.build("1.2.3"), &key).ok();
    assert_eq!(signed_tags(&world.output, "1.2.3"), ALL_TAGS[..4]);
}

#[test]
fn provenance_without_a_key_is_attached_once_and_a_layout_is_signed_like_a_repository() {
    let (world, key) = keyed();
    let metadata = r#"{"java": {"mainClass": "no.example.Main"}}"#;
    let file = world.dir.write("openshift.json", metadata);
    for _ in 0..2 {
        assert_eq!(
            world.build("1.2.3").args(["--metadata", &file]).env("PROVENANCE", "true").json()["signedBy"],
            Value::Null
        );
    }
    let found = output_of(tool("oras").args(["discover", "--plain-http", &world.output.at("latest")]));
    assert!(found.contains("application/vnd.in-toto+json"), "{found}");
    let digest = world.output.digest("latest");
    let [referrer] = &world.output.image(&digest.replace(':', "-")).children()[..] else { panic!("{found}") };
    let statement: Value = serde_json::from_slice(&world.output.blob(&referrer.layers()[0])).unwrap();
    assert_eq!(statement["predicateType"], "https://slsa.dev/provenance/v1");
    assert_eq!(self::digest(&statement["subject"][0]), digest);
    assert_eq!(self::digest(input(&statement, "metadata")), digest_of(metadata.as_bytes()));

    let (layout, production) = (Repo::layout(world.dir.path("orders")), world.repo("live/orders"));
    signing(world.build_with("1.2.3", &world.base.at("1"), &layout.name), &key).arg("--provenance").ok();
    signing(architect(["promote", &layout.name, &production.name]), &key).ok();
    assert_pulls(&key, &production.at("latest"), "amd64");
}
