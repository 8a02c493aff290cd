//! A field that another manager set, and that is not configured, survives an edit unless the plan says that it goes.

use keelson::schema::convert::{Form, to_json};
use serde_json::{Value as Json, json};
use tfplugin::{Instance, Value};

use super::{Outcome, Scene, changed, labelled};
use crate::random_edits::driver::{Planned, TIMED_OUT};
use crate::random_edits::leaves::{Leaves, general, is_within};
use crate::random_edits::manual;
use crate::random_edits::sketch::{Part, Sketch};
use crate::random_edits::subject::Family;
use crate::random_edits::trial::Fault;

pub const SURVIVED: &str = "survived";

/// What follows a path in the warnings that name it.
const NAMED: [&str; 2] = ["cannot stand beside", "has items from another field manager"];
/// How many parts of a configuration to offer to the other manager.
const MOST_TRIES: usize = 6;

/// An object that two managers have written.
pub struct Shared {
    pub ours: Sketch,
    pub state: Instance,
    /// The object before the other manager wrote to it.
    pub alone: Json,
    /// The values that the other manager set.
    pub fields: Leaves,
    pub story: String,
    /// What `ours` lacks of the configuration that it was cut from.
    part: Part,
}

/// Creates the object without one part of `whole`, which the other manager then adds along with an annotation.
pub fn share(scene: &Scene<'_>, whole: &Sketch) -> Option<Shared> {
    let manifest = |sketch: &Sketch| scene.subject.manifest(&sketch.without_blanks());
    let all = manifest(whole);
    let is_addition = |part: &Part| {
        let rest = whole.without(part);
        scene.is_complete(&rest)
            && manifest(&rest) != all
            && add(&mut manifest(&rest), &manifest(&rest), &all).is_some()
    };
    let parts = scene.shuffled(whole.parts(), |part| format!("{part:?}"));
    let mut parts = parts.into_iter().filter(is_addition).take(MOST_TRIES);
    // The server answers 409 to a valid object whose name is taken, as the default service account's is.
    let part = parts.find(|part| matches!(scene.status_of_create(&whole.without(part)), Some(201 | 409)));
    let part = part.unwrap_or_default();
    let ours = whole.without(&part);
    let state = scene.begin(&ours)?;

    let (alone, base) = (scene.live(), manifest(&ours));
    let note = json!({"metadata": {"annotations": {"example.com/foreign": "yes"}}});
    let annotate = |object: &mut Json| add(object, &Json::Null, &note);
    let both = |object: &mut Json| add(object, &base, &all).and_then(|()| annotate(object));
    let written = scene.write(both).or_else(|| scene.write(annotate))?;
    scene.bench.settled(&scene.subject);
    // The server cannot record writers if a list that it merges by name has an item with none.
    if written["secrets"].as_array().is_some_and(|items| items.contains(&json!({}))) {
        return None;
    }

    let (before, configured) = (scene.leaves(&alone), scene.configured(&ours));
    let asked: Leaves = scene.leaves(&all).into_iter().chain(scene.leaves(&note)).collect();
    let mut fields = scene.leaves(&written);
    fields.retain(|path, text| {
        let is_a_value = text != "{}" && !asked.keys().any(|other| other.starts_with(&format!("{path}[")));
        is_a_value
            && asked.get(path) == Some(&*text)
            && before.get(path) != Some(&*text)
            && !configured.contains_key(path)
    });
    let story = format!("The configuration was {base}\n{:?} set {fields:?}", scene.manager());
    Some(Shared { ours, state, alone, fields, story, part })
}

pub fn field(scene: &Scene<'_>, first: &Sketch, second: &Sketch) -> Outcome {
    let Some(shared) = share(scene, first).filter(|shared| !shared.fields.is_empty()) else { return Ok(None) };
    let is_apart = |edit: &Sketch| {
        let (before, after) = (scene.configured(&shared.ours), scene.configured(edit));
        scene.is_complete(edit)
            && *edit == edit.without_blanks()
            && shared.fields.keys().all(|path| !after.contains_key(path) && keeps_place(path, &before, &after))
    };
    let before = scene.live();
    // If the other manager has given our item a name, paths no longer tell whether an edit leaves that item.
    let (alone, with_theirs) = (scene.leaves(&shared.alone), scene.leaves(&before));
    let has_same_items = alone.keys().filter(|path| path.ends_with(']')).all(|path| with_theirs.contains_key(path));
    let richer = [second.clone(), second.without(&shared.part)].into_iter().find(|it| has_same_items && is_apart(it));
    let plan = |edit: &Sketch| scene.plan(&shared.state, scene.subject.config(&labelled(edit, "edited")));
    let richer = richer.and_then(|edit| Some((plan(&edit).ok().filter(|planned| !planned.replaces())?, edit)));
    let (planned, edit) = match richer {
        Some(found) => found,
        None => {
            let fails = |error| Fault::new("a foreign field fails the plan", format!("{}\n{error}", shared.story));
            (plan(&shared.ours).map_err(fails)?, shared.ours.clone())
        }
    };
    if planned.replaces() {
        return Ok(Some("planned to go"));
    }
    let story = format!("{}\nThe edit is a label and {}", shared.story, scene.subject.manifest(&edit));
    let staying: Vec<_> = shared.fields.iter().filter(|(path, _)| !is_said_to_go(scene, &planned, path)).collect();
    // A real edit may be written and never become ready.
    if let Some(error) = scene.apply(planned).err().filter(|error| error != TIMED_OUT || edit == shared.ours) {
        let story = format!("{story}\n{error}");
        scene.expect_unchanged(&before, &story)?;
        // The field may be at odds with a real edit, but not with a label.
        let is_excused = edit != shared.ours || manual::lets_refuse(scene.subject.table.kind.kind, &error);
        return if is_excused {
            Ok(Some("refused"))
        } else {
            Err(Fault::new("a foreign field fails the apply", story))
        };
    }
    let after = scene.leaves(&scene.live());
    // Giving our item a name moves its configured leaves to another path, and they move back when the name goes.
    let configured = scene.configured(&edit);
    let has_moved_back = |path: &str, text: &String| {
        let is_it = |(own, value): (&String, &String)| {
            general(own) == general(path) && value == text && !with_theirs.contains_key(own)
        };
        configured.iter().any(is_it)
    };
    match staying.iter().find(|(path, text)| after.get(*path) != Some(*text) && !has_moved_back(path, text)) {
        Some((path, _)) => Err(changed("no plan showed the loss of", path, &shared.fields, &after, &story)),
        None => Ok(Some(if staying.len() == shared.fields.len() { SURVIVED } else { "planned to go" })),
    }
}

