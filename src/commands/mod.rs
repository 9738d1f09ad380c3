//! One module for each command, with its request and its result. They order and overlap the I/O, and leave decisions to
//! the folders below. `publish` is the last step of all that write.

pub mod build;
pub mod check;
pub mod check_base;
pub mod inspect;
pub mod publish;
pub mod rebase;
pub mod retag;
pub mod start_check;
pub mod timeout;
