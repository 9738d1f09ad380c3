//! Runs helm on the chart.

use crate::support::podman::outcome_of;
use crate::support::wingnut::source;
use crate::support::*;
use serde_json::Value;

pub const IMAGE: &str = "registry.example/aurora/architect";

/// The chart is the last argument. `values` is a values file, and need not name Architect's image.
pub fn helm(args: &[&str], values: &impl ToString) -> Outcome {
    let dir = Scratch::new();
    let mut helm = tool("helm");
    helm.env_clear().env("HOME", dir.root()).args(args).arg(source("templates/helm"));
    helm.args(["--values", &dir.write("image.yaml", format!("image: {{repository: {IMAGE}}}"))]);
    outcome_of(helm.args(["--values", &dir.write("values.yaml", values.to_string())]))
}

/// The objects of the release `fleet`.
#[track_caller]
pub fn render(flags: &[&str], values: &impl ToString) -> Vec<Value> {
    serde_saphyr::from_multiple(&helm(&[&["template", "fleet"], flags].concat(), values).ok().stdout).unwrap()
}
