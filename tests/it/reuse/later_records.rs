//! A later release may record more than this one knows of.

use super::replace_record;
use crate::support::*;
use serde_json::{Value, json};

fn record(repo: &Repo) -> Value {
    repo.image("1.2.3").record()
}

#[test]
fn a_rebase_keeps_what_it_does_not_know_at_every_level_of_the_record() {
    let world = World::new();
    world.release("1.2.3").ok();
    let mut later = record(&world.output);
    let layers = (0..later["layers"].as_array().unwrap().len()).map(|index| format!("/layers/{index}"));
    let levels: Vec<_> =
        ["", "/bundle", "/base", "/launch", "/findings"].map(String::from).into_iter().chain(layers).collect();
    for level in &levels {
        later.pointer_mut(level).unwrap()["addedLater"] = json!({"at": level, "list": [1, null]});
    }
    later["bundle"]["checksums"]["blake3"] = "ab".repeat(32).into();
    later["extraTags"].as_array_mut().unwrap().push("weekly".into());
    replace_record(&world.output, "1.2.3", |_| later.to_string().into());

    Base::new("1.1.3").publish(&world.base, "1");
    architect(["rebase", &world.output.at("1.2.3")]).ok();
    let rebased = record(&world.output);
    assert_eq!(rebased["base"]["version"], "1.1.3");
    let places = levels.iter().map(|level| format!("{level}/addedLater"));
    for place in places.chain(["/bundle/checksums", "/extraTags"].map(String::from)) {
        assert_eq!(rebased.pointer(&place), later.pointer(&place), "at {place}");
    }
    assert_eq!(world.output.digest("latest"), world.output.digest("1.2.3"));
}
