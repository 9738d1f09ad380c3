//! The last step of every command that writes an image: puts a whole image into the store, and gives it its tags.

mod assemble;
mod attachments;
mod claim;
mod hand_over;
pub mod layers;
mod publication;
mod rebase;
mod report;
mod seal;
mod signer;
mod source;
mod unsigned;
mod verify;

pub use assemble::{Assembly, adopt_base};
pub use attachments::Carried;
pub use publication::{Publication, check_immutability, check_same_digest, consult, lost_layers};
pub use report::{ImageReport, LayerReport};
pub use source::check_source;
pub use verify::Verifier;
