//! Reads a bundle's objects.

use std::sync::Arc;

use serde_json::json;
use tfplugin::{Result, Value};

use super::added_fields::Added;
use super::annotations::INSTALLING;
use super::crds::{self, Decision, Release};
use super::documents::{Document, Location};
use super::inventory::{Inventory, InventoryEntry, NOT_READY, OTHER_UID, RECREATING, REORDERED, UNFINISHED};
use super::owners::BundleOwners;
use super::resource_type::is_helm_release;
use super::{added_objects, ignored, marks, waits};
use crate::Json;
use crate::catalog::lifecycle;
use crate::live::Found;
use crate::live::apply::Objects;
use crate::manifest::content::{self, PLACEHOLDER};
use crate::manifest::{PrivateState, edit, write_only};
use crate::object::{Address, crd, group_kind};

/// Drops the objects that are gone and writes drift into the others. If any read fails, so does the whole.
pub async fn refresh(objects: Objects<'_>, bundle: &Value, inventory: Inventory) -> Result<Inventory> {
    for entry in inventory.values().filter(|entry| entry.recorded.sufficient.is_none()) {
        objects.session.expect_read(&entry.document.address, !entry.private_state.cluster_scoped);
    }
    let read = objects.session.concurrently(inventory.into_values().map(|entry| one(objects, bundle, entry))).await;
    let (mut inventory, mut unrecorded) = (Inventory::new(), Vec::new());
    for outcome in read {
        let Some((entry, addresses)) = outcome? else { continue };
        inventory.insert(entry.document.key.clone(), entry);
        unrecorded.extend(addresses);
    }
    added_objects::recover(objects, bundle.get("id").as_str().unwrap_or_default(), unrecorded, &mut inventory).await?;
    Ok(inventory)
}

