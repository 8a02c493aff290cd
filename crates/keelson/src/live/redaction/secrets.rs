//! The values that no message shows, whatever `show_values` says: those of Secrets, of write-only arguments, of
//! `set_sensitive` and of `sensitive_fields`.

use std::collections::BTreeSet;
use std::ops::Range;

use tfplugin::Diagnostic;

use super::masks::{self, Mask, Masks};
use super::{quotes, spellings};
use crate::Json;
use crate::object::field_path::{self, Pattern, Patterns};
use crate::object::{items, members, secret};

#[derive(Default)]
pub struct Secrets {
    values: BTreeSet<String>,
    /// `sensitive_fields`.
    fields: Vec<Pattern>,
}

impl Secrets {
    /// From now on, these fields are secret in any object.
    pub fn add_fields(&mut self, fields: &[Pattern]) {
        let new: Vec<Pattern> = fields.iter().filter(|field| !self.fields.contains(field)).cloned().collect();
        self.fields.extend(new);
    }

    /// Adds the secret values of an object, if it has any.
    pub fn add_object(&mut self, object: &Json) {
        self.add_written(object, object);
    }

    /// Adds the secret values in a patch for this object.
    pub fn add_written(&mut self, object: &Json, patch: &Json) {
        let mut places = Patterns::new(&self.fields).find(patch);
        if secret::resembles(object) {
            let own = secret::places(patch);
            let keys = own.iter().filter_map(|place| field_path::name(place.0.last()?));
            self.values.extend(keys.filter(|key| secret::is_run_on(key)).map(str::to_owned));
            places.extend(own);
            let applied = patch["metadata"]["annotations"][secret::LAST_APPLIED].as_str();
            if let Some(applied) = applied.and_then(|text| cluster::json::parse::<Json>(text.as_bytes())) {
                secret::members(object).iter().for_each(|&member| self.add(&applied[member]));
            }
        }
        places.iter().for_each(|place| self.add(field_path::get(patch, &place.0)));
    }

    pub fn extend(&mut self, other: Secrets) {
        self.add_fields(&other.fields);
        self.values.extend(other.values);
    }

    /// Adds every string and number in a value.
    pub fn add(&mut self, value: &Json) {
        match value {
            Json::Object(members) => members.values().for_each(|member| self.add(member)),
            Json::Array(items) => items.iter().for_each(|item| self.add(item)),
            Json::String(text) if !text.trim().is_empty() => _ = self.values.insert(text.clone()),
            Json::Number(number) => _ = self.values.insert(number.to_string()),
            _ => {}
        }
    }

    /// Whether an object or a patch is a Secret, or has a secret value.
    pub(super) fn are_in(&self, object: &Json) -> bool {
        secret::resembles(object) || !self.values.is_empty() && self.has_value_in(object)
    }

    fn has_value_in(&self, json: &Json) -> bool {
        match json {
            Json::String(text) => self.values.contains(text),
            Json::Number(number) => self.values.contains(&number.to_string()),
            _ => items(json).iter().chain(members(json).map(|(_, it)| it)).any(|part| self.has_value_in(part)),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Whether a text has one of the values, in any spelling.
    pub fn show_in(&self, text: &str) -> bool {
        !self.search(text).is_empty()
    }

    pub(super) fn has(&self, value: &str) -> bool {
        self.values.contains(value)
    }

    pub fn redact(&self, diagnostic: Diagnostic) -> Diagnostic {
        masks::rewrite(diagnostic, |text| masks::apply(text, self.masks(text)))
    }

    pub(super) fn masks(&self, text: &str) -> Masks {
        let dumps = quotes::dumps(text.as_bytes()).into_iter().map(|dump| (dump, Mask::Omitted));
        self.search(text).into_iter().map(|hit| (hit, Mask::Sensitive)).chain(dumps).collect()
    }

    pub(super) fn search(&self, text: &str) -> Vec<Range<usize>> {
        self.values.iter().flat_map(|value| spellings::find(value, text)).collect()
    }
}
