//! Every bound on outside input, in one place. Each is far above real use, and keeps time and memory finite.

const MIB: u64 = 1024 * 1024;
const GIB: u64 = 1024 * MIB;

pub const BUNDLE_BYTES: u64 = 8 * GIB;
pub const UNPACKED_BYTES: u64 = 16 * GIB;
pub const BUNDLE_ENTRIES: u64 = 200_000;
/// Of one jar. Opening it takes about 200 bytes of memory for each.
pub const JAR_ENTRIES: u64 = 1_000_000;
pub const PATH_BYTES: usize = 1024;
/// What Linux file systems allow for one name in a path.
pub const NAME_BYTES: usize = 255;
pub const ALL_PATHS_BYTES: u64 = 24 * MIB;
/// The headers of one tar entry, pax records and long names included.
pub const TAR_HEADER_BYTES: u64 = 4 * MIB;
pub const LINK_HOPS: usize = 40;
/// The main section of a jar's manifest.
pub const JAR_MANIFEST_BYTES: u64 = MIB;
/// How much of a class is read, to see that it is sound or how it links.
pub const CLASS_BYTES: u64 = 64 * MIB;
/// A jar in a zip in the tar that `oc start-build` sends is two. Each counts against the limits above by itself.
pub const NESTED_ARTIFACTS: usize = 2;
/// A distribution's start script, and Spring Boot's `classpath.idx`.
pub const START_FILE_BYTES: u64 = MIB;
/// The jars that `Class-Path` leads to, those at the top of a directory, and the scripts in `bin/`.
pub const LISTED_FILES: usize = 10_000;
/// Each of `--add`, `--also-tag`, `--exclude`, `--upgrade`, and an image's own variables, ports and volumes.
pub const SETTINGS: usize = 100;
/// The layers of bases that are kept for local builds.
pub const CACHE_BYTES: u64 = 2 * GIB;
/// The reason for a withdrawal, or for accepting a vulnerability.
pub const REASON_LETTERS: usize = 1000;
/// The `[[fleet]]` tables of a config file.
pub const GROUPS: usize = 1000;

/// `openshift.json`, which every image also carries in its build record.
pub const METADATA_BYTES: u64 = MIB / 4;
/// `serde_json` sets this one.
pub const JSON_DEPTH: usize = 128;
/// Files that people write: Docker configs, PEM files, Build files and lists.
pub const TEXT_FILE_BYTES: u64 = 8 * MIB;
/// Maven's metadata and checksum files.
pub const XML_BYTES: u64 = 4 * MIB;
pub const XML_DEPTH: usize = 32;
/// Of one element.
pub const XML_ATTRIBUTES: usize = 64;
/// Of mirrors, servers, proxies, profiles and repositories in Maven's settings, each.
pub const MAVEN_ENTRIES: usize = 1000;
/// The `<httpHeaders>` of one server there.
pub const MAVEN_HEADERS: usize = 32;
/// One value there, with its references filled in.
pub const MAVEN_VALUE_BYTES: u64 = 64 * 1024;
/// How deeply its properties may refer to each other.
pub const MAVEN_PROPERTY_DEPTH: usize = 8;
/// The entries of one `certs.d` or `registries.conf.d`, and of each directory in the first.
pub const SETUP_FILES: usize = 1000;
/// Tokens and error bodies.
pub const SMALL_REPLY_BYTES: u64 = MIB / 4;

/// The size that the distribution specification asks every registry and client to accept.
pub const MANIFEST_BYTES: u64 = 4 * MIB;
pub const CONFIG_BYTES: u64 = 4 * MIB;
/// A label's name and value together. containerd runs no image with a larger one.
pub const LABEL_BYTES: usize = 4096;
pub const PLATFORMS: usize = 64;
/// An image with its platforms and attachments, in a promotion.
pub const COPIED_MANIFESTS: usize = 500;
/// All pages of a tag list together.
pub const TAG_LIST_BYTES: u64 = 16 * MIB;
pub const TAG_PAGES: usize = 5_000;
pub const LAYOUT_INDEX_BYTES: u64 = 32 * MIB;
pub const REDIRECTS: usize = 10;

/// How many of an image's signatures, and how many of its attestations, are read in each of cosign's forms.
pub const SIGNATURES: usize = 256;
pub const SIGNATURE_BYTES: u64 = MIB / 4;
/// Has room for the largest SBOM in Base64.
pub const ATTESTATION_BYTES: u64 = 24 * MIB;
/// The work of opening a key file. cosign's own keys take 64 MiB.
pub const SCRYPT_BYTES: u64 = 256 * MIB;

