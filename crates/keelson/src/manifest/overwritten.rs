//! The unconfigured parts of a map or a list that an edit replaces, because Kubernetes stores it as one value, as it does
//! a selector or a role's rules. No value in the plan shows them.

use tfplugin::Path;

use super::openapi::Schema;
use super::view::View;
use super::{defaults, other_managers};
use crate::Json;
use crate::catalog::lifecycle;
use crate::catalog::unions::Excluded;
use crate::object::field_path::{self, Paths};
use crate::object::nulls::STORED_NULL;
use crate::object::pairing::{key, pair, partners};
use crate::object::unknown::is_unknown;
use crate::object::{group_kind, items, members};
use crate::ownership::Owners;

/// `target` is what the edit from the content `before` makes of `live`.
pub fn find(view: View<'_>, before: &Json, live: &Json, target: &Json, schema: Option<Schema<'_>>) -> Vec<Excluded> {
    let search = |before: &Json| {
        let mut search = Search { view, found: Vec::new() };
        search.within(("", &Path::default()), [before, live, target], &Owners::of(live));
        search.found
    };
    // A CRD has its own warning.
    if group_kind(live) == lifecycle::CRD || search(before).is_empty() {
        return Vec::new();
    }
    // The plan shows drift.
    let mut found = search(&view.shown(before, live));
    // The server fills in its defaults again.
    let chosen = defaults::without_defaults(live.clone(), live);
    found.retain(|it| {
        let value = field_path::get(&chosen, &it.path.0);
        !value.is_null() && !schema.is_some_and(|schema| schema.of_path(&it.path).is_default(value))
    });
    found
}

struct Search<'a> {
    view: View<'a>,
    found: Vec<Excluded>,
}

impl Search<'_> {
    fn within(&mut self, (name, path): (&str, &Path), [before, live, target]: [&Json; 3], owners: &Owners<'_>) {
        if live == target || target.is_null() {
            return;
        }
        // Free-form values may change their type. No line of a plan shows a null.
        let is_nulled = target == STORED_NULL;
        let is_retyped = live.is_object() && !target.is_object() || live.is_array() && !target.is_array();
        if is_nulled || is_retyped && !is_unknown(target) {
            let by = if is_nulled { "a configured null".to_owned() } else { format!("the new {name}") };
            let lost = lost(name, path, [before, live, if is_nulled { &Json::Null } else { target }]).into_iter();
            return self.found.extend(lost.map(|path| Excluded { path, by: by.clone() }));
        }
        if owners.is_by_parts() == Some(false) {
            // What our own apply has written is all configured, and a patch of ours may have kept more.
            if !owners.is_applied_only_by(&self.view.manager.name) {
                let by = format!("the new {name}, which Kubernetes stores as one value");
                let lost = lost(name, path, [before, live, target]).into_iter();
                self.found.extend(lost.map(|path| Excluded { path, by: by.clone() }));
            }
            return;
        }
        for (name, member) in members(live) {
            let versions = [&before[name], member, &target[name]];
            self.within((name, &field_path::member(path, name)), versions, &owners.member(name));
        }
        let [before, target] = [before, target].map(|other| partners(name, live, other));
        for (index, item) in items(live).iter().enumerate() {
            self.within((name, &path.index(index)), [before[index], item, target[index]], &owners.item(item));
        }
    }
}

/// The parts of `live` that neither `before` nor `target` has.
fn lost(name: &str, path: &Path, [before, live, target]: [&Json; 3]) -> Vec<Path> {
    if before.is_null() && target.is_null() {
        return vec![path.clone()];
    }
    let in_member = |(name, member): (&String, &Json)| {
        lost(name, &field_path::member(path, name), [&before[name], member, &target[name]])
    };
    let mut found: Vec<Path> = members(live).flat_map(in_member).collect();
    let has_new_item = target.is_null() || pair(name, items(target), items(before)).contains(&None);
    let [origins, successors] = [before, target].map(|other| partners(name, live, other));
    for (index, item) in items(live).iter().enumerate() {
        let (origin, successor) = (origins[index], successors[index]);
        // An item with no merge key is known by its content, so a similar one is another.
        let is_another = key(name, item).is_none() && !other_managers::agrees(successor, item, &Paths::default());
        if origin.is_null() && is_another {
            found.push(path.index(index));
        } else if !successor.is_null() || origin.is_null() || has_new_item {
            // Otherwise the configuration has plainly dropped the item.
            found.extend(lost(name, &path.index(index), [origin, item, successor]));
        }
    }
    found
}
