//! Decides which parts of a remark to hide, by the objects that it is about. Pure.

use std::collections::BTreeSet;
use std::ops::Range;

use cluster::quantity;

use super::masks::{Mask, Masks};
use super::secrets::Secrets;
use super::{quotes, spellings};
use crate::Json;
use crate::catalog::{Printable, lifecycle};
use crate::object::{group_kind, items, members, secret};

/// What the server puts in place of a value, as in `Invalid value: "object"`.
const TYPES: [&str; 10] = ["object", "array", "string", "integer", "number", "boolean", "null", "nil", "true", "false"];
/// Without quotes, a shorter text is more often the message's own than the user's.
const SHORTEST_SOUGHT: usize = 4;
/// A text that is shorter, or a run of letters that is, may be part of another word by chance.
const TELLING_TEXT: usize = 8;
const TELLING_WORD: usize = 16;

/// The strings of the objects that a remark is about.
pub struct Contents<'a> {
    secrets: &'a Secrets,
    /// Keys, numbers, and the strings that a plan may always print.
    printable: BTreeSet<String>,
    /// The other strings, but for secret ones.
    free: BTreeSet<&'a str>,
    has_secret: bool,
    is_secret: bool,
    is_custom: bool,
}

impl<'a> Contents<'a> {
    pub fn of(objects: &[&'a Json], secrets: &'a Secrets) -> Contents<'a> {
        let mut contents = Contents {
            secrets,
            printable: BTreeSet::new(),
            free: BTreeSet::new(),
            has_secret: objects.iter().any(|object| secrets.are_in(object)),
            is_secret: objects.iter().any(|object| secret::resembles(object)),
            is_custom: objects.iter().any(|object| lifecycle::is_custom(group_kind(object).0)),
        };
        for &object in objects {
            let heading = if object["kind"].is_string() { object } else { objects[0] };
            contents.add(object, Printable::of(heading, &Json::Null), true);
            contents.printable.extend(crate::object::uid(object).map(str::to_owned));
        }
        contents.printable.retain(|text| !secrets.has(text));
        contents.free.retain(|text| !secrets.has(text) && !contents.printable.contains(*text));
        contents
    }

    fn add(&mut self, json: &'a Json, place: Printable<'a>, is_top: bool) {
        match json {
            Json::String(text) if place.allows(text) => _ = self.printable.insert(text.clone()),
            Json::String(text) => _ = self.free.insert(text),
            Json::Number(number) => _ = self.printable.insert(number.to_string()),
            _ => items(json).iter().for_each(|item| self.add(item, place, false)),
        }
        for (name, member) in members(json) {
            self.printable.insert(name.clone());
            // The cluster writes these, and a status holds the very remarks.
            if name != "managedFields" && !(is_top && name == "status") {
                self.add(member, place.member(name), false);
            }
        }
    }

    pub fn masks(&self, remark: &str) -> Masks {
        let free_hits = self.search(remark);
        // A value that is not escaped can make the quotation marks pair up wrongly, so they are read with and without it.
        let mut blanked = remark.as_bytes().to_vec();
        for hit in self.secrets.search(remark).iter().chain(&free_hits).filter(|hit| hit.len() > 1) {
            blanked[hit.clone()].fill(b'x');
        }
        let in_any_marks = self.is_custom || !quotes::is_own_judgement(remark);
        let closed = quotes::values(remark.as_bytes(), in_any_marks).into_iter().filter(|it| it.end < remark.len());
        let quoted = closed.chain(quotes::values(&blanked, in_any_marks));
        let quoted = quoted.filter_map(|range| Some((range.clone(), self.mask_of(remark, range)?)));
        let mask = if self.is_secret { Mask::Sensitive } else { Mask::Hidden };
        quoted.chain(free_hits.into_iter().map(|hit| (hit, mask))).collect()
    }

    /// `None` for a quotation that may be printed.
    fn mask_of(&self, remark: &str, range: Range<usize>) -> Option<Mask> {
        let is_one_string = remark.as_bytes()[..range.start].last().is_some_and(|mark| b"\"'`<".contains(mark));
        let written = String::from_utf8_lossy(&remark.as_bytes()[range]);
        let text = quotes::unescaped(&written);
        let is_number = |word: &str| !self.has_secret && serde_json::from_str::<serde_json::Number>(word).is_ok();
        let is_printable = if is_one_string {
            self.is_printable(&text)
        } else {
            let (strings, words) = quotes::parts(&written);
            strings.iter().all(|string| self.is_printable(string))
                && words.iter().all(|word| self.is_printable(word) || is_number(word))
        };
        if is_printable {
            return None;
        }
        // Beside a secret, a text that we do not know may be a part of it, or its earlier value.
        let may_be_secret = self.is_secret || self.has_secret && !self.free.contains(text.as_str());
        Some(if may_be_secret { Mask::Sensitive } else { Mask::Hidden })
    }

    fn is_printable(&self, text: &str) -> bool {
        // The server respells a quantity.
        let is_respelled = || !self.free.contains(text) && self.printable.iter().any(|it| quantity::equal(it, text));
        text.is_empty() || TYPES.contains(&text) || self.printable.contains(text) || is_respelled()
    }

    /// Where the remark has free text, quoted or not.
    fn search(&self, remark: &str) -> Vec<Range<usize>> {
        let sought = self.free.iter().filter(|text| !TYPES.contains(text));
        let mut hits: Vec<_> = sought.flat_map(|text| spellings::find(text, remark)).collect();
        hits.retain(|hit| hit.len() >= SHORTEST_SOUGHT && !is_part_of_a_word(remark, hit));
        if hits.is_empty() {
            return hits;
        }
        // An `env` value may also be a part of the image, or of a field's path.
        let names = self.printable.iter().flat_map(|name| remark.match_indices(name.as_str()));
        let kept: Vec<_> = names.map(|(at, name)| at..at + name.len()).chain(quotes::headings(remark)).collect();
        hits.retain(|hit| !kept.iter().any(|kept| kept.start <= hit.start && hit.end <= kept.end));
        hits
    }
}

fn is_part_of_a_word(remark: &str, hit: &Range<usize>) -> bool {
    let is_a_word = remark[hit.clone()].chars().all(char::is_alphabetic);
    let is_telling = hit.len() >= if is_a_word { TELLING_WORD } else { TELLING_TEXT };
    !is_telling
        && (remark[..hit.start].ends_with(char::is_alphanumeric)
            || remark[hit.end..].starts_with(char::is_alphanumeric))
}
