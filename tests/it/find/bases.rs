//! The jars of a base, as its layers leave them.

use super::{lines, log4j};
use crate::support::bundle::tar;
use crate::support::*;

#[test]
fn a_base_is_searched_for_the_jars_that_its_last_layer_leaves() {
    let old = log4j("2.3");
    let places = [
        "./kept/log4j-core.jar",
        "deleted/log4j-core.jar",
        "emptied/in/log4j-core.jar",
        "replaced/log4j-core.jar",
        "added/log4j-core.jar",
    ];
    let base = Base::new("1")
        .tar(tar(places.map(|path| (path, 0o644, &old[..]))))
        .tar(tar([".wh.deleted", "emptied/.wh..wh..opq"].map(|path| (path, 0o644, &b""[..]))))
        .layer("replaced/log4j-core.jar", &log4j("2.17.1"))
        .layer("usr/share/doc/examples.tar.xz", b"\xfd7zXZ");
    let offline = Offline::on(&base);
    let add = format!("--add={}:/added/", offline.dir.write("log4j-core.jar", log4j("2.20")));
    offline.build(&Bundle::java("orders", "1.2.3").zip()).arg(add).ok();

    let find = |query: &[&str]| architect(["find"]).args(query).arg(offline.output.at("latest"));
    let report = find(&["log4j-core"]).json();
    assert_eq!(
        lines(&report),
        ["2.20 /added/log4j-core.jar", "2.3 /kept/log4j-core.jar", "2.17.1 /replaced/log4j-core.jar"]
    );
    assert_eq!([&report["matches"][0]["inBase"], &report["matches"][1]["inBase"]], [false, true]);
    assert_eq!(lines(&find(&["--class", "JndiLookup"]).json()).len(), 3);
    assert!(find(&["log4j-core<2.4"]).ok().stdout.contains("/kept/log4j-core.jar (in the base)"));
}

#[test]
fn a_real_tomcats_jars_are_known_by_their_coordinates() {
    let catalina = std::fs::read("/usr/share/tomcat10/lib/catalina.jar").unwrap();
    let offline = Offline::on(&Base::new("1").layer("usr/local/tomcat/lib/catalina.jar", &catalina));
    offline.build(&Bundle::java("orders", "1.2.3").zip()).ok();
    let found =
        lines(&architect(["find", "org.apache.tomcat:tomcat-catalina>=10,<11", &offline.output.at("latest")]).json());
    assert!(matches!(&found[..], [only] if only.starts_with("10.") && only.ends_with("catalina.jar")), "{found:?}");
}
