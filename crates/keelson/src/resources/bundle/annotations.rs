//! The annotations that bundles and charts keep on their objects. They outlive a provider that is killed, and state
//! does not.

use crate::Json;
use crate::object::put;
pub use crate::ownership::tags::BUNDLE_ANNOTATIONS as HOLDERS;

/// See [`super::first_install`].
pub const INSTALLING: &str = "keelson/bundle-installing";
/// See [`super::added_objects`].
pub const ADDED_OBJECTS: &str = "keelson/bundle-added-objects";
/// See [`super::added_fields`].
pub const ADDED_FIELDS: &str = "keelson/bundle-added-fields";

/// Patches them. It is not the bundle's own field manager, whose next apply would remove them.
pub const MANAGER: &str = "keelson-bundle";

pub fn get<'a>(object: &'a Json, key: &str) -> Option<&'a str> {
    object["metadata"]["annotations"][key].as_str()
}

pub fn set(manifest: &mut Json, key: &str, text: &str) {
    put(manifest, &["metadata", "annotations", key], text.into());
}

/// YAML that was exported from a cluster may carry them.
pub fn remove_all(manifest: &mut Json) {
    if let Some(Json::Object(annotations)) = manifest.pointer_mut("/metadata/annotations") {
        annotations.retain(|key, _| ![HOLDERS, INSTALLING, ADDED_OBJECTS, ADDED_FIELDS].contains(&key.as_str()));
    }
}

pub fn random_id() -> String {
    format!("{:016x}", fastrand::u64(..))
}
