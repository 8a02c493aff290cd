//! What extends and protects the API server: the `apiregistration.k8s.io` and `flowcontrol.apiserver.k8s.io` groups.

use super::common::*;
use super::words::*;

pub const KINDS: &[&Kind] = &[&API_SERVICE, &FLOW_SCHEMA, &PRIORITY_LEVEL];

const API_SERVICE: Kind = Kind {
    names: &["kubernetes_api_service_v1", "kubernetes_api_service"],
    api_version: "apiregistration.k8s.io/v1",
    kind: "APIService",
    plural: "apiservices",
    scope: Scope::Cluster,
    fields: || {
        // The name is made of the version and the group, so it is the name's change that replaces the object.
        let spec = vec![
            string("group").required(),
            string("version").required(),
            int("group_priority_minimum").required().between(1, 20000),
            int("version_priority").required().between(1, 1000),
            service_reference(),
            injected_ca_bundle(),
            boolean("insecure_skip_tls_verify").json("insecureSkipTLSVerify").default(false),
        ];
        vec![with_any_name(cluster_metadata()), block("spec", spec).required()]
    },
    ..Kind::BASE
};

const FLOW_CONTROL: Kind = Kind { api_version: "flowcontrol.apiserver.k8s.io/v1", scope: Scope::Cluster, ..Kind::BASE };

const FLOW_SCHEMA: Kind = Kind {
    names: &["kubernetes_flow_schema_v1"],
    kind: "FlowSchema",
    plural: "flowschemas",
    fields: || {
        let spec = vec![
            block("priority_level_configuration", vec![string("name").required()]).required(),
            int("matching_precedence").computed().usually(1000).between(1, 10000),
            block("distinguisher_method", vec![one_of("type", &["ByUser", "ByNamespace"]).required()]),
            flow_rules(),
        ];
        vec![cluster_metadata(), block("spec", spec).required()]
    },
    ..FLOW_CONTROL
};

fn flow_rules() -> Field {
    let named = |name| block(name, vec![string("name").required()]);
    let subject = vec![
        one_of("kind", &["User", "Group", "ServiceAccount"]).required(),
        named("user"),
        named("group"),
        named("service_account").and(string("namespace").required()),
    ];
    let resources = vec![
        string_set("verbs").required(),
        string_set("api_groups").required(),
        string_set("resources").required(),
        string_set("namespaces"),
        boolean("cluster_scope"),
    ];
    let urls = vec![string_set("verbs").required(), string_set("non_resource_urls").json("nonResourceURLs").required()];
    let fields = vec![
        blocks("subject", "subjects", subject).required(),
        blocks("resource_rule", "resourceRules", resources),
        blocks("non_resource_rule", "nonResourceRules", urls),
    ];
    blocks("rule", "rules", fields)
}

const PRIORITY_LEVEL: Kind = Kind {
    names: &["kubernetes_priority_level_configuration_v1"],
    kind: "PriorityLevelConfiguration",
    plural: "prioritylevelconfigurations",
    fields: || {
        let shares = || {
            vec![
                int("nominal_concurrency_shares").computed().usually(30).distinct().at_least(0),
                int("lendable_percent").between(0, 100),
            ]
        };
        let queuing = [("queues", 64), ("hand_size", 8), ("queue_length_limit", 50)]
            .map(|(name, usual)| int(name).computed().usually(usual).at_least(1));
        let response = vec![one_of("type", &["Queue", "Reject"]).required(), block("queuing", queuing.into())];
        let limited = block("limited", shares())
            .and(int("borrowing_limit_percent").distinct().at_least(0))
            .and(block("limit_response", response).required());
        let spec = vec![one_of("type", &["Limited", "Exempt"]).required(), limited, block("exempt", shares())];
        vec![cluster_metadata(), block("spec", spec).required()]
    },
    ..FLOW_CONTROL
};
