//! Maven repositories as they are in the field.

mod checksums;
mod hosts;
mod layout;
mod newest;
mod packagings;
mod settings;
mod snapshots;
mod transfers;
mod wrong_path;

use crate::support::{Architect, Base, Bundle, Maven, Proxy, Repo, Scratch, architect, maven};

const RELEASE: &str = "no.example:orders:1.2.3";
const ZIP: &str = "no/example/orders/1.2.3/orders-1.2.3-Leveransepakke.zip";

/// A repository behind a proxy. Base and output are layouts, since no registry is of interest here.
struct Nexus {
    maven: Maven,
    proxy: Proxy,
    output: Repo,
    dir: Scratch,
}

impl Nexus {
    fn new() -> Self {
        Self::serving(Maven::start())
    }

    fn serving(maven: Maven) -> Self {
        let dir = Scratch::new();
        Base::new("1.1.2").publish(&Repo::layout(dir.path("wingnut")), "1");
        maven.deploy(RELEASE, &bundle("release"));
        Self { proxy: Proxy::before(&maven.host), maven, output: Repo::layout(dir.path("out")), dir }
    }

    fn url(&self) -> String {
        format!("{}{}", self.proxy.url, maven::PATH)
    }

    /// Builds into an empty output, so that nothing is reused.
    fn build(&self, gav: &str) -> Architect {
        self.build_from_nowhere(gav).env("NEXUS_URL", self.url())
    }

    /// As [`Nexus::build`], with no repository named.
    fn build_from_nowhere(&self, gav: &str) -> Architect {
        let _ = std::fs::remove_dir_all(self.dir.path("out"));
        architect(["build", "--gav", gav, "--builder-version", "1.10.0", "--output", &self.output.name])
            .args(["--from", &Repo::layout(self.dir.path("wingnut")).at("1")])
    }

    /// The mark of the [`bundle`] that was built.
    #[track_caller]
    fn built(&self) -> String {
        self.output.image(&self.output.tags()[0]).text("/u01/application/mark")
    }

    /// Counts requests for the bundle itself.
    fn downloads(&self) -> Vec<crate::support::proxy::Seen> {
        self.proxy.seen("GET", "").into_iter().filter(|seen| seen.request.path().ends_with(".zip")).collect()
    }

    #[track_caller]
    fn assert_nothing_built(&self) {
        assert_eq!(self.output.tags(), [""; 0]);
    }
}

fn bundle(mark: &str) -> Vec<u8> {
    Bundle::java("orders", "1").library("bulk-1.0", 100_000).file("mark", mark).zip()
}

fn logged_in(run: Architect) -> Architect {
    run.env("NEXUS_USERNAME", Maven::LOGIN.user).env("NEXUS_PASSWORD", Maven::LOGIN.password)
}
