//! What the fuzzer calls: every parser that this project wrote, and the deflate joiner.

mod reached;
#[cfg(test)]
mod tests;
pub mod upgrades;

use std::io::Read;

use crate::image::layer::{self, LayerSpec, test_support};
use crate::image::record::BaseFacts;
use crate::image::signature::{Signed, Signers, words};
use crate::image::{self, Base, Config, Contents, Host, Image, ImageName, Manifest, Platforms, Published, contents};
use crate::input::bundle::{self, BundlePath, Node};
use crate::input::jar_manifest::JarManifest;
use crate::input::keys::{PublicKey, SigningKey};
use crate::input::maven::{ArtifactMetadata, Coordinates, Flavour, MavenRepository, MavenSettings, SnapshotMetadata};
use crate::input::metadata::Technology;
use crate::input::{artifact, certificates, class_file, metadata};
use crate::plan::libraries::{ImageLibraries, Inventory, LayerOf, Query};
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
pub use reached::Reached;

/// More than this only slows the fuzzer down.
const LARGEST_CONTENT: u64 = 1 << 20;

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
    let opened = bundle::Opened::file(spool.finish().unwrap(), Some(Digest::of(data)), Some("fuzz".to_owned()));
    let Ok(bundle) = opened.and_then(bundle::Opened::into_tree).and_then(bundle::Bundle::checked) else { return };
    if bundle.nodes.values().filter_map(Node::content).map(|content| content.size()).sum::<u64>() > LARGEST_CONTENT {
        return;
    }
    if let Ok(Some(text)) = bundle.metadata_text() {
        plan_all(&text, &bundle, reached);
    }
    if let Ok(inventory) = sbom::inventory(&bundle, None) {
        let sbom = sbom::document(&inventory, ("fuzz", "1", &bundle.sha256));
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

/// Any archive is refused or planned, and text is read as a start script. A jar that Architect writes must open.
pub fn artifact(data: &[u8], reached: &mut Reached) {
    reached.note("script", text::decode(data).and_then(|script| artifact::understand_script(&script, "a")).is_ok());
    reached.note(
        "shell",
        str::from_utf8(data).ok().and_then(crate::input::shell::commands).is_some_and(|it| !it.is_empty()),
    );
    let mut spool = Spool::new().unwrap();
    spool.append(data).unwrap();
    let opened = artifact::open_file(spool.finish().unwrap(), Digest::of(data), "a.jar", artifact::Expected::default());
    let Some((bundle, application)) = opened.as_ref().ok().and_then(|it| Some((it, it.application.as_ref()?))) else {
        return;
    };
    if bundle.nodes.values().filter_map(Node::content).map(|content| content.size()).sum::<u64>() > LARGEST_CONTENT {
        return;
    }
    reached.note(application.kind.word(), true);
    if application.kind == bundle::ArtifactKind::SpringBoot {
        assert!(bundle::Jar::at(bundle, &application.own[0]).unwrap().is_some());
    }
    bundle.named(&[]);
    for text in ["{}", r#"{"java": {"launch": "direct"}}"#] {
        plan_all(text, bundle, reached);
    }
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
            let inventory = Inventory::of_layer("layer", gzip, LayerOf::Application, query.class_name()).unwrap();
            let found = query.among(&ImageLibraries::new(inventory.settled(&Default::default()), Inventory::default()));
            reached.note(stage, found.iter().any(|found| stage == "query" || found.path.contains(".jar")));
        }
    }
}

/// `openshift.json`, planned as each technology.
pub fn metadata(data: &[u8], reached: &mut Reached) {
    static SAMPLE: std::sync::LazyLock<bundle::Bundle> = std::sync::LazyLock::new(|| {
        let mut jar = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        jar.start_file("a/B.class", zip::write::SimpleFileOptions::DEFAULT).unwrap();
        std::io::Write::write_all(&mut jar, b"x").unwrap();
        let jar = ("lib/app-1.0.jar", Node::file(jar.finish().unwrap().into_inner()));
        let files = ["bin/start", "build/index.html", "api/server.js"].map(|path| (path, Node::file(&b"x"[..])));
        let nodes =
            files.into_iter().chain([jar]).chain(["lib", "bin", "build", "api"].map(|path| (path, Node::Directory)));
        let nodes = nodes.map(|(path, node)| (BundlePath::parse(path).unwrap(), node)).collect();
        bundle::Bundle::new(Digest::of(b""), nodes, None)
    });
    if let Ok(text) = text::decode(data) {
        plan_all(&text, &SAMPLE, reached);
    }
}

