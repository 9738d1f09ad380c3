//! What flags have said of the image, beside `openshift.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::input::metadata::{Literal, Metadata, Text};
use crate::support::digest::Digest;
use crate::support::problems::Problems;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// The record's `metadata` came from `--metadata`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub metadata_file: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub main_class: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jvm_opts: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_script: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workdir: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launch: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ports: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub volumes: Vec<String>,
    /// The fingerprint of the files of `--add`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added: Option<Digest>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cds: bool,
    /// With `--cds=trained`, the text of `--training-args`, which may be empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub training: Option<String>,
    #[serde(flatten)]
    pub unknown: BTreeMap<String, Value>,
}

impl Settings {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn with_archive_of(&self, other: &Self) -> Self {
        Self { cds: other.cds, training: other.training.clone(), ..self.clone() }
    }

    /// Puts each flag in the place of its key, and has `problems` name the flag from then on.
    pub fn apply(&self, mut metadata: Metadata, problems: &mut Problems) -> Metadata {
        let Metadata { docker, java, .. } = &mut metadata;
        if self.main_class.is_some() {
            java.start_script = Text::default();
        }
        for (flag, key, given, place) in [
            ("--main-class", "java.mainClass", &self.main_class, &mut java.main_class),
            ("--jvm-opts", "java.jvmOpts", &self.jvm_opts, &mut java.jvm_opts),
            ("--start-script", "java.startScript", &self.start_script, &mut java.start_script),
            ("--args", "java.applicationArgs", &self.args, &mut java.application_args),
            ("--context-path", "java.contextPath", &self.context_path, &mut java.context_path),
            ("--workdir", "docker.workdir", &self.workdir, &mut docker.workdir),
            ("--launch", "java.launch", &self.launch, &mut java.launch),
            ("--image-user", "docker.user", &self.user, &mut docker.user),
        ] {
            if let Some(text) = given {
                *place = Text::new(text);
                problems.given_by(key.to_owned(), flag);
            }
        }
        for (flag, key, given, place) in [
            ("--expose", "docker.ports", &self.ports, &mut docker.ports),
            ("--volume", "docker.volumes", &self.volumes, &mut docker.volumes),
        ] {
            if !given.is_empty() {
                *place = given.iter().map(|text| Text::new(text)).collect();
                problems.given_by(key.to_owned(), flag);
            }
        }
        for (name, value) in &self.env {
            docker.env.insert(name.clone(), Literal(value.clone()));
            problems.given_by(format!("docker.env.{name}"), "--image-env");
        }
        metadata
    }

    /// The flags that differ.
    pub fn differences(&self, other: &Self) -> Vec<&'static str> {
        let compared = [
            ("--main-class", self.main_class == other.main_class),
            ("--jvm-opts", self.jvm_opts == other.jvm_opts),
            ("--start-script", self.start_script == other.start_script),
            ("--args", self.args == other.args),
            ("--context-path", self.context_path == other.context_path),
            ("--workdir", self.workdir == other.workdir),
            ("--launch", self.launch == other.launch),
            ("--image-env", self.env == other.env),
            ("--image-user", self.user == other.user),
            ("--expose", self.ports == other.ports),
            ("--volume", self.volumes == other.volumes),
            ("--add", self.added == other.added),
            ("--cds", self.cds == other.cds && self.training.is_some() == other.training.is_some()),
            ("--training-args", self.training.as_ref().zip(other.training.as_ref()).is_none_or(|(a, b)| a == b)),
            ("those of a later Architect", self.unknown == other.unknown),
        ];
        compared.into_iter().filter_map(|(flag, is_same)| (!is_same).then_some(flag)).collect()
    }
}
