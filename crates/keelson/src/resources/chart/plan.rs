//! The plan of an install, an upgrade or a repair: the engine's, with what is particular to a chart.

use std::collections::BTreeSet;

use tfplugin::{Call, Diagnostic, Instance, Plan, PlanRequest, Result, Value};

use super::history::{History, revisions};
use super::outlook::{Outlook, due_hooks, helm_lines, warn_of_unknown};
use super::record::Record;
use super::release::{Release, with_rendering};
use super::schema::{is_set, text_of};
use super::secrets::{Changes, REVIEW};
use super::source::{self, Source};
use super::view::View;
use super::{stand_ins, values, write_only};
use crate::arguments::patterns;
use crate::live::Session;
use crate::object::Address;
use crate::resources::bundle::crds::release_name;
use crate::resources::bundle::inventory::BundlePrivate;
use crate::resources::bundle::{Contents, Engine, addresses, hooks, listed, report, summary, text_diff};

const MOST_IN_DOUBT: usize = 20;

pub struct ChartPlan<'a> {
    pub engine: &'a Engine,
    pub call: &'a Call,
    pub prior: &'a Instance,
    /// `prior`, or in a replacement the predecessor's state.
    pub earlier: &'a Value,
    /// With its defaults.
    pub config: &'a Value,
    pub release: &'a Release,
}

