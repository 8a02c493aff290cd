//! Dynamic resource allocation: the `resource.k8s.io` group.

use super::common::*;
use super::words::*;

pub const KINDS: &[&Kind] = &[&DEVICE_CLASS, &PVC, &CLAIM_TEMPLATE];

const DEVICES: Kind = Kind { api_version: "resource.k8s.io/v1", ..Kind::BASE };

const DEVICE_CLASS: Kind = Kind {
    names: &["kubernetes_device_class_v1"],
    kind: "DeviceClass",
    plural: "deviceclasses",
    scope: Scope::Cluster,
    fields: || vec![cluster_metadata(), block("spec", vec![selectors(), config()]).empty_is_absent()],
    ..DEVICES
};

const PVC: Kind = Kind {
    names: &["kubernetes_resource_claim_v1"],
    kind: "ResourceClaim",
    plural: "resourceclaims",
    fields: || vec![metadata(), claim_spec().immutable()],
    ..DEVICES
};

const CLAIM_TEMPLATE: Kind = Kind {
    names: &["kubernetes_resource_claim_template_v1"],
    kind: "ResourceClaimTemplate",
    plural: "resourceclaimtemplates",
    fields: || {
        vec![metadata(), block("spec", vec![labels_and_annotations_only(), claim_spec()]).required().immutable()]
    },
    ..DEVICES
};

fn selectors() -> Field {
    blocks("selector", "selectors", vec![block("cel", vec![string("expression").required()]).required()])
}

fn config() -> Field {
    let opaque = vec![string("driver").required(), scalar("parameters", Scalar::Embedded).required()];
    blocks("config", "config", vec![block("opaque", opaque).required()])
}

fn claim_spec() -> Field {
    let devices = || {
        vec![
            string("device_class_name").required(),
            selectors(),
            one_of("allocation_mode", &["ExactCount", "All"]).blank("ExactCount"),
            int("count").computed().usually(1).at_least(1),
        ]
    };
    let request = vec![
        string("name").required(),
        block("exactly", devices()).and(boolean("admin_access")),
        blocks("first_available", "firstAvailable", devices()).and(string("name").required()),
    ];
    let fields = vec![
        blocks("request", "requests", request),
        blocks("constraint", "constraints", vec![strings("requests"), string("match_attribute").required()]),
        config().and(strings("requests")),
    ];
    block("spec", vec![block("devices", fields).empty_is_absent()]).required()
}
