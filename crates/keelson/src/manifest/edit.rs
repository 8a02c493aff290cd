//! What an update does to a live object: it removes the fields that the manifest has dropped, then sets the rest.
//!
//! Server-side apply does the same wherever it can. This is how we know that it will, and what we send when it cannot.

use serde_json::json;
use tfplugin::{Path, Step};

use super::openapi::Schema;
use super::view::{Additions, Projection, View};
use super::writers::{Writers, is_placeholder};
use super::{PrivateState, atomic, content, dependent_defaults, empty_values, other_managers, overwritten};
use crate::Json;
use crate::catalog::lifecycle::{self, PVC_REQUEST};
use crate::catalog::unions::{self, Excluded};
use crate::catalog::{self, Position, aggregation, service_types};
use crate::object::field_path::Paths;
use crate::object::meaning::{is_same_scalar, same_meaning};
use crate::object::merge::lay_over;
use crate::object::pairing::pair;
use crate::object::{field_path, is_list_of_objects, items, members, put, remove, secret};
use crate::ownership::{Manager, Owners};

/// Maps in which each key stands for itself, so that other writers' keys outlive ours.
const SHARED_MAPS: [&str; 5] = ["metadata", "labels", "annotations", "data", "binaryData"];

pub struct Difference {
    /// The live object without the dropped fields.
    pub staying: Json,
    /// The live object as it should become.
    pub target: Json,
    /// An apply would leave a dropped field in place, or reset a computed one or another manager's.
    pub needs_patch: bool,
    /// Unconfigured fields that the edit removes, because they cannot stand beside configured ones.
    pub excluded: Vec<Excluded>,
    pub conflicts: Vec<Conflict>,
}

/// A field that the edit changes, although it has been left to another manager.
#[derive(Debug, PartialEq)]
pub struct Conflict {
    pub manager: String,
    pub field: String,
}

impl Difference {
    /// `before` and `after` are content. Whatever `before` has, the configuration is taken to have held.
    pub fn new(view: View<'_>, before: &Json, after: &Json, live: &Json, schema: Option<Schema<'_>>) -> Difference {
        let (mut staying, mut lingers) = without_dropped(view, before, after, live, true);
        // The rules that a controller has collected must not outlive the aggregation.
        let ends_aggregation = aggregation::is_aggregating(live) && !aggregation::is_aggregating(&staying);
        if ends_aggregation {
            field_path::set(&mut staying, &Path::attribute("rules"), after["rules"].clone());
            lingers = true;
        }

        let other_managers = other_managers::find(view, before, after, &staying);
        let ours = &*other_managers::undone(&other_managers, &staying);

        let is_unchanged = |path: &&Path| match before {
            Json::Null => !field_path::get(live, &path.0).is_null(),
            _ if view.private_state.had_configured(path, field_path::get(after, &path.0)) => true,
            _ => counterpart(before, after, path) == field_path::get(after, &path.0),
        };
        let computed: Vec<Path> = view.computed.iter().filter(is_unchanged).cloned().collect();
        let project = |computed, additions| {
            Projection { view: View { computed, ..view }, by_meaning: false, lists_are_shared: false, additions }
                .of(after, ours)
        };
        let now = view.since_write(before, |additions| project(&computed, additions));
        let spares_computed =
            !computed.is_empty() && project(&computed, Additions::All) != project(&[], Additions::All);

        let typed = |json: Json| schema.map(|schema| schema.fit(&json).0).unwrap_or(json);
        let wanted = typed(after.clone());
        let mut target = lay_over(&typed(now), &wanted, &staying);
        atomic::write_whole(View { computed: &computed, ..view }, &mut target, before, &wanted, live);
        // They are a set, which `lay_over` takes for one value.
        if let Some(Json::Array(finalizers)) = target.pointer_mut("/metadata/finalizers") {
            let others = items(&staying["metadata"]["finalizers"]).iter().filter(|name| !finalizers.contains(name));
            finalizers.extend(others.cloned().collect::<Vec<_>>());
        }
        let overwritten = overwritten::find(view, before, &staying, &target);
        let mut stale = dependent_defaults::stale(after, live, &target, |_| false);
        stale.retain(|it| {
            !it.managers.iter().any(|other| view.manager.is_other_manager(other, &view.private_state.predecessors))
        });
        stale.iter().for_each(|it| field_path::set(&mut target, &it.path, it.value.clone()));
        let mut excluded = unions::excluded(after, &target, schema.map_or(&Json::Null, Schema::as_json));
        unions::remove(&mut target, &excluded);

        let mut search = Conflicts { writers: Writers::of(live, view.manager, view.private_state), found: Vec::new() };
        search.within("", &Path::default(), [before, &staying, &target], &Owners::of(live));
        // Kubernetes itself decides whether a PVC's request may change.
        search.found.retain(|it| lifecycle::pvc_request(&target).is_none() || it.field != PVC_REQUEST.join("."));
        let lingers = lingers || loses_an_item("", &staying, &target, &Owners::of(live));
        let needs_patch = lingers
            || atomic::has_unconfigured_parts(view, after, &target)
            || spares_computed
            || !other_managers.is_empty()
            || !stale.is_empty()
            || !excluded.is_empty();
        excluded.extend(overwritten);
        if ends_aggregation && items(&after["rules"]).is_empty() && !items(&live["rules"]).is_empty() {
            excluded.push(Excluded { path: Path::attribute("rules"), by: "the end of the aggregation".to_owned() });
        }
        excluded.extend(service_types::dropped(live, &target, &|manager| view.is_own(manager)));
        Difference { conflicts: search.found, staying, target, needs_patch, excluded }
    }

