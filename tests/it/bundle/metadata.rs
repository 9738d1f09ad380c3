//! `openshift.json` as people write and save it.

use super::assert_refused;
use crate::support::*;
use serde_json::{Value, json};

fn with_metadata(text: impl Into<Vec<u8>>) -> Vec<u8> {
    Bundle::java("orders", "1.2.3").file("metadata/openshift.json", text).zip()
}

/// The variables and the maintainer that the metadata gives the image.
#[track_caller]
fn settings(text: impl Into<Vec<u8>>) -> Value {
    let offline = Offline::new();
    offline.build(&with_metadata(text)).env("SOURCE_DATE_EPOCH", "1").ok().hides(&["warning"]);
    let image = offline.output.image("1.2.3");
    json!([image.config["config"]["Env"], image.label("maintainer"), image.text("/u01/architect/main-class")])
}

#[test]
fn every_way_of_saving_the_file_gives_the_same_image() {
    let clean =
        json!({"docker": {"maintainer": "Blåbær"}, "java": {"mainClass": "no.example.Main", "jvmOpts": "-Da=ø"}});
    let (clean, expected) = (format!("{clean:#}\n"), settings(clean.to_string()));
    assert_eq!(expected[1], "Blåbær");

    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let spaced =
        format!("\n\n \t{}\n\n", clean.replace('\n', "  \n\n").replace("\"no.example.Main\"", "\" no.example.Main \""));
    for saved in [windows.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), spaced.into()] {
        assert_eq!(settings(saved), expected);
    }
}

#[test]
fn blank_and_null_values_count_as_unset() {
    let expected = settings(super::METADATA);
    for unset in [json!(""), json!(" "), Value::Null] {
        let metadata = json!({
            "docker": {"maintainer": unset, "baseImage": unset, "labels": unset},
            "java": {"mainClass": "no.example.Main", "jvmOpts": unset, "startScript": unset, "applicationArgs": unset},
            "openshift": {"readinessUrl": unset, "readinessOnManagementPort": unset},
            "web": unset,
        });
        assert_eq!(settings(metadata.to_string()), expected);
    }
}

#[test]
fn a_boolean_may_be_a_string_and_the_readiness_url_may_be_in_its_older_place() {
    let java = json!({"mainClass": "no.example.Main", "readinessUrl": "/health"});
    let older = settings(json!({"java": java, "openshift": {"readinessOnManagementPort": "False"}}).to_string());
    let newer = json!({
        "java": {"mainClass": "no.example.Main", "readinessUrl": "/ignored"},
        "openshift": {"readinessUrl": "/health", "readinessOnManagementPort": false},
    });
    assert_eq!(settings(newer.to_string()), older);
    for variable in ["READINESS_CHECK_URL=/health", "READINESS_ON_MANAGEMENT_PORT=false"] {
        assert!(older[0].as_array().unwrap().contains(&json!(variable)), "{older}");
    }
}

#[test]
fn a_misspelt_or_misplaced_key_is_refused_and_one_for_another_tool_is_not() {
    let metadata = json!({"java": {"mainClass": "no.example.Main", "jvmOpt": "-Da=b"}, "readinessUrl": "/health"});
    assert_refused(&with_metadata(metadata.to_string()), &["java.jvmOpt:", "jvmOpts?", "java.readinessUrl?"]);
    let metadata = json!({"domain": "shop", "java": {"mainClass": "no.example.Main"}});
    Offline::new().build(&with_metadata(metadata.to_string())).ok().says(&["domain: unknown key, ignored"]);
}

#[test]
fn a_wrong_value_is_named_with_its_path_line_and_column() {
    let text = "{\n  \"java\": {\n    \"mainClass\": \"no.example.Main\",\n    \"jvmOpts\": [\"-Da=b\"]\n  }\n}";
    assert_refused(&with_metadata(text), &["java.jvmOpts", "line 4, column 16", "string"]);
    assert_refused(&with_metadata(r#"{"java": ["no.example.Main"]}"#), &["java", "line 1, column 10", "object"]);
    assert_refused(&with_metadata("[]"), &["object"]);
}

#[test]
fn a_file_that_is_not_json_is_refused_with_the_cause() {
    assert_refused(&with_metadata(""), &["openshift.json", "empty"]);
    assert_refused(&with_metadata("{\"java\": {},\n}"), &["line 2", "trailing comma"]);
    assert_refused(&with_metadata("{\n// the team\n}"), &["line 2", "comment"]);
    assert_refused(&with_metadata("{\n“java”: {}}"), &["line 2", "straight"]);
    assert_refused(&with_metadata(&b"{\n\"docker\": {\"maintainer\": \"Bl\xe5\"}}"[..]), &["line 2", "UTF-8"]);
}

#[test]
fn a_key_that_stands_twice_is_refused() {
    let text = r#"{"java": {"jvmOpts": "-Da=b"}, "java": {"mainClass": "no.example.Main"}}"#;
    assert_refused(&with_metadata(text), &["java", "stands twice", "Keep one"]);
}
