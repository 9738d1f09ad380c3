//! etcd, the API server, and the controllers of Jobs and CronJobs. There is no node, so pods stay pending.

use super::helm::helm;
use crate::support::tools::Daemon;
use crate::support::*;
use base64::prelude::*;
use serde_json::{Value, json};
use std::fs::File;

/// In the namespace `shop`, which enforces the level `restricted`.
pub const CORE: &str = "/api/v1/namespaces/shop";
pub const BATCH: &str = "/apis/batch/v1/namespaces/shop";

pub struct Cluster {
    url: String,
    daemons: Vec<Daemon>,
    dir: Scratch,
}

impl Cluster {
    pub fn start() -> Self {
        let dir = Scratch::in_memory();
        let [client, peer, port] = [(); 3].map(|()| free_port());
        let [client_url, peer_url] = [client, peer].map(|port| format!("http://127.0.0.1:{port}"));
        let mut etcd = tool("etcd");
        etcd.env_clear().args(["--data-dir", &dir.path("etcd"), &format!("--initial-cluster=default={peer_url}")]);
        etcd.args(["--listen-client-urls", &client_url, "--advertise-client-urls", &client_url]);
        etcd.args(["--listen-peer-urls", &peer_url, "--initial-advertise-peer-urls", &peer_url]);
        etcd.args(["--heartbeat-interval=10", "--election-timeout=100"]);
        let etcd = Daemon::listening(&mut etcd, client, &dir.path("etcd.log"));

        let (url, (certificate, key)) = (format!("https://127.0.0.1:{port}"), pki::SERVER.write(&dir, "server"));
        let mut server = tool("kube-apiserver");
        server.env_clear().env("GOGC", "400").args(["--etcd-servers", &client_url, &format!("--secure-port={port}")]);
        server.args(["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"]);
        server.args(["--tls-cert-file", &certificate, "--tls-private-key-file", &key]);
        server.args(["--token-auth-file", &dir.write("tokens.csv", "token,admin,1,system:masters")]);
        let (_, signer) = pki::Identity::rsa("accounts").write(&dir, "accounts");
        server.args(["--service-account-key-file", &signer, "--service-account-signing-key-file", &signer]);
        server.args(["--service-account-issuer", &url, "--service-cluster-ip-range=10.0.0.0/24"]);
        server.arg("--disable-admission-plugins=ServiceAccount");
        let server = Daemon::listening(&mut server, port, &dir.path("server.log"));

        let ca = dir.write("ca.crt", &pki::CA.cert);
        let config = json!({
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin", "namespace": "shop"}}],
            "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority": ca}}],
            "users": [{"name": "admin", "user": {"token": "token"}}],
        });
        let config = dir.write("kubeconfig", config.to_string());
        let mut this = Self { url, daemons: vec![server, etcd], dir };
        wait_for("the API server", || {
            assert!(this.daemons[0].0.try_wait().unwrap().is_none(), "{}", this.dir.read("server.log"));
            (this.ask("GET", "/readyz", &Value::Null).0 == 200).then_some(())
        });

        let mut controllers = tool("kube-controller-manager");
        controllers.env_clear().args(["--kubeconfig", &config, "--controllers=job,cronjob"]);
        controllers.args(["--secure-port=0", "--leader-elect=false"]);
        controllers.stderr(File::create(this.dir.path("controllers.log")).unwrap());
        this.daemons.insert(0, Daemon(controllers.spawn().unwrap()));

        let levels = ["enforce", "warn"].map(|mode| (format!("pod-security.kubernetes.io/{mode}"), "restricted"));
        let labels: Value = levels.into_iter().collect();
        this.send("POST", "/api/v1/namespaces", &json!({"metadata": {"name": "shop", "labels": labels}}));
        this
    }

    /// The status and the body of the answer.
    pub fn ask(&self, method: &str, path: &str, body: &Value) -> (u16, String) {
        let mut curl = tool("curl");
        curl.env_clear().args(["--silent", "--cacert", &self.dir.path("ca.crt"), "--oauth2-bearer", "token"]);
        curl.args(["--write-out", "%{http_code}", "--request", method, &format!("{}{path}", self.url)]);
        if !body.is_null() {
            let kind = if method == "PATCH" { "merge-patch+json" } else { "json" };
            curl.args(["--header", &format!("Content-Type: application/{kind}"), "--data-raw", &body.to_string()]);
        }
        let mut answer = String::from_utf8(curl.output().unwrap().stdout).unwrap();
        (answer.split_off(answer.len() - 3).parse().unwrap(), answer)
    }

    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Value {
        let (status, answer) = self.ask(method, path, body);
        assert!((200..300).contains(&status), "{method} {path}: {status} {answer}");
        serde_json::from_str(&answer).unwrap()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.send("GET", path, &Value::Null)
    }

    pub fn list(&self, path: &str) -> Vec<Value> {
        self.get(path)["items"].as_array().unwrap().clone()
    }

    pub fn secret(&self, name: &str, files: &[(&str, &str)]) {
        let data: Value = files.iter().map(|(key, text)| (*key, BASE64_STANDARD.encode(text))).collect();
        self.send("POST", &format!("{CORE}/secrets"), &json!({"metadata": {"name": name}, "data": data}));
    }

    /// Installs or upgrades, with no warning from the server.
    #[track_caller]
    pub fn install(&self, release: &str, values: &Value) {
        let config = format!("--kubeconfig={}", self.dir.path("kubeconfig"));
        helm(&["upgrade", "--install", &config, release], values).ok().hides(&["Warning", "violate"]);
    }

    /// Makes the controller believe that the one CronJob has missed a run, which it then starts.
    pub fn make_due(&self) {
        let name = self.list(&format!("{BATCH}/cronjobs"))[0]["metadata"]["name"].as_str().unwrap().to_owned();
        let status = json!({"status": {"lastScheduleTime": "2020-01-01T00:00:00Z"}});
        self.send("PATCH", &format!("{BATCH}/cronjobs/{name}/status"), &status);
    }

    /// Waits until this many pods are pending, and gives them in the order of their shards.
    #[track_caller]
    pub fn pending(&self, count: usize) -> Vec<Value> {
        let pending = || self.list(&format!("{CORE}/pods?fieldSelector=status.phase=Pending"));
        let mut pods = wait_for("pods", || Some(pending()).filter(|pods| pods.len() == count));
        pods.sort_by_key(shard_of);
        pods
    }

    /// Reports a pod's end as a kubelet does. It is dated back, so that a retry need not wait.
    pub fn end(&self, pod: &Value, exit_code: i32, conditions: &[&str]) {
        let state = json!({"terminated": {"exitCode": exit_code, "finishedAt": "2020-01-01T00:00:00Z"}});
        let conditions: Value = conditions.iter().map(|kind| json!({"type": kind, "status": "True"})).collect();
        let status = json!({"status": {
            "phase": if exit_code == 0 { "Succeeded" } else { "Failed" },
            "conditions": conditions,
            "containerStatuses": [{"name": pod["spec"]["containers"][0]["name"], "state": state}],
        }});
        self.send("PATCH", &format!("{CORE}/pods/{}/status", pod["metadata"]["name"].as_str().unwrap()), &status);
    }

    /// Waits until the Job of this pod is `Complete` or `Failed`, and gives its status.
    #[track_caller]
    pub fn job_of(&self, pod: &Value, end: &str) -> Value {
        let path = format!("{BATCH}/jobs/{}", pod["metadata"]["labels"]["job-name"].as_str().unwrap());
        wait_for(end, || {
            let status = self.get(&path)["status"].take();
            status["conditions"].as_array()?.iter().any(|condition| condition["type"] == end).then_some(status)
        })
    }
}

pub fn shard_of(pod: &Value) -> u32 {
    pod["metadata"]["labels"]["batch.kubernetes.io/job-completion-index"].as_str().unwrap().parse().unwrap()
}
