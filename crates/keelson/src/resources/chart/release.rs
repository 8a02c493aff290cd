//! Finds out whether a configuration asks for the release that state has, and renders it if not.

use cluster::Relay;
use tfplugin::{Call, Diagnostic, Result, Value};

use super::files::Files;
use super::helm::Helm;
use super::record::{Record, values_digest};
use super::redaction::{printable_notes, quoting_no_values};
use super::render::{Renderer, Rendering, kinds_on_offer};
use super::schema::text;
use super::source::{self, Source};
use super::values::{self, Values};
use super::{pending, secrets, takeover, volatile};
use crate::catalog::lifecycle::{CRD, NAMESPACE};
use crate::decision::Phase;
use crate::live::Session;
use crate::manifest::content;
use crate::object::Address;
use crate::object::key::Key;
use crate::object::secret::is_secret;
use crate::resources::bundle::{Engine, marks};

/// The attributes that come from a rendering, beside `version`.
pub const RENDERED: [&str; 6] = ["yaml", "record", "notes", "revision", "chart_version", "app_version"];

#[derive(Clone)]
pub enum Release {
    Unknown,
    /// The one in state, with this record.
    Same(Record),
    /// The attributes from each of two renderings. The first is applied.
    New(Box<[Value; 2]>),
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

pub fn flag(chart: &Value, name: &str) -> bool {
    chart.get(name).as_bool() == Some(true)
}

impl Request<'_> {
    pub async fn release(&self) -> Result<Release> {
        tokio::select! {
            release = Box::pin(self.decide()) => release,
            () = self.call.stopped() => Err(Diagnostic::error("Interrupted")),
        }
    }

