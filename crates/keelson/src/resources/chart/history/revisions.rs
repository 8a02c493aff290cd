//! When an apply adds a record, and whose history it may add to.
//!
//! A record is written once the outcome is known, so a killed apply leaves none that is pending.

use jiff::Timestamp;
use serde_json::json;
use tfplugin::{Diagnostic, Result, Value};

use super::super::ownership;
use super::super::record::Record;
use super::super::schema::{is_set, text_of};
use super::{DEPLOYED, Entry, FAILED, History, UNINSTALLED, format};
use crate::Json;
use crate::live::{ArgumentNames, Session};
use crate::resources::bundle::{Sources, TIMEOUT, is_helm_release};
use crate::timeouts::Deadline;

/// Whether a write is a new revision, and not a repair.
pub fn is_due(prior: &Value, desired: &Value) -> bool {
    let record = Record::of(desired);
    record.due.is_some()
        || record.helm_failed
        || ["patch", "exclude"].iter().any(|name| prior.get(name) != desired.get(name))
}

/// For the plan of an update. If the records cannot be read now, the apply looks again.
pub async fn check(session: &Session<'_>, prior: &Value) -> Result<()> {
    let read = History::read(session, prior, Record::of(prior).helm_revision.is_some());
    match session.briefly(Box::pin(read)).await {
        Some(Ok(Some(history))) => check_is_as_seen(&history, prior),
        _ => Ok(()),
    }
}

fn check_is_as_seen(history: &History<'_>, prior: &Value) -> Result<()> {
    history.pending().map_or(Ok(()), Err)?;
    if prior.is_null() || history.last_revision() <= Record::of(prior).last_seen_revision() {
        return Ok(());
    }
    Err(Diagnostic::error("Helm has changed the release since it was last read").detail(format!(
        "It now has a revision {}, so nothing is written. Plan again, with a refresh.",
        history.last_revision()
    )))
}

fn may_reuse_name(config: &Value, history: &History<'_>) -> bool {
    if !is_helm_release(config) {
        return is_set(config, "adopt");
    }
    let is_out_of_use = history.entries.last().is_some_and(|last| [FAILED, UNINSTALLED].contains(&&*last.status));
    is_set(config, "upgrade_install") || is_set(config, "replace") && is_out_of_use
}

/// The number of the next revision of the release in `prior`.
pub fn next(prior: &Value) -> i64 {
    let record = Record::of(prior);
    let own = if record.due.as_deref() == Some("install") { None } else { prior.get("revision").as_int() };
    own.unwrap_or(0).max(record.last_seen_revision()).saturating_add(1)
}

/// What a record says besides the objects in state.
pub struct Revision {
    pub number: i64,
    pub is_failed: bool,
    pub description: String,
    /// The members `chart`, `config` and `info.notes` of a release.
    pub like: Json,
}

/// The history of a release, as far as this resource may add to it.
pub struct Records<'a> {
    session: &'a Session<'a>,
    /// `None` if we may not list it.
    history: Option<History<'a>>,
    /// It is this resource's, or its predecessor's.
    is_ours: bool,
    first_deployed: Option<String>,
    /// The records are those of an install that never worked, and that this one replaces.
    are_replaced: bool,
}

