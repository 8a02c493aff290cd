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
use super::holders::Holders;
use super::inventory::{Held, Inventory, UNFINISHED};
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
    /// The list of the bundle `id` on an object, unless `held` has recorded it.
    fn unrecorded(id: &str, held: &Held, live: &Json) -> Option<List> {
        let list: List = serde_json::from_str(annotations::get(live, ADDED_OBJECTS)?).ok()?;
        (list.bundle == id && held.recorded.added_objects.as_ref() != Some(&list.update)).then_some(list)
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

/// For a refresh, which must pass the result to [`recover`], since `held` now counts the list as recorded.
pub fn take_unrecorded(id: &str, held: &mut Held, live: &Json) -> Vec<Address> {
    let Some(list) = List::unrecorded(id, held, live) else { return Vec::new() };
    held.recorded.added_objects = Some(list.update.clone());
    list.addresses()
}

/// Adds to the inventory those of the objects that it lacks and that carry the bundle's id.
pub async fn recover(objects: Objects<'_>, id: &str, addresses: Vec<Address>, inventory: &mut Inventory) -> Result<()> {
    let session = objects.session;
    let missing = addresses.into_iter().filter(|address| !inventory.contains_key(&Key::of(address)));
    let missing: Vec<Address> = missing.collect();
    let look = |address: Address| async move {
        let found = session.find(&address).await?.filter(|found| Holders::of(&found.live).has(id));
        Result::<Option<Held>>::Ok(found.map(|found| as_held(objects, Key::of(&address), &found)))
    };
    for held in session.concurrently(missing.into_iter().map(look)).await {
        if let Some(held) = held? {
            session.context.note_stored(&held.document.key);
            inventory.insert(held.document.key.clone(), held);
        }
    }
    Ok(())
}

/// Its lines have no values, because state does not know which of them the killed apply held to be sensitive.
fn as_held(objects: Objects<'_>, key: Key, found: &Found) -> Held {
    let (manifest, mut memory) = import(&found.live, &objects.session.context.ignored());
    objects.session.observe(found, &mut memory.provenance, None, &objects.manager.name);
    let mut held = Held::new(&Arc::new(Document::new(key, Arc::new(manifest.into()), Location::Earlier)), memory);
    let lines = [("apiVersion", found.object.resource.api_version.as_str()), (UNFINISHED, CREATED)];
    held.fields = Fields::from(lines.map(|(path, text)| (path.to_owned(), text.to_owned())));
    held.see(&found.live);
    held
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
        let is_recovered = |held: &&Held| held.fields.get(UNFINISHED).is_some_and(|line| line == CREATED);
        self.created.extend(inventory.values().filter(is_recovered).map(|held| held.document.address.clone()));
        let candidates = inventory.values_mut().filter(|held| {
            let provenance = &held.memory.provenance;
            let is_own = provenance.uid.is_some() && provenance.namesake.is_none() && !held.holders.excludes(self.id);
            is_own && !is_recovered(&&**held) && !held.document.is_from_crds()
        });
        let held = candidates.min_by_key(|held| self.drawbacks(held))?;
        if let Err(failure) = self.write_on(session, held).await {
            let note = "If this apply is killed, repeat it before you take the change back, or the objects that it has \
                        created stay in the cluster.";
            session.call.report(Diagnostic { severity: Severity::Warning, ..failure.note(note).into() });
        }
        Some(held.document.key.clone())
    }

    /// Of keeping the list on this object, the gravest first.
    fn drawbacks(&self, held: &Held) -> [bool; 5] {
        let key = &held.document.key;
        let may_vanish =
            self.deleted.contains(key) || lifecycle::time_to_live(held.document.manifest.outline()).is_some();
        let is_shared = held.holders.without(self.id).is_held();
        let leaves_an_old_list = held.recorded.added_objects.is_none();
        let may_wake_a_controller = Stage::of(key.group_kind()) > Stage::Settings;
        [may_vanish, is_shared, leaves_an_old_list, !self.updated.contains(key), may_wake_a_controller]
    }

    async fn write_on(&self, session: &Session<'_>, held: &mut Held) -> Result<(), ObjectError> {
        let Some(Found { object, live }) = session.find(&held.document.address).await? else { return Ok(()) };
        // Without a refresh, an earlier list may still be unread. The next refresh must then read the new one.
        let earlier = List::unrecorded(self.id, held, &live);
        let is_complete = earlier.is_none();
        let objects = earlier.map(|list| list.objects).unwrap_or_default();
        let mut list = List { bundle: self.id.to_owned(), update: annotations::random_id(), objects };
        self.created.iter().for_each(|address| list.add(address));
        let text = json!(list).to_string();
        if text.len() > MOST_BYTES {
            return Err(Diagnostic::error("This update adds too many objects to list them in an annotation").into());
        }
        let own_uid = held.memory.provenance.uid.as_deref();
        let annotate = |live: &Json| match uid(live) == own_uid {
            true => Ok(Edit::Patch(json!({"metadata": {"annotations": {ADDED_OBJECTS: text}}}))),
            false => Ok(Edit::Nothing),
        };
        let written = session.edit(&object, Some(live), MANAGER, annotate).await;
        written.map_err(|failure| failure.explain("annotate", &object))?;
        if is_complete {
            held.recorded.added_objects = Some(list.update);
        }
        Ok(())
    }
}
