//! An inspected image as text.

use std::fmt;

use super::rows::{joined, row};
use super::withdrawal::write_notes;
use crate::commands::inspect::{InspectedBase, InspectedLayer, Inspection};
use crate::support::digest::Hashed;
use crate::support::text;

impl fmt::Display for Inspection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        row(formatter, "Image", &self.image)?;
        row(formatter, "Digest", &self.digest)?;
        let platforms = Some(joined(&self.platforms)).filter(|platforms| !platforms.is_empty());
        for (heading, value) in [
            ("Created", &self.created),
            ("Application", &self.app_version),
            ("AuroraVersion", &self.aurora_version),
            ("Builder", &self.builder_version),
            ("Platforms", &platforms),
        ] {
            value.iter().try_for_each(|value| row(formatter, heading, value))?;
        }
        if let Some(InspectedBase { name, version, digest, moved, current_version, .. }) = &self.base {
            row(formatter, "Base", format_args!("{name}, version {version} ({})", digest.short()))?;
            let now = match (moved, current_version) {
                (Some(true), Some(version)) => {
                    format!("moved to version {version}; to follow it, run: architect rebase {}", self.image)
                }
                (Some(_), _) => "unchanged".to_owned(),
                (None, _) => "unknown".to_owned(),
            };
            row(formatter, "Base tag", now)?;
        }
        if let Some(bundle) = &self.bundle {
            row(formatter, "Artifact", bundle.coordinates.as_deref().unwrap_or("given as a file"))?;
            bundle
                .checksums
                .iter()
                .try_for_each(|(algorithm, value)| row(formatter, "", format_args!("{algorithm}:{value}")))?;
        }
        self.upgrades.iter().try_for_each(|jar| row(formatter, "Upgraded", format_args!("{jar}, at {}", jar.path)))?;
        self.sbom.iter().try_for_each(|sbom| row(formatter, "SBOM", sbom))?;
        row(formatter, "Signature", &self.signature)?;
        write_notes(formatter, self.withdrawals.as_deref().unwrap_or_default())?;
        for (index, certificate) in self.certificates.iter().flatten().enumerate() {
            let (name, expires) = (certificate.name(), certificate.expires.as_deref().unwrap_or("at an unknown time"));
            row(formatter, if index == 0 { "Certificates" } else { "" }, format_args!("{name}, expires {expires}"))?;
        }
        for (index, InspectedLayer { name, digest, size }) in self.layers.iter().enumerate() {
            row(
                formatter,
                if index == 0 { "Layers" } else { "" },
                format_args!("{}  {:>10}  {name}", digest.short(), text::size(*size)),
            )?;
        }
        Ok(())
    }
}
