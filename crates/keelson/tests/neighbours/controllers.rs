//! Configured fields that another manager has changed.

use serde_json::{Value, json};
use testbed::Stack;

use super::*;
use crate::manifest::support::{config_map, container, container_mut, deployment, patch_as};

const HOOKS: &str = "validatingwebhookconfiguration";

fn each(stack: &Stack, kind: &str, manager: &str, patch: Value) {
    copies(stack, kind).iter().for_each(|reference| patch_as(stack, manager, reference, patch.clone()));
}

#[track_caller]
fn assert_each(stack: &Stack, kind: &str, pointer: &str, expected: Value) {
    for reference in copies(stack, kind) {
        assert_eq!(stack.live(&reference).pointer(pointer), Some(&expected), "{pointer} of {reference}");
    }
}

#[test]
fn an_edit_goes_around_what_controllers_changed_and_takes_it_only_by_force() {
    let term = |key: &str| json!({"key": key, "operator": "Exists"});
    let mut objects = json!({
        "app": deployment(json!({})),
        "hooks": {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "webhooks": [{
            "name": "check.example.org", "admissionReviewVersions": ["v1"], "sideEffects": "None", "timeoutSeconds": 5,
            "clientConfig": {"service": {"name": "check", "namespace": "default"}, "caBundle": "Cg=="},
            "namespaceSelector": {"matchExpressions": [term("ours")]},
        }]},
    });
    objects["app"]["spec"]["minReadySeconds"] = 1.into();
    let stack = Stack::new(BOTH);
    stack.set("objects", objects.clone()).apply();

    let set = |path: &str, value: Value| json!([{"op": "add", "path": path, "value": value}]);
    each(&stack, HOOKS, "cainjector", set("/webhooks/0/clientConfig/caBundle", "cmVhbA==".into()));
    let aks = json!({"key": "kubernetes.azure.com/managedby", "operator": "NotIn", "values": ["aks"]});
    each(&stack, HOOKS, "admissionsenforcer", set("/webhooks/0/namespaceSelector/matchExpressions/-", aks.clone()));
    let run = stack.assert_plan_is_empty();
    run.assert_says("webhooks[0].clientConfig.caBundle is managed by \"cainjector\"");
    run.assert_says("ignore_fields").assert_says("force_conflicts = true");

    each(&stack, "deployment", "kubectl-edit", json!({"spec": {"minReadySeconds": 9}}));
    objects["hooks"]["webhooks"][0]["timeoutSeconds"] = 6.into();
    container_mut(&mut objects["app"])["image"] = "app:2".into();
    let plan = stack.set("objects", objects.clone()).plan();
    for reference in copies(&stack, "deployment") {
        let scale = format!("{}/scale?fieldManager=autoscaler", stack.path(&reference));
        stack.cluster().api().patch(&scale, &json!({"spec": {"replicas": 1}}));
    }
    stack.apply_plan(&plan).assert_says("spec.replicas is managed by \"autoscaler\"").assert_does_not_say("became");
    assert_each(&stack, "deployment", "/spec/template/spec/containers/0/image", "app:2".into());
    assert_each(&stack, "deployment", "/spec/replicas", 1.into());
    assert_each(&stack, "deployment", "/spec/minReadySeconds", 1.into());
    assert_each(&stack, HOOKS, "/webhooks/0/timeoutSeconds", 6.into());
    assert_each(&stack, HOOKS, "/webhooks/0/clientConfig/caBundle", "cmVhbA==".into());
    assert_each(&stack, HOOKS, "/webhooks/0/namespaceSelector/matchExpressions/1", aks);
    stack.assert_plan_is_empty();

    objects["app"]["spec"]["replicas"] = 2.into();
    let run = stack.set("objects", objects).apply_fails();
    assert_eq!(run.text.matches("Error: Another field manager owns fields of Deployment").count(), 2, "{}", run.text);
    assert_each(&stack, "deployment", "/spec/replicas", 1.into());

    stack.set("force", true).apply();
    assert_each(&stack, "deployment", "/spec/replicas", 2.into());
    assert_each(&stack, HOOKS, "/webhooks/0/clientConfig/caBundle", "Cg==".into());
    assert_each(&stack, HOOKS, "/webhooks/0/namespaceSelector/matchExpressions", json!([term("ours")]));
    stack.assert_plan_is_empty().assert_does_not_say("Warning");
}

