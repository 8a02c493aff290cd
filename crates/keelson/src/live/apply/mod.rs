//! One object of any kind, given as a manifest: what manifests and bundles add to a create and an edit.

mod changed;
mod definition;
mod update;

use std::time::Duration;

use cluster::{Error, ObjectRef};
use tfplugin::{Path, Result, Value};
use tokio::time::{Instant, sleep};

use super::error::failed;
use super::find::POLL_INTERVAL;
use super::{Created, Creation, Found, Session, Verb, Wait};
use crate::Json;
use crate::catalog::lifecycle;
use crate::catalog::readiness::{self, Baseline};
use crate::live::ObjectError;
use crate::manifest::view::{Additions, View};
use crate::manifest::{Memory, blanks, ceded, content, write_only};
use crate::object::salted::Salted;
use crate::object::{Address, address, field_path, group_kind, nulls};
use crate::ownership::Manager;
use crate::timeouts::{Deadline, minutes};

/// How long to wait for a kind, unless the user has set a timeout. A misspelled kind takes this long to fail.
pub const KIND_PATIENCE: Duration = minutes(1);

#[derive(Clone, Copy)]
pub struct Objects<'a> {
    pub session: &'a Session<'a>,
    pub manager: &'a Manager,
    /// Paths that are sent as configured, and whose live values are never drift.
    pub computed: &'a [Path],
}

#[derive(Clone, Copy)]
pub struct Desired<'a> {
    pub manifest: &'a Json,
    /// Values to merge over the manifest; null for none. With `None`, an update keeps the live values where the last
    /// ones went.
    pub write_only: Option<&'a Json>,
    /// How long to wait for the kind to be served.
    pub patience: Deadline,
}

impl<'a> Desired<'a> {
    /// With no write-only values, and the usual wait for its kind.
    pub fn of(manifest: &'a Json) -> Desired<'a> {
        Desired { manifest, write_only: None, patience: Deadline::start(&Value::Null, "create", KIND_PATIENCE) }
    }
}

/// An object that must go into state, whatever happens next.
pub struct Written {
    pub object: ObjectRef,
    /// The object as last seen, or as sent if `memory` says that the create is unconfirmed.
    pub live: Json,
    pub memory: Memory,
    pub baseline: Baseline,
}

impl<'a> Objects<'a> {
    pub fn view<'m>(&self, memory: &'m Memory) -> View<'m>
    where
        'a: 'm,
    {
        View { manager: self.manager, computed: self.computed, memory }
    }

    /// Finds the object that a stored manifest stands for. [`Session::observe`] then tells whether it is ours, and
    /// [`View::drift`] what has changed.
    pub async fn find(&self, address: &Address, manifest: &Json, memory: &Memory) -> Result<Option<Found>> {
        self.hide(manifest, memory);
        let Some(found) = self.session.find_own(address).await? else { return Ok(None) };
        self.hide(&found.live, memory);
        if memory.provenance.unconfirmed_since.is_none() {
            return Ok(Some(found));
        }
        let creation = self.creation(manifest, &found.object);
        let confirmed = self.session.confirm(&found.object, &creation, &memory.provenance).await;
        Ok(confirmed.map_err(|failure| failure.explain("read", &found.object))?.then_some(found))
    }

    /// Brings the memory up to date with what a refresh has found, and says what other managers have changed.
    /// `argument` is the resource's own name for [`Objects::computed`].
    pub fn note(&self, address: &Address, manifest: &Json, found: &Found, memory: &mut Memory, argument: &str) {
        let Found { object, live } = found;
        memory.cluster_scoped = !object.resource.namespaced;
        for (key, withheld) in memory.withheld.iter_mut().filter(|(key, it)| !it.is_of(&live["data"][key])) {
            *withheld = Salted::of(&live["data"][key]);
        }
        if object.resource.api_version != address.api_version {
            return;
        }
        let (view, asked) = (self.view(memory), content::of(manifest));
        let mut fields = ceded::changed(view, &asked, &asked, live);
        // What the server or a webhook made of our own write is no drift, whoever owns it now.
        if fields.iter().any(|field| field.reason.is_none()) && view.shown(&asked, live) == asked {
            fields.retain(|field| field.reason.is_some());
        }
        let warnings = [changed::left_alone(object, &fields), changed::taken_back(object, &fields, argument)];
        warnings.into_iter().flatten().for_each(|warning| self.session.call.report(warning));
        for path in fields.iter().filter(|field| field.reason.is_none()).map(|field| &field.configured_path) {
            memory.drifted.entry(path.to_string()).or_insert_with(|| Salted::of(field_path::get(&asked, &path.0)));
        }
    }

