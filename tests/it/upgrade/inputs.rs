//! What `--upgrade` takes, and what it refuses before any image is touched.

use super::*;
use crate::support::bundle::zip;

#[test]
fn a_wrong_jar_or_name_is_refused_with_its_cause() {
    let world = World::new();
    world.deploy("1.2.3", &bundle("1.2.3"));
    world.build("1.2.3").ok();
    let (state, file) = (world.output.state(), |name: &str, bytes: &[u8]| world.dir.write(name, bytes));
    let rebase = |given: &str| {
        architect(["rebase", &world.output.at("*"), "--upgrade", given]).env("NEXUS_URL", world.maven_url())
    };
    for (given, cause) in [
        ("core".to_owned(), "GROUP:ARTIFACT:VERSION"),
        ("core:1.1".to_owned(), "GROUP:ARTIFACT:VERSION"),
        ("org.example:core:LATEST".to_owned(), "numbered version"),
        ("org.example:core:1.1:war".to_owned(), "no jar"),
        ("org.example:core:9".to_owned(), "core-9.jar"),
        ("lost-1.1.jar".to_owned(), "lost-1.1.jar"),
        (world.dir.dir("jars"), "one jar"),
        (file("cut-1.1.jar", &core("1.1")[..900]), "cut off"),
        (file("page-1.1.jar", b"<html>Sign in</html>"), "page-1.1.jar"),
        (file("nameless.jar", &jar(&[("a", b"")])), "which version"),
        (
            file("renamed-1.1.jar", &zip([("META-INF/MANIFEST.MF", 0o644, &b"Implementation-Version: 1.0\n"[..])])),
            "version 1.0",
        ),
        (file("class-1.1.jar", &jar(&[("a/B.class", b"\xca\xfe\xba\xbe\0\0\0\x34\0\x09")])), "a/B.class"),
    ] {
        rebase(&given).fails(2, &["--upgrade", cause]);
    }
    rebase("org.example:core:1.1").arg("--upgrade=org.example:core:1.2").fails(2, &["given twice"]);
    architect(["rebase", &world.output.at("*"), "--upgrade=org.example:core:1.1"]).fails(2, &["--maven-repo"]);
    rebase(&file("kore-1.1.jar", &library("org.example:kore:1.1"))).ok().says(&["no image that was read holds kore"]);
    assert_eq!(world.output.state(), state);

    rebase(&file("download (1)", &core("1.1"))).ok();
    assert_has(&world.output, "latest", "1.1");
}
