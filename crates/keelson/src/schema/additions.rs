//! What a controller adds to a list that the configuration leaves out is not drift.

use tfplugin::Path;

use crate::Json;
use crate::catalog::unions::Excluded;
use crate::catalog::{Destination, Field, Shape, Source};
use crate::object::pairing::{pair, partners};
use crate::object::{field_path, items, members, remove};
use crate::ownership::{Manager, Owners, TYPED_MANAGER};

/// `live` without those additions. `stored` gives the state in the API's JSON.
pub fn without(fields: &[Field], live: &Json, stored: impl FnOnce() -> Json) -> Json {
    let (mut rest, owners) = (live.clone(), Owners::of(live));
    if owners.managers().any(is_other_manager) {
        strip(fields, &mut rest, &stored(), &owners);
    }
    rest
}

/// The lists from which an edit of `live` into `target` takes such additions. `shown` is `live` [`without`] them.
pub fn lost(name: &str, path: &Path, [live, shown, target]: [&Json; 3]) -> Vec<Path> {
    if live == shown || live == target {
        return Vec::new();
    }
    let Json::Array(list) = live else {
        let within = |(name, member): (&String, &Json)| {
            lost(name, &field_path::member(path, name), [member, &shown[name], &target[name]])
        };
        return members(live).flat_map(within).collect();
    };
    if list.len() != items(shown).len() {
        let is_lost = |item: &Json| !items(shown).contains(item) && !items(target).contains(item);
        return Vec::from_iter(list.iter().any(is_lost).then(|| path.clone()));
    }
    let within =
        |(index, partner): (usize, &Json)| lost(name, &path.index(index), [&live[index], &shown[index], partner]);
    partners(name, live, target).into_iter().enumerate().flat_map(within).collect()
}

/// Other managers' fields that go because the edit from `stored` adds the block around them, and writes that whole. State
/// lacks a shared block that is not configured, so the plan's values cannot say it.
pub fn overwritten(name: &str, path: &Path, [stored, live, target]: [&Json; 3], owners: &Owners<'_>) -> Vec<Excluded> {
    let mut found: Vec<Excluded> = Vec::new();
    if live == target || target.is_null() {
        return found;
    }
    for (member, value) in members(live) {
        let (path, owners) = (field_path::member(path, member), owners.member(member));
        if !stored.is_null() || !target[member].is_null() {
            found.extend(overwritten(member, &path, [&stored[member], value, &target[member]], &owners));
        } else if owners.managers().any(|manager| !Manager::default().is_own(manager, &[])) {
            found.push(Excluded { path, by: format!("the new {name}") });
        }
    }
    let [stored, target] = [stored, target].map(|other| partners(name, live, other));
    for (index, item) in items(live).iter().enumerate().filter(|(index, _)| !stored[*index].is_null()) {
        found.extend(overwritten(name, &path.index(index), [stored[index], item, target[index]], &owners.item(item)));
    }
    found
}

fn is_other_manager(other: &str) -> bool {
    Manager { name: TYPED_MANAGER.to_owned(), ..Manager::default() }.is_other_manager(other, &[])
}

fn is_theirs(owners: &Owners<'_>) -> bool {
    owners.managers().next().is_some() && owners.managers().all(is_other_manager)
}

fn strip(fields: &[Field], live: &mut Json, stored: &Json, owners: &Owners<'_>) {
    for field in fields.iter().filter(|field| field.destination == Destination::Object) {
        if field.as_block().is_some_and(|block| block.inline) {
            strip(field.fields(), live, stored, owners);
            continue;
        }
        let (name, had, owners) = (field.json.as_str(), &stored[&field.json], owners.member(&field.json));
        let Some(value) = live.get_mut(name).filter(|_| field.source != Source::ReadOnly) else { continue };
        // The other sources are no drift as it is, and state follows the cluster there.
        let is_optional = field.source == Source::Optional;
        let is_spent = match (&field.shape, value) {
            (Shape::Block(_) | Shape::List(_) | Shape::Set(_), Json::Array(list)) if items(had).is_empty() => {
                list.retain(|item| !(is_optional && is_theirs(&owners.item(item))));
                list.is_empty() && is_theirs(&owners)
            }
            (Shape::Block(block), Json::Array(list)) => {
                let partners = pair(name, list, items(had));
                for (item, partner) in list.iter_mut().zip(partners) {
                    let Some(partner) = partner else { continue };
                    let owners = owners.item(item);
                    strip(&block.fields, item, &had[partner], &owners);
                }
                false
            }
            // A block that is there only to hold such a list goes with it.
            (Shape::Block(block), object @ Json::Object(_)) => {
                let was_filled = members(object).next().is_some();
                strip(&block.fields, object, had, &owners);
                was_filled && had.is_null() && members(object).next().is_none()
            }
            _ => false,
        };
        if is_spent && is_optional {
            remove(live, name);
        }
    }
}
