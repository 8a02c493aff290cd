//! A Service that changes its type or gains a selector loses fields, whoever has set them.

use serde_json::json;
use testbed::Stack;

const HCL: &str = r#"
    variable "type" { default = "NodePort" }
    variable "selects" { default = false }
    locals {
      selector = var.selects ? { selector = { ours = "1" } } : {}
      spec     = merge({ ports = [{ port = 80 }] }, local.selector, var.type == "" ? {} : { type = var.type })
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

#[test]
fn the_plan_names_another_managers_keys_in_a_selector_that_it_starts_to_configure() {
    for manager in ["k9s", "kubectl-edit"] {
        let (stack, names) = (Stack::new(HCL), ["manifest", "bundle"]);
        stack.apply();
        for name in names {
            let patch = r#"--patch={"spec": {"selector": {"theirs": "1"}}}"#;
            stack.kubectl(&["patch", "service", name, "--field-manager", manager, patch]);
        }

        let plan = stack.set("selects", true).run(&["plan"]).succeeded();

        plan.assert_says("spec.selector.theirs cannot stand beside the new selector");
        stack.apply();
        for name in names {
            plan.assert_says(&format!("removes fields of Service \"{}/{name}\"", stack.namespace()));
            assert_eq!(stack.live(&format!("service/{name}"))["spec"]["selector"], json!({"ours": "1"}));
        }
        stack.assert_plan_is_empty();
    }
}

#[test]
fn a_policy_that_an_external_name_hides_can_be_dropped() {
    let hcl = r#"
        variable "yaml" {}
        resource "kubernetes_bundle" "it" {
          yaml      = var.yaml
          namespace = var.namespace
          adopt     = true
        }"#;
    let service = |spec| json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "it"}, "spec": spec});
    let external = service(json!({"type": "ExternalName", "externalName": "a.test", "internalTrafficPolicy": "Local"}));
    let without_policy = service(json!({"type": "ExternalName", "externalName": "a.test"}));
    let last = service(json!({"ports": [{"port": 80}]}));
    for steps in [vec![&external, &last], vec![&external, &without_policy, &last]] {
        let stack = Stack::new(hcl);
        stack.cluster().api().create(&format!("/api/v1/namespaces/{}/services", stack.namespace()), &external);

        for step in steps {
            stack.set("yaml", step.to_string()).apply();
            stack.assert_plan_is_empty();
        }

        assert_eq!(stack.live("service/it")["spec"]["internalTrafficPolicy"], "Cluster");
    }
}

#[test]
fn a_typed_service_drops_the_policy_that_an_external_name_hides() {
    let service = |spec: &str| {
        let metadata = "metadata {\nname = \"it\"\nnamespace = var.namespace\n}";
        format!("resource \"kubernetes_service_v1\" \"it\" {{\n{metadata}\nspec {{\n{spec}\n}}\n}}")
    };
    let external = "type = \"ExternalName\"\nexternal_name = \"a.test\"";
    let (first, last) = (&*format!("{external}\ninternal_traffic_policy = \"Local\""), "port { port = 80 }");
    for steps in [vec![first, last], vec![first, external, last]] {
        let stack = Stack::new("");

        for step in steps {
            stack.write(service(step)).apply();
            stack.assert_plan_is_empty();
        }

        assert_eq!(stack.live("service/it")["spec"]["internalTrafficPolicy"], "Cluster");
    }
}
