//! Where a redirect leads.

use http::HeaderMap;
use http::header::LOCATION;

pub const MOST_REDIRECTS: usize = 10;

/// The scheme, host and port.
pub fn origin(url: &str) -> &str {
    let host = url.find("://").map_or(0, |scheme| scheme + 3);
    &url[..url[host..].find(['/', '?', '#']).map_or(url.len(), |length| host + length)]
}

/// `None` if it names no place, or one without the TLS that `url` has.
pub fn redirected(url: &str, headers: &HeaderMap) -> Option<String> {
    let (location, origin) = (headers.get(LOCATION)?.to_str().ok()?, origin(url));
    let next = if location.starts_with("//") {
        format!("{}:{location}", url.split(':').next()?)
    } else if location.starts_with('/') {
        format!("{origin}{location}")
    } else if location.split(['/', '?']).next()?.contains(':') {
        location.to_owned()
    } else {
        let (rest, path) = (location.trim_start_matches("../"), url[origin.len()..].split('?').next()?);
        let steps_up = (location.len() - rest.len()) / "../".len();
        format!("{origin}{}/{rest}", path.rsplitn(steps_up + 2, '/').last()?)
    };
    (next.starts_with("https://") || next.starts_with("http://") && url.starts_with("http://")).then_some(next)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_is_relative_to_the_request() {
        for (location, expected) in [
            ("https://b.test/x", Some("https://b.test/x")),
            ("//b.test:1/x", Some("https://b.test:1/x")),
            ("/x?y", Some("https://a.test/x?y")),
            ("x", Some("https://a.test/api/v1/x")),
            ("../x", Some("https://a.test/api/x")),
            ("../../../../x", Some("https://a.test/x")),
            ("http://a.test/x", None),
        ] {
            let headers = HeaderMap::from_iter([(LOCATION, location.parse().unwrap())]);
            assert_eq!(redirected("https://a.test/api/v1/pods?a=b/c", &headers).as_deref(), expected, "{location}");
        }
    }
}
