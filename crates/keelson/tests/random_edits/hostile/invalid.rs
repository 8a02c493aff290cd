//! An edit with a value that the server refuses must fail, and leave the object as it was.

use keelson::catalog::{Field, Scalar, Shape};
use serde_json::{Value as Json, json};
use tfplugin::{Instance, Value};

use super::{Outcome, Scene, changed};
use crate::random_edits::sketch::Sketch;
use crate::random_edits::subject::Family;
use crate::random_edits::trial::Fault;

pub const REFUSED: &str = "refused";
const REFUSED_BY_PLAN: &str = "refused by the plan";

// What is invalid in most places.
const KEY: &str = "not a key";
const TEXT: &str = " not valid/../%";
const NUMBER: &str = "-77777";

/// How many values to ask the server about.
const MOST_TRIES: usize = 8;

pub fn value(scene: &Scene<'_>, first: &Sketch, second: &Sketch) -> Outcome {
    let valid = if scene.rng("edit").bool() && scene.is_complete(second) { second } else { first };
    let candidates = spoiled(scene, valid);
    let Some(state) = scene.begin(first) else { return Ok(None) };
    let mut outcome = None;
    // A typed resource finds many mistakes itself, so go on to one that reaches the server.
    for invalid in &candidates {
        outcome = attempt(scene, &state, scene.subject.config(invalid), &mistake(scene, valid, invalid))?.or(outcome);
        if outcome.is_some_and(|end| end != REFUSED_BY_PLAN) {
            break;
        }
    }
    Ok(outcome)
}

pub fn write_only_value(scene: &Scene<'_>, first: &Sketch) -> Outcome {
    let subject = &scene.subject;
    let mut first = first.clone();
    let (attribute, valid, invalid, mistake) = if subject.table.kind.kind == "Secret" {
        first.values.clear();
        let [valid, invalid] = ["password", KEY].map(|key| json!({key: "eA==", "user": "YXBw"}));
        let mistake = json!({"data": invalid});
        match subject.family {
            Family::Typed => {
                (if scene.rng("binary").bool() { "binary_data_wo" } else { "data_wo" }, valid, invalid, mistake)
            }
            _ => {
                let member = if scene.rng("binary").bool() { "data" } else { "stringData" };
                ("manifest_wo", json!({member: valid}), json!({member: invalid}), mistake)
            }
        }
    } else {
        let Some(invalid) = spoiled(scene, &first).into_iter().next() else { return Ok(None) };
        let mistake = mistake(scene, &first, &invalid);
        ("manifest_wo", self::mistake(scene, &invalid, &first), mistake.clone(), mistake)
    };
    let config = |values: &Json, revision: i64| {
        let mut config = subject.config(&first);
        config.set(attribute, Value::from_json(values));
        config.set(&format!("{attribute}_revision"), revision);
        config
    };
    let Some(state) = scene.begin(&first) else { return Ok(None) };
    let story = |error| Fault::new("a valid write-only value fails", format!("{attribute} = {valid}\n{error}"));
    let planned = scene.plan(&state, config(&valid, 1)).map_err(story)?;
    if planned.replaces() {
        return Ok(None);
    }
    let state = scene.apply(planned).map_err(story)?;
    attempt(scene, &state, config(&invalid, 2), &mistake)
}

/// `mistake` is the part of the object that `config` gets wrong.
fn attempt(scene: &Scene<'_>, state: &Instance, config: Value, mistake: &Json) -> Outcome {
    let (before, story) = (scene.live(), format!("The invalid part is {mistake}"));
    let end = match scene.plan(state, config) {
        Err(_) => REFUSED_BY_PLAN,
        Ok(planned) if planned.replaces() => return Ok(None),
        Ok(planned) => match scene.apply(planned) {
            Err(_) => REFUSED,
            // The server checks some fields only in a create. It must then have stored the value.
            Ok(_) => {
                let (asked, after) = (scene.leaves(mistake), scene.leaves(&scene.live()));
                let is_invalid = |text: &str| [KEY, TEXT, NUMBER].iter().any(|invalid| text.contains(invalid));
                let has_it = after.iter().any(|(path, text)| is_invalid(path) || is_invalid(text));
                let path = asked.iter().find(|(path, text)| is_invalid(path) || is_invalid(text)).map_or("", |it| it.0);
                let fault = changed("an apply succeeds without the invalid", path, &asked, &after, &story);
                return if has_it { Ok(Some("stored")) } else { Err(fault) };
            }
        },
    };
    scene.expect_unchanged(&before, &story)?;
    Ok(Some(end))
}

/// Configurations with one value that the server refuses in a create.
fn spoiled(scene: &Scene<'_>, valid: &Sketch) -> Vec<Sketch> {
    let mut parts = valid.parts();
    parts.retain(|part| *part != [("metadata", 0), ("name", 0)]);
    // Every kind has labels.
    parts.push(vec![("metadata", 0), ("labels", 0)]);
    let spoil = |part: Vec<(&'static str, usize)>| {
        let mut field: Option<&Field> = None;
        for (name, _) in &part {
            field = field.map_or(scene.subject.table.fields(), Field::fields).iter().find(|it| it.name == *name);
        }
        let text = match field?.shape {
            Shape::Block(_) | Shape::One(Scalar::Bool | Scalar::Embedded) => return None,
            Shape::Map(Scalar::Int | Scalar::Bool | Scalar::Quantity) => format!("{KEY}:1"),
            Shape::Map(_) => format!("{KEY}:eA=="),
            Shape::One(Scalar::String) | Shape::List(Scalar::String) | Shape::Set(Scalar::String) => TEXT.to_owned(),
            _ => NUMBER.to_owned(),
        };
        Some(valid.with(&part, &text))
    };
    let all = scene.shuffled(parts, |part| format!("{part:?}")).into_iter().filter_map(spoil);
    all.take(MOST_TRIES).filter(|invalid| scene.status_of_create(invalid) == Some(422)).take(3).collect()
}

/// The members that `to` gives another value than `from` does. A list counts as one value.
fn mistake(scene: &Scene<'_>, from: &Sketch, to: &Sketch) -> Json {
    fn difference(from: &Json, to: &Json) -> Json {
        let Some(members) = to.as_object() else { return to.clone() };
        let changed = members.iter().filter(|(name, member)| from[name] != **member);
        Json::Object(changed.map(|(name, member)| (name.clone(), difference(&from[name], member))).collect())
    }
    let [from, to] = [from, to].map(|sketch| scene.subject.manifest(&sketch.without_blanks()));
    difference(&from, &to)
}
