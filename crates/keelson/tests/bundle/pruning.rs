//! Objects that leave the YAML.

use testbed::{Stack, unique_name};

use super::*;

#[test]
fn what_leaves_is_pruned_and_the_plan_warns_of_data() {
    let (group, name) = (group(), unique_name("bundle"));
    let inner = object("v1", "ConfigMap", "inner", &format!("  namespace: {name}"));
    let (namespace, definition) = (object("v1", "Namespace", &name, ""), definition(&group, "Cluster"));
    let stack = bundle("", &[&inner, &config_map("gone", "low"), &claim("ReadWriteOnce"), &namespace, &definition]);
    stack.apply();

    let planned = install(&stack, &[&inner]).run(&["plan"]).succeeded();
    planned.assert_says(r#"/data", with the data on its volume"#).assert_says("with every object of its kind");
    planned.assert_says("stay in the cluster").assert_does_not_say("with everything in it");
    stack.apply();

    for reference in ["configmap/gone", "pvc/data", &format!("crd/buoys.{group}")] {
        assert!(stack.try_live(reference).is_none(), "{reference}");
    }
    uid(&stack, &format!("namespace/{name}"));
    assert_eq!(held(&stack), ["inner"]);
}

#[test]
fn a_new_namespace_moves_the_objects_and_warns_of_claims() {
    let stack = bundle("", &[&config_map("a", "low"), &claim("ReadWriteOnce")]);
    stack.apply();
    let (cluster, old) = (stack.cluster(), stack.namespace().to_owned());
    let new = cluster.fresh_namespace();
    stack.set("namespace", new.as_str()).apply().assert_says(&format!(r#""{old}/data", with the data"#));
    assert!(cluster.try_live(&old, "configmap/a").is_none() && cluster.try_live(&new, "configmap/a").is_some());
}

#[test]
fn data_is_not_pruned_after_a_plan_that_could_not_see_the_yaml() {
    let stack = Stack::new(
        r#"resource "terraform_data" "rendered" { input = file("install.yaml") }
        resource "kubernetes_bundle" "it" {
          yaml      = terraform_data.rendered.output
          namespace = var.namespace
        }"#,
    );
    install(&stack, &[&config_map("a", "low"), &config_map("gone", "low"), &claim("ReadWriteOnce")]).apply();
    let before = uid(&stack, "pvc/data");

    let plan = install(&stack, &[&config_map("a", "high"), &claim("ReadWriteOnce")]).plan();
    stack.apply_plan(&plan);
    assert_eq!(held(&stack), ["a", "data"]);

    install(&stack, &[""]).apply_fails().assert_says("holds no objects");
    assert_eq!(uid(&stack, "pvc/data"), before);

    install(&stack, &[&config_map("a", "high")]).apply_is_stopped();
    assert_eq!(uid(&stack, "pvc/data"), before);
    stack.apply().assert_says("This plan deletes objects that hold data");
    assert!(stack.try_live("pvc/data").is_none());
}

#[test]
fn an_object_that_another_bundle_adopted_is_not_pruned_and_nor_is_its_namespace() {
    let name = unique_name("bundle");
    let moved = object("v1", "ConfigMap", "moved", &format!("  namespace: {name}"));
    let first = bundle("", &[&config_map("a", "low"), &moved, &object("v1", "Namespace", &name, "")]);
    first.apply();
    bundle("adopt = true", &[&moved]).apply();

    install(&first, &[&config_map("a", "low")]).apply().assert_says("holds objects of another bundle");
    uid(&first, &format!("namespace/{name}"));
    assert!(first.cluster().try_live(&name, "configmap/moved").is_some());
    assert_eq!(held(&first), ["a"]);
}

#[test]
fn a_replacement_under_create_before_destroy_deletes_no_data() {
    let settings = "adopt = true\nlifecycle { create_before_destroy = true }";
    let stack = bundle(settings, &[&config_map("a", "low"), &config_map("gone", "low"), &claim("ReadWriteOnce")]);
    stack.apply();
    let before = uid(&stack, "pvc/data");
    stack.run(&["taint", "kubernetes_bundle.it"]).succeeded();

    install(&stack, &[&config_map("a", "high")]).apply().assert_says("the plan did not name it");

    assert_eq!(uid(&stack, "pvc/data"), before);
    assert!(stack.try_live("configmap/gone").is_none());
    assert_eq!(held(&stack), ["a"]);
}
