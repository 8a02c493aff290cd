//! Deletes a bundle's objects: those that left the YAML, all of them, or those that a replacement can spare.

use cluster::ObjectRef;
use tfplugin::{Diagnostic, Result, Severity};

use super::inventory::{Inventory, InventoryEntry, Replacement, is_kept};
use super::owners::{self, BundleOwners};
use super::resource_type::ResourceType;
use super::{dry_run, failures, listed};
use crate::Json;
use crate::catalog::aggregation;
use crate::catalog::lifecycle::{self, Stage};
use crate::decision::Policy;
use crate::live::apply::Objects;
use crate::live::messages::not_deleted;
use crate::live::{ArgumentNames, Context, DeleteRequest, Deleted, Deleting, Dependents, Evidence};
use crate::object::key::Key;
use crate::object::{Address, uid};
use crate::ownership::{DEFAULT_MANAGER, Owners, TYPED_MANAGER};
use crate::ownership_record::{OwnershipRecord, is_kept_by_helm};
use crate::timeouts::Deadline;

#[derive(Clone, Copy)]
pub struct Removal<'a> {
    pub objects: Objects<'a>,
    /// The bundle's.
    pub id: &'a str,
    pub deadline: Deadline,
    /// Whether people have seen a plan that names the data which goes.
    pub is_planned: bool,
}

/// Why a Namespace or a CRD must stay, if something in it is another resource's. `own` may still be in it.
pub fn tenant(context: &Context, dependents: &Dependents, id: &str, own: &Inventory) -> Option<String> {
    for live in &dependents.contents {
        let (key, bundles) = (Key::of(&Address::of(live)), BundleOwners::of(live));
        // A controller copies annotations to what it makes.
        let is_owned = live["metadata"]["ownerReferences"][0].is_object();
        if is_owned || live["metadata"]["deletionTimestamp"].is_string() || context.is_planned_for_deletion(&key) {
            continue;
        }
        let is_anothers = if own.values().any(|entry| entry.is(&key)) {
            bundles.without(id).is_held()
        } else if bundles.is_unmarked() {
            let owners = Owners::of(live);
            let is_typed = owners.managers().any(|it| it == TYPED_MANAGER);
            owners.is_applied_by(DEFAULT_MANAGER) || is_typed && lifecycle::may_hold_data(key.group_kind())
        } else {
            bundles.is_held() && bundles != BundleOwners::only(id)
        };
        if is_anothers && !is_kept(live) {
            return Some(format!("It holds objects of another bundle or resource, such as {}", key.describe()));
        }
    }
    None
}

/// The aggregating ClusterRoles of a stage that no other collects; all of them, if they collect each other.
fn outermost_roles(to_delete: &Inventory, stage: Stage) -> Vec<Key> {
    let due = to_delete.iter().filter(|(key, _)| Stage::of(key.group_kind()) == stage);
    let manifests = due.map(|(key, entry)| (key, entry.document.manifest.outline()));
    let roles: Vec<_> = manifests.filter(|(_, manifest)| aggregation::is_aggregating(manifest)).collect();
    let (outermost, collected): (Vec<_>, Vec<_>) =
        roles.iter().partition(|(_, role)| !roles.iter().any(|(_, other)| aggregation::collects(other, role)));
    let first: Vec<&(&Key, &Json)> = if outermost.is_empty() { collected } else { outermost };
    first.into_iter().map(|(key, _)| (*key).clone()).collect()
}

