//! What a bundle must know of kinds with no cluster to ask: their scope, their order, and what deleting one costs.

use super::documents::Document;
use super::key::Key;
use crate::catalog::{self, Scope};

const ADMISSION: &str = "admissionregistration.k8s.io";
const RBAC: &str = "rbac.authorization.k8s.io";
pub const DEFINITION: (&str, &str) = ("apiextensions.k8s.io", "CustomResourceDefinition");
const NAMESPACE: (&str, &str) = ("", "Namespace");

/// Objects are written in this order and deleted in reverse; those of one stage concurrently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Foundations,
    /// What must exist for a pod, a token or a binding to be admitted.
    Prerequisites,
    Rest,
    /// Deleted while the operator that removes their finalizers still runs.
    Custom,
    /// They would refuse the other objects for as long as their server is not up.
    Webhooks,
}

impl Stage {
    pub const ALL: [Stage; 5] = [Stage::Foundations, Stage::Prerequisites, Stage::Rest, Stage::Custom, Stage::Webhooks];

    pub fn of(key: &Key) -> Stage {
        match key.group_kind() {
            NAMESPACE | DEFINITION | ("", "PersistentVolume") | ("storage.k8s.io", "StorageClass") => {
                Stage::Foundations
            }
            ("", "ServiceAccount" | "PersistentVolumeClaim" | "LimitRange")
            | (RBAC, "Role" | "ClusterRole")
            | ("scheduling.k8s.io" | "node.k8s.io", _) => Stage::Prerequisites,
            (ADMISSION, _) => Stage::Webhooks,
            (group, _) if group.contains('.') && !group.ends_with(".k8s.io") => Stage::Custom,
            _ => Stage::Rest,
        }
    }
}

/// Whether a built-in kind is outside namespaces.
pub fn is_cluster_scoped(key: &Key) -> bool {
    let is_it = |kind: &catalog::Kind| {
        kind.kind == key.kind && kind.api_version.split_once('/').map_or("", |(group, _)| group) == key.group
    };
    match key.group_kind() {
        DEFINITION
        | (ADMISSION | "flowcontrol.apiserver.k8s.io", _)
        | ("", "Node")
        | ("networking.k8s.io", "IPAddress" | "ServiceCIDR")
        | ("storage.k8s.io", "CSINode" | "VolumeAttachment" | "VolumeAttributesClass")
        | ("certificates.k8s.io", "CertificateSigningRequest" | "ClusterTrustBundle") => true,
        _ => catalog::tables().iter().any(|table| is_it(table.kind) && table.kind.scope == Scope::Cluster),
    }
}

/// What is lost with the object, if that is more than its YAML can bring back.
pub fn loss(document: &Document) -> Option<&'static str> {
    let retention = &document.manifest["spec"]["persistentVolumeClaimRetentionPolicy"];
    match document.key.group_kind() {
        NAMESPACE => Some("everything in it"),
        DEFINITION => Some("every object of its kind"),
        ("", "PersistentVolumeClaim" | "PersistentVolume") => Some("the data on its volume"),
        ("apps", "StatefulSet") if retention["whenDeleted"] == "Delete" => Some("its claims and their data"),
        _ => None,
    }
}

/// Whether deleting `container` would delete `other` too.
pub fn contains(container: &Document, other: &Key) -> bool {
    let spec = &container.manifest["spec"];
    match container.key.group_kind() {
        NAMESPACE => other.namespace.as_ref() == Some(&container.key.name),
        DEFINITION => spec["group"] == other.group && spec["names"]["kind"] == other.kind,
        _ => false,
    }
}

/// How many seconds after it finishes the cluster removes a Job.
pub fn time_to_live(document: &Document) -> Option<u64> {
    let seconds = &document.manifest["spec"]["ttlSecondsAfterFinished"];
    let seconds = seconds.as_u64().or_else(|| seconds.as_str()?.parse().ok());
    seconds.filter(|_| document.key.group_kind() == ("batch", "Job"))
}
