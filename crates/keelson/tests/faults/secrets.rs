//! No secret value or credential appears in a log or an error.

use base64::prelude::{BASE64_STANDARD, Engine};
use testbed::{Run, Webhook};

use super::*;

const SECRETS: &str = r#"
    variable "phrase" { sensitive = true }
    resource "kubernetes_secret_v1" "it" {
      metadata {
        name      = "typed"
        namespace = var.namespace
      }
      data                    = { phrase = var.phrase }
      binary_data_wo          = { hidden = base64encode("${var.phrase}-write-only") }
      binary_data_wo_revision = length(var.phrase)
    }
    resource "kubernetes_manifest" "it" {
      manifest = {
        apiVersion = "v1"
        kind       = "Secret"
        metadata   = { name = "manifest", namespace = var.namespace }
        stringData = { phrase = var.phrase }
      }
    }"#;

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
    let stack = Stack::new(SECRETS);
    stack.env("TF_LOG", "trace").env("TF_LOG_CORE", "trace");

    let created = stack.set("phrase", PHRASES[0]).apply();
    assert_discreet(&stack, &created);
    let request = format!("POST /api/v1/namespaces/{}/secrets", stack.namespace());
    let line = created.log.lines().find(|line| line.contains(&request)).expect("the request is logged");
    assert!(line.contains("201") && line.contains("ms"), "{line}");

    let edit = json!({"stringData": {"phrase": PHRASES[2]}}).to_string();
    stack.kubectl(&["patch", "secret", "typed", "manifest", "--patch", &edit]);
    assert_discreet(&stack, &stack.set("phrase", PHRASES[1]).apply());
    assert_discreet(&stack, &stack.destroy());
}

#[test]
fn an_error_that_quotes_the_object_hides_its_values() {
    let stack = Stack::new(SECRETS);
    let refuse = || {
        Webhook::reviewing(stack.cluster(), stack.namespace(), &["secrets"], |secret| {
            let plain = BASE64_STANDARD.decode(secret["data"]["phrase"].as_str().unwrap()).unwrap();
            Err(format!("weak {} in {}", String::from_utf8(plain).unwrap(), secret["data"]))
        })
    };
    let assert_refused = |phrase| {
        let _webhook = refuse();
        let run = stack.set("phrase", phrase).apply_fails();
        run.assert_says("weak (sensitive) in")
            .assert_says("with kubernetes_secret_v1.it")
            .assert_says("with kubernetes_manifest.it");
        assert_discreet(&stack, &run);
    };

    assert_refused(PHRASES[0]);
    testbed::eventually("the webhook has gone", || {
        let path = format!("/api/v1/namespaces/{}/secrets?dryRun=All", stack.namespace());
        stack.cluster().api().request("POST", &path, Some(&json!({"metadata": {"name": "probe"}}))).is_success()
    });
    stack.apply();
    assert_refused(PHRASES[1]);
}
