//! Configured fields that are known to pass to another writer, which would change them again after each apply.

use super::lifecycle::{ADMISSION, CRD, RBAC};
use crate::Json;
use crate::object::{items, remove};

const SERVICE: (&str, &str) = ("", "Service");
const WEBHOOKS: [(&str, &str); 2] =
    [(ADMISSION, "MutatingWebhookConfiguration"), (ADMISSION, "ValidatingWebhookConfiguration")];

struct HandOver {
    kinds: &'static [(&'static str, &'static str)],
    /// Member names, without the steps into lists.
    field: &'static str,
    /// Empty for a field that too many programs write to list them.
    managers: &'static [&'static str],
}

const HAND_OVERS: &[HandOver] = &[
    HandOver { kinds: &WEBHOOKS, field: "webhooks.clientConfig.caBundle", managers: &[] },
    HandOver { kinds: &[CRD], field: "spec.conversion.webhook.clientConfig.caBundle", managers: &[] },
    HandOver { kinds: &[("apiregistration.k8s.io", "APIService")], field: "spec.caBundle", managers: &[] },
    // These tighten the policy once the webhook's server is up.
    HandOver {
        kinds: &WEBHOOKS,
        field: "webhooks.failurePolicy",
        managers: &["pilot-discovery", "kube-webhook-certgen"],
    },
    HandOver { kinds: &[(RBAC, "ClusterRole")], field: "rules", managers: &["clusterrole-aggregation-controller"] },
];

/// People scale through the `scale` subresource with these, as they do with kubectl. Lens goes by `node-fetch`, and a
/// browser by `Mozilla`.
const CONSOLES: [&str; 5] = ["k9s", "dashboard", "headlamp", "node-fetch", "Mozilla"];

/// Whether a field passes to the manager that has written it through this subresource, which is empty for none.
pub fn covers(kind: (&str, &str), field: &str, manager: &str, subresource: &str) -> bool {
    // Autoscalers set the replicas of any kind in this way.
    if subresource == "scale" {
        return !CONSOLES.contains(&manager);
    }
    HAND_OVERS.iter().any(|it| {
        it.kinds.contains(&kind) && it.field == field && (it.managers.is_empty() || it.managers.contains(&manager))
    })
}

/// A selector without what a platform has added to the configured one. `None` if it has no such addition.
pub fn without_additions(
    kind: (&str, &str),
    field: &str,
    managers: &[&str],
    configured: &Json,
    live: &Json,
) -> Option<Json> {
    let mut rest = live.clone();
    if WEBHOOKS.contains(&kind) && field == "webhooks.namespaceSelector" {
        // AKS keeps every webhook away from its own namespaces.
        let is_from_aks = |term: &Json| {
            let is_known = term["key"] == "control-plane" || term["key"] == "kubernetes.azure.com/managedby";
            managers == ["admissionsenforcer"] || is_known && term["operator"] == "NotIn"
        };
        let terms = rest.get_mut("matchExpressions")?.as_array_mut()?;
        terms.retain(|term| items(&configured["matchExpressions"]).contains(term) || !is_from_aks(term));
        if terms.is_empty() {
            remove(&mut rest, "matchExpressions");
        }
    } else if kind == SERVICE && field == "spec.selector" && configured[ROLLOUT_HASH].is_null() {
        remove(&mut rest, ROLLOUT_HASH);
    }
    (rest != *live).then_some(rest)
}

/// By this label, Argo Rollouts points a Service at the pods of one revision.
const ROLLOUT_HASH: &str = "rollouts-pod-template-hash";

/// Whether [`without_additions`] can apply to a member of this name.
pub fn may_have_additions(name: &str) -> bool {
    matches!(name, "namespaceSelector" | "selector")
}
