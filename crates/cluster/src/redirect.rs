//! Where a redirect leads.

use http::header::LOCATION;
use http::{Method, Response};
use url::Url;

pub const MOST_REDIRECTS: usize = 10;

/// Whether the scheme, host and port are the same, however they are spelled.
pub fn is_same_origin(one: &str, other: &str) -> bool {
    matches!((Url::parse(one), Url::parse(other)), (Ok(one), Ok(other)) if one.origin() == other.origin())
}

/// `None` unless the reply to `url` is a redirect that keeps the method, and any TLS.
pub fn redirected<B>(method: &Method, url: &str, reply: &Response<B>) -> Option<String> {
    let keeps_the_method = match reply.status().as_u16() {
        301..=303 => method == Method::GET,
        code => matches!(code, 307 | 308),
    };
    let location = reply.headers().get(LOCATION).filter(|_| keeps_the_method)?;
    let url = Url::parse(url).ok()?;
    let next = url.join(str::from_utf8(location.as_bytes()).ok()?).ok()?;
    (next.scheme() == "https" || next.scheme() == url.scheme()).then(|| next.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_is_relative_to_the_request() {
        for (location, expected) in [
            ("https://b.test/x", Some("https://b.test/x")),
            ("HTTPS://b.test/x", Some("https://b.test/x")),
            ("//b.test:1/x", Some("https://b.test:1/x")),
            ("/x?y", Some("https://a.test/x?y")),
            ("/x/../a b", Some("https://a.test/a%20b")),
            ("x", Some("https://a.test/api/v1/x")),
            ("./x", Some("https://a.test/api/v1/x")),
            ("../x", Some("https://a.test/api/x")),
            ("../../../../x", Some("https://a.test/x")),
            ("http://a.test/x", None),
        ] {
            let reply = Response::builder().status(307).header(LOCATION, location).body(()).unwrap();
            let next = redirected(&Method::POST, "https://a.test/api/v1/pods?a=b/c", &reply);
            assert_eq!(next.as_deref(), expected, "{location}");
        }
    }

    #[test]
    fn an_origin_has_several_spellings() {
        for (other, is_same) in [
            ("https://A.test/x", true),
            ("https://a.test:443", true),
            ("https://a.test:6443", false),
            ("https://b.a.test", false),
            ("https://a.test@b.test", false),
            ("http://a.test:443", false),
        ] {
            assert_eq!(is_same_origin("https://a.test", other), is_same, "{other}");
        }
    }
}
