//! Finds, reads and deletes one object of any kind. `write` creates and updates it.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use cluster::{ApiResource, DeleteOptions, Error, ObjectRef, Propagation, WriteOptions};
use tfplugin::{Diagnostic, Path, Result};
use tokio::time::{Instant, sleep};

use super::openapi::Schema;
use super::view::View;
use super::{Address, Manager, Memory, content, items, write_only};
use crate::drift::memory::digest;
use crate::messages::failed;
use crate::readiness::Verdict;
use crate::session::Session;
use crate::timeouts::{Deadline, minutes};
use crate::wait::Wait;
use crate::{Json, catalog};

/// How long to wait for a kind, unless the user has set a timeout. A misspelled kind takes this long to fail.
pub const KIND_PATIENCE: Duration = minutes(1);
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(300);
/// A schema is published a moment after its definition is stored.
const SCHEMA_POLLS: usize = 8;

#[derive(Clone, Copy)]
pub struct Objects<'a> {
    pub session: &'a Session<'a>,
    pub manager: &'a Manager,
    /// Paths that are sent as configured, and whose live values are never drift.
    pub computed: &'a [Path],
}

pub struct Found {
    /// Its version is another than the one asked for if that is no longer served.
    pub object: ObjectRef,
    pub live: Json,
}

/// Waits until the kind is served. With no `patience`, it looks once.
pub async fn resolve(session: &Session<'_>, address: &Address, patience: Option<Deadline>) -> Result<ApiResource> {
    let Address { api_version, kind, .. } = address;
    loop {
        let found = session.unless_stopped(session.client.resolve(api_version, kind)).await?;
        match found.map_err(|error| failed("look up the kind", kind, &error))? {
            Some(resource) => return Ok(resource),
            None if address.may_be_custom() && patience.is_some_and(|patience| Instant::now() < patience.at) => {
                session.unless_stopped(sleep(POLL_INTERVAL)).await?;
            }
            None => return Err(not_served(session, address, patience).await),
        }
    }
}

pub(super) async fn not_served(session: &Session<'_>, address: &Address, waited: Option<Deadline>) -> Diagnostic {
    let Address { api_version, kind, .. } = address;
    let advice = match session.client.resolve_any_version(address.group(), kind).await {
        Ok(Some(other)) if other.api_version != *api_version => format!("It serves {kind} as {}.", other.api_version),
        _ if !address.may_be_custom() => "Check the spelling of both, capitals included.".to_owned(),
        _ => format!(
            "Check the spelling of both. If another resource installs its CustomResourceDefinition, add depends_on for \
             that resource. {}",
            waited.map(|waited| waited.advice()).unwrap_or_default()
        ),
    };
    Diagnostic::error(format!("This cluster does not serve the kind {kind} of {api_version}")).detail(advice.trim_end())
}

