//! Finds out whether a configuration asks for the release that state has, and renders it if not.

use tfplugin::{Call, Diagnostic, Result, Value};

use super::crd_files::CrdFiles;
use super::files::Files;
use super::helm::{Helm, unwritable};
use super::history::revisions;
use super::record::{Record, values_digest};
use super::redaction::quoting_no_values;
use super::renderings::{Rendered, Renderings};
use super::schema::{is_exact_version, is_set, text_of};
use super::source::{self, Source};
use super::stand_ins::{self, StandIns};
use super::values::{self, Values};
use super::view::{View, show_record};
use super::{dependencies, origins, past_secrets, postrender, secrets, takeover, write_only};
use crate::live::Session;
use crate::resources::bundle::{Engine, TIMEOUT};
use crate::timeouts::Deadline;

/// The attributes that come from a rendering, beside `version` and those that print a part of `record`.
pub const RENDERED: [&str; 5] = ["yaml", "record", "revision", "chart_version", "app_version"];

#[derive(Clone)]
pub enum Release {
    Unknown,
    /// The one in state, with this record.
    Same(Box<Record>),
    /// The first rendering is applied, and the others show what a plan cannot know.
    New(Rendered),
    /// Values are unknown. These are whole states, each with stand-ins for them.
    Expected {
        outcomes: Vec<Value>,
        /// Whether the real one will have all that they agree on.
        are_complete: bool,
    },
}