    /// The create that a stored manifest stands for.
    pub fn creation(&self, manifest: &Json, object: &ObjectRef) -> Creation<'a> {
        Creation { body: content::body(content::of(manifest), object), manager: &self.manager.name, verb: Verb::Apply }
    }

    /// Never adopts an object. If the outcome is unknown, it reports an error and still returns what to store.
    pub async fn create(&self, desired: Desired<'_>) -> Result<Written, ObjectError> {
        let session = self.session;
        let address = Address::of(desired.manifest);
        let values = write_only::content(desired.write_only.unwrap_or(&Json::Null), desired.manifest);
        let memory = Memory { write_only: write_only::places(&values), ..Memory::default() };
        // Many creates are under way at once, and a CRD takes megabytes, so none holds a copy that it can make again.
        let whole = || merged(content::of(desired.manifest), &values);
        self.hide(&whole(), &memory);

        let object = address.object(session.resolve(&address, Some(desired.patience)).await?);
        let schemas =
            session.schemas(&object.resource, lifecycle::is_custom(address.group()).then(whole).as_ref()).await?;
        let spelled = content::of(&blanks::spelled_out(desired.manifest, schemas.of(&object.resource)));
        let whole = nulls::unmarked(schemas.fit(&object.resource, merged(spelled, &values)));
        let creation = Creation { body: content::body(whole, &object), manager: &self.manager.name, verb: Verb::Apply };
        loop {
            match session.create(&object, &creation).await {
                Ok(Created { live, unconfirmed: None }) => {
                    return Ok(self.learn(&object, &content::of(desired.manifest), live, memory));
                }
                Ok(Created { live, unconfirmed: Some(provenance) }) => {
                    let object = Address::of(&live).object(object.resource);
                    let memory = Memory { provenance, ..memory };
                    return Ok(Written { object, live, memory, baseline: Baseline::default() });
                }
                // Discovery can be a moment ahead of the server, or remember a CRD that is being replaced.
                Err(Error::NotServed { .. }) if !session.dry_run && Instant::now() < desired.patience.at => {
                    session.unless_stopped(sleep(POLL_INTERVAL)).await?;
                }
                Err(Error::NotServed { .. }) => return Err(session.not_served(&address, Some(desired.patience)).await),
                Err(Error::AlreadyExists { terminating, .. }) => {
                    let id = address::import_id(&object);
                    return Err(session.name_taken(&object, &self.manager.name, &id, terminating).await);
                }
                Err(error) => return Err(failed("create", &object, &error)),
            }
        }
    }

    /// Remembers what the server changed in our write, and warns of what it had not changed before.
    fn learn(&self, object: &ObjectRef, asked: &Json, reply: Json, earlier: Memory) -> Written {
        let changes = self.view(&earlier).changes(asked, &reply, Additions::None);
        let whole_changes =
            Some(self.view(&earlier).changes(asked, &reply, Additions::All)).filter(|it| *it != changes);
        let object = object.collection().object(reply["metadata"]["name"].as_str().unwrap_or(&object.name));
        self.session.report_overrides(&object, &changes.since(&earlier.changes));
        if let Some(warning) = changed::left_alone(&object, &ceded::find(self.view(&earlier), asked, asked, &reply)) {
            self.session.call.report(warning);
        }
        self.hide(&reply, &earlier);
        let mut provenance = earlier.provenance;
        provenance.wrote(asked, &reply);
        let memory = Memory {
            provenance,
            written: true,
            changes,
            whole_changes,
            cluster_scoped: !object.resource.namespaced,
            write_only: earlier.write_only,
            predecessors: earlier.predecessors,
            ..Memory::default()
        };
        Written { object, live: reply, memory, baseline: Baseline::default() }
    }

    /// Follows every write: a CRD is not there until it is Established. Other kinds return at once.
    pub async fn until_established(&self, written: &mut Written, deadline: Deadline) -> Result<()> {
        if group_kind(&written.live) != lifecycle::CRD || self.session.dry_run {
            return Ok(());
        }
        let mut seen = Some(written.live.take());
        let wait = Wait { session: self.session, object: &written.object, deadline };
        let result = wait.until_ready(&mut seen, &written.baseline, readiness::crd).await;
        written.live = seen.unwrap_or_default();
        lifecycle::defined_versions(&written.live)
            .iter()
            .for_each(|version| self.session.client.forget_openapi(version));
        result
    }

    /// Keeps the secret and write-only values of an object or a manifest out of this call's messages.
    pub fn hide(&self, object: &Json, memory: &Memory) {
        self.session.hide(|secrets| {
            secrets.add_object(object);
            secrets.add(&write_only::texts(&memory.write_only, object).into());
        });
    }
}

fn merged(mut content: Json, values: &Json) -> Json {
    write_only::merge(&mut content, values);
    content
}
