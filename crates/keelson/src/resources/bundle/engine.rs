//! The life cycle of a set of objects, for any resource whose state has a bundle's attributes.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tfplugin::{Call, Change, Diagnostic, Instance, Path, Plan, PlanRequest, Result, Value};

use super::apply::Apply;
use super::documents::Documents;
use super::first_install::{self, Begun, FirstInstall};
use super::handover::Handover;
use super::helm_options::HelmOptions;
use super::inventory::{self, BundlePrivate, Inventory, InventoryEntry, Replacement};
use super::leaving::Leaving;
use super::preview::Preview;
use super::redaction::VALUES_SHOWN;
use super::refresh::refresh;
use super::remove::Removal;
use super::report::{self, Report};
use super::resource_type::{ResourceType, is_helm_release};
use super::sources::{Contents, Sources};
use super::{
    added_objects, addresses, annotations, crds, customize, dry_run, hooks, ignored, plan, summary, upgrade, waits,
};
use crate::arguments::manager;
use crate::arguments::patterns::{self, SENSITIVE_FIELDS};
use crate::catalog::{checks, lifecycle};
use crate::decision::{Phase, Policy};
use crate::live::apply::{KIND_TIMEOUT, Objects};
use crate::live::{By, Context, Planner, SHOW_VALUES, Session};
use crate::object::group_kind;
use crate::object::key::Key;
use crate::ownership::Manager;
use crate::timeouts::{self, Deadline, minutes};

pub const TIMEOUT: Duration = minutes(10);

/// The order of an apply.
#[async_trait]
pub trait ApplySteps: Sync {
    /// `Err` means that nothing was written. Later failures go to the call.
    async fn run(&self, apply: Apply<'_>, inventory: &mut Inventory) -> Result<()>;
}

pub struct Engine {
    pub context: Arc<Context>,
    pub sources: Sources,
    handover: Handover,
    /// The objects of the incomplete bundles in state.
    unfinished: Handover,
    begun: Begun,
}

fn is_set(bundle: &Value, flag: &str) -> bool {
    bundle.get(flag).as_bool() == Some(true)
}

/// Whether all is known of the documents but for their namespace.
fn is_described(bundle: &Value) -> bool {
    bundle.get("yaml").as_str().is_some() && customize::is_known(bundle)
}

fn id(bundle: &Value) -> &str {
    bundle.get("id").as_str().unwrap_or_default()
}

fn objects<'a>(session: &'a Session<'a>, manager: &'a Manager) -> Objects<'a> {
    Objects { session, manager, computed: &[] }
}

/// Lets `manager` take the fields that were written under the name that `prior` has.
fn note_manager(inventory: &mut Inventory, prior: &Value) {
    let earlier = manager(prior).name;
    for entry in inventory.values_mut().filter(|entry| !entry.private_state.predecessors.contains(&earlier)) {
        entry.private_state.predecessors.push(earlier.clone());
    }
}

impl Engine {
    pub fn new(context: Arc<Context>, sources: Sources) -> Engine {
        let (handover, unfinished) = Default::default();
        Engine { context, sources, handover, unfinished, begun: Begun::default() }
    }

    fn inventory(&self, state: &Value, private: &BundlePrivate) -> Result<Inventory> {
        inventory::load(state, private, &self.sources.documents(state)?)
    }

    /// `None` until apply, if that is when the documents, or what is printed of them, is known.
    pub fn configured(&self, config: &Value) -> Result<Option<Contents>> {
        if !is_described(config) {
            return Ok(None);
        }
        let needed = ["namespace", SENSITIVE_FIELDS, SHOW_VALUES, "disable_webhooks"];
        match needed.iter().all(|name| config.get(name).is_wholly_known()) {
            true => self.sources.contents(config).map(Some),
            false => self.sources.customized(config).map(|_| None),
        }
    }

    /// Notes in a configuration or a state whether `show_values` is in force.
    pub fn settle_show_values(&self, bundle: &mut Value) {
        let is_known = !bundle.get(SHOW_VALUES).is_unknown();
        bundle.set(VALUES_SHOWN, if is_known { self.context.shows_values(bundle).into() } else { Value::Unknown });
    }

