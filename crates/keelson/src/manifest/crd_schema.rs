//! The part of a CRD's schema that tells which fields exist and what types they have, in the form that
//! [`Schema`](super::openapi::Schema) reads. It is a small part: most of a schema is descriptions.
//!
//! The CRD is one that a plan has, so any part may be unknown or malformed. Such a part allows anything.

use serde_json::json;

use crate::Json;
use crate::object::{members, secret};

const PRESERVES: &str = "x-kubernetes-preserve-unknown-fields";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";

/// `version` is an item of the CRD's `spec.versions`.
pub fn of(version: &Json) -> Json {
    outline(&version["schema"]["openAPIV3Schema"], true, false)
}

/// HCL may have made a string of a flag, or not know it yet.
fn may_be_set(flag: &Json) -> bool {
    !flag.is_null() && *flag != false && *flag != "false"
}

/// A list passes on to its items that it preserves unknown fields.
fn outline(schema: &Json, is_root: bool, list_preserves: bool) -> Json {
    if may_be_set(&schema[INT_OR_STRING]) {
        return if schema[INT_OR_STRING] == true { json!({INT_OR_STRING: true}) } else { json!({}) };
    }
    let preserves = list_preserves || may_be_set(&schema[PRESERVES]);
    let (properties, more) = (&schema["properties"], &schema["additionalProperties"]);
    match schema["type"].as_str() {
        Some("array") => json!({"type": "array", "items": outline(&schema["items"], false, preserves)}),
        Some("object") if properties.is_object() || properties.is_null() => {
            let mut fields: serde_json::Map<_, _> =
                members(properties).map(|(name, field)| (name.clone(), outline(field, false, false))).collect();
            if is_root || may_be_set(&schema["x-kubernetes-embedded-resource"]) {
                fields.extend(
                    [("apiVersion", json!({})), ("kind", json!({})), ("metadata", metadata())]
                        .map(|(name, it)| (name.into(), it)),
                );
            }
            let mut object = json!({"type": "object"});
            object["properties"] = fields.into();
            if preserves || may_be_set(more) {
                object["additionalProperties"] = outline(more, false, false);
            }
            object
        }
        Some(scalar @ ("string" | "integer" | "number" | "boolean")) => json!({"type": scalar}),
        _ => json!({}),
    }
}

/// The server has its own schema for an object's metadata, whatever the CRD says.
fn metadata() -> Json {
    let tags = json!({"type": "object", "additionalProperties": {"type": "string"}});
    let fields = secret::METADATA.iter().map(|name| (*name, json!({})));
    let fields: Json = fields.chain([("labels", tags.clone()), ("annotations", tags)]).collect();
    json!({"type": "object", "properties": fields})
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::openapi::Schema;

    #[test]
    fn only_what_the_server_would_refuse_is_a_problem() {
        let (text, not_known) = (json!({"type": "string", "description": "Long."}), "?");
        let closed = json!({"type": "object", "properties": {"a": text}});
        let spec = json!({"type": "object", "properties": {
            "depth": {"type": "integer"},
            "port": {INT_OR_STRING: true, "anyOf": [{"type": "integer"}, {"type": "string"}]},
            "free": {"type": "object", PRESERVES: "true", "properties": {"closed": closed}},
            "anything": {PRESERVES: true},
            "list": {"type": "array", "items": closed},
            "freeList": {"type": "array", PRESERVES: true, "items": closed},
            "map": {"type": "object", "additionalProperties": closed},
            "empty": {"type": "object"},
            "inner": {"type": "object", "x-kubernetes-embedded-resource": true, "properties": {"a": text}},
            "later": not_known,
            "fieldsLater": {"type": "object", "properties": not_known},
        }});
        let root = json!({"type": "object", "properties": {"metadata": {"type": "object"}, "spec": spec}});
        let schema = of(&json!({"schema": {"openAPIV3Schema": root}}));
        assert!(!schema.to_string().contains("Long."));
        let odd = json!({"b": 1});
        for (spec, expected) in [
            (json!({"depth": "3", "port": "http", "free": odd, "anything": [odd], "freeList": [odd]}), ""),
            (json!({"port": 80, "later": odd, "fieldsLater": odd, "map": {"x": {"a": 1}}, "gone": null}), ""),
            (json!({"inner": {"kind": "Pod", "metadata": {"name": "a", "labels": {"a": "b"}}}}), ""),
            (json!({"dept": 3}), "There is no field spec.dept. The nearest known one is \"depth\"."),
            (json!({"depth": "deep"}), "spec.depth must be a whole number."),
            (json!({"port": [80]}), "spec.port must be a number or a string."),
            (json!({"free": {"closed": odd}}), "There is no field spec.free.closed.b."),
            (json!({"list": [odd]}), "There is no field spec.list[0].b."),
            (json!({"map": {"x": odd}}), "There is no field spec.map.x.b."),
            (json!({"empty": odd}), "There is no field spec.empty.b."),
            (json!({"inner": {"metadata": {"lables": {}}}}), "There is no field spec.inner.metadata.lables."),
        ] {
            let object =
                json!({"apiVersion": "x.io/v1", "kind": "Sea", "metadata": {"finalizers": ["a"]}, "spec": spec});
            let problems: String = Schema::of(&schema).fit(&object).1.iter().map(ToString::to_string).collect();
            assert!(problems.starts_with(expected) && problems.is_empty() == expected.is_empty(), "{spec}: {problems}");
        }
    }
}
