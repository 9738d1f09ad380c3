//! The secrets and certificates that OpenShift mounts in a build pod.

use super::pod::{CERTS, Pod, SERVICE_ACCOUNT};
use crate::support::server::{Reply, Server};
use crate::support::*;
use serde_json::json;

const PKI: &str = "/var/run/configs/openshift.io/pki";

#[test]
fn push_and_pull_logins_differ_on_one_host_in_every_shape_of_secret() {
    let world = World::with(Auth::RealmOnly);
    let host = &world.registry_proxy.host;
    let shape = |file: &str, login: Login| match file {
        ".dockercfg" => json!({host: {"username": login.user, "password": login.password, "email": "a@example.org"}}),
        _ => login.config(host),
    };
    for (n, file) in [".dockerconfigjson", "config.json", ".dockercfg"].into_iter().enumerate() {
        let output = world.repo(&format!("shop/orders-{n}"));
        // Neither login can do the other's job. The one that pushes has the user name <token>.
        let pod = Pod::within(&world).output(&output.name).registry_secret("pull", file, &shape(file, Login::PULL));
        let pod = pod.registry_secret("push", file, &shape(file, Login::TEAM));
        pod.architect().ok();
        output.image("1.2.3").assert_complete();
    }
}

#[test]
fn the_push_secret_pulls_the_base_when_the_pull_secret_has_no_login_for_its_host() {
    let world = World::with(Auth::Bearer);
    let pod = (Pod::within(&world).registry_secret("pull", ".dockerconfigjson", &Login::PULL.config("other.example")))
        .registry_secret("push", ".dockerconfigjson", &Login::PUSH.config(&world.registry_proxy.host));
    pod.architect().ok();
    assert_eq!(world.output.tags().len(), 5);
}

#[test]
fn a_refused_or_broken_secret_is_named_by_its_file() {
    let world = World::with(Auth::Bearer);
    let read_only = Login::PULL.config(&world.registry_proxy.host);
    let pod = Pod::within(&world).registry_secret("push", ".dockerconfigjson", &read_only);
    pod.architect().fails(2, &["shop/orders", "/push/.dockerconfigjson"]);

    let pod = Pod::within(&world).mount("/push", &[(".dockerconfigjson", r#"{"auths": s3cret}"#)]);
    let pod = pod.process_env("PUSH_DOCKERCFG_PATH", "/push");
    pod.architect().fails(2, &["/push/.dockerconfigjson"]).hides(&["s3cret"]);
    let pod = Pod::within(&world).unset("NEXUS_URL").mount("/u01/nexus", &[("nexus.json", r#"["s3cret"]"#)]);
    pod.architect().fails(2, &["/u01/nexus/nexus.json"]).hides(&["s3cret"]);
}

#[test]
fn each_mounted_authority_is_trusted() {
    let (world, registry) = (World::new(), Registry::tls(Auth::None));
    let output = registry.repo("shop/orders");
    let pod = || Pod::within(&world).output(&output.name).set("BASE_IMAGE_REGISTRY", &world.registry.host);
    let untrusted = pod().architect().run().says(&["certificate"]);
    assert!(untrusted.status != Some(0) && output.tags().is_empty(), "{untrusted}");

    let for_host = format!("certs.d/{}/ca.crt", registry.host);
    let places = [
        (CERTS, &*for_host),
        (PKI, "tls-ca-bundle.pem"),
        (SERVICE_ACCOUNT, "ca.crt"),
        (SERVICE_ACCOUNT, "service-ca.crt"),
    ];
    for (dir, file) in places {
        pod().mount(dir, &[(file, &pki::CA.cert)]).architect().ok();
    }
    // A cluster with no proxy may mount an empty bundle.
    pod().mount(PKI, &[("tls-ca-bundle.pem", "")]).set("TLS_VERIFY", "false").architect().ok();
}

#[test]
fn the_nexus_file_is_the_last_resort_and_its_login_stays_with_its_host() {
    let (world, nexus) = (World::new(), Maven::with(Some(Maven::LOGIN), None));
    nexus.deploy("no.example:orders:2.0.0", &Bundle::java("orders", "2.0.0").zip());
    let pod = Pod::within(&world).nexus_secret(&format!("http://{}", nexus.host), Maven::LOGIN);
    pod.architect().ok();
    assert!(world.maven_proxy.log().iter().all(|seen| seen.request.headers.get("authorization").is_none()));

    let pod = pod.set("VERSION", "2.0.0").unset("NEXUS_URL");
    pod.architect().ok();
    assert_eq!(world.output.image("latest").env("APP_VERSION"), Some("2.0.0"));
    let pod = pod.set("NEXUS_URL", &nexus.url);
    pod.architect().ok();
}

#[test]
fn certificates_under_u01_trust_become_the_applications_trust_store() {
    let world = World::new();
    Pod::within(&world).mount("/u01/trust", &[("company.pem", &pki::CA.cert)]).architect().ok();
    let (store, certificate) = (world.output.image("1.2.3").file("/u01/architect/cacerts").content, pki::CA.cert_der());
    assert!(store.windows(certificate.len()).any(|bytes| bytes == &certificate[..]));
}

#[test]
fn the_clusters_proxy_is_used() {
    let (world, registry) = (World::new(), Registry::tls(Auth::None));
    Base::new("5.0.0").publish(&registry.repo("aurora/wingnut"), "1");
    let behind = registry.host.clone();
    let proxy = Server::start(None, move |_| Reply::Tunnel(behind.clone()));
    let pod = (Pod::within(&world).set("BASE_IMAGE_REGISTRY", "bases.corp.example").set("HTTPS_PROXY", &proxy.url))
        .mount(PKI, &[("tls-ca-bundle.pem", &pki::CA.cert)]);
    pod.architect().ok();
    assert_eq!(world.output.image("latest").env("BASE_IMAGE_VERSION"), Some("5.0.0"));
}
