//! What the calls of this process have said of each object.
//!
//! Terraform tells no resource of another, but one process plans them all, in no fixed order. So of two that concern
//! one object, the second can know of both.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tfplugin::{Diagnostic, Result};

use crate::Json;
use crate::catalog::lifecycle;
use crate::catalog::scale_down::ScaleDown;
use crate::object::key::Key;
use crate::ownership_record::{KEEP, OwnershipRecord};

#[derive(Default)]
pub struct Ledger(Mutex<Pages>);

#[derive(Default)]
struct Pages {
    has_refreshed: bool,
    has_unknown_objects: bool,
    /// Some bundle, new or not, cannot say what it lists.
    has_unknown_list: bool,
    /// What bundles delete that holds data, each with its manifest.
    to_delete: Vec<(Key, Json)>,
    /// By name, since a plan may not know whether a kind has namespaces.
    objects: BTreeMap<String, Vec<(Key, Entry)>>,
}

#[derive(Clone, Default)]
struct Entry {
    listed: Option<By>,
    is_listed_by_resource: bool,
    deleted: Option<By>,
    /// What a refresh found, if a guard may apply.
    seen: Option<OwnershipRecord>,
    /// The bundles that give it up.
    leaving: BTreeSet<String>,
    retained: bool,
    is_replaced: bool,
    scale_down: Option<ScaleDown>,
    /// How many resources have it in state, and how many have been planned to have it after the apply.
    stored: usize,
    claims: usize,
    is_created: bool,
    is_rewritten: bool,
    is_rewritten_by_owner: bool,
    /// By field manager, the keys that a manifest gives a Secret, if they are known.
    secret_keys: BTreeMap<String, Option<Vec<String>>>,
}

/// How a resource's plan comes by an object.
#[derive(Clone, Copy, PartialEq)]
pub enum Claim {
    Creates,
    Keeps,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum By {
    Resource,
    /// Only as one that deletes.
    ResourceWithData,
    Bundle,
    /// Only as one that deletes.
    Absent,
}

impl Ledger {
    pub fn has_refreshed(&self) -> bool {
        self.pages().has_refreshed
    }

    pub fn note_refresh(&self) {
        self.pages().has_refreshed = true;
    }

    /// A configuration has the object. Fails if the same plan deletes it.
    pub fn lists(&self, key: &Key, by: By) -> Result<()> {
        self.with(key, |entry| {
            entry.listed = entry.listed.max(Some(by));
            entry.is_listed_by_resource |= by == By::Resource;
            entry.check(key)
        })?;
        let pages = self.pages();
        let container = pages.to_delete.iter().find(|(_, manifest)| is_inside(key, manifest));
        container.map_or(Ok(()), |(container, _)| Err(still_inhabited(container, key)))
    }

    /// A bundle's plan deletes an object that holds data. Fails if a configuration has, or may have, a part of that data.
    pub fn deletes_data(&self, key: &Key, manifest: &Json) -> Result<()> {
        let mut pages = self.pages();
        pages.to_delete.push((key.clone(), manifest.clone()));
        let mut listed = pages.objects.values().flatten().filter(|(_, entry)| entry.listed.is_some());
        match listed.find(|(other, _)| is_inside(other, manifest)) {
            Some((inhabitant, _)) => Err(still_inhabited(key, inhabitant)),
            None => pages.check_unknown(),
        }
    }

    /// A bundle's `yaml` is not known until apply. Fails if another bundle deletes data, which this one may list.
    pub fn lists_unknown(&self) -> Result<()> {
        let mut pages = self.pages();
        pages.has_unknown_list = true;
        pages.check_unknown()
    }

    /// A plan deletes the object for good. Fails if a configuration still has it.
    pub fn deletes(&self, key: &Key, by: By) -> Result<()> {
        self.with(key, |entry| {
            entry.deleted = entry.deleted.max(Some(by));
            entry.check(key)
        })
    }

    /// The resource that planned to delete the object is replaced instead, and its replacement has the object.
    pub fn keeps_after_all(&self, key: &Key) {
        self.with(key, |entry| entry.deleted = None);
    }

