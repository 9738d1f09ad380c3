//! What a tag's new image owes to its old one: to be the same application, and to have all that the old one had.
//!
//! What can be made again is inherited. The lack of anything else is a refusal.

use std::rc::Rc;

use clap::ValueEnum;

use super::intent::{Choices, Droppable, Goal, Intent};
use super::snapshot::{Decision, Snapshot};
use super::upgrades;
use crate::image::attachment::Attachments;
use crate::image::{Platform, Published};
use crate::plan::trust::Certificate;
use crate::support::error::{Error, Result, input};
use crate::tags::{Tag, is_of_attachments};

const SIGN: &str = "Give --sign-key or SIGN_KEY";
/// How many AuroraVersions are asked whose repository this is.
const SAMPLED_BUILDS: usize = 4;

/// What the old image has and the new one lacks, and the remedy.
type Lack = (String, &'static str);

struct Loss<'a> {
    /// `None` for the source of a rebase or a promotion.
    tag: Option<&'a Tag>,
    what: String,
    remedy: &'static str,
    dropped: Droppable,
}

/// The statements that a run makes about an image.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Attestations {
    pub provenance: bool,
    pub sbom: bool,
}

/// An image that is about to get tags.
pub struct Replacement<'a> {
    pub snapshot: &'a Snapshot<'a>,
    /// What signatures call the repository.
    pub repository: &'a str,
    pub choices: &'a Choices,
    /// `None` in a rollback, which brings no image of its own.
    pub intent: Option<&'a Intent<'a>>,
    pub image: &'a Rc<Published>,
    /// The run attaches a trusted SBOM to `image`, which it never does to a successor.
    pub gets_trusted_sbom: bool,
    /// The command of `--verify` has yet to run, and may sign it or attach to it.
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

        let choices = self.choices;
        let mut attestations = Attestations { provenance: choices.provenance, sbom: choices.provenance };
        let mut losses = Vec::from_iter(self.loss_of_withheld(moving)?);
        let left_behind =
            self.intent.and_then(|it| loss_of_unlisted(&it.brought)).filter(|_| !choices.drops(Droppable::Unlisted));
        losses.extend(left_behind.map(|(what, remedy)| Loss { tag: None, what, remedy, dropped: Droppable::Unlisted }));
        for (tag, old) in replaced {
            let had = self.snapshot.attachments(old)?;
            for dropped in Droppable::value_variants().iter().copied().filter(|it| !choices.drops(*it)) {
                let loss = match dropped {
                    _ if losses.iter().any(|loss| loss.dropped == dropped) => None,
                    Droppable::Certificates => self.loss_of_certificates(old)?,
                    Droppable::Platforms => loss_of_platforms(old, self.image)?,
                    Droppable::Upgrades => self.loss_of_upgrades(old),
                    Droppable::Unlisted => loss_of_unlisted(had),
                    _ if self.may_get_signed => None,
                    Droppable::Signature => self.loss_of_signature(tag, old, had)?,
                    Droppable::Provenance => {
                        self.loss_of_attestation(had, "provenance", |it| it.has_attested_provenance)?
                    }
                    Droppable::Sbom => self.loss_of_sbom(had)?,
                };
                losses.extend(loss.map(|(what, remedy)| Loss { tag, what, remedy, dropped }));
            }
            attestations.provenance |= had.has_provenance && !choices.drops(Droppable::Provenance);
            attestations.sbom |= had.has_attested_sbom || attestations.provenance;
        }
        if losses.is_empty() { Ok(attestations) } else { Err(refusal(&losses).into()) }
    }

    fn has(&self, what: impl Fn(&Attachments) -> bool) -> Decision<bool> {
        let own = self.intent.filter(|intent| intent.image.top.digest == self.image.top.digest);
        Ok(own.is_some_and(|intent| what(&intent.brought)) || what(self.snapshot.attachments(self.image)?))
    }

    fn check_application(&self, replaced: &[(Option<&Tag>, &Rc<Published>)]) -> Decision<()> {
        let Some(new) = artifact(self.image).filter(|_| !self.choices.allows_rename) else { return Ok(()) };
        let named = replaced.iter().filter_map(|(tag, image)| Some(((*tag)?.clone(), artifact(image)?)));
        let mut others = Vec::from_iter(named);
        if others.is_empty() && self.intent.is_some_and(|intent| intent.goal.claim().is_some()) {
            others.extend(self.owner_of_repository(new)?);
        }
        match others.into_iter().find(|(_, old)| !old.eq_ignore_ascii_case(new)) {
            None => Ok(()),
            Some((tag, old)) => Err(input!(
                "{tag} names the application {old}, and this image is {new}. Check the repository's name, or if the \
                 application has a new name, give --allow-rename. No tag was written."
            )
            .into()),
        }
    }

    /// Where only new tags are written, `latest` says whose repository this is. Without it, a few AuroraVersions do, and
    /// one of `application` is enough.
    fn owner_of_repository(&self, application: &str) -> Decision<Option<(Tag, &str)>> {
        if let Some(latest) = self.snapshot.listed_image(&Tag::latest())? {
            return Ok(artifact(latest).map(|name| (Tag::latest(), name)));
        }
        let tags = self.snapshot.some_tags()?.iter().rev().filter_map(|tag| Tag::parse(tag).ok());
        let mut owner = None;
        for tag in tags.filter(Tag::looks_like_aurora_version).take(SAMPLED_BUILDS) {
            match self.snapshot.image(&tag)?.and_then(|image| artifact(image)) {
                Some(name) if name.eq_ignore_ascii_case(application) => return Ok(None),
                name => owner = owner.or(name.map(|name| (tag, name))),
            }
        }
        Ok(owner)
    }

    fn loss_of_signature(&self, tag: Option<&Tag>, old: &Published, had: &Attachments) -> Decision<Option<Lack>> {
        let unsigned = |what: &str| Ok(Some((what.to_owned(), SIGN)));
        if !self.snapshot.keys.signs {
            if had.is_signed && !self.has(|it| it.is_signed)? {
                return unsigned("is signed, and the new one is not");
            }
            if had.has_known_signer && !self.has(|it| it.has_known_signer)? {
                return unsigned("is signed with the --source-key, and the new one is not");
            }
            // podman and CRI-O want a signature for the very name that they pull.
            let is_for_tag = |attachments: &Attachments, image: &Published| {
                tag.is_some_and(|tag| attachments.is_signed_as(self.repository, tag, &image.top.digest))
            };
            if is_for_tag(had, old) && !self.has(|it| is_for_tag(it, self.image))? {
                return unsigned("is signed for that tag, and the new one is not");
            }
        }
        // A cluster that asks for the other key would refuse the new image.
        let is_lost = had.has_other_signer && !self.has(|it| it.has_other_signer)?;
        let remedy = "Check the key, or have --verify sign. To change the key, give the old one with --source-key";
        Ok(is_lost.then(|| ("is signed by another key, and the new one is not".to_owned(), remedy)))
    }

    /// Without a key, the run can make the statement but cannot sign it.
    fn loss_of_attestation(
        &self,
        had: &Attachments,
        of: &str,
        has: fn(&Attachments) -> bool,
    ) -> Decision<Option<Lack>> {
        let is_settled = self.snapshot.keys.signs || self.choices.drops(Droppable::Signature);
        let is_lost = has(had) && !is_settled && !self.has(has)?;
        let what = format!("has a signed attestation of its {of}, and the new one has none");
        Ok(is_lost.then_some((what, "Give --sign-key, or have --verify attest it")))
    }

    /// A new release has what its project asks for. A rollback brings an old image back, so it could undo a fix.
    fn loss_of_upgrades(&self, old: &Published) -> Option<Lack> {
        let lack = |jar, remedy| (format!("has {jar}, and the new one does not"), remedy);
        let own = upgrades::lacked(old, self.image).map(|jar| lack(jar, "Run the build again, which keeps it"));
        let other = upgrades::lacked_by_library(old, self.image).filter(|_| self.intent.is_none());
        own.or(other.map(|jar| lack(jar, "Rebase the new one with --upgrade first")))
    }

    fn loss_of_sbom(&self, had: &Attachments) -> Decision<Option<Lack>> {
        if had.has_sbom && !self.has(|it| it.has_sbom)? {
            let what = "has an SBOM, and the new one has none".to_owned();
            return Ok(Some((what, "Build with --sbom, or have --verify attach one")));
        }
        let is_trusted =
            self.gets_trusted_sbom || self.image.record.as_ref().is_some_and(|record| record.sbom().is_some());
        if self.snapshot.keys.signs && !is_trusted && had.has_attested_sbom && !self.has(|it| it.has_attested_sbom)? {
            let what = "has an attested SBOM, and the new one's was attached later and may be anyone's".to_owned();
            return Ok(Some((what, "Build with --sbom and --sign-key, or have --verify attest it")));
        }
        self.loss_of_attestation(had, "SBOM", |it| it.has_attested_sbom)
    }

    fn loss_of_certificates(&self, old: &Rc<Published>) -> Decision<Option<Lack>> {
        let lack = |what: String| (what, "Build with --trust-cert");
        let Some((had, has)) = old.record.as_ref().zip(self.image.record.as_ref()) else { return Ok(None) };
        match (&had.trust, &has.trust) {
            (Some(_), None) => Ok(Some(lack("has added certificates, and the new one has none".to_owned()))),
            // A refresh with other certificates is the way to replace them.
            (Some(had), Some(has))
                if had != has && !matches!(self.intent, Some(Intent { goal: Goal::Rebase { .. }, .. })) =>
            {
                let own = self.intent.and_then(|it| it.certificates.as_ref()).filter(|own| own.fingerprint() == *has);
                let new = own.map_or_else(|| self.snapshot.certificates(self.image), Ok)?;
                let lost = self.snapshot.certificates(old)?.without(new).certificates();
                let name = lost.first().map(Certificate::name);
                Ok(name.map(|name| lack(format!("has added certificates that the new one lacks, such as {name}"))))
            }
            _ => Ok(None),
        }
    }

    /// An image that cannot be read is taken to be signed if any of the repository's is.
    fn loss_of_withheld<'t>(&self, moving: &'t [Tag]) -> Decision<Option<Loss<'t>>> {
        let is_signature = |tag: &String| is_of_attachments(tag) && tag.ends_with(".sig");
        let tag = moving.iter().find(|tag| self.snapshot.withheld(tag).is_some());
        let is_lost = tag.is_some()
            && !(self.snapshot.keys.signs || self.may_get_signed || self.choices.drops(Droppable::Signature))
            && self.snapshot.view()?.tags.iter().any(is_signature)
            && !self.has(|it| it.is_signed)?;
        let what = "is withheld, and may be signed like others here, while the new one is not".to_owned();
        Ok(is_lost.then_some(Loss { tag, what, remedy: SIGN, dropped: Droppable::Signature }))
    }
}

