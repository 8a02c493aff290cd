//! `sensitive_fields`, on manifests and bundles.

use serde_json::json;
use testbed::{Run, Stack, Webhook};

use super::edit;
use crate::manifest::support::{assert_hides, container};

const HCL: &str = r#"
    variable "token" { sensitive = true }
    variable "fields" { type = list(string) }
    provider "kubernetes" { show_values = true }
    variable "label" { default = "a" }
    variable "claim" { default = {} }
    resource "terraform_data" "name" { input = "TOKEN" }
    locals {
      spec = {
        replicas = 0
        selector = { matchLabels = { app = "app" } }
        template = {
          metadata = { labels = { app = "app" } }
          spec = { containers = [{
            name  = "app"
            image = "app:1"
            env   = [{ name = "MODE", value = "plain" }, { name = terraform_data.name.output, value = var.token }]
          }] }
        }
      }
      app = { apiVersion = "apps/v1", kind = "Deployment", spec = local.spec }
    }
    resource "kubernetes_manifest" "app" {
      manifest         = merge(local.app, { metadata = { name = "manifest", namespace = var.namespace } })
      sensitive_fields = var.fields
    }
    resource "kubernetes_bundle" "app" {
      yaml             = yamlencode(merge(local.app, { metadata = { name = "bundle" } }))
      namespace        = var.namespace
      sensitive_fields = var.fields
    }
    resource "kubernetes_manifest" "claim" {
      manifest = {
        apiVersion = "v1"
        kind       = "PersistentVolumeClaim"
        metadata   = { name = "claim", namespace = var.namespace, labels = { label = var.label } }
        spec = merge(var.claim, {
          accessModes      = ["ReadWriteOnce"]
          storageClassName = var.namespace
          resources        = { requests = { storage = "1Gi" } }
        })
      }
      sensitive_fields = length(var.fields) > 0 ? ["*"] : null
    }
"#;
const TOKEN: &str = "spec.template.spec.containers[*].env[TOKEN].value";
const APPS: [&str; 2] = ["deployment/manifest", "deployment/bundle"];

#[test]
fn sensitive_values_are_written_and_repaired_but_never_shown() {
    let stack = Stack::new(HCL);
    let results = || {
        let object = stack.attributes("kubernetes_manifest.app")["object"]["value"].take();
        [object, stack.attributes("kubernetes_bundle.app")["objects"].take()].map(|result| result.to_string())
    };
    let assert_holds = |run: &Run, token: &str| {
        APPS.iter().for_each(|app| assert_eq!(container(&stack.live(app))["env"][1]["value"], token));
        assert_hides(&format!("{}{:?}", run.text, results()), &["hunter"]);
        assert!(results().iter().all(|result| result.contains("plain") && result.contains("(sensitive)")));
    };
    assert_holds(&stack.set("fields", json!([TOKEN])).set("token", "hunter-1").apply(), "hunter-1");
    let claim = stack.live("persistentvolumeclaim/claim")["metadata"]["uid"].take();

    // The claim spells out a default that its `object` has masked.
    stack.set("token", "hunter-2").set("label", "b").set("claim", json!({"volumeMode": "Filesystem"}));
    assert_holds(stack.apply().assert_says("0 added, 3 changed, 0 destroyed"), "hunter-2");

    let path = "/spec/template/spec/containers/0/env/1/value";
    APPS.iter().for_each(|app| edit(&stack, app, json!([{"op": "replace", "path": path, "value": "hunter-3"}])));
    assert_holds(stack.apply().assert_says("0 added, 2 changed, 0 destroyed"), "hunter-2");
    stack.assert_plan_is_empty();

    let webhook = Webhook::reviewing(stack.cluster(), stack.namespace(), &["deployments"], move |mut object| {
        if object["metadata"]["name"] == "manifest" {
            return Err(format!("it was \"hunter-0\", and is {}", object["spec"]));
        }
        object.pointer_mut(path).into_iter().for_each(|value| *value = "hunter-5".into());
        Ok(object)
    });
    let run = stack.set("token", "hunter-4").apply_fails();
    run.assert_says("it was \"(sensitive)\"").assert_says("\"(sensitive)\" became \"(sensitive)\"");
    assert_hides(&run.text, &["hunter"]);
    drop(webhook);

    stack.set("token", "hunter-2").set("fields", json!([])).apply().assert_says("0 added, 3 changed, 0 destroyed");
    assert!(results().iter().all(|result| result.contains("hunter-2")), "{:?}", results());
    stack.set("fields", json!([TOKEN])).apply().assert_says("0 added, 3 changed, 0 destroyed");
    assert_holds(&stack.assert_plan_is_empty(), "hunter-2");
    assert_eq!(stack.live("persistentvolumeclaim/claim")["metadata"]["uid"], claim);

    stack.set("fields", json!(["a..b"])).plan_fails().assert_says("Invalid sensitive field");
}
