//! What other tools have attached arrives with a promoted image, as those tools see it.

use super::*;

#[test]
fn signatures_in_both_forms_and_attachments_of_attachments_are_copied_and_the_destinations_own_are_kept() {
    let (world, elsewhere) = (fleet(&["shop/orders"], &["1.2.3", "1.2.4"]), Registry::start());
    let (dir, production) = (&world.dir, elsewhere.repo("shop/orders"));
    let cosign = Cosign::new(dir);
    let [test, own, audit] = &["test", "production", "audit"].map(|name| cosign.key(name));
    let by_digest = |repo: &Repo, tag: &str| format!("{}@{}", repo.name, world.output.digest(tag));
    let promote = |tag: &str| architect(["promote", &world.output.at(tag), &production.name]).ok();

    cosign.sign(test, &by_digest(&world.output, "1.2.3"), false);
    promote("1.2.3");
    cosign.verify(test, &production.at("1.2.3"));
    cosign.sign(own, &by_digest(&production, "1.2.3"), false);
    cosign.sign(audit, &by_digest(&world.output, "1.2.3"), false);
    promote("1.2.3");
    [test, own, audit].iter().for_each(|key| cosign.verify(key, &production.at("1.2.3")));

    cosign.sign(test, &by_digest(&world.output, "1.2.4"), true);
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
    cosign.sign(audit, &report(&world.output), false);
    promote("1.2.4");
    cosign.verify(test, &production.at("latest"));
    cosign.verify(audit, &report(&production));
    assert!(
        output_of(tool("oras").args(["discover", "--plain-http", &production.at("latest")])).contains("text/x-report")
    );
}