fn artifact(image: &Published) -> Option<&str> {
    image.record.as_ref()?.bundle.artifact.as_deref()
}

fn loss_of_platforms(old: &Published, new: &Published) -> Result<Option<Lack>> {
    let has = new.platforms()?;
    // An image that names no variant runs on every one.
    let is_served = |had: &Platform| has.contains(had) || has.contains(&Platform { variant: None, ..had.clone() });
    // `--platform all` of an earlier Architect took a base's Windows images too, and those never ran.
    let lost = old.platforms()?.into_iter().find(|had| !is_served(had) && (had.is_linux() || old.record.is_none()));
    Ok(lost.map(|lost| (format!("runs on {lost}, and the new one does not"), "Build with --platform")))
}

/// What cannot be listed cannot be kept.
fn loss_of_unlisted(attachments: &Attachments) -> Option<Lack> {
    let what = format!("may have a signature or an SBOM that is not listed: {}", attachments.unlisted.as_ref()?);
    Some((what, "Let the login list referrers"))
}

fn refusal(losses: &[Loss<'_>]) -> Error {
    let sentences = losses.iter().enumerate().map(|(index, Loss { tag, what, remedy, dropped })| {
        let article = if index == 0 { "the" } else { "The" };
        let holder = tag.map(|tag| format!(" that {tag} names")).unwrap_or_default();
        let dropped = format!("{dropped:?}").to_lowercase();
        format!("{article} image{holder} {what}. {remedy}, or give that up with --drop {dropped}. ")
    });
    input!("{}No tag was written.", String::from_iter(sentences))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::Manifest;
    use crate::image::signature::write::payload;
    use crate::policy::Trusted;
    use crate::policy::samples::*;
    use crate::policy::successor::Succession;
    use crate::support::digest::{Digest, Hashed};
    use oci_spec::image::MediaType;
    use serde_json::json;

    /// 1.0.0 has these attachments, and 1.0.1 is to follow it.
    fn after(attachments: Attachments) -> (Memory, Trusted, Trusted) {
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
        let payloads = vec![Digest::of(&payload(REPOSITORY, &Tag::latest(), &old.top.digest))];
        memory.attach(&old, Attachments { payloads, ..signed() });
        memory.attach(&new, signed());
        assert_refused(memory.plan(&new, release(&new)), &["latest names is signed for that tag"]);
    }

    #[test]
    fn a_key_stands_in_for_no_other_signer() {
        for has_known_signer in [false, true] {
            let (mut memory, old, new) = after(Attachments { has_other_signer: true, has_known_signer, ..signed() });
            memory.sign(&[&old]);
            assert_refused(memory.plan(&new, release(&new)), &["signed by another key", "--source-key"]);
            memory.attach(&new, Attachments { has_other_signer: true, ..signed() });
            assert!(memory.plan(&new, release(&new)).is_ok());
        }
        let (mut memory, _, new) = after(signed());
        memory.sign(&[]);
        assert!(memory.plan(&new, release(&new)).is_ok(), "a signature from another repository is owed nothing");
    }

    #[test]
    fn a_key_keeps_the_attestation_only_of_an_sbom_that_it_trusts() {
        let (mut memory, old, new) = after(Attachments { has_sbom: true, has_attested_sbom: true, ..signed() });
        memory.sign(&[&old]);
        memory.attach(&new, Attachments { has_sbom: true, ..Attachments::default() });
        assert_refused(memory.plan(&new, release(&new)), &["attested SBOM", "may be anyone's", "--drop sbom"]);
        let trusted = Intent { has_trusted_sbom: true, ..intent(&new, release(&new), &memory.choices) };
        let plan = memory.evaluate(|snapshot| crate::policy::publication::plan(snapshot, &trusted, false));
        assert!(plan.unwrap().attestations.sbom);
    }

    #[test]
    fn the_sbom_of_a_run_says_nothing_of_its_successor() {
        let (mut memory, own, higher) = after(Attachments { has_sbom: true, has_attested_sbom: true, ..signed() });
        memory.sign(&[&own, &higher]);
        memory.attach(&higher, Attachments { has_sbom: true, ..signed() });
        let intent = Intent { has_trusted_sbom: true, ..intent(&own, release(&own), &memory.choices) };
        let terms = (REPOSITORY, &memory.choices, Some(&intent));
        let write = memory.evaluate(|it| Succession::checked(it, terms, &Tag::latest(), &higher, String::new()));
        assert_refused(write, &["attested SBOM", "may be anyone's"]);
    }

    #[test]
    fn all_losses_are_named_at_once() {
        let old = edited("1.0.0", 1, |record| record["platforms"] = json!(["linux/amd64/v2", "linux/arm64"]));
        let (mut memory, new) = (Memory::with(&[&old]), image("1.0.1", 1));
        memory.attach(&old, Attachments { has_attested_provenance: true, has_sbom: true, ..signed() });
        let words = ["--drop signature", "attestation of its provenance", "--drop sbom", "runs on linux/arm64"];
        assert_refused(memory.plan(&new, release(&new)), &words);
        memory.choices.dropped = vec![Droppable::Signature, Droppable::Sbom, Droppable::Platforms];
        assert!(memory.plan(&new, release(&new)).is_ok());
    }

    #[test]
    fn another_tools_platforms_are_kept_too() {
        let new = image("1.0.1", 1);
        let lost = |architecture: &str, variant: &str| {
            let platform = json!({"os": "linux", "architecture": architecture, "variant": variant});
            let entry =
                json!({"mediaType": MediaType::ImageManifest, "digest": digest(0), "size": 1, "platform": platform});
            let index = Manifest::from_json(&MediaType::ImageIndex, json!({"manifests": [entry]}));
            loss_of_platforms(&Published::new(index, None), &new).unwrap().map(|(what, _)| what)
        };
        assert!(lost("arm64", "v8").unwrap().contains("runs on linux/arm64,"));
        assert_eq!(lost("amd64", "v2"), None);
    }

    #[test]
    fn a_repository_without_latest_has_an_owner_too() {
        let memory = Memory::with(&[&image("a-SNAPSHOT", 1)]);
        let billing = edited("b-SNAPSHOT", 1, |record| record["bundle"]["artifact"] = json!("billing"));
        assert_refused(memory.plan(&billing, release(&billing)), &["application orders", "is billing"]);
        let orders = image("b-SNAPSHOT", 1);
        assert!(memory.plan(&orders, release(&orders)).is_ok());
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
