//! Reads objects, and finds out what the cluster serves.

use std::sync::Arc;
use std::time::Duration;

use cluster::{ApiResource, Collection, Error, ListOptions, ObjectRef, Page};
use serde_json::json;
use tfplugin::{Diagnostic, Result};
use tokio::time::{Instant, sleep};

use super::error::{failed, kind_not_served};
use super::{Failure, Session};
use crate::Json;
use crate::catalog::{self, lifecycle};
use crate::decision::Phase;
use crate::live::ObjectError;
use crate::manifest::openapi::Schema;
use crate::object::Address;
use crate::timeouts::Deadline;

pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(300);
/// A schema is published a moment after its CRD is stored.
pub(super) const SCHEMA_POLLS: usize = 8;

pub struct Found {
    /// Its version is another than the one asked for if that is no longer served.
    pub object: ObjectRef,
    pub live: Json,
}

/// The OpenAPI schemas of one group-version, if the server gives them.
pub struct Schemas(Option<Arc<Json>>);

impl Schemas {
    pub fn of(&self, resource: &ApiResource) -> Option<Schema<'_>> {
        Schema::find(self.0.as_deref()?, &resource.api_version, &resource.kind)
    }

    /// The content with its scalars converted. What does not fit is left for the server to refuse.
    pub fn fit(&self, resource: &ApiResource, content: Json) -> Json {
        self.of(resource).map(|schema| schema.fit(&content).0).unwrap_or(content)
    }
}

