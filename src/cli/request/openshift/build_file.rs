//! Finds the one build among the objects of a file. No error quotes a value: a Secret may stand beside the build.

use serde_json::Value;

use crate::support::error::{Result, input};
use crate::support::json::items;

const MOST_LISTED: usize = 10;

pub fn only_build(text: &str) -> Result<Value> {
    let documents = documents(text)?;
    let objects: Vec<&Value> = documents.iter().flat_map(objects).collect();
    let builds: Vec<&Value> = objects.iter().copied().filter(|object| is_custom_build(object)).collect();
    match builds[..] {
        [build] => Ok(build.clone()),
        [] if objects.iter().any(|object| object["kind"] == "Template") => Err(input!(
            "it holds a Template, and no Build or BuildConfig. Fill it in with oc process, and give what that prints."
        )),
        [] => Err(input!(
            "it holds {}, and no spec.strategy.customStrategy. Give one Build or BuildConfig with the Custom strategy.",
            listing(&objects)
        )),
        _ => Err(input!(
            "it holds {} builds: {}. Give a file with one of them, such as oc get bc/NAME -o yaml prints.",
            builds.len(),
            listing(&builds)
        )),
    }
}

fn documents(text: &str) -> Result<Vec<Value>> {
    // A line of dashes is never JSON, but it may part YAML documents that are.
    if text.trim_start().starts_with('{') && !text.lines().any(|line| line.starts_with("---")) {
        let values = serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>();
        return values.map_err(|error| input!("not valid JSON: {error}. Mend the file there."));
    }
    serde_saphyr::from_multiple(text).map_err(|error| {
        // The parser's own message quotes the lines around the fault.
        let place = error.location().map(|place| format!(" at line {}, column {}", place.line(), place.column()));
        let place = place.unwrap_or_default();
        let line = error.location().and_then(|place| text.lines().nth((place.line() as usize).checked_sub(1)?));
        match error.without_snippet() {
            serde_saphyr::Error::Budget { .. } => {
                input!("the YAML is too large or too deeply nested{place}. Give a file with only the build.")
            }
            _ if line.is_some_and(|line| line.contains(['\t', '\u{a0}'])) => {
                input!("not valid YAML{place}. That line has a tab or a no-break space. Write plain spaces.")
            }
            _ => input!("not valid YAML{place}. Mend the file there."),
        }
    })
}

/// `oc get` prints a `List`, and the API a `BuildConfigList`.
fn objects(document: &Value) -> &[Value] {
    match document["kind"].as_str() {
        Some(kind) if kind.ends_with("List") => items(&document["items"]),
        _ => std::slice::from_ref(document),
    }
}

fn is_custom_build(object: &Value) -> bool {
    object["spec"]["strategy"]["customStrategy"].is_object()
}

fn listing(objects: &[&Value]) -> String {
    let mut names: Vec<String> = objects.iter().copied().take(MOST_LISTED).map(describe).collect();
    if objects.len() > MOST_LISTED {
        names.push(format!("{} more", objects.len() - MOST_LISTED));
    }
    if names.is_empty() { "no object".to_owned() } else { names.join(", ") }
}

/// Shows only what has the form of a kind or a name, and the name of nothing but a build.
fn describe(object: &Value) -> String {
    let is_word = |text: &&str| {
        (1..=253).contains(&text.len())
            && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-.".contains(letter))
    };
    let kind = object["kind"].as_str().filter(is_word);
    let is_build = is_custom_build(object) || matches!(kind, Some("Build" | "BuildConfig"));
    match (kind, object["metadata"]["name"].as_str().filter(is_word).filter(|_| is_build)) {
        (Some(kind), Some(name)) => format!("{kind}/{name}"),
        (Some(word), None) | (None, Some(word)) => word.to_owned(),
        (None, None) => "something of no kind".to_owned(),
    }
}
