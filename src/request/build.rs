//! The options of one build, from flags and variables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::variables::{Faults, Setting, Variables, parse_pair, parse_switch};
use super::{BaseChoice, Job, RetagRequest, Source};
use crate::cli::arguments::BuildFlags;
use crate::error::{Result, input};
use crate::image::{Host, ImageName, Location, Platforms};
use crate::log::warning;
use crate::metadata;
use crate::plan::Technology;
use crate::tags::{ExtraTags, Tag};
use crate::trust::TrustStore;

const DEFAULT_TRUST: &str = "/u01/trust";
const NEXUS_IQ_LABEL: &str = "no.skatteetaten.aurora.nexus-iq-report-url";

pub struct BuildRequest {
    pub source: Source,
    pub technology: Option<Technology>,
    pub base: BaseChoice,
    pub platforms: Platforms,
    pub output: Location,
    /// The only tag of a temporary build.
    pub temporary: Option<Tag>,
    pub latest_for_snapshot: bool,
    pub extra_tags: ExtraTags,
    pub overwrite: bool,
    pub builder_version: String,
    pub trust: Option<TrustStore>,
    pub labels: BTreeMap<String, String>,
    pub sbom: bool,
    pub dry_run: bool,
    pub reuse: bool,
    pub created: Timestamp,
}

/// A build, unless `RETAG_WITH` asks for the promotion of one.
pub fn job(flags: &BuildFlags, variables: &Variables, faults: &mut Faults) -> Option<Job> {
    let Some(retag) = variables.first(&["RETAG_WITH"]).filter(|_| flags.tag_with.is_none()) else {
        return BuildRequest::resolve(flags, variables, faults).map(|build| Job::Build(Box::new(build)));
    };
    // A BuildConfig that stores TAG_WITH still has it when it is started to promote that tag.
    if variables.get("TAG_WITH").is_some_and(|built| built != retag.value) {
        faults.add("TAG_WITH and RETAG_WITH name different tags. Build with the one, then promote with the other.");
    }
    let tag = faults.parse(Some(retag), Tag::parse);
    let image = ImageName { tag, ..output(flags, faults)? };
    Some(Job::Retag(RetagRequest { image, overwrite: flags.tag_overwrite, dry_run: flags.dry_run }))
}

impl BuildRequest {
    fn resolve(flags: &BuildFlags, variables: &Variables, faults: &mut Faults) -> Option<Self> {
        let technology = flags.technology.or(variables
            .get("APPLICATION_TYPE")
            .map(|word| <Technology as clap::ValueEnum>::from_str(word, true).unwrap_or(Technology::Java)));
        let source = Source::resolve(flags, technology, variables, faults);
        let output = output(flags, faults);
        let base = BaseChoice::resolve(flags, output.as_ref().map(|output| &output.location), variables, faults);

        let output_tag = output.as_ref().and_then(|output| output.tag.as_ref());
        let temporary = temporary(variables.or_flag("--tag-with", &flags.tag_with, &["TAG_WITH"]), output_tag, faults);
        let latest_for_snapshot = output_tag == Some(&Tag::latest());
        // Here an empty value means none, not unset.
        let pushed = variables.raw("PUSH_EXTRA_TAGS").map(|value| Setting { name: "PUSH_EXTRA_TAGS", value });
        let extra_tags =
            variables.or_flag("--extra-tags", &flags.extra_tags, &[]).or(pushed).or(variables.first(&["EXTRA_TAGS"]));
        let extra_tags = faults.parse(extra_tags, ExtraTags::parse).unwrap_or_default();
        if variables.get("TAG_OVERWRITE").is_some() {
            warning!(
                "TAG_OVERWRITE is ignored: floating tags move backwards only with --tag-overwrite. Remove the variable."
            );
        }
        let builder_version = variables.or_flag("--builder-version", &flags.builder_version, &["BUILDER_VERSION"]);
        let builder_version = faults.parse(builder_version, crate::version::GivenVersion::parse);

        let platforms = Some(flags.platform.join(",")).filter(|list| !list.is_empty());
        let platforms = faults
            .parse(variables.or_flag("--platform", &platforms, &["PLATFORMS"]), Platforms::parse)
            .unwrap_or_default();
        let report_url =
            variables.get("IMAGE_LABEL_NEXUS_IQ_REPORT_URL").map(|url| (NEXUS_IQ_LABEL.to_owned(), url.to_owned()));
        let labels = report_url
            .into_iter()
            .chain(flags.label.iter().filter_map(|label| faults.check("--label", parse_pair(label))))
            .collect();
        let trust = trust(flags, variables, faults);
        let mut switch =
            |flag: bool, name: &str| flag || faults.parse(variables.first(&[name]), parse_switch).unwrap_or(false);
        let (sbom, reuse) = (switch(flags.sbom, "SBOM"), !switch(flags.no_reuse, "NO_REUSE"));
        let created = creation_time(variables, faults);
        let output = output?.location;
        faults.check("the output", check_output(&output, flags, sbom));
        Some(Self {
            source: source?,
            output,
            overwrite: flags.tag_overwrite,
            builder_version: builder_version
                .map_or_else(|| env!("CARGO_PKG_VERSION").to_owned(), |version| version.to_string()),
            dry_run: flags.dry_run,
            technology,
            base,
            platforms,
            temporary,
            latest_for_snapshot,
            extra_tags,
            trust,
            labels,
            sbom,
            reuse,
            created,
        })
    }
}

