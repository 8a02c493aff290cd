//! `kubernetes_bundle`, through the CLI.

mod bystanders;
mod faults;
mod life;
mod order;
mod pruning;
mod replacement;
mod reviews;
mod sharing;

use serde_json::Value;
use testbed::Stack;

const BUNDLE: &str = "kubernetes_bundle.it";

fn hcl(settings: &str) -> String {
    format!(
        r#"resource "kubernetes_bundle" "it" {{
          yaml      = file("install.yaml")
          namespace = var.namespace
          {settings}
        }}"#
    )
}

fn bundle(settings: &str, documents: &[&str]) -> Stack {
    let stack = Stack::new(hcl(settings));
    install(&stack, documents);
    stack
}

fn install<'a>(stack: &'a Stack, documents: &[&str]) -> &'a Stack {
    stack.file("install.yaml", documents.join("\n---\n"))
}

fn object(api_version: &str, kind: &str, name: &str, rest: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: {name}\n{rest}")
}

fn config_map(name: &str, tide: &str) -> String {
    object("v1", "ConfigMap", name, &format!("data:\n  tide: {tide}"))
}

fn secret(password: &str) -> String {
    object("v1", "Secret", "login", &format!("stringData:\n  user: harbour-master\n  password: {password}"))
}

/// The server refuses it.
fn broken() -> String {
    object("v1", "Service", "broken", "spec: {ports: [{port: 99999}]}")
}

fn claim(mode: &str) -> String {
    let spec = format!("spec: {{accessModes: [{mode}], resources: {{requests: {{storage: 1Gi}}}}}}");
    object("v1", "PersistentVolumeClaim", "data", &spec)
}

fn deployment(label: &str, image: &str) -> String {
    let spec = format!(
        "spec:
  selector: {{matchLabels: {{app: {label}}}}}
  template:
    metadata: {{creationTimestamp: null, labels: {{app: {label}}}}}
    spec:
      containers: [{{name: app, image: '{image}', resources: {{limits: {{cpu: 0.5}}}}}}]
status: {{}}"
    );
    object("apps/v1", "Deployment", "web", &spec)
}

fn job(name: &str, image: &str, ttl: u32) -> String {
    let pod = format!("{{restartPolicy: Never, containers: [{{name: job, image: '{image}'}}]}}");
    let spec = format!("spec: {{backoffLimit: 0, ttlSecondsAfterFinished: {ttl}, template: {{spec: {pod}}}}}");
    object("batch/v1", "Job", name, &spec)
}

/// Defines the kind Buoy in the versions v1 and v2.
fn definition(group: &str, scope: &str) -> String {
    let schema = "schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}";
    let spec = format!(
        "spec:
  group: {group}
  scope: {scope}
  names: {{kind: Buoy, plural: buoys}}
  versions:
  - {{name: v1, served: true, storage: true, {schema}}}
  - {{name: v2, served: true, storage: false, {schema}}}"
    );
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &format!("buoys.{group}"), &spec)
}

fn group() -> String {
    format!("{}.example.com", testbed::unique_name("sea"))
}

#[track_caller]
fn uid(stack: &Stack, reference: &str) -> Value {
    let metadata = stack.live(reference)["metadata"].take();
    assert!(metadata["deletionTimestamp"].is_null(), "{reference} is being deleted");
    metadata["uid"].clone()
}

/// The names of the objects in state.
fn held(stack: &Stack) -> Vec<String> {
    let objects = stack.attributes(BUNDLE)["objects"].take();
    let mut names: Vec<String> =
        objects.as_object().unwrap().keys().map(|key| key.rsplit('/').next().unwrap().to_owned()).collect();
    names.sort();
    names
}
