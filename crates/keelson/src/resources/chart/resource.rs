//! The resource's steps. Each supplies `yaml` and passes the work on to the bundle's engine.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use serde_json::json;
use tfplugin::schema::Schema;
use tfplugin::{
    Call, Change, Diagnostic, ImportTarget, Instance, MoveSource, Path, Plan, PlanRequest, Resource, Result, Value,
};

use super::files::Files;
use super::hooks::{Hooks, Runner};
use super::install::Install;
use super::outlook::{Outlook, warn_of_expected};
use super::ownership::{self, Owner};
use super::record::Record;
use super::redaction::hide_inputs;
use super::release::{RENDERED, Release, Request};
use super::schema::{flag, text};
use super::secrets::{self, Changes};
use super::source::Source;
use super::values::{self, Values};
use super::view::{View, show_record};
use super::{origins, schema, takeover};
use crate::arguments::patterns;
use crate::live::{Context, Session, StoredObject, StoresObjects};
use crate::object::Address;
use crate::resources::bundle::crds::release_name;
use crate::resources::bundle::inventory::{self, BundlePrivate};
use crate::resources::bundle::{Engine, ResourceType, Sources, TIMEOUT, addresses, hooks, report, summary, text_diff};
use crate::timeouts::Deadline;

const IDENTITY: [&str; 2] = ["namespace", "name"];

pub struct ChartResource {
    engine: Engine,
    /// By configuration. Terraform plans again just before it applies, and the apply must match that rendering.
    planned: Mutex<Vec<(Value, Release)>>,
    /// The states that this process has seen, by release. The plan of a replacement is not given its predecessor's.
    stored: Mutex<BTreeMap<String, Value>>,
}

/// `chart` with the attributes that come from a rendering.
fn with_rendering(chart: &Value, rendering: &Value) -> Value {
    let mut chart = chart.clone();
    RENDERED.iter().for_each(|name| chart.set(name, rendering.get(name).clone()));
    if chart.get("version").is_null() {
        chart.set("version", rendering.get("chart_version").clone());
    }
    show_record(&mut chart);
    chart
}

fn check_is_read(state: &Value) -> Result<()> {
    if state.is_null() || !state.get("yaml").is_null() {
        return Ok(());
    }
    Err(Diagnostic::error("Helm's record of the release has not been read yet")
        .detail("Taking a release over needs a plan that refreshes, and a provider whose cluster is known."))
}

impl ChartResource {
    pub fn new(context: Arc<Context>) -> ChartResource {
        ChartResource {
            engine: Engine::new(context, Sources::new(ResourceType::Chart, origins::rendered)),
            planned: Mutex::default(),
            stored: Mutex::default(),
        }
    }

    fn with_defaults(&self, mut config: Value) -> Value {
        for (name, default) in [("namespace", Value::from("default")), ("wait", true.into())] {
            if config.get(name).is_null() {
                config.set(name, default);
            }
        }
        self.engine.settle_show_values(&mut config);
        config
    }

