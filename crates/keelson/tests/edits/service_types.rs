//! A Service that changes its type loses fields, whoever has set them.

use testbed::Stack;

const HCL: &str = r#"
    variable "type" { default = "NodePort" }
    locals {
      spec = merge({ ports = [{ port = 80 }] }, var.type == "" ? {} : { type = var.type })
    }
    resource "kubernetes_service_v1" "it" {
      metadata {
        name      = "typed"
        namespace = var.namespace
      }
      spec {
        type = var.type == "" ? null : var.type
        port { port = 80 }
      }
    }
    resource "kubernetes_manifest" "it" {
      manifest = { apiVersion = "v1", kind = "Service", metadata = { name = "manifest", namespace = var.namespace }, spec = local.spec }
    }
    resource "kubernetes_bundle" "it" {
      yaml      = yamlencode({ apiVersion = "v1", kind = "Service", metadata = { name = "bundle" }, spec = local.spec })
      namespace = var.namespace
    }
"#;

#[test]
fn the_plan_names_what_another_manager_set_and_the_new_type_lacks() {
    let (stack, names) = (Stack::new(HCL), ["typed", "manifest", "bundle"]);
    stack.apply();
    for name in names {
        let patch = r#"--patch={"spec": {"externalTrafficPolicy": "Local"}}"#;
        stack.kubectl(&["patch", "service", name, "--field-manager=k9s", patch]);
    }

    let plan = stack.set("type", "").run(&["plan"]).succeeded();

    for name in names {
        plan.assert_says(&format!("removes fields of Service \"{}/{name}\"", stack.namespace()));
    }
    plan.assert_says("spec.externalTrafficPolicy cannot stand beside type ClusterIP")
        .assert_does_not_say("nodePort cannot");
    stack.apply();
    for name in names {
        assert!(stack.live(&format!("service/{name}"))["spec"]["externalTrafficPolicy"].is_null(), "{name}");
    }
    stack.assert_plan_is_empty();
}
