//! Reads a bundle's objects.

use std::sync::Arc;

use serde_json::json;
use tfplugin::{Result, Value};

use super::added_fields::Added;
use super::annotations::INSTALLING;
use super::crds::{self, Decision, Release};
use super::documents::{Document, Location};
use super::holders::Holders;
use super::inventory::{Held, Inventory, NAMESAKE, NOT_READY, REMAKING, REORDERED, UNFINISHED};
use super::{added_objects, ignored, marks, waits};
use crate::Json;
use crate::catalog::lifecycle;
use crate::live::Found;
use crate::live::apply::Objects;
use crate::manifest::content::{self, PLACEHOLDER};
use crate::manifest::{Memory, edit, write_only};
use crate::object::{Address, crd, group_kind};

/// Drops the objects that are gone and writes drift into the others. If any read fails, so does the whole.
pub async fn refresh(objects: Objects<'_>, bundle: &Value, inventory: Inventory) -> Result<Inventory> {
    for held in inventory.values() {
        objects.session.expect_read(&held.document.address, !held.memory.cluster_scoped);
    }
    let read = objects.session.concurrently(inventory.into_values().map(|held| one(objects, bundle, held))).await;
    let (mut inventory, mut unrecorded) = (Inventory::new(), Vec::new());
    for outcome in read {
        let Some((held, addresses)) = outcome? else { continue };
        inventory.insert(held.document.key.clone(), held);
        unrecorded.extend(addresses);
    }
    added_objects::recover(objects, bundle.get("id").as_str().unwrap_or_default(), unrecorded, &mut inventory).await?;
    Ok(inventory)
}

/// Also gives the objects that, by this one's annotation, a killed update may have created.
async fn one(objects: Objects<'_>, bundle: &Value, mut held: Held) -> Result<Option<(Held, Vec<Address>)>> {
    let document = held.document.clone();
    let _room = objects.session.room_for(document.manifest.bulk()).await;
    let manifest = &document.manifest.whole();
    let objects = Objects { computed: &ignored::paths(&ignored::patterns(bundle), manifest), ..objects };
    objects.session.hide(|secrets| secrets.add_fields(&document.sensitive));
    let Some(found) = objects.find(&document.address, manifest, &held.memory).await? else {
        objects.session.context.note_gone(&document.key);
        return Ok(held.may_have_expired().then_some((held, Vec::new())));
    };
    objects.note(&document.address, manifest, &found, &mut held.memory, ignored::NAME);
    // Our mark where there was none, or an unrecorded create, is the work of an apply that was killed before it could store the uid.
    let id = bundle.get("id").as_str().unwrap_or_default();
    let added = Added::unrecorded(id, held.recorded.added_fields.as_deref(), &found.live);
    if Holders::of(&found.live).has(id) && (!held.holders.has(id) || added.as_ref().is_some_and(|it| it.created)) {
        held.memory.provenance.take_over(&found.live);
    }
    objects.session.observe(&found, &mut held.memory.provenance, None, &objects.manager.name);
    let Found { object, mut live } = found;
    held.see(&live);
    waits::review(&mut held, &live);
    let name = crds::release_name(bundle);
    // Releases that share an object would take turns to put their names on it.
    if name.is_some() && held.holders.without(id).is_held() && !document.is_from_crds() {
        marks::put_on(&mut live, &json!({"annotations": marks::of(bundle)["annotations"]}));
    }
    // Others may upgrade what came from `crds/`, so it has drifted only if it lacks something that an apply would add.
    let release = Release { name: name.as_deref().unwrap_or_default(), id, manager: objects.manager };
    let is_left_alone = document.is_from_crds()
        && !(crd::extends(&live, manifest) && release.decide(manifest, Some(&held), &live) == Decision::Write);
    if is_left_alone {
        held.fields = document.fields().clone();
    }
    // Another version has other fields.
    if !is_left_alone && object.resource.api_version == document.address.api_version {
        let asked = content::of(manifest);
        let shown = objects.view(&held.memory).shown(&asked, &live);
        show_drift(&mut held, &asked, &shown);
        held.memory.immutable_drift =
            if shown == asked { Vec::new() } else { immutable_drift(manifest, shown, &live, &held.memory) };
    }
    if held.memory.provenance.namesake.is_some() && !is_left_alone && bundle.get("adopt").as_bool() == Some(true) {
        held.fields.insert(NAMESAKE.to_owned(), "outside Terraform, so it is adopted again".to_owned());
    }
    if held.memory.provenance.remaking {
        held.fields.insert(REMAKING.to_owned(), "by an apply that did not finish".to_owned());
    }
    if let Some(added) = added.filter(|_| !document.is_from_crds() && !held.holders.excludes(id)) {
        let applied = added.as_applied(objects.view(&held.memory), manifest, &live);
        held.document = Arc::new(Document::new(document.key.clone(), Arc::new(applied.into()), Location::Earlier));
        held.fields.entry(UNFINISHED.to_owned()).or_insert_with(|| added.line());
    } else if held.says_installing && held.holders.has(id) {
        held.fields.entry(UNFINISHED.to_owned()).or_insert_with(|| format!("still annotated with {INSTALLING}"));
    }
    let unrecorded = added_objects::take_unrecorded(id, &mut held, &live);
    Ok(Some((held, unrecorded)))
}

/// The paths at which Kubernetes would refuse to undo the drift, as when someone has made a ConfigMap immutable.
fn immutable_drift(manifest: &Json, shown: Json, live: &Json, memory: &Memory) -> Vec<String> {
    // Drift never replaces data, or an object that is not ours.
    if lifecycle::may_hold_data(group_kind(live)) || memory.provenance.namesake.is_some() {
        return Vec::new();
    }
    let (drifted, mut object) = (content::with_drift(manifest, shown), live.clone());
    write_only::merge(&mut object, &content::of(&drifted));
    edit::immutable_changes(&drifted, manifest, &object, memory).iter().map(ToString::to_string).collect()
}

/// `asked` is the content that was last applied, and `shown` is what the object has in its place.
fn show_drift(held: &mut Held, asked: &Json, shown: &Json) {
    let document = &held.document;
    // After a failed write the YAML has moved on, and no longer says which of the object's values are sensitive.
    if document.location == Location::Earlier {
        let (applied, now) = (document.fields_of(asked, asked), document.fields_of(asked, shown));
        for (_, line) in held.fields.iter_mut().filter(|(path, _)| applied.get(*path) != now.get(*path)) {
            *line = PLACEHOLDER.to_owned();
        }
        return;
    }
    let not_ready = held.fields.remove_entry(NOT_READY);
    held.fields = if shown == asked { document.fields().clone() } else { document.fields_of(asked, shown) };
    // Items have their lines by name, but the order of init containers or of variables matters too.
    if shown != asked && held.fields == *document.fields() {
        held.fields.insert(REORDERED.to_owned(), PLACEHOLDER.to_owned());
    }
    held.fields.extend(not_ready);
}
