//! How a build ends: what the cluster is told, the timeout, and cancelling.

use super::pod::{Pod, SERVICE_ACCOUNT};
use crate::support::http::{Request, Response};
use crate::support::server::{Reply, Server};
use crate::support::*;
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};

const BUILD: &str = "/apis/build.openshift.io/v1/namespaces/shop/builds/orders-7";
const TOKEN: &str = "account-s3cret";

/// An API server that holds one Build, which the controller goes on changing while the pod runs.
struct Cluster {
    server: Server,
    build: Arc<Mutex<Value>>,
}

impl Cluster {
    fn holding(pod: &Pod) -> Self {
        let build = Arc::new(Mutex::new(pod.build.clone()));
        let stored = build.clone();
        stored.lock().unwrap()["metadata"]["resourceVersion"] = json!("4101");
        let server =
            Server::start(Some(&pki::SERVER), move |request| answer(&request, &mut stored.lock().unwrap()).into());
        Self { server, build }
    }

    fn admit(&self, pod: Pod, token: &str) -> Pod {
        let (host, port) = self.server.host.split_once(':').unwrap();
        let pod = pod.process_env("KUBERNETES_SERVICE_HOST", host).process_env("KUBERNETES_SERVICE_PORT", port);
        pod.mount(SERVICE_ACCOUNT, &[("token", token), ("ca.crt", &pki::CA.cert), ("namespace", "shop")])
    }

    fn status(&self) -> Value {
        self.build.lock().unwrap()["status"].clone()
    }
}

fn answer(request: &Request, build: &mut Value) -> Response {
    if request.headers.get("authorization") != Some(&format!("Bearer {TOKEN}")) {
        return Response::new(403).json(&json!({"kind": "Status", "message": "builds is forbidden"}));
    }
    if request.method == "GET" && request.target == BUILD {
        let response = Response::new(200).json(build);
        build["metadata"]["resourceVersion"] = json!("4102");
        build["status"]["stages"] = json!([{"name": "FetchInputs"}]);
        return response;
    }
    let is_json = request.headers.get("content-type") == Some("application/json");
    if request.method != "PUT" || request.target != format!("{BUILD}/details") || !is_json {
        return Response::new(404);
    }
    let sent: Value = serde_json::from_slice(&request.body).unwrap();
    if sent["metadata"]["resourceVersion"] != build["metadata"]["resourceVersion"] {
        return Response::new(409);
    }
    build["status"] = sent["status"].clone();
    Response::new(200).json(build)
}

#[test]
fn the_digest_is_reported_to_the_build_despite_a_conflict() {
    let world = World::new();
    for (name, value) in [("TAG_WITH", "candidate"), ("RETAG_WITH", "candidate")] {
        let pod = Pod::within(&world).set(name, value);
        let cluster = Cluster::holding(&pod);
        let pod = cluster.admit(pod, TOKEN);
        pod.architect().ok().hides(&["warning"]);
        assert_eq!(cluster.status()["output"]["to"]["imageDigest"], world.output.digest("candidate"));
        assert_eq!(cluster.status()["stages"][0]["name"], "FetchInputs");
        assert_eq!(pod.termination_log(), "");
    }
}

#[test]
fn a_refusal_to_take_the_digest_is_only_a_warning() {
    let world = World::new();
    let pod = Pod::within(&world);
    let cluster = Cluster::holding(&pod);
    cluster.admit(pod, "expired").architect().ok().says(&["warning", "digest", "403"]);
    assert!(cluster.status()["output"]["to"].is_null() && world.output.tags().len() == 5);
}

