//! Settings that leave a configuration when Keelson has never written them.

use serde_json::{Value, json};
use testbed::{Provider, Stack};

use crate::manifest::support::{EACH, container, patch_as};

const KEEPS: &str = "keeps settings that are not configured";

const WORKLOAD: &str = r#"
    variable "limits" { default = null }
    variable "requests" { default = null }
    variable "policy" { default = null }
    resource "kubernetes_deployment_v1" "it" {
      metadata {
        name      = "it"
        namespace = var.namespace
      }
      wait_for_rollout = false
      spec {
        replicas = 0
        selector { match_labels = { app = "it" } }
        template {
          metadata { labels = { app = "it" } }
          spec {
            container {
              name              = "app"
              image             = "app:1"
              image_pull_policy = var.policy
              resources {
                limits   = var.limits
                requests = var.requests
              }
            }
          }
        }
      }
    }
"#;

#[test]
fn after_the_switch_an_empty_value_removes_and_a_dropped_one_is_named() {
    let stack = Stack::new(WORKLOAD);
    stack.set("limits", json!({"cpu": "2"})).set("requests", json!({"cpu": "1"})).provider(Provider::Hashicorp).apply();

    let run = stack.provider(Provider::Keelson).set("limits", Value::Null).set("requests", json!({})).apply();
    run.assert_says(KEEPS).assert_says("resources[0].limits");
    assert_eq!(container(&stack.live("deployment/it"))["resources"], json!({"limits": {"cpu": "2"}}));

    stack.set("limits", json!({})).apply().assert_does_not_say(KEEPS);
    assert_eq!(container(&stack.live("deployment/it"))["resources"], json!({}));

    // A configuration may take up a hand edit and drop it again, and neither step writes.
    stack.kubectl(&[
        "patch",
        "deployment/it",
        "--type=json",
        "-p",
        &json!([
            {"op": "add", "path": "/spec/template/spec/containers/0/imagePullPolicy", "value": "Never"},
        ])
        .to_string(),
    ]);
    stack.set("policy", "Never").apply().assert_says("0 changed").assert_does_not_say(KEEPS);
    stack.set("policy", Value::Null).assert_plan_is_empty().assert_says(KEEPS).assert_says("image_pull_policy");
    stack.set("policy", "").apply();
    assert_eq!(container(&stack.live("deployment/it"))["imagePullPolicy"], "IfNotPresent");
}

#[test]
fn a_claim_asks_for_no_class_as_the_reference_says() {
    let hcl = r#"
        resource "kubernetes_persistent_volume_claim_v1" "each" {
          for_each = { default = {}, none = { "volume.beta.kubernetes.io/storage-class" = "" } }
          metadata {
            name        = each.key
            namespace   = var.namespace
            annotations = each.value
          }
          wait_until_bound = false
          spec {
            access_modes       = ["ReadWriteOnce"]
            storage_class_name = ""
            resources { requests = { storage = "1Gi" } }
          }
        }
    "#;
    let stack = Stack::new(hcl);
    stack.apply();
    let class = |name| stack.live(&format!("persistentvolumeclaim/{name}"))["spec"]["storageClassName"].take();
    assert_eq!([class("default"), class("none")], [json!("standard"), Value::Null]);
    stack.assert_plan_is_empty();
}

#[test]
fn a_null_in_a_selector_is_pointed_out() {
    let spec = serde_json::json!({"selector": {"app": "web", "track": null}, "ports": [{"port": 80}]});
    let stack = testbed::Stack::new(crate::manifest::support::EACH);
    stack.set("manifests", serde_json::json!({"web": {"apiVersion": "v1", "kind": "Service", "spec": spec}}));
    stack.run(&["plan"]).succeeded().assert_says("select an empty label: spec.selector.track");
}

#[test]
fn what_the_server_implies_in_a_pod_may_be_dropped_or_spelled_out() {
    let hcl = r#"
        variable "spelled" { default = false }
        resource "kubernetes_pod_v1" "it" {
          metadata {
            name      = "it"
            namespace = var.namespace
          }
          spec {
            host_network = true
            container {
              name  = "app"
              image = "app:1"
              port {
                container_port = 8080
                host_port      = var.spelled ? 8080 : null
              }
            }
            volume {
              name = "cache"
              dynamic "empty_dir" {
                for_each = var.spelled ? [1] : []
                content {}
              }
            }
          }
        }
    "#;
    for first in [Provider::Hashicorp, Provider::Keelson] {
        let stack = Stack::new(hcl);
        stack.provider(first).run(&["apply", "-auto-approve"]).succeeded();
        let uid = stack.uid("pod/it");
        stack.provider(Provider::Keelson).assert_plan_is_empty();
        stack.set("spelled", true).apply();
        stack.set("spelled", false).assert_plan_is_empty();
        assert_eq!(stack.uid("pod/it"), uid);
    }
}

#[test]
fn a_setting_is_dropped_from_an_item_of_a_set_that_has_drifted() {
    let hcl = r#"
        variable "protocol" { default = "http" }
        resource "kubernetes_endpoints_v1" "it" {
          metadata {
            name      = "it"
            namespace = var.namespace
          }
          subset {
            address { ip = "192.0.2.1" }
            port {
              port         = 80
              app_protocol = var.protocol
            }
          }
        }
    "#;
    let stack = Stack::new(hcl);
    stack.apply();
    let subset = |port: Value| json!([{"addresses": [{"ip": "192.0.2.1"}], "ports": [port]}]);
    patch_as(&stack, "k9s", "endpoints/it", json!({"subsets": subset(json!({"port": 81, "appProtocol": "grpc"}))}));

    stack.set("protocol", Value::Null).apply();

    assert_eq!(stack.live("endpoints/it")["subsets"], subset(json!({"port": 80, "protocol": "TCP"})));
}

