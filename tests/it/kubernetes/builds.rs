//! The chart's objects for OpenShift, beside the Template's.

use super::helm::render;
use crate::openshift::template::{Processed, survives};
use crate::support::*;
use serde_json::{Value, json};

fn values(registry: &str) -> Value {
    json!({"builds": {
        "defaults": {"base": {"repository": format!("{registry}/aurora/wingnut")}},
        "applications": {"orders": {"groupId": "no.example", "artifactId": "orders", "version": "1.2.3"}},
    }})
}

#[test]
fn the_chart_has_the_objects_of_the_template() {
    let comparable = |mut objects: Vec<Value>| {
        for object in &mut objects {
            object["metadata"] = json!([object["metadata"]["name"], object["metadata"]["labels"]["app"]]);
            if let Some(Value::Array(variables)) = object.pointer_mut("/spec/strategy/customStrategy/env") {
                variables.sort_by_key(Value::to_string);
            }
        }
        objects.sort_by_key(|object| format!("{} {}", object["kind"], object["metadata"]));
        objects
    };
    let chart = render(&[], &values("registry.example"));
    assert_eq!(comparable(chart), comparable(Processed::with("registry.example").0));
}

#[test]
fn applications_share_their_streams_and_only_releases_are_signed() {
    let world = World::new();
    let (host, key) = (&world.registry_proxy.host, Key::new(&world.dir, "cosign"));
    let mut values = values(host);
    values["secrets"] = json!({"registry": "logins", "signing": "signing", "trust": "company"});
    values["env"] = json!({"NEXUS_URL": world.maven_url()});
    values["builds"]["defaults"]["env"] = json!({"SBOM": "true"});
    values["builds"]["applications"]["billing"] = json!({
        "groupId": "no.example", "artifactId": "orders", "version": "2.0.0",
        "base": {"tag": "2"}, "extraTags": [], "env": {"START_CHECK": "off"},
    });
    let chart = Processed(render(&[], &values));
    assert_eq!(chart.object("ImageStream", "wingnut")["spec"]["tags"].as_array().unwrap().len(), 2);
    assert!(survives(chart.object("BuildConfig", "billing")));
    assert!(!chart.object("BuildConfig", "billing-dev").to_string().contains("sign"));

    world.deploy("2.0.0", &Bundle::java("orders", "2.0.0"));
    Base::new("2.0.1").bare().publish(&world.base, "2");
    let pod = (chart.pod("billing", host).process_env("APP_VERSION", "1.10.0"))
        .mount("/u01/signing", &[("cosign.key", &world.dir.read("cosign.key"))])
        .mount("/u01/trust", &[("ca.crt", &pki::CA.cert)]);
    pod.architect().ok();
    let (billing, version) = (world.repo("shop/billing"), "2.0.0-b1.10.0-wingnut-2.0.1");
    assert_eq!(signing::signed_tags(&billing, version), [version]);
    let seen = architect(["inspect", &billing.at(version), "--source-key", &key.public]).json();
    assert!(seen["sbom"].is_string() && seen["certificates"].as_array().unwrap().len() == 1, "{seen:#}");
}