    /// Spells the configured values as `body` does. Elsewhere `2` and `"2"` are the same value, but not once a CRD has
    /// changed the field's type.
    pub fn respell(&mut self, body: &Json) {
        fn retype(list: &str, target: &mut Json, body: &Json) {
            match target {
                Json::Object(members) => members.iter_mut().for_each(|(name, it)| retype(name, it, &body[name])),
                Json::Array(ours) => {
                    let partners = pair(list, ours, items(body));
                    for (index, (item, partner)) in ours.iter_mut().zip(partners).enumerate() {
                        retype(list, item, &body[partner.unwrap_or(index)]);
                    }
                }
                scalar if is_same_scalar(scalar, body) => *scalar = body.clone(),
                _ => {}
            }
        }
        retype("", &mut self.target, body);
        empty_values::add_empty_lists("", &mut self.target, body);
    }
}

/// Whether `target` lacks an item of a list that the server merges. If someone has edited an item's key, such as a
/// port's number, an apply would add our item and leave theirs.
fn loses_an_item(list: &str, live: &Json, target: &Json, owners: &Owners<'_>) -> bool {
    if live == target || owners.is_by_parts() == Some(false) {
        return false;
    }
    let is_lost = |(item, partner): (&Json, Option<usize>)| {
        partner.is_none_or(|partner| loses_an_item(list, item, &target[partner], &owners.item(item)))
    };
    items(live).iter().zip(pair(list, items(live), items(target))).any(is_lost)
        || members(live).any(|(name, member)| loses_an_item(name, member, &target[name], &owners.member(name)))
}

/// What `before` has for the value at a path in `after`, where list items may have moved.
fn counterpart<'a>(mut before: &'a Json, mut after: &Json, path: &Path) -> &'a Json {
    let mut list = "";
    for step in &path.0 {
        (before, after) = match step {
            Step::Index(index) if is_list_of_objects(after) => {
                let origin = pair(list, items(after), items(before)).get(*index).copied().flatten();
                (origin.map_or(&Json::Null, |origin| &before[origin]), &after[*index])
            }
            Step::Index(index) => (&before[*index], &after[*index]),
            Step::Attribute(name) | Step::Key(name) => {
                list = name;
                (&before[name], &after[name])
            }
        };
    }
    before
}

/// Also says whether an apply would fail to remove any of them.
fn without_dropped(view: View<'_>, before: &Json, after: &Json, live: &Json, in_place: bool) -> (Json, bool) {
    let mut staying = live.clone();
    let writers = Writers::of(live, view.manager, view.private_state);
    let mut removal = Removal { view, writers, in_place, lingers: false, path: Path::default() };
    removal.members(before, after, &mut staying, &Owners::of(live), Position::of(after).unwrap_or_default());
    (staying, removal.lingers)
}

