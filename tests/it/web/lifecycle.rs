//! How the two containers start, are probed, and stop.

use super::wrench::{SAMPLE, Site, beside, response_to};
use crate::support::*;
use std::os::unix::fs::PermissionsExt;
use std::{fs, thread};

#[test]
fn each_probe_passes_only_while_its_server_is_up() {
    let mut idle = SAMPLE.run().args(["sleep", "600"]).start();
    idle.pid();
    let site = Site::start(SAMPLE.run());
    let node = site.start_node(SAMPLE.run());
    for kind in ["readiness", "liveness"] {
        for (server, container, port) in [("nginx", &site.container, "8080"), ("node", &node, "9090")] {
            let probe = format!("/u01/bin/{kind}_{server}.sh");
            container.exec(&[&probe]).ok();
            idle.exec(&[&probe]).fails(1, &[port]);
        }
    }
}

#[test]
fn a_node_on_the_ipv6_loopback_address_alone_is_reached() {
    let site = Site::start(SAMPLE.run());
    let node = site.start_node(SAMPLE.run().env("HTTP_HOST", "::1"));
    assert_eq!(site.get("/api/hello").status, 200);
    node.exec(&["/u01/bin/readiness_node.sh"]).ok();
}

#[test]
fn a_request_in_flight_is_finished_when_nginx_is_told_to_stop() {
    let site = Site::start(SAMPLE.run().env("NGINX_WORKER_PROCESSES", "2"));
    let mut node = site.start_node(SAMPLE.run());
    let mut curl = site.curl("/api/hold");
    let in_flight = thread::spawn(move || response_to(&mut curl));
    node.wait_for_output("holding a request");

    site.container.signal("TERM");
    wait_for("nginx to refuse new requests", || (!site.accepts_requests()).then_some(()));
    node.exec(&["wget", "-qO-", "http://127.0.0.1:9090/api/release"]).ok();
    assert_eq!(in_flight.join().unwrap().text(), "released");
    let nginx = site.container.wait().ok();
    assert!(nginx.stdout.contains("\"GET /api/hold HTTP/1.1\" 200"), "{nginx}");
    assert!(node.stop().ok().stdout.contains("closed"));
}

#[test]
fn workers_are_set_at_start_from_the_mounted_configuration() {
    let properties = "NGINX_WORKER_PROCESSES=3\nNGINX_WORKER_CONNECTIONS=77\nIFS=x\n";
    let mut site = Site::start(SAMPLE.run().files("/u01/config/secret", &[("latest.properties", properties)]));
    site.container.wait_until("three workers", |container| {
        (container.exec(&["ps"]).stdout.matches("nginx: worker process").count() == 3).then_some(())
    });
    let configuration = site.container.exec(&["sh", "-c", "cat /tmp/nginx.*/nginx.conf"]).ok().stdout;
    assert!(configuration.contains("worker_connections 77;"), "{configuration}");
}

#[test]
fn a_bad_variable_or_a_read_only_tmp_stops_nginx_with_the_cause() {
    let bad = [
        ("NGINX_WORKER_PROCESSES", "lots"),
        ("NGINX_WORKER_CONNECTIONS", "64\n}"),
        ("NGINX_PROXY_READ_TIMEOUT", "60; autoindex on"),
    ];
    for (name, value) in bad {
        SAMPLE.run().env(name, value).output().fails(2, &[name]);
    }
    SAMPLE.run().flag("--read-only-tmpfs=false").output().fails(2, &["writable /tmp"]);
}

#[test]
fn nginx_also_runs_as_root() {
    assert_eq!(Site::start(SAMPLE.run().flag("--user=0")).get("/shop/").status, 200);
}

#[test]
fn nginx_listens_on_both_families_and_works_with_only_one() {
    let over_ipv6 = ["--connect-to", "::[::1]:8080"];
    let site = Site::start(SAMPLE.run());
    let node = site.start_node(SAMPLE.run());
    assert_eq!(site.ask("/shop/", &over_ipv6).status, 200);
    output_of(beside(site.pid, "busybox").args(["ip", "address", "del", "127.0.0.1/8", "dev", "lo"]));
    assert_eq!(site.ask("/api/hello", &over_ipv6).status, 200);
    site.container.exec(&["/u01/bin/readiness_nginx.sh"]).ok();
    node.exec(&["/u01/bin/readiness_node.sh"]).ok();

    let site = Site::start(SAMPLE.run().flag("--sysctl=net.ipv6.conf.all.disable_ipv6=1"));
    let node = site.start_node(SAMPLE.run());
    assert_eq!(site.get("/api/hello").status, 200);
    site.container.exec(&["/u01/bin/readiness_nginx.sh"]).ok();
    node.exec(&["/u01/bin/readiness_node.sh"]).ok();
    // A kernel without IPv6 would refuse the socket.
    assert!(!site.container.exec(&["netstat", "-ltn"]).ok().stdout.contains(":::8080"));
}

#[test]
fn a_restart_in_the_same_pod_leaves_no_more_in_tmp_and_takes_nothing_from_the_last_run() {
    let dir = Scratch::new();
    let tmp = dir.dir("tmp");
    fs::set_permissions(&tmp, fs::Permissions::from_mode(0o1777)).unwrap();
    dir.write("tmp/nginx.others/nginx.conf", "another user's");
    for (ignore, status) in [("true", 200), ("false", 404), ("true", 200)] {
        let site = Site::start(SAMPLE.run().flag(format!("--volume={tmp}:/tmp")).env("IGNORE_NGINX_EXCLUDE", ignore));
        assert_eq!(site.get("/shop/internal/notes.txt").status, status);
        site.container.signal("KILL");
        site.container.wait();
        assert_eq!(fs::read_dir(&tmp).unwrap().count(), 2);
    }
}
