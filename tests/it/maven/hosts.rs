//! `NEXUS_PASSWORD` names no host. Of several, only one that asks for a login gets it.

use super::*;
use crate::support::http::Response;

/// A host that has nothing, and says so with this status.
fn stranger(nexus: &Nexus, status: u16) -> Proxy {
    let proxy = Proxy::before(&nexus.maven.host);
    proxy.hook(move |_, _| Response::new(status).into());
    proxy
}

#[track_caller]
fn assert_got_no_login(host: &Proxy) {
    let log = host.log();
    assert!(!log.is_empty() && log.iter().all(|seen| seen.request.headers.get("Authorization").is_none()), "{log:#?}");
}

#[test]
fn of_several_named_hosts_only_the_one_that_asks_gets_the_password() {
    let nexus = Nexus::serving(Maven::with(Some(Maven::LOGIN), None));
    let build = |first: &Proxy| {
        let first = format!("{}/public", first.url);
        logged_in(nexus.build_from_nowhere(RELEASE)).args(["--maven-repo", &first, "--maven-repo", &nexus.url()])
    };
    let public = stranger(&nexus, 404);
    build(&public).ok();
    assert_eq!(nexus.built(), "release");
    assert_got_no_login(&public);

    let bucket = stranger(&nexus, 403);
    build(&bucket).fails(2, &["asked for no login, so it got no NEXUS_PASSWORD", "name only that host"]);
    assert_got_no_login(&bucket);
}

#[test]
fn of_several_hosts_with_a_server_in_the_settings_only_the_one_that_asks_gets_it() {
    let nexus = Nexus::serving(Maven::with(Some(Maven::LOGIN), None));
    let partner = stranger(&nexus, 404);
    let hosts = [("partner", format!("{}/public", partner.url)), ("corp", nexus.url())];
    let servers = hosts.each_ref().map(|(id, _)| format!("<server><id>{id}</id><password>old</password></server>"));
    let repositories = hosts.map(|(id, url)| format!("<repository><id>{id}</id><url>{url}</url></repository>"));
    let settings = format!(
        "<settings><servers>{}</servers><profiles><profile><id>a</id><repositories>{}</repositories></profile></profiles>\
         <activeProfiles><activeProfile>a</activeProfile></activeProfiles></settings>",
        servers.concat(),
        repositories.concat()
    );
    logged_in(nexus.build_from_nowhere(RELEASE)).home_file(".m2/settings.xml", settings).ok();
    assert_got_no_login(&partner);
}
