//! What the base's JVM can see, on machines that allow more or less.

use super::*;
use crate::support::bundle::tar;
use crate::support::podman::pull;
use crate::support::run::BINARY;

/// Each kind of sandbox, with a command that takes the better ones away.
pub const MACHINES: [(&str, &str); 3] = [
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

fn archive_under(script: &str, offline: &Offline, version: &str) -> Architect {
    build_under(script, offline, &inspector_bundle().zip(), version).arg("--cds")
}

pub fn build_under(script: &str, offline: &Offline, bundle: &[u8], version: &str) -> Architect {
    let mut shell = tool("sh");
    shell.args(["-c", script, "sh", BINARY]);
    let bundle = offline.dir.write("bundle", bundle);
    Architect::through(shell)
        .args(["build", "--verbose", "--no-reuse", "--file", &bundle, "--app-version", version])
        .args(["--from", &offline.base.at("1"), "--output", &offline.output.name])
        .env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin")
        .env("SECRET", offline.dir.write("secret", "key"))
        .env("EMPTY", offline.dir.dir("empty"))
}

#[test]
fn every_sandbox_makes_an_archive_and_shows_nothing_of_ours() {
    let offline = on_wingnut();
    for (number, (kind, script)) in MACHINES.into_iter().enumerate().skip(1) {
        archive_under(script, &offline, &format!("1.0.{number}")).ok().says(&[&format!("sandbox is {kind}"), MADE]);
        assert!(starts_from_archive(pull(&offline.output.at("latest")).run()), "{kind}");
    }

    let (source, program) = (offline.dir.write("looker.c", LOOKER), offline.dir.path("looker"));
    output_of(tool("cc").args([&format!("-DSECRET={:?}", offline.dir.path("secret")), "-o", &program, &source]));
    patch(&offline.base, "2.0.0", &tar([("opt/java/bin/java", 0o755, &fs::read(program).unwrap()[..])]), &[]);
    let before = offline.output.state();
    for (kind, script) in MACHINES {
        let said = [&format!("sandbox is {kind}"), "could not make the archive: variable 0, file 0, inherited 0"];
        archive_under(script, &offline, "2.0.0").arg("--start-check=off").fails(1, &said);
    }
    patch(&offline.base, "2.0.1", &tar([("opt/java/release", 0o644, &b"JAVA_VERSION=\"11.0.2\""[..])]), &[]);
    archive_under(MACHINES[0].1, &offline, "2.0.0").fails(2, &["Java is 11.0.2", "Java 17 or later"]);
    assert_eq!(offline.output.state(), before);
}

/// Runs its arguments on a kernel that seems to have no Landlock.
const WITHOUT_LANDLOCK: &str = r#"#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int count, char **words) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_landlock_create_ruleset, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {4, rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) || execv(words[1], words + 1);
}"#;

#[test]
fn where_no_sandbox_works_the_jvm_runs_only_with_a_flag_and_never_beside_a_key() {
    let offline = on_wingnut();
    let (source, program) = (offline.dir.write("without.c", WITHOUT_LANDLOCK), offline.dir.path("without"));
    output_of(tool("cc").args(["-o", &program, &source]));
    let build = || archive_under(&format!(r#"exec unshare -U {program} "$@""#), &offline, "1.0.0");
    build().fails(2, &["no user namespace, chroot or Landlock", "--cds-without-sandbox"]);
    let key = Key::new(&offline.dir, "own");
    let signed =
        build().args(["--cds-without-sandbox", "--sign-key", &key.private]).env("COSIGN_PASSWORD", Key::PASSWORD);
    signed.fails(2, &["could read the signing key"]);
    assert_eq!(offline.output.tags(), [""; 0]);
    build().arg("--cds-without-sandbox").ok().says(&["can open any file", MADE]);
}
