//! The last step of a build, a retag and a rebase: puts a whole image into the store, and gives it its tags.

mod assemble;
mod attachments;
mod claim;
pub mod layers;
mod publication;
mod rebase;
mod report;

pub use assemble::{Assembly, adopt_base};
pub use attachments::Carried;
pub use publication::{Publication, check_immutability, consult};
pub use report::{ImageReport, LayerReport};
