//! A real Java base and the sample service, each made once a run.

use super::podman::shared_path;
use super::tools::output_of;
use std::env;
use std::process::Command;
use std::sync::LazyLock;

/// The sample service in [`SAMPLE_REPOSITORY`].
pub const SAMPLE: &str = "no.example:orders:1.2.3";

/// An OCI layout named `wingnut`, with version 1.0.0 at the tag `1`. `TEST_WINGNUT` names another, such as one on musl.
pub static WINGNUT: LazyLock<String> = LazyLock::new(|| {
    env::var("TEST_WINGNUT").unwrap_or_else(|_| made_by("base-images/wingnut/assemble.sh", "wingnut"))
});

/// A Maven repository in a directory.
pub static SAMPLE_REPOSITORY: LazyLock<String> = LazyLock::new(|| made_by("testdata/java/service/deploy.sh", "maven"));

/// The sample service's Delivery Bundle.
pub fn sample_zip() -> String {
    format!("{}/no/example/orders/1.2.3/orders-1.2.3-Leveransepakke.zip", *SAMPLE_REPOSITORY)
}

/// A file of the checkout.
pub fn source(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

fn made_by(script: &str, name: &str) -> String {
    output_of(Command::new(source(script)).arg(shared_path(name)));
    shared_path(name)
}
