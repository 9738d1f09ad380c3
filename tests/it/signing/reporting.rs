//! What `inspect` and `status` say of signatures.

use super::*;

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
    let unread = inspect("1.2").args(["--source-key", &key.public]).fails(1, &[]);
    assert!(unread.stdout.contains("shut"), "{unread}");
}
