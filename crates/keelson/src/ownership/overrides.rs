//! Remembers what the server changed in our write, so that a refresh can take it back out.
//!
//! [`Overrides`] is stored in private state: its JSON form must stay readable.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Json;
use crate::object::meaning::{digest, same_meaning};
use crate::object::pairing::{self, by_key, pair, pair_leftovers, unpaired};
use crate::object::salted::Salted;
use crate::object::{edit_strings, items, members, names, objects, without_nulls};

/// The changes to an object's members, by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overrides(BTreeMap<String, Change>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Change {
    /// Null on either side is absence.
    Value {
        asked: Json,
        got: Json,
    },
    /// Only a digest of what we got. If we asked for a value, it is in state.
    Secret {
        asked: bool,
        got: Salted,
    },
    Members(Overrides),
    Items {
        got: Vec<Item>,
        dropped: Vec<(usize, Json)>,
    },
}

/// An item of a list as the server returned it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Item {
    /// Its merge key, or else a digest of it.
    id: String,
    /// Its index in our list; none if the server added it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    from: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    change: Option<Change>,
}

/// A value that we asked for, and that the server did not store.
#[derive(PartialEq)]
pub struct Overridden {
    path: String,
    /// The members on the way to it.
    pub names: Vec<String>,
    outcome: Outcome,
}

#[derive(PartialEq)]
enum Outcome {
    Value { asked: Json, got: Json },
    Secret,
    ItemDropped,
}

impl Overridden {
    pub fn line(&self, print: impl Fn(&Json) -> String) -> String {
        let path = &self.path;
        match &self.outcome {
            Outcome::Value { asked, got: Json::Null } => format!("{path}: {} was dropped", print(asked)),
            Outcome::Value { asked, got } => format!("{path}: {} became {}", print(asked), print(got)),
            Outcome::Secret => format!("{path}: the secret value was changed"),
            Outcome::ItemDropped => format!("{path} was dropped"),
        }
    }
}

