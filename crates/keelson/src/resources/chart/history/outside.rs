//! Takes account of a revision that Helm has made since state last saw the release.
//!
//! Helm's record then says what was last applied. With that in the inventory, the plan shows every difference, and the
//! apply removes what Helm has added.

use std::sync::Arc;

use tfplugin::{Diagnostic, Instance, Result, Severity, Value};

use super::super::ownership::{self, Owner};
use super::super::record::{Record, values_digest};
use super::super::schema::text_of;
use super::super::{origins, past_secrets, values};
use super::{DEPLOYED, Entry, FAILED, History, format};
use crate::Json;
use crate::live::Session;
use crate::manifest::{PrivateState, content};
use crate::object::field_path;
use crate::ownership::helm_managers;
use crate::resources::bundle::inventory::{self, BundlePrivate, InventoryEntry};
use crate::resources::bundle::redaction::VALUES_SHOWN;
use crate::resources::bundle::{Document, Documents, Engine, Location, PATCHED, marks};

/// `current` is in the engine's form, and has not been refreshed.
pub async fn heed(
    engine: &Engine,
    session: &Session<'_>,
    history: &History<'_>,
    mut current: Instance,
) -> Result<Instance> {
    let mut record = Record::of(&current.value);
    if let Some(pending) = history.pending() {
        session.call.report(Diagnostic { severity: Severity::Warning, ..pending });
        return Ok(current);
    }
    let is_there = |entry: &Entry| record.helm_uid.is_none() || entry.uid() == record.helm_uid;
    // Someone has deleted records, and may have installed the release again.
    if record.helm_revision.is_some() && !history.entry(record.helm_revision).is_some_and(is_there) {
        let has_moved_on = history.last_revision() > record.last_seen_revision();
        (record.helm_revision, record.helm_uid) = (record.helm_revision.filter(|_| has_moved_on), None);
        record.helm_seen = record.helm_seen.filter(|_| has_moved_on);
        record.store(&mut current.value);
    } else if history.last_revision() < record.last_seen_revision() {
        record.helm_seen = Some(history.last_revision());
        record.store(&mut current.value);
    }
    match history.last_revision() > record.last_seen_revision() {
        true => follow(engine, session, history, current).await,
        false => Ok(current),
    }
}

async fn follow(engine: &Engine, session: &Session<'_>, history: &History<'_>, current: Instance) -> Result<Instance> {
    let Instance { value: mut state, private } = current;
    let mut record = Record::of(&state);
    let documents = engine.sources.documents(&state)?;
    let mut inventory = inventory::load(&state, &BundlePrivate::open(&private)?, &documents)?;

    // After a failure, the cluster has a mix of these.
    let since = history.last_deployed().map_or(0, |entry| entry.revision).max(record.last_seen_revision() + 1);
    let mut releases = Vec::new();
    for entry in history.entries.iter().filter(|it| it.revision >= since && [DEPLOYED, FAILED].contains(&&*it.status)) {
        releases.extend(history.release(Some(entry)).await?);
    }
    record.helm_seen = Some(history.last_revision());
    let is_ours = match releases.last().map(|last| record.is_of_release(last)) {
        None => false,
        Some(Some(is_ours)) => is_ours,
        Some(None) => {
            ownership::of_release(session, text_of(&state, "id"), &inventory, &documents).await? == Owner::ThisResource
        }
    };
    let Some(last) = releases.last().filter(|_| is_ours) else {
        record.helm_failed |= !releases.is_empty();
        record.store(&mut state);
        return Ok(Instance { value: state, private });
    };

    let (quiet, mut theirs) = (quiet(&state, &releases), Documents::new());
    for release in &releases {
        theirs.extend(documents_on_record(engine, &quiet, release)?);
    }
    let looks = theirs.values().map(|their| async { (&*their, session.find(&their.address).await) });
    let (quiet, mut differs) = (engine.sources.documents(&quiet)?, false);
    for (their, found) in session.concurrently(Vec::from_iter(looks).into_iter()).await {
        let Some(found) = found?.filter(|found| marks::are_on(&found.live, &state)) else { continue };
        let mut entry = as_applied_by_helm(their, documents.get(&their.key), quiet.get(&their.key));
        differs |= entry.document.location == Location::Earlier;
        if let Some(known) = inventory.remove(&their.key) {
            let is_same = known.document.manifest == entry.document.manifest;
            let ownership_record = known.private_state.ownership_record.clone();
            entry = InventoryEntry { document: entry.document, fields: entry.fields, ..known };
            if !is_same {
                entry.private_state = PrivateState { ownership_record, ..PrivateState::default() };
            }
        }
        let own = &mut entry.private_state;
        own.predecessors
            .extend(Vec::from_iter(helm_managers(&found.live).into_iter().filter(|it| !own.predecessors.contains(it))));
        own.ownership_record.take_over(&found.live);
        session.context.note_stored(&their.key);
        inventory.insert(their.key.clone(), entry);
    }
    differs |= documents.values().any(|own| !own.is_from_crds() && !theirs.contains_key(&own.key))
        || last["info"]["status"] != DEPLOYED
        || last["chart"]["metadata"]["version"] != text_of(&state, "chart_version")
        || !record.is_write_only() && values_digest(&format::values(last)) != record.values;

    (record.helm_revision, record.helm_seen) = (last["version"].as_i64(), Some(history.last_revision()));
    (record.helm_installed, record.helm_failed) = (format::first_deployed(last), false);
    record.helm_uid = history.entry(record.helm_revision).and_then(Entry::uid);
    record.helm_outside |= differs;
    if differs {
        record.due = Some("upgrade".to_owned());
    }
    record.store(&mut state);
    state.set("revision", history.last_revision());
    Ok(inventory::store(state, inventory, &documents))
}

