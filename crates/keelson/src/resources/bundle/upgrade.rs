//! Brings the attributes that an earlier release stored up to date, as Terraform opens the state. The same step writes
//! the lines of `objects` again when the provider's `show_values` has changed.

use tfplugin::Value;

use super::documents::{Document, Documents, Placed};
use super::fields::Fields;
use super::inventory::{self, ADDRESSES};
use super::redaction::HIDDEN;
use super::resource_type::ResourceType;
use super::sources::Contents;
use crate::manifest::content::{self, PLACEHOLDER};
use crate::object::Address;
use crate::object::key::Key;
use crate::object::secret::HIDDEN as SENSITIVE;

pub fn upgrade(state: &mut Value, resource_type: ResourceType, contents: &Contents) {
    if resource_type == ResourceType::Bundle {
        forget_hooks(state, &contents.left_out, &contents.documents);
    }
    if state.get(ADDRESSES).is_null() {
        state.set(ADDRESSES, Value::Map(Default::default()));
    }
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

/// For lines that were written under other rules than `documents` have. Without this, a plan with no refresh would print
/// them as it hid them.
pub fn rewrite_lines(state: &mut Value, documents: &Documents) {
    let is_complete = state.get("complete").as_bool() != Some(false);
    let rewritten = |(key, lines): (&String, &Value)| {
        let mut stored = inventory::fields_in(lines);
        let document = Key::parse(key).and_then(|key| documents.get(&key));
        let mut lines = document.map(|document| lines_for(document, &stored, is_complete)).unwrap_or_default();
        // These are about the object and not of it, or serve to find it.
        stored.retain(|path, _| path.starts_with('(') || path == "apiVersion");
        lines.append(&mut stored);
        (key.clone(), inventory::lines(lines))
    };
    let objects = state.get("objects").as_map().into_iter().flatten().map(rewritten).collect();
    state.set("objects", Value::Map(objects));
}

/// A stored line that is no spelling of the document's value is drift, or is from before a write that failed.
fn lines_for(document: &Document, stored: &Fields, is_complete: bool) -> Fields {
    let desired = content::of(&document.manifest.whole());
    let (content, mut lines) = (document.content(&desired, &desired), Fields::new());
    for (path, leaf) in content.leaves() {
        let text = leaf.text();
        let Some(stored) = stored.get(&path) else {
            lines.extend(is_complete.then_some((path, text)));
            continue;
        };
        let is_a_stand_in = [HIDDEN, SENSITIVE, "(digest "].iter().any(|word| stored.contains(word));
        let is_number_or_flag = stored.parse::<f64>().is_ok() || stored.parse::<bool>().is_ok();
        let may_be_printed = leaf.is_printed_whole()
            && if leaf.value.is_string() { leaf.printable.allows(stored) } else { is_number_or_flag };
        let line = if stored.starts_with(PLACEHOLDER) {
            PLACEHOLDER.to_owned()
        } else if is_a_stand_in
            || leaf.is_long()
            || text.contains(SENSITIVE)
            || *stored == leaf.raw_text()
            || *stored == text
        {
            text
        } else if may_be_printed {
            stored.clone()
        } else {
            PLACEHOLDER.to_owned()
        };
        lines.insert(path, line);
    }
    lines
}
