//! Basic logins and Docker's token protocol.

use super::{assert_released, assert_untouched, build, build_in};
use crate::support::http::Response;
use crate::support::server::Reply;
use crate::support::*;
use serde_json::{Value, json};

fn release_as(world: &World, login: Login) -> Architect {
    world.release("1.2.3").docker_config(&login.config(&world.registry_proxy.host))
}

fn token_service(world: &World) -> &Proxy {
    world.registry.tokens.as_ref().unwrap()
}

#[test]
fn every_kind_of_login_works_over_tls_and_stays_out_of_the_log() {
    for auth in [Auth::Basic, Auth::Bearer, Auth::RealmOnly] {
        let registry = Registry::tls(auth);
        let run = build_in(&registry).args(["-v", "--ca-cert", &registry.ca_file()]);
        // Every token starts with the encoding of `{"`.
        run.docker_config(&Login::PUSH.config(&registry.host)).ok().hides(&["s3cret", &Login::PUSH.auth(), "eyJ"]);
        assert_released(&registry.repo("shop/orders"));
    }
}

#[test]
fn a_public_base_is_pulled_with_an_anonymous_token() {
    let (registry, dir) = (Registry::with(Auth::Bearer, None), Scratch::new());
    let (base, output) = (registry.repo("public/wingnut"), Repo::layout(dir.path("out")));
    Base::new("1.1.2").publish(&base, "1");
    build(&base.at("1"), &output.name).ok();
    assert_released(&output);
}

#[test]
fn a_refused_login_names_the_registry_and_the_file_it_came_from() {
    for auth in [Auth::Basic, Auth::Bearer] {
        let world = World::with(auth);
        let words = [&world.registry_proxy.host, ".docker/config.json"];
        release_as(&world, Login::WRONG).arg("-v").fails(2, &words).hides(&["s3cret", &Login::WRONG.auth()]);
        world.build("1.2.3").fails(2, &[&world.registry_proxy.host, "no login"]);
        assert_untouched(&world.output);
    }
}

#[test]
fn a_pull_only_login_stops_the_build_before_the_bundle_has_arrived() {
    let world = World::with(Auth::Bearer);
    world.maven_proxy.hook(|_, _| Reply::stall());
    let run = release_as(&world, Login::PULL).env("ARCHITECT_STALL_TIMEOUT", "1000");
    run.fails(2, &["shop/orders", "push", ".docker/config.json"]);
    assert_untouched(&world.output);
}

#[test]
fn the_session_that_checks_push_access_is_not_left_open() {
    let world = World::new();
    for _ in ["first build", "rerun"] {
        world.release("1.2.3").ok();
        let opened = world.registry_proxy.seen("POST", "/uploads/").iter().filter(|s| s.status == Some(202)).count();
        let closed = world.registry_proxy.count("PUT", "/uploads/") + world.registry_proxy.count("DELETE", "/uploads/");
        assert_eq!(opened, closed);
    }
}

#[test]
fn a_token_that_runs_out_during_an_upload_is_renewed_and_the_body_sent_again() {
    let world = World::with(Auth::Bearer);
    world.registry_proxy.on_first(1, "PUT", "/blobs/uploads/", |request, upstream| {
        upstream.pass(&request.header("Authorization", format!("Bearer {}", tokens::expired())))
    });
    release_as(&world, Login::PUSH).ok();
    assert_released(&world.output);
    let uploads = world.registry_proxy.seen("PUT", "/blobs/uploads/");
    let refused = uploads.iter().find(|seen| seen.status == Some(401)).unwrap();
    let repeated =
        uploads.iter().find(|seen| seen.status == Some(201) && seen.request.target == refused.request.target);
    assert_eq!(repeated.unwrap().uploaded, refused.uploaded);
}

#[test]
fn a_second_401_is_a_real_refusal() {
    let world = World::with(Auth::Bearer);
    world.registry_proxy.on("PUT", "/manifests/", |request, upstream| {
        upstream.pass(&request.header("Authorization", format!("Bearer {}", tokens::expired())))
    });
    release_as(&world, Login::PUSH).fails(2, &["shop/orders", ".docker/config.json"]);
    assert_eq!(world.registry_proxy.count("PUT", "/manifests/"), 2);
    assert_untouched(&world.output);
}

#[test]
fn a_token_reply_may_use_either_field_or_both() {
    let world = World::with(Auth::RealmOnly);
    let shapes: [fn(&Value) -> Value; 3] = [
        |token| json!({"access_token": token}),
        |token| json!({"token": token, "access_token": token, "issued_at": "2026-01-05T10:15:00Z"}),
        |token| json!({"token": "", "access_token": token, "expires_in": "300"}),
    ];
    for shape in shapes {
        token_service(&world).hook(move |request, upstream| {
            let reply: Value = serde_json::from_slice(&upstream.ask(&request).body).unwrap();
            Response::new(200).json(&shape(&reply["token"])).into()
        });
        release_as(&world, Login::PUSH).ok();
    }
    assert_released(&world.output);
    assert!(token_service(&world).log().iter().all(|seen| seen.request.params("service").is_empty()));
}

