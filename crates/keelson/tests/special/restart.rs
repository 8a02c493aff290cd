//! The action `kubernetes_rollout_restart`.

use serde_json::json;
use testbed::{HOLD, Stack};

use super::support::{create, edit, workload};

const ACTION: &str = r#"
    variable "kind" { default = "Deployment" }
    variable "limit" { default = null }
    variable "wait" { default = null }
    action "kubernetes_rollout_restart" "web" {
      config {
        kind = var.kind
        wait = var.wait
        metadata {
          name      = "web"
          namespace = var.namespace
        }
        timeouts { invoke = var.limit }
      }
    }
"#;
const INVOKE: [&str; 3] = ["apply", "-auto-approve", "-invoke=action.kubernetes_rollout_restart.web"];
const MARK: &str = "kubectl.kubernetes.io/restartedAt";

#[test]
fn a_restart_replaces_the_pods_and_is_not_drift() {
    let stack = Stack::new(ACTION);
    stack.file(
        "web.tf",
        r#"
        variable "mode" { default = "a" }
        resource "kubernetes_deployment_v1" "web" {
          metadata {
            name      = "web"
            namespace = var.namespace
          }
          spec {
            selector { match_labels = { app = "web" } }
            template {
              metadata { labels = { app = "web" } }
              spec {
                container {
                  name  = "app"
                  image = "app:1"
                }
              }
            }
          }
        }
        resource "terraform_data" "settings" {
          input = var.mode
          lifecycle {
            action_trigger {
              events  = [after_update]
              actions = [action.kubernetes_rollout_restart.web]
            }
          }
        }
        "#,
    );
    stack.apply();
    stack.set("mode", "b").apply().assert_says("web\": restart requested").assert_says("web\": ready");

    let pods = stack.cluster().api().list(&stack.path("pods"));
    let running: Vec<_> = pods.iter().filter(|pod| pod["metadata"]["deletionTimestamp"].is_null()).collect();
    assert!(running.len() == 1 && running[0]["metadata"]["annotations"][MARK].is_string(), "{pods:?}");
    stack.assert_plan_is_empty();
}

#[test]
fn a_restart_that_cannot_finish_says_why() {
    let stack = Stack::new(ACTION);
    stack.run(&INVOKE).failed().assert_says("web\" does not exist");

    let mut web = workload(1, json!([]));
    web["spec"]["template"]["metadata"]["annotations"] = json!({HOLD: "1"});
    create(&stack, "statefulset/web", web.clone());
    let run = stack.set("kind", "StatefulSet").set("limit", "1s").run(&INVOKE).failed();
    run.assert_says("did not become ready after its restart").assert_says("raise timeouts.invoke");

    web["spec"]["paused"] = true.into();
    create(&stack, "deployment/web", web);
    stack.set("kind", "Deployment").run(&INVOKE).failed().assert_says("Its rollout is paused");
    edit(&stack, "deployment/web", json!({"spec": {"paused": false}}));
    stack.set("wait", false).run(&INVOKE).succeeded();
    assert!(stack.live("deployment/web")["spec"]["template"]["metadata"]["annotations"][MARK].is_string());
}
