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
    let key = |item: &Json| if is_set { Some(item.to_string()) } else { pairing::key(list, item) };
    let mut untouched: Vec<(usize, &Json)> = base.iter().enumerate().collect();
    let mut patched = Vec::new();
    for patch in patches {
        let wanted = key(patch).ok_or_else(|| format!("each item of {list} needs its key, such as a name"))?;
        let old =
            untouched.iter().position(|(_, item)| key(item).as_ref() == Some(&wanted)).map(|at| untouched.remove(at));
        let new = merge(kind, place, old.map_or(&Json::Null, |(_, item)| item), patch)?;
        patched.extend((!new.is_null()).then(|| (old.map(|(index, _)| index), new)));
    }
    // As in kubectl, the patch's items keep their order, and a new one goes before the items that it does not name.
    let (mut merged, mut untouched) = (Vec::new(), untouched.into_iter().peekable());
    for (index, item) in patched {
        while let Some((_, earlier)) = untouched.next_if(|(other, _)| index.is_some_and(|index| *other < index)) {
            merged.push(earlier.clone());
        }
        merged.push(item);
    }
    Ok(merged.into_iter().chain(untouched.map(|(_, item)| item.clone())).collect())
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
            (r#"{"ports": [{"port": 1}]}"#, r#"{"ports": [{"port": 2}]}"#, r#"{"ports": [{"port": 2}]}"#),
        ] {
            assert_eq!(patched(base, patch).unwrap(), serde_json::from_str::<Json>(expected).unwrap(), "{patch}");
        }
        for patch in [r#"{"env": [{"value": "1"}]}"#, r#"{"$patch": "drop"}"#, r#"{"rules": [{"$patch": "delete"}]}"#] {
            assert!(patched(env, patch).is_err(), "{patch}");
        }
    }
}
