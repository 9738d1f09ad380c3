//! Which file an address means, in the shapes that bundlers and site generators write.

use super::wrench::{NAVIGATION, Site, bundle};
use crate::support::Bundle;
use serde_json::{Value, json};

/// Each file holds its own name.
fn site_of(web: Value, files: &str) -> Bundle {
    files.split_whitespace().fold(bundle(web), |bundle, name| bundle.file(&format!("public/{name}"), name))
}

#[test]
fn only_a_request_for_a_page_falls_back_on_the_index() {
    let site = Site::serving(&bundle(json!({"webapp": {"content": "public"}})));
    let gone = [
        "/assets/index-BxK3a9_f.js",
        "/static/js/787.28cb0dcd.chunk.js",
        "/static/css/main.073c9b0a.css.map",
        "/chunk-5XJ7QZ2M.js",
        "/ngsw.json?ngsw-cache-bust=1",
        "/_next/static/media/a34f9d1f-s.p.woff2",
        "/about/index.txt?_rsc=1",
        "/_astro/hero.Dq1x_Z2a.WEBP",
        "/favicon.ico",
        "/.well-known/webfinger",
    ];
    for path in gone {
        assert_eq!(site.get(path).status, 404, "{path}");
    }
    for path in ["/basket", "/users/ann.lee", "/users/ann@example.com", "/v1.2/", "/a%0Ab", "/app.js/more"] {
        assert_eq!([site.get(path).text(), site.ask(path, &NAVIGATION).text()], ["front page"; 2], "{path}");
        for header in ["Accept: image/avif,*/*;q=0.8", "Accept: application/json", "Sec-Fetch-Dest: script"] {
            assert_eq!(site.ask(path, &["-H", header]).status, 404, "{path} with {header}");
        }
    }
    assert_eq!(site.ask("/files/report.pdf", &NAVIGATION).text(), "front page");
}

#[test]
fn each_exported_page_is_found_however_its_address_is_spelled() {
    let files = "docs/index.html docs/v1.2/index.html blåbær/index.html about.html blog.html blog/første.html \
        both.html both/index.html draft.html 404.html";
    for (single_page, path) in [(true, ""), (false, "/site")] {
        let web = json!({
            "webapp": {"content": "public", "path": path, "disableTryfiles": !single_page},
            "locations": {"about.html": {"headers": {"X-Page": "about"}}},
            "exclude": ["draft.html"],
        });
        let site = Site::serving(&site_of(web, files));
        let open = |address: &str| site.ask(&format!("{path}{address}"), &NAVIGATION);
        for (file, addresses) in [
            ("docs/index.html", "/docs/ /docs/index /docs/index.html //docs//"),
            ("blåbær/index.html", "/bl%C3%A5b%C3%A6r/"),
            ("about.html", "/about /about/ /about.html /about?a=b"),
            ("blog.html", "/blog /blog/"),
            ("blog/første.html", "/blog/f%C3%B8rste /blog/f%C3%B8rste/"),
            ("both.html", "/both"),
            ("both/index.html", "/both/"),
        ] {
            for address in addresses.split(' ') {
                let page = open(address);
                assert_eq!((page.status, &*page.text()), (200, file), "{path}{address}");
                assert_eq!(page.headers.get("x-page").is_some(), file == "about.html", "{path}{address}");
            }
        }
        for (address, target) in [("/docs?a=b", "/docs/?a=b"), ("/docs/v1.2", "/docs/v1.2/"), ("//docs", "/docs/")] {
            assert_eq!(open(address).headers.get("location"), Some(&*format!("{path}{target}")));
        }
        assert_eq!([open("/draft").status, open("/draft/").status], [404, 404]);
        let unknown = open("/docs/unknown");
        assert_eq!(
            (unknown.status, &*unknown.text()),
            if single_page { (200, "front page") } else { (404, "404.html") }
        );
    }
}

#[test]
fn files_have_their_registered_types_whatever_the_base_knows() {
    let types = [
        ("site.webmanifest", "application/manifest+json"),
        ("a.wasm", "application/wasm"),
        ("a.cjs", "application/javascript"),
        ("a.js.map", "application/json"),
        ("a.css", "text/css"),
        ("a.AVIF", "image/avif"),
        ("a.ttf", "font/ttf"),
        ("a.woff2", "font/woff2"),
        ("a.vtt", "text/vtt"),
        ("a.md", "text/markdown"),
        ("a.glb", "model/gltf-binary"),
        ("a.own", "text/x-own; v=1"),
        ("a.unknown", "application/octet-stream"),
    ];
    let web = json!({"webapp": {"content": "public"}, "gzip": {"use_static": "on"}});
    let files = types.map(|(name, _)| name).join(" ") + " only.css.gz";
    let image = super::wrench::image_of(&site_of(web, &files).tgz(), &[]);
    let of_base = "types { # old\n application/font-woff woff2;text/plain\n css;\n \"text/x-own; v=1\" own; }\n";
    let mut site = Site::start(image.run().files("/etc/nginx", &[("mime.types", of_base)]));
    for (name, expected) in types {
        assert_eq!(site.get(&format!("/{name}")).headers.get("content-type"), Some(expected));
    }
    let packed = site.ask("/only.css", &["-H", "Accept-Encoding: gzip"]).headers;
    assert_eq!([packed.get("content-type"), packed.get("content-encoding")], [Some("text/css"), Some("gzip")]);
    assert_eq!(site.container.so_far().stderr, "");
}

#[test]
fn without_a_backend_its_path_serves_files_but_never_the_front_page() {
    let site = Site::serving(&site_of(json!({"webapp": {"content": "public"}}), "api/index.html api/a.json"));
    assert_eq!([site.get("/api/").text(), site.get("/api/a.json").text()], ["api/index.html", "api/a.json"]);
    assert_eq!(site.get("/api").headers.get("location"), Some("/api/"));
    assert_eq!(site.ask("/api/orders", &NAVIGATION).status, 404);
}
