//! Values that are merged over a manifest and never stored.
//!
//! Their *places* are stored: the same JSON with a null for each value. A list whose items have merge keys is merged
//! item by item, and those keys count as places. Any other list is one value.

use super::content;
use crate::Json;
use crate::object::pairing::{key, merge_key};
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

fn position(list: &str, wanted: &Json, among: &[Json]) -> Option<usize> {
    among.iter().position(|item| key(list, item) == key(list, wanted))
}

pub fn merge(base: &mut Json, values: &Json) {
    let Json::Object(base) = base else { return };
    for (name, value) in members(values) {
        match base.get_mut(name) {
            Some(inner @ Json::Object(_)) if value.is_object() => merge(inner, value),
            Some(Json::Array(list)) if is_keyed(name, value) => {
                for item in items(value) {
                    match position(name, item, list) {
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
                let item = |place| Some(values_at(place, &found[position(name, place, items(found))?]));
                Some(places.iter().filter_map(item).collect::<Vec<_>>()).filter(|found| !found.is_empty()).into()
            }
            _ => found.clone(),
        };
        if !value.is_null() {
            put(&mut values, &[name], value);
        }
    }
    values
}

pub fn without(places: &Json, object: &Json) -> Json {
    fn clear(places: &Json, object: &mut Json) {
        for (name, place) in members(places) {
            match (place, object.get_mut(name)) {
                (Json::Null, _) => drop(remove(object, name)),
                (Json::Object(_), Some(inner)) => clear(place, inner),
                (Json::Array(places), Some(Json::Array(list))) => {
                    for place in places {
                        let with_other_uid = list.iter_mut().filter(|item| key(name, item) == key(name, place));
                        with_other_uid.for_each(|item| clear(place, item));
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
            let of_item = |place| Some(texts(place, &list[position(name, place, list)?]));
            places.iter().filter_map(of_item).flatten().collect()
        }
        (_, value) => texts(place, value),
    };
    members(places).flat_map(of_member).collect()
}
