//! Cases from public bug reports.

use std::io::ErrorKind;
use std::net::TcpListener;

use serde_json::{Value, json};
use testbed::{Action, Stack, Webhook};

use super::{uid, update};

fn container(deployment: &Value) -> &Value {
    &deployment["spec"]["template"]["spec"]["containers"][0]
}

#[test]
fn a_changed_job_ttl_reaches_the_cluster() {
    let stack = Stack::new(include_str!("../cases/reports/job-ttl.tf"));
    stack.apply();
    let before = stack.live("job/sweep");

    update(stack.set("keep", 86400), "kubernetes_job_v1.sweep", &["spec.0.ttl_seconds_after_finished"]);

    let after = stack.live("job/sweep");
    assert_eq!(after["spec"]["ttlSecondsAfterFinished"], 86400);
    assert_eq!(uid(&after), uid(&before));
}

#[test]
fn a_disruption_budget_changes_in_place() {
    let stack = Stack::new(include_str!("../cases/reports/budget.tf"));
    stack.apply();
    let before = stack.live("poddisruptionbudget/quorum");

    update(stack.set("floor", "60%"), "kubernetes_pod_disruption_budget_v1.quorum", &["spec.0.min_available"]);

    let after = stack.live("poddisruptionbudget/quorum");
    assert_eq!(after["spec"]["minAvailable"], "60%");
    assert_eq!(uid(&after), uid(&before));
}

#[test]
fn a_new_selector_replaces_a_daemon_set() {
    let stack = Stack::new(include_str!("../cases/reports/daemon-selector.tf"));
    stack.apply();

    let plan = stack.set("role", "meter").plan();
    assert_eq!(plan.replace_paths("kubernetes_daemon_set_v1.gauge"), ["spec.0.selector.0.match_labels"]);
    stack.apply_plan(&plan);

    assert_eq!(stack.live("daemonset/gauge")["spec"]["selector"]["matchLabels"]["role"], "meter");
    stack.assert_plan_is_empty();
}

#[test]
fn removed_limits_are_removed() {
    let stack = Stack::new(include_str!("../cases/reports/removed-limits.tf"));
    stack.apply();
    assert_eq!(container(&stack.live("deployment/loom"))["resources"]["limits"]["cpu"], "300m");

    let plan = stack.set("capped", false).plan();
    assert_eq!(plan.action("kubernetes_deployment_v1.loom"), Action::Update);
    stack.apply_plan(&plan);

    assert_eq!(container(&stack.live("deployment/loom"))["resources"], json!({}));
    stack.assert_plan_is_empty();
}

#[test]
fn unversioned_types_move_to_versioned_ones() {
    let stack = Stack::new(include_str!("../cases/reports/moved-before.tf"));
    // The CLI folds the warnings into one, except in JSON.
    stack.apply().assert_says("similar warning");
    let warnings = stack.run(&["validate", "-json"]).succeeded();
    warnings.assert_says("from = kubernetes_secret.NAME").assert_says("to   = kubernetes_secret_v1.NAME");
    let live = || ["namespace/orchard", "secret/gate"].map(|object| stack.cluster().live("orchard", object));
    let before = live();

    let plan = stack.write(include_str!("../cases/reports/moved-after.tf")).plan();
    let moved = ["kubernetes_namespace_v1.orchard", "kubernetes_secret_v1.gate"];
    assert_eq!(moved.map(|address| plan.action(address)), [Action::NoOp, Action::NoOp]);
    stack.apply_plan(&plan);

    assert_eq!(live(), before);
    assert_eq!(stack.addresses(), moved);
}

