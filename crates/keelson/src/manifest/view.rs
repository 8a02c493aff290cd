//! What the configured fields of an object are now. It needs no schema, so a refresh costs one request.

use tfplugin::Path;

use super::{Memory, ceded, content, write_only};
use crate::Json;
use crate::catalog::lifecycle;
use crate::object::field_path::Paths;
use crate::object::meaning::{is_same_scalar, same_meaning};
use crate::object::pairing::{key, pair, unpaired};
use crate::object::{is_list_of_objects, items, members, put, secret, without_nulls};
use crate::ownership::overrides::Overrides;
use crate::ownership::{Manager, Owners};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub manager: &'a Manager,
    /// Paths whose live values are never drift.
    pub computed: &'a [Path],
    pub memory: &'a Memory,
}

impl View<'_> {
    /// `manifest` with the drift in `live` written into it, or `None` if there is none.
    pub fn drift(&self, manifest: &Json, live: &Json) -> Option<Json> {
        let asked = content::of(manifest);
        let shown = self.shown(&asked, live);
        (shown != asked).then(|| content::with_drift(manifest, shown))
    }

    /// The content `asked` as `live` has it, without what the server changed in our write. It holds a Secret's values.
    pub fn shown(&self, asked: &Json, live: &Json) -> Json {
        self.since_write(asked, |additions| self.configured(asked, live, !self.memory.written, additions))
    }

    /// A projection, without what the server changed in our write of `stored`. Additions count only once a person has
    /// written such a value, so that the defaults of a newer server are not taken for an edit.
    pub fn since_write(&self, stored: &Json, project: impl Fn(Additions) -> Json) -> Json {
        let Memory { written, changes, whole_changes, .. } = self.memory;
        let (mut shown, mut changes) = (project(Additions::None), changes);
        if *written && project(Additions::ByHand) != shown {
            (shown, changes) = (project(Additions::All), whole_changes.as_ref().unwrap_or(changes));
        }
        changes.undo(&mut shown, stored);
        shown
    }

    /// What the server changed, given its reply to a write of the content `asked`.
    pub fn changes(&self, asked: &Json, reply: &Json, additions: Additions) -> Overrides {
        Overrides::between(asked, &self.configured(asked, reply, false, additions), secret::members(asked))
    }

    fn configured(&self, asked: &Json, live: &Json, by_meaning: bool, additions: Additions) -> Json {
        // A claim that has grown satisfies its request.
        if let Some((wish, grown)) = lifecycle::claim_request(asked).zip(lifecycle::claim_request(live))
            && lifecycle::is_smaller(wish, grown)
        {
            let mut live = live.clone();
            put(&mut live, &lifecycle::CLAIM_REQUEST, wish.clone());
            return self.configured(asked, &live, by_meaning, additions);
        }
        let live = &*ceded::undone(&ceded::find(*self, asked, asked, live), live);
        let places = &self.memory.write_only;
        let projection = Projection { view: *self, by_meaning, lists_are_shared: false, additions };
        if places.is_null() {
            return projection.of(asked, live);
        }
        let mut live = write_only::without(places, live);
        write_only::merge(&mut live, &write_only::values_at(places, asked));
        projection.of(asked, &live)
    }
}

/// Which unconfigured members to show inside a value that is owned whole, such as a selector or a role's rules. There,
/// to add a member is to edit the configured value.
#[derive(Clone, Copy)]
pub enum Additions {
    None,
    /// In values that kubectl has written.
    ByHand,
    /// In all values but a rival's.
    All,
}

/// Cuts a live object down to the fields that a manifest speaks of.
pub struct Projection<'a> {
    pub view: View<'a>,
    /// Equal quantities are equal, and a zero equals nothing.
    pub by_meaning: bool,
    /// Where `managedFields` is silent, items without a merge key may be someone else's too.
    pub lists_are_shared: bool,
    pub additions: Additions,
}

