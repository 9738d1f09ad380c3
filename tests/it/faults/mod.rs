//! Whatever goes wrong, no wrong image and no wrong tag is published.

mod disk;
mod find;
mod process;
mod races;
mod requests;