impl Overrides {
    /// What turned `asked` into `got`. Values under the top-level members named in `secret` are kept only as digests.
    pub fn between(asked: &Json, got: &Json, secret: &[&str]) -> Overrides {
        let change = |name: &str| match secret.contains(&name) {
            true => secret_change(&asked[name], &got[name]),
            false => {
                Change::between(name, &asked[name], &got[name], asked.get(name).is_some() && got.get(name).is_some())
            }
        };
        Overrides(names(asked, got).filter_map(|name| Some((name.clone(), change(name)?))).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes out of `live` each change that is still there. `stored` is the object as state has it, and supplies
    /// secret values.
    pub fn undo(&self, live: &mut Json, stored: &Json) {
        for (name, change) in &self.0 {
            let mut member = live.get_mut(name).map(Json::take).unwrap_or_default();
            change.undo(name, &mut member, &stored[name]);
            match live {
                Json::Object(members) if member.is_null() => drop(members.remove(name)),
                Json::Object(_) | Json::Null if !member.is_null() => live[name] = member,
                _ => {}
            }
        }
    }

    /// Each value that we asked for and the server really changed or dropped, and had not `earlier`.
    /// Respellings, dropped zeros, additions and filled-in blanks are left out, and so are secret values.
    pub fn since(&self, earlier: &Overrides) -> Vec<Overridden> {
        let (mut found, mut known) = (Vec::new(), Vec::new());
        self.describe("", &[], &mut found);
        earlier.describe("", &[], &mut known);
        found.retain(|overridden| !known.contains(overridden));
        found
    }

    /// Lets `edit` change each string that came from an object, and each of [`item_ids`].
    pub fn edit_texts(&mut self, edit: &mut dyn FnMut(&mut String)) {
        self.0.values_mut().for_each(|change| change.edit_texts(edit));
    }

    fn describe(&self, path: &str, names: &[String], found: &mut Vec<Overridden>) {
        for (name, change) in &self.0 {
            let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
            change.describe(&path, &[names, std::slice::from_ref(name)].concat(), found);
        }
    }
}

impl Change {
    fn between(name: &str, asked: &Json, got: &Json, marked: bool) -> Option<Change> {
        if asked == got {
            return None;
        }
        let is_map = |json: &Json| json.is_object() || marked && json.is_null();
        if is_map(asked) && is_map(got) {
            let changes = Overrides::between(asked, got, &[]);
            return (!changes.is_empty()).then_some(Change::Members(changes));
        }
        match (objects(asked), objects(got)) {
            (Some(asked), Some(got)) if !asked.is_empty() || !got.is_empty() => items_between(name, asked, got),
            _ => Some(Change::Value { asked: without_nulls(asked), got: without_nulls(got) }),
        }
    }

    fn undo(&self, name: &str, live: &mut Json, stored: &Json) {
        match self {
            Change::Value { asked, got } if without_nulls(live) == *got => *live = asked.clone(),
            Change::Secret { asked, got } if got.is_of(live) => {
                *live = if *asked { stored.clone() } else { Json::Null }
            }
            Change::Members(changes) => changes.undo(live, stored),
            Change::Items { got, dropped } => {
                if let Some(items) = objects(live) {
                    let items = undo_items(name, got, dropped, items, objects(stored).unwrap_or_default());
                    let was_asked_empty = stored.as_array().is_some_and(Vec::is_empty);
                    *live = if items.is_empty() && !was_asked_empty { Json::Null } else { Json::Array(items) };
                }
            }
            _ => {}
        }
    }

    fn edit_texts(&mut self, edit: &mut dyn FnMut(&mut String)) {
        match self {
            Change::Value { asked, got } => [asked, got].into_iter().for_each(|json| edit_strings(json, edit)),
            Change::Secret { .. } => {}
            Change::Members(changes) => changes.edit_texts(edit),
            Change::Items { got, dropped } => {
                dropped.iter_mut().for_each(|(_, item)| edit_strings(item, edit));
                for item in got {
                    edit(&mut item.id);
                    item.change.iter_mut().for_each(|change| change.edit_texts(edit));
                }
            }
        }
    }

    fn describe(&self, path: &str, names: &[String], found: &mut Vec<Overridden>) {
        let at = |path: &str, outcome| Overridden { path: path.to_owned(), names: names.to_vec(), outcome };
        match self {
            Change::Value { asked, got } if asked.is_null() || asked == "" || same_meaning(asked, got) => {}
            Change::Value { asked, got } => {
                found.push(at(path, Outcome::Value { asked: asked.clone(), got: got.clone() }))
            }
            Change::Secret { asked: false, .. } => {}
            Change::Secret { .. } => found.push(at(path, Outcome::Secret)),
            Change::Members(changes) => changes.describe(path, names, found),
            Change::Items { got, dropped } => {
                for item in got {
                    if let (Some(index), Some(change)) = (item.from, &item.change) {
                        change.describe(&format!("{path}[{index}]"), names, found);
                    }
                }
                found.extend(dropped.iter().map(|(index, _)| at(&format!("{path}[{index}]"), Outcome::ItemDropped)));
            }
        }
    }
}

fn secret_change(asked: &Json, got: &Json) -> Option<Change> {
    if got.is_null() && asked.as_object().is_some_and(|values| values.is_empty()) {
        return Some(Change::Value { asked: asked.clone(), got: Json::Null });
    }
    let changed = names(asked, got).filter(|key| asked[key] != got[key]).map(|key| {
        let change = Change::Secret { asked: !asked[key].is_null(), got: Salted::of(&got[key]) };
        (key.clone(), change)
    });
    let changes = Overrides(changed.collect());
    (!changes.is_empty()).then_some(Change::Members(changes))
}

fn items_between(list: &str, asked: &[Json], got: &[Json]) -> Option<Change> {
    let origins = pair(list, got, asked);
    let items: Vec<Item> = got
        .iter()
        .zip(&origins)
        .map(|(item, &from)| Item {
            id: id(list, item),
            from,
            change: Change::between(list, from.map_or(&Json::Null, |index| &asked[index]), item, false),
        })
        .collect();
    let dropped: Vec<(usize, Json)> =
        unpaired(&origins, asked.len()).into_iter().map(|index| (index, without_nulls(&asked[index]))).collect();
    let untouched = items.iter().enumerate().all(|(index, item)| item.from == Some(index) && item.change.is_none());
    (!untouched || !dropped.is_empty()).then_some(Change::Items { got: items, dropped })
}

fn undo_items(list: &str, got: &[Item], dropped: &[(usize, Json)], live: &[Json], stored: &[Json]) -> Vec<Json> {
    let live_ids: Vec<_> = live.iter().map(|item| Some(id(list, item))).collect();
    let got_ids: Vec<_> = got.iter().map(|item| Some(item.id.clone())).collect();
    let mut pairs = by_key(&live_ids, &got_ids);
    // An edited item that has no merge key has a new digest, and only its position to go by.
    if live.len() == got.len() && live.iter().all(|item| pairing::key(list, item).is_none()) {
        pair_leftovers(&mut pairs, got.len());
    }

    let mut items: Vec<(Option<usize>, Json)> = Vec::new();
    for (item, remembered) in live.iter().zip(&pairs) {
        let remembered = remembered.map(|index| &got[index]);
        let from = remembered.and_then(|remembered| remembered.from);
        let mut item = item.clone();
        if let Some(change) = remembered.and_then(|remembered| remembered.change.as_ref()) {
            change.undo(list, &mut item, from.and_then(|index| stored.get(index)).unwrap_or(&Json::Null));
        }
        if !item.is_null() {
            items.push((from, item));
        }
    }
    // The order is the server's doing only if nobody has changed it since.
    if pairs.iter().flatten().is_sorted() {
        let mut ours: Vec<_> = items.iter().filter(|(from, _)| from.is_some()).cloned().collect();
        ours.sort_by_key(|(from, _)| *from);
        items.iter_mut().filter(|(from, _)| from.is_some()).zip(ours).for_each(|(slot, item)| *slot = item);
    }
    for (index, item) in dropped {
        let is_back = items.iter().any(|(from, live)| from.is_none() && id(list, live) == id(list, item));
        if !is_back {
            items.insert((*index).min(items.len()), (Some(*index), item.clone()));
        }
    }
    items.into_iter().map(|(_, item)| item).collect()
}

/// The names by which [`Overrides`] would know each item of each list in an object.
pub fn item_ids(object: &Json) -> Vec<String> {
    fn collect(name: &str, json: &Json, ids: &mut Vec<String>) {
        for item in items(json).iter().filter(|item| item.is_object()) {
            ids.push(id(name, item));
            collect(name, item, ids);
        }
        members(json).for_each(|(name, member)| collect(name, member, ids));
    }
    let mut ids = Vec::new();
    collect("", object, &mut ids);
    ids
}

fn id(list: &str, item: &Json) -> String {
    pairing::key(list, item).unwrap_or_else(|| digest(item))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// What a refresh shows of `live`, after a write of `asked` that returned `got`.
    fn shown(asked: &Json, got: &Json, mut live: Json) -> Json {
        let stored = serde_json::to_string(&Overrides::between(asked, got, &["data"])).unwrap();
        assert!(!stored.contains("hunter"), "{stored}");
        serde_json::from_str::<Overrides>(&stored).unwrap().undo(&mut live, asked);
        live
    }

    #[test]
    fn what_the_server_did_is_taken_out() {
        for (asked, got) in [
            (json!({"cpu": "0.5", "readOnly": false, "args": []}), json!({"cpu": "500m", "added": {"a": 1}})),
            (
                json!({"env": [{"name": "A"}, {"name": "B"}]}),
                json!({"env": [{"name": "X"}, {"name": "B", "v": 1}, {"name": "A"}]}),
            ),
            (json!({"env": [{"name": "A"}, {"name": "B"}]}), json!({"env": [{"name": "B"}]})),
            (json!({}), json!({"tolerations": [{"key": "x"}]})),
            (json!({"tolerations": [{"key": "a"}]}), json!({"tolerations": [{"key": "x"}, {"key": "a", "v": 1}]})),
            (json!({"args": ["a"]}), json!({"args": ["--x", "a"]})),
            (json!({"data": {}}), json!({})),
            (json!({"data": {"a": "hunter2", "b": "hunter3"}}), json!({"data": {"a": "hunter4", "c": "hunter5"}})),
        ] {
            assert_eq!(shown(&asked, &got, got.clone()), asked);
        }
    }

    #[test]
    fn a_later_edit_shows() {
        let asked = json!({"data": {"a": "hunter2"}, "containers": [{"name": "app", "cpu": "100m", "image": "1"}]});
        let live = |secret: &str, cpu: &str, image: &str| json!({"data": {"a": secret}, "containers": [{"name": "proxy"}, {"name": "app", "cpu": cpu, "image": image}]});
        let got = live("hunter3", "250m", "1");
        assert_eq!(
            shown(&asked, &got, live("hunter3", "3", "1")),
            json!({"data": {"a": "hunter2"}, "containers": [{"name": "app", "cpu": "3", "image": "1"}]})
        );
        assert_eq!(
            shown(&asked, &got, live("edited", "250m", "2")),
            json!({"data": {"a": "edited"}, "containers": [{"name": "app", "cpu": "100m", "image": "2"}]})
        );
    }

    #[test]
    fn only_real_changes_to_our_values_are_reported() {
        let asked =
            json!({"a": {"cpu": "0.5", "memory": "1Gi", "off": false, "lost": 7, "ip": ""}, "data": {"k": "hunter2"}});
        let got = json!({"a": {"cpu": "500m", "memory": "2Gi", "new": 1, "ip": "::1"}, "data": {"k": "hunter3", "new": "hunter4"}});
        let overrides = Overrides::between(&asked, &got, &["data"]).since(&Overrides::default());
        assert_eq!(
            Vec::from_iter(overrides.iter().map(|it| it.line(Json::to_string))),
            ["a.lost: 7 was dropped", r#"a.memory: "1Gi" became "2Gi""#, "data.k: the secret value was changed"]
        );
    }
}
