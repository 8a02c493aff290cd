//! Brings the cluster from a bundle's inventory to its documents. The inventory stays true whatever fails.

use std::collections::BTreeSet;
use std::sync::Arc;

use tfplugin::{Diagnostic, Result};

use super::added_fields::Added;
use super::added_objects::Announcement;
use super::annotations::{self, ADDED_FIELDS, HOLDERS, INSTALLING};
use super::crds::{self, Decision, Release};
use super::documents::{Document, Documents, Location};
use super::first_install::FirstInstall;
use super::helm_options::{self, HelmOptions};
use super::inventory::{Inventory, InventoryEntry};
use super::leaving::is_still_needed;
use super::node_ports::InTheWay;
use super::owners::{self, BundleOwners};
use super::remove::Removal;
use super::resource_type::ResourceType;
use super::{dry_run, failures, ignored, listed, marks, plan, waits};
use crate::Json;
use crate::catalog::allocations::SERVICE;
use crate::catalog::lifecycle::{self, Stage};
use crate::catalog::readiness::Verdict;
use crate::decision::{Action, Policy, Refusal};
use crate::live::apply::{DesiredObject, Objects, Written};
use crate::live::{ArgumentNames, Deleted, Evidence, Found, ObjectError, refused};
use crate::manifest::PrivateState;
use crate::object::field_path::Pattern;
use crate::object::key::Key;
use crate::object::{Address, crd, group_kind, uid};
use crate::timeouts::{Deadline, now};

#[derive(Clone, Copy)]
pub struct Apply<'a> {
    pub objects: Objects<'a>,
    pub documents: &'a Documents,
    pub id: &'a str,
    /// A chart's `namespace/name`.
    pub release: &'a str,
    /// The id is in state already.
    pub is_update: bool,
    pub first_install: &'a FirstInstall<'a>,
    pub resource_type: ResourceType,
    pub adopt: bool,
    pub helm: HelmOptions,
    pub wait: bool,
    pub readiness: fn(&Json) -> Verdict,
    /// Whether a Job that its TTL has removed is created again.
    pub reruns_jobs: bool,
    /// No plan has shown these writes, so nothing is pruned, and no data is replaced.
    pub is_rollback: bool,
    pub ignored: &'a [Pattern],
    /// Whether to go over the objects that look unchanged too.
    pub thorough: bool,
    pub deadline: Deadline,
    /// How long to wait for a kind to be served.
    pub kind_deadline: Deadline,
}

/// What is to be done about one document.
pub struct Task {
    document: Arc<Document>,
    entry: Option<InventoryEntry>,
    /// Without a CRD's schemas.
    found: Option<Found>,
    action: Action,
    /// Why an object from `crds/` was left alone.
    left_alone: Option<String>,
    /// It is created with the annotation that says that a first install is under way.
    opens_install: bool,
}

impl Task {
    fn creates(&self) -> bool {
        self.found.is_none() && !self.document.is_from_crds()
    }
}

enum Look {
    Due(Box<Task>),
    /// Someone else's object has the name. The line says which.
    Taken(String),
}

impl<'a> Apply<'a> {
    /// Looks at each object that is to be written, and refuses what can be refused before anything is.
    pub async fn survey(self, inventory: &mut Inventory) -> Result<Vec<Task>, ObjectError> {
        self.rekey(inventory);
        let is_settled = |document: &Document| {
            let entry = inventory
                .get(&document.key)
                .filter(|entry| entry.private_state.ownership_record.unconfirmed_since.is_none());
            let is_to_adopt =
                |entry: &InventoryEntry| self.adopt && entry.private_state.ownership_record.other_uid.is_some();
            let is_due = |entry: &InventoryEntry| {
                entry.differs_from(document) || is_to_adopt(entry) || self.reruns_jobs && entry.may_have_expired()
            };
            !self.thorough && entry.is_some_and(|entry| !is_due(entry))
        };
        let due = self.documents.values().filter(|document| !is_settled(document));
        let looks = due.map(|document| self.look(document, inventory.get(&document.key).cloned()));
        let (mut tasks, mut taken) = (Vec::new(), Vec::new());
        for look in self.objects.session.concurrently(looks).await {
            match look? {
                Look::Due(task) => tasks.push(*task),
                Look::Taken(line) => taken.push(line),
            }
        }
        if taken.is_empty() {
            Ok(tasks)
        } else {
            Err(failures::already_exist(&listed(taken), ArgumentNames::of(self.objects.session.call)))
        }
    }

