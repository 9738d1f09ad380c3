//! Refuses an application that came without jars that it needs.
//!
//! That a named jar is absent proves little: a shaded jar often lists the very libraries that are folded into it. So
//! the application's own code must also use a class that nothing holds.

use std::collections::BTreeSet;

use super::classes::Jars;
use crate::input::bundle::{Application, Jar};
use crate::input::class_file::{file_of, is_ordinary_class};
use crate::plan::added::Added;
use crate::support::error::{Result, input};

/// The packages that a Java runtime may have.
const OF_JAVA: [&str; 10] =
    ["com/sun/", "java/", "javafx/", "javax/", "jdk/", "org/ietf/", "org/omg/", "org/w3c/", "org/xml/", "sun/"];
/// So many of the application's classes are read, and so many names of others are kept.
const MOST_READ: usize = 1000;
const MOST_USED: usize = 10_000;

pub fn check(application: &Application, jars: &Jars<'_>, added: Option<&Added>) -> Result<()> {
    let is_lost = |entry: &&String| is_applications(entry) && added.and_then(|it| it.on_class_path(entry)).is_none();
    let Some(lost) = application.absent.iter().find(is_lost) else { return Ok(()) };
    let Some(own) = application.own.first() else { return Ok(()) };
    let mut unmet = Jar::at(jars.bundle, own)?.map(|mut jar| used_by_thin(&mut jar)).unwrap_or_default();
    let of_bundle = jars.class_path.iter().map(|path| Jar::at(jars.bundle, path));
    let mut all = of_bundle.chain(jars.added.iter().map(|content| Jar::open(content)));
    while !unmet.is_empty()
        && let Some(jar) = all.next().transpose()?
    {
        unmet.retain(|class| !jar.as_ref().is_some_and(|jar| jar.holds(&file_of(class))));
    }
    unmet.first().map_or(Ok(()), |class| {
        Err(input!(
            "{own} uses {}, which nothing on its class path holds, and {lost} is not in the image. Build from a directory or a zip \
             that holds the application and its libraries, or bring them with --add.",
            class.replace('/', ".")
        ))
    })
}

/// A jar further away than beside the application's directory may be the base's, or be mounted.
fn is_applications(entry: &str) -> bool {
    entry.ends_with(".jar") && !entry.starts_with('/') && !entry.starts_with("../../") && !entry.contains(':')
}

/// None for a jar with libraries folded in, since those use many a class that is optional.
fn used_by_thin(jar: &mut Jar<'_>) -> BTreeSet<String> {
    let classes = || jar.names().filter(|name| is_ordinary_class(name));
    let domains: BTreeSet<Vec<&str>> =
        classes().map(|name| name.rsplit_once('/').unwrap_or_default().0.split('/').take(2).collect()).collect();
    if domains.len() > 1 || jar.names().filter(|name| name.ends_with("/pom.properties")).count() > 1 {
        return BTreeSet::new();
    }
    let names: Vec<String> = classes().take(MOST_READ).map(str::to_owned).collect();
    let used = names.iter().filter_map(|name| jar.class_outline(name)).flat_map(|outline| outline.used);
    used.filter(|class| !OF_JAVA.iter().any(|package| class.starts_with(package))).take(MOST_USED).collect()
}
