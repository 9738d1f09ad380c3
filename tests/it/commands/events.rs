//! CloudEvents, as the official SDK reads them, and sinks that misbehave.

use crate::support::http::{Request, Response};
use crate::support::server::{Reply, Server};
use crate::support::tools::tools_dir;
use crate::support::*;
use serde_json::{Value, json};
use std::sync::{Arc, Mutex, mpsc};

struct Sink {
    server: Server,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Sink {
    /// `answer` is given the number of earlier requests.
    fn new(answer: impl Fn(usize) -> Reply + Send + Sync + 'static) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requests);
        let server = Server::start(None, move |request| {
            let mut log = log.lock().unwrap();
            log.push(request);
            let earlier = log.len() - 1;
            drop(log);
            answer(earlier)
        });
        Self { server, requests }
    }

    fn healthy() -> Self {
        Self::new(|_| Response::new(202).into())
    }

    /// What has arrived since the last call, as the SDK understands it.
    fn take(&self) -> Vec<Value> {
        let requests = std::mem::take(&mut *self.requests.lock().unwrap());
        let plain = |it: &Request| json!([it.headers.get("Content-Type"), String::from_utf8_lossy(&it.body)]);
        let dir = Scratch::new();
        let file = dir.write("requests", json!(Vec::from_iter(requests.iter().map(plain))).to_string());
        let mut python = tool("python3");
        python.env("PYTHONPATH", tools_dir().join("cloudevents-2.2.0")).args(["-c", PARSE, &file]);
        serde_json::from_str(&output_of(&mut python)).unwrap()
    }
}

const PARSE: &str = "import json, sys; from cloudevents.core.bindings.http import HTTPMessage, from_http_event
events = [from_http_event(HTTPMessage({'content-type': kind}, body.encode())) for kind, body in json.load(open(sys.argv[1]))]
print(json.dumps([{**event.get_attributes(), 'data': event.get_data()} for event in events], default=str))";

/// The data of `finished`, from the only two events about `subject`.
#[track_caller]
fn finished(events: &[Value], command: &str, subject: &str) -> Value {
    let own: Vec<&Value> = events.iter().filter(|event| event["subject"] == subject).collect();
    let [started, finished] = own[..] else { panic!("{subject} in {events:#?}") };
    for (event, phase) in [(started, "started"), (finished, "finished")] {
        assert_eq!(event["type"], format!("no.skatteetaten.architect.{command}.{phase}"));
        let sharing = events.iter().filter(|other| other["correlationid"] == event["correlationid"]);
        assert_eq!((sharing.count(), &event["data"]["name"]), (2, &json!(subject)));
    }
    assert!(started["id"] != finished["id"] && started["correlationid"] == finished["correlationid"]);
    finished["data"].clone()
}

#[track_caller]
fn assert_succeeded(data: &Value, report: &Value) {
    assert_eq!((&data["result"], &data["exitStatus"]), (&json!("succeeded"), &json!(0)));
    report.as_object().unwrap().iter().for_each(|(name, value)| assert_eq!(&data[name], value, "{name}"));
}

#[test]
fn each_build_promotion_and_rebased_image_starts_and_finishes() {
    let (world, sink) = (World::new(), Sink::healthy());
    let (output, live, url) = (&world.output, world.repo("live/orders"), &sink.server.url);
    let report = world.release("1.2.3").args(["--tag-with=try", "--events", url]).env("EVENTS_URL", "unused").json();
    assert_succeeded(&finished(&sink.take(), "build", &output.name), &report);
    let report = architect(["retag", &output.at("try")]).env("EVENTS_URL", url).env("K_SINK", "unused").json();
    assert_succeeded(&finished(&sink.take(), "retag", &output.at("try")), &report);
    let promote = architect(["promote", &output.at("latest"), &live.name]).env("K_SINK", url);
    let report = promote.env("K_CE_OVERRIDES", r#"{"extensions":{"team":"shop","type":"other"}}"#).json();
    let events = sink.take();
    assert_succeeded(&finished(&events, "promote", &live.name), &report);
    assert_eq!(events[0]["team"], "shop");

    Base::new("1.1.3").publish(&world.base, "1");
    let names = [output.at("latest"), live.at("latest"), live.at("absent")];
    let rebase = || architect(["rebase", "--json", "--events", url]).args(&names);
    rebase().arg("--dry-run").fails(2, &["absent"]);
    assert_eq!(sink.take().len(), 0);
    let (report, events) = (rebase().fails(2, &["absent"]).json(), sink.take());
    for (position, name) in names[..2].iter().enumerate() {
        assert_eq!(report["images"][position]["status"], "rebased");
        assert_succeeded(&finished(&events, "rebase", name), &report["images"][position]);
    }
    let failure = finished(&events, "rebase", &names[2]);
    assert_eq!(
        json!([failure["result"], failure["exitStatus"], failure["error"]]),
        json!(["failed", 2, report["images"][2]["error"]])
    );
}

#[test]
fn work_that_fails_or_is_cancelled_says_so() {
    let (world, sink) = (World::new(), Sink::healthy());
    let result = || finished(&sink.take(), "build", &world.output.name);
    let failed = world.build("9.9.9").args(["--events", &sink.server.url]).fails(2, &["9.9.9"]);
    let data = result();
    failed.says(&[data["error"].as_str().unwrap().lines().next().unwrap()]);
    assert_eq!((&data["result"], &data["exitStatus"]), (&json!("failed"), &json!(2)));

    world.release("1.2.2").args(["--digest-file=/dev/full", "--events", &sink.server.url]).fails(1, &["is published"]);
    assert_eq!(result()["exitStatus"], 1);

    let (sender, arrival) = mpsc::channel();
    world.maven_proxy.hook(move |_, _| {
        let _ = sender.send(());
        Reply::stall()
    });
    let running = world.release("1.2.3").args(["--events", &sink.server.url]).spawn();
    arrival.recv().unwrap();
    running.signal("TERM");
    running.wait().fails(1, &["cancelled"]);
    assert!(result()["error"].as_str().unwrap().contains("cancelled"));
}

#[test]
fn a_sink_that_is_down_or_slow_costs_one_warning() {
    let world = World::new();
    let closed = Sink::healthy().server.url.clone();
    let (stalling, refusing) = (Sink::new(|_| Reply::stall()), Sink::new(|_| Response::new(429).body("s3cret").into()));
    for (version, url) in [("1.0.0", &closed), ("1.0.1", &stalling.server.url), ("1.0.2", &refusing.server.url)] {
        let url = url.replace("://", "://me:s3cret@") + "/s3cret?token=s3cret";
        let outcome = world.release(version).args(["--verbose", "--events", &url]).ok().hides(&["s3cret"]);
        assert_eq!(outcome.stderr.matches("warning: an event may not have reached").count(), 1, "{outcome}");
        assert!(!outcome.stderr.contains("slow down"), "{outcome}");
        assert_eq!(world.output.digest("latest"), world.output.digest(version));
    }
    assert_eq!(refusing.requests.lock().unwrap()[1].headers.get("Authorization"), Some("Basic bWU6czNjcmV0"));

    let stumbling = Sink::new(|earlier| Response::new(if earlier == 0 { 503 } else { 200 }).into());
    world.release("1.0.3").args(["--events", &stumbling.server.url]).ok().hides(&["an event"]);
    let events = stumbling.take();
    assert_eq!(events[0], events[1]);
    assert_eq!(finished(&events[1..], "build", &world.output.name)["result"], "succeeded");
}

#[test]
fn a_bad_address_stops_the_work_only_if_the_user_gave_it() {
    let offline = Offline::new();
    let build = || offline.build(&Bundle::java("orders", "1.2.3").zip());
    build().arg("--events=s3cret.example/hook").fails(2, &["--events", "not an http"]).hides(&["s3cret"]);
    build()
        .arg("--dry-run")
        .env("EVENTS_URL", "http://me:s3cret@sink.invalid")
        .fails(2, &["plain HTTP"])
        .hides(&["s3cret"]);
    build().env("K_SINK", "broker").ok().says(&["no events are sent", "K_SINK"]);
}
