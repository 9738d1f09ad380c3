//! What a tag's new image owes to its old one: to be the same application, and to have all that the old one had.
//!
//! What can be made again is inherited. The lack of anything else is a refusal.

use std::rc::Rc;

use super::intent::{Droppable, Intent};
use super::snapshot::{Decision, Snapshot};
use super::trust::{self, Purpose};
use crate::image::Published;
use crate::image::attachment::Attachments;
use crate::support::error::{Error, input};
use crate::tags::{Tag, is_of_attachments};

/// The statements that a run makes about an image.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Attestations {
    pub provenance: bool,
    pub sbom: bool,
}

/// An image that is about to get tags.
pub struct Replacement<'a> {
    pub snapshot: &'a Snapshot<'a>,
    pub intent: &'a Intent<'a>,
    pub image: &'a Rc<Published>,
    /// The command of `--verify` has yet to run, and may sign it.
    pub may_get_signed: bool,
}

impl Replacement<'_> {
    /// `source` is the image that this one is a rebase of, to which it owes the same.
    pub fn check(&self, moving: &[Tag], source: Option<&Rc<Published>>) -> Decision<Attestations> {
        let mut replaced = Vec::new();
        for tag in moving {
            let old = self.snapshot.image(tag)?.filter(|old| old.top.digest != self.image.top.digest);
            replaced.extend(old.map(|old| (Some(tag), old)));
        }
        replaced.extend(source.map(|source| (None, source)));
        self.check_application(&replaced)?;
        self.check_withheld(moving)?;

        let choices = self.intent.choices;
        let mut attestations = Attestations { provenance: choices.provenance, sbom: choices.provenance };
        for (tag, old) in replaced {
            let had = self.snapshot.attachments(old)?;
            let holder = tag.map_or("the image".to_owned(), |tag| format!("the image that {tag} names"));
            if had.is_signed && !choices.drops(Droppable::Signature) {
                self.check_signature(&holder, tag, old, had)?;
            }
            if had.has_sbom && !choices.drops(Droppable::Sbom) && !self.has(|it| it.has_sbom)? {
                return Err(loss(&holder, "has an SBOM, and the new one has none", "Build with --sbom", "sbom").into());
            }
            let has_certificates = |image: &Published| image.record.as_ref().map(|record| record.trust.is_some());
            if (has_certificates(old), has_certificates(self.image)) == (Some(true), Some(false))
                && !choices.drops(Droppable::Certificates)
            {
                let what = "has added certificates, and the new one has none";
                return Err(loss(&holder, what, "Build with --trust-cert", "certificates").into());
            }
            attestations.provenance |= had.has_provenance && !choices.drops(Droppable::Provenance);
            attestations.sbom |= had.has_attested_sbom || attestations.provenance;
        }
        Ok(attestations)
    }

    fn has(&self, what: impl Fn(&Attachments) -> bool) -> Decision<bool> {
        let is_own = self.image.top.digest == self.intent.image.top.digest;
        Ok((is_own && what(&self.intent.brought)) || what(self.snapshot.attachments(self.image)?))
    }

    /// Where only new tags are written, `latest` says whose repository this is.
    fn check_application(&self, replaced: &[(Option<&Tag>, &Rc<Published>)]) -> Decision<()> {
        let artifact = |image: &Published| image.record.as_ref()?.bundle.artifact.clone();
        let Some(new) = artifact(self.image).filter(|_| !self.intent.choices.allows_rename) else { return Ok(()) };
        let latest = Tag::latest();
        let mut others = Vec::from_iter(replaced.iter().filter_map(|(tag, image)| Some(((*tag)?, artifact(image)?))));
        if others.is_empty() && self.intent.goal.claim().is_some() {
            others.extend(self.snapshot.listed_image(&latest)?.and_then(|image| Some((&latest, artifact(image)?))));
        }
        match others.into_iter().find(|(_, old)| !old.eq_ignore_ascii_case(&new)) {
            None => Ok(()),
            Some((tag, old)) => Err(input!(
                "{tag} names the application {old}, and this image is {new}. Check the repository's name, or if the \
                 application has a new name, give --allow-rename. No tag was written."
            )
            .into()),
        }
    }

    fn check_signature(&self, holder: &str, tag: Option<&Tag>, old: &Rc<Published>, had: &Attachments) -> Decision<()> {
        if self.snapshot.keys.signs {
            // A cluster that knows only the other key would refuse the new image.
            let other_key = |failure| {
                let remedy = "Check the key. To change it, give the old one's public half with --source-key";
                loss(holder, &format!("is not known to be signed with this key: {failure}"), remedy, "signature")
            };
            return Ok(trust::judge(self.snapshot, old, Purpose::Source)?.map(drop).map_err(other_key)?);
        }
        if self.may_get_signed {
            return Ok(());
        }
        if !self.has(|it| it.is_signed)? {
            return Err(unsigned(holder, "is signed, and the new one is not").into());
        }
        // podman and CRI-O want a signature for the very name that they pull.
        let is_for_tag = |attachments: &Attachments, image: &Published| {
            tag.is_some_and(|tag| attachments.is_signed_as(&self.intent.repository, tag, &image.top.digest))
        };
        if is_for_tag(had, old) && !self.has(|it| is_for_tag(it, self.image))? {
            return Err(unsigned(holder, "is signed for that tag, and the new one is not").into());
        }
        Ok(())
    }

    /// An image that cannot be read is taken to be signed if any of the repository's is.
    fn check_withheld(&self, moving: &[Tag]) -> Decision<()> {
        let is_signature = |tag: &String| is_of_attachments(tag) && tag.ends_with(".sig");
        if let Some(tag) = moving.iter().find(|tag| self.snapshot.withheld(tag).is_some())
            && !(self.snapshot.keys.signs || self.may_get_signed || self.intent.choices.drops(Droppable::Signature))
            && self.snapshot.view()?.tags.iter().any(is_signature)
            && !self.has(|it| it.is_signed)?
        {
            let what = "is withheld, and may be signed like others here, while the new one is not";
            return Err(unsigned(&format!("the image that {tag} names"), what).into());
        }
        Ok(())
    }
}