/// `state` as it prints the text of `releases`, which may have an older secret anywhere.
fn quiet(state: &Value, releases: &[Json]) -> Value {
    let (mut quiet, mut settings) = (state.clone(), state.get("set_sensitive").items().to_vec());
    if origins::has_secrets(state) || past_secrets::are_remembered(state) {
        quiet.set(VALUES_SHOWN, false);
    }
    for recorded in releases.iter().map(format::values) {
        let places = past_secrets::sensitive_places(state, state, &recorded);
        for (_, text) in places.iter().flat_map(|path| values::strings("", field_path::get(&recorded, path))) {
            settings.push(values::setting(&format!("past-{}", settings.len()), &text));
        }
    }
    quiet.set("set_sensitive", settings);
    quiet
}

fn documents_on_record(engine: &Engine, quiet: &Value, release: &Json) -> Result<Documents> {
    let mut theirs = quiet.clone();
    theirs.set("yaml", format!("{PATCHED}{}", format::yaml_of(release)));
    Record { origins: String::new(), marked: true, ..Record::of(quiet) }.store(&mut theirs);
    engine.sources.documents(&theirs)
}

/// `own` and `quiet` are our document of that key, if there is one.
fn as_applied_by_helm(
    their: &Arc<Document>,
    own: Option<&Arc<Document>>,
    quiet: Option<&Arc<Document>>,
) -> InventoryEntry {
    let applied = Arc::new(Document::new(their.key.clone(), their.manifest.clone(), Location::Earlier));
    let Some((own, quiet)) = own.zip(quiet) else {
        return InventoryEntry {
            fields: their.fields().clone(),
            ..InventoryEntry::new(&applied, PrivateState::default())
        };
    };
    let [ours, theirs] = [own, their].map(|document| content::of(&document.manifest.whole()));
    if ours == theirs {
        return InventoryEntry::new(own, PrivateState::default());
    }
    let mut fields = own.fields_of(&ours, &theirs);
    let quiet_fields = quiet.fields_of(&ours, &theirs);
    for (path, line) in fields.iter_mut().filter(|(path, line)| own.fields().get(*path) != Some(line)) {
        quiet_fields.get(path).inspect(|quiet| line.clone_from(quiet));
    }
    InventoryEntry { fields, ..InventoryEntry::new(&applied, PrivateState::default()) }
}
