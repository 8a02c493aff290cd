//! How deep an object may nest, so that whatever is written can be stored and read back.

use super::{items, members};
use crate::Json;

/// Below what state and a reply can hold, so that an object still fits inside either.
pub const MAX_DEPTH: usize = 200;

/// How much of another writer's value goes into state.
const MAX_STORED: usize = tfplugin::MAX_DEPTH - 16;

pub fn is_too_deep(json: &Json) -> bool {
    fn exceeds(json: &Json, room: usize) -> bool {
        let mut parts = items(json).iter().chain(members(json).map(|(_, member)| member));
        parts.any(|part| room == 0 || exceeds(part, room - 1))
    }
    exceeds(json, MAX_DEPTH)
}

/// An error is a sentence about "it".
pub fn check(json: &Json) -> Result<(), String> {
    match is_too_deep(json) {
        true => Err(format!("It is nested more than {MAX_DEPTH} levels deep, which is more than Keelson can store.")),
        false => Ok(()),
    }
}

/// The value with a note in place of each part that state could not hold.
pub fn storable(mut json: Json) -> Json {
    fn cut(json: &mut Json, room: usize) {
        match json {
            Json::Object(_) | Json::Array(_) if room == 0 => *json = "(nested too deep)".into(),
            Json::Object(members) => members.values_mut().for_each(|member| cut(member, room - 1)),
            Json::Array(items) => items.iter_mut().for_each(|item| cut(item, room - 1)),
            _ => {}
        }
    }
    cut(&mut json, MAX_STORED);
    json
}
