//! The attributes from which a reviewer reads what a plan does. They follow from state and the documents, so the plan
//! that Terraform makes again during the apply agrees with the first.

use std::collections::BTreeMap;

use tfplugin::Value;

use super::compared::{Before, Compared};
use super::documents::{Document, Documents};
use super::fields::{CHANGES, Fields};
use super::inventory::{self, Inventory, InventoryEntry};
use super::resource_type::ResourceType;
use super::sources::Contents;
use super::summary::{self, Summary};
use super::{addresses, hooks, review, text_diff};
use crate::object::key::Key;

pub struct Report<'a> {
    pub resource_type: ResourceType,
    /// Null for a create.
    pub prior: &'a Value,
    pub inventory: &'a Inventory,
    pub prior_hooks: &'a Documents,
    pub contents: &'a Contents,
    pub recreated: &'a [Key],
}

/// Unknown is how a plan says that a value changes without saying to what.
fn planned_lines(fields: Fields) -> Value {
    let line = |text: String| if text.contains(CHANGES) { Value::Unknown } else { text.into() };
    Value::Map(fields.into_iter().map(|(path, text)| (path, line(text))).collect())
}

/// The planned lines of one object, whose document `before` has the `stored` ones.
pub fn lines_of_edit(before: &Document, stored: &Fields, after: &Document) -> Value {
    let before = Before { document: before, fields: stored, private_state: None };
    planned_lines(Compared::new(after, Some(before), false).fields)
}

impl Report<'_> {
    /// Returns whether the plan hides text that `show_values` would print.
    pub fn write(&self, planned: &mut Value) -> bool {
        let is_create = self.prior.is_null();
        let (entries, mut objects, mut hooks) = (self.entries(), Vec::new(), Vec::new());
        for (key, document) in &self.contents.documents {
            let before = entries.get(key).map(|entry| Before {
                document: &entry.document,
                fields: &entry.fields,
                private_state: Some(&entry.private_state),
            });
            objects.push(Compared::new(document, before, is_create));
        }
        for (key, hook) in &self.contents.hooks {
            let before = self.prior_hooks.get(key);
            let before = before.map(|document| Before { document, fields: document.fields(), private_state: None });
            hooks.push(Compared::new(hook, before, is_create));
        }
        let all = || objects.iter().chain(&hooks);

        // The first plan has one line for each object.
        let lines = |it: &Compared<'_>| if is_create { Value::Unknown } else { planned_lines(it.fields.clone()) };
        let by_key =
            |all: &[Compared<'_>]| Value::Map(all.iter().map(|it| (it.document.key.to_string(), lines(it))).collect());
        planned.set("objects", by_key(&objects));
        if self.resource_type == ResourceType::Chart {
            planned.set(hooks::NAME, by_key(&hooks));
        }
        planned.set(review::NAME, review::of(all().map(|it| (&it.document.key, &it.fields)), planned_lines));
        planned.set(addresses::NAME, addresses::planned(self.prior, &objects, self.recreated));

        let diffs =
            all().flat_map(|it| it.diffs.iter().map(|(path, diff)| (format!("{} {path}", it.document.key), diff)));
        let diffs: BTreeMap<String, Value> = diffs.map(|(name, diff)| (name, diff.as_str().into())).collect();
        planned.set(text_diff::NAME, if diffs.is_empty() { Value::Null } else { Value::Map(diffs) });

        let removed = self.inventory.values().filter(|entry| entry.among(&self.contents.documents).is_none());
        let summary = Summary {
            is_create,
            objects: &objects,
            hooks: &hooks,
            removed: removed.collect(),
            recreated: self.recreated,
        };
        planned.set(summary::NAME, Value::Null);
        summary.write(planned);
        all().any(|it| it.hides_text)
    }

    /// By the keys of their new documents.
    fn entries(&self) -> BTreeMap<&Key, &InventoryEntry> {
        self.inventory.values().filter_map(|entry| Some((&entry.among(&self.contents.documents)?.key, entry))).collect()
    }
}

/// Sets the attributes that follow from the documents alone.
pub fn describe(state: &mut Value, resource_type: ResourceType, Contents { documents, hooks, .. }: &Contents) {
    let all = documents.values().chain(hooks.values()).map(|document| (&document.key, document.fields()));
    state.set(review::NAME, review::of(all, inventory::lines));
    if resource_type == ResourceType::Chart {
        let lines = hooks.iter().map(|(key, hook)| (key.to_string(), inventory::lines(hook.fields().clone())));
        state.set(hooks::NAME, Value::Map(lines.collect()));
    }
}

/// For a plan that does not know the documents.
pub fn make_unknown(planned: &mut Value, resource_type: ResourceType) {
    for name in ["objects", review::NAME, addresses::NAME, text_diff::NAME, summary::NAME] {
        planned.set(name, Value::Unknown);
    }
    if resource_type == ResourceType::Chart {
        planned.set(hooks::NAME, Value::Unknown);
    }
}

/// The attributes that speak of one plan. An apply must return them, and the next run drops them.
pub const OF_ONE_PLAN: [&str; 2] = [summary::NAME, text_diff::NAME];

/// After the apply, what the plan did not know of those is of no use any more.
pub fn settle(state: &mut Value) {
    for name in OF_ONE_PLAN {
        let known = |(name, diff): (&String, &Value)| (name.clone(), diff.as_str().unwrap_or_default().into());
        let settled = match state.get(name) {
            Value::Map(diffs) => Value::Map(diffs.iter().map(known).collect()),
            other => other.as_str().into(),
        };
        state.set(name, settled);
    }
}