/// Also gives the objects that, by this one's annotation, a killed update may have created.
async fn one(
    objects: Objects<'_>,
    bundle: &Value,
    mut entry: InventoryEntry,
) -> Result<Option<(InventoryEntry, Vec<Address>)>> {
    let document = entry.document.clone();
    // Such CRDs are often megabytes, and only a change of their spec can be drift.
    if document.is_from_crds()
        && document.key.group_kind() == lifecycle::CRD
        && entry.recorded.sufficient.is_some()
        && let Some(found) = objects.session.crd_metadata(&document.key.name).await
        && crds::edition(&found.live) == entry.recorded.sufficient
    {
        objects.session.observe(&found, &mut entry.private_state.ownership_record, None, &objects.manager.name);
        entry.see(&found.live);
        entry.fields = document.fields().clone();
        return Ok(Some((entry, Vec::new())));
    }
    let _room = objects.session.room_for(document.manifest.bulk()).await;
    let manifest = &document.manifest.whole();
    let objects = Objects { computed: &ignored::paths(&ignored::patterns(bundle), manifest), ..objects };
    objects.session.hide(|secrets| secrets.add_fields(&document.redaction.sensitive_fields));
    let Some(found) = objects.find(&document.address, manifest, &entry.private_state).await? else {
        objects.session.context.note_gone(&document.key);
        return Ok(entry.may_have_expired().then_some((entry, Vec::new())));
    };
    objects.note(&document.address, manifest, &found, &mut entry.private_state, ignored::NAME);
    // Our mark where there was none, or an unrecorded create, is the work of an apply that was killed before it could
    // store the uid.
    let id = bundle.get("id").as_str().unwrap_or_default();
    let added = Added::unrecorded(id, entry.recorded.added_fields.as_deref(), &found.live);
    if BundleOwners::of(&found.live).has(id) && (!entry.owners.has(id) || added.as_ref().is_some_and(|it| it.created)) {
        entry.private_state.ownership_record.take_over(&found.live);
    }
    objects.session.observe(&found, &mut entry.private_state.ownership_record, None, &objects.manager.name);
    let Found { object, mut live } = found;
    entry.see(&live);
    waits::review(&mut entry, &live);
    let name = crds::release_name(bundle);
    // Releases that share an object would take turns to put their names on it.
    if name.is_some() && entry.owners.without(id).is_held() && !document.is_from_crds() {
        marks::put_on(&mut live, &json!({"annotations": marks::of(bundle)["annotations"]}));
    }
    // Others may upgrade what came from `crds/`, so it has drifted only if it lacks something that an apply would add.
    let upgrades = !is_helm_release(bundle);
    let release = Release { name: name.as_deref().unwrap_or_default(), id, manager: objects.manager, upgrades };
    let is_sufficient = document.is_from_crds() && !crd::extends(&live, manifest);
    entry.recorded.sufficient =
        crds::edition(&live).filter(|_| is_sufficient && document.key.group_kind() == lifecycle::CRD);
    let is_left_alone =
        document.is_from_crds() && (is_sufficient || release.decide(manifest, Some(&entry), &live) != Decision::Write);
    if is_left_alone {
        entry.fields = document.fields().clone();
    }
    // Another version has other fields.
    if !is_left_alone && object.resource.api_version == document.address.api_version {
        let desired = content::of(manifest);
        let shown = objects.view(&entry.private_state).shown(&desired, &live);
        show_drift(&mut entry, &desired, &shown);
        entry.private_state.immutable_drift =
            if shown == desired { Vec::new() } else { immutable_drift(manifest, shown, &live, &entry.private_state) };
    }
    if entry.private_state.ownership_record.other_uid.is_some()
        && !is_left_alone
        && bundle.get("adopt").as_bool() == Some(true)
    {
        entry.fields.insert(OTHER_UID.to_owned(), "outside Terraform, so it is adopted again".to_owned());
    }
    if entry.private_state.ownership_record.recreating {
        entry.fields.insert(RECREATING.to_owned(), "by an apply that did not finish".to_owned());
    }
    if let Some(added) = added.filter(|_| !document.is_from_crds() && !entry.owners.excludes(id)) {
        let applied = added.as_applied(objects.view(&entry.private_state), manifest, &live);
        entry.document = Arc::new(Document::new(document.key.clone(), Arc::new(applied.into()), Location::Earlier));
        // That was drift from the manifest in state, which the killed apply had left behind.
        entry.private_state.immutable_drift.clear();
        entry.fields.entry(UNFINISHED.to_owned()).or_insert_with(|| added.line());
    } else if entry.says_installing && entry.owners.has(id) {
        entry.fields.entry(UNFINISHED.to_owned()).or_insert_with(|| format!("still annotated with {INSTALLING}"));
    }
    let unrecorded = added_objects::take_unrecorded(id, &mut entry, &live);
    Ok(Some((entry, unrecorded)))
}

/// The paths at which Kubernetes would refuse to undo the drift, as when someone has made a ConfigMap immutable.
fn immutable_drift(manifest: &Json, shown: Json, live: &Json, private_state: &PrivateState) -> Vec<String> {
    // Drift never replaces data, or an object that is not ours.
    if lifecycle::may_hold_data(group_kind(live)) || private_state.ownership_record.other_uid.is_some() {
        return Vec::new();
    }
    let (drifted, mut object) = (content::with_drift(manifest, shown), live.clone());
    write_only::merge(&mut object, &content::of(&drifted));
    edit::immutable_changes(&drifted, manifest, &object, private_state).iter().map(ToString::to_string).collect()
}

/// `desired` is the content that was last applied, and `shown` is what the object has in its place.
fn show_drift(entry: &mut InventoryEntry, desired: &Json, shown: &Json) {
    let document = &entry.document;
    // After a failed write the YAML has moved on, and no longer says which of the object's values are sensitive.
    if document.location == Location::Earlier {
        let (applied, now) = (document.fields_of(desired, desired), document.fields_of(desired, shown));
        for (_, line) in entry.fields.iter_mut().filter(|(path, _)| applied.get(*path) != now.get(*path)) {
            *line = PLACEHOLDER.to_owned();
        }
        return;
    }
    let not_ready = entry.fields.remove_entry(NOT_READY);
    entry.fields = if shown == desired { document.fields().clone() } else { document.fields_of(desired, shown) };
    // Items have their lines by name, but the order of init containers or of variables matters too.
    if shown != desired && entry.fields == *document.fields() {
        entry.fields.insert(REORDERED.to_owned(), PLACEHOLDER.to_owned());
    }
    entry.fields.extend(not_ready);
}