    fn stored(&self) -> MutexGuard<'_, BTreeMap<String, Value>> {
        self.stored.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn view(&self) -> View<'_> {
        View(&self.engine)
    }

    /// `prior`, or in a replacement the state of the predecessor. Null for a first install.
    fn earlier<'a>(&self, prior: &'a Value, config: &Value) -> Cow<'a, Value> {
        match prior.is_null() {
            true => Cow::Owned(release_name(config).and_then(|id| self.stored().get(&id).cloned()).unwrap_or_default()),
            false => Cow::Borrowed(prior),
        }
    }

    /// What a plan says of the writes that `objects` does not show.
    async fn preview(&self, call: &Call, desired: &Value, earlier: &Value, planned: &mut Value) -> Result<()> {
        let Some((session, occasion)) = Session::open(&self.engine.context, call).ok().zip(Record::of(desired).due)
        else {
            return Ok(());
        };
        let hooks = self.view().hooks(desired)?;
        session.hide(|secrets| secrets.add_fields(&patterns::sensitive(desired)));
        for hook in hooks.during(&occasion) {
            session.warn_of_crd_losses(&Address::of(hook), true, |_| hook.clone()).await;
        }
        if session.sends_dry_runs() {
            hooks.dry_run(&session, &occasion).await;
        }
        if !earlier.is_null() {
            Changes::find(&self.engine, &session, desired, earlier, &occasion).await?.show(call, planned);
        }
        Ok(())
    }

    async fn release(&self, call: &Call, prior: &Value, config: &Value, is_plan: bool) -> Result<Release> {
        let remembered = || self.planned.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = remembered().extract_if(.., |(planned, _)| planned == config).last();
        if let Some((_, release @ (Release::Same(_) | Release::New(_)))) = earlier.filter(|_| !is_plan) {
            return Ok(release);
        }
        let earlier = &self.earlier(prior, config);
        let release = Request { engine: &self.engine, call, prior, earlier, config, is_plan }.release().await?;
        remembered().extend(is_plan.then(|| (config.clone(), release.clone())));
        Ok(release)
    }

    /// The state that a configuration asks for, and then as each further rendering has it.
    fn desired(prior: &Value, config: &Value, release: &Release) -> (Value, Vec<Value>) {
        let unknown = || with_rendering(config, &Value::Unknown);
        match release {
            Release::Unknown | Release::Expected { .. } => (unknown(), Vec::new()),
            Release::New(renderings) => {
                let mut states = renderings.iter().map(|rendering| with_rendering(config, rendering));
                (states.next().unwrap_or_else(unknown), states.collect())
            }
            Release::Same(record) => {
                let mut desired = with_rendering(config, prior);
                record.store(&mut desired);
                show_record(&mut desired);
                (desired, Vec::new())
            }
        }
    }

    /// The engine has planned with nothing known. This fills in what the stand-ins for unknown values agree on.
    fn plan_expected(&self, call: &Call, outlook: &Outlook<'_>, release: &Release, planned: &mut Value) -> Result<()> {
        let Release::Expected { outcomes, are_complete } = release else { return Ok(()) };
        let in_config = |outcome: &Value| {
            // The state that is among them has the arguments of the last apply.
            let mut config = planned.clone();
            values::ARGUMENTS.iter().for_each(|name| config.set(name, outcome.get(name).clone()));
            with_rendering(&config, outcome)
        };
        let outcomes: Vec<Value> = outcomes.iter().map(in_config).collect();
        let Some(first) = outcomes.first().filter(|first| self.engine.configured(first).is_ok_and(|it| it.is_some()))
        else {
            return Ok(());
        };
        let (mut expected, hides_text) = outlook.of(first)?;
        let summary = outlook.blur(&mut expected, &outcomes)?;
        let mut cause = "A value is not known yet.";
        if *are_complete {
            let known =
                ["objects", "review", "repeated", "hooks", hooks::NAME, addresses::NAME, "notes", "chart_digest"];
            for name in known.into_iter().chain(["revision", "chart_version", "app_version"]) {
                planned.set(name, expected.get(name).clone());
            }
            if hides_text {
                self.engine.context.warn_of_hidden_values(call);
            }
        } else if !planned.get("values").is_wholly_known() && !outlook.prior.value.is_null() {
            cause = "A whole document in values is not known yet, so the plan shows all of objects as unknown. With the \
                     unknown value in set, it shows each field.";
        }
        warn_of_expected(call, &release_name(first).unwrap_or_default(), cause, &summary);
        Ok(())
    }

    async fn write(&self, call: &Call, Change { prior, planned, config }: Change) -> Result<Instance> {
        let config = self.with_defaults(config);
        [&prior, &config].into_iter().for_each(|chart| hide_inputs(call, chart));
        let release = self.release(call, &prior, &config, false).await?;
        let (mut desired, _) = Self::desired(&prior, &config, &release);
        for name in report::OF_ONE_PLAN.into_iter().chain([addresses::NAME]) {
            desired.set(name, planned.value.get(name).clone());
        }
        let (mut record, hooks) = (Record::of(&desired), self.view().hooks(&desired)?);
        let install = Install {
            name: text(&config, "name"),
            namespace: text(&config, "namespace"),
            create_namespace: flag(&config, "create_namespace"),
            occasion: record.due.as_deref(),
            hooks: &hooks,
            has_run_hooks: AtomicBool::new(false),
        };
        let leaving = self.view().leaving_definitions(&prior, &desired)?;
        let prior = self.view().for_engine(prior, Some(&desired))?;
        let change =
            Change { prior, planned: Instance { value: desired.clone(), private: planned.private }, config: desired };
        let mut written = self.engine.write(call, change, &install).await?;
        self.engine.give_up(call, &written.value, &leaving).await?;
        if install.has_run_hooks.load(Ordering::Relaxed) {
            record.due = None;
        }
        record.store(&mut written.value);
        secrets::keep_lines(&planned.value, &mut written.value);
        self.view().present(&mut written.value);
        Ok(written)
    }
}

