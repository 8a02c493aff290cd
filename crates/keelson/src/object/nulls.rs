//! A null that is to be stored. Elsewhere a null member is an absent one, so a marker stands for it until it is sent.

use serde_json::json;

use super::{items, members};
use crate::Json;

/// It starts with a code point that Unicode keeps for a program's own use.
pub const STORED_NULL: &str = "\u{FDD0}null";

/// A live object with markers for its null members. Its metadata and status have none that matter.
pub fn marked(mut object: Json) -> Json {
    fn mark(json: &mut Json) {
        match json {
            Json::Object(members) => {
                members.values_mut().for_each(|it| if it.is_null() { *it = STORED_NULL.into() } else { mark(it) });
            }
            Json::Array(items) => items.iter_mut().for_each(mark),
            _ => {}
        }
    }
    let parts = object.as_object_mut().into_iter().flatten();
    for (_, part) in parts.filter(|(name, _)| !matches!(name.as_str(), "metadata" | "status")) {
        if part.is_null() { *part = STORED_NULL.into() } else { mark(part) }
    }
    object
}

pub fn unmarked(json: Json) -> Json {
    match json {
        Json::Object(members) => members.into_iter().map(|(name, member)| (name, unmarked(member))).collect(),
        Json::Array(items) => items.into_iter().map(unmarked).collect(),
        json if json == STORED_NULL => Json::Null,
        json => json,
    }
}

pub fn has_marker(json: &Json) -> bool {
    json == STORED_NULL || items(json).iter().chain(members(json).map(|(_, member)| member)).any(has_marker)
}

/// The JSON patch (RFC 6902) that makes `live` into `desired`, for what a merge patch cannot say. It names the
/// `resourceVersion` of `live`.
pub fn patch(live: &Json, desired: &Json) -> Json {
    let operation = |name: &String| {
        let path = format!("/{}", name.replace('~', "~0").replace('/', "~1"));
        match desired.get(name) {
            Some(part) => json!({"op": "add", "path": path, "value": unmarked(part.clone())}),
            None => json!({"op": "remove", "path": path}),
        }
    };
    let version =
        json!({"op": "add", "path": "/metadata/resourceVersion", "value": live["metadata"]["resourceVersion"]});
    super::names(live, desired).filter(|name| live[name] != desired[name]).map(operation).chain([version]).collect()
}
