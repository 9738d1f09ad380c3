//! What a base holds, as text.

use std::fmt;

use super::rows::{joined, row};
use crate::commands::check_base::{BaseReport, PlatformReport, RuntimeReport};

impl fmt::Display for BaseReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        row(formatter, "Base", format_args!("{}, version {}", self.image, self.version))?;
        row(formatter, "Digest", &self.digest)?;
        self.attached.iter().try_for_each(|document| row(formatter, "Attached", document))?;
        self.platforms.iter().try_for_each(|platform| write!(formatter, "\n{platform}"))
    }
}

impl fmt::Display for PlatformReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        row(formatter, "Platform", &self.platform)?;
        if let Some(why) = &self.unreadable {
            return row(formatter, "Unreadable", why);
        }
        let or_none = |list: String| if list.is_empty() { "none".to_owned() } else { list };
        row(
            formatter,
            "Tools",
            or_none(joined(self.tools.iter().filter(|(_, place)| place.is_some()).map(|(tool, _)| tool))),
        )?;
        for (heading, runtime) in [("Java", &self.java), ("nginx", &self.nginx), ("Node", &self.node)] {
            row(formatter, heading, runtime.as_ref().map_or("none".to_owned(), RuntimeReport::to_string))?;
        }
        let user = self.user.as_ref().map(|user| match user.uid.filter(|uid| uid.to_string() != user.name) {
            Some(uid) => format!("{} ({uid})", user.name),
            None => user.name.clone(),
        });
        row(formatter, "User", user.as_deref().unwrap_or("root"))?;
        row(formatter, "Can start", or_none(joined(&self.starts)))?;
        for (kind, messages) in &self.mismatches {
            // A backend needs all that a site needs.
            let is_said = |message: &&String| *kind == "nodejs" && self.mismatches["web"].contains(message);
            messages
                .iter()
                .filter(|message| !is_said(message))
                .try_for_each(|message| row(formatter, &format!("Not {kind}"), message))?;
        }
        self.advice.iter().try_for_each(|advice| row(formatter, "Advice", advice))
    }
}

impl fmt::Display for RuntimeReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&joined(
            [self.version.as_ref(), self.architecture.as_ref(), Some(&self.path)].into_iter().flatten(),
        ))
    }
}
