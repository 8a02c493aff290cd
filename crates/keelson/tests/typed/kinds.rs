//! The life of each of the main kinds. They share one stack, because the CLI's start-up is most of a test's time.

use serde_json::json;
use testbed::{Action, Stack, unique_name};

use super::uid;

#[test]
fn each_kind_is_created_changed_imported_and_destroyed() {
    let hcl = include_str!("kinds.tf");
    let stack = Stack::new(hcl);
    let (namespace, volume) = (stack.namespace(), unique_name("volume"));
    // The type, the kind and name, and where the edition shows.
    let kinds = [
        ("namespace", format!("namespace/{namespace}-too"), "/metadata/labels/edition", json!("2")),
        ("config_map", "configmap/it".into(), "/data/edition", json!("2")),
        ("secret", "secret/it".into(), "/data/edition", json!("c2VjcmV0LTI=")),
        ("service", "service/it".into(), "/spec/ports/0/port", json!(82)),
        ("persistent_volume", format!("persistentvolume/{volume}"), "/spec/capacity/storage", json!("2Gi")),
        ("persistent_volume_claim", "persistentvolumeclaim/it".into(), "/metadata/annotations/edition", json!("2")),
        ("deployment", "deployment/it".into(), "/spec/template/spec/containers/0/image", json!("app:2")),
        ("stateful_set", "statefulset/it".into(), "/spec/template/spec/containers/0/image", json!("app:2")),
        ("daemon_set", "daemonset/it".into(), "/spec/template/spec/containers/0/image", json!("app:2")),
        ("job", "job/it".into(), "/spec/backoffLimit", json!(2)),
        ("cron_job", "cronjob/it".into(), "/spec/jobTemplate/spec/completions", json!(2)),
    ]
    .map(|(name, object, pointer, edited)| (format!("kubernetes_{name}_v1.it"), object, pointer, edited));

    stack.set("edition", 1).set("volume", volume.as_str()).apply().assert_does_not_say("Warning: The cluster changed");
    stack.assert_plan_is_empty();
    let created = kinds.each_ref().map(|(_, object, ..)| stack.live(object));

    // Each wait has ended with what it waited for in state.
    let service = stack.attributes("kubernetes_service_v1.it");
    assert_ne!(service["status"][0]["load_balancer"][0]["ingress"][0], json!(null));
    assert_ne!(stack.attributes("kubernetes_persistent_volume_claim_v1.it")["spec"][0]["volume_name"], "");
    assert_eq!(stack.live("job/it")["status"]["succeeded"], 1);
    assert_eq!(stack.live("deployment/it")["status"]["availableReplicas"], 1);

    let data = |name: &str| stack.attributes(&format!("data.kubernetes_{name}"));
    assert_eq!(data("namespace_v1.it")["spec"][0]["finalizers"], json!(["kubernetes"]));
    assert_eq!(data("secret_v1.it")["data"]["edition"], "secret-1");
    assert_eq!(data("config_map_v1.it")["binary_data"], json!({"bytes": "/w=="}));
    assert_eq!(data("service_v1.it")["spec"][0]["cluster_ip"], service["spec"][0]["cluster_ip"]);
    assert_eq!(data("service_v1.it")["spec"][0]["external_name"], "");
    assert_eq!(
        (&data("service_v1.missing")["id"], &data("service_v1.missing")["spec"]),
        (&json!("default/missing"), &json!(null))
    );

    let plan = stack.set("edition", 2).plan();
    for (address, ..) in &kinds {
        assert_eq!(
            (plan.action(address), plan.changed_paths(address).len()),
            (Action::Update, 1),
            "{address}: {}",
            plan.text
        );
    }
    stack.apply_plan(&plan);
    for ((address, object, pointer, edited), before) in kinds.iter().zip(&created) {
        let after = stack.live(object);
        assert_eq!((after.pointer(pointer), uid(&after)), (Some(edited), uid(before)), "{address}");
    }
    assert_eq!(stack.live("service/it")["spec"]["ports"][0]["nodePort"], service["spec"][0]["port"][0]["node_port"]);
    stack.assert_plan_is_empty();

    let imports = kinds
        .each_ref()
        .map(|(address, ..)| format!("import {{\n to = {address}\n id = {}\n}}\n", stack.attributes(address)["id"]));
    std::fs::remove_file(stack.directory().join("terraform.tfstate")).unwrap();
    let plan = stack.file("imports.tf", imports.concat()).plan();
    for (address, ..) in &kinds {
        // These configure a field that the cluster could also have chosen, so an update records that.
        let is_doubtful = ["kubernetes_deployment_v1.it", "kubernetes_secret_v1.it"].iter().any(|it| it == address);
        assert_eq!(plan.action(address), if is_doubtful { Action::Update } else { Action::NoOp }, "{}", plan.text);
    }
    let live = || (stack.live("deployment/it")["spec"].take(), stack.live("secret/it"));
    let before = live();
    stack.apply_plan(&plan);
    assert_eq!(live(), before);

    stack.destroy();
    for (address, object, ..) in &kinds {
        assert_eq!(stack.try_live(object), None, "{address}");
    }
}
