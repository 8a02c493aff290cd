//! The fields of a Service that only some types or affinities have. The API server drops them when those change.

use tfplugin::Path;

use super::unions::{Excluded, SERVICE_SELECTORS, is_set};
use crate::Json;
use crate::object::{field_path, group_kind, items, put};
use crate::ownership::Owners;

const AFFINITY_CONFIG: &str = "sessionAffinityConfig";
const INTERNAL_POLICY: &str = "internalTrafficPolicy";

fn type_of(spec: &Json) -> &str {
    spec["type"].as_str().filter(|name| !name.is_empty()).unwrap_or("ClusterIP")
}

fn has_node_ports(spec: &Json) -> bool {
    matches!(type_of(spec), "NodePort" | "LoadBalancer")
}

/// The members that this `spec` has room for, of those that depend on the type.
fn allowed(spec: &Json) -> Vec<&'static str> {
    let mut names: Vec<&str> = Vec::new();
    if type_of(spec) == "ExternalName" {
        return names;
    }
    names.extend(["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", INTERNAL_POLICY]);
    if has_node_ports(spec) || !items(&spec["externalIPs"]).is_empty() {
        names.push("externalTrafficPolicy");
    }
    if type_of(spec) == "LoadBalancer" {
        names.extend(["allocateLoadBalancerNodePorts", "loadBalancerClass"]);
        if spec["externalTrafficPolicy"] == "Local" {
            names.push("healthCheckNodePort");
        }
    }
    names
}

/// The fields of `live` that the server drops when it becomes `target`, of those that another manager has set.
pub fn dropped(live: &Json, target: &Json, is_own: &dyn Fn(&str) -> bool) -> Vec<Excluded> {
    if group_kind(live) != ("", "Service") {
        return Vec::new();
    }
    let (before, after) = (&live["spec"], &target["spec"]);
    let (spec, owners) = (Path::attribute("spec"), Owners::of(live).listed("spec"));
    let is_anothers = |owners: Owners<'_>| owners.managers().any(|manager| !is_own(manager));

    let staying: Vec<&str> = allowed(after);
    let leaving =
        allowed(before).into_iter().filter(|name| !staying.contains(name) && is_anothers(owners.listed(name)));
    let mut paths: Vec<Path> = leaving.map(|name| field_path::member(&spec, name)).collect();
    if has_node_ports(before) && !has_node_ports(after) {
        for (index, port) in items(&before["ports"]).iter().enumerate() {
            if is_anothers(owners.listed("ports").item(port).listed("nodePort")) {
                paths.push(field_path::member(&field_path::member(&spec, "ports").index(index), "nodePort"));
            }
        }
    }
    let by: String = match SERVICE_SELECTORS.iter().find(|name| before[name] != after[name]) {
        Some(&"type") | None => format!("type {}", type_of(after)),
        Some(name) => format!("the new {name}"),
    };
    let mut found: Vec<Excluded> = paths.into_iter().map(|path| Excluded { path, by: by.clone() }).collect();
    // With an affinity that is configured, `unions` names it.
    let loses_affinity = before["sessionAffinity"] == "ClientIP" && !is_set(&after["sessionAffinity"]);
    if loses_affinity && is_anothers(owners.listed(AFFINITY_CONFIG)) {
        found.push(Excluded { path: spec.field(AFFINITY_CONFIG), by: "sessionAffinity None".to_owned() });
    }
    found
}

/// The server stores the `internalTrafficPolicy` of an `ExternalName`, and hides it until the type changes. So an edit
/// that drops the policy has nothing to remove, and must set the default. Gives whether it has.
pub fn reset_hidden_policy([before, after]: [&Json; 2], live: &Json, target: &mut Json) -> bool {
    let is_hidden = group_kind(live) == ("", "Service") && type_of(&live["spec"]) == "ExternalName";
    let is_dropped = is_set(&before["spec"][INTERNAL_POLICY]) && !is_set(&after["spec"][INTERNAL_POLICY]);
    if is_hidden && is_dropped {
        put(target, &["spec", INTERNAL_POLICY], "Cluster".into());
    }
    is_hidden && is_dropped
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_new_type_drops_what_another_manager_set_and_it_has_no_room_for() {
        let port = json!({r#"k:{"port":80,"protocol":"TCP"}"#: {"f:nodePort": {}}});
        let fields = json!({"f:spec": {"f:externalTrafficPolicy": {}, "f:healthCheckNodePort": {}, "f:ports": port}});
        let spec = json!({
            "type": "LoadBalancer", "externalTrafficPolicy": "Local", "healthCheckNodePort": 30002,
            "allocateLoadBalancerNodePorts": true, "ports": [{"port": 80, "protocol": "TCP", "nodePort": 30001}],
        });
        let metadata = json!({"managedFields": [{"manager": "k9s", "fieldsV1": fields}]});
        let live = json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec});
        for (after, own, expected) in [
            (json!({}), "us", "spec.externalTrafficPolicy spec.healthCheckNodePort spec.ports[0].nodePort"),
            (json!({}), "k9s", ""),
            (json!({"externalIPs": ["10.0.0.1"]}), "us", "spec.healthCheckNodePort spec.ports[0].nodePort"),
            (json!({"type": "NodePort"}), "us", "spec.healthCheckNodePort"),
            (json!({"type": "LoadBalancer", "externalTrafficPolicy": "Cluster"}), "us", "spec.healthCheckNodePort"),
            (spec.clone(), "us", ""),
        ] {
            let found = dropped(&live, &json!({"spec": after}), &|manager| manager == own);
            assert_eq!(found.iter().map(|it| it.path.to_string()).collect::<Vec<_>>().join(" "), expected, "{after}");
        }
    }

    #[test]
    fn the_default_affinity_drops_the_timeout_that_another_manager_set() {
        let fields = json!({"f:spec": {"f:sessionAffinityConfig": {"f:clientIP": {"f:timeoutSeconds": {}}}}});
        let spec = json!({"sessionAffinity": "ClientIP", "sessionAffinityConfig": {"clientIP": {"timeoutSeconds": 4}}});
        let metadata = json!({"managedFields": [{"manager": "k9s", "fieldsV1": fields}]});
        let live = json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec});
        for (after, own, expected) in [(json!({}), "us", 1), (json!({}), "k9s", 0), (spec.clone(), "us", 0)] {
            assert_eq!(dropped(&live, &json!({"spec": after}), &|manager| manager == own).len(), expected, "{after}");
        }
    }
}
