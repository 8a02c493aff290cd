//! ClusterRoles whose rules a controller collects from other roles.
//!
//! That controller writes by server-side apply, so it creates a role again if it has not yet seen it go.

use super::lifecycle::RBAC;
use crate::Json;
use crate::object::{group_kind, items, members};
use crate::ownership::owners;

pub const CONTROLLER: &str = "clusterrole-aggregation-controller";

pub fn is_aggregating(object: &Json) -> bool {
    group_kind(object) == (RBAC, "ClusterRole") && object["aggregationRule"].is_object()
}

/// Whether the rules of `source` are collected into `role`.
pub fn collects(role: &Json, source: &Json) -> bool {
    let labels = &source["metadata"]["labels"];
    let holds = |term: &Json| {
        let value = &labels[term["key"].as_str().unwrap_or_default()];
        match term["operator"].as_str() {
            Some("In") => items(&term["values"]).contains(value),
            Some("NotIn") => !items(&term["values"]).contains(value),
            Some("Exists") => !value.is_null(),
            _ => value.is_null(),
        }
    };
    let selects = |selector: &Json| {
        members(&selector["matchLabels"]).all(|(key, value)| labels[key] == *value)
            && items(&selector["matchExpressions"]).iter().all(holds)
    };
    role["metadata"]["name"] != source["metadata"]["name"]
        && items(&role["aggregationRule"]["clusterRoleSelectors"]).iter().any(selects)
}

/// Whether the controller has created this role, and nobody else has written it.
pub fn is_made_by_controller(live: &Json) -> bool {
    let entries = owners::entries(live);
    live["aggregationRule"].is_null() && !entries.is_empty() && entries.iter().all(|it| it["manager"] == CONTROLLER)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_role_collects_what_its_selector_matches() {
        let source = json!({"metadata": {"name": "view", "labels": {"to": "edit"}}});
        let term =
            |key, operator| json!({"matchExpressions": [{"key": key, "operator": operator, "values": ["edit"]}]});
        for (selector, expected) in [
            (json!({"matchLabels": {"to": "edit"}}), true),
            (json!({"matchLabels": {"to": "edit", "and": "more"}}), false),
            (term("to", "In"), true),
            (term("to", "NotIn"), false),
            (term("other", "Exists"), false),
            (term("other", "DoesNotExist"), true),
        ] {
            let role = json!({"metadata": {"name": "edit"}, "aggregationRule": {"clusterRoleSelectors": [selector]}});
            assert_eq!(collects(&role, &source), expected, "{role}");
        }
    }
}
