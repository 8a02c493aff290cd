//! What `objects` hides: the values at `sensitive_fields`, and all of a Secret but its type, its labels and its keys.

use tfplugin::Path;

use crate::Json;
use crate::manifest::content::PLACEHOLDER;
use crate::object::field_path::{self, Pattern, Patterns};
use crate::object::secret::{self, HIDDEN};
use crate::object::{for_each_leaf, list_placeholders, members};

/// The content `shown`, where each hidden value says only whether it is that of `desired`, the content of `manifest`.
pub fn masked(manifest: &Json, desired: &Json, shown: &Json, sensitive: &[Pattern]) -> Json {
    let word = |is_as_asked| Json::from(if is_as_asked { HIDDEN } else { PLACEHOLDER });
    // An index in a path is one in the YAML.
    let shown = &list_placeholders::keep_places(shown, desired);
    let mut masked = shown.clone();
    for Path(steps) in Patterns::new(sensitive).find(shown) {
        // State may have to find the object by this line.
        let part =
            field_path::get_mut(&mut masked, &steps).filter(|_| field_path::name(&steps[0]) != Some("apiVersion"));
        let Some(part) = part else { continue };
        for_each_leaf(part, field_path::get(desired, &steps), &|leaf, desired| {
            if !list_placeholders::is_note(leaf) {
                *leaf = word(leaf == desired);
            }
        });
    }
    if secret::resembles(manifest) {
        let metadata = members(&shown["metadata"]).filter(|(name, _)| *name != "labels");
        let metadata = metadata.flat_map(|(name, it)| secret::entries(Path::attribute("metadata").field(name), it));
        // Only the manifest has the nulls that betray a slip.
        for Path(steps) in metadata.chain(secret::places(shown)).chain(secret::places(manifest)) {
            if let Some(value) = field_path::get_mut(&mut masked, &steps) {
                *value = word(field_path::get(shown, &steps) == field_path::get(desired, &steps));
            }
        }
    }
    list_placeholders::without(masked)
}
