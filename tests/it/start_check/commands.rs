//! `check-base`, and `check --from`.

use super::*;

#[test]
fn check_base_says_what_each_platform_holds_and_what_can_start_on_it() {
    let items = [("usr/bin/.wh.node", EMPTY), ("etc/passwd", File(0o644, b"app:x:185:0::/:\n"))];
    let wingnut = base("1.1.2", &items)
        .platforms(&["linux/amd64", "linux/arm64"])
        .config(|config| config["config"]["User"] = "app".into());
    let offline = Offline::on(&wingnut);
    let command = || architect(["check-base", &offline.base.at("1")]);
    let report = command().json();
    let held = &report["platforms"][1];
    assert_eq!(
        json!([report["version"], report["attached"], held["platform"], held["starts"]]),
        json!(["1.1.2", null, "linux/arm64", ["java", "web", "doozer"]])
    );
    assert_eq!(
        json!([held["java"]["version"], held["nginx"]["version"], held["node"], held["user"]["uid"]]),
        json!(["21.0.4", "1.26.0", null, 185])
    );
    assert_eq!(json!([held["tools"]["awk"], held["tools"]["wget"]]), json!(["/usr/bin/awk", null]));
    let text = command().args(["--platform", "linux/amd64"]).ok().stdout;
    for words in ["21.0.4, /usr/bin/java", "app (185)", "java, web, doozer", "Not nodejs", "-Xshare:dump", "its /tmp"] {
        assert!(text.contains(words) && !text.contains("arm64"), "no {words}: {text}");
    }
    assert_eq!(offline.base.tags(), ["1"]);
}

#[test]
fn check_base_refuses_what_it_cannot_read() {
    let offline = Offline::on(&Base::new("1").tar(noise("garbage", 2000)));
    architect(["check-base", &offline.base.at("1"), "--attach"]).fails(2, &["no sound tar archive"]);
    architect(["check-base", &offline.base.at("2")]).fails(2, &["not found"]);
    architect(["check-base", "aurora/wingnut:1"]).fails(2, &["names no registry"]);
    assert_eq!(offline.base.tags(), ["1"]);
}

#[test]
fn check_with_a_base_is_strict_and_lists_every_mismatch() {
    let offline = Offline::on(&with_java("1", "17").tar(layer(&[("usr/bin/.wh.sed", EMPTY)])));
    let check =
        |bundle: Bundle| architect(["check", "-", "--json", "--from", &offline.base.at("1")]).stdin(bundle.zip());
    let report = check(orders("1.2.3", 21)).fails(2, &[]).json();
    let said = report["problems"].to_string();
    assert!(report["errors"] == 2 && said.contains("need sed") && said.contains("Java 21"), "{report}");
    Base::new("2").publish(&offline.base, "1");
    assert_eq!(check(orders("1.2.3", 21)).ok().json()["problems"], json!([]));
}
