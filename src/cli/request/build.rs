//! The options of one build, from flags and variables.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::job::Job;
use super::variables::{Setting, Variables, parse_pair};
use super::{base, options, output, settings, source, technology};
use crate::cli::arguments::BuildFlags;
use crate::commands::build::BuildRequest;
use crate::commands::retag::RetagRequest;
use crate::execute::Options;
use crate::image::{ImageName, Platforms};
use crate::plan::trust::TrustStore;
use crate::policy::immutability::NEXUS_IQ_LABEL;
use crate::support::error::input;
use crate::support::log::warning;
use crate::support::problems::Problems;
use crate::support::sandbox;
use crate::support::text::parse_switch;
use crate::support::words;
use crate::tags::version::GivenVersion;
use crate::tags::{ExtraTags, Tag};

const DEFAULT_TRUST: &str = "/u01/trust";

/// A build, unless `RETAG_WITH` asks for the promotion of one.
pub fn job(flags: &BuildFlags, variables: &Variables, problems: &mut Problems) -> Option<Job> {
    let Some(retag) = flags.tag_with.is_none().then(|| variables.first(&["RETAG_WITH"])).flatten() else {
        return resolve(flags, variables, problems).map(|build| Job::Build(Box::new(build)));
    };
    // A BuildConfig that stores TAG_WITH still has it when it is started to promote that tag.
    if variables.get("TAG_WITH").is_some_and(|built| built != retag.value) {
        problems
            .refuse("TAG_WITH and RETAG_WITH name different tags. Build with the one, then promote with the other.");
    }
    if !variables.is_of_build && flags.names_artifact() {
        problems.refuse("RETAG_WITH promotes another image, so this artifact would not be built. Unset the variable, or use architect retag.");
    }
    if flags.load.is_some() || !flags.also_tag.is_empty() {
        problems.refuse("RETAG_WITH builds nothing, so --load and --also-tag would have no effect. Leave them out.");
    }
    let tag = problems.parse(Some(retag), Tag::parse);
    let (overwrite, options) = (flags.tag_overwrite, options(flags, variables, problems));
    Some(Job::Retag(RetagRequest { image: ImageName { tag, ..output::resolve(flags, problems)? }, overwrite, options }))
}

fn options(flags: &BuildFlags, variables: &Variables, problems: &mut Problems) -> Options {
    let &BuildFlags { start_check, ref verify, dry_run, ref publishing, .. } = flags;
    let cds_without_sandbox = Some(flags.cds_without_sandbox);
    options::resolve(
        &options::Flags { start_check, verify, dry_run, cds_without_sandbox, publishing },
        variables,
        problems,
    )
}

fn resolve(flags: &BuildFlags, variables: &Variables, problems: &mut Problems) -> Option<BuildRequest> {
    let (technology, unknown_type) = technology::resolve(flags.technology, variables);
    let source = source::resolve(flags, technology, variables, problems);
    let mut given = settings::resolve(&flags.settings, problems);
    let output = output::resolve(flags, problems);
    let base = base::resolve(flags, output.as_ref().map(|output| &output.location), variables, problems);

    let output_tag = output.as_ref().and_then(|output| output.tag.as_ref());
    let asked = temporary(flags, variables, output_tag, problems);
    let is_tag_of_output = asked.is_none();
    let temporary = asked.or(output_tag.filter(|tag| **tag != Tag::latest()).cloned());
    let latest_for_snapshot = output_tag == Some(&Tag::latest());
    // Here an empty value means none, not unset.
    let pushed = || variables.raw("PUSH_EXTRA_TAGS").map(|value| Setting { name: "PUSH_EXTRA_TAGS", value });
    let extra_tags = variables
        .or_flag("--extra-tags", &flags.extra_tags, &[])
        .or_else(pushed)
        .or_else(|| variables.first(&["EXTRA_TAGS"]));
    let extra_tags = problems.parse(extra_tags, ExtraTags::parse).unwrap_or_default();
    if variables.values.get("TAG_OVERWRITE").is_some_and(|value| !value.trim().is_empty()) {
        warning!(
            "TAG_OVERWRITE is ignored: floating tags move backwards only with --tag-overwrite. Remove the variable."
        );
    }
    let builder_version = builder_version(&flags.builder_version, variables, problems)
        .unwrap_or_else(|| env!("CARGO_PKG_VERSION").to_owned());

    let platforms = Some(flags.platform.join(",")).filter(|list| !list.is_empty());
    let platforms = problems
        .parse(variables.or_flag("--platform", &platforms, &["PLATFORMS"]), Platforms::parse)
        .unwrap_or_default();
    let report_url =
        variables.get("IMAGE_LABEL_NEXUS_IQ_REPORT_URL").map(|url| (NEXUS_IQ_LABEL.to_owned(), url.to_owned()));
    let labels = report_url
        .into_iter()
        .chain(flags.label.iter().filter_map(|label| problems.check("--label", parse_pair(label))))
        .collect();
    let trust = trust(flags, variables, problems);
    let mut switch =
        |flag: bool, name: &str| flag || problems.parse(variables.first(&[name]), parse_switch).unwrap_or(false);
    let (sbom, reuse) = (switch(flags.sbom, "SBOM"), !switch(flags.no_reuse, "NO_REUSE"));
    (given.settings.cds, given.settings.training) = archive(flags, variables, problems);
    if given.settings.cds && !sandbox::EXISTS {
        problems.refuse("--cds runs the base's JVM, which takes Linux. Build there, or leave out --cds and CDS.");
    }
    let options = options(flags, variables, problems);
    let created = creation_time(variables, problems);
    let custom_tags = output::custom_tags(&flags.also_tag, temporary.as_ref(), problems);
    let output = problems.check("the output", output::place(output?.location, flags, &platforms))?;
    problems.check("the output", output::check(&output, flags, sbom));
    let request = BuildRequest {
        source: source?,
        output,
        overwrite: flags.tag_overwrite,
        builder_version,
        options,
        technology,
        unknown_type,
        given,
        custom_tags,
        base,
        platforms,
        temporary,
        is_tag_of_output,
        latest_for_snapshot,
        extra_tags,
        trust,
        is_trust_by_flag: !flags.trust_cert.is_empty(),
        labels,
        sbom,
        reuse,
        created,
    };
    if let Some(version) = request.source.version().filter(|it| !it.is_newest()).and_then(|it| it.resolve(None)) {
        problems.check("the output's tag", request.temporary_tag(&version));
    }
    Some(request)
}

