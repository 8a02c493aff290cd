//! Tells the objects that people made from those that a controller or the cluster keeps by itself.

use crate::Json;
use crate::object::items;
use crate::ownership::owners::entries;

/// The field managers of the control plane. k3s runs all of it as one program.
const CONTROL_PLANE: &[&str] = &[
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kubelet",
    "k3s",
    "clusterrole-aggregation-controller",
    "api-priority-and-fairness-config-producer-v1",
];

/// Labels and annotations with which something other than an owner reference says "I keep this".
const MARKS: &[&str] = &[
    "kubernetes.io/bootstrapping",
    "kube-aggregator.kubernetes.io/automanaged",
    "addonmanager.kubernetes.io/mode",
    "pv.kubernetes.io/provisioned-by",
];

/// Whether adopting the object would mean fighting whatever made it.
pub fn is_owned(object: &Json) -> bool {
    let metadata = &object["metadata"];
    let has_controller = items(&metadata["ownerReferences"]).iter().any(|owner| owner["controller"] == true);
    let is_marked =
        MARKS.iter().any(|key| metadata["labels"][key].is_string() || metadata["annotations"][key].is_string());
    has_controller || is_marked || is_fixture(object) || only_the_control_plane_wrote(object)
}

/// What is made again whoever has edited it since, and Helm's records of its releases.
fn is_fixture(object: &Json) -> bool {
    let name = &object["metadata"]["name"];
    // A leader's, which it renews every few seconds.
    if object["kind"] == "Lease" && object["spec"]["renewTime"].is_string() {
        return true;
    }
    match object["kind"].as_str().filter(|_| object["apiVersion"] == "v1") {
        Some("ConfigMap") => name == "kube-root-ca.crt" || name == "openshift-service-ca.crt",
        Some("ServiceAccount") => name == "default",
        Some("Secret") => object["type"] == "helm.sh/release.v1",
        _ => false,
    }
}

/// As with a service's Endpoints, a StatefulSet's PVCs and the system namespaces.
fn only_the_control_plane_wrote(object: &Json) -> bool {
    let mut writers = entries(object).iter().filter(|entry| entry["subresource"] != "status").peekable();
    writers.peek().is_some() && writers.all(|entry| CONTROL_PLANE.iter().any(|manager| entry["manager"] == *manager))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_something_else_keeps_is_owned() {
        let [controller, person] = ["kube-controller-manager", "kubectl-create"].map(|name| json!({"manager": name}));
        let status = |manager| json!({"manager": manager, "subresource": "status"});
        for (kind, metadata, owned) in [
            ("Pod", json!({}), false),
            ("Pod", json!({"ownerReferences": [{"controller": true}]}), true),
            ("Pod", json!({"ownerReferences": [{"kind": "ConfigMap"}]}), false),
            ("Pod", json!({"managedFields": [status("kubelet")]}), false),
            ("PersistentVolumeClaim", json!({"managedFields": [controller, status("resizer")]}), true),
            ("PersistentVolumeClaim", json!({"managedFields": [controller, person]}), false),
            ("PersistentVolume", json!({"annotations": {"pv.kubernetes.io/provisioned-by": "disks"}}), true),
            ("ConfigMap", json!({"name": "kube-root-ca.crt", "managedFields": [person]}), true),
            ("ConfigMap", json!({"name": "default"}), false),
            ("ServiceAccount", json!({"name": "default"}), true),
        ] {
            assert_eq!(is_owned(&json!({"apiVersion": "v1", "kind": kind, "metadata": metadata})), owned, "{metadata}");
        }
    }
}
