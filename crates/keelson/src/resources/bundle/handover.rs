//! How objects pass between bundles without being deleted.
//!
//! Terraform tells neither half of a replacement about the other, and a bundle that adopts an object cannot reach the
//! state of the one that had it. So an object that changes hands gets an annotation, which no other object has: the id
//! of the bundle that adopted it, or [`VACANT`] between the two halves of a replacement.

use std::sync::{Mutex, PoisonError};

use serde_json::json;
use tfplugin::Result;

use super::documents::Documents;
use super::inventory::{Held, Inventory};
use crate::Json;
use crate::live::apply::Objects;
use crate::live::{Edit, Found};

const MARK: &str = "keelson/bundle";
pub const VACANT: &str = "vacant";
/// Not the bundle's own field manager, whose next apply would remove the mark.
const MANAGER: &str = "keelson-bundle";

pub fn mark_of(live: &Json) -> Option<&str> {
    live["metadata"]["annotations"][MARK].as_str()
}

/// Whether a bundle other than `id` has adopted the object.
pub fn has_passed_on(live: &Json, id: &str) -> bool {
    mark_of(live).is_some_and(|mark| mark != id && mark != VACANT)
}

/// YAML that was exported from a cluster may carry one.
pub fn remove_mark(manifest: &mut Json) {
    if let Some(Json::Object(annotations)) = manifest.pointer_mut("/metadata/annotations") {
        annotations.remove(MARK);
    }
}

pub async fn set_mark(objects: Objects<'_>, found: &Found, mark: Option<&str>) -> Result<()> {
    let patch = json!({"metadata": {"uid": found.live["metadata"]["uid"], "annotations": {MARK: mark}}});
    let written = objects.session.edit(&found.object, None, MANAGER, |_| Ok(Edit::Patch(patch.clone()))).await;
    written.map(drop).map_err(|failure| failure.explain("annotate", &found.object))
}

/// What the destroy steps of replacements have left in this process. It says more than the mark, namely what was last
/// applied; the mark is for a create that runs only in a later apply.
#[derive(Default)]
pub struct Handover(Mutex<Vec<Held>>);

impl Handover {
    pub fn leave(&self, inventory: Inventory) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend(inventory.into_values());
    }

    pub fn claim(&self, documents: &Documents) -> Inventory {
        let mut left = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let wanted = left.extract_if(.., |held| held.among(documents).is_some());
        wanted.map(|held| (held.document.key.clone(), held)).collect()
    }
}
