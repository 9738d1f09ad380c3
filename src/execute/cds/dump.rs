//! Has the base's JVM write an archive, and prove that it loads.

use std::time::{Duration, Instant};

use super::jvm::Jvm;
use super::linked_jars;
use super::rootfs::{Rootfs, SandboxedJvm, WithoutSandbox};
use super::selection::{Selection, in_image};
use crate::input::bundle::Content;
use crate::plan::cds::{self, Recipe, Training};
use crate::support::deadline::time_left;
use crate::support::error::{Result, failed, input};
use crate::support::log::{detail, step};
use crate::support::sandbox::Ended;
use crate::support::{limits, text, threads};

const ARCHIVE: &str = "classes.jsa";
/// The same on every machine, as the archive should be. Java 17 and 21 archive objects only with G1.
const FIXED_OPTIONS: [&str; 4] = ["-Xmx512m", "-XX:+UseG1GC", "-XX:ActiveProcessorCount=1", "-XX:-UsePerfData"];
const TRAINING_OPTIONS: [&str; 2] = ["-Xmx1g", "-Duser.home=/tmp"];
const CAUSE_LINES: usize = 4;

pub enum Source<'a> {
    /// None of the application's code runs.
    Classes(Selection),
    Run(&'a Training),
}

struct Dump<'a> {
    session: SandboxedJvm<'a>,
    recipe: &'a Recipe,
    jvm: &'a Jvm,
}

/// The archive lasts as long as the rootfs.
pub async fn dump(
    (rootfs, jvm): (&Rootfs, &Jvm),
    recipe: &Recipe,
    source: &Source<'_>,
    without_sandbox: WithoutSandbox,
) -> Result<Content> {
    let began = Instant::now();
    let (root, jars) = (rootfs.root.clone(), Vec::from_iter(recipe.jars.iter().map(|jar| in_image(jar))));
    threads::compute(move || linked_jars::refuse_foreign(&root, &jars)).await?;
    let session = match source {
        Source::Classes(_) => rootfs.session(jvm, &recipe.environment, without_sandbox).await?,
        Source::Run(training) => rootfs.training_session(jvm, &training.environment).await?,
    };
    let mut dump = Dump { session, recipe, jvm };
    let class_path = match source {
        Source::Classes(selection) => dump.of_classes(rootfs, selection).await?,
        Source::Run(training) => dump.of_run(training).await?,
    };
    dump.run(
        &[&class_path, &dump.archive_as("SharedArchiveFile"), "-Xshare:on", "-version"],
        "load the archive that it made",
    )
    .await?;
    let (path, size) = dump.session.take(ARCHIVE)?;
    step!("Made a class-data archive of {} in {:.1} s", text::size(size), began.elapsed().as_secs_f64());
    Ok(Content::on_disk(path.clone(), &path.metadata()?))
}