    /// Sets the attributes that follow from the documents alone.
    pub fn describe(&self, state: &mut Value) -> Result<()> {
        let contents = self.sources.contents(state)?;
        report::describe(state, self.sources.resource_type, &contents);
        Ok(())
    }

    /// What a plan from `prior` to `contents` would report, with no word to the cluster or to other resources.
    pub fn report(&self, prior: &Instance, contents: &Contents, planned: &mut Value) -> Result<bool> {
        let stored = if prior.value.is_null() { Contents::default() } else { self.sources.contents(&prior.value)? };
        let mut inventory = inventory::load(&prior.value, &BundlePrivate::open(&prior.private)?, &stored.documents)?;
        crds::forget_unwritten(&mut inventory, &contents.documents);
        let report = Report {
            resource_type: self.sources.resource_type,
            prior: &prior.value,
            inventory: &inventory,
            prior_hooks: &stored.hooks,
            contents,
            recreated: &plan::maybe_recreated(&inventory, &contents.documents),
        };
        Ok(report.write(planned))
    }

    async fn plan_update(
        &self,
        call: &Call,
        stored: &Instance,
        private: &mut BundlePrivate,
        planned: &mut Value,
    ) -> Result<()> {
        let prior = &stored.value;
        let (before, contents) = (self.sources.contents(prior)?, self.configured(planned)?);
        let mut inventory = inventory::load(prior, private, &before.documents)?;
        contents.iter().for_each(|contents| crds::forget_unwritten(&mut inventory, &contents.documents));
        planned.set("id", prior.get("id").clone());
        if let (Some(old), Some(new)) = (prior.get("yaml").as_str(), planned.get("yaml").as_str())
            && old != new
            && self.sources.get(old)?.means_the_same(&*self.sources.get(new)?)
        {
            planned.set("yaml", old);
        }
        let (session, planner) = (Session::open(&self.context, call).ok(), self.planner(call));
        let leaving = Leaving { planner, session: session.as_ref(), id: id(prior), inventory: &inventory };
        // Here `complete` stays known, so an apply stops if its own plan then finds that data would go.
        let Some(contents) = &contents else {
            report::make_unknown(planned, self.sources.resource_type);
            match is_described(planned).then(|| self.sources.customized(planned)).transpose()? {
                // An unknown namespace is taken to stay as it is.
                Some((source, _)) => drop(leaving.prune(&source.documents(prior.get("namespace").as_str())?).await),
                None => self.context.note_unknown_data()?,
            }
            return Ok(());
        };
        let (documents, resource_type) = (&contents.documents, self.sources.resource_type);
        self.list(call, documents);
        let deletions = leaving.prune(documents).await;
        private.name_dependents(deletions.dependents);
        let decisions = plan::decide(planner, session.as_ref(), &inventory, documents).await?;
        if deletions.must_be_foreseen || decisions.must_be_foreseen {
            planned.set("complete", Value::Unknown);
        }
        let (inventory, prior_hooks, recreated) = (&inventory, &before.hooks, &decisions.recreated());
        if (Report { resource_type, prior, inventory, prior_hooks, contents, recreated }).write(planned) {
            self.context.warn_of_hidden_values(call);
        }
        // Once the cluster is known, it may show that an object can be updated after all.
        if session.is_none() && !recreated.is_empty() {
            planned.set(summary::NAME, Value::Unknown);
        }
        let preview = Preview { resource_type, planner, prior: stored, planned, documents };
        preview.update(inventory, &decisions).await;
        Ok(())
    }

    fn planner<'a>(&'a self, call: &'a Call) -> Planner<'a> {
        Planner { context: &self.context, call, policy: Policy::BUNDLE }
    }

    fn list(&self, call: &Call, documents: &Documents) {
        let clashes = documents.keys().filter_map(|key| self.context.note_configured(key, By::Bundle).err());
        clashes.for_each(|clash| call.report(clash));
    }

