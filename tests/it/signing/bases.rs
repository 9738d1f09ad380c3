//! `--base-key` reads what cosign writes, and refuses all else with its cause.

use super::*;
use crate::support::http::Response;

#[test]
fn a_base_is_used_only_if_a_given_key_signed_that_digest() {
    let (world, other) = keyed();
    let (base, [cosign, older]) = (&world.base, Cosign::both(&world.dir));
    let key = cosign.key("vendor");
    let build = || world.build("1.2.3").args(["--dry-run", "--base-key", &other.public, "--base-key", &key.public]);
    let publish = |version: &str| format!("{}@{}", base.name, Base::new(version).publish(base, "1"));
    let own_tag = |ending| cosign_tag(&base.digest("1"), ending);

    build().fails(2, &["cannot use the base", &base.digest("1"), "it has no signature"]);
    older.sign(&key, &publish("2"), false);
    build().ok();
    world.build("1.2.3").env("BASE_KEY", &other.public).fails(2, &["by another key"]);
    let signature = base.manifest(&own_tag("sig"));
    world.registry_proxy.on("GET", ".sig", |_, _| Response::error(403, "DENIED", "closed").into());
    build().fails(2, &["cannot read its signatures", "closed"]);
    world.registry_proxy.reset();

    publish("3");
    base.put_manifest(Some(&own_tag("sig")), &signature);
    build().fails(2, &["for another digest"]);
    base.delete_blob(&base.image(&own_tag("sig")).layers()[0]);
    build().fails(2, &["damaged, lost"]);
    let mut flooded: Value = serde_json::from_slice(&signature).unwrap();
    let mut filler = base.put_blob("text/plain", b"");
    filler["annotations"] = json!({"predicateType": "other"});
    flooded["layers"] = vec![filler; 257].into();
    base.put_manifest(Some(&own_tag("sig")), flooded.to_string().as_bytes());
    build().fails(2, &["limit of 256"]);

    // An attestation by the right key: under its own tag, under the signature's, and as a bundle.
    let attested = publish("4");
    cosign.attest(&key, &attested, false);
    build().fails(2, &["an attestation, but no signature"]);
    let mut disguised = base.image(&own_tag("att")).manifest;
    disguised["layers"][0]["annotations"]["predicateType"] = "https://sigstore.dev/cosign/sign/v1".into();
    base.put_manifest(Some(&own_tag("sig")), disguised.to_string().as_bytes());
    build().fails(2, &["an attestation, but no signature"]);
    let attested = publish("5");
    cosign.attest(&key, &attested, true);
    build().fails(2, &["an attestation, but no signature"]);
    cosign.sign(&key, &attested, true);
    build().ok();

    let bundles = base.manifest(&base.digest("1").replace(':', "-"));
    publish("6");
    world.registry_proxy.on("GET", "/referrers/", |_, _| Response::error(403, "DENIED", "closed").into());
    build().fails(1, &["will not list its signatures", "403"]);
    // A registry with the API lists them, rightly or not.
    world.registry_proxy.on("GET", "wingnut/referrers/", move |_, _| {
        Response::new(200).header("Content-Type", "application/json").body(bundles.clone()).into()
    });
    build().fails(2, &["for another digest"]);
    base.tag(attested.split_once('@').unwrap().1, "1");
    build().ok();
    assert_eq!(world.output.tags(), [""; 0]);
}

#[test]
fn every_command_checks_the_base_here_with_an_rsa_key() {
    let (world, other) = keyed();
    let (output, cosign, production) = (&world.output, Cosign::new(&world.dir), world.repo("live/orders"));
    let vendor = cosign.import(&Key::of_kind(&world.dir, "rsa", &["RSA"]), "vendor");
    let both = [&other, &vendor].map(|key| std::fs::read_to_string(&key.public).unwrap()).concat();
    let both = world.dir.write("both.pub", both);
    let run = |args: &[&str]| architect(args).env("BASE_KEY", &both);
    world.build("1.2.3").arg("--tag-with=try").ok();
    let (retag, promote) = (["retag", &output.at("try")], ["promote", &output.at("try"), &production.name]);
    run(&retag).fails(2, &["no --base-key has signed"]);
    run(&promote).fails(2, &["no --base-key has signed"]);
    cosign.sign(&vendor, &by_digest(&world.base, "1"), false);
    run(&retag).ok();
    run(&promote).ok();

    let (signed, before) = (world.base.digest("1"), output.state());
    patch(&world);
    run(&["rebase", &output.at("latest")]).fails(2, &["it has no signature"]);
    assert_eq!(output.state(), before);
    world.build("1.2.3").arg("--tag-with=try").ok();
    tamper(output, "try", |_, _, record| record["base"]["digest"] = signed.into());
    run(&retag).fails(2, &["its layers are not those of"]);
}
