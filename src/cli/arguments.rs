//! The command line as it is typed. `request` gives it meaning, so that flags and variables are checked alike.
//!
//! `-h` shows the flags that most people need. The others have `hide_short_help`, and `--help` shows them too.

use std::path::PathBuf;

use clap::{ArgAction, Args, Parser, Subcommand};

use crate::input::metadata::Technology;
use crate::policy::Droppable;
use crate::policy::audit::Severity;
use crate::policy::start::Mode;

/// Builds container images from Java artifacts, without a daemon, and tags them with care.
///
/// With BUILD set and no command, it runs as an OpenShift Custom build.
#[derive(Parser)]
#[command(
    name = "architect",
    version,
    max_term_width = 110,
    after_help = "\
Examples:
  architect build -f orders-1.2.3.jar --from docker.io/library/eclipse-temurin:21-jre -o registry.example/shop/orders
  architect inspect registry.example/shop/orders:latest

Exit status: 0 done; 2 the input is wrong and a retry cannot help; 1 anything else."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub common: CommonFlags,
}

#[derive(Subcommand)]
pub enum Command {
    /// Build one image from a jar, a WAR or a distribution, and publish it
    #[command(after_help = "\
Examples:
  architect build -f target/orders-1.2.3.jar --from docker.io/library/eclipse-temurin:21-jre --load
  architect build --gav org.example:orders:1.2.3:jar --maven-repo https://nexus.example/repository/releases \\
      --from registry.example/aurora/wingnut:1 --output registry.example/shop/orders
  architect build -f target/orders-1.2.3.jar --from oci:wingnut:1 -o oci:orders --dry-run")]
    Build(Box<BuildFlags>),
    /// Run the build that a Build or BuildConfig file describes
    #[command(after_help = "\
Examples:
  oc get buildconfig/orders -o yaml > orders.yaml
  architect bc --file orders.yaml --env VERSION=1.2.4")]
    Bc(BcFlags),
    /// Give a temporary build its real tags
    #[command(after_help = "\
Examples:
  architect retag registry.example/shop/orders:candidate-42")]
    Retag(RetagFlags),
    /// Move built images to a newer base or library, from the registry alone
    #[command(after_help = "\
Examples:
  architect rebase registry.example/shop/orders:1.2.3
  architect rebase --list fleet.txt --jobs 32 --max-fail-percentage 5
  architect rebase 'registry.example/shop/*' --verify ./smoke-test --move-tag production
  architect rebase 'registry.example/*' --upgrade org.apache.commons:commons-text:1.10.0
  architect rebase --config fleet.toml --check")]
    Rebase(Box<RebaseFlags>),
    /// Take a release or a version of a base out of use, so that later runs stay off it
    #[command(after_help = "\
Examples:
  architect withdraw registry.example/shop/orders:1.3.0 --reason INC-42
  architect withdraw 'registry.example/shop/*' --base-version 1.1.3 --reason 'TLS handshakes fail'
  architect withdraw registry.example/shop/orders:1.3.0 --undo")]
    Withdraw(Box<WithdrawFlags>),
    /// Show which images are behind their base
    #[command(after_help = "\
Examples:
  architect status 'registry.example/shop/*' --check")]
    Status(StatusFlags),
    /// Show which images hold a library or a class, and where
    #[command(after_help = "\
Examples:
  architect find 'log4j-core<2.17.1' 'registry.example/*'
  architect find --class JndiLookup 'registry.example/shop/orders:*'")]
    Find(FindFlags),
    /// Show which images have a known vulnerability, and what mends each
    #[command(after_help = "\
Examples:
  architect audit 'registry.example/*' --advisories osv-maven.zip --check
  architect audit 'registry.example/shop/*' --advisories osv-maven.zip --id CVE-2021-44228")]
    Audit(AuditFlags),
    /// Copy images with their attachments to another repository, and tag them there
    #[command(after_help = "\
Examples:
  architect promote test.example/shop/orders:1.2.3 prod.example/shop/orders
  architect promote 'test.example/shop/*' oci:transfer
  architect promote 'oci:transfer/*' prod.example/shop")]
    Promote(Box<PromoteFlags>),
    /// Validate an artifact, and list every problem
    #[command(after_help = "\
Examples:
  architect check target/orders-1.2.3.jar
  architect check target/orders-1.2.3.jar --from registry.example/aurora/wingnut:1")]
    Check(Box<CheckFlags>),
    /// Show what a base holds, and which kinds of application can start on it
    #[command(after_help = "\
Examples:
  architect check-base registry.example/aurora/wingnut:1 --attach")]
    CheckBase(CheckBaseFlags),
    /// Show an image's versions, artifact and layers, and whether its base tag has moved since
    #[command(after_help = "\
Examples:
  architect inspect registry.example/shop/orders:latest --json")]
    Inspect(InspectFlags),
    /// Print the JSON Schema of openshift.json or of the config file, for editors
    #[command(after_help = "\
Examples:
  architect schema > openshift.schema.json
  architect schema config > fleet.schema.json")]
    Schema {
        /// The file to describe
        #[arg(value_parser = ["openshift", "config"], default_value = "openshift")]
        file: String,
    },
    /// Print completions for a shell
    #[command(after_help = "\
Examples:
  architect completions bash > ~/.local/share/bash-completion/completions/architect")]
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct CommonFlags {
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    pub json: bool,
    /// Log every request too [env: DEBUG]
    #[arg(short, long, global = true, conflicts_with = "quiet")]
    pub verbose: bool,
    /// Log only warnings and errors
    #[arg(short, long, global = true)]
    pub quiet: bool,
    /// PEM file or directory that Architect's own connections trust too; repeatable
    #[arg(long, global = true, value_name = "PATH", hide_short_help = true)]
    pub ca_cert: Vec<PathBuf>,
    /// With false, accept any certificate, and plain HTTP [env: TLS_VERIFY]
    #[arg(long, global = true, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_short_help = true)]
    pub tls_verify: Option<String>,
    /// Time for the whole build, or for each image of a fleet [env: BUILD_TIMEOUT_IN_S] [default: 900]
    #[arg(long, global = true, value_name = "SECONDS", hide_short_help = true)]
    pub timeout: Option<String>,
}

#[derive(Args, Default)]
pub struct BuildFlags {
    /// A jar, a WAR, a distribution or another archive; a directory, or - for stdin [default: the project's]
    #[arg(short, long, value_name = "PATH", help_heading = "Start here")]
    pub file: Option<PathBuf>,
    /// Classes and jars in order, as for java -cp, or @FILE that lists them; repeatable
    #[arg(long, value_name = "PATHS", conflicts_with_all = ["file", "gav"], help_heading = "Start here")]
    pub class_path: Vec<String>,
    /// Fetch G:A:V:PACKAGING[:CLASSIFIER] from a Maven repository; G:A:V alone is a Delivery Bundle [env: GROUP_ID,
    /// ARTIFACT_ID, VERSION, PACKAGING]
    #[arg(long, value_name = "G:A:V", conflicts_with_all = ["file", "app_name", "app_version"], help_heading = "Start here")]
    pub gav: Option<String>,
    /// The base image, or oci:DIR[:TAG] [env: DOCKER_BASE_IMAGE or DOCKER_BASE_NAME, with DOCKER_BASE_VERSION]
    /// [default: from openshift.json, else aurora/wingnut:1 or aurora/wrench:1]
    #[arg(long, value_name = "IMAGE", help_heading = "Start here")]
    pub from: Option<String>,
    /// HOST/NAME[:TAG], oci:DIR or oci-archive:FILE; a tag other than latest or the version makes a temporary build
    #[arg(short, long, value_name = "IMAGE", help_heading = "Start here")]
    pub output: Option<String>,
    /// Load into local podman or Docker, and push nothing [default: the first of them on PATH]
    #[arg(long, value_name = "ENGINE", num_args = 0..=1, require_equals = true, value_parser = ["podman", "docker"], help_heading = "Start here")]
    pub load: Option<Option<String>>,
    /// A TOML file whose [build] table has these flags as keys; flags win [default: architect.toml, if there is one]
    #[arg(long, value_name = "FILE", help_heading = "Start here")]
    pub config: Option<PathBuf>,

