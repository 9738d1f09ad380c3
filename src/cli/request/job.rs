//! One run of Architect, with all that it needs.

use std::fs::File;
use std::time::Duration;

use crate::cli::output::build_status::Cluster;
use crate::commands::audit::AuditRequest;
use crate::commands::build::BuildRequest;
use crate::commands::check::CheckRequest;
use crate::commands::check_base::CheckBaseRequest;
use crate::commands::find::FindRequest;
use crate::commands::inspect::InspectRequest;
use crate::commands::promote::{FleetPromotion, PromoteRequest};
use crate::commands::rebase::RebaseRequest;
use crate::commands::retag::RetagRequest;
use crate::commands::status::StatusRequest;
use crate::commands::withdraw::WithdrawRequest;
use crate::execute::Options;
use crate::fleet::events::Destination;
use crate::store;

pub struct Request {
    pub job: Job,
    pub stores: store::StoreSettings,
    pub timeout: Duration,
    /// The Build to report the digest to.
    pub cluster: Option<Cluster>,
    pub digest_file: Option<File>,
    pub sink: Option<Destination>,
}

pub enum Job {
    Build(Box<BuildRequest>),
    Retag(RetagRequest),
    Rebase(Box<RebaseRequest>),
    Promote(PromoteRequest),
    PromoteFleet(Box<FleetPromotion>),
    Withdraw(Box<WithdrawRequest>),
    Status(Box<StatusRequest>),
    Find(Box<FindRequest>),
    Audit(Box<AuditRequest>),
    Inspect(InspectRequest),
    Check(Box<CheckRequest>),
    CheckBase(CheckBaseRequest),
}

impl Job {
    /// `None` for one that writes no tags.
    pub fn options(&self) -> Option<&Options> {
        match self {
            Self::Build(build) => Some(&build.options),
            Self::Retag(RetagRequest { options, .. }) | Self::Promote(PromoteRequest { options, .. }) => Some(options),
            Self::Rebase(fleet) => Some(&fleet.options),
            Self::PromoteFleet(fleet) => Some(&fleet.options),
            Self::Withdraw(withdraw) => Some(&withdraw.rebase.options),
            Self::Status(_)
            | Self::Find(_)
            | Self::Audit(_)
            | Self::Inspect(_)
            | Self::Check(_)
            | Self::CheckBase(_) => None,
        }
    }

    pub fn writes(&self) -> bool {
        self.options().is_some_and(|options| !options.dry_run)
    }
}
