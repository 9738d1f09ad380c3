//! Has the base's JVM write an archive, and prove that it loads. Neither step runs any of the application's code.

use std::time::Instant;

use super::base_jars;
use super::jvm::Jvm;
use super::rootfs::{Rootfs, SandboxedJvm, WithoutSandbox};
use crate::input::bundle::Content;
use crate::plan::APPLICATION;
use crate::plan::cds::{self, Recipe};
use crate::support::error::{Result, failed, input};
use crate::support::log::{detail, step};
use crate::support::sandbox::Ended;
use crate::support::{limits, text, threads};

const ARCHIVE: &str = "classes.jsa";
/// The same on every machine, as the archive should be. Java 17 and 21 archive objects only with G1.
const FIXED_OPTIONS: [&str; 4] = ["-Xmx512m", "-XX:+UseG1GC", "-XX:ActiveProcessorCount=1", "-XX:-UsePerfData"];
const CAUSE_LINES: usize = 4;

/// The archive lasts as long as the rootfs.
pub async fn dump(rootfs: &Rootfs, jvm: &Jvm, recipe: &Recipe, without_sandbox: WithoutSandbox) -> Result<Content> {
    let began = Instant::now();
    let jars: Vec<String> = recipe.jars.iter().map(|jar| format!("{APPLICATION}/{jar}")).collect();
    let (root, paths, main_class) = (rootfs.root.clone(), jars.clone(), recipe.main_class.clone());
    let classes = threads::compute(move || {
        base_jars::refuse(&root, &paths)?;
        cds::reachable(&paths.iter().map(|jar| root.content(jar)).collect::<Result<Vec<_>>>()?, &main_class)
    });
    let classes = classes.await?;
    step!("Archiving {} classes with the base's Java {}", classes.len(), jvm.major);

    let mut session = rootfs.session(jvm, &recipe.environment, without_sandbox).await?;
    let class_path = recipe.launcher.map_or(jars, |launcher| vec![launcher.to_owned()]);
    let arguments = |file: &str, name: &dyn Fn(&str) -> String, own: &[&str]| -> Result<Vec<String>> {
        let joined = class_path.iter().map(|path| name(path)).collect::<Vec<_>>().join(":");
        let file = session.write(file, &cds::class_path_argument(&joined))?;
        let archive = format!("-XX:SharedArchiveFile={}", session.work_file(ARCHIVE));
        let fixed = FIXED_OPTIONS.map(str::to_owned).into_iter().chain(recipe.options.iter().cloned());
        Ok(fixed.chain([archive, format!("@{file}")]).chain(own.iter().map(|it| (*it).to_owned())).collect())
    };
    let list = session.write(".classes", &format!("{}\n{}\n", jvm.class_list.trim_end(), classes.join("\n")))?;
    let list = format!("-XX:SharedClassListFile={list}");
    let making = arguments(".dump", &|path| session.name(path), &[&list, "-Xshare:dump"])?;
    let proving = arguments(".proof", &|path| session.absolute_name(path), &["-Xshare:on", "-version"])?;
    run(&mut session, &making, "make the archive").await?;
    run(&mut session, &proving, "load the archive that it made").await?;
    let (path, size) = session.take(ARCHIVE)?;
    step!("Made a class-data archive of {} in {:.1} s", text::size(size), began.elapsed().as_secs_f64());
    Ok(Content::on_disk(path.clone(), &path.metadata()?))
}

async fn run(session: &mut SandboxedJvm<'_>, arguments: &[String], what: &str) -> Result<()> {
    let Ok(ended) = tokio::time::timeout(limits::CDS_TIME, session.java(arguments)).await else {
        let seconds = limits::CDS_TIME.as_secs();
        return Err(failed!("the base's JVM did not {what} within the limit of {seconds} s. Give it more CPU"));
    };
    let Ended { status, output } = ended?;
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
