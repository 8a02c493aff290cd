use serde_json::json;

use super::*;

fn check(rule: fn(&Json) -> Verdict, spec: Json, cases: &[(Json, &str)]) {
    for (status, expected) in cases {
        let verdict = format!("{:?}", rule(&json!({"metadata": {"generation": 2}, "spec": spec, "status": status})));
        assert!(verdict.contains(expected), "{status} gave {verdict}, not {expected}");
    }
}

#[test]
fn a_deployment_is_ready_when_only_new_pods_are_available() {
    let counts = |seen, all, updated, available| json!({"observedGeneration": seen, "replicas": all, "updatedReplicas": updated, "availableReplicas": available});
    let stalled =
        json!({"observedGeneration": 2, "conditions": [{"type": "Progressing", "reason": "ProgressDeadlineExceeded"}]});
    check(
        deployment,
        json!({"replicas": 2}),
        &[
            (counts(1, 2, 2, 2), "has not seen"),
            (counts(2, 3, 1, 2), "1 of 2 pods run the new template"),
            (counts(2, 3, 2, 2), "old pods still running: 1"),
            (counts(2, 2, 2, 1), "1 of 2 pods are available"),
            (counts(2, 2, 2, 2), "Ready"),
            (stalled, "Failed"),
        ],
    );
}

#[test]
fn a_daemon_set_counts_updated_pods_unless_it_updates_on_delete() {
    let old = json!({"observedGeneration": 2, "desiredNumberScheduled": 1, "numberAvailable": 1});
    check(daemon_set, json!({}), &[(old.clone(), "0 of 1 pods run the new template")]);
    check(daemon_set, json!({"updateStrategy": {"type": "OnDelete"}}), &[(old, "Ready")]);
}

#[test]
fn a_stateful_set_honours_its_partition() {
    let counts = |updated, ready| json!({"observedGeneration": 2, "replicas": 3, "updatedReplicas": updated, "readyReplicas": ready});
    check(
        stateful_set,
        json!({"replicas": 3, "updateStrategy": {"rollingUpdate": {"partition": 2}}}),
        &[(counts(0, 3), "0 of 1 pods run"), (counts(1, 2), "2 of 3 pods are ready"), (counts(1, 3), "Ready")],
    );
}

#[test]
fn a_job_ends_by_its_conditions() {
    let ended = |name, status| json!({"conditions": [{"type": name, "status": status, "reason": "Why"}]});
    check(
        job,
        json!({}),
        &[
            (ended("Complete", "True"), "Ready"),
            (ended("Failed", "True"), r#"Failed("Why")"#),
            (ended("Failed", "False"), "Waiting"),
        ],
    );
}

#[test]
fn a_quota_is_ready_when_its_amounts_are_in_force() {
    check(
        quota,
        json!({"hard": {"cpu": "2"}}),
        &[(json!({}), "Waiting"), (json!({"hard": {"cpu": "2000m"}}), "Ready")],
    );
}

#[test]
fn a_pod_says_what_is_wrong_with_it() {
    let waiting = json!({"status": {"containerStatuses": [{"name": "app", "state": {"waiting": {"reason": "ImagePullBackOff"}}}]}});
    let unplaced =
        json!({"status": {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]}});
    assert_eq!(pod_trouble(&waiting).as_deref(), Some("container app: ImagePullBackOff"));
    assert_eq!(pod_trouble(&unplaced).as_deref(), Some("Unschedulable"));
    assert_eq!(pod_trouble(&json!({"status": {"phase": "Running"}})), None);
}
