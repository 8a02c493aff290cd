//! What the configured fields of an object are now. It needs no schema, so a refresh costs one request.

use tfplugin::Path;

use super::PrivateState;
use super::quantities::Quantities;
use super::writers::{Writers, is_placeholder};
use crate::Json;
use crate::object::field_path::Paths;
use crate::object::meaning::{is_same_scalar, same_meaning};
use crate::object::pairing::{Pairs, key, pair, unpaired};
use crate::object::{is_list_of_objects, members, without_nulls};
use crate::ownership::{Manager, Owners};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub manager: &'a Manager,
    /// Paths whose live values are never drift.
    pub computed: &'a [Path],
    pub private_state: &'a PrivateState,
}

impl View<'_> {
    /// Whether this is our field manager, under any name that it has had.
    pub fn is_own(&self, manager: &str) -> bool {
        self.manager.is_own(manager, &self.private_state.predecessors)
    }
}

/// Which unconfigured members to show inside a value that is owned whole, such as a selector or a role's rules. There,
/// to add a member is to edit the configured value.
#[derive(Clone, Copy)]
pub enum Additions {
    None,
    /// In values that someone else has written.
    Edited,
    /// Those that are no default, in a value that no apply of ours has written.
    Inherited,
    /// In all values but those where another manager may keep its additions.
    All,
}

/// Cuts a live object down to the fields that a manifest speaks of.
pub struct Projection<'a> {
    pub view: View<'a>,
    /// A zero equals nothing.
    pub by_meaning: bool,
    /// Where `managedFields` is silent, items without a merge key may be someone else's too.
    pub lists_are_shared: bool,
    pub additions: Additions,
}

impl Projection<'_> {
    pub fn of(&self, desired: &Json, live: &Json) -> Json {
        let walk = Walk { options: self, writers: Writers::of(live, self.view.manager, self.view.private_state) };
        let (owners, computed) = (Owners::of(live), Paths::new(self.view.computed));
        walk.value(&At { name: "", owners, computed, quantities: Quantities::of(live) }, desired, live)
    }
}

/// For each `live` item of a list, its index among `ours`. An item whose key was edited, such as a port's number, is
/// still ours if it has kept its name, or was edited by hand and has none.
pub(super) fn origins(
    writers: &Writers<'_>,
    (list, owners): (&str, &Owners<'_>),
    is_shared: bool,
    live: &[Json],
    ours: &[Json],
) -> Pairs {
    let mut origins = pair(list, live, ours);
    for lost in unpaired(&origins, ours.len()) {
        let is_it = |&index: &usize| {
            let item = &live[index];
            let [name, live_name] = [&ours[lost], item].map(|it| it["name"].as_str().unwrap_or_default());
            let is_an_editor = |other: &str| !writers.is_us(other) && !writers.keeps_all(other);
            let is_by_hand = || is_shared && owners.item(item).managers().any(is_an_editor);
            origins[index].is_none() && live_name == name && (!name.is_empty() || is_by_hand())
        };
        if let Some(index) = (0..live.len()).find(is_it) {
            origins[index] = Some(lost);
        }
    }
    origins
}

struct At<'a> {
    /// Of the member, or of the list that has the item.
    name: &'a str,
    owners: Owners<'a>,
    computed: Paths<'a>,
    quantities: Quantities,
}

impl<'a> At<'a> {
    fn member(&self, name: &'a str) -> At<'a> {
        let (owners, computed) = (self.owners.member(name), self.computed.member(name));
        At { name, owners, computed, quantities: self.quantities.member(name) }
    }

    fn item(&self, configured_index: usize, live: &Json) -> At<'a> {
        At { owners: self.owners.item(live), computed: self.computed.item(configured_index), ..*self }
    }
}

struct Walk<'a> {
    options: &'a Projection<'a>,
    writers: Writers<'a>,
}

