//! What is true of a kind whichever family manages it, with no cluster to ask: its scope, its order, and what deleting
//! one costs. Kinds are given as `(group, kind)`.

use cluster::quantity::Quantity;

use super::kind::Scope;
use super::tables::tables;
use crate::Json;
use crate::object::{group, group_kind, items, put, remove};

pub const ADMISSION: &str = "admissionregistration.k8s.io";
pub const RBAC: &str = "rbac.authorization.k8s.io";
pub const CRD: (&str, &str) = ("apiextensions.k8s.io", "CustomResourceDefinition");
pub const PVC: (&str, &str) = ("", "PersistentVolumeClaim");
pub const STATEFUL_SET: (&str, &str) = ("apps", "StatefulSet");
pub const NAMESPACE: (&str, &str) = ("", "Namespace");

/// The groups with a dot that the API server serves by itself. CRDs define others under `k8s.io`, as Gateway API does.
const BUILT_IN: &[&str] = &[
    "admissionregistration",
    "apiextensions",
    "apiregistration",
    "authentication",
    "authorization",
    "certificates",
    "coordination",
    "discovery",
    "events",
    "flowcontrol.apiserver",
    "internal.apiserver",
    "networking",
    "node",
    "rbac.authorization",
    "resource",
    "scheduling",
    "storage",
];

/// Whether a CRD could define kinds in this group.
pub fn is_custom(group: &str) -> bool {
    group.contains('.') && !group.strip_suffix(".k8s.io").is_some_and(|name| BUILT_IN.contains(&name))
}

/// Objects are written in this order and deleted in reverse; those of one stage concurrently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Foundations,
    /// What must exist for a pod, a token or a binding to be admitted.
    Prerequisites,
    /// What a pod reads or relies on as it starts. A token's Secret needs its account first.
    Settings,
    Rest,
    /// Deleted while the operator that removes their finalizers still runs.
    Custom,
    /// They would refuse the other objects for as long as their server is not up.
    Webhooks,
}

impl Stage {
    pub const ALL: [Stage; 6] =
        [Stage::Foundations, Stage::Prerequisites, Stage::Settings, Stage::Rest, Stage::Custom, Stage::Webhooks];

    pub fn of(kind: (&str, &str)) -> Stage {
        match kind {
            NAMESPACE | CRD | ("", "PersistentVolume") | ("storage.k8s.io", "StorageClass") => Stage::Foundations,
            ("", "ServiceAccount" | "PersistentVolumeClaim" | "LimitRange")
            | (RBAC, "Role" | "ClusterRole")
            | ("scheduling.k8s.io" | "node.k8s.io", _) => Stage::Prerequisites,
            ("", "ConfigMap" | "Secret") | (RBAC, _) => Stage::Settings,
            (ADMISSION, _) => Stage::Webhooks,
            (group, _) if is_custom(group) => Stage::Custom,
            _ => Stage::Rest,
        }
    }
}

/// Whether a built-in kind is outside namespaces.
pub fn is_cluster_scoped(kind: (&str, &str)) -> bool {
    match kind {
        CRD
        | (ADMISSION | "flowcontrol.apiserver.k8s.io", _)
        | ("", "Node")
        | ("networking.k8s.io", "IPAddress" | "ServiceCIDR")
        | ("storage.k8s.io", "CSINode" | "VolumeAttachment" | "VolumeAttributesClass")
        | ("certificates.k8s.io", "CertificateSigningRequest" | "ClusterTrustBundle") => true,
        _ => tables()
            .iter()
            .any(|it| (group(it.kind.api_version), it.kind.kind) == kind && it.kind.scope == Scope::Cluster),
    }
}

/// Whether some objects of the kind have a [`loss`].
pub fn may_hold_data(kind: (&str, &str)) -> bool {
    matches!(kind, NAMESPACE | CRD | PVC | ("", "PersistentVolume") | STATEFUL_SET)
}

/// The storage that a PersistentVolumeClaim asks for. Others may raise it.
pub const PVC_REQUEST: [&str; 4] = ["spec", "resources", "requests", "storage"];

/// Of a PVC, a claim template or a patch to one: the last two name no kind.
pub fn requested_size(pvc: &Json) -> &Json {
    PVC_REQUEST.iter().fold(pvc, |json, name| &json[name])
}

pub fn pvc_request(object: &Json) -> Option<&Json> {
    (group_kind(object) == PVC).then(|| requested_size(object))
}

