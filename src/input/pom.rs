//! The `pom.properties` that Maven puts in an archive for each artifact in it.

#[derive(Debug)]
pub struct Pom {
    pub group: Option<String>,
    pub artifact: String,
    pub version: Option<String>,
}

impl Pom {
    pub fn is_at(path: &str) -> bool {
        path.ends_with("/pom.properties") && path.contains("META-INF/maven/")
    }

    /// A file that Java would refuse states nothing. The artifact is then known by its directory, with no version.
    pub fn read(path: &str, bytes: &[u8]) -> Option<Self> {
        let properties = java_properties::read(bytes).unwrap_or_default();
        let value = |key: &str| Some(properties.get(key)?.trim().to_owned()).filter(|value| !value.is_empty());
        let artifact = value("artifactId").or_else(|| path.rsplit('/').nth(1).map(str::to_owned))?;
        Some(Self { group: value("groupId"), artifact, version: value("version") })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn properties_are_read_as_java_reads_them() {
        for (text, version) in [
            (&b"#bl\xe5\rversion 1.0 \r"[..], Some("1.0")),
            (b"\xef\xbb\xbfversion=1\\:2.\\\n  \\u0033", Some("1:2.3")),
            (b"version=1\nversion=2", Some("2")),
            (b"version=1\nhome=C:\\users", None),
        ] {
            let pom = Pom::read("META-INF/maven/g/core/pom.properties", text).unwrap();
            assert_eq!((pom.artifact.as_str(), pom.version.as_deref()), ("core", version));
        }
    }
}
