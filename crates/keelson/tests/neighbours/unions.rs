//! A controller's write that excludes a configured field, or lands in a list that the edit touches.

use serde_json::json;
use testbed::Stack;

use super::*;
use crate::manifest::support::{Buoys, container, container_mut, deployment, patch_as};

#[test]
fn an_edit_leaves_the_member_of_a_union_that_a_controller_has_chosen() {
    let mut web = deployment(json!({"env": [{"name": "MODE", "value": "a"}]}));
    web["spec"]["strategy"] = json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1}});
    let stack = Stack::new(BOTH);
    stack.set("objects", json!({"web": web})).apply();
    let variable = json!({"name": "MODE", "valueFrom": {"configMapKeyRef": {"name": "modes", "key": "a"}}});
    for copy in copies(&stack, "deployment") {
        let mut theirs = stack.live(&copy);
        container_mut(&mut theirs)["env"] = json!([variable]);
        let strategy = json!({"type": "Recreate", "rollingUpdate": null});
        patch_as(&stack, "ctl", &copy, json!({"spec": {"strategy": strategy, "template": theirs["spec"]["template"]}}));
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
