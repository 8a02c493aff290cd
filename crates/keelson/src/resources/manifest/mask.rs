//! Keeps values out of `object`: those that are [left out](super::left_out), and those at `sensitive_fields`, where each
//! scalar is masked on its own, so that the shape stays.

use tfplugin::{Path, Value};

use super::left_out::LeftOut;
use super::state;
use crate::Json;
use crate::arguments::dynamic::{is_unknown, is_wholly_known, like, to_json, unknown};
use crate::arguments::patterns;
use crate::catalog::lifecycle;
use crate::live::Context;
use crate::object::field_path::{self, Patterns};
use crate::object::pairing::merge_key;
use crate::object::secret::{self, HIDDEN};
use crate::object::{for_each_leaf, list_placeholders};

/// State finds the object by these.
const IDENTITY: [&str; 6] =
    ["/apiVersion", "/kind", "/metadata/name", "/metadata/generateName", "/metadata/namespace", "/metadata/uid"];

/// `object` as the resource with these attributes may show it. Unknown values stay so.
pub fn masked(context: &Context, mut object: Json, resource: &Value) -> Json {
    if !context.shows_values(resource) {
        LeftOut::of(&manifest_to_search(resource)).remove_from(&mut object);
    }
    let patterns = patterns::sensitive(resource);
    let patterns = Patterns::new(&patterns);
    let identity = IDENTITY.map(|pointer| object.pointer(pointer).cloned());
    forget_unnamed("", &mut object, &patterns);
    let misplaced = if secret::resembles(&object) { secret::places(&object) } else { Vec::new() };
    let places = [patterns.find(&object), misplaced].concat();
    object = with_masks(object, &places);
    // An index in a path is one in `manifest`, where drift has moved no item.
    if let Some(manifest) = (!patterns.is_empty()).then(|| resource.get("manifest").to_json()).flatten() {
        let places = patterns.find(&manifest);
        for_each_leaf(&mut object, &list_placeholders::without(with_masks(manifest, &places)), &|leaf, configured| {
            if configured == HIDDEN {
                mask(leaf);
            }
        });
    }
    for (pointer, value) in IDENTITY.into_iter().zip(identity) {
        object.pointer_mut(pointer).into_iter().zip(value).for_each(|(slot, value)| *slot = value);
    }
    object
}

/// Brings a stored `object` in line with `show_values`, for the plans that have no refresh to do that.
pub fn recall(context: &Context, state: &mut Value) {
    let manifest = manifest_to_search(state);
    let left_out = LeftOut::of(&manifest);
    if left_out.is_empty() {
        return;
    }
    let stored = to_json(state.get("object"));
    let mut object = stored.clone();
    if context.shows_values(state) {
        left_out.restore_in(&mut object, &state::computed(state), None);
    }
    let object = masked(context, object, state);
    if object != stored {
        state.set("object", like(&object, state.get("object")));
    }
}

/// Null for a CRD, which is large and of which nothing is left out.
fn manifest_to_search(resource: &Value) -> Json {
    let address = state::address(resource);
    if (address.group(), address.kind.as_str()) == lifecycle::CRD {
        Json::Null
    } else {
        to_json(resource.get("manifest"))
    }
}

fn with_masks(mut json: Json, places: &[Path]) -> Json {
    for place in places {
        if let Some(part) = field_path::get_mut(&mut json, &place.0) {
            for_each_leaf(part, &Json::Null, &|leaf, _| mask(leaf));
        }
    }
    json
}

fn mask(leaf: &mut Json) {
    if !is_unknown(leaf) && !list_placeholders::is_note(leaf) {
        *leaf = HIDDEN.into();
    }
}

/// Whether a path such as `env[TOKEN]` leads into an item shows only once its name is known.
fn forget_unnamed(list: &str, json: &mut Json, patterns: &Patterns<'_>) {
    match json {
        _ if patterns.is_empty() || patterns.end_here() => {}
        Json::Object(members) => {
            members.iter_mut().for_each(|(name, member)| forget_unnamed(name, member, &patterns.member(name)));
        }
        Json::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                let inner = patterns.item(list, index, item);
                match merge_key(list).iter().chain(&["name"]).all(|name| is_wholly_known(&item[*name])) {
                    true => forget_unnamed(list, item, &inner),
                    false => *item = unknown(),
                }
            }
        }
        _ => {}
    }
}

/// The `object` of a state, with the configured value for each mask and gap. What the cluster chose there is unknown.
pub fn unmasked(state: &Value) -> Json {
    let (mut object, mut manifest) = (to_json(state.get("object")), to_json(state.get("manifest")));
    let computed = state::computed(state);
    LeftOut::of(&manifest).restore_in(&mut object, &computed, Some(unknown()));
    for path in computed {
        field_path::get_mut(&mut manifest, &path.0).map(Json::take);
    }
    // `object` has the configured items first, in their order.
    for_each_leaf(&mut object, &manifest, &|leaf, configured| {
        if leaf == HIDDEN {
            *leaf = if configured.is_null() { unknown() } else { configured.clone() };
        }
    });
    object
}
