//! The label and the two annotations that Helm puts on a release's objects. Charts look them up to recognise their own.
//!
//! As under Helm, hooks and the objects from `crds/` get none.

use std::sync::Arc;

use serde_json::json;
use tfplugin::Value;

use super::annotations::{self, HOLDERS};
use super::documents::{Document, Documents};
use super::owners::BundleOwners;
use crate::Json;
use crate::object::{members, put};
use crate::ownership::Owners;

const RELEASE_NAME: &str = "meta.helm.sh/release-name";

/// By the member of `metadata` and the key.
pub fn of(chart: &Value) -> Json {
    json!({
        "labels": {"app.kubernetes.io/managed-by": "Helm"},
        "annotations": {
            RELEASE_NAME: chart.get("name").as_str(),
            "meta.helm.sh/release-namespace": chart.get("namespace").as_str(),
        },
    })
}

/// They win over what the object has.
pub fn put_on(object: &mut Json, marks: &Json) {
    for (member, entries) in members(marks) {
        members(entries).for_each(|(key, value)| put(object, &["metadata", member, key], value.clone()));
    }
}

/// Whether an object says that it is this release's.
pub fn are_on(live: &Json, chart: &Value) -> bool {
    members(&of(chart)["annotations"]).all(|(key, value)| live["metadata"]["annotations"][key] == *value)
}

/// Likewise, given the release's `namespace/name`.
pub fn are_of(live: &Json, release: &str) -> bool {
    let chart =
        |(namespace, name): (&str, &str)| Value::object([("namespace", namespace.into()), ("name", name.into())]);
    release.split_once('/').is_some_and(|parts| are_on(live, &chart(parts)))
}

/// The id of the `kubernetes_chart` that created the object for this release. A bundle that has adopted it writes its id
/// under another field manager than Helm's annotations have.
pub fn id_of_creator(live: &Json, chart: &Value) -> Option<String> {
    let owners = Owners::of(live).listed("metadata").listed("annotations");
    let is_by_chart =
        owners.listed(HOLDERS).managers().any(|manager| owners.listed(RELEASE_NAME).is_applied_by(manager));
    let is_of_release = annotations::get(live, RELEASE_NAME) == chart.get("name").as_str();
    BundleOwners::of(live).sole().filter(|_| is_by_chart && is_of_release).map(str::to_owned)
}

pub fn put_on_all(documents: &mut Documents, marks: &Json) {
    for document in documents.values_mut().filter(|document| !document.is_from_crds()) {
        let mut manifest = document.manifest.whole().into_owned();
        put_on(&mut manifest, marks);
        *document = Arc::new(Document::new(document.key.clone(), Arc::new(manifest.into()), document.location.clone()));
    }
}