    /// The artifact's classifier [env: CLASSIFIER] [default: by type, such as Leveransepakke]
    #[arg(long, value_name = "NAME", help_heading = "Artifact", hide_short_help = true)]
    pub classifier: Option<String>,
    /// An https, http or file URL; repeatable [env: NEXUS_URL, with NEXUS_USERNAME and NEXUS_PASSWORD]
    #[arg(long, value_name = "URL", help_heading = "Artifact", hide_short_help = true)]
    pub maven_repo: Vec<String>,
    /// Maven's settings, for mirrors, repositories and logins [default: ~/.m2/settings.xml]
    #[arg(long, value_name = "FILE", help_heading = "Artifact", hide_short_help = true)]
    pub maven_settings: Option<PathBuf>,
    /// The application's name, for --file and --class-path [env: ARTIFACT_ID] [default: the artifact's own]
    #[arg(long, value_name = "NAME", help_heading = "Artifact", hide_short_help = true)]
    pub app_name: Option<String>,
    /// The version, for --file and --class-path [env: VERSION] [default: from the file's name, pom.properties or the manifest]
    #[arg(long, value_name = "VERSION", help_heading = "Artifact")]
    pub app_version: Option<String>,
    /// The kind of application [env: APPLICATION_TYPE] [default: from openshift.json]
    #[arg(
        short = 't',
        long = "type",
        value_name = "TYPE",
        ignore_case = true,
        help_heading = "Artifact",
        hide_short_help = true
    )]
    pub technology: Option<Technology>,

    /// Host for a base named without one [env: INTERNAL_PULL_REGISTRY, BASE_IMAGE_REGISTRY] [default: the output's]
    #[arg(long, value_name = "HOST", help_heading = "Image", hide_short_help = true)]
    pub pull_registry: Option<String>,
    /// Such as linux/amd64,linux/arm64, or all; several give an index [env: PLATFORMS] [default: linux/amd64, or with --load the engine's]
    #[arg(long, value_name = "LIST", help_heading = "Image")]
    pub platform: Vec<String>,
    /// PEM file or directory to add to the base's trust store; repeatable [env: TRUST_CERTS] [default: /u01/trust]
    #[arg(long, value_name = "PATH", help_heading = "Image", hide_short_help = true)]
    pub trust_cert: Vec<PathBuf>,
    /// Add a label; repeatable
    #[arg(long, value_name = "K=V", help_heading = "Image", hide_short_help = true)]
    pub label: Vec<String>,
    /// Attach a CycloneDX SBOM as an OCI referrer [env: SBOM]
    #[arg(long, help_heading = "Image")]
    pub sbom: bool,
    /// Add a class-data archive for a faster start; with =trained, from one run of the application [env: CDS]
    #[arg(long, value_name = "KIND", num_args = 0..=1, require_equals = true, default_missing_value = "true", help_heading = "Image")]
    pub cds: Option<String>,
    /// The arguments that make the application start and exit, for --cds=trained [env: TRAINING_ARGS]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Image", hide_short_help = true)]
    pub training_args: Option<String>,
    /// Run the base's JVM with your own rights where no sandbox works [env: CDS_WITHOUT_SANDBOX]
    #[arg(long, help_heading = "Image", hide_short_help = true)]
    pub cds_without_sandbox: bool,

    #[command(flatten)]
    pub settings: SettingsFlags,

    /// Host for an output named without one
    #[arg(long, value_name = "HOST", help_heading = "Output", hide_short_help = true)]
    pub push_registry: Option<String>,
    /// Any of latest, major, minor and patch, or none [env: PUSH_EXTRA_TAGS, EXTRA_TAGS] [default: all four]
    #[arg(long, value_name = "LIST", help_heading = "Output", hide_short_help = true)]
    pub extra_tags: Option<String>,
    /// Make a temporary build with this tag alone [env: TAG_WITH; RETAG_WITH promotes one in place of a build]
    #[arg(long, value_name = "TAG", help_heading = "Output", hide_short_help = true)]
    pub tag_with: Option<String>,
    /// A custom tag beside the others, such as a commit's hash; repeatable
    #[arg(long, value_name = "TAG", help_heading = "Output")]
    pub also_tag: Vec<String>,
    /// Write the image's digest to this file
    #[arg(long, value_name = "PATH", help_heading = "Output", hide_short_help = true)]
    pub digest_file: Option<PathBuf>,
    /// Let floating tags move backwards, and withdraw the releases that they pass
    #[arg(long, help_heading = "Output", hide_short_help = true)]
    pub tag_overwrite: bool,
    /// What a base on which the image cannot start leads to [env: START_CHECK] [default: strict]
    #[arg(long, value_name = "MODE", ignore_case = true, help_heading = "Output", hide_short_help = true)]
    pub start_check: Option<Mode>,
    /// Run this with ARCHITECT_IMAGE set to the pushed image, and write tags only if it succeeds
    #[arg(long, value_name = "COMMAND", help_heading = "Output")]
    pub verify: Option<String>,
    /// The builder's part of the AuroraVersion [env: BUILDER_VERSION] [default: Architect's version]
    #[arg(long, value_name = "VERSION", help_heading = "Output", hide_short_help = true)]
    pub builder_version: Option<String>,
    /// Print the plan and write nothing
    #[arg(long, visible_alias = "no-push", help_heading = "Output")]
    pub dry_run: bool,
    /// Ignore earlier images and build every layer [env: NO_REUSE]
    #[arg(long, help_heading = "Output", hide_short_help = true)]
    pub no_reuse: bool,

    #[command(flatten)]
    pub publishing: PublishingFlags,
}

