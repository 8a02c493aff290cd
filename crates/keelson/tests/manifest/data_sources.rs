//! `data.kubernetes_resource` and `data.kubernetes_resources`.

use serde_json::json;
use testbed::{FaultProxy, Stack, eventually};

use super::support::*;

#[test]
fn objects_are_read_and_listed_with_their_status() {
    let hcl = r#"
        data "kubernetes_resource" "namespace" {
          api_version = "v1"
          kind        = "Namespace"
          metadata { name = var.namespace }
        }
        data "kubernetes_resources" "each" {
          for_each = {
            labelled = { labels = "tier=web" }
            named    = { fields = "metadata.name=c" }
            limited  = { labels = "tier", limit = 1 }
            none     = { labels = "tier=none" }
          }
          api_version    = "v1"
          kind           = "ConfigMap"
          namespace      = var.namespace
          label_selector = try(each.value.labels, null)
          field_selector = try(each.value.fields, null)
          limit          = try(each.value.limit, null)
        }
        data "kubernetes_resources" "namespaces" {
          api_version    = "v1"
          kind           = "Namespace"
          field_selector = "metadata.name=${var.namespace}"
        }
        output "phases" { value = [data.kubernetes_resource.namespace.object.status.phase, data.kubernetes_resources.namespaces.objects[0].status.phase] }
        output "names" { value = { for key, found in data.kubernetes_resources.each : key => found.objects[*].metadata.name } }
    "#;
    let stack = Stack::new(hcl);
    let document = |(name, tier)| {
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, labels: {{tier: {tier}}}}}}}")
    };
    stack.kubectl_apply(format!("---\n{}", [("a", "web"), ("b", "web"), ("c", "db")].map(document).join("\n---\n")));
    stack.apply();
    assert_eq!(stack.output("phases"), json!(["Active", "Active"]));
    assert_eq!(stack.output("names"), json!({"labelled": ["a", "b"], "named": ["c"], "limited": ["a"], "none": []}));
    assert!(!stack.state().to_string().contains("{\\\"apiVersion\\\""), "kubectl's copy of the object is in state");
}

#[test]
fn a_read_can_wait_for_an_object_and_its_condition() {
    let hcl = r#"
        variable "api_version" {}
        variable "patience" { default = "1s" }
        variable "waits" { default = { waiting = true, hasty = false } }
        data "kubernetes_resource" "north" {
          for_each    = var.waits
          api_version = var.api_version
          kind        = "Buoy"
          metadata {
            name      = "north"
            namespace = var.namespace
          }
          dynamic "wait" {
            for_each = each.value ? [1] : []
            content {
              condition { type = "Ready" }
            }
          }
          timeouts { read = var.patience }
        }
        output "position" { value = data.kubernetes_resource.north["waiting"].object.status.position }
    "#;
    let (stack, buoys) = (Stack::new(hcl), Buoys::new());
    buoys.install(&stack);
    let run = stack.set("api_version", format!("{}/v1", buoys.group)).plan_fails();
    run.assert_says("Last seen: it does not exist").assert_says("timeouts.read").assert_says("add a wait block");

    let proxy = FaultProxy::start(stack.cluster());
    stack.env("KUBE_CONFIG_PATH", proxy.kubeconfig()).set("patience", "2m").set("waits", json!({"waiting": true}));
    let running = stack.spawn(&["apply", "-auto-approve"]);
    eventually("it is watched", || proxy.requests().iter().any(|request| request.is_watch()));
    let mut buoy = buoys.buoy(json!({}));
    buoy["metadata"] = json!({"name": "north"});
    stack.kubectl_create(buoy.to_string());
    let status = json!({"status": {"position": "59N", "conditions": [{"type": "Ready", "status": "True"}]}});
    stack.cluster().api().patch(&format!("{}/status", stack.path(&buoys.reference("north"))), &status);
    running.wait().succeeded();
    assert_eq!(stack.output("position"), "59N");
}
