//! The kinds of application.

use serde::Serialize;

use super::Metadata;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Technology {
    Java,
    #[value(name = "nodejs", alias = "web")]
    #[serde(rename = "nodejs")]
    Web,
    Doozer,
}

impl Technology {
    pub fn of(metadata: &Metadata) -> Self {
        match metadata {
            Metadata { doozer: Some(_), .. } => Self::Doozer,
            Metadata { web: Some(_), .. } => Self::Web,
            _ => Self::Java,
        }
    }

    pub fn default_base(self) -> Option<&'static str> {
        match self {
            Self::Java => Some("aurora/wingnut"),
            Self::Web => Some("aurora/wrench"),
            Self::Doozer => None,
        }
    }
}
