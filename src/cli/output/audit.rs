//! What `audit` prints: each vulnerability with its libraries and images, then the bases, and what to do next.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use super::rows::{joined, table};
use super::search::{counted, doubt, write_coverage};
use crate::commands::audit::{AffectedLibrary, AuditReport, AuditedBase, Occurrence, Remedy, Vulnerability};
use crate::input::advisories::Damaged;
use crate::support::words;

impl fmt::Display for AuditReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.advisories.iter().try_for_each(|vulnerability| writeln!(formatter, "{vulnerability}"))?;
        if !self.bases.is_empty() {
            let rows = Vec::from_iter(self.bases.iter().map(row));
            table(formatter, ["BASE", "VERSION", "JAVA", "AGE", "IMAGES", "DIGEST"], &rows)?;
            writeln!(formatter)?;
        }
        if !self.upgrades.is_empty() {
            writeln!(formatter, "To mend what needs no new build, give these to `architect rebase`:")?;
            // An advisory's text is no code, though this line may be pasted into a shell.
            self.upgrades
                .iter()
                .try_for_each(|it| writeln!(formatter, "  --upgrade {}", words::join(std::slice::from_ref(it))))?;
            writeln!(formatter)?;
        }
        for Damaged { path, error } in &self.read.damaged_advisories {
            writeln!(formatter, "Advisory not read: {path}: {error}")?;
        }
        for name in &self.read.unaudited {
            writeln!(
                formatter,
                "Not audited: the libraries from {name}, since no advisory is about {name}. Give its zip too."
            )?;
        }
        let occurrences = self.open().flat_map(|it| &it.libraries).flat_map(|library| library.images.iter());
        let (open, images) =
            (self.open().count(), HashSet::<_>::from_iter(occurrences.map(|it| Arc::as_ptr(&it.place))));
        let found = format!(
            "{} in {}, and {} accepted, of {} read",
            counted(open, ["vulnerability", "vulnerabilities"]),
            counted(images.len(), ["image", "images"]),
            self.advisories.len() - open,
            counted(self.read.advisories_read as usize, ["advisory", "advisories"])
        );
        write_coverage(formatter, &self.coverage, &found)
    }
}

impl fmt::Display for Vulnerability {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = joined([&self.id].into_iter().chain(self.cves.iter().filter(|cve| **cve != self.id)));
        let severity = self.severity.map_or("severity unknown".to_owned(), |it| format!("{it:?}").to_lowercase());
        let heading = format!("{names}  {severity}  {:.200}", self.summary.as_deref().unwrap_or_default());
        writeln!(formatter, "{}", heading.replace('\n', " ").trim_end())?;
        self.accepted.iter().try_for_each(|reason| writeln!(formatter, "  Accepted: {}", reason.replace('\n', " ")))?;
        for library @ AffectedLibrary { package, version, fixed, remedy, images, .. } in &self.libraries {
            let (version, fixed) =
                (version.as_deref().unwrap_or("of unknown version"), fixed.as_deref().unwrap_or_default());
            let remedy = match remedy {
                None => "no version has a fix".to_owned(),
                Some(Remedy::Upgrade) => format!("fixed in {fixed}, which --upgrade can bring"),
                Some(Remedy::Build) => format!("fixed in {fixed}, which needs a new build"),
                Some(Remedy::Base) => format!("fixed in {fixed}, which needs a new base"),
            };
            writeln!(formatter, "  {package} {version}{}: {remedy}", doubt(library.doubt))?;
            images.iter().try_for_each(|Occurrence { place, library, .. }| {
                writeln!(formatter, "    {place}  {}", library.path)
            })?;
        }
        Ok(())
    }
}

fn row(AuditedBase { name, version, digest, java, age_days, images, .. }: &AuditedBase) -> [String; 6] {
    let java = if java.is_empty() { "-".to_owned() } else { joined(java) };
    let age = age_days.map_or("-".to_owned(), |days| counted(days.max(0) as usize, ["day", "days"]));
    [name.clone(), version.clone(), java, age, images.to_string(), digest.to_string()]
}
