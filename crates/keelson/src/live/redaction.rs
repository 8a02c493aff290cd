//! Keeps secret values and free text out of diagnostics. The API server and its webhooks quote what they refuse.
//!
//! A search finds only the values that we know, in the spellings that we foresee. So all that the server quotes of a
//! write goes too, unless the object has it where a plan may always print it.

mod masks;
mod quotes;
mod remarks;
mod secrets;
mod spellings;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tfplugin::{Call, Diagnostic};

use self::masks::{Mask, Masks};
use self::remarks::Contents;
pub use self::secrets::Secrets;
use crate::Json;
use crate::object::free_text;

const HOW_TO_SEE: &str =
    "To see hidden text, set show_values = true on the provider, or on a manifest, a bundle or a chart.";

/// What one call has handled that must not leave it.
#[derive(Default)]
pub struct Redaction(Mutex<Notes>);

#[derive(Default)]
struct Notes {
    secrets: Secrets,
    /// What others have said of our objects, with the parts to hide.
    remarks: BTreeMap<String, Masks>,
    /// `None` until the resource or the provider has said.
    shows_values: Option<bool>,
}

impl Redaction {
    /// From here on, all that the call has to say is redacted as it leaves.
    pub fn of(call: &Call) -> Arc<Redaction> {
        call.extension(|| {
            let redaction = Arc::new(Redaction::default());
            let filter = redaction.clone();
            call.filter(move |diagnostic| filter.redact(diagnostic));
            redaction
        })
    }

    /// Notes values that are never shown.
    pub fn hide(&self, note: impl FnOnce(&mut Secrets)) {
        note(&mut self.notes().secrets);
    }

    /// Whether the call's messages print free text. Every resource's `show_values` is passed on here unasked.
    pub fn show_values(&self, are_shown: bool) {
        self.notes().shows_values = Some(are_shown);
    }

    pub(super) fn show_values_by_default(&self, are_shown: bool) {
        self.notes().shows_values.get_or_insert(are_shown);
    }

    /// Notes what the server, a webhook or a controller has said of these objects. A patch follows its object.
    pub(super) fn add_remarks(&self, remarks: &[String], objects: &[&Json]) {
        if remarks.is_empty() {
            return;
        }
        let Notes { secrets, remarks: known, .. } = &mut *self.notes();
        let contents = Contents::of(objects, secrets);
        for remark in remarks.iter().map(|remark| remark.trim_end_matches('.')) {
            let masks = contents.masks(remark);
            if !masks.is_empty() {
                known.entry(remark.to_owned()).or_default().extend(masks);
            }
        }
    }

    fn redact(&self, diagnostic: Diagnostic) -> Diagnostic {
        let redacted = masks::rewrite(diagnostic, |text| self.scrub(text));
        let has_hidden = [&redacted.summary, &redacted.detail].iter().any(|text| text.contains(free_text::HIDDEN));
        if !has_hidden || redacted.detail.contains("show_values") {
            return redacted;
        }
        let detail = format!("{}\n\n{HOW_TO_SEE}", redacted.detail);
        redacted.detail(detail.trim_start())
    }

    pub(super) fn scrub(&self, text: &str) -> String {
        let notes = self.notes();
        let mut masks = notes.secrets.masks(text);
        masks.extend(free_text::find(text).into_iter().map(|range| (range, Mask::Hidden)));
        for (remark, own) in &notes.remarks {
            for (start, _) in text.match_indices(remark.as_str()) {
                masks.extend(own.iter().map(|(range, mask)| (start + range.start..start + range.end, *mask)));
            }
        }
        if notes.shows_values == Some(true) {
            masks.retain(|(_, mask)| *mask != Mask::Hidden);
        }
        free_text::unmarked(&masks::apply(text, masks))
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
