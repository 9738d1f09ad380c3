//! The steps that commands share: reading what a decision lacks, pushing an image plan, and writing a plan's tags.

mod attachments;
mod base_layers;
mod cds;
mod certificates;
mod layers;
pub mod older_records;
mod options;
mod own_layer;
mod publish;
mod push;
mod ready;
mod report;
mod repository;
mod rollback;
mod signer;
mod tag_writer;
mod upgrader;
mod verify;

pub use attachments::{Documents, InheritedAttachments};
pub use base_layers::{BaseStep, base_facts};
pub use cds::Archiver;
pub use certificates::TrustReader;
pub use options::Options;
pub use publish::Publication;
pub use push::Push;
pub use ready::ReadyImage;
pub use report::{ImageReport, LayerReport};
pub use repository::Repository;
pub use rollback::{RollbackReport, RollbackRun, RollbackWrite};
pub use upgrader::Upgrader;
pub use verify::Verifier;
