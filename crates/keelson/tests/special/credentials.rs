//! Tokens, certificates and ephemeral secrets.

use std::fs;
use std::io::Read;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use testbed::{Cli, Fault, Provider, Stack, eventually};

use super::support::{CERTIFICATE_REQUEST, behind_proxy, cluster_known_later, create};

const EPHEMERAL_CREDENTIALS: &str = r#"
    variable "revision" { default = 1 }
    ephemeral "kubernetes_token_request_v1" "minimal" {
      metadata {
        name      = "default"
        namespace = var.namespace
      }
    }
    ephemeral "kubernetes_token_request_v1" "rich" {
      metadata {
        name      = "default"
        namespace = var.namespace
      }
      spec {
        audiences          = ["vault"]
        expiration_seconds = 900
      }
    }
    ephemeral "kubernetes_certificate_signing_request_v1" "it" {
      metadata { name = var.namespace }
      spec {
        request     = file("robot.csr")
        signer_name = "kubernetes.io/kube-apiserver-client"
        usages      = ["client auth"]
      }
    }
    resource "kubernetes_secret_v1" "results" {
      metadata {
        name      = "results"
        namespace = var.namespace
      }
      data_wo_revision = var.revision
      data_wo = {
        token       = ephemeral.kubernetes_token_request_v1.minimal.token
        expires     = ephemeral.kubernetes_token_request_v1.minimal.expiration_timestamp
        for_vault   = ephemeral.kubernetes_token_request_v1.rich.token
        certificate = ephemeral.kubernetes_certificate_signing_request_v1.it.certificate
      }
    }
"#;

fn secret_text(stack: &Stack, reference: &str, key: &str) -> String {
    String::from_utf8(BASE64_STANDARD.decode(stack.live(reference)["data"][key].as_str().unwrap()).unwrap()).unwrap()
}

#[test]
fn ephemeral_credentials_work_as_hashicorps_do() {
    let stack = Stack::new(EPHEMERAL_CREDENTIALS);
    stack.file("robot.csr", CERTIFICATE_REQUEST);
    let user = |key, audiences: Value| {
        let review = json!({"spec": {"token": secret_text(&stack, "secret/results", key), "audiences": audiences}});
        stack.cluster().api().create("/apis/authentication.k8s.io/v1/tokenreviews", &review)["status"]["user"]["username"].take()
    };
    let mut tokens = Vec::new();
    for (revision, provider) in [(1, Provider::Keelson), (2, Provider::Hashicorp)] {
        stack.provider(provider).set("revision", revision).apply();
        let account = format!("system:serviceaccount:{}:default", stack.namespace());
        assert_eq!(user("token", Value::Null), account);
        assert_eq!(user("for_vault", json!(["vault"])), account);
        assert_eq!(user("for_vault", Value::Null), Value::Null);
        secret_text(&stack, "secret/results", "expires").parse::<jiff::Timestamp>().unwrap();
        assert!(secret_text(&stack, "secret/results", "certificate").starts_with("-----BEGIN CERTIFICATE-----"));
        tokens.push(secret_text(&stack, "secret/results", "token"));
    }
    assert_ne!(tokens[0], tokens[1]);
}

const COPY: &str = r#"
    variable "name" { default = "login" }
    ephemeral "kubernetes_secret_v1" "login" {
      metadata {
        name      = var.name
        namespace = var.namespace
      }
    }
    resource "kubernetes_secret_v1" "copy" {
      metadata {
        name      = "copy"
        namespace = var.namespace
      }
      data_wo                 = ephemeral.kubernetes_secret_v1.login.data
      data_wo_revision        = 1
      binary_data_wo          = { key = ephemeral.kubernetes_secret_v1.login.binary_data.key }
      binary_data_wo_revision = 1
    }
"#;

/// All that a saved plan holds.
fn unzipped(plan: &Path) -> String {
    let mut archive = zip::ZipArchive::new(fs::File::open(plan).unwrap()).unwrap();
    let count = archive.len();
    let file = |index| {
        let mut deflated = Vec::new();
        archive.by_index_raw(index).unwrap().read_to_end(&mut deflated).unwrap();
        String::from_utf8_lossy(&miniz_oxide::inflate::decompress_to_vec(&deflated).unwrap()).into_owned()
    };
    (0..count).map(file).collect()
}

#[test]
fn an_ephemeral_secret_reaches_neither_state_nor_plan_nor_log() {
    for cli in [Cli::Terraform, Cli::OpenTofu] {
        let stack = Stack::new(COPY);
        let data = json!({"password": BASE64_STANDARD.encode("correct-horse"), "key": "//79/Pv6"});
        create(&stack, "secret/login", json!({"data": data}));
        stack.cli(cli).env("TF_LOG_PROVIDER", "trace");
        stack.set("name", "missing").plan_fails().assert_says("missing\" does not exist");

        let planned = stack.set("name", "login").run(&["plan", "-out=saved"]).succeeded();
        let saved = unzipped(&stack.directory().join("saved"));
        assert!(saved.contains(stack.namespace()));
        let applied = stack.run(&["apply", "saved"]).succeeded();
        assert_eq!(stack.live("secret/copy")["data"], data);

        let private =
            BASE64_STANDARD.decode(stack.instance("kubernetes_secret_v1.copy")["private"].as_str().unwrap()).unwrap();
        let stored = [saved, stack.state().to_string(), String::from_utf8(private).unwrap()];
        for text in stored.into_iter().chain([planned.text, planned.log, applied.text, applied.log]) {
            for secret in ["correct-horse", data["password"].as_str().unwrap(), "//79/Pv6"] {
                assert!(!text.contains(secret), "{secret} is in {text}");
            }
        }
    }
}