    /// A resource has the object in state.
    pub fn stores(&self, key: &Key) {
        self.with(key, |entry| entry.stored += 1);
    }

    /// That resource's refresh has found it gone.
    pub fn loses(&self, key: &Key) {
        self.with(key, |entry| entry.stored = entry.stored.saturating_sub(1));
    }

    pub fn is_stored(&self, key: &Key) -> bool {
        self.with(key, |entry| entry.stored > 0)
    }

    /// Whether a resource has it in state that no plan has accounted for. To the plan of a create, that is a predecessor:
    /// its own tainted self, or a resource that has been removed.
    pub fn is_unclaimed(&self, key: &Key) -> bool {
        self.with(key, |entry| entry.stored > entry.claims)
    }

    /// At most once for each resource. False if a create of the object is now bound to find its name taken.
    pub(super) fn claims(&self, key: &Key, claim: Claim) -> bool {
        self.with(key, |entry| {
            entry.claims += 1;
            entry.is_created |= claim == Claim::Creates;
            // Bundles that share an object each have it in state, and one of them may be tainted.
            !entry.is_created || entry.claims <= entry.stored.max(1)
        })
    }

    /// The plan writes an object, which may decide what the server accepts of others.
    pub(super) fn rewrites(&self, key: &Key, is_by_owner: bool) {
        self.with(key, |entry| {
            entry.is_rewritten = true;
            entry.is_rewritten_by_owner |= is_by_owner;
        });
    }

    pub(super) fn is_rewritten_by_owner(&self, key: &Key) -> bool {
        self.with(key, |entry| entry.is_rewritten_by_owner)
    }

    pub(super) fn is_any_rewritten(&self, is_wanted: impl Fn(&Key) -> bool) -> bool {
        self.pages().objects.values().flatten().any(|(key, entry)| entry.is_rewritten && is_wanted(key))
    }

    pub fn is_listed(&self, key: &Key) -> bool {
        self.with(key, |entry| entry.listed.is_some())
    }

    /// Whether it is the one object of some resource.
    pub fn is_listed_by_resource(&self, key: &Key) -> bool {
        self.with(key, |entry| entry.is_listed_by_resource)
    }

    /// The objects of a kind that configurations have.
    pub fn listed(&self, kind: (&str, &str)) -> Vec<Key> {
        let pages = self.pages();
        let listed = pages.objects.values().flatten().filter(|(_, entry)| entry.listed.is_some());
        listed.filter(|(key, _)| key.group_kind() == kind).map(|(key, _)| key.clone()).collect()
    }

    /// A plan cannot list the objects of a new bundle.
    pub fn note_unknown_objects(&self) {
        self.pages().has_unknown_objects = true;
    }

    pub fn has_unknown_objects(&self) -> bool {
        self.pages().has_unknown_objects
    }

    pub fn is_deleted(&self, key: &Key) -> bool {
        self.with(key, |entry| entry.deleted.is_some())
    }

    /// Gives all the bundles that have so far planned to give the object up.
    pub fn leaves(&self, key: &Key, bundle: &str) -> BTreeSet<String> {
        self.with(key, |entry| {
            entry.leaving.insert(bundle.to_owned());
            entry.leaving.clone()
        })
    }

    pub(super) fn sees(&self, key: &Key, ownership_record: &OwnershipRecord) {
        if ownership_record.is_kept() || ownership_record.loss.is_some() {
            self.with(key, |entry| entry.seen = Some(ownership_record.clone()));
        }
    }

    pub(super) fn seen(&self, key: &Key) -> Option<OwnershipRecord> {
        self.with(key, |entry| entry.seen.clone())
    }

    /// The object was left in the cluster, so what contains it must stay too.
    pub fn retains(&self, key: &Key) {
        self.with(key, |entry| entry.retained = true);
    }

    /// Another resource that had it has deleted it after all.
    pub(super) fn note_deleted(&self, key: &Key) {
        self.with(key, |entry| entry.retained = false);
    }

    /// The plan deletes the object to make it again, perhaps under another name.
    pub(super) fn replaces(&self, key: &Key) {
        self.with(key, |entry| entry.is_replaced = true);
    }

