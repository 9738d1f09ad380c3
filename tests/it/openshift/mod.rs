//! Architect as an OpenShift Custom build. No cluster is at hand, so the tests do what its build controller does.

mod binary;
mod build_file;
pub mod builder_image;
mod mounts;
mod outcome;
pub mod pod;
mod registries_conf;
mod story;
pub mod template;
mod variables;