#[test]
fn imports_change_nothing() {
    let stack = Stack::new(include_str!("../cases/reports/imported.tf"));
    stack.kubectl_create(include_str!("../cases/reports/imported.yaml"));
    let live = || ["service/kiosk", "serviceaccount/kiosk"].map(|object| stack.live(object));
    let (before, config_map) = (live(), stack.live("configmap/kiosk"));

    let plan = stack.plan();
    assert_eq!(plan.action("kubernetes_service_v1.kiosk"), Action::NoOp, "{}", plan.text);
    assert_eq!(plan.action("kubernetes_service_account_v1.kiosk"), Action::NoOp, "{}", plan.text);
    assert_ne!(plan.action("kubernetes_manifest.kiosk"), Action::Replace);
    stack.apply_plan(&plan);

    assert_eq!(live(), before);
    let after = stack.live("configmap/kiosk");
    assert_eq!((uid(&after), &after["data"]), (uid(&config_map), &config_map["data"]));
    stack.assert_plan_is_empty();
}

#[test]
fn edits_that_server_side_apply_refuses_go_through() {
    let stack = Stack::new(include_str!("../cases/reports/ordinary-edits.tf"));
    stack.apply();
    let before = stack.live("deployment/press");

    stack.set("port", 7001).apply();
    stack.set("recreate", true).apply();

    let after = stack.live("deployment/press");
    assert_eq!(
        container(&after)["env"],
        json!([{"name": "PLUGINS", "value": "/base"}, {"name": "PLUGINS", "value": "$(PLUGINS):/extra"}])
    );
    assert_eq!(container(&after)["ports"], json!([{"name": "web", "containerPort": 7001, "protocol": "TCP"}]));
    assert_eq!(after["spec"]["strategy"], json!({"type": "Recreate"}));
    assert_eq!(uid(&after), uid(&before));
    stack.assert_plan_is_empty();

    stack.set("recreate", false).apply();
    assert_eq!(stack.live("deployment/press")["spec"]["strategy"], before["spec"]["strategy"]);
}

#[test]
fn a_stuck_rollout_says_why_and_recovers() {
    let stack = Stack::new(include_str!("../cases/reports/stuck-rollout.tf"));
    stack.apply_fails().assert_says("ImagePullBackOff").assert_says("timeouts.create");
    assert_eq!(stack.addresses(), ["kubernetes_deployment_v1.crane"]);

    // The case's limit of five seconds is for the failure, and too short to count on for a success on a busy machine.
    stack.write(include_str!("../cases/reports/stuck-rollout.tf").replace("5s", "5m")).set("image", "crane:1").apply();

    assert_eq!(container(&stack.live("deployment/crane"))["image"], "crane:1");
    stack.assert_plan_is_empty();
}

