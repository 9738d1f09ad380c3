//! Plans the tags of a build, a retag, a promotion or a rebase. A dry run prints this plan, and a run carries it out.

use std::rc::Rc;

use serde::Serialize;

use super::immutability;
use super::intent::{Droppable, Goal, Intent};
use super::replacement::{Attestations, Replacement};
use super::snapshot::{Decision, Snapshot};
use super::successor::{self, Progress, Succession, Successions};
use super::trust::{self, Purpose, Trusted};
use super::{upgrades, withdrawal};
use crate::image::{Published, RecordedBuild};
use crate::support::digest::Digest;
use crate::support::error::{Error, failed, input};
use crate::tags::{self, Role, Tag, Verdict};

pub struct Plan {
    pub image: Trusted,
    /// The AuroraVersion exists, and `image` is what it names.
    pub kept: bool,
    /// The names that will be on the image.
    pub tags: Vec<Tag>,
    pub held: Vec<HeldTag>,
    /// The tags to put on the image. Those of one step are written at once.
    pub steps: Vec<Vec<TagWrite>>,
    /// These follow the last step.
    pub successions: Successions,
    pub attestations: Attestations,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TagWrite {
    pub tag: Tag,
    pub digest: Digest,
    pub previous_digest: Option<Digest>,
}

#[derive(Clone, Debug, Serialize)]
pub struct HeldTag {
    pub tag: Tag,
    pub reason: String,
}

/// What a build's AuroraVersion names.
pub enum Existing {
    Absent,
    /// It is kept, and gets back the layers that it has lost.
    Trusted(Trusted),
    /// It is kept only if the build gives the very same image. The error is the verification failure.
    Untrusted(Rc<Published>, Error),
}

impl From<&Succession> for TagWrite {
    fn from(Succession { tag, image, previous_digest, .. }: &Succession) -> Self {
        Self { tag: tag.clone(), digest: image.top.digest.clone(), previous_digest: previous_digest.clone() }
    }
}

impl Existing {
    pub fn image(&self) -> Option<&Rc<Published>> {
        match self {
            Self::Absent => None,
            Self::Trusted(image) => Some(image),
            Self::Untrusted(image, _) => Some(image),
        }
    }
}

impl Plan {
    /// Whether every tag is where it should be.
    pub fn is_idle(&self) -> bool {
        self.steps.is_empty() && self.successions.writes.is_empty()
    }

