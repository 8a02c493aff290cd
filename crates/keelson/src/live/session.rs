//! One call's dealings with the cluster.

use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use cluster::{Client, Error, ObjectRef, Rejection, WriteOptions};
use tfplugin::{Call, Diagnostic, Result, Value};

use super::Context;
use super::dry_run::{AccessCache, ActiveDryRun};
use super::field_validation::FieldValidation;
use super::redaction::{Redaction, Secrets};
use super::room::Room;
use crate::Json;
use crate::catalog::Printable;
use crate::decision::Phase;
use crate::object::free_text;
use crate::ownership::overrides::Overridden;

#[derive(Clone)]
pub struct Session<'a> {
    pub call: &'a Call,
    pub context: &'a Context,
    pub(super) client: Client,
    /// Each write is checked by the server and not stored.
    pub dry_run: bool,
    /// Its reads may be answered from a list.
    pub(super) is_refresh: bool,
    pub(super) redaction: Arc<Redaction>,
    pub(super) field_validation: Arc<FieldValidation>,
    pub(super) access_cache: Arc<AccessCache>,
    pub(super) room: Arc<Room>,
    pub(super) active_dry_run: Option<Arc<ActiveDryRun>>,
    /// Takes what a dry run's write code reports, such as overrides, which only an apply should say.
    pub(super) aside: Call,
}

impl<'a> Session<'a> {
    /// From here on, all that the call has to say is redacted as it leaves.
    pub fn open(context: &'a Context, call: &'a Call) -> Result<Session<'a>> {
        let session = Session {
            call,
            context,
            client: context.client(call)?,
            dry_run: false,
            is_refresh: false,
            redaction: Redaction::of(call),
            field_validation: FieldValidation::of(call),
            access_cache: context.access_cache(),
            room: Arc::default(),
            active_dry_run: None,
            aside: Call::default(),
        };
        session.redaction.show_values_by_default(context.shows_values(&Value::Null));
        Ok(session)
    }

    /// The session for refreshing a resource, whose reads may be answered from a [list](super::listings).
    pub fn for_refresh(context: &'a Context, call: &'a Call) -> Result<Session<'a>> {
        Ok(Session { is_refresh: true, ..Session::open(context, call)? })
    }

    pub fn phase(&self) -> Phase {
        self.context.phase(self.call)
    }

    /// Notes values to redact. Those of a Secret that is read or written are noted unasked.
    pub fn hide(&self, note: impl FnOnce(&mut Secrets)) {
        self.redaction.hide(note);
    }

    /// The session for a write. These objects decide how much of the server's answer is passed on.
    pub(super) fn about<'o>(&self, objects: &[&'o Json]) -> About<'a, 'o> {
        let remarks = Arc::<Mutex<Vec<String>>>::default();
        let heard = remarks.clone();
        let note = move |remark: &str| heard.lock().unwrap_or_else(PoisonError::into_inner).push(remark.to_owned());
        let session = Session { client: self.client.on_remark(note), ..self.clone() };
        About { session, objects: objects.to_vec(), remarks }
    }

    /// A session that finds out whether the server would accept a write, and stores nothing.
    pub fn without_storing(&self) -> Session<'a> {
        Session { dry_run: true, active_dry_run: None, client: self.client.without_warnings(), ..self.clone() }
    }

    /// Logs at `info`, redacted as a diagnostic would be.
    pub(super) fn log(&self, line: String) {
        log::info!("{}", self.redaction.scrub(&line));
    }

    /// Gives up `work` when the user interrupts. Not for writes, whose outcome must reach state.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            done = work => Ok(done),
            () = self.call.stopped() => Err(Diagnostic::error("Interrupted")),
        }
    }

    pub(super) fn write_options(&self, manager: &str) -> WriteOptions {
        self.active_dry_run.iter().for_each(|active_dry_run| active_dry_run.note_write());
        WriteOptions {
            field_manager: manager.into(),
            force: false,
            strict: !self.field_validation.is_lenient(),
            dry_run: self.dry_run,
        }
    }

    /// Whether a write that is no apply would succeed, without the field that this error is about.
    pub(super) fn drops_unknown_field(&self, error: &Error) -> bool {
        self.field_validation.is_lenient() && error.rejection() == Rejection::UnknownField
    }

    /// Warns of the configured values that the server did not store, if there are any.
    pub fn report_overrides(&self, object: &ObjectRef, overrides: &[Overridden]) {
        let heading = serde_json::json!({"apiVersion": object.resource.api_version, "kind": object.resource.kind});
        let line = |overridden: &Overridden| {
            let top = Printable::of(&heading, &Json::Null);
            let place = overridden.names.iter().fold(top, |place, name| place.member(name));
            overridden.line(|value| with_free_text_marked(value, place).to_string())
        };
        let lines: Vec<String> = overrides.iter().map(line).collect();
        if !lines.is_empty() {
            self.call.report(Diagnostic::warning(format!("The cluster changed values of {object}")).detail(format!(
                "The API server or an admission webhook did not store these as configured:\n\n  {}\n\n\
         State keeps the configured values, and later plans will not try to undo this.",
                lines.join("\n  ")
            )));
        }
    }
}

fn with_free_text_marked<'a>(value: &'a Json, place: Printable<'a>) -> Json {
    match value {
        Json::String(text) if !place.allows(text) => free_text::mark(text).into(),
        Json::Array(items) => items.iter().map(|item| with_free_text_marked(item, place)).collect(),
        Json::Object(members) => {
            members.iter().map(|(name, it)| (name.clone(), with_free_text_marked(it, place.member(name)))).collect()
        }
        other => other.clone(),
    }
}

/// A session for writes of some objects. It judges the server's remarks as it is dropped, so it needs no copy of them.
pub(super) struct About<'a, 'o> {
    session: Session<'a>,
    objects: Vec<&'o Json>,
    remarks: Arc<Mutex<Vec<String>>>,
}

impl<'a> Deref for About<'a, '_> {
    type Target = Session<'a>;

    fn deref(&self) -> &Session<'a> {
        &self.session
    }
}

impl Drop for About<'_, '_> {
    fn drop(&mut self) {
        let remarks = self.remarks.lock().unwrap_or_else(PoisonError::into_inner);
        self.session.redaction.add_remarks(&remarks, &self.objects);
    }
}
