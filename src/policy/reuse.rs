//! Which earlier image saves a build work, and whether it can stand in for the download.

use std::rc::Rc;

use super::snapshot::{Decision, Snapshot};
use super::trust::{self, Trusted};
use crate::image::record::{BundleFacts, Settings};
use crate::image::{Base, Descriptor, Published, Record};
use crate::input::metadata::{Metadata, Technology};
use crate::plan;
use crate::support::checksum::{self, Checksums};
use crate::support::problems::Problems;
use crate::tags::version::{AppVersion, GivenVersion};
use crate::tags::{Lookalikes, Tag, earlier};

/// What decides how a build would divide its bundle into layers.
pub struct BundleInputs<'a> {
    /// As the Maven repository publishes them.
    pub checksums: &'a Checksums,
    pub artifact: &'a str,
    pub version: &'a GivenVersion,
    pub settings: &'a Settings,
    /// The text of `--metadata`.
    pub metadata: Option<&'a str>,
    pub technology: Option<Technology>,
}

/// What the repository still has of an earlier image.
pub struct Stored<'a> {
    pub has_layers: bool,
    /// `None` where none is needed.
    pub sbom: Option<Option<&'a Descriptor>>,
    /// The run has a key.
    pub verifies: bool,
}

/// An image of this very version that has a record. Without `version`, a snapshot's newest.
pub fn build_of<'a>(
    snapshot: &'a Snapshot<'_>,
    given: &GivenVersion,
    version: Option<&AppVersion>,
) -> Decision<Option<&'a Rc<Published>>> {
    let builds = match version {
        Some(version) => earlier::builds_of(version, snapshot.some_tags()?),
        None => Vec::new(),
    };
    let following = earlier::following(given);
    let mut lookalikes = Lookalikes::default();
    for tag in following.iter().chain(&builds) {
        let is_lookalike = version.is_some_and(|version| lookalikes.holds(tag, version));
        let Some(image) = (if is_lookalike { None } else { snapshot.listed_image(tag)? }) else { continue };
        // A temporary tag can start like an AuroraVersion, and its candidate binds nobody.
        let record = image.record.as_ref().filter(|it| following.as_ref() == Some(tag) || it.aurora_version == *tag);
        if record.is_some_and(|record| version.is_none_or(|version| record.version() == *version)) {
            return Ok(Some(image));
        }
        version.inspect(|version| lookalikes.learn(tag, version, &image.summary()));
    }
    Ok(None)
}

/// The tags whose images this version is most likely to resemble and to replace, best first.
pub fn nearest_tags(snapshot: &Snapshot<'_>, given: &GivenVersion, temporary: Option<&Tag>) -> Decision<Vec<Tag>> {
    let tags = snapshot.some_tags()?;
    let neighbours = if snapshot.view().is_ok() { earlier::neighbours(given, tags) } else { earlier::floating(given) };
    Ok(temporary.cloned().into_iter().chain(earlier::following(given)).chain(neighbours).collect())
}

/// What the first of these tags that exists names.
pub fn first_image(snapshot: &Snapshot<'_>, tags: &[Tag]) -> Decision<Option<Rc<Published>>> {
    tags.iter().find_map(|tag| snapshot.listed_image(tag).transpose()).transpose().map(|image| image.cloned())
}

/// The image that probably shares most layers with this build.
pub fn nearest_image(
    snapshot: &Snapshot<'_>,
    (given, version): (&GivenVersion, Option<&AppVersion>),
    temporary: Option<&Tag>,
) -> Decision<Option<Trusted>> {
    if let Some(image) = trust::if_trusted(snapshot, build_of(snapshot, given, version)?)? {
        return Ok(Some(image));
    }
    for tag in nearest_tags(snapshot, given, temporary)? {
        let image = snapshot.listed_image(&tag)?.filter(|image| image.record.is_some());
        if let Some(image) = trust::if_trusted(snapshot, image)? {
            return Ok(Some(image));
        }
    }
    Ok(None)
}