impl StoresObjects for ChartResource {
    fn stored_objects(&self, state: &Value, private: &[u8]) -> Result<Vec<StoredObject>> {
        Ok(BundlePrivate::open(private)?.stored_objects(state))
    }
}

#[async_trait]
impl Resource for ChartResource {
    fn schema(&self) -> Schema {
        schema::schema()
    }

    fn validate(&self, call: &Call, config: &Value) {
        self.engine.validate(call, config);
        let mut problems = vec![("name", config.get("name").as_str().and_then(|name| schema::check_name(name).err()))];
        for name in ["chart", "namespace"] {
            problems.push((name, (config.get(name).as_str() == Some("")).then(|| "not be empty".into())));
        }
        for (name, rule) in problems.into_iter().filter_map(|(name, rule)| Some((name, rule?))) {
            call.report(
                Diagnostic::error(format!("Invalid {name}"))
                    .detail(format!("It must {rule}."))
                    .at(Path::attribute(name)),
            );
        }
        if values::ARGUMENTS.iter().all(|name| config.get(name).is_wholly_known())
            && let Err(error) = Values::of(config)
        {
            call.report(error);
        }
    }

    fn recall(&self, state: &mut Value) {
        // Version 0.1.0 had the notes only in their attribute.
        let record = Record::of(state);
        if record.notes.is_none() && !state.get("yaml").is_null() {
            Record { notes: Some(text(state, "notes").to_owned()), ..record }.store(state);
        }
        // The refresh reports a state that cannot be read.
        if let Some(Ok(unfolded)) = state.get("yaml").as_str().map(|_| self.view().for_engine(state.clone(), None)) {
            let kept = state
                .as_map()
                .into_iter()
                .flatten()
                .filter(|(name, _)| !["objects", "review", hooks::NAME].contains(&name.as_str()));
            let kept = kept.map(|(name, value)| (name.as_str(), value.clone()));
            self.stored().extend(release_name(state).map(|id| (id, Value::object(kept))));
            *state = unfolded;
            self.engine.recall(state);
            self.view().present(state);
        }
    }

    async fn read(&self, call: &Call, mut current: Instance) -> Result<Option<Instance>> {
        hide_inputs(call, &current.value);
        if current.value.get("yaml").is_null() {
            current = takeover::complete(&self.engine, call, current.value).await?;
        }
        current.value = self.view().for_engine(current.value, None)?;
        let Some(mut read) = self.engine.read(call, current).await? else { return Ok(None) };
        if self.view().is_uninstalled(&read.value)? {
            let namespace =
                json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": text(&read.value, "namespace")}});
            if let Ok(session) = Session::open(&self.engine.context, call)
                && matches!(session.find(&Address::of(&namespace)).await, Ok(None))
                && flag(&read.value, "complete")
            {
                // An apply would not know of it.
                release_name(&read.value).and_then(|id| self.stored().remove(&id));
                return Ok(None);
            }
            // Its volumes may still be there, so it is installed again with the passwords that it had.
            Record { due: Some("install".into()), ..Record::of(&read.value) }.store(&mut read.value);
        }
        self.view().present(&mut read.value);
        Ok(Some(read))
    }