    /// The plan has named the claims that a StatefulSet deletes as it loses replicas.
    pub(super) fn scales_down(&self, key: &Key, scale_down: ScaleDown) {
        self.with(key, |entry| entry.scale_down = Some(scale_down));
    }

    pub(super) fn planned_scale_down(&self, key: &Key) -> Option<ScaleDown> {
        self.with(key, |entry| entry.scale_down.clone())
    }

    /// A plan gets a configuration with `ignore_changes` applied. The validation just before it has the one as written.
    pub(super) fn configures_keys(&self, key: &Key, manager: &str, keys: Option<Vec<String>>) {
        self.with(key, |entry| entry.secret_keys.insert(manager.to_owned(), keys));
    }

    pub(super) fn configured_keys(&self, key: &Key, manager: &str) -> Option<Vec<String>> {
        self.with(key, |entry| entry.secret_keys.get(manager).cloned().flatten())
    }

    /// Whether the object goes in any case, with a Namespace that the plan replaces.
    pub fn is_to_be_deleted(&self, key: &Key) -> bool {
        let namespace = |name| Key { group: String::new(), kind: lifecycle::NAMESPACE.1.into(), namespace: None, name };
        key.namespace.clone().is_some_and(|name| self.with(&namespace(name), |entry| entry.is_replaced))
    }

    pub(super) fn retained_in(&self, container: &Json) -> Option<Key> {
        let pages = self.pages();
        let mut entries = pages.objects.values().flatten();
        entries.find(|(key, entry)| entry.retained && is_inside(key, container)).map(|(key, _)| key.clone())
    }

    fn with<T>(&self, key: &Key, work: impl FnOnce(&mut Entry) -> T) -> T {
        let mut pages = self.pages();
        let with_name = pages.objects.entry(key.name.clone()).or_default();
        let index = with_name.iter().position(|(other, _)| other.is_same_object(key, false)).unwrap_or_else(|| {
            with_name.push((key.clone(), Entry::default()));
            with_name.len() - 1
        });
        work(&mut with_name[index].1)
    }

    fn pages(&self) -> MutexGuard<'_, Pages> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_inside(key: &Key, container: &Json) -> bool {
    lifecycle::contains(container, key.group_kind(), key.namespace.as_deref())
}

fn still_inhabited(container: &Key, inhabitant: &Key) -> Diagnostic {
    Diagnostic::error("This plan would delete an object that another resource manages").detail(format!(
        "A bundle deletes {}, which would take {} along. Leave it in the bundle. Or annotate it with {KEEP}=true, so that \
         it is forgotten and not deleted.",
        container.describe(),
        inhabitant.describe()
    ))
}

impl Pages {
    fn check_unknown(&self) -> Result<()> {
        let Some((key, _)) = self.to_delete.first().filter(|_| self.has_unknown_list) else { return Ok(()) };
        Err(Diagnostic::error("This plan may delete an object that another resource manages").detail(format!(
            "One bundle or chart deletes {}, which holds data. Another may have it, but its objects are not known until \
             apply.\n\nTo rename a resource or a module, add a moved block. Otherwise make the two changes in separate \
             applies, or first apply what the other depends on, with -target.",
            key.describe()
        )))
    }
}

impl Entry {
    /// Between plain resources, an object without data may be deleted and made again: both are in the plan for all to
    /// see.
    fn check(&self, key: &Key) -> Result<()> {
        if self.listed.zip(self.deleted).is_none_or(|both| both == (By::Resource, By::Resource)) {
            return Ok(());
        } else if self.deleted == Some(By::Absent) {
            return Err(Diagnostic::error(format!("{} is both managed and declared absent", key.describe())).detail(
                "Each apply would undo the last. Remove the kubernetes_absent, or the resource that has the object.",
            ));
        }
        Err(Diagnostic::error("This plan would delete an object that another resource manages").detail(format!(
            "One resource deletes {} while another has it, and Terraform runs the two in no fixed order.\n\n\
             To rename a resource, add a moved block. To move an object between bundles, first add it to the new one, \
             with adopt = true, and apply; then take it out of the old one. In any other case, annotate the live object \
             with {KEEP}=true for this apply, so that it is forgotten and not deleted.",
            key.describe()
        )))
    }
}
