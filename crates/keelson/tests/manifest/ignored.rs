//! `ignore_changes`, which Terraform applies to the plan and not to the configuration that it sends with it.

use serde_json::json;
use testbed::Stack;

use super::support::*;

#[test]
fn an_update_leaves_ignored_values_as_they_are() {
    let stack = Stack::new(
        r#"
        variable "edit" { default = "1" }
        locals { metadata = { namespace = var.namespace, labels = { edit = var.edit } } }
        resource "kubernetes_manifest" "text" {
          manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = merge(local.metadata, { name = "text" }), data = { a = "ours" } }
          lifecycle { ignore_changes = [manifest.data.a] }
        }
        resource "kubernetes_manifest" "secret" {
          for_each = { plain = { stringData = { a = "ours" } }, encoded = { data = { a = base64encode("ours") } } }
          manifest = merge(each.value, { apiVersion = "v1", kind = "Secret", metadata = merge(local.metadata, { name = each.key }) })
          lifecycle { ignore_changes = [manifest.data, manifest.stringData] }
        }
        resource "kubernetes_manifest" "imported" {
          manifest = { apiVersion = "v1", kind = "Secret", metadata = merge(local.metadata, { name = "imported" }), stringData = { a = "ours" } }
          timeouts { update = "${var.edit}m" }
          lifecycle { ignore_changes = [manifest] }
        }
        import {
          to = kubernetes_manifest.imported
          id = "apiVersion=v1,kind=Secret,namespace=${var.namespace},name=imported"
        }
        "#,
    );
    stack.kubectl_create(
        "{apiVersion: v1, kind: Secret, metadata: {name: imported, labels: {edit: '1'}}, stringData: {a: ours}}",
    );
    stack.apply();
    let secrets = ["secret/plain", "secret/encoded", "secret/imported"];
    patch_as(&stack, "kubectl-edit", "configmap/text", json!({"data": {"a": "theirs"}}));
    for secret in secrets {
        patch_as(&stack, "rotator", secret, json!({"stringData": {"a": "hunter-1"}}));
    }

    assert_hides(&stack.set("edit", "2").apply().text, &["hunter-1"]);

    assert_eq!(stack.live("configmap/text")["data"]["a"], "theirs");
    for (live, edit) in secrets.map(|secret| stack.live(secret)).into_iter().zip(["2", "2", "1"]) {
        assert_eq!(live["metadata"]["labels"]["edit"], edit);
        assert_eq!(live["data"], json!({"a": base64("hunter-1")}), "{live}");
    }
    assert_hides(&stack.state().to_string(), &["hunter-1"]);
    stack.assert_plan_is_empty();
}
