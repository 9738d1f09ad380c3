//! Web images: built from what the real `npm pack` writes, and run with real nginx and Node.

mod backend;
mod building;
mod containerfile;
mod files;
mod lifecycle;
mod wrench;
