//! Writes only what changed: lays an edit over the live object and turns the result into a patch.

use serde_json::Map;

use super::meaning::same_meaning;
use super::pairing::{key, pair, pair_leftovers, unpaired};
use super::{names, objects, without_nulls};
use crate::Json;

/// `live` with the edit from `before` to `after` made to it. Whatever the edit does not touch stays as it is live.
///
/// An object that the edit adds or removes is written or removed whole, unless the other side marks it as a map with
/// a null. Lists of objects are edited item by item, and other lists are replaced.
pub fn lay_over(before: &Json, after: &Json, live: &Json) -> Json {
    let mut members = live.as_object().cloned().unwrap_or_default();
    for name in names(before, after) {
        let (old, new) = (before.get(name), after.get(name));
        if before[name] == after[name] {
            continue;
        }
        let marked = old.is_some() && new.is_some();
        match edit(name, &before[name], &after[name], &live[name], marked) {
            Json::Null => members.remove(name),
            edited => members.insert(name.clone(), edited),
        };
    }
    Json::Object(members)
}

fn edit(name: &str, before: &Json, after: &Json, live: &Json, marked: bool) -> Json {
    if let (Some(before), Some(after), Some(live)) = (objects(before), objects(after), objects(live)) {
        let items = edit_items(name, before, after, live);
        return if items.is_empty() { Json::Null } else { Json::Array(items) };
    }
    let is_map = |json: &Json| json.is_object() || json.is_null();
    if !(marked && is_map(before) && is_map(after) && live.is_object()) {
        return without_nulls(after);
    }
    match lay_over(before, after, live) {
        Json::Object(members) if members.is_empty() && after.is_null() => Json::Null,
        edited => edited,
    }
}

fn edit_items(list: &str, before: &[Json], after: &[Json], live: &[Json]) -> Vec<Json> {
    let live_of_before = pair(list, before, live);
    let mut before_of_after = pair(list, after, before);
    let mut live_of_after = vec![None; after.len()];

    // An item that someone else added becomes ours when the edit adds the same one.
    let foreign = unpaired(&live_of_before, live.len());
    for index in (0..after.len()).filter(|&index| before_of_after[index].is_none()) {
        let is_free = |there: &&usize| !live_of_after.contains(&Some(**there));
        live_of_after[index] =
            foreign.iter().filter(is_free).find(|&&there| is_same_item(list, &after[index], &live[there])).copied();
    }
    let claimed = live_of_after.clone();
    let is_same: Vec<bool> = before_of_after.iter().map(Option::is_some).collect();
    pair_leftovers(&mut before_of_after, before.len());

    let edited: Vec<Option<Json>> = (0..after.len())
        .map(|index| {
            let old = before_of_after[index].filter(|_| claimed[index].is_none());
            live_of_after[index] = claimed[index].or_else(|| live_of_before[old?]);
            let name = &after[index]["name"];
            // A new item takes the place of one that has left, but nothing else of it.
            let old = old.filter(|&old| is_same[index] || name.is_string() && *name == before[old]["name"]);
            match (old, live_of_after[index]) {
                (Some(old), Some(there)) => Some(lay_over(&before[old], &after[index], &live[there])),
                // The server dropped it or someone removed it, and this edit is not about it.
                (Some(old), None) if before[old] == after[index] => None,
                _ => Some(without_nulls(&after[index])),
            }
        })
        .collect();

    // Each slot holds an index into `after`, or else into `live` for an item of someone else's.
    let mut slots: Vec<Result<usize, usize>> = (0..live.len())
        .filter_map(|there| match live_of_after.iter().position(|&paired| paired == Some(there)) {
            Some(index) => Some(Ok(index)),
            None => foreign.contains(&there).then_some(Err(there)),
        })
        .collect();
    if !before_of_after.iter().flatten().is_sorted() || claimed.iter().any(Option::is_some) {
        let in_new_order = (0..after.len()).filter(|&index| live_of_after[index].is_some());
        slots.iter_mut().filter(|slot| slot.is_ok()).zip(in_new_order).for_each(|(slot, index)| *slot = Ok(index));
    }
    let mut next = slots.iter().position(Result::is_ok).unwrap_or(0);
    for index in 0..after.len() {
        match slots.iter().position(|&slot| slot == Ok(index)) {
            Some(position) => next = position + 1,
            None => {
                slots.insert(next, Ok(index));
                next += 1;
            }
        }
    }
    slots
        .into_iter()
        .filter_map(|slot| slot.map_or_else(|there| Some(live[there].clone()), |index| edited[index].clone()))
        .collect()
}

