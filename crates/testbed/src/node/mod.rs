//! Stands in for the scheduler, a kubelet, a cloud's load balancers and a volume provisioner.
//!
//! Each rule looks at one object and makes at most one step. Its own write brings the object round
//! again, and so does a conflicting write by someone else, so no rule retries.

mod load_balancers;
mod pods;
mod volumes;

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::Api;
use crate::json::text;

/// The name of the cluster's one node.
pub const NODE: &str = "testbed-node";
/// While a pod, claim, Service or Ingress has this annotation, the node leaves it pending.
pub const HOLD: &str = "testbed.example.com/hold";
/// Claims get a volume if their storage class names this provisioner, as the default class `standard` does.
pub const PROVISIONER: &str = "testbed.example.com/volumes";

const NODE_ADDRESS: &str = "192.0.2.1";

type Rule = fn(&Api, &Value);

const RULES: &[(&str, Rule)] = &[
    ("/api/v1/pods", pods::advance),
    ("/api/v1/services", load_balancers::expose_service),
    ("/apis/networking.k8s.io/v1/ingresses", load_balancers::expose_ingress),
    ("/api/v1/persistentvolumeclaims", volumes::provision),
    ("/api/v1/persistentvolumes", volumes::reclaim),
];

pub(crate) struct Node {
    stopped: Arc<AtomicBool>,
}

impl Node {
    pub fn start(api: &Api) -> Self {
        api.create("/api/v1/nodes", &node_object());
        api.create("/apis/storage.k8s.io/v1/storageclasses", &volumes::default_class());
        let stopped = Arc::new(AtomicBool::new(false));
        for &(collection, rule) in RULES {
            let (api, stopped) = (api.clone(), stopped.clone());
            thread::spawn(move || {
                while !stopped.load(Ordering::Relaxed) {
                    follow(&api, collection, rule);
                    thread::sleep(Duration::from_millis(200));
                }
            });
        }
        Self { stopped }
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::Relaxed);
    }
}

fn follow(api: &Api, collection: &str, rule: Rule) {
    for event in api.watch(collection).into_iter().flatten() {
        if matches!(text(&event["type"]), "ADDED" | "MODIFIED") {
            rule(api, &event["object"]);
        }
    }
}

fn node_object() -> Value {
    let capacity = json!({"cpu": "1000", "memory": "1000Gi", "pods": "10000"});
    json!({
        "metadata": {
            "name": NODE,
            "labels": {"kubernetes.io/hostname": NODE, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"},
        },
        "status": {
            "capacity": capacity,
            "allocatable": capacity,
            "addresses": [{"type": "InternalIP", "address": NODE_ADDRESS}, {"type": "Hostname", "address": NODE}],
            "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}],
        },
    })
}

fn is_held(object: &Value) -> bool {
    !object["metadata"]["annotations"][HOLD].is_null()
}

fn is_deleting(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

fn path_of(root: &str, plural: &str, object: &Value) -> String {
    let metadata = &object["metadata"];
    format!("{root}/namespaces/{}/{plural}/{}", text(&metadata["namespace"]), text(&metadata["name"]))
}

fn next_address_in(network: Ipv4Addr) -> String {
    static ISSUED: AtomicU32 = AtomicU32::new(0);
    Ipv4Addr::from_bits(network.to_bits() + 1 + ISSUED.fetch_add(1, Ordering::Relaxed) % 0xfffe).to_string()
}

fn set_status(api: &Api, path: &str, object: &Value, status: Value) {
    let patch = json!({"metadata": {"resourceVersion": object["metadata"]["resourceVersion"]}, "status": status});
    write(api, "PATCH", &format!("{path}/status"), &patch);
}

fn write(api: &Api, method: &str, path: &str, body: &Value) {
    // No answer means that the cluster is stopping; 404 and 409, that the object has moved on.
    if let Ok(response) = api.try_request(method, path, Some(body))
        && !matches!(response.status, 200..300 | 404 | 409)
    {
        eprintln!("simulated node: {method} {path} answered {}: {}", response.status, response.body["message"]);
    }
}
