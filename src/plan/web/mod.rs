//! Web: the bundle under `/u01/application`, with nginx before its static files and its Node backend.

mod api;
mod location;
mod nginx;
mod quoting;
mod serving;
mod site;

use super::wrapper::{self, APPLICATION, HOME, template};
use super::{Analysis, RuntimeFiles};
use crate::image::layer::{FileTimes, LayerSpec};
use crate::image::record::{BundleFacts, Needs, WebFacts};
use crate::input::bundle::{Bundle, Node};
use crate::input::metadata::Metadata;
use crate::plan::trust::{PEM_FILE, TrustStore};
use crate::support::error::{Result, input};
use crate::support::problems::Problems;
use site::{NamedPath, Site};

const NGINX_PROBE: &str = include_str!("../../../templates/web/probe_nginx");
const NODE_PROBE: &str = include_str!("../../../templates/web/probe_node");
const SCRIPTS: [(&str, &str); 6] = [
    ("bin/run_nginx", include_str!("../../../templates/web/run_nginx")),
    ("bin/run_node", include_str!("../../../templates/web/run_node")),
    ("bin/readiness_nginx.sh", NGINX_PROBE),
    ("bin/liveness_nginx.sh", NGINX_PROBE),
    ("bin/readiness_node.sh", NODE_PROBE),
    ("bin/liveness_node.sh", NODE_PROBE),
];
/// What `run_nginx` and nginx read from `/u01/architect`.
const LIBRARY: [(&str, &str); 6] = [
    ("nginx.conf", include_str!("../../../templates/web/nginx.conf")),
    ("files.conf", include_str!("../../../templates/web/files.conf")),
    ("proxy.conf", include_str!("../../../templates/web/proxy.conf")),
    ("mime.types", include_str!("../../../templates/web/mime.types")),
    ("types.awk", include_str!("../../../templates/web/types.awk")),
    ("log_files.sh", include_str!("../../../templates/web/log_files.sh")),
];

pub fn analyze_bundle(metadata: &Metadata, bundle: &Bundle, problems: &mut Problems) -> Result<Option<Analysis>> {
    let Some(web) = &metadata.web else {
        problems.error("web", "a web build needs this section. Add it, or build as another type.");
        return Ok(None);
    };
    wrapper::warn_of_displaced_logs(bundle, problems);
    site::warn_of_older_spellings(web, problems);
    check_named_files(&Site::read(web, problems), bundle, problems);

    // All files, since the backend may serve any of them too.
    let mut layers = ["node_modules", "application"].map(LayerSpec::new);
    layers.iter_mut().for_each(|layer| layer.times = FileTimes::FromContent);
    LayerSpec::divide(&mut layers, wrapper::APPLICATION, &bundle.nodes, |path, _| {
        let is_module = path.split('/').any(|name| name == "node_modules");
        (!wrapper::is_displaced_by_logs(path)).then_some(usize::from(!is_module))
    });
    Ok(Some(Analysis { facts: BundleFacts::Web(WebFacts {}), needs: Needs::default(), layers: layers.into() }))
}

fn check_named_files(site: &Site, bundle: &Bundle, problems: &mut Problems) {
    const REMEDY: &str = "Build it before npm pack, and list it under files in package.json.";
    let in_image = |path: &str| bundle.resolve(path).filter(|path| !wrapper::is_displaced_by_logs(path));
    let is_file = |path: &str| in_image(path).is_some_and(|path| bundle.file(&path).is_some());
    let is_directory = |path: String| path.is_empty() || matches!(bundle.nodes.get(&*path), Some(Node::Directory));

    if let Some(NamedPath { key, path }) = &site.content {
        if !in_image(path).is_some_and(is_directory) {
            problems.error(key, format_args!("the bundle has no directory {path}. {REMEDY}"));
        } else if site.single_page && !is_file(&format!("{path}/index.html")) {
            problems.warning(key, "the directory has no index.html, so unknown paths get 404. Add one.");
        }
        if let Some(hidden) = in_image(path).and_then(|directory| first_hidden_by_api(site, bundle, &directory)) {
            problems.warning(
                key,
                format_args!("{hidden} is never served, because {} is the backend's. Rename it.", api::PATH),
            );
        }
    }
    if let Some(NamedPath { key, path }) = site.main.as_ref().filter(|main| !is_file(&main.path)) {
        problems.error(key, format_args!("the bundle has no file {path}. {REMEDY}"));
    }
}

fn first_hidden_by_api<'a>(site: &Site, bundle: &'a Bundle, content: &str) -> Option<&'a str> {
    // A site of the whole bundle holds the backend's own source.
    if content.is_empty() || &*site.path != "/" {
        return None;
    }
    let start = format!("{content}{}{}", api::PATH, if site.backend.is_some() { "" } else { "/" });
    bundle
        .nodes
        .iter()
        .find(|(path, node)| path.starts_with(&start) && node.content().is_some())
        .map(|(path, _)| &**path)
}

pub fn generate_runtime_files(metadata: &Metadata, _: &WebFacts, trust: Option<&TrustStore>) -> Result<RuntimeFiles> {
    let web = metadata.web.as_ref().ok_or_else(|| input!("the metadata has no web section"))?;
    // The metadata may come from an image's record, which another version of Architect accepted.
    let mut problems = Problems::default();
    let site = Site::read(web, &mut problems);
    problems.settle()?;

    let mut launch = wrapper::launch("/u01/bin/run_nginx");
    let mut common = wrapper::common_layer();
    for (path, text) in SCRIPTS {
        common.insert(HOME, path, Node::script(template(text)));
    }
    wrapper::add_templates(&mut common, &LIBRARY);
    if let Some(trust) = trust {
        common.insert(HOME, PEM_FILE, Node::file(trust.as_pem()));
        launch.env.insert("NODE_EXTRA_CA_CERTS".to_owned(), format!("{HOME}/{PEM_FILE}"));
    }

    let mut generated = wrapper::generated_layer();
    generated.insert(HOME, "architect/site.conf", Node::file(nginx::site(&site).into_bytes()));
    generated.insert(HOME, "architect/exclude.conf", Node::file(nginx::exclusions(&site).into_bytes()));
    if let Some(content) = &site.content {
        let link = format!("static{}", site.path.trim_end_matches('/'));
        generated.insert(HOME, &link, Node::Symlink(format!("{APPLICATION}/{}", content.path)));
    }
    if let Some(main) = &site.main {
        launch.env.insert("MAIN_JAVASCRIPT_FILE".to_owned(), format!("{APPLICATION}/{}", main.path));
    }
    Ok(RuntimeFiles { common: Some(common), generated: Some(generated), launch })
}
