//! `helm_release`. Its state has all that hashicorp/helm stores, so that provider can open it again.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use tfplugin::schema::{IdentitySchema, Schema};
use tfplugin::{Call, Change, Diagnostic, ImportTarget, Instance, Path, Plan, PlanRequest, Resource, Result, Value};

use super::schema::{self, FROM_CHART, OWNER_ID};
use super::{chart, metadata};
use crate::live::{ArgumentNames, Context, Session, StoredObject, StoresObjects};
use crate::resources::bundle::crds::release_name;
use crate::resources::chart::history::{DEPLOYED, History, UNINSTALLED, format};
use crate::resources::chart::record::{Record, values_digest};
use crate::resources::chart::schema::{is_set, text_of};
use crate::resources::chart::source::Source;
use crate::resources::chart::values::{self, Values};
use crate::resources::chart::{ChartResource, past_secrets, takeover, write_only};
use crate::resources::stand_in::{self, Defaults};
use crate::{Json, timeouts};

const IDENTITY: [&str; 2] = ["namespace", "name"];
const NAMES_IN_2: ArgumentNames =
    ArgumentNames { adopt: "Helm's label and annotations on each object", ..stand_in::NAMES };
const NAMES_IN_3: ArgumentNames = ArgumentNames { adopt: "take_ownership = true", ..stand_in::NAMES };

pub struct HelmRelease {
    major: i64,
    defaults: Defaults,
    context: Arc<Context>,
    chart: ChartResource,
    /// The chart's change, by release. Terraform plans again just before it applies.
    planned: Mutex<BTreeMap<String, Change>>,
}

/// Whether hashicorp/helm has written the state, and Helm's record has not been read since.
fn is_unread(release: &Value) -> bool {
    !release.is_null() && release.get("yaml").is_null()
}

/// Makes the next write a revision, with its hooks.
fn ask_for_upgrade(chart: &mut Value) {
    let record = Record::of(chart);
    Record { due: record.due.clone().or(Some("upgrade".to_owned())), ..record }.store(chart);
}

/// The first plan after a take-over finds the digest of the chart's files, which is no reason for an update.
fn only_learns_digest(prior: &Value, planned: &Value) -> bool {
    let (before, mut rest) = (Record::of(prior), planned.clone());
    ["record", "chart_digest"].iter().for_each(|name| rest.set(name, prior.get(name).clone()));
    let after = Record { files: before.files.clone(), outlines: before.outlines.clone(), ..Record::of(planned) };
    !before.outlines.is_empty() && after == before && is_same_state(prior, &rest)
}

/// A member that is absent is null.
fn is_same_state(prior: &Value, planned: &Value) -> bool {
    planned.as_map().is_some_and(|members| members.iter().all(|(name, member)| member == prior.get(name)))
}

impl HelmRelease {
    pub fn new(major: i64, context: Arc<Context>) -> HelmRelease {
        let (defaults, chart) = (schema::release_defaults(major), ChartResource::new(context.clone()));
        HelmRelease { major, defaults, context, chart, planned: Mutex::default() }
    }

    fn begin(&self, call: &Call) {
        stand_in::name_arguments(call, if self.major == 2 { NAMES_IN_2 } else { NAMES_IN_3 });
    }

    fn planned(&self) -> MutexGuard<'_, BTreeMap<String, Change>> {
        self.planned.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn configuration(&self, release: &Value) -> Value {
        let mut release = release.clone();
        stand_in::fill_defaults(&self.defaults, &mut release);
        chart::configuration(self.major, &release, self.context.stand_in().ignore_fields)
    }

    fn to_chart(&self, Instance { value, private }: &Instance) -> Instance {
        match value.is_null() {
            true => Instance { value: Value::Null, private: private.clone() },
            false => {
                Instance { value: chart::with_results(self.configuration(value), value), private: private.clone() }
            }
        }
    }

