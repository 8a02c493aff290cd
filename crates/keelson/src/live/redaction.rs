//! Keeps secret values out of diagnostics. The API server and its webhooks quote what they refuse.
//!
//! A search finds only the values that we know, in the spellings that we foresee. So where the server speaks of a write
//! that concerns a secret, all that it quotes goes too.

mod quotes;
mod spellings;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;

use tfplugin::{Diagnostic, Severity};

use crate::Json;
use crate::object::field_path::{self, Pattern, Patterns};
use crate::object::secret::{self, HIDDEN};
use crate::object::{items, members};

/// What one call has handled that must not leave it.
#[derive(Default)]
pub struct Secrets {
    values: BTreeSet<String>,
    /// `sensitive_fields`.
    fields: Vec<Pattern>,
    /// What the server has said of writes that concern a secret.
    remarks: BTreeSet<String>,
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

    pub(super) fn add_remark(&mut self, remark: &str) {
        self.remarks.insert(remark.trim_end_matches('.').to_owned());
    }

    pub fn redact(&self, diagnostic: Diagnostic) -> Diagnostic {
        // An error's summary is our own words and names; a warning's may be the server's.
        let summary =
            if diagnostic.severity == Severity::Error { diagnostic.summary } else { self.scrub(&diagnostic.summary) };
        Diagnostic { summary, detail: self.scrub(&diagnostic.detail), ..diagnostic }
    }

    fn scrub(&self, text: &str) -> String {
        let mut hidden = self.search(text);
        // A value that is not escaped can make the quotation marks pair up wrongly, so they are read with and without it.
        let mut blanked = text.as_bytes().to_vec();
        hidden.iter().filter(|hit| hit.len() > 1).for_each(|hit| blanked[hit.clone()].fill(b'x'));
        for (start, remark) in self.remarks.iter().flat_map(|remark| text.match_indices(remark.as_str())) {
            let (as_said, without_hits) = (remark.as_bytes(), &blanked[start..start + remark.len()]);
            let closed = quotes::values(as_said).into_iter().filter(|quote| quote.end < remark.len());
            hidden.extend(closed.chain(quotes::values(without_hits)).map(|it| start + it.start..start + it.end));
        }
        let dumps = quotes::dumps(text.as_bytes()).into_iter().map(|dump| (dump, "(omitted)"));
        replace(text, hidden.into_iter().map(|range| (range, HIDDEN)).chain(dumps).collect())
    }

    fn search(&self, text: &str) -> Vec<Range<usize>> {
        self.values.iter().flat_map(|value| spellings::find(value, text)).collect()
    }
}

/// Ranges that overlap or touch become one.
fn replace(text: &str, mut ranges: Vec<(Range<usize>, &str)>) -> String {
    ranges.retain(|(range, _)| !range.is_empty());
    ranges.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
    let (mut replaced, mut copied) = (Vec::new(), None);
    for (range, word) in ranges {
        if copied.is_none_or(|copied| range.start > copied) {
            replaced.extend([&text.as_bytes()[copied.unwrap_or(0)..range.start], word.as_bytes()].concat());
        }
        copied = copied.max(Some(range.end));
    }
    replaced.extend(&text.as_bytes()[copied.unwrap_or(0)..]);
    String::from_utf8_lossy(&replaced).into_owned()
}
