//! `architect bc`: the build that a file describes, run on a laptop.

use crate::support::wingnut::source;
use crate::support::*;

/// One of the files in `testdata/openshift`, pointed at this world.
fn bc(world: &World, name: &str, edit: impl Fn(String) -> Vec<u8>) -> Architect {
    world.deploy("1.2.3", &Bundle::java("orders", "1.2.3"));
    let text = std::fs::read_to_string(source(&format!("testdata/openshift/{name}"))).unwrap();
    let file = world.dir.write("file", edit(text.replace("registry.example", &world.registry_proxy.host)));
    architect(["bc", "--file", &file]).env("NEXUS_URL", world.maven_url()).env("BUILDER_VERSION", "1.10.0")
}

#[test]
fn a_build_in_json_is_run_with_the_users_own_login() {
    let world = World::with(Auth::Basic);
    let bc = bc(&world, "build.json", Vec::from).docker_config(&Login::PUSH.config(&world.registry_proxy.host));
    assert_eq!(bc.json()["digest"], world.output.digest("1.2.3-b1.10.0-wingnut-1.1.2"));
}

#[test]
fn an_old_build_config_in_yaml_needs_no_change() {
    let world = World::new();
    world.release("2.0.0").ok();
    let as_windows_saves_it = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
    bc(&world, "buildconfig.yaml", as_windows_saves_it).ok().says(&["TAG_OVERWRITE"]);
    let tags = world.output.state();
    assert!(tags["1"] == tags["1.2.3"] && tags["latest"] == tags["2.0.0"] && !tags.contains_key("1.2"), "{tags:?}");
}

#[test]
fn env_overrides_the_file_and_the_shells_variables_do_not() {
    let world = World::new();
    world.deploy("3.0.0", &Bundle::java("orders", "3.0.0"));
    let overridden = bc(&world, "buildconfig.yaml", Vec::from).args(["--env", "VERSION=3.0.0", "--env", "EXTRA_TAGS="]);
    overridden.env("TAG_WITH", "stray").env("APP_VERSION", "9").args(["--env", "PUSH_EXTRA_TAGS=patch"]).ok();
    assert_eq!(world.output.tags(), ["3.0.0", "3.0.0-b1.10.0-wingnut-1.1.2"]);
}

#[test]
fn an_image_stream_output_is_given_by_its_variables() {
    let world = World::new();
    let to_stream = |text: String| {
        let output = format!("kind: DockerImage\n      name: {}", world.output.name);
        text.replace(&output, "kind: ImageStreamTag\n      name: orders:latest").into_bytes()
    };
    bc(&world, "buildconfig.yaml", to_stream).fails(2, &["OUTPUT_REGISTRY"]);
    let registry = format!("OUTPUT_REGISTRY={}", world.registry_proxy.host);
    bc(&world, "buildconfig.yaml", to_stream)
        .args(["--env", &registry, "--env", "OUTPUT_IMAGE=shop/orders:latest"])
        .ok();
    assert_eq!(world.output.digest("latest"), world.output.digest("1.2.3"));
}

