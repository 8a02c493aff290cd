//! Field managers: who has a claim on a field, whose claims we may override, and how to give up our own.

use serde_json::Map;

use super::{items, members};
use crate::Json;
use crate::drift::ownership::TYPED_MANAGER;
use crate::drift::pairing::pair;

/// The incumbent's, so that fields stay with one owner across a switch.
pub const DEFAULT_MANAGER: &str = "Terraform";

/// The name that we write under.
#[derive(Clone, Debug, PartialEq)]
pub struct Manager {
    pub name: String,
    /// Takes fields even from rivals.
    pub force: bool,
}

impl Default for Manager {
    fn default() -> Manager {
        Manager { name: DEFAULT_MANAGER.to_owned(), force: false }
    }
}

impl Manager {
    /// Whether `other` is a controller or another tool, and neither a person with kubectl nor we under another name.
    pub fn is_rival(&self, other: &str, predecessors: &[String]) -> bool {
        // The server gives the fields of an object that has no managers to "before-first-apply".
        let is_ours = [&self.name, TYPED_MANAGER, "before-first-apply"].contains(&other);
        !(is_ours || is_person(other) || predecessors.iter().any(|name| name == other))
    }
}

pub(super) fn is_person(manager: &str) -> bool {
    manager.starts_with("kubectl")
}

/// The claims on one place and on everything below it. Unlike `drift::ownership`, it goes into lists and knows of
/// values that are owned whole.
#[derive(Clone, Default)]
pub struct Claims<'a>(Vec<Claim<'a>>);

#[derive(Clone, Copy)]
struct Claim<'a> {
    manager: &'a str,
    applied: bool,
    fields: &'a Map<String, Json>,
}

impl<'a> Claims<'a> {
    pub fn of(object: &'a Json) -> Claims<'a> {
        let claim = |entry: &'a Json| {
            let fields = entry["fieldsV1"].as_object().filter(|fields| !fields.is_empty())?;
            Some(Claim { manager: entry["manager"].as_str()?, applied: entry["operation"] == "Apply", fields })
        };
        Claims(items(&object["metadata"]["managedFields"]).iter().filter_map(claim).collect())
    }

    pub fn member(&self, name: &str) -> Claims<'a> {
        self.below(|fields| fields.get(&format!("f:{name}")))
    }

    /// `item` is as the live object has it.
    pub fn item(&self, item: &Json) -> Claims<'a> {
        self.below(|fields| {
            let by_name = fields.get(&format!("k:{{\"name\":{}}}", item["name"]));
            by_name.or_else(|| fields.iter().find(|(step, _)| selects(step, item)).map(|(_, below)| below))
        })
    }

    fn below(&self, find: impl Fn(&'a Map<String, Json>) -> Option<&'a Json>) -> Claims<'a> {
        if self.is_by_parts() != Some(true) {
            return self.clone();
        }
        let narrowed = |claim: &Claim<'a>| Some(Claim { fields: find(claim.fields)?.as_object()?, ..*claim });
        Claims(self.0.iter().filter_map(narrowed).collect())
    }

    /// Whether the value's parts are owned one by one. `None` if nobody has a claim by which to tell.
    pub fn is_by_parts(&self) -> Option<bool> {
        (!self.0.is_empty()).then(|| self.0.iter().any(|claim| !claim.fields.is_empty()))
    }

    pub fn managers(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(|claim| claim.manager)
    }

    /// Whether an apply by `manager` that leaves this value out would remove it.
    pub fn is_applied_only_by(&self, manager: &str) -> bool {
        !self.0.is_empty() && self.0.iter().all(|claim| claim.applied && claim.manager == manager)
    }
}

/// Whether a step such as `k:{"port":80}` or `v:"a"` stands for this item.
pub fn selects(step: &str, item: &Json) -> bool {
    let parse = |text| serde_json::from_str::<Json>(text).ok();
    match step.split_once(':') {
        Some(("k", key)) => parse(key).is_some_and(|key| members(&key).all(|(name, value)| item[name] == *value)),
        Some(("v", value)) => parse(value).is_some_and(|value| value == *item),
        _ => false,
    }
}

/// The `managedFields` of `staying` without our claims on what it has and `applied` lacks, so that applying does not
/// remove those fields. `None` if there are no such claims.
pub fn released(manager: &str, applied: &Json, staying: &Json) -> Option<Json> {
    let mut entries = items(&staying["metadata"]["managedFields"]).to_vec();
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
