//! The configured fields that another field manager has changed. Each is drift, unless [`super::writers`] has a reason
//! to leave it.

use std::borrow::Cow;

use tfplugin::Path;

use super::view::View;
use super::writers::{Reason, Writers};
use crate::Json;
use crate::catalog::{aggregation, hand_overs, unions};
use crate::object::field_path::{self, Paths};
use crate::object::meaning::{is_same_scalar, same_meaning};
use crate::object::pairing::pair;
use crate::object::{is_list_of_objects, items, members};
use crate::ownership::Owners;

pub struct Changed {
    /// In the live object.
    pub path: Path,
    /// In the manifest, whose lists may have another order.
    pub configured_path: Path,
    pub manager: String,
    /// Why it is left to that manager. With none, an apply takes it back.
    pub reason: Option<Reason>,
    /// What the live object would have without this change.
    undone: Json,
}

/// The changed fields among those that the contents `before` and `after` agree on.
pub fn changed(view: View<'_>, before: &Json, after: &Json, live: &Json) -> Vec<Changed> {
    // Whoever made another object of this name has not changed our fields, but set their own.
    if view.private_state.ownership_record.other_uid.is_some() {
        return Vec::new();
    }
    let mut search = Search { view, writers: Writers::of(live, view.manager, view.private_state), found: Vec::new() };
    let (path, configured_path) = Default::default();
    let root = At { name: "", path, configured_path, owners: Owners::of(live), computed: Paths::new(view.computed) };
    search.value(&root, before, after, live);
    search.note_emptied_rules(&root, before, after, live);
    search.found
}

/// Those of them that are left to the other manager.
pub fn find(view: View<'_>, before: &Json, after: &Json, live: &Json) -> Vec<Changed> {
    let mut found = changed(view, before, after, live);
    found.retain(|it| it.reason.is_some());
    found
}

/// `live` as it would be had nobody changed those fields.
pub fn undone<'a>(other_managers: &[Changed], live: &'a Json) -> Cow<'a, Json> {
    let mut live = Cow::Borrowed(live);
    for Changed { path, undone, .. } in other_managers {
        field_path::set(live.to_mut(), path, undone.clone());
    }
    live
}

struct At<'a> {
    /// Of the member, or of the list that has the item.
    name: &'a str,
    path: Path,
    configured_path: Path,
    owners: Owners<'a>,
    computed: Paths<'a>,
}

impl<'a> At<'a> {
    fn member(&self, name: &'a str) -> At<'a> {
        At {
            name,
            path: field_path::member(&self.path, name),
            configured_path: field_path::member(&self.configured_path, name),
            owners: self.owners.member(name),
            computed: self.computed.member(name),
        }
    }

    fn item(&self, configured_index: usize, live_index: usize, item: &Json) -> At<'a> {
        At {
            name: self.name,
            path: self.path.index(live_index),
            configured_path: self.configured_path.index(configured_index),
            owners: self.owners.item(item),
            computed: self.computed.item(configured_index),
        }
    }
}

struct Search<'a> {
    view: View<'a>,
    writers: Writers<'a>,
    found: Vec<Changed>,
}

