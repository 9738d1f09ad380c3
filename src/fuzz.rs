//! What the fuzzer calls: every parser that this project wrote, and the deflate joiner.

use std::io::Read;

use crate::bundle::{self, BundlePath, Node};
use crate::checksum::Algorithm;
use crate::digest::Digest;
use crate::image::{self, Base, Config, Contents, Host, Image, ImageName, Manifest, Platforms, Published};
use crate::layer::{self, LayerSpec, trial};
use crate::maven::{Coordinates, Flavour, Repository, SnapshotMetadata};
use crate::plan::{self, Circumstances, JarName, Technology};
use crate::problems::Problems;
use crate::spool::Spool;
use crate::store::registry::{lists, logins, token::Challenge};
use crate::tags::{self, Claim, ExtraTags, Tag, View};
use crate::version::{AppVersion, GivenVersion};
use crate::{metadata, sbom, text, trust};

/// More than this only slows the fuzzer down.
const LARGEST_CONTENT: u64 = 1 << 20;

/// Any stream that zlib-rs inflates must join, and whatever joins must inflate to the same bytes.
pub fn joiner(data: &[u8]) {
    let Some((&chunk, stream)) = data.split_first() else { return };
    let mut decoder = flate2::Decompress::new(false);
    let mut content = Vec::with_capacity(LARGEST_CONTENT as usize);
    let is_valid = matches!(
        decoder.decompress_vec(stream, &mut content, flate2::FlushDecompress::Finish),
        Ok(flate2::Status::StreamEnd)
    );
    let splice = || trial::Piece::Splice { stream: stream.to_vec(), content: content.clone() };
    let joined = trial::join(
        &[trial::Piece::Compress(data.to_vec()), splice(), trial::Piece::Store(vec![chunk]), splice()],
        usize::from(chunk) * 16 + 1,
    );
    assert_eq!(joined.is_ok(), is_valid);
}

