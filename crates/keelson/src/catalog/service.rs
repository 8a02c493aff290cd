//! Services.

use tfplugin::Value;

use super::common::*;
use super::readiness;
use super::words::*;
use crate::timeouts::minutes;

pub const KINDS: &[&Kind] = &[&SERVICE];

const SERVICE: Kind = Kind {
    names: &["kubernetes_service_v1", "kubernetes_service"],
    kind: "Service",
    plural: "services",
    fields: || {
        vec![
            metadata(),
            spec(),
            load_balancer_status(["hostname", "ip", "ip_mode"].map(string).into()).recomputed_if(changes_type),
            boolean("wait_for_load_balancer")
                .default(true)
                .local("Whether a new load balancer is awaited until it has an address."),
        ]
    },
    schema_version: 1,
    identity_version: 1,
    data_source: DataSource::ALIASED,
    wait: Some(Wait {
        flag: Some("wait_for_load_balancer"),
        on_update: changes_type,
        until: Until::Ready(readiness::service),
    }),
    write_timeout: minutes(10),
    ..Kind::BASE
};

fn changes_type(edit: &FieldChange<'_>) -> bool {
    edit.changes("spec.type")
}

/// Whether the type changes from or to one of these, or may.
fn crosses(edit: &FieldChange<'_>, types: &[&str]) -> bool {
    let [before, after] = [edit.prior, edit.planned].map(|state| match lookup(state, "spec.type") {
        Value::Unknown => None,
        name => Some(types.contains(&name.as_str().unwrap_or("ClusterIP"))),
    });
    changes_type(edit) && before != after
}

fn gains_or_loses_address(edit: &FieldChange<'_>) -> bool {
    crosses(edit, &["ExternalName"])
}

fn gains_or_loses_node_ports(edit: &FieldChange<'_>) -> bool {
    crosses(edit, &["NodePort", "LoadBalancer"])
}

fn changes_families(edit: &FieldChange<'_>) -> bool {
    gains_or_loses_address(edit)
        || ["spec.ip_family_policy", "spec.ip_families", "spec.cluster_ips"].iter().any(|path| edit.changes(path))
}

/// A second address or family can come and go, but the first is fixed.
fn changes_primary(edit: &FieldChange<'_>) -> bool {
    !gains_or_loses_address(edit) && !edit.before.items().is_empty() && edit.before.at(0) != edit.after.at(0)
}

fn stays_a_load_balancer(edit: &FieldChange<'_>) -> bool {
    [edit.prior, edit.planned].iter().all(|state| lookup(state, "spec.type").as_str() == Some("LoadBalancer"))
}

fn usual_family_policy(seen: &Seen<'_>) -> Value {
    let spec = lookup(seen.resource, "spec").at(0);
    let (address, selector) = (spec.get("cluster_ip"), spec.get("selector"));
    let has_selector = selector.as_map().is_some_and(|labels| !labels.is_empty());
    match address.as_str() {
        Some("None") if selector.is_unknown() => Value::Unknown,
        Some("None") if !has_selector => "RequireDualStack".into(),
        _ => "SingleStack".into(),
    }
}

fn has_node_ports(edit: &FieldChange<'_>) -> bool {
    matches!(lookup(edit.planned, "spec.type").as_str(), Some("NodePort" | "LoadBalancer"))
}

fn spec() -> Field {
    let affinity =
        block("client_ip", vec![int("timeout_seconds").computed().usually(10800)]).json("clientIP").computed();
    let fields = vec![
        one_of("type", &["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"]).default("ClusterIP"),
        string_map("selector"),
        ports(),
        string("external_name"),
        string_set("external_ips").json("externalIPs").must(checks::ip),
        boolean("publish_not_ready_addresses").default(false),
        string("traffic_distribution").shared(),
        one_of("session_affinity", &["ClientIP", "None"]).default("None"),
        block("session_affinity_config", vec![affinity]).computed().only_when("session_affinity", "ClientIP"),
        one_of("internal_traffic_policy", &["Cluster", "Local"])
            .computed()
            .usually("Cluster")
            .recomputed_if(gains_or_loses_address),
        one_of("external_traffic_policy", &["Cluster", "Local"]).computed().usually("Cluster").recomputed_if(|edit| {
            let has_external_ips = |state| !lookup(state, "spec.external_ips").items().is_empty();
            gains_or_loses_node_ports(edit)
                || has_external_ips(edit.prior) != has_external_ips(edit.planned)
                || lookup(edit.planned, "spec.external_ips").is_unknown()
        }),
        // Addresses
        string("cluster_ip")
            .json("clusterIP")
            .must(checks::ip_or_none)
            .computed()
            .kept()
            .except("None", |edit| changes_type(edit) && has_node_ports(edit))
            .picked_if(|seen| seen.value.as_str() != Some("None"))
            .recomputed_if(gains_or_loses_address)
            .replace_if(|edit| !gains_or_loses_address(edit)),
        strings("cluster_ips")
            .json("clusterIPs")
            .picked_if(|_| true)
            .must(checks::ip_or_none)
            .computed()
            .kept()
            .recomputed_if(changes_families)
            .replace_if(changes_primary),
        strings("ip_families")
            .check(Check::OneOf(&["IPv4", "IPv6"]))
            .picked_if(|seen| seen.value.at(0).as_str() == Some("IPv4"))
            .computed()
            .kept()
            .recomputed_if(changes_families)
            .replace_if(changes_primary),
        one_of("ip_family_policy", &["SingleStack", "PreferDualStack", "RequireDualStack"])
            .derived(usual_family_policy)
            .computed()
            .sticky()
            .recomputed_if(gains_or_loses_address),
        // Load balancers
        boolean("allocate_load_balancer_node_ports").default(true).only_when("type", "LoadBalancer"),
        string("load_balancer_class").replace_if(stays_a_load_balancer),
        string("load_balancer_ip").json("loadBalancerIP").must(checks::ip),
        string_set("load_balancer_source_ranges").must(checks::cidr),
        port_number("health_check_node_port")
            .picked_if(|_| true)
            .computed()
            .kept()
            .recomputed_if(|edit| crosses(edit, &["LoadBalancer"]) || edit.changes("spec.external_traffic_policy"))
            .replace_if(|edit| stays_a_load_balancer(edit) && edit.before.as_int().is_some_and(|port| port != 0)),
    ];
    block("spec", fields).required()
}

fn ports() -> Field {
    let node_port = port_number("node_port").computed().kept().recomputed_if(|edit| {
        let may_get_one = changes_type(edit) || edit.changes("spec.allocate_load_balancer_node_ports");
        gains_or_loses_node_ports(edit) || may_get_one && edit.before.as_int().unwrap_or(0) == 0
    });
    let fields = vec![
        string("name"),
        port_number("port").required(),
        port_number_or_name("target_port")
            .computed()
            .blank("0")
            // Nearly every Service sets it, and an imported Service must plan nothing.
            .imports_silently()
            .derived(|seen| seen.block.get("port").as_int().map_or(Value::Unknown, |port| port.to_string().into())),
        // Clients rely on a NodePort service's number, whoever chose it.
        node_port.picked_if(|seen| lookup(seen.resource, "spec.type").as_str() != Some("NodePort")),
        protocol(),
        string("app_protocol"),
    ];
    // The server, too, gives a port the node port that its name had.
    blocks("port", "ports", fields).known_by("name")
}
