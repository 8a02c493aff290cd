//! Details in which a chart must behave as under Helm.

use serde_json::json;
use testbed::eventually;
use testbed::tools::{HELM, HELM_3};

use super::*;

fn stack(template: &str, settings: &str) -> Stack {
    let stack = Stack::new(hcl(settings));
    small_chart(stack.env("PATH", HELM_3.directory()), "harbour", "1.0.0", template);
    stack
}

fn job(metadata: &str, spec: &str) -> String {
    let pod = "{restartPolicy: Never, containers: [{name: a, image: 'job:1'}]}";
    format!("{{apiVersion: batch/v1, kind: Job, metadata: {metadata}, spec: {{{spec}, template: {{spec: {pod} }} }} }}")
}

#[test]
fn a_charts_own_crd_wins_and_is_no_hook() {
    let (stack, group) = (stack("", ""), format!("{}.example.com", testbed::unique_name("sea")));
    let crd = include_str!("harbour/crds/buoys.yaml").replace("GROUP", &group);
    let hook = crd.replacen("metadata:\n", "metadata:\n  annotations: {helm.sh/hook: crd-install}\n", 1);
    assert_ne!(hook, crd);
    small_chart(&stack, "harbour/charts/a", "1.0.0", "");
    stack.file("harbour/charts/a/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}");
    stack
        .file("harbour/crds/z.yaml", hook)
        .file("harbour/charts/a/crds/a.yaml", crd.replace("first", "second"))
        .apply();

    let live = stack.live(&format!("crd/buoys.{group}"));
    assert_eq!(live["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["description"], "first");
}

#[test]
fn a_suspended_hook_is_awaited_until_it_has_run() {
    let stack = stack(&job("{name: queued, annotations: {helm.sh/hook: pre-install} }", "suspend: true"), "");
    let mut apply = stack.spawn(&["apply", "-auto-approve"]);
    eventually("the Job is suspended", || {
        stack.try_live("job/queued").is_some_and(|it| it["status"]["conditions"].is_array())
    });
    assert!(apply.is_running());

    stack.kubectl(&["patch", "job/queued", "-p", r#"{"spec": {"suspend": false}}"#]);
    apply.wait().succeeded();
    assert_eq!(stack.live("job/queued")["status"]["succeeded"], 1);
}

#[test]
fn an_upgrade_runs_an_expired_job_again() {
    let stack = stack(&job("{name: sweep}", "ttlSecondsAfterFinished: 0"), "");
    stack.apply();
    eventually("the Job has gone", || stack.try_live("job/sweep").is_none());
    stack.assert_plan_is_empty();
    let proxy = stack.proxy();

    stack.write(hcl("values = [\"a: 1\"]")).apply().assert_says("Jobs that run again");

    assert!(proxy.writes().iter().any(|write| write.json()["kind"] == "Job"));
}

#[test]
fn the_wait_spares_a_set_that_people_start_and_jobs_if_asked() {
    let held = "{annotations: {testbed.example.com/hold: ''}, labels: {app: vault} }";
    let set = format!(
        "{{apiVersion: apps/v1, kind: StatefulSet, metadata: {{name: vault}}, spec: {{updateStrategy: {{type: OnDelete}}, \
         selector: {{matchLabels: {{app: vault}} }}, template: {{metadata: {held}, spec: {{containers: [{{name: a, image: a}}]}} }} }} }}"
    );
    let failing = job("{name: fails}", "backoffLimit: 0").replace("job:1", "job:fail");
    stack(&format!("{set}\n---\n{failing}"), "wait_for_jobs = false\ntimeouts { create = \"20s\" }").apply();
}

#[test]
fn a_field_that_the_kind_lacks_is_dropped_with_a_warning() {
    let template = history::WEB.replace("name: app,", "name: app, securityContext: {fsGroup: 1, runAsUser: 1},");
    let stack = stack(&template, "");
    stack.write(history::with("web:1", "")).apply().assert_says("securityContext.fsGroup");
    stack.assert_plan_is_empty();
    stack.write(history::with("web:2", "")).apply();
    assert_eq!(history::container(&stack)["securityContext"], json!({"runAsUser": 1}));

    stack.run(&["state", "rm", CHART]).succeeded();
    stack.import(CHART, &format!("{}/port", stack.namespace())).assert_says("securityContext.fsGroup");
    let plan = stack.plan();
    assert_eq!(plan.change(CHART)["before"]["objects"], plan.change(CHART)["after"]["objects"], "{}", plan.text);
}

#[test]
fn helm_learns_of_all_apis_in_two_requests() {
    for tool in [&HELM_3, &HELM] {
        let stack = stack("{{ $_ := .Capabilities.APIVersions.Has \"a/v1\" }}", "");
        let proxy = stack.env("PATH", tool.directory()).proxy();
        stack.plan();
        let of_one_api = proxy.requests().into_iter().filter(|it| it.path.starts_with("/apis/")).map(|it| it.path);
        assert_eq!(Vec::from_iter(of_one_api), [""; 0]);
    }
}