#[test]
fn a_patch_settles_even_against_force_and_ignored_fields_are_left_to_anyone() {
    let patches = r#"
        resource "kubernetes_patch" "each" {
          for_each    = toset(["manifest", "bundle"])
          depends_on  = [kubernetes_manifest.each, kubernetes_bundle.all]
          api_version = "v1"
          kind        = "ConfigMap"
          metadata {
            name      = "${each.key}-${var.namespace}"
            namespace = var.namespace
          }
          patch = { data = { mode = "patched" } }
          force = true
        }
    "#;
    let mut objects = json!({"text": config_map(json!({"mode": "shipped", "token": "first", "note": "1"}))});
    let stack = Stack::new(BOTH);
    stack.file("patches.tf", patches).set("force", true).set("ignored", json!(["data.token"]));
    stack.set("objects", objects.clone()).apply();
    each(&stack, "configmap", "kubectl-edit", json!({"data": {"token": "rotated"}}));
    stack.assert_plan_is_empty().assert_does_not_say("Warning");

    objects["text"]["data"]["note"] = "2".into();
    stack.set("objects", objects).apply().assert_says("2 changed");
    assert_each(&stack, "configmap", "/data", json!({"mode": "patched", "token": "rotated", "note": "2"}));

    stack.set("ignored", Value::Null).apply();
    assert_each(&stack, "configmap", "/data", json!({"mode": "patched", "token": "first", "note": "2"}));
}

#[test]
fn an_ignored_field_follows_its_item_and_is_sent_when_it_is_edited() {
    let hcl = r#"
        variable "object" { type = any }
        variable "ignored" { default = ["spec.template.spec.containers[*].env[B].value"] }
        resource "kubernetes_bundle" "it" {
          yaml          = yamlencode(merge(var.object, { metadata = { name = "app" } }))
          namespace     = var.namespace
          ignore_fields = var.ignored
        }
    "#;
    let variable = |name: &str, value: &str| json!({"name": name, "value": value});
    let stack = Stack::new(hcl);
    let apply = |env: Value| {
        stack.set("object", deployment(json!({"env": env}))).apply();
        container(&stack.live("deployment/app"))["env"].clone()
    };
    apply(json!([variable("B", "1")]));
    stack.kubectl(&["set", "env", "deployment/app", "B=theirs"]);
    assert_eq!(
        apply(json!([variable("A", "0"), variable("B", "1")])),
        json!([variable("A", "0"), variable("B", "theirs")])
    );
    assert_eq!(apply(json!([variable("B", "2")])), json!([variable("B", "2")]));

    stack.set("ignored", json!(["spec[a"])).plan_fails().assert_says("a bracket is not closed");
}

#[test]
fn a_change_by_an_unknown_writer_is_drift_and_the_plan_says_how_to_leave_it() {
    const IMAGE: &str = "spec.template.spec.containers[0].image";
    let stack = Stack::new(BOTH);
    stack.set("objects", json!({"app": deployment(json!({}))})).apply();
    let edit = || {
        for reference in copies(&stack, "deployment") {
            stack.kubectl(&["set", "image", &reference, "app=app:9", "--field-manager=k9s"]);
        }
    };

    edit();
    let run = stack.apply();
    run.assert_says("2 changed").assert_says(&format!("{IMAGE} was changed by \"k9s\""));
    run.assert_says(&format!("computed_fields = [\"{IMAGE}\"]")).assert_says(&format!("ignore_fields = [\"{IMAGE}\"]"));
    assert_each(&stack, "deployment", "/spec/template/spec/containers/0/image", "app:1".into());
    stack.assert_plan_is_empty().assert_does_not_say("Warning");

    edit();
    stack.set("ignored", json!([IMAGE])).apply();
    assert_each(&stack, "deployment", "/spec/template/spec/containers/0/image", "app:9".into());
    stack.assert_plan_is_empty().assert_does_not_say("Warning");
}