/// What passes the analysis must also get its runtime files.
fn plan_all(text: &str, bundle: &bundle::Bundle, reached: &mut Reached) {
    let Some(metadata) = metadata::read(text, &mut Problems::default()) else { return };
    let kinds = [("java", Technology::Java), ("web", Technology::Web), ("doozer", Technology::Doozer)];
    // A check refuses some things that a build only warns of.
    for ((stage, technology), thorough) in kinds.into_iter().flat_map(|kind| [(kind, true), (kind, false)]) {
        let options = PlanOptions {
            artifact: Some("app"),
            version: Some("1.0"),
            base_destination: Some("/opt"),
            tomcat: Some(&plan::usual_tomcat()),
            thorough,
            ..PlanOptions::default()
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
        let _ = (Host::parse(line), MavenRepository::urls(line));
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
        custom_tags: Vec::new(),
        source: None,
    };
    // Each listed tag names an image of the version that it suggests.
    let image = |tag: &str| ImageSummary {
        digest: Digest::of(tag.as_bytes()),
        version: tag.split("-b").next().map(|version| AppVersion::parse(&version.replacen('_', "+", 1))),
        ..ImageSummary::of(digest.clone())
    };
    for (role, tag) in claim.tags().unwrap_or_default() {
        let mut view = View { tags: &lines, withdrawals: tags::Withdrawals::of(&lines), ..View::default() };
        view.images.extend(lines.iter().filter_map(|line| Some((Tag::parse(line).ok()?, Some(image(line)).into()))));
        view.images.insert(tag.clone(), Some(image("")).into());
        let verdict = tags::decide(&claim, &ImageSummary::of(Digest::of(b"own")), role, &tag, &view);
        reached.note("held", matches!(verdict, Ok(Verdict::Hold(_))));
        reached.note("successor", matches!(tags::higher_release(&claim.version, &tag, &view), Ok(Some(_))));
    }
}

/// A layer, applied twice so that it also meets its own files and whiteouts. A record's excerpt must say what the whole does.
pub fn base(data: &[u8], reached: &mut Reached) {
    let config = Config::parse(br#"{"config":{"Env":["JOLOKIA_PATH=/j.jar"],"User":"app"}}"#).unwrap();
    let mut reader = contents::Reader::new(&config);
    std::hint::black_box(class_file::ClassOutline::read(data));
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
    if let Ok(settings) = MavenSettings::parse("settings.xml", data, &Default::default()) {
        let found = settings.repositories().unwrap_or_default();
        reached.note("settings", found.iter().any(|it| settings.login_at(&it.url).is_some()));
    }
    let _ = (text::is_html(data), JarManifest::read(data));
    if let Ok(text) = text::decode(data) {
        reached.note("challenge", matches!(Challenge::parse(text.lines()), Some(Challenge::Bearer { .. })));
        reached.note("link", lists::next_link(&text).is_some_and(|link| link.is_ok()));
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

/// Key files, and signatures in each form. Nothing that is not signed by a key vouches for an image.
pub fn signatures(data: &[u8], reached: &mut Reached) {
    static KEY: std::sync::LazyLock<SigningKey> =
        std::sync::LazyLock::new(|| SigningKey::from_pkcs8(&new_key()).unwrap());
    if let Ok(text) = text::decode(data) {
        reached.note("public key", PublicKey::parse_all(&text).is_ok());
        match SigningKey::parse(&text, "password") {
            Ok(key) => reached.note("private key", key.public.verifies(data, &key.sign(data).unwrap())),
            Err(error) => reached.note("decryption", error.message.contains("password")),
        }
    }
    for (stage, form) in [("payload", words::SIMPLE_SIGNING), ("envelope", words::ENVELOPE), ("bundle", words::BUNDLE)]
    {
        let mut blob = image::describe(form, data);
        blob.set_annotations(Some([(words::SIGNATURE_ANNOTATION.to_owned(), "MAYCAQECAQE=".to_owned())].into()));
        let Some(signed) = Signed::read(&blob, data) else { continue };
        let claimed = signed.subjects.first().and_then(|digest| Digest::parse(digest).ok());
        let signers = Signers { own: Some(&KEY.public), ..Signers::default() };
        let place = image::Location::Layout("/".into());
        assert!(signers.failure(&signed, &claimed.unwrap_or(Digest::of(b"")), &place).is_some());
        reached.note(stage, true);
    }
}

fn new_key() -> Vec<u8> {
    let (algorithm, random) = (&ring::signature::ECDSA_P256_SHA256_ASN1_SIGNING, ring::rand::SystemRandom::new());
    ring::signature::EcdsaKeyPair::generate_pkcs8(algorithm, &random).unwrap().as_ref().to_vec()
}
