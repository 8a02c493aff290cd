//! A saved plan, and questions about it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;

use crate::json::{items, text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    NoOp,
    Create,
    Update,
    Replace,
    Delete,
    Read,
}

pub struct Plan {
    /// What `terraform show -json` prints.
    pub json: Value,
    /// What `terraform plan` printed, warnings included.
    pub text: String,
    pub file: PathBuf,
    pub(super) is_empty: bool,
}

impl Plan {
    /// Whether the CLI finds nothing to do. A move, an import or a changed output is something.
    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    /// The resource's `change`, with its `before`, `after` and `after_unknown`.
    #[track_caller]
    pub fn change(&self, address: &str) -> &Value {
        match items(&self.json["resource_changes"]).find(|resource| resource["address"] == address) {
            Some(resource) => &resource["change"],
            None => panic!("the plan does not mention {address}:\n{}", self.text),
        }
    }

    #[track_caller]
    pub fn action(&self, address: &str) -> Action {
        match items(&self.change(address)["actions"]).map(text).collect::<Vec<_>>()[..] {
            ["no-op"] => Action::NoOp,
            ["create"] => Action::Create,
            ["update"] => Action::Update,
            ["delete", "create"] | ["create", "delete"] => Action::Replace,
            ["delete"] => Action::Delete,
            ["read"] => Action::Read,
            ref other => panic!("{address} has the unfamiliar actions {other:?}"),
        }
    }

    /// The sorted paths, such as `spec.0.replicas`, of the leaves that change or become unknown.
    #[track_caller]
    pub fn changed_paths(&self, address: &str) -> Vec<String> {
        let change = self.change(address);
        differences(&change["before"], &change["after"], &change["after_unknown"], &[])
    }

    /// The sorted paths that force a replacement.
    #[track_caller]
    pub fn replace_paths(&self, address: &str) -> Vec<String> {
        let step = |step: &Value| step.as_str().map_or_else(|| step.to_string(), String::from);
        let dotted = |path| items(path).map(step).collect::<Vec<_>>().join(".");
        items(&self.change(address)["replace_paths"]).map(dotted).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

fn differences(before: &Value, after: &Value, unknown: &Value, path: &[&str]) -> Vec<String> {
    if unknown == true {
        return vec![path.join(".")];
    }
    let steps: BTreeSet<String> = [before, after, unknown].into_iter().flat_map(steps_into).collect();
    let below: Vec<String> = steps
        .iter()
        .flat_map(|step| {
            differences(child(before, step), child(after, step), child(unknown, step), &[path, &[step]].concat())
        })
        .collect();
    // Also catches what no leaf shows, such as null becoming an empty list.
    if below.is_empty() && before != after { vec![path.join(".")] } else { below }
}

fn steps_into(value: &Value) -> Vec<String> {
    match value {
        Value::Object(members) => members.keys().cloned().collect(),
        Value::Array(elements) => (0..elements.len()).map(|index| index.to_string()).collect(),
        _ => Vec::new(),
    }
}

fn child<'a>(value: &'a Value, step: &str) -> &'a Value {
    match step.parse::<usize>() {
        Ok(index) if value.is_array() => &value[index],
        _ => &value[step],
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn differences_name_changed_added_removed_and_unknown_leaves() {
        let before =
            json!({"id": "a", "args": null, "spec": [{"replicas": 1, "paused": false, "labels": {"old": "x"}}]});
        let after = json!({"args": [], "spec": [{"replicas": 2, "paused": false, "labels": {"new": "y"}}]});
        let unknown = json!({"id": true, "args": [], "spec": [{"labels": {}}]});
        assert_eq!(
            super::differences(&before, &after, &unknown, &[]),
            ["args", "id", "spec.0.labels.new", "spec.0.labels.old", "spec.0.replicas"]
        );
    }
}
