//! Chooses the proxy, if any, that stands between us and the server.

use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;
use percent_encoding::percent_decode_str;
use url::Url;

use crate::{AmbientProxy, Error};

#[derive(Clone, Debug)]
pub(super) struct Proxy {
    /// With a port, and with no login.
    pub address: Uri,
    /// The user and the password.
    pub login: Option<[Vec<u8>; 2]>,
}

pub(super) fn choose(server: &Uri, url: Option<&str>, ambient: &AmbientProxy) -> Result<Option<Proxy>, Error> {
    if let Some(url) = url {
        return parse(url).map(Some);
    }
    let url = if server.scheme_str() == Some("https") { &ambient.https } else { &ambient.http };
    // As in kubectl, the environment's proxy is not for this machine.
    if url.is_empty() || is_loopback(server) {
        return Ok(None);
    }
    let is_excepted = ambient.except.split(',').any(|entry| excepts(&entry.trim().to_lowercase(), server));
    (!is_excepted).then(|| parse(url)).transpose()
}

/// One entry of `NO_PROXY`, as Go reads it. The crates follow curl, which has no ports and no `*.`.
fn excepts(entry: &str, server: &Uri) -> bool {
    let host = bare(server.host().unwrap_or_default()).to_lowercase();
    let address = host.parse::<IpAddr>().ok();
    if let Ok(network) = entry.parse::<IpNet>() {
        return address.is_some_and(|address| network.contains(&address));
    }
    let own_port = server.port_u16().unwrap_or(if server.scheme_str() == Some("https") { 443 } else { 80 });
    let name = match entry.rsplit_once(':').filter(|_| entry.parse::<IpAddr>().is_err()) {
        Some((name, port)) if port.is_empty() || port.parse() == Ok(own_port) => bare(name),
        Some(_) => return false,
        None => entry,
    };
    match (name.parse::<IpAddr>(), name.strip_prefix("*.").or(name.strip_prefix('.'))) {
        (Ok(listed), _) => address == Some(listed),
        (_, Some(domain)) => host.ends_with(&format!(".{domain}")),
        _ => entry == "*" || !name.is_empty() && (host == name || host.ends_with(&format!(".{name}"))),
    }
}

fn bare(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}

/// Checks that a proxy's URL is of a sort that can be used.
pub fn check_proxy_url(url: &str) -> Result<(), Error> {
    parse(url).map(drop)
}

fn parse(url: &str) -> Result<Proxy, Error> {
    let read = || {
        let url = Url::parse(&if url.contains("://") { url.to_owned() } else { format!("http://{url}") }).ok()?;
        let port = match url.scheme() {
            "http" | "https" => url.port_or_known_default()?,
            "socks5" | "socks5h" => url.port().unwrap_or(1080),
            _ => return None,
        };
        let login = [url.username(), url.password().unwrap_or_default()];
        Some(Proxy {
            address: format!("{}://{}:{port}", url.scheme(), url.host_str()?).parse().ok()?,
            login: (login != [""; 2]).then(|| login.map(|text| percent_decode_str(text).collect())),
        })
    };
    // The URL is not quoted, since it may hold a password.
    read().ok_or_else(|| Error::Config("The proxy's address is not an http://, https:// or socks5:// URL.".into()))
}

fn is_loopback(server: &Uri) -> bool {
    let host = bare(server.host().unwrap_or_default());
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_environment_applies_unless_overridden_or_excepted() {
        let ambient = AmbientProxy {
            http: "plain.test:1".into(),
            https: "http://secure.test:2".into(),
            except: ".inside.test,10.0.0.0/8".into(),
        };
        for (server, url, expected) in [
            ("https://api.test", None, Some("secure.test")),
            ("http://api.test", None, Some("plain.test")),
            ("https://api.inside.test", None, None),
            ("https://10.1.2.3:6443", None, None),
            ("https://127.0.0.1:6443", None, None),
            ("https://[::1]:6443", None, None),
            ("https://localhost", None, None),
            ("https://localhost", Some("socks5://chosen.test:3"), Some("chosen.test")),
            ("https://api.inside.test", Some("http://me:pw@chosen.test"), Some("chosen.test")),
        ] {
            let proxy = choose(&server.parse().unwrap(), url, &ambient).unwrap();
            assert_eq!(proxy.as_ref().and_then(|proxy| proxy.address.host()), expected, "{server} {url:?}");
        }
    }

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        for (entry, excepted, others) in [
            ("*", "10.0.0.7 api.test", ""),
            ("10.0.0.7:6443", "10.0.0.7:6443", "10.0.0.7 10.0.0.8:6443"),
            ("*.corp.test", "a.corp.test A.b.Corp.test:1", "corp.test acorp.test"),
            (".corp.test:443", "a.corp.test", "corp.test a.corp.test:6443"),
            ("corp.test", "corp.test a.corp.test:1", "acorp.test"),
            ("corp.test:", "corp.test corp.test:1", "acorp.test"),
            ("fd00::7", "[fd00::7] [fd00:0::7]:1", "[fd00::8]"),
            ("[fd00::7]:1", "[fd00::7]:1", "[fd00::7]"),
            ("fd00::/8", "[fd00::7]", "10.0.0.7 api.test"),
            ("", "", "api.test"),
        ] {
            let is_excepted = |host: &str| excepts(entry, &format!("https://{host}").parse().unwrap());
            assert!(excepted.split_whitespace().all(is_excepted), "{entry}");
            assert!(!others.split_whitespace().any(is_excepted), "{entry}");
        }
    }

    #[test]
    fn a_proxys_url_is_read_as_go_reads_it() {
        for (url, address, login) in [
            ("socks5://me:p@ss@proxy.test:1", "socks5://proxy.test:1/", Some(&b"me:p@ss"[..])),
            ("SOCKS5://proxy.test", "socks5://proxy.test:1080/", None),
            ("DOM%5Cme:%E4:%23@proxy.test:1", "http://proxy.test:1/", Some(b"DOM\\me:\xe4:#")),
            ("https://me@[::1]/path?x", "https://[::1]:443/", Some(b"me:")),
        ] {
            let proxy = parse(url).unwrap();
            assert_eq!(proxy.address, address);
            assert_eq!(proxy.login.map(|login| login.join(&b':')).as_deref(), login, "{url}");
        }
    }

    #[test]
    fn an_unusable_proxy_is_an_error_and_not_a_direct_connection() {
        let ambient = AmbientProxy { https: "ftp://me:hunter2@proxy.test".into(), ..AmbientProxy::default() };
        let error = choose(&"https://api.test".parse().unwrap(), None, &ambient).unwrap_err();
        assert!(!error.to_string().contains("hunter2"));
    }
}