    /// The chart that Helm's record describes, if there is such a release.
    async fn take_over(&self, call: &Call, configuration: Value) -> Result<Option<Instance>> {
        let session = Session::open(&self.context, call)?;
        if let Some(history) = History::read(&session, &configuration, true).await?
            && history.entries.last().is_none_or(|last| last.status == UNINSTALLED)
        {
            return Ok(None);
        }
        let mut taken = self.chart.read(call, Instance { value: configuration, private: Vec::new() }).await?;
        taken.iter_mut().for_each(|taken| self.chart.recall(&mut taken.value));
        Ok(taken)
    }

    /// For a step that has had no refresh.
    async fn open(&self, call: &Call, release: &Instance) -> Result<Instance> {
        if !is_unread(&release.value) {
            return Ok(self.to_chart(release));
        }
        Ok(self.take_over(call, self.configuration(&release.value)).await?.unwrap_or_default())
    }

    fn arguments(&self, config: &Value, prior: &Value) -> Value {
        let mut arguments = stand_in::arguments(&schema::release(self.major).block, &self.defaults, config, prior);
        for name in if self.major == 2 { &["set", "set_sensitive"][..] } else { &["set"] } {
            if arguments.get(name) != prior.get(name) {
                arguments.set(name, stand_in::with_default_in_each(arguments.get(name), "type", ""));
            }
        }
        // hashicorp/helm plans no change to an argument that has no effect.
        let is_idle = [
            ("keyring", config.get("verify").as_bool() != Some(true) && !config.get("verify").is_unknown()),
            ("devel", config.get("version").as_text().is_some()),
            ("description", config.get("description").is_null() || config.get("description").as_str() == Some("")),
        ];
        for (name, _) in is_idle.into_iter().filter(|(_, is_idle)| *is_idle && !prior.is_null()) {
            if self.major == 2 || name == "description" {
                arguments.set(name, prior.get(name).clone());
            }
        }
        arguments.set("version", config.get("version").clone());
        arguments
    }

    /// Helm builds on the last revision's values under `reuse_values`, and also if it is given none at all.
    async fn reused(&self, call: &Call, prior: &Value, config: &Value) -> Result<Value> {
        let (record, nothing) = (Record::of(prior), values_digest(&Json::Object(Default::default())));
        if prior.is_null() || is_set(config, "reset_values") || record.due.as_deref() == Some("install") {
            return Ok(Value::Null);
        }
        let has_none = values::ARGUMENTS.iter().all(|name| config.get(name).is_wholly_known())
            && config.get("set_wo_revision").is_null()
            && Values::of(config).is_ok_and(|values| values_digest(&values.merged) == nothing);
        let is_asked = config.get("reuse_values").as_bool() != Some(false);
        if !(is_asked || has_none && (record.values != nothing || record.is_write_only())) {
            return Ok(Value::Null);
        }
        if self.context.is_unknown() || ["reuse_values", "reset_values"].iter().any(|it| config.get(it).is_unknown()) {
            return Ok(Value::Unknown);
        }
        let session = &Session::open(&self.context, call)?;
        let mut release = None;
        if let Some(history) = History::read(session, prior, true).await? {
            release = history.release(history.last_deployed().or(history.entries.last())).await?;
        }
        let release = release.ok_or_else(|| {
            Diagnostic::error("The release's earlier values cannot be read").detail(
                "Helm reuses them under reuse_values, or if no values are configured, and only its record has them. To \
                 upgrade with the configured values alone, set reset_values = true.",
            )
        })?;
        let defaults = Some(&release["chart"]["values"]).filter(|defaults| is_asked && defaults.is_object());
        let defaults = defaults.map(|merged| Values { merged: merged.clone(), integers: Vec::new() }.document());
        let recorded = format::values(&release);
        let was_write_only = write_only::is_used(config)
            || past_secrets::may_be_write_only(&record, &recorded) && values_digest(&recorded) != nothing;
        Ok(Value::object([
            ("config", recorded.to_string().into()),
            ("defaults", defaults.into()),
            (values::WAS_WRITE_ONLY, was_write_only.into()),
            (values::WAS_SENSITIVE, past_secrets::are_reused(prior, config, &recorded).into()),
        ]))
    }

