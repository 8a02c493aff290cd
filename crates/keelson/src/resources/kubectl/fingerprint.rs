//! `yaml_incluster`: a digest of what the cluster had for each configured field after the last write. Pure.

use std::collections::BTreeMap;

use install::sha256;
use tfplugin::{Path, Value};

use crate::Json;
use crate::manifest::content;
use crate::object::{field_path, members, secret};

/// Beside `ignore_fields`.
const NEVER_COMPARED: &str = "status metadata.finalizers metadata.initializers metadata.ownerReferences metadata.uid \
    metadata.creationTimestamp metadata.generation metadata.resourceVersion metadata.managedFields \
    metadata.annotations.kubectl.kubernetes.io/last-applied-configuration";

/// Visits each value with its name as these providers write it, such as `spec.containers.0.image`.
fn walk(name: &str, path: &Path, json: &Json, visit: &mut impl FnMut(&str, &Path, &Json)) {
    visit(name, path, json);
    let below = |step: &str| if name.is_empty() { step.to_owned() } else { format!("{name}.{step}") };
    members(json).for_each(|(key, it)| walk(&below(key), &field_path::member(path, key), it, visit));
    for (index, item) in json.as_array().into_iter().flatten().enumerate() {
        walk(&below(&index.to_string()), &path.index(index), item, visit);
    }
}

/// The places in an object that such names stand for.
pub fn paths(names: &Value, object: &Json) -> Vec<Path> {
    let mut paths = Vec::new();
    if !names.items().is_empty() {
        walk("", &Path::default(), object, &mut |name, path, _| {
            paths.extend(names.items().iter().any(|wanted| wanted.as_text() == Some(name)).then(|| path.clone()));
        });
    }
    paths
}

fn flattened(object: &Json) -> BTreeMap<String, String> {
    let mut flat = BTreeMap::new();
    walk("", &Path::default(), object, &mut |name, _, json| match json {
        Json::Null | Json::Object(_) => {}
        Json::Array(items) => drop(flat.insert(format!("{name}.#"), items.len().to_string())),
        Json::String(text) => drop(flat.insert(name.to_owned(), text.trim().to_owned())),
        scalar => drop(flat.insert(name.to_owned(), scalar.to_string())),
    });
    flat
}

/// As alekc/kubectl 2.1.3 computes it.
pub fn of(object: &Json, live: &Json, ignore_fields: &Value) -> String {
    let mut configured = object.clone();
    if secret::is_secret(&configured) {
        content::fold_string_data(&mut configured);
    }
    let mut names = flattened(&configured);
    // The cluster may have a default where the manifest has a null.
    walk("", &Path::default(), &configured, &mut |name, _, json| {
        names.extend(json.is_null().then(|| (name.to_owned(), String::new())));
    });
    names.insert("metadata.namespace".to_owned(), String::new());
    let ignored = ignore_fields.items().iter().filter_map(Value::as_str).chain(NEVER_COMPARED.split_whitespace());
    for ignored in ignored {
        names
            .retain(|name, _| name.strip_prefix(ignored).is_none_or(|rest| !rest.is_empty() && !rest.starts_with('.')));
    }
    let live = flattened(live);
    let line = |name: &String| Some(format!("{name}={}", sha256(live.get(name)?.as_bytes())));
    Vec::from_iter(names.keys().filter_map(line)).join("\n")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_finds_its_place_whatever_dots_the_keys_have() {
        let object = json!({"metadata": {"annotations": {"a.b/c": "x"}}, "spec": {"ports": [{"port": 1}]}});
        let names = Value::from_json(&json!(["metadata.annotations.a.b/c", "spec.ports.0.port", "spec.none"]));
        let found: Vec<String> = paths(&names, &object).iter().map(Path::to_string).collect();
        assert_eq!(found, [r#"metadata.annotations["a.b/c"]"#, "spec.ports[0].port"]);
    }
}
