//! Getting blobs and tags into a registry that has its own ideas.

use super::{AURORA_VERSION, assert_released, assert_untouched, build};
use crate::support::http::Response;
use crate::support::server::Reply;
use crate::support::*;
use std::io::{self, Read};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

const UPLOADS: &str = "/blobs/uploads/";

#[test]
fn base_layers_are_mounted_and_a_rerun_uploads_nothing() {
    let world = World::new();
    architect(["check-base", &world.base.at("1"), "--attach"]).ok();
    world.clear_logs();
    assert_eq!(world.release("1.2.3").json()["layers"][0]["action"], "mounted");
    assert_eq!(world.registry_proxy.count("GET", &world.base.image("1").layers()[0]), 0);
    world.clear_logs();
    world.build("1.2.3").ok();
    assert_eq!(world.registry_proxy.count("PUT", UPLOADS), 0);
}

#[test]
fn a_mount_answered_with_202_is_uploaded_to_the_session_it_opened() {
    let world = World::new();
    world.registry_proxy.on("POST", "mount=", |mut request, upstream| {
        request.target = request.path().into();
        let session = upstream.ask(&request);
        let location = format!("{}&instead=mount", session.headers.get("location").unwrap());
        session.header("Location", location).into()
    });
    assert_eq!(world.release("1.2.3").json()["layers"][0]["action"], "uploaded");
    assert_eq!(world.registry_proxy.count("PUT", "instead=mount"), 1);
    assert_released(&world.output);
}

#[test]
fn a_refused_mount_becomes_a_plain_upload() {
    for status in [400, 401, 403, 404, 405] {
        let world = World::new();
        world.registry_proxy.on("POST", "mount=", move |_, _| Response::error(status, "DENIED", "no").into());
        assert_eq!(world.release("1.2.3").json()["layers"][0]["action"], "uploaded");
        assert_released(&world.output);
    }
}

#[test]
fn base_layers_are_copied_between_registries() {
    let (world, other) = (World::new(), Registry::start());
    let base = other.repo("aurora/wingnut");
    Base::new("1.1.2").layer("opt/big", &noise("big", 300_000)).publish(&base, "1");
    world.deploy("1.2.3", &Bundle::java("orders", "1.2.3"));
    world.build_with("1.2.3", &base.at("1"), &world.output.name).ok();
    assert_released(&world.output);
    assert_eq!(world.registry_proxy.count("POST", "mount="), 0);
}

#[test]
fn a_relative_upload_location_keeps_its_query_byte_for_byte() {
    const STATE: &str = "extra=a%2Bb%3D+c/d:e%7e";
    let world = World::new();
    world.registry_proxy.on("POST", UPLOADS, |request, upstream| {
        let response = upstream.ask(&request);
        match response.headers.get("location").and_then(|url| url.split_once(UPLOADS)) {
            Some((_, session)) => response.clone().header("Location", format!("{session}&{STATE}")).into(),
            None => response.into(),
        }
    });
    world.release("1.2.3").ok();
    assert_released(&world.output);
    for seen in world.registry_proxy.seen("PUT", UPLOADS) {
        assert!(seen.request.target.contains(&format!("&{STATE}&digest=sha256")), "{}", seen.request.target);
    }
}

#[test]
fn a_login_does_not_follow_an_upload_to_another_host() {
    let world = World::with(Auth::Basic);
    let storage = Proxy::before(&world.registry.open_host);
    let (from, to) = (world.registry_proxy.host.clone(), storage.host.clone());
    world.registry_proxy.on("POST", UPLOADS, move |request, upstream| {
        let response = upstream.ask(&request);
        let location = response.headers.get("location").unwrap_or_default().replace(&from, &to);
        response.header("Location", location).into()
    });
    world.release("1.2.3").docker_config(&Login::PUSH.config(&world.registry_proxy.host)).ok();
    assert_ne!(storage.count("PUT", UPLOADS), 0);
    assert!(storage.log().iter().all(|seen| seen.request.headers.get("authorization").is_none()));
}

