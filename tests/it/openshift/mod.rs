//! Architect as an OpenShift Custom build. No cluster is at hand, so the tests do what its build controller does.

mod binary;
mod build_file;
mod builder_image;
mod mounts;
mod outcome;
mod pod;
mod registries_conf;
mod story;
mod template;
mod variables;
