//! Brings the attributes that an earlier release stored up to date, as Terraform opens the state.

use tfplugin::Value;

use super::documents::{Documents, Placed};
use super::resource_type::ResourceType;
use super::review;
use crate::manifest::content::PLACEHOLDER;
use crate::object::Address;
use crate::object::key::Key;
use crate::object::secret::{self, HIDDEN};

pub fn upgrade(state: &mut Value, resource_type: ResourceType, documents: &Documents, hooks: &[Placed]) {
    if resource_type == ResourceType::Bundle {
        forget_hooks(state, hooks, documents);
    }
    // Always, so that a release which picks other lines plans no change.
    state.set(review::NAME, review::of(documents));
    hide_secret_lines(state, documents);
}

/// The first release applied every hook. Nobody has taken those out of the YAML, so they must not be pruned.
fn forget_hooks(state: &mut Value, hooks: &[Placed], documents: &Documents) {
    let Some(mut objects) = state.get("objects").as_map().filter(|_| !hooks.is_empty()).cloned() else { return };
    let is_a_hook = |key: Key| {
        !documents.contains_key(&key)
            && hooks.iter().any(|(hook, _)| key.is_same_object(&Key::of(&Address::of(hook.outline())), false))
    };
    objects.retain(|key, _| !Key::parse(key).is_some_and(is_a_hook));
    state.set("objects", Value::Map(objects));
}

/// Format 1 showed more of a Secret. Without this, a plan with no refresh would print those lines as it hid them.
fn hide_secret_lines(state: &mut Value, documents: &Documents) {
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
