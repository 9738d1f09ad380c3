//! What a web build accepts, and how it lays the image out.

use super::wrench::{SAMPLE_TGZ, bundle, pack_sample};
use crate::support::*;
use serde_json::{Value, json};

fn action<'a>(report: &'a Value, layer: &str) -> &'a Value {
    &report["layers"].as_array().unwrap().iter().find(|it| it["name"] == layer).unwrap()["action"]
}

#[test]
fn coordinates_alone_find_the_tgz_and_choose_wrench() {
    let world = World::new();
    Base::new("2.0.1").publish(&world.repo("aurora/wrench"), "1");
    world.maven.deploy_as("no.example:storefront:1.0.0", maven::WEB, &SAMPLE_TGZ);
    architect(["build", "--gav", "no.example:storefront:1.0.0", "--maven-repo", &world.maven_url()])
        .args(["--builder-version", "1.10.0", "--output", &world.output.name])
        .ok();
    assert_eq!(world.output.tags(), ["1", "1.0", "1.0.0", "1.0.0-b1.10.0-wrench-2.0.1", "latest"]);

    let image = world.output.image("latest");
    output_of(tool("crane").args(["validate", "--remote", &world.output.at("latest")]));
    assert_eq!(image.config["config"]["Entrypoint"], json!(["/u01/architect/run"]));
    assert_eq!(image.config["config"]["Cmd"], json!(["/u01/bin/run_nginx"]));
    assert_eq!(image.env("MAIN_JAVASCRIPT_FILE"), Some("/u01/application/server/main.js"));
    assert_eq!(image.label("io.k8s.description"), Some("Sample web application"));
    let copies: Vec<_> = image.files().into_keys().filter(|path| path.ends_with("/app.mjs")).collect();
    assert_eq!(copies, ["/u01/application/build/assets/app.mjs"]);
    assert_eq!(image.file("/u01/static/shop").link.unwrap(), "/u01/application/build");
}

#[test]
fn a_changed_application_does_not_upload_node_modules_again() {
    let world = World::new();
    world.maven.deploy_as("no.example:orders:1.0.0", maven::WEB, &SAMPLE_TGZ);
    assert_eq!(action(&world.build("1.0.0").json(), "node_modules"), "uploaded");

    let changed = pack_sample(|dir| drop(dir.write("build/index.html", "new")));
    world.maven.deploy_as("no.example:orders:1.0.1", maven::WEB, &changed);
    let report = world.build("1.0.1").json();
    assert_eq!([action(&report, "node_modules"), action(&report, "application")], ["present", "uploaded"]);
}

#[test]
fn a_new_base_needs_no_bundle_and_gives_the_layers_of_a_full_build() {
    let world = World::new();
    world.maven.deploy_as("no.example:orders:1.0.0", maven::WEB, &SAMPLE_TGZ);
    world.build("1.0.0").ok();
    Base::new("1.1.3").publish(&world.base, "1");
    world.clear_logs();
    world.build("1.0.0").ok();
    assert!(world.maven_proxy.downloaded() < SAMPLE_TGZ.len(), "{:#?}", world.maven_proxy.log());

    let full = world.repo("shop/full");
    world.build_with("1.0.0", &world.base.at("1"), &full.name).arg("--no-reuse").ok();
    assert_eq!(world.output.image("1.0.0").layers(), full.image("1.0.0").layers());
}

#[test]
fn the_name_that_npm_gives_the_file_holds_the_version() {
    let world = World::new();
    let file = world.dir.write("storefront-1.0.0.tgz", &*SAMPLE_TGZ);
    let report = architect(["build", "-f", &file, "--from", &world.base.at("1"), "-o", &world.output.name]).json();
    assert_eq!(report["appVersion"], "1.0.0");
}

