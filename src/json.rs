//! For documents that are read as `Value`, so that unknown fields survive or errors quote nothing.

use serde_json::Value;

/// The items of a list. Writers leave an empty one out, or make it `null`.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