#[test]
fn a_binary_build_reads_stdin() {
    let world = World::new();
    let binary = |text: String| text.replace(r#""type": "None""#, r#""binary": {}"#).into_bytes();
    let zip = Bundle::java("orders", "a-SNAPSHOT").zip();
    bc(&world, "build.json", binary).args(["--env", "VERSION=a-SNAPSHOT"]).stdin(zip).ok();
    assert_eq!(world.output.digest("a-SNAPSHOT"), world.output.digest("SNAPSHOT-a"));
}

#[test]
fn a_file_of_another_kind_or_with_a_fault_is_refused_without_being_quoted() {
    let dir = Scratch::new();
    let unquoted = "kind: BuildConfig\nspec: {strategy: {customStrategy: {env: [{name: VERSION, value: 1.10}]}}}";
    let cases = [
        ("kind: Secret\nstringData: {password: s3cret}", "BuildConfig"),
        ("kind: BuildConfig\nspec:\n  password: \"s3cret\n  b: [", "line"),
        ("{\"kind\": \"Build\", \"spec\": \"s3cret\"}", "spec"),
        (unquoted, "quotes"),
        ("", "BuildConfig"),
    ];
    for (text, word) in cases {
        architect(["bc", "-v", "--file", &dir.write("file", text)]).fails(2, &[word]).hides(&["s3cret"]);
    }
    architect(["bc", "--file", &dir.path("absent")]).fails(2, &["absent"]);
}

#[test]
fn a_temporary_tag_that_only_a_cluster_can_fill_in_is_not_taken_as_unset() {
    let world = World::new();
    let from_config_map = |text: String| {
        let mut build: serde_json::Value = serde_json::from_str(&text).unwrap();
        let variable =
            serde_json::json!({ "name": "TAG_WITH", "valueFrom": { "configMapKeyRef": { "name": "a", "key": "b" } } });
        build["spec"]["strategy"]["customStrategy"]["env"].as_array_mut().unwrap().push(variable);
        build.to_string().into_bytes()
    };
    bc(&world, "build.json", from_config_map).fails(2, &["TAG_WITH", "--env"]);
    bc(&world, "build.json", from_config_map).args(["--env", "TAG_WITH=candidate"]).ok();
    assert_eq!(world.output.tags(), ["candidate"]);
}

#[test]
fn no_setting_that_only_a_cluster_can_fill_in_is_taken_as_unset() {
    let world = World::new();
    let with = |name: &str| {
        let variable = serde_json::json!({"name": name, "valueFrom": {"configMapKeyRef": {"name": "a", "key": "b"}}});
        bc(&world, "build.json", |text: String| {
            let mut build: serde_json::Value = serde_json::from_str(&text).unwrap();
            let all = build["spec"]["strategy"]["customStrategy"]["env"].as_array_mut().unwrap();
            all.retain(|other| other["name"] != name);
            all.push(variable.clone());
            build.to_string().into_bytes()
        })
    };
    for name in ["DOCKER_BASE_VERSION", "TRUST_CERTS", "PLATFORMS", "SBOM", "PROVENANCE"] {
        with(name).fails(2, &[&format!("{name} has valueFrom"), "--env"]);
    }
    assert_eq!(world.output.tags(), [""; 0]);
    with("FOR_ANOTHER_TOOL").ok();
}

#[test]
fn the_one_build_among_other_objects_is_run() {
    const STREAM: &str = r#"{"kind": "ImageStream", "metadata": {"name": "orders"}}"#;
    type Edit = fn(String) -> String;
    let world = World::new();
    let cases: [(&str, Edit); 5] = [
        ("buildconfig.yaml", |text| format!("{text}---\n")),
        ("buildconfig.yaml", |text| format!("---\n{STREAM}\n---\n{text}---\n# the end\n")),
        ("buildconfig.yaml", |text| format!("kind: List\nitems:\n- {STREAM}\n-\n  {}", text.replace('\n', "\n  "))),
        ("build.json", |text| format!(r#"{{"kind": "List", "items": [{text}, {STREAM}]}}"#)),
        ("build.json", |text| format!("{text}---\n")),
    ];
    for (name, edit) in cases {
        let report = bc(&world, name, |text| edit(text).into()).json();
        assert_eq!(report["digest"], world.output.digest("1.2.3"));
    }
}

#[test]
fn a_file_with_no_build_or_several_says_what_it_holds() {
    let dir = Scratch::new();
    let secret = "{kind: Secret, metadata: {name: s3cret}, stringData: {password: s3cret}}";
    let build = |name: &str, strategy: &str| {
        format!("{{kind: BuildConfig, metadata: {{name: {name}}}, spec: {{strategy: {{{strategy}: {{}}}}}}}}")
    };
    let (orders, stock) = (build("orders", "customStrategy"), build("stock", "customStrategy"));
    let cases: [(String, &[&str]); 7] = [
        (
            format!("kind: List\nitems: [{orders}, {secret}, {stock}]"),
            &["BuildConfig/orders, BuildConfig/stock", "oc get"],
        ),
        (format!("{orders}\n---\n{stock}"), &["2 builds"]),
        (format!("{secret}\n---\n{}", build("web", "dockerStrategy")), &["Secret, BuildConfig/web", "Custom"]),
        ("spec:\n\tpassword: s3cret".into(), &["line 2", "a tab"]),
        ("kind: List\nitems: []".into(), &["no object"]),
        (format!("kind: Template\nobjects: [{orders}]"), &["oc process"]),
        (format!("{orders}\n---\npassword: \"s3cret\n b: ["), &["line"]),
    ];
    for (text, words) in cases {
        architect(["bc", "-v", "--file", &dir.write("file", text)]).fails(2, words).hides(&["s3cret"]);
    }
}
