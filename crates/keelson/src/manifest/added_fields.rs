//! The names of the fields that an update adds to an object. Pure.
//!
//! A refresh compares only configured fields, and a killed update stores no state. So the write itself carries these
//! names in an annotation, by which they are found if the edit is taken back. `managedFields` alone cannot tell, since
//! other resources and stacks write under the same manager name.

use serde::{Deserialize, Serialize};
use serde_json::Map;

use super::write_only;
use crate::Json;
use crate::object::pairing::{key, pair, partners};
use crate::object::{is_list_of_objects, items, members, put};
use crate::ownership::Owners;

const MOST_BYTES: usize = 8 << 10;
const MOST_PATHS_NAMED: usize = 8;

/// A tree of names with no values, in which `true` stands for all that is below. A list's items go by their keys. It is
/// stored in annotations and in private state, so its JSON form must stay readable.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AddedFields(Json);

impl AddedFields {
    /// What the content `after` has and `before` lacks, unless `live` has it already.
    pub fn between(before: &Json, after: &Json, live: &Json) -> AddedFields {
        AddedFields(tree("", before, after, live))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_null()
    }

    pub fn union(&self, other: &AddedFields) -> AddedFields {
        AddedFields(union(&self.0, &other.0))
    }

    pub fn fits_in_an_annotation(&self) -> bool {
        self.0.to_string().len() <= MOST_BYTES
    }

    /// Names parents in place of their fields until it fits in an annotation.
    pub fn shorten(&mut self) {
        for depth in (1..16).rev() {
            if !self.fits_in_an_annotation() {
                self.0 = cut(&self.0, depth);
            }
        }
    }

    /// Copies the fields from `live` into `stored`, as far as one of our own field managers has them.
    pub fn copy_into(&self, stored: &mut Json, live: &Json, is_own: &dyn Fn(&str) -> bool) {
        Restore { is_own }.within("", &self.0, stored, live, &Owners::of(live));
    }

    pub fn remove_from(&self, object: &mut Json) {
        remove_named("", &self.0, object);
    }

    /// For a message. It has no values, because state does not know which of them were sensitive.
    pub fn listed(&self) -> String {
        let mut paths = paths(&self.0);
        if paths.len() > MOST_PATHS_NAMED {
            let more = paths.split_off(MOST_PATHS_NAMED).len();
            paths.push(format!("and {more} more"));
        }
        paths.join(", ")
    }
}

/// Whether the items of a list are told apart. A change to any other list is drift.
fn has_parts(name: &str, list: &Json) -> bool {
    is_list_of_objects(list) || name == "finalizers" && list.is_array()
}

fn label(list: &str, index: usize, item: &Json) -> String {
    item.as_str().map(str::to_owned).or_else(|| key(list, item)).unwrap_or_else(|| index.to_string())
}

/// The names of what `after` has and `before` lacks, unless `live` has it already. Null if there is nothing.
fn tree(name: &str, before: &Json, after: &Json, live: &Json) -> Json {
    // The parts of a new map or list are named one by one, since another resource may add to it later.
    let is_divisible = members(after).next().is_some() || has_parts(name, after) && !items(after).is_empty();
    if before.is_null() && !is_divisible {
        return whole(after, live);
    }
    let mut parts = Map::new();
    for (name, member) in members(after) {
        parts.insert(name.clone(), tree(name, &before[name], member, &live[name]));
    }
    if has_parts(name, after) {
        let (origins, in_live) = (pair(name, items(after), items(before)), partners(name, after, live));
        for (index, (item, now)) in items(after).iter().zip(in_live).enumerate() {
            let below = match origins[index] {
                Some(origin) => tree(name, &before[origin], item, now),
                None => whole(item, now),
            };
            if !below.is_null() {
                parts.insert(label(name, index, item), below);
            }
        }
    }
    parts.retain(|_, below| !below.is_null());
    if parts.is_empty() { Json::Null } else { parts.into() }
}

fn whole(added: &Json, live: &Json) -> Json {
    if is_within(added, live) { Json::Null } else { true.into() }
}

fn is_within(desired: &Json, live: &Json) -> bool {
    match (desired, live) {
        (Json::Object(desired), Json::Object(_)) => desired.iter().all(|(name, member)| is_within(member, &live[name])),
        _ => desired == live,
    }
}

fn union(one: &Json, other: &Json) -> Json {
    match (one, other) {
        (Json::Null, tree) | (tree, Json::Null) => tree.clone(),
        (Json::Object(_), Json::Object(_)) => members(one)
            .chain(members(other))
            .map(|(name, _)| (name.clone(), union(&one[name], &other[name])))
            .collect(),
        _ => true.into(),
    }
}

fn cut(tree: &Json, depth: usize) -> Json {
    match tree.as_object().filter(|_| depth > 0) {
        Some(parts) => parts.iter().map(|(name, below)| (name.clone(), cut(below, depth - 1))).collect(),
        None => true.into(),
    }
}

