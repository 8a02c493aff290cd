//! Which settings the configuration held at the last write.
//!
//! Only that tells a removed setting from a value that the server or someone else chose. Each is stored under
//! an address such as `spec.template.spec.container[app].resources`, whose spelling is a promise.

use std::borrow::Cow;
use std::collections::BTreeSet;

use tfplugin::Value;

use super::generate::jsonencode_respelling;
use super::meaning::{is_empty, is_zero, items};
use crate::catalog::{Destination, Field, Source};
use crate::ownership::tags::is_internal;

pub type Configured = BTreeSet<String>;

impl Field {
    /// Whether the configuration leaves this field to its default or to others. Modules pass empty values for that.
    pub fn is_silent(&self, wanted: &Value) -> bool {
        match self.source {
            _ if self.as_block().is_some() => !wanted.is_unknown() && items(wanted).is_empty(),
            Source::Computed if self.is_blank(wanted) => true,
            Source::Computed => is_empty(wanted) || wanted.as_int() == Some(0) && !self.absent_is_distinct,
            Source::Shared => is_empty(wanted),
            _ => wanted.is_null(),
        }
    }

    /// Whether this is a zero that the API tells from absence, and that the incumbent may have sent unasked.
    pub fn is_bare_zero(&self, value: &Value) -> bool {
        self.absent_is_distinct && self.default.is_null() && is_zero(value)
    }

    /// The labels or annotations in a value whose keys are Kubernetes' own.
    pub fn internal_tags<'a>(&self, value: &'a Value) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
        let entries = value.as_map().filter(|_| self.tags.is_some()).into_iter().flatten();
        entries.filter(|(key, entry)| is_internal(key) && !entry.is_null())
    }

    /// The configured blocks, in the form that state has them.
    pub fn wanted_items<'a>(&self, wanted: &'a Value) -> Cow<'a, [Value]> {
        match self.as_block().and_then(|block| block.reshape) {
            Some(reshape) => reshape(items(wanted)).into(),
            None => items(wanted).into(),
        }
    }

    /// What an item adds to its list's address.
    pub fn item_address(&self, item: &Value, index: usize) -> String {
        match self.as_block().is_some_and(|block| block.repeated) {
            true => format!("[{}].", self.key(item).known().unwrap_or_else(|| index.to_string())),
            false => ".".to_owned(),
        }
    }
}

pub fn in_config(fields: &[Field], config: &Value) -> Configured {
    let mut found = Configured::new();
    let counts = |field: &Field, value: &Value| {
        matches!(field.source, Source::Computed | Source::Shared) || field.is_bare_zero(value)
    };
    collect(fields, config, "", &counts, &mut found);
    found
}

/// What can be told from the incumbent's state. It has no shared fields: it would have removed one that was not
/// configured.
pub fn in_foreign_state(fields: &[Field], state: &Value) -> Configured {
    let mut found = Configured::new();
    collect(fields, state, "", &|field, value| field.source == Source::Shared && !field.is_unset(value), &mut found);
    found
}

fn collect(
    fields: &[Field],
    object: &Value,
    prefix: &str,
    counts: &dyn Fn(&Field, &Value) -> bool,
    found: &mut Configured,
) {
    for field in fields.iter().filter(|field| field.destination == Destination::Object && !field.kept) {
        let value = object.get(field.name);
        if field.is_silent(value) {
            continue;
        }
        if counts(field, value) || jsonencode_respelling(value).is_some() {
            found.insert(format!("{prefix}{}", field.name));
        }
        found.extend(field.internal_tags(value).map(|(key, _)| format!("{prefix}{}[{key}]", field.name)));
        for (index, item) in field.wanted_items(value).iter().enumerate().filter(|_| field.as_block().is_some()) {
            collect(
                field.fields(),
                item,
                &format!("{prefix}{}{}", field.name, field.item_address(item, index)),
                counts,
                found,
            );
        }
    }
}
