//! `kubernetes_annotations`.

use tfplugin::{Diagnostic, Value};

use super::table::{EntriesType, How, pick, template};
use super::write::of_map;
use crate::arguments::{tables, target};
use crate::catalog::{Check, checks, string_map};
use crate::object::keyed_path::KeyedPath;

pub const ANNOTATIONS: EntriesType = EntriesType {
    name: "kubernetes_annotations",
    description: "Manages some annotations of an object that already exists, or of its pod template, and leaves the \
                  others alone.",
    attribute: "annotations",
    fields: || {
        let map = |name| string_map(name).check(Check::Keys(checks::annotation_key));
        let own = vec![
            map("annotations").describe("The annotations to set on the object, which a destroy removes."),
            map("template_annotations")
                .describe("The annotations to set on a workload's pod template, where a change restarts the pods."),
            tables::id(target::ID),
        ];
        [target::fields(), own].concat()
    },
    validate: |call, config| {
        if config.get("annotations").is_null() && config.get("template_annotations").is_null() {
            call.report(Diagnostic::error("No annotations").detail("Set annotations, template_annotations or both."));
        }
    },
    read: |state, ours, live| paths(state).iter().map(|(name, path)| (*name, pick(&ours[name], path, live))).collect(),
    write: How::Entries(|state, ours| paths(state).iter().flat_map(|(name, path)| of_map(path, &ours[name])).collect()),
    ..EntriesType::BASE
};

fn paths(state: &Value) -> [(&'static str, KeyedPath); 2] {
    [
        ("annotations", KeyedPath::at("metadata.annotations")),
        ("templateAnnotations", template(state).member("metadata").member("annotations")),
    ]
}
