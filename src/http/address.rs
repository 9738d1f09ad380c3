//! Which URLs may be asked, and how one is shown.

use url::Url;

use crate::support::error::{Result, input};

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

pub fn check_scheme(url: &Url, insecure: bool) -> Result<()> {
    match url.scheme() {
        "https" => Ok(()),
        "http" if insecure || is_loopback(url) => Ok(()),
        "http" => Err(input!(
            "{} is plain HTTP. Use https, or allow it with --tls-verify=false or TLS_VERIFY=false.",
            shown(url)
        )),
        _ => Err(input!("{} is not an http or https URL.", shown(url))),
    }
}

/// A URL without the parts that can hold secrets.
pub fn shown(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPath])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_shown_without_its_login_and_query() {
        let url = "https://me:s3cret@store.example:8443/a/b.zip?signature=s3cret#part".parse().unwrap();
        assert_eq!(shown(&url), "https://store.example:8443/a/b.zip");
    }
}
