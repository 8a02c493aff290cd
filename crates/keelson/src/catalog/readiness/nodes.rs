//! A DaemonSet's rollout on the nodes that can take part in one.

use super::{Verdict, condition, daemon_set};
use crate::Json;
use crate::object::{items, members, put};

/// Each has the names of the unready nodes.
pub enum Excuse {
    /// Every other node runs the new pod.
    Missed(Vec<String>),
    /// They use up what the DaemonSet may replace at once, so the controller leaves the other nodes' pods as they are.
    HeldUp(Vec<String>),
}

/// Whether unready nodes are all that the DaemonSet still waits for. `pods` are the DaemonSet's own.
pub fn only_unready_nodes_remain(set: &Json, pods: &[Json], nodes: &[Json]) -> Option<Excuse> {
    let template = &set["spec"]["template"]["spec"];
    let is_lost = |node: &&Json| {
        let is_selected = match template["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] {
            Json::Null => members(&template["nodeSelector"]).all(|(key, it)| node["metadata"]["labels"][key] == *it),
            _ => pods.iter().any(|pod| is_for(pod, node)),
        };
        // A node with a taint that the DaemonSet does not tolerate is in none of its counts.
        !is_ready(node) && is_selected && items(&node["spec"]["taints"]).iter().all(|taint| tolerates(template, taint))
    };
    let lost: Vec<&Json> = nodes.iter().filter(is_lost).collect();
    let stranded: Vec<&Json> = lost.iter().filter_map(|node| pods.iter().find(|pod| is_for(pod, node))).collect();
    let generation = &set["metadata"]["annotations"]["deprecated.daemonset.template.generation"];
    let is_updated = |pod: &Json| pod["metadata"]["labels"]["pod-template-generation"] == *generation;

    let mut rest = set.clone();
    for (count, less) in [
        ("desiredNumberScheduled", lost.len()),
        ("updatedNumberScheduled", stranded.iter().filter(|pod| is_updated(pod)).count()),
        ("numberAvailable", stranded.iter().filter(|pod| is_ready(pod)).count()),
    ] {
        put(
            &mut rest,
            &["status", count],
            set["status"][count].as_u64().unwrap_or(0).saturating_sub(less as u64).into(),
        );
    }
    // With no node left, nothing has shown that the template works.
    let remaining = rest["status"]["desiredNumberScheduled"].clone();
    if remaining == 0 {
        return None;
    }
    let names =
        |nodes: &[&Json]| nodes.iter().filter_map(|node| Some(node["metadata"]["name"].as_str()?.into())).collect();
    if daemon_set(&rest) == Verdict::Ready {
        return (!lost.is_empty()).then(|| Excuse::Missed(names(&lost)));
    }

    let is_in_the_way = |node: &&Json| is_lost(node) || !is_ready(node) && pods.iter().any(|pod| is_for(pod, node));
    let blockers: Vec<&Json> = nodes.iter().filter(is_in_the_way).collect();
    put(&mut rest, &["status", "updatedNumberScheduled"], remaining);
    let are_others_well = daemon_set(&rest) == Verdict::Ready
        && pods.iter().all(|pod| is_ready(pod) || blockers.iter().any(|node| is_for(pod, node)));
    (are_others_well && blockers.len() as u64 >= allowance(set)).then(|| Excuse::HeldUp(names(&blockers)))
}

/// On how many nodes at once the controller replaces the pod.
fn allowance(set: &Json) -> u64 {
    let nodes = set["status"]["desiredNumberScheduled"].as_u64().unwrap_or(0);
    let count = |limit: &str| {
        let limit = &set["spec"]["updateStrategy"]["rollingUpdate"][limit];
        let percent = || limit.as_str()?.strip_suffix('%')?.parse::<u64>().ok();
        limit.as_u64().or_else(|| Some(percent()?.saturating_mul(nodes).div_ceil(100))).unwrap_or(0)
    };
    count("maxUnavailable").max(count("maxSurge")).max(1)
}

fn is_ready(object: &Json) -> bool {
    condition(object, "Ready").is_some_and(|ready| ready["status"] == "True")
}

/// Until it is bound, a daemon's pod names its node only in an affinity.
fn is_for(pod: &Json, node: &Json) -> bool {
    const TARGET: &str = "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution\
                          /nodeSelectorTerms/0/matchFields/0/values/0";
    pod["spec"].get("nodeName").or(pod.pointer(TARGET)) == Some(&node["metadata"]["name"])
}

fn tolerates(template: &Json, taint: &Json) -> bool {
    let key = taint["key"].as_str().unwrap_or_default();
    // The controller adds these to every daemon.
    let is_granted = match key.strip_prefix("node.kubernetes.io/") {
        Some("not-ready" | "unreachable") => taint["effect"] == "NoExecute",
        Some("disk-pressure" | "memory-pressure" | "pid-pressure" | "unschedulable") => true,
        Some("network-unavailable") => template["hostNetwork"] == true,
        _ => false,
    };
    let covers = |toleration: &Json| {
        let is_open = |member: &str| toleration[member].is_null() || toleration[member] == taint[member];
        is_open("key")
            && is_open("effect")
            && (toleration["operator"] == "Exists" || toleration["value"] == taint["value"])
    };
    is_granted || taint["effect"] == "PreferNoSchedule" || items(&template["tolerations"]).iter().any(covers)
}
