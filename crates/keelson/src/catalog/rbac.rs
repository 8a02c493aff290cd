//! The `rbac.authorization.k8s.io` group.

use tfplugin::{Call, Diagnostic, Path, Value};

use super::common::*;
use super::words::*;

pub const KINDS: &[&Kind] = &[&ROLE, &CLUSTER_ROLE, &ROLE_BINDING, &CLUSTER_ROLE_BINDING];

const RBAC: Kind = Kind { api_version: "rbac.authorization.k8s.io/v1", identity_version: 1, ..Kind::BASE };

const ROLE: Kind = Kind {
    names: &["kubernetes_role_v1", "kubernetes_role"],
    kind: "Role",
    plural: "roles",
    fields: || {
        let rule = vec![
            string_set("api_groups").required(),
            string_set("resources").required(),
            string_set("resource_names"),
            string_set("verbs").required(),
        ];
        vec![with_any_name(metadata()), blocks("rule", "rules", rule)]
    },
    ..RBAC
};

const CLUSTER_ROLE: Kind = Kind {
    names: &["kubernetes_cluster_role_v1", "kubernetes_cluster_role"],
    kind: "ClusterRole",
    plural: "clusterroles",
    scope: Scope::Cluster,
    fields: || {
        let rule = vec![
            strings("api_groups"),
            strings("resources"),
            strings("resource_names"),
            strings("non_resource_urls").json("nonResourceURLs"),
            strings("verbs").required(),
        ];
        // A controller writes the rules of an aggregated role. They must not outlive the aggregation.
        let rules = blocks("rule", "rules", rule).computed().recomputed_if(|edit| {
            edit.changes("aggregation_rule") && edit.planned.get("aggregation_rule").items().is_empty()
        });
        let rules = rules.picked_if(|seen| !seen.block.get("aggregation_rule").items().is_empty());
        let selectors = blocks("cluster_role_selectors", "clusterRoleSelectors", label_selector_fields());
        vec![with_any_name(cluster_metadata()), rules, block("aggregation_rule", vec![selectors])]
    },
    validate: has_one_source_of_rules,
    ..RBAC
};

fn has_one_source_of_rules(call: &Call, config: &Value) {
    if ["rule", "aggregation_rule"].iter().all(|name| !config.get(name).items().is_empty()) {
        call.report(
            Diagnostic::warning("A controller overwrites these rules")
                .detail(
                    "Once the aggregation_rule has collected any rule, the rule blocks have no effect, and every plan \
                     tries to restore them. Move them to a role that it selects.",
                )
                .at(Path::attribute("rule")),
        );
    }
}

const ROLE_BINDING: Kind = Kind {
    names: &["kubernetes_role_binding_v1", "kubernetes_role_binding"],
    kind: "RoleBinding",
    plural: "rolebindings",
    fields: || binding(metadata()),
    ..RBAC
};

const CLUSTER_ROLE_BINDING: Kind = Kind {
    names: &["kubernetes_cluster_role_binding_v1", "kubernetes_cluster_role_binding"],
    kind: "ClusterRoleBinding",
    plural: "clusterrolebindings",
    scope: Scope::Cluster,
    fields: || binding(cluster_metadata()),
    ..RBAC
};

fn binding(metadata: Field) -> Vec<Field> {
    let role = vec![
        one_of("api_group", &["rbac.authorization.k8s.io"]).required().in_place(),
        one_of("kind", &["Role", "ClusterRole"]).required(),
        string("name").required(),
    ];
    let subject = vec![
        string("kind").required(),
        string("name").required(),
        string("namespace").default("default").spelled_out().distinct(),
        string("api_group").computed().derived(group_of_kind),
    ];
    vec![
        with_any_name(metadata),
        block("role_ref", role).required().immutable(),
        blocks("subject", "subjects", subject),
    ]
}

/// The server picks a subject's group by its kind: none for a service account, its own for the others.
fn group_of_kind(seen: &Seen<'_>) -> Value {
    match seen.block.get("kind").as_str() {
        None => Value::Unknown,
        Some("ServiceAccount") => "".into(),
        Some(_) => "rbac.authorization.k8s.io".into(),
    }
}
