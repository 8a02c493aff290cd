//! One call's dealings with the cluster.

use std::sync::{Arc, Mutex, PoisonError};

use cluster::{Client, ObjectRef, WriteOptions};
use tfplugin::{Call, Diagnostic, Result};

use super::Context;
use super::dry_run::{AccessCache, ActiveDryRun};
use super::redaction::Secrets;
use super::room::Room;
use crate::Json;
use crate::decision::Phase;

#[derive(Clone)]
pub struct Session<'a> {
    pub call: &'a Call,
    pub context: &'a Context,
    pub(super) client: Client,
    /// Each write is checked by the server and not stored.
    pub dry_run: bool,
    /// Its reads may be answered from a list.
    pub(super) is_refresh: bool,
    pub(super) secrets: Arc<Mutex<Secrets>>,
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
            secrets: Arc::default(),
            access_cache: context.access_cache(),
            room: Arc::default(),
            active_dry_run: None,
            aside: Call::default(),
        };
        let secrets = session.secrets.clone();
        call.filter(move |diagnostic| secrets.lock().unwrap_or_else(PoisonError::into_inner).redact(diagnostic));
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
        note(&mut self.secrets.lock().unwrap_or_else(PoisonError::into_inner));
    }

    /// The session for a write. If one of these objects has a secret, nothing that the server quotes is passed on.
    pub(super) fn about(&self, objects: &[&Json]) -> Session<'a> {
        let mut session = self.clone();
        if objects.iter().any(|it| self.secrets.lock().unwrap_or_else(PoisonError::into_inner).are_in(it)) {
            let secrets = self.secrets.clone();
            let note = move |remark: &str| secrets.lock().unwrap_or_else(PoisonError::into_inner).add_remark(remark);
            session.client = self.client.on_remark(note);
        }
        session
    }

    /// A session that finds out whether the server would accept a write, and stores nothing.
    pub fn without_storing(&self) -> Session<'a> {
        Session { dry_run: true, active_dry_run: None, client: self.client.without_warnings(), ..self.clone() }
    }

    /// Logs at `info`, redacted as a diagnostic would be.
    pub(super) fn log(&self, line: String) {
        if !log::log_enabled!(log::Level::Info) {
            return;
        }
        let secrets = self.secrets.lock().unwrap_or_else(PoisonError::into_inner);
        log::info!("{}", secrets.redact(Diagnostic::error("").detail(line)).detail);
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
        WriteOptions { field_manager: manager.into(), force: false, strict: true, dry_run: self.dry_run }
    }

    /// Warns of the configured values that the server did not store, if there are any.
    pub fn report_overrides(&self, object: &ObjectRef, lines: &[String]) {
        if !lines.is_empty() {
            self.call.report(Diagnostic::warning(format!("The cluster changed values of {object}")).detail(format!(
                "The API server or an admission webhook did not store these as configured:\n\n  {}\n\n\
         State keeps the configured values, and later plans will not try to undo this.",
                lines.join("\n  ")
            )));
        }
    }
}