impl Release {
    /// The state that a configuration asks for, and then as each further rendering has it.
    pub fn states(&self, prior: &Value, config: &Value) -> (Value, Vec<Value>) {
        let unknown = || with_rendering(config, &Value::Unknown);
        match self {
            Release::Unknown | Release::Expected { .. } => (unknown(), Vec::new()),
            Release::New(rendered) => {
                let mut states = rendered.states.iter().map(|rendering| with_rendering(config, rendering));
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
}

/// `chart` with the attributes that come from a rendering, and no write-only values.
pub fn with_rendering(chart: &Value, rendering: &Value) -> Value {
    let mut chart = chart.clone();
    RENDERED.iter().for_each(|name| chart.set(name, rendering.get(name).clone()));
    write_only::ARGUMENTS.iter().for_each(|(name, _)| chart.set(name, Value::Null));
    if chart.get("version").is_null() {
        chart.set("version", rendering.get("chart_version").clone());
    }
    show_record(&mut chart);
    chart
}

pub struct Request<'a> {
    pub engine: &'a Engine,
    pub call: &'a Call,
    pub prior: &'a Value,
    /// `prior`, or in a replacement the predecessor's state.
    pub earlier: &'a Value,
    /// With its defaults.
    pub config: &'a Value,
    /// An apply cannot answer [`Release::Unknown`].
    pub is_plan: bool,
}

impl Request<'_> {
    pub async fn release(&self) -> Result<Release> {
        let operation = if self.prior.is_null() { "create" } else { "update" };
        let deadline = Deadline::outside_steps(self.config.get("timeouts").at(0), operation, TIMEOUT);
        tokio::select! {
            () = tokio::time::sleep_until(deadline.at) => {
                Err(Diagnostic::error("The chart was not fetched and rendered in time").detail(deadline.advice()))
            }
            release = Box::pin(self.decide()) => release,
            () = self.call.stopped() => Err(Diagnostic::error("Interrupted")),
        }
    }

    async fn decide(&self) -> Result<Release> {
        let Request { engine, call, prior, config, is_plan, .. } = *self;
        let is_known = |name: &&str| config.get(name).is_wholly_known();
        let inputs =
            ["name", "namespace", "skip_crds", "chart", "repository", "version", "dependency_update", postrender::NAME];
        let revisions = write_only::ARGUMENTS.map(|(_, revision)| revision);
        let of_helm_release = [values::REUSED, "render_subchart_notes", "force_update", "recreate_pods"];
        if !inputs.iter().chain(&revisions).chain(&of_helm_release).all(is_known) {
            return Ok(Release::Unknown);
        }
        let is_reachable = source::ARGUMENTS.iter().all(is_known)
            && !engine.context.is_unknown()
            && engine.context.helm().registries.is_wholly_known();
        let is_write_only = write_only::is_used(config);
        if !values::ARGUMENTS.iter().all(is_known) {
            let expected = if is_reachable && !is_write_only { Box::pin(self.expected()).await } else { None };
            return Ok(expected.unwrap_or(Release::Unknown));
        }
        let (values, mut record, source) = (Values::of(config)?, Record::of(prior), Source::of(config));
        origins::reconsider(&mut record, prior, config);
        past_secrets::remember(&mut record, self.earlier, config);
        let has_same_values = record.values == values_digest(&values.merged)
            && (self.renders_values_like(prior) || !record.outlines.is_empty() && !is_write_only)
            && record.is_write_only() == is_write_only
            && (!record.has_reused_defaults || self.reused_defaults().is_some())
            && self.can_use_stored_rendering()?;
        let is_unchanged = has_same_values && self.has_source_of(prior);
        if is_unchanged && !matches!(source, Source::Local(_)) {
            return Ok(Release::Same(record.into()));
        }
        if !is_reachable && !matches!(source, Source::Local(_)) {
            return Ok(Release::Unknown);
        }

        let helm = Helm::new(&engine.context)?;
        let mut files = match source.fetch(&helm, config, self.version()).await {
            Ok(files) => files,
            // A destroy makes an ordinary plan first.
            Err(error) if is_unchanged => {
                call.report(Diagnostic::warning(error.summary).detail(error.detail + " The release stays as it is."));
                return Ok(Release::Same(record.into()));
            }
            Err(error) => return Err(error),
        };
        let digest = Some(files.digest());
        let is_taken_over = !record.outlines.is_empty() && record.outlines.contains(&takeover::outline_of(&files));
        let is_local = matches!(source, Source::Local(_));
        // A rendering with today's write-only values would differ whether or not the files do.
        let is_comparable = is_local && !is_write_only;
        let is_as_rendered = async || is_taken_over && !(is_comparable && self.has_left_record(&helm, &files).await);
        if has_same_values && (record.files == digest || is_as_rendered().await) {
            return Ok(Release::Same(Record { files: digest, outlines: Vec::new(), ..record }.into()));
        }

        let needed = write_only::ARGUMENTS.map(|(argument, _)| argument).into_iter().chain(["patch", "exclude"]);
        if is_write_only && !needed.into_iter().all(|name| is_known(&name)) {
            return Ok(Release::Unknown);
        }
        let connect = async {
            let session = Session::open(&engine.context, call)?;
            session.version().await.map(|_| session)
        };
        let session = match connect.await {
            Ok(session) => session,
            Err(_) if is_plan => return Ok(Release::Unknown),
            Err(error) => return Err(error),
        };
        let (record, revision) = self.next_record(&record, digest, helm.version().await?);
        let record = Record { values: values_digest(&values.merged), ..record };
        let (stored, crd_files) = (self.stored_rendering(&record), self.complete(&helm, &mut files).await?);
        let values = Values::with_write_only(config)?;
        let rendered = async {
            if is_set(config, "lint") {
                files.write(&helm.path("chart")).map_err(unwritable)?;
                helm.lint(&helm.path("chart"), &values.document()).await?;
            }
            self.renderings(&session, &helm, (&files, &crd_files), record, revision).all(stored).await
        };
        let rendered = rendered.await;
        let rendered = rendered.map_err(|error| quoting_no_values(error, &values, &files, config))?;
        Ok(rendered.map_or(Release::Unknown, Release::New))
    }

    /// Adds the dependencies that have to be downloaded, and reads the `crds/` of all.
    async fn complete(&self, helm: &Helm, files: &mut Files) -> Result<CrdFiles> {
        if is_set(self.config, "dependency_update") {
            dependencies::add_remote(helm, files).await?;
        }
        if let Some(defaults) = self.reused_defaults() {
            files.0.insert("values.yaml".to_owned(), defaults.into());
        }
        Ok(CrdFiles::of(files))
    }

    fn reused_defaults(&self) -> Option<&str> {
        self.config.get(values::REUSED).get("defaults").as_str()
    }

    /// False if the apply needs text that `yaml` in state no longer has.
    fn can_use_stored_rendering(&self) -> Result<bool> {
        let Request { engine, prior, config, .. } = *self;
        let are_same = |names: &[&str]| names.iter().all(|name| prior.get(name) == config.get(name));
        if !engine.sources.get(text_of(prior, "yaml"))?.is_patched {
            return Ok(true);
        }
        let (record, is_patched_alike) = (Record::of(prior), are_same(&["patch", "exclude"]));
        if !record.is_write_only() {
            return Ok(is_patched_alike);
        }
        let has_nothing_to_write =
            is_set(prior, "complete") && record.due.is_none() && !View(engine).has_drift(prior)?;
        Ok(is_patched_alike
            && has_nothing_to_write
            && are_same(&["field_manager", "ignore_fields", "sensitive_fields"]))
    }

    /// Helm's record lacks a chart's subcharts, so only a rendering shows whether local files have been edited since.
    async fn has_left_record(&self, helm: &Helm, files: &Files) -> bool {
        let Request { engine, call, prior, config, .. } = *self;
        let compare = async {
            let (session, revision) =
                (Session::open(&engine.context, call)?, prior.get("revision").as_int().unwrap_or(1));
            let (due, helm_version) = ((revision > 1).then(|| "upgrade".to_owned()), Some(helm.version().await?));
            let (record, mut files) = (Record { due, helm_version, ..Record::default() }, files.clone());
            let crd_files = self.complete(helm, &mut files).await?;
            let renderings = self.renderings(&session, helm, (&files, &crd_files), record, revision);
            let rendered = Renderings { is_plan: false, ..renderings }.all(None).await?;
            let states = rendered.map(|rendered| rendered.states).unwrap_or_default();
            let manifests = |chart| secrets::manifests(engine, chart, text_of(config, "namespace"));
            let all = states.iter().map(manifests).collect::<Result<Vec<_>>>()?;
            let Some((first, others)) = all.split_first() else { return Ok(false) };
            let recorded = manifests(prior)?;
            Result::<bool>::Ok(takeover::differs_from_record(first, others, &recorded))
        };
        compare.await.unwrap_or(false)
    }

    /// What to ask the repository for. A version that was resolved once stays, even if the chart moves to a mirror.
    fn version(&self) -> Option<&str> {
        let Request { earlier: prior, config, .. } = *self;
        let is_same_chart = text_of(prior, "chart").rsplit('/').next() == text_of(config, "chart").rsplit('/').next();
        let is_resolved = is_same_chart && ["", text_of(prior, "version")].contains(&text_of(config, "version"));
        // A registry knows a chart by its tag, which need not be spelled as the chart's own version.
        let is_exact = is_exact_version(text_of(config, "version"));
        prior.get("chart_version").as_text().filter(|_| is_resolved && !is_exact).or(config.get("version").as_text())
    }

    /// With stand-ins for the values that are unknown. Whatever fails is left to the apply, which has the real ones.
    async fn expected(&self) -> Option<Release> {
        let Request { engine, call, prior, config, .. } = *self;
        let (source, session) = (Source::of(config), Session::open(&engine.context, call).ok()?);
        let helm = Helm::new(&engine.context).ok()?;
        let mut files = source.fetch(&helm, config, self.version()).await.ok()?;
        let digest = files.digest();
        let crd_files = self.complete(&helm, &mut files).await.ok()?;
        let StandIns { configs, mut are_complete } = stand_ins::of(config, prior, &files);
        let (record, revision) = self.next_record(&Record::of(prior), Some(digest.clone()), helm.version().await.ok()?);
        let renderings = self.renderings(&session, &helm, (&files, &crd_files), record, revision);
        let mut outcomes = renderings.with_stand_ins(&configs).await.ok()??;
        // Of one outcome, nothing tells which lines depend on the value.
        are_complete &= outcomes.succeeded > 2;

        // The values may turn out to be those in state, and then there is no upgrade.
        let stored = Record::of(prior);
        let has_same_files = stored.files.as_ref().map_or(self.has_source_of(prior), |it| *it == digest);
        let is_as_stored =
            |config: &Value| Values::of(config).is_ok_and(|it| values_digest(&it.merged) == stored.values);
        if has_same_files && are_complete && configs.iter().any(is_as_stored) {
            outcomes.states.push(prior.clone());
        }
        Some(Release::Expected { outcomes: outcomes.states, are_complete })
    }

    /// The record and the revision of a new rendering, but for its values.
    fn next_record(&self, stored: &Record, files: Option<String>, helm_version: String) -> (Record, i64) {
        let is_install = self.prior.is_null() || stored.due.as_deref() == Some("install");
        let salt = match write_only::is_used(self.config) {
            true => stored.any_salt().map_or_else(write_only::new_salt, str::to_owned),
            false => String::new(),
        };
        let due = Some(if is_install { "install" } else { "upgrade" }.to_owned());
        let helm_version = Some(helm_version);
        let mut record =
            Record { files, due, outlines: Vec::new(), marked: true, helm_version, salt, ..stored.clone() };
        past_secrets::remember(&mut record, self.earlier, self.config);
        (Record { has_reused_defaults: self.reused_defaults().is_some(), ..record }, revisions::next(self.prior))
    }

    fn renderings<'r>(
        &'r self,
        session: &'r Session<'r>,
        helm: &'r Helm,
        (files, crd_files): (&'r Files, &'r CrdFiles),
        record: Record,
        revision: i64,
    ) -> Renderings<'r> {
        let Request { engine, prior, earlier, config, is_plan, .. } = *self;
        Renderings { engine, session, helm, files, crd_files, prior, earlier, config, is_plan, record, revision }
    }

    /// What an earlier install of the same chart and values has rendered. Its passwords may be in use.
    fn stored_rendering(&self, record: &Record) -> Option<Value> {
        let (earlier, stored) = (self.earlier, Record::of(self.earlier));
        let is_same = stored.values == record.values
            // With no digest, the release was taken over from Helm, and has stayed on that version of a remote chart.
            && stored.files.as_ref().map_or_else(|| self.has_source_of(earlier), |files| Some(files) == record.files.as_ref())
            && self.renders_values_like(earlier)
            && !self.engine.sources.get(text_of(earlier, "yaml")).is_ok_and(|source| source.is_patched);
        let mut rendering = is_same.then(|| Value::object(RENDERED.map(|name| (name, earlier.get(name).clone()))))?;
        rendering.set("revision", revisions::next(self.prior));
        let Record { origins, notes, notes_origins, named_at_random, helm_version, .. } = stored;
        let mut record = Record { origins, notes, notes_origins, named_at_random, helm_version, ..record.clone() };
        origins::reconsider(&mut record, earlier, self.config);
        record.store(&mut rendering);
        Some(rendering)
    }

    /// Whether equal values give the same rendering as in `state`. Moving 1000000 from `values` to `set` is how users
    /// stop Helm from printing it as 1e+06.
    fn renders_values_like(&self, state: &Value) -> bool {
        let integers = |chart| Values::of(chart).ok().map(|values| values.large_integers());
        let others = write_only::ARGUMENTS.map(|(_, revision)| revision).into_iter().chain([postrender::NAME]);
        is_set(state, "skip_crds") == is_set(self.config, "skip_crds")
            && integers(state) == integers(self.config)
            && others.into_iter().all(|name| state.get(name) == self.config.get(name))
    }

    fn has_source_of(&self, state: &Value) -> bool {
        ["chart", "repository"].iter().all(|name| text_of(state, name) == text_of(self.config, name))
            && ["", text_of(state, "version"), text_of(state, "chart_version")]
                .contains(&text_of(self.config, "version"))
    }
}
