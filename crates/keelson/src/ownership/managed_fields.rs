//! Which managers own a path in an object, and all that one manager has applied.

use serde::{Deserialize, Serialize};
use serde_json::Map;

use super::owners::{Entry, Owner, Owners};
use crate::Json;
use crate::object::keyed_path::{KeyedPath, Step};
use crate::object::{items, members};

/// A manager's entry in `managedFields` for a path. Stored in the private state of `kubernetes_patch`: its JSON form
/// must stay readable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldsEntry {
    pub by: Entry,
    /// The way through `fieldsV1`. It stops short where the path is inside a value that is owned as a whole.
    #[serde(rename = "path")]
    pub steps: Vec<String>,
    /// What `fieldsV1` has there.
    pub fields: Json,
}

/// Every manager that owns the value at the path, or anything in it.
pub fn owners_of(live: &Json, path: &KeyedPath) -> Vec<FieldsEntry> {
    let (mut owners, mut steps, mut value) = (Owners::of(live), Vec::new(), live);
    let is_whole = |owners: &Owners<'_>, value: &Json| {
        (members(value).next().is_some() || !items(value).is_empty()) && owners.is_by_parts() != Some(true)
    };
    for step in &path.0 {
        if is_whole(&owners, value) {
            break;
        }
        owners = owners.listed(step.name());
        steps.push(format!("f:{}", step.name()));
        let next = step.get(value).unwrap_or(&Json::Null);
        if let Step::Item { list, .. } = step {
            if is_whole(&owners, &value[list]) {
                break;
            }
            let Some(name) = owners.step_to(next) else { return Vec::new() };
            owners = owners.step(name);
            steps.push(name.clone());
        }
        value = next;
    }
    let owner = |it: &Owner<'_>| FieldsEntry {
        by: Entry::of(it.entry),
        steps: steps.clone(),
        fields: it.fields.clone().into(),
    };
    owners.0.iter().map(owner).collect()
}

impl FieldsEntry {
    /// Whether it is on the path itself, and not on a value around it.
    pub fn is_exactly(&self, path: &KeyedPath) -> bool {
        self.steps.len() == path.0.iter().map(|step| if let Step::Item { .. } = step { 2 } else { 1 }).sum::<usize>()
    }

    /// Whether it covers a member of `live` that `value` lacks.
    pub fn goes_beyond(&self, value: &Json, live: &Json) -> bool {
        fn beyond(fields: &Json, value: &Json, live: &Json) -> bool {
            fields.as_object().into_iter().flatten().any(|(name, inner)| match name.strip_prefix("f:") {
                Some(name) if !live[name].is_null() => {
                    value[name].is_null() || beyond(inner, &value[name], &live[name])
                }
                _ => false,
            })
        }
        beyond(&self.fields, value, live)
    }
}

/// The part of the object that `manager` holds by server-side apply. Applying it again changes nothing.
pub fn applied_by(live: &Json, manager: &str) -> Json {
    extract(manager, live, &Owners::of(live)).unwrap_or_else(|| Map::new().into())
}

/// The other owners tell a value that is owned whole from an empty collection.
fn extract(manager: &str, value: &Json, owners: &Owners<'_>) -> Option<Json> {
    owners.0.iter().find(|owner| owner.applies_as(manager) && owner.entry["subresource"].is_null())?;
    let member =
        |(name, member): (&String, &Json)| Some((name.clone(), extract(manager, member, &owners.listed(name))?));
    let item = |item: &Json| {
        let step = owners.step_to(item)?;
        let mut own = extract(manager, item, &owners.step(step))?;
        // A key that the server defaulted is not listed as a field.
        let key = step.strip_prefix("k:").and_then(|key| serde_json::from_str::<Map<String, Json>>(key).ok());
        if let (Json::Object(members), Some(key)) = (&mut own, key) {
            members.extend(key);
        }
        Some(own)
    };
    Some(match value {
        _ if owners.is_by_parts() != Some(true) => value.clone(),
        Json::Object(members) => members.iter().filter_map(member).collect(),
        Json::Array(items) => items.iter().filter_map(item).collect(),
        scalar => scalar.clone(),
    })
}

/// The managers' names, for a message.
pub fn names<'a>(owners: impl IntoIterator<Item = &'a FieldsEntry>) -> String {
    let mut names: Vec<String> = owners.into_iter().map(|owner| format!("{:?}", owner.by.name)).collect();
    names.dedup();
    names.join(", ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn live() -> Json {
        let entry = |name, operation, fields| json!({"manager": name, "operation": operation, "fieldsV1": fields});
        let ours = json!({
            "f:metadata": {"f:labels": {}, "f:finalizers": {"v:\"a\"": {}}},
            "f:spec": {"f:selector": {}, "f:ports": {"k:{\"port\":80,\"protocol\":\"TCP\"}": {".": {}, "f:port": {}}}},
        });
        let theirs = json!({"f:metadata": {"f:labels": {"f:x": {}}}, "f:spec": {"f:rules": {}, "f:empty": {}}});
        json!({
            "metadata": {
                "labels": {"x": "1"},
                "finalizers": ["a", "b"],
                "managedFields": [entry("us", "Apply", ours), entry("them", "Update", theirs)],
            },
            "spec": {
                "selector": {"app": "a"},
                "ports": [{"port": 80, "protocol": "TCP", "name": "web"}, {"port": 81, "protocol": "TCP"}],
                "rules": [{"name": "r"}],
                "empty": {},
            },
        })
    }

    #[test]
    fn a_manager_gets_back_what_it_applied_and_no_more() {
        let expected = json!({
            "metadata": {"labels": {}, "finalizers": ["a"]},
            "spec": {"selector": {"app": "a"}, "ports": [{"port": 80, "protocol": "TCP"}]},
        });
        assert_eq!(applied_by(&live(), "us"), expected);
        assert_eq!(applied_by(&live(), "them"), json!({}));
    }

    #[test]
    fn a_path_is_owned_itself_or_as_part_of_a_whole() {
        let port =
            |number| KeyedPath::at("spec").then(Step::Item { list: "ports".into(), key: json!({"port": number}) });
        for (path, expected) in [
            (KeyedPath::at("metadata.labels.x"), "\"them\""),
            (KeyedPath::at("metadata.labels.new"), ""),
            (KeyedPath::at("spec.selector.new"), "\"us\""),
            (KeyedPath::at("spec.empty.new"), ""),
            (KeyedPath::at("spec").named_item("rules", "r").member("a"), "\"them\""),
            (port(80), "\"us\""),
            (port(80).member("name"), ""),
            (port(81), ""),
        ] {
            assert_eq!(names(&owners_of(&live(), &path)), expected, "{path}");
        }
    }
}
