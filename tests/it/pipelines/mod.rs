//! The pipelines that `docs/guides/ci.md` offers, run from their own files.

mod github;
mod project;
mod tekton;