/// Whether both are sizes, and the first is the smaller.
pub fn is_smaller(size: &Json, than: &Json) -> bool {
    let amount = |size: &Json| size.as_str().map_or_else(|| Quantity::parse(&size.to_string()), Quantity::parse);
    amount(size).zip(amount(than)).is_some_and(|(size, than)| size < than)
}

/// The size of the volume that a PersistentVolumeClaim has. Null until it is bound, and for any other object.
pub fn capacity(object: &Json) -> &Json {
    if group_kind(object) == PVC { &object["status"]["capacity"]["storage"] } else { &Json::Null }
}

/// Kubernetes lets a request be lowered to any size that exceeds the PVC's capacity.
pub fn exceeds(request: &Json, capacity: &Json) -> bool {
    is_smaller(capacity, request)
}

/// Whether an edit from `before` to `after` lowers a request that is our own, as far as Kubernetes allows.
pub fn lowers_request(before: &Json, after: &Json, live: &Json) -> bool {
    let (old, new) = (requested_size(before), requested_size(after));
    is_smaller(new, old) && !is_smaller(old, requested_size(live)) && exceeds(new, capacity(live))
}

/// Raises the request in `desired` to the one that `live` has, which satisfies it.
pub fn keep_growth(desired: &mut Json, live: &Json) {
    let requested = requested_size(desired);
    if let Some(grown) = pvc_request(live).filter(|grown| is_smaller(requested, grown)) {
        put(desired, &PVC_REQUEST, grown.clone());
    }
}

/// What is lost with the object, if that is more than its configuration can bring back.
pub fn loss(object: &Json) -> Option<&'static str> {
    let spec = &object["spec"];
    match group_kind(object) {
        NAMESPACE => Some("everything in it"),
        CRD => Some("every object of its kind"),
        ("", "PersistentVolume") if spec["persistentVolumeReclaimPolicy"] == "Retain" => {
            Some("the cluster's link to the data on its volume")
        }
        PVC | ("", "PersistentVolume") => Some("the data on its volume"),
        STATEFUL_SET if spec["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete" => {
            Some("its PersistentVolumeClaims and their data")
        }
        _ => None,
    }
}

/// What else a reviewer of its replacement should know.
pub fn disruption(object: &Json) -> Option<String> {
    let pvc = |part: &str| object["spec"]["claimRef"][part].as_str();
    match group_kind(object) {
        ("", "PersistentVolume") => Some(format!(
            "The PersistentVolumeClaim {}/{} holds this volume, and the delete will wait until that has gone.",
            pvc("namespace")?,
            pvc("name")?
        )),
        STATEFUL_SET if loss(object).is_none() => Some(
            "All its pods stop. Its PersistentVolumeClaims stay as they are, and the new pods use those whose names \
             still match."
                .into(),
        ),
        _ => None,
    }
}

/// Whether deleting `container` would delete an object of this kind, in this namespace.
pub fn contains(container: &Json, (group, kind): (&str, &str), namespace: Option<&str>) -> bool {
    match group_kind(container) {
        NAMESPACE => namespace.is_some_and(|namespace| container["metadata"]["name"] == namespace),
        CRD => container["spec"]["group"] == group && container["spec"]["names"]["kind"] == kind,
        _ => false,
    }
}

pub fn has_schemas(object: &Json) -> bool {
    group_kind(object) == CRD && items(&object["spec"]["versions"]).iter().any(|version| version["schema"].is_object())
}

/// Takes out the bulk of a CRD, which says nothing of its identity, owners or readiness. Any other object stays whole.
pub fn remove_schemas(object: &mut Json) {
    if has_schemas(object)
        && let Some(Json::Array(versions)) = object.pointer_mut("/spec/versions")
    {
        versions.iter_mut().for_each(|version| drop(remove(version, "schema")));
    }
}

/// The `apiVersion`s that a CRD serves; none for any other object.
pub fn defined_versions(object: &Json) -> Vec<String> {
    let group = object["spec"]["group"].as_str().filter(|_| group_kind(object) == CRD);
    let served = items(&object["spec"]["versions"]).iter().filter(|version| version["served"] == true);
    served.filter_map(|version| Some(format!("{}/{}", group?, version["name"].as_str()?))).collect()
}

/// How many seconds after it finishes the cluster removes a Job.
pub fn time_to_live(object: &Json) -> Option<u64> {
    let seconds = &object["spec"]["ttlSecondsAfterFinished"];
    seconds.as_u64().or_else(|| seconds.as_str()?.parse().ok()).filter(|_| group_kind(object) == ("batch", "Job"))
}
