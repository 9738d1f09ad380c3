//! One module for each command, with its request and its result. Each reads, lets `policy` decide, and hands the rest
//! to `execute`.

pub mod audit;
pub mod build;
pub mod check;
pub mod check_base;
pub mod find;
pub mod inspect;
pub mod promote;
pub mod rebase;
pub mod retag;
pub mod status;
pub mod withdraw;
