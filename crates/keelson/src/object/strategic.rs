//! Strategic merge patches, as kubectl applies them, but with no schema: a list is known by its name.

use super::{items, members, pairing};
use crate::Json;

const DIRECTIVE: &str = "$patch";

/// The lists whose items the API merges. Any other is replaced whole.
const MERGED: &[&str] = &[
    "containers",
    "env",
    "ephemeralContainers",
    "hostAliases",
    "imagePullSecrets",
    "initContainers",
    "matchConditions",
    "resourceClaims",
    "schedulingGates",
    "secrets",
    "topologySpreadConstraints",
    "variables",
    "volumeDevices",
    "volumeMounts",
    "volumes",
    "webhooks",
];

/// An error is a clause that quotes no value.
pub fn apply(object: &Json, patch: &Json) -> Result<Json, String> {
    merge(object["kind"].as_str().unwrap_or_default(), ("", ""), object, patch)
}

/// `place` is the name of the member that holds this one, and this one's own. Null removes it.
fn merge(kind: &str, place: (&str, &str), base: &Json, patch: &Json) -> Result<Json, String> {
    if let Json::Array(patches) = patch {
        return merge_items(kind, place, items(base), patches).map(Json::Array);
    } else if !patch.is_object() {
        return Ok(patch.clone());
    }
    let mut merged = match patch[DIRECTIVE].as_str() {
        Some("delete") => return Ok(Json::Null),
        Some("replace") => Default::default(),
        None | Some("merge") => base.as_object().cloned().unwrap_or_default(),
        Some(_) => return Err(format!("{DIRECTIVE} must be delete, replace or merge")),
    };
    if let Json::Array(kept) = &patch["$retainKeys"] {
        merged.retain(|name, _| kept.iter().any(|kept| kept == name));
    }
    for (name, member) in members(patch).filter(|(name, _)| ![DIRECTIVE, "$retainKeys"].contains(&name.as_str())) {
        if name.starts_with("$setElementOrder/") || name.starts_with("$deleteFromPrimitiveList/") {
            return Err(format!("{name} is not supported. Give the whole list, with an item {DIRECTIVE}: replace"));
        }
        let old = merged.remove(name).unwrap_or_default();
        let new = merge(kind, (place.1, name), &old, member)?;
        merged.extend((!new.is_null()).then(|| (name.clone(), new)));
    }
    Ok(Json::Object(merged))
}

fn merge_items(kind: &str, place: (&str, &str), base: &[Json], patches: &[Json]) -> Result<Vec<Json>, String> {
    let (parent, list) = place;
    let replaces = |item: &&Json| item[DIRECTIVE] == "replace" && members(item).count() == 1;
    let is_set = place == ("metadata", "finalizers");
    let has_ports = parent.to_lowercase().ends_with("containers") || kind == "Service";
    let is_merged =
        is_set || MERGED.contains(&list) && patches.iter().all(Json::is_object) || list == "ports" && has_ports;
    if !is_merged || patches.iter().any(|item| replaces(&item)) {
        let kept = patches.iter().filter(|item| !replaces(item) && item[DIRECTIVE] != "delete");
        if !is_merged && patches.iter().any(|item| item[DIRECTIVE] == "delete") {
            return Err(format!(
                "{list} is replaced whole, so it takes no {DIRECTIVE}: delete. Give the items that stay"
            ));
        }
        return kept.map(|item| merge(kind, place, &Json::Null, item)).collect();
    }
    // A patch goes by one member, where server-side apply also tells items apart by a port's protocol, for example.
    let names = if list == "ports" { &["containerPort", "port"] } else { &pairing::merge_key(list)[..1] };
    let key = |item: &Json| {
        let key = if is_set { item } else { names.iter().map(|name| &item[name]).find(|key| !key.is_null())? };
        Some(key.as_str().map_or_else(|| key.to_string(), str::to_owned))
    };
    let place_in = |list: &[Json], item: &Json| list.iter().position(|other| key(other) == key(item));
    if patches.iter().any(|patch| key(patch).is_none()) {
        return Err(format!("each item of {list} needs its key, such as a name or a port's number"));
    }
    let (deletions, patches): (Vec<Json>, Vec<Json>) =
        patches.iter().cloned().partition(|it| it[DIRECTIVE] == "delete");
    let base: Vec<Json> = base.iter().filter(|item| place_in(&deletions, item).is_none()).cloned().collect();
    let mut merged = base.clone();
    for patch in &patches {
        match place_in(&merged, patch) {
            Some(first) => merged[first] = merge(kind, place, &merged[first], patch)?,
            None => merged.push(merge(kind, place, &Json::Null, patch)?),
        }
    }

    // As in kubectl, the patch's items keep their order, and a new one goes before the items that it does not name.
    let (mut named, mut others): (Vec<Json>, Vec<Json>) =
        merged.into_iter().partition(|item| place_in(&patches, item).is_some());
    named.sort_by_cached_key(|item| place_in(&patches, item));
    others.sort_by_cached_key(|item| place_in(&base, item));
    let (mut ordered, mut others) = (Vec::new(), others.into_iter().peekable());
    for item in named {
        while let Some(earlier) = others.next_if(|other| place_in(&base, other) < place_in(&base, &item)) {
            ordered.push(earlier);
        }
        ordered.push(item);
    }
    Ok(ordered.into_iter().chain(others).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patched(base: &str, patch: &str) -> Result<Json, String> {
        apply(&serde_json::from_str(base).unwrap(), &serde_json::from_str(patch).unwrap())
    }

    #[test]
    fn directives_and_lists() {
        let env = r#"{"env": [{"name": "A", "value": "1"}, {"name": "B"}]}"#;
        for (base, patch, expected) in [
            (r#"{"a": {"b": 1, "c": 1}}"#, r#"{"a": {"b": null, "d": {"e": null}}}"#, r#"{"a": {"c": 1, "d": {}}}"#),
            (r#"{"a": {"b": 1}}"#, r#"{"a": {"$patch": "replace", "c": 1}}"#, r#"{"a": {"c": 1}}"#),
            (r#"{"a": {"b": 1, "c": 1}}"#, r#"{"a": {"$retainKeys": ["c"]}}"#, r#"{"a": {"c": 1}}"#),
            (env, r#"{"env": [{"name": "A", "$patch": "delete"}]}"#, r#"{"env": [{"name": "B"}]}"#),
            (env, r#"{"env": [{"$patch": "replace"}, {"name": "C"}]}"#, r#"{"env": [{"name": "C"}]}"#),
            (
                r#"{"kind": "Service", "ports": [{"port": 53, "protocol": "UDP"}]}"#,
                r#"{"ports": [{"port": 53, "targetPort": 5353}]}"#,
                r#"{"kind": "Service", "ports": [{"port": 53, "protocol": "UDP", "targetPort": 5353}]}"#,
            ),
            (r#"{"ports": [{"port": 1}]}"#, r#"{"ports": [{"port": 2}]}"#, r#"{"ports": [{"port": 2}]}"#),
        ] {
            assert_eq!(patched(base, patch).unwrap(), serde_json::from_str::<Json>(expected).unwrap(), "{patch}");
        }
        for patch in [r#"{"env": [{"value": "1"}]}"#, r#"{"$patch": "drop"}"#, r#"{"rules": [{"$patch": "delete"}]}"#] {
            assert!(patched(env, patch).is_err(), "{patch}");
        }
    }
}
