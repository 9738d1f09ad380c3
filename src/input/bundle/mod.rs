//! An application as a checked tree of names. Zips, jars, tgz files and directories all end as the same tree.

mod application;
mod directory;
mod jar;
mod listing;
mod name;
mod node;
mod open;
mod path;
mod tar;
mod tree;
mod zip;

pub use application::{Application, DIRECTORY, Declared, Entry, Kind, WEB_ROOT};
pub use directory::file_node;
pub use jar::Jar;
pub use listing::{Listing, Nodes};
pub use name::{Named, artifact_and_version};
pub use node::{Content, Node, damaged};
pub use open::{Opened, Origin, check_size, open_directory, open_file};
pub use path::BundlePath;
pub use tree::Bundle;
