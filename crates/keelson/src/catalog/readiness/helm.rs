//! What Helm 3 waits for. It lets a rollout be as incomplete as its strategy allows, and asks nothing of other kinds.

use super::Verdict;
use super::core::{claim, service};
use super::generic::any_kind;
use super::workloads::{short_of, stateful_set, status, unobserved, updates_on_delete, wanted};
use crate::Json;
use crate::object::{group_kind, items};

/// Jobs aside, which Helm waits for only on request.
pub fn as_helm(object: &Json) -> Verdict {
    match group_kind(object) {
        ("apps", "DaemonSet" | "StatefulSet") if updates_on_delete(object) => Verdict::Ready,
        ("apps", "Deployment") => deployment(object),
        ("apps", "DaemonSet") => daemon_set(object),
        ("apps", "StatefulSet") => stateful_set(object),
        ("", "PersistentVolumeClaim") => claim(object),
        ("", "Service") if items(&object["spec"]["externalIPs"]).is_empty() => service(object),
        ("", "Pod" | "ReplicationController") | ("apps", "ReplicaSet") => any_kind(object),
        _ => Verdict::Ready,
    }
}

/// A count, or a percentage of `total`.
fn scaled(amount: &Json, total: i64, rounds_up: bool) -> i64 {
    match amount.as_str().and_then(|text| text.strip_suffix('%')?.parse::<i64>().ok()) {
        Some(percent) => percent.saturating_mul(total).saturating_add(if rounds_up { 99 } else { 0 }) / 100,
        None => amount.as_i64().unwrap_or(0),
    }
}

fn deployment(object: &Json) -> Verdict {
    if object["spec"]["paused"] == true {
        return Verdict::Ready;
    }
    let (limits, wanted) = (&object["spec"]["strategy"]["rollingUpdate"], wanted(object));
    let mut may_lack = scaled(&limits["maxUnavailable"], wanted, false);
    if limits.is_object() && may_lack == 0 && scaled(&limits["maxSurge"], wanted, true) == 0 {
        may_lack = 1;
    }
    // The status does not say which of the ready pods are new, so each old pod counts as one of them.
    let old = status(object, "replicas") - status(object, "updatedReplicas");
    let new_and_ready = (status(object, "readyReplicas") - old).max(0);
    unobserved(object)
        .or_else(|| short_of(new_and_ready, wanted - may_lack, "of the new template are ready"))
        .unwrap_or(Verdict::Ready)
}

fn daemon_set(object: &Json) -> Verdict {
    let wanted = status(object, "desiredNumberScheduled");
    let may_lack = scaled(&object["spec"]["updateStrategy"]["rollingUpdate"]["maxUnavailable"], wanted, true);
    unobserved(object)
        .or_else(|| short_of(status(object, "updatedNumberScheduled"), wanted, "run the new template"))
        .or_else(|| short_of(status(object, "numberReady"), wanted - may_lack, "are ready"))
        .unwrap_or(Verdict::Ready)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_deployment_may_lack_what_its_strategy_allows_and_never_fails() {
        let stuck = json!([{"type": "Progressing", "reason": "ProgressDeadlineExceeded"}]);
        for (unavailable, [replicas, updated, ready], is_ready) in [
            (json!("25%"), [4, 4, 3], true),
            (json!("25%"), [4, 4, 2], false),
            (json!("24%"), [4, 4, 3], false),
            (json!("25%"), [5, 2, 4], false),
            (json!(4), [4, 0, 0], true),
        ] {
            let verdict = as_helm(&json!({
                "apiVersion": "apps/v1", "kind": "Deployment",
                "spec": {"replicas": 4, "strategy": {"rollingUpdate": {"maxUnavailable": unavailable, "maxSurge": 1}}},
                "status": {"replicas": replicas, "updatedReplicas": updated, "readyReplicas": ready, "conditions": stuck},
            }));
            assert!(!matches!(verdict, Verdict::Failed(_)));
            assert_eq!(verdict == Verdict::Ready, is_ready, "{unavailable} {replicas} {updated} {ready}");
        }
    }

    #[test]
    fn a_custom_kind_is_ready_whatever_it_says() {
        let conditions = json!([{"type": "Ready", "status": "False"}]);
        let object = json!({"apiVersion": "a.io/v1", "kind": "A", "status": {"conditions": conditions}});
        assert_eq!((as_helm(&object), any_kind(&object) == Verdict::Ready), (Verdict::Ready, false));
    }
}