impl Walk<'_> {
    fn value<'v>(&self, at: &At<'v>, desired: &'v Json, live: &Json) -> Json {
        if at.computed.end_here() || self.is_same(at, desired, live) || self.is_filled_in(at, desired) {
            return desired.clone();
        }
        match (desired, live) {
            (Json::Object(ours), Json::Object(_)) => {
                let added =
                    members(live).filter(|(name, _)| !ours.contains_key(*name) && self.shows_addition(at, name));
                let added = added.map(|(name, member)| (name.clone(), without_nulls(member)));
                let shown = ours.iter().map(|(name, desired)| match *desired == live[name] {
                    true => (name.clone(), desired.clone()),
                    false => (name.clone(), self.value(&at.member(name), desired, &live[name])),
                });
                Json::Object(shown.chain(added).filter(|(_, shown)| !shown.is_null()).collect())
            }
            (Json::Array(ours), Json::Array(theirs)) if is_list_of_objects(desired) && is_list_of_objects(live) => {
                self.objects(at, ours, theirs)
            }
            (Json::Array(ours), Json::Array(theirs)) if at.owners.is_by_parts() == Some(true) => {
                ours.iter().filter(|ours| theirs.iter().any(|theirs| is_same_scalar(ours, theirs))).cloned().collect()
            }
            (Json::Array(ours), Json::Array(theirs)) if ours.len() == theirs.len() => {
                let item = |index: usize| self.value(&at.item(index, &theirs[index]), &ours[index], &theirs[index]);
                (0..theirs.len()).map(item).collect()
            }
            _ => without_nulls(live),
        }
    }

    fn objects<'v>(&self, at: &At<'v>, ours: &'v [Json], live: &[Json]) -> Json {
        let is_keyed = || ours.iter().all(|item| key(at.name, item).is_some());
        let is_shared = at.owners.is_by_parts().unwrap_or_else(|| self.options.lists_are_shared || is_keyed());
        let origins = origins(&self.writers, (at.name, &at.owners), is_shared, live, ours);
        let shown = live.iter().zip(origins).filter_map(|(item, origin)| match origin {
            Some(index) => Some(self.value(&at.item(index, item), &ours[index], item)),
            None => (!is_shared).then(|| without_nulls(item)),
        });
        shown.collect()
    }

    /// Whether to show a member that the configuration lacks.
    fn shows_addition(&self, at: &At<'_>, name: &str) -> bool {
        let (owners, writers) = (&at.owners, &self.writers);
        // A custom kind's list is owned whole merely because its CRD names no key, and operators add defaults there.
        let keeps_additions = |other: &str| writers.keeps_all(other) || writers.is_custom() && writers.may_keep(other);
        let is_a_default =
            || matches!(at.quantities, Quantities::Catalog(position) if position.defaulted().contains(&name));
        let is_kept = || matches!(at.quantities, Quantities::Catalog(position) if position.keeps(name));
        let is_wanted = match self.options.additions {
            Additions::None => return false,
            _ if owners.is_by_parts() != Some(false) => return false,
            // It stays when it leaves the configuration, so it is nobody's edit.
            Additions::Edited | Additions::All if is_kept() => return false,
            // The server credits its own defaults to whoever made the object.
            Additions::Edited => owners.by_hand() || !owners.managers().any(|it| writers.is_us(it)) && !is_a_default(),
            Additions::Inherited => !owners.is_applied_by(&self.options.view.manager.name) && !is_a_default(),
            Additions::All => true,
        };
        is_wanted && !owners.managers().any(keeps_additions) && !at.computed.member(name).end_here()
    }

    fn is_same(&self, at: &At<'_>, desired: &Json, live: &Json) -> bool {
        is_same_scalar(desired, live)
            || at.quantities.are_equal(desired, live)
            || self.options.by_meaning && live.is_null() && same_meaning(desired, live)
    }

    /// Install files leave room for a controller with `rules: []` or `caBundle: ""`.
    fn is_filled_in(&self, at: &At<'_>, desired: &Json) -> bool {
        is_placeholder(desired) && at.owners.managers().any(|other| self.writers.may_keep(other))
    }
}
