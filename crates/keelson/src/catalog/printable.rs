//! Which strings of an object a plan may always print: names, labels, selectors, images, quantities, ports, RBAC rules,
//! and words from a fixed set. A provider cannot see Terraform's marks, so any other string may be a secret.
//!
//! It needs no cluster, so two plans agree. The lists here are in `docs/guides/secrets.md` too.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use cluster::quantity::Quantity;

use super::lifecycle::{CRD, RBAC, is_custom};
use super::{Check, Field, Position};
use crate::Json;
use crate::object::{group_kind, items};

/// Fields that hold the name of something, or an image.
const NAMES: &str = "name namespace namespaces generateName kind apiVersion apiVersions apiGroup apiGroups group finalizers \
    serviceAccount serviceAccountName secretName claimName volumeName serviceName nodeName containerName schedulerName \
    storageClassName ingressClassName gatewayClassName priorityClassName runtimeClassName policyName topologyKey \
    image imageName port targetPort";
/// Fields in which every string is a label, or a part of a selector.
const LABELS: &str = "labels podLabels matchLabels matchExpressions matchLabelKeys tolerations";
/// Maps whose keys the user chooses, so that a key such as `name` says nothing of its value.
const FREE_MAPS: &str = "annotations data binaryData stringData parameters options volumeAttributes";
/// Fixed sets that the tables do not check.
const WORDS: [(&str, &str); 9] = [
    ("accessModes", "ReadWriteOnce ReadOnlyMany ReadWriteMany ReadWriteOncePod"),
    ("admissionReviewVersions", "v1 v1beta1"),
    ("clusterIP", "None"),
    ("ipFamilies", "IPv4 IPv6"),
    ("medium", "Memory"),
    ("operations", "* CREATE UPDATE DELETE CONNECT"),
    ("policyTypes", "Ingress Egress"),
    ("scope", "* Cluster Namespaced"),
    ("validationActions", "Deny Warn Audit"),
];
/// A name is at most 253 bytes, and an image may add a digest.
const LONGEST_NAME: usize = 400;

/// What may be printed at one place in an object. The items of a list share its place.
#[derive(Clone, Copy)]
pub struct Printable<'a> {
    rule: Rule,
    /// The field at this place.
    name: &'a str,
    kind: (&'a str, &'a str),
    position: Position,
    /// This place in the schema of a custom kind.
    schema: &'a Json,
}

#[derive(Clone, Copy, PartialEq)]
enum Rule {
    /// Only a word from the field's fixed set.
    FixedSet,
    /// A string here is a name.
    Name,
    /// So is every string here and below.
    Names,
    Quantities,
    /// No string here or below.
    Nothing,
}

