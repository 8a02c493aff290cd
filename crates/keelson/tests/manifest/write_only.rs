//! `manifest_wo`.

use serde_json::json;
use testbed::{Stack, Webhook};

use super::support::*;

const HCL: &str = r#"
    variable "manifests" { type = any }
    variable "values" {
      type      = any
      ephemeral = true
    }
    variable "revision" { default = 1 }
    resource "kubernetes_manifest" "each" {
      for_each             = var.manifests
      manifest             = merge(each.value, { metadata = merge({ name = each.key, namespace = var.namespace }, try(each.value.metadata, {})) })
      manifest_wo          = var.values[each.key]
      manifest_wo_revision = var.revision
    }
"#;

#[test]
fn write_only_values_follow_their_revision_and_stay_out_of_state() {
    let (stack, buoys) = (Stack::new(HCL), Buoys::new());
    buoys.install(&stack);
    let mut manifests = json!({
        "secret": {"apiVersion": "v1", "kind": "Secret", "stringData": {"user": "plain"}},
        "app": deployment(json!({"env": [{"name": "MODE", "value": "plain"}]})),
        "buoy": buoys.buoy(json!({"colour": "overwritten", "extra": {"user": "plain"}})),
    });
    let values = |key: &str, value: &str| {
        json!({
            "secret": {"stringData": {key: value}},
            "app": {"spec": {"template": {"spec": {"containers": [{"name": "app", "env": [{"name": key, "value": value}]}]}}}},
            "buoy": {"spec": {"colour": value, "extra": {key: value}}},
        })
    };
    let assert_holds = |key: &str, value: &str| {
        assert_eq!(stack.live("secret/secret")["data"], json!({"user": base64("plain"), key: base64(value)}));
        let env = json!([{"name": "MODE", "value": "plain"}, {"name": key, "value": value}]);
        assert_eq!(container(&stack.live("deployment/app"))["env"], env);
        let spec = json!({"colour": value, "flashes": 3, "extra": {"user": "plain", key: value}});
        assert_eq!(stack.live(&buoys.reference("buoy"))["spec"], spec);
        let privates = ["secret", "app", "buoy"].map(|name| private(&stack, &address(name))).concat();
        assert_hides(&format!("{}{privates}", stack.state()), &[value]);
    };
    stack
        .set("manifests", manifests.clone())
        .set("values", values("token", "hunter-1"))
        .apply()
        .assert_does_not_say("Warning");
    assert_holds("token", "hunter-1");
    stack.set("values", values("token", "hunter-2")).assert_plan_is_empty();

    for manifest in manifests.as_object_mut().unwrap().values_mut() {
        manifest["metadata"] = json!({"labels": {"edited": "yes"}});
    }
    stack.set("manifests", manifests).apply().assert_says("3 changed");
    assert_holds("token", "hunter-1");

    let webhook = Webhook::reviewing(stack.cluster(), stack.namespace(), &["secrets", "deployments"], |object| {
        match object["metadata"]["name"] == "secret" || object["metadata"]["name"] == "app" {
            true => Err(format!("no: {} {}", object["data"], object["spec"])),
            false => Ok(object),
        }
    });
    let run = stack.set("values", values("key", "hunter-3")).set("revision", 2).apply_fails();
    assert_hides(&run.assert_says("(sensitive)").text, &["hunter-1", "hunter-3"]);
    drop(webhook);
    stack.run(&["apply", "-auto-approve", "-refresh=false"]).succeeded().assert_says("2 changed");
    assert_holds("key", "hunter-3");
    stack.assert_plan_is_empty();
}

#[test]
fn an_import_does_not_leave_write_only_values_in_state() {
    let import = r#"
        import {
          to = kubernetes_manifest.each["text"]
          id = "apiVersion=v1,kind=ConfigMap,namespace=${var.namespace},name=text"
        }
    "#;
    let stack = Stack::new(HCL);
    stack.kubectl_apply(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: text}, data: {user: plain, token: hunter-1}}",
    );
    stack.file("import.tf", import).set("manifests", json!({"text": config_map(json!({"user": "plain"}))}));
    stack.set("values", json!({"text": {"data": {"token": "hunter-1"}}})).apply();
    assert_hides(&stack.state().to_string(), &["hunter-1"]);
    assert_eq!(stack.live("configmap/text")["data"], json!({"user": "plain", "token": "hunter-1"}));
}
