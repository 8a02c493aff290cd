//! State that a release wrote opens whole in every later release. The files here are such states: never edit one.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use testbed::{Stack, Webhook};

/// Puts `stored` in place of the stack's state. The objects are the same but for their uids, which only a server picks.
fn restore(stack: &Stack, stored: &str) {
    let mut state: Value = serde_json::from_str(stored).unwrap();
    let uid = stack.live("configmap/theirs")["metadata"]["uid"].as_str().unwrap().to_owned();
    let patch =
        state["resources"].as_array_mut().unwrap().iter_mut().find(|it| it["type"] == "kubernetes_patch").unwrap();
    let private = &mut patch["instances"][0]["private"];
    let mut opened: Value =
        serde_json::from_slice(&BASE64_STANDARD.decode(private.as_str().unwrap()).unwrap()).unwrap();
    opened["keelson"]["uid"] = uid.into();
    *private = BASE64_STANDARD.encode(opened.to_string()).into();
    stack.file("terraform.tfstate", state.to_string());
}

#[test]
fn format_1_opens_with_all_that_it_remembers() {
    let stack = Stack::on(&crate::QUIET, include_str!("format-1.tf"));
    let _webhook = Webhook::start(stack.cluster(), "default", &["deployments"], |mut deployment| {
        let containers = deployment["spec"]["template"]["spec"]["containers"].as_array_mut().unwrap();
        if containers.len() == 1 {
            containers[0]["image"] = "mirror/app:1".into();
            containers.insert(0, json!({"name": "proxy", "image": "proxy:1"}));
        }
        deployment
    });
    stack.kubectl(&["create", "configmap", "theirs", "--from-literal=mode=old"]);
    stack.apply();
    restore(&stack, include_str!("format-1.json"));

    stack.assert_plan_is_empty();

    stack.set("tidy", true).apply();
    assert_eq!(stack.live("deployment/typed")["spec"]["template"]["spec"]["containers"][1]["resources"], json!({}));
    assert_eq!(stack.live("secret/typed")["data"], json!({"kept": "MQ=="}));
    assert_eq!(stack.live("configmap/theirs")["data"], json!({"mode": "old"}));
}
