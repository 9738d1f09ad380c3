//! What the fuzzer calls: every parser that this project wrote, and the deflate joiner.

use std::io::Read;

use crate::commands::find::{self, Query};
use crate::image::layer::{self, LayerSpec, test_support};
use crate::image::record::BaseFacts;
use crate::image::{self, Base, Config, Contents, Host, Image, ImageName, Manifest, Platforms, Published, contents};
use crate::input::bundle::{self, BundlePath, Node};
use crate::input::jar_manifest::JarManifest;
use crate::input::maven::{ArtifactMetadata, Coordinates, Flavour, Repository, SnapshotMetadata};
use crate::input::metadata::Technology;
use crate::input::{certificates, class_file, metadata};
use crate::plan::start_check::{self, needs};
use crate::plan::{self, JarName, PlanOptions, sbom};
use crate::store::registry::token::Challenge;
use crate::store::registry::{lists, logins};
use crate::support::checksum::Algorithm;
use crate::support::digest::{Digest, Hashed};
use crate::support::problems::Problems;
use crate::support::spool::Spool;
use crate::support::text;
use crate::tags::version::{AppVersion, GivenVersion};
use crate::tags::{self, Claim, ExtraTags, ImageSummary, Tag, Verdict, View};

/// More than this only slows the fuzzer down.
const LARGEST_CONTENT: u64 = 1 << 20;

