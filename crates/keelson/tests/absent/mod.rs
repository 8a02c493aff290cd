//! `kubernetes_absent`.

use serde_json::json;
use testbed::{Action, Fault, FaultProxy, Stack};

const IT: &str = "kubernetes_absent.it";

fn absent(label: &str, api_version: &str, kind: &str, rest: &str) -> String {
    format!(
        "resource \"kubernetes_absent\" {label:?} {{\n api_version = {api_version:?}\n kind = {kind:?}\n \
         metadata {{\n name = {label:?}\n namespace = var.namespace\n }}\n {rest}\n}}\n"
    )
}

/// Gives its uid.
fn make(stack: &Stack, metadata: serde_json::Value) -> String {
    let mut body = json!({"metadata": metadata});
    body["metadata"]["name"] = "it".into();
    stack.cluster().api().create(&stack.path("configmap"), &body)["metadata"]["uid"].as_str().unwrap().to_owned()
}

#[test]
fn an_object_is_deleted_whenever_it_comes_back_and_a_destroy_does_nothing() {
    let missing = absent("missing", "v1", "Secret", "") + &absent("unserved", "nowhere.example.com/v1", "Buoy", "");
    let stack = Stack::new(absent("it", "v1", "ConfigMap", "") + &missing);
    let uid = make(&stack, json!({}));
    stack.apply().assert_says("This plan deletes ConfigMap").assert_says(&uid);
    assert!(stack.try_live("configmap/it").is_none());
    stack.assert_plan_is_empty();

    make(&stack, json!({}));
    let plan = stack.plan();
    assert_eq!(plan.action(IT), Action::Update);
    stack.cluster().api().delete(&stack.path("configmap/it"));
    let later = make(&stack, json!({}));
    stack.apply_plan_fails(&plan).assert_says("is not the object that the plan named");
    assert_eq!(stack.live("configmap/it")["metadata"]["uid"], later);

    stack.apply();
    assert!(stack.try_live("configmap/it").is_none());

    make(&stack, json!({}));
    stack.destroy();
    stack.live("configmap/it");
}

#[test]
fn data_and_kept_objects_are_guarded() {
    let stack = Stack::new(absent("data", "v1", "PersistentVolumeClaim", "") + &absent("it", "v1", "ConfigMap", ""));
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    stack.cluster().api().create(&stack.path("pvc"), &json!({"metadata": {"name": "data"}, "spec": spec}));
    make(&stack, json!({"annotations": {"keelson/keep": "true"}}));
    stack.plan_fails().assert_says("set delete_data = true").assert_says("It has the annotation keelson/keep");

    stack.write(absent("data", "v1", "PersistentVolumeClaim", "delete_data = true"));
    stack
        .file("provider.tf", "provider \"kubernetes\" { protect_data = true }")
        .plan_fails()
        .assert_says("is protected");

    stack.file("provider.tf", "").apply().assert_says("with the data on its volume");
    assert!(stack.try_live("pvc/data").is_none());
}

#[test]
fn a_refused_or_unfinished_delete_fails_and_is_tried_again() {
    let stack = Stack::new(absent("it", "v1", "ConfigMap", "timeouts { create = \"1s\" }"));
    let proxy = FaultProxy::start(stack.cluster());
    stack.env("KUBE_CONFIG_PATH", proxy.kubeconfig());
    make(&stack, json!({"finalizers": ["example.com/hold"]}));
    proxy.rule(|request| if request.is_write() { Fault::status(403) } else { Fault::Pass });
    stack.apply_fails().assert_says("Could not delete");

    proxy.pass_everything();
    stack.apply_fails().assert_says("example.com/hold");

    stack.cluster().api().patch(&stack.path("configmap/it"), &json!({"metadata": {"finalizers": null}}));
    stack.apply();
    stack.assert_plan_is_empty();
}

#[test]
fn an_object_that_another_resource_manages_is_refused() {
    let managed = "resource \"kubernetes_config_map_v1\" \"it\" {\n metadata {\n name = \"it\"\n namespace = var.namespace\n }\n}\n";
    Stack::new(absent("it", "v1", "ConfigMap", "") + managed)
        .plan_fails()
        .assert_says("both managed and declared absent");
}

#[test]
fn an_object_that_owns_a_claim_through_another_holds_data() {
    let stack = Stack::new(absent("it", "v1", "ConfigMap", ""));
    let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "it", "uid": make(&stack, json!({}))});
    let middle = json!({"metadata": {"name": "middle", "ownerReferences": [owner]}});
    let uid = stack.cluster().api().create(&stack.path("configmap"), &middle)["metadata"]["uid"].take();
    let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "middle", "uid": uid});
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let metadata = json!({"name": "data", "ownerReferences": [owner], "annotations": {"keelson/keep": "true"}});
    stack.cluster().api().create(&stack.path("pvc"), &json!({"metadata": metadata, "spec": spec}));

    stack.plan_fails().assert_says("the data that it owns").assert_says("delete_data = true");
    stack.write(absent("it", "v1", "ConfigMap", "delete_data = true")).plan_fails().assert_says("keelson/keep");
}
