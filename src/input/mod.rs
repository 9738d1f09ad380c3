//! What a team hands over: a bundle or another artifact, its metadata and certificates, read and checked.

pub mod advisories;
pub mod artifact;
pub mod bundle;
pub mod certificates;
pub mod class_file;
pub mod class_links;
pub mod class_path_list;
pub mod jar_manifest;
pub mod key_store;
pub mod keys;
pub mod known_libraries;
pub mod maven;
pub mod metadata;
mod pem_blocks;
pub mod pom;
pub mod program;
pub mod shell;
pub mod tar_stream;
pub mod zip_walk;