    /// Where a run stands before its first write. `known` are the tags that are no news to it.
    pub fn progress(&self, intent: &Intent<'_>, known: Vec<String>) -> Progress {
        let tags = intent.goal.tags().unwrap_or_default();
        let placed = tags.into_iter().map(|tag| (tag, vec![self.image.clone()])).collect();
        Progress { placed, known, ..Progress::default() }
    }
}

/// Refuses what can be refused of a build before its image is made.
pub fn admit(snapshot: &Snapshot<'_>, wanted: &RecordedBuild, goal: &Goal) -> Decision<Existing> {
    // Even a temporary build must be fit for the tags that it is to get later.
    wanted.claim().tags()?;
    let custom_tags = match goal {
        Goal::Temporary(tags) => &tags[1..],
        _ => goal.claim().map_or(&[][..], |claim| &claim.custom_tags),
    };
    custom_tags.iter().try_for_each(|tag| immutability::check_custom(snapshot, tag, wanted))?;
    if let Goal::Temporary(tags) = goal {
        return immutability::check_temporary(snapshot, &tags[0], wanted).map(|()| Existing::Absent);
    }
    let Some(image) = immutability::existing_image(snapshot, wanted)? else { return Ok(Existing::Absent) };
    let judged = trust::judge(snapshot, image, Purpose::Release)?;
    Ok(judged.map_or_else(|failure| Existing::Untrusted(Rc::clone(image), failure), Existing::Trusted))
}

/// With `may_get_signed`, the command of `--verify` is still to run, and the plan is made again after it.
pub fn plan(snapshot: &Snapshot<'_>, intent: &Intent<'_>, may_get_signed: bool) -> Decision<Plan> {
    let kept = kept_image(snapshot, intent)?;
    let (is_kept, image) = (kept.is_some(), kept.unwrap_or_else(|| intent.image.clone()));
    let aurora = Some(&intent.wanted.aurora_version).filter(|_| !matches!(intent.goal, Goal::Temporary(_)));

    let (mut tags, mut held, mut moving) = (Vec::from_iter(aurora.cloned()), Vec::new(), Vec::new());
    let mut successions = Successions::default();
    for (tag, verdict) in verdicts(snapshot, intent, &image)? {
        let evidence = match (intent.goal.claim(), &verdict) {
            (Some(claim), Verdict::Write) => successor::overtaking_build(claim, &image, &tag, snapshot.view()?)?,
            (None, Verdict::Write) => None,
            // A run that was killed may have left the tag on something withdrawn.
            _ => withdrawal::fallback(&tag, snapshot.view()?)?,
        };
        match verdict {
            _ if successions.consider(snapshot, intent, &tag, evidence)? => {}
            Verdict::Hold(reason) => held.push(HeldTag { tag, reason }),
            Verdict::AlreadyThere => tags.push(tag),
            Verdict::Write => {
                tags.push(tag.clone());
                moving.push(tag);
            }
        }
    }

    let provenance = intent.choices.provenance;
    let mut attestations = Attestations { provenance, sbom: provenance };
    if !is_kept || !moving.is_empty() {
        // A promotion brings the layers along.
        if is_kept && !matches!(intent.goal, Goal::Promotion(_)) && !snapshot.is_complete(&image)? {
            return Err(failed!("it has lost some of its layers. Build it again.").into());
        }
        intent.start_check.guard(snapshot, &moving)?;
        let source = match &intent.goal {
            Goal::Rebase { source, .. } if source.top.digest != image.top.digest => Some(&**source),
            _ => None,
        };
        let gets_trusted_sbom = intent.has_trusted_sbom;
        let (repository, choices, intent) = (intent.repository.as_str(), intent.choices, Some(intent));
        attestations =
            Replacement { snapshot, repository, choices, intent, image: &image, gets_trusted_sbom, may_get_signed }
                .check(&moving, source)?;
    }

    let mut warnings = intent.start_check.warnings();
    warnings.extend(immutability::caveat(intent.wanted, &image).filter(|_| is_kept));
    let steps = in_order(snapshot, intent, &image, aurora.filter(|_| !is_kept), moving)?;
    Ok(Plan { image, kept: is_kept, tags, held, steps, successions, attestations, warnings })
}

/// What the AuroraVersion names already. That never changes, so it gets the tags in place of the run's own image.
fn kept_image(snapshot: &Snapshot<'_>, intent: &Intent<'_>) -> Decision<Option<Trusted>> {
    if matches!(intent.goal, Goal::Temporary(_)) {
        return Ok(None);
    }
    let aurora = &intent.wanted.aurora_version;
    let existing = immutability::existing_image(snapshot, intent.wanted)?;
    if let (Some(existing), Goal::Release(_)) = (existing, &intent.goal) {
        immutability::check_labels(intent.wanted, existing)?;
    }
    match existing {
        None => Ok(None),
        Some(existing) if existing.top.digest == intent.image.top.digest => Ok(Some(intent.image.clone())),
        Some(other) if matches!(intent.goal, Goal::Promotion(_)) => Err(input!(
            "{aurora} exists in the destination as {}, and an AuroraVersion never changes. Use that image, or build \
             this one again with a new builder version.",
            other.top.digest
        )
        .into()),
        Some(other) => {
            trust::require(snapshot, other, Purpose::Release, &format!("the image that {aurora} names already"))
                .map(Some)
        }
    }
}

fn verdicts(snapshot: &Snapshot<'_>, intent: &Intent<'_>, image: &Trusted) -> Decision<Vec<(Tag, Verdict)>> {
    let (new, mut all) = (image.summary(), Vec::new());
    match &intent.goal {
        Goal::Temporary(tags) => return Ok(tags.iter().map(|tag| (tag.clone(), Verdict::Write)).collect()),
        Goal::Rebase { rule, .. } => {
            for tag in rule.tags() {
                all.extend(rule.decide(&new, &tag, snapshot.view()?)?.map(|verdict| (tag, verdict)));
            }
        }
        Goal::Release(claim) | Goal::Promotion(claim) => {
            for (role, tag) in claim.tags()? {
                all.push((tag.clone(), tags::decide(claim, &new, role, &tag, snapshot.view()?)?));
            }
            for tag in &claim.custom_tags {
                all.push((tag.clone(), tags::decide_custom(claim, &new, tag, snapshot.view()?)?));
            }
        }
    }
    for (tag, verdict) in
        all.iter_mut().filter(|(_, it)| *it == Verdict::Write && !intent.choices.drops(Droppable::Upgrades))
    {
        if let Some(jar) = snapshot.image(tag)?.and_then(|old| upgrades::lacked(old, image)) {
            *verdict = Verdict::Hold(format!("it names the same version with {jar}. To go back, give --drop upgrades"));
        }
    }
    let (view, version) = (snapshot.view()?, intent.wanted.version());
    withdrawal::check_base(&intent.wanted.base, view)?;
    if view.withdrawals.has_release(&version) {
        let is_fixed = |tag: &Tag| new.role_of(tag) == Some(Role::Patch);
        for (tag, verdict) in all.iter_mut().filter(|(tag, verdict)| *verdict == Verdict::Write && !is_fixed(tag)) {
            if withdrawal::is_denied(&version, tag, view)? {
                *verdict = Verdict::Hold(format!("{version} is withdrawn"));
            }
        }
    }
    Ok(all)
}

/// The AuroraVersion goes first, since it is how other runs learn of this one.
fn in_order(
    snapshot: &Snapshot<'_>,
    intent: &Intent<'_>,
    image: &Trusted,
    aurora: Option<&Tag>,
    moving: Vec<Tag>,
) -> Decision<Vec<Vec<TagWrite>>> {
    let write = |tag: Tag, previous_digest| TagWrite { tag, digest: image.top.digest.clone(), previous_digest };
    let roles = intent.goal.claim().map(|claim| claim.tags()).transpose()?.unwrap_or_default();
    let mut steps =
        vec![Vec::from_iter(aurora.map(|tag| write(tag.clone(), None))), Vec::new(), Vec::new(), Vec::new()];
    for tag in moving {
        let previous = snapshot.image(&tag)?.map(|old| old.top.digest.clone());
        let step = match (&intent.goal, roles.iter().find(|(_, claimed)| *claimed == tag)) {
            (Goal::Temporary(tags), _) => 2 + usize::from(tags.first() != Some(&tag)),
            // A registry that protects tags refuses `1.2.3`, and then no floating tag should move either.
            (_, Some((Role::Patch, _))) if previous.is_some() || tag.is_full_version() => 1,
            (Goal::Rebase { named, .. }, _)
                if tag.is_full_version() && named.iter().any(|it| !it.is_full_version()) =>
            {
                1
            }
            // Until a named tag has moved, a rerun starts from the same image, and so finds the same tags.
            (Goal::Rebase { named, .. }, _) => 2 + usize::from(named.contains(&tag)),
            // Whoever sees `latest` or a custom tag move finds the image's other tags in place.
            (_, Some((Role::Latest, _)) | None) => 3,
            (_, Some(_)) => 2,
        };
        steps[step].push(write(tag, previous));
    }
    steps.retain(|step| !step.is_empty());
    Ok(steps)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::samples::*;
    use crate::tags::Claim;
    use serde_json::json;

    fn planned(memory: &Memory, version: &str, on: u8) -> Plan {
        let image = image(version, on);
        memory.plan(&image, release(&image)).unwrap()
    }

    #[test]
    fn the_aurora_version_goes_first_and_latest_and_custom_tags_last() {
        let new = image("1.2.3", 1);
        let goal = Goal::Release(Claim { custom_tags: vec![tag("abc1234")], ..record(&new).claim() });
        assert_eq!(
            steps(&Memory::with(&[]).plan(&new, goal).unwrap()),
            "1.2.3-b1-wingnut-1 | 1.2.3 | 1.2 1 | latest abc1234"
        );
    }

    #[test]
    fn a_patch_tag_that_has_to_move_goes_before_the_floating_ones() {
        let memory = Memory { base: 2, ..Memory::with(&[&image("1.2.3", 1)]) };
        assert_eq!(steps(&planned(&memory, "1.2.3", 2)), "1.2.3-b1-wingnut-2 | 1.2.3 | 1.2 1 | latest");
    }

    #[test]
    fn a_line_has_tags_of_its_own_and_any_other_version_has_its_own_name() {
        let memory = Memory::with(&[&image("2.0.0", 1)]);
        assert_eq!(steps(&planned(&memory, "1.2.3+lts", 1)), "1.2.3_lts-b1-wingnut-1 | 1.2.3_lts | 1.2_lts 1_lts");
        assert_eq!(steps(&planned(&memory, "3.0.0-rc.1", 1)), "3.0.0-rc.1-b1-wingnut-1 | 3.0.0-rc.1");
        assert_eq!(steps(&planned(&memory, "latest", 1)), "latest-b1-wingnut-1");
    }

    #[test]
    fn a_version_of_two_numbers_has_its_tag_only_until_a_release_asks_for_it() {
        let (short, mut memory) = (image("1.4", 2), Memory::with(&[&image("1.4", 1), &image("1.5.0", 1)]));
        memory.base = 2;
        assert_eq!(steps(&planned(&memory, "1.4", 2)), "1.4-b1-wingnut-2 | 1.4");
        memory.publish(&image("1.4.2", 2));
        assert_eq!(record(&memory.tags[&tag("1.4")]).app_version, "1.4.2");
        assert_eq!(held(&memory.plan(&short, overwriting(&short)).unwrap()), ["1.4: it names the version 1.4.2"]);
        memory.tags.remove(&tag("1.4"));
        assert_eq!(held(&planned(&memory, "1.4", 2)), ["1.4: the repository has the version 1.4.2"]);
    }

    #[test]
    fn each_tag_is_decided_alone_and_numbers_compare_as_numbers() {
        let memory = Memory::with(&[&image("1.2.9", 1), &image("1.10.0", 1)]);
        let plan = planned(&memory, "1.2.10", 1);
        assert_eq!(steps(&plan), "1.2.10-b1-wingnut-1 | 1.2.10 | 1.2");
        assert_eq!(
            held(&plan),
            ["1: it names the higher release 1.10.0", "latest: it names the higher release 1.10.0"]
        );
        let old = image("1.2.9", 1);
        assert_eq!(steps(&memory.plan(&old, overwriting(&old)).unwrap()), "1 | latest");
    }

    #[test]
    fn a_higher_release_is_seen_by_its_tag_its_aurora_version_or_the_image_that_a_tag_names() {
        for (name, holds) in [
            ("2.0.0", true),
            ("2.0.0-b1-wingnut-1", true),
            ("latest", true),
            ("2.0.0-build-7-abc", false),
            ("v2.0.0", false),
        ] {
            let mut memory = Memory::with(&[]);
            memory.set(name, &image("2.0.0", 1));
            assert_eq!(planned(&memory, "1.0.0", 1).held.len(), usize::from(holds), "{name}");
        }
    }

    #[test]
    fn of_two_spellings_the_one_with_fewer_zeros_gets_the_shared_tags_in_either_order() {
        let [short, padded] = ["2026.2.0", "2026.02.0"].map(|version| image(version, 1));
        for order in [[&short, &padded], [&padded, &short]] {
            let memory = Memory::with(&order);
            let at = |name| record(&memory.tags[&tag(name)]).app_version.clone();
            assert_eq!(
                ["latest", "2026", "2026.2", "2026.02"].map(at),
                ["2026.2.0", "2026.2.0", "2026.2.0", "2026.02.0"]
            );
        }
    }

    #[test]
    fn an_older_deployment_of_a_snapshot_takes_no_tag_from_a_newer_one_whatever_their_numbers() {
        let memory = Memory::with(&[&image("x-20260105.101500-8", 1)]);
        assert_eq!(planned(&memory, "x-20260104.101500-9", 1).held.len(), 2);
        assert!(steps(&planned(&memory, "x-20260106.101500-1", 1)).ends_with("SNAPSHOT-x-1 x-SNAPSHOT SNAPSHOT-x"));
    }

    #[test]
    fn a_snapshot_gets_latest_only_where_there_is_no_release() {
        let snapshot = edited("x-SNAPSHOT", 1, |record| record["latestForSnapshot"] = json!(true));
        assert!(steps(&Memory::with(&[]).plan(&snapshot, release(&snapshot)).unwrap()).ends_with("| latest"));
        let plan = Memory::with(&[&image("1.0.0", 1)]).plan(&snapshot, overwriting(&snapshot)).unwrap();
        assert!(held(&plan)[0].starts_with("latest: it names the release 1.0.0"));
    }

    #[test]
    fn a_rerun_keeps_the_image_and_writes_only_what_is_left() {
        let first = image("1.2.3", 1);
        let mut memory = Memory::with(&[&first]);
        assert!(planned(&memory, "1.2.3", 1).is_idle());
        memory.tags.remove(&Tag::latest());
        let relabelled = edited("1.2.3", 1, |record| record["labels"] = json!({"team": "shop"}));
        assert_refused(memory.plan(&relabelled, release(&relabelled)), &["the labels differ (team)"]);
        let again = edited("1.2.3", 1, |record| record["labels"] = json!({immutability::NEXUS_IQ_LABEL: "2"}));
        let plan = memory.plan(&again, release(&again)).unwrap();
        assert_eq!((plan.kept, &plan.image.top.digest, &*steps(&plan)), (true, &first.top.digest, "latest"));
        assert!(plan.warnings[0].contains("other labels"));

        assert_refused(memory.plan(&again, Goal::Promotion(record(&again).claim())), &["exists in the destination"]);
        memory.incomplete.insert(first.top.digest.clone());
        assert_refused(memory.plan(&again, release(&again)), &["lost some of its layers"]);
    }

    #[test]
    fn a_build_on_an_outdated_base_does_not_replace_one_on_the_current_base() {
        let mut memory = Memory { base: 2, ..Memory::with(&[&image("1.2.3", 2)]) };
        let plan = planned(&memory, "1.2.3", 1);
        assert_eq!((&*steps(&plan), plan.held.len()), ("1.2.3-b1-wingnut-1", 4));
        memory.base = 1;
        assert_eq!(planned(&memory, "1.2.3", 1).held.len(), 0, "the base was rolled back");
    }

    #[test]
    fn a_temporary_build_writes_its_own_tags_alone() {
        let (memory, new) = (Memory::with(&[&image("2.0.0", 1)]), image("1.2.3", 1));
        assert_eq!(
            steps(&memory.plan(&new, Goal::Temporary(vec![tag("try"), tag("abc1234")])).unwrap()),
            "try | abc1234"
        );
    }

    #[test]
    fn a_rebase_moves_only_the_tags_of_its_build_and_the_named_ones_last() {
        let (old, new) = (image("1.2.3", 1), image("1.2.3", 2));
        let mut memory = Memory { base: 2, ..Memory::with(&[&old, &image("1.3.0", 1)]) };
        memory.set("latest", &old);
        memory.set("production", &old);
        let plan = memory.plan(&new, rebase(&old, &new, &["1.2.3"])).unwrap();
        assert_eq!(steps(&plan), "1.2.3-b1-wingnut-2 | 1.2 latest | 1.2.3");
        assert_eq!(held(&plan), ["1: it names 1.3.0"]);
    }

    #[test]
    fn a_withheld_image_is_judged_by_its_tag_unless_it_is_the_builds_own() {
        let mut memory = Memory::with(&[&image("1.2.3", 1)]);
        memory.withheld.extend(memory.tags.keys().cloned());
        assert_eq!(steps(&planned(&memory, "1.2.4", 1)), "1.2.4-b1-wingnut-1 | 1.2.4 | 1.2 1 | latest");
        let same = image("1.2.3", 1);
        assert_refused(memory.plan(&same, release(&same)), &["cannot check 1.2.3-b1-wingnut-1", "withheld"]);
    }
}