impl BuildFlags {
    pub fn names_artifact(&self) -> bool {
        self.file.is_some() || self.gav.is_some() || !self.class_path.is_empty()
    }
}

#[derive(Args, Default)]
pub struct SettingsFlags {
    /// An openshift.json to read in place of the artifact's own; flags win over its keys
    #[arg(long, value_name = "FILE", help_heading = "Application", hide_short_help = true)]
    pub metadata: Option<PathBuf>,
    /// The class to run [default: from the artifact]
    #[arg(long, value_name = "CLASS", help_heading = "Application")]
    pub main_class: Option<String>,
    /// The application's own script to run, such as bin/server
    #[arg(
        long,
        value_name = "PATH",
        conflicts_with = "main_class",
        help_heading = "Application",
        hide_short_help = true
    )]
    pub start_script: Option<String>,
    /// Options for the JVM, split as a shell would; repeatable
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true, help_heading = "Application")]
    pub jvm_opts: Vec<String>,
    /// Arguments for the application, split as a shell would; repeatable
    #[arg(long, value_name = "ARGUMENTS", allow_hyphen_values = true, help_heading = "Application")]
    pub args: Vec<String>,
    /// Where a WAR or a Spring Boot application is served, such as /shop [default: /]
    #[arg(long, value_name = "PATH", help_heading = "Application", hide_short_help = true)]
    pub context_path: Option<String>,
    /// The working directory in the image [default: /u01/application]
    #[arg(long, value_name = "PATH", help_heading = "Application", hide_short_help = true)]
    pub workdir: Option<String>,
    /// With direct, java itself is the entrypoint, so the base needs no shell [default: script]
    #[arg(long, value_name = "HOW", value_parser = ["script", "direct"], help_heading = "Application", hide_short_help = true)]
    pub launch: Option<String>,
    /// Set a variable in the image; repeatable
    #[arg(long, value_name = "K=V", help_heading = "Application")]
    pub image_env: Vec<String>,
    /// The image's user [default: the base's, or 1001:0 in place of root]
    #[arg(long, value_name = "USER[:GROUP]", help_heading = "Application", hide_short_help = true)]
    pub image_user: Option<String>,
    /// Expose a port, such as 8080 or 53/udp; repeatable
    #[arg(long, value_name = "PORT", value_delimiter = ',', help_heading = "Application")]
    pub expose: Vec<String>,
    /// Make a directory a volume; repeatable
    #[arg(long, value_name = "PATH", help_heading = "Application", hide_short_help = true)]
    pub volume: Vec<String>,
    /// Put a file or a directory in the image, such as agent.jar:/opt/agent.jar; repeatable
    #[arg(long, value_name = "SOURCE:DESTINATION", help_heading = "Application")]
    pub add: Vec<String>,
}

