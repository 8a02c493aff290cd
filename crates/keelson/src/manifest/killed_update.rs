//! How a `kubernetes_manifest` finds the fields that a killed update has added. Pure.
//!
//! Each stored write gives state a new id. An update that adds fields names them in an annotation, with the id of the
//! state that it started from. As long as state still has that id, the update has not been stored.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::added_fields::AddedFields;
use super::content;
use super::view::View;
use crate::Json;
use crate::object::{put, remove};
use crate::ownership::tags::ADDED_FIELDS;

/// The annotation's value. Its JSON form must stay readable.
#[derive(Serialize, Deserialize)]
struct Annotation {
    state: String,
    fields: AddedFields,
}

pub fn new_state_id() -> String {
    format!("{:016x}", fastrand::u64(..))
}

/// For an update between two contents. `None` if it adds nothing, or too much to name.
pub fn annotation(state_id: &str, before: &Json, after: &Json) -> Option<String> {
    let fields = AddedFields::between(before, after, &Json::Null);
    let is_needed = !fields.is_empty() && fields.fits_in_an_annotation();
    is_needed.then(|| json!(Annotation { state: state_id.to_owned(), fields }).to_string())
}

/// With `None`, removes the annotation of an earlier update.
pub fn annotate(object: &mut Json, annotation: Option<&str>) {
    if let Some(text) = annotation {
        put(object, &["metadata", "annotations", ADDED_FIELDS], text.into());
    } else if let Some(annotations) = object.pointer_mut("/metadata/annotations") {
        remove(annotations, ADDED_FIELDS);
    }
}

/// The fields that an update of this very state has added to `live`, and that the stored manifest lacks.
pub fn unrecorded_fields(view: View<'_>, manifest: &Json, live: &Json) -> AddedFields {
    let text = live["metadata"]["annotations"][ADDED_FIELDS].as_str().unwrap_or_default();
    let Ok(Annotation { state, fields }) = serde_json::from_str(text) else { return AddedFields::default() };
    if view.private_state.state_id != Some(state) {
        return AddedFields::default();
    }
    let stored = content::of(manifest);
    let mut applied = stored.clone();
    fields.copy_into(&mut applied, live, &|manager| view.is_own(manager));
    AddedFields::between(&stored, &applied, &Json::Null)
}
