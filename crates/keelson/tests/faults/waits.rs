//! Waits that are cut, time out or are interrupted.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;
use testbed::{Fault, HOLD, eventually};

use super::*;

fn watches(proxy: &FaultProxy, name: &str) -> usize {
    proxy.requests().iter().filter(|request| request.is_watch() && request.path.contains(name)).count()
}

#[test]
fn a_wait_outlasts_cut_and_expired_watches() {
    let (stack, proxy) = proxied(DEPLOYMENTS);
    let count = AtomicUsize::new(0);
    proxy.rule(move |request| match request.is_watch().then(|| count.fetch_add(1, Ordering::Relaxed) % 3) {
        Some(0) => Fault::ExpireWatch,
        Some(_) => Fault::CutAfter(Duration::from_millis(100)),
        None => Fault::Pass,
    });
    let mut apply = stack.set("annotations", json!({HOLD: ""})).spawn(&["apply", "-auto-approve"]);

    eventually("each wait has resumed a few times", || BOTH.iter().all(|name| watches(&proxy, name) > 3));
    assert!(apply.is_running(), "{}", apply.text_so_far());
    assert!(!apply.text_so_far().contains("Creation complete"), "{}", apply.text_so_far());
    stack.kubectl(&["annotate", "pods", "--all", &format!("{HOLD}-")]);

    apply.wait().succeeded();
    assert_eq!(both(&stack, "deployment").map(|live| live["status"]["availableReplicas"].clone()), [1, 1]);
}

#[test]
fn an_interrupted_wait_returns_with_the_object_in_state() {
    let (stack, proxy) = proxied(DEPLOYMENTS);
    // The driver gives up long before this limit, so only the interrupt can end the run.
    let apply = stack.set("limit", "10h").set("annotations", json!({HOLD: ""})).spawn(&["apply", "-auto-approve"]);
    eventually("both waits have begun", || BOTH.iter().all(|name| watches(&proxy, name) > 0));

    apply.interrupt();

    apply.wait().failed().assert_says("The wait was interrupted");
    assert_both_in_state(&stack);
}

#[test]
fn an_update_is_recorded_even_if_its_wait_times_out() {
    let stack = Stack::new(DEPLOYMENTS);
    stack.apply();

    let run = stack.set("limit", "4s").set("image", "app:missing").apply_fails();

    run.assert_says("Pod typed-").assert_says("Pod manifest-").assert_says("ImagePullBackOff");
    // All that is left to do is to wait again.
    let plan = stack.plan_with(&["-refresh=false"]);
    assert_eq!(plan.changed_paths("kubernetes_deployment_v1.it"), ["metadata.0.resource_version"]);
    assert_eq!(plan.changed_paths("kubernetes_manifest.it"), ["object.metadata.resourceVersion"]);
}

#[test]
fn four_verbs_on_the_kind_itself_are_enough_even_for_waits() {
    let stack = Stack::new(DEPLOYMENTS);
    stack.kubectl(&["create", "role", "least", "--resource=deployments", "--verb=get,create,patch,delete"]);
    stack.kubectl(&["create", "rolebinding", "least", "--role=least", "--user=user"]);
    stack.env("KUBE_CONFIG_PATH", stack.cluster().user_kubeconfig());

    stack.apply();
    stack.set("image", "app:2").apply();
    assert_eq!(both(&stack, "deployment").map(|live| live["status"]["observedGeneration"].clone()), [2, 2]);
    stack.destroy();

    assert_eq!(BOTH.map(|name| stack.try_live(&format!("deployment/{name}"))), [None, None]);
}
