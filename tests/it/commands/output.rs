//! What goes to stdout and stderr, in a build log and on a terminal.

use crate::support::*;

/// Runs Architect on a pseudo-terminal. All that it writes arrives in `stdout`.
fn on_terminal(arguments: &str) -> Architect {
    let mut script = tool("script");
    script.args(["--quiet", "--return", "--command", &format!("'{}' {arguments}", run::BINARY), "/dev/null"]);
    Architect::through(script).env("TERM", "xterm-256color")
}

fn build_on_terminal(world: &World, version: &str) -> Architect {
    world.deploy(version, &Bundle::java("orders", version).library("large-1.0", 300_000));
    let places =
        format!("--maven-repo {} --from {} --output {}", world.maven_url(), world.base.at("1"), world.output.name);
    on_terminal(&format!("build --gav no.example:orders:{version} {places}")).env("TAG_OVERWRITE", "true")
}

fn has_colour(text: &str) -> bool {
    text.split("\x1b[")
        .skip(1)
        .any(|code| code.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == ';').starts_with('m'))
}

#[test]
fn the_summary_goes_to_stdout_and_plain_timed_lines_to_stderr() {
    let world = World::new();
    let outcome = world.release("1.2.3").ok().hides(&["\x1b", "\r"]);
    for part in [&world.output.digest("1.2.3"), "1.2.3-b1.10.0-wingnut-1.1.2", "latest", "KiB"] {
        assert!(outcome.stdout.contains(part), "no {part}: {outcome}");
    }
    let is_timed = |line: &str| {
        line.strip_prefix('[').and_then(|rest| rest.split_once("s]")?.0.trim().parse::<f64>().ok()).is_some()
    };
    assert!(outcome.stderr.lines().count() >= 2 && outcome.stderr.lines().all(is_timed), "{outcome}");
}

#[test]
fn the_json_report_matches_the_registry() {
    let world = World::new();
    let report = world.release("1.2.3").json();
    let image = world.output.image("latest");
    assert_eq!(report["image"], world.output.name);
    assert_eq!([&report["digest"], &report["appVersion"]], [&image.digest, "1.2.3"]);
    assert_eq!(report["layers"].as_array().unwrap().len(), image.layers().len());
    for (n, layer) in report["layers"].as_array().unwrap().iter().enumerate() {
        assert!(
            ["digest", "size"].iter().all(|key| layer[key] == image.manifest["layers"][n][key])
                && layer["name"].is_string()
        );
        assert_eq!(layer["action"], if n == 0 { "mounted" } else { "uploaded" });
    }
}

#[test]
fn quiet_has_no_progress_and_verbose_has_the_requests() {
    let world = World::new();
    assert_eq!(world.release("1.2.3").arg("-q").ok().stderr, "");
    world.build("1.2.3").ok().hides(&["/tags/list"]);
    world.build("1.2.3").arg("-v").ok().says(&["/tags/list"]);
    world.build("1.2.3").env("DEBUG", "true").ok().says(&["/tags/list"]);
}

#[test]
fn a_terminal_gets_bars_and_colour_unless_no_color_is_set() {
    let world = World::new();
    let coloured = build_on_terminal(&world, "1.2.3").ok().stdout;
    assert!(coloured.contains("KiB/") || coloured.contains("B/"), "no bar in {coloured:?}");
    assert!(has_colour(&coloured), "{coloured:?}");

    let plain = build_on_terminal(&world, "1.2.4").env("NO_COLOR", "1").ok().stdout;
    assert!(plain.contains("warning:") && !has_colour(&plain), "{plain:?}");
    assert!(!has_colour(&on_terminal("--help").env("NO_COLOR", "1").ok().stdout));
}

#[test]
fn a_rebase_counts_its_images_on_a_terminal() {
    let world = World::new();
    world.release("1.2.3").ok();
    Base::new("1.1.3").publish(&world.base, "1");
    let shown = on_terminal(&format!("rebase {}", world.output.at("latest"))).ok().stdout;
    assert!(shown.contains("] 0/1") || shown.contains("] 1/1"), "{shown:?}");
}

#[test]
fn a_reader_that_goes_away_causes_no_panic() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = std::process::Command::new(run::BINARY).args(["completions", "bash"]).stdout(writer).output().unwrap();
    assert!(!String::from_utf8_lossy(&output.stderr).contains("panicked"));
}