fn paths(tree: &Json) -> Vec<String> {
    let below = |(name, below): (&String, &Json)| match below.is_object() {
        true => paths(below).iter().map(|path| format!("{name}.{path}")).collect(),
        false => vec![name.clone()],
    };
    members(tree).flat_map(below).collect()
}

/// A map or a list that is left empty goes too.
fn remove_named(name: &str, tree: &Json, json: &mut Json) {
    let stays = |name: &str, tree: &Json, value: &mut Json| {
        if !tree.is_object() {
            return tree.is_null();
        }
        remove_named(name, tree, value);
        members(value).next().is_some() || !items(value).is_empty()
    };
    match json {
        Json::Object(members) => members.retain(|name, member| stays(name, &tree[name], member)),
        Json::Array(list) => {
            let mut index = 0;
            list.retain_mut(|item| {
                let below = &tree[label(name, index, item)];
                index += 1;
                stays(name, below, item)
            });
        }
        _ => {}
    }
}

struct Restore<'a> {
    is_own: &'a dyn Fn(&str) -> bool,
}

impl Restore<'_> {
    fn within(&self, name: &str, tree: &Json, stored: &mut Json, live: &Json, owners: &Owners<'_>) {
        if *tree == true {
            match self.own_part(live, owners) {
                Json::Null => {}
                part if part.is_object() && stored.is_object() => write_only::merge(stored, &part),
                part => *stored = part,
            }
            return;
        }
        for (member, below) in members(tree).filter(|_| live.is_object()) {
            let mut value = stored[member].clone();
            self.within(member, below, &mut value, &live[member], &owners.member(member));
            if !value.is_null() {
                put(stored, &[member], value);
            }
        }
        let origins = pair(name, items(live), items(stored));
        for (index, item) in items(live).iter().enumerate() {
            let below = &tree[label(name, index, item)];
            if below.is_null() {
                continue;
            }
            if let Some(origin) = origins[index] {
                self.within(name, below, &mut stored[origin], item, &owners.item(item));
                continue;
            }
            match (self.own_part(item, &owners.item(item)), &mut *stored) {
                (Json::Null, _) => {}
                (part, Json::Array(list)) => list.push(part),
                (part, Json::Null) => *stored = vec![part].into(),
                _ => {}
            }
        }
    }

    fn own_part(&self, live: &Json, owners: &Owners<'_>) -> Json {
        if !owners.managers().any(self.is_own) {
            return Json::Null;
        }
        match live {
            _ if owners.is_by_parts() != Some(true) => live.clone(),
            Json::Array(list) => {
                list.iter().map(|item| self.own_part(item, &owners.item(item))).filter(|part| !part.is_null()).collect()
            }
            _ => {
                let parts =
                    members(live).map(|(name, member)| (name.clone(), self.own_part(member, &owners.member(name))));
                parts.filter(|(_, part)| !part.is_null()).collect()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_a_write_adds_is_named() {
        for (before, after, live, expected) in [
            (json!({"a": 1}), json!({"a": 2}), json!({"a": 1}), ""),
            (json!({"a": 1}), json!({"a": 1, "b": 2}), json!({"a": 1, "b": 2}), ""),
            (json!({"a": {}}), json!({"a": {"b": {"c": 1}}}), json!({}), "a.b.c"),
            (json!({"args": ["a"]}), json!({"args": ["a", "secret"]}), json!({}), ""),
            (json!({"finalizers": ["a"]}), json!({"finalizers": ["b", "a"]}), json!({}), "finalizers.b"),
            (
                json!({"env": [{"name": "A"}]}),
                json!({"env": [{"name": "B"}, {"name": "A", "value": "secret"}]}),
                json!({"env": [{"name": "A"}]}),
                "env.A.value env.B",
            ),
        ] {
            let mut named = paths(&tree("", &before, &after, &live));
            named.sort();
            assert_eq!(named.join(" "), expected, "{after}");
        }
    }

    #[test]
    fn what_another_resource_adds_under_the_same_manager_is_not_copied() {
        let after = json!({"data": {"ours": "x"}, "env": [{"name": "OURS", "value": "x"}]});
        let added = AddedFields::between(&json!({}), &after, &Json::Null);
        let item = json!({".": {}, "f:name": {}, "f:value": {}});
        let owned = json!({
            "f:data": {"f:ours": {}, "f:theirs": {}},
            "f:env": {r#"k:{"name":"OURS"}"#: item, r#"k:{"name":"THEIRS"}"#: item},
        });
        let mut live = json!({
            "metadata": {"managedFields": [{"manager": "Terraform", "operation": "Apply", "fieldsV1": owned}]},
            "data": {"ours": "x", "theirs": "y"},
            "env": [{"name": "THEIRS", "value": "y"}, {"name": "OURS", "value": "x"}],
        });

        for (manager, expected) in [("Terraform", &after), ("other", &json!({}))] {
            let mut stored = json!({});
            added.copy_into(&mut stored, &live, &|name| name == manager);
            assert_eq!(stored, *expected);
        }
        added.remove_from(&mut live);
        assert_eq!(live["data"], json!({"theirs": "y"}));
        assert_eq!(live["env"], json!([{"name": "THEIRS", "value": "y"}]));
    }
}
