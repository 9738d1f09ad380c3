//! The keys of a config file's tables, which are the long flags of the commands that read them.

use std::collections::BTreeMap;

use clap::{Arg, ArgAction, CommandFactory};
use serde_json::{Value, json};

use crate::cli::arguments::Arguments;

pub const IMAGES: &str = "images";
/// Where two have a flag of one name, the first describes it.
pub const FLEET_COMMANDS: &[&str] = &["rebase", "status", "promote", "find", "audit"];
pub const BUILD_COMMANDS: &[&str] = &["build"];
/// These concern the whole run. The URL of `--events` may also hold a secret.
pub const FLAGS_ONLY: [&str; 8] = ["class", "config", "events", "help", "json", "load", "quiet", "verbose"];

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// A flag without a value.
    Switch,
    /// A switch that may also be given a word.
    Kind,
    Boolean,
    Number,
    Text,
    /// A flag that can be repeated.
    Repeated,
    /// A flag whose value has commas.
    List,
}

pub struct Key {
    pub shape: Shape,
    pub help: String,
    pub choices: Vec<String>,
    pub commands: Vec<&'static str>,
}

impl Shape {
    fn of(flag: &Arg) -> Self {
        match (flag.get_action(), flag.get_value_names().map(|names| names[0].as_str())) {
            (ArgAction::SetTrue, _) => Self::Switch,
            (ArgAction::Append, _) => Self::Repeated,
            (_, Some("BOOL")) => Self::Boolean,
            (_, Some("N" | "P" | "SECONDS")) => Self::Number,
            (_, Some("KIND")) => Self::Kind,
            (_, Some("LIST")) => Self::List,
            _ => Self::Text,
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Kind => "true, false or a text",
            Self::Switch | Self::Boolean => "true or false",
            Self::Number => "a whole number",
            Self::Text => "a text in quotes",
            Self::Repeated | Self::List => "a text in quotes, or a list of them",
        }
    }
}

pub fn keys_of(commands: &[&'static str]) -> BTreeMap<String, Key> {
    let help = "Images, or patterns such as registry.example/shop/*".to_owned();
    let images = Key { shape: Shape::Repeated, help, choices: Vec::new(), commands: commands.into() };
    let (root, mut keys) =
        (Arguments::command(), BTreeMap::from_iter((commands == FLEET_COMMANDS).then(|| (IMAGES.to_owned(), images))));
    for &command in commands {
        let own = root.find_subcommand(command).into_iter().flat_map(clap::Command::get_arguments);
        for flag in own.chain(root.get_arguments()) {
            let Some(name) = flag.get_long().filter(|name| !FLAGS_ONLY.contains(name)) else { continue };
            let (shape, help) = (Shape::of(flag), flag.get_help().map(ToString::to_string).unwrap_or_default());
            let choices = flag.get_possible_values().into_iter().filter(|_| shape != Shape::Switch);
            let choices = choices.map(|value| value.get_name().to_owned()).collect();
            keys.entry(name.to_owned())
                .or_insert(Key { shape, help, choices, commands: Vec::new() })
                .commands
                .push(command);
        }
    }
    keys
}

pub fn schema() -> Value {
    let property = |(name, Key { shape, help, choices, .. }): (String, Key)| {
        let text = if choices.is_empty() { json!({"type": "string"}) } else { json!({"enum": choices}) };
        let mut schema = match shape {
            Shape::Switch | Shape::Boolean => json!({"type": "boolean"}),
            Shape::Number => json!({"type": "integer", "minimum": 0}),
            Shape::Text => text,
            Shape::Kind => json!({"type": ["boolean", "string"]}),
            Shape::Repeated | Shape::List => json!({"anyOf": [text, {"type": "array", "items": text}]}),
        };
        schema["description"] = json!(help);
        (name, schema)
    };
    let table = |commands| {
        let properties = Value::Object(keys_of(commands).into_iter().map(property).collect());
        json!({"type": "object", "properties": properties, "additionalProperties": false})
    };
    let mut group = table(FLEET_COMMANDS);
    group["anyOf"] = json!([{"required": [IMAGES]}, {"required": ["list"]}]);
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Architect's config file",
        "type": "object",
        "properties": {
            "build": table(BUILD_COMMANDS),
            "fleet": {"description": "The groups, which run in order", "type": "array", "items": group},
        },
        "additionalProperties": false,
    })
}