    /// The chart that the apply starts from.
    async fn starting_point(&self, call: &Call, prior: &Instance, config: &Value) -> Result<Instance> {
        let mut start = self.open(call, prior).await?;
        let may_exist = prior.value.is_null()
            && is_set(config, "upgrade_install")
            && release_name(config).is_some()
            && !self.chart.has_predecessor(config)
            && !self.context.is_unknown();
        if may_exist {
            let names = IDENTITY.into_iter().chain(["chart"]).map(|name| (name, config.get(name).clone()));
            let mut bare = self.configuration(&Value::object(names));
            // Helm's record does not say where its chart came from, nor which values are sensitive.
            bare.set("chart", Value::Null);
            if let Some(existing) = self.take_over(call, bare).await? {
                start = existing;
                ask_for_upgrade(&mut start.value);
            }
        }
        let description = config.get("description");
        if !start.value.is_null() && description != start.value.get("description") && description.as_text().is_some() {
            ask_for_upgrade(&mut start.value);
        }
        Ok(start)
    }

    /// `arguments`, with all results unknown.
    fn with_unknown_results(&self, mut planned: Value, prior: &Value) -> Value {
        for name in FROM_CHART.into_iter().chain([OWNER_ID, "metadata"]) {
            planned.set(name, Value::Unknown);
        }
        planned.set("id", if prior.is_null() { Value::Unknown } else { prior.get("id").clone() });
        planned.set("status", DEPLOYED);
        planned.set("set_wo", Value::Null);
        planned
    }

    async fn write(&self, call: &Call, Change { prior, planned, config }: Change) -> Result<Instance> {
        self.begin(call);
        let name = release_name(&self.configuration(&planned.value)).unwrap_or_default();
        if !self.planned().contains_key(&name) {
            let prior = Instance { value: prior.clone(), private: planned.private.clone() };
            self.plan(&call.part(), PlanRequest { prior, config }).await?;
        }
        let change = self.planned().remove(&name).ok_or_else(|| {
            Diagnostic::error(format!("The release {name} could not be planned again"))
                .detail("Nothing was written. Plan and apply again.")
        })?;
        let start = change.prior.clone();
        let written = match start.is_null() {
            true => self.chart.create(call, change).await?,
            false => self.chart.update(call, change).await?,
        };
        if written.value.is_null() {
            return Ok(written);
        }
        // A chart that `atomic` has rolled back has its earlier arguments. hashicorp/helm plans by those alone.
        let chart = &written.value;
        let is_as_before =
            call.has_errors() && !prior.is_null() && chart::has_same_arguments(self.major, chart, &start);
        let mut release = if is_as_before { prior } else { planned.value };
        chart::copy_results(chart, &mut release);
        release.set("id", text_of(chart, "name"));
        release.set("status", metadata::status(chart));
        if release.get("version").is_unknown() {
            release.set("version", chart.get("chart_version").clone());
        }
        let foreseen = metadata::of_state(&release).clone();
        if !foreseen.is_wholly_known() || call.has_errors() {
            let mut metadata = metadata::read(&Session::open(&self.context, &call.part())?, chart).await;
            let known =
                foreseen.as_map().into_iter().flatten().filter(|(_, it)| !it.is_unknown() && !call.has_errors());
            known.for_each(|(name, value)| metadata.set(name, value.clone()));
            metadata::store(self.major, metadata, &mut release);
        }
        Ok(Instance { value: release, private: written.private })
    }
}

impl StoresObjects for HelmRelease {
    fn stored_objects(&self, state: &Value, private: &[u8]) -> Result<Vec<StoredObject>> {
        if is_unread(state) { Ok(Vec::new()) } else { self.chart.stored_objects(state, private) }
    }
}

#[async_trait]
impl Resource for HelmRelease {
    fn schema(&self) -> Schema {
        schema::release(self.major)
    }

    fn legacy_type_system(&self) -> bool {
        true
    }

    fn identity_schema(&self) -> Option<IdentitySchema> {
        (self.major > 2).then_some(IdentitySchema { version: 0, required: &["release_name"], optional: &["namespace"] })
    }

