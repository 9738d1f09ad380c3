//! Chooses the proxy for a URL, reading `no_proxy` as the Go programs of a cluster do.

use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Url};

use super::address::is_loopback;

#[derive(Clone)]
pub struct Proxies {
    pub http: Option<Url>,
    pub https: Option<Url>,
    pub exceptions: String,
}

impl Proxies {
    pub fn choose(&self, url: &Url) -> Option<&Url> {
        let proxy = if url.scheme() == "https" { &self.https } else { &self.http };
        let mut exceptions = self.exceptions.split([',', ' ']).filter(|entry| !entry.is_empty());
        proxy.as_ref().filter(|_| !is_loopback(url) && !exceptions.any(|entry| covers(entry, url)))
    }
}

/// An entry is `*`, a range, or an address or domain with an optional port.
fn covers(entry: &str, url: &Url) -> bool {
    let address = match url.host() {
        Some(Host::Ipv4(address)) => Some(IpAddr::from(address)),
        Some(Host::Ipv6(address)) => Some(IpAddr::from(address)),
        _ => None,
    };
    if let Ok(range) = entry.parse::<IpNet>().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)) {
        return address.is_some_and(|address| range.contains(&address));
    }
    let name = match entry.rsplit_once(':').map(|(name, port)| (name, port.parse::<u16>())) {
        Some((_, Ok(port))) if url.port_or_known_default() != Some(port) => return false,
        Some((name, Ok(_))) => name,
        _ => entry,
    };
    let domain = name.trim_start_matches(['*', '.']).to_ascii_lowercase();
    let rest = url.host_str().and_then(|host| host.strip_suffix(&domain));
    name == "*" || rest.is_some_and(|rest| rest.is_empty() || (rest.ends_with('.') && address.is_none()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn goes_direct(exceptions: &str, url: &str) -> bool {
        let proxy = Url::parse("http://proxy.example:3128").ok();
        let proxies = Proxies { http: proxy.clone(), https: proxy, exceptions: exceptions.to_owned() };
        proxies.choose(&url.parse().unwrap()).is_none()
    }

    #[test]
    fn exceptions_cover_domains_addresses_and_ranges() {
        let list = ".svc, *.Cluster.Local,corp.example,,172.30.0.0/16,10.0.0.1,fd00::/8,[2001:db8::1],nexus:8443,0.9";
        let direct = "registry.svc:5000 a.b.cluster.local corp.example a.corp.example 172.30.4.5 10.0.0.1:5000 \
                      [fd00::5] [2001:db8::1]:5000 nexus:8443 localhost:5000 127.0.0.2 [::1]";
        let proxied = "registry.mysvc mycorp.example corp.example.org 172.31.0.1 10.0.0.10 10.0.0.9 [fe80::1] nexus";
        for (hosts, expected) in [(direct, true), (proxied, false)] {
            for host in hosts.split_whitespace() {
                assert_eq!(goes_direct(list, &format!("https://{host}/")), expected, "{host}");
            }
        }
    }

    #[test]
    fn a_star_covers_everything() {
        assert!(goes_direct(".svc,*", "https://registry.example") && goes_direct("*", "http://10.0.0.1"));
        assert!(!goes_direct("", "https://registry.example"));
    }
}
