//! A configured field that someone changes is in the next plan, and the apply restores it, whatever the writer's name.

use base64::prelude::{BASE64_STANDARD, Engine};
use keelson::manifest::dependent_defaults;
use serde_json::{Value as Json, json};

use super::{Outcome, Scene, changed, members};
use crate::random_edits::leaves::{Leaves, general};
use crate::random_edits::manual;
use crate::random_edits::sketch::Sketch;
use crate::random_edits::subject::Family;
use crate::random_edits::trial::{Fault, Step, change};

pub const RESTORED: &str = "restored";
pub const UPDATED: &str = "updated";

/// How many edits to offer to the server.
const MOST_TRIES: usize = 12;
/// The members by which the server tells the items of a list apart.
const KEYS: [&str; 9] = [
    "/name",
    "/port",
    "/containerPort",
    "/protocol",
    "/mountPath",
    "/devicePath",
    "/ip",
    "/topologyKey",
    "/whenUnsatisfiable",
];

/// A hand edit that the server has taken.
struct Made {
    written: Json,
    pointer: String,
    /// `None` if the field was removed.
    value: Option<Json>,
    story: String,
}

fn make(scene: &Scene<'_>, candidates: Vec<(String, Option<Json>)>) -> Option<Made> {
    candidates.into_iter().take(MOST_TRIES).find_map(|(pointer, value)| {
        let written = scene.write(|object| {
            match &value {
                Some(value) => *object.pointer_mut(&pointer)? = value.clone(),
                None => json_patch::patch(object, &removal(&pointer)).ok()?,
            }
            Some(())
        })?;
        let story = match &value {
            Some(value) => format!("{:?} set {pointer} to {value}", scene.manager()),
            None => format!("{:?} removed {pointer}", scene.manager()),
        };
        Some(Made { written, pointer, value, story })
    })
}

/// The first configured path at which `now` differs from `before`. What the server respelled or filled in is thus
/// compared with what it was, and not with the configuration.
fn difference(configured: &Leaves, before: &Leaves, now: &Leaves) -> Option<String> {
    let is_a_value = |path: &&String| configured[*path] != "{}" && before.contains_key(*path);
    configured.keys().filter(is_a_value).find(|path| now.get(*path) != before.get(*path)).cloned()
}

/// A widget's flags are a set, whose items are their own keys.
fn is_a_key(pointer: &str) -> bool {
    KEYS.iter().any(|key| pointer.ends_with(key)) || pointer == "/spec/flags"
}

/// The configuration changes or drops the very field that someone has changed. The result is that of any other edit.
pub fn then_edit(scene: &Scene<'_>, first: &Sketch, second: &Sketch) -> Outcome {
    let Some(fresh) = scene.bench.fresh(scene.case.table, scene.case.family, second) else { return Ok(None) };
    let [ours, next] = [first, second].map(|sketch| scene.subject.manifest(&sketch.without_blanks()));
    let mut candidates = candidates(scene, first, second);
    // To drop what someone has removed is no edit, and another key makes another item.
    candidates.retain(|(pointer, value)| {
        let wanted = next.pointer(pointer);
        ours.pointer(pointer) != wanted && (value.is_some() || wanted.is_some()) && !is_a_key(pointer)
    });
    if candidates.is_empty() {
        return Ok(None);
    }
    let Some(state) = scene.begin(first) else { return Ok(None) };
    let before = scene.live();
    let Some(Made { written, story, .. }) = make(scene, candidates) else { return Ok(None) };
    let path = difference(&scene.configured(first), &scene.leaves(&before), &scene.leaves(&written));
    // A default that the hand edit has outdated, as a new image does a pull policy, then looks like someone's choice.
    let outdates_a_default = !dependent_defaults::stale(&ours, &before, &written, |_| false).is_empty()
        || scene.subject.table.kind.kind == "LimitRange";
    if path.is_none_or(|path| is_left_to_the_writer(scene, &path)) || outdates_a_default {
        return Ok(None);
    }
    match scene.case.step(scene.bench, &scene.subject, &state, second, &fresh) {
        Ok(Step::Updated(_)) => Ok(Some(UPDATED)),
        Ok(Step::Replaced) => Ok(Some("replaced")),
        Ok(Step::Excused) => Ok(Some("excused")),
        Err(Fault { sort, detail }) => {
            Err(Fault::new(&format!("after a hand edit, {sort}"), format!("{story}\n{detail}")))
        }
    }
}

