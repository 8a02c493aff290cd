//! The attribute `object`, as a plan promises it: configured values known, and the server's choices unknown.
//!
//! Terraform fixes the keys of a known object at plan time, so the server's choices have to be foreseen. The plan that
//! it makes again during apply may only fill in unknown values, so whatever hangs on an unknown value, or on a schema
//! that is not there yet, is unknown as a whole.

use serde_json::Map;
use tfplugin::Path;

use super::object::configured;
use crate::Json;
use crate::arguments::dynamic::{is_unknown, is_wholly_known, unknown};
use crate::catalog::{Position, unions};
use crate::manifest::openapi::Schema;
use crate::manifest::{content, dependent_defaults};
use crate::object::field_path::{self, Paths};
use crate::object::pairing::{key, merge_key, pair};
use crate::object::{is_list_of_objects, items, members, put, remove, secret};

/// What tells which members the server fills in.
#[derive(Clone, Copy)]
enum Guide<'a> {
    Catalog(Position),
    Schema(Schema<'a>),
    None,
}

#[derive(Clone)]
struct Place<'a> {
    name: &'a str,
    guide: Guide<'a>,
    computed: Paths<'a>,
}

impl<'a> Place<'a> {
    fn member(&self, name: &'a str) -> Place<'a> {
        let guide = match self.guide {
            _ if name == "metadata" => Guide::Catalog(Position::default()),
            Guide::Catalog(known) => Guide::Catalog(known.member(name)),
            Guide::Schema(schema) => Guide::Schema(schema.member(name)),
            Guide::None => Guide::None,
        };
        Place { name, guide, computed: self.computed.member(name) }
    }

    fn item(&self, index: usize) -> Place<'a> {
        let guide = if let Guide::Schema(schema) = self.guide { Guide::Schema(schema.item()) } else { self.guide };
        Place { name: self.name, guide, computed: self.computed.item(index) }
    }

    fn defaulted(&self) -> Vec<&'a str> {
        let mut defaulted = match self.guide {
            Guide::Catalog(known) => known.defaulted(),
            // The top level is known even before there is a schema.
            Guide::Schema(schema) if !self.name.is_empty() => schema.defaulted(),
            _ => Vec::new(),
        };
        defaulted.extend(self.computed.last_names());
        defaulted
    }
}

fn is_identified(manifest: &Json) -> bool {
    manifest.is_object() && is_wholly_known(&manifest["apiVersion"]) && is_wholly_known(&manifest["kind"])
}

pub fn for_create(manifest: &Json, computed: &[Path], schema: Option<Schema<'_>>) -> Json {
    if !is_identified(manifest) {
        return unknown();
    }
    let guide = Position::of(manifest).map(Guide::Catalog).or(schema.map(Guide::Schema)).unwrap_or(Guide::None);
    let configured = configured(manifest);
    let mut object = fresh(&configured, &Place { name: "", guide, computed: Paths::new(computed) });
    if let Guide::None = guide {
        for (name, _) in
            members(&configured).filter(|(name, it)| *name != "metadata" && (it.is_object() || it.is_array()))
        {
            put(&mut object, &[name], unknown());
        }
    }
    for name in ["name", "namespace", "labels", "annotations"].into_iter().chain(content::ASSIGNED) {
        if object["metadata"][name].is_null() || object["metadata"][name] == "" {
            put(&mut object, &["metadata", name], unknown());
        }
    }
    for member in secret::members(manifest) {
        remove(&mut object, member);
    }
    object
}

fn fresh<'a>(configured: &'a Json, place: &Place<'a>) -> Json {
    match configured {
        _ if place.computed.end_here() => unknown(),
        Json::Null => unknown(),
        Json::Object(members) => {
            let defaulted = place.defaulted().into_iter().map(|name| (name.to_owned(), unknown()));
            defaulted.chain(members.iter().map(|(name, it)| (name.clone(), fresh(it, &place.member(name))))).collect()
        }
        Json::Array(items) => items.iter().enumerate().map(|(index, item)| fresh(item, &place.item(index))).collect(),
        scalar => scalar.clone(),
    }
}

