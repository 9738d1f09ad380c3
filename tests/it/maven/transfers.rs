//! Downloads that are redirected, cut off or too large.

use super::{Nexus, RELEASE, bundle, logged_in};
use crate::support::http::{Request, Response};
use crate::support::proxy::Upstream;
use crate::support::server::Reply;
use crate::support::*;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// Lets `hook` answer the requests for the bundle itself, and tells it which one this is, from 0.
fn on_download(nexus: &Nexus, hook: impl Fn(usize, Request, &Upstream) -> Reply + Send + Sync + 'static) {
    let turn = AtomicUsize::new(0);
    nexus.proxy.clear_log();
    nexus.proxy.hook(move |request, upstream| match request.method == "GET" && request.path().ends_with(".zip") {
        true => hook(turn.fetch_add(1, SeqCst), request, upstream),
        false => upstream.pass(&request),
    });
}

/// Cuts the first download off halfway, and lets `later` answer the rest.
fn cut_then(nexus: &Nexus, later: impl Fn(Request, &Upstream) -> Response + Send + Sync + 'static) {
    on_download(nexus, move |turn, request, upstream| match turn {
        0 => Reply::cut_off(&upstream.ask(&request)),
        _ => later(request, upstream).into(),
    });
}

#[test]
fn a_signed_url_gets_no_login_and_a_retry_asks_the_repository_for_a_new_one() {
    for status in [302, 303] {
        let nexus = Nexus::new();
        let storage = Proxy::before(&nexus.maven.host);
        storage.on("GET", "sig=s3cret%2B0", |request, upstream| Reply::cut_off(&upstream.ask(&request)));
        let url = storage.url.clone();
        on_download(&nexus, move |turn, request, _| {
            Response::new(status).header("Location", format!("{url}{}?sig=s3cret%2B{turn}", request.target)).into()
        });
        logged_in(nexus.build(RELEASE)).arg("-v").ok().hides(&["s3cret"]);
        assert_eq!(nexus.built(), "release");
        assert_eq!((storage.count("GET", "%2B0"), storage.count("GET", "%2B1")), (1, 1));
        assert!(storage.log().iter().all(|seen| seen.request.headers.get("authorization").is_none()));
    }
}

#[test]
fn a_cut_off_download_resumes_where_it_stopped() {
    let nexus = Nexus::new();
    cut_then(&nexus, |request, upstream| upstream.ask(&request));
    nexus.build(RELEASE).ok();
    assert_eq!(nexus.built(), "release");
    let resumed = &nexus.downloads()[1];
    assert_eq!(resumed.request.headers.get("range"), Some(&*format!("bytes={}-", bundle("release").len() / 2)));
    assert!(resumed.request.headers.get("if-range").is_some());
    assert_eq!(resumed.status, Some(206));
}

#[test]
fn a_download_that_keeps_getting_further_is_not_given_up() {
    let nexus = Nexus::new();
    on_download(&nexus, |turn, request, upstream| match turn {
        0..8 => Reply::cut_off(&upstream.ask(&request)),
        _ => upstream.pass(&request),
    });
    nexus.build(RELEASE).ok();
    assert_eq!(nexus.built(), "release");
}

#[test]
fn a_whole_file_in_answer_to_a_range_starts_the_download_over() {
    let nexus = Nexus::new();
    cut_then(&nexus, |mut request, upstream| {
        request.headers.remove("range");
        upstream.ask(&request)
    });
    nexus.build(RELEASE).ok();
    assert_eq!((nexus.built().as_str(), nexus.downloads().len()), ("release", 2));
}

#[test]
fn a_wrong_or_refused_range_is_not_appended() {
    for range in ["bytes=100-", "bytes=99999999-"] {
        let nexus = Nexus::new();
        cut_then(&nexus, move |request, upstream| match request.headers.get("range") {
            Some(_) => upstream.ask(&request.header("Range", range)),
            None => upstream.ask(&request),
        });
        nexus.build(RELEASE).ok();
        assert_eq!(nexus.built(), "release");
    }
}

#[test]
fn a_file_that_nothing_identifies_is_not_resumed() {
    let nexus = Nexus::new();
    on_download(&nexus, |turn, request, upstream| {
        let mut response = upstream.ask(&request).header("ETag", "W/\"weak\"");
        response.headers.remove("last-modified");
        if turn == 0 { Reply::cut_off(&response) } else { response.into() }
    });
    nexus.build(RELEASE).ok();
    assert_eq!(nexus.downloads()[1].request.headers.get("range"), None);
}

#[test]
fn the_checksum_covers_both_parts_of_a_resumed_download() {
    let nexus = Nexus::new();
    cut_then(&nexus, |request, upstream| {
        let mut response = upstream.ask(&request);
        response.body[100] ^= 1;
        response
    });
    nexus.build(RELEASE).fails(2, &["checksum"]);
    nexus.assert_nothing_built();
}

#[test]
fn a_bundle_past_the_size_limit_is_refused_before_it_is_downloaded() {
    let nexus = Nexus::new();
    on_download(&nexus, |_, _, _| {
        Reply::StallAfter(b"HTTP/1.1 200 OK\r\nContent-Length: 999999999999\r\n\r\nPK".into())
    });
    nexus.build(RELEASE).env("ARCHITECT_STALL_TIMEOUT", "1000").fails(2, &["GiB"]);
}

#[test]
fn redirects_come_to_an_end() {
    let nexus = Nexus::new();
    on_download(&nexus, |_, request, _| Response::new(302).header("Location", request.target).into());
    nexus.build(RELEASE).fails(1, &["redirects"]);
}

#[test]
fn a_redirect_cannot_lead_to_a_local_file() {
    let nexus = Nexus::new();
    let url = format!("file://{}", nexus.maven.file(super::ZIP));
    on_download(&nexus, move |_, _, _| Response::new(302).header("Location", &url).into());
    assert_ne!(nexus.build(RELEASE).run().says(&["redirect"]).status, Some(0));
    nexus.assert_nothing_built();
}