#[derive(Args)]
pub struct BcFlags {
    /// The Build or BuildConfig, as JSON or YAML
    #[arg(short, long, value_name = "PATH")]
    pub file: PathBuf,
    /// Set one of the build's variables; repeatable
    #[arg(short, long, value_name = "K=V")]
    pub env: Vec<String>,
    /// Add a class-data archive for a faster start; with =trained, from one run of the application [env: CDS]
    #[arg(long, value_name = "KIND", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_short_help = true)]
    pub cds: Option<String>,
    /// Print the plan and write nothing
    #[arg(long, visible_alias = "no-push")]
    pub dry_run: bool,
    #[command(flatten)]
    pub publishing: PublishingFlags,
}

#[derive(Args)]
pub struct RetagFlags {
    /// The temporary build, as HOST/NAME:TAG or oci:DIR:TAG
    pub image: String,
    #[command(flatten)]
    pub tagging: TaggingFlags,
    #[command(flatten)]
    pub publishing: PublishingFlags,
}

#[derive(Args)]
pub struct PromoteFlags {
    /// Images or patterns, and last the destination: HOST/NAME or oci:DIR
    #[arg(value_name = "IMAGE", required_unless_present_any = ["list", "config"])]
    pub images: Vec<String>,
    /// The destination, in place of the last argument
    #[arg(long, value_name = "REPOSITORY", hide_short_help = true)]
    pub to: Option<String>,
    #[command(flatten)]
    pub config: ConfigFlag,
    #[command(flatten)]
    pub selection: SelectionFlags,
    #[command(flatten)]
    pub tagging: TaggingFlags,
    #[command(flatten)]
    pub publishing: PublishingFlags,
}

