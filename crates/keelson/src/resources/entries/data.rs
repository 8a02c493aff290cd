//! `kubernetes_config_map_v1_data` and `kubernetes_secret_v1_data`.

use serde_json::json;

use super::table::{EntriesType, How, pick};
use super::write::of_map;
use crate::arguments::tables::{self, api_resource, namespace, text};
use crate::arguments::target;
use crate::catalog::{Field, Scalar, Shape, field};
use crate::object::keyed_path::KeyedPath;

pub const CONFIG_MAP: EntriesType = EntriesType {
    name: "kubernetes_config_map_v1_data",
    description: "Manages some keys of a ConfigMap that already exists, and leaves its other keys alone.",
    kind: Some(|| api_resource("v1", "ConfigMap", "configmaps", true)),
    attribute: "data",
    fields: || fields(Scalar::String, "The keys to set, which a destroy removes."),
    id: |state| format!("{}/{}", namespace(state), text(state, "metadata.name").unwrap_or_default()),
    id_from: &["metadata"],
    read: |_, ours, live| json!({"data": pick(&ours["data"], &KeyedPath::at("data"), live)}),
    write: How::Entries(|_, ours| of_map(&KeyedPath::at("data"), &ours["data"])),
    ..EntriesType::BASE
};

/// Its `data` is not sensitive in hashicorp/kubernetes, and an output that uses it would break if it became so.
pub const SECRET: EntriesType = EntriesType {
    name: "kubernetes_secret_v1_data",
    description: "Manages some keys of a Secret that already exists, and leaves its other keys alone.",
    kind: Some(|| api_resource("v1", "Secret", "secrets", true)),
    fields: || {
        fields(
            Scalar::Encoded,
            "The keys to set, in plain text, which plans print unless you wrap them in `sensitive()`.",
        )
    },
    ..CONFIG_MAP
};

fn fields(value: Scalar, description: &'static str) -> Vec<Field> {
    let namespace = "The object's namespace, by default `default`; a change forces replacement.";
    vec![
        target::metadata().with("namespace", |field| field.default("default").describe(namespace)),
        field("data", Shape::Map(value)).required().describe(description),
        tables::id("`NAMESPACE/NAME`."),
    ]
}
