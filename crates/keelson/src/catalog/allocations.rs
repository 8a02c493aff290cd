//! The cluster IPs and node ports of a Service, each of which only one Service can have.

use crate::Json;
use crate::object::meaning::is_same_scalar;
use crate::object::{group_kind, items, remove};

pub const SERVICE: (&str, &str) = ("", "Service");

/// The addresses and node ports that a live Service has, or that a manifest asks for.
fn all(service: &Json) -> impl Iterator<Item = &Json> {
    let spec = &service["spec"];
    let ports = items(&spec["ports"]).iter().map(|port| &port["nodePort"]).chain([&spec["healthCheckNodePort"]]);
    let addresses = items(&spec["clusterIPs"]).iter().chain([&spec["clusterIP"]]);
    ports.chain(addresses).filter(|value| is_allocation(value))
}

fn is_allocation(value: &Json) -> bool {
    !(value.is_null() || *value == 0 || *value == "" || *value == "None")
}

fn has(service: &Json, value: &Json) -> bool {
    all(service).any(|own| is_same_scalar(own, value))
}

/// Whether it is a Service that chooses an address or a node port.
pub fn are_chosen(manifest: &Json) -> bool {
    group_kind(manifest) == SERVICE && all(manifest).next().is_some()
}

/// Whether the manifest asks for one that the live Service `holder` has.
pub fn clash(manifest: &Json, holder: &Json) -> bool {
    group_kind(manifest) == SERVICE && all(manifest).any(|value| has(holder, value))
}

/// A Service without those that `holder` has, or without any if the holder is not known.
pub fn without(mut service: Json, holder: Option<&Json>) -> Json {
    let is_held = |value: &Json| is_allocation(value) && holder.is_none_or(|holder| has(holder, value));
    let Some(spec) = service.get_mut("spec") else { return service };
    if items(&spec["clusterIPs"]).iter().chain([&spec["clusterIP"]]).any(is_held) {
        remove(spec, "clusterIP");
        remove(spec, "clusterIPs");
    }
    if is_held(&spec["healthCheckNodePort"]) {
        remove(spec, "healthCheckNodePort");
    }
    for port in spec.get_mut("ports").and_then(Json::as_array_mut).into_iter().flatten() {
        if is_held(&port["nodePort"]) {
            remove(port, "nodePort");
        }
    }
    service
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_the_holder_has_clashes_and_is_taken_out() {
        let service = |spec: &Json| json!({"apiVersion": "v1", "kind": "Service", "spec": spec});
        let holder = service(&json!({"clusterIP": "10.0.0.1", "ports": [{"nodePort": 30001}, {"port": 80}]}));
        for (spec, left) in [
            (
                json!({"ports": [{"nodePort": 30001}, {"nodePort": 30002}]}),
                Some(json!({"ports": [{}, {"nodePort": 30002}]})),
            ),
            (json!({"healthCheckNodePort": "30001"}), Some(json!({}))),
            (json!({"clusterIPs": ["10.0.0.1"]}), Some(json!({}))),
            (json!({"clusterIP": "10.0.0.2", "ports": [{"port": 80}]}), None),
            (json!({"clusterIP": "None", "ports": [{"nodePort": null}]}), None),
        ] {
            assert_eq!(clash(&service(&spec), &holder), left.is_some(), "{spec}");
            assert_eq!(without(service(&spec), Some(&holder))["spec"], left.unwrap_or(spec));
        }
    }
}
