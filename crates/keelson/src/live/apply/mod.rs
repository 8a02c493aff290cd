//! One object of any kind, given as a manifest: what manifests and bundles add to a create and an edit.

mod changed;
mod crd;
mod last_applied;
mod status;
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
use crate::live::{ArgumentNames, ObjectError};
use crate::manifest::view::{Additions, View};
use crate::manifest::{PrivateState, content, empty_values, other_managers, write_only};
use crate::object::{Address, address, group_kind, nulls};
use crate::ownership::Manager;
use crate::timeouts::{Deadline, minutes};

/// How long to wait for a kind, unless the user has set a timeout. A misspelled kind takes this long to fail.
pub const KIND_TIMEOUT: Duration = minutes(1);

#[derive(Clone, Copy)]
pub struct Objects<'a> {
    pub session: &'a Session<'a>,
    pub manager: &'a Manager,
    /// Paths that are sent as configured, and whose live values are never drift.
    pub computed: &'a [Path],
}

#[derive(Clone, Copy)]
pub struct DesiredObject<'a> {
    pub manifest: &'a Json,
    /// Values to merge over the manifest; null for none. With `None`, an update keeps the live values where the last
    /// ones went.
    pub write_only: Option<&'a Json>,
    /// How long to wait for the kind to be served.
    pub kind_deadline: Deadline,
}

impl<'a> DesiredObject<'a> {
    /// With no write-only values, and the usual wait for its kind.
    pub fn of(manifest: &'a Json) -> DesiredObject<'a> {
        DesiredObject {
            manifest,
            write_only: None,
            kind_deadline: Deadline::start(&Value::Null, "create", KIND_TIMEOUT),
        }
    }
}

/// An object that must go into state, whatever happens next.
pub struct Written {
    pub object: ObjectRef,
    /// The object as last seen, or as sent if `private_state` says that the create is unconfirmed.
    pub live: Json,
    pub private_state: PrivateState,
    pub baseline: Baseline,
}

impl<'a> Objects<'a> {
    pub fn view<'m>(&self, private_state: &'m PrivateState) -> View<'m>
    where
        'a: 'm,
    {
        View { manager: self.manager, computed: self.computed, private_state }
    }

    /// Finds the object that a stored manifest stands for. [`Session::observe`] then tells whether it is ours, and
    /// [`View::drift`] what has changed.
    pub async fn find(
        &self,
        address: &Address,
        manifest: &Json,
        private_state: &PrivateState,
    ) -> Result<Option<Found>> {
        self.hide(manifest, private_state);
        let Some(found) = self.session.find_own(address).await? else { return Ok(None) };
        self.hide(&found.live, private_state);
        if private_state.ownership_record.unconfirmed_since.is_none() {
            return Ok(Some(found));
        }
        let creation = self.creation(manifest, &found.object);
        let confirmed = self.session.confirm(&found.object, &creation, &private_state.ownership_record).await;
        Ok(confirmed.map_err(|failure| failure.explain("read", &found.object))?.then_some(found))
    }

    /// Brings private state up to date with what a refresh has found, and says what other managers have changed.
    /// `argument` is the resource's own name for [`Objects::computed`].
    pub fn note(
        &self,
        address: &Address,
        manifest: &Json,
        found: &Found,
        private_state: &mut PrivateState,
        argument: &str,
    ) {
        let Found { object, live } = found;
        private_state.cluster_scoped = !object.resource.namespaced;
        if object.resource.api_version != address.api_version {
            return;
        }
        let (view, mut requested) = (self.view(private_state), content::of(manifest));
        // What an import has withheld was live then, and may never be configured.
        if !private_state.imported {
            requested = private_state.recall(requested, live);
        }
        let mut fields = other_managers::changed(view, &requested, &requested, live);
        // What the server or a webhook made of our own write is no drift, whoever owns it now.
        if fields.iter().any(|field| field.reason.is_none()) && view.shown(&requested, live) == requested {
            fields.retain(|field| field.reason.is_some());
        }
        let names = ArgumentNames::of(self.session.call);
        let warnings =
            [changed::left_alone(object, &fields, names), changed::taken_back(object, &fields, argument, names)];
        warnings.into_iter().flatten().for_each(|warning| self.session.call.report(warning));
        let shown = if private_state.withheld.is_empty() { Json::Null } else { view.shown(&requested, live) };
        for path in fields.iter().filter(|field| field.reason.is_none()).map(|field| &field.configured_path) {
            private_state.note_drift(path, &requested);
        }
        private_state.renew_withheld(&shown, live);
    }

