//! What caches are told, and when they get 304.

use super::wrench::{NAVIGATION, Site, bundle};
use crate::support::*;
use serde_json::json;

#[test]
fn a_files_time_follows_its_content_whatever_form_the_bundle_has() {
    let site = |text: &str| {
        bundle(json!({"webapp": {"content": "public"}}))
            .file("public/index.html", text)
            .file("node_modules/viewer/index.html", text.repeat(2000))
    };
    let times = |archive: Vec<u8>| {
        let files = Offline::new().image_of(&archive).files();
        ["public/index.html", "node_modules/viewer/index.html", "public/app.js"]
            .map(|path| files[&format!("/u01/application/{path}")].mtime)
    };
    let (first, second) = (times(site("one").tgz()), times(site("two").tgz()));
    assert_eq!([0, 1, 2].map(|n| first[n] == second[n]), [false, false, true]);
    assert_eq!(times(site("one").zip()), first);
    let years_2000_to_2020 = 946_684_801..1_577_836_801;
    assert!(first.iter().chain(&second).all(|time| years_2000_to_2020.contains(time)));
}

#[test]
fn nothing_lasts_unless_the_user_says_so_and_only_the_etag_gives_304() {
    let web = json!({
        "webapp": {"content": "public", "path": "/shop"},
        "locations": {
            "assets/": {"headers": {"cache-control": "max-age=31536000, immutable"}},
            "dated": {"headers": {"Expires": "Fri, 01 Jan 2100 00:00:00 GMT"}},
            "silent": {"headers": {"Cache-Control": ""}},
        },
        "exclude": ["secret"],
    });
    let files = ["assets/a.js", "dated.txt", "silent.txt", "main.3f9c2b1a.js", "docs/index.html"];
    let site = Site::serving(&files.iter().fold(bundle(web), |it, name| it.file(&format!("public/{name}"), *name)));
    for (path, status, expected) in [
        ("/shop/", 200, "no-cache"),
        ("/shop/main.3f9c2b1a.js", 200, "no-cache"),
        ("/shop/assets/a.js", 200, "max-age=31536000, immutable"),
        ("/shop/assets/route", 200, "no-cache"),
        ("/shop/dated.txt", 200, ""),
        ("/shop/silent.txt", 200, ""),
        ("/shop", 301, "no-cache"),
        ("/shop/docs", 301, "no-cache"),
        ("/shop/assets/gone.js", 404, "no-cache"),
        ("/shop/gone.js", 404, "no-cache"),
        ("/shop/secret", 404, "no-cache"),
        ("/elsewhere", 404, "no-cache"),
    ] {
        let answer = site.get(path);
        let said = answer.headers.0.iter().filter(|(name, _)| name.eq_ignore_ascii_case("cache-control"));
        let said: Vec<&str> = said.map(|(_, value)| &**value).collect();
        assert_eq!((answer.status, &*said.join(" and ")), (status, expected), "{path}");
        assert_eq!(["last-modified", "clear-site-data"].map(|name| answer.headers.get(name)), [None; 2], "{path}");
    }

    let etag = site.get("/shop/").headers.get("etag").unwrap().to_owned();
    let status = |header: &str| site.ask("/shop/", &["-H", header]).status;
    assert_eq!(status(&format!("If-None-Match: {etag}")), 304);
    for year in [2000, 2100] {
        assert_eq!(status(&format!("If-Modified-Since: Sat, 01 Jan {year} 00:00:00 GMT")), 200);
    }
    // The same address is 404 for a script.
    assert_eq!(site.ask("/shop/gone.js", &NAVIGATION).headers.get("vary"), Some("Accept, Sec-Fetch-Dest"));
}
