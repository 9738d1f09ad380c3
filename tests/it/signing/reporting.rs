//! What is said of signatures where there is no key to sign with.

use super::*;
use crate::support::tools::tool_path;

const LOST: &str = "a signed image loses";

#[test]
fn moving_a_tag_from_a_signed_image_to_an_unsigned_one_gives_a_warning() {
    let (world, key) = keyed();
    let (output, cosign) = (&world.output, Cosign::new(&world.dir));
    let theirs = cosign.key("cosign");
    world.release("1.2.1").ok();
    world.clear_logs();
    world.release("1.2.2").ok().hides(&["warning"]);
    let asked = ["orders/manifests/sha256-", "orders/referrers/"].map(|part| world.registry_proxy.count("GET", part));
    assert_eq!(asked, [0, 0], "where nothing is signed, the warning costs no request");

    cosign.sign(&theirs, &by_digest(output, "latest"), true);
    world.build("1.2.3").ok().says(&[LOST, "1.2, 1, latest to an unsigned one"]);
    signing(world.build("1.2.3"), &key).ok().hides(&["warning"]);
    patch(&world);
    architect(["rebase", &output.at("latest")]).ok().says(&[LOST, "latest"]);
    signing(world.release("1.2.4"), &key).arg("--tag-with=try").ok();
    world.build("1.2.4").args(["--tag-with=try", "--label=a=b"]).ok().says(&[LOST, "try"]);

    signing(world.build("1.2.4"), &key).ok();
    signing(world.release("1.2.5"), &key).arg("--tag-with=try").ok();
    architect(["retag", &output.at("try")]).ok().says(&["signed, but not for 1.2", "CRI-O"]);

    // cosign signs as the command of --verify, with a password that is its own.
    let flags = "-y --use-signing-config=false --tlog-upload=false --new-bundle-format=false";
    let sign = format!("{} sign {flags} --key {} $ARCHITECT_IMAGE", tool_path("cosign").display(), theirs.private);
    let build = world.release("1.2.6").args(["--verify", &format!("/bin/sh -c '{sign}'")]);
    build.env("COSIGN_PASSWORD", Key::PASSWORD).ok().hides(&["warning"]);
    cosign.verify(&theirs, &output.at("latest"));
}

#[test]
fn inspect_and_status_show_whether_an_image_is_signed_and_whether_that_holds() {
    let (world, key) = keyed();
    let (output, other) = (&world.output, Key::new(&world.dir, "other"));
    world.release("1.1.0").ok();
    signing(world.build("1.2.3"), &key).ok();
    let inspect = |tag: &str| architect(["inspect", &output.at(tag)]);
    let seen = |signed: bool, verified: Option<bool>, reason: Option<&str>| json!({"signed": signed, "verified": verified, "reason": reason});
    assert_eq!(inspect("1.1").json()["signature"], seen(false, None, None));
    assert_eq!(inspect("1.2").json()["signature"], seen(true, None, None));
    assert_eq!(inspect("1.2").args(["--source-key", &key.public]).json()["signature"], seen(true, Some(true), None));
    let refuted = inspect("1.2").args(["--source-key", &other.public]).fails(1, &[]);
    assert!(refuted.stdout.contains("Signature      NOT VERIFIED: it is signed, but by another key"), "{refuted}");

    let status = || architect(["status", &output.at("*"), "--check"]);
    let table = status().ok().stdout;
    assert!(["SIGNATURE", " signed ", " none "].iter().all(|word| table.contains(word)), "{table}");
    let report = status().args(["--json", "--source-key", &key.public]).fails(1, &[]).json();
    let signatures: Vec<&Value> =
        report["images"].as_array().unwrap().iter().map(|image| &image["signature"]).collect();
    assert_eq!(signatures, [&seen(true, Some(true), None), &seen(false, Some(false), Some("it has no signature"))]);

    world.registry_proxy.on("GET", ".sig", |_, _| crate::support::http::Response::error(403, "DENIED", "shut").into());
    assert_eq!(inspect("1.2").json()["signature"]["signed"], Value::Null);
    inspect("1.2").args(["--source-key", &key.public]).fails(1, &[]);
}
