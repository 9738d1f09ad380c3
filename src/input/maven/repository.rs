//! Reads files from one Maven repository, on a web server or on disk.

use std::fs::File;
use std::path::PathBuf;

use reqwest::{Method, StatusCode};
use url::Url;

use super::coordinates::Coordinates;
use crate::http::{self, Call, Client, Download, Password, Payload, Reply, retrying};
use crate::input::bundle;
use crate::support::checksum::{Algorithm, Checksums, Summer};
use crate::support::error::{Error, Result, input};
use crate::support::spool::{Span, fill, unreadable};
use crate::support::{limits, text};

const NEXUS_PATH: &str = "/repository/maven-intern/";

#[derive(Clone)]
pub struct Repository {
    pub url: Url,
    pub login: Option<Password>,
    pub standing: Standing,
}

/// How sure it is that a repository is at the URL, which decides what an odd answer means.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Certain,
    /// The Go Architect ignored the path of `nexusUrl`, so settings that are in use may have a wrong one.
    Doubtful,
    /// Nexus's usual path, which nobody named. It is tried last, so passing over it hides nothing.
    Guessed,
}

pub enum Answer<T> {
    Found(T),
    Absent,
    /// What a server says where there is no repository. It is an error if one turns out to be there.
    Odd(Error),
}

impl<T> From<Option<T>> for Answer<T> {
    fn from(file: Option<T>) -> Self {
        file.map_or(Self::Absent, Self::Found)
    }
}

impl Repository {
    /// The repositories that `--maven-repo` stands for.
    pub fn named(text: &str) -> Result<Vec<Self>> {
        Ok(Self::urls(text)?.into_iter().map(|url| Self { url, login: None, standing: Standing::Certain }).collect())
    }

    /// The repositories that a Nexus's URL stands for: those that it names, and then the server's usual one.
    pub fn on_nexus(text: &str) -> Result<Vec<Self>> {
        let mut repositories = Self::named(text)?;
        if let [given] = &mut repositories[..]
            && given.url.scheme() != "file"
            && given.url.path().trim_end_matches('/') != NEXUS_PATH.trim_end_matches('/')
        {
            given.standing = Standing::Doubtful;
            let mut usual = Self { standing: Standing::Guessed, ..given.clone() };
            usual.url.set_path(NEXUS_PATH);
            repositories.push(usual);
        }
        Ok(repositories)
    }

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
            opened => opened.map(Some).map_err(|error| unreadable(&file, &error)),
        }
    }

    fn call(&self, path: &[String]) -> Result<Call> {
        let authorization = self.login.as_ref().map(Password::basic).transpose()?;
        Ok(Call { authorization, ..Call::new(Method::GET, self.locate(path)) })
    }

    /// A checksum or metadata file. S3 answers 403 for a missing file and some servers 400 for a kind of checksum
    /// that they do not know, so `lenient` takes those as absent.
    pub async fn small_file(&self, client: &Client, path: &[String], lenient: bool) -> Result<Answer<Vec<u8>>> {
        if self.url.scheme() == "file" {
            let bytes = self.on_disk(path)?.map(|file| text::read_bounded(file, limits::XML_BYTES)).transpose();
            return bytes.map(Answer::from).map_err(|error| error.context(self.locate(path)));
        }
        retrying(async || {
            let mut reply = client.send(&self.call(path)?).await?;
            if reply.status == StatusCode::NOT_FOUND
                || (lenient && matches!(reply.status, StatusCode::FORBIDDEN | StatusCode::BAD_REQUEST))
            {
                reply.discard().await;
                return Ok(Answer::Absent);
            }
            if reply.status != StatusCode::OK {
                return self.wrong_status(reply).await.map(Answer::Odd);
            }

            let bytes = reply.bytes(limits::XML_BYTES).await?;
            if text::is_html(&bytes) { self.page(path, reply.url()).map(Answer::Odd) } else { Ok(Answer::Found(bytes)) }
        })
        .await
    }

    pub async fn bundle(
        &self,
        client: &Client,
        path: &[String],
        algorithms: &[Algorithm],
    ) -> Result<Answer<(Span, Checksums)>> {
        if self.url.scheme() == "file" {
            let Some(file) = self.on_disk(path)? else { return Ok(Answer::Absent) };
            let (file, summer) = (Span::whole(file)?, Summer::new(algorithms));
            bundle::check_size(file.size())?;
            for chunk in Payload::File(file.clone()).chunks() {
                summer.add(&chunk?).await;
            }
            return Ok(Answer::Found((file, summer.finish().await?)));
        }
        let mut download = Download::new(algorithms)?;
        // Each try starts from the repository, since a signed URL that it redirected to may have expired.
        let source = download.retrying(async |download| {
            let reply = client.send(&Call { headers: download.resume_headers(), ..self.call(path)? }).await?;
            match reply.status {
                StatusCode::NOT_FOUND => {
                    reply.discard().await;
                    Ok(Answer::Absent)
                }
                status if Download::accepts(status) => {
                    let source = reply.url().clone();
                    download.receive(reply, "bundle", bundle::check_size).await.map(|()| Answer::Found(source))
                }
                _ => self.wrong_status(reply).await.map(Answer::Odd),
            }
        });
        let source = match source.await? {
            Answer::Found(source) => source,
            Answer::Absent => return Ok(Answer::Absent),
            Answer::Odd(error) => return Ok(Answer::Odd(error)),
        };
        let (file, checksums) = download.finish().await?;
        let mut start = [0; 1024];
        let count = fill(&mut file.reader(), &mut start)?;
        if text::is_html(&start[..count]) {
            self.page(path, &source).map(Answer::Odd)
        } else {
            Ok(Answer::Found((file, checksums)))
        }
    }

    /// `Ok` when the status may only mean that the path is no repository of this artifact.
    async fn wrong_status(&self, reply: Reply) -> Result<Error> {
        let may_pass = match self.standing {
            Standing::Certain => false,
            Standing::Doubtful => reply.status == StatusCode::BAD_REQUEST && reply.is_from_origin,
            Standing::Guessed => reply.status == StatusCode::BAD_REQUEST || reply.is_refusal(),
        };
        let error = self.refusal(reply).await;
        if may_pass { Ok(error) } else { Err(error) }
    }

    /// `Ok` when the page may be the server's own front page. One that a redirect led to, or that stands where Nexus
    /// keeps a repository, is more likely a sign-on page before a real one.
    fn page(&self, path: &[String], source: &Url) -> Result<Error> {
        let parent = self.url.path().trim_end_matches('/').rsplit('/').nth(1);
        let may_pass = match self.standing {
            Standing::Certain => false,
            Standing::Doubtful => {
                *source == self.locate(path) && !matches!(parent, Some("repository" | "repositories" | "groups"))
            }
            Standing::Guessed => true,
        };
        if may_pass { Ok(login_page(source)) } else { Err(login_page(source)) }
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

pub fn not_found(coordinates: &Coordinates, repositories: &[Repository], tried: &[String]) -> Error {
    let login = if repositories.iter().all(|repository| repository.url.scheme() == "file") {
        "Check the repository's directory too"
    } else if repositories.iter().any(|repository| repository.login.is_some()) {
        "Credentials were sent"
    } else {
        "No credentials were sent, and some servers hide protected files: set NEXUS_USERNAME and NEXUS_PASSWORD if yours does"
    };
    input!(
        "the bundle {coordinates} was not found. Check the coordinates and the classifier. {login}. Tried:\n  {}",
        tried.join("\n  ")
    )
}
