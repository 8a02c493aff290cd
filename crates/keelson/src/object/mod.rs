//! Kubernetes objects as JSON: their identity, paths into them, and what differs between two. Pure.
//!
//! Throughout, a null member is an absent one, with one addition: it marks a place where a map may stand, so that
//! the map's keys are dealt with one by one and other writers' keys survive.

pub mod address;
pub mod crd;
pub mod depth;
pub mod field_path;
pub mod free_text;
pub mod key;
pub mod keyed_path;
pub mod list_placeholders;
pub mod meaning;
pub mod merge;
pub mod nulls;
pub mod pairing;
pub mod salted;
pub mod secret;
pub mod strategic;
pub mod unknown;

pub use address::{Address, group, group_kind, group_version};

use crate::Json;

/// The value without its null members, at any depth.
pub fn without_nulls(json: &Json) -> Json {
    match json {
        Json::Object(members) => Json::Object(
            members
                .iter()
                .filter(|(_, member)| !member.is_null())
                .map(|(name, member)| (name.clone(), without_nulls(member)))
                .collect(),
        ),
        Json::Array(items) => items.iter().map(without_nulls).collect(),
        scalar => scalar.clone(),
    }
}

/// The names of the members of either value, each once.
pub fn names<'a>(a: &'a Json, b: &'a Json) -> impl Iterator<Item = &'a String> {
    let keys = |json: &'a Json| json.as_object().into_iter().flat_map(|members| members.keys());
    keys(a).chain(keys(b).filter(|name| a.get(name.as_str()).is_none()))
}

/// The items of a list of objects; none for null. `None` for anything else, which is only ever replaced whole.
pub fn objects(json: &Json) -> Option<&[Json]> {
    match json {
        Json::Null => Some(&[]),
        Json::Array(items) if items.iter().all(Json::is_object) => Some(items),
        _ => None,
    }
}

/// Lets `edit` change each string in a value, but for its keys.
pub fn edit_strings(json: &mut Json, edit: &mut dyn FnMut(&mut String)) {
    match json {
        Json::String(text) => edit(text),
        Json::Array(items) => items.iter_mut().for_each(|item| edit_strings(item, edit)),
        Json::Object(members) => members.values_mut().for_each(|member| edit_strings(member, edit)),
        _ => {}
    }
}

/// The members of an object; none for any other value.
pub fn members(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flatten()
}

/// The items of a list; none for any other value.
pub fn items(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// Visits each scalar that is not null, with what `other` has at the same path.
pub fn for_each_leaf(json: &mut Json, other: &Json, visit: &impl Fn(&mut Json, &Json)) {
    match json {
        Json::Null => {}
        Json::Object(members) => members.iter_mut().for_each(|(name, it)| for_each_leaf(it, &other[name], visit)),
        Json::Array(items) => items.iter_mut().enumerate().for_each(|(at, it)| for_each_leaf(it, &other[at], visit)),
        leaf => visit(leaf, other),
    }
}

pub fn is_list_of_objects(json: &Json) -> bool {
    json.as_array().is_some_and(|items| items.iter().all(Json::is_object))
}

/// Takes a member out of an object. Null if there is none.
pub fn remove(json: &mut Json, name: &str) -> Json {
    json.as_object_mut().and_then(|members| members.remove(name)).unwrap_or_default()
}

/// Sets the member at a path, and makes the objects on the way. Does nothing if another value is in the way.
pub fn put(json: &mut Json, path: &[&str], value: Json) {
    match path.split_first() {
        None => *json = value,
        Some((name, rest)) if json.is_object() || json.is_null() => put(&mut json[*name], rest, value),
        Some(_) => {}
    }
}

/// The text of Go's `json.Marshal`.
pub fn as_go_writes(json: &Json) -> String {
    let escaped = |letter: char| match letter {
        '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    json.to_string().chars().map(escaped).collect()
}

pub fn uid(object: &Json) -> Option<&str> {
    object["metadata"]["uid"].as_str().filter(|uid| !uid.is_empty())
}
