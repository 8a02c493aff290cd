//! The order of writes and of deletes.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;
use testbed::{Fault, eventually};

use super::*;

fn in_own_namespace(case: &str) -> String {
    case.replace(", namespace: default", "").replace("  YAML\n", "  YAML\n  namespace = var.namespace\n")
}

#[test]
fn settings_are_written_before_the_workloads_that_read_them() {
    let stack = Stack::new(in_own_namespace(include_str!("../cases/harm/settings-first.1.tf")));
    stack.apply();
    let proxy = stack.proxy();
    let image = || stack.live("deployment/rudder")["spec"]["template"]["spec"]["containers"][0]["image"].take();
    stack.write(in_own_namespace(include_str!("../cases/harm/settings-first.2.tf")));

    proxy.rule(|it| if it.is_write() && it.path.contains("/configmaps/") { Fault::status(403) } else { Fault::Pass });
    stack.apply_fails();
    assert_eq!(image(), "app:1");

    proxy.pass_everything().clear().once(|it| it.is_write() && it.path.contains("/configmaps/"), Fault::status(503));
    stack.apply();
    let is_settings: Vec<bool> = proxy.writes().iter().map(|write| write.path.contains("/configmaps/")).collect();
    assert!(is_settings.starts_with(&[true, true, false]), "{is_settings:?}");
    assert_eq!(image(), "app:2");
}

#[test]
fn a_gateway_class_is_deleted_while_its_operator_runs() {
    let stack = Stack::new(in_own_namespace(include_str!("../cases/harm/gateway-finalizer.1.tf")));
    stack.apply();

    let destroy = stack.spawn(&["destroy", "-auto-approve"]);
    eventually("the class is going", || stack.live("gatewayclass/public")["metadata"]["deletionTimestamp"].is_string());
    uid(&stack, "deployment/gatekeeper");
    stack.cluster().api().patch(&stack.path("gatewayclass/public"), &json!({"metadata": {"finalizers": null}}));

    destroy.wait().succeeded();
    assert!(stack.try_live("deployment/gatekeeper").is_none());
}

/// Kills the CLI and the provider once the server has made `configmap/new`.
fn apply_and_die(stack: &Stack) {
    let (proxy, has_sent) = (stack.proxy(), AtomicBool::new(false));
    proxy.rule(move |request| match request.path.contains("/configmaps/new") {
        true if has_sent.load(Ordering::SeqCst) => Fault::NeverAnswer,
        true if request.is_write() && !has_sent.swap(true, Ordering::SeqCst) => Fault::LoseReply,
        _ => Fault::Pass,
    });
    let running = stack.spawn(&["apply", "-auto-approve", "-lock=false"]);
    eventually("the object is made", || stack.try_live("configmap/new").is_some());
    drop(running);
    stack.env("KUBE_CONFIG_PATH", stack.cluster().kubeconfig());
}

#[test]
fn a_bundle_that_was_killed_in_an_update_knows_its_objects() {
    let stack = bundle("", &[&config_map("a", "low")]);
    stack.apply();
    apply_and_die(install(&stack, &[&config_map("a", "low"), &config_map("new", "low")]));
    let before = uid(&stack, "configmap/new");

    stack.apply();

    assert_eq!(uid(&stack, "configmap/new"), before);
    stack.assert_plan_is_empty();
    stack.destroy();
    assert!(stack.try_live("configmap/new").is_none());
}

#[test]
fn after_a_killed_create_the_error_names_that_cause() {
    let stack = bundle("", &[&config_map("new", "low")]);
    apply_and_die(&stack);
    stack.apply_fails().assert_says("whose first apply was killed");
}
