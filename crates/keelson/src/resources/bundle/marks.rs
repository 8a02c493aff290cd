//! The label and the two annotations that Helm puts on a release's objects. Charts look them up to recognise their own.
//!
//! As under Helm, hooks and the objects from `crds/` get none.

use std::sync::Arc;

use serde_json::json;
use tfplugin::Value;

use super::documents::{Document, Documents};
use crate::Json;
use crate::object::{members, put};

/// By the member of `metadata` and the key.
pub fn of(chart: &Value) -> Json {
    json!({
        "labels": {"app.kubernetes.io/managed-by": "Helm"},
        "annotations": {
            "meta.helm.sh/release-name": chart.get("name").as_str(),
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

pub fn put_on_all(documents: &mut Documents, marks: &Json) {
    for document in documents.values_mut().filter(|document| !document.is_from_crds()) {
        let mut manifest = document.manifest.whole().into_owned();
        put_on(&mut manifest, marks);
        *document = Arc::new(Document::new(document.key.clone(), Arc::new(manifest.into()), document.place.clone()));
    }
}
