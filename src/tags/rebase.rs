//! Decides a rebase's tags: it changes the base under a tag, and nothing else.
//!
//! So a tag moves only if it names the same build already. No version is compared, and no clock.

use std::collections::HashSet;

use super::claim::{Claim, tags_of};
use super::lookalikes::Lookalikes;
use super::role::{ExtraTags, Role};
use super::summary::ImageSummary;
use super::tag::{Tag, names_no_image};
use super::version::AppVersion;
use super::view::{Named, Need, Verdict, View};
use super::{earlier, rules};
use crate::support::digest::Digest;

#[derive(Clone)]
pub struct Rebase {
    /// The image that the user named.
    pub old: ImageSummary,
    /// The name of the new base, and the digest that it stands for in this run.
    pub base_name: String,
    pub base_digest: Digest,
    /// The user gave that digest, so it holds wherever the base tag is.
    pub exact: bool,
    /// The build that the image becomes, where Architect's own files are made anew, its archive is dropped or its jars change.
    pub refreshed: Option<Digest>,
    /// Custom tags that the user asked to have moved.
    pub custom_tags: Vec<Tag>,
}

impl Rebase {
    /// Every tag that may move.
    pub fn tags(&self) -> Vec<Tag> {
        let mut tags = self.own_tags();
        for tag in &self.custom_tags {
            if !tags.contains(tag) {
                tags.push(tag.clone());
            }
        }
        tags
    }

    pub fn own_tags(&self) -> Vec<Tag> {
        self.old.own_tags()
    }

    /// Whether `tag` goes to the rebased image `new`. `None` for a tag that is no concern of this rebase.
    pub fn decide(&self, new: &ImageSummary, tag: &Tag, view: &View<'_>) -> Result<Option<Verdict>, Need> {
        let current = match view.named(tag)? {
            Named::Nothing => return Ok(None),
            Named::Withheld => return Ok(Some(Verdict::Hold("the registry withholds its image".to_owned()))),
            Named::Image(current) if current.digest == new.digest => return Ok(Some(Verdict::AlreadyThere)),
            Named::Image(current) => current,
        };
        let reason = match (&current.version, &current.base_name) {
            (version, _) if *version != self.old.version => {
                let named = version.as_ref().map_or("another tool's image".to_owned(), AppVersion::to_string);
                return Ok(self.old.role_of(tag).map(|_| Verdict::Hold(format!("it names {named}"))));
            }
            _ if !self.is_same_build(current) => "it names another build of the same version".to_owned(),
            (_, Some(base)) if !self.covers_base(current) => format!("it names the same version on the base {base}"),
            _ if new.build.as_ref() != self.refreshed.as_ref().or(self.old.build.as_ref()) => {
                "its AuroraVersion on the new base is taken by another build, such as one with other labels".to_owned()
            }
            _ if self.has_fresher_base(current, view)? => {
                "its base tag has moved again during this run, and it is on that newer base".to_owned()
            }
            _ => return Ok(Some(Verdict::Write)),
        };
        Ok(Some(Verdict::Hold(reason)))
    }

    /// A tag whose image would have the same AuroraVersion after its own rebase, but is another build, such as one with
    /// other certificates. If the named image took that AuroraVersion, the one in use could never be patched.
    pub fn superseding_tag(&self, view: &View<'_>) -> Result<Option<Tag>, Need> {
        let mut found = None;
        for tag in self.own_tags() {
            let Some(image) = view.image(&tag)?.filter(|image| self.covers_base(image)) else { continue };
            if self.is_same_build(image) {
                return Ok(None);
            }
            let gets_same_builder = self.refreshed.is_some() || image.builder_version == self.old.builder_version;
            let gets_same_builder = gets_same_builder && image.upgrades == self.old.upgrades;
            if image.version == self.old.version && gets_same_builder {
                found.get_or_insert(tag);
            }
        }
        Ok(found)
    }

