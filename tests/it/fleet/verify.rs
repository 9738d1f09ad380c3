//! `--verify` stands between the push and the tags.

use super::*;

/// The flag for a shell script, which finds the test's directory in `$0`.
fn script(world: &World, text: &str) -> String {
    format!("--verify=/bin/sh {} {}", world.dir.write("verify.sh", format!("cd \"$1\"\n{text}")), world.dir.path(""))
}

fn read(world: &World, name: &str) -> String {
    std::fs::read_to_string(world.dir.path(name)).unwrap_or_default()
}

#[test]
fn a_rejected_image_gets_no_tag_from_any_command() {
    let world = fleet(&["shop/orders"], &["1.2.3"]);
    world.release("1.2.4").arg("--tag-with=candidate").ok();
    patch(&world);
    let (before, production) = (world.output.state(), world.repo("production/orders"));
    for command in [
        world.release("1.2.5"),
        world.release("1.2.5").arg("--tag-with=other"),
        architect(["retag", &world.output.at("candidate")]),
        architect(["rebase", &world.output.at("*")]),
        architect(["promote", &world.output.at("1.2.3"), &production.name]),
    ] {
        command.arg(script(&world, "echo no good; exit 3")).fails(1, &["no good", "rejected", "3", "got no tag"]);
        assert_eq!((world.output.state(), production.tags().len()), (before.clone(), 0));
    }
}

#[test]
fn the_command_can_pull_the_image_by_digest_before_it_has_a_tag_and_runs_only_when_one_would_move() {
    let world = World::new();
    let crane = tools::tool_path("crane");
    let look = format!(
        "set -e; echo $ARCHITECT_IMAGE >>images; {0} validate --remote $ARCHITECT_IMAGE; {0} ls {1} >tags || true",
        crane.display(),
        world.output.name
    );
    let build = || world.release("1.2.3").arg(script(&world, &look)).env("PATH", "/usr/bin:/bin");
    build().arg("--dry-run").ok();
    let report = build().json();
    build().ok();
    architect(["rebase", &world.output.at("*"), &script(&world, &look)]).ok();
    assert_eq!(read(&world, "images"), format!("{}@{}\n", world.output.name, report["digest"].as_str().unwrap()));
    assert_eq!(read(&world, "tags"), "");
}

#[test]
fn a_release_that_is_published_while_the_command_runs_keeps_its_tags() {
    let offline = Offline::new();
    let dir = Scratch::new();
    let newer = dir.write("orders-1.3.0.zip", Bundle::java("orders", "1.3.0").zip());
    let release = format!(
        "--verify={} build -f {newer} --app-version 1.3.0 --from {} -o {}",
        run::BINARY,
        offline.base.at("1"),
        offline.output.name
    );
    offline.build(&Bundle::java("orders", "1.2.3").zip()).arg(release).ok();
    let version = |tag| offline.output.image(tag).env("APP_VERSION").unwrap().to_owned();
    assert_eq!(["1.2", "1", "latest"].map(version), ["1.2.3", "1.3.0", "1.3.0"]);
}

#[test]
fn no_shell_reads_the_command() {
    let world = World::new();
    world.release("1.2.3").arg("--verify=/bin/echo '$(id)  *' $HOME >x").ok().says(&["$(id)  * $HOME >x"]);
    for (command, cause) in [
        ("/bin/true && /bin/false", "no shell runs it"),
        ("./absent", "there is no program"),
        ("absent", "there is no program"),
        (" ", "names no command"),
        ("echo 'a", "quote"),
    ] {
        world.release("1.2.4").args(["--verify", command]).fails(2, &["--verify", cause]);
    }
}

#[test]
fn the_timeout_ends_the_command_and_its_children_and_lets_it_clean_up() {
    let world = fleet(&["shop/orders"], &["1.2.3"]);
    let before = world.output.state();
    patch(&world);
    let hang =
        script(&world, "trap 'echo done >cleaned; exit' TERM; (trap '' TERM; exec sleep 600) & echo $! >pid; wait");
    // It could not end while the child holds its stderr.
    architect(["rebase", &world.output.at("1"), &hang, "--timeout=8"]).fails(1, &["timed out"]);
    assert_eq!((read(&world, "cleaned").as_str(), world.output.state()), ("done\n", before));
    let command_line = format!("/proc/{}/cmdline", read(&world, "pid").trim());
    wait_for("the child to end", || std::fs::read(&command_line).unwrap_or_default().is_empty().then_some(()));
}

#[test]
fn commands_that_outlast_a_signal_share_one_grace() {
    let world = fleet(&["shop/a", "shop/b", "shop/c"], &["1.2.3"]);
    patch(&world);
    // Each goes on after TERM, and notes whether it lives to see that all have got theirs.
    let stubborn = "trap 'echo >>asked' TERM; : >>asked; echo >>started
        until [ $(wc -l <asked) = 3 ]; do sleep 0.05; done; echo $$ >>saw-all; exec sleep 600";
    let rebase = architect(["rebase", &pattern(&world, "shop/*"), "--jobs=3", &script(&world, stubborn)]);
    let running = rebase.env("PATH", "/usr/bin:/bin").spawn();
    wait_for("all commands to start", || (read(&world, "started").len() == 3).then_some(()));
    running.signal("TERM");
    running.wait().fails(1, &["cancelled"]);
    let survivors = read(&world, "saw-all");
    assert_eq!(survivors.lines().count(), 3);
    for command_line in survivors.lines().map(|id| format!("/proc/{id}/cmdline")) {
        wait_for("the command to end", || std::fs::read(&command_line).unwrap_or_default().is_empty().then_some(()));
    }
}
