//! Where a Secret keeps its values, and where a slip in its document may have put them.

use tfplugin::Path;

use super::field_path::member;
use crate::Json;

/// Stands for a value that is not shown. A digest would let a short one be guessed.
pub const HIDDEN: &str = "(sensitive)";

/// kubectl's copy of what it applied. On a Secret it holds the values.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The members of any object's metadata, but for its labels and annotations.
pub const METADATA: [&str; 13] = [
    "name",
    "generateName",
    "namespace",
    "uid",
    "resourceVersion",
    "generation",
    "selfLink",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "ownerReferences",
    "finalizers",
    "managedFields",
];

/// The top-level members of an object that hold secret values.
pub fn members(object: &Json) -> &'static [&'static str] {
    if object["kind"] == "Secret" && object["apiVersion"] == "v1" { &["data", "stringData"] } else { &[] }
}

pub fn is_secret(object: &Json) -> bool {
    !members(object).is_empty()
}

/// Whether a document is meant for a Secret, even if its heading is misspelled, or was lost with a `---`.
pub fn resembles(document: &Json) -> bool {
    let is_built_in = !document["apiVersion"].as_str().is_some_and(|version| version.contains('.'));
    let kind = letters(document["kind"].as_str().unwrap_or_default());
    is_built_in
        && (kind == "secret"
            || kind == "secrets"
            || super::members(document).any(|(name, _)| letters(name) == "stringdata"))
}

fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_ascii_lowercase()
}

/// Whether a key has run into its value, as in `{password:swordfish}`.
pub fn is_run_on(key: &str) -> bool {
    key.contains([':', '=']) || key.contains(char::is_whitespace)
}

/// The places in a Secret's document that hold a value or may: all but those that a sound Secret has besides.
pub fn places(document: &Json) -> Vec<Path> {
    let mut found = Vec::new();
    for (name, value) in super::members(document) {
        let path = Path::attribute(name);
        match name.as_str() {
            "apiVersion" | "kind" | "type" | "immutable" if is_word(value) => {}
            "metadata" if value.is_object() => {
                super::members(value).for_each(|(name, it)| found.extend(in_metadata(member(&path, name), name, it)));
            }
            _ => found.extend(entries(path, value)),
        }
    }
    found
}

fn in_metadata(path: Path, name: &str, value: &Json) -> Vec<Path> {
    let is_scalar = |json: &Json| !json.is_object() && !json.is_array();
    // A heading with nothing under it has its values beside it.
    let is_heading = |(name, it): (&String, &Json)| it.is_null() && letters(name).ends_with("data");
    match name {
        _ if METADATA.contains(&name) && !value.is_object() => Vec::new(),
        "labels" | "annotations" if value.is_object() && !super::members(value).any(is_heading) => {
            let is_sound = |it: &Json| if name == "labels" { is_word(it) } else { is_scalar(it) };
            super::members(value).filter(|(_, it)| !is_sound(it)).map(|(key, _)| member(&path, key)).collect()
        }
        _ => entries(path, value),
    }
}

/// The entries of a map, so that its keys can be shown. Any other value is one place.
pub fn entries(path: Path, value: &Json) -> Vec<Path> {
    if value.is_object() { super::members(value).map(|(key, _)| member(&path, key)).collect() } else { vec![path] }
}

/// A plain scalar takes in the more indented lines after it, with spaces between them.
fn is_word(value: &Json) -> bool {
    value.as_str().map_or(!value.is_object() && !value.is_array(), |text| !text.contains(char::is_whitespace))
}
