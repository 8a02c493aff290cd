//! The classes that a pod names to say how it is scheduled and run: the `scheduling.k8s.io` and `node.k8s.io` groups.

use tfplugin::Value;

use super::common::*;
use super::pod;
use super::words::*;

pub const KINDS: &[&Kind] = &[&PRIORITY_CLASS, &RUNTIME_CLASS];

const PRIORITY_CLASS: Kind = Kind {
    names: &["kubernetes_priority_class_v1", "kubernetes_priority_class"],
    api_version: "scheduling.k8s.io/v1",
    kind: "PriorityClass",
    plural: "priorityclasses",
    scope: Scope::Cluster,
    fields: || {
        vec![
            cluster_metadata(),
            int("value").required().immutable(),
            string("description"),
            boolean("global_default").default(false),
            one_of("preemption_policy", &["Never", "PreemptLowerPriority"]).default("PreemptLowerPriority").immutable(),
        ]
    },
    ..Kind::BASE
};

const RUNTIME_CLASS: Kind = Kind {
    names: &["kubernetes_runtime_class_v1"],
    api_version: "node.k8s.io/v1",
    kind: "RuntimeClass",
    plural: "runtimeclasses",
    scope: Scope::Cluster,
    fields: || {
        let tolerations = pod::tolerations().with("operator", |operator| operator.default(Value::Null).blank("Equal"));
        vec![
            cluster_metadata(),
            string("handler").required().must(checks::dns_label).immutable(),
            block("overhead", vec![quantity_map("pod_fixed")]).shared(),
            block("scheduling", vec![string_map("node_selector"), tolerations]).shared(),
        ]
    },
    ..Kind::BASE
};