fn temporary(asked: Option<Setting<'_>>, output_tag: Option<&Tag>, faults: &mut Faults) -> Option<Tag> {
    let of_output = output_tag.filter(|tag| **tag != Tag::latest());
    if let Some((asked, tag)) = asked.zip(of_output).filter(|(asked, tag)| asked.value != tag.as_str()) {
        warning!("{} wins over the output's tag, so {tag} is not written", asked.name);
    }
    let of_output = of_output.map(|tag| Setting { name: "the output's tag", value: tag.as_str() });
    faults.parse(asked.or(of_output), Tag::temporary)
}

fn check_output(output: &Location, flags: &BuildFlags, sbom: bool) -> Result<()> {
    let (Location::Layout(path) | Location::Archive(path)) = output else { return Ok(()) };
    let unpacked = flags.file.as_ref().filter(|source| source.join(metadata::PATH).exists());
    if unpacked.is_some_and(|source| std::path::absolute(source).is_ok_and(|source| path.starts_with(source))) {
        return Err(input!("it lies inside the bundle, and would be packed into the next image. Put it elsewhere."));
    }
    if sbom && matches!(output, Location::Archive(_)) {
        return Err(input!("an archive holds one image and no SBOM. Use oci:DIR, or leave out --sbom."));
    }
    Ok(())
}

fn output(flags: &BuildFlags, faults: &mut Faults) -> Option<ImageName> {
    let Some(text) = &flags.output else {
        faults.add("the output is not named. Give --output HOST/NAME, oci:DIR or oci-archive:FILE; in a Build, set spec.output.to.");
        return None;
    };
    faults.check("the output", parse_output(text, flags.push_registry.as_deref()))
}

fn parse_output(text: &str, registry: Option<&str>) -> Result<ImageName> {
    let no_host = || input!("{text} names no registry. Write the host before it, or give --push-registry.");
    let name = ImageName::parse(text, || Host::parse(registry.ok_or_else(no_host)?))?;
    if name.digest.is_some() {
        return Err(input!("an image's digest cannot be chosen. Leave it out."));
    }
    Ok(name)
}

fn trust(flags: &BuildFlags, variables: &Variables, faults: &mut Faults) -> Option<TrustStore> {
    let (name, paths): (&str, Vec<PathBuf>) = match variables.get("TRUST_CERTS") {
        _ if !flags.trust_cert.is_empty() => ("--trust-cert", flags.trust_cert.clone()),
        Some(list) => ("TRUST_CERTS", list.split(',').flat_map(|part| std::env::split_paths(part.trim())).collect()),
        None if Path::new(DEFAULT_TRUST).exists() => {
            return faults.check(DEFAULT_TRUST, TrustStore::read(&[DEFAULT_TRUST.into()]))?;
        }
        None => return None,
    };
    let trust = faults.check(name, TrustStore::read(&paths))?;
    if trust.is_none() {
        faults.add(format!("{name}: the directory holds no certificate. Put PEM files in it."));
    }
    trust
}

pub fn creation_time(variables: &Variables, faults: &mut Faults) -> Timestamp {
    let epoch = faults.parse(variables.first(&["SOURCE_DATE_EPOCH"]), |text| {
        let time = text.parse::<u64>().ok().and_then(|seconds| Timestamp::from_second(seconds.try_into().ok()?).ok());
        time.ok_or_else(|| input!("{text:?} is not a time. Write whole seconds since 1970."))
    });
    let now = Timestamp::now();
    epoch.unwrap_or_else(|| Timestamp::from_second(now.as_second()).unwrap_or(now))
}
