//! The recipes of `docs/guides/maven-and-gradle.md` and `docs/guides/ci.md`, run from their own text.

mod build_tools;
mod github;
mod project;
mod tekton;