    /// Files each object under its document's key, so that one whose key alone has changed is not pruned.
    fn rekey(self, inventory: &mut Inventory) {
        let moved = |entry: &InventoryEntry| entry.among(self.documents).map(|document| document.key.clone());
        let strays = inventory.iter().filter(|(key, _)| !self.documents.contains_key(key));
        let moves: Vec<_> = strays.filter_map(|(old, entry)| Some((old.clone(), moved(entry)?))).collect();
        for (old, new) in moves {
            if let Some(mut entry) = inventory.remove(&old) {
                entry.document =
                    Arc::new(Document::new(new.clone(), entry.document.manifest.clone(), Location::Earlier));
                inventory.entry(new).or_insert(entry);
            }
        }
    }

    async fn look(self, document: &Arc<Document>, mut entry: Option<InventoryEntry>) -> Result<Look> {
        let blame = |failure: ObjectError| document.blame(failure);
        self.objects.session.hide(|secrets| secrets.add_fields(&document.redaction.sensitive_fields));
        if let Some(doubted) =
            entry.as_mut().filter(|entry| entry.private_state.ownership_record.unconfirmed_since.is_some())
        {
            let sent =
                self.objects.find(&document.address, &doubted.document.manifest.whole(), &doubted.private_state).await;
            if sent.map_err(|failure| document.blame(failure))?.is_none() {
                entry = None;
            }
        }
        let mut found = match entry {
            Some(_) => self.objects.session.find_own(&document.address).await.map_err(blame)?,
            None => self.objects.session.find(&document.address).await.map_err(blame)?,
        };
        let live = found.as_ref().map(|found| &found.live);
        live.into_iter().for_each(|live| self.objects.hide(live, &PrivateState::default()));
        // The apply then starts again, under the id of the killed install.
        if !self.is_update && entry.is_none() && live.is_some_and(|live| self.first_install.discovers_killed(live)) {
            return Ok(Look::Taken(failures::taken(document, found.as_ref(), &Refusal::NameTaken)));
        }
        let is_marked = self.helm.is_helm_release && live.is_some_and(|live| marks::are_of(live, self.release));
        let policy = Policy { adopts: self.adopt || is_marked, ..Policy::BUNDLE };
        let action = match plan::decide_on_live(self.objects.session, policy, self.id, document, entry.as_ref(), live) {
            Ok(action) => action,
            Err(refusal @ (Refusal::NameTaken | Refusal::Terminating)) => {
                return Ok(Look::Taken(failures::taken(document, found.as_ref(), &refusal)));
            }
            Err(refusal) => return Err(document.blame(refused(&document.key, &refusal))),
        };
        found.iter_mut().for_each(|found| lifecycle::remove_schemas(&mut found.live));
        Ok(Look::Due(Box::new(Task {
            document: document.clone(),
            entry,
            found,
            action,
            left_alone: None,
            opens_install: false,
        })))
    }

