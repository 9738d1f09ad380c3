//! Which Java an application needs, and which the base has.

use super::*;

#[test]
fn a_release_for_java_21_takes_no_tag_on_java_17_and_both_are_named() {
    let world = World::new();
    with_java("1", "17.0.9").publish(&world.base, "1");
    world.deploy("1.2.3", &orders("1.2.3", 17));
    world.build("1.2.3").ok();
    world.deploy("1.2.4", &orders("1.2.4", 21));
    assert_refused(
        &world,
        world.build("1.2.4"),
        &["lib/orders-1.2.4.jar", "Java 21 (class file 65)", "has Java 17", "--release 17"],
    );
}

#[test]
fn the_need_outlives_the_bundle_through_a_rebase_and_a_build_from_the_record() {
    let world = World::new();
    world.deploy("1.2.3", &orders("1.2.3", 21));
    world.build("1.2.3").ok();
    with_java("2", "25").publish(&world.base, "1");
    rebase(&world).ok();
    with_java("3", "17.0.9").publish(&world.base, "1");
    world.clear_logs();
    assert_refused(&world, rebase(&world), &["Java 21"]);
    assert_refused(&world, world.build("1.2.3"), &["Java 21"]);
    assert_eq!(crate::reuse::downloads(&world), 0);
}

#[test]
fn every_class_of_its_own_jars_counts_but_not_those_that_an_older_java_passes_over() {
    let (java_17, main) = (with_java("1", "17.0.9"), ("no/example/Main.class", &class(17)[..]));
    let with = |name, bytes: &[u8]| orders("1.2.3", 17).file("lib/orders-1.2.3.jar", jar(&[(name, bytes), main]));
    assert_fits(&with("META-INF/versions/21/no/example/Main.class", &class(21)), &java_17);
    assert_fits(&with("module-info.class", &class(21)), &java_17);
    assert_eq!(found(&with("org/other/Later.class", &class(21)), &java_17).0, ["java-version"]);
    let module = orders("1.2.3", 17).file("lib/orders-api-1.2.3.jar", jar(&[("a/B.class", &class(21))]));
    assert_eq!(found(&module, &java_17).0, ["java-version"]);

    let mut preview = class(17);
    preview[4..6].fill(0xff);
    assert_fits(&with("a/B.class", &preview), &java_17);
    assert_eq!(found(&with("a/B.class", &preview), &with_java("1", "21")).0, ["java-version"]);
}

#[test]
fn a_newer_library_is_a_warning_also_when_it_is_folded_into_the_applications_jar() {
    let java_17 = with_java("1", "17.0.9");
    let dir = Scratch::new();
    dir.write("classes/module-info.class.txt", noise("resource", 20_000));
    dir.write("classes/org/later/Library.class", class(21));
    // The JDK's own tool writes each entry's size after its bytes.
    output_of(tool("jar").args(["cf", &dir.path("later.jar"), "-C", &dir.path("classes"), "."]));
    let shaded = jar(&[
        ("META-INF/maven/no.example/orders/pom.properties", b""),
        ("META-INF/maven/org.later/later/pom.properties", b""),
        ("no/example/Main.class", &class(17)),
        ("org/later/Library.class", &class(21)),
    ]);
    for (path, bytes) in [
        ("lib/later-1.0.jar", std::fs::read(dir.path("later.jar")).unwrap()),
        ("lib/later-1.0.jar", jar(&[("module-info.class", &class(25)), ("a/B.class", &class(21))])),
        ("lib/orders-1.2.3.jar", shaded),
    ] {
        let (unmet, warnings) = found(&orders("1.2.3", 17).file(path, bytes), &java_17);
        assert!(unmet.is_empty() && warnings.contains(&format!("{path} is compiled for Java 21")), "{warnings}");
    }
}

