//! Which tag names which image, after builds, reruns, promotions and rebases.

mod fixed;
mod floating;
mod histories;
mod identity;
mod leading_zeros;
mod names;
mod rebase;
mod rebase_races;
mod rebase_rule;
mod snapshots;
mod temporary;

use crate::support::*;
use serde_json::Value;

/// The AuroraVersion of the image at a tag.
#[track_caller]
fn aurora(world: &World, tag: &str) -> String {
    world.output.image(tag).env("AURORA_VERSION").unwrap().to_owned()
}

/// The application version at each tag.
#[track_caller]
fn versions<const N: usize>(world: &World, tags: [&str; N]) -> [String; N] {
    tags.map(|tag| world.output.image(tag).env("APP_VERSION").unwrap().to_owned())
}

/// The base version at each tag.
#[track_caller]
fn bases<const N: usize>(world: &World, tags: [&str; N]) -> [String; N] {
    tags.map(|tag| world.output.image(tag).env("BASE_IMAGE_VERSION").unwrap().to_owned())
}

fn written(report: &Value) -> Vec<&str> {
    sorted(report["tags"].as_array().unwrap().iter())
}

fn held(report: &Value) -> Vec<&str> {
    sorted(report["heldTags"].as_array().unwrap().iter().map(|held| &held["tag"]))
}

fn sorted<'a>(names: impl Iterator<Item = &'a Value>) -> Vec<&'a str> {
    let mut names: Vec<&str> = names.map(|name| name.as_str().unwrap()).collect();
    names.sort_unstable();
    names
}

/// Moves the base's tag to this version, and gives its digest.
fn move_base(world: &World, version: &str) -> String {
    Base::new(version).publish(&world.base, "1")
}

/// Puts an image that Architect did not build at a tag.
fn put_foreign(world: &World, tag: &str, app_version: Option<&str>) {
    let variables: Vec<String> = app_version.iter().map(|version| format!("APP_VERSION={version}")).collect();
    Base::new(tag).config(move |config| config["config"]["Env"] = variables.clone().into()).publish(&world.output, tag);
}

/// Runs a command while the registry refuses to write `tag`, which leaves the tags before it written.
fn interrupt_at(world: &World, tag: &str, command: Architect) {
    let path = format!("/manifests/{tag}");
    world.registry_proxy.hook(move |request, upstream| {
        match request.method == "PUT" && request.path().ends_with(&path) {
            true => http::Response::error(400, "TAG_INVALID", "not now").into(),
            false => upstream.pass(&request),
        }
    });
    assert_ne!(command.run().status, Some(0));
    world.registry_proxy.reset();
}