impl ChartPlan<'_> {
    pub async fn make(&self) -> Result<Plan> {
        let ChartPlan { engine, call, config, release, .. } = *self;
        let (session, view) = (Session::open(&engine.context, call).ok(), View(engine));
        let (desired, others) = release.states(&self.prior.value, config);
        let (is_new, mut prior) = (matches!(release, Release::New(_)), self.prior.clone());
        if is_new || !Record::of(&prior.value).is_write_only() {
            write_only::open(engine, session.as_ref(), desired.get("yaml").as_str(), &mut prior).await?;
        }
        view.warn_of_leaving_definitions(call, &prior.value, &desired)?;
        let unfolded =
            Instance { value: view.for_engine(prior.value.clone(), Some(&desired))?, private: prior.private.clone() };
        let mut plan = engine.plan(call, PlanRequest { prior: unfolded, config: desired.clone() }).await?;

        let (planned, outlook) = (&mut plan.planned.value, Outlook { engine, prior: &prior });
        match engine.configured(&desired)? {
            Some(contents) => {
                self.present(&outlook, &contents, &[std::slice::from_ref(&desired), &others].concat(), planned)?;
                if let Some(session) = &session {
                    self.preview(session, &desired, &others, planned).await?;
                }
            }
            None => self.present_unknown(&outlook, planned)?,
        }
        if is_new {
            planned.set("yaml", Value::Unknown);
        }
        self.plan_record(session.as_ref(), &desired, planned).await?;
        plan.planned.private = self.private(plan.planned.private)?;
        Ok(plan)
    }

    fn name(&self) -> String {
        release_name(self.config).unwrap_or_default()
    }

    /// The first of `renderings` is the one that is applied.
    fn present(
        &self,
        outlook: &Outlook<'_>,
        contents: &Contents,
        renderings: &[Value],
        planned: &mut Value,
    ) -> Result<()> {
        let Some(desired) = renderings.first() else { return Ok(()) };
        outlook.present(planned, desired, contents)?;
        let summary = outlook.blur(planned, renderings)?;
        let doubt = if let Release::New(rendered) = self.release { rendered.doubt.as_ref() } else { None };
        if doubt.is_some_and(|doubt| !doubt.is_bounded) {
            report::make_unknown(planned, self.engine.sources.resource_type);
            ["hooks", "repeated"].into_iter().for_each(|name| planned.set(name, Value::Unknown));
        }
        if planned.get(summary::NAME).is_unknown() {
            let cause = match doubt {
                Some(doubt) => &doubt.cause,
                None if write_only::is_used(self.config) => {
                    "The rendering depends on write-only values, or on values that the chart draws at random."
                }
                None => "The chart draws values at random.",
            };
            warn_of_unknown(self.call, &self.name(), &[cause.to_owned()], &summary);
        }
        for line in helm_lines(&self.prior.value, desired) {
            self.call.report(
                Diagnostic::warning(format!("Read the plan of the release {} with care", self.name())).detail(line),
            );
        }
        text_diff::shorten_all(planned);
        Ok(())
    }

    /// The engine has planned with nothing known.
    fn present_unknown(&self, outlook: &Outlook<'_>, planned: &mut Value) -> Result<()> {
        let ChartPlan { config, release, .. } = *self;
        ["hooks", "repeated", "record"].into_iter().for_each(|name| planned.set(name, Value::Unknown));
        if !matches!(release, Release::New(_)) {
            planned.set("revision", Value::Unknown);
        } else {
            planned.set("notes", Value::Unknown);
        }
        // With or without a rendering, these files are what was there to review.
        if planned.get("chart_digest").is_unknown()
            && ["chart", "repository", "dependency_update"].iter().all(|name| !config.get(name).is_unknown())
            && let Source::Local(path) = Source::of(config)
            && let Ok(files) = source::load_local(config, &path)
        {
            planned.set("chart_digest", files.digest());
        }
        match release {
            Release::Expected { outcomes, are_complete } => {
                self.present_expected(outlook, outcomes, *are_complete, planned)
            }
            _ => Ok(()),
        }
    }

    /// Fills in what the stand-ins for unknown values agree on.
    fn present_expected(
        &self,
        outlook: &Outlook<'_>,
        outcomes: &[Value],
        are_complete: bool,
        planned: &mut Value,
    ) -> Result<()> {
        let ChartPlan { engine, call, config, .. } = *self;
        let in_config = |outcome: &Value| {
            // The state that is among them has the arguments of the last apply.
            let mut config = planned.clone();
            values::ARGUMENTS.iter().for_each(|name| config.set(name, outcome.get(name).clone()));
            with_rendering(&config, outcome)
        };
        let outcomes: Vec<Value> = outcomes.iter().map(in_config).collect();
        let Some((first, Some(contents))) = outcomes.first().map(|it| (it, engine.configured(it).ok().flatten()))
        else {
            return Ok(());
        };
        let (mut expected, hides_text) = outlook.of(first)?;
        let mut summary = outlook.blur(&mut expected, &outcomes)?;
        if are_complete {
            let known =
                ["objects", "review", "repeated", "hooks", hooks::NAME, addresses::NAME, "notes", "chart_digest"];
            for name in known.into_iter().chain(["revision", "chart_version", "app_version"]) {
                planned.set(name, expected.get(name).clone());
            }
            if hides_text {
                engine.context.warn_of_hidden_values(call);
            }
        }

        let mut paragraphs = Vec::new();
        if stand_ins::has_known_shape(config) {
            paragraphs.push(format!("These values are not known yet:\n\n{}", listed(stand_ins::unknown_paths(config))));
            paragraphs.extend(self.objects_in_doubt(&outcomes)?);
        } else {
            paragraphs.push(
                "A whole document or list of values is not known yet, so anything may change, images and privileges \
                 included. With only the unknown value in set, the plan shows the rest."
                    .to_owned(),
            );
            // It would rest on the document in state, or on the chart's defaults.
            summary.clear();
        }
        let hooks = due_hooks(&contents.hooks, Record::of(first).due.as_deref().unwrap_or_default());
        if !hooks.iter().all(|line| summary.contains(line)) {
            paragraphs.push(format!("These hooks may run:\n\n  {}", hooks.join("\n  ")));
        }
        warn_of_unknown(call, &self.name(), &paragraphs, &summary);
        Ok(())
    }

    /// Terraform fixes the keys of a map in the plan, so one object that may not be there makes all of `objects` unknown.
    fn objects_in_doubt(&self, outcomes: &[Value]) -> Result<Option<String>> {
        let keys = |outcome| Ok(BTreeSet::from_iter(self.engine.sources.documents(outcome)?.into_keys()));
        let all: Vec<BTreeSet<_>> = outcomes.iter().map(keys).collect::<Result<_>>()?;
        let doubted: BTreeSet<_> =
            all.iter().flatten().filter(|key| all.iter().any(|keys| !keys.contains(key))).collect();
        Ok((!doubted.is_empty() && !self.prior.value.is_null()).then(|| {
            format!(
                "They decide which objects there are, so the plan shows all of objects as unknown. With stand-ins for them, \
                 these come or go:\n\n{}",
                listed(doubted.iter().take(MOST_IN_DOUBT).map(|key| key.describe()))
            )
        }))
    }

    /// What a plan says of the writes that `objects` does not show.
    async fn preview(
        &self,
        session: &Session<'_>,
        desired: &Value,
        others: &[Value],
        planned: &mut Value,
    ) -> Result<()> {
        let Some(occasion) = Record::of(desired).due else { return Ok(()) };
        let hooks = View(self.engine).hooks(desired)?;
        session.hide(|secrets| secrets.add_fields(&patterns::sensitive(desired)));
        for hook in hooks.during(&occasion) {
            session.warn_of_crd_losses(&Address::of(hook), true, |_| hook.clone()).await;
        }
        if session.sends_dry_runs() {
            hooks.dry_run(session, &occasion).await;
        }
        if matches!(self.release, Release::New(_)) && (!self.earlier.is_null() || is_set(self.config, "adopt")) {
            let mut changes = Changes::find(self.engine, session, desired, self.earlier, &occasion).await?;
            // Write-only values may be others at the apply, so each key that depends on them counts.
            for other in others.iter().take(1).filter(|_| write_only::is_used(desired)) {
                changes.add(Changes::find(self.engine, session, other, self.earlier, &occasion).await?);
            }
            // Until a Secret is adopted, another resource may yet change it, and only a warning binds nothing.
            if !self.follows_a_release(session).await? {
                changes.warn(self.call);
                return Ok(());
            }
            // The lines of `review` cannot depend on which rendering the apply gets. But one that would change a reused
            // password must stop the apply.
            let is_in_doubt =
                matches!(self.release, Release::New(it) if it.doubt.is_some() && !it.reuses_random_values);
            if let Some(other) = others.last().filter(|_| is_in_doubt && !planned.get(REVIEW).is_null()) {
                let in_other = Changes::find(self.engine, session, other, self.earlier, &occasion).await?;
                if in_other != changes {
                    changes.add(in_other);
                    planned.set(REVIEW, Value::Unknown);
                }
            }
            changes.show(self.call, planned);
        }
        Ok(())
    }

    /// Under `create_before_destroy`, the apply is not given the predecessor's state, and adopts its release.
    async fn follows_a_release(&self, session: &Session<'_>) -> Result<bool> {
        if !self.earlier.is_null() {
            return Ok(true);
        }
        Ok(History::read(session, self.config, false).await?.is_some_and(|history| history.ends_with_ours()))
    }

    /// What the apply adds to Helm's history.
    async fn plan_record(&self, session: Option<&Session<'_>>, desired: &Value, planned: &mut Value) -> Result<()> {
        let (prior, record) = (&self.prior.value, Record::of(desired));
        if prior.is_null() {
            planned.set("record", Value::Unknown);
            // It goes on from the history of a release that it replaces or adopts.
            if !self.earlier.is_null() || self.config.get("adopt").is_unknown() || is_set(self.config, "adopt") {
                planned.set("revision", Value::Unknown);
            }
            return Ok(());
        }
        let is_same = matches!(self.release, Release::Same(_));
        let is_empty = || planned.is_wholly_known() && planned.to_json() == prior.to_json();
        if is_same && record.due.is_none() && (record.is_write_only() || is_empty()) {
            return Ok(());
        }
        if is_same && revisions::is_due(prior, desired) && !planned.get("revision").is_unknown() {
            planned.set("revision", revisions::next(prior));
        }
        if revisions::is_due(prior, desired) || record.lacks_helm_record(prior) {
            planned.set("record", Value::Unknown);
        }
        match session.filter(|_| text_of(prior, "name") == text_of(self.config, "name")) {
            Some(session) => revisions::check(session, prior).await,
            None => Ok(()),
        }
    }

    fn private(&self, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
        write_only::close_private(&Record::of(&self.prior.value), &mut bytes)?;
        let mut private = BundlePrivate::open(&bytes)?;
        let mut replacement = private.replacement.take();
        if let Some(replacement) = &mut replacement {
            replacement.release = release_name(self.config);
            replacement.manifests.retain(|_, _| !write_only::is_used(self.config));
        }
        Ok(private.with_replacement(replacement))
    }
}
