//! The resource's steps. Each supplies `yaml` and passes the work on to the bundle's engine.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use serde_json::json;
use tfplugin::schema::{Presence, Schema};
use tfplugin::{
    Call, Change, Diagnostic, ImportTarget, Instance, MoveSource, Path, Plan, PlanRequest, Resource, Result, Value,
};

use super::apply::ChartApply;
use super::history::{History, outside, revisions};
use super::plan::ChartPlan;
use super::record::Record;
use super::redaction::hide_inputs;
use super::release::{Release, Request};
use super::schema::{is_set, text_of};
use super::source::Source;
use super::values::Values;
use super::view::{View, show_record};
use super::{destroy, origins, past_secrets, schema, takeover, write_only};
use crate::live::{Context, FieldValidation, Session, StoredObject, StoresObjects};
use crate::object::Address;
use crate::resources::bundle::crds::release_name;
use crate::resources::bundle::inventory::BundlePrivate;
use crate::resources::bundle::{Engine, ResourceType, Sources, hooks};

const IDENTITY: [&str; 2] = ["namespace", "name"];

pub struct ChartResource {
    engine: Engine,
    /// By configuration. Terraform plans again just before it applies, and the apply must match that rendering.
    planned: Mutex<Vec<(Value, Release)>>,
    /// The states that this process has seen, by release. The plan of a replacement is not given its predecessor's.
    stored: Mutex<BTreeMap<String, Value>>,
}

fn check_is_read(state: &Value) -> Result<()> {
    if state.is_null() || !state.get("yaml").is_null() {
        return Ok(());
    }
    Err(Diagnostic::error("Helm's record of the release has not been read yet")
        .detail("Taking a release over needs a plan that refreshes, and a provider whose cluster is known."))
}

