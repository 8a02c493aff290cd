//! With write-only values, no plan and no state has rendered text.

use std::io::Read;

use serde_json::json;
use testbed::Webhook;
use testbed::tools::HELM_3;

use super::*;
use crate::manifest::support::assert_hides;

const TEMPLATE: &str = r#"
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: {{ .Values.password }} }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: web} }
  template:
    metadata: {labels: {app: web} }
    spec:
      containers:
      - {name: app, image: {{ .Values.image }}, args: [--plain, "--key={{ .Values.key }}"], env: [{name: DSN, value: "db://{{ .Values.password }}"}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: farewell, annotations: {helm.sh/hook: post-delete} }
data: {password: {{ .Values.password }} }
{{ if .Values.fails }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: fails, annotations: {helm.sh/hook: post-upgrade} }
spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: a, image: "job:fail"}]} } }
{{ end }}
"#;
const SETTINGS: &str = r#"
    values_wo          = [yamlencode({ key = "marlin" })]
    values_wo_revision = 1
    set_wo             = [{ name = "password", value = var.password }]
    set_wo_revision    = var.revision
    set                = [{ name = "image", value = var.image }, { name = "fails", value = var.image == "web:3" }]
    show_values        = true
    atomic             = true
"#;
const VARIABLES: &str = r#"
    variable "password" { ephemeral = true }
    variable "revision" { default = 1 }
    variable "image" { default = "web:1" }
"#;

#[test]
fn write_only_values_are_in_no_plan_or_state_and_drift_is_still_seen() {
    let stack = Stack::new(hcl(SETTINGS) + VARIABLES);
    small_chart(stack.env("PATH", HELM_3.directory()), "harbour", "1.0.0", TEMPLATE);
    let _webhook = Webhook::start(stack.cluster(), stack.namespace(), &["deployments"], |mut web| {
        let argument = &mut web["spec"]["template"]["spec"]["containers"][0]["args"][1];
        *argument = argument.as_str().unwrap().replace("--key", "-k").into();
        web
    });
    let dsn = || stack.live("deployment/web")["spec"]["template"]["spec"]["containers"][0]["env"][0]["value"].take();
    let apply = |is_to_work: bool| {
        let plan = stack.plan();
        let run = if is_to_work { stack.apply_plan(&plan) } else { stack.apply_plan_fails(&plan) };
        let (mut saved, mut all) = (zip::ZipArchive::new(fs::File::open(&plan.file).unwrap()).unwrap(), Vec::new());
        for name in ["tfplan", "tfstate"] {
            saved.by_name(name).unwrap().read_to_end(&mut all).unwrap();
        }
        let all = format!(
            "{}{}{}{}{}",
            String::from_utf8_lossy(&all),
            plan.text,
            run.text,
            stack.state(),
            stack.private(CHART)
        );
        assert_hides(&all, &["swordfish", "starfish", "marlin"]);
        assert!(!stack.state().to_string().contains("--plain"));
        plan.text
    };
    stack.set("password", "swordfish");
    apply(true);
    assert_eq!(dsn(), "db://swordfish");
    stack.set("password", "starfish").assert_plan_is_empty();

    stack.kubectl(&["set", "env", "deployment/web", "DSN=none"]);
    assert!(apply(true).contains("(changed outside Terraform)"));
    assert_eq!(dsn(), "db://starfish");

    stack.set("password", "swordfish").set("revision", 2).set("image", "web:2");
    assert!(apply(true).contains(r#""web:1" -> "web:2""#));
    stack.assert_plan_is_empty();

    stack.set("password", "starfish").set("image", "web:3");
    apply(false);
    assert_eq!(dsn(), "db://swordfish");

    stack.destroy();
    assert_eq!(stack.live("configmap/farewell")["data"], json!({"password": "swordfish"}));
}

#[test]
fn an_upgrade_away_from_write_only_values_that_fails_stores_none() {
    let stack = Stack::new(hcl(SETTINGS) + VARIABLES);
    let template = TEMPLATE.replace("post-upgrade", "pre-upgrade");
    small_chart(stack.env("PATH", HELM_3.directory()), "harbour", "1.0.0", &template);
    stack.set("password", "swordfish").apply();
    let plain =
        |fails: bool| hcl(&format!("values = [\"{{image: web, password: plain, fails: {fails}}}\"]")) + VARIABLES;

    let run = stack.write(plain(true)).apply_fails();

    assert_hides(&format!("{}{}{}", run.text, stack.state(), stack.private(CHART)), &["swordfish", "marlin"]);
    stack.write(plain(false)).apply();
    stack.assert_plan_is_empty();
}
