//! Compares one object's document with the one that was last applied, line by line.

use std::collections::BTreeMap;

use super::documents::Document;
use super::fields::{CHANGES, Fields};
use super::redaction::HIDDEN;
use super::{review, text_diff};
use crate::manifest::PrivateState;
use crate::manifest::content::{self, PLACEHOLDER};
use crate::object::secret;

/// One object or hook, before and after.
pub struct Compared<'a> {
    pub document: &'a Document,
    pub before: Option<Before<'a>>,
    pub fields: Fields,
    /// By path.
    pub diffs: BTreeMap<String, String>,
    /// `show_values` would print more of what changes.
    pub hides_text: bool,
}

#[derive(Clone, Copy)]
pub struct Before<'a> {
    pub document: &'a Document,
    /// As state has them, with any drift.
    pub fields: &'a Fields,
    pub private_state: Option<&'a PrivateState>,
}

impl<'a> Compared<'a> {
    pub fn new(document: &'a Document, before: Option<Before<'a>>, is_create: bool) -> Compared<'a> {
        let fields = document.fields().clone();
        let mut compared = Compared { document, before, fields, diffs: BTreeMap::new(), hides_text: false };
        // Private state, and not the manifest, knows what a Secret had before a write that failed.
        let is_settled = before.is_some_and(|before| {
            before.document.manifest == document.manifest
                && before.fields == document.fields()
                && !secret::resembles(document.manifest.outline())
        });
        if is_create {
            compared.hides_text =
                review::notable(&document.key, &compared.fields).values().any(|it| it.contains(HIDDEN));
        } else if !is_settled {
            compared.compare();
        }
        compared
    }

    fn compare(&mut self) {
        let (document, before) = (self.document, self.before);
        let new = content::of(&document.manifest.whole());
        let mut old = before.map(|before| content::of(&before.document.manifest.whole())).unwrap_or_default();
        if let Some(private_state) = before.and_then(|before| before.private_state) {
            old = private_state.recall(old, &new);
        }
        // The old content is read twice: to find what changes, and to print no more of it than its own lines did.
        let (new_content, old_content) = (document.content(&new, &new), document.content(&new, &old));
        let as_stored = before.map(|before| before.document.content(&old, &old));
        let (old_leaves, stored_leaves) = (old_content.leaves(), as_stored.as_ref().map(|content| content.leaves()));
        for (path, leaf) in new_content.leaves() {
            let stored_line = before.and_then(|before| before.fields.get(&path));
            let old_leaf = old_leaves.get(&path).copied();
            let is_edited = old_leaf.is_none_or(|old| old.value != leaf.value);
            self.hides_text |= (is_edited || stored_line != self.fields.get(&path)) && leaf.has_hidden_text();
            if !is_edited {
                continue;
            }
            let Some(old_leaf) = old_leaf else {
                let diff = text_diff::added(leaf).filter(|_| leaf.is_long());
                self.diffs.extend(diff.map(|diff| (path, diff.text)));
                continue;
            };
            let is_masked = old_leaf.raw_text().contains(PLACEHOLDER);
            let looks_the_same = stored_line == self.fields.get(&path) && !leaf.is_printed_whole();
            let is_unseen = is_masked || looks_the_same || leaf.differs_unseen(old_leaf);
            if !is_masked
                && (is_unseen || leaf.is_long() || old_leaf.is_long())
                && let Some(stored) = stored_leaves.as_ref().and_then(|leaves| leaves.get(&path))
            {
                self.diffs.extend(text_diff::between(*stored, leaf).map(|diff| (path.clone(), diff.text)));
            }
            if is_unseen {
                self.fields.insert(path, CHANGES.to_owned());
            }
        }
    }
}
