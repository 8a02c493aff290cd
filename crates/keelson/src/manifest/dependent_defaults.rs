//! Defaults that derive from other fields, such as a pull policy from an image or `rollingUpdate` from a strategy's
//! type. The server sets one only where it is absent, so it goes stale unless an edit takes it away.

use tfplugin::{Path, Value};

use crate::Json;
use crate::catalog::{self, Field, Pick, Position, Seen, Shape, Source, Update};
use crate::object::pairing::partners;
use crate::object::{field_path, items, members};
use crate::ownership::Owners;
use crate::schema::convert::{Form, Zeros, from_json, member};

pub struct Stale {
    /// In the target.
    pub path: Path,
    /// What to send: null to have the server choose.
    pub value: Json,
    pub managers: Vec<String>,
}

/// The derived fields that `desired` leaves out, and that going from `live` to `target` outdates or drops. `is_open` says
/// whether a part of `target` may yet change.
pub fn stale(desired: &Json, live: &Json, target: &Json, is_open: fn(&Json) -> bool) -> Vec<Stale> {
    let (Some(table), Some(position)) = (catalog::table_of(target), Position::of(target)) else { return Vec::new() };
    let resources = [live, target].map(|object| from_json(table.fields(), object, Zeros::Computed));
    let mut search = Search { resources, is_open, found: Vec::new() };
    search.within(("", &Path::default()), [desired, live, target], &Owners::of(live), position);
    search.found
}

struct Search {
    /// The live object and the target, as the catalog's rules read them.
    resources: [Value; 2],
    is_open: fn(&Json) -> bool,
    found: Vec<Stale>,
}

impl Search {
    fn within(&mut self, (list, path): (&str, &Path), versions: [&Json; 3], owners: &Owners<'_>, position: Position) {
        let [desired, live, target] = versions;
        if position.block().is_empty() || live.is_null() {
            return;
        }
        let [desired_items, live_items] = [desired, live].map(|other| partners(list, target, other));
        for (index, item) in items(target).iter().enumerate() {
            let versions = [desired_items[index], live_items[index], item];
            self.within((list, &path.index(index)), versions, &owners.item(live_items[index]), position);
        }
        for (name, inner) in members(target) {
            let versions = [&desired[name], &live[name], inner];
            self.within((name, &field_path::member(path, name)), versions, &owners.member(name), position.member(name));
        }
        for field in position.block().iter().filter(|field| is_respelled(field, position, live, target)) {
            let path = field_path::member(path, &field.json);
            self.found.push(Stale { path, value: live[&field.json].clone(), managers: Vec::new() });
        }
        for field in position.derived() {
            // A map that the server has derived gives way whole to one that is configured.
            let is_asked = !desired[&field.json].is_null();
            let is_mixed = matches!(field.shape, Shape::Map(_)) && desired[&field.json] != target[&field.json];
            if !target.is_object() || is_asked && !is_mixed || live[&field.json].is_null() {
                continue;
            }
            let blocks = [live, target].map(|block| from_json(position.block(), block, Zeros::Computed));
            let value = blocks[0].get(field.name);
            let [before, after] =
                [0, 1].map(|side| Seen { value, block: &blocks[side], resource: &self.resources[side] });
            if is_asked {
                let (path, value) = (field_path::member(path, &field.json), desired[&field.json].clone());
                let is_stale = field.filled_from.is_none() && field.is_as_derived(&before);
                self.found.extend(is_stale.then_some(Stale { path, value, managers: managers_of(field, owners) }));
                continue;
            }
            let is_dropped = field.sticky && target[&field.json].is_null();
            let is_idle =
                matches!(blocks.each_ref().map(|it| field.applies(position.block(), it)), [Some(true), Some(false)]);
            // A default is not worth a replacement.
            let can_follow = !matches!(field.update, Update::ReplaceIf(_));
            let is_outdated =
                can_follow && field.is_as_derived(&before) && (!field.is_as_derived(&after) || (self.is_open)(target));
            if is_idle || is_dropped || is_outdated {
                let derived = field.derivation(&after).filter(|_| field.sticky);
                self.found.push(Stale {
                    path: field_path::member(path, &field.json),
                    value: derived.and_then(|derived| member(field, &derived, Form::Sent)).unwrap_or_default(),
                    // The edit takes a dropped value from its manager in any case.
                    managers: if is_dropped { Vec::new() } else { managers_of(field, owners) },
                });
            }
        }
    }
}

/// `block` has the owners of the field's block. Whoever owns a value whole, such as a binding's `subjects`, has not
/// thereby chosen a default inside it.
fn managers_of(field: &Field, block: &Owners<'_>) -> Vec<String> {
    if block.is_by_parts() == Some(false) {
        return Vec::new();
    }
    block.member(&field.json).managers().map(str::to_owned).collect()
}

/// Whether an edit only spells out or drops the default of an immutable field, as in `shareProcessNamespace: false` or
/// `affinity: {}`. The server may refuse that, and it is not worth a replacement.
fn is_respelled(field: &Field, position: Position, live: &Json, target: &Json) -> bool {
    let is_idle = |block: &Json| {
        let read = from_json(std::slice::from_ref(field), block, Zeros::Computed);
        block[&field.json] != "" && field.is_unset(read.get(field.name))
    };
    // An empty value leaves the choice to the cluster, as of a Pod's node.
    let is_left_open = field.source == Source::Computed && target[&field.json] == "" && !live[&field.json].is_null();
    // A ConfigMap or a Secret can be made immutable.
    let is_sealed = live["immutable"] == true && matches!(field.shape, Shape::Map(_));
    field.as_block().is_none_or(|block| block.empty_is_absent)
        && target.is_object()
        && live[&field.json] != target[&field.json]
        && (position.member(&field.json).is_frozen() || position.is_restricted() || is_sealed)
        && (is_idle(live) && is_idle(target) || is_left_open && matches!(field.pick, Some(Pick::If(_))))
}
