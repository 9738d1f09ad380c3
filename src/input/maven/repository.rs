//! Reads files from one Maven repository, on a web server or on disk.

use std::fs::File;
use std::path::PathBuf;

use reqwest::{Method, StatusCode};
use url::Url;

use crate::http::{self, Call, Client, Download, Password, Payload, Reply, retrying};
use crate::input::bundle;
use crate::support::checksum::{Algorithm, Checksums, Summer};
use crate::support::error::{Error, Result, input};
use crate::support::spool::{Span, fill};
use crate::support::{limits, text};

const NEXUS_PATH: &str = "/repository/maven-intern/";

#[derive(Clone)]
pub struct Repository {
    pub url: Url,
    pub login: Option<Password>,
}

impl Repository {
    /// A bare host means Nexus's usual path on it. Written with a scheme, the server's root is tried after that.
    pub fn urls(text: &str) -> Result<Vec<Url>> {
        let has_scheme = text.contains("://") || text.starts_with("file:");
        let url = match text.strip_prefix("file:").filter(|path| !path.starts_with('/')) {
            Some(relative) => Url::from_directory_path(std::path::absolute(relative)?).ok(),
            None if has_scheme => Url::parse(text).ok(),
            None if text.starts_with(['/', '.']) => None,
            None => Url::parse(&format!("https://{text}")).ok(),
        };
        // The text is not repeated: it may hold a password.
        let url = url.filter(|url| {
            matches!(url.scheme(), "https" | "http") || url.to_file_path().is_ok() && url.scheme() == "file"
        });
        let url =
            url.ok_or_else(|| input!("it is not a repository's URL. Start it with https://, http:// or file:///."))?;
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
            return Err(input!("the URL must hold no login or query. Set NEXUS_USERNAME and NEXUS_PASSWORD instead."));
        }
        if url.path() != "/" || url.scheme() == "file" {
            return Ok(vec![url]);
        }
        let mut nexus = url.clone();
        nexus.set_path(NEXUS_PATH);
        Ok([Some(nexus), has_scheme.then_some(url)].into_iter().flatten().collect())
    }

    pub fn locate(&self, path: &[String]) -> Url {
        let mut url = self.url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        url
    }

    fn on_disk(&self, path: &[String]) -> Result<Option<File>> {
        let file: PathBuf = self.locate(path).to_file_path().unwrap_or_default();
        match File::open(&file) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some).map_err(|error| input!("cannot read {}: {error}", file.display())),
        }
    }

    fn call(&self, path: &[String]) -> Result<Call> {
        let authorization = self.login.as_ref().map(Password::basic).transpose()?;
        Ok(Call { authorization, ..Call::new(Method::GET, self.locate(path)) })
    }

    /// A checksum or metadata file. S3 answers 403 for a missing file and some servers 400 for a kind of checksum
    /// that they do not know, so `lenient` takes those as absent.
    pub async fn small_file(&self, client: &Client, path: &[String], lenient: bool) -> Result<Option<Vec<u8>>> {
        if self.url.scheme() == "file" {
            let bytes = self.on_disk(path)?.map(|file| text::read_bounded(file, limits::XML_BYTES)).transpose();
            return bytes.map_err(|error| error.context(self.locate(path)));
        }
        retrying(async || {
            let mut reply = client.send(&self.call(path)?).await?;
            if reply.status == StatusCode::NOT_FOUND
                || (lenient && matches!(reply.status, StatusCode::FORBIDDEN | StatusCode::BAD_REQUEST))
            {
                reply.discard().await;
                return Ok(None);
            }
            if reply.status != StatusCode::OK {
                return Err(self.refusal(reply).await);
            }

            let bytes = reply.bytes(limits::XML_BYTES).await?;
            if text::is_html(&bytes) { Err(login_page(reply.url())) } else { Ok(Some(bytes)) }
        })
        .await
    }

    pub async fn bundle(
        &self,
        client: &Client,
        path: &[String],
        algorithms: &[Algorithm],
    ) -> Result<Option<(Span, Checksums)>> {
        if self.url.scheme() == "file" {
            let Some(file) = self.on_disk(path)? else { return Ok(None) };
            let (file, summer) = (Span::whole(file)?, Summer::new(algorithms));
            bundle::check_size(file.size())?;
            for chunk in Payload::File(file.clone()).chunks() {
                summer.add(&chunk?).await;
            }
            return Ok(Some((file, summer.finish().await?)));
        }
        let mut download = Download::new(algorithms)?;
        // Each try starts from the repository, since a signed URL that it redirected to may have expired.
        let source = download.retrying(async |download| {
            let reply = client.send(&Call { headers: download.resume_headers(), ..self.call(path)? }).await?;
            match reply.status {
                StatusCode::NOT_FOUND => {
                    reply.discard().await;
                    Ok(None)
                }
                status if Download::accepts(status) => {
                    let source = reply.url().clone();
                    download.receive(reply, "bundle", bundle::check_size).await.map(|()| Some(source))
                }
                _ => Err(self.refusal(reply).await),
            }
        });
        let Some(source) = source.await? else { return Ok(None) };
        let (file, checksums) = download.finish().await?;
        let mut start = [0; 1024];
        let count = fill(&mut file.reader(), &mut start)?;
        if text::is_html(&start[..count]) { Err(login_page(&source)) } else { Ok(Some((file, checksums))) }
    }

    async fn refusal(&self, reply: Reply) -> Error {
        let refused = reply.is_refusal();
        let error = reply.into_error().await;
        match (refused, &self.login) {
            (false, _) => error,
            (true, Some(_)) => {
                input!("{error} The repository refused the login. Check NEXUS_USERNAME and NEXUS_PASSWORD.")
            }
            (true, None) => input!("{error} The repository needs a login. Set NEXUS_USERNAME and NEXUS_PASSWORD."),
        }
    }
}

fn login_page(url: &Url) -> Error {
    input!("got an HTML page, check the credentials: {} sent it in place of the file.", http::shown(url))
}
