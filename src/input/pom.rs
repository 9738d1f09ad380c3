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

    pub fn read(path: &str, bytes: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(bytes);
        let value = |key: &str| {
            let pairs = text.lines().filter_map(|line| line.split_once(['=', ':']));
            let mut values = pairs.filter(|(name, _)| name.trim() == key).map(|(_, value)| value.trim());
            values.find(|value| !value.is_empty()).map(str::to_owned)
        };
        let artifact = value("artifactId").or_else(|| path.rsplit('/').nth(1).map(str::to_owned))?;
        Some(Self { group: value("groupId"), artifact, version: value("version") })
    }
}