impl Projection<'_> {
    pub fn of(&self, asked: &Json, live: &Json) -> Json {
        self.value("", asked, live, &Owners::of(live), &Paths::new(self.view.computed))
    }

    fn value(&self, name: &str, asked: &Json, live: &Json, owners: &Owners<'_>, computed: &Paths<'_>) -> Json {
        match (asked, live) {
            _ if computed.end_here() || self.is_same(asked, live) || self.yields(asked, owners) => asked.clone(),
            (Json::Object(ours), Json::Object(_)) => {
                let added = members(if self.shows_additions(owners) { live } else { &Json::Null })
                    .filter(|(name, _)| !ours.contains_key(*name) && !computed.member(name).end_here())
                    .map(|(name, member)| (name.clone(), without_nulls(member)));
                let shown = ours.iter().map(|(name, asked)| {
                    (name.clone(), self.value(name, asked, &live[name], &owners.member(name), &computed.member(name)))
                });
                Json::Object(shown.chain(added).filter(|(_, shown)| !shown.is_null()).collect())
            }
            (Json::Array(ours), Json::Array(theirs)) if is_list_of_objects(asked) && is_list_of_objects(live) => {
                self.objects(name, ours, theirs, owners, computed)
            }
            (Json::Array(ours), Json::Array(theirs)) if owners.is_by_parts() == Some(true) => {
                ours.iter().filter(|ours| theirs.iter().any(|theirs| is_same_scalar(ours, theirs))).cloned().collect()
            }
            (Json::Array(ours), Json::Array(theirs)) if ours.len() == theirs.len() => {
                let item = |index| self.value(name, &ours[index], &items(live)[index], owners, &computed.item(index));
                (0..theirs.len()).map(item).collect()
            }
            _ => without_nulls(live),
        }
    }

    fn objects(&self, list: &str, ours: &[Json], live: &[Json], owners: &Owners<'_>, computed: &Paths<'_>) -> Json {
        let is_keyed = || ours.iter().all(|item| key(list, item).is_some());
        let is_shared = owners.is_by_parts().unwrap_or_else(|| self.lists_are_shared || is_keyed());
        let mut origins = pair(list, live, ours);
        // An item whose key was edited, such as a port's number, is still ours if it has kept its name, or was
        // edited by hand and has none.
        for lost in unpaired(&origins, ours.len()) {
            let is_it = |&index: &usize| {
                let (item, name) = (&live[index], &ours[lost]["name"]);
                let is_by_hand = || is_shared && owners.item(item).by_hand();
                origins[index].is_none() && item["name"] == *name && (name.is_string() || is_by_hand())
            };
            if let Some(index) = (0..live.len()).find(is_it) {
                origins[index] = Some(lost);
            }
        }
        let shown = live.iter().zip(origins).filter_map(|(item, origin)| match origin {
            Some(index) => Some(self.value(list, &ours[index], item, &owners.item(item), &computed.item(index))),
            None => (!is_shared).then(|| without_nulls(item)),
        });
        shown.collect()
    }

    fn shows_additions(&self, owners: &Owners<'_>) -> bool {
        let View { manager, memory, .. } = self.view;
        let is_wanted = match self.additions {
            Additions::None => false,
            Additions::ByHand => owners.by_hand(),
            Additions::All => true,
        };
        is_wanted
            && owners.is_by_parts() == Some(false)
            && !owners.managers().any(|other| manager.is_rival(other, &memory.predecessors))
    }

    fn is_same(&self, asked: &Json, live: &Json) -> bool {
        // The server writes no quantity with a decimal point, so "1.1" for "1.10" is someone's edit.
        let may_be_respelled = || !live.as_str().is_some_and(|text| text.contains('.'));
        is_same_scalar(asked, live) || self.by_meaning && may_be_respelled() && same_meaning(asked, live)
    }

    /// Install files leave room for a controller with `rules: []` or `caBundle: ""`.
    fn yields(&self, asked: &Json, owners: &Owners<'_>) -> bool {
        let View { manager, memory, .. } = self.view;
        (asked == "" || asked.as_array().is_some_and(Vec::is_empty))
            && owners.managers().any(|other| manager.is_rival(other, &memory.predecessors))
    }
}
