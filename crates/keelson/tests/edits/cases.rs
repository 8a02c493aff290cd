//! The configurations in `cases/edits`, each applied after the one before.

use std::fs;
use std::path::Path;

use serde_json::json;
use testbed::{Stack, eventually};

use crate::manifest::support::{container, patch_as};

fn read(file: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/edits").join(file)).unwrap()
}

fn step<'a>(stack: &'a Stack, case: &str, number: u8) -> &'a Stack {
    stack.write(read(&format!("{case}.{number}.tf")))
}

fn applied(case: &str) -> Stack {
    let stack = Stack::new("");
    step(&stack, case, 1).apply();
    stack
}

fn prepared(case: &str) -> Stack {
    let stack = Stack::new(read(&format!("{case}.1.tf")));
    stack.kubectl_apply(read(&format!("{case}.yaml")));
    stack
}

#[test]
fn the_target_of_a_renumbered_port_follows_it() {
    let stack = applied("renumbered-port");
    step(&stack, "renumbered-port", 2).apply().assert_says("0 added, 1 changed");
    assert_eq!(stack.live("service/berth")["spec"]["ports"][0]["targetPort"], 8080);
    stack.assert_plan_is_empty();
}

#[test]
fn a_service_that_is_no_longer_headless_gets_an_address() {
    let stack = applied("no-longer-headless");
    step(&stack, "no-longer-headless", 2).apply();
    let address = stack.live("service/reef")["spec"]["clusterIP"].take();
    assert!(address.as_str().unwrap().parse::<std::net::IpAddr>().is_ok(), "{address}");
    stack.assert_plan_is_empty();
}

#[test]
fn a_null_in_free_form_values_is_stored() {
    let stack = prepared("null-in-values");
    stack.apply();
    let chart = stack.cluster().api().get("/apis/port.example.org/v1/charts/tug");
    assert_eq!(chart["spec"]["values"], json!({"limits": {"cpu": null, "memory": "1Gi"}}));
    stack.assert_plan_is_empty();
}

#[test]
fn a_volume_that_gets_a_source_has_that_alone() {
    let stack = applied("volume-gets-a-source");
    step(&stack, "volume-gets-a-source", 2).apply();
    assert_eq!(
        stack.live("deployment/bilge")["spec"]["template"]["spec"]["volumes"],
        json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}])
    );
    stack.assert_plan_is_empty();
}

#[test]
fn a_failed_rollout_fails_again() {
    let stack = applied("failed-rollout");
    for _ in 0..2 {
        step(&stack, "failed-rollout", 2).apply_fails().assert_says("did not become ready");
    }
}

#[test]
fn a_rollback_does_not_fail_on_the_deadline_of_what_it_takes_back() {
    let stack = applied("rolled-back");
    step(&stack, "rolled-back", 2).apply_fails().assert_says("ProgressDeadlineExceeded");
    step(&stack, "rolled-back", 3).apply();
    assert_eq!(container(&stack.live("deployment/barge"))["image"], "app:1");
}

#[test]
fn an_imported_variable_trades_its_value_for_a_source() {
    let stack = prepared("imported-then-edited");
    stack.import("kubernetes_manifest.it", "apiVersion=apps/v1,kind=Deployment,namespace=default,name=dinghy");
    stack.apply();
    step(&stack, "imported-then-edited", 2).apply();
    assert_eq!(
        container(&stack.live("deployment/dinghy"))["env"],
        json!([{"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "keys", "key": "key"}}}])
    );
    stack.assert_plan_is_empty();
}

#[test]
fn an_injected_ca_outlives_an_edit_beside_its_placeholder() {
    let (stack, hooks) = (applied("placeholder-ca"), "validatingwebhookconfiguration/customs");
    let injection = json!([{"op": "replace", "path": "/webhooks/0/clientConfig/caBundle", "value": "cmVhbA=="}]);
    patch_as(&stack, "cainjector", hooks, injection);
    step(&stack, "placeholder-ca", 2).apply();
    let hook = stack.live(hooks)["webhooks"][0].take();
    assert_eq!(json!([hook["timeoutSeconds"], hook["clientConfig"]["caBundle"]]), json!([6, "cmVhbA=="]));
    stack.assert_plan_is_empty();
}

#[test]
fn an_autoscaler_does_not_hold_back_a_new_image() {
    let stack = applied("scaled-bundle");
    eventually("it is scaled up", || stack.live("deployment/derrick")["spec"]["replicas"] == 2);
    step(&stack, "scaled-bundle", 2).apply();
    let live = stack.live("deployment/derrick");
    assert_eq!(json!([container(&live)["image"], live["spec"]["replicas"]]), json!(["app:2", 2]));
    stack.assert_plan_is_empty();
}

#[test]
fn an_object_moves_to_a_version_with_a_new_field() {
    let stack = prepared("newer-version");
    stack.apply();
    step(&stack, "newer-version", 2).apply().assert_says("0 added, 1 changed");
    let sluice = stack.cluster().api().get("/apis/port.example.org/v1/sluices/east");
    assert_eq!(sluice["spec"], json!({"gates": 2, "keeper": "new"}));
    stack.assert_plan_is_empty();
}