impl<'a> Records<'a> {
    /// Fails if Helm is at work, if it has been since the last refresh, or if an install would take another release's
    /// name. `earlier` is `prior`, or in a replacement the predecessor's state.
    pub async fn open(session: &'a Session<'a>, prior: &Value, earlier: &Value, config: &Value) -> Result<Records<'a>> {
        let record = Record::of(earlier);
        let mut records = Records { session, history: None, is_ours: false, first_deployed: None, are_replaced: false };
        let Some(history) = History::read(session, config, record.helm_revision.is_some()).await? else {
            return Ok(records);
        };
        check_is_as_seen(&history, prior)?;
        let last = history.release(history.entries.last()).await?;
        // Version 0.1.0 did not store when a release that it took over was installed.
        let has_only_seen_its_own = record.helm_revision.is_some() && record.helm_seen <= record.helm_revision;
        let is_ours = history.entries.is_empty()
            || last.as_ref().is_some_and(|last| record.is_of_release(last).unwrap_or(has_only_seen_its_own));
        let has_never_worked = history.entries.iter().all(|entry| entry.status == FAILED);
        if prior.is_null() && has_never_worked {
            records.are_replaced = true;
        } else if is_ours || may_reuse_name(config, &history) {
            records.first_deployed = last.as_ref().and_then(format::first_deployed);
        } else if prior.is_null() {
            let id = format!("{}/{}", text_of(config, "namespace"), text_of(config, "name"));
            let argument = if is_helm_release(config) { "upgrade_install" } else { "adopt" };
            return Err(Diagnostic::error(format!("The Helm release {id} already exists")).detail(format!(
                "Nothing is written. Import it, with the id {id:?}, or set {argument} = true to install over it."
            )));
        } else {
            return Err(ownership::replaced_outside(text_of(config, "name"), ArgumentNames::of(session.call)));
        }
        Ok(Records { history: Some(history), is_ours, ..records })
    }

    pub fn history(&self) -> Option<&History<'a>> {
        self.history.as_ref()
    }

    pub fn revision_of_install(&self) -> i64 {
        self.history().filter(|_| !self.are_replaced).map_or(0, History::last_revision).saturating_add(1)
    }

    /// The release of a revision, or null if it cannot be read.
    pub async fn release(&self, revision: Option<i64>) -> Json {
        let Some(history) = self.history() else { return Json::Null };
        history.release(history.entry(revision)).await.ok().flatten().unwrap_or_default()
    }

    /// Whether Helm still takes an earlier revision for the one in the cluster.
    pub fn has_deployed(&self) -> bool {
        self.history().is_some_and(|history| history.last_deployed().is_some())
    }

    /// After a replacement that has left nothing, so that the next install is not refused.
    pub async fn clear_if_ours(&mut self) -> Result<()> {
        match self.history.as_mut().filter(|_| self.is_ours) {
            Some(history) => history.clear(Deadline::start(&Value::Null, "create", TIMEOUT)).await,
            None => Ok(()),
        }
    }

    /// Notes the revision in `state` too. The release works without its record, so a failure is only a warning.
    pub async fn add(&mut self, sources: &Sources, state: &mut Value, revision: Revision) {
        let mut record = Record::of(state);
        state.set("revision", revision.number);
        record.helm_failed = revision.is_failed;
        if let Err(cause) = self.write(sources, state, &mut record, revision).await {
            let id = format!("{}/{}", text_of(state, "namespace"), text_of(state, "name"));
            let cause = [cause.summary.trim_end_matches('.'), &cause.detail].join(". ");
            self.session.call.report(Diagnostic::warning(format!("Helm's record of {id} is not up to date")).detail(
                format!("{}\n\nThe release works, but the helm command may not see this revision.", cause.trim_end()),
            ));
        }
        record.store(state);
    }

    async fn write(&mut self, sources: &Sources, state: &Value, record: &mut Record, revision: Revision) -> Result<()> {
        let Revision { number, is_failed, description, mut like } = revision;
        let history = self.history.as_mut();
        let history =
            history.ok_or_else(|| Diagnostic::error("These credentials may not list Secrets in its namespace"))?;
        let deadline = Deadline::start(&Value::Null, "update", TIMEOUT);
        if std::mem::take(&mut self.are_replaced) {
            history.clear(deadline).await?;
        }
        let now = Timestamp::now().to_string();
        let first_deployed = self.first_deployed.get_or_insert_with(|| now.clone());
        let (manifest, hooks) = format::contents(sources, state)?;
        let chart =
            if like["chart"]["metadata"].is_object() { like["chart"].take() } else { format::chart_in(sources, state) };
        let info = json!({
            "first_deployed": first_deployed,
            "last_deployed": now,
            "description": description,
            "status": if is_failed { FAILED } else { DEPLOYED },
            "notes": like["info"]["notes"].as_str().or(record.notes.as_deref()),
        });
        let release = json!({
            "name": text_of(state, "name"),
            "namespace": text_of(state, "namespace"),
            "version": number,
            "info": info,
            "chart": chart,
            "config": like["config"],
            "manifest": manifest,
            "hooks": hooks,
            // Helm 4's server-side apply would conflict with our field manager.
            "apply_method": "csa",
        });
        let added = history.add(&release, text_of(state, "id")).await;
        if history.last_revision() == number {
            (record.helm_revision, record.helm_seen) = (Some(number), None);
            record.helm_uid = history.entries.last().and_then(Entry::uid);
            record.helm_installed = Some(first_deployed.clone());
        }
        added?;
        match state.get("max_history").as_int().unwrap_or(0).try_into() {
            Ok(0) | Err(_) => Ok(()),
            Ok(most) => history.shorten(most, deadline).await,
        }
    }
}
