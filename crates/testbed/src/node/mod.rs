//! Stands in for the scheduler, a kubelet, a cloud's load balancers and a volume provisioner.
//!
//! Each rule looks at one object and makes at most one step. Its own write brings the object round
//! again, and so does a conflicting write by someone else, so no rule retries.

mod common;
mod load_balancers;
mod pods;
mod volumes;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use self::common::NODE_ADDRESS;
pub use self::common::{HOLD, NODE, PROVISIONER};
use crate::Api;
use crate::json::text;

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
