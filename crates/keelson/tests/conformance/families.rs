//! The table: each way in which a configuration can manage an object.

use serde_json::Value;

use super::samples::Sample;

pub struct Family {
    /// The label of its resource, and the name of its object.
    pub name: &'static str,
    pub role: Role,
    /// The resource's type and body. `None` if the family cannot manage this kind.
    pub resource: fn(&Sample, metadata: &Value) -> Option<(&'static str, String)>,
    /// Whether a resource with these attributes answers for an object.
    pub tracks: fn(attributes: &Value) -> bool,
    /// The promises of `Trial::assert_each` that it breaks, and why. The test fails once it keeps one.
    pub exceptions: &'static [(&'static str, &'static str)],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Creates and deletes its object.
    Owner,
    /// Edits part of an object that someone else made.
    Patcher,
}

const OWNER: Family = Family { name: "", role: Role::Owner, resource: |_, _| None, tracks: |_| true, exceptions: &[] };
const PATCHER: Family = Family { role: Role::Patcher, ..OWNER };

pub const FAMILIES: &[Family] = &[
    Family {
        name: "typed",
        resource: |sample, metadata| Some(with_metadata(sample.typed, metadata)),
        exceptions: &[("a killed update's label goes", "nothing tells it from a label that another stack has set")],
        ..OWNER
    },
    Family {
        name: "manifest",
        resource: |sample, metadata| Some(("kubernetes_manifest", format!("manifest = {}", sample.whole(metadata)))),
        ..OWNER
    },
    Family {
        name: "bundle",
        resource: |sample, metadata| {
            Some(("kubernetes_bundle", format!("yaml = yamlencode({})", sample.whole(metadata))))
        },
        tracks: has_objects,
        ..OWNER
    },
    Family {
        name: "chart",
        resource: |sample, metadata| {
            let chart = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/chart");
            let values = format!("[yamlencode({{ object = {} }})]", sample.whole(metadata));
            let release = format!("name = {}\nnamespace = var.namespace\nchart = {chart:?}", metadata["name"]);
            Some(("kubernetes_chart", format!("{release}\nwait = false\nvalues = {values}")))
        },
        tracks: has_objects,
        exceptions: &[(
            "the plan is a create",
            "it is an update, which installs the rendering in state with its passwords",
        )],
        ..OWNER
    },
    Family {
        name: "patch",
        resource: |sample, metadata| {
            let (api_version, kind, patch) = (sample.api_version, sample.kind, sample.part());
            let body = format!("api_version = {api_version:?}\nkind = {kind:?}\npatch = {patch}");
            Some(with_metadata(("kubernetes_patch", &body), metadata))
        },
        ..PATCHER
    },
    Family { name: "entries", resource: |sample, metadata| Some(with_metadata(sample.entries?, metadata)), ..PATCHER },
];

fn has_objects(attributes: &Value) -> bool {
    attributes["objects"].as_object().is_some_and(|objects| !objects.is_empty())
}

/// A body that opens with `metadata {` gets the name in that block.
fn with_metadata((type_name, body): (&'static str, &str), metadata: &Value) -> (&'static str, String) {
    let lines: String = metadata.as_object().unwrap().iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
    match body.trim_start().strip_prefix("metadata {") {
        Some(rest) => (type_name, format!("metadata {{\n{lines}{rest}")),
        None => (type_name, format!("metadata {{\n{lines}}}\n{body}")),
    }
}
