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
        variable "tiers" { default = [] }
        resource "kubernetes_validating_admission_policy_binding_v1" "it" {
          metadata { name = var.namespace }
          spec {
            policy_name        = var.namespace
            validation_actions = ["Audit"]
            match_resources {
              dynamic "object_selector" {
                for_each = var.tiers
                content { match_labels = { tier = object_selector.value } }
              }
            }
          }
        }
    "#;
    let stack = Stack::new(hcl);
    stack.apply();
    let binding = &format!("validatingadmissionpolicybinding/{}", stack.namespace());
    let selector = json!({"matchExpressions": [{"key": "managed", "operator": "Exists"}]});
    patch_as(&stack, "operator", binding, json!({"spec": {"matchResources": {"objectSelector": selector}}}));
    stack.assert_plan_is_empty();

    let run = stack.set("tiers", json!(["web"])).apply();

    run.assert_says("spec.matchResources.objectSelector.matchExpressions has items from another field manager");
    let selector = stack.live(binding)["spec"]["matchResources"]["objectSelector"].take();
    assert_eq!(selector, json!({"matchLabels": {"tier": "web"}}));
    stack.assert_plan_is_empty();
}
