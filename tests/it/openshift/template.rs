//! The Template, as the real `oc` reads it.

use super::pod::Pod;
use crate::support::http::Response;
use crate::support::server::Server;
use crate::support::wingnut::source;
use crate::support::*;
use serde_json::{Value, json};
use std::process::Output;

const REQUIRED: [&str; 3] = ["NAME=orders", "GROUP_ID=no.example", "ARTIFACT_ID=orders"];

fn oc(args: &[&str]) -> Output {
    // Some commands want a cluster in their configuration even with --local.
    let (dir, cluster) = (Scratch::new(), Server::start(None, |_| Response::new(404).into()));
    let config = json!({
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "namespace": "shop"}}],
        "clusters": [{"name": "test", "cluster": {"server": cluster.url}}],
    });
    let mut oc = tool("oc");
    oc.env_clear().env("HOME", dir.root()).env("KUBECONFIG", dir.write("config", config.to_string()));
    oc.args(args).args(["--local", "--output=json"]).output().unwrap()
}

fn json_from(output: Output) -> Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The Template's objects for the application `orders`.
pub struct Processed(pub Vec<Value>);

impl Processed {
    pub fn with(registry: &str) -> Self {
        let (file, registry) = (source("templates/openshift/architect.yaml"), format!("REGISTRY={registry}"));
        let list = json_from(oc(&[&["process", "-f", &file, &registry, "VERSION=1.2.3"], &REQUIRED[..]].concat()));
        Self(list["items"].as_array().unwrap().clone())
    }

    pub fn object(&self, kind: &str, name: &str) -> &Value {
        let found = self.0.iter().find(|object| object["kind"] == kind && object["metadata"]["name"] == name);
        found.unwrap_or_else(|| panic!("the Template has no {kind} {name}"))
    }

    /// The pod of a Build of this BuildConfig, in the project `shop` of a cluster whose own registry is `registry`.
    pub fn pod(&self, name: &str, registry: &str) -> Pod {
        let mut spec = self.object("BuildConfig", name)["spec"].clone();
        spec.as_object_mut().unwrap().retain(|key, _| key != "triggers" && key != "runPolicy");
        let output = format!("{registry}/shop/{}", spec["output"]["to"]["name"].as_str().unwrap());
        let metadata = json!({"name": format!("{name}-1"), "namespace": "shop"});
        Pod::new(json!({"apiVersion": "build.openshift.io/v1", "kind": "Build", "metadata": metadata, "spec": spec}))
            .output(&output)
    }
}

/// Whether `whole` has every field of `part`. A list may have grown at its end.
fn holds(whole: &Value, part: &Value) -> bool {
    match part {
        Value::Object(fields) => whole.is_object() && fields.iter().all(|(key, value)| holds(&whole[key], value)),
        Value::Array(items) => items.iter().enumerate().all(|(index, item)| holds(&whole[index], item)),
        // Go leaves out an empty text.
        _ => whole == part || whole.is_null() && part == "",
    }
}

/// oc reads an object into its Go type and writes it again, which drops what the type lacks.
pub fn survives(object: &Value) -> bool {
    let edit: &[&str] = if object["kind"] == "ImageStream" { &["image-lookup"] } else { &["env", "ADDED=yes"] };
    let dir = Scratch::new();
    let file = dir.write("object.json", object.to_string());
    holds(&json_from(oc(&[&["set"], edit, &["-f", &file]].concat())), object)
}

#[test]
fn every_field_is_one_that_openshift_knows() {
    let objects = Processed::with("registry.example").0;
    for object in &objects {
        assert!(survives(object) && !object.to_string().contains("${"), "{object:#}");
    }
    let mut mistyped = objects.last().unwrap().clone();
    mistyped["spec"]["strategy"]["customStrategy"]["forcepul"] = json!(true);
    assert!(!survives(&mistyped));
}

#[test]
fn triggers_and_outputs_name_image_streams_of_the_template() {
    let template = Processed::with("registry.example");
    let source_of = |reference: &Value| {
        let (stream, tag) = reference["name"].as_str().unwrap().split_once(':').unwrap();
        let tags = template.object("ImageStream", stream)["spec"]["tags"].as_array().cloned().unwrap_or_default();
        tags.into_iter().find(|it| it["name"] == tag).map_or(Value::Null, |it| it["from"]["name"].clone())
    };
    for name in ["orders", "orders-dev"] {
        let spec = &template.object("BuildConfig", name)["spec"];
        assert_eq!(source_of(&spec["strategy"]["customStrategy"]["from"]), "registry.example/aurora/architect:1");
        assert_eq!(source_of(&spec["output"]["to"]), Value::Null);
    }
    let triggers = &template.object("BuildConfig", "orders")["spec"]["triggers"];
    assert_eq!(triggers[0], json!({"type": "ImageChange", "imageChange": {}}));
    assert_eq!(source_of(&triggers[1]["imageChange"]["from"]), "registry.example/aurora/wingnut:1");
}

#[test]
fn a_missing_parameter_is_named() {
    let output = oc(&[&["process", "-f", &source("templates/openshift/architect.yaml")], &REQUIRED[..]].concat());
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && said.contains("VERSION") && said.contains("REGISTRY"), "{said}");
}

#[test]
fn the_patch_for_signing_makes_a_build_sign_with_its_mounted_secret() {
    let world = World::new();
    let (host, cosign) = (&world.registry_proxy.host, Cosign::new(&world.dir));
    let key = cosign.key("cosign");
    world.deploy("1.2.3", &Bundle::java("orders", "1.2.3"));
    let plain = Processed::with(host).object("BuildConfig", "orders").to_string();
    let (file, patch) = (world.dir.write("orders.json", plain), source("templates/openshift/signing.yaml"));
    let patched = json_from(oc(&["patch", "-f", &file, "--type=json", "--patch-file", &patch]));
    let mount = patched["spec"]["strategy"]["customStrategy"]["secrets"][1]["mountPath"].as_str().unwrap().to_owned();
    let file = world.dir.write("signed.json", patched.to_string());
    let template = Processed(vec![patched]);
    let pod = || template.pod("orders", host).set("NEXUS_URL", &world.maven_url());
    pod().architect().fails(2, &["SIGN_KEY", "its secret is mounted"]);

    let secret = [("cosign.key", &*world.dir.read("cosign.key")), ("cosign.password", Key::PASSWORD)];
    let candidate = pod().mount(&mount, &secret).set("TAG_WITH", "try").set("DEBUG", "true");
    candidate.architect().ok().hides(&[Key::PASSWORD]);
    let promotion = pod().mount(&mount, &secret[..1]).set("RETAG_WITH", "try");
    promotion.set_from_secret("COSIGN_PASSWORD", Key::PASSWORD).architect().ok();
    assert_eq!(signing::signed_tags(&world.output, "latest").len(), 6);
    cosign.statement(&key, &world.output.at("latest"), "slsaprovenance1");

    // On a laptop the flag wins over the path in the pod.
    let other = Key::new(&world.dir, "other");
    let bc = architect(["bc", "-f", &file, "--sign-key", &other.private]).env("NEXUS_URL", world.maven_url());
    bc.env("OUTPUT_REGISTRY", host).env("OUTPUT_IMAGE", "shop/orders:latest").ok();
    cosign.verify(&other, &world.output.at("latest"));
}
