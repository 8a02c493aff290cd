//! Finds the fields that an update added to an object before it was killed. A refresh compares only configured fields,
//! so it would not see them once the change is taken back. Pure.
//!
//! A write that adds fields names them in an annotation, in the same request. So does one that creates an object in an
//! update, whose uid state would otherwise take for someone else's.

use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use super::annotations::{self, ADDED_FIELDS};
use crate::Json;
use crate::manifest::view::View;
use crate::manifest::{content, write_only};
use crate::object::pairing::{key, pair};
use crate::object::{is_list_of_objects, items, members, put};
use crate::ownership::Owners;

const MOST_BYTES: usize = 8 << 10;
const MOST_PATHS_NAMED: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct Added {
    bundle: String,
    /// Random. State has it once it has recorded the write.
    pub write: String,
    /// The write created the object.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub created: bool,
    /// A tree of names with no values, in which `true` stands for all that is below. A list's items go by their keys.
    #[serde(default, skip_serializing_if = "Json::is_null")]
    fields: Json,
}

impl Added {
    /// What the object says of the bundle `id`.
    pub fn of(id: &str, live: &Json) -> Option<Added> {
        serde_json::from_str(annotations::get(live, ADDED_FIELDS)?).ok().filter(|added: &Added| added.bundle == id)
    }

    /// The same, unless it is about the write that state has `recorded`.
    pub fn unrecorded(id: &str, recorded: Option<&str>, live: &Json) -> Option<Added> {
        Added::of(id, live).filter(|added| Some(added.write.as_str()) != recorded)
    }

    /// For a create. `before` is the manifest of the object that had the name, if state has one.
    pub fn by_create(id: &str, before: Option<&Json>, after: &Json) -> Added {
        let fields = before.map(|before| tree("", &content::of(before), &content::of(after), &Json::Null));
        Added {
            bundle: id.to_owned(),
            write: annotations::random_id(),
            created: true,
            fields: fields.unwrap_or_default(),
        }
    }

    /// `None` if the update adds nothing. What is `unrecorded` is passed on, since this apply may be killed too.
    pub fn by_update(id: &str, [before, after, live]: [&Json; 3], unrecorded: Option<Added>) -> Option<Added> {
        let fields = tree("", &content::of(before), &content::of(after), live);
        let (created, fields) = match unrecorded {
            Some(earlier) => (earlier.created, union(&earlier.fields, &fields)),
            None if fields.is_null() => return None,
            None => (false, fields),
        };
        Some(Added { bundle: id.to_owned(), write: annotations::random_id(), created, fields })
    }

    pub fn put_on(mut self, manifest: &mut Json) {
        for depth in (1..16).rev() {
            if self.fields.to_string().len() > MOST_BYTES {
                self.fields = cut(&self.fields, depth);
            }
        }
        annotations::set(manifest, ADDED_FIELDS, &json!(self).to_string());
    }

    /// The stored `manifest` as the killed apply left it, so that an update removes what the configuration lacks.
    pub fn as_applied(&self, view: View<'_>, manifest: &Json, live: &Json) -> Json {
        // A new object may differ in immutable fields, so that only another replacement takes the change back.
        let drifted = if self.created { view.drift(manifest, live) } else { None };
        let mut applied = drifted.unwrap_or_else(|| manifest.clone());
        Restore { view }.within("", &self.fields, &mut applied, live, &Owners::of(live));
        annotations::remove_all(&mut applied);
        applied
    }

    /// For the plan. It has no values, because state does not know which of them the killed apply held to be sensitive.
    pub fn line(&self) -> String {
        let mut paths = paths(&self.fields);
        if paths.len() > MOST_PATHS_NAMED {
            let more = paths.split_off(MOST_PATHS_NAMED).len();
            paths.push(format!("and {more} more"));
        }
        match paths.is_empty() {
            true => "created by an apply that was not recorded".to_owned(),
            false => format!("an apply that did not finish has added {}", paths.join(", ")),
        }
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
    if before.is_null() {
        return if is_within(after, live) { Json::Null } else { true.into() };
    }
    let mut parts = Map::new();
    for (name, member) in members(after) {
        parts.insert(name.clone(), tree(name, &before[name], member, &live[name]));
    }
    if has_parts(name, after) {
        let (origins, partners) = (pair(name, items(after), items(before)), pair(name, items(after), items(live)));
        for (index, item) in items(after).iter().enumerate() {
            let old = origins[index].map_or(&Json::Null, |origin| &before[origin]);
            let now = partners[index].map_or(&Json::Null, |partner| &live[partner]);
            let below = tree(name, old, item, now);
            if !below.is_null() {
                parts.insert(label(name, index, item), below);
            }
        }
    }
    parts.retain(|_, below| !below.is_null());
    if parts.is_empty() { Json::Null } else { parts.into() }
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

/// Copies the named fields from the live object, as far as our field manager owns them.
struct Restore<'a> {
    view: View<'a>,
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
            let Some(list) = stored.as_array_mut().filter(|_| !below.is_null()) else { continue };
            match origins[index] {
                Some(origin) => self.within(name, below, &mut list[origin], item, &owners.item(item)),
                None => list.extend(Some(self.own_part(item, &owners.item(item))).filter(|part| !part.is_null())),
            }
        }
    }

    fn own_part(&self, live: &Json, owners: &Owners<'_>) -> Json {
        if !owners.managers().any(|name| self.view.manager.is_own(name, &self.view.private_state.predecessors)) {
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
    use super::*;
    use crate::manifest::PrivateState;
    use crate::ownership::Manager;

    #[test]
    fn only_what_a_write_adds_is_named() {
        for (before, after, live, expected) in [
            (json!({"a": 1}), json!({"a": 2}), json!({"a": 1}), ""),
            (json!({"a": 1}), json!({"a": 1, "b": 2}), json!({"a": 1, "b": 2}), ""),
            (json!({"a": {}}), json!({"a": {"b": {"c": 1}}}), json!({}), "a.b"),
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
    fn only_our_own_part_is_restored_even_from_a_tree_that_was_cut() {
        let keys: Vec<String> = (0..2000).map(|index| format!("key-{index}")).collect();
        let data: Json = keys.iter().map(|key| (key.clone(), "x")).collect();
        let owned: Json = keys.iter().map(|key| (format!("f:{key}"), json!({}))).collect();
        let (before, after) = (json!({"data": {"key-0": "x"}}), json!({"data": data}));
        let mut live = after.clone();
        live["data"]["theirs"] = "y".into();
        live["metadata"]["managedFields"] = json!([
            {"manager": "Terraform", "operation": "Apply", "fieldsV1": {"f:data": owned}},
            {"manager": "other", "operation": "Update", "fieldsV1": {"f:data": {"f:theirs": {}}}},
        ]);

        Added::by_update("id", [&before, &after, &before], None).unwrap().put_on(&mut live);

        assert!(annotations::get(&live, ADDED_FIELDS).unwrap().len() < MOST_BYTES);
        let added = Added::unrecorded("id", None, &live).unwrap();
        let view = View { manager: &Manager::default(), computed: &[], private_state: &PrivateState::default() };
        assert_eq!(added.as_applied(view, &before, &live), after);
        assert!(Added::unrecorded("id", Some(&added.write), &live).is_none() && Added::of("other", &live).is_none());
    }
}
