//! Rules for objects of any kind.

use super::core::{pod, secret};
use super::workloads::{daemon_set, deployment, job, stateful_set};
use super::{Verdict, condition, reason_and_message};
use crate::Json;
use crate::object::{group_kind, items};

/// Built-in workloads by their rollout, CRDs by `Established`, and the rest by `observedGeneration` and the
/// conditions `Reconciling`, `Stalled` and `Ready`. An object that reports none of them is ready.
pub fn any_kind(object: &Json) -> Verdict {
    match group_kind(object) {
        ("apps", "Deployment") => deployment(object),
        ("apps", "DaemonSet") => daemon_set(object),
        ("apps", "StatefulSet") => stateful_set(object),
        ("apps", "ReplicaSet") | ("", "ReplicationController") => replicas(object),
        ("batch", "Job") => job(object),
        ("", "Pod") => match pod(object, &["Running", "Succeeded"]) {
            Verdict::Ready if object["status"]["phase"] == "Running" => has_condition(object, "Ready", "True"),
            verdict => verdict,
        },
        ("apiextensions.k8s.io", "CustomResourceDefinition") => crd(object),
        ("apiregistration.k8s.io", "APIService") => has_condition(object, "Available", "True"),
        ("", "Secret") => secret(object),
        _ => stale(object, &object["status"]).or_else(|| abnormal(object)).unwrap_or_else(|| {
            condition(object, "Ready").map_or(Verdict::Ready, |_| has_condition(object, "Ready", "True"))
        }),
    }
}

/// As in kstatus, the first of the two conditions that is true decides, whatever `Ready` says.
fn abnormal(object: &Json) -> Option<Verdict> {
    let mut holding = items(&object["status"]["conditions"]).iter().filter(|it| it["status"] == "True");
    holding.find_map(|found| match found["type"].as_str()? {
        "Reconciling" => Some(Verdict::Waiting(format!("it is Reconciling ({})", reason_and_message(found)))),
        "Stalled" => stalled(object),
        _ => None,
    })
}

/// A verdict if a controller has given up on the present generation, by the convention of kstatus.
pub fn stalled(object: &Json) -> Option<Verdict> {
    let found = condition(object, "Stalled").filter(|found| found["status"] == "True")?;
    let failure = || Verdict::Failed(format!("it is Stalled ({})", reason_and_message(found)));
    Some(stale(object, &object["status"]).or_else(|| stale(object, found)).unwrap_or_else(failure))
}

fn replicas(object: &Json) -> Verdict {
    let wanted = object["spec"]["replicas"].as_i64().unwrap_or(1);
    let available = object["status"]["availableReplicas"].as_i64().unwrap_or(0);
    stale(object, &object["status"]).unwrap_or_else(|| {
        Verdict::ready_if(available >= wanted, format!("{available} of {wanted} pods are available"))
    })
}

pub fn crd(object: &Json) -> Verdict {
    match condition(object, "NamesAccepted").filter(|names| names["status"] == "False") {
        Some(refusal) => Verdict::Failed(reason_and_message(refusal)),
        None => has_condition(object, "Established", "True"),
    }
}

pub fn has_condition(object: &Json, name: &str, wanted: &str) -> Verdict {
    let Some(found) = condition(object, name) else {
        return Verdict::Waiting(format!("it has no condition {name}"));
    };
    stale(object, &object["status"]).or_else(|| stale(object, found)).unwrap_or_else(|| {
        let status = found["status"].as_str().unwrap_or("Unknown");
        let why = Some(reason_and_message(found)).filter(|why| !why.is_empty());
        let why = why.map(|why| format!(" ({why})")).unwrap_or_default();
        Verdict::ready_if(status == wanted, format!("the condition {name} is {status}{why}"))
    })
}

/// A verdict if `report`, the status or one condition, says that it is about an earlier generation.
pub fn stale(object: &Json, report: &Json) -> Option<Verdict> {
    let observed = &report["observedGeneration"];
    let observed = observed.as_i64().or_else(|| observed.as_str()?.parse().ok())?;
    let current = object["metadata"]["generation"].as_i64()?;
    (observed < current).then(|| Verdict::Waiting(format!("its status is about generation {observed}, not {current}")))
}