#[test]
fn a_large_blob_is_one_put_with_its_length() {
    let world = World::new();
    world.deploy("1.2.3", &Bundle::java("orders", "1.2.3").library("big-1.0", 9_000_000));
    world.build("1.2.3").ok();
    assert_eq!(world.registry_proxy.count("PATCH", ""), 0);
    let puts = world.registry_proxy.seen("PUT", UPLOADS);
    assert!(puts.iter().any(|seen| seen.uploaded > 9_000_000));
    for seen in puts {
        assert_eq!(seen.request.headers.get("content-length"), Some(&*seen.uploaded.to_string()));
    }
}

#[test]
fn a_registry_that_stored_something_else_fails_the_build() {
    for part in [UPLOADS, "/manifests/"] {
        let world = World::new();
        let other = digest_of(b"other");
        world.registry_proxy.on("HEAD", "/orders/blobs/", |_, _| Response::new(404).into());
        let claimed = other.clone();
        world.registry_proxy.on("PUT", part, move |request, upstream| {
            upstream.ask(&request).header("Docker-Content-Digest", &claimed).into()
        });
        world.release("1.2.3").fails(1, &[&other]);
        assert!(world.output.tags().iter().all(|tag| tag == AURORA_VERSION));
    }
}

#[test]
fn a_failed_upload_starts_again_in_a_new_session() {
    let world = World::new();
    world.registry_proxy.on_first(1, "PUT", UPLOADS, |_, _| Response::new(503).into());
    world.registry_proxy.on_first(1, "PUT", UPLOADS, |_, _| Reply::Reset);
    world.release("1.2.3").ok();
    assert_released(&world.output);
    let puts = world.registry_proxy.seen("PUT", UPLOADS);
    let sessions: std::collections::HashSet<_> = puts.iter().map(|seen| seen.request.path()).collect();
    assert_eq!(sessions.len(), puts.len());
}

#[test]
fn a_blob_that_arrived_though_its_answer_was_lost_is_not_sent_again() {
    let world = World::new();
    world.registry_proxy.on("PUT", UPLOADS, |request, upstream| {
        upstream.ask(&request);
        Reply::Reset
    });
    world.release("1.2.3").ok();
    assert_released(&world.output);
    let blobs_without_the_base = world.output.image("latest").layers().len();
    assert_eq!(world.registry_proxy.count("PUT", UPLOADS), blobs_without_the_base);
}

/// Only the lower bound is checked, which a slow machine cannot break.
#[test]
fn retry_after_is_honoured_as_seconds_and_as_a_date() {
    let as_date =
        || (jiff::Timestamp::now() + Duration::from_secs(3)).strftime("%a, %d %b %Y %H:%M:%S GMT").to_string();
    let forms: [fn() -> String; 2] = [|| "2".into(), as_date];
    for form in forms {
        let (world, ready) = (World::new(), Arc::new(Mutex::new(None)));
        world.registry_proxy.on("PUT", "/manifests/", move |request, upstream| {
            if Instant::now() < *ready.lock().unwrap().get_or_insert(Instant::now() + Duration::from_millis(1900)) {
                return Response::new(429).header("Retry-After", form()).into();
            }
            upstream.pass(&request)
        });
        world.release("1.2.3").ok();
        assert_eq!(world.registry_proxy.log().iter().filter(|seen| seen.status == Some(429)).count(), 1);
    }
}

#[test]
fn a_registry_whose_storage_lags_is_given_time() {
    let world = World::new();
    world.registry_proxy.on_first(1, "PUT", UPLOADS, |_, _| Response::error(404, "BLOB_UPLOAD_UNKNOWN", "lost").into());
    world
        .registry_proxy
        .on_first(1, "PUT", "/manifests/", |_, _| Response::error(400, "MANIFEST_BLOB_UNKNOWN", "not yet").into());
    world.release("1.2.3").ok();
    assert_released(&world.output);
}

#[test]
fn retries_come_to_an_end() {
    let world = World::new();
    world.registry_proxy.on("PUT", "/manifests/", |_, _| Response::error(503, "UNAVAILABLE", "backend is down").into());
    world.release("1.2.3").fails(1, &["503", "backend is down"]);
    assert_eq!(world.registry_proxy.count("PUT", "/manifests/"), 6);
    assert_untouched(&world.output);
}

