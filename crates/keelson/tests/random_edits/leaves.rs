//! An object as a list of values, in a form that two objects of different names can share.

use std::collections::BTreeMap;

use keelson::catalog::{Field, Shape, Source};
use serde_json::Value as Json;
use tfplugin::schema::Nesting;

use super::subject::{Family, Subject};

/// By path. An item is known by its name where it has one, as in `spec.ports[web].port`, so that it is the same item
/// wherever it moves. An object has an entry of its own, and so has the order of a list.
pub type Leaves = BTreeMap<String, String>;

pub fn of(subject: &Subject, object: &Json) -> Leaves {
    let mut text = object.to_string().replace(&subject.name, "NAME");
    if let Some(uid) = object["metadata"]["uid"].as_str() {
        text = text.replace(uid, "UID");
    }
    // The volume for a pod's token has a random suffix.
    if let Some((_, rest)) = text.split_once("kube-api-access-") {
        text = text.replace(&format!("kube-api-access-{}", &rest[..5]), "kube-api-access");
    }
    let mut object: Json = serde_json::from_str(&text).unwrap();
    let metadata = object["metadata"].take();
    object.as_object_mut().unwrap().retain(|name, _| name != "status" && name != "metadata");

    let mut walk = Walk {
        leaves: Leaves::new(),
        by_meaning: subject.family == Family::Typed,
        is_frozen: matches!(subject.table.kind.kind, "Pod" | "Job" | "ResourceClaim" | "ResourceClaimTemplate"),
    };
    walk.members("", &object, subject.table.fields());
    for metadata_map in ["labels", "annotations"] {
        walk.members(&format!("metadata.{metadata_map}."), &metadata[metadata_map], &[]);
    }
    walk.leaves
}

/// The path without what is in brackets.
pub fn general(path: &str) -> String {
    path.split('[').map(|part| part.split_once(']').map_or(part, |(_, rest)| rest)).collect()
}

pub fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

struct Walk {
    leaves: Leaves,
    /// A typed resource does not tell a zero from nothing, unless Kubernetes does.
    by_meaning: bool,
    /// A default that cannot be spelled out in place is not worth a replacement.
    is_frozen: bool,
}

impl Walk {
    fn members(&mut self, prefix: &str, object: &Json, fields: &[Field]) {
        for (name, member) in object.as_object().into_iter().flatten() {
            let inlined = fields.iter().filter(|field| field.as_block().is_some_and(|block| block.inline));
            let field = fields.iter().chain(inlined.flat_map(Field::fields)).find(|field| field.json == *name);
            self.value(format!("{prefix}{name}"), member, field);
        }
    }

    fn value(&mut self, path: String, json: &Json, field: Option<&Field>) {
        let is_set = field.is_some_and(|field| match &field.shape {
            Shape::Block(block) => block.nesting == Nesting::Set,
            shape => matches!(shape, Shape::Set(_)),
        });
        let is_zero = *json == false || *json == 0 || *json == "";
        match json {
            Json::Object(_) => {
                self.members(&format!("{path}."), json, field.map_or(&[], Field::fields));
                let is_idle = self.is_frozen && field.and_then(Field::as_block).is_some_and(|it| it.empty_is_absent);
                if !(is_idle || self.by_meaning && field.is_some_and(comes_anyway)) {
                    self.leaves.insert(path, "{}".into());
                }
            }
            Json::Array(items) => {
                let mut items: Vec<&Json> = items.iter().collect();
                if is_set {
                    items.sort_by_cached_key(|item| without_empty_lists(item).to_string());
                }
                let mut labels: Vec<String> = Vec::new();
                for (index, item) in items.into_iter().enumerate() {
                    let key = if path.ends_with("topologySpreadConstraints") { "topologyKey" } else { "mountPath" };
                    let name = item[key].as_str().or(item["name"].as_str()).map(str::to_owned);
                    let label = match item.is_object() {
                        true => name.filter(|name| !labels.contains(name)).unwrap_or_else(|| index.to_string()),
                        false => item.to_string(),
                    };
                    if item.is_object() {
                        self.value(format!("{path}[{label}]"), item, field);
                    }
                    labels.push(label);
                }
                self.leaves.insert(path, format!("[{}]", labels.join(", ")));
            }
            _ if self.is_frozen && field.is_some_and(|field| field.is_unset(&tfplugin::Value::from_json(json))) => {}
            // Kubernetes reads a toleration with no operator as one with `Equal`.
            _ if self.by_meaning && *json == "Equal" && general(&path).ends_with("tolerations.operator") => {}
            _ if self.by_meaning && is_zero && field.is_some_and(is_zero_by_default) => {}
            _ => drop(self.leaves.insert(path, json.to_string())),
        }
    }
}

/// The server drops them, which must not move an item of a set.
fn without_empty_lists(json: &Json) -> Json {
    match json {
        Json::Array(items) => items.iter().map(without_empty_lists).collect(),
        Json::Object(members) => {
            let kept = members.iter().filter(|(_, member)| !member.as_array().is_some_and(Vec::is_empty));
            kept.map(|(name, member)| (name.clone(), without_empty_lists(member))).collect()
        }
        scalar => scalar.clone(),
    }
}

/// Whether it is a block that says nothing while it is empty.
fn comes_anyway(field: &Field) -> bool {
    field.as_block().is_some_and(|block| block.empty_is_absent || field.source == Source::Shared && !block.repeated)
}

fn is_zero_by_default(field: &Field) -> bool {
    !field.absent_is_distinct && (field.default.is_null() || field.default == false.into())
}
