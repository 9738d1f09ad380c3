//! One image and its tags as text, after its plan in a dry run.

use std::fmt;

use super::rows::{joined, row};
use super::withdrawal::write_notes;
use crate::execute::ImageReport;
use crate::policy::publication::HeldTag;
use crate::store::Action;
use crate::support::digest::Hashed;
use crate::support::text;
use crate::tags::Tag;

fn write_plan(report: &ImageReport, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    for (path, text) in report.layers.iter().flat_map(|layer| &layer.generated) {
        writeln!(formatter, "==> {path} <==\n{}\n", text.trim_end().replace('\t', "    "))?;
    }
    for layer in &report.layers {
        let action = match layer.action {
            Action::Uploaded => "to upload",
            Action::Mounted => "to mount",
            Action::Present => "present",
        };
        writeln!(formatter, "Layer {} ({}, {}, {action})", layer.name, layer.digest.short(), text::size(layer.size))?;
        layer.files.iter().try_for_each(|file| writeln!(formatter, "  {file}"))?;
    }
    writeln!(formatter, "\nDry run: nothing was written.")
}

impl fmt::Display for ImageReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.dry_run {
            write_plan(self, formatter)?;
        }
        let (written, uploaded) =
            if self.dry_run { ("Tags to write", "To upload") } else { ("Tags written", "Uploaded") };
        row(formatter, "Image", &self.image)?;
        row(formatter, "Digest", &self.digest)?;
        row(
            formatter,
            written,
            if self.written_tags.is_empty() { "none".to_owned() } else { joined(&self.written_tags) },
        )?;
        let already: Vec<&Tag> = self.tags.iter().filter(|tag| !self.written_tags.contains(tag)).collect();
        if !already.is_empty() {
            row(formatter, "Already there", joined(already))?;
        }
        for HeldTag { tag, reason } in &self.held_tags {
            let heading = if self.dry_run { "To pass on" } else { "Passed on" };
            match self.tag_writes.iter().rfind(|write| write.tag == *tag) {
                Some(write) => row(formatter, heading, format_args!("{tag} to {}: {reason}", write.digest))?,
                None => row(formatter, "Tag held", format_args!("{tag}: {reason}"))?,
            }
        }
        self.upgrades.iter().try_for_each(|jar| row(formatter, "Upgraded", jar))?;
        write_notes(formatter, &self.withdrawals)?;
        self.start_check.found.lines().iter().try_for_each(|line| row(formatter, "CANNOT START", line))?;
        self.sbom.iter().try_for_each(|sbom| row(formatter, "SBOM", sbom))?;
        let signed = if self.dry_run { "To sign with" } else { "Signed with" };
        self.signed_by.iter().try_for_each(|key| row(formatter, signed, format_args!("the key {}", key.short())))?;
        if self.provenance {
            let state = match (self.signed_by.is_some(), self.dry_run) {
                (true, true) => "to sign",
                (true, false) => "signed",
                (false, true) => "to attach, not signed",
                (false, false) => "not signed",
            };
            row(formatter, "Provenance", state)?;
        }
        if self.is_local {
            return row(formatter, "Size", text::size(self.layers.iter().map(|layer| layer.size).sum()));
        }
        let count = self.layers.iter().filter(|layer| layer.action == Action::Uploaded).count();
        row(
            formatter,
            uploaded,
            format_args!("{} in {count} of {} layers", text::size(self.uploaded_bytes), self.layers.len()),
        )
    }
}