    fn identity(&self, state: &Value) -> Value {
        Value::object([("namespace", state.get("namespace").clone()), ("release_name", state.get("name").clone())])
    }

    fn validate(&self, call: &Call, config: &Value) {
        timeouts::validate(call, config.get("timeouts"), &Path::attribute("timeouts"));
        let settings = ["set", "set_sensitive"].into_iter().flat_map(|name| config.get(name).items());
        if self.major == 2 && settings.into_iter().any(|setting| text_of(setting, "type") == "literal") {
            call.report(Diagnostic::error("Invalid type").detail("In hashicorp/helm 2, it must be auto or string."));
        }
        self.chart.validate(call, &self.configuration(config));
    }

    fn upgrade(&self, version: i64, mut state: Json) -> Result<Json> {
        if self.major > 2 && version < 2 && state.is_object() {
            ["metadata", "postrender"].iter().for_each(|name| state[name] = state[name][0].clone());
        }
        Ok(state)
    }

    fn recall(&self, state: &mut Value) {
        if !is_unread(state) && !state.is_null() {
            let mut chart = chart::with_results(self.configuration(state), state);
            self.chart.recall(&mut chart);
            chart::copy_results(&chart, state);
        }
    }

    async fn read(&self, call: &Call, current: Instance) -> Result<Option<Instance>> {
        self.begin(call);
        if is_unread(&current.value) && self.context.is_unknown() {
            return Ok(Some(current));
        }
        let refresh = async {
            match is_unread(&current.value) {
                true => self.take_over(call, self.configuration(&current.value)).await,
                false => self.chart.read(call, self.to_chart(&current)).await,
            }
        };
        let limit = timeouts::Deadline::start(current.value.get("timeouts"), "read", timeouts::LONGEST);
        let late = |_| Diagnostic::error("The release was not read in time").detail(limit.advice());
        let Some(mut read) = tokio::time::timeout_at(limit.at, refresh).await.map_err(late)?? else { return Ok(None) };
        if is_unread(&current.value) && !current.value.get("chart").is_null() {
            self.chart.recognize_files(call, &mut read.value).await;
        }

        let (chart, mut release) = (&read.value, current.value);
        chart::copy_results(chart, &mut release);
        release.set("status", metadata::status(chart));
        // After an import.
        if release.get("chart").is_null() {
            ["chart", "version"].iter().for_each(|name| release.set(name, chart.get(name).clone()));
        }
        if metadata::of_state(&release).get("revision") != chart.get("revision")
            && let Ok(session) = Session::open(&self.context, call)
        {
            metadata::store(self.major, metadata::read(&session, chart).await, &mut release);
        }
        Ok(Some(Instance { value: release, private: read.private }))
    }

