//! Every request of a search in turn, with every fault: it gives the whole answer, or says that it does not.

use super::requests::{Fault, Stage, cases_for};
use crate::find::{lines, log4j};
use crate::support::*;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

#[test]
fn no_fault_at_any_request_makes_a_library_look_absent() {
    let (cases, injected) = (Mutex::new(None), AtomicUsize::new(0));
    let work = || {
        let stage = Stage::new();
        // One is read by its layers, and one, an index, by its SBOM.
        Base::new("1.1.3").platforms(&["linux/amd64", "linux/arm64"]).publish(&stage.world.base, "1");
        for (version, flags) in [("1.2.3", &[][..]), ("2.0.1", &["--sbom", "--platform", "all"])] {
            stage.world.deploy(version, &Bundle::java("orders", version).file("lib/log4j-core.jar", log4j(version)));
            stage.prepare(stage.world.build(version)).args(flags).ok();
        }
        let args = ["find", "log4j-core", "OUT:*", "--tags", "major", "--json"].map(String::from);
        let (_, requests) = stage.rehearse(&args);
        let next = || cases.lock().unwrap().get_or_insert_with(|| cases_for(&requests)).pop();
        while let Some((request, fault)) = next() {
            let (outcome, was_injected) = stage.run_with(stage.command(&args, &stage.world.output), &request, fault);
            let case = format!("{fault:?} at {request:?}: {outcome}");
            injected.fetch_add(was_injected.into(), SeqCst);
            if outcome.status == Some(0) {
                let mut found = lines(&outcome.json());
                found.sort();
                assert_eq!(found, ["1.2.3 lib/log4j-core.jar", "2.0.1 lib/log4j-core.jar"], "{case}");
            } else if fault != Fault::Kill {
                assert_eq!((fault, outcome.status), (Fault::Refusal, Some(1)), "{case}");
                assert!(outcome.json()["unread"][0]["error"].is_string(), "{case}");
            }
        }
        requests.len()
    };
    let requests = std::thread::scope(|scope| [(); 3].map(|()| scope.spawn(work)).map(|w| w.join().unwrap()))[0];
    assert!(injected.into_inner() >= requests * (Fault::ALL.len() - 2), "many requests never met their fault");
}