/// Only the planned arguments heed `ignore_changes`.
fn as_planned(mut config: Value, planned: &Value) -> Value {
    let block = schema::schema().block;
    let attributes = block.attributes.iter().filter(|it| it.presence != Presence::Computed && !it.write_only);
    for name in attributes.map(|attribute| attribute.name).chain(block.blocks.iter().map(|nested| nested.name)) {
        // The plan fills in the version that it has resolved.
        if name != "version" || !config.get(name).is_null() {
            config.set(name, planned.get(name).clone());
        }
    }
    config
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

    /// Whether this process has seen a state of the release, so that its create is a replacement.
    pub fn has_predecessor(&self, config: &Value) -> bool {
        !self.earlier(&Value::Null, config).is_null()
    }

    /// Notes the digest of a local chart's files in a state that was taken over, if they are those of the release.
    pub async fn recognize_files(&self, call: &Call, state: &mut Value) {
        if !matches!(Source::of(state), Source::Local(_)) || Record::of(state).outlines.is_empty() {
            return;
        }
        let (engine, call) = (&self.engine, &call.part());
        let request = Request { engine, call, prior: state, earlier: state, config: state, is_plan: true };
        if let Ok(Release::Same(record)) = request.release().await {
            record.store(state);
            show_record(state);
        }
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

    /// The first step of each call that has arguments or state.
    fn begin(&self, call: &Call, charts: &[&Value]) {
        charts.iter().for_each(|chart| hide_inputs(&self.engine.context, call, chart));
        FieldValidation::of(call).make_lenient();
    }

    async fn release(&self, call: &Call, prior: &Value, config: &Value, is_plan: bool) -> Result<Release> {
        let remembered = || self.planned.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = remembered().extract_if(.., |(planned, _)| planned == config).last();
        if let Some((_, release @ (Release::Same(_) | Release::New(_)))) = earlier.filter(|_| !is_plan) {
            return Ok(release);
        }
        let mut earlier = self.earlier(prior, config);
        if prior.is_null() && Record::of(&earlier).is_write_only() {
            let mut predecessor = Instance { value: earlier.into_owned(), private: Vec::new() };
            let session = Session::open(&self.engine.context, call).ok();
            write_only::open(&self.engine, session.as_ref(), None, &mut predecessor).await?;
            earlier = Cow::Owned(predecessor.value);
        }
        let earlier = &*earlier;
        let release = Request { engine: &self.engine, call, prior, earlier, config, is_plan }.release().await?;
        remembered().extend(is_plan.then(|| (config.clone(), release.clone())));
        Ok(release)
    }

    /// Brings a state into the form in which it is stored.
    fn close(&self, instance: &mut Instance) -> Result<()> {
        write_only::close(&self.engine.sources, instance)?;
        self.compress(&mut instance.value);
        Ok(())
    }

    fn compress(&self, state: &mut Value) {
        if let Some(stored) = state.get("yaml").as_str().map(|yaml| self.engine.sources.to_store(yaml)) {
            state.set("yaml", stored);
        }
    }

    async fn write(&self, call: &Call, Change { prior, planned, config }: Change) -> Result<Instance> {
        let (engine, config) = (&self.engine, self.with_defaults(as_planned(config, &planned.value)));
        self.begin(call, &[&prior, &config]);
        let release = self.release(call, &prior, &config, false).await?;
        let (mut desired, _) = release.states(&prior, &config);
        let mut like = match release {
            Release::New(rendered) => rendered.like,
            // Only arguments change, and state has no text that could be written.
            _ if Record::of(&desired).is_write_only() => return Ok(planned),
            _ => json!({}),
        };
        like["config"] = Values::with_write_only(&config)?.merged;
        let is_revision = revisions::is_due(&prior, &desired);
        if is_revision {
            desired.set("revision", revisions::next(&prior));
        }
        let earlier = &self.earlier(&prior, &config).into_owned();
        let (session, mut opened) =
            (Session::open(&engine.context, call)?, Instance { value: prior, private: planned.private });
        write_only::open(engine, Some(&session), desired.get("yaml").as_str(), &mut opened).await?;
        let (prior, planned) = (opened.value, Instance { value: planned.value, private: opened.private });
        let mut written =
            ChartApply { engine, call, prior, earlier, planned, desired, like, is_revision }.run().await?;
        self.close(&mut written)?;
        Ok(written)
    }

    /// The engine's refresh, after any revision that Helm has made.
    async fn refresh(&self, call: &Call, current: Instance) -> Result<Option<Instance>> {
        let Ok(session) = &Session::open(&self.engine.context, call) else {
            return self.engine.read(call, current).await;
        };
        let has_had_records = Record::of(&current.value).helm_revision.is_some();
        // There is seldom a new revision, so the objects are read meanwhile.
        let (chart, aside) = (current.value.clone(), call.part());
        let (history, read) =
            tokio::join!(History::read(session, &chart, has_had_records), self.engine.read(&aside, current.clone()));
        // If both fail, the object's error says more.
        let history = history.map_err(|error| read.as_ref().err().cloned().unwrap_or(error))?;
        let heeded = match &history {
            Some(history) => outside::heed(&self.engine, session, history, current.clone()).await?,
            None => current.clone(),
        };
        // Until Helm has ended, the old secrets that it brings back would pass for drift, and be printed as that.
        if history.as_ref().and_then(History::pending).is_some() && past_secrets::are_remembered(&current.value) {
            return Ok(Some(current));
        }
        if heeded != current {
            return self.engine.read(call, heeded).await;
        }
        aside.take_diagnostics().into_iter().for_each(|diagnostic| call.report(diagnostic));
        read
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
        for (argument, revision) in write_only::ARGUMENTS {
            if !config.get(argument).is_null() && !config.get(argument).is_unknown() && config.get(revision).is_null() {
                let detail =
                    format!("State does not have {argument}, so only a new {revision} tells that it has changed.");
                call.report(Diagnostic::error(format!("{argument} needs {revision}")).detail(detail));
            }
        }
        if config.get("max_history").as_int().is_none_or(|most| most < 0)
            && config.get("max_history").to_json().is_some_and(|it| !it.is_null())
        {
            let error =
                Diagnostic::error("Invalid max_history").detail("It must be a whole number, and 0 for no limit.");
            call.report(error.at(Path::attribute("max_history")));
        }
        let write_only = write_only::ARGUMENTS.map(|(argument, _)| argument);
        if super::values::ARGUMENTS.iter().chain(&write_only).all(|name| config.get(name).is_wholly_known())
            && let Err(error) = Values::with_write_only(config)
        {
            call.report(error);
        }
    }

    fn recall(&self, state: &mut Value) {
        // Version 0.1.0 had the notes only in their attribute.
        let record = Record::of(state);
        if record.notes.is_none() && !state.get("yaml").is_null() {
            Record { notes: Some(text_of(state, "notes").to_owned()), ..record }.store(state);
        }
        self.compress(state);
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
        self.begin(call, &[&current.value]);
        if current.value.get("yaml").is_null() {
            current = takeover::complete(&self.engine, call, current.value).await?;
        } else {
            let session = Session::open(&self.engine.context, call).ok();
            write_only::open(&self.engine, session.as_ref(), None, &mut current).await?;
        }
        current.value = self.view().for_engine(current.value, None)?;
        let Some(mut read) = self.refresh(call, current).await? else { return Ok(None) };
        if self.view().is_uninstalled(&read.value)? {
            let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": text_of(&read.value, "namespace")}});
            if let Ok(session) = Session::open(&self.engine.context, call)
                && matches!(session.find(&Address::of(&namespace)).await, Ok(None))
                && is_set(&read.value, "complete")
            {
                // An apply would not know of it.
                release_name(&read.value).and_then(|id| self.stored().remove(&id));
                return Ok(None);
            }
            // Its volumes may still be there, so it is installed again with the passwords that it had.
            Record { due: Some("install".into()), ..Record::of(&read.value) }.store(&mut read.value);
        }
        self.view().present(&mut read.value);
        self.close(&mut read)?;
        Ok(Some(read))
    }

    async fn plan(&self, call: &Call, PlanRequest { prior, config }: PlanRequest) -> Result<Plan> {
        check_is_read(&prior.value)?;
        let config = self.with_defaults(config);
        self.begin(call, &[&prior.value, &config]);
        // An unknown name is taken to stay. If it does not, Terraform stops the apply before anything is deleted.
        let is_changed = |name: &&str| config.get(name).as_str().is_some_and(|new| new != text_of(&prior.value, name));
        let requires_replace: Vec<Path> = IDENTITY.into_iter().filter(is_changed).map(Path::attribute).collect();
        if !prior.value.is_null() && !requires_replace.is_empty() {
            return Ok(Plan { planned: Instance { value: config, private: prior.private }, requires_replace });
        }

        let release = &self.release(call, &prior.value, &config, true).await?;
        let earlier = &self.earlier(&prior.value, &config);
        ChartPlan { engine: &self.engine, call, prior: &prior, earlier, config: &config, release }.make().await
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

    async fn delete(&self, call: &Call, change: Change) -> Result<()> {
        self.begin(call, &[&change.prior]);
        destroy::destroy(&self.engine, call, change).await
    }

    async fn import(&self, _call: &Call, target: ImportTarget) -> Result<Instance> {
        takeover::imported(if let ImportTarget::Id(id) = &target { id } else { "" })
    }

    fn move_from(&self, _call: &Call, source: MoveSource) -> Result<Instance> {
        takeover::moved(source)
    }
}
