//! The PersistentVolumeClaims that a StatefulSet with `whenScaled: Delete` deletes as it loses replicas.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Json;
use crate::object::{group_kind, items};

/// The plan of a patch passes it to its destroy in private state, so its JSON form must stay readable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScaleDown {
    /// A PVC's name is one of these and an ordinal.
    prefixes: Vec<String>,
    /// The ordinals that go: from the start of the old range, and from its end. At least one of the two has any.
    ordinals: [Range<u64>; 2],
}

impl ScaleDown {
    /// `None` if no PVC goes. `after` may be a patch: what it lacks stays as `before` has it.
    pub fn of(name: &str, before: &Json, after: &Json) -> Option<ScaleDown> {
        if group_kind(before) != ("apps", "StatefulSet") {
            return None;
        }
        let old = |pointer: &str| before.pointer(pointer);
        let new = |pointer: &str| after.pointer(pointer).or(before.pointer(pointer));
        if new("/spec/persistentVolumeClaimRetentionPolicy/whenScaled")? != "Delete" {
            return None;
        }
        let range = |start: Option<&Json>, replicas: Option<&Json>| {
            let start = number(start, 0)?;
            Some(start..start.saturating_add(number(replicas, 1)?))
        };
        let old = range(old("/spec/ordinals/start"), old("/spec/replicas"))?;
        let new = range(new("/spec/ordinals/start"), new("/spec/replicas"))?;
        let ordinals = [old.start..old.end.min(new.start), old.start.max(new.end)..old.end];
        let templates = items(&before["spec"]["volumeClaimTemplates"]).iter();
        let prefixes: Vec<String> =
            templates.filter_map(|it| Some(format!("{}-{name}-", it["metadata"]["name"].as_str()?))).collect();
        (!prefixes.is_empty() && ordinals.iter().any(|it| !it.is_empty())).then_some(ScaleDown { prefixes, ordinals })
    }

    pub fn deletes(&self, pvc: &str) -> bool {
        let mut ordinals = self.prefixes.iter().filter_map(|prefix| pvc.strip_prefix(prefix)?.parse::<u64>().ok());
        ordinals.any(|ordinal| self.ordinals.iter().any(|range| range.contains(&ordinal)))
    }
}

/// `None` for a value that is not known yet.
fn number(value: Option<&Json>, default: u64) -> Option<u64> {
    match value {
        None | Some(Json::Null) => Some(default),
        Some(value) => value.as_u64().or_else(|| value.as_str()?.parse().ok()),
    }
}

impl fmt::Display for ScaleDown {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = Vec::new();
        for prefix in &self.prefixes {
            for Range { start, end } in self.ordinals.iter().filter(|range| !range.is_empty()) {
                let last = end - 1;
                names.push(if last == *start {
                    format!("{prefix}{last}")
                } else {
                    format!("{prefix}{start} to {prefix}{last}")
                });
            }
        }
        write!(out, "the PersistentVolumeClaims {}", names.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_pvcs_of_the_ordinals_that_go_are_named() {
        let policy = |action: &str| json!({"whenScaled": action});
        let before = json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "spec": {
            "replicas": 3,
            "persistentVolumeClaimRetentionPolicy": policy("Delete"),
            "volumeClaimTemplates": [{"metadata": {"name": "data"}}],
        }});
        for (spec, expected) in [
            (json!({"replicas": 2}), "data-db-2"),
            (json!({"replicas": "0"}), "data-db-0 to data-db-2"),
            (json!({"ordinals": {"start": 1}}), "data-db-0"),
            (json!({"replicas": 1, "ordinals": {"start": 1}}), "data-db-0, data-db-2"),
            (json!({"replicas": 4}), ""),
            (json!({"replicas": "not known yet"}), ""),
            (json!({"replicas": 1, "persistentVolumeClaimRetentionPolicy": policy("Retain")}), ""),
        ] {
            let scale_down = ScaleDown::of("db", &before, &json!({"spec": spec}));
            let names = scale_down.as_ref().map(ToString::to_string).unwrap_or_default();
            assert_eq!(names.trim_start_matches("the PersistentVolumeClaims "), expected, "{spec}");
            assert_eq!(scale_down.is_some_and(|it| it.deletes("data-db-2")), expected.ends_with('2'), "{spec}");
        }
    }
}