    /// Writes, waits and prunes. Failures go to the call.
    pub async fn run(self, mut tasks: Vec<Task>, inventory: &mut Inventory) {
        let call = self.objects.session.call;
        let (mut awaited, mut unwritten): (Vec<_>, Vec<Key>) = Default::default();
        if self.is_update {
            self.announce_creates(&mut tasks, inventory).await;
        }
        for stage in Stage::ALL {
            // Nothing works without the foundations, and webhooks for a half-made bundle could block its repair.
            if call.has_errors() && matches!(stage, Stage::Prerequisites | Stage::Webhooks) {
                return;
            }
            if stage == Stage::of(SERVICE)
                && !call.has_errors()
                && let Err(failure) = self.free_node_ports(&tasks, inventory).await
            {
                return call.report(failure);
            }
            let due = tasks.extract_if(.., |task| Stage::of(task.document.key.group_kind()) == stage);
            // New pods would start with the old values.
            let due = due.filter(|task| !unwritten.iter().any(|settings| task.document.mentions(settings)));
            let (mut failed, mut left_alone) = (Vec::new(), Vec::new());
            for (task, outcome) in self.perform_all(due.collect(), inventory).await {
                let key = &task.document.key;
                match outcome {
                    Ok(written) => awaited.extend(written.map(|written| (key.clone(), written))),
                    Err(failure) => {
                        failed.push((task.document.clone(), failure));
                        unwritten.extend((stage == Stage::Settings && key.group.is_empty()).then(|| key.clone()));
                    }
                }
                left_alone.extend(task.left_alone.map(|why| (task.document.clone(), why)));
                inventory.remove(key);
                inventory.extend(task.entry.map(|entry| (key.clone(), entry)));
            }
            crds::warn_of_left_alone(call, &Vec::from_iter(left_alone.iter().map(|(it, why)| (&it.address, &**why))));
            failures::grouped("write", failed, |document, failure| document.blame(failure))
                .into_iter()
                .for_each(|error| call.report(error));
        }
        if self.helm.recreate_pods
            && !call.has_errors()
            && let Err(failure) =
                helm_options::recreate_pods(self.objects.session, self.documents, self.deadline.for_step()).await
        {
            call.report(failure);
        }
        if self.wait && !call.has_errors() {
            let deadline = self.deadline.for_step();
            waits::until_ready(self.objects.session, awaited, self.readiness, deadline, inventory).await;
        }
        // What left the YAML may be all that works until its successor does.
        if !call.has_errors() && !self.is_rollback {
            self.prune(inventory).await;
        }
    }

    /// Lists in the cluster what an update is about to create, in case it is killed.
    async fn announce_creates(self, tasks: &mut [Task], inventory: &mut Inventory) {
        let keys = |is_wanted: fn(&Task) -> bool| {
            tasks.iter().filter(move |task| is_wanted(task)).map(|task| task.document.key.clone())
        };
        let leaving = inventory.keys().filter(|key| !self.documents.contains_key(key)).cloned();
        let announcement = Announcement {
            id: self.id,
            created: tasks.iter().filter(|task| task.creates()).map(|task| task.document.address.clone()).collect(),
            updated: keys(|task| task.action == Action::Update).collect(),
            deleted: keys(|task| matches!(task.action, Action::Create | Action::Replace(_))).chain(leaving).collect(),
        };
        let Some(key) = announcement.write(self.objects.session, inventory).await else { return };
        // A task has its own copy, which takes the place of the inventory's.
        if let Some(task) = tasks.iter_mut().find(|task| task.document.key == key && task.entry.is_some()) {
            task.entry = inventory.get(&key).cloned();
        }
    }

    /// Deletes the Services that leave and have a node port or an address that another needs. A dry run of that other
    /// comes first.
    async fn free_node_ports(self, tasks: &[Task], inventory: &mut Inventory) -> Result<()> {
        let in_the_way = InTheWay::find(self.objects.session, self.id, inventory, self.documents).await;
        for task in tasks {
            if let Some(manifest) = in_the_way.avoided_by(task.document.manifest.outline()) {
                dry_run::before_replacing_one(self.objects, &manifest)
                    .await
                    .map_err(|failure| task.document.blame(failure))?;
            }
        }
        let mut to_delete: Inventory = inventory.extract_if(.., |key, _| in_the_way.0.contains_key(key)).collect();
        let outcome = self.removal().all(&mut to_delete).await;
        inventory.append(&mut to_delete);
        outcome
    }