#[test]
fn a_volume_source_that_is_unknown_in_the_plan_may_turn_out_absent() {
    let hcl = r#"
        variable "step" { default = 1 }
        resource "terraform_data" "step" { input = var.step }
        resource "kubernetes_deployment_v1" "it" {
          metadata {
            name      = "it"
            namespace = var.namespace
          }
          spec {
            replicas = 0
            selector { match_labels = { app = "it" } }
            template {
              metadata { labels = { app = "it" } }
              spec {
                container {
                  name  = "app"
                  image = "app:1"
                }
                volume {
                  name = "cache"
                  dynamic "empty_dir" {
                    for_each = var.step == 1 ? [1] : []
                    content {}
                  }
                  dynamic "secret" {
                    for_each = terraform_data.step.output == 3 ? ["a"] : []
                    content { secret_name = secret.value }
                  }
                }
              }
            }
          }
        }
    "#;
    let stack = Stack::new(hcl);
    stack.apply();
    stack.set("step", 2).apply();
    stack.assert_plan_is_empty();
    stack.set("step", 3).apply();
    let volume = stack.live("deployment/it")["spec"]["template"]["spec"]["volumes"][0].take();
    assert_eq!(volume, json!({"name": "cache", "secret": {"secretName": "a", "defaultMode": 420}}));
}

#[test]
fn rules_beside_an_aggregation_are_pointed_out() {
    let hcl = r#"
        resource "kubernetes_cluster_role_v1" "it" {
          metadata { name = var.namespace }
          rule {
            non_resource_urls = ["/healthz"]
            verbs             = ["get"]
          }
          aggregation_rule {
            cluster_role_selectors { match_labels = { to = var.namespace } }
          }
        }
    "#;
    Stack::new(hcl).run(&["plan"]).succeeded().assert_says("A controller overwrites these rules");
}

#[test]
fn after_the_switch_an_ingress_class_drops_its_scope_with_its_namespace() {
    let hcl = r#"
        variable "scoped" { default = true }
        resource "kubernetes_ingress_class_v1" "it" {
          metadata { name = var.namespace }
          spec {
            controller = "example.com/it"
            parameters {
              kind      = "Settings"
              name      = "it"
              scope     = var.scoped ? "Namespace" : null
              namespace = var.scoped ? "it" : null
            }
          }
        }
    "#;
    let stack = Stack::new(hcl);
    stack.provider(Provider::Hashicorp).apply();
    stack.provider(Provider::Keelson).set("scoped", false).apply();
    let parameters = stack.live(&format!("ingressclass/{}", stack.namespace()))["spec"]["parameters"].take();
    assert_eq!(parameters, json!({"kind": "Settings", "name": "it", "scope": "Cluster"}));
    stack.assert_plan_is_empty();
}

#[test]
fn a_job_keeps_one_completion_when_its_manifest_drops_the_number() {
    let pod = json!({"spec": {"restartPolicy": "Never", "containers": [{"name": "app", "image": "app:1"}]}});
    let job = |mut spec: Value| {
        (spec["template"], spec["suspend"]) = (pod.clone(), true.into());
        json!({"apiVersion": "batch/v1", "kind": "Job", "spec": spec})
    };
    let edits = [
        ("serial", json!({"completions": 1}), json!({})),
        ("parallel", json!({"completions": 1, "parallelism": 3}), json!({"parallelism": 3})),
        ("widened", json!({}), json!({"parallelism": 3})),
        ("indexed", json!({"completionMode": "Indexed", "completions": 2}), json!({"completionMode": "Indexed"})),
    ];
    let stack = Stack::new(EACH);
    stack.set("manifests", Value::from_iter(edits.iter().map(|(name, first, _)| (*name, job(first.clone()))))).apply();
    let second = Value::from_iter(edits.iter().map(|(name, _, second)| (*name, job(second.clone()))));

    stack.set("manifests", second).apply().assert_says("0 added, 4 changed");

    for (name, ..) in edits {
        assert_eq!(stack.live(&format!("job/{name}"))["spec"]["completions"], 1, "{name}");
    }
    stack.assert_plan_is_empty();
}

#[test]
fn a_flag_that_someone_has_turned_off_can_be_dropped() {
    let hcl = r#"
        variable "serving" { default = true }
        resource "kubernetes_endpoint_slice_v1" "it" {
          metadata {
            name      = "it"
            namespace = var.namespace
          }
          address_type = "IPv4"
          endpoint {
            addresses = ["192.0.2.1"]
            condition {
              ready   = true
              serving = var.serving
            }
          }
        }
    "#;
    let stack = Stack::new(hcl);
    stack.apply();
    let endpoint = json!({"addresses": ["192.0.2.1"], "conditions": {"ready": true, "serving": false}});
    patch_as(&stack, "k9s", "endpointslice/it", json!({"endpoints": [endpoint]}));

    stack.set("serving", Value::Null).apply();

    assert_eq!(stack.live("endpointslice/it")["endpoints"][0]["conditions"], json!({"ready": true}));
}
