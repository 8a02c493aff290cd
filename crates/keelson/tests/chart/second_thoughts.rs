//! Installs that are not the first, and upgrades that change what an object is.

use testbed::tools::HELM;

use super::*;

fn stack_with(template: &str) -> Stack {
    let stack = Stack::new(hcl(""));
    small_chart(stack.env("PATH", HELM.directory()), "harbour", "1.0.0", template);
    stack
}

#[test]
fn a_lookup_finds_a_password_that_someone_has_deleted() {
    let stack = stack_with(
        r#"{{ $drawn := randAlphaNum 20 }}
{apiVersion: v1, kind: Secret, metadata: {name: drawn}, stringData: {password: "{{ $drawn }}"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: copy}, data: {url: "db://{{ $drawn }}@db"}}
---
apiVersion: v1
kind: Secret
metadata: {name: hook, annotations: {helm.sh/hook: "pre-install,pre-upgrade"} }
data: {password: {{ dig "data" "password" (randAlphaNum 20 | b64enc) (lookup "v1" "Secret" .Release.Namespace "hook") }} }
---
apiVersion: batch/v1
kind: Job
metadata: {name: seed, annotations: {helm.sh/hook: post-install} }
spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: a, image: "seed:fail"}]} } }"#,
    );
    let all = || ["secret/hook", "secret/drawn", "configmap/copy"].map(|name| stack.live(name)["data"].take());
    stack.apply_fails().assert_says("post-install hook");
    let first = all();

    stack.kubectl(&["delete", "secret/hook"]);
    edit(&stack, "harbour/templates/all.yaml", "seed:fail", "seed:1");
    stack.apply();
    let second = all();
    assert_eq!(second[0], first[0]);
    assert!(second[1] != first[1] && second[2] != first[2], "Helm's new rendering stands");

    stack.kubectl(&["delete", "secret/hook"]);
    edit(&stack, "harbour/Chart.yaml", "1.0.0", "1.0.1");
    stack.apply();
    assert_eq!(all()[0], first[0]);
}

#[test]
fn an_object_becomes_a_hook_and_a_reinstall_finds_what_was_kept() {
    let stack = stack_with(
        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: pilot, annotations: {a: b} } }
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: log, annotations: {helm.sh/resource-policy: keep} } }",
    );
    stack.apply();
    let log = stack.uid("configmap/log");

    edit(&stack, "harbour/templates/all.yaml", "a: b", "helm.sh/hook: pre-upgrade");
    stack.apply().assert_does_not_say("not deleted");
    stack.destroy();
    stack.apply();

    assert_eq!(stack.uid("configmap/log"), log);
}

#[test]
fn a_take_over_sees_an_edit_that_helms_record_cannot_show() {
    let stack = stack_with("{apiVersion: v1, kind: ConfigMap, metadata: {name: outer} }");
    small_chart(
        &stack,
        "harbour/charts/pilot",
        "1.0.0",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: inner}, data: {a: one} }",
    );
    stack.file("harbour/charts/pilot/Chart.yaml", "apiVersion: v2\nname: pilot\nversion: 1.0.0\n");
    helm(&stack, &HELM, &stack.cluster().kubeconfig(), "install port ./harbour");
    edit(&stack, "harbour/charts/pilot/templates/all.yaml", "one", "two");

    stack.import(CHART, &format!("{}/port", stack.namespace()));
    stack.apply();

    assert_eq!(stack.live("configmap/inner")["data"]["a"], "two");
    stack.assert_plan_is_empty();
}

#[test]
fn a_replacement_may_look_up_what_it_deletes() {
    let stack = stack_with(
        r#"apiVersion: v1
kind: ServiceAccount
metadata:
  name: pilot
  labels: {known: "{{ empty (lookup "v1" "ServiceAccount" .Release.Namespace "pilot") }}"}"#,
    );
    stack.apply();
    stack.run(&["apply", "-auto-approve", "-replace", CHART]).succeeded();
    stack.live("serviceaccount/pilot");
}
