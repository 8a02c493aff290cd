//! `wait` and `wait_for`.

use serde_json::json;
use testbed::{FaultProxy, Stack, eventually};

use super::support::*;

#[test]
fn a_rollout_is_awaited_and_a_stuck_one_says_why() {
    let hcl = r#"
        variable "manifest" { type = any }
        variable "patience" { default = "2m" }
        resource "kubernetes_manifest" "app" {
          manifest = merge(var.manifest, { metadata = { name = "app", namespace = var.namespace } })
          wait { rollout = true }
          timeouts { update = var.patience }
        }
    "#;
    let stack = Stack::new(hcl);
    let mut manifest = deployment(json!({}));
    manifest["spec"]["replicas"] = 1.into();
    stack.set("manifest", manifest.clone()).apply();
    assert_eq!(stack.live("deployment/app")["status"]["availableReplicas"], 1);

    container_mut(&mut manifest)["image"] = "app:missing".into();
    let run = stack.set("manifest", manifest).set("patience", "4s").apply_fails();
    run.assert_says("Timed out. Last seen:").assert_says("ImagePullBackOff").assert_says("timeouts.update");
    let stored = &stack.attributes("kubernetes_manifest.app")["manifest"]["value"];
    assert_eq!(container(stored)["image"], "app:missing");
}

#[test]
fn fields_and_conditions_are_watched_and_a_stale_status_does_not_count() {
    let hcl = r#"
        variable "buoy" { type = any }
        variable "patience" { default = "2m" }
        resource "kubernetes_manifest" "condition" {
          manifest = merge(var.buoy, { metadata = { name = "condition", namespace = var.namespace } })
          wait {
            condition {
              type   = "Lit"
              status = "True"
            }
          }
          timeouts { update = var.patience }
        }
        resource "kubernetes_manifest" "fields" {
          manifest = merge(var.buoy, { metadata = { name = "fields", namespace = var.namespace } })
          wait { fields = { "status.lamps[0].watts" = "^6\\d$", "status[\"a/b\"]" = "*" } }
          timeouts { update = var.patience }
        }
        resource "kubernetes_manifest" "older" {
          manifest = merge(var.buoy, { metadata = { name = "older", namespace = var.namespace } })
          wait_for = { fields = { "spec.colour" = "red" } }
          timeouts { update = var.patience }
        }
    "#;
    let (stack, buoys) = (Stack::new(hcl), Buoys::new());
    buoys.install(&stack);
    let proxy = FaultProxy::start(stack.cluster());
    stack.env("KUBE_CONFIG_PATH", proxy.kubeconfig()).set("buoy", buoys.buoy(json!({"colour": "red"})));
    let mut running = stack.spawn(&["apply", "-auto-approve"]);
    eventually("both are watched", || proxy.requests().iter().filter(|request| request.is_watch()).count() >= 2);
    assert!(running.is_running());
    for (name, status) in [
        ("condition", json!({"conditions": [{"type": "Lit", "status": "True", "observedGeneration": 1}]})),
        ("fields", json!({"observedGeneration": 1, "lamps": [{"watts": 60}], "a/b": false})),
    ] {
        let path = format!("{}/status", stack.path(&buoys.reference(name)));
        stack.cluster().api().patch(&path, &json!({"status": status}));
    }
    running.wait().succeeded();

    let run = stack.set("buoy", buoys.buoy(json!({"colour": "blue"}))).set("patience", "1s").apply_fails();
    assert_eq!(run.text.matches("its status is about generation 1, not 2").count(), 2, "{}", run.text);
    run.assert_says("spec.colour is \"(hidden)\", which does not match \"(hidden)\"");
}

#[test]
fn any_kind_has_a_verdict() {
    let condition =
        |name: &str, status: &str| json!({"conditions": [{"type": name, "status": status, "reason": "Why"}]});
    let (definition, custom) = ("apiextensions.k8s.io/v1 CustomResourceDefinition", "example.com/v1 Deployment");
    for (kind, status, expected) in [
        ("v1 ConfigMap", json!(null), "Ready"),
        ("apps/v1 Deployment", json!({"observedGeneration": 2}), "0 of 1 pods run the new template"),
        ("apps/v1 ReplicaSet", json!({"observedGeneration": 2}), "0 of 1 pods are available"),
        ("apps/v1 ReplicaSet", json!({"observedGeneration": 2, "availableReplicas": 1}), "Ready"),
        ("batch/v1 Job", condition("Failed", "True"), "Failed"),
        ("v1 Pod", json!({"phase": "Running"}), "no condition Ready"),
        ("v1 Pod", json!({"phase": "Succeeded"}), "Ready"),
        (definition, json!({}), "no condition Established"),
        (definition, condition("Established", "True"), "Ready"),
        (definition, condition("NamesAccepted", "False"), "Failed"),
        (custom, json!({"observedGeneration": "1"}), "generation 1, not 2"),
        (custom, json!({"observedGeneration": 2}), "Ready"),
        (custom, condition("Ready", "False"), "Ready is False (Why)"),
        (custom, condition("Ready", "True"), "Ready"),
    ] {
        let (api_version, name) = kind.split_once(' ').unwrap();
        let object = json!({"apiVersion": api_version, "kind": name, "metadata": {"generation": 2}, "status": status});
        let verdict = format!("{:?}", keelson::catalog::readiness::any_kind(&object));
        let fits = if expected == "Ready" { verdict == expected } else { verdict.contains(expected) };
        assert!(fits, "{kind} with {status} gave {verdict}, not {expected}");
    }
}
