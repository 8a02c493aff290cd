//! An object as `objects` has it: one line for each configured field, so that the CLI prints only those that change.
//!
//! State and the CLI's time grow with these lines, so a word stands for what is long or deep.

use std::collections::{BTreeMap, BTreeSet};

use super::mask::masked;
use super::redaction::{HIDDEN, Redaction};
use crate::Json;
use crate::catalog::Printable;
use crate::catalog::lifecycle::CRD;
use crate::object::secret::{self, HIDDEN as SENSITIVE};
use crate::object::{group_kind, items, members, pairing};

pub type Fields = BTreeMap<String, String>;

const LONG_TEXT: &str = "(long text)";
pub const LARGE_VALUE: &str = "(large value)";
const SCHEMA: &str = "(schema)";
/// Charts put the checksum of a ConfigMap or a Secret on each workload that reads it.
pub const DIGEST: &str = "(digest)";
/// Marks a planned line whose value changes in a way that it cannot show. The plan has it as unknown.
pub const CHANGES: &str = "(changes)";

const LONGEST_VALUE: usize = 2048;
/// The CLI prints every line of a text that changes.
const MOST_LINES_OF_TEXT: usize = 20;
const MOST_FIELDS: usize = 500;
const DEPTH: usize = 16;
/// Down to `spec.versions[v1].schema`.
const CRD_DEPTH: usize = 4;

/// One line of a text, or of an item in a list.
#[derive(Clone, PartialEq)]
pub struct Part {
    /// In a large value, the path of the field that has the line.
    pub label: String,
    pub raw: String,
    /// What is printed in its place.
    pub word: Option<&'static str>,
}

impl Part {
    pub fn new(raw: &str, word: Option<&'static str>) -> Part {
        Part { label: String::new(), raw: raw.to_owned(), word }
    }

    pub fn printed(&self) -> String {
        format!("{}{}", self.label, self.word.unwrap_or(&self.raw))
    }
}

/// The value of one line of `objects`.
#[derive(Clone, Copy)]
pub struct Leaf<'a> {
    pub value: &'a Json,
    /// The field's name.
    name: &'a str,
    pub printable: Printable<'a>,
    redaction: &'a Redaction,
    is_schema: bool,
    is_annotation: bool,
    /// The value that it is compared with is sensitive.
    is_sensitive: bool,
}

pub type Leaves<'a> = BTreeMap<String, Leaf<'a>>;

/// A content in the form of a manifest's own, with the values of Secrets and `sensitive_fields` masked.
pub struct Content<'a> {
    manifest: &'a Json,
    redaction: &'a Redaction,
    content: &'a Json,
    masked: Option<Json>,
    depth: usize,
}

impl<'a> Content<'a> {
    /// `desired` is the content of `manifest`.
    pub fn new(manifest: &'a Json, redaction: &'a Redaction, desired: &Json, content: &'a Json) -> Content<'a> {
        let mut depth = if group_kind(desired) == CRD { CRD_DEPTH } else { DEPTH };
        while depth > 2 && count(desired, depth) > MOST_FIELDS {
            depth -= 1;
        }
        let sensitive = &redaction.sensitive_fields;
        let needs_mask = !redaction.is_off && (secret::resembles(manifest) || !sensitive.is_empty());
        let masked = needs_mask.then(|| masked(manifest, desired, content, sensitive));
        Content { manifest, redaction, content, masked, depth }
    }

    pub fn leaves(&self) -> Leaves<'_> {
        let Content { manifest, redaction, .. } = *self;
        let (value, printable) = (self.masked.as_ref().unwrap_or(self.content), redaction.printable(manifest));
        let mut leaves = Leaves::new();
        let top =
            Leaf { value, name: "", printable, redaction, is_schema: false, is_annotation: false, is_sensitive: false };
        top.walk(String::new(), self.depth, &mut leaves);
        let is_secret = secret::resembles(manifest);
        leaves.retain(|path, _| path != "kind" && path != "metadata");
        leaves.retain(|path, _| !(is_secret && (path == "data" || secret::is_run_on(path))));
        for (path, leaf) in leaves.iter_mut().filter(|_| group_kind(manifest) == CRD) {
            leaf.is_schema = path.ends_with("].schema") && leaf.is_large();
        }
        leaves
    }
}