impl Session<'_> {
    async fn read(&self, object: &ObjectRef) -> Result<Option<Json>, Error> {
        // A list does not show what we have written since. An apply may also begin while a page is awaited.
        let may_use_list = || self.is_refresh && self.phase() != Phase::Apply;
        if may_use_list()
            && let Some(live) = Box::pin(self.context.listings().take(&self.client, object)).await
            && may_use_list()
        {
            return Ok(Some(live));
        }
        self.client.get(object).await
    }

    /// Says that a refresh is about to read this object, which helps to judge whether a list is worth it.
    pub fn expect_read(&self, address: &Address, is_namespaced: bool) {
        self.context.listings().expect(address, is_namespaced);
    }

    /// `None` only if the API server says that there is no such object.
    pub async fn try_get(&self, object: &ObjectRef) -> Result<Option<Json>, Failure> {
        let live = self.unless_stopped(self.read(object)).await??;
        Ok(live.inspect(|live| self.hide(|secrets| secrets.add_object(live))))
    }

    pub async fn get(&self, object: &ObjectRef) -> Result<Option<Json>, ObjectError> {
        self.try_get(object).await.map_err(|failure| failure.explain("read", object))
    }

    /// In any version. `None` only if the API server says that the object is gone, or that its kind is.
    pub async fn find(&self, address: &Address) -> Result<Option<Found>, ObjectError> {
        let client = &self.client;
        let get = async |resource| {
            let object = address.object(resource);
            Ok(self.read(&object).await?.map(|live| Found { object, live }))
        };
        let search = async {
            let discover = || client.resolve(&address.api_version, &address.kind);
            let resource = match catalog::find(&address.api_version, &address.kind) {
                Some(table) => Some(table.kind.resource()),
                None => discover().await?,
            };
            if let Some(resource) = resource {
                match get(resource).await {
                    Err(Error::NotServed { .. }) => {}
                    // Nobody is given rights to what the cluster lacks.
                    Err(error) if error.is_forbidden() && matches!(discover().await, Ok(None)) => {}
                    found => return found,
                }
            }
            match client.resolve_any_version(address.group(), &address.kind).await? {
                Some(resource) => get(resource).await,
                None => Ok(None),
            }
        };
        let found = self.unless_stopped(search).await?.map_err(|error| failed("read", address, &error))?;
        Ok(found.inspect(|found| self.hide(|secrets| secrets.add_object(&found.live))))
    }

    /// A CRD with nothing but its metadata. `None` if it has gone or cannot be read.
    pub async fn crd_metadata(&self, name: &str) -> Option<Found> {
        let (api_version, kind) = (format!("{}/v1", lifecycle::CRD.0), lifecycle::CRD.1.to_owned());
        let resource = ApiResource { api_version, kind, plural: "customresourcedefinitions".into(), namespaced: false };
        let object = ObjectRef::new(resource, None, name);
        let metadata = self.unless_stopped(self.client.get_metadata(&object)).await.ok()?.ok()??;
        let live =
            json!({"apiVersion": object.resource.api_version, "kind": object.resource.kind, "metadata": metadata});
        Some(Found { object, live })
    }

    pub async fn page(&self, collection: &Collection, options: &ListOptions) -> Result<Result<Page, Error>> {
        self.unless_stopped(self.client.list(collection, options)).await
    }

    /// With a limit, one page; otherwise every object.
    pub async fn list(&self, collection: &Collection, options: &ListOptions) -> Result<Vec<Json>> {
        let objects = match options.limit {
            Some(_) => self.page(collection, options).await?.map(|page| page.items),
            None => self.unless_stopped(self.client.list_all(collection, options)).await?,
        };
        Ok(objects.map_err(|error| failed("list", &collection.resource.plural, &error))?)
    }

    pub async fn version(&self) -> Result<Json> {
        let version = self.unless_stopped(self.client.version()).await?;
        Ok(version.map_err(|error| failed("read", &"the server's version", &error))?)
    }

    /// `None` if this version does not serve the kind at present.
    pub async fn served(&self, api_version: &str, kind: &str) -> Result<Option<ApiResource>, ObjectError> {
        let found = self.unless_stopped(self.client.resolve(api_version, kind)).await?;
        found.map_err(|error| failed("look up the kind", &kind, &error))
    }

    /// `None` if no version serves the kind, so that no object of it can exist.
    pub async fn served_in_any_version(&self, group: &str, kind: &str) -> Result<Option<ApiResource>, ObjectError> {
        let found = self.unless_stopped(self.client.resolve_any_version(group, kind)).await?;
        found.map_err(|error| failed("look up the kind", &kind, &error))
    }

    /// False while in doubt.
    pub async fn lacks_kind(&self, api_version: &str, kind: &str) -> bool {
        matches!(self.served(api_version, kind).await, Ok(None))
    }

    /// Waits until the kind is served. With no `kind_deadline`, it looks once.
    pub async fn resolve(
        &self,
        address: &Address,
        kind_deadline: Option<Deadline>,
    ) -> Result<ApiResource, ObjectError> {
        let kind_deadline = kind_deadline.filter(|_| !self.dry_run);
        loop {
            match self.served(&address.api_version, &address.kind).await? {
                Some(resource) => return Ok(resource),
                None if lifecycle::is_custom(address.group())
                    && kind_deadline.is_some_and(|it| Instant::now() < it.at) =>
                {
                    self.unless_stopped(sleep(POLL_INTERVAL)).await?;
                }
                None => return Err(self.not_served(address, kind_deadline).await),
            }
        }
    }

    pub async fn not_served(&self, address: &Address, waited: Option<Deadline>) -> ObjectError {
        let Address { api_version, kind, .. } = address;
        let advice = match self.served_in_any_version(address.group(), kind).await {
            Ok(Some(other)) if other.api_version != *api_version => {
                format!("It serves {kind} as {}.", other.api_version)
            }
            _ if !lifecycle::is_custom(address.group()) => "Check the spelling of both, capitals included.".to_owned(),
            _ => format!(
                "Check the spelling of both. If another resource installs its CustomResourceDefinition, add depends_on for \
             that resource. {}",
                waited.map(|waited| waited.advice()).unwrap_or_default()
            ),
        };
        let message = Diagnostic::error(format!("This cluster does not serve the kind {kind} of {api_version}"));
        kind_not_served(address.group(), message.detail(advice.trim_end()))
    }

    /// As they were before this process changed any CRD, so that a plan made again during apply agrees with the first.
    pub async fn openapi_as_first_seen(&self, api_version: &str) -> Result<Option<Arc<Json>>, Failure> {
        Ok(self.unless_stopped(self.client.openapi_as_first_seen(api_version)).await??)
    }

    /// Before a CRD changes. A plan that cannot get a schema does without.
    pub(super) async fn note_schemas(&self, live: &Json) {
        for api_version in lifecycle::defined_versions(live).into_iter().filter(|_| !self.dry_run) {
            self.client.note_openapi(&api_version).await;
        }
    }

    /// The schemas of the resource's group-version, after a short wait for ones that `content` fits, if it is given.
    pub async fn schemas(&self, resource: &ApiResource, content: Option<&Json>) -> Result<Schemas, ObjectError> {
        let awaited =
            content.filter(|_| !self.dry_run && catalog::find(&resource.api_version, &resource.kind).is_none());
        let mut polls = 0;
        loop {
            let schemas = self.unless_stopped(self.client.openapi(&resource.api_version)).await?;
            let schemas = Schemas(schemas.map_err(|error| failed("read the schema of", &resource.kind, &error))?);
            let fits = |content| schemas.of(resource).is_some_and(|it| it.is_built_in || it.fit(content).1.is_empty());
            if polls == SCHEMA_POLLS || awaited.is_none_or(fits) {
                return Ok(schemas);
            }
            polls += 1;
            self.client.forget_openapi(&resource.api_version);
            self.unless_stopped(sleep(POLL_INTERVAL)).await?;
        }
    }
}
