//! Compares two editions of a CRD by what their objects can hold: the served versions, and the fields of each.
//!
//! The server prunes a field that the schema lacks, so an object loses it for good at its next write. Descriptions,
//! defaults and validation rules prune nothing, and count only in [`edited`].

use std::collections::BTreeSet;

use serde_json::json;

use super::{items, members};
use crate::Json;

const PRESERVES: &str = "x-kubernetes-preserve-unknown-fields";
const MOST_NAMED: usize = 20;

/// What `from` has and `to` lacks, as in `version v1beta1` or `spec.backup in v1`. A `*` stands for any key.
pub fn lost(from: &Json, to: &Json) -> Vec<String> {
    let mut lost = Vec::new();
    for old in versions(from) {
        let new = versions(to).iter().find(|new| new["name"] == old["name"]);
        let is_stored = is_true(&old["storage"]) || items(&from["status"]["storedVersions"]).contains(&old["name"]);
        if !is_served(old) && !is_stored {
            continue;
        }
        match new {
            Some(new) if is_served(new) || !is_served(old) => {
                lost.extend(lost_fields(old, new).into_iter().chain(lost_subresources(old, new)));
            }
            _ => lost.push(format!("version {}", name(old))),
        }
    }
    // With no webhook to convert them, objects are pruned by the schema of the version in which they are stored.
    let [old, new] = [from, to].map(|crd| versions(crd).iter().find(|version| is_true(&version["storage"])));
    if let (Some(old), Some(new)) = (old, new)
        && old["name"] != new["name"]
        && to["spec"]["conversion"]["strategy"] != "Webhook"
    {
        lost.extend(lost_fields(old, new).into_iter().map(|field| format!("{field}, the new storage version")));
    }
    lost
}

/// The served versions and the fields that `to` has and `from` lacks, in the words of [`lost`].
pub fn gained(from: &Json, to: &Json) -> Vec<String> {
    let in_version = |new: &Json| match versions(from).iter().find(|old| old["name"] == new["name"] && is_served(old)) {
        Some(old) => lost_fields(new, old),
        None => vec![format!("version {}", name(new))],
    };
    versions(to).iter().filter(|new| is_served(new)).flat_map(in_version).collect()
}

/// The fields that both have and say different things of, in the words of [`lost`].
#[derive(Default)]
pub struct Edited {
    /// In a type, a default or a validation rule.
    pub in_rules: Vec<String>,
    pub only_in_description: Vec<String>,
}

pub fn edited(from: &Json, to: &Json) -> Edited {
    fn walk(path: &str, version: &str, old: &Json, new: &Json, edited: &mut Edited) {
        if old == new || !old.is_object() || !new.is_object() {
            return;
        }
        let is_nested = |word: &str| ["properties", "items", "additionalProperties"].contains(&word);
        let differing: Vec<&String> =
            super::names(old, new).filter(|it| !is_nested(it) && old[it] != new[it]).collect();
        let field = format!("{} in {version}", path.strip_prefix('.').unwrap_or("the root"));
        match differing[..] {
            [] => {}
            [word] if word == "description" => edited.only_in_description.push(field),
            _ => edited.in_rules.push(field),
        }
        for (name, field) in members(&new["properties"]) {
            walk(&format!("{path}.{name}"), version, &old["properties"][name], field, edited);
        }
        for (word, step) in [("items", "[]"), ("additionalProperties", ".*")] {
            walk(&format!("{path}{step}"), version, &old[word], &new[word], edited);
        }
    }
    let mut edited = Edited::default();
    for new in versions(to) {
        if let Some(old) = versions(from).iter().find(|old| old["name"] == new["name"]) {
            walk("", name(new), schema(old), schema(new), &mut edited);
        }
    }
    edited
}

/// Whether `to` declares all the served versions and fields of `from`, and more.
pub fn extends(from: &Json, to: &Json) -> bool {
    let [old, new] = [from, to].map(|crd| {
        let mut paths = BTreeSet::new();
        for version in versions(crd).iter().filter(|version| is_served(version)) {
            declare(name(version).to_owned(), schema(version), true, &mut paths);
        }
        paths
    });
    old.len() < new.len() && old.is_subset(&new)
}

/// The result of [`lost`], short enough for a message.
pub fn in_words(lost: &[String]) -> String {
    let named = lost[..lost.len().min(MOST_NAMED)].join(", ");
    if lost.len() > MOST_NAMED { format!("{named} and {} more", lost.len() - MOST_NAMED) } else { named }
}

fn versions(crd: &Json) -> &[Json] {
    items(&crd["spec"]["versions"])
}

fn name(version: &Json) -> &str {
    version["name"].as_str().unwrap_or_default()
}