fn has(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

impl<'a> Printable<'a> {
    /// The top of an object. `schema` is a custom kind's `openAPIV3Schema`, or null if that is not at hand.
    pub fn of(object: &'a Json, schema: &'a Json) -> Printable<'a> {
        let position = Position::of(object).unwrap_or_default();
        Printable { rule: Rule::FixedSet, name: "", kind: group_kind(object), position, schema }
    }

    pub fn member(self, name: &'a str) -> Printable<'a> {
        let outer = if self.schema["items"].is_object() { &self.schema["items"] } else { self.schema };
        let schema = outer["properties"].get(name).unwrap_or(&outer["additionalProperties"]);
        Printable { rule: self.rule_of(name), name, position: self.position.member(name), schema, ..self }
    }

    fn rule_of(self, name: &str) -> Rule {
        if matches!(self.rule, Rule::Names | Rule::Quantities | Rule::Nothing) {
            return self.rule;
        }
        if has(LABELS, name) || name == "selector" || name.ends_with("Selector") {
            return Rule::Names;
        }
        if has(FREE_MAPS, name) || self.position.has_string_map(name) {
            return Rule::Nothing;
        }
        if self.position.has_quantity(name) || has("limits requests maxSurge maxUnavailable minAvailable", name) {
            return Rule::Quantities;
        }
        let (group, parent) = (self.kind.0, self.name);
        match (parent, name) {
            ("", "rules" | "subjects" | "roleRef" | "aggregationRule") if group == RBAC => Rule::Names,
            ("", "type") if self.kind == ("", "Secret") => Rule::Name,
            ("spec", "names") | ("conversion", "strategy") if self.kind == CRD => Rule::Names,
            ("rules" | "resourceRules", "resources") | ("capabilities", "add" | "drop") => Rule::Name,
            ("image", "registry" | "repository" | "tag" | "digest" | "reference") => Rule::Name,
            // The name of a key in a Secret or a ConfigMap.
            (_, "key") if parent.ends_with("Ref") || parent == "items" && !is_custom(group) => Rule::Name,
            ("fieldRef", "fieldPath") => Rule::Name,
            _ if has(NAMES, name) => Rule::Name,
            _ => Rule::FixedSet,
        }
    }

    /// Whether this string may be printed here. Numbers and flags always may.
    pub fn allows(self, text: &str) -> bool {
        let is_in_schema = [self.schema, &self.schema["items"]]
            .into_iter()
            .any(|schema| items(&schema["enum"]).iter().any(|word| word == text));
        if text.is_empty() || is_in_schema {
            return true;
        }
        let is_quantity = || Quantity::parse(text.trim_end_matches('%')).is_some();
        match self.rule {
            Rule::Name | Rule::Names => is_name(text),
            Rule::Quantities => is_quantity(),
            Rule::FixedSet if self.schema["x-kubernetes-int-or-string"] == true => is_quantity(),
            Rule::FixedSet => is_from_fixed_set(self.name, text),
            Rule::Nothing => false,
        }
    }
}

/// Not a URL, an assignment or a sentence that has landed in such a field by mistake.
fn is_name(text: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_./:@*+".contains(letter);
    text.len() <= LONGEST_NAME && text.chars().all(is_allowed) && !text.contains("://")
}

/// By the field's name alone, since custom kinds embed pod specs and the like.
fn is_from_fixed_set(name: &str, text: &str) -> bool {
    fn collect(fields: &'static [Field], words: &mut BTreeSet<(&'static str, &'static str)>) {
        for field in fields {
            for check in &field.checks {
                if let Check::OneOf(values) = check {
                    words.extend(values.iter().map(|value| (field.json.as_str(), *value)));
                }
            }
            collect(field.fields(), words);
        }
    }
    static ALL: LazyLock<BTreeSet<(&str, &str)>> = LazyLock::new(|| {
        let mut words = BTreeSet::new();
        super::tables().iter().for_each(|table| collect(table.fields(), &mut words));
        words.extend(WORDS.iter().flat_map(|(name, list)| list.split(' ').map(|word| (*name, word))));
        words
    });
    let all: &BTreeSet<(&str, &str)> = &ALL;
    all.contains(&(name, text))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_manual_lists_every_field_that_is_printed_by_its_name() {
        let guide = include_str!("../../../../docs/guides/secrets.md");
        for name in NAMES.split_ascii_whitespace().chain(LABELS.split(' ')) {
            assert!(guide.contains(&format!("`{name}`")), "docs/guides/secrets.md lacks {name}");
        }
    }

    #[test]
    fn only_what_is_listed_is_printed() {
        let schema = json!({"properties": {"spec": {"properties": {
            "size": {"enum": ["small"]},
            "modes": {"items": {"enum": ["fast"]}},
            "peers": {"items": {"properties": {"disk": {"x-kubernetes-int-or-string": true}}}},
        }}}});
        let [pod, role, map, service, custom] =
            ["v1 Pod", "rbac.authorization.k8s.io/v1 Role", "v1 ConfigMap", "v1 Service", "x.io/v1 Sea"];
        for (heading, path, text, expected) in [
            (pod, "metadata.labels.team", "red", true),
            (pod, "metadata.annotations.name", "red", false),
            (pod, "spec.containers.image", "registry.example.com:5000/app:1@sha256:00", true),
            (pod, "spec.containers.image", "https://user:word@example.com", false),
            (pod, "spec.containers.imagePullPolicy", "Always", true),
            (pod, "spec.containers.imagePullPolicy", "swordfish", false),
            (pod, "spec.containers.env.name", "TOKEN", true),
            (pod, "spec.containers.env.value", "Always", false),
            (pod, "spec.containers.env.value", "8080", false),
            (pod, "spec.containers.env.valueFrom.secretKeyRef.key", "token", true),
            (pod, "spec.containers.args", "-v", false),
            (pod, "spec.containers.resources.limits.cpu", "500m", true),
            (pod, "spec.containers.resources.limits.cpu", "swordfish", false),
            (pod, "spec.containers.securityContext.capabilities.add", "NET_ADMIN", true),
            (pod, "spec.nodeSelector.disk", "ssd", true),
            (pod, "spec.hostname", "db", false),
            (pod, "spec.volumes.csi.volumeAttributes.image", "x", false),
            (role, "rules.verbs", "*", true),
            (map, "data.image", "app:1", false),
            (service, "spec.externalName", "db.example.com", false),
            (service, "spec.ports.targetPort", "http", true),
            (service, "spec.type", "LoadBalancer", true),
            (custom, "spec.size", "small", true),
            (custom, "spec.size", "swordfish", false),
            (custom, "spec.modes", "fast", true),
            (custom, "spec.peers.disk", "1Gi", true),
            (custom, "spec.image.tag", "1.2", true),
            (custom, "spec.license.key", "swordfish", false),
            (custom, "spec.items.key", "swordfish", false),
            (custom, "spec.userName", "swordfish", false),
            (custom, "spec.rules.verbs", "swordfish", false),
        ] {
            let (api_version, kind) = heading.split_once(' ').unwrap();
            let object = json!({"apiVersion": api_version, "kind": kind});
            let top = Printable::of(&object, if heading == custom { &schema } else { &Json::Null });
            assert_eq!(path.split('.').fold(top, Printable::member).allows(text), expected, "{kind} {path} = {text}");
        }
    }
}
