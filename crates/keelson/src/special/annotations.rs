//! `kubernetes_annotations`.

use tfplugin::{Diagnostic, Value};

use super::entries::of_map;
use super::patcher::{How, Patcher, pick, template};
use super::place::Place;
use super::{tables, target};
use crate::catalog::{Check, checks, string_map};

pub const ANNOTATIONS: Patcher = Patcher {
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
    read: |state, ours, live| {
        places(state).iter().map(|(name, place)| (*name, pick(&ours[name], place, live))).collect()
    },
    write: How::Entries(|state, ours| {
        places(state).iter().flat_map(|(name, place)| of_map(place, &ours[name])).collect()
    }),
    ..Patcher::BASE
};

fn places(state: &Value) -> [(&'static str, Place); 2] {
    [
        ("annotations", Place::at("metadata.annotations")),
        ("templateAnnotations", template(state).member("metadata").member("annotations")),
    ]
}