impl Dump<'_> {
    /// Gives the argument with the class path that a start has.
    async fn of_classes(&mut self, rootfs: &Rootfs, Selection { jars, classes, front }: &Selection) -> Result<String> {
        step!("Archiving {} classes with the base's Java {}", classes.len(), self.jvm.major);
        let list =
            self.session.write(".classes", &format!("{}\n{}\n", self.jvm.class_list.trim_end(), classes.join("\n")))?;
        let (list, archive) = (format!("-XX:SharedClassListFile={list}"), self.archive_as("SharedArchiveFile"));
        let making = self.class_path(".dump", jars, |path| self.session.name(path))?;
        let starting = self.class_path(".proof", jars, |path| self.session.absolute_name(path))?;
        let real = front.as_ref().map(|(front, _)| rootfs.exchange(cds::FRONT_JAR, &front.stand_in()?)).transpose()?;
        let linking = self.recipe.links_with(self.jvm.major).then_some("-XX:+AOTClassLinking");
        self.run(
            &Vec::from_iter([&*making, &list, &archive, "-Xshare:dump"].into_iter().chain(linking)),
            "make the archive",
        )
        .await?;
        real.map(|real| rootfs.exchange(cds::FRONT_JAR, &real)).transpose()?;
        Ok(starting)
    }

    async fn of_run(&mut self, Training { options, arguments, class_path, .. }: &Training) -> Result<String> {
        if self.jvm.major < cds::FIRST_WITH_AOT {
            let (needed, java) = (cds::FIRST_WITH_AOT, self.jvm.major);
            return Err(input!("training takes Java {needed}, and the base has Java {java}. Choose a later base"));
        }
        step!("Running the application once with the base's Java {}", self.jvm.major);
        let whole = |path: &String| if path.starts_with('/') { path.clone() } else { in_image(path) };
        let class_path = self.class_path(".train", &Vec::from_iter(class_path.iter().map(whole)), str::to_owned)?;
        let seen = format!("-XX:AOTConfiguration={}", self.session.work_file("seen"));
        let linking =
            if self.recipe.links_with(self.jvm.major) { "-XX:+AOTClassLinking" } else { "-XX:-AOTClassLinking" };
        let common = TRAINING_OPTIONS.into_iter().chain(options.iter().map(String::as_str)).chain([&*seen, linking]);
        let start = self.recipe.launcher.map_or([&*class_path, &self.recipe.main_class], |launcher| ["-jar", launcher]);
        let record =
            common.clone().chain(["-XX:AOTMode=record"]).chain(start).chain(arguments.iter().map(String::as_str));

        let limit = limits::TRAINING_TIME.min(time_left() / 2);
        let Ended { status, output } = self.java(&Vec::from_iter(record), limit).await?;
        let fault = match status {
            None => Some(format!("did not end within {} s", limit.as_secs())),
            Some(status) => (!status.success()).then(|| "failed".to_owned()),
        };
        if let Some(fault) = fault {
            return Err(input!(
                "the training run {fault}. Its log ends:\n{}\nGive --training-args that make it start and exit with no network",
                output.trim_end()
            ));
        }
        detail!("The training run's last output:\n{output}");
        let cache = self.archive_as("AOTCache");
        self.run(&Vec::from_iter(common.chain(["-XX:AOTMode=create", &cache, &class_path])), "make the archive")
            .await?;
        Ok(class_path)
    }

    fn archive_as(&self, option: &str) -> String {
        format!("-XX:{option}={}", self.session.work_file(ARCHIVE))
    }

    fn class_path(&self, file: &str, paths: &[String], name: impl Fn(&str) -> String) -> Result<String> {
        let names = self.recipe.launcher.map_or_else(|| paths.iter().map(|it| name(it)).collect(), |it| vec![name(it)]);
        Ok(format!("@{}", self.session.write(file, &cds::class_path_argument(&names.join(":")))?))
    }

    async fn java(&mut self, own: &[&str], limit: Duration) -> Result<Ended> {
        let all =
            FIXED_OPTIONS.into_iter().chain(self.recipe.options.iter().map(String::as_str)).chain(own.iter().copied());
        self.session.java(&Vec::from_iter(all.map(str::to_owned)), limit).await
    }

    async fn run(&mut self, arguments: &[&str], what: &str) -> Result<()> {
        let Ended { status, output } = self.java(arguments, limits::CDS_TIME).await?;
        let Some(status) = status else {
            let seconds = limits::CDS_TIME.as_secs();
            return Err(failed!("the base's JVM did not {what} within the limit of {seconds} s. Give it more CPU"));
        };
        if status.success() {
            return Ok(());
        }
        detail!("The JVM's last output:\n{output}");
        if output.contains("non-empty directory") {
            return Err(input!(
                "a manifest's Class-Path has a directory before a jar that others need. Put the directory last"
            ));
        }
        // It warns of every class whose optional library is absent.
        let lines: Vec<&str> = output.lines().filter(|line| !line.is_empty() && !line.contains("[warning")).collect();
        let cause = lines[lines.len().saturating_sub(CAUSE_LINES)..].join("; ");
        Err(failed!("the base's JVM could not {what}: {cause:.600}. See more with --verbose"))
    }
}
