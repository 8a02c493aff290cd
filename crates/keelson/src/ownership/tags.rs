//! Which labels and annotations are Kubernetes' own, or ignored by the provider block.

use regex::Regex;

use super::{Owners, TYPED_MANAGER};

/// The patterns of `ignore_labels` and `ignore_annotations`.
#[derive(Debug, Default)]
pub struct Ignored {
    pub labels: Vec<Regex>,
    pub annotations: Vec<Regex>,
}

impl Ignored {
    pub fn label(&self, key: &str) -> bool {
        self.labels.iter().any(|pattern| pattern.is_match(key))
    }

    pub fn annotation(&self, key: &str) -> bool {
        self.annotations.iter().any(|pattern| pattern.is_match(key))
    }
}

/// Whether a label or annotation belongs to Kubernetes itself, by hashicorp/kubernetes' test, or is one of our marks.
pub fn is_internal(key: &str) -> bool {
    let prefix = key.split('/').next().unwrap_or(key);
    prefix.ends_with("kubernetes.io") && !matches!(prefix, "app.kubernetes.io" | "service.beta.kubernetes.io")
        || prefix == "keelson"
        || key.contains("deprecated.daemonset.template.generation")
}

/// Whether an internal label or annotation is a setting that someone wrote, such as an ingress controller's, and not a
/// record that Kubernetes or kubectl keeps. `owners` are the key's own.
pub fn is_setting(key: &str, owners: &Owners<'_>) -> bool {
    const DEPLOY_TOOLS: &[&str] =
        &[TYPED_MANAGER, "Terraform", "helm", "argocd-controller", "helm-controller", "kustomize-controller"];
    (owners.by_hand() || owners.managers().any(|manager| DEPLOY_TOOLS.contains(&manager))) && !is_record(key)
}

/// The annotation that says which bundles have an object. The keys of their other annotations begin with it.
pub const BUNDLE_ANNOTATIONS: &str = "keelson/bundle";

/// The annotation in which a `kubernetes_manifest` names the fields that its last update added.
pub const ADDED_FIELDS: &str = "keelson/added-fields";

/// Whether Kubernetes or kubectl keeps this label or annotation. Its manager does not tell: the server credits some to
/// whoever made the object, and exported YAML carries the others.
pub fn is_record(key: &str) -> bool {
    const RECORDS: &[&str] = &[
        "kubectl.kubernetes.io/last-applied-configuration",
        "kubectl.kubernetes.io/restartedAt",
        BUNDLE_ANNOTATIONS,
        ADDED_FIELDS,
        "keelson/patches",
        "kubernetes.io/change-cause",
        "kubernetes.io/limit-ranger",
        "kubernetes.io/metadata.name",
        "kubernetes.io/service-account.uid",
        "deprecated.daemonset.template.generation",
        "deployment.kubernetes.io/",
        "batch.kubernetes.io/",
        "autoscaling.alpha.kubernetes.io/",
        "pv.kubernetes.io/",
        "volume.kubernetes.io/",
        "volume.beta.kubernetes.io/storage-provisioner",
    ];
    RECORDS.iter().any(|record| key.starts_with(record))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn internal_keys_are_hashicorps() {
        for (key, internal) in [
            ("kubernetes.io/metadata.name", true),
            ("kubectl.kubernetes.io/restartedAt", true),
            ("notkubernetes.io/x", true),
            ("deprecated.daemonset.template.generation", true),
            ("app.kubernetes.io/name", false),
            ("service.beta.kubernetes.io/aws-load-balancer-type", false),
            ("k8s.io/x", false),
            ("example.com/kubernetes.io", false),
        ] {
            assert_eq!(is_internal(key), internal, "{key}");
        }
    }
}