#[test]
fn every_value_that_could_change_the_configuration_is_refused_by_its_key_at_once() {
    let web = json!({
        "webapp": {
            "content": "../etc",
            "path": "/a { return 200; } location /b",
            "headers": {"X-Split": "a\r\nSet-Cookie: b", "X Y": "z", "Content-Length": "1", "X-Long": "$".repeat(500)},
        },
        "nodejs": {
            "main": "server/absent.js",
            "overrides": {
                "client_max_body_size": "101m", "proxy_buffer_size": "8k; root /", "proxy_buffers": "10 4k", "root": "/",
            },
        },
        "gzip": {"use_static": "on; autoindex on"},
        "locations": {"$uri": {}, "api/x": {}, "a": {"headers": {"X-Tab": "\t"}}, "/a": {}, "../up": {}},
        "exclude": ["/fine", "/x { return 200; }", "~ (open"],
    });
    let keys = "webapp.content webapp.path webapp.headers.X-Split webapp.headers.Content-Length webapp.headers.X-Long \
        nodejs.main nodejs.overrides.client_max_body_size nodejs.overrides.proxy_buffer_size \
        nodejs.overrides.proxy_buffers nodejs.overrides.root gzip.use_static locations.$uri locations.api/x \
        locations.a locations.a.headers.X-Tab locations.../up exclude[1] exclude[2]";
    let keys: Vec<String> = keys.split(' ').chain(["webapp.headers.X Y"]).map(|key| format!("web.{key}: ")).collect();
    let world = World::new();
    let tgz = bundle(web).tgz();
    world.maven.deploy_as("no.example:orders:1.0.0", maven::WEB, &tgz);
    let check = architect(["check", &world.dir.write("bundle.tgz", tgz)]).fails(2, &[]);
    let build = world.build("1.0.0").fails(2, &[]);
    for said in [check.stdout + &check.stderr, build.stderr] {
        assert!(keys.iter().all(|key| said.contains(key)) && !said.contains("exclude[0]"), "{said}");
    }
    assert!(world.output.tags().is_empty());
}

#[test]
fn a_site_with_nothing_to_serve_or_a_bad_entry_fails_the_build() {
    let world = World::new();
    let site = |content: &str| bundle(json!({"webapp": {"content": content}}));
    let cases = [
        (site("dist"), ["web.webapp.content", "no directory dist"]),
        (site("package.json"), ["web.webapp.content", "no directory"]),
        (bundle(json!({"static": "dist"})), ["web.static", "no directory dist"]),
        (bundle(json!({"nodejs": {"main": "public"}})), ["web.nodejs.main", "no file public"]),
        (bundle(json!({"webapp": {"content": "public", "path": "api"}})), ["web.webapp.path", "/api"]),
        (bundle(json!({})), ["web", "nothing to serve"]),
        (site("public").file("public/.wh.app.js", ""), [".wh.app.js", "deletion"]),
    ];
    for (bundle, words) in cases {
        world.maven.deploy_as("no.example:orders:1.0.0", maven::WEB, &bundle.tgz());
        world.build("1.0.0").fails(2, &words);
    }
    assert!(world.output.tags().is_empty());
}

#[test]
fn an_older_spelling_beside_webapp_is_refused_unless_the_newer_is_set() {
    let offline = Offline::new();
    let with = |webapp: Value| bundle(json!({"webapp": webapp, "path": "/old"})).tgz();
    offline.build(&with(json!({"content": "public"}))).fails(2, &["web.path: not read", "webapp.path"]);
    offline.build(&with(json!({"content": "public", "path": "/"}))).ok().says(&["web.path: not read"]);
    assert_eq!(offline.output.image("1.2.3").file("/u01/static").link.unwrap(), "/u01/application/public");
}

#[test]
fn a_single_page_site_without_its_page_is_refused() {
    let offline = Offline::new();
    let with = |webapp: Value| bundle(json!({"webapp": webapp})).file("dist/app/browser/index.html", "").tgz();
    let words = ["has no index.html", "such as dist/app/browser", "disableTryfiles"];
    offline.build(&with(json!({"content": "dist"}))).fails(2, &words);
    offline.build(&with(json!({"content": "dist", "disableTryfiles": true}))).ok();
}

#[test]
fn code_or_a_page_that_would_be_lost_is_refused() {
    let offline = Offline::new();
    let site = bundle(json!({"webapp": {"content": "public"}, "nodejs": {"main": "main.js"}})).file("main.js", "");
    let site = site.file("logs/.gitkeep", "").file("public/api/a-stand-in.json", "{}");
    offline.build(&site.clone().file("logs/index.js", "").tgz()).fails(2, &["logs/index.js is left out", "Move it"]);
    let page = site.clone().file("public/api/index.html", "");
    offline.build(&page.tgz()).fails(2, &["public/api/index.html is never served", "Rename it"]);
    offline.build(&site.tgz()).ok();
}
