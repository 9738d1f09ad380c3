//! Compares what an image needs with what a base holds. Only what is certain is a mismatch; the rest is a warning.

use serde::Serialize;

use super::needs::PROBE_TOOLS;
use super::uses;
use crate::image::record::{BaseFacts, JavaNeed, Needs, PlatformFacts, Runtime, SYSTEM_DIRECTORIES};
use crate::input::program::is_foreign_to;

/// The first with the container options that the start script sets.
const OLDEST_JAVA: [u32; 3] = [8, 0, 191];
/// The first with `-e`, without which nginx needs a log directory that it can write to.
const OLDEST_NGINX: [u32; 3] = [1, 19, 5];
/// A class file's version is this much above its Java's.
const CLASS_FILE_OFFSET: u32 = 44;

#[derive(Clone, Debug, Serialize)]
pub struct Mismatch {
    /// The same word for the same fault on any base, such as `tool:awk` or `java-version`.
    pub need: String,
    pub platform: String,
    /// The cause, then the remedy.
    pub message: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Comparison {
    pub mismatches: Vec<Mismatch>,
    pub warnings: Vec<String>,
}

impl Comparison {
    /// Each mismatch once, with the platforms that have it.
    pub fn lines(&self) -> Vec<String> {
        let mut lines: Vec<(&str, Vec<&str>)> = Vec::new();
        for Mismatch { platform, message, .. } in &self.mismatches {
            match lines.iter_mut().find(|(listed, _)| listed == message) {
                Some((_, platforms)) => platforms.push(platform),
                None => lines.push((message, vec![platform])),
            }
        }
        lines.into_iter().map(|(message, platforms)| format!("{}: {message}", platforms.join(", "))).collect()
    }
}

impl Mismatch {
    /// Whether the image's files are in the wrong place for this base, which only a new layer can mend.
    pub fn is_of_a_link(&self) -> bool {
        self.need.starts_with("link:")
    }
}

pub fn compare(needs: &Needs, base: &BaseFacts) -> Comparison {
    let mut all = Comparison::default();
    for (platform, facts) in &base.platforms {
        let mut check = Check { needs, facts, platform, found: &mut all };
        match &facts.unreadable {
            Some(why) => check.refuse(
                "base",
                format!("the base cannot be read: {why}. Publish it again, or if it does run, give --start-check off."),
            ),
            None => check.all(),
        }
    }
    all
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

struct Check<'a> {
    needs: &'a Needs,
    facts: &'a PlatformFacts,
    platform: &'a str,
    found: &'a mut Comparison,
}

impl Check<'_> {
    fn refuse(&mut self, need: impl Into<String>, message: impl Into<String>) {
        let (need, platform, message) = (need.into(), self.platform.to_owned(), message.into());
        self.found.mismatches.push(Mismatch { need, platform, message });
    }

    fn warn(&mut self, warning: String) {
        if !self.found.warnings.contains(&warning) {
            self.found.warnings.push(warning);
        }
    }

    fn all(&mut self) {
        let Self { needs, facts, .. } = *self;
        self.tools();
        if !(needs.is_command && facts.has_entrypoint) {
            self.own_start();
        }
        if let Some(need) = &needs.java {
            self.java(need);
        }
        if needs.nginx {
            self.nginx();
        }
        if needs.node {
            self.runtime(
                "node",
                facts.node.as_ref(),
                "the backend needs node, and the base has none on PATH. Use a base with Node, such as Wrench.",
            );
        }
        for shortfall in uses::shortfalls(needs, facts) {
            match shortfall.need {
                Some(need) => self.refuse(need, shortfall.message),
                None => self.warn(shortfall.message),
            }
        }
        self.links();
        self.added_files();
        if needs.user.is_some() { self.own_user() } else { self.base_user() }
    }

    fn added_files(&mut self) {
        let Self { needs, facts, .. } = *self;
        let runtimes = [&facts.java, &facts.nginx, &facts.node].into_iter().flatten().map(|it| parent(&it.path));
        let known: Vec<&str> = (facts.directories.keys().chain(facts.links.keys()).chain(facts.links.values()))
            .map(String::as_str)
            .chain(facts.programs.keys().map(|path| parent(path)))
            .chain(runtimes)
            .collect();
        for file in &needs.files {
            let is_inside = |it: &&str| {
                it.trim_start_matches('/')
                    .strip_prefix(file)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            };
            if known.iter().any(is_inside) {
                self.refuse(
                    format!("link:/{file}"),
                    format!(
                        "the added file /{file} would hide the base's directory. To put it inside, write /{file}/."
                    ),
                );
            }
        }
    }

    fn own_user(&mut self) {
        let Self { needs, facts, .. } = *self;
        let ([user, group], accounts) = (needs.account_names(), facts.accounts.as_ref());
        for (name, file, listed) in
            [(user, "passwd", accounts.map(|it| &it.users)), (group, "group", accounts.map(|it| &it.groups))]
        {
            match (name, listed) {
                (Some(name), Some(listed)) if !listed.contains(name) => {
                    self.refuse(
                        format!("account:{name}"),
                        format!("the image's user names {name}, which the base's /etc/{file} lacks. Give a number."),
                    );
                }
                (Some(name), None) => {
                    self.warn(format!("cannot tell whether the base's /etc/{file} has {name}. A number always works."))
                }
                _ => {}
            }
        }
    }