/// Whether an edit leaves the blocks around the path in the configuration, and the items around it the same items.
fn keeps_place(path: &str, before: &Leaves, after: &Leaves) -> bool {
    // The items of a list that the edit starts to configure go before the other manager's.
    let mut lists = path.match_indices('[').map(|(end, _)| &path[..end]);
    if lists.any(|list| after.contains_key(list) && !before.contains_key(list)) {
        return false;
    }
    let mut around = before.keys().filter(|outer| is_within(path, outer));
    around.all(|outer| {
        let is_member = |(inner, text): &(&String, &String)| {
            inner.strip_prefix(&format!("{outer}.")).is_some_and(|rest| !rest.contains(['.', '[']))
                && !text.starts_with(['{', '['])
        };
        let is_same_item = || before.iter().filter(is_member).all(|(inner, text)| after.get(inner) == Some(text));
        after.get(outer) == before.get(outer) && (!outer.ends_with(']') || is_same_item())
    })
}

/// Whether the plan's values or its warnings say that the value at the path changes.
pub fn is_said_to_go(scene: &Scene<'_>, planned: &Planned, path: &str) -> bool {
    let is_around = |outer: &str| !outer.is_empty() && is_within(&general(path), &general(outer));
    let mut excluded = planned
        .warnings
        .lines()
        .filter_map(|line| NAMED.iter().find_map(|words| line.split_once(words))?.0.split_whitespace().next_back());
    if excluded.any(is_around) {
        return true;
    }
    let (prior, next, table) = (&planned.prior.value, &planned.plan.planned.value, scene.subject.table);
    match scene.subject.family {
        Family::Typed => {
            let [prior, next] = [prior, next].map(|state| {
                let mut json = to_json(table.fields(), state, Form::Sent);
                (table.kind.to_api)(&mut json);
                scene.leaves(&table.body(&json))
            });
            prior.contains_key(path) && prior.get(path) != next.get(path)
        }
        Family::Manifest => ["manifest", "object"].iter().any(|name| {
            let [prior, next] = [prior, next].map(|state| scene.leaves(&known(state.get(name))));
            prior.contains_key(path) && !next.is_empty() && prior.get(path) != next.get(path)
        }),
        // These show each field of an object under its path.
        Family::Bundle | Family::Chart => prior.get("objects").as_map().into_iter().flatten().any(|(key, fields)| {
            let next = next.get("objects").get(key);
            let mut fields = fields.as_map().into_iter().flatten();
            fields.any(|(shown, text)| is_around(shown) && !next.is_unknown() && next.get(shown) != text)
        }),
    }
}

/// With null for what is unknown.
fn known(value: &Value) -> Json {
    match value.untyped() {
        Value::Map(members) => Json::Object(members.iter().map(|(name, it)| (name.clone(), known(it))).collect()),
        Value::List(items) => items.iter().map(known).collect(),
        other => other.to_json().unwrap_or_default(),
    }
}

/// Adds to `live` what `whole` has beyond `base`. `None` if they differ in any other way.
fn add(live: &mut Json, base: &Json, whole: &Json) -> Option<()> {
    match (base, whole) {
        _ if base == whole => {}
        (Json::Null | Json::Object(_), Json::Object(members)) if live.is_object() => {
            for (name, member) in members {
                add(&mut live[name], &base[name], member)?;
            }
        }
        (Json::Null, _) => *live = whole.clone(),
        (Json::Array(ours), Json::Array(all)) if all.len() > ours.len() && all.starts_with(ours) => {
            live.as_array_mut()?.extend_from_slice(&all[ours.len()..]);
        }
        (Json::Array(ours), Json::Array(all)) if all.len() == ours.len() => {
            for (index, item) in all.iter().enumerate() {
                add(live.get_mut(index)?, &ours[index], item)?;
            }
        }
        _ => return None,
    }
    Some(())
}