fn schema(version: &Json) -> &Json {
    &version["schema"]["openAPIV3Schema"]
}

fn is_served(version: &Json) -> bool {
    is_true(&version["served"])
}

/// HCL may have made a string of it.
fn is_true(flag: &Json) -> bool {
    *flag == true || *flag == "true"
}

/// The server keeps an object's heading whether or not the schema declares it.
fn is_heading(name: &str, schema: &Json, is_root: bool) -> bool {
    (is_root || is_true(&schema["x-kubernetes-embedded-resource"]))
        && ["apiVersion", "kind", "metadata"].contains(&name)
}

fn declare(path: String, schema: &Json, is_root: bool, paths: &mut BTreeSet<String>) {
    for (name, field) in members(&schema["properties"]).filter(|(name, _)| !is_heading(name, schema, is_root)) {
        declare(format!("{path}.{name}"), field, false, paths);
    }
    if let Some(other) = undeclared(schema) {
        paths.insert(format!("{path}.*"));
        if schema["additionalProperties"].is_object() {
            declare(format!("{path}.*"), &other, false, paths);
        }
    }
    if schema["items"].is_object() {
        declare(format!("{path}[]"), &schema["items"], false, paths);
    }
    paths.insert(path);
}

/// The schema of the keys that `properties` lacks. `None` if they are pruned.
fn undeclared(schema: &Json) -> Option<Json> {
    match &schema["additionalProperties"] {
        other @ Json::Object(_) => Some(other.clone()),
        _ if is_true(&schema[PRESERVES]) => Some(json!({PRESERVES: true})),
        other => is_true(other).then(|| json!({})),
    }
}

/// The schema of a list's items, to which the list passes on that it preserves unknown fields.
fn item(schema: &Json) -> Json {
    let mut item = if schema["items"].is_object() { schema["items"].clone() } else { json!({}) };
    if is_true(&schema[PRESERVES]) {
        item[PRESERVES] = true.into();
    }
    item
}

fn lost_fields(old: &Json, new: &Json) -> Vec<String> {
    let mut paths = Vec::new();
    compare("", schema(old), schema(new), &mut paths);
    paths.iter().map(|path| format!("{} in {}", path.trim_start_matches('.'), name(new))).collect()
}

/// Without `status` a controller cannot report, and without `scale` an autoscaler cannot work.
fn lost_subresources(old: &Json, new: &Json) -> Vec<String> {
    let is_lost =
        |it: &&str| is_served(old) && old["subresources"][it].is_object() && !new["subresources"][it].is_object();
    ["status", "scale"].into_iter().filter(is_lost).map(|it| format!("the {it} subresource in {}", name(new))).collect()
}

fn is_scalar(schema: &Json) -> bool {
    is_true(&schema["x-kubernetes-int-or-string"])
        || schema["type"].as_str().is_some_and(|name| !["object", "array"].contains(&name))
}

/// A scalar, or a list of them.
fn is_plain(schema: &Json) -> bool {
    is_scalar(schema) || schema["items"].is_object() && is_plain(&schema["items"])
}