    /// Performs the tasks of one stage. No object of a first install may exist before the one that says it is under way.
    async fn perform_all(self, mut tasks: Vec<Task>, inventory: &Inventory) -> Vec<(Task, Result<Option<Written>>)> {
        let mut outcomes = Vec::new();
        if !self.is_update && !inventory.values().any(|entry| entry.says_installing) {
            let may_expire = |task: &Task| lifecycle::time_to_live(task.document.manifest.outline()).is_some();
            let creates = tasks.iter().enumerate().filter(|(_, task)| task.creates());
            let first = creates.min_by_key(|(_, task)| (may_expire(task), &task.document.key)).map(|(index, _)| index);
            if let Some(index) = first {
                outcomes.push(self.perform(Task { opens_install: true, ..tasks.remove(index) }).await);
            }
        }
        outcomes.extend(self.objects.session.concurrently(tasks.into_iter().map(|task| self.perform(task))).await);
        outcomes
    }

    /// Returns the task, with what the inventory must now say of the document, and what there is to wait for.
    async fn perform(self, mut task: Task) -> (Task, Result<Option<Written>>) {
        let (call, _room) =
            (self.objects.session.call, self.objects.session.room_for(task.document.manifest.bulk()).await);
        let outcome = match call.is_stopped() {
            true => Err(Diagnostic::error("Interrupted").detail("The objects that were made are in state.")),
            false if task.document.is_from_crds() => self.write_from_crds(&mut task).await,
            false => self.write(&mut task).await,
        };
        task.found = None;
        (task, outcome.map(|written| written.filter(|_| self.wait)))
    }

    /// Keeps `task.entry` true at each step.
    async fn write(
        self,
        Task { document, entry, found, action, opens_install, .. }: &mut Task,
    ) -> Result<Option<Written>> {
        let manifest = &*document.manifest.whole();
        let objects = Objects { computed: &ignored::paths(self.ignored, manifest), ..self.objects };
        let this = Apply { objects, ..self };
        let session = objects.session;
        session.hide(|secrets| secrets.add_fields(&document.redaction.sensitive_fields));
        let earlier = entry.as_ref().map(|entry| entry.document.clone());
        let mut recorded = entry.as_ref().map(|entry| entry.recorded.clone()).unwrap_or_default();
        if let Some((found, old)) = found.take_if(|_| matches!(action, Action::Replace(_))).zip(entry.as_ref()) {
            if self.is_rollback && self.removal().holds_data(old).await {
                let warning = Diagnostic::warning(format!("{} was not rolled back", found.object));
                session.call.report(warning.detail("It would have had to be deleted, and it holds data."));
                return Ok(None);
            }
            dry_run::before_replacing_one(objects, manifest).await?;
            let planned = &old.private_state.ownership_record;
            // The plan has said that it has another uid.
            let evidence = planned.other_uid.as_deref().map_or_else(|| old.evidence(objects, &found), Evidence::Uid);
            if session.delete(&found, evidence, planned, self.deadline).await? == Deleted::Retained {
                return Err(Diagnostic::error(format!("{} was not replaced", found.object)).detail(
                    "The old object could not be deleted, and a warning says why. Remove that cause, and plan again.",
                ));
            }
            *entry = None;
        }
        let is_shareable = lifecycle::may_hold_data(document.key.group_kind());
        let mut is_new = false;
        let mut owners = found.as_ref().map(|found| BundleOwners::of(&found.live)).unwrap_or_default();
        let desired = DesiredObject { manifest, write_only: None, kind_deadline: self.kind_deadline };
        let mut expires_from = entry.as_ref().and_then(|entry| entry.expires_from);
        let mut written: Written = match (found.as_ref(), entry.as_mut()) {
            (None, Some(job))
                if !self.reruns_jobs && job.may_have_expired() && job.document.manifest == document.manifest =>
            {
                job.fields = document.fields().clone();
                return Ok(None);
            }
            (None, _) => {
                *entry = None;
                expires_from = lifecycle::time_to_live(manifest).map(|seconds| now().saturating_add(seconds));
                owners = BundleOwners::only(self.id);
                let marked = self.to_create(manifest, earlier.as_deref(), *opens_install);
                match objects.create(DesiredObject { manifest: &marked, ..desired }).await {
                    Ok(written) => {
                        is_new = earlier.is_none();
                        written
                    }
                    // Another bundle that lists it may have come first in this apply.
                    Err(failure) => match session.find(&document.address).await {
                        Ok(Some(found)) if self.adopt && is_shareable => {
                            this.adopt(&found, desired, &mut owners).await?
                        }
                        _ => return Err(failure.into()),
                    },
                }
            }
            (Some(found), Some(entry)) => {
                if owners.is_vacant() {
                    owners = owners::update(session, found, |_| Some(BundleOwners::default())).await?;
                } else if is_shareable && (owners.excludes(self.id) || owners.is_held() && !self.is_update) {
                    owners = owners::update(session, found, |now| Some(now.shared_with(self.id, false))).await?;
                }
                if self.adopt
                    && entry
                        .private_state
                        .ownership_record
                        .other_uid
                        .as_deref()
                        .is_some_and(|it| Some(it) == uid(&found.live))
                {
                    entry.private_state.ownership_record.take_over(&found.live);
                }
                if lifecycle::time_to_live(manifest) != lifecycle::time_to_live(entry.document.manifest.outline()) {
                    expires_from = None;
                }
                let [before, after] = self.to_update(entry, manifest, &found.live);
                objects
                    .update(
                        &document.address,
                        &before,
                        DesiredObject { manifest: &after, ..desired },
                        &entry.private_state,
                    )
                    .await?
            }
            (Some(found), None) => this.adopt(found, desired, &mut owners).await?,
        };
        recorded.added_fields = Added::of(self.id, &written.live).map(|added| added.write);
        let entry = entry.insert(InventoryEntry {
            expires_from,
            recorded,
            is_new,
            ..InventoryEntry::new(document, written.private_state.clone())
        });
        entry.see(&written.live);
        entry.owners = owners;
        if written.private_state.ownership_record.unconfirmed_since.is_some() {
            return Ok(None);
        }
        if self.helm.force_update && *action != Action::Create && earlier.is_some() {
            helm_options::overwrite(objects, manifest, &mut written).await?;
        }
        lifecycle::remove_schemas(&mut written.live);
        objects.until_established(&mut written, self.deadline.for_step()).await?;
        Ok(Some(written))
    }

