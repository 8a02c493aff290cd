//! Objects for the resources under test to edit.

use serde_json::{Value, json};
use testbed::{FaultProxy, Stack, unique_name};

pub const CERTIFICATE_REQUEST: &str = include_str!("robot.csr");

/// Creates an object in the stack's namespace, as the manager `testbed`.
pub fn create(stack: &Stack, reference: &str, mut object: Value) {
    let (kind, name) = reference.split_once('/').unwrap();
    object["metadata"]["name"] = name.into();
    stack.cluster().api().create(&stack.path(kind), &object);
}

pub fn edit(stack: &Stack, reference: &str, patch: Value) {
    stack.cluster().api().patch(&stack.path(reference), &patch);
}

/// A node of the stack's own, as `var.node`. Gives its reference.
pub fn node(stack: &Stack, spec: Value) -> String {
    let name = unique_name("node");
    let reference = format!("node/{name}");
    create(stack, &reference, json!({"metadata": {"labels": {"pool": name}}, "spec": spec}));
    stack.set("node", name);
    reference
}

pub fn template(env: Value) -> Value {
    json!({
        "metadata": {"labels": {"app": "web"}},
        "spec": {
            "initContainers": [{"name": "setup", "image": "setup:1"}],
            "containers": [{"name": "app", "image": "app:1", "env": env}],
        },
    })
}

pub fn workload(replicas: u32, env: Value) -> Value {
    json!({"spec": {"replicas": replicas, "selector": {"matchLabels": {"app": "web"}}, "template": template(env)}})
}

pub fn container(stack: &Stack, reference: &str) -> Value {
    stack.live(reference)["spec"]["template"]["spec"]["containers"][0].take()
}

pub fn behind_proxy(stack: &Stack) -> FaultProxy {
    let proxy = FaultProxy::start(stack.cluster());
    stack.env("KUBE_CONFIG_PATH", proxy.kubeconfig());
    proxy
}

/// A provider block whose configuration is unknown until apply, whenever `var.run` changes.
pub fn cluster_known_later(stack: &Stack) {
    let provider = r#"
        variable "kubeconfig" {}
        variable "run" { default = 1 }
        resource "terraform_data" "cluster" {
          input            = var.kubeconfig
          triggers_replace = var.run
        }
        provider "kubernetes" { config_path = terraform_data.cluster.output }
    "#;
    stack.file("provider.tf", provider).unset_env("KUBE_CONFIG_PATH");
    stack.set("kubeconfig", stack.cluster().kubeconfig().to_str());
}