// What every command that writes tags takes.
#[derive(Args, Clone, Default)]
pub struct PublishingFlags {
    #[command(flatten)]
    pub signing: SigningFlags,
    /// Let a tag go to an image without this, though its old one has it; with rebase, leave it out [env: ARCHITECT_DROP]
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        ignore_case = true,
        help_heading = "Replacing an image",
        hide_short_help = true
    )]
    pub drop: Vec<Droppable>,
    /// Let a tag go to an application of another name than its old one [env: ALLOW_RENAME]
    #[arg(long, help_heading = "Replacing an image", hide_short_help = true)]
    pub allow_rename: bool,
    /// Send CloudEvents here when the work on an image starts and ends [env: EVENTS_URL, K_SINK]
    #[arg(long, value_name = "URL", help_heading = "Events", hide_short_help = true)]
    pub events: Option<String>,
}

// A key that is pasted in place of its file starts with hyphens, and clap would print it as an unknown flag.
#[derive(Args, Clone, Default)]
pub struct SigningFlags {
    /// Sign with this cosign or PKCS#8 P-256 key, a file or env://NAME, before any tag moves [env: SIGN_KEY, with COSIGN_PASSWORD]
    #[arg(long, value_name = "FILE", allow_hyphen_values = true, help_heading = "Signatures")]
    pub sign_key: Option<PathBuf>,
    /// Attach SLSA provenance; with a key, sign it and attest the SBOM [env: PROVENANCE]
    #[arg(long, help_heading = "Signatures", hide_short_help = true)]
    pub provenance: bool,
    /// Use a base only if this public key signed it; repeatable [env: BASE_KEY]
    #[arg(long, value_name = "FILE", allow_hyphen_values = true, help_heading = "Signatures", hide_short_help = true)]
    pub base_key: Vec<PathBuf>,
    /// Use an existing image only if this public key, or the signing key, signed it; repeatable
    #[arg(long, value_name = "FILE", allow_hyphen_values = true, help_heading = "Signatures", hide_short_help = true)]
    pub source_key: Vec<PathBuf>,
    /// Take existing images as they are and sign them, to adopt a fleet once
    #[arg(long, conflicts_with = "source_key", help_heading = "Signatures", hide_short_help = true)]
    pub trust_unsigned: bool,
}