    /// The manifest with the annotations by which the object is found if this apply is killed.
    fn to_create(self, manifest: &Json, earlier: Option<&Document>, opens_install: bool) -> Json {
        let mut marked = manifest.clone();
        annotations::set(&mut marked, HOLDERS, self.id);
        if opens_install {
            annotations::set(&mut marked, INSTALLING, &self.first_install.name);
        }
        if self.is_update {
            let before = earlier.map(|document| document.manifest.whole());
            Added::by_create(self.id, before.as_deref(), manifest).put_on(&mut marked);
        }
        marked
    }

    /// The manifests before and after an update, with the annotation that names the fields which it adds.
    fn to_update(self, entry: &InventoryEntry, manifest: &Json, live: &Json) -> [Json; 2] {
        let (mut before, mut after) = (entry.document.manifest.whole().into_owned(), manifest.clone());
        let unrecorded = Added::unrecorded(self.id, entry.recorded.added_fields.as_deref(), live);
        match Added::by_update(self.id, [&before, manifest, live], unrecorded) {
            Some(added) => added.put_on(&mut after),
            // The annotation of an earlier update goes with this one, but is no reason for a write.
            None if before != after && Added::of(self.id, live).is_some() => {
                annotations::set(&mut before, ADDED_FIELDS, annotations::get(live, ADDED_FIELDS).unwrap_or_default());
            }
            None => {}
        }
        [before, after]
    }

