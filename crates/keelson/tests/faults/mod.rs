//! A busy and unreliable cluster, for what only typed resources and manifests have. `conformance` has the rest.

mod requests;
mod waits;
mod writers;

use serde_json::Value;
use testbed::{FaultProxy, Request, Stack};

/// The names of the two objects of each stack.
const BOTH: [&str; 2] = ["typed", "manifest"];

const CONFIG_MAPS: &str = r#"
    variable "tide" { default = "low" }
    variable "limit" { default = "5m" }
    resource "kubernetes_config_map_v1" "it" {
      metadata {
        name      = "typed"
        namespace = var.namespace
      }
      data = { tide = var.tide }
      timeouts {
        delete = var.limit
      }
    }
    resource "kubernetes_manifest" "it" {
      manifest = {
        apiVersion = "v1"
        kind       = "ConfigMap"
        metadata   = { name = "manifest", namespace = var.namespace }
        data       = { tide = var.tide }
      }
      timeouts {
        delete = var.limit
      }
    }"#;

const DEPLOYMENTS: &str = r#"
    variable "image" { default = "app:1" }
    variable "replicas" { default = 1 }
    variable "limit" { default = "5m" }
    variable "annotations" { default = {} }
    resource "kubernetes_deployment_v1" "it" {
      metadata {
        name      = "typed"
        namespace = var.namespace
      }
      spec {
        replicas = var.replicas
        selector {
          match_labels = { app = "typed" }
        }
        template {
          metadata {
            labels      = { app = "typed" }
            annotations = var.annotations
          }
          spec {
            toleration {
              key      = "ours"
              operator = "Exists"
            }
            container {
              name  = "app"
              image = var.image
              args  = ["--ours"]
              env {
                name  = "A"
                value = "1"
              }
              env {
                name  = "B"
                value = "2"
              }
            }
          }
        }
      }
      timeouts {
        create = var.limit
        update = var.limit
      }
    }
    resource "kubernetes_manifest" "it" {
      manifest = {
        apiVersion = "apps/v1"
        kind       = "Deployment"
        metadata   = { name = "manifest", namespace = var.namespace }
        spec = {
          replicas = var.replicas
          selector = { matchLabels = { app = "manifest" } }
          template = {
            metadata = { labels = { app = "manifest" }, annotations = var.annotations }
            spec = {
              tolerations = [{ key = "ours", operator = "Exists" }]
              containers = [{
                name  = "app"
                image = var.image
                args  = ["--ours"]
                env   = [{ name = "A", value = "1" }, { name = "B", value = "2" }]
              }]
            }
          }
        }
      }
      wait {
        rollout = true
      }
      timeouts {
        create = var.limit
        update = var.limit
      }
    }"#;

/// A stack that reaches its cluster through a proxy.
fn proxied(hcl: &str) -> (Stack, FaultProxy) {
    let stack = Stack::new(hcl);
    let proxy = FaultProxy::start(stack.cluster());
    stack.env("KUBE_CONFIG_PATH", proxy.kubeconfig());
    (stack, proxy)
}

/// Which of the two objects a request is about.
fn subject(request: &Request) -> Option<&'static str> {
    let path = request.path.split('?').next().unwrap();
    BOTH.into_iter().find(|name| path.ends_with(&format!("/{name}")) || request.json()["metadata"]["name"] == *name)
}

fn both(stack: &Stack, kind: &str) -> [Value; 2] {
    BOTH.map(|name| stack.live(&format!("{kind}/{name}")))
}

fn patch_both(stack: &Stack, kind: &str, patch: &Value) {
    for name in BOTH {
        stack.cluster().api().patch(&stack.path(&format!("{kind}/{name}")), patch);
    }
}

#[track_caller]
fn assert_both_in_state(stack: &Stack) {
    assert_eq!(stack.addresses().len(), 2, "{:?}", stack.addresses());
}
