//! Turns what two providers did into lines of the form `CHECK ADDRESS PATH: THEIRS → OURS`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use testbed::Plan;

use super::hashicorp;
use super::site::{Objects, Site, type_of};

/// Lists that are sets in the schema. hashicorp/kubernetes sends them in the order of their hashes.
const UNORDERED: &[&str] = &[
    "accessModes",
    "addresses",
    "apiGroups",
    "externalIPs",
    "loadBalancerSourceRanges",
    "monitors",
    "mountOptions",
    "namespaces",
    "resourceNames",
    "resources",
    "scopes",
    "secrets",
    "subsets",
    "supplementalGroups",
    "values",
    "verbs",
];

/// Members whose value a cluster picks. It counts only whether they have one.
const ALLOCATED: &[&str] = &[
    "generation",
    "healthCheckNodePort",
    "health_check_node_port",
    "nodePort",
    "node_port",
    "resourceVersion",
    "resource_version",
    "ca.crt",
    "token",
];

/// Annotations that a controller adds in its own time, so that one cluster may have them and the other not yet.
const BY_CONTROLLERS: &[(&str, &str)] = &[
    ("deployment.kubernetes.io/revision", "the Deployment controller counts rollouts"),
    ("deprecated.daemonset.template.generation", "it follows a DaemonSet's generation, which is left out too"),
    ("pv.kubernetes.io/bind-completed", "the volume controller sets it when a claim binds"),
    ("pv.kubernetes.io/bound-by-controller", "the volume controller sets it on what it has matched"),
    ("volume.kubernetes.io/storage-provisioner", "the volume controller asks for a volume with it"),
    ("volume.beta.kubernetes.io/storage-provisioner", "the older name of the same request"),
];

/// Text that a cluster makes up: uids, addresses and random suffixes.
static MADE_UP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9a-f]{8}-[0-9a-f-]{27}|^(10\.96|198\.1[89])\.\d+\.\d+$|(kube-api-access|generated)-\w{5}$").unwrap()
});

/// Without what two clusters would not agree on for the same request.
fn comparable(name: &str, value: &Value) -> Value {
    match value {
        Value::Object(members) => {
            members.iter().map(|(name, member)| (name.clone(), comparable(name, member))).collect()
        }
        Value::Array(items) => {
            let mut items: Vec<Value> = items.iter().map(|item| comparable("", item)).collect();
            if UNORDERED.contains(&name) {
                items.sort_by_cached_key(Value::to_string);
            }
            items.into()
        }
        _ if ALLOCATED.contains(&name) && !value.is_null() && value != 0 && value != "" => "*".into(),
        Value::String(text) => MADE_UP.replace_all(text, "*").into(),
        _ => value.clone(),
    }
}

/// Without what controllers keep writing.
pub fn at_rest(object: &Value) -> Value {
    let mut object = object.clone();
    object.as_object_mut().unwrap().remove("status");
    let metadata = object["metadata"].as_object_mut().unwrap();
    for name in ["managedFields", "creationTimestamp", "resourceVersion", "generation", "finalizers"] {
        metadata.remove(name);
    }
    if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
        annotations.retain(|key, _| !BY_CONTROLLERS.iter().any(|(hidden, _)| hidden == key));
        if annotations.is_empty() {
            metadata.remove("annotations");
        }
    }
    object
}

pub fn leaves(path: &str, theirs: &Value, ours: &Value, found: &mut Vec<String>) {
    match (theirs, ours) {
        _ if theirs == ours => {}
        (Value::Object(a), Value::Object(b)) => {
            for name in a.keys().chain(b.keys()).collect::<BTreeSet<_>>() {
                leaves(&format!("{path}.{name}"), &theirs[name], &ours[name], found);
            }
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            (0..a.len()).for_each(|index| leaves(&format!("{path}.{index}"), &a[index], &b[index], found));
        }
        _ => found.push(format!("{path}: {theirs} → {ours}")),
    }
}

pub fn objects(check: &str, theirs: &Objects, ours: &Objects, view: impl Fn(&str, &Value) -> Value) -> Vec<String> {
    assert_eq!(theirs.keys().collect::<Vec<_>>(), ours.keys().collect::<Vec<_>>());
    let mut found = Vec::new();
    for (address, object) in theirs {
        leaves(&format!("{check} {address} "), &view(address, object), &view(address, &ours[address]), &mut found);
    }
    found
}

/// The live objects and the computed values in state.
pub fn results(theirs: &Site, ours: &Site) -> Vec<String> {
    let live = objects("live", &theirs.live(), &ours.live(), |_, live| comparable("", &at_rest(live)));
    let computed = objects("computed", &theirs.attributes(), &ours.attributes(), |address, state| {
        comparable("", &hashicorp::computed(type_of(address), state))
    });
    [live, computed].concat()
}

/// The resources whose object is not the one that it was.
pub fn replaced(before: &Objects, after: &Objects) -> BTreeSet<String> {
    let is_new = |address: &&String| before[*address]["metadata"]["uid"] != after[*address]["metadata"]["uid"];
    before.keys().filter(is_new).cloned().collect()
}

/// A line for each value that a plan changes, as `BEFORE → AFTER`, or for what forces a replacement.
pub fn changes(check: &str, plan: &Plan) -> Vec<String> {
    let mut found = Vec::new();
    for resource in plan.json["resource_changes"].as_array().unwrap() {
        let (address, change) = (resource["address"].as_str().unwrap(), &resource["change"]);
        let earlier = found.len();
        if change["actions"][0] == "no-op" {
            continue;
        } else if change["actions"][0] == "update" {
            leaves(&format!("{check} {address} "), &change["before"], &change["after"], &mut found);
        } else {
            found.extend(plan.replace_paths(address).iter().map(|path| format!("{check} {address} .{path}: replaces")));
        }
        if found.len() == earlier {
            found.push(format!("{check} {address} {}", change["actions"]));
        }
    }
    found
}