    /// Decides by the object as it is now, whatever the plan saw.
    async fn write_from_crds(
        self,
        Task { document, entry, found, left_alone, .. }: &mut Task,
    ) -> Result<Option<Written>> {
        let manifest = &*document.manifest.whole();
        let objects = Objects { computed: &ignored::paths(self.ignored, manifest), ..self.objects };
        let desired = DesiredObject { manifest, write_only: None, kind_deadline: self.kind_deadline };
        let upgrades = !self.helm.is_helm_release;
        let release = Release { name: self.release, id: self.id, manager: objects.manager, upgrades };
        let mut created = None;
        if found.is_none() {
            *entry = None;
            created = Some(
                objects.create(DesiredObject { manifest: &crds::signed(manifest, self.release), ..desired }).await,
            );
        }
        let mut written = match created {
            Some(Ok(written)) => written,
            // If the create has failed, another release may have come first.
            failed => {
                let Some(Found { live, .. }) = objects.session.find(&document.address).await? else {
                    let gone = Diagnostic::error(format!("{} was deleted during the apply", document.address))
                        .detail("Apply again to create it.");
                    return Err(failed.and_then(Result::err).map_or(gone, Diagnostic::from));
                };
                match release.decide(manifest, entry.as_ref(), &live) {
                    Decision::Write => release.write(objects, desired, entry.as_ref(), &live).await?,
                    decision => {
                        if let Decision::Leave(why) = decision {
                            *left_alone = Some(why);
                        }
                        let private_state = entry.take().map(|entry| entry.private_state).unwrap_or_default();
                        let seen = entry.insert(InventoryEntry::new(document, private_state));
                        seen.see(&live);
                        seen.recorded.sufficient = crds::edition(&live).filter(|_| !crd::extends(&live, manifest));
                        return Ok(None);
                    }
                }
            }
        };
        let entry = entry.insert(InventoryEntry::new(document, written.private_state.clone()));
        entry.see(&written.live);
        entry.recorded.sufficient = crds::edition(&written.live);
        if written.private_state.ownership_record.unconfirmed_since.is_some() {
            return Ok(None);
        }
        lifecycle::remove_schemas(&mut written.live);
        objects.until_established(&mut written, self.deadline).await?;
        Ok(Some(written))
    }

    async fn adopt(self, found: &Found, desired: DesiredObject<'_>, owners: &mut BundleOwners) -> Result<Written> {
        let address = Address { api_version: Address::of(desired.manifest).api_version, ..Address::of(&found.live) };
        let private_state = self.resource_type.adopting(&found.live);
        let written = self.objects.update(&address, &Json::Null, desired, &private_state).await?;
        let join = |now: &BundleOwners| {
            Some(match lifecycle::may_hold_data(group_kind(&found.live)) {
                _ if now.is_vacant() => BundleOwners::default(),
                true => now.shared_with(self.id, owners::is_made_here(&found.live)),
                false => BundleOwners::only(self.id),
            })
        };
        // Only now, so that an object which we could not write stays with its owner.
        *owners = owners::update(self.objects.session, found, join).await?;
        Ok(written)
    }

    fn removal(self) -> Removal<'a> {
        Removal { objects: self.objects, id: self.id, deadline: self.deadline.for_step(), is_planned: true }
    }

    /// Deletes those of these objects that hold no data, which no plan has named. The others stay in the inventory.
    pub async fn undo_creates(self, created: &BTreeSet<Key>, inventory: &mut Inventory) {
        let (removal, mut to_delete) = (Removal { is_planned: false, ..self.removal() }, Inventory::new());
        for key in created {
            let Some(entry) = inventory.get(key).filter(|entry| !entry.private_state.ownership_record.is_kept()) else {
                continue;
            };
            if !removal.holds_data(entry).await {
                to_delete.extend(inventory.remove_entry(key));
            }
        }
        if let Err(failure) = removal.all(&mut to_delete).await {
            self.objects.session.call.report(failure);
        }
        inventory.append(&mut to_delete);
    }

    async fn prune(self, inventory: &mut Inventory) {
        let leaving = inventory.extract_if(.., |key, _| !self.documents.contains_key(key));
        let (released, mut to_delete): (Inventory, Inventory) =
            leaving.partition(|(_, entry)| is_still_needed(entry, self.documents));
        let removal = self.removal();
        self.objects.session.concurrently(released.values().map(|entry| removal.release(entry))).await;
        if let Err(failure) = removal.all(&mut to_delete).await {
            self.objects.session.call.report(failure);
        }
        inventory.append(&mut to_delete);
    }
}
