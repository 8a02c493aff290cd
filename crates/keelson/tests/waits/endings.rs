//! Objects that end, or go, while they are awaited.

use serde_json::json;
use testbed::{Fault, FaultProxy, Stack, eventually};

use super::*;

/// Their TTL removes them as soon as they finish.
fn jobs(image: &str) -> String {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "app", "image": "${var.image}"}]});
    let spec = json!({"ttlSecondsAfterFinished": 0, "template": {"spec": pod}});
    format!("{PATIENCE}variable \"image\" {{ default = {image:?} }}\n")
        + &typed("kubernetes_job_v1", "job", "ttl_seconds_after_finished = 0", "")
        + &untyped("job", &json!({"apiVersion": "batch/v1", "kind": "Job", "spec": spec}))
}

#[test]
fn what_goes_or_fails_for_good_ends_the_wait_with_its_cause() {
    let token = json!({
        "apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/service-account-token",
        "metadata": {"annotations": {"kubernetes.io/service-account.name": "later"}},
    });
    let others = r#"
        resource "kubernetes_secret_v1" "token" {
          metadata {
            name        = "typed"
            namespace   = var.namespace
            annotations = { "kubernetes.io/service-account.name" = "later" }
          }
          type = "kubernetes.io/service-account-token"
        }
        resource "kubernetes_manifest" "pod" {
          manifest = {
            apiVersion = "v1", kind = "Pod", metadata = { name = "manifest", namespace = var.namespace }
            spec = { containers = [{ name = "app", image = "app:missing" }] }
          }
          wait {
            condition { type = "Ready" }
          }
        }
    "#;
    let stack = Stack::new(jobs("job:missing") + &untyped("token", &token) + others);
    let (running, api) = (stack.spawn(&["apply", "-auto-approve"]), stack.cluster().api());
    for family in FAMILIES {
        let job = format!("job/{family}");
        eventually("the Job exists", || stack.try_live(&job).is_some());
        api.delete(&stack.path(&job));
    }
    eventually("the Pod is stuck", || {
        stack.try_live("pod/manifest").is_some_and(|pod| pod["status"]["podIP"].is_string())
    });
    api.patch(&format!("{}/status", stack.path("pod/manifest")), &json!({"status": {"phase": "Failed"}}));

    let run = running.wait().failed();
    assert_each_fails(&run, "Job", &FAMILIES, "it was deleted before it completed");
    assert_each_fails(
        &run,
        "Secret",
        &FAMILIES,
        &format!("ServiceAccount \"{}/later\" does not exist", stack.namespace()),
    );
    assert_each_fails(&run, "Pod", &["manifest"], "It failed: it ended as Failed");
}

#[test]
fn a_job_that_finishes_and_goes_between_two_looks_has_completed() {
    let stack = Stack::new(jobs("job:1"));
    let proxy = FaultProxy::start(stack.cluster());
    proxy.rule(|request| if request.is_watch() { Fault::status(403) } else { Fault::Pass });
    stack.env("KUBE_CONFIG_PATH", proxy.kubeconfig()).apply().assert_says("3 added");
}
