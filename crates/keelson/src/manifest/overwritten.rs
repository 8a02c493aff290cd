//! Other managers' parts of a map or a list that an edit starts to configure. If Kubernetes stores that as one value,
//! as it does a selector, the edit replaces them, and no value in the plan shows it.

use tfplugin::Path;

use super::view::View;
use super::{content, defaults};
use crate::Json;
use crate::catalog::unions::Excluded;
use crate::object::pairing::partners;
use crate::object::{field_path, items, members};
use crate::ownership::Owners;

/// `target` is what the edit from the content `before` makes of `live`.
pub fn find(view: View<'_>, before: &Json, live: &Json, target: &Json) -> Vec<Excluded> {
    let mut search = Search { view, found: Vec::new() };
    if !before.is_null() {
        search.within(("", &Path::default()), [before, live, target], &Owners::of(live));
    }
    if !search.found.is_empty() {
        // The server fills in its defaults again.
        let chosen = defaults::without_defaults(live.clone(), live);
        search.found.retain(|it| !field_path::get(&chosen, &it.path.0).is_null());
    }
    search.found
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
        if owners.is_by_parts() == Some(false) {
            if before.is_null() && owners.managers().any(|manager| !self.view.is_own(manager)) {
                let by = format!("the new {name}, which Kubernetes stores as one value");
                let lost = content::left_out_at(name, path, live, target).into_iter();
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