#[test]
fn the_answer_to_an_upload_may_take_longer_than_the_stall_limit() {
    let world = World::new();
    world.registry_proxy.on("PUT", UPLOADS, |request, upstream| {
        thread::sleep(Duration::from_secs(3));
        upstream.pass(&request)
    });
    world.release("1.2.3").env("ARCHITECT_STALL_TIMEOUT", "2").ok();
    assert!(world.registry_proxy.seen("PUT", UPLOADS).iter().all(|seen| seen.status == Some(201)));
    assert_released(&world.output);
}

/// A way to `host` on which each connection carries at most 4 MB a second upstream.
fn narrow_link(host: &str) -> String {
    let (listener, host) = (TcpListener::bind("127.0.0.1:0").unwrap(), host.to_owned());
    socket2::SockRef::from(&listener).set_recv_buffer_size(1 << 18).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut server = TcpStream::connect(&host).unwrap();
            let (mut answers, mut back) = (server.try_clone().unwrap(), client.try_clone().unwrap());
            thread::spawn(move || io::copy(&mut answers, &mut back));
            thread::spawn(move || {
                while io::copy(&mut (&mut client).take(200_000), &mut server).is_ok_and(|count| count > 0) {
                    thread::sleep(Duration::from_millis(50));
                }
            });
        }
    });
    address
}

#[test]
fn a_slow_but_steady_upload_outlasts_the_stall_limit() {
    let (registry, dir) = (Registry::start(), Scratch::new());
    let base = Repo::layout(dir.path("wingnut"));
    Base::new("1.1.2").layer("opt/big", &noise("big", 1_000_000).repeat(24)).publish(&base, "1");
    let output = format!("{}/shop/orders", narrow_link(&registry.host));
    build(&base.at("1"), &output).env("ARCHITECT_STALL_TIMEOUT", "1").ok();
    assert_released(&registry.repo("shop/orders"));
}

#[test]
fn the_builds_own_timeout_ends_any_wait() {
    let world = World::new();
    world.registry_proxy.on("PUT", UPLOADS, |_, _| Reply::stall());
    world.release("1.2.3").args(["--timeout", "1"]).fails(1, &["--timeout"]);
    assert_untouched(&world.output);
}

/// Makes the registry refuse to write any tag that exists, as one with immutable tags does.
fn freeze_tags(world: &World, status: u16) {
    let output = world.output.clone();
    world.registry_proxy.on("PUT", "/manifests/", move |request, upstream| {
        if output.tags().iter().any(|tag| request.path().ends_with(&format!("/{tag}"))) {
            return Response::error(status, "TAG_INVALID", "tags are immutable here").into();
        }
        upstream.pass(&request)
    });
}

#[test]
fn an_immutable_tag_that_already_names_the_image_counts_as_done() {
    for status in [400, 412] {
        let world = World::new();
        freeze_tags(&world, status);
        world.registry_proxy.on_first(1, "PUT", "/manifests/1.2.3", |request, upstream| {
            upstream.ask(&request);
            Reply::Reset
        });
        world.release("1.2.3").ok();
        world.build("1.2.3").ok();
        assert_released(&world.output);
    }
}

#[test]
fn an_immutable_tag_on_another_image_fails_before_any_floating_tag_moves() {
    let world = World::new();
    let first = world.release("1.2.3").json()["digest"].clone();
    Base::new("1.1.3").publish(&world.base, "1");
    world.registry_proxy.on("PUT", "/manifests/1.2.3", |request, upstream| match request.path().ends_with("/1.2.3") {
        true => Response::error(412, "PRECONDITION", "tags are immutable here").into(),
        false => upstream.pass(&request),
    });
    world.build("1.2.3").fails(1, &["1.2.3", "tags are immutable here"]);
    for tag in ["1.2.3", "1.2", "1", "latest"] {
        assert_eq!(world.output.digest(tag), first);
    }
}
