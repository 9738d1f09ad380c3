//! An application that surely cannot start, or would lose a setting, gets no tag. Its near neighbours do.

use super::*;
use serde_json::json;

/// A class with a superclass, which uses other classes, and has the word `method` where a method's name would be.
fn class_of(parent: &str, used: &[&str], method: &str) -> Vec<u8> {
    let number = |value: usize| u16::try_from(value).unwrap().to_be_bytes();
    let text = |text: &str| [&[1][..], &number(text.len()), text.as_bytes()].concat();
    let names = [&[parent], used].concat();
    let pool = names.iter().enumerate().flat_map(|(n, name)| [&text(name)[..], &[7], &number(2 * n + 1)].concat());
    let pool: Vec<u8> = pool.chain(text(method)).collect();
    [&class(17)[..], &number(2 * names.len() + 2), &pool, &[0, 1, 0, 2, 0, 2], &[0; 8]].concat()
}

fn thin(class_path: &str, more: &[(&str, &[u8])]) -> Vec<u8> {
    let main = class_of("java/lang/Object", &["org/lib/Tool", "javax/net/SocketFactory"], "main");
    archive(&format!("Main-Class: a.Main\nClass-Path: {class_path}"), &[&[("a/Main.class", &main[..])], more].concat())
}

#[track_caller]
fn assert_refused(bytes: &[u8], flags: &[&str], words: &[&str]) {
    let offline = Offline::new();
    offline.build(bytes).args(flags).fails(2, words);
    assert_eq!(offline.output.tags(), [""; 0]);
}

#[test]
fn a_thin_jar_without_the_libraries_that_it_uses_is_refused() {
    for entry in ["lib/tool.jar", "../lib/tool.jar"] {
        assert_refused(
            &thin(entry, &[]),
            &[],
            &["uses org.lib.Tool", &format!("{entry} is not in the image"), "--add"],
        );
    }
    let offline = Offline::new();
    let tool = offline.dir.write("elsewhere/tool.jar", jar(&[("org/lib/Tool.class", &class(17))]));
    offline.build(&thin("../lib/tool.jar", &[])).arg(format!("--add={tool}:/u01/lib/")).ok();
}

#[test]
fn an_absent_jar_passes_where_it_is_folded_in_not_needed_or_may_be_the_bases() {
    Offline::new().build(&thin("lib/tool.jar", &[("org/other/Folded.class", &class(17))])).ok();
    Offline::new().build(&thin("/opt/tool.jar", &[])).ok();
    let beside = Bundle::empty("").file("shop.jar", thin("lib/tool.jar lib/gone.jar", &[]));
    Offline::new().build(&beside.file("lib/tool.jar", jar(&[("org/lib/Tool.class", &class(17))])).zip()).ok();
}

#[test]
fn a_main_class_without_a_main_method_is_refused_unless_it_may_inherit_one() {
    let with = |parent: &str, of_parent: &str| {
        let (own, inherited) = (class_of(parent, &[], "run"), class_of("java/lang/Thread", &[], of_parent));
        archive("Main-Class: a.Config", &[("a/Config.class", &own), ("a/Parent.class", &inherited)])
    };
    assert_refused(&with("java/lang/Object", "main"), &[], &["a.Config has no main method"]);
    assert_refused(&with("a/Parent", "run"), &[], &["a.Config has no main method"]);
    for parent in ["a/Parent", "javafx/application/Application", "a/Config"] {
        Offline::new().build(&with(parent, "main")).ok();
    }
}

#[test]
fn an_option_that_stops_the_jvm_is_refused() {
    assert_refused(&runnable("", &[]), &["--jvm-opts", "–Xmx512m"], &["--jvm-opts", "an en dash"]);
    let java = json!({"java": {"mainClass": bundle::MAIN_CLASS, "jvmOpts": "-javaagent:agents/otel.jar=on"}});
    let bundle = Bundle::java("orders", "1.2.3").metadata(&java);
    assert_refused(&bundle.zip(), &[], &["the agent agents/otel.jar is not among", "--add"]);
    Offline::new().build(&bundle.file("agents/otel.jar", jar(&[])).zip()).ok().hides(&["warning"]);
}

#[test]
fn a_flag_that_would_have_no_effect_is_refused() {
    let scripted = |line: &str| {
        let bundle = Bundle::java("orders", "1.2.3").metadata(&json!({}));
        bundle.file("bin/start", format!("#!/bin/sh\n{line}\nexec java $ALL Main\n")).zip()
    };
    assert_refused(&scripted(""), &["--jvm-opts=-Da"], &["--jvm-opts: this has no effect", "never mentions JVM_OPTS"]);
    Offline::new().build(&scripted(". conf/env.sh")).arg("--jvm-opts=-Da").ok();
    let direct = ["--launch=direct", "--image-env=JAVA_OPTS=-Da"];
    assert_refused(&runnable("", &[]), &direct, &["--image-env: a direct launch does not read JAVA_OPTS"]);

    let (doozer, certificate) = (samples::doozer().zip(), samples::certificate());
    assert_refused(&doozer, &["--trust-cert", &certificate], &["--trust-cert has no effect on a Doozer image"]);
    Offline::new().build(&doozer).env("TRUST_CERTS", &certificate).ok();
}

#[test]
fn a_path_that_cannot_lead_to_java_is_refused() {
    let bytes = runnable("", &[]);
    assert_refused(&bytes, &["--image-env=PATH=/opt/x:$PATH"], &["nothing expands the $ in PATH"]);
    let base = Base::new("1")
        .config(|config| config["config"]["Env"] = json!(["PATH=/usr/bin:/opt/tools", "BASE_IMAGE_VERSION=1"]));
    let offline = Offline::on(&base);
    let direct = |path: &str| offline.build(&bytes).args(["--launch=direct", &format!("--image-env=PATH={path}")]);
    direct("/opt/tools").fails(2, &["looks for java on the PATH", "Add Java's directory"]);
    direct("/opt/tools:/usr/bin").ok();
}

#[test]
fn a_file_that_many_manifests_name_counts_once() {
    let listed = |names: &[String]| format!("Class-Path: {}", names.join("\n  "));
    let [modules, shared] =
        [("m", 60), ("s", 200)].map(|(stem, count)| Vec::from_iter((0..count).map(|n| format!("{stem}{n}.jar"))));
    let (module, library) = (archive(&listed(&shared), &[]), jar(&[]));
    let all = modules.iter().map(|name| (name, &module)).chain(shared.iter().map(|name| (name, &library)));
    let main = Bundle::empty("").file("shop.jar", runnable(&listed(&modules), &[]));
    let bundle = all.fold(main, |bundle, (name, bytes)| bundle.file(name, bytes.clone()));
    assert_eq!(file_names(&Offline::new().image_of(&bundle.zip())).len(), 261);
}

#[test]
fn damage_anywhere_in_a_jar_that_several_threads_check_is_found() {
    let parts: Vec<_> = (0..12).map(|n| (format!("part-{n}"), bundle::noise(&n.to_string(), 200_000))).collect();
    let whole = runnable("", &parts.iter().map(|(name, bytes)| (&name[..], &bytes[..])).collect::<Vec<_>>());
    for part in [0, 5, 6, 11] {
        let mut damaged = whole.clone();
        damaged[part * 200_000 + 100_000] ^= 1;
        assert_refused(&damaged, &[], &[&format!("part-{part}: the entry is damaged")]);
    }
}
