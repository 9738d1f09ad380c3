//! The manual's links lead somewhere, and its first lesson works.

mod lesson;
mod links;
