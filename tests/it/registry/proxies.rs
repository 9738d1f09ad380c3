//! Proxy variables. The made-up hosts exist only in the test's own proxy.

use super::{assert_released, assert_untouched, build, local_base};
use crate::support::http::Response;
use crate::support::server::Reply;
use crate::support::*;

const EXTERNAL: &str = "registry.corp.example";

/// A forward proxy that leads every host to one loopback address.
fn forward_proxy(to: &str) -> Proxy {
    let (proxy, to) = (Proxy::before(to), to.to_owned());
    proxy.hook(move |request, upstream| match request.method.as_str() {
        "CONNECT" => Reply::Tunnel(to.clone()),
        _ => upstream.pass(&request),
    });
    proxy
}

fn hosts_asked_for(proxy: &Proxy) -> Vec<String> {
    let hosts = proxy.log().into_iter().map(|seen| seen.request.headers.get("host").unwrap().to_owned());
    hosts.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

#[test]
fn an_external_base_goes_through_the_proxy_and_the_token_service_on_loopback_does_not() {
    let (external, internal) = (Registry::tls(Auth::Bearer), Registry::start());
    Base::new("1.1.2").publish(&external.repo("aurora/wingnut"), "1");
    for (variable, name) in [("HTTPS_PROXY", "shop/upper"), ("https_proxy", "shop/lower")] {
        let (proxy, output) = (forward_proxy(&external.host), internal.repo(name));
        build(&format!("{EXTERNAL}/aurora/wingnut:1"), &output.name)
            .args(["--ca-cert", &external.ca_file()])
            .docker_config(&Login::PULL.config(&format!("{EXTERNAL}:443")))
            .env(variable, &proxy.url)
            .env("HTTP_PROXY", &proxy.url)
            .env("no_proxy", ".svc,.cluster.local,172.30.0.0/16,orp.example")
            .ok();
        assert_released(&output);
        assert_eq!(hosts_asked_for(&proxy), [format!("{EXTERNAL}:443")]);
    }
}

#[test]
fn the_choice_of_proxy_is_made_again_for_a_redirect_and_its_login_stays_secret() {
    let world = World::new();
    let storage = Proxy::start(&world.registry.open_host, Some(&pki::SERVER));
    let proxy = forward_proxy(&storage.host);
    world.registry_proxy.on("GET", "/wingnut/blobs/", |request, _| {
        Response::new(307).header("Location", format!("https://storage.corp.example{}", request.target)).into()
    });
    let login = Login { user: "me", password: "s3cret" };
    let run = world.release("1.2.3").args(["-v", "--ca-cert", &world.registry.ca_file()]);
    run.env("HTTPS_PROXY", format!("http://me:s3cret@{}", proxy.host)).ok().hides(&["s3cret", &login.auth()]);
    assert_eq!(hosts_asked_for(&proxy), ["storage.corp.example:443"]);
    assert_eq!(proxy.log()[0].request.headers.get("proxy-authorization"), Some(&*login.header()));
    assert!(storage.log().iter().all(|seen| seen.request.headers.get("proxy-authorization").is_none()));
}

#[test]
fn plain_http_beyond_loopback_needs_verification_off() {
    let (registry, dir) = (Registry::start(), Scratch::new());
    let proxy = forward_proxy(&registry.host);
    let run = || {
        let run = build(&local_base(&dir), &format!("{EXTERNAL}:5000/shop/orders"));
        run.env("HTTPS_PROXY", &proxy.url).env("HTTP_PROXY", &proxy.url)
    };
    run().fails(2, &[EXTERNAL, "--tls-verify=false"]);
    assert_untouched(&registry.repo("shop/orders"));
    assert!(proxy.log().iter().all(|seen| seen.request.method == "CONNECT"));
    run().arg("--tls-verify=false").ok();
    assert_released(&registry.repo("shop/orders"));
}

#[test]
fn a_login_is_not_sent_to_a_token_service_in_the_clear() {
    let world = World::new();
    let proxy = forward_proxy(&world.registry.host);
    world.registry_proxy.hook(|_, _| {
        Response::new(401).header("WWW-Authenticate", "Bearer realm=\"http://auth.corp.example/token\"").into()
    });
    let run = world.release("1.2.3").docker_config(&Login::PUSH.config(&world.registry_proxy.host));
    run.env("HTTP_PROXY", &proxy.url).fails(2, &["auth.corp.example", "plain HTTP"]);
    assert_eq!(proxy.log().len(), 0);
}

#[test]
fn a_proxy_that_refuses_is_named() {
    let (proxy, dir) = (Proxy::before("127.0.0.1:0"), Scratch::new());
    proxy.hook(|_, _| Response::new(407).into());
    let run = build(&local_base(&dir), &format!("{EXTERNAL}/shop/orders")).env("HTTPS_PROXY", &proxy.url);
    assert_ne!(run.run().says(&[EXTERNAL, "proxy"]).status, Some(0));
}
