//! An image's config, edited as JSON so that fields unknown to Architect survive. Its keys are written sorted.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::record::Launch;
use super::{Platform, RecordedLayer};
use crate::support::error::{Result, input};
use crate::support::json::items;
use crate::support::limits;

/// What runtimes give an image that sets none.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
pub const NON_ROOT_USER: &str = "1001:0";

#[derive(Clone, Debug, Default)]
pub struct Config(Value);

pub fn check_label(name: &str, value: &str) -> Result<()> {
    let (size, limit) = (name.len() + value.len(), limits::LABEL_BYTES);
    if size > limit {
        return Err(input!(
            "the label {name:.100} takes {size} bytes with its name, and containerd runs no image with one over {limit}. Shorten it."
        ));
    }
    Ok(())
}

impl Config {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let config: Value = serde_json::from_slice(bytes).unwrap_or_default();
        let is_object = |value: &Value| value.is_object() || value.is_null();
        let sections = [&config["config"], &config["config"]["Labels"], &config["rootfs"]];
        if !config.is_object() || !sections.into_iter().all(is_object) {
            return Err(input!("its config is not a valid image configuration. Push it again with a current tool."));
        }
        Ok(Self(config))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.to_string().into_bytes()
    }

    pub fn platform(&self) -> Platform {
        Platform::deserialize(&self.0).unwrap_or_default()
    }

    /// The value of a variable, unless it is unset or empty.
    pub fn env(&self, name: &str) -> Option<&str> {
        self.raw_env(name).filter(|value| !value.is_empty())
    }

    pub fn raw_env(&self, name: &str) -> Option<&str> {
        let mut entries = items(&self.0["config"]["Env"]).iter().rev();
        entries.find_map(|entry| entry.as_str()?.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        items(&self.0["config"]["Env"]).iter().filter_map(|entry| entry.as_str()?.split_once('='))
    }

    /// The directories in which programs are found.
    pub fn path(&self) -> impl Iterator<Item = &str> {
        self.env("PATH").unwrap_or(DEFAULT_PATH).split(':').filter(|directory| directory.starts_with('/'))
    }

    pub fn label(&self, name: &str) -> Option<&str> {
        self.0["config"]["Labels"][name].as_str().filter(|value| !value.trim().is_empty())
    }

    pub fn labels(&self) -> &Value {
        &self.0["config"]["Labels"]
    }

    /// The user without the group, unless none is set.
    pub fn user(&self) -> Option<&str> {
        self.0["config"]["User"].as_str()?.split(':').next().filter(|user| !user.is_empty())
    }

    pub fn group(&self) -> Option<&str> {
        self.0["config"]["User"].as_str()?.split(':').nth(1).filter(|group| !group.is_empty())
    }

    /// Its variables as `NAME=VALUE`, and the words of its command.
    pub fn start_texts(&self) -> impl Iterator<Item = &str> {
        ["Env", "Entrypoint", "Cmd"].into_iter().flat_map(|key| items(&self.0["config"][key])).filter_map(Value::as_str)
    }

    pub fn has_entrypoint(&self) -> bool {
        !items(&self.0["config"]["Entrypoint"]).is_empty()
    }

    /// The entrypoint, if it is a path and no more.
    pub fn entrypoint_file(&self) -> Option<&str> {
        let [only] = items(&self.0["config"]["Entrypoint"]) else { return None };
        only.as_str().filter(|path| path.starts_with('/'))
    }

    pub fn volumes(&self) -> impl Iterator<Item = &str> {
        self.0["config"]["Volumes"].as_object().into_iter().flat_map(|all| all.keys().map(String::as_str))
    }

    /// The latest time in the history, short of its last `steps`.
    pub fn created_before(&self, steps: usize) -> Option<jiff::Timestamp> {
        let earlier = items(&self.0["history"]).iter().rev().skip(steps);
        earlier.filter_map(|step| step["created"].as_str()?.parse().ok()).max()
    }

    pub fn created(&self) -> Option<Timestamp> {
        self.0["created"].as_str()?.parse().ok()
    }

    pub fn diff_ids(&self) -> &[Value] {
        items(&self.0["rootfs"]["diff_ids"])
    }

    /// Whether the history goes on after Architect's last layer, as it does after a Dockerfile's `ENV` or `USER`.
    pub fn has_later_steps(&self) -> bool {
        let is_own = |step: &Value| step["created_by"].as_str().is_some_and(|by| by.starts_with("architect: "));
        items(&self.0["history"]).iter().rev().position(is_own).is_some_and(|later| later > 0)
    }

    /// `None` removes the variable.
    pub fn set_env(&mut self, name: &str, value: Option<&str>) {
        let mut entries = items(&self.0["config"]["Env"]).to_vec();
        entries.retain(|entry| entry.as_str().and_then(|entry| entry.split('=').next()) != Some(name));
        entries.extend(value.map(|value| format!("{name}={value}").into()));
        self.0["config"]["Env"] = entries.into();
    }

    /// Keeps the group, if one is set.
    pub fn set_uid(&mut self, uid: u32) {
        let group = self.0["config"]["User"]
            .as_str()
            .and_then(|user| user.split_once(':'))
            .map(|(_, group)| format!(":{group}"));
        self.0["config"]["User"] = format!("{uid}{}", group.unwrap_or_default()).into();
    }

    pub fn remove_labels(&mut self, is_unwanted: impl Fn(&str) -> bool) {
        if let Some(Value::Object(labels)) = self.0.pointer_mut("/config/Labels") {
            labels.retain(|name, _| !is_unwanted(name));
        }
    }

    pub(super) fn remove_history(&mut self) {
        self.0.as_object_mut().map(|config| config.remove("history"));
    }

    /// Gives their names.
    pub fn remove_long_labels(&mut self) -> Vec<String> {
        let all = self.labels().as_object().into_iter().flatten();
        let long = all.filter(|(name, value)| check_label(name, value.as_str().unwrap_or_default()).is_err());
        let names = Vec::from_iter(long.map(|(name, _)| name.clone()));
        self.remove_labels(|name| names.iter().any(|long| long == name));
        names
    }

    pub fn set_labels(&mut self, labels: BTreeMap<String, String>) {
        for (name, value) in labels {
            self.0["config"]["Labels"][name] = value.into();
        }
    }

    pub fn set_launch(&mut self, launch: &Launch) {
        let defaults: Vec<(&String, &String)> =
            launch.default_env.iter().filter(|(name, _)| self.env(name).is_none()).collect();
        for (name, value) in launch.env.iter().chain(defaults) {
            self.set_env(name, Some(value));
        }
        let settings = &mut self.0["config"];
        if let Some(entrypoint) = &launch.entrypoint {
            settings["Entrypoint"] = json!(entrypoint);
            // The base's command was meant for the base's entrypoint.
            settings.as_object_mut().map(|settings| settings.remove("Cmd"));
        }
        if let Some(cmd) = &launch.cmd {
            settings["Cmd"] = json!(cmd);
        }
        if let Some(directory) = &launch.working_dir {
            settings["WorkingDir"] = json!(directory);
        }
        if let Some(signal) = launch.stop_signal.as_ref().filter(|_| settings["StopSignal"].is_string()) {
            settings["StopSignal"] = json!(signal);
        }
        let user = settings["User"].as_str().and_then(|user| user.split(':').next()).unwrap_or_default();
        if launch.non_root && matches!(user.trim_start_matches('0'), "" | "root") {
            settings["User"] = NON_ROOT_USER.into();
        }
        if let Some(user) = &launch.user {
            settings["User"] = json!(user);
        }
        for (key, added) in [("ExposedPorts", &launch.ports), ("Volumes", &launch.volumes)] {
            if !added.is_empty() {
                let mut all = settings[key].as_object().cloned().unwrap_or_default();
                all.extend(added.iter().map(|name| (name.clone(), json!({}))));
                settings[key] = all.into();
            }
        }
    }

    pub fn add_layers(&mut self, layers: &[RecordedLayer], created: Timestamp) {
        let created = created.to_string();
        let mut diff_ids = self.diff_ids().to_vec();
        let mut history = items(&self.0["history"]).to_vec();
        // Readers pair the entries that are not `empty_layer` with the layers, so their numbers must agree.
        let described = history.iter().filter(|entry| entry["empty_layer"] != true).count();
        if described > diff_ids.len() {
            history.clear();
        }
        let undescribed = diff_ids.len() - if history.is_empty() { 0 } else { described };
        history
            .extend(std::iter::repeat_n(json!({ "created": created, "comment": "a layer of the base" }), undescribed));
        for layer in layers {
            diff_ids.push(json!(layer.diff_id));
            history.push(json!({ "created": created, "created_by": format!("architect: {}", layer.name) }));
        }
        self.0["rootfs"]["type"] = "layers".into();
        self.0["rootfs"]["diff_ids"] = diff_ids.into();
        self.0["history"] = history.into();
        self.0["created"] = created.into();
    }
}
