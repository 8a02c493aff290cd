//! The configuration that a person would write for a state: what someone chose, and nothing that would come anyway.

use tfplugin::Value;

use super::meaning::{is_empty, items};
use crate::catalog::{Block, Destination, Field, Pick, Seen, Source};

pub fn config(fields: &[Field], state: &Value) -> Value {
    object(fields, state, state)
}

fn object(fields: &[Field], block: &Value, resource: &Value) -> Value {
    let shown = |field: &Field| if field.sensitive { Value::Null } else { setting(field, block, resource) };
    Value::object(fields.iter().map(|field| (field.name, shown(field))))
}

fn setting(field: &Field, block: &Value, resource: &Value) -> Value {
    let value = block.get(field.name);
    let is_left_out = field.source == Source::ReadOnly
        || field.destination != Destination::Object && field.source == Source::Computed
        || field.is_picked(&Seen { value, block, resource });
    match field.as_block() {
        _ if is_left_out => Value::Null,
        Some(inner) => blocks(field, inner, value, resource),
        None if field.is_always_written() => value.clone(),
        None if field.is_unset(value) || *value == field.default => Value::Null,
        None => value.clone(),
    }
}

/// Whether the field has a value in this block that it would not get if it were left out.
pub fn is_chosen(field: &Field, block: &Value, resource: &Value) -> bool {
    !is_empty(&setting(field, block, resource))
}

fn blocks(field: &Field, block: &Block, value: &Value, resource: &Value) -> Value {
    let mut written: Vec<Value> = items(value).iter().map(|item| object(&block.fields, item, resource)).collect();
    // Elsewhere an empty block says something, as `empty_dir {}` does.
    let comes_anyway = matches!(field.source, Source::Computed | Source::Shared) || block.empty_is_absent;
    if comes_anyway && !block.repeated && block.min_items == 0 {
        written.retain(|item| !is_blank(&block.fields, item));
    }
    block.pack(written)
}

fn is_blank(fields: &[Field], item: &Value) -> bool {
    fields.iter().all(|field| match field.as_block() {
        Some(_) => items(item.get(field.name)).is_empty(),
        None => is_empty(item.get(field.name)),
    })
}

impl Field {
    pub fn is_always_written(&self) -> bool {
        self.source == Source::Required || matches!(self.pick, Some(Pick::Never))
    }

    /// Whether the cluster would choose this value again, or one as good.
    pub fn is_picked(&self, seen: &Seen<'_>) -> bool {
        match &self.pick {
            None | Some(Pick::Never) => false,
            Some(Pick::Value(usual)) => seen.value == usual,
            Some(Pick::If(rule)) => rule(seen),
            Some(Pick::From(_)) => self.source != Source::Required && self.is_as_derived(seen),
        }
    }

    /// What the server derives for it, if it does.
    pub fn derivation(&self, seen: &Seen<'_>) -> Option<Value> {
        if let Some(Pick::From(rule)) = self.pick { Some(rule(seen)) } else { None }
    }

    pub fn is_as_derived(&self, seen: &Seen<'_>) -> bool {
        self.derivation(seen).is_some_and(|derived| self.respell(&derived, seen.value) == *seen.value)
    }
}

/// The state without its secret values. `terraform query -json` prints all that it is given.
pub fn without_secrets(fields: &[Field], mut state: Value) -> Value {
    fields.iter().filter(|field| field.sensitive).for_each(|field| state.set(field.name, Value::Null));
    state
}

/// What `jsonencode` makes of a string that holds a JSON object or array in some other spelling. The CLIs write such a
/// string into generated configuration as a call of that function.
pub fn jsonencode_respelling(value: &Value) -> Option<Value> {
    let text = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[']))?;
    let compact = cluster::json::parse::<crate::Json>(text.as_bytes())?.to_string();
    let escape = |text: String, c: char| text.replace(c, &format!("\\u{:04x}", u32::from(c)));
    let encoded = ['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(compact, escape);
    (encoded != text).then(|| encoded.into())
}
