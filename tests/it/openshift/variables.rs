//! Where a Custom build's settings come from, and what it says of wrong ones.

use super::pod::Pod;
use crate::support::*;
use serde_json::json;

#[test]
fn every_wrong_variable_is_named_at_once_before_any_request() {
    let world = World::new();
    let wrong = [
        ("PUSH_EXTRA_TAGS", "latest,mayor"),
        ("BUILD_TIMEOUT_IN_S", "soon"),
        ("TLS_VERIFY", "perhaps"),
        ("TAG_WITH", "1.2"),
        ("PLATFORMS", "/"),
        ("TRUST_CERTS", "/absent.pem"),
        ("BUILDER_VERSION", "a b/c"),
        ("DOCKER_BASE_IMAGE", "Not An Image"),
    ];
    let pod = Pod::within(&world).unset("GROUP_ID").set("ARTIFACT_ID", "").unset("NEXUS_URL");
    let pod = wrong.iter().fold(pod, |pod, (name, value)| pod.set(name, value));
    pod.architect().fails(2, &wrong.map(|(name, _)| name)).says(&["GROUP_ID", "ARTIFACT_ID", "NEXUS_URL"]);

    let pod = Pod::within(&world).set("TAG_WITH", "one").set("RETAG_WITH", "another");
    pod.architect().fails(2, &[" TAG_WITH", "RETAG_WITH"]);
    let pod = Pod::within(&world).edit(|build| build["spec"]["output"] = json!({})).unset("VERSION");
    pod.architect().fails(2, &["spec.output.to", "VERSION"]);
    pod.set("RETAG_WITH", "not a tag").architect().fails(2, &["spec.output.to", "RETAG_WITH"]);
    assert_eq!((world.registry_proxy.connections(), world.maven_proxy.connections()), (0, 0));
}

#[test]
fn a_build_that_cannot_be_read_is_not_quoted() {
    let cut_off = r#"{"spec": {"strategy": {"customStrategy": {"env": [{"name": "NEXUS_PASSWORD", "value": "s3cret"#;
    let misshapen =
        r#"{"kind": "Build", "spec": {"strategy": {"customStrategy": {"env": ["NEXUS_PASSWORD=s3cret"]}}}}"#;
    let docker = r#"{"kind": "Build", "spec": {"strategy": {"type": "Docker", "dockerStrategy": {}}}}"#;
    for (build, word) in [(cut_off, "BUILD"), (misshapen, "GROUP_ID"), (docker, "Custom")] {
        let pod = Pod::building_into("").process_env("BUILD", build).process_env("DEBUG", "true");
        pod.architect().fails(2, &[word]).hides(&["s3cret"]);
        assert!(pod.termination_log().contains(word) && !pod.termination_log().contains("s3cret"));
    }
}

#[test]
fn only_some_variables_are_taken_from_the_builders_own_environment() {
    let world = World::new();
    let pod = (Pod::within(&world).unset("NEXUS_URL").process_env("NEXUS_URL", &world.maven_url()))
        .process_env("BUILDER_VERSION", "7.0.0")
        .process_env("TAG_WITH", "from-the-image")
        .process_env("PUSH_EXTRA_TAGS", "none")
        .process_env("DOCKER_BASE_VERSION", "9");
    pod.architect().ok();
    assert_eq!(world.output.tags(), ["1", "1.2", "1.2.3", "1.2.3-b7.0.0-wingnut-1.1.2", "latest"]);
}

#[test]
fn values_come_from_secrets_and_from_references_to_earlier_variables() {
    let world = World::new();
    let pod = Pod::within(&world).set_from_secret("VERSION", "1.2.3").set("TAG_WITH", "try-$(VERSION)");
    pod.set("IMAGE_LABEL_NEXUS_IQ_REPORT_URL", "$(LATER)/$(VERSION)$(").set("LATER", "no").architect().ok();
    assert_eq!(world.output.tags(), ["try-1.2.3"]);
    let image = world.output.image("try-1.2.3");
    assert_eq!(image.label("no.skatteetaten.aurora.nexus-iq-report-url"), Some("$(LATER)/1.2.3$("));
}

#[test]
fn an_empty_variable_is_unset_but_empty_extra_tags_are_none() {
    let world = World::new();
    let empty = ["TAG_WITH", "RETAG_WITH", "CLASSIFIER", "APPLICATION_TYPE", "BUILDER_VERSION", "PUSH_EXTRA_TAGS"];
    let pod = empty.iter().fold(Pod::within(&world), |pod, name| pod.set(name, ""));
    pod.architect().ok();
    assert_eq!(world.output.tags(), ["1.2.3-b1.10.0-wingnut-1.1.2"]);
}

#[test]
fn an_image_stream_tag_is_named_by_the_output_variables() {
    let world = World::new();
    let stream = |build: &mut serde_json::Value| {
        build["apiVersion"] = json!("v1");
        build["spec"]["output"] = json!({
            "to": {"kind": "ImageStreamTag", "name": "orders:latest"},
            "imageLabels": [{"name": "team", "value": "shop"}, {"name": "flagged"}],
        });
    };
    let pod = Pod::within(&world).edit(stream).set("IMAGE_LABEL_NEXUS_IQ_REPORT_URL", "https://iq.example/7");
    pod.architect().fails(2, &["OUTPUT_REGISTRY", "OUTPUT_IMAGE"]);

    let pod = pod.process_env("OUTPUT_REGISTRY", &world.registry_proxy.host);
    let pod = pod.process_env("OUTPUT_IMAGE", "shop/orders:review");
    pod.architect().ok();
    assert_eq!(world.output.tags(), ["review"]);
    let image = world.output.image("review");
    let labels = ["team", "flagged", "no.skatteetaten.aurora.nexus-iq-report-url"].map(|name| image.label(name));
    assert_eq!(labels, [Some("shop"), Some(""), Some("https://iq.example/7")]);
}