pub fn edit(scene: &Scene<'_>, first: &Sketch, second: &Sketch) -> Outcome {
    let Some(state) = scene.begin(first) else { return Ok(None) };
    let (configured, before) = (scene.configured(first), scene.leaves(&scene.live()));
    let differs = |object: &Json| difference(&configured, &before, &scene.leaves(object));
    let Some(Made { written, pointer, value, story }) = make(scene, candidates(scene, first, second)) else {
        return Ok(None);
    };
    // The server may have put a default back.
    let Some(path) = differs(&written) else { return Ok(None) };
    let fault = |sort: &str, detail: String| Fault::new(sort, format!("{story}\n{detail}"));
    let config = || scene.subject.config(first);

    let planned = scene.plan(&state, config()).map_err(|error| fault("a hand edit fails the plan", error))?;
    if value.is_some() && is_left_to_the_writer(scene, &path) {
        let is_warned = planned.warnings.contains(&scene.manager());
        scene.apply(planned).map_err(|error| fault("a hand-over fails the apply", error))?;
        let (written, after) = (scene.leaves(&written), scene.leaves(&scene.live()));
        return match after.get(&path) == written.get(&path) {
            true if is_warned || scene.subject.table.kind.kind != "Secret" => Ok(Some("left to the writer")),
            true => Err(fault("no warning tells of a rotated value", String::new())),
            false => Err(changed("the apply takes back", &path, &written, &after, &story)),
        };
    }
    // A typed resource's default is for creating, and is not configured.
    if value.is_none() && scene.subject.family == Family::Typed && before[&path] == "\"default\"" {
        return Ok(None);
    }
    if planned.is_empty() {
        return Err(changed("no plan shows a hand edit of", &path, &before, &scene.leaves(&written), &story));
    }
    if planned.replaces() {
        return Ok(Some("replaced"));
    }
    let state = match scene.apply(planned) {
        Ok(state) => state,
        Err(error) if manual::lets_refuse(scene.subject.table.kind.kind, &error) => return Ok(Some("excused")),
        Err(error) => return Err(fault("a hand edit fails the apply", error)),
    };
    let after = scene.live();
    let now = scene.leaves(&after);
    // An item with another key is a new item of the other manager's. In a manifest it may stay beside the restored one.
    let is_rekeyed = scene.subject.family != Family::Typed && is_a_key(&pointer);
    let is_back = |path: &String| {
        let is_a_list_of_items = before.keys().any(|item| item.starts_with(&format!("{path}[")));
        let is_it = |(other, text): (&String, &String)| general(other) == general(path) && *text == before[path];
        is_a_list_of_items || now.iter().any(is_it)
    };
    let has_all = || configured.keys().filter(|path| before.contains_key(*path)).all(is_back);
    if let Some(path) = differs(&after)
        && !(is_rekeyed && has_all() || manual::is_dropped_with_type(&path, &now))
    {
        return Err(changed("the apply does not restore", &path, &before, &now, &story));
    }
    let again = scene.plan(&state, config()).map_err(|error| fault("the plan after a hand edit fails", error))?;
    match again.is_empty() {
        true => Ok(Some(RESTORED)),
        false => Err(fault("a hand edit stays in the plan", change(&again.prior.value, &again.plan.planned.value))),
    }
}

/// The exceptions in `docs/guides/drift.md`, and the grown claim in `deleting.md`, that these edits can meet. None goes
/// through a subresource or writes a status, and none is of an empty value.
fn is_left_to_the_writer(scene: &Scene<'_>, path: &str) -> bool {
    let manager = scene.manager();
    let writes_once = manager.starts_with("kubectl") || manager == "helm";
    let is_secret_value = scene.subject.table.kind.kind == "Secret" && path.starts_with("data.");
    let is_grown =
        scene.subject.table.kind.kind == "PersistentVolumeClaim" && path == "spec.resources.requests.storage";
    is_grown
        || scene.subject.family != Family::Typed && !writes_once && (is_secret_value || path.ends_with(".caBundle"))
}

/// Edits of configured fields: each is a JSON pointer, with a new value or with none.
fn candidates(scene: &Scene<'_>, first: &Sketch, second: &Sketch) -> Vec<(String, Option<Json>)> {
    let [ours, other] = [first, second].map(|sketch| scene.subject.manifest(&sketch.without_blanks()));
    let mut edits = Vec::new();
    for (pointer, _) in scene.shuffled(members(&ours), |(pointer, _)| pointer.clone()) {
        let Some(value) = ours.pointer(&pointer).filter(|value| is_plain(value)) else { continue };
        if scene.rng(&format!("remove {pointer}")).u8(..5) == 0 {
            edits.push((pointer.clone(), None));
        }
        let known = other.pointer(&pointer).filter(|other| *other != value && is_plain(other)).cloned();
        edits.extend(known.into_iter().chain(variants(value)).map(|value| (pointer.clone(), Some(value))));
    }
    edits
}

/// Whether it is a scalar or a list of them, and not empty.
fn is_plain(value: &Json) -> bool {
    match value {
        Json::Null | Json::Object(_) => false,
        Json::Array(items) => !items.is_empty() && items.iter().all(is_plain),
        _ => value != "",
    }
}

/// Values that are likely to be valid where this one is.
fn variants(value: &Json) -> Vec<Json> {
    match value {
        Json::Bool(flag) => vec![(!flag).into()],
        Json::Number(number) => number.as_i64().map(|number| (number + 1).into()).into_iter().collect(),
        // The API server may call a URL.
        Json::String(text) if text.contains("://") => Vec::new(),
        Json::String(text) if text.starts_with(|first: char| first.is_ascii_digit()) => vec![format!("1{text}").into()],
        Json::String(text) => vec![format!("{text}x").into(), BASE64_STANDARD.encode("edited").into()],
        Json::Array(items) => {
            variants(&items[0]).into_iter().map(|first| [&[first][..], &items[1..]].concat().into()).collect()
        }
        _ => Vec::new(),
    }
}

fn removal(pointer: &str) -> json_patch::Patch {
    serde_json::from_value(json!([{"op": "remove", "path": pointer}])).unwrap()
}
