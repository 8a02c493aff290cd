//! Helm and Keelson can each go on from what the other has done to a release.

use serde_json::{Value, json};
use testbed::tools::{HELM, HELM_3};
use testbed::{Fault, Request};

use super::*;

pub const WEB: &str = r#"
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  progressDeadlineSeconds: 60
  selector: {matchLabels: {app: web} }
  template:
    metadata: {labels: {app: web} }
    spec: {containers: [{name: app, image: "{{ .Values.image }}", args: {{ toJson .Values.args }} }]}
{{ if .Values.more }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: more}, data: {dsn: {{ .Values.more }} } }
{{ end }}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: {{ (lookup "v1" "Secret" .Release.Namespace "login").data | default dict | dig "password" (randAlpha 9 | b64enc) | b64dec }} }
---
apiVersion: v1
kind: ConfigMap
metadata: {name: probe, annotations: {helm.sh/hook: test} }
"#;

pub fn with(image: &str, more: &str) -> String {
    hcl(&format!("set = [{{ name = \"image\", value = {image:?} }}]\n{more}"))
}

pub fn stack(hcl: String) -> Stack {
    let stack = Stack::new(hcl);
    small_chart(stack.env("PATH", HELM_3.directory()), "harbour", "1.0.0", WEB);
    stack
}

pub fn container(stack: &Stack) -> Value {
    stack.live("deployment/web")["spec"]["template"]["spec"]["containers"][0].take()
}

/// As in `1 superseded Install complete`.
pub fn history(stack: &Stack) -> Vec<String> {
    let said = helm(stack, &HELM, &stack.cluster().kubeconfig(), "history port -o json").stdout;
    let line = |it: &Value| format!("{} {} {}", it["revision"], it["status"], it["description"]).replace('"', "");
    serde_json::from_str::<Vec<Value>>(&said).unwrap().iter().map(line).collect()
}

#[test]
fn a_release_goes_back_and_forth_with_nothing_lost() {
    let stack = stack(with("web:1", "description = \"by us\""));
    let run_helm = |tool, arguments| helm(&stack, tool, &stack.cluster().kubeconfig(), arguments);
    stack.apply();
    let (web, password) = (stack.uid("deployment/web"), stack.live("secret/login")["data"].take());

    for tool in [&HELM_3, &HELM] {
        run_helm(tool, "list").assert_says("deployed harbour-1.0.0");
        run_helm(tool, "get values port").assert_says("image: web:1");
        run_helm(tool, "test port");
        stack.assert_plan_is_empty();

        run_helm(tool, "upgrade port ./harbour --reuse-values --set=args={--debug},more=swordfish");
        let run = stack.apply();
        run.assert_says("was made outside this state")
            .assert_says("containers[app].args")
            .assert_does_not_say("swordfish");
        run.assert_says(&format!("Removed: ConfigMap \"{}/more\"", stack.namespace()));
        assert_eq!((container(&stack)["args"].take(), stack.try_live("configmap/more")), (Value::Null, None));
    }

    stack.write(with("web:2", "max_history = 3")).apply();
    run_helm(&HELM, "rollback port");
    assert_eq!(container(&stack)["image"], "web:1");
    stack.run(&["apply", "-refresh-only", "-auto-approve"]).succeeded();
    stack.apply().assert_says(r#""web:1" -> "web:2""#);
    assert_eq!(
        history(&stack),
        ["6 superseded Upgrade complete", "7 superseded Rollback to 5", "8 deployed Upgrade complete"]
    );

    run_helm(&HELM_3, "upgrade port ./harbour --reuse-values");
    stack.assert_plan_is_empty();
    assert_eq!((stack.uid("deployment/web"), stack.live("secret/login")["data"].take()), (web, password));
    stack.destroy();
    assert_eq!(run_helm(&HELM, "list --short").stdout.trim(), "");
}

#[test]
fn nothing_is_written_while_helm_is_at_work_or_after_it_has_been() {
    let stack = stack(with("web:1", ""));
    stack.apply();
    let (plan, proxy) = (stack.write(with("web:2", "")).plan(), stack.proxy());
    helm(&stack, &HELM_3, &stack.cluster().kubeconfig(), "upgrade port ./harbour --set=image=web:9");

    stack.apply_plan_fails(&plan).assert_says("Helm has changed the release since it was last read");
    stack.kubectl(&["label", "--overwrite", "secret/sh.helm.release.v1.port.v2", "status=pending-upgrade"]);
    stack.apply_fails().assert_says("delete secret sh.helm.release.v1.port.v2");
    stack.destroy_fails().assert_says("Helm is working on this release");
    assert_eq!(proxy.writes().len(), 0);

    stack.kubectl(&["delete", "secret/sh.helm.release.v1.port.v2"]);
    stack.apply();
    assert_eq!((container(&stack)["image"].take(), history(&stack).len()), (json!("web:2"), 2));
}

#[test]
fn a_release_works_without_its_record_and_gets_one_with_its_next_write() {
    let stack = stack(with("web:1", ""));
    let proxy = stack.proxy();
    let is_a_record = |request: &Request| request.json()["type"] == "helm.sh/release.v1";
    proxy.rule(move |request| if is_a_record(request) { Fault::status(403) } else { Fault::Pass });
    stack.apply().assert_says("is not up to date");
    stack.assert_plan_is_empty();

    proxy.pass_everything();
    stack.kubectl(&["set", "image", "deployment/web", "app=web:9"]);
    stack.apply();

    assert_eq!(history(&stack), ["1 deployed Install complete"]);
    helm(&stack, &HELM, &stack.cluster().kubeconfig(), "upgrade port ./harbour --reuse-values");
}

#[test]
fn an_install_does_not_take_the_name_of_another_release() {
    let stack = stack(with("web:1", ""));
    small_chart(&stack, "other", "1.0.0", "{apiVersion: v1, kind: ConfigMap, metadata: {name: other} }");
    helm(&stack, &HELM_3, &stack.cluster().kubeconfig(), "install port ./other");

    stack.apply_fails().assert_says("already exists").assert_says("Import it");

    assert_eq!((history(&stack).len(), stack.try_live("deployment/web")), (1, None));
}

#[test]
fn a_replacement_goes_on_from_the_history_and_another_install_is_left_alone() {
    let stack = stack(with("web:1", ""));
    let run_helm = |arguments| helm(&stack, &HELM_3, &stack.cluster().kubeconfig(), arguments);
    stack.apply();
    stack.run(&["apply", "-auto-approve", &format!("-replace={CHART}")]).succeeded();
    assert_eq!(history(&stack), ["1 superseded Install complete", "2 deployed Install complete"]);

    run_helm("uninstall port");
    run_helm("install port ./harbour --set=image=web:7");
    run_helm("upgrade port ./harbour --set=image=web:8");
    stack.apply_fails().assert_says("was replaced outside Terraform");
    assert_eq!(container(&stack)["image"], "web:8");

    stack.write(with("web:1", "adopt = true")).apply();
    run_helm("get values port").assert_says("web:1");
}