    /// The create that a stored manifest stands for.
    pub fn creation(&self, manifest: &Json, object: &ObjectRef) -> Creation<'a> {
        Creation { body: content::body(content::of(manifest), object), manager: &self.manager.name, verb: Verb::Apply }
    }

    /// Never adopts an object. If the outcome is unknown, it reports an error and still returns what to store.
    pub async fn create(&self, desired: DesiredObject<'_>) -> Result<Written, ObjectError> {
        let session = self.session;
        let address = Address::of(desired.manifest);
        let values = write_only::content(desired.write_only.unwrap_or(&Json::Null), desired.manifest);
        let private_state = PrivateState { write_only: write_only::places(&values), ..PrivateState::default() };
        // Many creates are under way at once, and a CRD takes megabytes, so none holds a copy that it can make again.
        let whole = || merged(content::of(desired.manifest), &values);
        self.hide(&whole(), &private_state);

        let object = address.object(session.resolve(&address, Some(desired.kind_deadline)).await?);
        let schemas =
            session.schemas(&object.resource, lifecycle::is_custom(address.group()).then(whole).as_ref()).await?;
        let has_status = status::is_written(session, &object.resource, &schemas, &[desired.manifest]).await?;
        let mut spelled = content::of(&empty_values::spelled_out(desired.manifest, schemas.of(&object.resource)));
        if has_status {
            status::copy(desired.manifest, &mut spelled);
            self.hide(&spelled, &private_state);
        }
        let mut whole = nulls::unmarked(schemas.fit(&object.resource, merged(spelled, &values)));
        if self.manager.keeps_last_applied {
            let text = last_applied::text(desired.manifest, &object, &whole);
            last_applied::annotate(&mut whole, text.as_deref());
        }
        let creation = Creation { body: content::body(whole, &object), manager: &self.manager.name, verb: Verb::Apply };
        loop {
            match session.create(&object, &creation).await {
                Ok(Created { live, unconfirmed: None }) => {
                    return Ok(self.learn(&object, &content::of(desired.manifest), live, private_state));
                }
                Ok(Created { live, unconfirmed: Some(ownership_record) }) => {
                    let object = Address::of(&live).object(object.resource);
                    let private_state = PrivateState { ownership_record, ..private_state };
                    return Ok(Written { object, live, private_state, baseline: Baseline::default() });
                }
                // Discovery can be a moment ahead of the server, or remember a CRD that is being replaced.
                Err(Error::NotServed { .. }) if !session.dry_run && Instant::now() < desired.kind_deadline.at => {
                    session.unless_stopped(sleep(POLL_INTERVAL)).await?;
                }
                Err(Error::NotServed { .. }) => {
                    return Err(session.not_served(&address, Some(desired.kind_deadline)).await);
                }
                Err(Error::AlreadyExists { terminating, .. }) => {
                    let id = address::import_id(&object);
                    return Err(session.name_taken(&object, &self.manager.name, &id, terminating).await);
                }
                Err(error) => return Err(failed("create", &object, &error)),
            }
        }
    }

    /// Notes how `live` differs from a manifest, given that it is what the server made of a write of that.
    pub fn note_changes(&self, requested: &Json, live: &Json, private_state: &mut PrivateState) {
        let view = self.view(private_state);
        let changes = view.changes(requested, live, Additions::None);
        let whole_changes = Some(view.changes(requested, live, Additions::All)).filter(|it| *it != changes);
        (private_state.changes, private_state.whole_changes) = (changes, whole_changes);
    }

    /// Remembers what the server changed in our write, and warns of what it had not changed before.
    fn learn(&self, object: &ObjectRef, requested: &Json, reply: Json, earlier: PrivateState) -> Written {
        let mut learned = earlier.clone();
        self.note_changes(requested, &reply, &mut learned);
        let PrivateState { changes, whole_changes, .. } = learned;
        let object = object.collection().object(reply["metadata"]["name"].as_str().unwrap_or(&object.name));
        self.session.report_overrides(&object, &changes.since(&earlier.changes));
        let fields = other_managers::find(self.view(&earlier), requested, requested, &reply);
        if let Some(warning) = changed::left_alone(&object, &fields, ArgumentNames::of(self.session.call)) {
            self.session.call.report(warning);
        }
        self.hide(&reply, &earlier);
        let mut ownership_record = earlier.ownership_record;
        ownership_record.wrote(requested, &reply);
        let private_state = PrivateState {
            ownership_record,
            written: true,
            changes,
            whole_changes,
            cluster_scoped: !object.resource.namespaced,
            write_only: earlier.write_only,
            predecessors: earlier.predecessors,
            ..PrivateState::default()
        };
        Written { object, live: reply, private_state, baseline: Baseline::default() }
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
    pub fn hide(&self, object: &Json, private_state: &PrivateState) {
        self.session.hide(|secrets| {
            secrets.add_object(object);
            secrets.add(&write_only::texts(&private_state.write_only, object).into());
        });
    }
}

fn merged(mut content: Json, values: &Json) -> Json {
    write_only::merge(&mut content, values);
    content
}
