use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use testbed::{Stack, eventually, unique_name};

/// A resource for each entry of `var.manifests`, in the stack's namespace. See [`address`].
pub const EACH: &str = r#"
    variable "manifests" { type = any }
    variable "force" { default = false }
    variable "manager" { default = null }
    variable "computed" { default = null }
    resource "kubernetes_manifest" "each" {
      for_each        = var.manifests
      manifest        = merge(each.value, { metadata = merge({ name = each.key, namespace = var.namespace }, try(each.value.metadata, {})) })
      computed_fields = var.computed
      field_manager {
        name            = var.manager
        force_conflicts = var.force
      }
    }
"#;

pub fn address(name: &str) -> String {
    format!("kubernetes_manifest.each[\"{name}\"]")
}

/// The attribute `object` in state.
pub fn object(stack: &Stack, address: &str) -> Value {
    stack.attributes(address)["object"]["value"].take()
}

/// A resource's private state, as text.
pub fn private(stack: &Stack, address: &str) -> String {
    let bytes = BASE64_STANDARD.decode(stack.instance(address)["private"].as_str().unwrap()).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

pub fn base64(text: &str) -> String {
    BASE64_STANDARD.encode(text)
}

#[track_caller]
pub fn assert_hides(text: &str, secrets: &[&str]) {
    for spelling in secrets.iter().flat_map(|secret| [secret.to_string(), base64(secret)]) {
        assert!(!text.contains(&spelling), "{spelling} appears in:\n{text}");
    }
}

pub fn config_map(data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "data": data})
}

/// It has no pods, which spares the cluster some work. `container` is laid over its one container.
pub fn deployment(container: Value) -> Value {
    let mut whole = json!({"name": "app", "image": "app:1"});
    whole.as_object_mut().unwrap().extend(container.as_object().unwrap().clone());
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": {
        "replicas": 0,
        "selector": {"matchLabels": {"app": "app"}},
        "template": {"metadata": {"labels": {"app": "app"}}, "spec": {"containers": [whole]}},
    }})
}

pub fn container(workload: &Value) -> &Value {
    let containers = workload["spec"]["template"]["spec"]["containers"].as_array().unwrap();
    containers.iter().find(|container| container["name"] == "app").unwrap_or(&containers[0])
}

pub fn container_mut(manifest: &mut Value) -> &mut Value {
    &mut manifest["spec"]["template"]["spec"]["containers"][0]
}

pub fn take(json: &mut Value, name: &str) {
    json.as_object_mut().unwrap().remove(name).unwrap();
}

/// Patches an object as a field manager of this name.
pub fn patch_as(stack: &Stack, manager: &str, reference: &str, patch: Value) {
    stack.cluster().api().patch(&format!("{}?fieldManager={manager}", stack.path(reference)), &patch);
}

/// The custom kind `Buoy`, in a group of its own.
pub struct Buoys {
    pub group: String,
    pub definition: Value,
}

impl Buoys {
    pub fn new() -> Buoys {
        let group = format!("{}.example.com", unique_name("sea"));
        let free_form = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let spec = json!({"type": "object", "properties": {
            "colour": {"type": "string"},
            "depth": {"type": "integer"},
            "lit": {"type": "boolean"},
            "flashes": {"type": "integer", "default": 3},
            "port": {"x-kubernetes-int-or-string": true},
            "extra": free_form,
            "bands": {"type": "array", "items": {"type": "string"}, "x-kubernetes-list-type": "set"},
        }});
        let version = |name: &str| {
            json!({
                "name": name, "served": true, "storage": name == "v1", "subresources": {"status": {}},
                "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": free_form}}},
            })
        };
        let definition = json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("buoys.{group}")},
            "spec": {
                "group": group, "scope": "Namespaced", "names": {"kind": "Buoy", "plural": "buoys"},
                "versions": [version("v1"), version("v2")],
            },
        });
        Buoys { group, definition }
    }

    /// Returns once the kind's schema is published.
    pub fn install(&self, stack: &Stack) {
        stack.kubectl_create(self.definition.to_string());
        for version in ["v1", "v2"] {
            let path = format!("/openapi/v3/apis/{}/{version}", self.group);
            eventually("the schema is published", || stack.cluster().api().request("GET", &path, None).status == 200);
        }
    }

    pub fn buoy(&self, spec: Value) -> Value {
        json!({"apiVersion": format!("{}/v1", self.group), "kind": "Buoy", "spec": spec})
    }

    pub fn reference(&self, name: &str) -> String {
        format!("buoys.{}/{name}", self.group)
    }
}
