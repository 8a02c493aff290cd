//! The names and the steps that the rules share.

use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use crate::Api;
use crate::json::text;

/// The name of the cluster's one node.
pub const NODE: &str = "testbed-node";

/// While a pod, claim, Service or Ingress has this annotation, the node leaves it pending.
pub const HOLD: &str = "testbed.example.com/hold";

/// Claims get a volume if their storage class names this provisioner, as the default class `standard` does.
pub const PROVISIONER: &str = "testbed.example.com/volumes";

pub const NODE_ADDRESS: &str = "192.0.2.1";

pub fn is_held(object: &Value) -> bool {
    !object["metadata"]["annotations"][HOLD].is_null()
}

pub fn is_deleting(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

pub fn path_of(root: &str, plural: &str, object: &Value) -> String {
    let metadata = &object["metadata"];
    format!("{root}/namespaces/{}/{plural}/{}", text(&metadata["namespace"]), text(&metadata["name"]))
}

pub fn next_address_in(network: Ipv4Addr) -> String {
    static ISSUED: AtomicU32 = AtomicU32::new(0);
    Ipv4Addr::from_bits(network.to_bits() + 1 + ISSUED.fetch_add(1, Ordering::Relaxed) % 0xfffe).to_string()
}

pub fn set_status(api: &Api, path: &str, object: &Value, status: Value) {
    let patch = json!({"metadata": {"resourceVersion": object["metadata"]["resourceVersion"]}, "status": status});
    write(api, "PATCH", &format!("{path}/status"), &patch);
}

pub fn write(api: &Api, method: &str, path: &str, body: &Value) {
    // No answer means that the cluster is stopping; 404 and 409, that the object has moved on.
    if let Ok(response) = api.try_request(method, path, Some(body))
        && !matches!(response.status, 200..300 | 404 | 409)
    {
        eprintln!("simulated node: {method} {path} answered {}: {}", response.status, response.body["message"]);
    }
}
