//! A build pod as OpenShift's controller sets it up: the Build, the variables beside it, and the mounted files.

use crate::support::run::BINARY;
use crate::support::wingnut::source;
use crate::support::*;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::os::unix::fs::symlink;

pub const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
pub const CERTS: &str = "/var/run/configs/openshift.io/certs";
pub const SYSTEM_CONFIGS: &str = "/var/run/configs/openshift.io/build-system";
pub const TERMINATION_LOG: &str = "/dev/termination-log";

/// In a mount namespace of its own, so that the pod's `/var/run`, `/u01` and `/dev` are not this machine's.
const ENTER: &str = r#"root=$1 binary=$2 scratch=$3; shift 3
for path in /usr /lib /lib64 "$scratch"; do
    [ ! -e "$path" ] || { mkdir -p "$root$path" && mount -n --bind "$path" "$root$path"; } || exit 99
done
[ ! -p "$root/stdin" ] || exec <>"$root/stdin"
: >"$root/architect" && mount -n --bind "$binary" "$root/architect" && exec chroot "$root" /architect "$@""#;

#[must_use]
pub struct Pod {
    pub build: Value,
    /// What the controller, the kubelet or the image adds to the Build's own variables.
    extra_env: Vec<(String, String)>,
    /// What each `valueFrom` stands for.
    secrets: BTreeMap<String, String>,
    mounts: Vec<String>,
    root: Scratch,
}

impl Pod {
    pub fn new(build: Value) -> Self {
        let root = Scratch::new();
        root.write(&TERMINATION_LOG[1..], "");
        let pod = Self { build, extra_env: Vec::new(), secrets: BTreeMap::new(), mounts: Vec::new(), root };
        // Always set, though most clusters mount no such file.
        pod.process_env("BUILD_REGISTRIES_CONF_PATH", &format!("{SYSTEM_CONFIGS}/registries.conf"))
    }

    /// Builds `no.example:orders:1.2.3` into `output`, as Architect 1.10.0.
    pub fn building_into(output: &str) -> Self {
        let build = std::fs::read(source("testdata/openshift/build.json")).unwrap();
        Self::new(serde_json::from_slice(&build).unwrap()).output(output).process_env("APP_VERSION", "1.10.0")
    }

    /// The same, with the bundle deployed in `world`.
    pub fn within(world: &World) -> Self {
        world.deploy("1.2.3", &Bundle::java("orders", "1.2.3"));
        Self::building_into(&world.output.name).set("NEXUS_URL", &world.maven_url())
    }

    pub fn output(self, image: &str) -> Self {
        self.edit(|build| build["spec"]["output"]["to"] = json!({"kind": "DockerImage", "name": image}))
    }

    pub fn edit(mut self, edit: impl FnOnce(&mut Value)) -> Self {
        edit(&mut self.build);
        self
    }

    /// Sets a variable of the Build. An empty value is left out, as the API server does.
    pub fn set(self, name: &str, value: &str) -> Self {
        self.declare(if value.is_empty() { json!({"name": name}) } else { json!({"name": name, "value": value}) })
    }

    pub fn set_from_secret(mut self, name: &str, value: &str) -> Self {
        let variable = json!({"name": name, "valueFrom": {"secretKeyRef": {"name": "secret", "key": name}}});
        self.secrets.insert(name.into(), value.into());
        self.declare(variable)
    }

    fn declare(self, variable: Value) -> Self {
        let mut pod = self.unset(variable["name"].as_str().unwrap());
        pod.variables().push(variable);
        pod
    }

    pub fn unset(mut self, name: &str) -> Self {
        self.variables().retain(|variable| variable["name"] != name);
        self
    }

    fn variables(&mut self) -> &mut Vec<Value> {
        self.build["spec"]["strategy"]["customStrategy"]["env"].as_array_mut().unwrap()
    }

    pub fn process_env(mut self, name: &str, value: &str) -> Self {
        self.extra_env.push((name.into(), value.into()));
        self
    }

    /// As `oc start-build --from-file` leaves the Build.
    pub fn binary(self) -> Self {
        self.edit(|build| build["spec"]["source"] = json!({"type": "Binary", "binary": {}}))
    }

    pub fn with_stdin_that_never_ends(self) -> Self {
        output_of(tool("mkfifo").arg(self.root.path("stdin")));
        self
    }

    pub fn triggered_by(mut self, stream_tag: &str, image: &str) -> Self {
        let cause = json!({"imageID": image, "fromRef": {"kind": "ImageStreamTag", "name": stream_tag}});
        let mut causes = self.build["spec"]["triggeredBy"].as_array().cloned().unwrap_or_default();
        causes.push(json!({"message": "Image change", "imageChangeBuild": cause}));
        self.build["spec"]["triggeredBy"] = causes.into();
        self
    }