    /// A create and an update differ only in where the inventory comes from.
    pub async fn write(&self, call: &Call, change: Change, apply_steps: &dyn ApplySteps) -> Result<Instance> {
        let Change { prior, planned: Instance { value: mut state, private }, mut config } = change;
        let operation = if prior.is_null() { "create" } else { "update" };
        let (session, manager) = (Session::open(&self.context, call)?, manager(&config));
        self.settle_show_values(&mut config);
        let contents = self.sources.contents(&config)?;
        let documents = contents.documents.clone();
        // It may be megabytes, and `state` has it too.
        config.set("yaml", Value::Null);
        let mut inventory = match prior.is_null() {
            true => self.handover.claim(&documents),
            false => self.inventory(&prior, &BundlePrivate::open(&private)?)?,
        };
        crds::forget_unwritten(&mut inventory, &documents);
        let is_renamed = !prior.is_null() && self::manager(&prior).name != manager.name;
        if is_renamed {
            note_manager(&mut inventory, &prior);
        }
        inventory.values_mut().for_each(|entry| entry.private_state.predecessors.retain(|name| *name != manager.name));
        // Under a new id, an object that still has the old one would pass for another bundle's.
        let inherited = inventory.values().find_map(|entry| entry.predecessor_id.as_deref());
        let id = prior.get("id").as_str().or(inherited).map_or_else(annotations::random_id, str::to_owned);
        self.begun.insert(&id);
        let release = crds::release_name(&config).unwrap_or_default();
        let first_install = FirstInstall::new(first_install::name(&release, &documents), &self.begun);
        let limits = config.get("timeouts").at(0);
        // A refresh under the earlier settings has hidden what these now take.
        let takes_more =
            manager.force && !self::manager(&prior).force || prior.get(ignored::NAME) != config.get(ignored::NAME);
        let apply = Apply {
            objects: objects(&session, &manager),
            documents: &documents,
            id: &id,
            release: &release,
            first_install: &first_install,
            is_update: !prior.is_null(),
            resource_type: self.sources.resource_type,
            adopt: is_set(&config, "adopt"),
            helm: HelmOptions { is_helm_release: is_helm_release(&config), ..HelmOptions::default() },
            wait: is_set(&config, "wait"),
            readiness: self.sources.resource_type.readiness(&config),
            reruns_jobs: false,
            is_rollback: false,
            ignored: &ignored::patterns(&config),
            thorough: !is_set(&prior, "complete")
                || takes_more
                || is_renamed
                || is_set(&config, "wait") && !is_set(&prior, "wait"),
            deadline: Deadline::start(limits, operation, TIMEOUT),
            kind_deadline: Deadline::outside_steps(limits, operation, KIND_TIMEOUT),
        };
        documents.values().for_each(|document| session.hide(|secrets| secrets.add_object(document.manifest.outline())));
        let mut outcome = apply_steps.run(apply, &mut inventory).await;
        let mut id = id.as_str();
        if let Some(killed) = first_install.killed_id().filter(|_| outcome.is_err()) {
            id = killed;
            let own = documents.values().filter(|document| !document.is_from_crds());
            let addresses = own.map(|document| document.address.clone()).collect();
            // With only some of them in state, no later apply would know the others.
            let mut recovered = inventory.clone();
            outcome = added_objects::recover(apply.objects, id, addresses, &mut recovered).await;
            if outcome.is_ok() {
                inventory = recovered;
                outcome = apply_steps.run(Apply { id, ..apply }, &mut inventory).await;
            }
        }
        match outcome {
            Ok(()) => {}
            Err(refusal) if !prior.is_null() => return Err(refusal),
            // What a replacement has left to us must go back into state.
            Err(refusal) => call.report(refusal),
        }
        first_install::finish(&session, id, &inventory).await;
        let planned_addresses = state.get(addresses::NAME).clone();
        if apply.wait && !call.has_errors() {
            addresses::wait(&session, &planned_addresses, apply.deadline, &mut inventory).await;
        }
        report::settle(&mut state);
        report::describe(&mut state, self.sources.resource_type, &contents);
        if prior.is_null() && inventory.is_empty() && call.has_errors() {
            state = Value::Null;
        }
        state.set("id", id);
        state.set("complete", !call.has_errors());
        let mut written = inventory::store(state, inventory, &documents);
        if !call.has_errors() {
            addresses::keep_planned(&planned_addresses, &mut written.value);
        }
        Ok(written)
    }