fn count(json: &Json, depth: usize) -> usize {
    match json {
        Json::Object(members) if depth > 0 => members.values().map(|member| count(member, depth - 1)).sum(),
        Json::Array(items) if depth > 0 && items.iter().any(Json::is_object) => {
            items.iter().map(|item| count(item, depth - 1)).sum()
        }
        _ => 1,
    }
}

fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

fn member_path(path: &str, name: &str) -> String {
    match name.contains(['.', '[', '(']) {
        true => format!("{path}[{name}]"),
        false if path.is_empty() => name.to_owned(),
        false => format!("{path}.{name}"),
    }
}

impl<'a> Leaf<'a> {
    fn member(self, name: &'a str, value: &'a Json) -> Leaf<'a> {
        Leaf { value, name, printable: self.printable.member(name), is_annotation: self.name == "annotations", ..self }
    }

    fn walk(self, path: String, depth: usize, leaves: &mut Leaves<'a>) {
        match self.value {
            Json::Object(members) if depth > 0 && !members.is_empty() => {
                for (name, value) in members {
                    self.member(name, value).walk(member_path(&path, name), depth - 1, leaves);
                }
            }
            Json::Array(items) if depth > 0 && items.iter().any(Json::is_object) => {
                // Items go by name where they can, so that a new one does not shift the others.
                let keys: Vec<String> = items.iter().filter_map(|item| self.key_of(item)).collect();
                let is_keyed = keys.iter().collect::<BTreeSet<_>>().len() == items.len();
                for (index, value) in items.iter().enumerate() {
                    let label = if is_keyed { keys[index].clone() } else { index.to_string() };
                    Leaf { value, ..self }.walk(format!("{path}[{label}]"), depth - 1, leaves);
                }
            }
            _ => drop(leaves.insert(path, self)),
        }
    }

    /// A path is printed, so an item goes only by values that always are.
    fn key_of(self, item: &'a Json) -> Option<String> {
        let may_be_printed = |name: &'a str| {
            item[name]
                .as_str()
                .is_none_or(|text| self.printable.member(name).allows(text) && !self.redaction.is_sensitive(text))
        };
        if pairing::merge_key(self.name).iter().all(|name| may_be_printed(name)) {
            return pairing::key(self.name, item);
        }
        item["name"].as_str().filter(|_| may_be_printed("name")).map(str::to_owned)
    }

    /// Whether it has fields of its own, for which there was no room.
    fn is_large(self) -> bool {
        members(self.value).next().is_some() || items(self.value).iter().any(|item| item.is_object() || item.is_array())
    }

    /// Hides as much as `other` does, of which this is an older or a drifted value.
    pub fn beside(self, other: Leaf<'_>) -> Leaf<'a> {
        let is_sensitive = other.parts().iter().any(|part| part.word == Some(SENSITIVE));
        Leaf { is_sensitive, ..self }
    }

    pub fn parts(self) -> Vec<Part> {
        let scalar = |text: &str, is_always_printed: bool| -> Vec<Part> {
            let is_sensitive = self.is_sensitive || self.name != "apiVersion" && self.redaction.is_sensitive(text);
            let word = |line| self.redaction.word_for(line, is_always_printed, is_sensitive);
            text.split('\n').map(|line| Part::new(line, word(line))).collect()
        };
        match self.value {
            _ if self.is_schema => Vec::new(),
            Json::String(text) if self.hides_all() && !self.printable.allows(text) => {
                vec![Part::new(text, Some(SENSITIVE))]
            }
            Json::String(text) if self.is_annotation && is_sha256(text) && !self.redaction.is_off => {
                vec![Part::new(text, Some(DIGEST))]
            }
            Json::String(text) => scalar(text, self.printable.allows(text)),
            Json::Array(items) if !items.iter().any(Json::is_object) => {
                items.iter().flat_map(|value| Leaf { value, ..self }.parts()).collect()
            }
            _ if self.is_large() => {
                let mut leaves = Leaves::new();
                self.walk(String::new(), usize::MAX, &mut leaves);
                let labelled = |(path, leaf): (String, Leaf<'a>)| {
                    leaf.parts().into_iter().map(move |part| Part { label: format!("{path} = "), ..part })
                };
                leaves.into_iter().flat_map(labelled).collect()
            }
            other => scalar(&other.to_string(), true),
        }
    }

    /// As the manifest has it.
    pub fn raw_text(self) -> String {
        self.value.as_str().map_or_else(|| self.value.to_string(), str::to_owned)
    }

    /// Whether `objects` has no room for it.
    pub fn is_long(self) -> bool {
        if self.is_large() {
            return true;
        }
        let text = self.raw_text();
        !self.hides_all() && (text.len() > LONGEST_VALUE || text.lines().count() > MOST_LINES_OF_TEXT)
    }

    fn hides_all(self) -> bool {
        self.redaction.hides_all && !self.redaction.is_off
    }

    /// As `objects` has it.
    pub fn text(self) -> String {
        if self.redaction.is_off {
            return self.raw_text();
        }
        // As a CRD's `subresources`.
        if members(self.value).next().is_some() && members(self.value).all(|(_, it)| *it == serde_json::json!({})) {
            return self.raw_text();
        }
        if self.is_large() {
            return if self.is_schema { SCHEMA } else { LARGE_VALUE }.to_owned();
        }
        if let Json::Array(items) = self.value
            && !self.is_long()
        {
            let item = |value: &'a Json| match (Leaf { value, ..self }) {
                item if item.is_printed_whole() => value.clone(),
                item => item.text().into(),
            };
            return items.iter().map(item).collect::<Json>().to_string();
        }
        let parts = self.parts();
        let has_printed_text = parts.iter().any(|part| part.word.is_none() && !part.raw.trim().is_empty());
        match parts.iter().find_map(|part| part.word) {
            Some(word) if !has_printed_text => word.to_owned(),
            _ if self.is_long() => LONG_TEXT.to_owned(),
            _ => Vec::from_iter(parts.iter().map(Part::printed)).join("\n"),
        }
    }

    pub fn is_printed_whole(self) -> bool {
        !self.is_long() && self.parts().iter().all(|part| part.word.is_none())
    }

    /// Whether `show_values` would print more of it.
    pub fn has_hidden_text(self) -> bool {
        self.parts().iter().any(|part| part.word == Some(HIDDEN))
    }

    /// Whether it differs from `other` in a way that its text cannot show.
    pub fn differs_unseen(self, other: Leaf<'_>) -> bool {
        if self.value == other.value || self.redaction.is_off || self.is_printed_whole() {
            return false;
        }
        let hidden = |leaf: Leaf<'_>| Vec::from_iter(leaf.parts().into_iter().filter(|part| part.word.is_some()));
        self.is_long() || self.text() == other.text() || hidden(self) != hidden(other)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::manifest::content;
    use crate::object::field_path::Pattern;
    use crate::object::key::Key;
    use crate::resources::bundle::documents::{Document, Location};

    fn of_manifest(manifest: &Json, desired: &Json, shown: &Json, redaction: Redaction) -> Fields {
        let key = Key::parse("core/Pod/a").unwrap();
        let document = Document::new(key, std::sync::Arc::new(manifest.clone().into()), Location::Earlier);
        document.with_redaction(redaction.into()).fields_of(desired, shown)
    }

    fn showing() -> Redaction {
        Redaction { shows_values: true, ..Redaction::default() }
    }

    fn of(desired: &Json, shown: &Json) -> Fields {
        of_manifest(desired, desired, shown, showing())
    }

    fn lines(desired: &Json, shown: &Json) -> Vec<String> {
        of(desired, shown).iter().map(|(path, text)| format!("{path} = {text}")).collect()
    }

    #[test]
    fn a_field_is_a_line() {
        let content = json!({
            "kind": "Pod", "metadata": {"labels": {"a.io/b": "c"}},
            "spec": {"containers": [{"name": "app", "args": ["-v"], "env": [{"name": "A"}, {"name": "A"}]}], "os": {}},
        });
        let expected = [
            "metadata.labels[a.io/b] = c",
            r#"spec.containers[app].args = ["-v"]"#,
            "spec.containers[app].env[0].name = A",
            "spec.containers[app].env[1].name = A",
            "spec.containers[app].name = app",
            "spec.os = {}",
        ];
        assert_eq!(lines(&content, &content), expected);
    }

    #[test]
    fn a_secret_shows_only_that_it_changed() {
        let secret = |b| json!({"apiVersion": "v1", "kind": "Secret", "data": {"a": "x", "b": b}});
        let expected = ["apiVersion = v1", "data.a = (sensitive)", "data.b = (changed outside Terraform)"];
        assert_eq!(lines(&secret("old"), &secret("new")), expected);
    }

    #[test]
    fn no_slip_shows_a_secrets_value() {
        let sound = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n  labels:\n    app: web\n";
        let tails = [
            "stringdata:\n  p: swordfish",
            "stringData:\np: swordfish",
            "stringData: swordfish",
            "stringData:\n  p:swordfish",
            "stringData: {p:swordfish, q=swordfish: x}",
            "stringData:\n  p: {swordfish: x}",
            "data:\n- name: swordfish",
            "spec:\n  data:\n    p: swordfish",
            "type: Opaque\n  swordfish",
            "  stringData:\n    p: swordfish",
            "  stringData:\n  p: swordfish",
            "    stringData:\n      p: swordfish",
            "    stringData:\n    p: swordfish",
            "  annotations:\n    p: swordfish",
            "stringData:\n  p: swordfish\napiVersion: apps/v1\nkind: Deployment",
        ];
        let headings = [("", ""), ("Secret", "secret"), ("Secret", "Secrets"), ("v1", "core/v1")];
        for (text, (right, wrong)) in tails.iter().flat_map(|tail| headings.map(|it| (format!("{sound}{tail}"), it))) {
            let manifest = crate::yaml::documents(&text.replacen(right, wrong, 1)).unwrap().remove(0).object;
            let desired = content::of(&manifest);
            let shown = format!("{:?}", of_manifest(&manifest, &desired, &desired, showing()));
            assert!(!shown.contains("swordfish") && shown.contains("metadata.labels.app"), "{text}\n{shown}");
        }
    }

    #[test]
    fn a_sensitive_value_is_hidden_wherever_drift_has_moved_it() {
        let content = |args: &[&str], token: &str| json!({"args": args, "env": [{"name": "T", "value": token}]});
        let sensitive = ["args[1]", "env[T].value"].map(|path| Pattern::parse(path).unwrap());
        let desired = content(&["-v", "hunter2"], "hunter3");
        let redaction = Redaction { sensitive_fields: sensitive.into(), ..showing() };
        let shown = of_manifest(&desired, &desired, &content(&["hunter2"], "hunter4"), redaction);
        assert_eq!(shown.values().collect::<Vec<_>>(), [r#"["(sensitive)"]"#, "T", content::PLACEHOLDER]);
    }

    #[test]
    fn free_text_is_in_no_line_and_no_path() {
        let content = |text: &str| {
            let mounts = json!([{"name": "a", "mountPath": text}]);
            let container = json!({"name": "app", "image": "app:1", "args": [text, 7], "volumeMounts": mounts});
            json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [container], "hostAliases": [{"ip": text}]}})
        };
        let lines = |shown: &str| {
            let fields = of_manifest(&content("one"), &content("one"), &content(shown), Redaction::default());
            Vec::from_iter(fields.iter().skip(1).map(|(path, text)| format!("{} = {text}", &path[5..])))
        };
        let expected = [
            r#"containers[app].args = ["(hidden)",7]"#,
            "containers[app].image = app:1",
            "containers[app].name = app",
            "containers[app].volumeMounts[a].mountPath = (hidden)",
            "containers[app].volumeMounts[a].name = a",
            "hostAliases[0].ip = (hidden)",
        ];
        assert_eq!(lines("one"), expected);
        let drifted = lines("two");
        assert_eq!(drifted.iter().filter(|line| line.ends_with(content::PLACEHOLDER)).count(), 3, "{drifted:?}");
    }

    #[test]
    fn what_is_big_is_a_word_and_its_drift_shows_the_lines() {
        let content = |last: &str| {
            let wide: Json = (0..MOST_FIELDS).map(|index| (index.to_string(), "x")).collect();
            json!({"spec": {"a": wide, "b": {"last": last}}, "file": "same\n".repeat(MOST_LINES_OF_TEXT) + last})
        };
        let (before, after) = (of(&content("1"), &content("1")), of(&content("1"), &content("2")));
        assert_eq!(Vec::from_iter(before.values()), [LONG_TEXT, LARGE_VALUE, LARGE_VALUE]);
        assert_eq!(after["spec.a"], LARGE_VALUE);
        assert_eq!(after["spec.b"], "(changed outside Terraform)\nline 1:\n- last = 1\n+ last = 2");
        assert_eq!(after["file"], "(changed outside Terraform)\nline 20:\n  same\n- 1\n+ 2");
    }
}