/// All layers of a base together, inflated.
pub const BASE_BYTES: u64 = 32 * GIB;
pub const BASE_ENTRIES: u64 = 4_000_000;
/// What Linux allows for a path.
pub const BASE_PATH_BYTES: usize = 4096;
/// What is remembered of a base's directories, links and programs. Other files cost nothing.
pub const BASE_TREE_BYTES: u64 = 32 * MIB;
/// The document that `check-base --attach` stores.
pub const BASE_FACTS_BYTES: u64 = 4 * MIB;
pub const TRUST_STORE_BYTES: u64 = 4 * MIB;

/// These three bound the search for libraries in one layer or one bundle, with all that is nested in it.
pub const SCAN_BYTES: u64 = 32 * GIB;
pub const SCAN_ENTRIES: u64 = 10_000_000;
pub const SCAN_FINDINGS_BYTES: u64 = 16 * MIB;
/// The search of one file may unpack this many times its size. For more, the files of a layer share one reserve.
pub const SCAN_EXPANSION: u64 = 100;
pub const SCAN_RESERVE_BYTES: u64 = 256 * MIB;
/// One archive that is searched, which takes as much room in a temporary file.
pub const ARCHIVE_BYTES: u64 = 4 * GIB;
/// A jar in a WAR in an EAR is three.
pub const ARCHIVE_DEPTH: usize = 8;
pub const POM_PROPERTIES_BYTES: u64 = MIB;
/// For a larger one, `find` reads the layers, and it cannot be attested.
pub const SBOM_BYTES: u64 = 16 * MIB;
pub const QUERY_BYTES: usize = 1024;
/// How many hyphens of a version in a file's name are tried as the start of a classifier.
pub const VERSION_PARTS: usize = 8;

/// One file of advisories, also inside a zip. All together have `SCAN_BYTES`.
pub const ADVISORY_BYTES: u64 = 16 * MIB;
pub const ADVISORIES: u64 = 2_000_000;
pub const ADVISORY_ID_BYTES: usize = 128;
pub const ADVISORY_ALIASES: usize = 1000;
/// With so many, the wrong files were named.
pub const DAMAGED_ADVISORIES: usize = 10_000;
/// These two bound the classes of one layer in an upgrade's check, inflated, with their members and uses.
pub const LINKED_BYTES: u64 = 4 * GIB;
pub const LINKED_REFERENCES: usize = 30_000_000;

/// How many entries of a subdirectory are searched for certificates that are not read.
pub const CERTIFICATE_DIRECTORY_ENTRIES: usize = 1000;

/// These bound `--cds`. The entries of a base and the application, which are unpacked to disk.
pub const UNPACKED_ENTRIES: u64 = 1_000_000;
pub const CDS_CLASSES: usize = 500_000;
/// How much of one class or file of settings is searched for names, and how much of all.
pub const CDS_FILE_BYTES: u64 = 4 * MIB;
pub const CDS_READ_BYTES: u64 = 4 * GIB;
/// Any file that the JVM writes.
pub const CDS_ARCHIVE_BYTES: u64 = 2 * GIB;
/// One run of the JVM.
pub const CDS_TIME: std::time::Duration = std::time::Duration::from_secs(600);
/// The run of the application, unless half of what is left of `--timeout` is less.
pub const TRAINING_TIME: std::time::Duration = std::time::Duration::from_secs(300);

/// How long `--verify` commands that are given up get to clean up, and stderr to take its last lines after a signal.
pub const STOP_GRACE: std::time::Duration = std::time::Duration::from_secs(3);
/// What may wait for a stderr that is not read. Further lines are counted and dropped, unless they are errors.
pub const LOG_BACKLOG_BYTES: u64 = 16 * MIB;
/// A run that is over waits for a stderr that takes nothing for as long as its timeout, and at least this long.
pub const LOG_PATIENCE: std::time::Duration = std::time::Duration::from_secs(5);

/// One event, with its repeats.
pub const EVENT_TIME: std::time::Duration = std::time::Duration::from_secs(10);
/// How long a run that has done its work waits for the sink's next answer.
pub const EVENTS_GRACE: std::time::Duration = std::time::Duration::from_secs(2);
/// How long it waits in all, for each image whose events have not had their turn.
pub const EVENTS_GRACE_EACH: std::time::Duration = std::time::Duration::from_millis(50);
/// Images whose events wait for a slow sink. Those of any more are dropped.
pub const EVENTS_WAITING: usize = 20_000;
