//! Every request of each command that writes tags in turn, with every fault.
//!
//! Requests overlap, so their order varies. A request is therefore known by its kind (server, method and path without
//! the parts that vary) and by how many of that kind came before it.

use crate::support::http::{Request, Response};
use crate::support::proxy::Upstream;
use crate::support::server::Reply;
use crate::support::*;
use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

/// Most of a case is waiting, for a retry or a stall.
const WORKERS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Reset,
    ServerError,
    TooManyRequests,
    Stall,
    CutOff,
    ExpiredToken,
    Kill,
    /// Not one that passes: it shows that no failure is mistaken for "not there".
    Refusal,
}

use Fault::*;

impl Fault {
    pub const ALL: [Self; 8] = [Reset, ServerError, TooManyRequests, Stall, CutOff, ExpiredToken, Kill, Refusal];

    fn inject(self, request: Request, upstream: &Upstream) -> Reply {
        match self {
            Reset => Reply::Reset,
            ServerError => Response::new(500).into(),
            TooManyRequests => Response::new(429).header("Retry-After", "0").into(),
            Stall => Reply::stall(),
            CutOff => Reply::cut_off(&upstream.ask(&request)),
            ExpiredToken => upstream.pass(&request.header("Authorization", format!("Bearer {}", tokens::expired()))),
            Kill => {
                upstream.ask(&request);
                Reply::stall()
            }
            Refusal => Response::error(403, "DENIED", "refused for the test").into(),
        }
    }
}

fn kind(server: &str, request: &Request) -> String {
    let path = request.path();
    let rest = path.strip_prefix("/v2/shop/").and_then(|rest| rest.split_once('/')).map_or(path, |(_, rest)| rest);
    let stable = ["sha256", "uploads/"].iter().fold(rest, |text, mark| text.split_inclusive(mark).next().unwrap());
    format!("{server} {} {stable}{}", request.method, if request.target.contains("mount=") { " mount" } else { "" })
}

/// Prepares `shop/orders`, and gives the arguments of the command to test, in which `OUT` stands for the repository.
type Scenario = fn(&Stage) -> Vec<String>;

/// A world of one worker's own, since image digests depend on the registry's port.
pub struct Stage {
    pub world: World,
    copies: AtomicUsize,
}

impl Stage {
    /// Releases 1.2.2 and 2.0.0 are out, so 1.2.3 is to take `1.2` and `1`, and to leave `latest`.
    pub fn new() -> Self {
        let stage = Self { world: World::with(Auth::Bearer), copies: AtomicUsize::new(0) };
        for version in ["1.2.2", "2.0.0"] {
            stage.prepare(stage.world.release(version)).ok();
        }
        stage
    }

    pub fn prepare(&self, run: Architect) -> Architect {
        let login = Login::PUSH.config(&self.world.registry_proxy.host);
        let run = run.docker_config(&login).env("NEXUS_URL", self.world.maven_url());
        run.env("BUILDER_VERSION", "1.10.0").env("SOURCE_DATE_EPOCH", "1767225600")
    }

    fn proxies(&self) -> [(&'static str, &Proxy); 3] {
        let World { registry_proxy, maven_proxy, registry, .. } = &self.world;
        [("registry", registry_proxy), ("maven", maven_proxy), ("tokens", registry.tokens.as_ref().unwrap())]
    }

    /// A fresh copy of `shop/orders`. In the registry's storage a repository is only links to blobs.
    fn copy(&self) -> Repo {
        let name = format!("shop/case-{}", self.copies.fetch_add(1, SeqCst));
        let copy = self.world.repo(&name);
        output_of(tool("cp").args(["-r", &self.stored(&self.world.output), &self.stored(&copy)]));
        copy
    }

    fn stored(&self, repo: &Repo) -> String {
        format!(
            "{}/docker/registry/v2/repositories/{}",
            self.world.registry.storage(),
            repo.name.split_once('/').unwrap().1
        )
    }

    /// As [`Repo::state`], but from the storage, which saves a third of all requests.
    fn tags(&self, repo: &Repo) -> BTreeMap<String, String> {
        let tags = std::fs::read_dir(format!("{}/_manifests/tags", self.stored(repo))).unwrap().flatten();
        let link =
            |tag: &std::fs::DirEntry| std::fs::read_to_string(tag.path().join("current/link")).unwrap_or_default();
        tags.map(|tag| (tag.file_name().into_string().unwrap(), link(&tag))).collect()
    }

    pub fn command(&self, args: &[String], output: &Repo) -> Architect {
        self.proxies().iter().for_each(|(_, proxy)| proxy.reset());
        self.prepare(architect(args.iter().map(|arg| arg.replace("OUT", &output.name))))
    }

    /// Runs without faults, and gives the tags it ends with and the requests it made.
    pub fn rehearse(&self, args: &[String]) -> (BTreeMap<String, String>, Vec<(String, usize)>) {
        let output = self.copy();
        self.command(args, &output).ok();
        let mut counts = BTreeMap::<String, usize>::new();
        for (server, proxy) in self.proxies() {
            proxy.log().iter().for_each(|seen| *counts.entry(kind(server, &seen.request)).or_default() += 1);
        }
        let requests = counts.into_iter().flat_map(|(kind, count)| (0..count).map(move |nth| (kind.clone(), nth)));
        (output.state(), requests.collect())
    }

    /// Runs with one fault, and tells whether the request came to meet it.
    pub fn run_with(&self, run: Architect, (target, nth): &(String, usize), fault: Fault) -> (Outcome, bool) {
        let (count, injected) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        for (server, proxy) in self.proxies() {
            let (target, nth, count, injected) = (target.clone(), *nth, count.clone(), injected.clone());
            proxy.hook(move |request, upstream| {
                if kind(server, &request) != target || count.fetch_add(1, SeqCst) != nth {
                    return upstream.pass(&request);
                }
                let reply = fault.inject(request, upstream);
                injected.store(true, SeqCst);
                reply
            });
        }
        let mut running = if fault == Stall { run.env("ARCHITECT_STALL_TIMEOUT", "1") } else { run }.spawn();
        if fault == Kill {
            wait_for("the request", || (injected.load(SeqCst) || running.has_ended()).then_some(()));
            running.kill();
        }
        (running.wait(), injected.load(SeqCst))
    }
}

#[expect(
    clippy::explicit_write,
    reason = "the harness would swallow `eprintln!`, and every run should show the number"
)]
fn sweep(name: &str, scenario: Scenario) {
    let (cases, injected) = (Mutex::new(None), AtomicUsize::new(0));
    let work = || {
        let stage = Stage::new();
        let args = scenario(&stage);
        let before = stage.world.output.state();
        let (clean, requests) = stage.rehearse(&args);
        assert_ne!(before, clean);
        let next = || cases.lock().unwrap().get_or_insert_with(|| cases_for(&requests)).pop();
        while let Some((request, fault)) = next() {
            let output = stage.copy();
            let (outcome, was_injected) = stage.run_with(stage.command(&args, &output), &request, fault);
            let case = format!("{fault:?} at {request:?}: {outcome}");
            injected.fetch_add(was_injected.into(), SeqCst);
            if outcome.status != Some(0) {
                assert!(matches!(fault, Kill | Refusal), "a passing fault needs no rerun. {case}");
                assert_between(&before, &output, &clean, &case);
                let rerun = stage.command(&args, &output).run();
                assert_eq!(rerun.status, Some(0), "{rerun}\nafter {case}");
            }
            assert_eq!(stage.tags(&output), clean, "{case}");
        }
        requests.len()
    };
    let requests = std::thread::scope(|scope| [(); WORKERS].map(|()| scope.spawn(work)).map(|w| w.join().unwrap()))[0];
    let injected = injected.into_inner();

    writeln!(std::io::stderr(), "{name}: {injected} faults injected into {requests} requests").unwrap();
    assert!(injected >= requests * (Fault::ALL.len() - 2), "many requests never met their fault");
}