#[derive(Args)]
pub struct TaggingFlags {
    /// Let floating tags move backwards, and withdraw the releases that they pass
    #[arg(long, hide_short_help = true)]
    pub tag_overwrite: bool,
    #[command(flatten)]
    pub checks: CheckingFlags,
}

// What comes before a tag is written.
#[derive(Args)]
pub struct CheckingFlags {
    /// What a base on which the image cannot start leads to [env: START_CHECK] [default: strict]
    #[arg(long, value_name = "MODE", ignore_case = true, hide_short_help = true)]
    pub start_check: Option<Mode>,
    /// Run this with ARCHITECT_IMAGE set to the pushed image, and write tags only if it succeeds
    #[arg(long, value_name = "COMMAND")]
    pub verify: Option<String>,
    /// Print the plan and write nothing
    #[arg(long, visible_alias = "no-push")]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct SelectionFlags {
    /// A file with one image or pattern on each line, or - for stdin; # starts a comment
    #[arg(long, value_name = "FILE")]
    pub list: Option<PathBuf>,
    /// Narrow a pattern to some of latest, major, minor, patch, snapshot and custom [default: all]
    #[arg(long, value_name = "LIST", hide_short_help = true)]
    pub tags: Option<String>,
    /// Also take this tag in each repository that has it; repeatable
    #[arg(long, value_name = "TAG", hide_short_help = true)]
    pub also_tag: Vec<String>,
    /// Leave out REPOSITORY, REPOSITORY:TAG or :TAG, where * is any text; repeatable
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<String>,
    /// Take only images that are built on this base
    #[arg(long, value_name = "NAME[:TAG]")]
    pub only_base: Option<String>,
    /// Take share I of N of the repositories, counted from 0
    #[arg(long, value_name = "I/N", hide_short_help = true)]
    pub shard: Option<String>,
    /// How many images to work on at once
    #[arg(short, long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..=64), hide_short_help = true)]
    pub jobs: u16,
    /// The `from` of a config file's group, which keeps the images that it has moved there.
    #[arg(skip)]
    pub moved_to: Option<String>,
}

#[derive(Args)]
pub struct ConfigFlag {
    /// A TOML file with a [[fleet]] table for each group of images; flags win over its keys
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Args)]
pub struct WithdrawFlags {
    /// Releases, as HOST/NAME:VERSION; with --base-version, repositories or patterns
    #[arg(value_name = "IMAGE", required_unless_present = "list")]
    pub images: Vec<String>,
    /// Withdraw this version of the base, as an AuroraVersion ends with it
    #[arg(long, value_name = "VERSION")]
    pub base_version: Option<String>,
    /// Why, for status, inspect and events
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub reason: Option<String>,
    /// End the withdrawal. A release gets its tags back, and a base comes back with the next rebase
    #[arg(long)]
    pub undo: bool,
    #[command(flatten)]
    pub selection: SelectionFlags,
    /// Look each image's recorded base up on this host
    #[arg(long, value_name = "HOST", hide_short_help = true)]
    pub base_registry: Option<String>,
    /// Run the base's JVM with your own rights where no sandbox works [env: CDS_WITHOUT_SANDBOX]
    #[arg(long, hide_short_help = true)]
    pub cds_without_sandbox: bool,
    #[command(flatten)]
    pub checks: CheckingFlags,
    #[command(flatten)]
    pub publishing: PublishingFlags,
}

