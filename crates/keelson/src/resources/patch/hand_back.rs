//! Gives a restored field back to the managers that had it.
//!
//! The server makes whoever changes a field its only manager. Left so, an add-on's next upgrade would be refused for a
//! conflict with a patch that no longer exists.

use serde_json::json;

use super::earlier::Earlier;
use crate::Json;
use crate::ownership::PATCH_MANAGER;
use crate::ownership::managed_fields::{FieldsEntry, owners_of};
use crate::ownership::owners::{self, Entry};

/// The object with its `managedFields` put right. It takes a write of its own, since the one that restores the values
/// owns them again.
pub fn hand_back(live: &Json, restored: &[Earlier]) -> Json {
    let mut entries = owners::entries(live).to_vec();
    let is_back = |earlier: &&Earlier| earlier.path.get(live).unwrap_or(&Json::Null) == &earlier.value;
    for earlier in restored.iter().filter(is_back) {
        for ours in owners_of(live, &earlier.path).iter().filter(|owner| owner.by.name == PATCH_MANAGER) {
            if let Some(entry) = entries.iter_mut().find(|entry| Entry::of(entry) == ours.by) {
                take(&mut entry["fieldsV1"], &ours.steps);
            }
        }
        earlier.owners.iter().for_each(|owner| give(&mut entries, owner));
    }
    entries.retain(|entry| entry["fieldsV1"] != json!({}));
    let mut desired = live.clone();
    // The server reads an empty list as "no change".
    if !entries.is_empty() {
        desired["metadata"]["managedFields"] = entries.into();
    }
    desired
}

fn take(fields: &mut Json, steps: &[String]) {
    let (Json::Object(members), Some((name, rest))) = (fields, steps.split_first()) else { return };
    let Some(inner) = members.get_mut(name) else { return };
    take(inner, rest);
    // An empty set of fields would own the parent itself.
    if rest.is_empty() || *inner == json!({}) {
        members.remove(name);
    }
}

fn give(entries: &mut Vec<Json>, owner: &FieldsEntry) {
    let index = entries.iter().position(|entry| Entry::of(entry) == owner.by).unwrap_or_else(|| {
        let mut entry = json!(owner.by);
        entry["fieldsType"] = "FieldsV1".into();
        entries.push(entry);
        entries.len() - 1
    });
    let mut fields = &mut entries[index]["fieldsV1"];
    for (depth, name) in owner.steps.iter().enumerate() {
        match fields {
            // It owns this parent itself, which has to be spelled out once there is something in it.
            Json::Object(members) if members.is_empty() && depth > 0 => *fields = json!({".": {}}),
            Json::Object(_) => {}
            _ => *fields = json!({}),
        }
        fields = &mut fields[name];
    }
    *fields = owner.fields.clone();
}