    async fn plan(&self, call: &Call, PlanRequest { prior, config }: PlanRequest) -> Result<Plan> {
        check_is_read(&prior.value)?;
        let config = self.with_defaults(config);
        [&prior.value, &config].into_iter().for_each(|chart| hide_inputs(call, chart));
        // An unknown name is taken to stay. If it does not, Terraform stops the apply before anything is deleted.
        let is_changed = |name: &&str| config.get(name).as_str().is_some_and(|new| new != text(&prior.value, name));
        let requires_replace: Vec<Path> = IDENTITY.into_iter().filter(is_changed).map(Path::attribute).collect();
        if !prior.value.is_null() && !requires_replace.is_empty() {
            return Ok(Plan { planned: Instance { value: config, private: prior.private }, requires_replace });
        }

        let release = self.release(call, &prior.value, &config, true).await?;
        let (desired, others) = Self::desired(&prior.value, &config, &release);
        self.view().warn_of_leaving_definitions(call, &prior.value, &desired)?;
        let is_new = matches!(release, Release::New(_));
        let earlier = if is_new { self.earlier(&prior.value, &config).into_owned() } else { Value::Null };
        let unfolded = Instance {
            value: self.view().for_engine(prior.value.clone(), Some(&desired))?,
            private: prior.private.clone(),
        };
        let mut plan = self.engine.plan(call, PlanRequest { prior: unfolded, config: desired.clone() }).await?;

        let (planned, outlook) = (&mut plan.planned, Outlook { engine: &self.engine, prior: &prior });
        if let Some(contents) = self.engine.configured(&desired)? {
            outlook.present(&mut planned.value, &desired, &contents)?;
            let summary = outlook.blur(&mut planned.value, &[std::slice::from_ref(&desired), &others].concat())?;
            if planned.value.get(summary::NAME).is_unknown() {
                warn_of_expected(
                    call,
                    &release_name(&config).unwrap_or_default(),
                    "The chart draws a value at random.",
                    &summary,
                );
            }
            text_diff::shorten_all(&mut planned.value);
            self.preview(call, &desired, &earlier, &mut planned.value).await?;
        } else {
            ["hooks", "repeated"].into_iter().for_each(|name| planned.value.set(name, Value::Unknown));
            if is_new {
                planned.value.set("notes", Value::Unknown);
            }
            // With or without a rendering, these files are what was there to review.
            if planned.value.get("chart_digest").is_unknown()
                && let (true, Source::Local(path)) =
                    (["chart", "repository"].iter().all(|it| !config.get(it).is_unknown()), Source::of(&config))
                && let Ok(files) = Files::load(path.as_ref())
            {
                planned.value.set("chart_digest", files.digest());
            }
            self.plan_expected(call, &outlook, &release, &mut planned.value)?;
        }
        if is_new {
            planned.value.set("yaml", Value::Unknown);
        }
        if Record::of(&desired).due.is_some() {
            planned.value.set("record", Value::Unknown);
        }
        let mut private = BundlePrivate::open(&planned.private)?;
        let mut replacement = private.replacement.take();
        replacement.iter_mut().for_each(|replacement| replacement.release = release_name(&config));
        planned.private = private.with_replacement(replacement);
        Ok(plan)
    }

    async fn plan_destroy(&self, call: &Call, mut prior: Instance) -> Result<Vec<u8>> {
        check_is_read(&prior.value)?;
        prior.value = self.view().for_engine(prior.value, Some(&Value::Null))?;
        self.engine.plan_destroy(call, prior).await
    }

    async fn create(&self, call: &Call, change: Change) -> Result<Instance> {
        self.write(call, change).await
    }

    async fn update(&self, call: &Call, change: Change) -> Result<Instance> {
        self.write(call, change).await
    }

    async fn delete(&self, call: &Call, mut change: Change) -> Result<()> {
        let chart = change.prior.clone();
        hide_inputs(call, &chart);
        change.prior = self.view().for_engine(change.prior, Some(&Value::Null))?;
        // Its data passes to the successor, and a delete hook might wipe it.
        let private = BundlePrivate::open(&change.planned.private)?;
        let replacement = private.replacement.as_ref();
        if replacement.is_some_and(|it| it.release.is_none() || it.release == release_name(&chart)) {
            return self.engine.delete(call, change).await;
        }
        let session = &Session::open(&self.engine.context, call)?;
        let documents = self.engine.sources.documents(&chart)?;
        let inventory = inventory::load(&change.prior, &private, &documents)?;
        let owner = match self.view().is_uninstalled(&chart)? {
            true => Owner::Nobody,
            false => ownership::of_release(session, text(&chart, "id"), &inventory, &documents).await?,
        };
        // Hooks need the release's accounts and settings, and may do anything to its data.
        let mut hooks = self.view().hooks(&chart)?;
        if owner != Owner::ThisResource {
            if ["pre-delete", "post-delete"].iter().any(|event| !hooks.of(event).is_empty()) {
                call.report(ownership::delete_hooks_skipped(&chart, owner));
            }
            hooks = Hooks::default();
        }
        let deadline = Deadline::start(chart.get("timeouts").at(0), "delete", TIMEOUT);
        let runner = Runner { session, deadline, adopt: flag(&chart, "adopt"), own: &[] };
        runner.run(&hooks, "pre-delete").await?;
        self.engine.delete(call, change).await?;
        self.engine.give_up(call, &chart, &self.view().leaving_definitions(&chart, &Value::Null)?).await?;
        takeover::delete_records(session, &chart, owner, deadline).await?;
        runner.run(&hooks, "post-delete").await
    }

    async fn import(&self, _call: &Call, target: ImportTarget) -> Result<Instance> {
        takeover::imported(if let ImportTarget::Id(id) = &target { id } else { "" })
    }

    fn move_from(&self, _call: &Call, source: MoveSource) -> Result<Instance> {
        takeover::moved(source)
    }
}
