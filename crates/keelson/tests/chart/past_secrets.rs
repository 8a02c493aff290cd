//! Helm's history keeps the secrets that the configuration has dropped, and a rollback brings them back.

use testbed::tools::HELM_3;

use super::*;
use crate::manifest::support::assert_hides;

const TEMPLATE: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, labels: {team: {{ .Values.team | default "none" }} } }
data:
  dsn: "db://{{ .Values.password }}"
  script: |
    start
    login {{ .Values.password | default "" | b64enc }}
{{ if .Values.password }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}, data: {password: {{ .Values.password }} } }
{{ end }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "job:1", args: [--fixed]}]} } }
{{ if .Values.fails }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: fails, annotations: {helm.sh/hook: post-upgrade} }
spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: a, image: "job:fail"}]} } }
{{ end }}
"#;
const WRITE_ONLY: &str = "set_wo = [{ name = \"password\", value = \"swordfish\" }]\nset_wo_revision = 1";

fn shown(settings: &str) -> String {
    hcl(&format!("show_values = true\n{settings}"))
}

fn installed(settings: &str) -> Stack {
    let stack = Stack::new(shown(settings));
    small_chart(stack.env("PATH", HELM_3.directory()), "harbour", "1.0.0", TEMPLATE);
    stack.apply();
    stack
}

fn run_helm(stack: &Stack, arguments: &str) {
    helm(stack, &HELM_3, &stack.cluster().kubeconfig(), arguments);
}

#[track_caller]
fn assert_nowhere(stack: &Stack, run: Run) {
    assert_hides(&format!("{}{}{}", run.text, stack.state(), stack.private(CHART)), &["swordfish"]);
}

fn refresh(stack: &Stack) -> Run {
    stack.run(&["apply", "-refresh-only", "-auto-approve"]).succeeded()
}

#[test]
fn a_rollback_to_write_only_values_stores_and_prints_none() {
    let stack = installed(WRITE_ONLY);
    stack.write(shown("")).apply();
    // The successor goes on from the same history.
    stack.run(&["apply", "-auto-approve", &format!("-replace={CHART}")]).succeeded();
    let job = stack.uid("job/once");

    run_helm(&stack, "rollback port 1");
    let set_status = |status: &str| {
        stack.kubectl(&["label", "--overwrite", "secret/sh.helm.release.v1.port.v4", &format!("status={status}")])
    };
    set_status("pending-rollback");
    assert_nowhere(&stack, refresh(&stack));
    set_status("deployed");
    assert_nowhere(&stack, refresh(&stack));
    run_helm(&stack, "upgrade port ./harbour --reuse-values --set=team=blue");
    assert_nowhere(&stack, refresh(&stack));
    assert_nowhere(&stack, stack.apply());

    assert_eq!(stack.live("configmap/settings")["data"]["dsn"], "db://");
    assert_eq!((stack.try_live("configmap/extra"), stack.uid("job/once")), (None, job));
    stack.assert_plan_is_empty();
}

#[test]
fn an_atomic_upgrade_that_goes_back_to_write_only_values_stores_none() {
    let stack = installed(WRITE_ONLY);
    stack.write(shown("values = [\"fails: 1\"]")).apply_fails();

    assert_nowhere(&stack, stack.write(shown("values = [\"fails: 2\"]\natomic = true")).apply_fails());

    assert_eq!(stack.live("configmap/settings")["data"]["dsn"], "db://swordfish");
    assert_nowhere(&stack, stack.write(shown("")).apply());
    stack.assert_plan_is_empty();
}

#[test]
fn write_only_values_are_remembered_from_an_upgrade_that_was_undone() {
    let stack = installed("");
    stack.write(shown(&format!("{WRITE_ONLY}\nvalues = [\"fails: 1\"]\natomic = true"))).apply_fails();

    run_helm(&stack, "rollback port 2");

    assert_nowhere(&stack, refresh(&stack));
}

#[test]
fn a_rollback_to_sensitive_values_prints_none() {
    let stack = installed(
        r#"set_sensitive = [{ name = "password", value = "swordfish" }, { name = "team", value = "marlin" }]"#,
    );
    stack.write(shown("")).apply();

    run_helm(&stack, "rollback port 1");

    assert_hides(&format!("{}{}", refresh(&stack).text, stack.apply().text), &["swordfish", "marlin"]);
    stack.assert_plan_is_empty();
}