#[test]
fn no_secret_is_shown_or_stored_with_debug_on() {
    let (registry, maven) = (Registry::tls(Auth::Bearer), Maven::protected());
    Base::new("1.1.2").publish(&registry.repo("aurora/wingnut"), "1");
    maven.deploy("no.example:orders:1.2.3", &Bundle::java("orders", "1.2.3").zip());
    let output = registry.repo("shop/orders");
    // Every password holds the first, and every bearer token starts with the second.
    let encoded = [Login::PUSH, Login::PULL, Login::WRONG, Maven::LOGIN].map(|login| login.auth());
    let secrets: Vec<&str> = ["s3cret", "eyJ"].into_iter().chain(encoded.iter().map(String::as_str)).collect();

    for (push, version, status) in [(Login::PUSH, "1.2.3", 0), (Login::WRONG, "1.2.3", 2), (Login::PUSH, "9.9.9", 2)] {
        let pod = (Pod::building_into(&output.name).set("DEBUG", "true").set("VERSION", version))
            .set("NEXUS_URL", &maven.url)
            .set("NEXUS_USERNAME", Maven::LOGIN.user)
            .set("NEXUS_PASSWORD", Maven::LOGIN.password)
            .set_from_secret("UNRELATED_KEY", "other-s3cret")
            .registry_secret("push", ".dockerconfigjson", &push.config(&registry.host))
            .registry_secret("pull", ".dockerconfigjson", &Login::PULL.config(&registry.host));
        let cluster = Cluster::holding(&pod);
        let pod = cluster.admit(pod, TOKEN);
        pod.architect().fails(status, &["/v2/"]).hides(&secrets);
        assert!(secrets.iter().all(|secret| !pod.termination_log().contains(secret)));
    }
    let image = output.image("1.2.3");
    let files = image.files().into_values().map(|file| String::from_utf8_lossy(&file.content).into_owned());
    for text in files.chain([image.config.to_string(), image.manifest.to_string()]) {
        assert!(secrets.iter().all(|secret| !text.contains(secret)), "{text}");
    }
}

#[test]
fn the_termination_log_fits_what_openshift_shows_and_starts_with_the_cause() {
    let world = World::new();
    let long_name = "blåbær".repeat(30);
    let wrong = ["TLS_VERIFY", "SBOM", "NO_REUSE", "BUILD_TIMEOUT_IN_S", "PUSH_EXTRA_TAGS", "PLATFORMS"];
    let many_faults = wrong.iter().fold(Pod::within(&world), |pod, name| pod.set(name, &long_name));
    for (pod, cause) in [(Pod::within(&world).set("VERSION", "9.9.9"), "9.9.9"), (many_faults, "6 problems")] {
        pod.architect().fails(2, &[cause]);
        let log = pod.termination_log();
        assert!(log.lines().count() <= 5 && log.lines().all(|line| line.len() <= 120), "{log}");
        assert!(log.lines().next().unwrap().contains(cause) && !log.contains('\u{fffd}'), "{log}");
    }
}

#[test]
fn the_timeout_ends_a_build_that_hangs() {
    let world = World::new();
    world.maven_proxy.hook(|_, _| Reply::stall());
    let pod = Pod::within(&world).set("BUILD_TIMEOUT_IN_S", "1").process_env("ARCHITECT_STALL_TIMEOUT", "1000");
    pod.architect().fails(1, &["BUILD_TIMEOUT_IN_S"]);
    assert!(pod.termination_log().contains("BUILD_TIMEOUT_IN_S") && world.output.tags().is_empty());
}

#[test]
fn term_cancels_a_download_or_an_upload_and_leaves_nothing() {
    let world = World::new();
    for (proxy, method, part) in [(&world.maven_proxy, "GET", ".zip"), (&world.registry_proxy, "PUT", "/blobs/")] {
        proxy.on(method, part, |_, _| Reply::stall());
        let pod = Pod::within(&world).process_env("ARCHITECT_STALL_TIMEOUT", "1000");
        let build = pod.architect().spawn();
        wait_for("the transfer to start", || (proxy.count(method, part) > 0).then_some(()));
        build.signal("TERM");
        build.wait().fails(1, &["cancelled"]);
        assert!(pod.termination_log().contains("cancelled") && world.output.tags().is_empty());
        proxy.reset();
    }
}

#[test]
fn term_cancels_the_wait_for_a_bundle_on_stdin() {
    let world = World::new();
    let pod = Pod::within(&world).binary().set("VERSION", "dev-SNAPSHOT").with_stdin_that_never_ends();
    let build = pod.architect().spawn();
    wait_for("the build to start", || (world.registry_proxy.connections() > 0).then_some(()));
    build.signal("TERM");
    build.wait().fails(1, &["cancelled"]);
}
