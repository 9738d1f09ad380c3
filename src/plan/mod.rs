//! Decides what goes into an image. Java, web and Doozer differ only here.
//!
//! Planning has two steps, so that a new base or a new Architect needs no bundle. `analyze_bundle` looks at the bundle,
//! divides it into layers and notes its `BundleFacts`, which the build record keeps. `generate_runtime_files` makes
//! Architect's own files and the way to start from the metadata and those facts alone.

mod added;
mod base_choice;
mod contents;
mod doozer;
mod given;
mod image_config;
mod image_plan;
mod java;
pub mod libraries;
mod parts;
mod pasted;
pub mod provenance;
pub mod sbom;
pub mod start_check;
mod steps;
pub mod trust;
pub mod upgrade;
mod web;
mod wrapper;

pub use added::Added;
pub use base_choice::{BaseChoice, Trigger, parse_base};
pub use contents::check_own_jars;
pub use given::{Given, MetadataFile};
pub use image_config::{port, volume};
pub use image_plan::{ImagePlan, PlannedLayer};
pub use java::{
    JarName, cds, check_java_on_path, holds_released_libraries, newest_own_class, places_of_java, suggested_base,
    uses_in_layer, usual_tomcat,
};
pub use parts::{Analysis, PlanOptions, RuntimeFiles};
pub use steps::{analyze_bundle, check_fit, check_settings, generate_runtime_files, layering_format, needs_by_facts};
pub use wrapper::APPLICATION;
