//! No secret value or credential appears in a log or an error.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use testbed::{Run, Stack, Webhook};

use super::families::Role;
use super::samples::SECRET;
use super::trial::Trial;

const PHRASES: [&str; 3] = ["first-phrase", "the-second-phrase", "edited-by-hand"];

fn assert_discreet(stack: &Stack, run: &Run) {
    // Terraform itself logs every stored attribute of dynamic type, `manifest` among them, before any provider sees it.
    let log = || run.log.lines().filter(|line| !line.contains("UpgradeResourceState: ignoring dynamic block"));
    let write_only = PHRASES.map(|phrase| format!("{phrase}-write-only"));
    for secret in PHRASES.into_iter().chain(write_only.iter().map(String::as_str)).chain([stack.cluster().token()]) {
        for spelling in [secret, &BASE64_STANDARD.encode(secret)] {
            let line = run.text.lines().chain(log()).find(|line| line.contains(spelling));
            assert_eq!(line, None, "{spelling} is shown");
        }
    }
}

#[test]
fn logs_show_each_request_and_no_secret() {
    let trial = Trial::new(&SECRET);
    let stack = &trial.stack;
    stack.env("TF_LOG", "trace").env("TF_LOG_CORE", "trace");

    let created = trial.set(PHRASES[0]).apply();
    assert_discreet(stack, &created);
    let request = format!("POST /api/v1/namespaces/{}/secrets", stack.namespace());
    let line = created.log.lines().find(|line| line.contains(&request)).expect("the request is logged");
    assert!(line.contains("201") && line.contains("ms"), "{line}");

    // A patcher would refuse to take its entry back without `force`.
    for member in trial.members.iter().filter(|member| member.family.role == Role::Owner) {
        member.patch_by_hand(&json!({"stringData": {"phrase": PHRASES[2]}}));
    }
    assert_discreet(stack, &trial.set(PHRASES[1]).apply());
    assert_discreet(stack, &stack.destroy());
}

#[test]
fn an_error_that_quotes_the_object_hides_its_values() {
    let trial = Trial::new(&SECRET);
    let stack = &trial.stack;
    let refuse = || {
        Webhook::reviewing(stack.cluster(), stack.namespace(), &["secrets"], |secret| {
            let plain = BASE64_STANDARD.decode(secret["data"]["phrase"].as_str().unwrap()).unwrap();
            Err(format!("weak {} in {}", String::from_utf8(plain).unwrap(), secret["data"]))
        })
    };
    let assert_refused = |phrase| {
        let _webhook = refuse();
        let run = trial.set(phrase).apply_fails();
        trial.assert_each_fails(&run, "weak (sensitive) in");
        assert_discreet(stack, &run);
    };

    assert_refused(PHRASES[0]);
    testbed::eventually("the webhook has gone", || {
        let path = format!("/api/v1/namespaces/{}/secrets?dryRun=All", stack.namespace());
        stack.cluster().api().request("POST", &path, Some(&json!({"metadata": {"name": "probe"}}))).is_success()
    });
    stack.apply();
    assert_refused(PHRASES[1]);
}
