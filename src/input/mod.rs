//! What a team hands over: a bundle, its metadata and certificates, read and checked.

pub mod bundle;
pub mod certificates;
pub mod class_file;
pub mod jar_manifest;
pub mod maven;
pub mod metadata;
pub mod program;
pub mod tar_stream;
