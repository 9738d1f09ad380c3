//! What other tools have attached arrives with a promoted image, as those tools see it.

use super::*;

fn cosign(dir: &Scratch, args: &[&str]) -> String {
    output_of(tool("cosign").args(args).current_dir(dir.root()).env("COSIGN_PASSWORD", "").env("HOME", dir.root()))
}

fn sign(dir: &Scratch, key: &str, image: &str, as_referrer: bool) {
    let (key, format) = (format!("--key={key}.key"), format!("--new-bundle-format={as_referrer}"));
    cosign(dir, &["sign", "-y", &key, &format, "--use-signing-config=false", "--tlog-upload=false", image]);
}

fn verify(dir: &Scratch, key: &str, image: &str) {
    cosign(dir, &["verify", &format!("--key={key}.pub"), "--insecure-ignore-tlog", "--trusted-root=root.json", image]);
}

#[test]
fn signatures_in_both_forms_and_attachments_of_attachments_are_copied_and_the_destinations_own_are_kept() {
    let (world, elsewhere) = (fleet(&["shop/orders"], &["1.2.3", "1.2.4"]), Registry::start());
    let (dir, production) = (&world.dir, elsewhere.repo("shop/orders"));
    dir.write("root.json", r#"{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}"#);
    for key in ["test", "production", "audit"] {
        cosign(dir, &["generate-key-pair", "--output-key-prefix", key]);
    }
    let by_digest = |repo: &Repo, tag: &str| format!("{}@{}", repo.name, world.output.digest(tag));
    let promote = |tag: &str| architect(["promote", &world.output.at(tag), &production.name]).ok();

    sign(dir, "test", &by_digest(&world.output, "1.2.3"), false);
    promote("1.2.3");
    verify(dir, "test", &production.at("1.2.3"));
    sign(dir, "production", &by_digest(&production, "1.2.3"), false);
    sign(dir, "audit", &by_digest(&world.output, "1.2.3"), false);
    promote("1.2.3");
    ["test", "production", "audit"].iter().for_each(|key| verify(dir, key, &production.at("1.2.3")));

    sign(dir, "test", &by_digest(&world.output, "1.2.4"), true);
    let attach = [
        "attach",
        "--plain-http",
        "--artifact-type=text/x-report",
        "--format=json",
        &world.output.at("1.2.4"),
        "root.json",
    ];
    let report: Value = serde_json::from_str(&output_of(tool("oras").args(attach).current_dir(dir.root()))).unwrap();
    let report = |repo: &Repo| format!("{}@{}", repo.name, report["digest"].as_str().unwrap());
    sign(dir, "audit", &report(&world.output), false);
    promote("1.2.4");
    verify(dir, "test", &production.at("latest"));
    verify(dir, "audit", &report(&production));
    assert!(
        output_of(tool("oras").args(["discover", "--plain-http", &production.at("latest")])).contains("text/x-report")
    );
}