pub fn cases_for(requests: &[(String, usize)]) -> Vec<((String, usize), Fault)> {
    let all = requests.iter().flat_map(|request| Fault::ALL.map(|fault| (request.clone(), fault)));
    let applies = |kind: &str, fault: Fault| match fault {
        ExpiredToken => kind.starts_with("registry"),
        // For a checksum, 403 is how some servers say "not there".
        Refusal => !kind.contains(".zip."),
        _ => true,
    };
    all.filter(|((kind, _), fault)| applies(kind, *fault)).collect()
}

/// Every tag names a complete image with its attachments: the one it had, or the one a clean run gives it.
fn assert_between(before: &BTreeMap<String, String>, output: &Repo, clean: &BTreeMap<String, String>, case: &str) {
    let now = output.state();
    assert!(before.keys().all(|tag| now.contains_key(tag)), "a tag is gone after {case}");
    for (tag, digest) in now.iter().filter(|(tag, digest)| before.get(*tag) != Some(digest)) {
        assert_eq!(clean.get(tag), Some(digest), "{tag} is wrong after {case}");
        if !tag.starts_with("sha256-") {
            output.image(digest).assert_complete();
            let mut attached = clean.keys().filter(|tag| tag.starts_with(&digest.replace(':', "-")));
            assert!(attached.all(|tag| now.contains_key(tag)), "{tag} came before an attachment in {case}");
        }
    }
}

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(String::from).collect()
}

#[test]
fn a_build_survives_every_fault_at_every_request() {
    sweep("build", |Stage { world, .. }| {
        Base::new("1.1.3").publish(&world.base, "1");
        world.deploy("1.2.3", &Bundle::java("orders", "1.2.3"));
        words(&format!("build --gav no.example:orders:1.2.3 --from {} --output OUT", world.base.at("1")))
    });
}

#[test]
fn a_retag_survives_every_fault_at_every_request() {
    sweep("retag", |stage| {
        stage.prepare(stage.world.release("1.2.3")).args(["--tag-with", "candidate"]).ok();
        words("retag OUT:candidate")
    });
}

#[test]
fn a_rebase_survives_every_fault_at_every_request() {
    sweep("rebase", |Stage { world, .. }| {
        Base::new("1.1.3").publish(&world.base, "1");
        words("rebase OUT:1.2.2")
    });
}

#[test]
fn a_verified_refresh_of_a_pattern_survives_every_fault_at_every_request() {
    sweep("refresh", |stage| {
        stage.world.output.tag("2.0.0", "production");
        words("rebase OUT:* --tags=latest --refresh --builder-version=2 --move-tag=production --verify=/bin/true")
    });
}

#[test]
fn a_promotion_survives_every_fault_at_every_request() {
    sweep("promote", |stage @ Stage { world, .. }| {
        let source = world.repo("test/orders");
        world.deploy("1.2.3", &Bundle::java("orders", "1.2.3"));
        stage.prepare(world.build_with("1.2.3", &world.base.at("1"), &source.name)).arg("--sbom").ok();
        // Any manifest will do for a signature.
        Base::new("1").bare().publish(&source, &format!("{}.sig", source.digest("1.2.3").replace(':', "-")));
        words(&format!("promote {} OUT", source.at("1.2.3")))
    });
}