    fn base_user(&mut self) {
        let facts = self.facts;
        if let Some(group) = facts.user.as_ref().and_then(|user| user.missing_group.as_ref()) {
            self.refuse(
                "group",
                format!("the base's USER has the group {group}, which its /etc/group lacks. Give it a number."),
            );
        }
        match facts.user.as_ref().filter(|user| user.uid.is_none()) {
            Some(user) if user.is_missing => self.refuse(
                "user",
                format!("the base's USER is {}, which its /etc/passwd lacks. Give the base a numeric USER.", user.name),
            ),
            Some(user) => {
                self.warn(format!("cannot tell the number of the base's USER {}, which runAsNonRoot needs.", user.name))
            }
            None => {}
        }
    }

    /// Java and web images run as root only when they are told to.
    fn is_root(&self) -> bool {
        match &self.needs.user {
            Some(user) => matches!(user.split(':').next(), Some("0" | "root")),
            None => !self.needs.is_for_any_uid() && self.facts.user.as_ref().is_none_or(|user| user.uid == Some(0)),
        }
    }

    /// What stands in the way of running a path, or a name in one of `directories`.
    fn obstacle<'d>(&self, program: &str, directories: impl Iterator<Item = &'d str>) -> Option<&'static str> {
        let paths: Vec<String> = if program.starts_with('/') {
            vec![program.to_owned()]
        } else {
            directories.map(|it| format!("{it}/{program}")).collect()
        };
        match paths.iter().filter_map(|path| self.facts.programs.get(path)).max() {
            None => Some("which the base lacks"),
            Some(false) if !self.is_root() => Some("which only root may run in the base"),
            Some(_) => None,
        }
    }

    fn tool_obstacle(&self, tool: &str) -> Option<&'static str> {
        let path = || self.facts.path.iter().map(String::as_str);
        match self.obstacle(tool, SYSTEM_DIRECTORIES.into_iter()) {
            Some(_) if self.obstacle(tool, path()).is_none() => {
                (!self.needs.tools_on_path).then_some("which this image looks for only in /usr/bin and /bin")
            }
            obstacle => obstacle,
        }
    }

    fn tools(&mut self) {
        for tool in &self.needs.tools {
            if let Some(obstacle) = self.tool_obstacle(tool) {
                let kind = if tool.starts_with('/') { "the shell " } else { "" };
                let has_java = self.needs.java.is_some() && self.facts.java.is_some() && self.needs.programs.is_empty();
                let or = if has_java && !kind.is_empty() { " With --launch direct, it needs no scripts." } else { "" };
                self.refuse(
                    format!("tool:{tool}"),
                    format!(
                        "its scripts need {kind}{tool}, {obstacle}. Install it in the base, or use a fuller one.{or}"
                    ),
                );
            }
        }
        if self.needs.probes && !PROBE_TOOLS.iter().any(|set| set.iter().all(|tool| self.tool_obstacle(tool).is_none()))
        {
            self.warn("readiness and liveness scripts need bash, or BusyBox's wget and nc, and the base has neither. Use HTTP or TCP probes.".to_owned());
        }
    }

    fn own_start(&mut self) {
        for program in &self.needs.programs {
            if program.starts_with('/') && !self.facts.has_looked_at(program) {
                self.warn(format!("cannot tell whether the base has {program}, since it lies outside PATH."));
            } else if let Some(obstacle) = self.obstacle(program, self.facts.path.iter().map(String::as_str)) {
                let may_be_own = !self.needs.is_for_any_uid() && !program.starts_with('/');
                let or = if may_be_own { ", or write the whole path if it is the application's" } else { "" };
                self.refuse(
                    format!("program:{program}"),
                    format!("the application is started through {program}, {obstacle}. Use a base that has it{or}."),
                );
            }
        }
        let facts = self.facts;
        let is_on_path = |own: &String| facts.path.iter().any(|entry| facts.follow(entry).0 == facts.follow(own).0);
        if let Some(directory) = self.needs.on_path.as_ref().filter(|own| !is_on_path(own)) {
            self.refuse("path", format!("its program is started by name from {directory}, which is not on the base's PATH. Build it again with the program's whole path."));
        }
        if let Some(architecture) = self.foreign(self.needs.architecture.as_deref()) {
            let platform = self.platform;
            self.refuse("architecture", format!("its program is compiled for {architecture}, and the base is {platform}. Choose with --platform, or compile it again."));
        }
    }

    fn foreign<'r>(&self, architecture: Option<&'r str>) -> Option<&'r str> {
        architecture.filter(|it| self.platform.split('/').nth(1).is_some_and(|platform| is_foreign_to(it, platform)))
    }

    /// Says whether the base has it.
    fn runtime(&mut self, name: &str, runtime: Option<&Runtime>, if_absent: &str) -> bool {
        let Some(Runtime { path, architecture, lacks, root_only, .. }) = runtime else {
            self.refuse(name, if_absent);
            return false;
        };
        if let Some(architecture) = self.foreign(architecture.as_deref()) {
            let platform = self.platform;
            self.refuse(format!("{name}-architecture"), format!("{path} is compiled for {architecture}, but the base says that it is {platform}. Build the base again."));
        } else if let Some(loader) = lacks {
            self.refuse(format!("{name}-loader"), format!("{path} needs {loader}, which the base lacks. Give the base a {name} that is built for its C library."));
        }
        if *root_only {
            self.refuse(format!("{name}-access"), format!("only root may run {path}, and the image does not run as root. Open it and its directories to all in the base."));
        }
        true
    }

    fn java(&mut self, need: &JavaNeed) {
        let facts = self.facts;
        let absent =
            "it needs Java, and the base has no java in JAVA_HOME or on PATH. Use a Java base, such as Wingnut.";
        if !self.runtime("java", facts.java.as_ref(), absent) {
            return;
        }
        let Some((major, version)) = facts.java_major().zip(facts.java.as_ref().and_then(|java| java.version.as_ref()))
        else {
            return self.warn("cannot tell the version of the base's Java, which has no release file.".to_owned());
        };
        let numbers = facts.java_numbers();
        if major < OLDEST_JAVA[0] || (numbers.len() >= OLDEST_JAVA.len() && numbers[..] < OLDEST_JAVA[..]) {
            let update = numbers.get(2).map(|update| format!("{major}u{update}, ")).unwrap_or_default();
            self.refuse(
                "java-update",
                format!("it needs Java 8u191 or later, and the base has {update}{version}. Use a newer base."),
            );
        }
        match &need.own {
            Some(own) if own.java > major => {
                let (jar, java, class) = (&own.jar, own.java, own.java + CLASS_FILE_OFFSET);
                self.refuse("java-version", format!("{jar} is compiled for Java {java} (class file {class}), and the base has Java {major}. Use a base with Java {java}, or compile with --release {major}."));
            }
            Some(own) if own.preview && own.java != major => {
                let (jar, java) = (&own.jar, own.java);
                self.refuse("java-version", format!("{jar} uses preview features of Java {java}, and the base has Java {major}. Use a base with Java {java}."));
            }
            Some(_) => {}
            None => {
                if let Some(before) = need.ran_on.filter(|before| *before > major) {
                    self.warn(format!(
                        "it was on Java {before}, and the base has only Java {major}. Test it before it is deployed."
                    ));
                }
            }
        }
        if let Some((jar, java)) = need.upgraded.iter().find(|(_, java)| **java > major) {
            self.refuse("java-version", format!("the upgraded {jar} needs Java {java}, and the base has Java {major}. Use a base with Java {java}, or give --drop upgrades."));
        }
        if let Some(library) = need.library.as_ref().filter(|library| library.java > major) {
            let (jar, java) = (&library.jar, library.java);
            self.warn(format!("the library {jar} is compiled for Java {java}, and the base has Java {major}. The application fails if it loads it."));
        }
        if let Some(fault) = facts.jolokia_fault().filter(|_| !self.needs.direct) {
            self.warn(format!("the image starts without Jolokia, because {fault}."));
        }
    }

    fn nginx(&mut self) {
        let facts = self.facts;
        if !self.runtime(
            "nginx",
            facts.nginx.as_ref(),
            "it needs nginx, and the base has none on PATH. Use a web base, such as Wrench.",
        ) {
            return;
        }
        match facts.nginx.as_ref().and_then(|nginx| Some((nginx.version.as_ref()?, nginx.numbers()))) {
            Some((version, numbers)) if numbers[..] < OLDEST_NGINX[..] => {
                self.refuse(
                    "nginx-version",
                    format!("it needs nginx 1.19.5 or later, and the base has {version}. Use a newer base."),
                );
            }
            Some(_) => {}
            None => self.warn("cannot tell the version of the base's nginx, which must be 1.19.5 or later.".to_owned()),
        }
        if facts.mime_types == Some(false) {
            self.refuse(
                "mime-types",
                "nginx needs /etc/nginx/mime.types, which the base lacks. Put nginx's own there.",
            );
        }
    }

    fn links(&mut self) {
        let Self { needs, facts, .. } = *self;
        let remedy = if !needs.is_for_any_uid() {
            "Build it again on this base, and for one platform at a time if their links differ."
        } else {
            "Make it a directory in the base, or for a file or a volume of your own, name the path that it leads to."
        };
        for (link, target) in needs.directories.iter().filter_map(|path| facts.links.get_key_value(path)) {
            self.refuse(
                format!("link:/{link}"),
                format!(
                    "/{link} is a link to /{target} in the base, and the image's own /{link} would hide it. {remedy}"
                ),
            );
        }
        for (link, target) in needs.links.iter().filter(|(link, target)| facts.links.get(*link) != Some(target)) {
            self.refuse(
                format!("link:/{link}"),
                format!(
                    "its files were put in /{target} because /{link} led there, and in this base it does not. {remedy}"
                ),
            );
        }
    }
}