/// Whether an image that this build is likely to replace has an SBOM, so that this one needs one too.
pub fn inherits_sbom(snapshot: &Snapshot<'_>, given: &GivenVersion, temporary: Option<&Tag>) -> Decision<bool> {
    // A candidate replaces the last one now, and a release once it is promoted.
    for tags in [Vec::from_iter(temporary.cloned()), nearest_tags(snapshot, given, None)?] {
        if let Some(image) = first_image(snapshot, &tags)?
            && snapshot.attachments(&image)?.has_sbom
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The image that holds this very bundle in the layers that this build would make. Else, why it must be downloaded.
pub fn previous_build(
    snapshot: &Snapshot<'_>,
    inputs: &BundleInputs<'_>,
    version: Option<&AppVersion>,
    temporary: Option<&Tag>,
) -> Decision<Result<(Trusted, BundleFacts, Metadata), &'static str>> {
    let holds_bundle = |image: &&Rc<Published>| {
        image.record.as_ref().is_some_and(|record| checksum::agree(&record.bundle.known_checksums(), inputs.checksums))
    };
    let image = match (build_of(snapshot, inputs.version, version)?.filter(holds_bundle), temporary) {
        (None, Some(tag)) => snapshot.listed_image(tag)?.filter(holds_bundle),
        (image, _) => image,
    };
    if image.is_none() {
        return Ok(Err("no image of this version has its checksum"));
    }
    let Some(image) = trust::if_trusted(snapshot, image)? else {
        return Ok(Err("no key has signed its earlier image"));
    };
    Ok(can_reuse(image.require_record()?, inputs).map(|(facts, metadata)| (image.clone(), facts, metadata)))
}

fn can_reuse(record: &Record, inputs: &BundleInputs<'_>) -> Result<(BundleFacts, Metadata), &'static str> {
    let read = record.facts().zip(record.read_metadata(&mut Problems::default()));
    let (facts, metadata) = read.ok_or("the record of its earlier image cannot be read")?;
    let technology = inputs.technology.unwrap_or_else(|| Technology::of(&metadata));
    let settings = record.settings.with_archive_of(inputs.settings);
    let conditions = [
        (settings == *inputs.settings, "its earlier image has other settings"),
        (inputs.metadata.is_none_or(|text| text == record.metadata), "its earlier image has other metadata"),
        (facts.technology() == technology, "its earlier image is of another type"),
        (record.layering == plan::layering_format(technology), "another Architect divided it into layers"),
        (
            record.bundle.artifact.as_deref() == Some(inputs.artifact)
                && record.given_version.unpinned() == inputs.version.unpinned(),
            "its earlier image was built under another name",
        ),
    ];
    conditions.into_iter().find(|(holds, _)| !holds).map_or(Ok((facts, metadata)), |(_, reason)| Err(reason))
}

/// Whether an image that `previous_build` has found still has what it takes on this base.
pub fn can_stand_in(
    record: &Record,
    facts: &BundleFacts,
    base: &Base,
    stored: &Stored<'_>,
) -> Result<(), &'static str> {
    match stored.sbom {
        _ if !stored.has_layers => Err("its earlier image has lost layers"),
        _ if plan::check_fit(facts, base).is_err() => Err("its files must go elsewhere on this base"),
        Some(None) => Err("its earlier image has no SBOM"),
        // No signature covers an SBOM that the record does not note.
        Some(Some(sbom)) if stored.verifies && !record.notes(sbom) => Err("its earlier image's SBOM may be anyone's"),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::samples::*;
    use serde_json::json;

    fn reason(memory: &Memory, edit: impl FnOnce(&mut BundleInputs<'_>)) -> Option<&'static str> {
        let (version, checksums) =
            (GivenVersion::parse("1.2.3").unwrap(), record(&image("1.2.3", 1)).bundle.known_checksums());
        let settings = Settings { cds: true, ..Settings::default() };
        let mut inputs = BundleInputs {
            checksums: &checksums,
            artifact: "orders",
            version: &version,
            settings: &settings,
            metadata: None,
            technology: None,
        };
        edit(&mut inputs);
        memory
            .evaluate(|snapshot| previous_build(snapshot, &inputs, version.resolve(None).as_ref(), None))
            .unwrap()
            .err()
    }

    #[test]
    fn each_way_not_to_reuse_has_its_reason() {
        let mut memory = Memory::with(&[&image("1.2.3", 1)]);
        assert_eq!(reason(&memory, |_| ()), None);
        assert!(reason(&memory, |it| it.artifact = "billing").unwrap().contains("another name"));
        assert!(reason(&memory, |it| it.metadata = Some("{ }")).unwrap().contains("other metadata"));
        assert!(reason(&memory, |it| it.technology = Some(Technology::Doozer)).unwrap().contains("another type"));
        memory.sign(&[]);
        assert!(reason(&memory, |_| ()).unwrap().contains("no key has signed"));
        for (key, value, cause) in [
            ("division", json!(1), "another Architect"),
            ("settings", json!({"jvmOpts": "-Xss1m"}), "other settings"),
            ("findings", json!({}), "cannot be read"),
            ("bundle", json!({"checksums": {"sha256": digest(0).as_ref()[7..]}}), "checksum"),
        ] {
            let memory = Memory::with(&[&edited("1.2.3", 1, |record| record[key] = value)]);
            assert!(reason(&memory, |_| ()).unwrap().contains(cause), "{key}");
        }
    }

    #[test]
    fn an_earlier_image_stands_in_only_with_its_layers_and_an_sbom_that_can_be_believed() {
        let (image, sbom) = (image("1.2.3", 1), crate::image::describe("sbom", b"{}"));
        let stands_in = |has_layers, sbom, verifies| {
            can_stand_in(
                record(&image),
                &record(&image).facts().unwrap(),
                &base(2),
                &Stored { has_layers, sbom, verifies },
            )
            .is_ok()
        };
        assert_eq!([stands_in(true, None, true), stands_in(true, Some(Some(&sbom)), false)], [true; 2]);
        assert_eq!(
            [
                stands_in(false, None, false),
                stands_in(true, Some(None), false),
                stands_in(true, Some(Some(&sbom)), true)
            ],
            [false; 3]
        );
    }

    #[test]
    fn the_nearest_image_is_the_highest_lower_release_that_is_trusted() {
        let all = ["1.0.0", "1.2.0", "2.0.0"].map(|version| image(version, 1));
        let (mut memory, given) = (Memory::with(&all.each_ref()), GivenVersion::parse("1.5.0").unwrap());
        let nearest = |memory: &Memory| {
            let image =
                memory.evaluate(|snapshot| nearest_image(snapshot, (&given, given.resolve(None).as_ref()), None));
            image.unwrap().map(|image| record(&image).app_version.clone())
        };
        assert_eq!(nearest(&memory).as_deref(), Some("1.2.0"));
        memory.sign(&[&all[2]]);
        assert_eq!(nearest(&memory).as_deref(), Some("2.0.0"));
    }
}
