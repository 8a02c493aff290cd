//! Replaces parts of a message with the word that says why they are missing. Pure.

use std::ops::Range;

use tfplugin::{Diagnostic, Severity};

use crate::object::{free_text, secret};

/// Where two overlap, the later one of these wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mask {
    /// Free text, which `show_values` prints.
    Hidden,
    Sensitive,
    /// A dump of an object.
    Omitted,
}

pub type Masks = Vec<(Range<usize>, Mask)>;

/// Ranges that overlap or touch become one.
pub fn apply(text: &str, mut masks: Masks) -> String {
    masks.retain(|(range, _)| !range.is_empty());
    masks.sort_by_key(|(range, _)| range.start);
    let mut merged = Masks::new();
    for (range, mask) in masks {
        match merged.last_mut() {
            Some(last) if range.start <= last.0.end => {
                *last = (last.0.start..last.0.end.max(range.end), last.1.max(mask))
            }
            _ => merged.push((range, mask)),
        }
    }
    let (mut replaced, mut copied) = (Vec::new(), 0);
    for (range, mask) in merged {
        let word = match mask {
            Mask::Hidden => free_text::HIDDEN,
            Mask::Sensitive => secret::HIDDEN,
            Mask::Omitted => "(omitted)",
        };
        replaced.extend([&text.as_bytes()[copied..range.start], word.as_bytes()].concat());
        copied = range.end;
    }
    replaced.extend(&text.as_bytes()[copied..]);
    String::from_utf8_lossy(&replaced).into_owned()
}

/// An error's summary is our own words and names; a warning's may be the server's.
pub fn rewrite(diagnostic: Diagnostic, scrub: impl Fn(&str) -> String) -> Diagnostic {
    let summary = if diagnostic.severity == Severity::Error { diagnostic.summary } else { scrub(&diagnostic.summary) };
    Diagnostic { summary, detail: scrub(&diagnostic.detail), ..diagnostic }
}