    /// Says of objects from `crds/` that the release in `state` no longer has them.
    pub async fn give_up(&self, call: &Call, state: &Value, documents: &Documents) -> Result<()> {
        let (session, name) = (&Session::open(&self.context, call)?, crds::release_name(state).unwrap_or_default());
        let release = crds::Release { name: &name, id: id(state), manager: &manager(state), upgrades: false };
        session.concurrently(documents.values().map(|document| release.give_up(session, document))).await;
        Ok(())
    }

    pub fn validate(&self, call: &Call, config: &Value) {
        timeouts::validate(call, config.get("timeouts").at(0), &Path::attribute("timeouts").index(0));
        if let Some(Err(rule)) = config.get("namespace").as_str().map(checks::path_segment) {
            let error = Diagnostic::error("Invalid namespace").detail(format!("It must {rule}."));
            call.report(error.at(Path::attribute("namespace")));
        }
        ignored::validate(call, config);
        patterns::validate(call, config, SENSITIVE_FIELDS, "sensitive field");
        if let Err(error) = self.configured(config) {
            call.report(error);
        }
    }

    pub fn recall(&self, state: &mut Value) {
        let written_under = state.get(VALUES_SHOWN).clone();
        self.settle_show_values(state);
        report::OF_ONE_PLAN.iter().for_each(|name| state.set(name, Value::Null));
        // The refresh reports a state that cannot be read.
        let Ok(contents) = self.sources.contents(state) else { return };
        let documents = &contents.documents;
        upgrade::upgrade(state, self.sources.resource_type, &contents);
        if written_under != *state.get(VALUES_SHOWN) {
            upgrade::rewrite_lines(state, documents);
        }
        // Always, so that a release which picks other lines for `review` plans no change.
        report::describe(state, self.sources.resource_type, &contents);
        let keys = state.get("objects").as_map().into_iter().flatten().filter_map(|(key, _)| Key::parse(key));
        keys.for_each(|key| self.context.note_stored(&key));

        if !is_set(state, "complete")
            && let Ok(mut inventory) = inventory::load(state, &BundlePrivate::default(), documents)
        {
            note_manager(&mut inventory, state);
            self.unfinished.leave(inventory);
        }
    }

    pub async fn read(&self, call: &Call, mut current: Instance) -> Result<Option<Instance>> {
        let private = BundlePrivate::open(&current.private)?;
        self.context.note_refresh();
        if self.context.is_unknown() {
            return Ok(Some(current));
        }
        let documents = self.sources.documents(&current.value)?;
        let inventory = inventory::load(&current.value, &private, &documents)?;
        let (session, manager) = (Session::for_refresh(&self.context, call)?, manager(&current.value));
        let was_waiting = waits::are_unfinished(&inventory);
        let inventory = refresh(objects(&session, &manager), &current.value, inventory).await?;
        if was_waiting && waits::is_all_done(&inventory, &documents) {
            current.value.set("complete", true);
        }
        let stays = !inventory.is_empty() || documents.is_empty() || self.sources.resource_type == ResourceType::Chart;
        Ok(stays.then(|| inventory::store(current.value, inventory, &documents)))
    }

    pub async fn plan(&self, call: &Call, PlanRequest { prior, config: mut planned }: PlanRequest) -> Result<Plan> {
        let mut private = BundlePrivate::open(&prior.private)?;
        planned.set("complete", true);
        self.settle_show_values(&mut planned);
        if self.sources.resource_type == ResourceType::Bundle && is_described(&planned) {
            hooks::warn_of_left_out(call, &self.sources.customized(&planned)?.1);
        }
        let mut replacement = None;
        if prior.value.is_null() {
            let contents = self.configured(&planned)?;
            let documents = contents.as_ref().map(|contents| &contents.documents);
            // A replacement is first planned as an update, and a chart's upgrade may lack what its install has.
            let own = documents.into_iter().flat_map(Documents::keys).filter(|key| private.has(key));
            own.for_each(|key| self.context.note_kept_after_all(key));
            documents.iter().for_each(|documents| self.list(call, documents));
            if documents.is_none() {
                self.context.note_unknown_objects();
                let source = is_described(&planned).then(|| self.sources.customized(&planned)).transpose()?;
                // Without its namespace it may list another's claim, but only if it lists one at all.
                if source.is_none_or(|(source, _)| {
                    source.manifests().any(|it| lifecycle::may_hold_data(group_kind(it.outline())))
                }) {
                    self.context.note_unknown_data()?;
                }
            }
            planned.set("id", Value::Unknown);
            match &contents {
                Some(contents) => {
                    if self.report(&prior, contents, &mut planned)? {
                        self.context.warn_of_hidden_values(call);
                    }
                }
                None => report::make_unknown(&mut planned, self.sources.resource_type),
            }
            let is_unverified = prior.private.is_empty() && self.context.phase(call) == Phase::Unrefreshed;
            replacement = Some(Replacement { is_unverified, ..dry_run::replacement(&self.context, documents) });
            if let Some(documents) = documents {
                let preview = Preview {
                    resource_type: self.sources.resource_type,
                    planner: self.planner(call),
                    prior: &prior,
                    planned: &planned,
                    documents,
                };
                preview.create(&self.unfinished).await?;
            }
        } else {
            self.plan_update(call, &prior, &mut private, &mut planned).await?;
        }
        Ok(Plan {
            planned: Instance { value: planned, private: private.with_replacement(replacement) },
            ..Plan::default()
        })
    }

