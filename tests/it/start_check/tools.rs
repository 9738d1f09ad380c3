//! The tools that an image says it needs are the ones that its scripts call.

use super::*;
use std::collections::BTreeSet;

const BUILT_IN: &str =
    ". : [ break continue echo exec exit export kill printf read return set shift trap true umask unset wait";
/// These run their first argument.
const RUNNERS: [&str; 5] = ["become", "exec", "find_program", "in_time", "tool"];

/// Collects from `shfmt`'s syntax tree the commands that are called by name, and the functions that are defined.
fn walk(node: &Value, called: &mut BTreeSet<String>, defined: &mut BTreeSet<String>) {
    let word = |index: usize| node["Args"][index]["Parts"][0]["Value"].as_str().map(str::to_owned);
    match node["Type"].as_str() {
        Some("CallExpr") => called.extend(
            word(0).into_iter().chain(word(1).filter(|_| word(0).is_some_and(|first| RUNNERS.contains(&&*first)))),
        ),
        Some("FuncDecl") => defined.extend(node["Name"]["Value"].as_str().map(str::to_owned)),
        _ => {}
    }
    let children =
        node.as_object().into_iter().flat_map(|fields| fields.values()).chain(node.as_array().into_iter().flatten());
    children.for_each(|child| walk(child, called, defined));
}

/// What the image's shell scripts call and do not define: those of its probes, or all the others.
fn programs(image: &Image, of_probes: bool) -> BTreeSet<String> {
    let (dir, mut called, mut defined) = (Scratch::new(), BTreeSet::new(), BTreeSet::new());
    for (path, entry) in image.files().into_iter().filter(|(path, _)| path.starts_with("/u01/")) {
        if entry.content.starts_with(b"#!") || path.ends_with(".sh") {
            let file = std::fs::File::open(dir.write("script", &entry.content)).unwrap();
            let tree: Value =
                serde_json::from_str(&output_of(tool("shfmt").args(["--posix", "--to-json"]).stdin(file))).unwrap();
            let is_probe = ["probe", "readiness", "liveness"].iter().any(|word| path.contains(word));
            let mut own = BTreeSet::new();
            walk(&tree, &mut own, &mut defined);
            own.extend(
                String::from_utf8(entry.content)
                    .unwrap()
                    .lines()
                    .next()
                    .and_then(|line| line.strip_prefix("#!"))
                    .map(str::to_owned)
                    .filter(|_| !is_probe),
            );
            called.extend(own.into_iter().filter(|_| is_probe == of_probes));
        }
    }
    called.retain(|name| !defined.contains(name) && !BUILT_IN.split(' ').any(|word| word == name));
    called
}

#[test]
fn the_list_of_tools_is_true_to_the_scripts() {
    let mut all = BTreeSet::new();
    for (bundle, runtime) in [(orders("1.2.3", 17), "java"), (site(true), "nginx")] {
        let offline = Offline::new();
        let image = offline.image_of(&bundle.zip());
        let record = image.record();
        let mut called = programs(&image, false);
        assert!(called.remove(runtime));
        assert_eq!(json!(called), record["needs"]["tools"]);
        all.extend(called.into_iter().chain(programs(&image, true)));
    }
    let offline = Offline::new();
    let known = architect(["check-base", &offline.base.at("1")]).json()["platforms"][0]["tools"].take();
    assert_eq!(known.as_object().unwrap().keys().cloned().collect::<BTreeSet<_>>(), all);
}
