//! What an update does to a live object: it removes the fields that the manifest has dropped, then sets the rest.
//!
//! Server-side apply does the same wherever it can. This is how we know that it will, and what we send when it cannot.

use tfplugin::{Path, Step};

use super::dropped::{self, Filled, Removed};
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
use crate::object::pairing::{pair, partners};
use crate::object::{field_path, is_list_of_objects, items, members, put, secret};
use crate::ownership::{Manager, Owners};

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
    pub filled: Vec<Filled>,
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
        let Removed { mut staying, mut lingers, excluded: orphaned, filled } =
            dropped::remove_from(view, [before, after], live, schema, true);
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
        lingers |= service_types::reset_hidden_policy([before, after], live, &mut target);
        let overwritten = overwritten::find(view, before, live, &target, schema);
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
        excluded.extend(orphaned.into_iter().chain(overwritten));
        if ends_aggregation && items(&after["rules"]).is_empty() && !items(&live["rules"]).is_empty() {
            excluded.push(Excluded { path: Path::attribute("rules"), by: "the end of the aggregation".to_owned() });
        }
        excluded.extend(service_types::dropped(live, &target, &|manager| view.is_own(manager)));
        Difference { conflicts: search.found, staying, target, needs_patch, excluded, filled }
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
                (partners(list, after, before).get(*index).copied().unwrap_or(&Json::Null), &after[*index])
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
            let [origins, in_live] = [before, live].map(|other| partners(name, target, other));
            for (index, item) in in_live.into_iter().enumerate().filter(|(_, item)| !item.is_null()) {
                self.within(name, &path.index(index), [origins[index], item, &target[index]], &owners.item(item));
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
    let staying = dropped::remove_from(view, [&spoken_of(before), &after], &object, None, false).staying;
    let mut target = with_content(&after, &staying, private_state);
    if private_state.ownership_record.grown
        || lifecycle::exceeds(lifecycle::requested_size(&target), &private_state.ownership_record.capacity)
    {
        lifecycle::keep_growth(&mut target, &object);
    }
    [&mut object, &mut target].into_iter().for_each(remove_empty_resources);
    let paths = table.immutable_changes(&object, &target);
    let paths = paths.iter().map(|path| field_path::parse(path).unwrap_or_default());
    paths.filter(|path| !spells_out_a_filled_value(path, &object, &target)).collect()
}

/// The object as last seen has a configured empty value, where the server has put its usual one.
fn spells_out_a_filled_value(path: &Path, object: &Json, target: &Json) -> bool {
    let dotted = field_path::dotted_names(path);
    let (within, name) = dotted.rsplit_once('.').unwrap_or(("", &dotted));
    let position = within.split_terminator('.').fold(Position::of(target).unwrap_or_default(), Position::member);
    is_placeholder(field_path::get(object, &path.0)) && position.is_usual(name, field_path::get(target, &path.0))
}

/// `object` with the values of this content, and with all that it has beyond them.
pub fn with_content(content: &Json, object: &Json, private_state: &PrivateState) -> Json {
    let view = View { manager: &Manager::default(), computed: &[], private_state };
    let projection = Projection { view, by_meaning: false, lists_are_shared: true, additions: Additions::None };
    lay_over(&projection.of(content, object), content, object)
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
