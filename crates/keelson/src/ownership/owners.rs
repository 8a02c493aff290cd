//! The one reader of `metadata.managedFields`: who owns a field.

use serde::{Deserialize, Serialize};
use serde_json::Map;

use super::managers::is_kubectl;
use crate::Json;
use crate::object::pairing::pair;
use crate::object::{items, members};

pub fn entries(live: &Json) -> &[Json] {
    items(&live["metadata"]["managedFields"])
}

/// One entry of `managedFields`. The server tells entries apart by all of these.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    #[serde(rename = "manager")]
    pub name: String,
    pub operation: String,
    pub api_version: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub subresource: String,
}

impl Entry {
    pub fn of(entry: &Json) -> Entry {
        Entry::deserialize(entry).unwrap_or_default()
    }

    /// Whether it uses server-side apply.
    pub fn applies(&self) -> bool {
        self.operation == "Apply"
    }

    pub fn is_applier(&self, name: &str) -> bool {
        self.applies() && self.name == name
    }
}

/// The owners of one field and of everything below it.
#[derive(Clone, Default)]
pub struct Owners<'a>(pub(super) Vec<Owner<'a>>);

#[derive(Clone, Copy)]
pub(super) struct Owner<'a> {
    pub entry: &'a Json,
    /// What its `fieldsV1` has here.
    pub fields: &'a Map<String, Json>,
}

impl<'a> Owners<'a> {
    pub fn of(object: &'a Json) -> Owners<'a> {
        let owner = |entry: &'a Json| {
            Some(Owner { entry, fields: entry["fieldsV1"].as_object().filter(|fields| !fields.is_empty())? })
        };
        Owners(entries(object).iter().filter_map(owner).collect())
    }

    /// Those who own a value whole own each of its members.
    pub fn member(&self, name: &str) -> Owners<'a> {
        if self.is_by_parts() == Some(true) { self.listed(name) } else { self.clone() }
    }

    /// Only those who own the member by its name.
    pub fn listed(&self, name: &str) -> Owners<'a> {
        if self.0.is_empty() { Owners::default() } else { self.step(&format!("f:{name}")) }
    }

    /// `item` is as the live object has it.
    pub fn item(&self, item: &Json) -> Owners<'a> {
        match self.is_by_parts() {
            Some(true) => self.step_to(item).map(|step| self.step(step)).unwrap_or_default(),
            _ => self.clone(),
        }
    }

    /// The name under which `fieldsV1` lists an item.
    pub(super) fn step_to(&self, item: &Json) -> Option<&'a String> {
        let by_name = format!("k:{{\"name\":{}}}", item["name"]);
        let named = self.0.iter().find_map(|owner| Some(owner.fields.get_key_value(&by_name)?.0));
        named.or_else(|| self.0.iter().flat_map(|owner| owner.fields.keys()).find(|step| selects(step, item)))
    }

    pub(super) fn step(&self, step: &str) -> Owners<'a> {
        let narrowed = |owner: &Owner<'a>| Some(Owner { fields: owner.fields.get(step)?.as_object()?, ..*owner });
        Owners(self.0.iter().filter_map(narrowed).collect())
    }

    /// Whether the value's parts are owned one by one. `None` if it has no owner by which to tell.
    pub fn is_by_parts(&self) -> Option<bool> {
        (!self.0.is_empty()).then(|| self.0.iter().any(|owner| !owner.fields.is_empty()))
    }

    pub fn managers(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter_map(|owner| owner.entry["manager"].as_str())
    }

    /// Each manager, with the subresource that it wrote through. That is empty for the object itself.
    pub fn writers(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let text = |json: &'a Json| json.as_str().unwrap_or_default();
        self.0.iter().map(move |owner| (text(&owner.entry["manager"]), text(&owner.entry["subresource"])))
    }

    pub fn by_hand(&self) -> bool {
        self.managers().any(is_kubectl)
    }

    pub fn is_applied_by(&self, manager: &str) -> bool {
        self.0.iter().any(|owner| owner.applies_as(manager))
    }

    /// Whether an apply by `manager` that leaves this value out would remove it.
    pub fn is_applied_only_by(&self, manager: &str) -> bool {
        !self.0.is_empty() && self.0.iter().all(|owner| owner.applies_as(manager))
    }
}

impl Owner<'_> {
    pub fn applies_as(&self, manager: &str) -> bool {
        self.entry["manager"] == manager && self.entry["operation"] == "Apply"
    }
}

/// Whether a step such as `k:{"port":80}` or `v:"a"` stands for this item.
fn selects(step: &str, item: &Json) -> bool {
    let parse = |text| serde_json::from_str::<Json>(text).ok();
    match step.split_once(':') {
        Some(("k", key)) => parse(key).is_some_and(|key| members(&key).all(|(name, value)| item[name] == *value)),
        Some(("v", value)) => parse(value).is_some_and(|value| value == *item),
        _ => false,
    }
}

/// The `managedFields` of `staying` without our ownership of what it has and `applied` lacks, so that applying does not
/// remove those fields. `None` if there are no such fields.
pub fn released(manager: &str, applied: &Json, staying: &Json) -> Option<Json> {
    let mut entries = entries(staying).to_vec();
    let ours = entries.iter_mut().find(|entry| {
        let is_applied_by_us = entry["manager"] == manager && entry["operation"] == "Apply";
        is_applied_by_us && entry["apiVersion"] == applied["apiVersion"] && entry["subresource"].is_null()
    })?;
    let retained = retain("", &ours["fieldsV1"], applied, staying);
    if retained == ours["fieldsV1"] {
        return None;
    }
    ours["fieldsV1"] = retained;
    Some(entries.into())
}

fn retain(list: &str, fields: &Json, applied: &Json, staying: &Json) -> Json {
    let partners = pair(list, items(staying), items(applied));
    let retained = members(fields).filter_map(|(step, below)| {
        let (name, applied, staying) = match step.strip_prefix("f:") {
            _ if step == "." => return (!applied.is_null()).then(|| (step.clone(), below.clone())),
            Some(name) => (name, &applied[name], &staying[name]),
            None => match items(staying).iter().zip(&partners).find(|(item, _)| selects(step, item)) {
                Some((item, partner)) => (list, partner.map_or(&Json::Null, |index| &applied[index]), item),
                None => (list, &Json::Null, &Json::Null),
            },
        };
        if staying.is_null() {
            return Some((step.clone(), below.clone()));
        }
        let below = retain(name, below, applied, staying);
        (!applied.is_null() || members(&below).next().is_some()).then(|| (step.clone(), below))
    });
    Json::Object(retained.collect())
}