fn compare(path: &str, old: &Json, new: &Json, lost: &mut Vec<String>) {
    if old == new || is_scalar(old) {
        return;
    }
    if old["items"].is_object() || old["type"].is_null() && new["items"].is_object() {
        return compare(&format!("{path}[]"), &item(old), &item(new), lost);
    }
    let (old_other, new_other) = (undeclared(old), undeclared(new));
    for name in super::names(&old["properties"], &new["properties"]) {
        let Some(old_field) = old["properties"].get(name).or(old_other.as_ref()) else { continue };
        match new["properties"].get(name).or(new_other.as_ref()) {
            _ if is_heading(name, new, path.is_empty()) => {}
            // To declare a plain field among free-form ones is how a CRD gains it.
            Some(new_field)
                if old["properties"].get(name).is_none() && old_field["type"].is_null() && is_plain(new_field) => {}
            Some(new_field) => compare(&format!("{path}.{name}"), old_field, new_field, lost),
            None => lost.push(format!("{path}.{name}")),
        }
    }
    match (old_other, new_other) {
        (Some(old), Some(new)) => compare(&format!("{path}.*"), &old, &new, lost),
        (Some(_), None) => lost.push(format!("{path}.*")),
        (None, _) => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Json {
        let text = text.replace("OPEN", &format!("{PRESERVES}: true")).replace("TEXT", "{type: string}");
        crate::yaml::documents_as_written(&text).unwrap().remove(0).object
    }

    #[test]
    fn fields_are_lost_where_the_server_would_prune_them() {
        let crd = |spec: &str| {
            let schema = format!("{{type: object, properties: {{spec: {{type: object, {spec}}}}}}}");
            parsed(&format!("spec: {{versions: [{{name: v1, served: true, schema: {{openAPIV3Schema: {schema}}}}}]}}"))
        };
        let list = |fields| format!("properties: {{l: {{type: array, items: {{type: object, {fields}}}}}}}");
        let map = |fields| format!("additionalProperties: {{type: object, {fields}}}");
        let (a, b, both) = ("properties: {a: TEXT}", "properties: {b: TEXT}", "properties: {a: TEXT, b: TEXT}");
        for (from, to, expected, is_extended) in [
            (a, a, "", false),
            (a, both, "", true),
            (both, a, "spec.b in v1", false),
            (a, b, "spec.a in v1", false),
            (a, "required: [a], properties: {a: {type: string, description: x, maxLength: 3}}", "", false),
            (&list(both), &list(a), "spec.l[].b in v1", false),
            (&list(a), &list(both), "", true),
            (&list(a), "properties: {l: {OPEN}}", "", false),
            (&list(a), "properties: {l: TEXT}", "spec.l[].a in v1", false),
            (&map(both), &map(a), "spec.*.b in v1", false),
            (&map(a), &map(both), "", true),
            ("additionalProperties: TEXT", a, "spec.* in v1", false),
            (a, "additionalProperties: TEXT", "", false),
            ("OPEN", both, "spec.* in v1", false),
            ("OPEN", "additionalProperties: TEXT", "spec.*.* in v1", false),
            ("properties: {a: {OPEN}}", both, "spec.a.* in v1", false),
            (both, "OPEN", "", false),
            (a, "OPEN, properties: {a: TEXT}", "", true),
            ("OPEN", "OPEN, properties: {a: TEXT}", "", true),
            ("OPEN", "OPEN, properties: {a: {type: array, items: TEXT}}", "", true),
            ("OPEN", "OPEN, properties: {a: {type: object}}", "spec.a.* in v1", true),
            ("OPEN", &format!("OPEN, {}", list(a)), "spec.l[].* in v1", true),
            (
                "properties: {a: {type: object, properties: {b: TEXT}}}",
                "OPEN, properties: {a: {type: object}}",
                "spec.a.b in v1",
                false,
            ),
            ("OPEN, properties: {kind: TEXT}", "OPEN, x-kubernetes-embedded-resource: true", "", false),
        ] {
            let (old, new) = (crd(from), crd(to));
            assert_eq!(
                (lost(&old, &new).join(", "), extends(&old, &new)),
                (expected.into(), is_extended),
                "{from} to {to}"
            );
        }
    }

    #[test]
    fn subresources_are_lost_too() {
        let crd = |subresources| {
            parsed(&format!("spec: {{versions: [{{name: v1, served: true, subresources: {subresources}}}]}}"))
        };
        let (both, status) = (crd("{status: {}, scale: {specReplicasPath: .spec.n}}"), crd("{status: {}}"));
        assert_eq!(lost(&both, &status), ["the scale subresource in v1"]);
        assert_eq!(lost(&status, &crd("null")), ["the status subresource in v1"]);
        assert!(lost(&status, &both).is_empty());
    }

    #[test]
    fn versions_are_lost_when_they_are_no_longer_served_or_stored() {
        let crd = |versions: &[(&str, &str, &str)]| {
            let version = |(name, flags, fields): &(&str, &str, &str)| {
                let properties: Json = fields.split(' ').map(|field| (field, json!({"type": "string"}))).collect();
                let schema = json!({"openAPIV3Schema": {"type": "object", "properties": properties}});
                json!({"name": name, "served": flags.contains("served"), "storage": flags.contains("storage"), "schema": schema})
            };
            json!({"spec": {"versions": versions.iter().map(version).collect::<Json>()}})
        };
        let (v1, v2, idle) = (("v1", "served storage", "a"), ("v2", "served", "a"), ("v2", "", "a"));
        for (from, to, expected, is_extended) in [
            (&[v1][..], &[v2, v1][..], "", true),
            (&[v1, v2], &[v1], "version v2", false),
            (&[v1, v2], &[v1, idle], "version v2", false),
            (&[v1, idle], &[v1], "", false),
            (&[v1, idle], &[v1, v2], "", true),
            (&[("v1", "served storage", "a kind metadata")], &[v1], "", false),
            (&[("v1", "storage", "a b"), v2], &[("v1", "storage", "a"), v2], "b in v1", false),
            (&[v1], &[("v1", "served", "a"), ("v2", "served storage", "b")], "a in v2, the new storage version", true),
        ] {
            let (old, new) = (crd(from), crd(to));
            assert_eq!(
                (lost(&old, &new).join(", "), extends(&old, &new)),
                (expected.into(), is_extended),
                "{from:?} to {to:?}"
            );
        }
    }
}
