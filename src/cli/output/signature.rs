//! An image's signature in a word.

use std::fmt;

use crate::fleet::SignatureStatus;

impl fmt::Display for SignatureStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match (self.verified, self.signed) {
            (Some(true), _) => "verified",
            (Some(false), _) => "NOT VERIFIED",
            (None, Some(true)) => "signed",
            (None, Some(false)) => "none",
            (None, None) => "unknown",
        })?;
        self.reason.iter().try_for_each(|reason| write!(formatter, ": {reason}"))
    }
}
