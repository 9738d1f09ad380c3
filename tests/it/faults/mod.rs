//! Whatever goes wrong, no wrong image and no wrong tag is published.

mod disk;
mod process;
mod races;
mod reading;
mod requests;
