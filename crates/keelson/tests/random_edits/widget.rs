//! A custom kind, with what sets such kinds apart: defaults, lists of each sort, a union and free-form values.

use keelson::catalog::common::metadata;
use keelson::catalog::{Kind, Scalar, Table, block, blocks, int, scalar, string, string_map, string_set};
use serde_json::{Value as Json, json};

/// Only to make configurations from. The provider does not know it.
pub static WIDGET: Table = Table::new(&Kind {
    names: &["widget"],
    api_version: "law.example.com/v1",
    kind: "Widget",
    plural: "widgets",
    fields: || {
        let part = || vec![string("name").required(), int("size").computed(), string("note")];
        let spec = vec![
            int("level").computed(),
            string_map("settings"),
            string_set("flags"),
            blocks("part", "parts", part()),
            blocks("step", "steps", part()),
            block("source", vec![string("url"), block("file", part())]),
            scalar("values", Scalar::Embedded),
        ];
        vec![metadata(), block("spec", spec).required()]
    },
    ..Kind::BASE
});

pub fn definition() -> Json {
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer", "default": 1}));
    let part =
        json!({"type": "object", "required": ["name"], "properties": {"name": text, "size": number, "note": text}});
    let spec = json!({
        "level": number,
        "settings": {"type": "object", "additionalProperties": text},
        "flags": {"type": "array", "items": text, "x-kubernetes-list-type": "set"},
        "parts": {
            "type": "array", "items": part, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"],
        },
        "steps": {"type": "array", "items": part},
        "source": {
            "type": "object", "properties": {"url": text, "file": part},
            "not": {"required": ["url", "file"]},
        },
        "values": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
    });
    let schema = json!({"type": "object", "properties": {"spec": {"type": "object", "properties": spec}}});
    json!({
        "metadata": {"name": "widgets.law.example.com"},
        "spec": {
            "group": "law.example.com", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
    })
}
