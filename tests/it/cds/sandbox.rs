//! What the base's JVM can see, on machines that allow more or less.

use super::*;
use crate::support::bundle::tar;
use crate::support::podman::pull;
use crate::support::run::BINARY;

/// Each kind of sandbox, with a command that takes the better ones away.
const MACHINES: [(&str, &str); 3] = [
    ("Namespaces", r#"exec "$@" 7<"$SECRET""#),
    // A process whose root was changed gets no user namespace.
    ("Chroot", r#"exec unshare -m sh -c 'mount --rbind / "$EMPTY" && exec chroot "$EMPTY" "$@"' sh "$@" 7<"$SECRET""#),
    // Nor does a user who is not mapped, and has no capability.
    ("Landlock", r#"exec unshare -U "$@" 7<"$SECRET""#),
];

/// Stands in for `java`, and fails with a report.
const LOOKER: &str = r#"#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    printf("variable %d, file %d, inherited %d\n", getenv("SECRET") != NULL, open(SECRET, O_RDONLY) >= 0, fcntl(7, F_GETFD) >= 0);
    return 1;
}"#;

fn build_under(script: &str, offline: &Offline, version: &str) -> Architect {
    let mut shell = tool("sh");
    shell.args(["-c", script, "sh", BINARY]);
    let bundle = offline.dir.write("bundle", inspector_bundle().zip());
    Architect::through(shell)
        .args(["build", "--cds", "--verbose", "--no-reuse", "--file", &bundle, "--app-version", version])
        .args(["--from", &offline.base.at("1"), "--output", &offline.output.name])
        .env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin")
        .env("SECRET", offline.dir.write("secret", "key"))
        .env("EMPTY", offline.dir.dir("empty"))
}

#[test]
fn every_sandbox_makes_an_archive_and_shows_nothing_of_ours() {
    let offline = on_wingnut();
    for (number, (kind, script)) in MACHINES.into_iter().enumerate().skip(1) {
        build_under(script, &offline, &format!("1.0.{number}")).ok().says(&[&format!("sandbox is {kind}"), MADE]);
        assert!(starts_from_archive(pull(&offline.output.at("latest")).run()), "{kind}");
    }

    let (source, program) = (offline.dir.write("looker.c", LOOKER), offline.dir.path("looker"));
    output_of(tool("cc").args([&format!("-DSECRET={:?}", offline.dir.path("secret")), "-o", &program, &source]));
    patch(&offline.base, "2.0.0", &tar([("opt/java/bin/java", 0o755, &fs::read(program).unwrap()[..])]), &[]);
    let before = offline.output.state();
    for (kind, script) in MACHINES {
        let said = [&format!("sandbox is {kind}"), "could not make the archive: variable 0, file 0, inherited 0"];
        build_under(script, &offline, "2.0.0").arg("--start-check=off").fails(1, &said);
    }
    patch(&offline.base, "2.0.1", &tar([("opt/java/release", 0o644, &b"JAVA_VERSION=\"11.0.2\""[..])]), &[]);
    build_under(MACHINES[0].1, &offline, "2.0.0").fails(2, &["Java is 11.0.2", "Java 17 or later"]);
    assert_eq!(offline.output.state(), before);
}
