//! Takes the fields that a manifest has dropped out of the live object, and leaves what belongs to other managers.

use serde_json::json;
use tfplugin::{Path, Step};

use super::openapi::Schema;
use super::view::{View, origins};
use super::writers::{Writers, is_placeholder};
use super::{empty_values, other_managers};
use crate::Json;
use crate::catalog::unions::{self, Excluded};
use crate::catalog::{Position, Source};
use crate::object::field_path::{self, Paths};
use crate::object::meaning::is_same_scalar;
use crate::object::pairing::{key, merge_key, pair};
use crate::object::{is_list_of_objects, items, members, remove};
use crate::ownership::Owners;

/// Maps in which each key stands for itself, so that other writers' keys outlive ours.
const SHARED_MAPS: [&str; 5] = ["metadata", "labels", "annotations", "data", "binaryData"];

pub struct Removed {
    /// The live object without the dropped fields.
    pub staying: Json,
    /// An apply would fail to remove some of them.
    pub lingers: bool,
    /// Other managers' fields that have gone with a dropped one.
    pub excluded: Vec<Excluded>,
    /// The fields that the edit gives an empty value, and that stay with the manager that has filled them.
    pub filled: Vec<Filled>,
}

pub struct Filled {
    pub manager: String,
    pub field: String,
}

/// `edit` is the content before and after. Without `in_place`, this also removes what only a replacement can, to see
/// whether one is needed.
pub fn remove_from(
    view: View<'_>,
    edit: [&Json; 2],
    live: &Json,
    schema: Option<Schema<'_>>,
    in_place: bool,
) -> Removed {
    let ([before, after], mut staying) = (edit, live.clone());
    let writers = Writers::of(live, view.manager, view.private_state);
    let owners = Owners::of(live);
    let mut removal = Removal {
        view,
        writers,
        schema,
        in_place,
        lingers: false,
        excluded: Vec::new(),
        filled: Vec::new(),
        path: Path::default(),
    };
    removal.members(before, after, &mut staying, &owners, Position::of(after).unwrap_or_default());
    Removed { staying, lingers: removal.lingers, excluded: removal.excluded, filled: removal.filled }
}

struct Removal<'a> {
    view: View<'a>,
    writers: Writers<'a>,
    schema: Option<Schema<'a>>,
    in_place: bool,
    lingers: bool,
    excluded: Vec<Excluded>,
    filled: Vec<Filled>,
    /// Of the value at hand, in the live object.
    path: Path,
}

