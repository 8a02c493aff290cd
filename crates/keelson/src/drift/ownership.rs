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
