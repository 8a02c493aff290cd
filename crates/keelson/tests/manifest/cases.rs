//! The reported cases.

use serde_json::{Value, json};
use testbed::{Action, Cluster, Stack};

use super::support::{assert_hides, base64, container, object};

#[test]
fn a_false_that_the_server_drops_settles() {
    let case = &include_str!("../cases/founding/dropped-false.tf").replace("name: archive", "name: attic");
    let stack = Stack::new(case);
    let run = stack.apply();
    assert!(!run.text.contains("Warning"), "{}", run.text);
    assert_eq!(stack.live("pv/attic")["spec"]["nfs"]["readOnly"], Value::Null);
    stack.assert_plan_is_empty();

    let plan = stack.write(case.replace("readOnly: false", "readOnly: true")).plan();
    assert_eq!(plan.replace_paths("kubernetes_manifest.archive"), ["manifest.spec.nfs.readOnly"]);
    assert!(plan.text.contains("Replacing PersistentVolume \"attic\" can lose data"), "{}", plan.text);
    stack.apply_plan(&plan);
    assert_eq!(stack.live("pv/attic")["spec"]["nfs"]["readOnly"], true);
}

#[test]
fn one_apply_makes_the_cluster_and_a_manifest_in_it() {
    let stack = Stack::new(include_str!("../cases/reports/cluster-later.tf"));
    let cluster = stack.cluster();
    stack.unset_env("KUBE_CONFIG_PATH").set("host", cluster.url()).set("token", cluster.token());
    let plan = stack.set("ca_file", cluster.ca_file().to_str().unwrap()).plan();
    assert_eq!(plan.change("kubernetes_manifest.tides")["after"]["object"]["data"]["high"], "06:40");

    stack.apply_plan(&plan);
    assert_eq!(cluster.live("harbour", "configmap/tides")["data"]["high"], "06:40");
    stack.assert_plan_is_empty();
}

#[test]
fn one_apply_makes_a_kind_and_an_object_of_it() {
    let output = "output \"flashes\" { value = kubernetes_manifest.north.object.spec.flashes }";
    let stack = Stack::new(include_str!("../cases/reports/kind-and-object.tf"));
    stack.file("outputs.tf", output).apply();
    let before = stack.live("beacons/north");
    assert_eq!(before["spec"], json!({"colour": "amber", "flashes": 3}));
    assert_eq!(stack.output("flashes"), 3);
    stack.assert_plan_is_empty();

    stack.set("colour", "green").apply();
    let after = stack.live("beacons/north");
    assert_eq!((&after["spec"]["colour"], &after["metadata"]["uid"]), (&json!("green"), &before["metadata"]["uid"]));

    stack.destroy();
    assert_eq!(stack.try_live("crd/beacons.coast.example.com"), None);
}

#[test]
fn respelled_values_settle() {
    let stack = Stack::new(include_str!("../cases/reports/respelled.tf"));
    let limits = || container(&stack.live("deployment/mill"))["resources"]["limits"].clone();
    let run = stack.apply();
    assert!(!run.text.contains("Warning"), "{}", run.text);
    assert_eq!(limits(), json!({"cpu": "2", "memory": "512Mi"}));
    stack.assert_plan_is_empty();

    let plan = stack.set("cpu", "0.75").plan();
    let path = "spec.template.spec.containers.0.resources.limits.cpu";
    assert_eq!(plan.changed_paths("kubernetes_manifest.mill"), [format!("manifest.{path}"), format!("object.{path}")]);
    stack.apply_plan(&plan);
    assert_eq!(limits(), json!({"cpu": "750m", "memory": "512Mi"}));
    stack.assert_plan_is_empty();
}

#[test]
fn string_data_settles_and_its_drift_is_not_printed() {
    let address = "kubernetes_manifest.mailbox";
    let stack = Stack::new(include_str!("../cases/reports/string-data.tf"));
    stack.apply();
    stack.assert_plan_is_empty();

    stack.set("entries", json!({"login": "courier", "phrase": "second-phrase"})).apply();
    let wanted = json!({"login": base64("courier"), "phrase": base64("second-phrase")});
    assert_eq!(stack.live("secret/mailbox")["data"], wanted);
    assert_hides(&object(&stack, address).to_string(), &["courier", "second-phrase"]);

    stack.kubectl_apply("{apiVersion: v1, kind: Secret, metadata: {name: mailbox}, stringData: {phrase: by-hand}}");
    let plan = stack.plan();
    assert_eq!(plan.action(address), Action::Update);
    assert_eq!(plan.change(address)["before"]["manifest"]["stringData"]["phrase"], "(changed outside Terraform)");
    assert_hides(&plan.json.to_string(), &["by-hand"]);
    stack.apply_plan(&plan);
    assert_eq!(stack.live("secret/mailbox")["data"], wanted);
    stack.assert_plan_is_empty();
}

#[test]
fn generated_yaml_applies_unedited() {
    let stack = Stack::new(include_str!("../cases/reports/upstream.tf"));
    stack.file("upstream.yaml", include_str!("../cases/reports/upstream.yaml")).apply();
    stack.kubectl(&["rollout", "status", "deployment/lock-keeper"]);

    let ports = &stack.live("service/lock-keeper")["spec"]["ports"];
    assert_eq!((&ports[0]["targetPort"], &ports[1]["targetPort"]), (&json!(9443), &json!("stats")));
    stack.assert_plan_is_empty();
}

#[test]
fn rights_on_the_object_are_enough() {
    let cluster = Cluster::shared();
    let stack = Stack::new(include_str!("../cases/reports/tenant.tf"));
    let rights = stack.home().join("rights.yaml");
    std::fs::write(&rights, include_str!("../cases/reports/tenant-rights.yaml")).unwrap();
    cluster.try_kubectl("allotment", &["create", "-f", rights.to_str().unwrap()]).succeeded();

    stack.env("KUBE_CONFIG_PATH", cluster.user_kubeconfig()).apply();
    assert_eq!(cluster.live("allotment", "configmap/rota")["data"]["monday"], "water");
    stack.assert_plan_is_empty();
    stack.destroy();
    assert_eq!(cluster.try_live("allotment", "configmap/rota"), None);
}

#[test]
fn a_taken_name_is_left_alone() {
    let stack = Stack::new(include_str!("../cases/reports/taken-name.tf"));
    stack.kubectl_create(include_str!("../cases/reports/taken-name.yaml"));
    let before = stack.live("configmap/taken-manifest");

    stack.apply_fails().assert_says("id = \"apiVersion=v1,kind=ConfigMap,namespace=default,name=taken-manifest\"");
    stack.destroy();
    assert_eq!(stack.live("configmap/taken-manifest"), before);
}

#[test]
fn an_import_changes_no_live_object() {
    // The typed resources' test of this case has the original names.
    let stack = Stack::new(include_str!("../cases/reports/imported.tf").replace("kiosk", "booth"));
    stack.kubectl_create(include_str!("../cases/reports/imported.yaml").replace("kiosk", "booth"));
    let before = stack.live("configmap/booth");

    stack.apply().assert_says("3 imported, 0 added, 1 changed, 0 destroyed");
    assert_eq!(stack.live("configmap/booth"), before);
    stack.assert_plan_is_empty();
}
