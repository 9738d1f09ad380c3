//! What Kubernetes admits, and what its controllers do when shards fail or a run is late.

use super::cluster::{BATCH, CORE, Cluster, shard_of};
use super::helm::render;
use crate::support::*;
use serde_json::{Value, json};

/// As long as helm allows, and with a dot, which a pod's host name may not have.
const RELEASE: &str = "patcher.of-the-fleet-of-a-team-with-a-very-long-name1";

fn values(schedule: &str) -> Value {
    json!({"patcher": {
        "images": ["registry.example/shop/*"], "schedule": schedule, "timeZone": "Etc/UTC", "shards": 4, "retries": 1,
        "podLabels": {"team": "shop"}, "podAnnotations": {"note": "a: b"}, "nodeSelector": {"pool": "batch"},
        "tolerations": [{"key": "batch", "operator": "Exists"}],
    }})
}

fn only_a_restricted_pod_is_admitted(cluster: &Cluster) {
    let admit = |spec: &Value| {
        let pod = json!({"metadata": {"name": "trial"}, "spec": spec});
        cluster.ask("POST", &format!("{CORE}/pods?dryRun=All&fieldValidation=Strict"), &pod)
    };
    // On OpenShift, the cluster chooses the user.
    let objects = render(&["--api-versions=security.openshift.io/v1"], &values("@daily"));
    let mut spec = objects[0]["spec"]["jobTemplate"]["spec"]["template"]["spec"].clone();
    assert!(!spec.to_string().contains("runAsUser"));
    assert_eq!(admit(&spec).0, 201);
    spec["containers"][0]["securityContext"]["capabilities"] = json!({});
    let (status, answer) = admit(&spec);
    assert!(status == 403 && answer.contains("violates PodSecurity"), "{answer}");
}

#[test]
fn a_failed_shard_ends_no_other_and_runs_never_overlap() {
    let cluster = Cluster::start();
    only_a_restricted_pod_is_admitted(&cluster);
    cluster.install(RELEASE, &values("0 0 1 1 *"));
    cluster.make_due();
    let first = cluster.pending(4);
    let shards = |pods: &[Value]| pods.iter().map(shard_of).collect::<Vec<_>>();
    assert_eq!(shards(&first), [0, 1, 2, 3]);

    // Shard 0 has bad input, 1 keeps failing, 2 keeps losing its node, and 3 takes its time.
    cluster.end(&first[0], 2, &[]);
    cluster.end(&first[1], 1, &[]);
    cluster.end(&first[2], 1, &["DisruptionTarget"]);
    let second = cluster.pending(3);
    assert_eq!(shards(&second), [1, 2, 3]);
    cluster.end(&second[0], 1, &[]);
    cluster.end(&second[1], 1, &["DisruptionTarget"]);
    let third = cluster.pending(2);
    assert_eq!((shards(&third), &third[1]), (vec![2, 3], &first[3]));

    let mut later = values("0 0 2 1 *");
    later["patcher"]["parallelism"] = json!(1);
    later["patcher"]["deadlineSeconds"] = json!(1);
    cluster.install(RELEASE, &later);
    cluster.make_due();
    let refusals = format!("{CORE}/events?fieldSelector=reason=JobAlreadyActive");
    wait_for("the next run to be put off", || cluster.list(&refusals).pop());
    assert_eq!(cluster.list(&format!("{BATCH}/jobs")).len(), 1);

    third.iter().for_each(|pod| cluster.end(pod, 0, &[]));
    let status = cluster.job_of(&first[0], "Failed");
    assert_eq!((&status["failedIndexes"], &status["completedIndexes"]), (&json!("0,1"), &json!("2,3")));

    // Now the run that was put off starts. No node takes its pod, so its deadline ends it.
    wait_for("the deadline", || {
        let jobs = cluster.list(&format!("{BATCH}/jobs"));
        jobs.iter().any(|job| job["status"]["conditions"][0]["reason"] == "DeadlineExceeded").then_some(())
    });
}