/// A zip, tar or tgz is refused, or becomes a layer that lists exactly its names.
pub fn bundle(data: &[u8]) {
    let mut spool = Spool::new().unwrap();
    spool.append(data).unwrap();
    let Ok(bundle) = bundle::open_file(&spool.finish().unwrap(), Digest::of(data), "fuzz") else { return };
    if bundle.nodes.values().filter_map(Node::content).map(|content| content.size()).sum::<u64>() > LARGEST_CONTENT {
        return;
    }
    if let Ok(text) = bundle.metadata_text() {
        plan_all(&text, &bundle);
    }
    let _ = sbom::make(&bundle, "fuzz", "1");
    let mut spec = LayerSpec::new("all");
    bundle.nodes.iter().for_each(|(path, node)| spec.insert("", path, node.clone()));
    let Ok(layer) = layer::write(&spec) else { return };
    let mut tar = Vec::new();
    flate2::read::GzDecoder::new(layer.bytes.reader()).read_to_end(&mut tar).unwrap();
    assert_eq!(Digest::of(&tar), layer.diff_id);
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

/// `openshift.json`, planned as each technology.
pub fn metadata(data: &[u8]) {
    static SAMPLE: std::sync::LazyLock<bundle::Bundle> = std::sync::LazyLock::new(|| {
        let files = ["lib/app-1.0.jar", "bin/start", "build/index.html", "api/server.js"]
            .map(|path| (path, Node::file(&b"x"[..])));
        let nodes = files.into_iter().chain(["lib", "bin", "build", "api"].map(|path| (path, Node::Directory)));
        let nodes = nodes.map(|(path, node)| (BundlePath::parse(path).unwrap(), node)).collect();
        bundle::Bundle { nodes, sha256: Digest::of(b""), file_name: None, top_directory: None }
    });
    if let Ok(text) = text::decode(data) {
        plan_all(&text, &SAMPLE);
    }
}

/// What passes the survey must also be furnished.
fn plan_all(text: &str, bundle: &bundle::Bundle) {
    let Some(metadata) = metadata::read(text, &mut Problems::default()) else { return };
    let circumstances =
        Circumstances { artifact: Some("app"), version: Some("1.0"), base_destination: Some("/opt"), thorough: true };
    for technology in [Technology::Java, Technology::Web, Technology::Doozer] {
        let mut problems = Problems::default();
        problems.locate_in(text);
        if let Ok(Some(survey)) = plan::survey(technology, &metadata, bundle, &circumstances, &mut problems)
            && problems.settle().is_ok()
        {
            plan::furnish(&metadata, &survey.findings, None).unwrap();
        }
    }
}

/// Names, versions and tags. The first line is the version being built, and the others are the repository's tags.
pub fn names(data: &[u8]) {
    let Ok(text) = text::decode(data) else { return };
    let lines: Vec<String> = text.lines().map(str::to_owned).collect();
    for line in &lines {
        if let Ok(name) = ImageName::parse_whole(line).map(|name| name.to_string()) {
            let _ = ImageName::parse_whole(&name);
        }
        let _ = (Host::parse(line), Coordinates::parse(line), Repository::urls(line), Platforms::parse(line));
        let _ = (Tag::temporary(line), ExtraTags::parse(line), BundlePath::parse(line), line.parse::<Digest>());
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
        base_name: String::new(),
        base_digest: digest.clone(),
        overwrite: false,
        rebased: None,
    };
    for (role, tag) in claim.tags().unwrap_or_default() {
        let view = View { tags: &lines, images: [(tag.clone(), None)].into(), ..View::default() };
        let _ = (tags::decide(&claim, &digest, role, &tag, &view), tags::successor(&claim, &digest, role, &tag, &view));
    }
}

/// What servers send and what operators mount: headers, checksums, XML, logins, PEM, manifests, configs and records.
pub fn documents(data: &[u8]) {
    if let Ok(snapshots) = SnapshotMetadata::parse(data) {
        Flavour::candidates(None, None).iter().for_each(|flavour| drop(snapshots.deployment(flavour)));
    }
    if let Ok(text) = text::decode(data) {
        let _ = (Challenge::parse(text.lines()), lists::next_link(&text), trust::parse_pem(&text), text::is_html(data));
        let _ = Algorithm::ALL.map(|algorithm| algorithm.find_in(&text));
        let _ = logins::parse(&text)
            .map(|config| logins::stored(&config, &Host::parse("registry.example").unwrap(), "team/app"));
    }
    let Some(end) = data.iter().position(|&byte| byte == b'\n') else { return };
    let manifest = Manifest::new(data[..end].to_vec(), "");
    let (Ok(Contents::Image { layers, .. }), Ok(config)) = (manifest.contents(), Config::parse(&data[end..])) else {
        return;
    };
    let image = Image { manifest: manifest.clone(), config, layers };
    let published = Published::new(manifest.clone(), Some(image.clone()));
    let _ = published.seen();
    if let Some(record) = &published.record {
        let _ = (record.claim().tags(), record.findings());
        let base = Base {
            name: ImageName::parse_whole("oci:/base").unwrap(),
            digest: manifest.digest,
            images: vec![(image.config.platform(), image)],
        };
        image::compose(&base, record, jiff::Timestamp::UNIX_EPOCH, false);
    }
}

/// A quick, seeded pass over the same ground: valid inputs, damaged at random.
#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const METADATA: &str = r#"{"java":{"mainClass":"a.B","jvmOpts":"'a' ${B:-c}"},"doozer":{"fileName":"bin"},
        "web":{"webapp":{"content":"build","path":"/a"},"exclude":["~ a$"]}}"#;

    fn damaged(valid: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
        prop::collection::vec((0..valid.len(), any::<u8>()), 0..4).prop_map(move |changes| {
            let mut bytes = valid.clone();
            changes.into_iter().for_each(|(position, byte)| bytes[position] = byte);
            bytes
        })
    }

    fn zip() -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, text) in [("a/metadata/openshift.json", METADATA.to_owned()), ("a/lib/a.jar", "jar".repeat(2000))] {
            zip.start_file(name, zip::write::SimpleFileOptions::DEFAULT).unwrap();
            zip.write_all(text.as_bytes()).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    fn stream() -> Vec<u8> {
        [vec![0], miniz_oxide::deflate::compress_to_vec(METADATA.as_bytes(), 6)].concat()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_joiner_takes_exactly_the_streams_that_zlib_takes(data in damaged(stream())) {
            super::joiner(&data);
        }

        #[test]
        fn a_damaged_zip_is_refused_or_makes_a_sound_layer(data in damaged(zip())) {
            super::bundle(&data);
        }

        #[test]
        fn metadata_that_passes_the_survey_can_be_furnished(data in damaged(METADATA.into())) {
            super::metadata(&data);
        }

        #[test]
        fn any_version_reads_back_and_no_name_or_header_panics(text in "([0-9]{1,2}[.+_:/-]|SNAPSHOT|-b|[a-z<>;=é\"\n]){0,20}") {
            super::names(text.as_bytes());
            super::documents(text.as_bytes());
        }
    }
}
