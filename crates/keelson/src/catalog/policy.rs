//! Limits on a namespace's objects, and the `policy` group's limits on evictions.

use super::common::*;
use super::readiness;
use super::words::*;
use crate::Json;
use crate::timeouts::minutes;

pub const KINDS: &[&Kind] = &[&LIMIT_RANGE, &RESOURCE_QUOTA, &DISRUPTION_BUDGET, &BETA_DISRUPTION_BUDGET];

const LIMIT_RANGE: Kind = Kind {
    names: &["kubernetes_limit_range_v1", "kubernetes_limit_range"],
    kind: "LimitRange",
    plural: "limitranges",
    fields: || {
        // For containers, the server derives these two from the others, and refuses ones that are out of range.
        let derived = |name| quantity_map(name).computed().assigned().recomputed_if(|edit| edit.changes("spec.limit"));
        let limit = vec![
            string("type"),
            quantity_map("min"),
            quantity_map("max"),
            quantity_map("max_limit_request_ratio"),
            derived("default").filled_from("max").picked_if(|seen| seen.value == seen.block.get("max")),
            derived("default_request").filled_from("default").picked_if(|seen| seen.value == seen.block.get("default")),
        ];
        vec![metadata(), block("spec", vec![blocks("limit", "limits", limit)]).empty_is_absent()]
    },
    to_api: spell_out_derived,
    ..Kind::BASE
};

/// The server derives these key by key, and only where one is absent. An edit takes them along if it knows of them.
fn spell_out_derived(range: &mut Json) {
    let limits = range.pointer_mut("/spec/limits").and_then(Json::as_array_mut).into_iter().flatten();
    for limit in limits.filter(|limit| limit["type"] == "Container") {
        for (derived, source) in [("default", "max"), ("defaultRequest", "default"), ("defaultRequest", "min")] {
            for (key, amount) in limit[source].as_object().cloned().unwrap_or_default() {
                if limit[derived][&key].is_null() {
                    limit[derived][&key] = amount;
                }
            }
        }
    }
}

const QUOTA_SCOPES: &[&str] = &[
    "Terminating",
    "NotTerminating",
    "BestEffort",
    "NotBestEffort",
    "PriorityClass",
    "CrossNamespacePodAffinity",
    "VolumeAttributesClass",
];

const RESOURCE_QUOTA: Kind = Kind {
    names: &["kubernetes_resource_quota_v1", "kubernetes_resource_quota"],
    kind: "ResourceQuota",
    plural: "resourcequotas",
    fields: || {
        let expression = vec![
            one_of("scope_name", QUOTA_SCOPES).required(),
            one_of("operator", &["In", "NotIn", "Exists", "DoesNotExist"]).required(),
            string_set("values"),
        ];
        let spec = vec![
            quantity_map("hard"),
            string_set("scopes").check(Check::OneOf(QUOTA_SCOPES)).immutable(),
            block("scope_selector", vec![blocks("match_expression", "matchExpressions", expression)]),
        ];
        vec![metadata(), block("spec", spec).empty_is_absent()]
    },
    wait: Wait::after_writes(None, Until::Ready(readiness::quota)),
    write_timeout: minutes(1),
    ..Kind::BASE
};

const DISRUPTION_BUDGET: Kind = Kind {
    names: &["kubernetes_pod_disruption_budget_v1"],
    api_version: "policy/v1",
    kind: "PodDisruptionBudget",
    plural: "poddisruptionbudgets",
    fields: || {
        let spec = vec![
            // An empty selector picks every pod, and no selector picks none.
            label_selector("selector"),
            count_or_percentage("min_available"),
            count_or_percentage("max_unavailable"),
            one_of("unhealthy_pod_eviction_policy", &["IfHealthyBudget", "AlwaysAllow"]).shared(),
        ];
        vec![with_any_name(metadata()), block("spec", spec).required()]
    },
    ..Kind::BASE
};

const BETA_DISRUPTION_BUDGET: Kind = Kind {
    names: &["kubernetes_pod_disruption_budget"],
    successor: Some(DISRUPTION_BUDGET.names[0]),
    api_version: "policy/v1beta1",
    data_source: DataSource::NONE,
    ..DISRUPTION_BUDGET
};