    /// Mounts a Secret or ConfigMap.
    pub fn mount(mut self, dir: &str, files: &[(&str, &str)]) -> Self {
        write_volume(&self.root, &dir[1..], files);
        self.mounts.push(dir.into());
        self
    }

    /// `purpose` is `push` or `pull`.
    pub fn registry_secret(self, purpose: &str, file: &str, content: &Value) -> Self {
        let dir = format!("/var/run/secrets/openshift.io/{purpose}");
        self.mount(&dir, &[(file, &content.to_string())])
            .process_env(&format!("{}_DOCKERCFG_PATH", purpose.to_uppercase()), &dir)
    }

    pub fn nexus_secret(self, url: &str, login: Login) -> Self {
        let secret = json!({"nexusUrl": url, "username": login.user, "password": login.password});
        self.mount("/u01/nexus", &[("nexus.json", &secret.to_string())])
    }

    fn environment(&self) -> Vec<(String, String)> {
        // The controller resolves the variables inside the Build, and leaves those of the pod to the kubelet.
        let (mut build, mut declared) = (self.build.clone(), Vec::new());
        let variables = build.pointer_mut("/spec/strategy/customStrategy/env").and_then(Value::as_array_mut);
        for variable in variables.into_iter().flatten() {
            let name = variable["name"].as_str().unwrap().to_owned();
            let value = match variable["valueFrom"].is_object() {
                true => self.secrets[&name].clone(),
                false => expand(variable["value"].as_str().unwrap_or_default(), &declared),
            };
            *variable = if value.is_empty() { json!({"name": name}) } else { json!({"name": name, "value": value}) };
            declared.push((name, value));
        }
        let (build, spec) = (expand(&build.to_string(), &[]), &self.build["spec"]);
        let output = spec["output"]["to"]["name"].as_str().and_then(|name| name.split_once('/'));
        let output = output.into_iter().flat_map(|(host, image)| [("OUTPUT_REGISTRY", host), ("OUTPUT_IMAGE", image)]);
        let known = [("BUILD", build.as_str())].into_iter().chain(output);
        known.map(|(name, value)| (name.into(), value.into())).chain(declared).chain(self.extra_env.clone()).collect()
    }

    /// The binary under test, with only the pod's files to see.
    pub fn architect(&self) -> Architect {
        let mut command = tool("unshare");
        let script = format!("PATH=/usr/bin:/usr/sbin:/bin:/sbin; {ENTER}");
        command.args(["--mount", "/bin/sh", "-c", &script, "sh", &self.root.path(""), BINARY]);
        command.arg(std::env::temp_dir());
        self.environment().iter().fold(Architect::through(command), |run, (name, value)| run.env(name, value))
    }

    /// A real container of Architect's image, with no privileges.
    pub fn container(&self, image: &podman::Pulled) -> podman::Run {
        let run = image.run().network("host").flag("--cap-drop=all").flag("--security-opt=no-new-privileges");
        let log = self.root.path(&TERMINATION_LOG[1..]);
        output_of(tool("chmod").args(["666", &log]));
        let run = run.flag(format!("--volume={log}:{TERMINATION_LOG}"));
        let run = self.mounts.iter().fold(run, |run, dir| run.mount(&self.root.path(&dir[1..]), dir));
        self.environment().iter().fold(run, |run, (name, value)| run.env(name, value))
    }

    pub fn termination_log(&self) -> String {
        self.root.read(&TERMINATION_LOG[1..])
    }
}

/// The files of a Secret or ConfigMap, with the links by which the kubelet swaps its content.
pub fn write_volume(root: &Scratch, dir: &str, files: &[(&str, impl AsRef<[u8]>)]) {
    for (name, content) in files {
        root.write(&format!("{dir}/..2026_01_05_10_15_00.1/{name}"), content);
        let top = name.split('/').next().unwrap();
        let _exists_already = symlink(format!("..data/{top}"), root.path(&format!("{dir}/{top}")));
    }
    symlink("..2026_01_05_10_15_00.1", root.path(&format!("{dir}/..data"))).unwrap();
}

/// Kubernetes' expansion of an argument, or of a variable's `value`.
pub fn expand(text: &str, known: &[(String, String)]) -> String {
    let replace = |part: &str| {
        known.iter().rev().fold(part.to_owned(), |part, (name, value)| part.replace(&format!("$({name})"), value))
    };
    text.split("$$").map(replace).collect::<Vec<_>>().join("$")
}
