//! For documents that are read as `Value`, so that unknown fields survive or errors quote nothing.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

/// The items of a list. Writers leave an empty one out, or make it `null`.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The line and column of the value at the dotted `key`, or of its nearest parent that `text` has.
pub fn position(text: &str, key: &str) -> Option<(usize, usize)> {
    let (mut value, mut rest) = (text, key);
    // Names of labels and locations hold dots themselves, so the longest name that fits is taken.
    while let Some((name, child)) = serde_json::from_str::<BTreeMap<String, &RawValue>>(value).ok().and_then(|object| {
        let fits =
            |name: &str| rest.strip_prefix(name).is_some_and(|after| after.is_empty() || after.starts_with(['.', '[']));
        object.into_iter().rfind(|(name, _)| !rest.is_empty() && fits(name))
    }) {
        value = child.get();
        rest = rest[name.len()..].strip_prefix('.').unwrap_or_default();
    }
    let before = &text[..value.as_ptr().addr() - text.as_ptr().addr()];
    let column = before.rsplit('\n').next()?.chars().count() + 1;
    (!before.is_empty()).then(|| (before.split('\n').count(), column))
}
