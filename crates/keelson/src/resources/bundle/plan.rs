//! Plans `objects`, and asks the life cycle's decision about each object. The cluster never affects `objects`.

use std::collections::BTreeMap;

use tfplugin::{Result, Value};

use super::documents::{Document, Documents};
use super::inventory::{self, Inventory, InventoryEntry, is_kept};
use super::owners::BundleOwners;
use super::{listed, warning_about};
use crate::Json;
use crate::catalog::lifecycle;
use crate::decision::{self, Action, Desired, Live, Policy, Refusal, Stored};
use crate::live::{Change, Decided, Planner, Session, listed_paths};
use crate::manifest::{content, edit, write_only};
use crate::object::key::Key;
use crate::object::{field_path, secret, uid};

/// The first plan: one line for each object.
pub fn new_objects(documents: &Documents) -> Value {
    Value::Map(documents.keys().map(|key| (key.to_string(), Value::Unknown)).collect())
}

pub fn changed_objects(inventory: &Inventory, documents: &Documents) -> Value {
    let planned = |document: &Document| {
        let mut lines = inventory::lines(document.fields().clone());
        let has_secrets = secret::resembles(document.manifest.outline())
            || !document.sensitive.is_empty()
            || !document.sensitive_texts.is_empty();
        if let Some(entry) = inventory.get(&document.key).filter(|_| has_secrets) {
            let after = content::of(&document.manifest.whole());
            let before = entry.private_state.recall(content::of(&entry.document.manifest.whole()), &after);
            // Unknown is how a plan says that a value changes without saying to what.
            for (path, text) in document.fields_of(&after, &before) {
                if text.contains(content::PLACEHOLDER) && document.fields().contains_key(&path) {
                    lines.set(&path, Value::Unknown);
                }
            }
        }
        lines
    };
    Value::Map(documents.iter().map(|(key, document)| (key.to_string(), planned(document))).collect())
}

/// What the plan has decided for the objects that stay in the bundle.
#[derive(Default)]
pub struct Decisions {
    /// By the keys of their documents.
    pub actions: BTreeMap<Key, Action>,
    /// See [`Decided::must_be_foreseen`].
    pub must_be_foreseen: bool,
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
        if let Some(session) = session.filter(|_| !desired.immutable.is_empty()) {
            let Some(found) = session.find(&document.address).await? else {
                decisions.actions.insert(document.key.clone(), Action::Create);
                continue;
            };
            desired = self::desired(entry, document, Some(&found.live));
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

/// What the document asks of the object that was last applied. `live` can only clear a suspicion of an immutable change,
/// as when the YAML starts to spell out a default, so an apply replaces no more than its plan warned of.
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
    if let Some(live) = live.filter(|_| !desired.immutable.is_empty()) {
        let mut object = live.clone();
        if entry.private_state.ownership_record.other_uid.is_none() && !has_immutable_drift {
            write_only::merge(&mut object, &configured);
        }
        desired.immutable = edit::immutable_changes(before, after, &object, &entry.private_state);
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
