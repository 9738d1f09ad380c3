//! Every bound on outside input, in one place. Each is far above real use, and keeps time and memory finite.

const MIB: u64 = 1024 * 1024;
const GIB: u64 = 1024 * MIB;

pub const BUNDLE_BYTES: u64 = 8 * GIB;
pub const UNPACKED_BYTES: u64 = 16 * GIB;
pub const BUNDLE_ENTRIES: u64 = 200_000;
pub const PATH_BYTES: usize = 1024;
/// What Linux file systems allow for one name in a path.
pub const NAME_BYTES: usize = 255;
pub const ALL_PATHS_BYTES: u64 = 24 * MIB;
/// The headers of one tar entry, pax records and long names included.
pub const TAR_HEADER_BYTES: u64 = 4 * MIB;
pub const LINK_HOPS: usize = 40;
/// The main section of a jar's manifest.
pub const JAR_MANIFEST_BYTES: u64 = MIB;

/// `openshift.json`, which every image also carries in its build record.
pub const METADATA_BYTES: u64 = MIB / 4;
/// `serde_json` sets this one.
pub const JSON_DEPTH: usize = 128;
/// Files that people write: Docker configs, PEM files, Build files and lists.
pub const TEXT_FILE_BYTES: u64 = 8 * MIB;
/// Maven's metadata and checksum files.
pub const XML_BYTES: u64 = 4 * MIB;
pub const XML_DEPTH: usize = 32;
/// Tokens and error bodies.
pub const SMALL_REPLY_BYTES: u64 = MIB / 4;

/// The size that the distribution specification asks every registry and client to accept.
pub const MANIFEST_BYTES: u64 = 4 * MIB;
pub const CONFIG_BYTES: u64 = 4 * MIB;
pub const PLATFORMS: usize = 64;
/// An image with its platforms and attachments, in a promotion.
pub const COPIED_MANIFESTS: usize = 500;
/// All pages of a tag list together.
pub const TAG_LIST_BYTES: u64 = 16 * MIB;
pub const TAG_PAGES: usize = 5_000;
pub const LAYOUT_INDEX_BYTES: u64 = 32 * MIB;
pub const REDIRECTS: usize = 10;

/// All layers of a base together, inflated.
pub const BASE_BYTES: u64 = 32 * GIB;
pub const BASE_ENTRIES: u64 = 4_000_000;
/// What Linux allows for a path.
pub const BASE_PATH_BYTES: usize = 4096;
/// What is remembered of a base's directories, links and programs. Other files cost nothing.
pub const BASE_TREE_BYTES: u64 = 32 * MIB;
/// The document that `check-base --attach` stores.
pub const BASE_FACTS_BYTES: u64 = 4 * MIB;

/// These three bound the search for libraries in one layer or one bundle, with all that is nested in it.
pub const SCAN_BYTES: u64 = 32 * GIB;
pub const SCAN_ENTRIES: u64 = 10_000_000;
pub const SCAN_FINDINGS_BYTES: u64 = 16 * MIB;
/// One archive that is searched, which takes as much room in a temporary file.
pub const ARCHIVE_BYTES: u64 = 4 * GIB;
/// A jar in a WAR in an EAR is three.
pub const ARCHIVE_DEPTH: usize = 8;
pub const POM_PROPERTIES_BYTES: u64 = MIB;
/// For a larger one, `find` reads the layers.
pub const SBOM_BYTES: u64 = 16 * MIB;
pub const QUERY_BYTES: usize = 1024;
/// How many hyphens of a version in a file's name are tried as the start of a classifier.
pub const VERSION_PARTS: usize = 8;

/// How many entries of a subdirectory are searched for certificates to warn of.
pub const CERTIFICATE_DIRECTORY_ENTRIES: usize = 1000;
