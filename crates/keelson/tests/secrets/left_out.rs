//! What a manifest's `object` lacks without `show_values`.

use serde_json::json;
use testbed::{Provider, Stack};

use super::edit;
use crate::manifest::support::{Buoys, assert_hides, container, object};

const HCL: &str = r#"
    variable "secret" { sensitive = true }
    variable "group" {}
    variable "all" { default = null }
    provider "kubernetes" { show_values = var.all }
    # Its result is unknown whenever the secret changes.
    resource "terraform_data" "later" { triggers_replace = var.secret }
    locals {
      later    = "${var.secret}-${length(terraform_data.later.id)}"
      metadata = { name = "it", namespace = var.namespace }
    }
    resource "kubernetes_manifest" "app" {
      manifest = {
        apiVersion = "apps/v1", kind = "Deployment", metadata = local.metadata
        spec = {
          replicas = 0
          selector = { matchLabels = { app = "app" } }
          template = {
            metadata = { labels = { app = "app" } }
            spec = { containers = [{
              name = "app", image = "app:1", args = ["--key", var.secret]
              env  = [{ name = "NOW", value = var.secret }, { name = "LATER", value = local.later }]
            }] }
          }
        }
      }
      # own
    }
    resource "kubernetes_manifest" "map" {
      manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = local.metadata, data = { DB_PASSWORD = local.later, mode = "a" } }
    }
    resource "kubernetes_manifest" "buoy" {
      manifest = {
        apiVersion = "${var.group}/v1", kind = "Buoy", metadata = local.metadata
        spec       = { colour = "red", extra = { apiKey = local.later, auth = { token = var.secret, user = "me" } } }
      }
    }
    output "name" { value = kubernetes_manifest.app.object.metadata.name }
"#;
const APP: &str = "kubernetes_manifest.app";

fn stack() -> Stack {
    let (stack, buoys) = (Stack::new(HCL), Buoys::new());
    buoys.install(&stack);
    stack.set("group", buoys.group).set("secret", "hunter-1");
    stack
}

fn objects(stack: &Stack) -> String {
    ["app", "map", "buoy"].map(|name| object(stack, &format!("kubernetes_manifest.{name}")).to_string()).concat()
}

#[test]
fn left_out_values_are_written_and_repaired_but_never_printed() {
    let stack = stack();
    let assert_applies = |summary: &str, secret: &str| {
        let run = stack.apply();
        run.assert_says(summary);
        assert_hides(&format!("{}{}", run.text, objects(&stack)), &["hunter"]);
        let live = stack.live("deployment/it");
        assert_eq!([&container(&live)["env"][0]["value"], &container(&live)["args"][1]], [secret, secret]);
    };
    assert_applies("4 added", "hunter-1");
    assert_eq!(container(&object(&stack, APP))["env"], json!([{"name": "NOW"}, {"name": "LATER"}]));
    assert_eq!(object(&stack, "kubernetes_manifest.map")["data"], json!({"mode": "a"}));
    assert_eq!(object(&stack, "kubernetes_manifest.buoy")["spec"]["extra"], json!({"auth": {"user": "me"}}));

    stack.set("secret", "hunter-2");
    assert_applies("1 added, 3 changed, 1 destroyed", "hunter-2");

    let replace = |path: &str| json!({"op": "replace", "path": format!("/spec/template/spec/containers/0/{path}"), "value": "hunter-3"});
    edit(&stack, "deployment/it", json!([replace("env/0/value"), replace("args/1")]));
    assert_applies("0 added, 1 changed", "hunter-2");

    let version = || stack.live("deployment/it")["metadata"]["generation"].take();
    let before = version();
    stack.write(HCL.replace("# own", "show_values = true")).apply().assert_says("0 added, 1 changed");
    assert_eq!(container(&object(&stack, APP))["args"], json!(["--key", "hunter-2"]));
    stack.write(HCL).apply().assert_says("0 added, 1 changed");
    assert_hides(&objects(&stack), &["hunter"]);
    assert_eq!(version(), before);

    stack.run(&["state", "rm", APP]).succeeded();
    let id = format!("apiVersion=apps/v1,kind=Deployment,namespace={},name=it", stack.namespace());
    stack.file("import.tf", format!("import {{\nto = {APP}\nid = {id:?}\n}}"));
    assert_applies("1 imported", "hunter-2");

    assert_hides(&stack.destroy().text, &["hunter"]);
}

#[test]
fn a_stored_object_follows_the_providers_setting_with_an_empty_plan() {
    let stack = stack();
    // An earlier release stored the whole `object`, and no `show_values`.
    stack.set("all", true).apply();
    assert_eq!(objects(&stack).matches("hunter-1").count(), 6);
    let earlier = stack.state().to_string().replace("\"show_values\":null,", "");
    stack.file("terraform.tfstate", earlier).set("all", false);

    for arguments in [&["-detailed-exitcode", "-refresh=false"], &["-destroy", "-refresh=false"]] {
        assert_hides(&stack.run(&[&["plan"], &arguments[..]].concat()).succeeded().text, &["hunter"]);
    }
    assert_hides(&stack.apply().assert_says("No changes").text, &["hunter"]);
    assert_hides(&objects(&stack), &["hunter"]);

    stack
        .set("all", true)
        .file("more.tf", format!("output \"args\" {{ value = {APP}.object.spec.template.spec.containers[0].args }}"));
    stack.run(&["apply", "-auto-approve", "-refresh=false"]).succeeded().assert_says("0 added, 0 changed");
    assert_eq!(stack.output("args"), json!(["--key", "hunter-1"]));

    stack.set("all", false).file("more.tf", "").apply().assert_says("0 added, 0 changed");
    stack.write(HCL.replace("show_values = var.all", "")).provider(Provider::Hashicorp).assert_plan_is_empty();
}
