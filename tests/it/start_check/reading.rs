//! A base's files are seen as a runtime would see them.

use super::*;

fn unmet(layers: &[&[(&str, Item)]]) -> Vec<String> {
    let base = layers.iter().fold(Base::new("1"), |base, items| base.tar(layer(items)));
    found(&orders("1.2.3", 17), &base).0
}

const FINE: [&str; 0] = [];
const NO_AWK: [&str; 1] = ["tool:awk"];

#[test]
fn a_whiteout_hides_what_lower_layers_hold_and_nothing_of_its_own_layer() {
    let (awk, gone) = (("usr/bin/awk", PROGRAM), ("usr/bin/.wh.awk", EMPTY));
    assert_eq!(unmet(&[&[gone]]), NO_AWK);
    assert_eq!(unmet(&[&[gone], &[awk]]), FINE);
    assert_eq!(unmet(&[&[awk, gone]]), FINE);
    assert_eq!(unmet(&[&[(".wh.bin", EMPTY)]]), ["tool:/bin/sh"]);
}

#[test]
fn an_opaque_directory_keeps_only_what_its_own_layer_puts_in_it_in_any_order() {
    let (opaque, sh) = (("bin/.wh..wh..opq", EMPTY), ("bin/sh", PROGRAM));
    assert_eq!(unmet(&[&[opaque]]), ["tool:/bin/sh"]);
    assert_eq!(unmet(&[&[sh, opaque]]), FINE);
    assert_eq!(unmet(&[&[opaque, sh]]), FINE);
    let deep = unmet(&[&[("usr/bin/awk", PROGRAM), ("usr/.wh..wh..opq", EMPTY)]]);
    assert!(deep.contains(&"tool:sed".to_owned()) && !deep.contains(&"tool:awk".to_owned()), "{deep:?}");
}

#[test]
fn a_tool_must_be_an_executable_file_at_the_end_of_its_links() {
    let gawk = ("opt/gawk", PROGRAM);
    assert_eq!(
        unmet(&[&[
            gawk,
            ("etc/alternatives/awk", Link("../../opt/gawk")),
            ("./usr/bin/awk", Link("/etc/alternatives/awk"))
        ]]),
        FINE
    );
    assert_eq!(unmet(&[&[gawk, ("usr/bin/awk", HardLink("opt/gawk"))], &[("opt/.wh.gawk", EMPTY)]]), FINE);
    assert_eq!(unmet(&[&[gawk, ("usr/bin/awk", Link("/opt/gawk"))], &[("opt/.wh.gawk", EMPTY)]]), NO_AWK);
    for broken in [EMPTY, File(0o700, b""), Directory(0o755, 0, 0), Link("awk"), Link("/nowhere")] {
        assert_eq!(unmet(&[&[("usr/bin/awk", broken)]]), NO_AWK);
    }
    assert_eq!(unmet(&[&[("bin", Link("usr/bin"))]]), ["tool:/bin/sh"]);
    assert_eq!(unmet(&[&[("bin", Link("usr/bin")), ("usr/bin/sh", Link("bash"))]]), FINE);
}

#[test]
fn a_tool_needs_its_loader_or_interpreter() {
    let (stub, glibc) = (File(0o755, b"#!/usr/bin/coreutils\n"), elf(AMD64, "/lib64/ld-linux-x86-64.so.2"));
    assert_eq!(unmet(&[&[("usr/bin/awk", stub)]]), NO_AWK);
    assert_eq!(unmet(&[&[("usr/bin/awk", File(0o755, &glibc))]]), NO_AWK);
}

#[test]
fn a_directory_that_a_layer_only_implies_hides_a_lower_link_and_follows_one_of_its_own_layer() {
    let (link, sh, extra) = (("bin", Link("usr/bin")), ("usr/bin/sh", PROGRAM), ("bin/extra", PROGRAM));
    assert_eq!(unmet(&[&[link, sh], &[extra]]), ["tool:/bin/sh"]);
    assert_eq!(unmet(&[&[link, sh, extra]]), FINE);
}

#[test]
fn a_directory_in_the_oldest_tar_format_keeps_what_is_in_it() {
    let mut header = tar::Header::new_old();
    header.set_path("usr/bin/").unwrap();
    header.set_mode(0o755);
    header.set_size(0);
    header.set_cksum();
    assert_fits(&orders("1.2.3", 17), &Base::new("1").tar([&header.as_bytes()[..], &[0; 1024]].concat()));
}

