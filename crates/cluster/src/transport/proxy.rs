//! Chooses the proxy, if any, that stands between us and the server.

use std::net::IpAddr;

use http::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};

use crate::{AmbientProxy, Error};

pub(super) fn choose(server: &Uri, url: Option<&str>, ambient: &AmbientProxy) -> Result<Option<Intercept>, Error> {
    if let Some(url) = url {
        return parse(url).map(Some);
    }
    let url = if server.scheme_str() == Some("https") { &ambient.https } else { &ambient.http };
    // As in kubectl, the environment's proxy is not for this machine.
    if url.is_empty() || is_loopback(server) {
        return Ok(None);
    }
    let proxy = parse(url)?;
    let matcher = Matcher::builder().all(url).no(&ambient.except).build();
    Ok(matcher.intercept(server).map(|_| proxy))
}

/// Checks that a proxy's URL is of a sort that can be used.
pub fn check_proxy_url(url: &str) -> Result<(), Error> {
    parse(url).map(drop)
}

fn parse(url: &str) -> Result<Intercept, Error> {
    let any_server = Uri::from_static("https://server.invalid");
    let proxy = Matcher::builder().all(url).build().intercept(&any_server);
    // The URL is not quoted, since it may hold a password.
    proxy
        .filter(|proxy| matches!(proxy.uri().scheme_str(), Some("http" | "https" | "socks5" | "socks5h")))
        .ok_or_else(|| Error::Config("The proxy's address is not an http://, https:// or socks5:// URL.".into()))
}

fn is_loopback(server: &Uri) -> bool {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']);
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
            assert_eq!(proxy.as_ref().and_then(|proxy| proxy.uri().host()), expected, "{server} {url:?}");
        }
    }

    #[test]
    fn an_unusable_proxy_is_an_error_and_not_a_direct_connection() {
        let ambient = AmbientProxy { https: "ftp://me:hunter2@proxy.test".into(), ..AmbientProxy::default() };
        let error = choose(&"https://api.test".parse().unwrap(), None, &ambient).unwrap_err();
        assert!(!error.to_string().contains("hunter2"));
    }
}