#[test]
fn an_equal_quantity_from_an_operator_is_no_change() {
    // The case's group is not one of this test's own.
    let group = format!("{}.example.com", testbed::unique_name("port"));
    let case = |text: &str| text.replace("port.example.org", &group);
    let stack = Stack::new(case(include_str!("../cases/guesses/equal-quantity.tf")));
    stack.kubectl_create(case(include_str!("../cases/guesses/equal-quantity.yaml")));
    stack.apply();
    let patch = json!([{"op": "replace", "path": "/spec/containers/0/resources/limits/memory", "value": "2Gi"}]);
    stack.cluster().api().patch(&format!("/apis/{group}/v1/buoys/west?fieldManager=buoy-operator"), &patch);

    stack.assert_plan_is_empty().assert_does_not_say("Warning");
}

#[test]
fn a_list_item_that_was_renumbered_or_moved_is_put_back() {
    let mut objects = json!({
        "app": deployment(json!({})),
        "service": {"apiVersion": "v1", "kind": "Service", "spec": {"ports": [{"port": 4}]}},
    });
    let env = json!([{"name": "A", "value": "1"}, {"name": "B", "value": "$(A)"}]);
    container_mut(&mut objects["app"])["env"] = env.clone();
    container_mut(&mut objects["app"])["ports"] = json!([{"containerPort": 4}]);
    let stack = Stack::new(BOTH);
    stack.set("objects", objects).apply();
    let at = |rest: &str| format!("/spec/template/spec/containers/0/{rest}");

    each(&stack, "deployment", "k9s", json!([{"op": "move", "from": at("env/0"), "path": at("env/1")}]));
    stack.apply().assert_says("2 changed").assert_says("(order of a list)");
    assert_each(&stack, "deployment", &at("env"), env);

    // The server would accept our container port beside theirs, and refuse two Service ports that have no names.
    each(&stack, "deployment", "k9s", json!([{"op": "replace", "path": at("ports/0/containerPort"), "value": 5}]));
    each(&stack, "service", "k9s", json!([{"op": "replace", "path": "/spec/ports/0/port", "value": 5}]));
    stack.apply();
    assert_each(&stack, "deployment", &at("ports"), json!([{"containerPort": 4, "protocol": "TCP"}]));
    assert_each(&stack, "service", "/spec/ports", json!([{"port": 4, "protocol": "TCP", "targetPort": 4}]));
    stack.assert_plan_is_empty();
}

#[test]
fn a_hand_edit_after_a_refused_write_is_in_the_next_plan() {
    let objects = |key: &str| {
        let of = |kind: &str, member: &str| json!({"apiVersion": "v1", "kind": kind, member: {"fixed": "ours", "same": "ours", key: "1"}});
        json!({"map": of("ConfigMap", "data"), "secret": of("Secret", "stringData")})
    };
    let stack = Stack::new(BOTH);
    stack.set("objects", objects("a")).apply();
    stack.env("KUBE_DRY_RUN", "off").set("objects", objects("not a key")).apply_fails();
    each(&stack, "configmap", "kubectl-edit", json!({"data": {"fixed": "theirs"}}));
    each(&stack, "secret", "kubectl-edit", json!({"stringData": {"fixed": "theirs"}}));

    let plan = stack.set("objects", objects("b")).plan();
    let change = plan.change("kubernetes_bundle.all");
    for key in ["ConfigMap", "Secret"].map(|kind| format!("core/{kind}/{0}/bundle-{0}", stack.namespace())) {
        let is_shown = |path: &str| change["before"]["objects"][&key][path] != change["after"]["objects"][&key][path];
        assert_eq!(["data.fixed", "data.same"].map(is_shown), [true, false], "{key}");
    }
    stack.apply_plan(&plan);
    assert_each(&stack, "configmap", "/data", json!({"fixed": "ours", "same": "ours", "b": "1"}));
    stack.assert_plan_is_empty();
}
