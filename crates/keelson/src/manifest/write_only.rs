//! Values that are merged over a manifest and never stored.
//!
//! Their *places* are stored: the same JSON with a null for each value. A list whose items have merge keys is merged
//! item by item, and those keys count as places. Any other list is one value.

use super::content;
use crate::Json;
use crate::object::pairing::{key, merge_key, pair};
use crate::object::{items, members, put, remove, secret, without_nulls};

/// The values as they are stored, for an object with this manifest.
pub fn content(values: &Json, manifest: &Json) -> Json {
    let mut values = without_nulls(values);
    if secret::is_secret(manifest) {
        content::fold_string_data(&mut values);
    }
    values
}

pub fn places(values: &Json) -> Json {
    fn within(object: &Json, keys: &[&str]) -> Json {
        let place = |name: &str, value: &Json| match value {
            _ if keys.contains(&name) => value.clone(),
            Json::Object(_) => within(value, &[]),
            _ if is_keyed(name, value) => items(value).iter().map(|item| within(item, merge_key(name))).collect(),
            _ => Json::Null,
        };
        members(object).map(|(name, value)| (name.clone(), place(name, value))).collect()
    }
    if values.is_object() { within(values, &[]) } else { Json::Null }
}

fn is_keyed(list: &str, value: &Json) -> bool {
    !items(value).is_empty() && items(value).iter().all(|item| key(list, item).is_some())
}

/// Each of `wanted` that `among` has too, with that item. Repeats of a key are paired in order.
fn partners<'a>(
    list: &str,
    wanted: &'a [Json],
    among: &'a [Json],
) -> impl Iterator<Item = (&'a Json, &'a Json)> + use<'a> {
    wanted.iter().zip(pair(list, wanted, among)).filter_map(|(item, index)| Some((item, &among[index?])))
}

pub fn merge(base: &mut Json, values: &Json) {
    let Json::Object(base) = base else { return };
    for (name, value) in members(values) {
        match base.get_mut(name) {
            Some(inner @ Json::Object(_)) if value.is_object() => merge(inner, value),
            Some(Json::Array(list)) if is_keyed(name, value) => {
                for (item, partner) in items(value).iter().zip(pair(name, items(value), list)) {
                    match partner {
                        Some(index) => merge(&mut list[index], item),
                        None => list.push(item.clone()),
                    }
                }
            }
            _ => drop(base.insert(name.clone(), value.clone())),
        }
    }
}

/// What `object` has at the places. Null if it has nothing there.
pub fn values_at(places: &Json, object: &Json) -> Json {
    let mut values = Json::Null;
    for (name, place) in members(places) {
        let found = &object[name];
        let value = match place {
            Json::Object(_) => values_at(place, found),
            Json::Array(places) => {
                let values = partners(name, places, items(found)).map(|(place, item)| values_at(place, item));
                Some(values.collect::<Vec<Json>>()).filter(|values| !values.is_empty()).into()
            }
            _ => found.clone(),
        };
        if !value.is_null() {
            put(&mut values, &[name], value);
        }
    }
    values
}

/// Brings the `stored` places in line with an edit from the content `before` to `after` that does not send `values`.
/// A value that moves out of the manifest stays until a new revision sends it, and one that moves back is configured.
pub fn follow_moves(stored: &mut Json, values: &Json, before: &Json, after: &Json) {
    let returned = without(&places(values), &values_at(stored, after));
    *stored = without(&places(&returned), stored);
    remove_bare_keys(stored, &returned);

    let staying = places(&values_at(&places(values), after));
    let moved = places(&values_at(&places(values), &without(&staying, before)));
    if stored.is_null() {
        *stored = moved;
    } else {
        merge(stored, &moved);
    }
}

/// Removes the items of `returned` from `stored` that have no place left but their keys.
fn remove_bare_keys(stored: &mut Json, returned: &Json) {
    for (name, member) in stored.as_object_mut().into_iter().flatten() {
        remove_bare_keys(member, &returned[name]);
        let Json::Array(list) = member else { continue };
        list.retain_mut(|item| {
            let Some(partner) = items(&returned[name]).iter().find(|it| key(name, it) == key(name, item)) else {
                return true;
            };
            remove_bare_keys(item, partner);
            has_value(item)
        });
    }
}

fn has_value(places: &Json) -> bool {
    places.is_null() || members(places).any(|(_, place)| has_value(place)) || items(places).iter().any(has_value)
}

pub fn without(places: &Json, object: &Json) -> Json {
    fn clear(places: &Json, object: &mut Json) {
        for (name, place) in members(places) {
            match (place, object.get_mut(name)) {
                (Json::Null, _) => drop(remove(object, name)),
                (Json::Object(_), Some(inner)) => clear(place, inner),
                (Json::Array(places), Some(Json::Array(list))) => {
                    for place in places {
                        // Any repeat of the key may hold the value, if another writer has added one.
                        let with_key = list.iter_mut().filter(|item| key(name, item) == key(name, place));
                        with_key.for_each(|item| clear(place, item));
                    }
                }
                _ => {}
            }
        }
    }
    let mut object = object.clone();
    clear(places, &mut object);
    object
}

/// The text of each value that `object` has at the places, for hiding it in messages.
pub fn texts(places: &Json, object: &Json) -> Vec<Json> {
    let of_member = |(name, place): (&String, &Json)| match (place, &object[name]) {
        (Json::Null, Json::Number(number)) => vec![number.to_string().into()],
        (Json::Null, value) => vec![value.clone()],
        (Json::Array(places), Json::Array(list)) => {
            partners(name, places, list).flat_map(|(place, item)| texts(place, item)).collect()
        }
        (_, value) => texts(place, value),
    };
    members(places).flat_map(of_member).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_item_that_moves_back_to_the_manifest_leaves_no_place() {
        let pod = |env: Json| json!({"containers": [{"name": "app", "env": env}]});
        let [a, b] = ["A", "B"].map(|name| json!({"name": name, "value": "1"}));
        let mut stored = places(&pod(json!([a, b])));
        follow_moves(&mut stored, &pod(json!([b])), &pod(json!([])), &pod(json!([a])));
        assert_eq!(stored, places(&pod(json!([b]))));
        follow_moves(&mut stored, &Json::Null, &pod(json!([a])), &pod(json!([a, b])));
        assert_eq!(stored, json!({"containers": []}));
    }

    #[test]
    fn items_that_repeat_a_key_keep_their_own_values() {
        let values = json!({"subjects": [{"name": "a", "kind": "User"}, {"name": "a", "kind": "Group"}]});
        for mut object in [json!({"subjects": [{"name": "a"}, {"name": "a"}]}), json!({"subjects": [{"name": "a"}]})] {
            merge(&mut object, &values);
            assert_eq!(object, values);
            assert_eq!(values_at(&places(&values), &object), values);
            assert!(texts(&places(&values), &object).contains(&json!("Group")));
        }
    }
}
