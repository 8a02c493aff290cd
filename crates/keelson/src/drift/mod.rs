//! What changed between versions of a JSON object, and who changed it. Pure, and shared by every resource.
//!
//! Throughout, a null member is an absent one, with one addition: it marks a place where a map may stand, so that
//! the map's keys are dealt with one by one and other writers' keys survive.

pub mod memory;
pub mod merge;
pub mod ownership;
pub mod pairing;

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
fn names<'a>(a: &'a Json, b: &'a Json) -> impl Iterator<Item = &'a String> {
    let keys = |json: &'a Json| json.as_object().into_iter().flat_map(|members| members.keys());
    keys(a).chain(keys(b).filter(|name| a.get(name.as_str()).is_none()))
}

/// The items of a list of objects; none for null. `None` for anything else, which is only ever replaced whole.
fn objects(json: &Json) -> Option<&[Json]> {
    match json {
        Json::Null => Some(&[]),
        Json::Array(items) if items.iter().all(Json::is_object) => Some(items),
        _ => None,
    }
}
