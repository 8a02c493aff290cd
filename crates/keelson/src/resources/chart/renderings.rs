//! The runs of Helm for one install or upgrade: the rendering that is applied, and those that it is compared with.

use cluster::{ApiResource, Relay};
use futures_util::future::join_all;
use serde_json::json;
use tfplugin::{Diagnostic, Result, Value};

use super::crd_files::{self, CrdFiles};
use super::files::Files;
use super::helm::Helm;
use super::history::format;
use super::lookups::Lookups;
use super::origins::{self, Evidence, Lines};
use super::record::{Record, values_digest};
use super::redaction::{printable_notes, quoting_no_values};
use super::render::{Renderer, Rendering};
use super::schema::{is_set, text_of};
use super::values::{self, Values};
use super::{other_providers, own_text, pending, postrender, secrets, volatile};
use crate::decision::Phase;
use crate::live::Session;
use crate::object::Address;
use crate::object::key::Key;
use crate::resources::bundle::redaction::Origin;
use crate::resources::bundle::{Engine, Location, Placed, crds, hooks, is_helm_release};
use crate::{Json, yaml};

pub struct Renderings<'a> {
    pub engine: &'a Engine,
    pub session: &'a Session<'a>,
    pub helm: &'a Helm,
    pub files: &'a Files,
    pub crd_files: &'a CrdFiles,
    pub prior: &'a Value,
    /// `prior`, or in a replacement the predecessor's state.
    pub earlier: &'a Value,
    pub config: &'a Value,
    /// An apply must render, whatever is still to come.
    pub is_plan: bool,
    pub record: Record,
    pub revision: i64,
}

#[derive(Clone)]
pub struct Rendered {
    /// The attributes of each rendering, of which the first is to be applied.
    pub states: Vec<Value>,
    /// The members `chart` and `info.notes` of Helm's release, unless the rendering is the one in state.
    pub like: Json,
    /// Why the apply may render something else, beside random values.
    pub doubt: Option<Doubt>,
    /// The first is the rendering of an earlier install, and another may draw other values at random.
    pub reuses_random_values: bool,
}

#[derive(Clone)]
pub struct Doubt {
    pub cause: String,
    /// The further renderings show all that may differ.
    pub is_bounded: bool,
}

pub struct Outcomes {
    pub states: Vec<Value>,
    /// How many of the stand-ins the chart has accepted.
    pub succeeded: usize,
}

