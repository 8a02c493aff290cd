//! Whatever is written can be read back.

use serde_json::json;
use testbed::Stack;

use crate::manifest::support::Buoys;

const HCL: &str = r#"
    variable "group" {}
    variable "depth" {}
    variable "leaf" { default = "low" }
    locals {
      text = "${join("", [for _ in range(var.depth) : "{\"a\":"])}\"${var.leaf}\"${join("", [for _ in range(var.depth) : "}"])}"
      buoy = { apiVersion = "${var.group}/v1", kind = "Buoy", spec = { extra = jsondecode(local.text) } }
    }
    resource "kubernetes_manifest" "it" {
      manifest = merge(local.buoy, { metadata = { name = "manifest", namespace = var.namespace } })
    }
    resource "kubernetes_bundle" "it" {
      yaml      = jsonencode(merge(local.buoy, { metadata = { name = "bundle" } }))
      namespace = var.namespace
    }
    resource "kubernetes_patch" "it" {
      api_version = "${var.group}/v1"
      kind        = "Buoy"
      metadata {
        name      = "patch"
        namespace = var.namespace
      }
      patch = { spec = local.buoy.spec }
    }
    resource "kubernetes_labels" "it" {
      api_version = "${var.group}/v1"
      kind        = "Buoy"
      metadata {
        name      = kubernetes_manifest.it.manifest.metadata.name
        namespace = var.namespace
      }
      labels = { a = "b" }
    }
    resource "kubernetes_device_class_v1" "it" {
      metadata { name = var.namespace }
      spec {
        config {
          opaque {
            driver     = "example.com"
            parameters = local.text
          }
        }
      }
    }
"#;

#[test]
fn a_deep_object_lives_a_whole_life_and_a_deeper_one_is_refused() {
    let (stack, buoys) = (Stack::new(HCL), Buoys::new());
    buoys.install(&stack);
    let mut buoy = buoys.buoy(json!({"colour": "red"}));
    buoy["metadata"] = json!({"name": "patch"});
    stack.kubectl_create(buoy.to_string());
    // The testbed's own reader stops at 128 levels.
    let count = |leaf: &str| {
        let kinds = format!("buoys.{},deviceclasses", buoys.group);
        stack.kubectl(&["get", &kinds, "--output=json"]).stdout.matches(&format!("\"a\": \"{leaf}\"")).count()
    };

    let run = stack.set("group", buoys.group.as_str()).set("depth", 201).apply_fails();
    assert_eq!(run.text.split("Error: ").filter(|error| error.contains("200")).count(), 4, "{}", run.text);
    assert_eq!(count("low"), 0);

    // With `spec` and `extra`, this is as deep as can be.
    stack.set("depth", 198).apply();
    assert_eq!(count("low"), 4);
    stack.set("leaf", "high").apply().assert_says("0 added, 4 changed");
    assert_eq!(count("high"), 4);

    // Someone else's value is too deep for state.
    let deeper = format!(r#"{{"spec": {{"extra": {{"b": {}1{}}}}}}}"#, r#"{"b": "#.repeat(400), "}".repeat(400));
    stack.kubectl(&["patch", &buoys.reference("manifest"), "--type=merge", "--patch", &deeper]);
    stack.apply().assert_says("0 added, 0 changed");

    stack.destroy();
    assert_eq!(count("high"), 0);
    assert_eq!(stack.live(&buoys.reference("patch"))["spec"], json!({"colour": "red", "flashes": 3}));
}
