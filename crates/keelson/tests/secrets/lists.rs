//! Terraform marks a sensitive value by its index, so a refresh must not move it.

use serde_json::{Value, json};
use testbed::Stack;

use super::{case, edit};
use crate::manifest::support::{assert_hides, container, deployment};

const OTHERS: &str = r#"
    locals {
      env  = [{ name = "A", value = "1" }, { name = "PASSWORD", value = var.password }]
      main = { name = "app", image = "app:1", env = local.env, args = ["-v", var.password] }
    }
    resource "kubernetes_manifest" "it" {
      manifest = {
        apiVersion = "apps/v1"
        kind       = "Deployment"
        metadata   = { name = "manifest", namespace = var.namespace }
        spec = {
          replicas = 0
          selector = { matchLabels = { app = "app" } }
          template = { metadata = { labels = { app = "app" } }, spec = { containers = [local.main] } }
        }
      }
      sensitive_fields = ["spec.template.spec.containers[0].env[1].value", "spec.template.spec.containers.args[1]"]
    }
    resource "kubernetes_patch" "it" {
      api_version = "apps/v1"
      kind        = "Deployment"
      metadata {
        name      = "patch"
        namespace = var.namespace
      }
      patch = { spec = { template = { spec = { containers = [local.main] } } } }
    }
    resource "kubernetes_env" "it" {
      api_version = "apps/v1"
      kind        = "Deployment"
      metadata {
        name      = "env"
        namespace = var.namespace
      }
      container = "app"
      force     = true
      env {
        name  = "A"
        value = "1"
      }
      env {
        name  = "PASSWORD"
        value = var.password
      }
    }
"#;
const MAIN: &str = "/spec/template/spec/containers/0";

fn typed(extra: &str) -> String {
    let hcl = case(include_str!("../cases/harm/shifted-sensitive-env.1.tf"), "shift");
    hcl.replace("image = \"app:1\"", "image = \"app:1\"\nargs = [\"-v\", var.password]")
        .replace("  spec {\n    replicas", &format!("{extra}\n  spec {{\n    replicas"))
}

fn moving(list: &str) -> Value {
    json!({"op": "move", "from": format!("{MAIN}/{list}/1"), "path": format!("{MAIN}/{list}/0")})
}

#[test]
fn drift_moves_no_sensitive_item_and_is_repaired() {
    let stack = Stack::new(typed("") + OTHERS);
    for name in ["patch", "env"] {
        let mut object = deployment(json!({}));
        object["metadata"] = json!({"name": name});
        stack.kubectl_create(object.to_string());
    }
    let names = ["shift", "manifest", "patch", "env"].map(|name| format!("deployment/{name}"));
    let pods = || {
        let mut pods = names.clone().map(|name| stack.live(&name)["spec"]["template"]["spec"].take());
        // A patch has no say in the order of keyed items.
        pods[2]["containers"][0]["env"].as_array_mut().unwrap().sort_by_key(Value::to_string);
        pods
    };
    assert_hides(&stack.set("password", "swordfish").apply().text, &["swordfish"]);
    let configured = pods();
    let repair = |count: usize| {
        assert_hides(&stack.apply().assert_says(&format!("0 added, {count} changed")).text, &["swordfish"]);
        assert_eq!(pods(), configured);
    };

    let remove = |list: &str| json!({"op": "remove", "path": format!("{MAIN}/{list}/0")});
    names.iter().for_each(|name| edit(&stack, name, json!([remove("env")])));
    names[..3].iter().for_each(|name| edit(&stack, name, json!([remove("args")])));
    assert_hides(&stack.run(&["apply", "-auto-approve", "-refresh-only"]).succeeded().text, &["swordfish"]);
    repair(4);

    names[..2].iter().for_each(|name| edit(&stack, name, json!([moving("env"), moving("args")])));
    edit(&stack, &names[2], json!([{"op": "add", "path": format!("{MAIN}/args/0"), "value": "-x"}]));
    edit(&stack, &names[0], json!([{"op": "add", "path": MAIN, "value": {"name": "debug", "image": "debug:1"}}]));
    repair(3);
    stack.assert_plan_is_empty();
}

#[test]
fn an_ignored_list_stays_as_others_have_left_it() {
    let ignored = ["args", "env"].map(|list| format!("spec[0].template[0].spec[0].container[0].{list}")).join(", ");
    let hcl = typed(&format!("lifecycle {{ ignore_changes = [{ignored}] }}"));
    let stack = Stack::new(&hcl);
    stack.set("password", "swordfish").apply();
    edit(&stack, "deployment/shift", json!([moving("args"), {"op": "remove", "path": format!("{MAIN}/env/0")}]));
    let mut expected = container(&stack.live("deployment/shift")).clone();

    stack.write(hcl.replace("app:1", "app:2")).apply().assert_does_not_say("Warning");

    expected["image"] = "app:2".into();
    assert_eq!(*container(&stack.live("deployment/shift")), expected);
    stack.assert_plan_is_empty();
}
