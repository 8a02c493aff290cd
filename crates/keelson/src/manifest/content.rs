//! A manifest's *content* is what it asks the server to store, in the form in which the server stores it: no name, no
//! status, no nulls, and a Secret's `stringData` folded into `data`. All comparing is done on content.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cluster::ObjectRef;
use tfplugin::Path;

use crate::Json;
use crate::object::merge::lay_over;
use crate::object::pairing::{pair, unpaired};
use crate::object::secret::{self, is_secret};
use crate::object::{field_path, items, members, put, remove, without_nulls};
use crate::ownership::tags::ADDED_FIELDS;

/// Stands for a Secret's value that differs from the configured one.
pub const PLACEHOLDER: &str = "(changed outside Terraform)";

/// Metadata that only the server sets, and that changes over an object's life.
const VOLATILE: [&str; 6] =
    ["resourceVersion", "generation", "managedFields", "selfLink", "deletionTimestamp", "deletionGracePeriodSeconds"];
/// Metadata that only the server sets, once.
pub const ASSIGNED: [&str; 2] = ["uid", "creationTimestamp"];

pub fn of(manifest: &Json) -> Json {
    let mut content = without_nulls(manifest);
    remove_bookkeeping(&mut content);
    remove_metadata(&mut content, &ASSIGNED);
    remove_metadata(&mut content, &["name", "namespace"]);
    if is_secret(manifest) {
        fold_string_data(&mut content);
    }
    content
}

pub fn fold_string_data(secret: &mut Json) {
    // Tools wrap base64 into lines, and the server accepts that.
    for value in secret.get_mut("data").and_then(Json::as_object_mut).into_iter().flat_map(|data| data.values_mut()) {
        if let Json::String(text) = value {
            text.retain(|letter| !matches!(letter, '\r' | '\n'));
        }
    }
    if !secret["stringData"].is_object() {
        return;
    }
    for (key, value) in members(&remove(secret, "stringData")) {
        let encoded = match value {
            Json::String(text) => BASE64_STANDARD.encode(text).into(),
            Json::Number(_) | Json::Bool(_) => BASE64_STANDARD.encode(value.to_string()).into(),
            // The server refuses it, and says why.
            other => other.clone(),
        };
        put(secret, &["data", key], encoded);
    }
}

/// The whole object to send.
pub fn body(mut content: Json, object: &ObjectRef) -> Json {
    for (name, text) in [("name", Some(&object.name)), ("namespace", object.namespace.as_ref())] {
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            put(&mut content, &["metadata", name], text.as_str().into());
        }
    }
    content
}

/// The part of an object or a manifest that may be printed and that holds still.
pub fn lean(mut object: Json) -> Json {
    remove_bookkeeping(&mut object);
    for member in secret::members(&object) {
        remove(&mut object, member);
    }
    object
}

fn remove_bookkeeping(object: &mut Json) {
    remove(object, "status");
    remove_metadata(object, &VOLATILE);
    remove_last_applied(object);
    if let Some(annotations) = object.pointer_mut("/metadata/annotations") {
        remove(annotations, ADDED_FIELDS);
    }
}

pub fn remove_last_applied(object: &mut Json) {
    if let Some(annotations) = object.pointer_mut("/metadata/annotations") {
        remove(annotations, secret::LAST_APPLIED);
    }
}

pub fn remove_metadata(object: &mut Json, names: &[&str]) {
    if let Some(Json::Object(metadata)) = object.get_mut("metadata") {
        metadata.retain(|name, _| !names.contains(&name.as_str()));
    }
}

/// `manifest`, edited to have the content `shown`. A Secret's changed value becomes the placeholder.
pub fn with_drift(manifest: &Json, mut shown: Json) -> Json {
    let mut desired = of(manifest);
    let mut manifest = manifest.clone();
    if is_secret(&manifest) {
        let (desired, shown) = (remove(&mut desired, "data"), remove(&mut shown, "data"));
        for (key, _) in members(&desired).filter(|(key, value)| shown[key] != **value) {
            let member = if manifest["stringData"][key].is_null() { "data" } else { "stringData" };
            match manifest.get_mut(member) {
                Some(values) if shown[key].is_null() => drop(remove(values, key)),
                Some(values) => put(values, &[key], PLACEHOLDER.into()),
                None => {}
            }
        }
    }
    lay_over(&desired, &shown, &manifest)
}

/// The content with the live value for each placeholder, which `ignore_changes` carries from state into a plan.
pub fn without_placeholders(desired: &Json, live: &Json) -> Json {
    let mut desired = desired.clone();
    if let Some(Json::Object(data)) = desired.get_mut("data").filter(|_| is_secret(live)) {
        let folded = BASE64_STANDARD.encode(PLACEHOLDER);
        for (key, value) in data.iter_mut().filter(|(_, value)| **value == PLACEHOLDER || **value == folded) {
            *value = live["data"][key].clone();
        }
        data.retain(|_, value| !value.is_null());
    }
    desired
}

/// The paths of what the content `before` has and `after` lacks.
pub fn left_out(before: &Json, after: &Json) -> Vec<Path> {
    left_out_at("", &Path::default(), before, after)
}

fn left_out_at(name: &str, path: &Path, before: &Json, after: &Json) -> Vec<Path> {
    if after.is_null() {
        return vec![path.clone()];
    }
    let mut found: Vec<Path> = members(before)
        .flat_map(|(name, member)| left_out_at(name, &field_path::member(path, name), member, &after[name]))
        .collect();
    let origins = pair(name, items(after), items(before));
    for (item, origin) in items(after).iter().zip(&origins).filter(|(item, _)| !item.is_null()) {
        found.extend(origin.iter().flat_map(|&index| left_out_at(name, &path.index(index), &before[index], item)));
    }
    found.extend(unpaired(&origins, items(before).len()).into_iter().map(|index| path.index(index)));
    found
}
