//! The `web` section as it is written. `plan::web` checks what the values mean.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Flag, Literal, Text, null_as_default};

pub type Headers = BTreeMap<String, Literal>;

/// Static files behind nginx, and optionally a Node backend under `/api`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct Web {
    pub webapp: Option<Webapp>,
    #[serde(deserialize_with = "null_as_default")]
    pub nodejs: Nodejs,
    /// Passes `/api` to `PROXY_PASS_HOST`:`PROXY_PASS_PORT`, which are read at start.
    pub configurable_proxy: Flag,
    /// Response headers for static files. `webapp.headers` wins.
    #[serde(deserialize_with = "null_as_default")]
    pub headers: Headers,
    #[serde(deserialize_with = "null_as_default")]
    pub gzip: Gzip,
    /// Settings for the files whose names, relative to the path, start with the key.
    #[serde(deserialize_with = "null_as_default")]
    pub locations: BTreeMap<String, WebLocation>,
    /// nginx locations that answer 404, unless `IGNORE_NGINX_EXCLUDE=true`.
    #[serde(deserialize_with = "null_as_default")]
    pub exclude: Vec<Text>,
    /// An older spelling of `webapp.content`, used when `webapp` is absent.
    #[serde(rename = "static")]
    pub content: Text,
    /// An older spelling of `webapp.path`, used when `webapp` is absent.
    pub path: Text,
    /// Whether an unknown path gets `index.html`, when `webapp` is absent. Default: false.
    pub spa: Flag,
}

/// The static files.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct Webapp {
    /// The bundle's directory of static files.
    pub content: Text,
    /// The URL path that they are served under. Default: `/`.
    pub path: Text,
    /// Answers an unknown path with 404 rather than with `index.html`.
    pub disable_tryfiles: Flag,
    /// Response headers, served exactly as written.
    #[serde(deserialize_with = "null_as_default")]
    pub headers: Headers,
}

/// The backend.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, expecting = "an object")]
pub struct Nodejs {
    /// The file that `run_node` starts. It listens on port 9090.
    pub main: Text,
    /// nginx's limits for `/api`: `client_max_body_size` (1m to 100m), `proxy_buffer_size` (1k to 128k) and
    /// `proxy_buffers` (1 to 9 of those, as in `4 32k`).
    #[serde(deserialize_with = "null_as_default")]
    pub overrides: BTreeMap<String, Text>,
}

/// Ready-made `.gz` files.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, expecting = "an object")]
pub struct Gzip {
    /// `on` serves `app.js.gz` for `app.js` to a client that accepts gzip; `off` does not.
    pub use_static: Text,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, expecting = "an object")]
pub struct WebLocation {
    /// Added to the general headers, replacing those of the same name. An empty value removes one.
    #[serde(deserialize_with = "null_as_default")]
    pub headers: Headers,
    #[serde(deserialize_with = "null_as_default")]
    pub gzip: Gzip,
}
