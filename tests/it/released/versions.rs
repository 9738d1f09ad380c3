//! Images of versions that 0.1.0 took for neither a release nor a snapshot.

use super::binaries::{Binary, RELEASES};
use crate::support::*;

fn build(by: &Binary, offline: &Offline, version: &str) -> Architect {
    let file = offline.dir.write("bundle", Bundle::java("orders", "1").zip());
    by.run(["build", "--file", &file, "--app-version", version, "--builder-version", "1"]).args([
        "--from",
        &offline.base.at("1"),
        "--output",
        &offline.output.name,
    ])
}

fn first_release() -> &'static Binary {
    RELEASES.iter().find(|release| release.version == "0.1.0").unwrap()
}

#[test]
fn an_old_image_with_leading_zeros_is_a_release_only_once_it_is_tagged_as_one() {
    let offline = Offline::new();
    let latest = || offline.output.image("latest").env("APP_VERSION").unwrap().to_owned();
    build(first_release(), &offline, "2027.01.0").ok();
    Base::new("1.1.3").publish(&offline.base, "1");
    architect(["rebase", &offline.output.at("2027.01.0-b1-wingnut-1.1.2")]).ok();
    assert_eq!(offline.output.tags(), ["2027.01.0-b1-wingnut-1.1.2", "2027.01.0-b1-wingnut-1.1.3"]);
    for _ in 0..2 {
        build(&Binary::today(), &offline, "2026.10.0").ok();
        assert_eq!(latest(), "2026.10.0");
    }

    architect(["retag", &offline.output.at("2027.01.0-b1-wingnut-1.1.3")]).ok();
    assert_eq!(offline.output.digest("2027.01"), offline.output.digest("2027.01.0-b1-wingnut-1.1.3"));
    build(&Binary::today(), &offline, "2026.11.0").ok();
    assert_eq!(latest(), "2027.01.0");
}

#[test]
fn an_old_image_of_a_snapshot_without_a_dash_keeps_its_version() {
    for version in ["1.0.SNAPSHOT", "20260105.101500-7"] {
        let offline = Offline::new();
        let [old, new] = ["1.1.2", "1.1.3"].map(|base| format!("{version}-b1-wingnut-{base}"));
        build(first_release(), &offline, version).ok();
        Base::new("1.1.3").publish(&offline.base, "1");
        architect(["rebase", &offline.output.at(&old)]).ok();
        architect(["retag", &offline.output.at(&new)]).ok();
        assert_eq!(offline.output.image(&new).env("SNAPSHOT_TAG"), None);
        assert_eq!(offline.output.tags(), [old, new]);
    }
}
