//! What the server serves. Asks about one group-version at a time, so a broken aggregated API affects only its kinds.

mod cache;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

pub(crate) use self::cache::DiscoveryCache;
use crate::client::Request;
use crate::openapi::Unparsed;
use crate::target::group_version_path;
use crate::{ApiResource, Client, Error};

/// A kind may appear at any moment, but many callers that miss together should cost one request.
const MISS_LIFETIME: Duration = Duration::from_millis(250);

#[derive(Deserialize)]
struct ResourceList {
    #[serde(rename = "groupVersion")]
    api_version: String,
    resources: Option<Vec<Resource>>,
}

#[derive(Deserialize)]
struct Resource {
    name: String,
    kind: String,
    namespaced: bool,
    #[serde(default)]
    verbs: Vec<String>,
}

#[derive(Deserialize)]
struct GroupList {
    groups: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    name: String,
    /// In order of preference.
    versions: Vec<Version>,
}

#[derive(Deserialize)]
struct Version {
    #[serde(rename = "groupVersion")]
    api_version: String,
}

impl Client {
    /// `None` if this group-version does not serve the kind at present.
    pub async fn resolve(&self, api_version: &str, kind: &str) -> Result<Option<ApiResource>, Error> {
        let find = |resources: &[ApiResource]| resources.iter().find(|resource| resource.kind == kind).cloned();
        let fetch = async {
            match self.resources(api_version).await {
                Err(Error::NotServed { .. }) => Ok(Arc::default()),
                result => result.map(Arc::from),
            }
        };
        let cached = self.discovered().resources.entry(api_version);
        Ok(find(&cached.get(|resources, age| age < MISS_LIFETIME || find(resources).is_some(), fetch).await?))
    }

    /// Uses no cache. `None` is proof that no version serves the kind: any doubt is an error. The core group is `""`.
    pub async fn resolve_any_version(&self, group: &str, kind: &str) -> Result<Option<ApiResource>, Error> {
        let mut doubt = None;
        for api_version in self.versions_of(group).await? {
            match self.resources(&api_version).await {
                Ok(resources) => {
                    if let Some(found) = resources.into_iter().find(|resource| resource.kind == kind) {
                        return Ok(Some(found));
                    }
                }
                Err(error) => doubt = Some(error),
            }
        }
        doubt.map_or(Ok(None), Err)
    }

    async fn versions_of(&self, group: &str) -> Result<Vec<String>, Error> {
        if group.is_empty() {
            return Ok(vec!["v1".to_owned()]);
        }
        let groups = self.groups().await?;
        let versions = groups.into_iter().filter(|served| served.name == group).flat_map(|served| served.versions);
        Ok(versions.map(|version| version.api_version).collect())
    }

    async fn groups(&self) -> Result<Vec<Group>, Error> {
        let parse = |body: &[u8]| serde_json::from_slice::<GroupList>(body).ok().filter(|list| !list.groups.is_empty());
        Ok(self.send_for(&Request::get("/apis"), parse).await?.body.groups)
    }

    /// Every version of every group, the core group first and each group's in order of preference.
    pub async fn api_versions(&self) -> Result<Vec<String>, Error> {
        let versions = self.groups().await?.into_iter().flat_map(|group| group.versions);
        Ok(["v1".to_owned()].into_iter().chain(versions.map(|version| version.api_version)).collect())
    }

    async fn resources(&self, api_version: &str) -> Result<Vec<ApiResource>, Error> {
        self.resources_that_allow(api_version, &[]).await
    }

    async fn resource_list(&self, api_version: &str) -> Result<ResourceList, Error> {
        let request = Request::get(group_version_path(api_version)?);
        Ok(self.send_for(&request, |body| serde_json::from_slice(body).ok()).await?.body)
    }

    /// Uses no cache, since a CRD may gain or lose one at any moment.
    pub async fn has_subresource(&self, resource: &ApiResource, subresource: &str) -> Result<bool, Error> {
        let name = format!("{}/{subresource}", resource.plural);
        Ok(self.resource_list(&resource.api_version).await?.resources.iter().flatten().any(|it| it.name == name))
    }

    /// The kinds of a group-version that have all of these verbs. Uses no cache.
    pub async fn resources_that_allow(&self, api_version: &str, verbs: &[&str]) -> Result<Vec<ApiResource>, Error> {
        let list = self.resource_list(api_version).await?;
        let without_subresources = list.resources.into_iter().flatten().filter(|resource| !resource.name.contains('/'));
        Ok(without_subresources
            .filter(|resource| verbs.iter().all(|verb| resource.verbs.iter().any(|allowed| allowed == verb)))
            .map(|Resource { name, kind, namespaced, .. }| ApiResource {
                api_version: list.api_version.clone(),
                kind,
                plural: name,
                namespaced,
            })
            .collect())
    }

    /// A group-version's `components.schemas`, without descriptions. `None` if the server will not give them.
    ///
    /// Either answer is kept until [`Client::forget_openapi`].
    pub async fn openapi(&self, api_version: &str) -> Result<Option<Arc<Value>>, Error> {
        Ok(self.openapi_document(api_version).await?.and_then(Unparsed::schemas))
    }

    async fn openapi_document(&self, api_version: &str) -> Result<Option<Unparsed>, Error> {
        let request = Request::get(format!("/openapi/v3{}", group_version_path(api_version)?));
        let fetch = async {
            match self.send_for(&request, Unparsed::new).await {
                Ok(reply) => Ok(Some(reply.body)),
                Err(error @ (Error::Api(_) | Error::NotServed { .. } | Error::Foreign { .. })) => {
                    self.discovered().is_openapi_down.store(error.is_transient(), Ordering::Relaxed);
                    Ok(None)
                }
                Err(error) => Err(error),
            }
        };
        self.discovered().schemas.entry(api_version).get(|_, _| true, fetch).await
    }

    /// As [`Client::openapi`], but the first answer to this call is never forgotten.
    pub async fn openapi_as_first_seen(&self, api_version: &str) -> Result<Option<Arc<Value>>, Error> {
        Ok(self.first_openapi_document(api_version).await?.and_then(Unparsed::schemas))
    }

    /// Settles what [`Client::openapi_as_first_seen`] will answer, if that can be had.
    pub async fn note_openapi(&self, api_version: &str) {
        _ = self.first_openapi_document(api_version).await;
    }

    async fn first_openapi_document(&self, api_version: &str) -> Result<Option<Unparsed>, Error> {
        self.discovered().first_schemas.entry(api_version).get(|_, _| true, self.openapi_document(api_version)).await
    }

    pub fn forget_openapi(&self, api_version: &str) {
        if !self.discovered().is_openapi_down.load(Ordering::Relaxed) {
            self.discovered().schemas.forget(api_version);
        }
    }

    /// The reply to `/version`.
    pub async fn version(&self) -> Result<Value, Error> {
        let parse = |body: &[u8]| serde_json::from_slice::<Value>(body).ok().filter(|it| it["gitVersion"].is_string());
        let fetch = async { Ok(self.send_for(&Request::get("/version"), parse).await?.body) };
        self.discovered().version.get(|_, _| true, fetch).await
    }
}