fn is_same_item(list: &str, ours: &Json, live: &Json) -> bool {
    key(list, ours).map_or_else(|| is_within(ours, live), |ours| Some(ours) == key(list, live))
}

/// Whether `live` is what the server might have made of `ours`, with defaults added.
fn is_within(ours: &Json, live: &Json) -> bool {
    match (ours, live) {
        (Json::Null, _) => true,
        (Json::Object(members), Json::Object(theirs)) if members.is_empty() => theirs.is_empty(),
        (Json::Object(members), Json::Object(_)) => members.iter().all(|(name, member)| is_within(member, &live[name])),
        (Json::Array(ours), Json::Array(live)) => {
            ours.len() == live.len() && ours.iter().zip(live).all(|(a, b)| is_within(a, b))
        }
        _ => same_meaning(ours, live),
    }
}

/// The JSON merge patch (RFC 7386) that turns `live` into `desired`, or `None` if they are equal.
pub fn patch(live: &Json, desired: &Json) -> Option<Json> {
    if live == desired {
        return None;
    }
    if !live.is_object() || !desired.is_object() {
        return Some(desired.clone());
    }
    let members: Map<String, Json> =
        names(live, desired).filter_map(|name| Some((name.clone(), patch(&live[name], &desired[name])?))).collect();
    (!members.is_empty()).then_some(Json::Object(members))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// A list of items that have only a name, one letter each.
    fn env(letters: &str) -> Json {
        json!({"env": letters.chars().map(|letter| json!({"name": letter})).collect::<Vec<_>>()})
    }

    #[test]
    fn other_writers_items_keep_their_places() {
        for (before, after, live, expected) in [
            ("ab", "abc", "XaYbZ", "XaYbcZ"),
            ("ab", "cab", "XaYb", "XcaYb"),
            ("ab", "b", "XaYb", "XYb"),
            ("ab", "ba", "XaYb", "XbYa"),
            ("ab", "ac", "XaYb", "XaYc"),
            ("ab", "abc", "ba", "bca"),
            ("a", "aX", "Xa", "aX"),
            ("ab", "abc", "a", "ac"),
            ("a", "", "aX", "X"),
            ("", "a", "X", "aX"),
        ] {
            assert_eq!(lay_over(&env(before), &env(after), &env(live)), env(expected), "{before} to {after} on {live}");
        }
    }

    #[test]
    fn only_the_edit_is_written() {
        for (before, after, live, expected) in [
            (json!({"a": 1, "b": 1}), json!({"a": 2, "b": 1}), json!({"a": 1, "b": 5, "c": 1}), json!({"a": 2})),
            (
                json!({"map": {"a": "1"}}),
                json!({"map": null}),
                json!({"map": {"a": "1", "x": "1"}}),
                json!({"map": {"a": null}}),
            ),
            (json!({"map": null}), json!({"map": {"a": "1"}}), json!({"map": {"x": "1"}}), json!({"map": {"a": "1"}})),
            (json!({"probe": {"a": 1}}), json!({}), json!({"probe": {"a": 1, "x": 1}}), json!({"probe": null})),
            (
                json!({}),
                json!({"how": {"a": 2}}),
                json!({"how": {"a": 1, "x": 1}}),
                json!({"how": {"a": 2, "x": null}}),
            ),
            (json!({}), json!({"emptyDir": {}}), json!({}), json!({"emptyDir": {}})),
            (json!({"args": ["a"]}), json!({"args": ["b"]}), json!({"args": ["A"]}), json!({"args": ["b"]})),
        ] {
            assert_eq!(patch(&live, &lay_over(&before, &after, &live)), Some(expected), "{before} to {after}");
        }
    }
}
