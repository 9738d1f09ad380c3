//! The tag list decides which floating tags may move, so a partial one must never pass for whole.

use super::{assert_released, assert_untouched};
use crate::support::http::Response;
use crate::support::*;
use serde_json::json;

const LIST: &str = "/tags/list";

fn page(tags: &[&str], link: Option<&str>) -> Response {
    let response = Response::new(200).json(&json!({"name": "shop/orders", "tags": tags}));
    link.into_iter().fold(response, |response, link| response.header("Link", link))
}

/// Release 1.4.0 is there, with no floating tag to give it away.
fn world_with_a_higher_release() -> World {
    let world = World::new();
    world.release("1.4.0").args(["--extra-tags", "patch"]).ok();
    world
}

#[test]
fn every_page_is_read_however_its_link_is_written() {
    let world = world_with_a_higher_release();
    let third =
        format!("<{}/v2/shop/orders/tags/list?next_page=c%2B%3d>; title=\"a, b\"; rel=next", world.registry_proxy.url);
    world.registry_proxy.on("GET", LIST, move |request, upstream| match request.target.split_once("next_page=") {
        None => page(&["0024b7f"], Some(r#"</v2/shop/orders/tags/list?next_page=a,1>; rel="next""#)).into(),
        Some((_, "a,1")) => page(&[], Some(r#"<?first>; rel="prev", <?next_page=b>; rel="next""#)).into(),
        Some((_, "b")) => page(&["0137861"], Some(&third)).into(),
        Some((_, "c%2B%3d")) => upstream.pass(&request),
        Some(_) => Response::new(400).into(),
    });
    world.release("1.2.3").ok();
    let tags = world.output.tags();
    assert!(
        tags.contains(&"1.2".into()) && !tags.contains(&"1".into()) && !tags.contains(&"latest".into()),
        "{tags:?}"
    );
}

#[test]
fn a_page_that_comes_round_again_fails_the_build() {
    let world = World::new();
    world.registry_proxy.on("GET", LIST, |_, _| page(&["a"], Some(r#"<?last=a>; rel="next""#)).into());
    world.release("1.2.3").fails(1, &["tag list", "repeats"]);
    assert_untouched(&world.output);
}

#[test]
fn pages_come_to_an_end() {
    let world = World::new();
    world.registry_proxy.on("GET", LIST, |request, _| {
        let number: u32 = request.params("page").first().map_or(0, |number| number.parse().unwrap());
        page(&[], Some(&format!("<?page={}>; rel=\"next\"", number + 1))).into()
    });
    world.release("1.2.3").fails(1, &["tag list", "pages"]);
    assert_untouched(&world.output);
}

#[test]
fn pages_that_together_pass_the_size_limit_are_refused() {
    let world = World::new();
    world.registry_proxy.on("GET", LIST, |request, _| {
        let link = format!("<?page={}x>; rel=next", request.params("page").concat());
        page(&[], Some(&link)).body(format!(r#"{{"tags": []{}}}"#, " ".repeat(6 << 20))).into()
    });
    world.release("1.2.3").fails(1, &["tag list", "16.00 MiB"]);
    assert_untouched(&world.output);
}

#[test]
fn a_registry_that_hides_repositories_from_strangers_is_asked_again_with_the_login() {
    for status in [403, 404] {
        let world = World::with(Auth::Bearer);
        let login = Login::PUSH.config(&world.registry_proxy.host);
        world.registry_proxy.hook(move |request, upstream| match request.headers.get("authorization") {
            None if request.target != "/v2/" => Response::new(status).into(),
            _ => upstream.pass(&request),
        });
        for version in ["1.4.0", "1.2.3"] {
            world.release(version).docker_config(&login).ok();
        }
        assert_eq!(world.output.digest("latest"), world.output.digest("1.4.0"));
    }
}

#[test]
fn null_for_tags_means_none() {
    let world = World::new();
    world.registry_proxy.on_first(1, "GET", LIST, |_, _| Response::new(200).json(&json!({"tags": null})).into());
    world.release("1.2.3").ok();
    assert_released(&world.output);
}

#[test]
fn any_failure_on_a_later_page_moves_no_floating_tag() {
    let world = world_with_a_higher_release();
    let failures = [
        (Response::error(500, "UNKNOWN", "index is corrupt"), "index is corrupt"),
        (Response::error(403, "DENIED", "not for you"), "not for you"),
        (Response::new(404), "404"),
        (Response::new(200).body("<html>Sign in</html>"), "HTML"),
        (Response::new(200).body(r#"{"tags": ["1.4"#), "tag list"),
        (Response::error(200, "UNKNOWN", "try later"), "tag list"),
    ];
    for (failure, cause) in failures {
        world.registry_proxy.on("GET", LIST, |_, _| page(&["0024b7f"], Some(r#"<?page=2>; rel="next""#)).into());
        world.registry_proxy.on("GET", "page=2", move |_, _| failure.clone().into());
        assert_ne!(world.release("1.2.3").run().says(&[cause]).status, Some(0));
        assert!(!world.output.tags().iter().any(|tag| ["1.2", "1", "latest"].contains(&tag.as_str())));
    }
}

#[test]
fn characters_that_a_tag_cannot_hold_become_underscores() {
    let world = World::new();
    let file = world.dir.write("orders.zip", Bundle::java("orders", "1.2.0").zip());
    let run = architect(["build", "--file", &file, "--app-version", "1.2.0+build/7", "--builder-version", "1.10.0"]);
    run.args(["--from", &world.base.at("1"), "--output", &world.output.name]).ok();
    let image = world.output.image("1.2.0_build_7-b1.10.0-wingnut-1.1.2");
    assert_eq!(image.env("APP_VERSION"), Some("1.2.0+build/7"));
}

#[test]
fn a_tag_that_is_too_long_fails_before_anything_is_uploaded() {
    let world = World::new();
    let version = format!("{}-SNAPSHOT", "feature_".repeat(12));
    let bundle = Bundle::java("orders", "1").zip();
    world.maven.deploy_snapshot(&format!("no.example:orders:{version}"), "20260105.101500-7", &bundle);
    world.build(&version).fails(2, &["128"]);
    assert_eq!(world.registry_proxy.count("PUT", ""), 0);
}

#[test]
fn an_sbom_on_a_later_page_of_referrers_is_found() {
    let world = World::new();
    let digest = world.release("1.2.3").arg("--sbom").json()["digest"].as_str().unwrap().replace(':', "-");
    let referrers = world.output.image(&digest).manifest;
    world.registry_proxy.if_asked("GET", "/manifests/sha256-", |_, _| Response::new(404).into());
    world.registry_proxy.on("GET", "/referrers/", move |request, _| match request.params("page").is_empty() {
        true => Response::new(200).json(&json!({"manifests": []})).header("Link", "<?page=2>; rel=next").into(),
        false => Response::new(200).json(&referrers).into(),
    });
    world.clear_logs();
    world.build("1.2.3").arg("--sbom").ok();
    assert_eq!(world.registry_proxy.count("PUT", ""), 0);
}
