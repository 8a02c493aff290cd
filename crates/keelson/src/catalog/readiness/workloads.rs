//! Rollouts and jobs.

use super::{Verdict, condition, reason_and_message};
use crate::Json;

pub(super) fn status(object: &Json, field: &str) -> i64 {
    object["status"][field].as_i64().unwrap_or(0)
}

pub(super) fn wanted(object: &Json) -> i64 {
    object["spec"]["replicas"].as_i64().unwrap_or(1)
}

/// Every rule asks this first, because a stale status describes the previous rollout.
pub(super) fn unobserved(object: &Json) -> Option<Verdict> {
    (status(object, "observedGeneration") < object["metadata"]["generation"].as_i64().unwrap_or(0))
        .then(|| Verdict::Waiting("the controller has not seen this change yet".into()))
}

pub(super) fn short_of(count: i64, wanted: i64, what: &str) -> Option<Verdict> {
    (count < wanted).then(|| Verdict::Waiting(format!("{count} of {wanted} pods {what}")))
}

/// The condition in which a Deployment's controller gives up.
pub(super) fn missed_deadline(object: &Json) -> Option<&Json> {
    condition(object, "Progressing").filter(|progress| progress["reason"] == "ProgressDeadlineExceeded")
}

pub fn deployment(object: &Json) -> Verdict {
    let updated = status(object, "updatedReplicas");
    let old = status(object, "replicas") - updated;
    unobserved(object)
        // A paused rollout is where its owner wants it, and would never finish.
        .or_else(|| (object["spec"]["paused"] == true).then_some(Verdict::Ready))
        .or_else(|| missed_deadline(object).map(|progress| Verdict::Failed(reason_and_message(progress))))
        .or_else(|| short_of(updated, wanted(object), "run the new template"))
        .or_else(|| (old > 0).then(|| Verdict::Waiting(format!("old pods still running: {old}"))))
        .or_else(|| short_of(status(object, "availableReplicas"), updated, "are available"))
        .unwrap_or(Verdict::Ready)
}

pub fn updates_on_delete(object: &Json) -> bool {
    object["spec"]["updateStrategy"]["type"] == "OnDelete"
}

pub fn daemon_set(object: &Json) -> Verdict {
    let wanted = status(object, "desiredNumberScheduled");
    let to_update = if updates_on_delete(object) { 0 } else { wanted };
    unobserved(object)
        .or_else(|| short_of(status(object, "updatedNumberScheduled"), to_update, "run the new template"))
        .or_else(|| short_of(status(object, "numberAvailable"), wanted, "are available"))
        .unwrap_or(Verdict::Ready)
}

pub fn stateful_set(object: &Json) -> Verdict {
    let held_back = object["spec"]["updateStrategy"]["rollingUpdate"]["partition"].as_i64().unwrap_or(0);
    let to_update = if updates_on_delete(object) { 0 } else { wanted(object) - held_back };
    let surplus = status(object, "replicas") - wanted(object);
    unobserved(object)
        .or_else(|| short_of(status(object, "updatedReplicas"), to_update, "run the new template"))
        .or_else(|| short_of(status(object, "readyReplicas"), wanted(object), "are ready"))
        .or_else(|| (surplus > 0).then(|| Verdict::Waiting(format!("pods still to stop: {surplus}"))))
        .unwrap_or(Verdict::Ready)
}

pub fn replication_controller(object: &Json) -> Verdict {
    // Not `fullyLabeledReplicas`: it replaces no pod, so a new label in its template never reaches those that run.
    let (existing, wanted) = (status(object, "replicas"), wanted(object));
    unobserved(object)
        .unwrap_or_else(|| Verdict::ready_if(existing == wanted, format!("{existing} of {wanted} pods exist")))
}

/// A suspended Job is where its owner wants it.
pub fn job(object: &Json) -> Verdict {
    match completed_job(object) {
        Verdict::Waiting(_) if object["spec"]["suspend"] == true => Verdict::Ready,
        verdict => verdict,
    }
}

pub fn completed_job(object: &Json) -> Verdict {
    let holds = |name| condition(object, name).filter(|condition| condition["status"] == "True");
    if let Some(failure) = holds("Failed") {
        return Verdict::Failed(reason_and_message(failure));
    }
    let [active, succeeded, failed] = ["active", "succeeded", "failed"].map(|field| status(object, field));
    let why = match object["spec"]["suspend"] == true {
        true => "it is suspended".to_owned(),
        false => format!("pods running: {active}, succeeded: {succeeded}, failed: {failed}"),
    };
    Verdict::ready_if(holds("Complete").is_some(), why)
}
