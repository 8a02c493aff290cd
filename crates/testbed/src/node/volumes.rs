//! Provisions a volume for a claim, and removes it when the claim has gone.

use serde_json::{Value, json};

use super::common::{PROVISIONER, is_deleting, is_held, write};
use crate::Api;
use crate::json::text;

const PROVISIONED_BY: &str = "pv.kubernetes.io/provisioned-by";

pub(super) fn default_class() -> Value {
    json!({
        "metadata": {"name": "standard", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
        "provisioner": PROVISIONER,
        "allowVolumeExpansion": true,
    })
}

pub(super) fn provision(api: &Api, claim: &Value) {
    let (metadata, spec) = (&claim["metadata"], &claim["spec"]);
    // The volume controller sets this once it has found no existing volume for the claim.
    let asked = metadata["annotations"]["volume.kubernetes.io/storage-provisioner"] == PROVISIONER;
    if !asked || !spec["volumeName"].is_null() || is_held(claim) || is_deleting(claim) {
        return;
    }
    let name = format!("pvc-{}", text(&metadata["uid"]));
    let volume = json!({
        "metadata": {"name": name, "annotations": {PROVISIONED_BY: PROVISIONER}},
        "spec": {
            "accessModes": spec["accessModes"],
            "capacity": {"storage": spec["resources"]["requests"]["storage"]},
            "storageClassName": spec["storageClassName"],
            "volumeMode": spec["volumeMode"],
            "volumeAttributesClassName": spec["volumeAttributesClassName"],
            "persistentVolumeReclaimPolicy": "Delete",
            "csi": {"driver": "testbed.example.com", "volumeHandle": name},
            "claimRef": {
                "apiVersion": "v1",
                "kind": "PersistentVolumeClaim",
                "namespace": metadata["namespace"],
                "name": metadata["name"],
                "uid": metadata["uid"],
            },
        },
    });
    write(api, "POST", "/api/v1/persistentvolumes", &volume);
}

pub(super) fn reclaim(api: &Api, volume: &Value) {
    if volume["metadata"]["annotations"][PROVISIONED_BY] == PROVISIONER
        && volume["status"]["phase"] == "Released"
        && volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete"
        && !is_deleting(volume)
    {
        write(api, "DELETE", &format!("/api/v1/persistentvolumes/{}", text(&volume["metadata"]["name"])), &json!({}));
    }
}
