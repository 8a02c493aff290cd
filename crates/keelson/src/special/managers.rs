//! Reads `metadata.managedFields`: who holds a place in an object, and what one manager has applied.

use serde::{Deserialize, Serialize};
use serde_json::Map;

use super::place::{Place, Step};
use crate::Json;
use crate::manifest::managers::selects;

/// One entry of `managedFields`. The server tells entries apart by all of these.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Manager {
    #[serde(rename = "manager")]
    pub name: String,
    pub operation: String,
    pub api_version: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub subresource: String,
}

impl Manager {
    pub fn of(entry: &Json) -> Manager {
        Manager::deserialize(entry).unwrap_or_default()
    }

    /// Whether it uses server-side apply.
    pub fn applies(&self) -> bool {
        self.operation == "Apply"
    }

    pub fn is_applier(&self, name: &str) -> bool {
        self.applies() && self.name == name
    }
}

/// A manager's hold on a place. Stored in the private state of `kubernetes_patch`: its JSON form is a promise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub by: Manager,
    /// The way through `fieldsV1`. It stops short where the place is inside a value that is owned as a whole.
    pub path: Vec<String>,
    /// What `fieldsV1` has there.
    pub fields: Json,
}

pub fn entries(live: &Json) -> &[Json] {
    live["metadata"]["managedFields"].as_array().map_or(&[], Vec::as_slice)
}

fn has_parts(fields: &Json) -> bool {
    fields.as_object().is_some_and(|parts| !parts.is_empty())
}

/// The name under which `fields` lists an item.
fn item_name<'a>(fields: &'a Json, item: &Json) -> Option<&'a String> {
    fields.as_object()?.keys().find(|name| selects(name, item))
}

/// Every manager that holds the place, or anything in it.
pub fn holds(live: &Json, place: &Place) -> Vec<Hold> {
    let mut holders: Vec<(&Json, &Json)> = entries(live).iter().map(|entry| (entry, &entry["fieldsV1"])).collect();
    let mut path = Vec::new();
    let mut value = live;
    let descend = |holders: &mut Vec<(&Json, &Json)>, path: &mut Vec<String>, name: String| {
        holders.retain_mut(|(_, fields)| fields.get(&name).map(|inner| *fields = inner).is_some());
        path.push(name);
    };
    let is_whole = |holders: &[(&Json, &Json)], value: &Json| {
        (has_parts(value) || value.get(0).is_some()) && !holders.iter().any(|(_, fields)| has_parts(fields))
    };
    for step in &place.0 {
        if is_whole(&holders, value) {
            break;
        }
        descend(&mut holders, &mut path, format!("f:{}", step.name()));
        let next = step.get(value).unwrap_or(&Json::Null);
        if let Step::Item { list, .. } = step {
            if is_whole(&holders, &value[list]) {
                break;
            }
            let Some(name) = holders.iter().find_map(|(_, fields)| item_name(fields, next)).cloned() else {
                return Vec::new();
            };
            descend(&mut holders, &mut path, name);
        }
        value = next;
    }
    let hold =
        |(entry, fields): (&Json, &Json)| Hold { by: Manager::of(entry), path: path.clone(), fields: fields.clone() };
    holders.into_iter().map(hold).collect()
}

impl Hold {
    /// Whether it is on the place itself, and not on a value around it.
    pub fn is_exactly(&self, place: &Place) -> bool {
        self.path.len() == place.0.iter().map(|step| if let Step::Item { .. } = step { 2 } else { 1 }).sum::<usize>()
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
    let all: Vec<&Json> = entries(live).iter().map(|entry| &entry["fieldsV1"]).collect();
    let own =
        entries(live).iter().find(|entry| Manager::of(entry).is_applier(manager) && entry["subresource"].is_null());
    match own.map(|entry| &entry["fieldsV1"]).filter(|fields| has_parts(fields)) {
        Some(fields) => extract(fields, live, &all),
        None => Map::new().into(),
    }
}

/// `all` is what every manager has at this place, which tells a value that is held whole from an empty collection.
fn extract(fields: &Json, value: &Json, all: &[&Json]) -> Json {
    if !all.iter().any(|fields| has_parts(fields)) {
        return value.clone();
    }
    let part = |name: &str, value: &Json| {
        let all: Vec<&Json> = all.iter().filter_map(|fields| fields.get(name)).collect();
        Some(extract(fields.get(name)?, value, &all))
    };
    match value {
        Json::Object(members) => Json::Object(
            members
                .iter()
                .filter_map(|(name, member)| Some((name.clone(), part(&format!("f:{name}"), member)?)))
                .collect(),
        ),
        Json::Array(items) => items
            .iter()
            .filter_map(|item| {
                let name = item_name(fields, item)?;
                let mut own = part(name, item)?;
                // A key that the server defaulted is not listed as a field.
                let key = name.strip_prefix("k:").and_then(|key| serde_json::from_str::<Map<String, Json>>(key).ok());
                if let (Json::Object(members), Some(key)) = (&mut own, key) {
                    members.extend(key);
                }
                Some(own)
            })
            .collect(),
        scalar => scalar.clone(),
    }
}

/// The managers' names, for a message.
pub fn names<'a>(holds: impl IntoIterator<Item = &'a Hold>) -> String {
    let mut names: Vec<String> = holds.into_iter().map(|hold| format!("{:?}", hold.by.name)).collect();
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
    fn a_place_is_held_itself_or_as_part_of_a_whole() {
        let port = |number| Place::at("spec").then(Step::Item { list: "ports".into(), key: json!({"port": number}) });
        for (place, expected) in [
            (Place::at("metadata.labels.x"), "\"them\""),
            (Place::at("metadata.labels.new"), ""),
            (Place::at("spec.selector.new"), "\"us\""),
            (Place::at("spec.empty.new"), ""),
            (Place::at("spec").named_item("rules", "r").member("a"), "\"them\""),
            (port(80), "\"us\""),
            (port(80).member("name"), ""),
            (port(81), ""),
        ] {
            assert_eq!(names(&holds(&live(), &place)), expected, "{place}");
        }
    }
}