fn temporary(
    flags: &BuildFlags,
    variables: &Variables,
    output_tag: Option<&Tag>,
    problems: &mut Problems,
) -> Option<Tag> {
    let asked = variables.or_flag("--tag-with", &flags.tag_with, &["TAG_WITH"]);
    let of_output = output_tag.filter(|tag| **tag != Tag::latest());
    if let Some((asked, tag)) = asked.zip(of_output).filter(|(asked, tag)| asked.value != tag.as_str()) {
        // Outside an OpenShift build, the variable may be meant for another job.
        if flags.tag_with.is_none() && !variables.is_of_build {
            problems.refuse(format!("TAG_WITH names another tag than the output's, which is {tag}. Unset the variable, or take the tag off the output."));
        } else {
            warning!("{} wins over the output's tag, so {tag} is not written", asked.name);
        }
    }
    problems.parse(asked, Tag::temporary)
}

fn trust(flags: &BuildFlags, variables: &Variables, problems: &mut Problems) -> Option<TrustStore> {
    let (name, paths): (&str, Vec<PathBuf>) =
        match flags.trust_cert.is_empty().then(|| variables.get("TRUST_CERTS")).flatten() {
            _ if !flags.trust_cert.is_empty() => ("--trust-cert", flags.trust_cert.clone()),
            Some(list) => {
                ("TRUST_CERTS", list.split(',').flat_map(|part| std::env::split_paths(part.trim())).collect())
            }
            None if Path::new(DEFAULT_TRUST).exists() => {
                return problems.check(DEFAULT_TRUST, TrustStore::read(&[DEFAULT_TRUST.into()]))?;
            }
            None => return None,
        };
    read_trust(name, &paths, problems)
}

pub fn read_trust(name: &str, paths: &[PathBuf], problems: &mut Problems) -> Option<TrustStore> {
    let trust = problems.check(name, TrustStore::read(paths))?;
    if trust.is_none() {
        problems.refuse(format!("{name}: it holds no certificate to trust. Give a PEM file, or a directory of them."));
    }
    trust
}

pub fn builder_version(flag: &Option<String>, variables: &Variables, problems: &mut Problems) -> Option<String> {
    let given = problems.parse(variables.or_flag("--builder-version", flag, &["BUILDER_VERSION"]), GivenVersion::parse);
    given.map(|version| version.to_string())
}

pub fn creation_time(variables: &Variables, problems: &mut Problems) -> Timestamp {
    let epoch = problems.parse(variables.first(&["SOURCE_DATE_EPOCH"]), |text| {
        let time = text.parse::<u64>().ok().and_then(|seconds| Timestamp::from_second(seconds.try_into().ok()?).ok());
        time.ok_or_else(|| input!("{text:?} is not a time. Write whole seconds since 1970."))
    });
    let now = Timestamp::now();
    epoch.unwrap_or_else(|| Timestamp::from_second(now.as_second()).unwrap_or(now))
}

/// Whether the image gets a class-data archive, and the arguments of its training run if it has one.
fn archive(flags: &BuildFlags, variables: &Variables, problems: &mut Problems) -> (bool, Option<String>) {
    let kind = |text: &str| match text.eq_ignore_ascii_case("trained") {
        true => Ok((true, true)),
        false => parse_switch(text)
            .map(|is_on| (is_on, false))
            .map_err(|_| input!("write true, false or trained, not {text:?}.")),
    };
    let (is_on, is_trained) =
        problems.parse(variables.or_flag("--cds", &flags.cds, &["CDS"]), kind).unwrap_or_default();
    let arguments = variables.or_flag("--training-args", &flags.training_args, &["TRAINING_ARGS"]);
    let arguments = problems.parse(arguments, |text| words::split(text).map(|_| text.trim().to_owned()));
    // No error, since a flag may have overruled the file that has both.
    if arguments.is_some() && !is_trained {
        problems.warning("--training-args", "it has no effect without --cds=trained.");
    }
    (is_on, is_trained.then(|| arguments.unwrap_or_default()))
}