    pub async fn plan_destroy(&self, call: &Call, prior: Instance) -> Result<Vec<u8>> {
        let mut private = BundlePrivate::open(&prior.private)?;
        // Terraform plans the destroy of a bundle that `create_before_destroy` has deposed only during the apply.
        private.is_unplanned = self.context.phase(call) == Phase::Apply;
        if !private.is_unplanned {
            let (session, inventory) =
                (Session::open(&self.context, call).ok(), &self.inventory(&prior.value, &private)?);
            let leaving =
                Leaving { planner: self.planner(call), session: session.as_ref(), id: id(&prior.value), inventory };
            private.name_dependents(leaving.destroy().await.dependents);
        }
        // A replacement that failed may have left its successor in state.
        Ok(private.with_replacement(None))
    }

    pub async fn delete(&self, call: &Call, Change { prior, planned, .. }: Change) -> Result<()> {
        let private = BundlePrivate::open(&planned.private)?;
        let mut inventory = self.inventory(&prior, &private)?;
        let (session, manager) = (Session::open(&self.context, call)?, manager(&prior));
        session.hide(|secrets| secrets.add_fields(&patterns::sensitive(&prior)));
        let deadline = Deadline::start(prior.get("timeouts").at(0), "delete", TIMEOUT);
        let removal = Removal {
            objects: objects(&session, &manager),
            id: id(&prior),
            deadline,
            is_planned: !private.is_unplanned,
        };
        let work = async {
            let Some(replacement) = &private.replacement else { return removal.all(&mut inventory).await };
            let has_no_uid = |entry: &&InventoryEntry| entry.private_state.ownership_record.uid.is_none();
            let doubted = inventory.values().filter(|_| replacement.is_unverified).filter(has_no_uid);
            let doubted: BTreeSet<Key> = doubted.map(|entry| entry.document.key.clone()).collect();
            // With no private state, only the cluster knows which kinds are outside namespaces.
            let mut inventory = refresh(removal.objects, &prior, inventory).await?;
            // Then only its mark shows that an object is ours.
            let is_unmarked =
                |key: &Key, entry: &InventoryEntry| doubted.contains(key) && !entry.owners.has(removal.id);
            inventory.retain(|key, entry| !(entry.document.is_from_crds() && is_unmarked(key, entry)));
            if let Some((key, _)) = inventory.iter().find(|(key, entry)| is_unmarked(key, entry)) {
                return Err(Diagnostic::error(format!("{} cannot be replaced without a refresh", key.describe())).detail(
                    "It lacks this bundle's mark, so only a refresh shows that it is the bundle's own. Nothing was deleted. \
                     Plan with one.",
                ));
            }
            note_manager(&mut inventory, &prior);
            let is_renamed = replacement.release.is_some() && replacement.release != crds::release_name(&prior);
            self.handover.leave(
                removal
                    .make_way(
                        inventory,
                        is_set(&prior, "complete"),
                        replacement,
                        self.sources.resource_type,
                        is_renamed,
                    )
                    .await?,
            );
            Ok(())
        };
        work.await
    }
}
