//! The recipes of `docs/pipelines.md`, run from their own text.

mod build_tools;
mod github;
mod project;
mod tekton;
