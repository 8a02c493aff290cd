//! Lists that a typed resource leaves out.

use serde_json::json;
use testbed::Stack;

use crate::manifest::support::patch_as;

#[test]
fn what_a_controller_adds_to_an_absent_list_is_not_drift_but_what_a_person_adds_is() {
    let hcl = r#"
        variable "image" { default = "app:1" }
        resource "kubernetes_service_account_v1" "it" {
          metadata {
            name      = "it"
            namespace = var.namespace
          }
        }
        resource "kubernetes_validating_webhook_configuration_v1" "it" {
          metadata { name = var.namespace }
          webhook {
            name                      = "check.example.org"
            admission_review_versions = ["v1"]
            side_effects              = "None"
            client_config { url = "https://127.0.0.1:1/" }
          }
        }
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
                  image = var.image
                }
              }
            }
          }
        }
    "#;
    let stack = Stack::new(hcl);
    stack.apply();
    let add = |reference: &str, path: &str, value| {
        patch_as(&stack, "operator", reference, json!([{"op": "add", "path": path, "value": value}]));
    };
    let (theirs, term) = (json!([{"name": "theirs"}]), json!([{"key": "theirs", "operator": "Exists"}]));
    add("serviceaccount/it", "/imagePullSecrets", theirs.clone());
    add("serviceaccount/it", "/secrets", theirs.clone());
    let hooks = format!("validatingwebhookconfiguration/{}", stack.namespace());
    add(&hooks, "/webhooks/0/namespaceSelector/matchExpressions", term.clone());
    add("deployment/it", "/spec/template/spec/tolerations", term.clone());
    add("deployment/it", "/spec/template/spec/containers/0/env", theirs.clone());
    add("deployment/it", "/spec/template/spec/containers/0/args", json!(["-v"]));
    stack.assert_plan_is_empty();

    stack.kubectl(&["set", "env", "deployment/it", "BY_HAND=1"]);
    stack.set("image", "app:2").apply().assert_says("1 changed");
    let pod = stack.live("deployment/it")["spec"]["template"]["spec"].take();
    assert_eq!([&pod["containers"][0]["env"], &pod["tolerations"]], [&theirs, &term]);
    stack.assert_plan_is_empty();
}

#[test]
fn an_object_with_only_a_name_tells_kubectl_from_a_controller() {
    let hcl =
        "resource \"kubernetes_config_map_v1\" \"it\" {\nmetadata {\nname = \"it\"\nnamespace = var.namespace\n}\n}";
    let stack = Stack::new(hcl);
    stack.apply();
    let labels = || stack.live("configmap/it")["metadata"]["labels"].take();

    patch_as(&stack, "operator", "configmap/it", json!({"metadata": {"labels": {"theirs": "1"}}}));
    stack.kubectl(&["label", "configmap/it", "by=hand"]);
    stack.apply().assert_says("1 changed");
    assert_eq!(labels(), json!({"theirs": "1"}));

    // As 0.1.0 and hashicorp/kubernetes leave it.
    patch_as(&stack, "operator", "configmap/it", json!({"metadata": {"labels": null, "managedFields": [{}]}}));
    stack.kubectl(&["label", "configmap/it", "by=hand"]);
    stack.apply().assert_says("1 changed");
    assert!(labels().is_null());
}

#[test]
fn the_plan_names_a_controllers_items_that_an_edit_takes_along() {
    let hcl = r#"
        variable "egress" { default = [] }
        resource "kubernetes_network_policy_v1" "it" {
          metadata {
            name      = "it"
            namespace = var.namespace
          }
          spec {
            pod_selector {}
            policy_types = ["Ingress", "Egress"]
            dynamic "egress" {
              for_each = var.egress
              content {}
            }
          }
        }
    "#;
    let stack = Stack::new(hcl);
    stack.apply();
    patch_as(&stack, "operator", "networkpolicy/it", json!({"spec": {"egress": [{"ports": [{"port": 53}]}]}}));
    stack.assert_plan_is_empty();

    stack.set("egress", json!([1])).apply().assert_says("spec.egress has items from another field manager");

    assert_eq!(stack.live("networkpolicy/it")["spec"]["egress"], json!([{}]));
    stack.assert_plan_is_empty();
}
