//! What nginx does with static files, key by key.

use super::wrench::{SAMPLE, SCRIPT, Site, bundle};
use serde_json::json;

const GZIP: [&str; 2] = ["-H", "Accept-Encoding: gzip"];

#[test]
fn files_are_served_under_the_path_and_unknown_paths_get_the_index() {
    let site = Site::start(SAMPLE.run());
    for path in ["/shop/", "/shop/index.html", "/shop/basket/7", "/shop/basket/", "/shop/assets/", "/shop/assets"] {
        let page = site.get(path);
        assert!(page.status == 200 && page.text().contains("Storefront"), "{path}: {page:?}");
    }
    assert!(site.get("/shop/docs/").text().contains("Manual"));
    assert_eq!(site.get(&format!("/shop/{}.txt", "bl%C3%A5b%C3%A6r".repeat(20))).text(), "berries");
    assert_eq!(site.get("/shop/assets/app.mjs").headers.get("content-type"), Some("application/javascript"));

    let bare = site.get("/shop?page=2");
    assert_eq!((bare.status, bare.headers.get("location")), (301, Some("/shop/?page=2")));
    assert_eq!(site.ask("/", &["--head"]).status, 200);
    for path in ["/", "/server/main.js", "/shopping"] {
        let outside = site.get(path);
        assert!(outside.status == 404 && outside.text().contains("/shop/"), "{path}: {outside:?}");
    }
}

#[test]
fn a_location_changes_headers_and_gzip_for_its_files_alone() {
    let site = Site::start(SAMPLE.run());
    let script = site.ask("/shop/assets/app.mjs", &GZIP).headers;
    assert_eq!(script.get("content-encoding"), Some("gzip"));
    assert_eq!(script.get("vary"), Some("Accept-Encoding"));
    assert_eq!(script.get("cache-control"), Some("max-age=3600"));
    assert!(site.get("/shop/assets/app.mjs").text().contains("/api/hello"));
    for path in ["/shop/", "/shop/index.html", "/shop/basket"] {
        let index = site.ask(path, &GZIP).headers;
        let seen = ["content-encoding", "cache-control", "x-frame-options"].map(|name| index.get(name));
        assert_eq!(seen, [None, Some("no-cache"), Some("DENY")], "{path}");
    }
}

#[test]
fn excluded_paths_are_404_unless_the_deployment_ignores_the_list() {
    let statuses = |site: Site| ["/shop/internal/notes.txt", "/shop/assets/app.mjs.map"].map(|it| site.get(it).status);
    assert_eq!(statuses(Site::start(SAMPLE.run())), [404, 404]);
    assert_eq!(statuses(Site::start(SAMPLE.run().env("IGNORE_NGINX_EXCLUDE", "true"))), [200, 200]);
}

#[test]
fn an_exclusion_beats_every_other_location() {
    let web = json!({
        "webapp": {"content": "public"},
        "locations": {"secret/plan.txt": {"headers": {"A": "b"}}, "app.js": {}},
        "exclude": ["secret/", "secret/", "= /app.js", "~* \\.(md|txt)$", "~ ^/v[0-9]{2}(?!ok)", "/old/index.html"],
    });
    let files = ["secret/plan.txt", "READ.MD", "v10", "v10ok", "old/index.html", "app.json"];
    let site =
        Site::serving(&files.iter().fold(bundle(web), |bundle, name| bundle.file(&format!("public/{name}"), *name)));
    for path in ["/secret/plan.txt", "/app.js", "/READ.MD", "/v10", "/old/"] {
        assert_eq!(site.get(path).status, 404, "{path}");
    }
    assert_eq!([site.get("/v10ok").text(), site.get("/app.json").text()], ["v10ok", "app.json"]);
}

#[test]
fn header_values_are_served_exactly_as_written() {
    let long = "https://cdn.example ".repeat(199) + "'self'";
    let values = [
        r#"say "hi"; add_header X-Injected yes; #"#,
        "$uri ${host} $dollar $ $$1",
        r#"{"group":"csp","max_age":60} } location /x {"#,
        r"back\slash \n \t \\ \",
        "default-src 'self' blåbær @PROCESSES@",
        &long,
    ];
    let headers: serde_json::Value = values.iter().enumerate().map(|(n, value)| (format!("X-{n}"), *value)).collect();
    let web = json!({
        "webapp": {"content": "public", "headers": headers},
        "headers": {"x-0": "loses", "X-General": "stays"},
        "locations": {"app.js": {"headers": {"Content-Type": "text/x-$made; up=\"1\"", "X-GENERAL": ""}}},
    });
    let site = Site::serving(&bundle(web));
    let page = site.get("/").headers;
    for (n, value) in values.iter().enumerate() {
        assert_eq!(page.get(&format!("X-{n}")), Some(*value));
    }
    assert_eq!((page.get("x-injected"), page.get("x-general")), (None, Some("stays")));

    let script = site.get("/app.js").headers;
    let types: Vec<_> = script.0.iter().filter(|(name, _)| name == "Content-Type").map(|(_, value)| value).collect();
    assert_eq!(types, ["text/x-$made; up=\"1\""]);
    assert_eq!(script.get("x-general"), None);
}

#[test]
fn without_tryfiles_an_unknown_path_is_404() {
    let web = json!({"webapp": {"content": "./public/", "disableTryfiles": "true"}});
    let site = Site::serving(&bundle(web).file("public/docs/index.html", "manual").file("public/app.js.gz", "gz"));
    assert_eq!([site.get("/").text(), site.get("/docs/").text()], ["front page", "manual"]);
    assert_eq!(site.get("/docs").headers.get("location"), Some("/docs/"));
    assert_eq!(site.get("/basket").status, 404);
    assert_eq!(site.ask("/app.js", &GZIP).text(), SCRIPT);
}

#[test]
fn the_older_spellings_fall_back_on_the_index_only_when_asked() {
    for (spa, unknown) in [(json!(null), 404), (json!(true), 200)] {
        let web = json!({"static": "public", "path": "a/b", "spa": spa, "headers": {"Cache-Control": "public"}});
        let site = Site::serving(&bundle(web));
        let script = site.get("/a/b/app.js");
        assert_eq!((script.text().as_str(), script.headers.get("cache-control")), (SCRIPT, Some("public")));
        assert_eq!(site.get("/a/b/basket").status, unknown);
    }
}

#[test]
fn a_site_of_the_whole_bundle_keeps_its_logs_to_itself_and_needs_no_index() {
    let image =
        super::wrench::image_of(&bundle(json!({"webapp": {"content": ".", "disableTryfiles": true}})).tgz(), &[]);
    let site = Site::start(image.run().files("/u01/logs", &[("node.log", "private")]));
    assert_eq!(site.get("/public/app.js").text(), SCRIPT);
    assert_eq!([site.get("/logs/node.log").status, site.get("/basket").status], [404, 404]);
    site.container.exec(&["/u01/bin/readiness_nginx.sh"]).ok();
}
