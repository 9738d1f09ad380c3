//! One module for each command, with its request and its result. They order and overlap the I/O, and leave decisions to
//! the folders below. `publish` is the last step of all that write.

pub mod build;
mod cds;
mod certificates;
pub mod check;
pub mod check_base;
pub mod events;
pub mod find;
pub mod inspect;
mod own_layer;
pub mod promote;
pub mod publish;
pub mod rebase;
pub mod retag;
pub mod selection;
pub mod settings;
pub mod signature;
pub mod start_check;
pub mod status;
pub mod timeout;