impl Removal<'_> {
    /// Takes out of `to_delete` what has gone. After a failure, the stages that others depend on are left alone.
    pub async fn all(self, to_delete: &mut Inventory) -> Result<()> {
        for stage in Stage::ALL.into_iter().rev() {
            let due = |to_delete: &Inventory| {
                to_delete.keys().filter(|key| Stage::of(key.group_kind()) == stage).cloned().collect()
            };
            // A controller writes an aggregating role when one of its sources goes, which would create it again.
            let mut roles = Vec::new();
            loop {
                let outermost = outermost_roles(to_delete, stage);
                if outermost.is_empty() {
                    break;
                }
                roles.extend(
                    outermost.iter().filter_map(|key| to_delete.get(key)).map(|entry| entry.document.address.clone()),
                );
                self.together(outermost, to_delete).await?;
            }
            self.together(due(to_delete), to_delete).await?;
            for role in &roles {
                self.delete_if_brought_back(role).await?;
            }
        }
        Ok(())
    }

    /// The controller may have been writing the role at the moment when it was deleted.
    async fn delete_if_brought_back(self, role: &Address) -> Result<()> {
        let session = self.objects.session;
        if let Some(found) = session.find(role).await?
            && aggregation::is_made_by_controller(&found.live)
            && let Some(uid) = uid(&found.live)
        {
            session.delete(&found, Evidence::Uid(uid), &OwnershipRecord::default(), self.deadline).await?;
        }
        Ok(())
    }

    /// Unless it fails, none of `keys` is left in `to_delete`.
    async fn together(self, keys: Vec<Key>, to_delete: &mut Inventory) -> Result<()> {
        let session = self.objects.session;
        let due = keys.iter().filter_map(|key| to_delete.get_key_value(key));
        let requests = due.map(|(key, entry)| async move { (key.clone(), self.begin(entry).await) });
        let (mut outcomes, mut pending) = (Vec::new(), Vec::new());
        for (key, begun) in session.concurrently(requests).await {
            match begun {
                Ok(Some(object)) => pending.push((key, object)),
                ended => outcomes.push((key, ended.map(drop))),
            }
        }
        // Only now, since a finalizer may hold one object until another has gone.
        let wait = |(key, object)| async move {
            (key, session.finish_delete(&object, self.deadline).await.map_err(Diagnostic::from))
        };
        outcomes.extend(session.watching(pending.into_iter().map(wait)).await);

        let mut failed = Vec::new();
        for (key, outcome) in outcomes {
            match outcome {
                Ok(()) => drop(to_delete.remove(&key)),
                Err(failure) => failed.extend(to_delete.get(&key).map(|entry| (entry.document.clone(), failure))),
            }
        }
        let mut errors = failures::grouped("delete", failed, |_, failure| failure);
        if let Some(last) = errors.pop() {
            errors.into_iter().for_each(|error| session.call.report(error));
            return Err(last);
        }
        Ok(())
    }

    /// Gives the object if it is still on its way out.
    async fn begin(self, entry: &InventoryEntry) -> Result<Option<ObjectRef>> {
        let (session, address) = (self.objects.session, &entry.document.address);
        let Some(mut found) = session.find_own(address).await? else { return Ok(None) };
        lifecycle::remove_schemas(&mut found.live);
        let mut planned = entry.private_state.ownership_record.clone();
        planned.kept_in_config |= is_kept(entry.document.manifest.outline());
        let evidence = entry.evidence(self.objects, &found);

        // Of two that leave at once, the one whose write comes second finds itself the last.
        let without_us = |owners: &BundleOwners| Some(owners.without(self.id)).filter(BundleOwners::is_held);
        let mut owners = BundleOwners::of(&found.live);
        if without_us(&owners).is_some() {
            // Before the write, after which the other may delete it at any moment.
            session.context.note_retained(&entry.key());
            owners = owners::update(session, &found, without_us).await?;
        }
        if without_us(&owners).is_some() {
            if lifecycle::may_hold_data(entry.document.key.group_kind()) {
                let why = "Another bundle has it too, or made it and has not given it up";
                session.call.report(not_deleted(address, why));
            }
            return Ok(None);
        }
        let dependents = &session.dependents_of(&found).await?;
        let is_data = dependents.loss(&entry.key(), lifecycle::loss(&found.live)).is_some();
        if let Some(why) = tenant(session.context, dependents, self.id, &Inventory::new()) {
            session.call.report(not_deleted(address, &why));
        } else if is_data && !self.is_planned {
            session.context.note_retained(&entry.key());
            session.call.report(not_deleted(address, "It holds data, and the plan did not name it"));
        } else {
            let request =
                DeleteRequest { found: &found, dependents, evidence, planned: &planned, policy: Policy::BUNDLE };
            match session.begin_delete(request, self.deadline).await? {
                Deleting::Pending(object) => return Ok(Some(object)),
                Deleting::Done(Deleted::Yes) => return Ok(None),
                Deleting::Done(Deleted::Retained) => {}
            }
        }
        self.release(entry).await;
        Ok(None)
    }

    /// Gives up an object that stays in the cluster, so that a bundle which adopts it does not share it with us.
    pub async fn release(self, entry: &InventoryEntry) {
        let session = self.objects.session;
        let work = async {
            let Some(found) = session.find(&entry.document.address).await? else { return Ok(()) };
            let is_shareable =
                lifecycle::may_hold_data(entry.document.key.group_kind()) || BundleOwners::of(&found.live).has(self.id);
            // As under Helm, the next install finds what its predecessor has kept.
            let awaits_heir = is_kept_by_helm(&found.live);
            if (is_shareable || awaits_heir) && uid(&found.live) == entry.private_state.ownership_record.uid.as_deref()
            {
                let leave = |owners: &BundleOwners| match owners.without(self.id) {
                    left if awaits_heir && !left.is_held() => Some(BundleOwners::vacant()),
                    left => Some(left),
                };
                owners::update(session, &found, leave).await?;
            }
            Result::<()>::Ok(())
        };
        if let Err(failure) = work.await {
            session.call.report(Diagnostic { severity: Severity::Warning, ..failure });
        }
    }

    /// Itself, or in what it owns.
    pub async fn holds_data(self, entry: &InventoryEntry) -> bool {
        let subject = entry.subject();
        subject.loss().is_some() || !self.objects.session.planned_dependents(&subject).await.owned.is_empty()
    }

    /// The destroy step of a replacement. Returns what the create is to reclaim.
    ///
    /// Terraform shows no warning from the plan of a replacement, so nothing that holds data is deleted here.
    pub async fn make_way(
        self,
        inventory: Inventory,
        complete: bool,
        replacement: &Replacement,
        resource_type: ResourceType,
        is_renamed: bool,
    ) -> Result<Inventory> {
        let keys: Option<Vec<Key>> =
            replacement.keys.as_ref().map(|keys| keys.iter().filter_map(|key| Key::parse(key)).collect());
        let is_wanted = |entry: &InventoryEntry| keys.as_ref().is_none_or(|keys| keys.iter().any(|key| entry.is(key)));
        let mut with_data = Vec::new();
        for (key, entry) in &inventory {
            if self.holds_data(entry).await {
                with_data.push(key.clone());
            }
        }
        let must_stay = |key: &Key, entry: &InventoryEntry| {
            with_data.contains(key) || entry.private_state.ownership_record.is_kept()
        };
        // A renamed release's rendering may lack a Secret only because `lookup` has found it.
        let has_claims =
            |entry: &InventoryEntry| entry.document.manifest.outline()["spec"]["volumeClaimTemplates"][0].is_object();
        let keeps_passwords = is_renamed && (!with_data.is_empty() || inventory.values().any(has_claims));
        let is_password = |key: &Key| keeps_passwords && key.group_kind() == ("", "Secret");
        let (kept, mut to_delete): (Inventory, Inventory) = inventory.into_iter().partition(|(key, entry)| {
            // A chart looks there for the passwords to the data that stays.
            let is_looked_up =
                resource_type == ResourceType::Chart && matches!(key.group_kind(), ("", "Secret" | "ConfigMap"));
            must_stay(key, entry) || (!complete || is_looked_up) && is_wanted(entry) || is_password(key)
        });
        dry_run::before_replacing(self.objects, self.id, &to_delete, replacement).await?;
        self.all(&mut to_delete).await?;
        let (passwords, others): (Vec<_>, Vec<_>) =
            kept.iter().filter(|(_, entry)| !is_wanted(entry)).partition(|(key, _)| is_password(key));
        self.objects.session.concurrently(others.into_iter().map(|(_, entry)| self.release(entry))).await;
        // They stay free for the release that has this name again.
        let passwords = passwords.into_iter().map(|(key, entry)| self.vacate((key.clone(), entry.clone())));
        self.objects.session.concurrently(passwords).await.into_iter().try_for_each(|vacated| vacated.map(drop))?;

        let is_surprise = |(key, entry): &(&Key, &InventoryEntry)| {
            let may_be_left = keys.is_none() || !is_wanted(entry);
            may_be_left || complete && must_stay(key, entry)
        };
        let surprises = listed(kept.iter().filter(is_surprise).map(|(_, entry)| &entry.document.address));
        if !surprises.is_empty() {
            let (noun, session) = (resource_type.noun(), self.objects.session);
            let unknown =
                if keys.is_none() { ", or they may be among the new objects, which the plan did not know" } else { "" };
            session.call.report(Diagnostic::warning(format!("Replacing the {noun} did not delete everything")).detail(
                format!(
                    "These objects hold data, may have the passwords to it, or are annotated to be kept{unknown}:\n\n{surprises}\n\nThe new {noun} takes over \
                     those that it has too. Any others stay in the cluster, unmanaged."
                ),
            ));
        }
        let vacated = kept.into_iter().filter(|(_, entry)| is_wanted(entry)).map(|entry| self.vacate(entry));
        self.objects.session.concurrently(vacated).await.into_iter().filter_map(Result::transpose).collect()
    }

    async fn vacate(self, (key, mut entry): (Key, InventoryEntry)) -> Result<Option<(Key, InventoryEntry)>> {
        let session = self.objects.session;
        let Some(found) = session.find(&entry.document.address).await? else {
            return Ok(entry.may_have_expired().then_some((key, entry)));
        };
        if entry.owners.excludes(self.id) {
            return Ok(None);
        }
        // Only the create in this process knows that another object of that name is not ours to delete.
        if entry.private_state.ownership_record.other_uid.is_some() {
            return Ok(Some((key, entry)));
        }
        let leave = |owners: &BundleOwners| {
            Some(Some(owners.without(self.id)).filter(BundleOwners::is_held).unwrap_or_else(BundleOwners::vacant))
        };
        // A broken webhook may refuse this, and the create that follows may be what repairs it.
        if let Err(failure) = owners::update(session, &found, leave).await {
            let adopt = ArgumentNames::of(session.call).adopt;
            let detail = format!("{}\n\nIf this apply ends early, the next needs {adopt}.", failure.detail);
            session.call.report(Diagnostic::warning(failure.summary).detail(detail));
            entry.predecessor_id = Some(self.id.to_owned());
        }
        Ok(Some((key, entry)))
    }
}