#[test]
fn a_main_class_in_a_library_counts_and_one_inside_a_spring_boot_jar_is_explained() {
    let launcher = |entry: &str| {
        orders("1.2.3", 8)
            .metadata(&json!({"java": {"mainClass": "org.web.Launcher"}}))
            .file("lib/web-9.0.jar", jar(&[(entry, &class(21))]))
    };
    assert_eq!(found(&launcher("org/web/Launcher.class"), &with_java("1", "17")).0, ["java-version"]);
    let boot = launcher("BOOT-INF/classes/org/web/Launcher.class").zip();
    Offline::new()
        .build(&boot)
        .args(["--start-check", "strict"])
        .fails(2, &["inside the Spring Boot jar lib/web-9.0.jar"]);
}

#[test]
fn java_8_must_be_update_191_or_later() {
    for (version, unmet) in [
        ("1.8.0_141", &["java-update"][..]),
        ("1.7.0_352", &["java-update", "java-version"]),
        ("1.8.0_191", &[]),
        ("11", &[]),
        ("26-ea", &[]),
    ] {
        assert_eq!(found(&orders("1.2.3", 8), &with_java("1", version)).0, unmet, "{version}");
    }
}

#[test]
fn java_is_looked_for_as_the_start_script_does_and_must_be_able_to_run() {
    let release = File(0o644, b"JAVA_VERSION=\"11.0.2\"\n");
    let in_home = |java: Item, more: &[(&str, Item)]| {
        with_env(
            base("1", &[&[("opt/jdk/bin/java", java), ("opt/jdk/release", release)], more].concat()),
            "JAVA_HOME=/opt/jdk",
        )
    };
    let (app, glibc) = (orders("1.2.3", 11), elf(AMD64, "/lib64/ld-linux-x86-64.so.2"));
    assert_eq!(found(&orders("1.2.3", 17), &in_home(PROGRAM, &[])).0, ["java-version"]);
    assert_fits(&orders("1.2.3", 17), &in_home(EMPTY, &[]));
    assert_fits(
        &app,
        &in_home(
            File(0o755, &glibc),
            &[("usr/lib/ld.so", PROGRAM), ("lib64/ld-linux-x86-64.so.2", Link("../usr/lib/ld.so"))],
        ),
    );
    assert_eq!(found(&app, &in_home(File(0o755, &glibc), &[("lib/ld-musl-x86_64.so.1", PROGRAM)])).0, ["java-loader"]);
    assert_eq!(found(&app, &in_home(File(0o755, &elf(ARM64, "")), &[])).0, ["java-architecture"]);
    assert_eq!(found(&app, &in_home(PROGRAM, &[("opt/jdk", Directory(0o700, 0, 0))])).0, ["java-access"]);
}

#[test]
fn a_java_with_no_release_file_is_a_warning_even_when_strict() {
    let offline = Offline::on(&base("1", &[("usr/.wh.release", EMPTY)]));
    offline
        .build(&orders("1.2.3", 25).zip())
        .args(["--start-check", "strict"])
        .ok()
        .says(&["warning", "cannot tell the version"]);
}

#[test]
fn an_own_start_script_needs_its_interpreter_and_java_unless_the_bundle_brings_one() {
    let with = |script: &str| orders("1.2.3", 17).metadata(&json!({})).file("bin/start.sh", script);
    let alpine = base("1", &[("usr/bin/.wh.bash", EMPTY), ("usr/bin/wget", PROGRAM), ("usr/bin/nc", PROGRAM)]);
    assert_fits(&with("#!/bin/sh\n"), &alpine);
    assert_eq!(found(&with("#!/bin/bash\n"), &alpine).0, ["program:/bin/bash"]);
    assert_eq!(found(&with("#!/usr/bin/env bash\n"), &alpine).0, ["program:bash"]);

    let no_java = base("1", &[("usr/bin/.wh.java", EMPTY)]);
    assert_eq!(found(&with("#!/bin/sh\n"), &no_java).0, ["java"]);
    assert_fits(&with("#!/bin/sh\n").file("jre/bin/java", ""), &no_java);
}
