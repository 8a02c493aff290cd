//! A controller's write that excludes a configured field, or lands in a list that the edit touches.

use serde_json::json;
use testbed::Stack;

use super::*;
use crate::manifest::support::{Buoys, container, container_mut, deployment, patch_as};

#[test]
fn the_member_of_a_union_that_another_writer_has_chosen_stays_only_if_that_is_the_controller() {
    let mut web = deployment(json!({"env": [{"name": "MODE", "value": "a"}]}));
    web["spec"]["strategy"] = json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1}});
    let stack = Stack::new(BOTH);
    stack.set("objects", json!({"web": web})).apply();
    let variable = json!({"name": "MODE", "valueFrom": {"configMapKeyRef": {"name": "modes", "key": "a"}}});
    let mut patches = Vec::new();
    for copy in copies(&stack, "deployment") {
        let mut theirs = stack.live(&copy);
        container_mut(&mut theirs)["env"] = json!([variable]);
        let strategy = json!({"type": "Recreate", "rollingUpdate": null});
        let patch = json!({"spec": {"strategy": strategy, "template": theirs["spec"]["template"]}});
        patches.push((copy, patch));
    }
    let write_as = |manager| patches.iter().for_each(|(copy, patch)| patch_as(&stack, manager, copy, patch.clone()));
    write_as("k9s");
    let plan = stack.plan();
    assert_eq!(plan.text.matches("env[0].valueFrom cannot stand beside value").count(), 2, "{}", plan.text);
    stack.apply_plan(&plan);
    for live in copies(&stack, "deployment").map(|copy| stack.live(&copy)) {
        assert_eq!(container(&live)["env"], json!([{"name": "MODE", "value": "a"}]));
        assert_eq!(live["spec"]["strategy"]["rollingUpdate"]["maxSurge"], 1);
    }

    write_as("ctl");
    for copy in copies(&stack, "deployment") {
        let status = format!("{}/status?fieldManager=ctl", stack.path(&copy));
        stack.cluster().api().patch(&status, &json!({"status": {"collisionCount": 1}}));
    }
    stack.assert_plan_is_empty().assert_says("is managed by \"ctl\"");

    container_mut(&mut web)["image"] = "app:2".into();
    stack.set("objects", json!({"web": web})).apply();

    for live in copies(&stack, "deployment").map(|copy| stack.live(&copy)) {
        assert_eq!((&container(&live)["image"], &container(&live)["env"][0]), (&json!("app:2"), &variable));
        assert_eq!(live["spec"]["strategy"], json!({"type": "Recreate"}));
    }
    stack.assert_plan_is_empty();
}

#[test]
fn members_that_a_controller_adds_to_a_lists_items_block_no_edit() {
    let (buoys, stack) = (Buoys::new(), Stack::new(BOTH));
    let extra = |item| json!({"extra": {"sets": [item]}});
    let apply = |image: &str| {
        stack.set("objects", json!({"it": buoys.buoy(extra(json!({"name": "a", "image": image})))})).apply()
    };
    buoys.install(&stack);
    apply("v1");
    let copies = copies(&stack, &format!("buoys.{}", buoys.group));
    for copy in &copies {
        patch_as(&stack, "ctl", copy, json!({"spec": extra(json!({"name": "a", "image": "v1", "size": 3}))}));
    }

    apply("v2");

    for copy in &copies {
        assert_eq!(stack.live(copy)["spec"]["extra"]["sets"], json!([{"name": "a", "image": "v2", "size": 3}]));
    }
    stack.assert_plan_is_empty();
}

#[test]
fn a_field_that_a_crd_excludes_goes_and_the_plan_says_so() {
    let (mut buoys, stack) = (Buoys::new(), Stack::new(BOTH));
    for version in buoys.definition["spec"]["versions"].as_array_mut().unwrap() {
        version["schema"]["openAPIV3Schema"]["properties"]["spec"]["not"] = json!({"required": ["colour", "depth"]});
    }
    buoys.install(&stack);
    stack.set("objects", json!({"it": buoys.buoy(json!({"lit": true}))})).apply();
    let copies = copies(&stack, &format!("buoys.{}", buoys.group));
    copies.iter().for_each(|copy| patch_as(&stack, "ctl", copy, json!({"spec": {"depth": 3, "port": 1}})));

    stack.env("KUBE_DRY_RUN", "off").set("objects", json!({"it": buoys.buoy(json!({"lit": true, "colour": "red"}))}));
    let plan = stack.plan();
    assert_eq!(plan.text.matches("spec.depth cannot stand beside colour").count(), 2, "{}", plan.text);
    stack.apply_plan(&plan);

    for copy in &copies {
        assert_eq!(stack.live(copy)["spec"], json!({"lit": true, "colour": "red", "port": 1, "flashes": 3}));
    }
}

#[test]
fn the_plan_names_free_form_values_that_give_way_to_a_null_or_to_another_type() {
    let (buoys, stack) = (Buoys::new(), Stack::new(BOTH));
    let configure = |extra| stack.set("objects", json!({"it": buoys.buoy(json!({"extra": extra}))}));
    buoys.install(&stack);
    configure(json!({"c": {"ours": 1}})).apply();
    let copies = copies(&stack, &format!("buoys.{}", buoys.group));
    let theirs = json!({"spec": {"extra": {"a": {"x": 1}, "b": 2, "c": {"x": 1}, "d": 4}}});
    copies.iter().for_each(|copy| patch_as(&stack, "ctl", copy, theirs.clone()));

    let plan = configure(json!({"a": null, "b": null, "c": {"ours": 1}})).plan();
    for path in ["spec.extra.a", "spec.extra.b"] {
        let line = format!("{path} cannot stand beside a configured null");
        assert_eq!(plan.text.matches(&line).count(), 2, "{}", plan.text);
    }
    stack.apply_plan(&plan);
    let plan = configure(json!({"a": null, "b": null, "c": "text"})).plan();
    assert_eq!(plan.text.matches("spec.extra.c.x cannot stand beside the new c").count(), 2, "{}", plan.text);
    stack.apply_plan(&plan);

    for copy in &copies {
        assert_eq!(stack.live(copy)["spec"]["extra"], json!({"a": null, "b": null, "c": "text", "d": 4}));
    }
    stack.assert_plan_is_empty();
}

#[test]
fn a_default_that_followed_a_hand_edit_goes_with_that_edit() {
    let stack = Stack::new(
        r#"resource "kubernetes_bundle" "it" {
          namespace = var.namespace
          yaml = yamlencode({
            apiVersion = "rbac.authorization.k8s.io/v1"
            kind       = "RoleBinding"
            metadata   = { name = "it" }
            roleRef    = { kind = "ClusterRole", name = "view" }
            subjects   = [{ kind = "ServiceAccount", name = "app", namespace = "default" }]
          })
        }"#,
    );
    stack.apply();
    let subjects = || stack.live("rolebinding/it")["subjects"].take();
    let before = subjects();
    let user = json!([{"kind": "User", "name": "app", "namespace": "default"}]);
    patch_as(&stack, "k9s", "rolebinding/it", json!({"subjects": user}));

    stack.apply();

    assert_eq!(subjects(), before);
}