#[test]
fn ephemeral_resources_plan_before_the_cluster_is_known() {
    let stack = Stack::new(EPHEMERAL_CREDENTIALS);
    stack.file("robot.csr", CERTIFICATE_REQUEST).file("copy.tf", COPY);
    create(&stack, "secret/login", json!({"data": {"key": "//79"}}));
    cluster_known_later(&stack);
    stack.apply();
    assert_eq!(stack.live("secret/copy")["data"], json!({"key": "//79"}));
    assert!(secret_text(&stack, "secret/results", "certificate").starts_with("-----BEGIN CERTIFICATE-----"));
}

const SIGNING: &str = r#"
    variable "approve" { default = false }
    variable "limit" { default = "2m" }
    resource "kubernetes_certificate_signing_request_v1" "it" {
      metadata { name = var.namespace }
      spec {
        request     = file("robot.csr")
        signer_name = "kubernetes.io/kube-apiserver-client"
        usages      = ["client auth"]
      }
      auto_approve = var.approve
      timeouts { create = var.limit }
    }
"#;

#[test]
fn a_request_that_fails_says_why_and_frees_its_name() {
    let stack = Stack::new(SIGNING);
    stack.file("robot.csr", CERTIFICATE_REQUEST);
    let request = format!("certificatesigningrequest/{}", stack.namespace());
    stack.set("limit", "1s").apply_fails().assert_says("nobody has approved it").assert_says("timeouts.create");
    assert_eq!(stack.try_live(&request), None);

    let waiting = stack.set("limit", "2m").spawn(&["apply", "-auto-approve"]);
    eventually("the request exists", || stack.try_live(&request).is_some());
    stack.kubectl(&["certificate", "deny", stack.namespace()]);
    waiting.wait().failed().assert_says("KubectlDeny");

    let proxy = behind_proxy(&stack);
    proxy.once(|request| request.path.contains("/approval"), Fault::LoseReply);
    stack.set("approve", true).apply();
    assert_eq!(stack.try_live(&request), None);
    stack.set("limit", "3m").apply().assert_says("0 added, 1 changed, 0 destroyed");
}

#[test]
fn the_unversioned_request_says_that_its_api_is_gone_and_moves() {
    let unversioned = r#"
        resource "kubernetes_certificate_signing_request" "it" {
          metadata { name = "robot" }
          spec { request = "PEM" }
        }
    "#;
    let stack = Stack::new(unversioned);
    stack.plan_fails().assert_says("does not serve certificates.k8s.io/v1beta1");

    // No cluster that we can start serves that API, so this is written out as hashicorp/kubernetes left it.
    let attributes = json!({
        "id": "robot", "auto_approve": true, "certificate": "ISSUED", "timeouts": null,
        "metadata": [{"name": "robot", "generate_name": "", "generation": 0, "resource_version": "", "uid": ""}],
        "spec": [{"request": "PEM", "signer_name": "", "usages": null}],
    });
    let resource = json!({
        "mode": "managed", "type": "kubernetes_certificate_signing_request", "name": "it",
        "provider": "provider[\"registry.terraform.io/hashicorp/kubernetes\"]",
        "instances": [{"schema_version": 0, "attributes": attributes}],
    });
    stack.file(
        "terraform.tfstate",
        json!({"version": 4, "serial": 1, "lineage": "a", "resources": [resource]}).to_string(),
    );
    stack.assert_plan_is_empty().assert_says("to = kubernetes_certificate_signing_request_v1.NAME");

    stack.write(
        r#"
        moved {
          from = kubernetes_certificate_signing_request.it
          to   = kubernetes_certificate_signing_request_v1.it
        }
        resource "kubernetes_certificate_signing_request_v1" "it" {
          metadata { name = "robot" }
          spec {
            request     = "PEM"
            signer_name = "kubernetes.io/kube-apiserver-client"
          }
        }
        "#,
    );
    stack.apply().assert_says("0 destroyed");
    assert_eq!(stack.attributes("kubernetes_certificate_signing_request_v1.it")["certificate"], "ISSUED");
}

#[test]
fn a_signed_request_is_imported_and_a_name_can_be_generated() {
    let stack = Stack::new(SIGNING);
    stack.file("robot.csr", CERTIFICATE_REQUEST).set("approve", true).set("limit", Value::Null);
    let (name, request) = (stack.namespace(), format!("certificatesigningrequest/{}", stack.namespace()));
    let spec = json!({
        "request": BASE64_STANDARD.encode(CERTIFICATE_REQUEST),
        "signerName": "kubernetes.io/kube-apiserver-client",
        "usages": ["client auth"],
    });
    create(&stack, &request, json!({"spec": spec}));
    stack.apply_fails().assert_says("already exists");
    stack.kubectl(&["certificate", "approve", name]);
    eventually("it is signed", || stack.live(&request)["status"]["certificate"].is_string());
    stack.import("kubernetes_certificate_signing_request_v1.it", name);
    stack.assert_plan_is_empty();

    stack.write(SIGNING.replace("name = var.namespace", "generate_name = \"robot-\"")).apply();
    let state = stack.attributes("kubernetes_certificate_signing_request_v1.it");
    assert!(
        state["id"].as_str().unwrap().starts_with("robot-") && state["id"] == state["metadata"][0]["name"],
        "{state}"
    );
}