impl Search<'_> {
    fn value<'v>(&mut self, at: &At<'v>, before: &Json, after: &'v Json, live: &Json) {
        if at.computed.end_here() || at.owners.managers().all(|it| self.writers.is_us(it)) || after == live {
            return;
        }
        if after.is_object() && live.is_object() {
            let rest = self.without_additions(at, after, live);
            self.members(at, before, after, rest.as_ref().unwrap_or(live));
        } else if at.owners.is_by_parts() == Some(true) {
            if !is_list_of_objects(after) {
                return;
            }
            let origins = pair(at.name, items(after), items(before));
            for (index, there) in pair(at.name, items(after), items(live)).into_iter().enumerate() {
                if let (Some(origin), Some(there)) = (origins[index], there) {
                    self.value(&at.item(index, there, &live[there]), &before[origin], &after[index], &live[there]);
                }
            }
        } else if self.is_unedited(at, before, after) && !agrees(after, live, &at.computed) {
            self.note(at, after);
        }
    }

    /// A refresh may have stored drift in `before`, and the field may have passed to a writer who keeps it since.
    fn is_unedited(&self, at: &At<'_>, before: &Json, after: &Json) -> bool {
        before == after || self.view.private_state.had_configured(&at.configured_path, after)
    }

    fn members<'v>(&mut self, at: &At<'v>, before: &Json, after: &'v Json, live: &Json) {
        for (name, member) in members(after) {
            let is_gone = live[name].is_null() && !self.writers.is_custom();
            match unions::excluder(at.name, live, name).filter(|_| is_gone) {
                None => self.value(&at.member(name), &before[name], member, &live[name]),
                // Nobody owns what has been removed, so it goes by whoever has set what excludes it.
                Some(excluder) if before[name] == *member => {
                    self.note(&At { owners: at.owners.member(excluder), ..at.member(name) }, member);
                }
                Some(_) => {}
            }
        }
    }

    /// An aggregated ClusterRole that collects nothing has no rules, and nobody owns what has been removed.
    fn note_emptied_rules(&mut self, root: &At<'_>, before: &Json, after: &Json, live: &Json) {
        let (at, rules) = (root.member("rules"), &after["rules"]);
        let is_emptied = aggregation::is_aggregating(live) && live["rules"].is_null() && !items(rules).is_empty();
        if is_emptied
            && !self.view.manager.force
            && !at.computed.end_here()
            && self.is_unedited(&at, &before["rules"], rules)
        {
            self.push(&at, aggregation::CONTROLLER, Some(Reason::HandOver), rules.clone());
        }
    }

    fn without_additions(&mut self, at: &At<'_>, after: &Json, live: &Json) -> Option<Json> {
        if !hand_overs::may_have_additions(at.name) || self.view.manager.force {
            return None;
        }
        let (field, managers) = (field_path::dotted_names(&at.path), Vec::from_iter(at.owners.managers()));
        let rest = hand_overs::without_additions(self.writers.kind, &field, &managers, after, live)?;
        self.push(at, managers.first()?, Some(Reason::Addition), rest.clone());
        Some(rest)
    }

    fn note(&mut self, at: &At<'_>, configured: &Json) {
        if at.computed.end_here() || at.owners.managers().any(|it| self.writers.is_us(it)) {
            return;
        }
        // A patch would take its field back after each apply, so not even force prevails against one.
        let keeper = self.writers.keeper(&at.path, configured, &at.owners);
        if let Some((manager, reason)) = keeper.filter(|it| !self.view.manager.force || it.1 == Reason::Patch) {
            self.push(at, manager, Some(reason), configured.clone());
        } else if let Some(manager) = at.owners.managers().next() {
            self.push(at, manager, None, configured.clone());
        }
    }

    fn push(&mut self, at: &At<'_>, manager: &str, reason: Option<Reason>, undone: Json) {
        let (path, configured_path) = (at.path.clone(), at.configured_path.clone());
        self.found.push(Changed { path, configured_path, manager: manager.to_owned(), reason, undone });
    }
}

/// Whether `live` is what the server might have made of `desired`.
pub(super) fn agrees(desired: &Json, live: &Json, computed: &Paths<'_>) -> bool {
    match (desired, live) {
        _ if computed.end_here() => true,
        (Json::Object(ours), Json::Object(_)) => {
            ours.iter().all(|(name, it)| agrees(it, &live[name], &computed.member(name)))
        }
        (Json::Array(ours), Json::Array(theirs)) => {
            ours.len() == theirs.len() && (0..ours.len()).all(|at| agrees(&ours[at], &theirs[at], &computed.item(at)))
        }
        // The server writes no quantity with a decimal point, so "1.1" for "1.10" is someone's edit.
        (_, Json::String(text)) if text.contains('.') => is_same_scalar(desired, live),
        _ => is_same_scalar(desired, live) || same_meaning(desired, live),
    }
}
