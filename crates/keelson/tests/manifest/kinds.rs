//! Kinds that come, change and go.

use serde_json::{Value, json};
use testbed::{Action, FaultProxy, Stack, eventually};

use super::support::*;

const KIND_AND_OBJECTS: &str = r#"
    variable "definition" { type = any }
    variable "buoys" { type = any }
    resource "kubernetes_manifest" "kind" { manifest = var.definition }
    resource "kubernetes_manifest" "each" {
      for_each   = var.buoys
      depends_on = [kubernetes_manifest.kind]
      manifest   = merge(each.value, { metadata = { name = each.key, namespace = var.namespace } })
    }
"#;

#[test]
fn one_apply_changes_a_definition_and_uses_the_change() {
    let mut buoys = Buoys::new();
    let stack = Stack::new(KIND_AND_OBJECTS);
    stack
        .set("definition", buoys.definition.clone())
        .set("buoys", json!({"old": buoys.buoy(json!({"depth": "1"}))}))
        .apply();
    assert_eq!(stack.live(&buoys.reference("old"))["spec"]["depth"], 1);

    for version in buoys.definition["spec"]["versions"].as_array_mut().unwrap() {
        let properties = &mut version["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"];
        properties["range"] = json!({"type": "integer"});
        properties["moored"] = json!({"type": "boolean", "default": true});
    }
    let ranged = buoys.buoy(json!({"range": "5"}));
    stack.set("definition", buoys.definition.clone()).set("buoys", json!({"old": ranged, "new": ranged})).apply();
    for name in ["old", "new"] {
        assert_eq!(stack.live(&buoys.reference(name))["spec"], json!({"range": 5, "moored": true, "flashes": 3}));
    }
    stack.assert_plan_is_empty();
}

#[test]
fn an_object_follows_its_kind_to_a_new_version_and_goes_with_it() {
    let buoys = Buoys::new();
    let stack = Stack::new(EACH);
    buoys.install(&stack);
    let mut manifests = json!({"north": buoys.buoy(json!({"colour": "red", "depth": 1}))});
    stack.set("manifests", manifests.clone()).apply();
    let uid = object(&stack, &address("north"))["metadata"]["uid"].take();

    let definition = format!("crd/buoys.{}", buoys.group);
    let is_served = |version: &str| {
        stack.cluster().api().request("GET", &format!("/apis/{}/{version}", buoys.group), None).body["resources"][0]
            .is_object()
    };
    stack.cluster().api().patch(
        &stack.path(&definition),
        &json!([{"op": "replace", "path": "/spec/versions/0/served", "value": false}]),
    );
    eventually("v1 is no longer served", || !is_served("v1"));
    manifests["north"] =
        json!({"apiVersion": format!("{}/v2", buoys.group), "kind": "Buoy", "spec": {"colour": "red"}});
    stack
        .set("manifests", manifests)
        .apply()
        .assert_says("0 added, 1 changed, 0 destroyed")
        .assert_says("is no longer served");
    let live = stack.live(&buoys.reference("north"));
    assert_eq!((&live["metadata"]["uid"], &live["spec"]), (&uid, &json!({"colour": "red", "flashes": 3})));
    stack.assert_plan_is_empty();

    stack.kubectl(&["delete", &definition]);
    let is_listed = || stack.cluster().api().get("/apis").to_string().contains(&buoys.group);
    eventually("the kind is gone", || !is_served("v2") && !is_listed());
    assert_eq!(stack.plan().action(&address("north")), Action::Create);
}

#[test]
fn an_apply_waits_for_a_kind_that_something_else_installs_and_then_names_it() {
    let buoys = Buoys::new();
    let hcl = r#"
        variable "api_version" {}
        variable "patience" {}
        resource "kubernetes_manifest" "north" {
          manifest = { apiVersion = var.api_version, kind = "Buoy", metadata = { name = "north", namespace = var.namespace } }
          timeouts { create = var.patience }
        }
    "#;
    let stack = Stack::new(hcl);
    let proxy = FaultProxy::start(stack.cluster());
    let api_version = format!("{}/v1", buoys.group);
    stack.env("KUBE_CONFIG_PATH", proxy.kubeconfig()).set("api_version", api_version.as_str());
    stack.set("patience", "1s").apply_fails().assert_says(&format!("does not serve the kind Buoy of {api_version}"));

    proxy.clear();
    let running = stack.set("patience", "2m").spawn(&["apply", "-auto-approve"]);
    let discovery = format!("/apis/{api_version}");
    eventually("the apply looks for the kind", || proxy.requests().iter().any(|request| request.path == discovery));
    buoys.install(&stack);
    running.wait().succeeded();
    assert!(stack.try_live(&buoys.reference("north")).is_some());
}

#[test]
fn a_definition_of_a_mebibyte_settles_and_one_with_taken_names_fails() {
    let mut buoys = Buoys::new();
    let field = |index| (format!("field{index}"), json!({"type": "string", "description": "Some words. ".repeat(85)}));
    let schema = &mut buoys.definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    schema["properties"]["spec"]["properties"] = (0..1000).map(field).collect::<Value>();
    assert!(buoys.definition.to_string().len() > 1 << 20);
    let stack = Stack::new(r#"resource "kubernetes_manifest" "kind" { manifest = jsondecode(file("kind.json")) }"#);
    stack.file("kind.json", buoys.definition.to_string()).apply();
    stack.assert_plan_is_empty();

    let mut clashing = Buoys::new().definition;
    clashing["metadata"]["name"] = format!("floats.{}", buoys.group).into();
    clashing["spec"]["group"] = buoys.group.into();
    clashing["spec"]["names"]["plural"] = "floats".into();
    let other = Stack::new(r#"resource "kubernetes_manifest" "kind" { manifest = jsondecode(file("kind.json")) }"#);
    other.file("kind.json", clashing.to_string()).apply_fails().assert_says("is already in use");
    assert_eq!(other.instance("kubernetes_manifest.kind")["status"], "tainted");
}