    /// The tag of a release that was published during this run, and that takes `tag` over from the image `placed`.
    ///
    /// `before` lists the tags that were there when this rebase began, and the AuroraVersions that this run makes. A higher release
    /// among them takes nothing, since someone may have moved `tag` back from it on purpose.
    pub fn successor(
        &self,
        before: &[String],
        placed: &[Digest],
        tag: &Tag,
        view: &View<'_>,
    ) -> Result<Option<Tag>, Need> {
        let known: HashSet<&String> = before.iter().collect();
        let is_new = |listed: &&String| !known.contains(listed) && !names_no_image(listed);
        // Sorted, a release's own tag comes before its AuroraVersions.
        let mut new: Vec<Tag> = view.tags.iter().filter(is_new).filter_map(|tag| Tag::parse(tag).ok()).collect();
        new.sort();
        if new.is_empty() {
            return Ok(None);
        }
        let Some(current) = view.image(tag)?.filter(|current| Some(&current.digest) == placed.last()) else {
            return Ok(None);
        };
        for evidence in new {
            let Some(image) = view.image(&evidence)?.filter(|image| !placed.contains(&image.digest)) else { continue };
            let (Some(version), Some(role)) = (&image.version, image.role_of(tag)) else { continue };
            let has_won_already = placed.len() > 1 && image.version == current.version;
            let is_withdrawn = view.withdrawals.has_base_of(image) || view.withdrawals.has_release(version);
            if has_won_already || is_withdrawn || !self.is_new_build(image, &evidence, before, view)? {
                continue;
            }
            let claim = Claim {
                version: version.clone(),
                extra_tags: image.extra_tags.clone(),
                latest_for_snapshot: image.latest_for_snapshot,
                checksum_tag: image.checksum_tag.clone(),
                base_name: image.base_name.clone().unwrap_or_else(|| self.base_name.clone()),
                base_digest: image.base_digest.clone().unwrap_or_else(|| self.base_digest.clone()),
                overwrite: false,
                custom_tags: Vec::new(),
                source: None,
            };
            if rules::decide(&claim, image, role, tag, view)? == Verdict::Write {
                return Ok(Some(evidence));
            }
        }
        Ok(None)
    }

    /// Whether the new tag `evidence` comes from a build or a promotion, and not from another rebase or a candidate.
    fn is_new_build(
        &self,
        image: &ImageSummary,
        evidence: &Tag,
        before: &[String],
        view: &View<'_>,
    ) -> Result<bool, Need> {
        // A rebase creates no tag but an AuroraVersion.
        if image.role_of(evidence).is_some() {
            return Ok(true);
        }
        let Some(version) = image.version.as_ref().filter(|_| image.aurora_version.as_ref() == Some(evidence)) else {
            return Ok(false);
        };
        let is_own_version = image.version == self.old.version;
        let own_tags = tags_of(version, &ExtraTags::default(), false).unwrap_or_default();
        let was_listed = |(role, tag): &(Role, Tag)| *role == Role::Patch && before.iter().any(|it| it == tag.as_str());
        if !is_own_version && own_tags.iter().any(was_listed) {
            return Ok(false);
        }
        let mut lookalikes = Lookalikes::default();
        for tag in earlier::builds_of(version, before) {
            let earlier = if lookalikes.holds(&tag, version) { None } else { view.image(&tag)? };
            earlier.inspect(|earlier| lookalikes.learn(&tag, version, earlier));
            let Some(earlier) = earlier.filter(|earlier| earlier.aurora_version.as_ref() == Some(&tag)) else {
                continue;
            };
            if !is_own_version {
                return Ok(false);
            }
            if (&earlier.build, &earlier.base_name) == (&image.build, &image.base_name) {
                return Ok(self.is_same_build(image) && self.has_fresher_base(image, view)?);
            }
        }
        Ok(true)
    }

    fn is_same_build(&self, image: &ImageSummary) -> bool {
        image.build == self.old.build || (self.refreshed.is_some() && image.build == self.refreshed)
    }

    fn covers_base(&self, image: &ImageSummary) -> bool {
        image.base_name == self.old.base_name || image.base_name.as_ref() == Some(&self.base_name)
    }

    /// A fleet's run resolves each base once, and may last longer than the base tag stands still.
    fn has_fresher_base(&self, image: &ImageSummary, view: &View<'_>) -> Result<bool, Need> {
        let digest = image.base_digest.as_ref().filter(|digest| **digest != self.base_digest);
        let is_followed = image.base_name.as_ref() == Some(&self.base_name) && !view.withdrawals.has_base_of(image);
        if self.exact || digest.is_none() || !is_followed {
            return Ok(false);
        }
        Ok(view.base_tag(&self.base_name)? == digest)
    }
}