impl Renderings<'_> {
    fn may_wait(&self) -> bool {
        self.is_plan && self.session.phase() != Phase::Apply
    }

    fn lookups<'r>(&'r self, relay: &'r Relay) -> Lookups<'r> {
        let Renderings { engine, earlier, config, .. } = *self;
        Lookups { engine, relay, earlier, config, hides_remade: self.looks_up_what_is_remade() }
    }

    /// Whether this is the plan of a replacement, whose apply renders after it has deleted what the chart looks up.
    fn looks_up_what_is_remade(&self) -> bool {
        self.may_wait()
            && self.prior.is_null()
            && is_set(self.earlier, "complete")
            && pending::looks_up_what_is_remade(self.files)
    }

    /// `None` if the rendering depends on what the same apply will bring.
    async fn renderer<'r>(&'r self, relay: &'r Relay) -> Result<Option<Renderer<'r>>> {
        let Renderings { engine, session, helm, files, crd_files, prior, config, revision, .. } = *self;
        if self.may_wait()
            && (prior.is_null() && pending::awaits_anything(session, files)
                || pending::awaits_kinds(session, files).await)
        {
            return Ok(None);
        }
        self.lookups(relay).mark_own_objects()?;
        // Helm applies `crds/` before it renders.
        relay.announce(self.kinds_on_offer());
        let helm_version = self.record.helm_version.as_deref().unwrap_or_default();
        let is_upgrade = self.record.due.as_deref() == Some("upgrade");
        Ok(Some(Renderer {
            helm,
            helm_version,
            relay,
            sources: &engine.sources,
            crd_files,
            config,
            revision,
            is_upgrade,
            kept_crds: self.kept_crds()?,
        }))
    }

    /// Helm applies `crds/` only in an install.
    fn keeps_crds(&self) -> bool {
        is_helm_release(self.config) && self.record.due.as_deref() == Some("upgrade") && !self.prior.is_null()
    }

    fn kept_crds(&self) -> Result<Option<String>> {
        if !self.keeps_crds() {
            return Ok(None);
        }
        let stored = self.engine.sources.get(text_of(self.prior, "yaml"))?.only_crds();
        Ok(Some(stored.manifests().map(|manifest| crd_files::document(&manifest.whole())).collect()))
    }

    async fn warn_of_unapplied_crds(&self, documents: &str) {
        let (session, mut left) = (self.session, Vec::new());
        for manifest in yaml::documents(documents).unwrap_or_default().into_iter().map(|document| document.object) {
            let address = Address::of(&manifest);
            match session.briefly(Box::pin(session.find(&address))).await {
                Some(Ok(None)) => left.push((address, "it is missing, and helm_release creates it only in an install")),
                Some(Ok(Some(found))) if !crds::matches(&manifest, &found.live) => {
                    left.push((address, crds::OUT_OF_DATE))
                }
                _ => {}
            }
        }
        crds::warn_of_left_alone(session.call, &Vec::from_iter(left.iter().map(|(address, why)| (address, *why))));
    }

    /// See [`other_providers`]. It may add a rendering for a cluster that they have changed.
    async fn doubt(
        &self,
        renderer: &Renderer<'_>,
        is_own: impl Fn(&Key) -> bool,
        renderings: &mut Vec<Rendering>,
    ) -> Result<Option<Doubt>> {
        let (relay, files) = (renderer.relay, self.files);
        let unbounded = |cause: String| Ok(Some(Doubt { cause, is_bounded: false }));
        if postrender::is_used(self.config) {
            return unbounded("The post-renderer may read files that the apply writes.".to_owned());
        }
        if let Some(missing) = relay.misses().iter().map(Key::of_object).find(|key| !is_own(key)) {
            return unbounded(format!("The chart looks up {}, which the apply may create.", missing.describe()));
        }
        let mut apis = other_providers::named_apis(files);
        let found: Vec<Key> = relay.hits().iter().map(Key::of_object).filter(|key| !is_own(key)).collect();
        let Some(first) = renderings.first().filter(|_| !apis.is_empty() || !found.is_empty()) else { return Ok(None) };
        apis.extend(first.kinds.iter().cloned());
        relay.announce(apis);
        relay.filter(move |object| !found.contains(&Key::of(&Address::of(object))));
        let other = renderer.render(files.clone(), &Values::with_write_only(self.config)?).await;
        relay.announce(first.kinds.clone());
        self.lookups(relay).mark_own_objects()?;
        let cause =
            "The chart draws values at random, or asks for APIs or objects that the apply may change.".to_owned();
        match other {
            Ok(other) if other.yaml == first.yaml => Ok(None),
            Ok(other) => {
                renderings.push(other);
                Ok(Some(Doubt { cause, is_bounded: true }))
            }
            Err(_) => unbounded(cause),
        }
    }

    /// Under `create_before_destroy`, which no plan can see, `lookup` still finds what a replacement deletes. This adds
    /// the rendering for that case.
    async fn doubt_of_order(&self, renderer: &Renderer<'_>, renderings: &mut Vec<Rendering>) -> Result<Doubt> {
        let lookups = self.lookups(renderer.relay);
        Lookups { hides_remade: false, ..lookups }.mark_own_objects()?;
        let other = renderer.render(self.files.clone(), &Values::with_write_only(self.config)?).await;
        lookups.mark_own_objects()?;
        let cause = "The chart draws values at random, or looks up objects that the replacement deletes.".to_owned();
        let is_bounded = other.is_ok();
        renderings.extend(other);
        Ok(Doubt { cause, is_bounded })
    }

    fn kinds_on_offer(&self) -> Vec<ApiResource> {
        if is_set(self.config, "skip_crds") || self.keeps_crds() { Vec::new() } else { self.crd_files.kinds() }
    }

    /// An install reuses the `stored` rendering. `None` if the plan cannot know them.
    pub async fn all(&self, stored: Option<Value>) -> Result<Option<Rendered>> {
        let relay = &self.session.relay().await?;
        let Some(renderer) = self.renderer(relay).await? else { return Ok(None) };
        Ok(self.render(&renderer, stored).await?.map(|(rendered, _)| rendered))
    }

    /// Whole states, for those of `configs` that the chart accepts.
    pub async fn with_stand_ins(&self, configs: &[Value]) -> Result<Option<Outcomes>> {
        let relay = &self.session.relay().await?;
        let Some(renderer) = &self.renderer(relay).await? else { return Ok(None) };
        let one = async |config: &Value| {
            let rendering = renderer.render(self.files.clone(), &Values::with_write_only(config)?).await?;
            let mut state = config.clone();
            state.set("yaml", rendering.yaml.as_str());
            self.engine.sources.contents(&state).map(|_| rendering)
        };
        let mut accepted: Vec<(&Value, Rendering)> = Vec::new();
        for pair in configs.chunks(2) {
            let renderings = join_all(pair.iter().map(&one)).await;
            accepted.extend(pair.iter().zip(renderings).filter_map(|(config, it)| Some((config, it.ok()?))));
        }
        let Some(&(config, _)) = accepted.first() else { return Ok(None) };
        let record = self.record.clone();
        let Some((Rendered { states: first, doubt, .. }, evidence)) =
            Renderings { config, record, ..*self }.render(renderer, None).await?
        else {
            return Ok(None);
        };
        let (succeeded, named_at_random) = (
            if doubt.is_none_or(|doubt| doubt.is_bounded) { accepted.len() } else { 1 },
            first.first().map(Record::of).unwrap_or_default().named_at_random,
        );
        let mut attributes: Vec<(&Value, Value)> = first.into_iter().map(|state| (config, state)).collect();
        for (config, rendering) in accepted.into_iter().skip(1) {
            attributes.push((config, self.state_with(config, &rendering, &evidence, &named_at_random)?));
        }
        let whole = |(config, attributes): (&Value, Value)| {
            let mut state = config.clone();
            attributes.as_map().into_iter().flatten().for_each(|(name, value)| state.set(name, value.clone()));
            state
        };
        Ok(Some(Outcomes { states: attributes.into_iter().map(whole).collect(), succeeded }))
    }

    async fn render(&self, renderer: &Renderer<'_>, stored: Option<Value>) -> Result<Option<(Rendered, Evidence)>> {
        let Renderings { engine, session, files, earlier, config, .. } = *self;
        let (relay, namespace, values) =
            (renderer.relay, text_of(config, "namespace"), &Values::with_write_only(config)?);
        let is_write_only = self.record.is_write_only();
        let copies = match is_write_only {
            true => volatile::copies(files, &origins::with_other_write_only(config)?),
            false => volatile::copies(files, values),
        };
        let may_differ =
            is_write_only || !config.get(postrender::NAME).is_null() || volatile::may_differ(files, values);
        let (lookups, count) = (self.lookups(relay), if may_differ { copies.len() } else { 0 });
        let with_copies = async |count: usize| {
            let copies = copies.iter().take(count).map(|(files, values)| renderer.render(files.clone(), values));
            tokio::join!(renderer.render(files.clone(), values), join_all(copies))
        };
        let (mut first, mut others) = with_copies(count).await;
        // The values may turn off a subchart, and with it the kinds that it has offered.
        let offered = self.kinds_on_offer();
        let kinds = first.as_ref().map_or_else(|_| offered.clone(), |first| first.kinds.clone());
        if lookups.supply_lost_secrets()? || !offered.iter().all(|kind| kinds.contains(kind)) {
            relay.announce(kinds);
            (first, others) = with_copies(count).await;
        }

        let own = first.as_ref().ok().and_then(|first| engine.sources.get(&first.yaml).ok());
        let own = own.and_then(|source| source.documents(Some(namespace)).ok()).unwrap_or_default();
        let is_own = |key: &Key| own.keys().any(|own| own.is_same_object(key, false));
        if self.may_wait() && pending::awaits_objects(session, relay, is_own) {
            return Ok(None);
        }
        let is_reinstall = self.record.due.as_deref() == Some("install") && !earlier.is_null();
        let stored = stored.filter(|_| is_reinstall);
        let like = |first: &Rendering| json!({"chart": format::chart(&first.facts["chart"], files), "info": {"notes": stored.is_none().then(|| first.fact("notes"))}});
        let (like, mut renderings) = (first.as_ref().map_or(json!({}), like), Vec::new());
        let is_in_doubt = self.may_wait() && is_helm_release(config) && stored.is_none();
        if let Err(failure) = &first
            && is_in_doubt
            && self.may_render_later(renderer, failure, values).await
        {
            return Ok(None);
        }
        if stored.is_none() {
            renderings.push(first?);
            // The third copy may have drawn a number that the chart never can.
            if self.is_plan && others.iter().take(2).any(Result::is_err) {
                return Ok(None);
            }
            renderings.extend(others.into_iter().flatten());
        }
        let mut doubt = if is_in_doubt { self.doubt(renderer, is_own, &mut renderings).await? } else { None };
        // Only with `adopt` can a replacement create first, and its apply then lacks the stored rendering.
        let may_render = stored.is_none() || is_set(config, "adopt");
        if lookups.hides_remade && may_render && doubt.as_ref().is_none_or(|doubt| doubt.is_bounded) {
            doubt = Some(self.doubt_of_order(renderer, &mut renderings).await?);
        }
        if let Some(first) = renderings.first().filter(|_| self.may_wait()) {
            self.warn_of_unapplied_crds(&first.unapplied_crds).await;
        }
        let without_secrets = if is_write_only { None } else { self.without_secrets(renderer, &renderings).await };
        let mut fresh = None;
        if is_reinstall {
            lookups.hide_own_objects()?;
            // A chart that needs its own objects in order to render has no fresh install to compare with.
            if let (Ok(first), others) = with_copies(1).await {
                let second = others.into_iter().flatten().next().unwrap_or_else(|| first.clone());
                fresh = Some([first, second].map(|it| Value::object([("yaml", it.yaml.into())])));
            }
        }

        let evidence = match is_write_only {
            true => Evidence::default(),
            false => self.evidence(renderer, &renderings, &copies, without_secrets).await?,
        };
        let named_at_random = self.named_at_random(&renderings)?;
        let state = |rendering| self.state_with(config, rendering, &evidence, &named_at_random);
        let reused = stored.iter().chain(&stored).cloned().map(Ok);
        let mut states: Vec<Value> = reused.chain(renderings.iter().map(state)).collect::<Result<_>>()?;
        if let Some(fresh) = fresh {
            secrets::add_missing(engine, session, &mut states, &fresh, earlier, namespace).await?;
        }
        Ok(Some((Rendered { states, like, doubt, reuses_random_values: stored.is_some() && may_differ }, evidence)))
    }

    /// Whether a rendering that has failed may work once other providers have made their changes. If so, it says that.
    async fn may_render_later(&self, renderer: &Renderer<'_>, failure: &Diagnostic, values: &Values) -> bool {
        let has_missed = !renderer.relay.misses().is_empty();
        renderer.relay.announce([other_providers::named_apis(self.files), self.kinds_on_offer()].concat());
        let may = has_missed || renderer.template(self.files.clone(), values, false).await.is_ok();
        if may {
            let Diagnostic { summary, detail, .. } =
                quoting_no_values(failure.clone(), values, self.files, self.config);
            self.session.call.report(Diagnostic::warning(summary).detail(format!(
                "{detail}\n\nThe apply will fail here, unless something earlier in it brings what the chart needs."
            )));
        }
        may
    }

    fn lines_of(&self, rendering: &Rendering) -> Option<Lines> {
        Some(origins::lines_of(&*self.engine.sources.get(&rendering.yaml).ok()?, rendering.fact("notes")))
    }

    /// The lines that the chart gives for other values in `set_sensitive`, if it accepts those.
    async fn without_secrets(&self, renderer: &Renderer<'_>, renderings: &[Rendering]) -> Option<Lines> {
        let config = origins::with_other_secrets(self.config).filter(|_| !renderings.is_empty())?;
        self.lines_of(&renderer.render(self.files.clone(), &Values::of(&config).ok()?).await.ok()?)
    }

    /// After this, `lookup` finds nothing.
    async fn evidence(
        &self,
        renderer: &Renderer<'_>,
        renderings: &[Rendering],
        copies: &[(Files, Values)],
        without_secrets: Option<Lines>,
    ) -> Result<Evidence> {
        let Renderings { engine, files, prior, config, .. } = *self;
        let mut public = own_text::lines(files, config);
        // The copy, so that no random value makes a line public in one plan and not in the next.
        if let Some((copy, _)) = copies.first().filter(|_| !renderings.is_empty()) {
            renderer.relay.filter(|_| false);
            let by_default = renderer.template(copy.clone(), &Values::of(&Value::Null)?, false).await;
            public.extend(by_default.ok().and_then(|rendering| self.lines_of(&rendering)).into_iter().flatten());
        }
        if let Some(rendering) = renderings.first() {
            public.extend(engine.sources.get(&rendering.yaml)?.only_crds().lines().iter().cloned());
        }
        let is_in_doubt =
            origins::has_secrets(config) && without_secrets.is_none() || values::reuses(config, values::WAS_SENSITIVE);
        Ok(Evidence {
            public,
            without_secrets,
            otherwise: if is_in_doubt { Origin::MaybeSensitive } else { Origin::User },
            earlier: origins::rendered(prior, &*engine.sources.get(text_of(prior, "yaml"))?).origins,
        })
    }

    /// The numbers of the hooks whose names differ between the renderings.
    fn named_at_random(&self, renderings: &[Rendering]) -> Result<Vec<usize>> {
        let sources = renderings.iter().map(|it| self.engine.sources.get(&it.yaml)).collect::<Result<Vec<_>>>()?;
        let mut numbers = Vec::new();
        for (index, (manifest, location)) in sources.first().map_or(&[][..], |first| first.placed()).iter().enumerate()
        {
            let name = Address::of(manifest.outline()).name;
            let differs = |(other, _): &Placed| Address::of(other.outline()).name != name;
            if let Location::Template { number, .. } = location
                && !hooks::events(manifest.outline()).is_empty()
                && sources.iter().any(|source| source.placed().get(index).is_some_and(differs))
            {
                numbers.push(*number);
            }
        }
        Ok(numbers)
    }

    fn state_with(
        &self,
        config: &Value,
        rendering: &Rendering,
        evidence: &Evidence,
        named_at_random: &[usize],
    ) -> Result<Value> {
        let source = self.engine.sources.get(&rendering.yaml)?;
        let mut state = Value::object([
            ("yaml", self.engine.sources.to_store(&rendering.yaml).into()),
            ("revision", self.revision.into()),
            ("chart_version", rendering.fact("version").into()),
            ("app_version", rendering.fact("appVersion").into()),
        ]);
        let (values, named_at_random) = (values_digest(&Values::of(config)?.merged), named_at_random.to_vec());
        let mut record = Record { values, named_at_random, ..self.record.clone() };
        let notes = printable_notes(self.engine, rendering.fact("notes"), &rendering.yaml, config);
        evidence.note(&mut record, &source, &notes);
        record.store(&mut state);
        Ok(state)
    }
}