struct Removal<'a> {
    view: View<'a>,
    /// Otherwise it also removes what only a replacement can, to see whether one is needed.
    in_place: bool,
    lingers: bool,
    writers: Writers<'a>,
    /// The members that lead to the value at hand.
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
            Json::Object(_) => {
                SHARED_MAPS.contains(&name) || self.has_other_manager(owners) && owners.is_by_parts() == Some(true)
            }
            Json::Array(_) => owners.is_by_parts().unwrap_or(is_list_of_objects(old)),
            _ => false,
        };
        if new.is_null() && !is_shared {
            if self.may_remove(old, current, owners) {
                remove(live, name);
            }
            return;
        }
        // An empty value leaves room for another writer from now on, but the edit that brings it empties the field.
        // After an import, `old` is that writer's value and was never configured.
        let is_edit = is_placeholder(new) && !self.view.private_state.imported;
        let is_filled = owners.managers().any(|other| self.writers.may_keep(other)) && current != new;
        if is_edit && !is_shared && is_filled && !self.is_left(old, current, owners) {
            (*current, self.lingers) = (new.clone(), true);
        }
        match current {
            Json::Array(list) if is_shared || is_list_of_objects(old) => {
                self.items(name, (items(old), items(new)), list, owners, position.member(name));
            }
            _ => self.by_position(old, new, current, owners, position.member(name)),
        }
        if new.is_null() && members(current).next().is_none() && items(current).is_empty() && is_shared {
            remove(live, name);
            // No apply owns an empty list, so none removes it.
            self.lingers |= self.writers.is_custom() && old.as_array().is_some_and(Vec::is_empty);
        }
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
        let mut origins = pair(list, live, before).into_iter();
        live.retain_mut(|item| {
            let Some(origin) = origins.next().flatten() else { return true };
            let owners = owners.item(item);
            let Some(successor) = successors[origin] else { return !self.may_remove(&before[origin], item, &owners) };
            self.members(&before[origin], &after[successor], item, &owners, position);
            true
        });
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

struct Conflicts<'a> {
    writers: Writers<'a>,
    found: Vec<Conflict>,
}

impl Conflicts<'_> {
    fn within(&mut self, name: &str, path: &Path, [before, live, target]: [&Json; 3], owners: &Owners<'_>) {
        if is_same_scalar(target, live) || same_meaning(target, live) {
            return;
        }
        if live.is_object() && target.is_object() {
            for (name, member) in members(target) {
                let versions = [&before[name], &live[name], member];
                self.within(name, &field_path::member(path, name), versions, &owners.member(name));
            }
        } else if live.is_array() && owners.is_by_parts() == Some(true) {
            let origins = pair(name, items(target), items(before));
            for (index, partner) in pair(name, items(target), items(live)).into_iter().enumerate() {
                let Some(item) = partner.map(|partner| &live[partner]) else { continue };
                let before = origins[index].map_or(&Json::Null, |origin| &before[origin]);
                self.within(name, &path.index(index), [before, item, &target[index]], &owners.item(item));
            }
        } else if !other_managers::agrees(before, live, &Paths::default())
            && let Some((manager, _)) = self.writers.keeper(path, target, owners)
        {
            self.found.push(Conflict { manager: manager.into(), field: path.to_string() });
        }
    }
}

/// The paths at which going from the manifest `before` to `after` changes what the catalog knows to be immutable.
/// `object` is the object as last seen, with the configured values as `before` spells them.
pub fn immutable_changes(before: &Json, after: &Json, object: &Json, private_state: &PrivateState) -> Vec<Path> {
    let Some(table) = catalog::table_of(after).filter(|_| object["apiVersion"] == after["apiVersion"]) else {
        return Vec::new();
    };
    let spoken_of = |before| if private_state.imported { empty_values::spoken_of(&before, after) } else { before };
    // Nothing tells here how the object has a null that both manifests have, and it is no change.
    let [before, after] =
        empty_values::in_edit(before, after, &Json::Null, None).map(|manifest| content::of(&manifest));
    let before = private_state.recall(before, &after);
    let mut object = object.clone();
    if secret::is_secret(&after) {
        put(&mut object, &["data"], before["data"].clone());
    }
    let view = View { manager: &Manager::default(), computed: &[], private_state };
    let (staying, _) = without_dropped(view, &spoken_of(before), &after, &object, false);
    let now =
        Projection { view, by_meaning: false, lists_are_shared: true, additions: Additions::None }.of(&after, &staying);
    let mut target = lay_over(&now, &after, &staying);
    if private_state.ownership_record.grown
        || lifecycle::exceeds(lifecycle::requested_size(&target), &private_state.ownership_record.capacity)
    {
        lifecycle::keep_growth(&mut target, &object);
    }
    [&mut object, &mut target].into_iter().for_each(remove_empty_resources);
    table.immutable_changes(&object, &target).iter().map(|path| field_path::parse(path).unwrap_or_default()).collect()
}

/// The server gives every container `resources`, so to spell out an empty one is no change.
fn remove_empty_resources(json: &mut Json) {
    for (name, member) in json.as_object_mut().into_iter().flatten() {
        let containers = member.as_array_mut().filter(|_| ["containers", "initContainers"].contains(&name.as_str()));
        for container in containers.into_iter().flatten().filter_map(Json::as_object_mut) {
            container.retain(|name, value| name != "resources" || value.as_object().is_none_or(|it| !it.is_empty()));
        }
        remove_empty_resources(member);
    }
}
