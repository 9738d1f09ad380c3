//! No command takes a signature, provenance or an SBOM from a tag, unless it is told to.

use super::*;
use crate::support::tools::tool_path;

const UNSIGNED: [&str; 3] = ["is signed, and the new one is not", "--sign-key", "--drop signature"];

#[test]
fn no_command_moves_a_signed_tag_without_the_key() {
    let (world, key) = keyed();
    let (output, test) = (&world.output, world.repo("test/orders"));
    signing(world.build("1.2.3"), &key).ok();
    world.release("1.2.4").arg("--tag-with=try").ok();
    world.build_with("1.2.4", &world.base.at("1"), &test.name).ok();
    patch(&world);
    let before = output.state();
    let commands = || {
        [
            world.build("1.2.4"),
            architect(["retag", &output.at("try")]),
            architect(["promote", &test.at("1.2.4"), &output.name]),
            architect(["rebase", &output.at("latest")]),
        ]
    };
    for (run, dry) in commands().into_iter().zip(commands()) {
        run.fails(2, &UNSIGNED);
        dry.arg("--dry-run").fails(2, &UNSIGNED);
    }
    world.build("1.2.4").env("SIGN_KEY", " ").fails(2, &["SIGN_KEY is blank"]);
    signing(world.build("1.2.4"), &Key::new(&world.dir, "other")).fails(2, &["by another key", "--source-key"]);
    assert_eq!(output.state(), before);

    world.build("1.2.4").args(["--drop", "signature"]).ok();
    world.release("1.2.5").ok();
    assert_eq!(output.digest("latest"), output.digest("1.2.5"));
}

#[test]
fn a_signature_in_either_of_cosigns_forms_counts_and_the_verify_command_may_make_the_next() {
    for as_bundle in [true, false] {
        let (world, _) = keyed();
        let (output, cosign) = (&world.output, Cosign::new(&world.dir));
        let theirs = cosign.key("cosign");
        world.build("1.2.3").ok();
        cosign.sign(&theirs, &by_digest(output, "latest"), as_bundle);
        world.release("1.2.4").args(["--verify", "/bin/true"]).fails(2, &UNSIGNED);

        let flags = format!("-y --use-signing-config=false --tlog-upload=false --new-bundle-format={as_bundle}");
        let sign = format!("{} sign {flags} --key {} $ARCHITECT_IMAGE", tool_path("cosign").display(), theirs.private);
        let build = world.build("1.2.4").args(["--verify", &format!("/bin/sh -c '{sign}'")]);
        build.env("COSIGN_PASSWORD", Key::PASSWORD).ok().hides(&["warning"]);
        cosign.verify(&theirs, &output.at("latest"));
    }
}

#[test]
fn a_candidate_that_is_signed_only_under_its_own_name_takes_no_signed_tag() {
    let (world, key) = keyed();
    signing(world.build("1.2.3"), &key).ok();
    signing(world.release("1.2.4"), &key).arg("--tag-with=try").ok();
    architect(["retag", &world.output.at("try")]).fails(2, &["1.2 names is signed for that tag", "--sign-key"]);
}

#[test]
fn a_rebase_and_the_next_build_get_the_provenance_and_the_attested_sbom_unasked() {
    let (world, _) = keyed();
    let (latest, cosign) = (world.output.at("latest"), Cosign::new(&world.dir));
    let key = cosign.key("cosign");
    signing(world.build("1.2.3"), &key).args(["--sbom", "--provenance"]).ok();
    patch(&world);
    for (run, kind) in [(architect(["rebase", &latest]), "rebase"), (world.release("1.2.4"), "build")] {
        signing(run, &key).ok();
        let provenance = cosign.statement(&key, &latest, "slsaprovenance1");
        assert_eq!(
            provenance["predicate"]["buildDefinition"]["buildType"],
            format!("urn:skatteetaten:architect:{kind}:v1")
        );
        assert_eq!(cosign.statement(&key, &latest, "cyclonedx")["predicate"]["bomFormat"], "CycloneDX");
    }
}

#[test]
fn without_a_key_they_are_inherited_too_until_they_are_dropped() {
    let (world, _) = keyed();
    let has = |report: &Value| (report["provenance"] == true, report["sbom"].is_string());
    let rebase = || architect(["rebase", &world.output.at("latest")]);
    world.release("1.2.4").arg("--tag-with=early").ok();
    world.build("1.2.3").args(["--sbom", "--provenance"]).ok();
    architect(["retag", &world.output.at("early")]).fails(2, &["has an SBOM", "--sbom", "--drop sbom"]);
    world.build("1.2.4").arg("--tag-with=try").ok();
    assert_eq!(has(&architect(["retag", &world.output.at("try")]).json()), (true, true));
    assert_eq!(has(&world.build("1.2.4").env("BUILDER_VERSION", "2").json()), (true, true));
    patch(&world);
    assert_eq!(has(&rebase().json()["images"][0]), (true, true));

    Base::new("1.1.4").publish(&world.base, "1");
    assert_eq!(has(&rebase().arg("--drop=sbom").json()["images"][0]), (true, false));
    assert_eq!(has(&world.release("1.2.5").env("ARCHITECT_DROP", "sbom, provenance").json()), (false, false));
    assert_eq!(has(&world.release("1.2.6").json()), (false, false));
}

#[test]
fn each_signer_of_a_repository_must_sign_again_and_no_other() {
    let (world, own) = keyed();
    let (output, live, cosign) = (&world.output, world.repo("live/orders"), Cosign::new(&world.dir));
    let promote = |version: &str| architect(["promote", &output.at(version), &live.name, "--source-key", &own.public]);
    for version in ["1.2.3", "1.2.4", "1.2.5"] {
        signing(world.release(version), &own).ok();
    }
    // Starting to sign promotions takes nothing away.
    promote("1.2.3").ok();
    let production = Key::new(&world.dir, "production");
    signing(promote("1.2.4"), &production).ok();
    signing(promote("1.2.5"), &Key::new(&world.dir, "wrong")).fails(2, &["signed by another key"]);
    promote("1.2.5").fails(2, &["--drop signature"]);
    patch(&world);
    signing(architect(["rebase", &live.at("latest")]), &production).ok();

    cosign.sign(&cosign.key("approver"), &by_digest(output, "latest"), false);
    signing(world.release("1.2.6"), &own).fails(2, &["signed by another key", "--drop signature"]);
}

#[test]
fn an_image_that_is_kept_gets_the_attestation_of_its_sbom_with_the_tag() {
    let (world, _) = keyed();
    let (latest, cosign) = (world.output.at("latest"), Cosign::new(&world.dir));
    let key = cosign.key("cosign");
    signing(world.build("1.2.3"), &key).args(["--sbom", "--provenance"]).ok();
    let newer = || signing(world.release("1.2.4"), &key);
    newer().args(["--sbom", "--extra-tags=none"]).ok();
    newer().ok();
    assert_eq!(world.output.digest("latest"), world.output.digest("1.2.4"));
    assert_eq!(cosign.statement(&key, &latest, "cyclonedx")["predicate"]["bomFormat"], "CycloneDX");
}

#[test]
fn another_tools_sbom_is_an_sbom() {
    let (world, _) = keyed();
    world.build("1.2.3").ok();
    attach(&world, &world.output.at("latest"), "application/spdx+json", &json!({"spdxVersion": "SPDX-2.3"}));
    patch(&world);
    architect(["rebase", &world.output.at("latest")]).fails(2, &["has an SBOM", "--drop sbom"]);
    assert!(world.release("1.2.4").json()["sbom"].is_string());
}
