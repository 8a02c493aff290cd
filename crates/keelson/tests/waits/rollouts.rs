//! Rollouts that fail, are tried again and are taken back.

use serde_json::{Value, json};
use testbed::{Cluster, Fault, FaultProxy, Kubernetes, Stack, eventually};

use super::*;

const IMAGE: &str = "variable \"image\" { default = \"app:1\" }\n";

fn workload(kind: &str) -> Value {
    json!({"apiVersion": "apps/v1", "kind": kind, "spec": {
        "selector": {"matchLabels": {"app": "NAME"}},
        "template": {"metadata": {"labels": {"app": "NAME"}}, "spec": {"containers": [{"name": "app", "image": "${var.image}"}]}},
    }})
}

fn selector(app: &str) -> String {
    format!("selector {{ match_labels = {{ app = {app:?} }} }}\n")
}

fn deployments() -> String {
    let mut object = workload("Deployment");
    object["spec"]["progressDeadlineSeconds"] = "${var.deadline}".into();
    let spec = selector("web") + "progress_deadline_seconds = var.deadline";
    let variables = format!("{PATIENCE}{IMAGE}variable \"deadline\" {{ default = 600 }}\n");
    variables + &typed("kubernetes_deployment_v1", "web", &spec, "") + &untyped("web", &object)
}

#[test]
fn a_failed_rollout_fails_again_until_it_is_ready_and_says_why_meanwhile() {
    let stack = Stack::new(deployments() + &typed("kubernetes_stateful_set_v1", "db", &selector("db"), ""));
    let proxy = FaultProxy::start(stack.cluster());
    stack.env("KUBE_CONFIG_PATH", proxy.kubeconfig()).env("TF_LOG_PROVIDER", "info").apply();

    proxy.rule(|request| if request.path.contains("/pods") { Fault::status(403) } else { Fault::Pass });
    let run = stack.set("image", "app:missing").set("patience", "1s").apply_fails();
    assert_each_fails(&run, "Deployment", &FAMILIES, "lack the right to list pods");

    let pods = || stack.cluster().api().list(&stack.path("pods"));
    let stuck = || pods().into_iter().filter(|pod| pod["status"].to_string().contains("ImagePullBackOff"));
    eventually("each rollout is stuck", || stuck().count() == 4);
    proxy.rule(|_| Fault::Pass);
    proxy.clear();
    let run = stack.set("patience", "4s").apply_fails();
    assert_each_fails(&run, "Deployment", &FAMILIES, "ImagePullBackOff");
    for family in FAMILIES {
        let prefix = format!("Waiting for Deployment \"{}/{family}\"", stack.namespace());
        let lines = || run.log.lines().filter(|line| line.contains("[INFO]") && line.contains(&prefix));
        assert_eq!(lines().filter(|line| line.contains("ImagePullBackOff")).count(), 1, "{}", run.log);
        assert_eq!(lines().filter(|line| line.contains("old pods still running")).count(), 1, "{}", run.log);
    }

    // Nothing at all has changed for this one.
    let run = stack.apply_fails();
    assert_each_fails(&run, "Deployment", &FAMILIES, "Timed out");
    assert_each_fails(&run, "StatefulSet", &["typed"], "Timed out");
    assert!(proxy.writes().is_empty(), "waiting again needs no write");

    for pod in stuck() {
        let path = stack.path(&format!("pod/{}", pod["metadata"]["name"].as_str().unwrap()));
        stack
            .cluster()
            .api()
            .patch(&path, &json!([{"op": "replace", "path": "/spec/containers/0/image", "value": "app:2"}]));
    }
    for reference in ["deployment/typed", "deployment/manifest", "deployment/bundle", "statefulset/typed"] {
        eventually("it has rolled out", || {
            keelson::catalog::readiness::any_kind(&stack.live(reference)) == keelson::catalog::readiness::Verdict::Ready
        });
    }
    stack.assert_plan_is_empty();
}

#[test]
fn a_dead_end_fails_at_once_and_does_not_fail_the_next_rollout() {
    let stack = Stack::new(deployments());
    stack.apply();

    let run = stack.set("image", "app:invalid").apply_fails();
    assert_each_fails(&run, "Deployment", &FAMILIES, "It failed: \"app:invalid\" is not the name of an image");

    let run = stack.set("image", "app:missing").set("deadline", 2).apply_fails();
    assert_each_fails(&run, "Deployment", &FAMILIES, "It failed: ProgressDeadlineExceeded");

    stack.set("image", "app:1").set("deadline", 600).apply();
    stack.assert_plan_is_empty();
}

#[test]
fn an_unready_node_does_not_block_a_daemon_set_but_a_bad_image_does() {
    let cluster = Cluster::start(Kubernetes::Current);
    let status = json!({"conditions": [{"type": "Ready", "status": "Unknown"}]});
    cluster.api().create("/api/v1/nodes", &json!({"metadata": {"name": "lost"}, "status": status}));
    let mut object = workload("DaemonSet");
    object["spec"]["template"]["spec"]["tolerations"] = json!([{"operator": "Exists"}]);
    object["spec"]["updateStrategy"] = json!({"rollingUpdate": {"maxUnavailable": "${var.allowance}"}});
    let spec = selector("agent") + "strategy {\n rolling_update { max_unavailable = var.allowance }\n}";
    let agent = typed("kubernetes_daemon_set_v1", "agent", &spec, "toleration { operator = \"Exists\" }");
    let stack = Stack::on(&cluster, format!("{PATIENCE}{IMAGE}{agent}{}", untyped("agent", &object)));
    stack.file("allowance.tf", "variable \"allowance\" { default = 1 }");

    stack.apply().assert_says("which are not ready themselves: lost");
    for family in FAMILIES {
        let status = stack.live(&format!("daemonset/{family}"))["status"].take();
        assert_eq!([&status["desiredNumberScheduled"], &status["numberAvailable"]], [2, 1]);
    }

    stack.set("image", "app:2").apply().assert_says("Kubernetes has halted the rollout");

    let run = stack.set("allowance", 2).set("image", "app:missing").set("patience", "5s").apply_fails();
    assert_each_fails(&run, "DaemonSet", &FAMILIES, "Timed out");
}
