//! What a manifest's nulls and empty values mean. A null means what it does to kubectl: in a custom kind's free-form
//! values it is stored, in a map of strings it is `""`, and anywhere else it is nothing.

use super::openapi::Schema;
use crate::Json;
use crate::catalog::Position;
use crate::object::nulls::STORED_NULL;
use crate::object::pairing::{pair, partners};
use crate::object::{is_list_of_objects, items, members, secret};

/// The manifest with a value for each null that stands for one. Without a schema, only the catalog is asked.
pub fn spelled_out(manifest: &Json, schema: Option<Schema<'_>>) -> Json {
    let mut manifest = manifest.clone();
    let is_secret = secret::is_secret(&manifest);
    let position = Position::of(&manifest).unwrap_or_default();
    fill_string_maps(&mut manifest, position);
    let maps = ["/metadata/labels", "/metadata/annotations"].into_iter().chain(is_secret.then_some("/stringData"));
    for pointer in maps {
        manifest.pointer_mut(pointer).into_iter().for_each(fill_with_empty_strings);
    }
    if let Some(schema) = schema.filter(|schema| !schema.is_built_in) {
        let metadata = manifest.get("metadata").cloned();
        mark_free_nulls(&mut manifest, schema, false);
        manifest.get_mut("metadata").into_iter().zip(metadata).for_each(|(marked, plain)| *marked = plain);
    }
    manifest
}

fn fill_with_empty_strings(map: &mut Json) {
    let entries = map.as_object_mut().into_iter().flat_map(|entries| entries.values_mut());
    entries.filter(|entry| entry.is_null()).for_each(|entry| *entry = "".into());
}

fn fill_string_maps(json: &mut Json, position: Position) {
    match json {
        _ if position.block().is_empty() => {}
        Json::Array(items) => items.iter_mut().for_each(|item| fill_string_maps(item, position)),
        Json::Object(members) => {
            for (name, member) in members {
                match position.has_string_map(name) {
                    true => fill_with_empty_strings(member),
                    false => fill_string_maps(member, position.member(name)),
                }
            }
        }
        _ => {}
    }
}

fn mark_free_nulls(json: &mut Json, schema: Schema<'_>, is_free: bool) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(|item| mark_free_nulls(item, schema.item(), is_free)),
        Json::Object(members) => {
            for (name, member) in members {
                let is_free = is_free || schema.leaves_free(name);
                if member.is_null() && (is_free || schema.member(name).is_nullable()) {
                    *member = STORED_NULL.into();
                }
                mark_free_nulls(member, schema.member(name), is_free);
            }
        }
        _ => {}
    }
}

/// The manifests `before` and `after`, spelled out. A null that both have is no part of the edit, so it is spelled out
/// only where `live` agrees: an earlier release dropped it, or another writer may have filled the place since.
pub fn in_edit(before: &Json, after: &Json, live: &Json, schema: Option<Schema<'_>>) -> [Json; 2] {
    [(before, after), (after, before)].map(|(manifest, other)| {
        let mut spelled = spelled_out(manifest, schema);
        if spelled != *manifest {
            restore("", &mut spelled, manifest, other, live);
        }
        spelled
    })
}

fn restore(list: &str, spelled: &mut Json, manifest: &Json, other: &Json, live: &Json) {
    for (name, member) in spelled.as_object_mut().into_iter().flatten() {
        let live = &live[if list.is_empty() && name == "stringData" { "data" } else { name }];
        if manifest[name].is_null() && other.get(name).is_some_and(Json::is_null) && member != live {
            *member = Json::Null;
        }
        restore(name, member, &manifest[name], &other[name], live);
    }
    if let Json::Array(spelled) = spelled {
        let [other, live] = [other, live].map(|theirs| partners(list, manifest, theirs));
        // An item that the object lacks is written whole, as in a create.
        for (index, item) in spelled.iter_mut().enumerate().filter(|(index, _)| !live[*index].is_null()) {
            restore(list, item, &manifest[index], other[index], live[index]);
        }
    }
}

/// Whether it is a list with no items, or an object that holds only such lists and objects.
pub fn is_empty(json: &Json) -> bool {
    json.as_array().is_some_and(Vec::is_empty) || json.is_object() && members(json).all(|(_, member)| is_empty(member))
}

/// Gives `target` each empty list of `body` that it lacks. An edit takes those for no list, but a custom kind stores
/// them.
pub fn add_empty_lists(list: &str, target: &mut Json, body: &Json) {
    let partners = partners(list, target, body);
    for (item, partner) in target.as_array_mut().into_iter().flatten().zip(partners) {
        add_empty_lists(list, item, partner);
    }
    let Json::Object(target) = target else { return };
    for (name, member) in members(body) {
        if let Some(inner) = target.get_mut(name) {
            add_empty_lists(name, inner, member);
        } else if member.as_array().is_some_and(Vec::is_empty) {
            target.insert(name.clone(), member.clone());
        }
    }
}

/// The part of the imported content `before` that the manifest `after` speaks of. That includes all that it sets to
/// null or to an empty value, unless removing it would take a replacement.
pub fn spoken_of(before: &Json, after: &Json) -> Json {
    fn part(list: &str, before: &Json, after: &Json, position: Position) -> Json {
        let is_blank = after.is_null()
            || (after.is_object() || after.is_array()) && members(after).next().is_none() && items(after).is_empty();
        match before {
            _ if is_blank => {
                if position.is_frozen() {
                    Json::Null
                } else {
                    before.clone()
                }
            }
            Json::Object(_) if after.is_object() => {
                let spoken = members(before).filter_map(|(name, member)| {
                    Some((name.clone(), part(name, member, after.get(name)?, position.member(name))))
                });
                spoken.filter(|(_, member)| !member.is_null()).collect()
            }
            _ if is_list_of_objects(before) && is_list_of_objects(after) => {
                // A port that has kept its name is spoken of, whatever its number.
                let same_name = |item: &Json| {
                    items(after).iter().position(|it| it["name"].is_string() && it["name"] == item["name"])
                };
                let paired = items(before).iter().zip(pair(list, items(before), items(after)));
                let partner =
                    |item, index: Option<usize>| index.or_else(|| same_name(item).filter(|_| list == "ports"));
                paired
                    .filter_map(|(item, index)| Some(part(list, item, &after[partner(item, index)?], position)))
                    .collect()
            }
            _ => before.clone(),
        }
    }
    part("", before, after, Position::of(after).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_unchanged_null_is_spelled_out_only_in_an_item_that_is_made_again() {
        let pod = |name: &str, attributes: Json| {
            let volume = json!({"name": name, "csi": {"volumeAttributes": attributes}});
            json!({"apiVersion": "v1", "kind": "Pod", "spec": {"volumes": [volume]}})
        };
        let manifest = pod("a", json!({"x": null}));
        for (live, expected) in [("a", Json::Null), ("renamed", json!(""))] {
            let [_, after] = in_edit(&manifest, &manifest, &pod(live, json!({})), None);
            assert_eq!(after, pod("a", json!({"x": expected})), "{live}");
        }
    }
}
