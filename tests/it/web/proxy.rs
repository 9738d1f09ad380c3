//! The backend sees what the client sent, and the reverse.

use super::wrench::{ECHO, Site, echo_image};
use crate::support::tools::Daemon;
use serde_json::{Value, json};
use std::io::Write;
use std::process::Stdio;

fn seen(site: &Site, headers: &[&str], names: &[&str]) -> Value {
    let options: Vec<&str> = headers.iter().flat_map(|header| ["-H", header]).collect();
    let all: Value = serde_json::from_str(&site.ask("/api/echo", &options).text()).unwrap();
    names.iter().map(|name| all[name].clone()).collect()
}

#[test]
fn requests_and_answers_pass_as_they_were_sent() {
    let site = Site::start(ECHO.run());
    let mut node = site.start_node(ECHO.run());
    let forwarded = ["host", "x-forwarded-for", "x-forwarded-proto", "x-forwarded-host", "x-forwarded-port"];
    assert_eq!(
        seen(&site, &["Host: shop.example:8443"], &forwarded),
        json!(["shop.example:8443", "127.0.0.1", "http", "shop.example:8443", null])
    );
    let from_router = [
        "Host: inner",
        "X-Forwarded-For: 192.0.2.7",
        "X-Forwarded-Proto: https",
        "X_Forwarded_Host: lookalike",
        "X-Forwarded-Host: shop.example",
        "X-Forwarded-Port: 443",
    ];
    assert_eq!(
        seen(&site, &from_router, &forwarded),
        json!(["inner", "192.0.2.7, 127.0.0.1", "https", "shop.example", "443"])
    );
    let odd = ["api_key: 1", "trace.id: 2", "Forwarded: for=a", "Upgrade: h2c", "Connection: Upgrade"];
    assert_eq!(seen(&site, &odd, &["api_key", "trace.id", "forwarded", "upgrade"]), json!(["1", "2", "for=a", null]));

    let patch: Value =
        serde_json::from_str(&site.ask("/api//a%2Fb;c?d=%20", &["-XPATCH", "-d", "text"]).text()).unwrap();
    assert_eq!([&patch["method"], &patch["url"], &patch["body"]], ["PATCH", "/api//a%2Fb;c?d=%20", "text"]);
    let redirect = site.ask("/api/redirect", &["-H", "Host: shop.example"]);
    assert_eq!(redirect.headers.get("location"), Some("http://shop.example/welcome"));

    let login = site.get("/api/login");
    assert_eq!((login.status, &*login.text()), (418, "teapot"));
    assert_eq!(login.headers.0.iter().filter(|(name, _)| name == "Set-Cookie").count(), 8);
    let headers = ["server", "snake_case", "cache-control", "x-static"].map(|name| login.headers.get(name));
    assert_eq!(headers, [Some("echo"), Some("kept"), None, None]);

    let cookie = format!("sso={}", "x".repeat(32 * 1024));
    let one = vec![format!("Cookie: {cookie}")];
    let many = (0..32).map(|n| format!("X-{n}: {}", "x".repeat(1024))).collect();
    for (headers, last, value) in [(one, "cookie", cookie), (many, "x-31", "x".repeat(1024))] {
        let headers: Vec<&str> = headers.iter().map(String::as_str).collect();
        assert_eq!(seen(&site, &headers, &[last]), json!([value]));
        assert_eq!(site.ask("/", &headers.iter().flat_map(|it| ["-H", it]).collect::<Vec<_>>()).status, 200);
    }

    let mut curl = site.curl("/api/first-chunk");
    let upload = Daemon(curl.args(["-T", "-"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap());
    write!(upload.0.stdin.as_ref().unwrap(), "the start of an upload").unwrap();
    node.wait_for_output("got the start");
}

#[test]
fn a_configurable_proxy_keeps_the_host_unless_a_name_may_be_what_finds_the_backend() {
    let image = echo_image(json!(true));
    for (host, preserve, expected) in [
        ("", "", "shop.example"),
        ("::1", "", "shop.example"),
        ("orders", "", "orders:9090"),
        ("orders", "true", "shop.example"),
    ] {
        let nginx = image.run().flag("--add-host=orders:127.0.0.1");
        let site = Site::start(nginx.env("PROXY_PASS_HOST", host).env("PROXY_PRESERVE_HOST", preserve));
        // This must not count against the backend once it is up.
        assert_eq!(site.get("/api/echo").status, 502);
        let _node = site.start_node(image.run());
        assert_eq!(
            seen(&site, &["Host: shop.example"], &["host", "x-forwarded-host"]),
            json!([expected, "shop.example"])
        );
        let redirect = site.ask("/api/redirect", &["-H", "Host: shop.example"]);
        assert_eq!(redirect.headers.get("location").unwrap().trim_start_matches("http://shop.example"), "/welcome");
    }
    image.run().env("PROXY_PRESERVE_HOST", "maybe").output().fails(2, &["PROXY_PRESERVE_HOST"]);
}