/// The `prior` object with the edit from the manifest `before` to `after`. Without `drops`, it removes nothing.
pub fn for_update(before: &Json, after: &Json, prior: &Json, computed: &[Path], drops: bool) -> Json {
    if !is_identified(after) {
        return unknown();
    }
    let guide = Position::of(after).map_or(Guide::None, Guide::Catalog);
    let place = Place { name: "", guide, computed: Paths::new(computed) };
    let (before, mut after) = (configured(before), configured(after));
    // They cannot change in an update, however they are written or left out.
    for name in ["name", "namespace"] {
        put(&mut after, &["metadata", name], before["metadata"][name].clone());
    }
    let prior = content::lean(prior.clone());
    let mut object = Update { drops }.value(&before, &after, &prior, &place);
    for stale in dependent_defaults::stale(&after, &prior, &object, |part| !is_wholly_known(part)) {
        field_path::set(&mut object, &stale.path, unknown());
    }
    let excluded = unions::excluded(&after, &object, &Json::Null);
    unions::remove(&mut object, &excluded);
    object
}

/// Whether the list has other writers' items, which stay only if the server merges it. Only the live object says so.
fn may_lose_others(before: &Json, after: &Json, prior: &Json, list: &str) -> bool {
    let mut others = items(prior).iter().skip(items(before).len()).filter(|item| item.is_object());
    others.any(|other| items(after).is_empty() || before.is_null() && key(list, other).is_none())
}

struct Update {
    drops: bool,
}

impl Update {
    fn value<'a>(&self, before: &Json, after: &'a Json, prior: &Json, place: &Place<'a>) -> Json {
        match after {
            _ if before == after => prior.clone(),
            _ if place.computed.end_here() => unknown(),
            Json::Object(_) if prior.is_object() => self.members(before, after, prior, place),
            Json::Array(_) if may_lose_others(before, after, prior, place.name) => unknown(),
            Json::Array(_)
                if is_list_of_objects(prior) && items(after).iter().any(|it| it.is_object() || is_unknown(it)) =>
            {
                self.items(before, after, prior, place)
            }
            _ => fresh(after, place),
        }
    }

    fn members<'a>(&self, before: &Json, after: &'a Json, prior: &Json, place: &Place<'a>) -> Json {
        let defaulted = place.defaulted();
        // In built-in kinds, `type` decides which other fields the server fills in.
        let is_retyped = !after["type"].is_null() && after["type"] != before["type"] && after["type"] != prior["type"];
        if is_retyped && !place.name.is_empty() && defaulted.contains(&"type") {
            return if is_unknown(&after["type"]) { unknown() } else { fresh(after, place) };
        }
        let mut object: Map<_, _> = prior.as_object().cloned().unwrap_or_default();
        let drops = self.drops || members(after).next().is_none();
        for (name, _) in members(before).filter(|(name, old)| drops && !old.is_null() && after.get(name).is_none()) {
            let may_return = matches!(place.guide, Guide::None) || place.name == "metadata";
            match may_return || defaulted.contains(&name.as_str()) {
                true => object.insert(name.clone(), unknown()),
                false => object.remove(name),
            };
        }
        for (name, member) in members(after) {
            let is_filler =
                place.name == "metadata" && member.is_null() && matches!(name.as_str(), "name" | "namespace");
            if !is_filler {
                object.insert(name.clone(), self.value(&before[name], member, &prior[name], &place.member(name)));
            }
        }
        Json::Object(object)
    }

    fn items<'a>(&self, before: &Json, after: &'a Json, prior: &Json, place: &Place<'a>) -> Json {
        let list = place.name;
        let has_known_key = |item: &Json| {
            key(list, item).is_some() && merge_key(list).iter().all(|member| is_wholly_known(&item[*member]))
        };
        if !is_wholly_known(after) && !items(after).iter().all(has_known_key) {
            return unknown();
        }
        // `object` has the configured items first, in their order, and then those of others.
        let origins = pair(list, items(after), items(before));
        let ours = items(after).iter().zip(&origins).enumerate().map(|(index, (item, origin))| match origin {
            Some(origin) => self.value(&before[*origin], item, &prior[*origin], &place.item(index)),
            None => fresh(item, &place.item(index)),
        });
        let is_now_ours = |other: &Json| {
            key(list, other).is_some() && items(after).iter().any(|item| key(list, item) == key(list, other))
        };
        let others = items(prior).iter().enumerate().filter(|&(index, other)| {
            let was_ours = index < items(before).len();
            if was_ours { !self.drops && !origins.contains(&Some(index)) } else { !is_now_ours(other) }
        });
        ours.chain(others.map(|(_, other)| other.clone())).collect()
    }
}
