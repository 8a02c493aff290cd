//! Takes a pod through its life without running anything. The image's tag decides its fate.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use super::common::{NODE, NODE_ADDRESS, is_deleting, is_held, next_address_in, path_of, set_status, write};
use crate::Api;
use crate::json::{items, text};

const NETWORK: Ipv4Addr = Ipv4Addr::new(10, 244, 0, 0);

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Runs,
    CannotPull,
    Misnamed,
    Crashes,
    Succeeds,
    Fails,
}

pub(super) fn advance(api: &Api, pod: &Value) {
    let path = path_of("/api/v1", "pods", pod);
    let metadata = &pod["metadata"];
    if is_deleting(pod) {
        if metadata["deletionGracePeriodSeconds"] != 0 {
            write(api, "DELETE", &path, &json!({"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}}));
        }
    } else if pod["spec"]["nodeName"].is_null() {
        if pod["spec"]["schedulingGates"].is_null() && !is_for_another_node(pod) {
            let binding = json!({"metadata": {"name": metadata["name"]}, "target": {"kind": "Node", "name": NODE}});
            write(api, "POST", &format!("{path}/binding"), &binding);
        }
    } else if !is_held(pod) && !has_ended(pod) && !status_is_current(pod) {
        set_status(api, &path, pod, status(pod));
        if let Some(container) = containers(pod).find(|container| fate(pod, container) == Fate::CannotPull) {
            report_failed_pull(api, pod, text(&container["image"]));
        }
    }
}

/// A daemon's pod names its node. No other node has a kubelet.
fn is_for_another_node(pod: &Value) -> bool {
    let required = &pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
    let target = &required["nodeSelectorTerms"][0]["matchFields"][0]["values"][0];
    pod["metadata"]["ownerReferences"][0]["kind"] == "DaemonSet" && target != NODE
}

fn containers(pod: &Value) -> impl Iterator<Item = &Value> {
    items(&pod["spec"]["containers"])
}

fn has_ended(pod: &Value) -> bool {
    matches!(text(&pod["status"]["phase"]), "Succeeded" | "Failed")
}

/// Of all that a status depends on, only the images can change.
fn status_is_current(pod: &Value) -> bool {
    let reported = items(&pod["status"]["containerStatuses"]).map(|status| &status["image"]);
    reported.eq(containers(pod).map(|container| &container["image"]))
}

fn fate(pod: &Value, container: &Value) -> Fate {
    let belongs_to_job = items(&pod["metadata"]["ownerReferences"]).any(|owner| owner["kind"] == "Job");
    match (text(&container["image"]).rsplit_once(':'), belongs_to_job) {
        (Some((_, "missing")), _) => Fate::CannotPull,
        (Some((_, "invalid")), _) => Fate::Misnamed,
        (Some((_, "fail")), true) => Fate::Fails,
        (Some((_, "fail")), false) => Fate::Crashes,
        (_, true) => Fate::Succeeds,
        (_, false) => Fate::Runs,
    }
}

fn status(pod: &Value) -> Value {
    let fates: Vec<_> = containers(pod).map(|container| fate(pod, container)).collect();
    let phase = [
        (Fate::CannotPull, "Pending"),
        (Fate::Misnamed, "Pending"),
        (Fate::Fails, "Failed"),
        (Fate::Succeeds, "Succeeded"),
    ]
    .into_iter()
    .find_map(|(fate, phase)| fates.contains(&fate).then_some(phase))
    .unwrap_or("Running");
    let ready = if fates.iter().all(|&fate| fate == Fate::Runs) { "True" } else { "False" };
    let since = &pod["metadata"]["creationTimestamp"];
    let conditions = [("PodScheduled", "True"), ("Initialized", "True"), ("ContainersReady", ready), ("Ready", ready)]
        .map(|(kind, status)| json!({"type": kind, "status": status, "lastTransitionTime": since}));
    let address = match pod["status"]["podIP"].as_str() {
        Some(address) => address.to_owned(),
        None if pod["spec"]["hostNetwork"] == true => NODE_ADDRESS.to_owned(),
        None => next_address_in(NETWORK),
    };
    let statuses = containers(pod).zip(fates).map(|(container, fate)| container_status(container, fate, since));
    json!({
        "phase": phase,
        "conditions": conditions,
        "containerStatuses": statuses.collect::<Vec<_>>(),
        "hostIP": NODE_ADDRESS,
        "podIP": address,
        "podIPs": [{"ip": address}],
        "startTime": since,
    })
}

fn container_status(container: &Value, fate: Fate, since: &Value) -> Value {
    let waiting = |reason, message: &str| json!({"waiting": {"reason": reason, "message": message}});
    let terminated = |reason, code| json!({"terminated": {"reason": reason, "exitCode": code, "startedAt": since, "finishedAt": since}});
    let state = match fate {
        Fate::Runs => json!({"running": {"startedAt": since}}),
        Fate::CannotPull => waiting("ImagePullBackOff", &format!("Back-off pulling image {}", container["image"])),
        Fate::Misnamed => waiting("InvalidImageName", "invalid reference format"),
        Fate::Crashes => waiting("CrashLoopBackOff", "back-off 10s restarting failed container"),
        Fate::Succeeds => terminated("Completed", 0),
        Fate::Fails => terminated("Error", 1),
    };
    json!({
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "ready": fate == Fate::Runs,
        "started": fate == Fate::Runs,
        "restartCount": 0,
        "state": state,
    })
}

fn report_failed_pull(api: &Api, pod: &Value, image: &str) {
    let metadata = &pod["metadata"];
    let event = json!({
        "metadata": {"name": format!("pull-{}", text(&metadata["uid"]))},
        "involvedObject": {
            "apiVersion": "v1",
            "kind": "Pod",
            "namespace": metadata["namespace"],
            "name": metadata["name"],
            "uid": metadata["uid"],
        },
        "type": "Warning",
        "reason": "Failed",
        "message": format!("Failed to pull image \"{image}\": not found"),
        "source": {"component": "kubelet", "host": NODE},
        "count": 1,
        "firstTimestamp": metadata["creationTimestamp"],
        "lastTimestamp": metadata["creationTimestamp"],
    });
    write(api, "POST", &format!("/api/v1/namespaces/{}/events", text(&metadata["namespace"])), &event);
}
