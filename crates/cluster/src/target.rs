//! What a request is about, and its URL path. No name can change which URL is called.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};

use crate::Error;

#[derive(Clone, Debug, PartialEq)]
pub struct ApiResource {
    pub api_version: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
}

#[derive(Clone, Debug)]
pub struct Collection {
    pub resource: ApiResource,
    /// `None` is all namespaces, or cluster scope.
    pub namespace: Option<String>,
}

#[derive(Clone, Debug)]
pub struct ObjectRef {
    pub resource: ApiResource,
    pub namespace: Option<String>,
    pub name: String,
    pub subresource: Option<&'static str>,
}

impl Collection {
    /// Drops the namespace for a cluster-scoped resource.
    pub fn new(resource: ApiResource, namespace: Option<&str>) -> Collection {
        Collection { namespace: namespace.filter(|_| resource.namespaced).map(str::to_owned), resource }
    }

    pub fn object(&self, name: &str) -> ObjectRef {
        ObjectRef::new(self.resource.clone(), self.namespace.as_deref(), name)
    }

    pub(crate) fn path(&self) -> Result<String, Error> {
        collection_path(&self.resource, self.namespace.as_deref())
    }
}

impl ObjectRef {
    /// Drops the namespace for a cluster-scoped resource.
    pub fn new(resource: ApiResource, namespace: Option<&str>, name: &str) -> ObjectRef {
        let Collection { resource, namespace } = Collection::new(resource, namespace);
        ObjectRef { resource, namespace, name: name.to_owned(), subresource: None }
    }

    pub fn subresource(&self, subresource: &'static str) -> ObjectRef {
        ObjectRef { subresource: Some(subresource), ..self.clone() }
    }

    pub fn collection(&self) -> Collection {
        Collection { resource: self.resource.clone(), namespace: self.namespace.clone() }
    }

    pub(crate) fn path(&self) -> Result<String, Error> {
        // A missing namespace is refused as an empty one; left out, it would address something else.
        let collection = collection_path(&self.resource, Some(self.namespace.as_deref().unwrap_or_default()))?;
        let name = segment("name", &self.name)?;
        Ok(match self.subresource {
            Some(subresource) => format!("{collection}/{name}/{subresource}"),
            None => format!("{collection}/{name}"),
        })
    }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(out, "{} \"{namespace}/{}\"", self.resource.kind, self.name),
            None => write!(out, "{} \"{}\"", self.resource.kind, self.name),
        }
    }
}

pub(crate) fn group_version_path(api_version: &str) -> Result<String, Error> {
    Ok(match api_version.split_once('/') {
        Some((group, version)) => {
            format!("/apis/{}/{}", segment("API group", group)?, segment("API version", version)?)
        }
        None => format!("/api/{}", segment("API version", api_version)?),
    })
}

fn collection_path(resource: &ApiResource, namespace: Option<&str>) -> Result<String, Error> {
    let base = group_version_path(&resource.api_version)?;
    let plural = segment("resource name", &resource.plural)?;
    Ok(match namespace.filter(|_| resource.namespaced) {
        Some(namespace) => format!("{base}/namespaces/{}/{plural}", segment("namespace", namespace)?),
        None => format!("{base}/{plural}"),
    })
}

/// Refuses what Kubernetes allows in no name, since servers and proxies decode it back into path syntax.
fn segment<'a>(what: &'static str, value: &'a str) -> Result<PercentEncode<'a>, Error> {
    if matches!(value, "" | "." | "..") || value.contains(['/', '%']) {
        return Err(Error::BadName { what, value: value.to_owned() });
    }
    Ok(escape(value))
}

pub(crate) fn escape(text: &str) -> PercentEncode<'_> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, RESERVED)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(api_version: &str, namespace: Option<&str>, name: &str) -> Option<String> {
        let resource =
            ApiResource { api_version: api_version.into(), kind: "X".into(), plural: "xs".into(), namespaced: true };
        ObjectRef::new(resource, namespace, name).path().ok()
    }

    #[test]
    fn a_name_is_one_path_segment_or_is_refused() {
        for (api_version, namespace, name, expected) in [
            ("v1", Some("n"), "a.b", Some("/api/v1/namespaces/n/xs/a.b")),
            ("apps/v1", Some("n"), "a:b", Some("/apis/apps/v1/namespaces/n/xs/a%3Ab")),
            ("v1", Some("n?"), "a?b#c é", Some("/api/v1/namespaces/n%3F/xs/a%3Fb%23c%20%C3%A9")),
            ("v1", Some("n"), "", None),
            ("v1", Some("n"), "..", None),
            ("v1", Some("n"), "a/b", None),
            ("v1", Some("n"), "%2e%2e", None),
            ("v1", Some(".."), "a", None),
            ("v1", None, "a", None),
            ("apps/v1/..", Some("n"), "a", None),
            ("../v1", Some("n"), "a", None),
        ] {
            assert_eq!(path(api_version, namespace, name).as_deref(), expected, "{api_version} {namespace:?} {name}");
        }
    }
}
