//! Finds the objects that an update created before it was killed, even if the configuration no longer has them.
//!
//! Before it creates any, an update lists them in an annotation on one object that is in state. A refresh reads that
//! object anyway, and looks for the listed ones only if state has not recorded that list. The list stays, since Terraform
//! can also be killed after the update has returned.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tfplugin::{Diagnostic, Result, Severity};

use super::annotations::{self, ADDED_OBJECTS, MANAGER};
use super::documents::{Document, Location};
use super::fields::Fields;
use super::inventory::{Inventory, InventoryEntry, UNFINISHED};
use super::owners::BundleOwners;
use crate::Json;
use crate::catalog::lifecycle::{self, Stage};
use crate::live::apply::Objects;
use crate::live::{Edit, Found, ObjectError, Session};
use crate::manifest::import;
use crate::object::key::Key;
use crate::object::{Address, uid};

/// Half of what Kubernetes allows for all the annotations of an object.
const MOST_BYTES: usize = 128 << 10;
const CREATED: &str = "created by an apply that did not finish";

#[derive(Serialize, Deserialize)]
struct List {
    bundle: String,
    /// Random. State has it once it answers for the objects.
    update: String,
    /// Names, by "apiVersion kind namespace".
    objects: BTreeMap<String, BTreeSet<String>>,
}

impl List {
    /// The list of the bundle `id` on an object, unless `entry` has recorded it.
    fn unrecorded(id: &str, entry: &InventoryEntry, live: &Json) -> Option<List> {
        let list: List = serde_json::from_str(annotations::get(live, ADDED_OBJECTS)?).ok()?;
        (list.bundle == id && entry.recorded.added_objects.as_ref() != Some(&list.update)).then_some(list)
    }

    fn add(&mut self, Address { api_version, kind, namespace, name }: &Address) {
        let collection = format!("{api_version} {kind} {}", namespace.as_deref().unwrap_or_default());
        self.objects.entry(collection.trim_end().to_owned()).or_default().insert(name.clone());
    }

    fn addresses(&self) -> Vec<Address> {
        let mut addresses = Vec::new();
        for (collection, names) in &self.objects {
            let mut words = collection.splitn(3, ' ').map(str::to_owned);
            let (Some(api_version), Some(kind)) = (words.next(), words.next()) else { continue };
            let collection = Address { api_version, kind, namespace: words.next(), name: String::new() };
            addresses.extend(names.iter().map(|name| Address { name: name.clone(), ..collection.clone() }));
        }
        addresses
    }
}

/// For a refresh, which must pass the result to [`recover`], since `entry` now counts the list as recorded.
pub fn take_unrecorded(id: &str, entry: &mut InventoryEntry, live: &Json) -> Vec<Address> {
    let Some(list) = List::unrecorded(id, entry, live) else { return Vec::new() };
    entry.recorded.added_objects = Some(list.update.clone());
    list.addresses()
}

/// Adds to the inventory those of the objects that it lacks and that carry the bundle's id.
pub async fn recover(objects: Objects<'_>, id: &str, addresses: Vec<Address>, inventory: &mut Inventory) -> Result<()> {
    let session = objects.session;
    let missing = addresses.into_iter().filter(|address| !inventory.contains_key(&Key::of(address)));
    let missing: Vec<Address> = missing.collect();
    let look = |address: Address| async move {
        let found = session.find(&address).await?.filter(|found| BundleOwners::of(&found.live).has(id));
        Result::<Option<InventoryEntry>>::Ok(found.map(|found| as_held(objects, Key::of(&address), &found)))
    };
    for entry in session.concurrently(missing.into_iter().map(look)).await {
        if let Some(entry) = entry? {
            session.context.note_stored(&entry.document.key);
            inventory.insert(entry.document.key.clone(), entry);
        }
    }
    Ok(())
}