    async fn decide(&self) -> Result<Release> {
        let Request { engine, call, prior, config, is_plan, .. } = *self;
        let is_known = |name: &&str| config.get(name).is_wholly_known();
        let inputs = ["name", "namespace", "skip_crds", "chart", "repository", "version"];
        if !inputs.iter().chain(&values::ARGUMENTS).all(is_known) {
            return Ok(Release::Unknown);
        }
        let (values, record, source) = (Values::of(config)?, Record::of(prior), Source::of(config));
        let has_same_values = record.values == values_digest(&values.merged)
            && (self.renders_values_like(prior) || !record.outlines.is_empty());
        let is_unchanged = has_same_values && self.has_source_of(prior);
        if is_unchanged && !matches!(source, Source::Local(_)) {
            return Ok(Release::Same(record));
        }
        let is_reachable = source::ARGUMENTS.iter().all(is_known) && !engine.context.is_unknown();
        if !is_reachable && !matches!(source, Source::Local(_)) {
            return Ok(Release::Unknown);
        }

        let helm = Helm::new(&engine.context)?;
        let files = match source.fetch(&helm, config, self.version()).await {
            Ok(files) => files,
            // A destroy makes an ordinary plan first.
            Err(error) if is_unchanged => {
                call.report(Diagnostic::warning(error.summary).detail(error.detail + " The release stays as it is."));
                return Ok(Release::Same(record));
            }
            Err(error) => return Err(error),
        };
        let digest = Some(files.digest());
        let is_taken_over = !record.outlines.is_empty() && record.outlines.contains(&takeover::outline_of(&files));
        let is_local = matches!(source, Source::Local(_));
        let is_as_rendered =
            async || is_taken_over && !(is_local && self.has_left_record(&helm, &files, &values).await);
        if has_same_values && (record.files == digest || is_as_rendered().await) {
            return Ok(Release::Same(Record { files: digest, outlines: Vec::new(), ..record }));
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
        let is_install = prior.is_null() || record.due.as_deref() == Some("install");
        let due = Some(if is_install { "install" } else { "upgrade" }.to_owned());
        let record = Record {
            values: values_digest(&values.merged),
            files: digest,
            due,
            outlines: Vec::new(),
            marked: true,
            ..record
        };
        let revision = if is_install { 1 } else { prior.get("revision").as_int().unwrap_or(1).saturating_add(1) };
        self.render(&session, &helm, files, &values, &record, revision)
            .await
            .map_err(|error| quoting_no_values(error, &values))
    }

    /// Helm's record lacks a chart's subcharts, so only a rendering shows whether local files have been edited since.
    async fn has_left_record(&self, helm: &Helm, files: &Files, values: &Values) -> bool {
        let Request { engine, call, prior, config, .. } = *self;
        let compare = async {
            let (session, revision) =
                (Session::open(&engine.context, call)?, prior.get("revision").as_int().unwrap_or(1));
            let request = Request { is_plan: false, ..*self };
            let rendered = request.render(&session, helm, files.clone(), values, &Record::default(), revision).await?;
            let Release::New(renderings) = rendered else { return Ok(false) };
            let manifests = |chart| secrets::manifests(engine, chart, text(config, "namespace"));
            let (first, second) = (manifests(&renderings[0])?, manifests(&renderings[1])?);
            Result::<bool>::Ok(takeover::differs_from_record(&first, &second, &manifests(prior)?))
        };
        compare.await.unwrap_or(false)
    }

    /// What to ask the repository for. A version that was resolved once stays, even if the chart moves to a mirror.
    fn version(&self) -> Option<&str> {
        let Request { earlier: prior, config, .. } = *self;
        let is_same_chart = text(prior, "chart").rsplit('/').next() == text(config, "chart").rsplit('/').next();
        let is_resolved = is_same_chart && ["", text(prior, "version")].contains(&text(config, "version"));
        prior.get("chart_version").as_text().filter(|_| is_resolved).or(config.get("version").as_text())
    }

    async fn render(
        &self,
        session: &Session<'_>,
        helm: &Helm,
        files: Files,
        values: &Values,
        record: &Record,
        revision: i64,
    ) -> Result<Release> {
        let Request { engine, call, prior, earlier, config, is_plan } = *self;
        let may_wait = is_plan && engine.context.phase(call) != Phase::Apply;
        let (major_version, relay) = (helm.major_version().await?, &session.relay().await?);
        if may_wait
            && (prior.is_null() && pending::awaits_anything(session, &files)
                || prior.is_null() && flag(earlier, "complete") && pending::looks_up_what_is_remade(&files)
                || pending::awaits_kinds(session, &files).await)
        {
            return Ok(Release::Unknown);
        }
        let (name, namespace, skip_crds) = (text(config, "name"), text(config, "namespace"), flag(config, "skip_crds"));
        let renderer = Renderer { helm, major_version, relay, name, namespace, revision, skip_crds };
        let (later_files, mut later_values) = (volatile::postpone(&files), values.clone());
        volatile::postpone_values(&mut later_values.merged);
        let twice = async |kinds| {
            // Helm applies `crds/` before it renders.
            relay.announce(kinds);
            tokio::join!(renderer.render(files.clone(), values), renderer.render(later_files.clone(), &later_values))
        };
        self.mark_own_objects(relay)?;
        let offered = if skip_crds { Vec::new() } else { kinds_on_offer(&files) };
        let (mut first, mut second) = twice(offered.clone()).await;
        let kinds = first.as_ref().map_or_else(|_| offered.clone(), |first| first.kinds.clone());
        if self.supply_lost_secrets(relay)? || !offered.iter().all(|kind| kinds.contains(kind)) {
            (first, second) = twice(kinds.clone()).await;
        }

        let [first, second] =
            [first, second].map(|rendering| rendering.map(|it| self.state_with(it, record, revision)));
        let own = first.as_ref().ok().and_then(|state| engine.sources.get(text(state, "yaml")).ok());
        let own = own.and_then(|source| source.documents(Some(namespace)).ok()).unwrap_or_default();
        let is_own = |key: &Key| own.keys().any(|own| own.is_same_object(key, false));
        if may_wait && pending::awaits_objects(session, relay, is_own) {
            return Ok(Release::Unknown);
        }
        let is_reinstall = record.due.as_deref() == Some("install") && !earlier.is_null();
        let mut renderings = match self.stored_rendering(record).filter(|_| is_reinstall) {
            Some(stored) => [stored.clone(), stored],
            None => match (first?, second) {
                (first, Ok(second)) => [first, second],
                (_, Err(_)) if is_plan => return Ok(Release::Unknown),
                (first, Err(_)) => [first.clone(), first],
            },
        };
        if is_reinstall {
            self.hide_own_objects(relay)?;
            // A chart that needs its own objects in order to render has no fresh install to compare with.
            if let (Ok(first), second) = twice(kinds).await {
                let fresh = [first.clone(), second.unwrap_or(first)].map(|it| self.state_with(it, record, revision));
                secrets::add_missing(engine, session, &mut renderings, &fresh, earlier, namespace).await?;
            }
        }
        Ok(Release::New(Box::new(renderings)))
    }

    /// What an earlier install of the same chart and values has rendered. Its passwords may be in use.
    fn stored_rendering(&self, record: &Record) -> Option<Value> {
        let (earlier, stored) = (self.earlier, Record::of(self.earlier));
        let is_same = stored.values == record.values
            // With no digest, the release was taken over from Helm, and has stayed on that version of a remote chart.
            && stored.files.as_ref().map_or_else(|| self.has_source_of(earlier), |files| Some(files) == record.files.as_ref())
            && self.renders_values_like(earlier);
        let mut rendering = is_same.then(|| Value::object(RENDERED.map(|name| (name, earlier.get(name).clone()))))?;
        rendering.set("revision", 1_i64);
        record.store(&mut rendering);
        Some(rendering)
    }

    /// Whether equal values give the same rendering as in `state`. Moving 1000000 from `values` to `set` is how users
    /// stop Helm from printing it as 1e+06.
    fn renders_values_like(&self, state: &Value) -> bool {
        let integers = |chart| Values::of(chart).ok().map(|values| values.large_integers());
        flag(state, "skip_crds") == flag(self.config, "skip_crds") && integers(state) == integers(self.config)
    }

    fn has_source_of(&self, state: &Value) -> bool {
        ["chart", "repository"].iter().all(|name| text(state, name) == text(self.config, name))
            && ["", text(state, "version"), text(state, "chart_version")].contains(&text(self.config, "version"))
    }

    /// A chart that takes its own object for another's drops it. So `lookup` finds Helm's label and annotations even on
    /// those that were written without them.
    fn mark_own_objects(&self, relay: &Relay) -> Result<()> {
        let mut own = self.engine.sources.documents(self.earlier)?;
        own.retain(|_, document| !document.is_from_crds());
        let (own, marks): (Vec<Key>, _) = (own.into_keys().collect(), marks::of(self.config));
        relay.filter(move |object| {
            let key = Key::of(&Address::of(object));
            if own.iter().any(|own| own.is_same_object(&key, key.namespace.is_none())) {
                marks::put_on(object, &marks);
            }
            true
        });
        Ok(())
    }

    /// Makes `lookup` find what it would before a first install, which comes after the namespace and `crds/`.
    fn hide_own_objects(&self, relay: &Relay) -> Result<()> {
        let own = secrets::manifests(self.engine, self.earlier, text(self.config, "namespace"))?.into_iter();
        let own: Vec<Key> =
            own.map(|(key, _)| key).filter(|key| ![CRD, NAMESPACE].contains(&key.group_kind())).collect();
        relay.filter(move |object| {
            let key = Key::of(&Address::of(object));
            !own.iter().any(|own| own.is_same_object(&key, key.namespace.is_none()))
        });
        Ok(())
    }

    /// A Secret that someone has deleted is drift to be repaired, and no reason to draw another password.
    fn supply_lost_secrets(&self, relay: &Relay) -> Result<bool> {
        let manifests = secrets::manifests(self.engine, self.earlier, text(self.config, "namespace"))?;
        let mut has_supplied = false;
        for object in relay.misses() {
            if let Some((_, secret)) =
                manifests.iter().find(|(key, it)| *key == Key::of_object(&object) && is_secret(it))
            {
                relay.supply(&object, content::body(content::of(secret), &object));
                has_supplied = true;
            }
        }
        Ok(has_supplied)
    }

    fn state_with(&self, Rendering { yaml, facts, .. }: Rendering, record: &Record, revision: i64) -> Value {
        let fact = |name: &str| facts[name].as_str().unwrap_or_default();
        let mut state = Value::object([
            ("notes", printable_notes(self.engine, fact("notes"), &yaml, self.config).into()),
            ("yaml", yaml.into()),
            ("revision", revision.into()),
            ("chart_version", fact("version").into()),
            ("app_version", fact("appVersion").into()),
        ]);
        record.store(&mut state);
        state
    }
}
