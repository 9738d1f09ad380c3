//! What Architect says in an SBOM beyond CycloneDX's own fields.

/// Of the document. Those of 0.1.0 have none, and leave out nested jars and WARs.
pub const FORMAT: &str = "architect:format";
/// Raise this when the scanner would find more in a bundle, so that a search stops trusting older documents.
pub const CURRENT_FORMAT: &str = "3";
/// Of the document: whether every archive of the bundle could be read.
pub const COMPLETE: &str = "architect:complete";
/// The rest are of a component. This one stands once for each of its other names.
pub const OTHER_NAME: &str = "architect:other-name";
pub const FOLDED: &str = "architect:folded";
pub const INFERRED: &str = "architect:inferred";
pub const REPLACED: &str = "architect:replaced-version";