#[test]
fn the_internal_pull_registry_wins_and_may_be_a_url() {
    let (world, bases) = (World::new(), Registry::start());
    Base::new("8.0.0").publish(&bases.repo("aurora/wingnut"), "1");
    let pod = Pod::within(&world).set("BASE_IMAGE_REGISTRY", &world.registry_proxy.host);
    let pod = pod.set("INTERNAL_PULL_REGISTRY", &format!("http://{}/", bases.host));
    pod.architect().ok();
    assert_eq!(world.output.image("latest").env("BASE_IMAGE_VERSION"), Some("8.0.0"));
}

#[test]
fn type_classifier_platforms_sbom_and_reuse_are_variables_too() {
    let world = World::new();
    Base::new("2.0.0").platforms(&["linux/amd64", "linux/arm64"]).publish(&world.base, "1");
    let web = Bundle::empty("package").metadata(&json!({"web": {"static": "a"}})).file("a/index.html", "a");
    world.maven.deploy_as("no.example:orders:1.2.3", ("site", "tgz"), &web.tgz());
    let settings = [("APPLICATION_TYPE", "NODEJS"), ("CLASSIFIER", "site"), ("PLATFORMS", "all"), ("SBOM", "true")];
    let pod = settings.iter().fold(Pod::within(&world), |pod, (name, value)| pod.set(name, value));
    pod.architect().ok();
    let images = world.output.image("1.2.3").children();
    assert_eq!(images.iter().map(|it| it.text("/u01/application/a/index.html")).collect::<Vec<_>>(), ["a", "a"]);
    assert!(world.output.tags().iter().any(|tag| tag.starts_with("sha256-")));

    world.clear_logs();
    let pod = pod.set("BUILDER_VERSION", "2.0.0").set("NO_REUSE", "true");
    pod.architect().ok();
    assert!(world.maven_proxy.log().iter().any(|seen| seen.request.path().ends_with(".tgz")));
}

#[test]
fn a_promotion_needs_only_the_tag_and_says_when_it_is_gone() {
    let world = World::new();
    let promotion = ["GROUP_ID", "ARTIFACT_ID", "VERSION"]
        .iter()
        .fold(Pod::building_into(&world.output.name).set("RETAG_WITH", "candidate"), |pod, name| pod.unset(name));
    promotion.architect().fails(2, &["candidate"]);
    Pod::within(&world).set("TAG_WITH", "candidate").architect().ok();
    promotion.architect().ok();
    promotion.set("TAG_WITH", "candidate").architect().ok();
    assert_eq!(world.output.digest("latest"), world.output.digest("candidate"));
}

#[test]
fn a_secret_with_dollar_signs_arrives_whole() {
    let login = Login { user: "deployer", password: "pa$$w$(VERSION)rd" };
    let (world, maven) = (World::new(), Maven::with(Some(login), None));
    maven.deploy("no.example:orders:1.2.3", &Bundle::java("orders", "1.2.3").zip());
    let pod = Pod::building_into(&world.output.name).set("NEXUS_URL", &maven.url).set("NEXUS_USERNAME", login.user);
    pod.set_from_secret("NEXUS_PASSWORD", login.password).architect().ok();
    assert_eq!(world.output.image("latest").env("APP_VERSION"), Some("1.2.3"));
}

#[test]
fn a_value_is_expanded_once_in_a_pod_and_from_a_file() {
    let world = World::new();
    let pod = Pod::within(&world).set("IMAGE_LABEL_NEXUS_IQ_REPORT_URL", "$$$$/$$(VERSION)/$(VERSION)/$(NONE)/$x$($");
    let file = world.dir.write("build.json", pod.build.to_string());
    for run in [pod.architect(), architect(["bc", "--file", &file, "--env", "BUILDER_VERSION=2"])] {
        run.ok();
        let label = world.output.image("latest").label("no.skatteetaten.aurora.nexus-iq-report-url").map(str::to_owned);
        assert_eq!(label.unwrap(), "$$/$(VERSION)/1.2.3/$(NONE)/$x$($");
    }
}

#[test]
fn an_unknown_application_type_means_java_and_is_named_where_that_is_wrong() {
    let (offline, java) = (Offline::new(), Bundle::java("orders", "1").zip());
    offline.build(&java).env("APPLICATION_TYPE", "maven").ok().hides(&["warning"]);
    offline.build(&java).env("APPLICATION_TYPE", "nodjs").ok().says(&["warning", "APPLICATION_TYPE=nodjs", "nodejs"]);
    for (bundle, known) in [(samples::web().tgz(), "=nodejs"), (samples::doozer().zip(), "=doozer")] {
        offline.build(&bundle).env("APPLICATION_TYPE", "maven").fails(2, &["APPLICATION_TYPE=maven", known]);
    }
    let world = World::new();
    world.maven.deploy_as("no.example:orders:1.2.3", maven::WEB, &samples::web().tgz());
    world.build("1.2.3").env("APPLICATION_TYPE", "react").fails(2, &["APPLICATION_TYPE=react", "not found"]);
}
