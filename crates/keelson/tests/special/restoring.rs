//! `kubernetes_patch` restores only when that is right.

use serde_json::{Value, json};
use testbed::{Stack, eventually, unique_name};

use super::support::{create, workload};

fn patch(label: &str, namespace: &str, kind: &str, patch: &Value, rest: &str) -> String {
    let api_version = if kind == "Deployment" { "apps/v1" } else { "v1" };
    format!(
        "resource \"kubernetes_patch\" {label:?} {{\napi_version = {api_version:?}\nkind = {kind:?}\n\
         metadata {{\nname = \"it\"\nnamespace = {namespace:?}\n}}\npatch = {patch}\n{rest}\n}}\n"
    )
}

#[test]
fn a_patch_that_is_replaced_first_hands_over_to_its_successor() {
    let name = unique_name("tank");
    let hcl = include_str!("../cases/harm/patch-replaced-first.1.tf").replace("tank", &name);
    let stack = Stack::new(&hcl);
    stack.kubectl_create(
        include_str!("../cases/harm/patch-replaced-first.yaml").replace("tank", &name).replace("none", &name),
    );
    let live = || stack.live(&format!("persistentvolume/{name}"));
    let replace = || stack.run(&["apply", "-auto-approve", "-replace=kubernetes_patch.it"]).succeeded();
    stack.apply();
    assert_eq!(live()["metadata"]["annotations"], Value::Null);

    replace();
    assert_eq!(live()["spec"]["persistentVolumeReclaimPolicy"], "Retain");
    stack.write(hcl.replace("Retain", "Recycle").replace("  lifecycle", "  force = true\n  lifecycle"));
    replace();
    assert_eq!(live()["spec"]["persistentVolumeReclaimPolicy"], "Recycle");

    stack.destroy().assert_says("Plan: 0 to add, 0 to change, 1 to destroy").assert_does_not_say("not restored");
    assert_eq!(live()["spec"]["persistentVolumeReclaimPolicy"], "Delete");
    assert_eq!(live()["metadata"]["annotations"], Value::Null);
}

#[test]
fn of_patches_in_two_stacks_the_last_to_go_restores_the_original() {
    let (first, second) = (Stack::new("locals { own = var.namespace }"), Stack::new(""));
    create(&first, "secret/it", json!({"stringData": {"password": "swordfish", "gone": "x"}}));
    create(&first, "deployment/it", workload(0, json!([{"name": "A", "value": "1"}])));
    let live = || {
        let (secret, app) = (first.live("secret/it"), first.live("deployment/it"));
        let entries = secret["metadata"]["managedFields"].as_array().unwrap().iter();
        let owners: Vec<_> = entries.map(|entry| [&entry["manager"], &entry["fieldsV1"]]).collect();
        let marks = [&secret, &app].map(|object| &object["metadata"]["annotations"]["keelson/patches"]);
        (json!([secret["data"], secret["metadata"]["labels"], app["spec"]]), json!([marks, owners]))
    };
    let hcl = |label: &str| {
        let secret =
            json!({"stringData": {"password": "ours"}, "data": {"gone": null}, "metadata": {"labels": {"a": "b"}}});
        let containers =
            json!([{"name": "app", "env": [{"name": "B", "value": "2"}]}, {"name": "side", "image": "side:1"}]);
        let app = json!({"spec": {"template": {"spec": {"containers": containers}}}});
        patch(&format!("{label}_secret"), first.namespace(), "Secret", &secret, "")
            + &patch(&format!("{label}_app"), first.namespace(), "Deployment", &app, "")
    };
    let original = live();
    first.write(hcl("a")).apply();
    let patched = live().0;
    assert_ne!(patched, original.0);

    second.write(hcl("b")).apply();
    first.destroy().assert_says("Another kubernetes_patch sets them too");
    assert_eq!(live().0, patched);
    crate::manifest::support::assert_hides(&live().1.to_string(), &["swordfish"]);

    // A rename, in whichever order Terraform runs its halves.
    second.write(hcl("c")).apply().assert_says("2 added, 0 changed, 2 destroyed");
    assert_eq!(live().0, patched);
    second.assert_plan_is_empty();

    second.destroy();
    assert_eq!(live(), original);
}

#[test]
fn what_cannot_go_back_stays_with_a_warning_and_the_rest_is_restored() {
    let hcl = include_str!("../cases/harm/patched-claim-size.1.tf")
        .replace("{ name = \"sack\" }", "{\nname = \"sack\"\nnamespace = var.namespace\n}")
        .replace("patch = {", "patch = { metadata = { labels = { a = \"b\" } },");
    let stack = Stack::new(hcl);
    stack.kubectl_create(include_str!("../cases/harm/patched-claim-size.yaml"));
    let live = || stack.live("persistentvolumeclaim/sack");
    eventually("the claim is bound", || live()["status"]["phase"] == "Bound");
    stack.apply();

    let run = stack.destroy();

    run.assert_says("were not restored").assert_says("spec.resources.requests.storage The cluster does not let");
    assert_eq!(live()["spec"]["resources"]["requests"]["storage"], "2Gi");
    assert_eq!(live()["metadata"]["labels"], Value::Null);
}

#[test]
fn a_kept_value_stays_and_is_free_for_the_next_patch() {
    let stack = Stack::new("locals { own = var.namespace }");
    create(&stack, "configmap/it", json!({"data": {"mode": "old"}}));
    let hcl = |mode: &str, rest| patch("it", stack.namespace(), "ConfigMap", &json!({"data": {"mode": mode}}), rest);
    let mode = || stack.live("configmap/it")["data"]["mode"].take();
    stack.write(hcl("kept", "on_destroy = \"keep\"")).apply();
    stack.destroy();
    assert_eq!(mode(), "kept");

    stack.write(hcl("next", "on_destroy = \"restore\"")).apply();
    stack.destroy();
    assert_eq!(mode(), "kept");
}

#[test]
fn fields_that_leave_a_patch_and_cannot_go_back_do_not_stop_its_edit() {
    let stack = Stack::new("locals { own = var.namespace }");
    create(&stack, "configmap/it", json!({"data": {"mode": "old"}}));
    let hcl = |fields: Value| patch("it", stack.namespace(), "ConfigMap", &fields, "");
    stack.write(hcl(json!({"immutable": true, "data": {"mode": "new"}, "metadata": {"labels": {"a": "1"}}}))).apply();

    let run = stack.write(hcl(json!({"metadata": {"labels": {"b": "1"}}}))).apply();

    run.assert_says("were not restored").assert_says("data.mode").assert_does_not_say("metadata.labels.a");
    let live = stack.live("configmap/it");
    assert_eq!(
        json!([live["immutable"], live["data"], live["metadata"]["labels"]]),
        json!([true, {"mode": "new"}, {"b": "1"}])
    );
    stack.assert_plan_is_empty();
}
