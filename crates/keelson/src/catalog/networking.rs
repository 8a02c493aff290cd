//! The `networking.k8s.io` group.

use super::common::*;
use super::readiness;
use super::words::*;

pub const KINDS: &[&Kind] = &[&INGRESS, &BETA_INGRESS, &INGRESS_CLASS, &NETWORK_POLICY, &SERVICE_CIDR];

const NETWORKING: Kind = Kind { api_version: "networking.k8s.io/v1", identity_version: 1, ..Kind::BASE };

const INGRESS: Kind = Kind {
    names: &["kubernetes_ingress_v1"],
    kind: "Ingress",
    plural: "ingresses",
    fields: || {
        let path_type = one_of("path_type", &["Exact", "Prefix", "ImplementationSpecific"])
            .default("ImplementationSpecific")
            .spelled_out();
        let spec = ingress_spec(backend("default_backend"), backend("backend"))
            .with("ingress_class_name", |class| class.computed().assigned())
            .with("rule.http.path", |path| path.and(path_type));
        ingress(spec)
    },
    wait: Wait::after_create(Some("wait_for_load_balancer"), Until::Ready(readiness::load_balancer)),
    ..NETWORKING
};

const BETA_INGRESS: Kind = Kind {
    names: &["kubernetes_ingress"],
    successor: Some(INGRESS.names[0]),
    api_version: "extensions/v1beta1",
    fields: || {
        let backend = block("backend", vec![string("service_name"), port_number_or_name("service_port").computed()]);
        ingress(ingress_spec(backend.clone(), backend))
    },
    schema_version: 1,
    identity_version: 0,
    ..INGRESS
};

fn ingress(spec: Field) -> Vec<Field> {
    vec![
        metadata(),
        spec,
        load_balancer_status(["hostname", "ip"].map(string).into()),
        boolean("wait_for_load_balancer").local("Whether create waits until the ingress has an address."),
    ]
}

fn ingress_spec(default_backend: Field, backend: Field) -> Field {
    let http = block("http", vec![blocks("path", "paths", vec![string("path"), backend]).required()]);
    let fields = vec![
        string("ingress_class_name"),
        default_backend,
        blocks("rule", "rules", vec![string("host"), http]),
        blocks("tls", "tls", vec![strings("hosts"), string("secret_name")]),
    ];
    block("spec", fields).required()
}

fn backend(name: &'static str) -> Field {
    let port = block("port", vec![string("name"), port_number("number")]).required();
    let resource = block("resource", vec![string("api_group"), string("kind").required(), string("name").required()]);
    block(name, vec![block("service", vec![string("name").required(), port]), resource])
}

const INGRESS_CLASS: Kind = Kind {
    names: &["kubernetes_ingress_class_v1", "kubernetes_ingress_class"],
    kind: "IngressClass",
    plural: "ingressclasses",
    scope: Scope::Cluster,
    fields: || {
        let parameters = vec![
            string("api_group"),
            string("kind").required(),
            string("name").required(),
            one_of("scope", &["Cluster", "Namespace"]).computed().usually("Cluster").recomputed_if(|edit| {
                // The scope `Namespace` needs one.
                edit.changes("spec.parameters.namespace")
                    && lookup(edit.planned, "spec.parameters.namespace").as_text().is_none()
            }),
            string("namespace"),
        ];
        let spec = vec![string("controller").immutable(), block("parameters", parameters).at_most(0)];
        vec![cluster_metadata(), block("spec", spec).required()]
    },
    ..NETWORKING
};

const NETWORK_POLICY: Kind = Kind {
    names: &["kubernetes_network_policy_v1", "kubernetes_network_policy"],
    kind: "NetworkPolicy",
    plural: "networkpolicies",
    fields: || {
        let spec = vec![
            label_selector("pod_selector").required(),
            strings("policy_types").required().check(Check::OneOf(&["Ingress", "Egress"])).derived(|seen| {
                let egress = (!seen.block.get("egress").items().is_empty()).then(|| "Egress".into());
                ["Ingress".into()].into_iter().chain(egress).collect::<Vec<_>>().into()
            }),
            traffic_rules("ingress", "from"),
            traffic_rules("egress", "to"),
        ];
        vec![metadata(), block("spec", spec).required()]
    },
    ..NETWORKING
};

/// An empty rule allows all traffic and an empty selector picks everything, so neither is the same as none.
fn traffic_rules(direction: &'static str, peers: &'static str) -> Field {
    let peer = vec![
        block("ip_block", vec![string("cidr").must(checks::cidr), strings("except").must(checks::cidr)]),
        label_selector("namespace_selector"),
        label_selector("pod_selector"),
    ];
    let ports = blocks("ports", "ports", vec![port_number_or_name("port"), port_number("end_port"), protocol()]);
    blocks(direction, direction, vec![blocks(peers, peers, peer), ports])
}

const SERVICE_CIDR: Kind = Kind {
    names: &["kubernetes_service_cidr_v1"],
    kind: "ServiceCIDR",
    plural: "servicecidrs",
    scope: Scope::Cluster,
    fields: || {
        // A range of the other IP family can be added.
        let cidrs = strings("cidrs").required().must(checks::cidr);
        let cidrs = cidrs.replace_if(|edit| !edit.after.items().starts_with(edit.before.items()));
        vec![cluster_metadata(), block("spec", vec![cidrs]).required()]
    },
    identity_version: 0,
    ..NETWORKING
};
