//! Knows some libraries by their classes, since many jars do not say what they are or what was folded into them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::library::{Ecosystem, Library};
use crate::tags::numbers_in;

/// The end of a package that only this library has. Relocation changes only a package's start.
const MARKS: [(&str, &str, &str); 14] = [
    ("log4j/core/lookup/", "org.apache.logging.log4j", "log4j-core"),
    ("springframework/beans/factory/", "org.springframework", "spring-beans"),
    ("springframework/web/servlet/mvc/", "org.springframework", "spring-webmvc"),
    ("fasterxml/jackson/databind/jsontype/impl/", "com.fasterxml.jackson.core", "jackson-databind"),
    ("snakeyaml/constructor/", "org.yaml", "snakeyaml"),
    ("commons/collections/functors/", "commons-collections", "commons-collections"),
    ("commons/collections4/functors/", "org.apache.commons", "commons-collections4"),
    ("commons/fileupload/disk/", "commons-fileupload", "commons-fileupload"),
    ("commons/text/lookup/", "org.apache.commons", "commons-text"),
    ("xstream/converters/reflection/", "com.thoughtworks.xstream", "xstream"),
    ("struts2/dispatcher/mapper/", "org.apache.struts", "struts2-core"),
    ("fastjson/parser/deserializer/", "com.alibaba", "fastjson"),
    ("logback/core/joran/", "ch.qos.logback", "logback-core"),
    ("h2/server/web/", "com.h2database", "h2"),
];

struct Family {
    group: &'static str,
    package: &'static str,
    names: Vec<&'static str>,
}

static FAMILIES: LazyLock<Vec<Family>> = LazyLock::new(|| {
    let family = |line: &'static str| {
        let mut words = line.split(' ');
        Some(Family { group: words.next()?, package: words.next()?, names: words.collect() })
    };
    include_str!("families.txt").lines().filter(|line| !line.starts_with('#')).filter_map(family).collect()
});

/// What the classes of one archive show, as places in the two tables.
#[derive(Default)]
pub struct Packages {
    families: BTreeSet<usize>,
    marks: BTreeSet<usize>,
    /// Most classes share their package with the one before.
    last: String,
}

impl Packages {
    pub fn note(&mut self, class: &str) {
        let package = &class[..class.rfind('/').map_or(0, |end| end + 1)];
        if package != self.last {
            package.clone_into(&mut self.last);
            self.families.extend((0..FAMILIES.len()).filter(|&it| package.starts_with(FAMILIES[it].package)));
            let ends_with = |mark: &str| package.strip_suffix(mark).is_some_and(|start| start.ends_with('/'));
            self.marks.extend((0..MARKS.len()).filter(|&it| ends_with(MARKS[it].0)));
        }
    }

    /// The group and the artifact of a jar with these classes, this name and this version.
    pub fn coordinates(&self, name: &str, version: Option<&str>) -> Option<(&'static str, String)> {
        let major = version.and_then(|version| numbers_in(version).first().copied());
        // Quarkus and sbt put the group before the artifact.
        let own = |group: &str| name.strip_prefix(group).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name);
        let of_family = self.families.iter().map(|&it| &FAMILIES[it]).find_map(|family| {
            Some((family.group, family.names.iter().find_map(|rule| artifact(rule, own(family.group), major))?))
        });
        let marked = self.marks.iter().map(|&it| (MARKS[it].1, MARKS[it].2)).find(|(group, name)| own(group) == *name);
        of_family.or(marked).map(|(group, artifact)| (group, artifact.to_owned()))
    }

    /// The libraries whose classes are at `path`. Those do not tell their version.
    pub fn copies(&self, path: &str) -> impl Iterator<Item = Library> {
        self.marks.iter().map(|&it| MARKS[it]).map(move |(_, group, name)| Library {
            group: Some(group.to_owned()),
            is_folded: true,
            is_inferred: true,
            ..Library::new(path, Ecosystem::Maven, name, None)
        })
    }
}

/// What one of a family's names makes of a jar's.
fn artifact<'a>(rule: &'a str, name: &'a str, major: Option<u64>) -> Option<&'a str> {
    if let Some((file, artifact)) = rule.split_once('=') {
        return (file == name).then_some(artifact);
    }
    let fits = match (rule.split_once('@'), rule.strip_suffix('*')) {
        (Some((own, majors)), _) => {
            own == name && matches!(numbers_in(majors)[..], [low, high] if (low..=high).contains(&major?))
        }
        (_, Some(start)) => name.starts_with(start),
        _ => rule == name,
    };
    fits.then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_takes_both_a_known_name_and_that_familys_classes() {
        for (class, name, version, expected) in [
            ("org/springframework/core/A", "spring-core", "6.1.5", "org.springframework:spring-core"),
            ("org/springframework/data/A", "spring-data-jpa", "3.1.5", ""),
            ("de/codecentric/boot/A", "spring-boot-admin-client", "3.1.5", ""),
            (
                "org/springframework/boot/web/A",
                "spring-boot-webmvc",
                "4.0.0",
                "org.springframework.boot:spring-boot-webmvc",
            ),
            ("org/apache/catalina/core/A", "catalina", "10.1.5", "org.apache.tomcat:tomcat-catalina"),
            ("org/hibernate/A", "hibernate-core", "5.6.15.Final", "org.hibernate:hibernate-core"),
            ("org/hibernate/A", "org.hibernate.orm.hibernate-core", "6.4.0", "org.hibernate.orm:hibernate-core"),
            ("org/hibernate/A", "hibernate-core", "", ""),
            ("org/yaml/snakeyaml/constructor/A", "snakeyaml", "1.30", "org.yaml:snakeyaml"),
        ] {
            let mut packages = Packages::default();
            packages.note(class);
            let found = packages.coordinates(name, Some(version)).map(|(group, name)| format!("{group}:{name}"));
            assert_eq!(found.unwrap_or_default(), expected, "{name}");
        }
    }
}