impl<'a> Objects<'a> {
    pub fn view<'m>(&self, memory: &'m Memory) -> View<'m>
    where
        'a: 'm,
    {
        View { manager: self.manager, computed: self.computed, memory }
    }

    /// `None` only if the API server says that the object is gone, or that its kind is (rule 8).
    pub async fn find(&self, address: &Address) -> Result<Option<Found>> {
        let client = &self.session.client;
        let get = async |resource| {
            let object = address.object(resource);
            Ok(client.get(&object).await?.map(|live| Found { object, live }))
        };
        let search = async {
            if let Some(resource) = client.resolve(&address.api_version, &address.kind).await? {
                match get(resource).await {
                    Err(Error::NotServed { .. }) => {}
                    found => return found,
                }
            }
            match client.resolve_any_version(address.group(), &address.kind).await? {
                Some(resource) => get(resource).await,
                None => Ok(None),
            }
        };
        self.session.unless_stopped(search).await?.map_err(|error| failed("read", address, &error))
    }

    /// Finds the object that a stored manifest stands for, and brings its memory up to date. [`View::drift`] then
    /// tells what has changed.
    pub async fn read(&self, address: &Address, manifest: &Json, memory: &mut Memory) -> Result<Option<Found>> {
        self.hide(manifest, memory);
        let Some(found) = self.find(address).await? else { return Ok(None) };
        self.hide(&found.live, memory);
        if let Some(since) = memory.unconfirmed_since
            && !self.is_ours(&found.object, manifest, since).await?
        {
            return Ok(None);
        }
        memory.unconfirmed_since = None;
        memory.cluster_scoped = !found.object.resource.namespaced;
        for (key, withheld) in &mut memory.withheld {
            *withheld = digest(&found.live["data"][key]);
        }
        Ok(Some(found))
    }

    /// Whether the create that got no reply made this object.
    async fn is_ours(&self, object: &ObjectRef, manifest: &Json, since: u64) -> Result<bool> {
        let (client, options) = (&self.session.client, self.write_options());
        let content = content::of(manifest);
        let schemas = self.schemas(&object.resource, &content).await?;
        let body = &content::body(typed(&schemas, &object.resource, content), object);
        let sent = UNIX_EPOCH + Duration::from_secs(since.min(u32::MAX.into()));
        let search = async {
            Ok(client.find_created_by_apply(object, body, &options, sent).await?.is_some()
                || client.find_created(object, body, &options, sent).await?.is_some())
        };
        search.await.map_err(|error| failed("read", object, &error))
    }

    /// Deletes the object and waits until it has gone. `uid` spares one that someone has made under the name since.
    pub async fn delete(&self, address: &Address, uid: Option<&str>, deadline: Deadline) -> Result<()> {
        let Some(Found { object, live }) = self.find(address).await? else { return Ok(()) };
        if uid.is_some_and(|uid| live["metadata"]["uid"] != uid) {
            return Ok(());
        }
        self.session.hide(|secrets| secrets.add_object(&live));
        self.note_schemas(&live).await;
        let wait = Wait { session: self.session, object: &object, deadline };
        let kind = catalog::find(&object.resource.api_version, &address.kind).map(|table| table.kind);
        let uid = live["metadata"]["uid"].as_str().map(str::to_owned);
        if let Some(rule) = kind.and_then(|kind| kind.deletable) {
            let judge = |live: Option<&Json>| live.map_or(Verdict::Ready, rule);
            wait.until(&mut Some(live), "is in use, so it was not deleted", judge).await?;
        }
        let propagation = kind.and_then(|kind| kind.propagation).or(Some(Propagation::Background));
        match wait.delete(&DeleteOptions { propagation, uid }).await {
            // The kind went while we waited, and took the object along.
            Err(_) if self.is_kind_gone(address).await => Ok(()),
            result => result,
        }
    }

    async fn is_kind_gone(&self, address: &Address) -> bool {
        let lookup = self.session.client.resolve_any_version(address.group(), &address.kind);
        matches!(self.session.unless_stopped(lookup).await, Ok(Ok(None)))
    }

    /// Before a definition changes: the plans that Terraform makes again during this apply must see the schemas that
    /// the first ones saw (rule 3).
    pub(super) async fn note_schemas(&self, live: &Json) {
        for api_version in defined_versions(live) {
            // A plan that cannot get a schema does without.
            _ = self.session.client.openapi_as_first_seen(&api_version).await;
        }
    }

    /// The schemas of the resource's group-version, after a short wait for ones that `content` fits.
    pub(super) async fn schemas(&self, resource: &ApiResource, content: &Json) -> Result<Option<Arc<Json>>> {
        let Session { client, .. } = self.session;
        let may_lag = catalog::find(&resource.api_version, &resource.kind).is_none();
        let mut polls = 0;
        loop {
            let schemas = self.session.unless_stopped(client.openapi(&resource.api_version)).await?;
            let schemas = schemas.map_err(|error| failed("read the schema of", &resource.kind, &error))?;
            let is_current = |schema: Schema<'_>| schema.is_built_in || schema.fit(content).1.is_empty();
            if !may_lag || polls == SCHEMA_POLLS || schema(&schemas, resource).is_some_and(is_current) {
                return Ok(schemas);
            }
            polls += 1;
            client.forget_openapi(&resource.api_version);
            self.session.unless_stopped(sleep(POLL_INTERVAL)).await?;
        }
    }

    pub(super) fn write_options(&self) -> WriteOptions {
        WriteOptions { field_manager: self.manager.name.clone(), strict: true, ..WriteOptions::default() }
    }

    /// Keeps the secret and write-only values of an object or a manifest out of this call's messages.
    pub fn hide(&self, object: &Json, memory: &Memory) {
        self.session.hide(|secrets| {
            secrets.add_object(object);
            secrets.add(&write_only::texts(&memory.write_only, object).into());
        });
    }
}

pub(super) fn schema<'s>(schemas: &'s Option<Arc<Json>>, resource: &ApiResource) -> Option<Schema<'s>> {
    Schema::find(schemas.as_deref()?, &resource.api_version, &resource.kind)
}

/// The content with its scalars converted, if there is a schema.
pub(super) fn typed(schemas: &Option<Arc<Json>>, resource: &ApiResource, content: Json) -> Json {
    schema(schemas, resource).map(|schema| schema.fit(&content).0).unwrap_or(content)
}

/// The `apiVersion`s that a CustomResourceDefinition serves; none for any other object.
pub(super) fn defined_versions(object: &Json) -> Vec<String> {
    let group = object["spec"]["group"].as_str().filter(|_| Address::of(object).is_definition());
    let served = items(&object["spec"]["versions"]).iter().filter(|version| version["served"] == true);
    served.filter_map(|version| Some(format!("{}/{}", group?, version["name"].as_str()?))).collect()
}