fn unsigned(holder: &str, what: &str) -> Error {
    loss(holder, what, "Give --sign-key or SIGN_KEY", "signature")
}

fn loss(holder: &str, what: &str, remedy: &str, dropped: &str) -> Error {
    input!("{holder} {what}. {remedy}, or give that up with --drop {dropped}. No tag was written.")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::signature::write::payload;
    use crate::policy::Goal;
    use crate::policy::samples::*;
    use crate::support::digest::{Digest, Hashed};
    use serde_json::json;

    /// 1.0.0 has these attachments, and 1.0.1 is to follow it.
    fn after(attachments: Attachments) -> (Memory, trust::Trusted, trust::Trusted) {
        let old = image("1.0.0", 1);
        let mut memory = Memory::with(&[&old]);
        memory.attach(&old, attachments);
        (memory, old, image("1.0.1", 1))
    }

    fn signed() -> Attachments {
        Attachments { is_signed: true, ..Attachments::default() }
    }

    #[test]
    fn a_signed_tag_goes_only_to_a_signed_image_unless_that_is_given_up() {
        let (mut memory, _, new) = after(signed());
        assert_refused(memory.plan(&new, release(&new)), &["1.0 names is signed", "--sign-key", "--drop signature"]);
        memory.choices.dropped = vec![Droppable::Signature];
        assert!(memory.plan(&new, release(&new)).is_ok());
        memory.choices.dropped.clear();
        memory.attach(&new, signed());
        assert!(memory.plan(&new, release(&new)).is_ok());
    }

    #[test]
    fn a_signature_for_the_tag_is_not_replaced_by_one_for_another_name() {
        let (mut memory, old, new) = after(signed());
        let payloads = vec![Digest::of(&payload(&format!("{REPOSITORY}:latest"), &old.top.digest))];
        memory.attach(&old, Attachments { payloads, ..signed() });
        memory.attach(&new, signed());
        assert_refused(memory.plan(&new, release(&new)), &["latest names is signed for that tag"]);
    }

    #[test]
    fn another_key_takes_no_tag_from_a_signed_image() {
        let (mut memory, old, new) = after(signed());
        memory.sign(&[]);
        assert_refused(memory.plan(&new, release(&new)), &["not known to be signed with this key", "--source-key"]);
        memory.sign(&[&old]);
        assert!(memory.plan(&new, release(&new)).is_ok());
    }

    #[test]
    fn a_withheld_image_counts_as_signed_where_others_are() {
        let (mut memory, old, new) = after(Attachments::default());
        memory.withheld.insert(Tag::latest());
        assert!(memory.plan(&new, release(&new)).is_ok());
        memory.set("sha256-ab.sig", &old);
        assert_refused(memory.plan(&new, release(&new)), &["latest names is withheld", "--drop signature"]);
    }

    #[test]
    fn provenance_is_inherited_also_by_a_rebase_that_moves_no_tag() {
        let (mut memory, old, new) = after(Attachments { has_provenance: true, ..Attachments::default() });
        let both = Attestations { provenance: true, sbom: true };
        assert_eq!(memory.plan(&new, release(&new)).unwrap().attestations, both);
        memory.tags.retain(|tag, _| tag.looks_like_aurora_version());
        let rebased = image("1.0.0", 2);
        assert_eq!(memory.plan(&rebased, rebase(&old, &rebased, &[])).unwrap().attestations, both);
        memory.choices.dropped = vec![Droppable::Provenance];
        assert_eq!(memory.plan(&rebased, rebase(&old, &rebased, &[])).unwrap().attestations, Attestations::default());
    }

    #[test]
    fn an_sbom_or_added_certificates_are_not_lost() {
        let (mut memory, _, new) = after(Attachments { has_sbom: true, ..Attachments::default() });
        assert_refused(memory.plan(&new, release(&new)), &["has an SBOM", "--sbom", "--drop sbom"]);
        memory = Memory::with(&[&edited("1.0.0", 1, |record| record["trust"] = json!(digest("ca")))]);
        assert_refused(
            memory.plan(&new, release(&new)),
            &["added certificates", "--trust-cert", "--drop certificates"],
        );
        memory.choices.dropped = vec![Droppable::Certificates];
        assert!(memory.plan(&new, release(&new)).is_ok());
    }

    #[test]
    fn another_application_gets_no_tag_even_one_that_is_free() {
        let named =
            |version, name: Option<&str>| edited(version, 1, |record| record["bundle"]["artifact"] = json!(name));
        let mut memory = Memory::with(&[&image("2.0.0", 1)]);
        for billing in ["1.0.0", "3.0.0", "x-SNAPSHOT"].map(|version| named(version, Some("billing"))) {
            let goal = Goal::Promotion(record(&billing).claim());
            assert_refused(memory.plan(&billing, goal), &["application orders", "is billing", "--allow-rename"]);
        }
        let (nameless, renamed) = (named("3.0.0", None), named("3.0.0", Some("order-service")));
        assert!(memory.plan(&nameless, release(&nameless)).is_ok());
        memory.choices.allows_rename = true;
        memory.publish(&renamed);

        // The old line goes on under its old name.
        memory.choices.allows_rename = false;
        let fix = image("2.0.1", 1);
        assert!(memory.plan(&fix, release(&fix)).is_ok());
    }
}
