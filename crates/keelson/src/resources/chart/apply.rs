//! An install, an upgrade or a repair: the writes, Helm's record of them, and the way back if they fail.

use serde_json::json;
use tfplugin::{Call, Change, Diagnostic, Instance, Result, Severity, Value};

use super::history::format;
use super::history::revisions::{Records, Revision};
use super::install::{Install, Undo};
use super::record::Record;
use super::schema::{is_set, text_of};
use super::view::View;
use super::{past_secrets, secrets, write_only};
use crate::Json;
use crate::live::{Redaction, Session};
use crate::resources::bundle::{Engine, PATCHED, addresses, report};

pub struct ChartApply<'a> {
    pub engine: &'a Engine,
    pub call: &'a Call,
    /// With its text, if it has had write-only values. Null for an install.
    pub prior: Value,
    /// `prior`, or in a replacement the predecessor's state.
    pub earlier: &'a Value,
    pub planned: Instance,
    pub desired: Value,
    /// The members `config` and, after a rendering, `chart` and `info.notes` of Helm's release.
    pub like: Json,
    /// Whether it counts as a revision, and not as a repair.
    pub is_revision: bool,
}

impl ChartApply<'_> {
    pub async fn run(mut self) -> Result<Instance> {
        let (engine, call) = (self.engine, self.call);
        write_only::refuse_digests(&engine.sources, &self.desired)?;
        let session = &Session::open(&engine.context, call)?;
        let mut records = Records::open(session, &self.prior, self.earlier, &self.desired).await?;
        if self.prior.is_null() {
            self.desired.set("revision", records.revision_of_install());
        }
        for name in report::OF_ONE_PLAN.into_iter().chain([addresses::NAME]) {
            self.desired.set(name, self.planned.value.get(name).clone());
        }
        let record = Record::of(&self.desired);
        let (is_install, is_atomic) = (record.due.as_deref() == Some("install"), is_set(&self.desired, "atomic"));
        let undo = match (self.is_revision, is_install) {
            (true, true) if is_atomic => Undo::Install,
            (true, false) if !is_atomic && is_set(&self.desired, "cleanup_on_fail") => Undo::Creates,
            _ => Undo::Nothing,
        };
        let install = Install::new(engine, &self.desired, record.due.as_deref(), undo)?;
        let private = std::mem::take(&mut self.planned.private);
        let part = call.part();
        let written = self.write(&part, self.prior.clone(), self.desired.clone(), private, &install).await;
        let mut said = part.take_diagnostics();
        let mut written = match written {
            Ok(written) => written,
            Err(refusal) => {
                said.into_iter().for_each(|diagnostic| call.report(diagnostic));
                return Err(refusal);
            }
        };
        secrets::keep_lines(&self.planned.value, &mut written.value);

        let failure = said.iter().find(|it| it.severity == Severity::Error).map(|error| error.summary.clone());
        let is_removed = is_install && install.has_undone() && !records.has_deployed();
        let is_recorded = self.is_revision || record.lacks_helm_record(&self.desired) && failure.is_none();
        if written.value.is_null() {
            said.extend(records.clear_if_ours().await.err());
        } else if is_recorded && !is_removed {
            let revision = self.revision(&records, is_install, failure.as_deref()).await;
            records.add(&engine.sources, &mut written.value, revision).await;
        }
        let outcome = match (&failure, undo) {
            (None, _) => None,
            _ if is_atomic && call.is_stopped() => Some("An apply that is interrupted is not undone.".to_owned()),
            (_, Undo::Nothing) if is_atomic && self.is_revision => {
                Some(self.roll_back(&mut records, &install, &mut written, &mut said).await)
            }
            _ => install.outcome(&written.value),
        };
        if let Some((error, outcome)) = said.iter_mut().find(|it| it.severity == Severity::Error).zip(outcome) {
            error.detail = format!("{}\n\n{outcome}", error.detail).trim_start().to_owned();
        }
        said.into_iter().for_each(|diagnostic| call.report(diagnostic));
        Ok(written)
    }

    async fn write(
        &self,
        call: &Call,
        prior: Value,
        desired: Value,
        private: Vec<u8>,
        install: &Install,
    ) -> Result<Instance> {
        let view = View(self.engine);
        let mut record = Record::of(&desired);
        let leaving = view.leaving_definitions(&prior, &desired)?;
        let prior = view.for_engine(prior, Some(&desired))?;
        let mut config = desired.clone();
        config.set("timeouts", self.desired.get("timeouts").clone());
        // As in Helm.
        if is_set(&self.desired, "atomic") {
            config.set("wait", true);
        }
        let change = Change { prior, planned: Instance { value: desired.clone(), private }, config };
        let mut written = self.engine.write(call, change, install).await?;
        if written.value.is_null() {
            let definitions = view.leaving_definitions(&desired, &Value::Null)?;
            return self.engine.give_up(call, &desired, &definitions).await.map(|()| written);
        }
        self.engine.give_up(call, &written.value, &leaving).await?;
        if install.has_run_hooks() {
            record.due = None;
        }
        record.helm_outside = false;
        record.store(&mut written.value);
        view.present(&mut written.value);
        Ok(written)
    }

    async fn revision(&self, records: &Records<'_>, is_install: bool, failure: Option<&str>) -> Revision {
        let (name, number) = (text_of(&self.desired, "name"), self.desired.get("revision").as_int().unwrap_or(1));
        let is_first = is_install || number == 1;
        let description = match (failure, self.desired.get("description").as_text()) {
            (Some(why), _) => format!("{} {name:?} failed: {why}", if is_first { "Release" } else { "Upgrade" }),
            (None, Some(description)) => description.to_owned(),
            (None, None) => format!("{} complete", if is_first { "Install" } else { "Upgrade" }),
        };
        let mut like = self.like.clone();
        // With no rendering, the chart is that of the record before, unless someone else has made that one.
        let earlier = Record::of(&self.prior);
        if like["chart"].is_null() && !earlier.helm_outside && !earlier.lacks_helm_record(&self.prior) {
            let mut earlier = records.release(earlier.helm_revision).await;
            like = json!({"chart": earlier["chart"].take(), "info": earlier["info"].take(), "config": like["config"].take()});
        }
        Revision { number, is_failed: failure.is_some(), description, like }
    }

    /// The state of the last good revision, its number, and Helm's release of it if that can be read.
    async fn last_good(&self, records: &Records<'_>) -> Option<(Value, i64, Json)> {
        let (mut state, record) = (self.prior.clone(), Record::of(&self.prior));
        if is_set(&state, "complete") && record.due.is_none() && !record.helm_failed && !record.is_write_only() {
            let number = state.get("revision").as_int().unwrap_or(1);
            let mut release = records.release(Some(number)).await;
            if release.is_null() {
                release = json!({"config": super::values::Values::of(&state).ok()?.merged});
            }
            return Some((state, number, release));
        }
        let number = records.history()?.last_deployed()?.revision;
        let release = Some(records.release(Some(number)).await).filter(Json::is_object)?;
        let version = |name: &str| release["chart"]["metadata"][name].as_str().unwrap_or_default();
        let yaml = format::yaml_of(&release);
        state.set("yaml", format!("{PATCHED}{}", yaml.strip_prefix(PATCHED).unwrap_or(&yaml)));
        state.set("chart_version", version("version"));
        state.set("app_version", version("appVersion"));
        // Nothing says that the arguments in state gave this rendering, so the next plan renders again.
        let is_write_only = past_secrets::may_be_write_only(&record, &format::values(&release));
        let salt = record.any_salt().filter(|_| is_write_only).unwrap_or_default().to_owned();
        let Record { helm_version, past_salt, past_sensitive, .. } = record;
        let fresh = Record { marked: true, notes: Some(String::new()), ..Record::default() };
        Record { salt, helm_version, past_salt, past_sensitive, ..fresh }.store(&mut state);
        Some((state, number, release))
    }

    /// Gives the closing paragraph of the upgrade's error.
    async fn roll_back(
        &self,
        records: &mut Records<'_>,
        upgrade: &Install,
        written: &mut Instance,
        said: &mut Vec<Diagnostic>,
    ) -> String {
        let Some((mut target, number, like)) = self.last_good(records).await else {
            return "The release was not rolled back, since Helm has no record of a good revision.".to_owned();
        };
        Redaction::of(self.call).hide(|secrets| secrets.add(&past_secrets::among(&self.prior, &format::values(&like))));
        let failed = Record::of(&written.value);
        let Record { helm_revision, helm_uid, helm_seen, helm_installed, .. } = failed;
        let mut record = Record { helm_revision, helm_uid, helm_seen, helm_installed, ..Record::of(&target) };
        // The revision that has failed stays in Helm's history.
        past_secrets::remember(&mut record, &written.value, &target);
        record.store(&mut target);
        target.set(addresses::NAME, Value::Unknown);

        let part = self.call.part();
        let work = async {
            write_only::refuse_digests(&self.engine.sources, &target)?;
            let rollback = Install::new(self.engine, &target, Some("rollback"), Undo::Nothing)?.after(upgrade);
            self.write(&part, written.value.clone(), target.clone(), written.private.clone(), &rollback).await
        };
        let next = written.value.get("revision").as_int().unwrap_or(1).saturating_add(1);
        match work.await {
            Ok(mut back) => {
                let description = format!("Rollback to {number}{}", if part.has_errors() { " failed" } else { "" });
                let revision = Revision { number: next, is_failed: part.has_errors(), description, like };
                records.add(&self.engine.sources, &mut back.value, revision).await;
                *written = back;
            }
            Err(refusal) => part.report(refusal),
        }
        let has_failed = part.has_errors();
        said.extend(part.take_diagnostics());
        if has_failed {
            return format!(
                "Since atomic is set, the release was to go back to revision {number}, but that failed too."
            );
        }
        let left = upgrade.left_in(&written.value);
        format!("Since atomic is set, the release went back to revision {number}.{left}")
    }
}
