//! Puts a newer jar in the place of a library: which jars that concerns, and whether the image's classes still link.

mod choice;
mod class_path;
mod classes;
mod links;
mod new_jar;
mod obstacles;

pub use choice::{Choice, Target, choose, major, remaining};
pub use classes::Classes;
pub use links::check_links;
pub use new_jar::{NewJar, Swap, note_needs, sha256_of, swap_in, with_swaps};
pub use obstacles::{Obstacle, Obstacles};