#[test]
fn a_token_reply_without_a_token_is_reported_without_its_content() {
    let world = World::with(Auth::Bearer);
    for body in [r#"{"refresh_token": "s3cret"}"#, r#"{"token": ["s3cret"]}"#, r#"{"token": "s3cret\n"}"#] {
        token_service(&world).hook(move |_, _| Response::new(200).body(body).into());
        release_as(&world, Login::PUSH).arg("-v").fails(1, &["token"]).hides(&["s3cret"]);
    }
}

#[test]
fn bearer_is_found_among_several_challenges_and_the_realm_keeps_its_query() {
    let world = World::with(Auth::Bearer);
    world.registry_proxy.hook(|request, upstream| {
        let mut response = upstream.ask(&request);
        if let Some(bearer) = response.headers.get("www-authenticate") {
            let bearer = bearer.replace("Bearer", "bearer").replace("/token", "/token?tenant=a");
            response.headers.set("WWW-Authenticate", "Negotiate, Basic realm=\"a, b\"");
            response.headers.0.push(("WWW-Authenticate".into(), bearer));
        }
        response.into()
    });
    release_as(&world, Login::PUSH).ok();
    assert!(token_service(&world).log().iter().all(|seen| seen.request.params("tenant") == ["a"]));
}

#[test]
fn a_scope_that_the_registry_insists_on_is_added() {
    const SCOPE: &str = "repository:shop/orders:metadata_read";
    let world = World::with(Auth::Bearer);
    let challenge = format!("Bearer realm=\"{}/token\",scope=\"{SCOPE}\"", token_service(&world).url);
    let granted = std::sync::Arc::new(std::sync::OnceLock::new());
    let seen = granted.clone();
    token_service(&world).hook(move |request, upstream| {
        if request.params("scope").contains(&SCOPE.into()) {
            let _ = seen.set(());
        }
        upstream.pass(&request)
    });
    world.registry_proxy.on("GET", "/tags/list", move |request, upstream| match granted.get() {
        None => Response::new(401).header("WWW-Authenticate", &challenge).into(),
        Some(()) => upstream.pass(&request),
    });
    release_as(&world, Login::PUSH).ok();
    assert_released(&world.output);
}

#[test]
fn an_identity_token_does_not_follow_a_redirect_to_another_host() {
    let world = World::with(Auth::Bearer);
    let elsewhere = Proxy::before(&world.registry.open_host);
    let url = elsewhere.url.clone();
    token_service(&world).hook(move |_, _| Response::new(307).header("Location", &url).into());
    let config = json!({"auths": {&world.registry_proxy.host: {"identitytoken": tokens::REFRESH_TOKEN}}});
    world.release("1.2.3").docker_config(&config).fails(1, &["307"]);
    assert_eq!(elsewhere.log().len(), 0);
}

#[test]
fn requests_share_their_tokens() {
    let world = World::with(Auth::Bearer);
    release_as(&world, Login::PUSH).ok();
    let mut asked: Vec<_> = token_service(&world).log().iter().map(|seen| seen.request.params("scope")).collect();
    let count = asked.len();
    asked.sort();
    asked.dedup();
    assert_eq!(asked.len(), count, "a token was fetched twice");
}

#[test]
fn a_mount_asks_for_both_repositories_in_one_token() {
    let world = World::with(Auth::RealmOnly);
    let report = release_as(&world, Login::PUSH).json();
    assert_eq!(report["layers"][0]["action"], "mounted");
    let wanted = ["repository:aurora/wingnut:pull", "repository:shop/orders:pull,push"];
    let scopes: Vec<_> = token_service(&world).log().iter().map(|seen| seen.request.params("scope")).collect();
    assert!(scopes.iter().any(|asked| wanted.iter().all(|scope| asked.contains(&scope.to_string()))), "{scopes:?}");
}

#[test]
fn a_base_that_the_push_login_cannot_see_is_copied_with_the_pull_login() {
    let world = World::with(Auth::Bearer);
    let host = &world.registry_proxy.host;
    let config = json!({"auths": {
        format!("{host}/aurora"): {"auth": Login::PULL.auth()},
        format!("{host}/shop"): {"auth": Login::TEAM.auth()},
    }});
    let report = world.release("1.2.3").docker_config(&config).json();
    assert_eq!(report["layers"][0]["action"], "uploaded");
    assert_released(&world.output);
}