#[test]
fn a_hard_link_to_a_file_of_another_name_is_there() {
    let types = [("etc/nginx/default.types", EMPTY), ("etc/nginx/mime.types", HardLink("etc/nginx/default.types"))];
    assert_fits(&site(false), &base("1", &types));

    let passwd = [("etc/passwd-", File(0o644, b"app:x:185:0::/:\n")), ("etc/passwd", HardLink("etc/passwd-"))];
    let as_app = base("1", &passwd).config(|config| config["config"]["User"] = "app".into());
    let (unmet, warnings) = found(&site(false), &as_app);
    assert!(unmet.is_empty() && warnings.contains("cannot tell the number"), "{unmet:?} {warnings}");
}

#[test]
fn a_tool_counts_on_the_images_path_and_a_missing_one_that_only_probes_need_is_a_warning() {
    let moved = || base("1", &[("usr/bin/.wh.awk", EMPTY), ("opt/tools/awk", PROGRAM)]);
    assert_eq!(found(&orders("1.2.3", 17), &moved()).0, NO_AWK);
    assert_fits(&orders("1.2.3", 17), &with_env(moved(), "PATH=/opt/tools/:/usr/bin"));

    let no_bash = base("1", &[("usr/bin/.wh.bash", EMPTY), ("usr/bin/wget", PROGRAM)]);
    let (unmet, warnings) = found(&orders("1.2.3", 17), &no_bash);
    assert!(unmet.is_empty() && warnings.contains("need bash, or BusyBox's wget and nc"), "{warnings}");
    assert_fits(
        &orders("1.2.3", 17).file("bin/readiness.sh", "#!/bin/sh").file("bin/liveness.sh", "#!/bin/sh"),
        &no_bash,
    );
}

/// Builds strictly on a base whose last layer is these bytes.
fn on_layer(media_type: &'static str, bytes: &[u8]) -> Outcome {
    let offline = Offline::new();
    let descriptor = offline.base.put_blob(media_type, bytes);
    base("2", &[]).manifest(move |manifest| manifest["layers"][1] = descriptor.clone()).publish(&offline.base, "1");
    offline.build(&orders("1.2.3", 17).zip()).args(["--start-check", "strict"]).run()
}

#[test]
fn plain_gzip_and_zstd_layers_are_read_also_in_several_members_and_frames() {
    let tar = layer(&[("filler", File(0o644, &[0; 3000])), ("usr/bin/.wh.awk", EMPTY)]);
    let (front, back) = tar.split_at(1000);
    let zstd = |bytes: &[u8]| zstd::encode_all(bytes, 3).unwrap();
    let skippable = b"\x50\x2a\x4d\x18\x02\0\0\0hi".to_vec();
    for (media_type, bytes) in [
        ("application/vnd.oci.image.layer.v1.tar", tar.clone()),
        ("application/vnd.oci.image.layer.v1.tar+gzip", [bundle::gzip(front), bundle::gzip(back)].concat()),
        ("application/vnd.oci.image.layer.v1.tar+zstd", [zstd(front), skippable, zstd(back)].concat()),
    ] {
        on_layer(media_type, &bytes).fails(2, &["need awk"]);
    }
}

#[test]
fn a_base_that_cannot_be_read_or_passes_a_limit_gets_no_tag() {
    let header = |kind, size| {
        let mut header = tar::Header::new_gnu();
        header.set_path("a").unwrap();
        header.set_entry_type(kind);
        header.set_size(size);
        header.set_cksum();
        header.as_bytes().to_vec()
    };
    let long_name = [header(tar::EntryType::GNULongName, 5 << 20), vec![b'a'; 5 << 20]].concat();
    let name = "a".repeat(90);
    let names: Vec<String> = (0..140_000).map(|n| format!("{name}{n}")).collect();
    let many = layer(&names.iter().map(|name| (name.as_str(), Directory(0o755, 0, 0))).collect::<Vec<_>>());
    for (bytes, cause) in [
        (noise("encrypted", 5000), "no sound tar archive"),
        (bundle::gzip(&layer(&[("a", File(0o644, &noise("a", 5000)))]))[..2000].to_vec(), "no sound tar archive"),
        (header(tar::EntryType::Regular, 1 << 40), "limit of 32.00 GiB"),
        (long_name, "limit of 4.00 MiB"),
        (bundle::gzip(&many), "limit of 32.00 MiB"),
    ] {
        on_layer("application/vnd.oci.image.layer.v1.tar+gzip", &bytes)
            .fails(2, &["the base cannot be read", "--start-check off", cause]);
    }
}

#[test]
fn a_base_of_many_layers_is_read_on_one_core() {
    let base =
        (0..12).fold(Base::new("1"), |base, n| base.layer(&format!("part-{n}"), &noise(&n.to_string(), 100_000)));
    let offline = Offline::on(&base);
    let mut taskset = tool("taskset");
    taskset.args(["--cpu-list", "0", crate::support::run::BINARY]);
    let report = Architect::through(taskset).args(["check-base", &offline.base.at("1"), "--timeout=60"]).json();
    assert_eq!(report["platforms"][0]["starts"][0], "java");
}