#[derive(Args)]
pub struct StatusFlags {
    /// Images, or patterns: HOST/PATH/*, HOST/NAME:* or oci:DIR:*
    #[arg(value_name = "IMAGE", required_unless_present_any = ["list", "config"])]
    pub images: Vec<String>,
    #[command(flatten)]
    pub config: ConfigFlag,
    #[command(flatten)]
    pub selection: SelectionFlags,
    /// Exit with 1 unless all is known to be current, and signed by a given --source-key
    #[arg(long)]
    pub check: bool,
    /// An image on another base is stale [default: the base tag that each image was built on]
    #[arg(long, value_name = "IMAGE", conflicts_with = "base_registry", hide_short_help = true)]
    pub from: Option<String>,
    /// Host for a base named without one [default: each image's]
    #[arg(long, value_name = "HOST", hide_short_help = true)]
    pub pull_registry: Option<String>,
    /// An image that does not trust these certificates is stale; repeatable
    #[arg(long, value_name = "PATH", hide_short_help = true)]
    pub trust_cert: Vec<PathBuf>,
    /// An image that still trusts one of these certificates is stale; repeatable
    #[arg(long, value_name = "PATH", hide_short_help = true)]
    pub distrust_cert: Vec<PathBuf>,
    /// An image with a lower version of this library is stale; repeatable
    #[arg(long, value_name = "G:A:V or JAR", hide_short_help = true)]
    pub upgrade: Vec<String>,
    /// An image with another builder version is stale
    #[arg(long, value_name = "VERSION", hide_short_help = true)]
    pub builder_version: Option<String>,
    /// Look each image's recorded base up on this host
    #[arg(long, value_name = "HOST", hide_short_help = true)]
    pub base_registry: Option<String>,
    /// Show whether this public key signed each image; repeatable
    #[arg(long, value_name = "FILE", allow_hyphen_values = true)]
    pub source_key: Vec<PathBuf>,
}

#[derive(Args)]
pub struct FindFlags {
    /// ARTIFACT, GROUP:ARTIFACT or an npm name, and any range after it, such as '>=2.0,<2.17.1'
    #[arg(required_unless_present = "class")]
    pub library: Option<String>,
    /// Images, or patterns: HOST/PATH/*, HOST/NAME:* or oci:DIR:*
    #[arg(value_name = "IMAGE")]
    pub images: Vec<String>,
    /// Find a class by its simple name, in place of a library
    #[arg(long, value_name = "NAME")]
    pub class: Option<String>,
    #[command(flatten)]
    pub config: ConfigFlag,
    #[command(flatten)]
    pub selection: SelectionFlags,
}

#[derive(Args)]
pub struct AuditFlags {
    /// Images, or patterns: HOST/PATH/*, HOST/NAME:* or oci:DIR:*
    #[arg(value_name = "IMAGE", required_unless_present_any = ["list", "config"])]
    pub images: Vec<String>,
    /// Advisories in OSV's format: a JSON file, a zip or a directory; repeatable
    #[arg(long, value_name = "PATH")]
    pub advisories: Vec<PathBuf>,
    /// Exit with 1 on a match that is not accepted, or if anything could not be read
    #[arg(long)]
    pub check: bool,
    /// Leave out advisories that state a lower severity
    #[arg(long, value_name = "LEVEL", ignore_case = true)]
    pub severity: Option<Severity>,
    /// Take only the advisory with this identifier or alias; repeatable
    #[arg(long, value_name = "ID")]
    pub id: Vec<String>,
    /// Let an advisory pass the check, as in 'CVE-2021-44228: the reason'; repeatable
    #[arg(long, value_name = "TEXT", hide_short_help = true)]
    pub accept: Vec<String>,
    #[command(flatten)]
    pub config: ConfigFlag,
    #[command(flatten)]
    pub selection: SelectionFlags,
}

#[derive(Args)]
pub struct InspectFlags {
    /// The image, as HOST/NAME:TAG or oci:DIR:TAG
    pub image: String,
    /// Look the recorded base up on this host
    #[arg(long, value_name = "HOST", hide_short_help = true)]
    pub base_registry: Option<String>,
    /// Exit with 1 unless this public key signed the image; repeatable
    #[arg(long, value_name = "FILE", allow_hyphen_values = true)]
    pub source_key: Vec<PathBuf>,
}

