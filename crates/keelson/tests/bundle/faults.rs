//! An unreliable cluster, and an impatient user.

use std::sync::atomic::{AtomicBool, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use testbed::{Fault, Webhook, eventually};

use super::*;

#[test]
fn a_lost_reply_or_a_failed_read_loses_no_object() {
    let stack = bundle("", &[&config_map("a", "low"), &config_map("b", "low")]);
    let proxy = stack.proxy();
    proxy.once(|request| request.is_write() && request.path.contains("/configmaps/a"), Fault::LoseReply);
    stack.apply();
    assert_eq!(held(&stack), ["a", "b"]);

    for fault in [Fault::status(403), Fault::html(404)] {
        proxy.rule(move |request| if request.path.contains("/configmaps/b") { fault.clone() } else { Fault::Pass });
        stack.run(&["apply", "-auto-approve", "-refresh-only"]).failed().assert_says("Could not read ConfigMap");
        assert_eq!(held(&stack), ["a", "b"]);
    }
}

#[test]
fn a_create_whose_outcome_is_unknown_is_settled_by_the_next_apply() {
    let stack = bundle("", &[&config_map("a", "low")]);
    let proxy = stack.proxy();
    let sent = AtomicBool::new(false);
    proxy.rule(move |request| match request.path.contains("/configmaps/a") {
        true if sent.load(Ordering::SeqCst) => Fault::status(403),
        true if request.is_write() && !sent.swap(true, Ordering::SeqCst) => Fault::LoseReply,
        _ => Fault::Pass,
    });
    stack.apply_fails().assert_says("It is not known whether");
    let before = uid(&stack, "configmap/a");

    proxy.pass_everything();
    stack.run(&["apply", "-auto-approve", "-refresh=false"]).succeeded();
    assert_eq!(uid(&stack, "configmap/a"), before);
    stack.assert_plan_is_empty();
}

#[test]
fn a_refused_update_prunes_nothing_quotes_no_secret_and_is_tried_again() {
    let first = [config_map("a", "low"), config_map("gone", "low"), secret("hunter2\n  dropped: hunter1")];
    let stack = bundle("", &[&first.join("\n---\n")]);
    stack.apply();

    let webhook = Webhook::reviewing(stack.cluster(), stack.namespace(), &["secrets"], |object| {
        if object["data"].is_null() { Ok(object) } else { Err(format!("weak: {}", object["data"])) }
    });
    let run = install(&stack, &[&config_map("a", "high"), &secret("hunter3")]).apply_fails();
    run.assert_says("weak:").assert_says("document 2").assert_does_not_say("aHVudGVy");
    assert_eq!(stack.live("configmap/a")["data"]["tide"], "high");
    assert_eq!(held(&stack), ["a", "gone", "login"]);
    assert!(["hunter", "aHVudGVy"].iter().all(|value| !stack.private(BUNDLE).contains(value)));

    drop(webhook);
    let probe = format!("{}?dryRun=All", stack.path("secret/login"));
    eventually("the webhook is gone", || {
        let answer = stack.cluster().api().send("PATCH", &probe, "application/merge-patch+json", "{}");
        answer.is_ok_and(|answer| answer.is_success())
    });
    let run = stack.run(&["apply", "-auto-approve", "-refresh=false"]).succeeded();
    run.assert_says(r#""data.password" = "(sensitive)" -> (known after apply)"#);
    assert_eq!(stack.live("secret/login")["data"], json!({"user": "aGFyYm91ci1tYXN0ZXI=", "password": "aHVudGVyMw=="}));
    assert!(stack.try_live("configmap/gone").is_none());
    stack.assert_plan_is_empty();
}

#[test]
fn ctrl_c_during_a_wait_keeps_the_objects_in_state() {
    let stack = bundle("wait = true", &[&config_map("a", "low"), &deployment("a", "app:missing")]);
    let proxy = stack.proxy();
    let running = stack.spawn(&["apply", "-auto-approve"]);
    eventually("the wait starts", || proxy.requests().iter().any(|request| request.is_watch()));
    running.interrupt();
    running.wait().failed();
    assert_eq!(held(&stack), ["a", "web"]);
    assert_eq!(stack.attributes(BUNDLE)["complete"], false);
}

#[test]
fn a_delete_that_is_held_up_stays_in_state() {
    let stuck = object("v1", "ConfigMap", "stuck", "  finalizers: [example.com/hold]");
    let settings = "timeouts {\n update = \"2s\"\n}";
    let stack = bundle(settings, &[&config_map("a", "low"), &stuck]);
    stack.apply();
    install(&stack, &[&config_map("a", "low")]).apply_fails().assert_says("example.com/hold");
    assert_eq!(held(&stack), ["a", "stuck"]);

    stack.cluster().api().patch(&stack.path("configmap/stuck"), &json!({"metadata": {"finalizers": null}}));
    stack.apply();
    assert_eq!(held(&stack), ["a"]);
}

#[test]
fn deletes_that_are_held_up_do_not_hold_up_others_and_make_one_error() {
    let stuck =
        (0..120).map(|index| object("v1", "ConfigMap", &format!("a-{index}"), "  finalizers: [example.com/hold]"));
    let documents: Vec<String> = stuck.chain([config_map("z", "low")]).collect();
    let stack = bundle("timeouts {\n delete = \"5s\"\n}", &documents.iter().map(String::as_str).collect::<Vec<_>>());
    stack.apply();
    let proxy = stack.proxy();

    let run = stack.destroy_fails();

    let requests = proxy.requests();
    let first_wait = requests.iter().position(|request| request.is_watch()).unwrap_or(requests.len());
    assert!(requests[first_wait..].iter().all(|request| request.verb != "DELETE"));
    assert_eq!(requests.iter().filter(|request| request.verb == "DELETE").count(), documents.len());
    run.assert_says("Could not delete 120 objects").assert_says("example.com/hold");
    assert_eq!(run.text.matches("Error:").count(), 1, "{}", run.text);
}

#[test]
fn state_that_is_damaged_or_from_a_newer_release_is_refused() {
    let stack = bundle("", &[&config_map("a", "low")]);
    stack.apply();
    let mut state = stack.state();
    for (private, error) in
        [(r#"{"format": 99}"#, "written by a newer Keelson"), (r#"{"format": 2, "ob"#, "is damaged")]
    {
        state["resources"][0]["instances"][0]["private"] = BASE64_STANDARD.encode(private).into();
        stack.file("terraform.tfstate", state.to_string()).destroy_fails().assert_says(error);
    }
    uid(&stack, "configmap/a");
}

#[test]
fn objects_that_fail_for_one_reason_make_one_error() {
    let lost =
        |index| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: lost-{index}, namespace: nowhere}}}}");
    let invalid = "{apiVersion: v1, kind: ConfigMap, metadata: {name: other}, data: {'a b': c}}".to_owned();
    let documents: Vec<String> = (0..40).map(lost).chain([invalid]).collect();
    let stack = bundle("", &documents.iter().map(String::as_str).collect::<Vec<_>>());

    let run = stack.env("KUBE_DRY_RUN", "off").apply_fails();

    run.assert_says("Could not write 40 objects").assert_says("\"nowhere\" not found").assert_says("data[a b]");
    assert_eq!(run.text.matches("Error:").count(), 2, "{}", run.text);
}
