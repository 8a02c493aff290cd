//! Endpoints, and the EndpointSlices of the `discovery.k8s.io` group that succeed them.

use super::common::*;
use super::words::*;

pub const KINDS: &[&Kind] = &[&ENDPOINTS, &ENDPOINT_SLICE];

const ENDPOINTS: Kind = Kind {
    names: &["kubernetes_endpoints_v1", "kubernetes_endpoints"],
    kind: "Endpoints",
    plural: "endpoints",
    fields: || {
        let addresses = |name, json| {
            let ip = string("ip").required().must(checks::ip);
            blocks(name, json, vec![ip, string("hostname"), string("node_name"), target_ref().shared()]).unordered()
        };
        let port = vec![string("name"), port_number("port").required(), protocol(), string("app_protocol").shared()];
        let subset = vec![
            addresses("address", "addresses"),
            addresses("not_ready_address", "notReadyAddresses"),
            blocks("port", "ports", port).unordered(),
        ];
        vec![metadata(), blocks("subset", "subsets", subset).unordered()]
    },
    data_source: DataSource { accepts: &["subset"], ..DataSource::BASE },
    ..Kind::BASE
};

fn target_ref() -> Field {
    let rest = ["api_version", "kind", "namespace", "uid", "resource_version", "field_path"].map(string);
    block("target_ref", rest.into()).and(string("name").required())
}

const ENDPOINT_SLICE: Kind = Kind {
    names: &["kubernetes_endpoint_slice_v1"],
    api_version: "discovery.k8s.io/v1",
    kind: "EndpointSlice",
    plural: "endpointslices",
    fields: || {
        let port = vec![
            string("name"),
            scalar("port", Scalar::IntInString).between(1, 65535),
            protocol(),
            string("app_protocol"),
        ];
        vec![
            metadata(),
            one_of("address_type", &["IPv4", "IPv6", "FQDN"]).required().immutable(),
            blocks("endpoint", "endpoints", endpoint()).at_most(1000),
            blocks("port", "ports", port),
        ]
    },
    ..Kind::BASE
};

fn endpoint() -> Vec<Field> {
    // An endpoint that does not say whether it is ready is taken to be.
    let conditions = ["ready", "serving", "terminating"].map(|name| boolean(name).distinct());
    let hint = |name, json| blocks(name, json, vec![string("name").required()]);
    vec![
        strings("addresses").required(),
        block("condition", conditions.into()).json("conditions").empty_is_absent(),
        string("hostname"),
        string("node_name"),
        string("zone"),
        block("hints", vec![hint("for_zone", "forZones"), hint("for_node", "forNodes")]).shared(),
        target_ref()
            .with("namespace", |namespace| namespace.default("default").distinct())
            .with("api_version", Field::shared)
            .with("kind", Field::shared),
    ]
}
