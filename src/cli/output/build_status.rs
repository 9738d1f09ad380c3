//! Tells OpenShift how a Custom build ended: the digest on success, the cause on failure.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};
use url::Url;

use crate::http::{self, Call, Client, Payload, retrying};
use crate::support::digest::Digest;
use crate::support::error::{Error, Kind, Result, failed};
use crate::support::log::{self, step, warning};
use crate::support::{limits, text};

const TERMINATION_LOG: &str = "/dev/termination-log";
/// OpenShift shows only the last lines of that file, and cuts each.
const LINES_SHOWN: usize = 5;
const LINE_BYTES: usize = 120;
/// The image is published by now, so the API server is not worth a long wait.
const PATIENCE: Duration = Duration::from_secs(15);

pub struct Cluster {
    /// The URL of this Build.
    pub build: Url,
    pub token_file: PathBuf,
}

pub async fn report_digest(client: &Client, cluster: &Cluster, digest: &Digest) {
    let reporting = tokio::time::timeout(PATIENCE, retrying(async || put_digest(client, cluster, digest).await));
    match reporting.await.unwrap_or_else(|_| Err(failed!("the API server did not answer in time"))) {
        Ok(()) => step!("Reported the digest to the Build"),
        Err(error) => warning!("the image is published, but its digest could not be reported to the Build: {error}"),
    }
}

/// The PUT replaces more than the digest, so it starts from the Build as it is now.
async fn put_digest(client: &Client, cluster: &Cluster, digest: &Digest) -> Result<()> {
    let authorization = Some(http::secret_header("Bearer", text::read_file(&cluster.token_file)?.trim())?);
    let mut reply = client
        .send(&Call { authorization: authorization.clone(), ..Call::new(Method::GET, cluster.build.clone()) })
        .await?;
    if reply.status != StatusCode::OK {
        return Err(reply.into_error().await);
    }
    let build = serde_json::from_slice::<Value>(&reply.bytes(limits::TEXT_FILE_BYTES).await?).ok();
    let mut build = build
        .filter(|build| build["status"].is_object())
        .ok_or_else(|| failed!("{}: the reply is no Build", reply.what))?;
    build["status"]["output"] = json!({ "to": { "imageDigest": digest } });

    let mut details = cluster.build.clone();
    details.set_path(&format!("{}/details", cluster.build.path()));
    let call = Call::new(Method::PUT, details)
        .header(CONTENT_TYPE, "application/json")?
        .body(Payload::Memory(build.to_string().into()));
    let reply = client.send(&Call { authorization, ..call }).await?;
    match reply.status {
        status if status.is_success() => Ok(()),
        StatusCode::CONFLICT => Err(reply.into_error().await.with_kind(Kind::Transient(None))),
        _ => Err(reply.into_error().await),
    }
}

/// Only where Kubernetes has put that file.
pub fn write_termination_log(error: &Error) {
    if let Ok(mut file) = std::fs::File::options().write(true).truncate(true).open(TERMINATION_LOG) {
        let _ = file.write_all(shown_part(&log::printable("", &error.message)).as_bytes());
    }
}

/// The start of the message, folded to what OpenShift shows.
fn shown_part(message: &str) -> String {
    let mut lines = vec![String::new()];
    for word in message.split_whitespace() {
        if lines.last().is_some_and(|line| !line.is_empty() && line.len() + 1 + word.len() > LINE_BYTES) {
            lines.push(String::new());
        }
        let Some(line) = lines.last_mut() else { continue };
        line.extend((!line.is_empty()).then_some(' '));
        line.extend(
            word.char_indices()
                .take_while(|(start, letter)| start + letter.len_utf8() <= LINE_BYTES)
                .map(|(_, letter)| letter),
        );
    }
    lines.truncate(LINES_SHOWN);
    lines.join("\n")
}
