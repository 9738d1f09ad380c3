//! Registries that answer an anonymous list with 200, and leave out what is private. A proxy answers as they do.

use super::*;
use crate::support::http::Response;

/// `shop/open` is public and current, and `shop/orders` is private and stale.
fn half_public(auth: Auth) -> World {
    let world = World::with(auth);
    as_user(&world, world.release("1.2.3")).ok();
    patch(&world);
    as_user(&world, world.build_with("1.2.3", &world.base.at("1"), &world.repo("shop/open").name)).ok();
    let open = world.registry.open_host.clone();
    world.registry_proxy.if_asked("GET", "_catalog", move |request, _| match request.headers.get("authorization") {
        None => public_catalog().into(),
        Some(_) => request.send(&open).into(),
    });
    world
}

fn public_catalog() -> Response {
    Response::new(200).json(&json!({"repositories": ["shop/open"]}))
}

fn as_user(world: &World, run: Architect) -> Architect {
    run.docker_config(&Login::PUSH.config(&world.registry_proxy.host))
}

fn stale(world: &World, path: &str) -> Value {
    as_user(world, architect(["status", &pattern(world, path)])).json()["stale"].take()
}

#[test]
fn quays_catalog_is_asked_for_as_the_user_with_a_token_that_has_no_scope() {
    let world = half_public(Auth::Bearer);
    let tokens = world.registry.tokens.as_ref().unwrap();
    tokens.on("GET", "catalog", |_, _| Response::error(400, "INVALID_REQUEST", "Unable to decode the scope").into());
    assert_eq!(stale(&world, "shop/*"), 1);
    assert!(tokens.log().iter().any(|seen| seen.request.params("scope").is_empty()));
}

#[test]
fn zots_catalog_is_asked_for_as_the_user_though_its_challenge_comes_with_200() {
    let world = half_public(Auth::Basic);
    let open = world.registry.open_host.clone();
    for challenge in ["basic realm=zot", "basic realm="] {
        let open = open.clone();
        world.registry_proxy.hook(move |request, upstream| {
            match (request.path(), request.headers.get("authorization")) {
                ("/v2/", _) => Response::new(200).header("WWW-Authenticate", challenge).into(),
                ("/v2/_catalog", None) => public_catalog().into(),
                (path, None) if !path.contains("/shop/orders/") => request.send(&open).into(),
                _ => upstream.pass(&request),
            }
        });
        assert_eq!(stale(&world, "shop/*"), 1, "{challenge}");
    }
}

#[test]
fn a_tag_list_is_asked_for_as_the_user_too() {
    let world = half_public(Auth::Basic);
    world.registry_proxy.on("GET", "/tags/list", |request, upstream| match request.headers.get("authorization") {
        None => Response::new(200).json(&json!({"tags": []})).into(),
        Some(_) => upstream.pass(&request),
    });
    assert_eq!(stale(&world, "shop/orders:*"), 1);
}

#[test]
fn a_credential_helper_that_fails_does_not_leave_the_public_part_as_the_answer() {
    let world = half_public(Auth::Basic);
    let status = architect(["status", &pattern(&world, "shop/*")]).docker_config(&json!({"credsStore": "absent"}));
    status.fails(2, &["catalog", "docker-credential-absent"]);
}
