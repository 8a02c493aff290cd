//! No error or warning prints free text without `show_values`.

use serde_json::{Value, json};
use testbed::tools::HELM;
use testbed::{Run, Stack, Webhook};

use crate::manifest::support::{Buoys, assert_hides};

const HOW_TO_SEE: &str = "To see hidden text, set show_values = true";

const SETTINGS: &str = r#"
    variable "secret" { sensitive = true }
    variable "all" { default = null }
    variable "own" { default = null }
    provider "kubernetes" { show_values = var.all }
"#;

/// Each family writes the secret to a ConfigMap of its own name.
const FAMILIES: &str = r#"
    locals {
      map = { for name in ["manifest", "bundle"] : name => {
        apiVersion = "v1", kind = "ConfigMap", metadata = { name = name, namespace = var.namespace }, data = { dsn = var.secret }
      } }
    }
    resource "kubernetes_config_map_v1" "it" {
      metadata {
        name      = "typed"
        namespace = var.namespace
      }
      data = { dsn = var.secret }
    }
    resource "kubernetes_manifest" "it" {
      manifest    = local.map.manifest
      show_values = var.own
    }
    resource "kubernetes_bundle" "it" { yaml = yamlencode(local.map.bundle) }
    resource "kubernetes_chart" "it" {
      name      = "it"
      chart     = "./chart"
      namespace = var.namespace
      values    = [yamlencode({ dsn = var.secret })]
    }
    resource "kubernetes_patch" "it" {
      api_version = "v1"
      kind        = "ConfigMap"
      metadata {
        name      = "patch"
        namespace = var.namespace
      }
      patch = { data = { dsn = var.secret } }
    }
    resource "kubernetes_config_map_v1_data" "it" {
      metadata {
        name      = "entries"
        namespace = var.namespace
      }
      data = { dsn = var.secret }
    }
"#;
const NAMES: [&str; 6] = ["typed", "manifest", "bundle", "chart", "patch", "entries"];

/// The errors and warnings of an apply, and the provider's log.
fn said(stack: &Stack) -> Run {
    let mut run = stack.run(&["apply", "-json", "-auto-approve"]);
    let lines = run.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let parts = lines.flat_map(|mut line| ["summary", "detail"].map(|part| line["diagnostic"][part].take()));
    run.text = parts.filter_map(|part| Some(format!("{}\n", part.as_str()?))).collect();
    run.text.extend(run.log.lines().filter(|line| line.contains("Waiting for")));
    run
}

#[test]
fn no_family_repeats_what_a_webhook_quotes_or_overrides() {
    let stack = Stack::new(format!("{SETTINGS}{FAMILIES}"));
    stack.env("PATH", HELM.directory()).env("KUBE_DRY_RUN", "warn").set("secret", "swordfish");
    stack.file("chart/Chart.yaml", "apiVersion: v2\nname: it\nversion: 1.0.0\n").file(
        "chart/templates/all.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: chart}, data: {dsn: {{ .Values.dsn }} } }",
    );
    for name in ["patch", "entries"] {
        stack.kubectl(&["create", "configmap", name]);
    }
    let _webhook = Webhook::reviewing(stack.cluster(), stack.namespace(), &["configmaps"], |mut map| {
        match map["data"]["dsn"].as_str().map(str::to_owned) {
            Some(dsn) if dsn == "swordfish" => {
                Err(format!("{} has {dsn}, or '{}'", map["metadata"]["name"], dsn.to_uppercase()))
            }
            Some(_) => {
                map["data"]["dsn"] = "pike".into();
                Ok(map)
            }
            None => Ok(map),
        }
    });
    let [hidden, shown] = ["(hidden), or '(hidden)'", "swordfish, or 'SWORDFISH'"];

    let run = said(&stack).failed();
    NAMES.iter().for_each(|name| _ = run.assert_says(&format!("\"{name}\" has {hidden}")));
    run.assert_says("A dry run found this").assert_says(HOW_TO_SEE);
    assert_hides(&run.text, &["swordfish", "SWORDFISH"]);

    let run = said(stack.set("own", true)).failed();
    run.assert_says(&format!("\"manifest\" has {shown}")).assert_says(&format!("\"typed\" has {hidden}"));

    let run = said(stack.set("all", true).set("own", false)).failed();
    for name in NAMES {
        run.assert_says(&format!("\"{name}\" has {}", if name == "manifest" { hidden } else { shown }));
    }

    let run = said(stack.set("all", false).set("secret", "marlin")).succeeded();
    assert_eq!(run.text.matches("dsn: \"(hidden)\" became \"(hidden)\"").count(), NAMES.len(), "{}", run.text);
    assert_hides(&run.text, &["marlin", "pike"]);
}

#[test]
fn validation_and_a_failed_wait_keep_their_reasons_and_lose_the_value() {
    let buoys = Buoys::new();
    let stack = Stack::new(format!(
        r#"{SETTINGS}
        resource "kubernetes_service_v1" "it" {{
          metadata {{
            name      = "it"
            namespace = var.namespace
          }}
          spec {{
            type          = "ExternalName"
            external_name = var.secret
          }}
        }}
        resource "kubernetes_manifest" "it" {{
          manifest = {{
            apiVersion = "{}/v1", kind = "Buoy", spec = {{ colour = var.secret }}
            metadata   = {{ name = "it", namespace = var.namespace }}
          }}
          wait {{
            condition {{ type = "Ready" }}
            fields = {{ "spec.colour" = "^red$" }}
          }}
        }}"#,
        buoys.group
    ));
    buoys.install(&stack);
    stack.env("KUBE_DRY_RUN", "warn").env("TF_LOG_PROVIDER", "info").set("secret", "Sword_fish");

    let run = std::thread::scope(|scope| {
        let apply = scope.spawn(|| said(&stack));
        testbed::eventually("the object exists", || stack.try_live(&buoys.reference("it")).is_some());
        let message = "cannot paint \"it\" in Sword_fish or \"SWORD\"";
        let stalled = json!({"type": "Stalled", "status": "True", "reason": "NoPaint", "message": message});
        let path = format!("{}/status", stack.path(&buoys.reference("it")));
        stack.cluster().api().patch(&path, &json!({"status": {"conditions": [stalled]}}));
        apply.join().unwrap().failed()
    });

    run.assert_says("spec.externalName: Invalid value: \"(hidden)\": a lowercase RFC 1123 subdomain");
    run.assert_says("(e.g. 'example.com'").assert_says(HOW_TO_SEE);
    run.assert_says("it is Stalled (NoPaint: cannot paint \"it\" in (hidden) or \"(hidden)\")");
    assert_hides(&run.text, &["Sword_fish", "SWORD"]);
}