/// The stages that an input got past. The tests below count them, so that no target only ever meets a first check.
#[derive(Debug, Default)]
pub struct Reached(Vec<&'static str>);

impl Reached {
    fn note(&mut self, stage: &'static str, passed: bool) {
        self.0.extend(passed.then_some(stage));
    }
}

/// Any stream that zlib-rs inflates must join, and whatever joins must inflate to the same bytes.
pub fn joiner(data: &[u8], reached: &mut Reached) {
    let Some((&chunk, stream)) = data.split_first() else { return };
    let mut decoder = flate2::Decompress::new(false);
    let mut content = Vec::with_capacity(LARGEST_CONTENT as usize);
    let is_valid = matches!(
        decoder.decompress_vec(stream, &mut content, flate2::FlushDecompress::Finish),
        Ok(flate2::Status::StreamEnd)
    );
    let splice = || test_support::Piece::Splice { stream: stream.to_vec(), content: content.clone() };
    let joined = test_support::join(
        &[test_support::Piece::Compress(data.to_vec()), splice(), test_support::Piece::Store(vec![chunk]), splice()],
        usize::from(chunk) * 16 + 1,
    );
    assert_eq!(joined.is_ok(), is_valid);
    reached.note("joined", is_valid);
}

/// A zip, tar or tgz is refused, or becomes a layer that lists exactly its names.
pub fn bundle(data: &[u8], reached: &mut Reached) {
    let mut spool = Spool::new().unwrap();
    spool.append(data).unwrap();
    let Ok(bundle) = bundle::open_file(&spool.finish().unwrap(), Digest::of(data), "fuzz") else { return };
    if bundle.nodes.values().filter_map(Node::content).map(|content| content.size()).sum::<u64>() > LARGEST_CONTENT {
        return;
    }
    if let Ok(text) = bundle.metadata_text() {
        plan_all(&text, &bundle, reached);
    }
    if let Ok(sbom) = sbom::make(&bundle, "fuzz", "1") {
        reached.note("package URL", sbom.windows(4).any(|word| word == b"pkg:"));
        reached.note("complete SBOM", sbom::complete_list(&sbom).is_some());
    }
    let mut spec = LayerSpec::new("all");
    bundle.nodes.iter().for_each(|(path, node)| spec.insert("", path, node.clone()));
    let Ok(layer) = layer::write(&spec) else { return };
    let mut tar = Vec::new();
    flate2::read::GzDecoder::new(layer.bytes.reader()).read_to_end(&mut tar).unwrap();
    assert_eq!(Digest::of(&tar), layer.diff_id);
    reached.note("layer", true);
    // The `tar` crate cannot read a pax record that holds a line break.
    if bundle
        .nodes
        .iter()
        .any(|(path, node)| path.contains('\n') || matches!(node, Node::Symlink(target) if target.contains('\n')))
    {
        return;
    }
    let mut archive = tar::Archive::new(&tar[..]);
    let names = archive.entries().unwrap().map(|entry| String::from_utf8(entry.unwrap().path_bytes().into()).unwrap());
    assert!(names.map(|name| name.trim_end_matches('/').to_owned()).eq(spec.nodes.keys().cloned()));
}

/// A layer, or one file in a layer, is searched to its end. The first line may be a query.
pub fn libraries(data: &[u8], reached: &mut Reached) {
    let line = String::from_utf8_lossy(data.split(|byte| *byte == b'\n').next().unwrap_or_default());
    let (mut tar, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    header.set_size(data.len() as u64);
    tar.append_data(&mut header, "a-1.0-x.war", data).unwrap();
    let tar = tar.into_inner().unwrap();
    let queries = [("query", Query::library(&line)), ("library", Query::library("a<2")), ("class", Query::class("B"))];
    for (stage, query) in queries.into_iter().filter_map(|(stage, query)| Some((stage, query.ok()?))) {
        for layer in [&tar[..], data] {
            let gzip = flate2::read::GzEncoder::new(layer, flate2::Compression::none());
            let findings = find::search_layer("layer", gzip, &query).unwrap();
            reached.note(stage, findings.found.iter().any(|found| stage == "query" || found.path.contains(".jar")));
        }
    }
}

/// `openshift.json`, planned as each technology.
pub fn metadata(data: &[u8], reached: &mut Reached) {
    static SAMPLE: std::sync::LazyLock<bundle::Bundle> = std::sync::LazyLock::new(|| {
        let files = ["lib/app-1.0.jar", "bin/start", "build/index.html", "api/server.js"]
            .map(|path| (path, Node::file(&b"x"[..])));
        let nodes = files.into_iter().chain(["lib", "bin", "build", "api"].map(|path| (path, Node::Directory)));
        let nodes = nodes.map(|(path, node)| (BundlePath::parse(path).unwrap(), node)).collect();
        bundle::Bundle { nodes, sha256: Digest::of(b""), file_name: None, top_directory: None }
    });
    if let Ok(text) = text::decode(data) {
        plan_all(&text, &SAMPLE, reached);
    }
}

/// What passes the analysis must also get its runtime files.
fn plan_all(text: &str, bundle: &bundle::Bundle, reached: &mut Reached) {
    let Some(metadata) = metadata::read(text, &mut Problems::default()) else { return };
    let kinds = [("java", Technology::Java), ("web", Technology::Web), ("doozer", Technology::Doozer)];
    // A check refuses a main class that no jar holds, where a build goes on.
    for ((stage, technology), thorough) in kinds.into_iter().flat_map(|kind| [(kind, true), (kind, false)]) {
        let options = PlanOptions {
            artifact: Some("app"),
            version: Some("1.0"),
            base_destination: Some("/opt"),
            base: None,
            thorough,
        };
        let mut problems = Problems::default();
        problems.locate_in(metadata::PATH, text);
        if let Ok(Some(analysis)) = plan::analyze_bundle(technology, &metadata, bundle, &options, &mut problems)
            && problems.settle().is_ok()
        {
            plan::generate_runtime_files(&metadata, &analysis.facts, None).unwrap();
            reached.note(stage, true);
        }
    }
}

/// Names, versions and tags. The first line is the version being built, and the others are the repository's tags.
pub fn names(data: &[u8], reached: &mut Reached) {
    let Ok(text) = text::decode(data) else { return };
    let lines: Vec<String> = text.lines().map(str::to_owned).collect();
    for line in &lines {
        if let Ok(name) = ImageName::parse_whole(line).map(|name| name.to_string()) {
            reached.note("image name", ImageName::parse_whole(&name).is_ok());
        }
        let _ = (Host::parse(line), Repository::urls(line));
        reached.note("coordinates", Coordinates::parse(line).is_ok());
        reached.note("platforms", matches!(Platforms::parse(line), Ok(Platforms::These(_))));
        let _ = (Tag::temporary(line), ExtraTags::parse(line), BundlePath::parse(line), Digest::parse(line));
        let _ = (
            JarName::parse(line).is_snapshot(),
            bundle::artifact_and_version(Some(line), lines.first().map(String::as_str), &["app"]),
        );
        assert_eq!(AppVersion::parse(line).to_string(), *line);
    }
    let Some(Ok(given)) = lines.first().map(|line| GivenVersion::parse(line)) else { return };
    let digest = Digest::of(b"");
    let version = given.resolve_with_bundle(None, &digest);
    let _ = (tags::earlier::neighbours(&given, &lines), tags::earlier::builds_of(&version, &lines));
    let claim = Claim {
        version,
        extra_tags: ExtraTags::default(),
        latest_for_snapshot: true,
        checksum_tag: None,
        base_name: String::new(),
        base_digest: digest.clone(),
        overwrite: false,
    };
    // Each listed tag names an image of the version that it suggests.
    let image = |tag: &str| ImageSummary {
        digest: Digest::of(tag.as_bytes()),
        version: tag.split("-b").next().map(|version| AppVersion::parse(&version.replacen('_', "+", 1))),
        ..ImageSummary::of(digest.clone())
    };
    for (role, tag) in claim.tags().unwrap_or_default() {
        let mut view = View { tags: &lines, ..View::default() };
        view.images.extend(lines.iter().filter_map(|line| Some((Tag::parse(line).ok()?, Some(image(line)).into()))));
        view.images.insert(tag.clone(), Some(image("")).into());
        let verdict = tags::decide(&claim, &Digest::of(b"own"), role, &tag, &view);
        reached.note("held", matches!(verdict, Ok(Verdict::Hold(_))));
        reached.note("successor", matches!(tags::successor(&claim, &digest, role, &tag, &view), Ok(Some(_))));
    }
}

/// A layer, applied twice so that it also meets its own files and whiteouts. A record's excerpt must say what the whole does.
pub fn base(data: &[u8], reached: &mut Reached) {
    let config = Config::parse(br#"{"config":{"Env":["JOLOKIA_PATH=/j.jar"],"User":"app"}}"#).unwrap();
    let mut reader = contents::Reader::new(&config);
    reached.note("first class", class_file::first_class_version(data).is_some());
    if reader.apply(data).and_then(|()| reader.apply(data)).is_err() {
        return;
    }
    let facts = contents::describe(&reader, &config);
    reached.note("Java version", facts.java_major().is_some());
    reached.note("loader", facts.nginx.as_ref().is_some_and(|nginx| nginx.lacks.is_some()));
    reached.note("user", facts.user.as_ref().is_some_and(|user| user.uid.is_some()));
    let all = BaseFacts { format: 1, digest: Digest::of(b""), platforms: [("linux/amd64".to_owned(), facts)].into() };
    for needs in [needs::of_java(), needs::of_web(true)] {
        let excerpt = start_check::excerpt(&all, &needs);
        assert_eq!(start_check::compare(&needs, &excerpt).lines(), start_check::compare(&needs, &all).lines());
        if let Some(layer) = start_check::directories_layer(&needs, &excerpt, &mut Vec::new()) {
            layer::write(&layer).unwrap();
            reached.note("directories", true);
        }
    }
}

/// What servers send and what operators mount: headers, checksums, XML, logins, PEM, manifests, configs and records.
pub fn documents(data: &[u8], reached: &mut Reached) {
    if let Ok(snapshots) = SnapshotMetadata::parse(data) {
        for flavour in Flavour::candidates(None, None) {
            reached.note("deployment", matches!(snapshots.deployment(&flavour), Ok(Some(_))));
        }
    }
    if let Ok((metadata, word)) = ArtifactMetadata::parse(data).and_then(|it| Ok((it, GivenVersion::parse("LATEST")?)))
    {
        let _ = metadata.newest(&word);
    }
    let _ = (text::is_html(data), JarManifest::read(data));
    if let Ok(text) = text::decode(data) {
        reached.note("challenge", matches!(Challenge::parse(text.lines()), Some(Challenge::Bearer { .. })));
        reached.note("link", lists::next_link(&text).is_some());
        reached.note("certificate", certificates::parse_pem(&text).is_ok_and(|found| !found.is_empty()));
        reached.note("checksum", Algorithm::ALL.iter().any(|algorithm| algorithm.find_in(&text).is_some()));
        let host = Host::parse("registry.example").unwrap();
        let login = logins::parse(&text).and_then(|config| logins::stored(&config, &host, "team/app"));
        reached.note("login", matches!(login, Ok(Some(_))));
    }
    let Some(end) = data.iter().position(|&byte| byte == b'\n') else { return };
    let manifest = Manifest::new(data[..end].to_vec(), "");
    let (Ok(Contents::Image(contents)), Ok(config)) = (manifest.contents(), Config::parse(&data[end..])) else {
        return;
    };
    let image = Image { manifest: manifest.clone(), config, layers: contents.layers().clone() };
    let published = Published::new(manifest.clone(), Some(image.clone()));
    let _ = published.summary();
    if let Some(record) = &published.record {
        let _ = (record.claim().tags(), record.facts());
        let base = Base {
            name: ImageName::parse_whole("oci:/base").unwrap(),
            digest: manifest.digest,
            images: vec![(image.config.platform(), image)],
        };
        image::compose(&base, record, jiff::Timestamp::UNIX_EPOCH, false);
        reached.note("record", true);
    }
}

/// A quick, seeded pass over the same ground: valid inputs, damaged at random.
#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::io::{Cursor, Write};

    use proptest::prelude::*;
    use proptest::test_runner::{RngSeed, TestRunner};
    use serde_json::{Value, json};
    use tar::EntryType;

    use super::*;

    const CASES: usize = 200;
    const METADATA: &str = r#"{"java":{"mainClass":"a.B","jvmOpts":"'a' ${B:-c}"},"doozer":{"fileName":"bin"},
        "web":{"webapp":{"content":"build","path":"/a"},"exclude":["~ a$"]}}"#;

    /// Fails unless damaged copies of `valid` both reach each of `stages` and, at times, are stopped before it.
    #[track_caller]
    fn explore(target: fn(&[u8], &mut Reached), valid: impl AsRef<[u8]>, stages: &[&str]) {
        let valid = valid.as_ref();
        // Punctuation and digits change what a text means, where most other bytes only make it unreadable.
        let byte = prop_oneof![any::<u8>(), prop::sample::select(&b"{}[]<>\"'\\$:;,.=/-_+ \n019az"[..])];
        let changes = prop::collection::vec((0..valid.len(), byte), 1..4);
        let config = ProptestConfig {
            cases: CASES as u32,
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            ..ProptestConfig::default()
        };
        let runs = RefCell::new(Vec::new());
        let outcome = TestRunner::new(config).run(&changes, |changes| {
            let (mut data, mut reached) = (valid.to_vec(), Reached::default());
            changes.into_iter().for_each(|(position, byte)| data[position] = byte);
            target(&data, &mut reached);
            runs.borrow_mut().push(reached.0);
            Ok(())
        });
        outcome.unwrap();
        for stage in stages {
            let count = runs.borrow().iter().filter(|reached| reached.contains(stage)).count();
            assert!((CASES / 50..CASES).contains(&count), "{count} of {CASES} inputs reached {stage}");
        }
    }

    fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, bytes) in files {
            zip.start_file(*name, zip::write::SimpleFileOptions::DEFAULT).unwrap();
            zip.write_all(bytes).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    #[test]
    fn the_joiner_takes_exactly_the_streams_that_zlib_takes() {
        explore(joiner, [vec![0], miniz_oxide::deflate::compress_to_vec(METADATA.as_bytes(), 6)].concat(), &["joined"]);
    }

    #[test]
    fn a_damaged_zip_or_tar_is_refused_or_makes_a_sound_layer() {
        let jar = zip(&[("META-INF/maven/g/a/pom.properties", b"groupId=g\nartifactId=a\nversion=1")]);
        let files = [("a/metadata/openshift.json", METADATA.as_bytes()), ("a/lib/a.jar", &jar), ("a/b", &[7; 5000])];
        explore(bundle, zip(&files), &["java", "package URL", "complete SBOM", "layer"]);

        let mut tar = tar::Builder::new(Vec::new());
        for (name, bytes) in &files[..2] {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            tar.append_data(&mut header, name, *bytes).unwrap();
        }
        explore(bundle, tar.into_inner().unwrap(), &["java", "package URL", "layer"]);
    }

    #[test]
    fn a_damaged_layer_is_refused_or_described() {
        let mut nginx = b"\x7fELF\x02\x01\x01".to_vec();
        nginx.resize(120, 0);
        // The machine, where the program headers lie and how many there are, and one that names a loader at 120.
        for (offset, byte) in [(18, 62), (32, 64), (56, 1), (64, 3), (72, 120)] {
            nginx[offset] = byte;
        }
        nginx.extend(b"/lib/ld.so\0nginx/1.26.0\0");
        let jar =
            zip(&[("META-INF/MANIFEST.MF", b"Manifest-Version: 1.0"), ("a/B.class", b"\xca\xfe\xba\xbe\0\0\0\x41")]);
        let mut tar = tar::Builder::new(Vec::new());
        for (name, kind, bytes) in [
            ("u01", EntryType::Directory, &b""[..]),
            ("bin", EntryType::Symlink, b""),
            ("opt/.wh..wh..opq", EntryType::Regular, b""),
            ("opt/bin/java", EntryType::Regular, b"#!/bin/sh"),
            ("opt/bin/nginx", EntryType::Regular, &nginx),
            ("opt/release", EntryType::Regular, b"JAVA_VERSION=\"21\"\nMODULES=\"java.base\""),
            ("etc/passwd", EntryType::Regular, b"app:x:1001:0::/:"),
            ("j.jar", EntryType::Regular, &jar),
        ] {
            let mut header = tar::Header::new_gnu();
            header.set_entry_type(kind);
            header.set_link_name("opt/bin").unwrap();
            header.set_mode(0o775);
            header.set_size(bytes.len() as u64);
            tar.append_data(&mut header, name, bytes).unwrap();
        }
        let tar = tar.into_inner().unwrap();
        explore(base, &tar, &["Java version", "loader", "user", "directories"]);
        explore(base, zstd::encode_all(&tar[..], 1).unwrap(), &["Java version"]);
        explore(base, jar, &["first class"]);
    }

    #[test]
    fn a_damaged_archive_or_query_never_stops_a_search() {
        let jar =
            zip(&[("META-INF/maven/g/a/pom.properties", b"groupId=g\nartifactId=a\nversion=1"), ("c/B.class", b"")]);
        explore(libraries, zip(&[("lib/b.jar", &jar), ("index.html", METADATA.as_bytes())]), &["library", "class"]);
        explore(libraries, "g:a>=0.9-beta2,<2.17.1 || =3.0.Final", &["query"]);
    }

    #[test]
    fn metadata_that_passes_the_analysis_gets_its_runtime_files() {
        explore(metadata, METADATA, &["java", "web", "doozer"]);
    }

    #[test]
    fn any_version_reads_back_and_no_name_panics() {
        explore(names, "1.2.3+lts\n1.3.0_lts-b1-wingnut-1", &["held", "successor"]);
        explore(names, "x-20260105.101500-7\nSNAPSHOT-x-20260105.101501-8-b1-w-1", &["held", "successor"]);
        explore(
            names,
            "r.example:5000/a/b:1\ng.h:a:1\nlinux/arm/v7,linux/amd64",
            &["image name", "coordinates", "platforms"],
        );
    }

    #[test]
    fn no_header_checksum_login_certificate_or_maven_metadata_panics() {
        explore(documents, r#"Bearer realm="https://r.example/t",service="s""#, &["challenge"]);
        explore(documents, r#"</v2/a/tags/list?n=1>; rel="next""#, &["link"]);
        explore(documents, format!("SHA1(orders-1.2.3-Leveransepakke.zip)= {:040}", 0), &["checksum"]);
        let login =
            json!({ "auths": { "https://registry.example/team": { "auth": "YTpi", "email": "team@example.org" } } });
        explore(documents, format!("{login:#}"), &["login"]);
        let root =
            base64::Engine::encode(&base64::prelude::BASE64_STANDARD, &webpki_root_certs::TLS_SERVER_ROOT_CERTS[0]);
        explore(
            documents,
            format!("-----BEGIN CERTIFICATE-----\n{root}\n-----END CERTIFICATE-----\n"),
            &["certificate"],
        );
        let snapshot = "<snapshot><timestamp>20260105.101500</timestamp><buildNumber>7</buildNumber></snapshot>";
        let remark = "<!-- Written by the deploy plugin, for the snapshot 1.0-SNAPSHOT of no.example:orders -->";
        explore(
            documents,
            format!("{remark}<metadata><versioning>{snapshot}</versioning></metadata>"),
            &["deployment"],
        );
    }

    #[test]
    fn a_damaged_image_is_refused_or_can_be_composed_again() {
        let record: Value = serde_json::from_str(include_str!("../testdata/format-1/java.json")).unwrap();
        let each =
            |field: fn(&Value) -> Value| record["layers"].as_array().unwrap().iter().map(field).collect::<Value>();
        let layers = each(|layer| json!({ "mediaType": "gzip", "digest": layer["digest"], "size": layer["size"] }));
        let variables = [("APP_VERSION", "appVersion"), ("AURORA_VERSION", "auroraVersion")]
            .map(|(name, key)| format!("{name}={}", record[key].as_str().unwrap()));
        let config = json!({
            "config": { "Env": variables, "Labels": { image::record::RECORD_LABEL: record.to_string() } },
            "rootfs": { "diff_ids": each(|layer| layer["diffId"].clone()) },
        });
        let manifest = json!({ "schemaVersion": 2, "config": layers[0], "layers": layers });
        explore(documents, format!("{manifest}\n{config}"), &["record"]);
    }
}
