//! A part of a record that is passed on as it is, and read only when it is needed.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// Kept as text, since a tree takes several times the memory and a repository may have thousands of records.
#[derive(Clone, Debug, Default)]
pub struct Packed(Option<Box<str>>);

impl Packed {
    pub fn is_null(&self) -> bool {
        self.0.is_none()
    }

    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.0.as_ref()?).ok()
    }
}

impl From<Value> for Packed {
    fn from(value: Value) -> Self {
        Self((!value.is_null()).then(|| value.to_string().into()))
    }
}

impl Serialize for Packed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.read::<Value>().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Packed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::from)
    }
}
