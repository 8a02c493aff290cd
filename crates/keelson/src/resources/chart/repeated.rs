//! Moves the labels and annotations that many objects share from `objects` to `repeated`, so that a new version number
//! is one line of the plan. The engine never sees this form.

use std::collections::BTreeMap;

use tfplugin::Value;

use crate::resources::bundle::hooks::NAME as HOOK_OBJECTS;
use crate::resources::bundle::redaction::HIDDEN;
use crate::resources::bundle::{Contents, DIGEST, Documents};

const MARK: &str = "(repeated)";
const FEWEST: usize = 5;
/// Tells a chart's objects from those of its subcharts, which have versions of their own.
const APP: &str = "metadata.labels[app.kubernetes.io/name]";

/// The attributes and keys of the objects that have each text.
type Keys<'a> = BTreeMap<&'a str, Vec<(&'static str, String)>>;

/// An object's own line stays if it differs from its document's, so drift shows where it is.
pub fn fold(state: &mut Value, Contents { documents, hooks, .. }: &Contents) {
    let mut groups: BTreeMap<(Option<&String>, &String), Keys> = BTreeMap::new();
    let all = documents.iter().map(|it| ("objects", it)).chain(hooks.iter().map(|it| (HOOK_OBJECTS, it)));
    for (attribute, (key, document)) in all {
        let is_tag = |path: &str| path.contains("metadata.labels") || path.contains("metadata.annotations");
        for (path, text) in document.fields().iter().filter(|(path, _)| is_tag(path) && *path != APP) {
            // Lines that are hidden alike need not be equal.
            if text == HIDDEN || text == DIGEST {
                continue;
            }
            for app in [None].into_iter().chain(document.fields().get(APP).map(Some)) {
                groups.entry((app, path)).or_default().entry(text).or_default().push((attribute, key.to_string()));
            }
        }
    }
    let mut repeated = BTreeMap::new();
    for ((app, path), owners) in groups {
        // Only a majority, so that the mark stands for one value.
        let all: usize = owners.values().map(Vec::len).sum();
        let Some((text, keys)) = owners.into_iter().find(|(_, keys)| keys.len() >= FEWEST.max(all / 2 + 1)) else {
            continue;
        };
        let text = Value::from(text);
        if repeated.get(path) == Some(&text) {
            continue;
        }
        for (attribute, key) in keys {
            if let Some(line) = member(state, &[attribute, &key, path]).filter(|line| **line == text) {
                *line = MARK.into();
            }
        }
        repeated.insert(app.map_or_else(|| path.clone(), |app| format!("{path} of {app}")), text);
    }
    state.set("repeated", Value::Map(repeated));
}

/// `documents` are those of `state`.
pub fn unfold(state: &mut Value, documents: &Documents) {
    for (key, document) in documents {
        let Some(Value::Map(lines)) = member(state, &["objects", &key.to_string()]) else { continue };
        for (path, line) in lines.iter_mut().filter(|(_, line)| line.as_str() == Some(MARK)) {
            *line = document.fields().get(path).map_or(MARK, String::as_str).into();
        }
    }
}

fn member<'a>(state: &'a mut Value, path: &[&str]) -> Option<&'a mut Value> {
    path.iter().try_fold(state, |value, name| match value {
        Value::Map(members) => members.get_mut(*name),
        _ => None,
    })
}
