//! Values as real files write them: `""` or `" "` for unset, booleans as strings, and whole numbers without quotes.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// A string that is kept exactly as written, such as a label's or a header's value.
#[derive(Clone, Debug, Default)]
pub struct Literal(pub String);

/// A trimmed string, unset when blank.
#[derive(Clone, Debug, Default)]
pub struct Text(Option<String>);

#[derive(Clone, Copy, Debug, Default)]
pub struct Flag(Option<bool>);

impl Text {
    pub fn new(text: &str) -> Self {
        Self(Some(text.trim().to_owned()).filter(|text| !text.is_empty()))
    }

    pub fn get(&self) -> Option<&str> {
        self.0.as_deref()
    }
}

impl Flag {
    pub fn get(self) -> Option<bool> {
        self.0
    }
}

pub fn null_as_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(reader: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(reader)?.unwrap_or_default())
}

impl<'de> Deserialize<'de> for Literal {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        match Value::deserialize(reader)? {
            Value::Null => Ok(Self::default()),
            Value::String(text) if text.contains('\0') => {
                Err(D::Error::custom("the text holds a NUL character. Remove it"))
            }
            Value::String(text) => Ok(Self(text)),
            Value::Bool(flag) => Ok(Self(flag.to_string())),
            // As a number, the version 1.10 would come out as 1.1.
            Value::Number(number) if !number.is_f64() => Ok(Self(number.to_string())),
            _ => Err(D::Error::custom("expected a string. Write the value in double quotes")),
        }
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        Literal::deserialize(reader).map(|Literal(text)| Self::new(&text))
    }
}

impl<'de> Deserialize<'de> for Flag {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        let word = Text::deserialize(reader).map(|text| text.get().map(|word| word.to_ascii_lowercase().parse()));
        match word {
            Ok(None) => Ok(Self(None)),
            Ok(Some(Ok(flag))) => Ok(Self(Some(flag))),
            _ => Err(D::Error::custom("expected true or false")),
        }
    }
}

macro_rules! schema {
    ($type:ident, $schema:tt) => {
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}
schema!(Literal, { "type": ["string", "integer", "boolean", "null"] });
schema!(Text, { "type": ["string", "integer", "null"] });
schema!(Flag, { "enum": [true, false, "true", "false", "", " ", null] });