#[derive(Args)]
pub struct RebaseFlags {
    /// Images, or patterns: HOST/PATH/*, HOST/NAME:* or oci:DIR:*
    #[arg(value_name = "IMAGE", required_unless_present_any = ["list", "config"])]
    pub images: Vec<String>,
    #[command(flatten)]
    pub config: ConfigFlag,
    #[command(flatten)]
    pub selection: SelectionFlags,
    /// The new base; a pattern then needs --only-base [default: the base tag that each image was built on]
    #[arg(long, value_name = "IMAGE")]
    pub from: Option<String>,
    /// Host for a base named without one [default: each image's]
    #[arg(long, value_name = "HOST", hide_short_help = true)]
    pub pull_registry: Option<String>,
    /// Look each image's recorded base up on this host
    #[arg(long, value_name = "HOST", conflicts_with = "from", hide_short_help = true)]
    pub base_registry: Option<String>,
    /// Put this jar in the place of lower versions of its library; repeatable, and --drop upgrades undoes it
    #[arg(long, value_name = "G:A:V or JAR")]
    pub upgrade: Vec<String>,
    /// For --upgrade, an https, http or file URL; repeatable [env: NEXUS_URL, with NEXUS_USERNAME and NEXUS_PASSWORD]
    #[arg(long, value_name = "URL", hide_short_help = true)]
    pub maven_repo: Vec<String>,
    /// For --upgrade, Maven's settings [default: ~/.m2/settings.xml]
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    pub maven_settings: Option<PathBuf>,
    /// Also make Architect's own files anew, such as the wrapper and the trust store
    #[arg(long)]
    pub refresh: bool,
    /// With --refresh, the certificates that replace each image's; repeatable [default: each image's own]
    #[arg(long, value_name = "PATH", requires = "refresh", hide_short_help = true)]
    pub trust_cert: Vec<PathBuf>,
    /// With --refresh, the new builder version [env: BUILDER_VERSION] [default: Architect's version]
    #[arg(long, value_name = "VERSION", requires = "refresh", hide_short_help = true)]
    pub builder_version: Option<String>,
    /// Drop the class-data archive of each image that gets a new AuroraVersion, so that no JVM has to run here
    #[arg(long, hide_short_help = true)]
    pub no_cds: bool,
    /// Run the base's JVM with your own rights where no sandbox works [env: CDS_WITHOUT_SANDBOX]
    #[arg(long, hide_short_help = true)]
    pub cds_without_sandbox: bool,
    /// Move this custom tag to the rebase of the image that it names; repeatable
    #[arg(long, value_name = "TAG")]
    pub move_tag: Vec<String>,
    /// Start no more images once more than this share of all has failed
    #[arg(long, value_name = "P", default_value_t = 100, value_parser = clap::value_parser!(u8).range(0..=100), hide_short_help = true)]
    pub max_fail_percentage: u8,
    /// End with status --check of the same images
    #[arg(long)]
    pub check: bool,
    /// With --check, an image that still trusts one of these certificates is stale; repeatable
    #[arg(long, value_name = "PATH", hide_short_help = true)]
    pub distrust_cert: Vec<PathBuf>,
    #[command(flatten)]
    pub checks: CheckingFlags,
    #[command(flatten)]
    pub publishing: PublishingFlags,
}

#[derive(Args)]
pub struct CheckFlags {
    /// A jar, a WAR, a distribution or another archive; a directory, or - for stdin
    #[arg(value_name = "ARTIFACT")]
    pub bundle: PathBuf,
    /// The kind of application [default: from openshift.json]
    #[arg(short = 't', long = "type", value_name = "TYPE", ignore_case = true)]
    pub technology: Option<Technology>,
    /// Also check that it can start on this base, named with its host or as oci:DIR[:TAG]
    #[arg(long, value_name = "IMAGE")]
    pub from: Option<String>,
    /// The base's platforms to check, or all [default: linux/amd64]
    #[arg(long, value_name = "LIST", requires = "from")]
    pub platform: Vec<String>,
    #[command(flatten)]
    pub settings: SettingsFlags,
}

#[derive(Args)]
pub struct CheckBaseFlags {
    /// The base, as HOST/NAME:TAG or oci:DIR:TAG
    pub image: String,
    /// The platforms to read [default: all]
    #[arg(long, value_name = "LIST")]
    pub platform: Vec<String>,
    /// Store the findings beside the base, so that builds need not read its layers
    #[arg(long)]
    pub attach: bool,
}
