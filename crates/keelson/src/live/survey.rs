//! Reads more than one kind: what a Namespace or a CRD contains, and whatever another program asks for.

use std::collections::BTreeSet;
use std::time::Duration;

use cluster::{ApiResource, Collection, Error, ListOptions, Relay};
use futures_util::{StreamExt, stream};
use tfplugin::{Diagnostic, Result};
use tokio::time::timeout;

use super::error::failed;
use super::{ObjectError, Session};
use crate::Json;
use crate::catalog;
use crate::catalog::lifecycle::{self, CRD, NAMESPACE};
use crate::object::{group, group_kind};

const CONCURRENCY: usize = 16;
/// An aggregated API that is down must not hold up the rest.
const DISCOVERY_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Kinds {
    pub served: Vec<ApiResource>,
    /// A line for each API that did not say what it serves.
    pub unanswered: Vec<String>,
}

impl Session<'_> {
    /// Each kind that is stored in namespaces, in its preferred version. Events are left out.
    pub async fn namespaced_kinds(&self) -> Result<Kinds> {
        let versions = self.unless_stopped(self.client.api_versions()).await?;
        let versions = versions.map_err(|error| failed("list", &"the cluster's APIs", &error))?;
        let discover = |version: String| async move {
            let found = self.client.resources_that_allow(&version, &["list", "delete"]);
            let found = match lifecycle::is_custom(group(&version)) {
                true => timeout(DISCOVERY_TIMEOUT, found).await.ok().filter(Result::is_ok),
                false => Some(found.await),
            };
            (version, found)
        };
        let found = stream::iter(versions).map(discover).buffered(CONCURRENCY).collect::<Vec<_>>();
        let (mut kinds, mut seen) = (Kinds::default(), BTreeSet::new());
        for (version, found) in self.unless_stopped(found).await? {
            match found {
                Some(found) => {
                    kinds.served.extend(found.map_err(|error| failed("list the kinds of", &version, &error))?)
                }
                None => kinds.unanswered.push(format!("Every kind of {version}: its API did not answer")),
            }
        }
        kinds.served.retain(|it| {
            it.namespaced && it.kind != "Event" && seen.insert((group(&it.api_version).to_owned(), it.kind.clone()))
        });
        Ok(kinds)
    }

    pub fn without_warnings(&self) -> Self {
        Session { client: self.client.without_warnings(), ..self.clone() }
    }

    /// For a program that reads the cluster by itself.
    pub async fn relay(&self) -> Result<Relay> {
        let refused = |error| {
            Diagnostic::error("No port on this machine can be opened").detail(format!(
                "{error}. Helm reads the cluster through a port on 127.0.0.1, so the provider must be allowed to listen there."
            ))
        };
        self.client.relay().await.map_err(refused)
    }

    /// The metadata of the objects that would go with `container`, but for kinds that we may not list.
    pub(super) async fn contents(&self, container: &Json) -> Result<Vec<Json>, ObjectError> {
        let text = |pointer| container.pointer(pointer).and_then(Json::as_str).unwrap_or_default();
        let (kinds, namespace) = match group_kind(container) {
            NAMESPACE => (self.namespaced_kinds().await?.served, Some(text("/metadata/name"))),
            CRD => {
                (Vec::from_iter(self.served_in_any_version(text("/spec/group"), text("/spec/names/kind")).await?), None)
            }
            _ => return Ok(Vec::new()),
        };
        let list = |resource: ApiResource| self.metadata_of(resource, namespace);
        let lists =
            self.unless_stopped(stream::iter(kinds).map(list).buffered(CONCURRENCY).collect::<Vec<_>>()).await?;
        let mut contents = Vec::new();
        for list in lists {
            contents.extend(list?.unwrap_or_default());
        }
        Ok(contents)
    }

    /// For a kind that the catalog has, or for CRDs. `None` if we may not list it.
    pub(super) async fn metadata_of_kind(
        &self,
        api_version: &str,
        kind: &str,
        namespace: Option<&str>,
    ) -> Result<Option<Vec<Json>>, ObjectError> {
        let resource = match catalog::find(api_version, kind) {
            Some(table) => Some(table.kind.resource()),
            None => self.served(api_version, kind).await?,
        };
        let Some(resource) = resource else { return Ok(None) };
        self.unless_stopped(self.metadata_of(resource, namespace)).await?
    }

    /// `None` if we may not list the kind.
    async fn metadata_of(
        &self,
        resource: ApiResource,
        namespace: Option<&str>,
    ) -> Result<Option<Vec<Json>>, ObjectError> {
        let collection = Collection { resource, namespace: namespace.map(str::to_owned) };
        let options = ListOptions { metadata_only: true, ..ListOptions::default() };
        match self.client.without_warnings().list_all(&collection, &options).await {
            Ok(objects) => Ok(Some(objects)),
            Err(error) if error.is_forbidden() || matches!(error, Error::NotServed { .. }) => Ok(None),
            Err(error) => Err(failed("list", &collection.resource.plural, &error)),
        }
    }
}
