//! An object as `objects` has it: one line for each configured field, so that the CLI prints only those that change.
//!
//! State and the CLI's time grow with these lines, so what is long or deep is a digest.

use std::collections::{BTreeMap, BTreeSet};

use super::mask::masked;
use crate::Json;
use crate::catalog::lifecycle::CRD;
use crate::live::Secrets;
use crate::manifest::content::PLACEHOLDER;
use crate::object::field_path::Pattern;
use crate::object::meaning::digest;
use crate::object::secret::HIDDEN;
use crate::object::{group_kind, pairing, secret};

pub type Fields = BTreeMap<String, String>;

const LONGEST_VALUE: usize = 2048;
const MOST_LINES: usize = 500;
const DEPTH: usize = 16;
/// Down to `spec.versions[v1].schema.openAPIV3Schema.properties.spec.properties.NAME`.
const CRD_DEPTH: usize = 9;

/// The lines of the content `shown`, in the form that those of `desired`, the content of `manifest`, have.
pub fn of(manifest: &Json, desired: &Json, shown: &Json, sensitive: &[Pattern]) -> Fields {
    let mut depth = if group_kind(desired) == CRD { CRD_DEPTH } else { DEPTH };
    while depth > 2 && leaves(desired, depth).len() > MOST_LINES {
        depth -= 1;
    }
    let is_secret = secret::resembles(manifest);
    let masked = (is_secret || !sensitive.is_empty()).then(|| masked(manifest, desired, shown, sensitive));
    let mut leaves = leaves(masked.as_ref().unwrap_or(shown), depth);
    leaves.retain(|(path, _)| !(is_secret && (path == "data" || secret::is_run_on(path))));
    leaves.into_iter().map(|(path, leaf)| (path, text(leaf))).collect()
}

fn member_path(path: &str, name: &str) -> String {
    match name.contains(['.', '[', '(']) {
        true => format!("{path}[{name}]"),
        false if path.is_empty() => name.to_owned(),
        false => format!("{path}.{name}"),
    }
}

fn leaves(content: &Json, depth: usize) -> Vec<(String, &Json)> {
    let mut leaves = Vec::new();
    walk(String::new(), "", content, depth, &mut leaves);
    leaves.retain(|(path, _)| path != "kind" && path != "metadata");
    leaves
}

fn walk<'a>(path: String, name: &str, json: &'a Json, depth: usize, leaves: &mut Vec<(String, &'a Json)>) {
    match json {
        Json::Object(members) if depth > 0 && !members.is_empty() => {
            members.iter().for_each(|(name, member)| walk(member_path(&path, name), name, member, depth - 1, leaves));
        }
        Json::Array(items) if depth > 0 && items.iter().any(Json::is_object) => {
            // Items go by name where they can, so that a new one does not shift the others.
            let keys: Vec<String> = items.iter().filter_map(|item| pairing::key(name, item)).collect();
            let is_keyed = keys.iter().collect::<BTreeSet<_>>().len() == items.len();
            for (index, item) in items.iter().enumerate() {
                let label = if is_keyed { keys[index].clone() } else { index.to_string() };
                walk(format!("{path}[{label}]"), name, item, depth - 1, leaves);
            }
        }
        leaf => leaves.push((path, leaf)),
    }
}

fn text(leaf: &Json) -> String {
    let short = match leaf {
        Json::String(text) => Some(text.clone()),
        Json::Object(members) if !members.is_empty() => None,
        other => Some(other.to_string()),
    };
    short.filter(|text| text.len() <= LONGEST_VALUE).unwrap_or_else(|| format!("(digest {})", digest(leaf)))
}

/// The lines `shown`, where each that holds one of the texts, or should, says only whether it is as `desired`.
pub fn without_texts(desired: &Fields, mut shown: Fields, texts: &Secrets) -> Fields {
    for (path, line) in shown.iter_mut().filter(|(path, _)| *path != "apiVersion") {
        let desired = desired.get(path);
        if texts.show_in(line) || desired.is_some_and(|desired| desired != line && texts.show_in(desired)) {
            *line = if desired == Some(line) { HIDDEN } else { PLACEHOLDER }.to_owned();
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::manifest::content;

    fn of(desired: &Json, shown: &Json) -> Fields {
        super::of(desired, desired, shown, &[])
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
            let shown = format!("{:?}", super::of(&manifest, &desired, &desired, &[]));
            assert!(!shown.contains("swordfish") && shown.contains("metadata.labels.app"), "{text}\n{shown}");
        }
    }

    #[test]
    fn a_sensitive_value_is_hidden_wherever_drift_has_moved_it() {
        let content = |args: &[&str], token: &str| json!({"args": args, "env": [{"name": "T", "value": token}]});
        let sensitive = ["args[1]", "env[T].value"].map(|path| Pattern::parse(path).unwrap());
        let desired = content(&["-v", "hunter2"], "hunter3");
        let shown = super::of(&desired, &desired, &content(&["hunter2"], "hunter4"), &sensitive);
        assert_eq!(shown.values().collect::<Vec<_>>(), [r#"["(sensitive)"]"#, "T", content::PLACEHOLDER]);
    }

    #[test]
    fn what_is_big_is_a_digest_that_still_tells_where_it_changed() {
        let content = |last: &str| {
            let wide: Json = (0..MOST_LINES).map(|index| (index.to_string(), "x")).collect();
            json!({"spec": {"a": wide, "b": {"last": last}}, "file": last.repeat(LONGEST_VALUE + 1)})
        };
        let (before, after) = (of(&content("1"), &content("1")), of(&content("1"), &content("2")));
        assert!(before.values().all(|text| text.starts_with("(digest ")), "{before:?}");
        assert_eq!(before.keys().filter(|path| before[*path] != after[*path]).collect::<Vec<_>>(), ["file", "spec.b"]);
    }
}
