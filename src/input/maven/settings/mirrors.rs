//! Maven's rules for which mirror stands in for a repository.

use url::Url;

use crate::input::maven::element::Element;

/// A repository, as far as mirrors care.
pub struct Original<'a> {
    pub id: &'a str,
    pub url: &'a str,
    pub layout: &'a str,
}

/// A mirror of just this id wins. After that, the first that matches does.
pub fn choose<'a>(mirrors: &[&'a Element], original: &Original<'_>) -> Option<&'a Element> {
    let url = Url::parse(original.url).ok();
    let is_local = url
        .as_ref()
        .is_some_and(|url| url.scheme() == "file" || matches!(url.host_str(), Some("localhost" | "127.0.0.1")));
    let is_plain = url.is_some_and(|url| matches!(url.scheme(), "http" | "dav"));
    let covers = |pattern: &str| match pattern {
        "external:*" => !is_local,
        "external:http:*" => !is_local && is_plain,
        _ => pattern == "*",
    };
    let mut fitting = mirrors.iter().copied().filter(|mirror| match mirror.text_at("mirrorOfLayouts") {
        "" => matches!(original.layout, "default" | "legacy"),
        layouts => is_listed(layouts, original.layout, |pattern| pattern == "*"),
    });
    let exact = fitting.clone().find(|mirror| !original.id.is_empty() && mirror.text_at("mirrorOf") == original.id);
    exact.or_else(|| fitting.find(|mirror| is_listed(mirror.text_at("mirrorOf"), original.id, covers)))
}

/// The first `name` or `!name` decides, else any pattern that covers it. Maven does not trim the items.
fn is_listed(list: &str, name: &str, covers: impl Fn(&str) -> bool) -> bool {
    let mut items = list.split(',').filter(|item| !matches!(*item, "" | "!"));
    match items.clone().find(|item| item.strip_prefix('!').unwrap_or(item) == name) {
        Some(item) => item == name,
        None => items.any(covers),
    }
}
