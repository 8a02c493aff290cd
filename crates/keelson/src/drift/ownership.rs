//! Who wrote a field, as `metadata.managedFields` tells, and which labels and annotations are Kubernetes' own.

use crate::Json;

/// The field manager of typed resources. It is the incumbent's, so that fields stay with one owner across a switch.
pub const TYPED_MANAGER: &str = "HashiCorp";

/// The managers of one field and of everything below it.
#[derive(Clone, Default)]
pub struct Owners<'a>(Vec<(&'a str, &'a Json)>);

impl<'a> Owners<'a> {
    pub fn of(object: &'a Json) -> Owners<'a> {
        let entries = object["metadata"]["managedFields"].as_array().into_iter().flatten();
        Owners(entries.filter_map(|entry| Some((entry["manager"].as_str()?, &entry["fieldsV1"]))).collect())
    }

    pub fn member(&self, name: &str) -> Owners<'a> {
        if self.0.is_empty() {
            return Owners::default();
        }
        let name = format!("f:{name}");
        Owners(self.0.iter().filter_map(|&(manager, fields)| Some((manager, fields.get(&name)?))).collect())
    }

    pub fn managers(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(|&(manager, _)| manager)
    }

    pub fn by_hand(&self) -> bool {
        self.managers().any(|manager| manager.starts_with("kubectl"))
    }
}

/// Whether a label or annotation belongs to Kubernetes itself, by the incumbent's test.
pub fn is_internal(key: &str) -> bool {
    let prefix = key.split('/').next().unwrap_or(key);
    prefix.ends_with("kubernetes.io") && !matches!(prefix, "app.kubernetes.io" | "service.beta.kubernetes.io")
        || key.contains("deprecated.daemonset.template.generation")
}

/// Whether an internal label or annotation is a setting that someone wrote, such as an ingress controller's, and not a
/// record that Kubernetes or kubectl keeps. `owners` are the key's own.
pub fn is_setting(key: &str, owners: &Owners<'_>) -> bool {
    const DEPLOY_TOOLS: &[&str] =
        &[TYPED_MANAGER, "Terraform", "helm", "argocd-controller", "helm-controller", "kustomize-controller"];
    (owners.by_hand() || owners.managers().any(|manager| DEPLOY_TOOLS.contains(&manager))) && !is_record(key)
}

/// Whether Kubernetes or kubectl keeps this label or annotation. Its manager does not tell: the server credits some to
/// whoever made the object, and exported YAML carries the others.
pub fn is_record(key: &str) -> bool {
    const RECORDS: &[&str] = &[
        "kubectl.kubernetes.io/last-applied-configuration",
        "kubectl.kubernetes.io/restartedAt",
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
    fn internal_keys_are_the_incumbents() {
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
