//! What a plan says of the objects that an apply would write. It yields diagnostics only.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tfplugin::{Diagnostic, Instance, Result, Value};

use super::crds::{self, Decision, Release};
use super::documents::{Document, Documents};
use super::dry_run::{self, Step};
use super::handover::Handover;
use super::inventory::{Inventory, InventoryEntry};
use super::node_ports::InTheWay;
use super::plan::{self, Decisions};
use super::resource_type::{ResourceType, is_helm_release};
use super::{first_install, ignored, listed, marks, warning_about};
use crate::Json;
use crate::arguments::manager;
use crate::catalog::{lifecycle, unions};
use crate::decision::{Action, Phase, Policy};
use crate::live::apply::{DesiredObject, Objects};
use crate::live::{Claim, Planner, Session};
use crate::manifest::PrivateState;
use crate::object::key::Key;

pub struct Preview<'a> {
    pub resource_type: ResourceType,
    pub planner: Planner<'a>,
    pub prior: &'a Instance,
    pub planned: &'a Value,
    pub documents: &'a Documents,
}

impl Preview<'_> {
    /// `unfinished` has the objects of the incomplete bundles in state, of which a tainted one is planned as a create.
    pub async fn create(&self, unfinished: &Handover) -> Result<()> {
        let Planner { context, call, .. } = self.planner;
        let mut resumed = unfinished.claim(self.documents);
        resumed.retain(|key, _| self.is_second_plan() || context.has_predecessor(key));
        if !resumed.is_empty() && context.phase(call) != Phase::Apply {
            call.report(Diagnostic::warning("This bundle resumes after a failed create").detail(format!(
                "Terraform shows a replacement, but the objects that were made stay, and are updated if yaml has changed \
                 them:\n\n{}\n\nThe rest are created. Only what has left yaml is deleted.",
                listed(resumed.values().map(|entry| &entry.document.address))
            )));
        }
        let session = Session::open(context, call).ok();
        let decisions = plan::decide(self.planner, session.as_ref(), &resumed, self.documents).await?;
        self.update(&resumed, &decisions).await;
        Ok(())
    }

    pub async fn update(&self, inventory: &Inventory, decisions: &Decisions) {
        let Preview { resource_type, planner: Planner { context, call, .. }, prior, planned, documents } = *self;
        let entry: BTreeMap<&Key, &InventoryEntry> =
            inventory.values().filter_map(|entry| Some((&entry.among(documents)?.key, entry))).collect();
        let adopts = planned.get("adopt").as_bool() == Some(true);
        let may_adopt = adopts || planned.get("adopt").is_unknown();
        // Asked before our claim, which accounts for those objects.
        let is_replaced = |key: &&Key| {
            self.is_second_plan() && context.is_stored(key)
                || !adopts && prior.value.is_null() && context.has_predecessor(key)
        };
        let replaced_with_bundle: BTreeSet<&Key> = documents.keys().filter(is_replaced).collect();
        let claim =
            |key| if entry.contains_key(key) { Some(Claim::Keeps) } else { (!may_adopt).then_some(Claim::Creates) };
        let claims = documents.iter().filter(|(_, document)| !self.is_second_plan() && !document.is_from_crds());
        context.claim(call, claims.filter_map(|(key, _)| Some((key, claim(key)?))));

        let action = |Document { key, .. }: &Document| {
            let replaced = || replaced_with_bundle.contains(key).then(|| Action::Replace(Vec::new()));
            decisions.actions.get(key).cloned().or_else(replaced)
        };
        let due: Vec<_> = documents.values().filter(|document| action(document) != Some(Action::None)).collect();
        if due.is_empty() || context.phase(call) == Phase::Apply || planned.get("adopt").is_unknown() {
            return;
        }
        let Ok(session) = &Session::open(context, call) else {
            // What `crds/` has never written is someone else's.
            let is_ours =
                |it: &Document| !it.is_from_crds() || entry.get(&it.key).is_none_or(|it| it.private_state.written);
            return self.check_against_crds(due.into_iter().map(|it| &**it).filter(|it| is_ours(it)));
        };
        documents.values().for_each(|document| session.hide(|secrets| secrets.add_object(document.manifest.outline())));
        let id = prior.value.get("id").as_str().unwrap_or_default();
        let (name, manager) = (&crds::release_name(planned).unwrap_or_default(), &manager(planned));
        let (from_crds, others): (Vec<&Arc<Document>>, Vec<_>) = due.into_iter().partition(|it| it.is_from_crds());
        let entry = |document: &Document| entry.get(&document.key).copied();
        let from_crds = from_crds.into_iter().map(|document| (&**document, entry(document))).collect();
        let mut steps = self
            .steps_for_crds(session, Release { name, id, manager, upgrades: !is_helm_release(planned) }, from_crds)
            .await;
        let looks = others.into_iter().map(|it| self.step(session, it, entry(it), action(it), adopts));
        steps.extend(session.concurrently(looks).await.into_iter().flatten());
        self.warn_of_adoption(&steps);

        let are_known = ["field_manager", ignored::NAME].iter().all(|name| planned.get(name).is_wholly_known());
        let sends_dry_runs = session.sends_dry_runs();
        self.check_against_crds(steps.iter().map(|step| step.document));
        if are_known && sends_dry_runs {
            let earlier = (!prior.value.is_null()).then(|| self::manager(&prior.value).name);
            let ignored = &ignored::patterns(planned);
            let in_the_way = &InTheWay::find(session, id, inventory, documents).await;
            let install = prior.value.is_null().then(|| first_install::name(name, documents));
            let (earlier, install) = (earlier.as_deref(), install.as_deref());
            dry_run::Settings { resource_type, manager, earlier, ignored, id, release: name, install, in_the_way }
                .dry_run(session, steps)
                .await;
        }
    }

    fn check_against_crds<'d>(&self, written: impl Iterator<Item = &'d Document>) {
        let Planner { context, call, .. } = self.planner;
        context.check_against_crds(call, written.map(|it| (&it.address, || it.manifest.whole())));
    }

    /// A replacement that is not for a taint is planned first as an update, which passes its private state on.
    fn is_second_plan(&self) -> bool {
        self.prior.value.is_null() && !self.prior.private.is_empty()
    }

    /// Says which objects from `crds/` the apply will leave alone, and gives the steps for the others.
    async fn steps_for_crds<'d>(
        &self,
        session: &Session<'_>,
        release: Release<'_>,
        documents: Vec<(&'d Document, Option<&'d InventoryEntry>)>,
    ) -> Vec<Step<'d>> {
        let look = |(document, entry): (&'d Document, Option<&'d InventoryEntry>)| async move {
            let _room = session.room_for(document.manifest.bulk()).await;
            let found = session.briefly(Box::pin(session.find(&document.address))).await?.ok()?;
            let found = found.filter(|found| found.live["metadata"]["deletionTimestamp"].is_null());
            Some((document, entry, found.map(|found| release.decide(&document.manifest.whole(), entry, &found.live))))
        };
        let (mut steps, mut left) = (Vec::new(), Vec::new());
        let looks: Vec<_> = documents.into_iter().map(look).collect();
        for (document, entry, decision) in session.concurrently(looks.into_iter()).await.into_iter().flatten() {
            match decision {
                None => steps.push(Step { document, entry, action: Action::Create }),
                Some(Decision::Write) if session.context.is_configured_by_resource(&document.key) => {
                    session.call.report(crds::shared_with_manifest(&document.address));
                }
                Some(Decision::Write) => steps.push(Step { document, entry, action: Action::Update }),
                Some(Decision::Matches) => {}
                Some(Decision::Leave(why)) => left.push((&document.address, why)),
            }
        }
        crds::warn_of_left_alone(session.call, &Vec::from_iter(left.iter().map(|(address, why)| (*address, &**why))));
        steps
    }

    /// `decided` is the plan's action for an object in state. `None` if the object has to be read and cannot be.
    async fn step<'d>(
        &self,
        session: &Session<'_>,
        document: &'d Document,
        entry: Option<&'d InventoryEntry>,
        decided: Option<Action>,
        adopts: bool,
    ) -> Option<Step<'d>> {
        let action = match decided {
            Some(action) => action,

            // The dry run finds a name that is taken, so only an adoption needs a read.
            None if !adopts && !is_helm_release(self.planned) => Action::Create,
            None => {
                let found = session.briefly(Box::pin(session.find(&document.address))).await?.ok()?;
                let live = found.as_ref().map(|found| &found.live);
                let is_marked = is_helm_release(self.planned) && live.is_some_and(|it| marks::are_on(it, self.planned));
                let policy = Policy { adopts: adopts || is_marked, ..Policy::BUNDLE };
                plan::decide_on_live(session, policy, "", document, None, live).unwrap_or(Action::Create)
            }
        };
        // A replacement keeps a CRD, and updates it.
        if action != Action::Create {
            let _room = session.room_for(document.manifest.bulk()).await;
            let whole = |_: &Json| document.manifest.whole().into_owned();
            session.warn_of_crd_losses(&document.address, action == Action::Adopt, whole).await;
        }
        if !matches!(action, Action::Create | Action::Replace(_)) {
            self.warn_of_excluded(session, document, entry).await;
        }
        Some(Step { document, entry, action })
    }

    async fn warn_of_excluded(&self, session: &Session<'_>, document: &Document, entry: Option<&InventoryEntry>) {
        let (before, private_state) = match entry {
            Some(entry) => (entry.document.manifest.outline(), &entry.private_state),
            None => (&Json::Null, &PrivateState::imported()),
        };
        let (manifest, is_custom) = (document.manifest.outline(), lifecycle::is_custom(&document.key.group));
        // Drift may have put another member of a union in place of the configured one.
        let has_drifted = entry.is_some_and(|entry| entry.fields != *entry.document.fields());
        let since = if has_drifted { &Json::Null } else { before };
        if document.key.group_kind() != lifecycle::CRD && unions::may_exclude(since, manifest, is_custom) {
            let computed = &ignored::paths(&ignored::patterns(self.planned), manifest);
            let objects = Objects { session, manager: &manager(self.planned), computed };
            objects.warn_of_excluded(&document.address, before, DesiredObject::of(manifest), private_state).await;
        }
    }

    fn warn_of_adoption(&self, steps: &[Step<'_>]) {
        let adopted = steps.iter().filter(|step| step.action == Action::Adopt).map(|step| &step.document.address);
        if let Some(warning) = warning_about("This plan adopts objects that already exist", adopted.clone()) {
            let adopted = listed(adopted);
            self.planner.call.report(warning.detail(format!(
                "{adopted}\n\nThe plan shows them as new. They are updated in place, and from then on deleted with the \
                 bundle."
            )));
        }
    }
}
