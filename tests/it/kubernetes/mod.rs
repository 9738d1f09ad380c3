//! The Helm chart, with the real helm and a real control plane. podman stands in for the nodes.

mod builds;
mod cluster;
mod helm;
mod node;
mod patching;
mod runs;
mod values;