    async fn plan(&self, call: &Call, PlanRequest { prior, config }: PlanRequest) -> Result<Plan> {
        self.begin(call);
        let arguments = self.arguments(&config, &prior.value);
        let (mut chart_config, configured_version) = (self.configuration(&arguments), config.get("version"));
        let is_local = ["chart", "repository"].iter().any(|name| config.get(name).is_unknown())
            || matches!(Source::of(&chart_config), Source::Local(_));
        let version =
            |chart: &Value| chart::version(self.major, configured_version, prior.value.get("version"), chart, is_local);
        let mut planned = self.with_unknown_results(arguments, &prior.value);
        planned.set("version", version(&Value::Unknown));

        let stored = self.configuration(&prior.value);
        let is_changed = |name: &&str| !prior.value.is_null() && stored.get(name) != chart_config.get(name);
        let requires_replace: Vec<Path> = IDENTITY.into_iter().filter(is_changed).map(Path::attribute).collect();
        if !requires_replace.is_empty() {
            let private = if is_unread(&prior.value) { Vec::new() } else { prior.private };
            return Ok(Plan { planned: Instance { value: planned, private }, requires_replace });
        }
        if is_unread(&prior.value) {
            // As hashicorp/helm would plan it: by the arguments alone.
            let mut unchanged = stored.clone();
            if configured_version.as_text().is_none_or(|it| chart::is_same_version(it, text_of(&stored, "version"))) {
                unchanged.set("version", configured_version.clone());
            }
            unchanged.set("set_wo", chart_config.get("set_wo").clone());
            if unchanged == chart_config && text_of(&prior.value, "status") == DEPLOYED {
                return Ok(Plan { planned: prior, ..Plan::default() });
            } else if self.context.is_unknown() {
                return Ok(Plan { planned: Instance { value: planned, private: Vec::new() }, ..Plan::default() });
            }
        }

        let mut start = self.starting_point(call, &prior, &chart_config).await?;
        if configured_version.as_str().is_some_and(|it| chart::is_same_version(it, text_of(&start.value, "version"))) {
            start.value.set("version", configured_version.clone());
        }
        let reused = self.reused(call, &start.value, &chart_config).await?;
        [&mut start.value, &mut chart_config].into_iter().for_each(|chart| chart.set(values::REUSED, reused.clone()));
        let request = PlanRequest { prior: start.clone(), config: chart_config.clone() };
        let Plan { planned: chart, .. } = self.chart.plan(call, request).await?;

        if prior.value.is_null() && !start.value.is_null() {
            call.report(chart::upgraded_in_create(&start.value, &chart.value));
        }
        chart::copy_results(&chart.value, &mut planned);
        planned.set("version", version(&chart.value));
        if prior.value.is_null() || is_unread(&prior.value) {
            // Each take-over draws an id and salts of its own.
            [OWNER_ID, "yaml", "record"].iter().for_each(|name| planned.set(name, Value::Unknown));
        } else if chart.value.get("revision") == prior.value.get("revision") {
            ["manifest", "resources"].iter().for_each(|it| planned.set(it, prior.value.get(it).clone()));
            metadata::store(self.major, metadata::kept(&prior.value, &start.value, &chart_config), &mut planned);
        } else {
            metadata::store(self.major, metadata::planned(&prior.value, &start.value, &chart_config), &mut planned);
        }
        let private = chart.private.clone();
        if only_learns_digest(&prior.value, &planned) {
            return Ok(Plan { planned: Instance { value: prior.value, private }, ..Plan::default() });
        }
        if let Some(name) = release_name(&chart_config).filter(|_| !is_same_state(&prior.value, &planned)) {
            self.planned().insert(name, Change { prior: start.value, planned: chart, config: chart_config });
        }
        Ok(Plan { planned: Instance { value: planned, private }, ..Plan::default() })
    }

    async fn plan_destroy(&self, call: &Call, prior: Instance) -> Result<Vec<u8>> {
        self.begin(call);
        match self.open(call, &prior).await? {
            gone if gone.value.is_null() => Ok(Vec::new()),
            chart => self.chart.plan_destroy(call, chart).await,
        }
    }

    async fn create(&self, call: &Call, change: Change) -> Result<Instance> {
        self.write(call, change).await
    }

    async fn update(&self, call: &Call, change: Change) -> Result<Instance> {
        self.write(call, change).await
    }

    async fn delete(&self, call: &Call, Change { prior, planned, config }: Change) -> Result<()> {
        self.begin(call);
        match self.open(call, &Instance { value: prior, private: Vec::new() }).await?.value {
            Value::Null => Ok(()),
            prior => self.chart.delete(call, Change { prior, planned, config }).await,
        }
    }

    async fn import(&self, _call: &Call, target: ImportTarget) -> Result<Instance> {
        let id = match target {
            ImportTarget::Id(id) => id,
            ImportTarget::Identity(identity) => {
                format!(
                    "{}/{}",
                    identity.get("namespace").as_text().unwrap_or("default"),
                    text_of(&identity, "release_name")
                )
            }
        };
        let mut imported = takeover::imported(&id)?;
        stand_in::fill_defaults(&self.defaults, &mut imported.value);
        imported.value.set("id", imported.value.get("name").clone());
        Ok(imported)
    }
}