impl Removal<'_> {
    fn members(&mut self, before: &Json, after: &Json, live: &mut Json, owners: &Owners<'_>, position: Position) {
        if let Some(alias) = stale_alias(before, after, live, position)
            && !self.has_other_manager(&owners.member(alias))
        {
            remove(live, alias);
            self.lingers = true;
        }
        for (name, old) in members(before).filter(|(name, old)| after[name] != **old) {
            self.path.0.push(Step::Attribute(name.clone()));
            self.member(name, [old, &after[name]], live, &owners.member(name), position);
            self.path.0.pop();
        }
    }

    /// `live` and `position` are those of the object that has the member.
    fn member(&mut self, name: &str, edit: [&Json; 2], live: &mut Json, owners: &Owners<'_>, position: Position) {
        let [old, new] = edit;
        let stays = new.is_null() && if self.in_place { position.keeps(name) } else { position.passes_on(name, old) };
        let Some(current) = live.get_mut(name).filter(|_| !stays) else { return };
        // An apply that empties an object, or a custom kind's list, leaves a null in its place.
        let is_emptied = if self.writers.is_custom() { empty_values::is_empty(new) } else { *new == json!({}) };
        self.lingers |= is_emptied && !SHARED_MAPS.contains(&name);
        let is_shared = match old {
            Json::Object(_) if SHARED_MAPS.contains(&name) => true,
            Json::Object(_) => self.has_other_manager(owners) && owners.is_by_parts() == Some(true),
            Json::Array(_) => owners.is_by_parts().unwrap_or(is_list_of_objects(old)),
            _ => false,
        };
        if new.is_null() && !is_shared {
            if self.may_remove(old, current, owners) {
                remove(live, name);
            }
            return;
        }
        if is_placeholder(new) && !is_shared && current != new {
            self.empty(edit, current, owners);
        }
        match current {
            Json::Array(list) if is_shared || is_list_of_objects(old) => {
                self.items(name, (items(old), items(new)), list, owners, position.member(name));
            }
            _ => self.by_position(old, new, current, owners, position.member(name)),
        }
        if !new.is_null() {
            return;
        }
        if members(current).next().is_none() && items(current).is_empty() {
            remove(live, name);
            // No apply owns an empty list, so none removes it.
            self.lingers |= self.writers.is_custom() && old.as_array().is_some_and(Vec::is_empty);
        } else if old.is_object() && !SHARED_MAPS.contains(&name) && !self.has_part_of_other_manager(current, owners) {
            // That manager had only changed configured fields, and what is left are the server's defaults.
            remove(live, name);
            self.lingers = true;
        } else if let Some(needed) = self.lost_requirement(name, old, current, position.member(name)) {
            for (other, value) in members(current) {
                let path = field_path::member(&self.path, other);
                let is_default = position.member(name).is_default(other, value)
                    || self.schema.is_some_and(|schema| schema.of_path(&path).is_default(value));
                if !is_default {
                    self.excluded.push(Excluded { path, by: format!("the removal of {needed}") });
                }
            }
            remove(live, name);
            self.lingers = true;
        }
    }

    /// An empty value leaves room for another writer from now on, but the edit that brings it empties the field.
    fn empty(&mut self, [old, new]: [&Json; 2], live: &mut Json, owners: &Owners<'_>) {
        if !owners.managers().any(|other| self.writers.may_keep(other)) {
            return;
        }
        // After an import, `old` is that writer's value, and nothing tells that it has not filled a placeholder.
        let is_imported = self.view.private_state.imported;
        let configured = if is_imported { new } else { old };
        let is_changed = is_imported || !other_managers::agrees(old, live, &Paths::default());
        match self.writers.keeper(&self.path, configured, owners).filter(|_| is_changed) {
            Some((manager, _)) => {
                self.filled.push(Filled { manager: manager.to_owned(), field: self.path.to_string() });
            }
            None => (*live, self.lingers) = (new.clone(), true),
        }
    }

    /// A member that was `configured`, and without which what is `left` of the object at hand is invalid, as a probe is
    /// without its handler.
    fn lost_requirement(&self, name: &str, configured: &Json, left: &Json, position: Position) -> Option<String> {
        let required: Vec<&str> = if self.writers.is_custom() {
            items(&self.schema?.of_path(&self.path).as_json()["required"]).iter().filter_map(Json::as_str).collect()
        } else {
            let in_table = position.block().iter().filter(|field| field.source == Source::Required);
            in_table.map(|field| field.json.as_str()).chain(unions::needed_members(name).iter().copied()).collect()
        };
        required.into_iter().find(|member| !configured[member].is_null() && left[member].is_null()).map(str::to_owned)
    }

    /// Finds the objects in a list of mixed types, whose items have only their places to go by.
    fn by_position(&mut self, before: &Json, after: &Json, live: &mut Json, owners: &Owners<'_>, position: Position) {
        let Json::Array(live) = live else { return self.members(before, after, live, owners, position) };
        for ((old, new), item) in items(before).iter().zip(items(after)).zip(live) {
            self.by_position(old, new, item, owners, position);
        }
    }

    fn items(
        &mut self,
        list: &str,
        edit: (&[Json], &[Json]),
        live: &mut Vec<Json>,
        owners: &Owners<'_>,
        position: Position,
    ) {
        let (before, after) = edit;
        let successors = pair(list, before, after);
        let is_shared = owners.is_by_parts() == Some(true);
        let mut origins = origins(&self.writers, (list, owners), is_shared, live, before).into_iter().enumerate();
        live.retain_mut(|item| {
            let Some((index, Some(origin))) = origins.next() else { return true };
            let (owners, old) = (owners.item(item), &before[origin]);
            let mut successor = successors[origin].map(|successor| &after[successor]);
            // Someone has edited the item's key. The plan has shown the edit from that key, and not from the old one.
            let is_edited = |member: &&str| !old[member].is_null() && !is_same_scalar(&old[member], &item[member]);
            if key(list, item) != key(list, old) && merge_key(list).iter().any(is_edited) && successor != Some(old) {
                successor = after.iter().find(|new| key(list, new) == key(list, item));
            }
            let Some(successor) = successor else { return !self.may_remove(old, item, &owners) };
            self.path.0.push(Step::Index(index));
            self.members(old, successor, item, &owners, position);
            self.path.0.pop();
            true
        });
    }

    fn has_part_of_other_manager(&self, live: &Json, owners: &Owners<'_>) -> bool {
        if owners.is_by_parts() != Some(true) {
            return self.has_other_manager(owners);
        }
        members(live).any(|(name, member)| self.has_part_of_other_manager(member, &owners.member(name)))
            || items(live).iter().any(|item| self.has_other_manager(&owners.item(item)))
    }

    fn has_other_manager(&self, owners: &Owners<'_>) -> bool {
        owners.managers().any(|other| self.view.manager.is_other_manager(other, &self.view.private_state.predecessors))
    }

    /// A dropped field stays with a manager that applies it too, or to which it had been left.
    fn may_remove(&mut self, configured: &Json, live: &Json, owners: &Owners<'_>) -> bool {
        let is_applied_too = owners.is_applied_by(&self.view.manager.name)
            && owners.managers().any(|other| self.writers.may_keep(other) && owners.is_applied_by(other));
        let may = !is_applied_too && !self.is_left(configured, live, owners);
        self.lingers |= may && !owners.is_applied_only_by(&self.view.manager.name);
        may
    }

    fn is_left(&self, configured: &Json, live: &Json, owners: &Owners<'_>) -> bool {
        !other_managers::agrees(configured, live, &Paths::default())
            && self.writers.keeper(&self.path, configured, owners).is_some()
    }
}

/// A pod's service account has two fields, and the server fills in each from the other. This gives the one that would
/// undo an edit of its twin.
fn stale_alias(before: &Json, after: &Json, live: &Json, position: Position) -> Option<&'static str> {
    const CURRENT: &str = "serviceAccountName";
    const DEPRECATED: &str = "serviceAccount";
    if !live["containers"].is_array() || live[CURRENT] != live[DEPRECATED] || position.keeps(CURRENT) {
        return None;
    }
    let is_unset = |name: &str| after[name].is_null() || after[name] == "";
    let is_edited = |name: &str| before[name] != after[name] && live[name] != after[name];
    match is_unset(CURRENT) {
        true if is_edited(DEPRECATED) => Some(CURRENT),
        true if is_edited(CURRENT) && is_unset(DEPRECATED) => Some(DEPRECATED),
        _ => None,
    }
}