#[test]
fn what_a_webhook_changes_is_not_drift_but_a_hand_edit_is() {
    let hcl = include_str!("../cases/reports/webhook-sizes.tf");
    let stack = Stack::new(hcl.replacen("name = \"kiln\"", "name = \"kiln\"\n namespace = var.namespace", 1));
    let _webhook = Webhook::start(stack.cluster(), stack.namespace(), &["deployments"], |mut deployment| {
        let requests = &mut deployment["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"];
        if requests["cpu"] == "100m" {
            requests["cpu"] = "250m".into();
        }
        requests["ephemeral-storage"] = "1Gi".into();
        deployment
    });
    let requests = || container(&stack.live("deployment/kiln"))["resources"]["requests"].clone();
    let (kiln, cpu) =
        ("kubernetes_deployment_v1.kiln", "spec.0.template.0.spec.0.container.0.resources.0.requests.cpu");

    stack.apply().assert_says(r#"requests.cpu: "100m" became "250m""#);
    stack.assert_plan_is_empty();

    stack.kubectl(&["set", "resources", "deployment/kiln", "--requests=cpu=3"]);
    update(&stack, kiln, &[cpu]);
    assert_eq!(requests(), json!({"cpu": "250m", "ephemeral-storage": "1Gi"}));

    update(stack.set("cpu", "600m"), kiln, &[cpu]);
    assert_eq!(requests(), json!({"cpu": "600m", "ephemeral-storage": "1Gi"}));
}

#[test]
fn a_restart_is_not_drift_and_scaling_restarts_nothing() {
    let stack = Stack::new(include_str!("../cases/reports/restarted.tf"));
    let ferry = "kubernetes_deployment_v1.ferry";
    stack.apply();
    stack.kubectl(&["rollout", "restart", "deployment/ferry"]);
    let sum = json!({"spec": {"template": {"metadata": {"annotations": {"reload.example.com/sum": "1"}}}}});
    stack.kubectl(&["patch", "deployment/ferry", "--patch", &sum.to_string()]);
    let template = stack.live("deployment/ferry")["spec"]["template"].clone();
    stack.assert_plan_is_empty();

    update(stack.set("replicas", 2), ferry, &["spec.0.replicas"]);
    assert_eq!(stack.live("deployment/ferry")["spec"]["template"], template);

    stack.kubectl(&["set", "image", "deployment/ferry", "ferry=ferry:2"]);
    update(&stack, ferry, &["spec.0.template.0.spec.0.container.0.image"]);
    assert_eq!(stack.live("deployment/ferry")["spec"]["template"], template);
}

#[test]
fn with_no_cluster_configured_a_secret_is_sent_nowhere() {
    // Port 80 takes root and either may be in use, so the log is the other witness.
    let listeners: Vec<_> =
        [80, 8080].into_iter().filter_map(|port| TcpListener::bind(("127.0.0.1", port)).ok()).collect();
    let stack = Stack::new(include_str!("../cases/reports/unconfigured.tf"));
    stack.env("TF_LOG_PROVIDER", "debug");

    let unset = stack.unset_env("KUBE_CONFIG_PATH").apply_fails();
    unset
        .assert_says("No cluster is configured")
        .assert_says("set config_path to a kubeconfig")
        .assert_says("set host");
    let missing = stack.env("KUBE_CONFIG_PATH", "no-such-file").apply_fails();
    missing.assert_says("Could not read the kubeconfig no-such-file");

    assert!(!(unset.log + &missing.log).contains("/api/v1/"));
    for listener in listeners {
        listener.set_nonblocking(true).unwrap();
        assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }
}

#[test]
fn a_claim_survives_a_label_on_its_namespace() {
    let name = testbed::unique_name("inlet");
    let stack = Stack::new(include_str!("../cases/harm/unknown-keeps-claim.1.tf").replace("inlet", &name));
    let uid = || stack.cluster().try_live(&name, "pvc/db").unwrap()["metadata"]["uid"].take();
    stack.apply();
    let before = uid();

    stack.write(include_str!("../cases/harm/unknown-keeps-claim.2.tf").replace("inlet", &name)).apply();

    assert_eq!(uid(), before);
    stack.assert_plan_is_empty();
}

#[test]
fn a_claim_is_replaced_with_its_namespace() {
    let [old, new] = ["inlet", "outlet"].map(testbed::unique_name);
    let hcl = r#"
        variable "name" {}
        resource "kubernetes_namespace_v1" "it" {
          metadata { name = var.name }
        }
        resource "kubernetes_manifest" "claim" {
          manifest = {
            apiVersion = "v1", kind = "PersistentVolumeClaim"
            metadata   = { name = "manifest", namespace = kubernetes_namespace_v1.it.id }
            spec       = { accessModes = ["ReadWriteOnce"], resources = { requests = { storage = "1Gi" } } }
          }
        }
        resource "kubernetes_persistent_volume_claim_v1" "claim" {
          metadata {
            name      = "typed"
            namespace = kubernetes_namespace_v1.it.id
          }
          spec {
            access_modes = ["ReadWriteOnce"]
            resources { requests = { storage = "1Gi" } }
          }
        }"#;
    let stack = Stack::new(hcl);
    stack.set("name", old).apply();

    stack.set("name", new).apply().assert_says("3 added, 0 changed, 3 destroyed");
}