/// Its lines have no values, because state does not know which of them the killed apply held to be sensitive.
fn as_held(objects: Objects<'_>, key: Key, found: &Found) -> InventoryEntry {
    let (manifest, mut private_state) = import(&found.live, &objects.session.context.ignored());
    objects.session.observe(found, &mut private_state.ownership_record, None, &objects.manager.name);
    let mut entry =
        InventoryEntry::new(&Arc::new(Document::new(key, Arc::new(manifest.into()), Location::Earlier)), private_state);
    let lines = [("apiVersion", found.object.resource.api_version.as_str()), (UNFINISHED, CREATED)];
    entry.fields = Fields::from(lines.map(|(path, text)| (path.to_owned(), text.to_owned())));
    entry.see(&found.live);
    entry
}

/// What an update is about to do.
pub struct Announcement<'a> {
    pub id: &'a str,
    pub created: Vec<Address>,
    /// The keys of the objects that it updates in place, and of those that it deletes.
    pub updated: BTreeSet<Key>,
    pub deleted: BTreeSet<Key>,
}

impl Announcement<'_> {
    /// Writes the list, and gives the key of the object that has it. A failure is only a warning: the cause may be a
    /// broken webhook that this very update repairs.
    pub async fn write(mut self, session: &Session<'_>, inventory: &mut Inventory) -> Option<Key> {
        if self.created.is_empty() {
            return None;
        }
        // The state that a refresh has recovered them into may not have been stored yet.
        let is_recovered = |entry: &&InventoryEntry| entry.fields.get(UNFINISHED).is_some_and(|line| line == CREATED);
        self.created.extend(inventory.values().filter(is_recovered).map(|entry| entry.document.address.clone()));
        let candidates = inventory.values_mut().filter(|entry| {
            let ownership_record = &entry.private_state.ownership_record;
            let is_own = ownership_record.uid.is_some()
                && ownership_record.other_uid.is_none()
                && !entry.owners.excludes(self.id);
            is_own && !is_recovered(&&**entry) && !entry.document.is_from_crds()
        });
        let entry = candidates.min_by_key(|entry| self.drawbacks(entry))?;
        if let Err(failure) = self.write_on(session, entry).await {
            let note = "If this apply is killed, repeat it before you take the change back, or the objects that it has \
                        created stay in the cluster.";
            session.call.report(Diagnostic { severity: Severity::Warning, ..failure.note(note).into() });
        }
        Some(entry.document.key.clone())
    }

    /// Of keeping the list on this object, the gravest first.
    fn drawbacks(&self, entry: &InventoryEntry) -> [bool; 5] {
        let key = &entry.document.key;
        let may_vanish =
            self.deleted.contains(key) || lifecycle::time_to_live(entry.document.manifest.outline()).is_some();
        let is_shared = entry.owners.without(self.id).is_held();
        let leaves_an_old_list = entry.recorded.added_objects.is_none();
        let may_wake_a_controller = Stage::of(key.group_kind()) > Stage::Settings;
        [may_vanish, is_shared, leaves_an_old_list, !self.updated.contains(key), may_wake_a_controller]
    }

    async fn write_on(&self, session: &Session<'_>, entry: &mut InventoryEntry) -> Result<(), ObjectError> {
        let Some(Found { object, live }) = session.find(&entry.document.address).await? else { return Ok(()) };
        // Without a refresh, an earlier list may still be unread. The next refresh must then read the new one.
        let earlier = List::unrecorded(self.id, entry, &live);
        let is_complete = earlier.is_none();
        let objects = earlier.map(|list| list.objects).unwrap_or_default();
        let mut list = List { bundle: self.id.to_owned(), update: annotations::random_id(), objects };
        self.created.iter().for_each(|address| list.add(address));
        let text = json!(list).to_string();
        if text.len() > MOST_BYTES {
            return Err(Diagnostic::error("This update adds too many objects to list them in an annotation").into());
        }
        let own_uid = entry.private_state.ownership_record.uid.as_deref();
        let annotate = |live: &Json| match uid(live) == own_uid {
            true => Ok(Edit::Patch(json!({"metadata": {"annotations": {ADDED_OBJECTS: text}}}))),
            false => Ok(Edit::Nothing),
        };
        let written = session.edit(&object, Some(live), MANAGER, annotate).await;
        written.map_err(|failure| failure.explain("annotate", &object))?;
        if is_complete {
            entry.recorded.added_objects = Some(list.update);
        }
        Ok(())
    }
}
