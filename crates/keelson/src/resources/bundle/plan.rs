//! Asks the life cycle's decision about each object.

use std::collections::BTreeMap;

use tfplugin::{Path, Result};

use super::documents::{Document, Documents};
use super::inventory::{self, Inventory, InventoryEntry, is_kept};
use super::owners::BundleOwners;
use super::{listed, warning_about};
use crate::Json;
use crate::catalog::{Position, lifecycle, recreate};
use crate::decision::{self, Action, Desired, Live, Policy, Refusal, Stored};
use crate::live::{Change, Decided, Planner, Session, listed_paths};
use crate::manifest::{content, edit};
use crate::object::key::Key;
use crate::object::{field_path, members, uid};

/// What the plan has decided for the objects that stay in the bundle.
#[derive(Default)]
pub struct Decisions {
    /// By the keys of their documents.
    pub actions: BTreeMap<Key, Action>,
    /// See [`Decided::must_be_foreseen`].
    pub must_be_foreseen: bool,
}

impl Decisions {
    /// The objects in state that are deleted and created again. One that has gone since the refresh is among them.
    pub fn recreated(&self) -> Vec<Key> {
        let is_recreated = |action: &Action| matches!(action, Action::Replace(_) | Action::Recreate | Action::Create);
        self.actions.iter().filter(|(_, action)| is_recreated(action)).map(|(key, _)| key.clone()).collect()
    }
}

/// The objects that [`decide`] may recreate, as far as the documents tell.
pub fn maybe_recreated(inventory: &Inventory, documents: &Documents) -> Vec<Key> {
    let is_at_risk = |(entry, document): &(&InventoryEntry, &Document)| {
        let (before, after) = (entry.document.manifest.outline(), document.manifest.outline());
        !desired(entry, document, None).immutable.is_empty()
            || document.key.group_kind() == lifecycle::STATEFUL_SET && recreate::is_needed(before, after)
    };
    let staying = inventory.values().filter_map(|entry| Some((entry, &**entry.among(documents)?)));
    staying.filter(is_at_risk).map(|(_, document)| document.key.clone()).collect()
}

/// `session` is `None` while the cluster is not known.
pub async fn decide(
    planner: Planner<'_>,
    session: Option<&Session<'_>>,
    inventory: &Inventory,
    documents: &Documents,
) -> Result<Decisions> {
    let (mut decisions, mut replaced) = (Decisions::default(), Vec::new());
    for entry in inventory.values() {
        let Some(document) = entry.among(documents) else { continue };
        let mut desired = desired(entry, document, None);
        let late = set_late(entry, document);
        if let Some(session) = session.filter(|_| !desired.immutable.is_empty() || !late.is_empty()) {
            let Some(found) = session.find(&document.address).await? else {
                decisions.actions.insert(document.key.clone(), Action::Create);
                continue;
            };
            desired = self::desired(entry, document, Some(&found.live));
        } else if lifecycle::loss(document.manifest.outline()).is_none() {
            // The apply will look, and must replace no more than the plan warned of.
            desired.immutable.extend(late);
        }
        let change =
            Change { subject: entry.subject(), after: document.manifest.outline(), desired, is_unfinished: false };
        // The refresh has noted another object of that name that the apply adopts before it updates it.
        let policy = Policy { adopts: entry.fields.contains_key(inventory::OTHER_UID), ..planner.policy };
        let planner = Planner { policy, ..planner };
        let decided: Decided = planner.update(change).await.map_err(|error| document.blame(error))?;
        if let Action::Replace(causes) = &decided.action {
            replaced.push((&document.address, listed_paths(causes)));
        }
        decisions.must_be_foreseen |= decided.must_be_foreseen();
        decisions.actions.insert(document.key.clone(), decided.action);
    }
    let summary = "This plan deletes objects and creates them again";
    if let Some(warning) = warning_about(summary, replaced.iter().map(|it| it.0)) {
        planner.call.report(warning.detail(format!(
            "Kubernetes cannot change these fields in place:\n\n{}\n\nThe rest of the bundle is not replaced.",
            listed(replaced.iter().map(|(address, paths)| format!("{address}: {paths}")))
        )));
    }
    Ok(decisions)
}

/// The fields that a document starts to set, where the cluster may have chosen another value for good, such as a PVC's
/// class. Only the live object tells.
fn set_late(entry: &InventoryEntry, document: &Document) -> Vec<Path> {
    let (before, after) = (entry.document.manifest.outline(), document.manifest.outline());
    let spec = Position::of(after).unwrap_or_default().member("spec");
    let is_late = |name: &&String| before["spec"][name].is_null() && spec.may_be_settled(name);
    let set = members(&after["spec"]).filter(|(_, value)| !value.is_null()).map(|(name, _)| name);
    set.filter(is_late).map(|name| Path::attribute("spec").field(name)).collect()
}

/// What the document asks of the object that was last applied. `live` can clear a suspicion of an immutable change, as
/// when the YAML starts to spell out a default. It raises one only for [`set_late`], so an apply replaces no more than
/// its plan warned of.
pub fn desired(entry: &InventoryEntry, document: &Document, live: Option<&Json>) -> Desired {
    let mut desired = Desired {
        differs: entry.differs_from(document),
        is_kept: is_kept(document.manifest.outline()),
        ..Desired::default()
    };
    if document.is_from_crds() {
        return desired;
    }
    let drift = entry.private_state.immutable_drift.iter().filter(|_| entry.fields != *entry.document.fields());
    desired.immutable = drift.map(|path| field_path::parse(path).unwrap_or_default()).collect();
    if entry.document.manifest == document.manifest {
        return desired;
    }
    let has_immutable_drift = !desired.immutable.is_empty();
    let (before, after) = (&entry.document.manifest.whole(), &document.manifest.whole());
    let configured = content::of(before);
    desired.immutable.extend(edit::immutable_changes(before, after, &configured, &entry.private_state));
    if let Some(live) = live.filter(|_| !desired.immutable.is_empty() || !set_late(entry, document).is_empty()) {
        let is_as_configured = entry.private_state.ownership_record.other_uid.is_none() && !has_immutable_drift;
        let object = if is_as_configured { &edit::with_content(&configured, live, &entry.private_state) } else { live };
        desired.immutable = edit::immutable_changes(before, after, object, &entry.private_state);
    }
    desired
}

/// Decides on the object as it is now, or `None` if there is none, for the bundle `id`.
pub fn decide_on_live(
    session: &Session<'_>,
    policy: Policy,
    id: &str,
    document: &Document,
    entry: Option<&InventoryEntry>,
    object: Option<&Json>,
) -> Result<Action, Refusal> {
    let live = object.map(|object| {
        let owners = BundleOwners::of(object);
        let own_uid = entry.map(|entry| entry.private_state.ownership_record.uid.as_deref());
        Live {
            is_ours: match own_uid {
                Some(own) => own.is_none() || own == uid(object),
                None => owners.is_vacant() || owners.has(id),
            },
            is_terminating: object["metadata"]["deletionTimestamp"].is_string(),
            is_kept: is_kept(object),
            loss: lifecycle::loss(object).map(str::to_owned),
            ..Live::default()
        }
    });
    let stored = entry.map(|entry| Stored { is_kept: is_kept(entry.document.manifest.outline()), ..Stored::default() });
    let desired = entry.map(|entry| desired(entry, document, object)).unwrap_or_default();
    decision::decide(stored.as_ref(), Some(&desired), live.as_ref(), session.context.policy(policy), session.phase())
}
