//! What `objects` hides: the values at `sensitive_fields`, and all of a Secret but its type, its labels and its keys.

use tfplugin::{Path, Value};

use super::documents::Documents;
use super::fields::Fields;
use crate::Json;
use crate::live::Secrets;
use crate::manifest::content::PLACEHOLDER;
use crate::object::field_path::{self, Pattern, Patterns};
use crate::object::secret::{self, HIDDEN};
use crate::object::{for_each_leaf, gaps, members};

/// The content `shown`, where each hidden value says only whether it is that of `asked`, the content of `manifest`.
pub fn masked(manifest: &Json, asked: &Json, shown: &Json, sensitive: &[Pattern]) -> Json {
    let word = |is_as_asked| Json::from(if is_as_asked { HIDDEN } else { PLACEHOLDER });
    // An index in a path is one in the YAML.
    let shown = &gaps::keep_places(shown, asked);
    let mut masked = shown.clone();
    for Path(steps) in Patterns::new(sensitive).find(shown) {
        // State may have to find the object by this line.
        let part =
            field_path::get_mut(&mut masked, &steps).filter(|_| field_path::name(&steps[0]) != Some("apiVersion"));
        let Some(part) = part else { continue };
        for_each_leaf(part, field_path::get(asked, &steps), &|leaf, asked| {
            if !gaps::is_note(leaf) {
                *leaf = word(leaf == asked);
            }
        });
    }
    if secret::resembles(manifest) {
        let metadata = members(&shown["metadata"]).filter(|(name, _)| *name != "labels");
        let metadata = metadata.flat_map(|(name, it)| secret::entries(Path::attribute("metadata").field(name), it));
        // Only the manifest has the nulls that betray a slip.
        for Path(steps) in metadata.chain(secret::places(shown)).chain(secret::places(manifest)) {
            if let Some(value) = field_path::get_mut(&mut masked, &steps) {
                *value = word(field_path::get(shown, &steps) == field_path::get(asked, &steps));
            }
        }
    }
    gaps::without(masked)
}

/// Format 1 showed more of a Secret. Without this, a plan with no refresh would print those lines as it hid them.
pub fn stored_lines(state: &mut Value, documents: &Documents) {
    let Value::Map(attributes) = state else { return };
    let Some(Value::Map(objects)) = attributes.get_mut("objects") else { return };
    for (key, document) in documents.iter().filter(|(_, document)| secret::resembles(document.manifest.outline())) {
        let Some(Value::Map(lines)) = objects.get_mut(&key.to_string()) else { continue };
        for (path, text) in lines.iter_mut().filter(|(_, text)| text.as_str() != Some(PLACEHOLDER)) {
            if document.fields().get(path).is_some_and(|shown| shown == HIDDEN) {
                *text = HIDDEN.into();
            }
        }
    }
}

/// The lines `shown`, where each that holds one of the texts, or should, says only whether it is as `asked`.
pub fn without_texts(asked: &Fields, mut shown: Fields, texts: &Secrets) -> Fields {
    for (path, line) in shown.iter_mut().filter(|(path, _)| *path != "apiVersion") {
        let asked = asked.get(path);
        if texts.show_in(line) || asked.is_some_and(|asked| asked != line && texts.show_in(asked)) {
            *line = if asked == Some(line) { HIDDEN } else { PLACEHOLDER }.to_owned();
        }
    }
    shown
}
