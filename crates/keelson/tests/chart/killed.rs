//! Applies that are killed, of a bundle and of a chart with the same objects.

use serde_json::{Value, json};
use testbed::tools::HELM;
use testbed::{Fault, Request, eventually, unique_name};

use super::*;

const BUNDLE: &str = r#"resource "kubernetes_bundle" "it" {
  yaml      = file("harbour/templates/all.yaml")
  namespace = var.namespace
}"#;

fn install<'a>(stack: &'a Stack, documents: &[&str]) -> &'a Stack {
    small_chart(stack.env("PATH", HELM.directory()), "harbour", "1.0.0", &documents.join("\n---\n"));
    stack
}

fn config_map(name: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {{{data}}}")
}

fn workload(kind: &str, name: &str, spec: &str, container: &str) -> String {
    let (api_version, restart) = if kind == "Job" { ("batch/v1", "Never") } else { ("apps/v1", "Always") };
    let selector = if kind == "Job" { String::new() } else { format!("selector: {{matchLabels: {{app: {name}}} }}") };
    format!(
        "apiVersion: {api_version}
kind: {kind}
metadata: {{name: {name}}}
spec:
  {selector}
  {spec}
  template:
    metadata: {{labels: {{app: {name}}} }}
    spec: {{restartPolicy: {restart}, containers: [{{name: app, {container}}}]}}"
    )
}

const CLAIM: &str = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi} } }";
const TEMPLATES: &str = "volumeClaimTemplates:
  - {metadata: {name: own}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi} } } }";
/// Of a later stage than the others, so that they have all been written when its turn comes.
const LAST: &str =
    "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\nmetadata: {name: NAME}";

/// Kills the CLI and the provider when they try to write [`LAST`].
fn apply_and_die(stack: &Stack) {
    let is_last = |request: &Request| request.is_write() && request.path.contains("/validatingwebhookconfigurations");
    let (proxy, (arrived, arrival)) = (stack.proxy(), std::sync::mpsc::channel());
    proxy.rule(move |request| match is_last(request) {
        true => arrived.send(()).map_or(Fault::Reset, |()| Fault::NeverAnswer),
        false => Fault::Pass,
    });
    let mut running = stack.spawn(&["apply", "-auto-approve", "-lock=false", "-state=killed.tfstate"]);
    while arrival.recv_timeout(Duration::from_millis(100)).is_err() {
        assert!(running.is_running(), "{}", running.text_so_far());
    }
    drop(running);
    stack.env("KUBE_CONFIG_PATH", stack.cluster().kubeconfig());
}

fn a_killed_first_install_is_resumed_and_no_other(hcl: &str) {
    let stack = &Stack::new(hcl);
    let last = LAST.replace("NAME", stack.namespace());
    let hook = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: hook, annotations: {helm.sh/hook: pre-install} }";
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: hunter2}";
    let (set, job) =
        (workload("StatefulSet", "db", TEMPLATES, "image: 'db:1'"), workload("Job", "setup", "", "image: 'job:1'"));
    let documents = |tide: &str| {
        install(stack, &[&config_map("a", tide), &config_map("b", ""), CLAIM, hook, secret, &set, &job, &last])
    };
    let group = format!("{}.example.com", unique_name("killed"));
    stack.file("harbour/crds/buoys.yaml", include_str!("harbour/crds/buoys.yaml").replace("GROUP", &group));
    apply_and_die(documents("tide: low"));
    let references = ["configmap/a", "pvc/data", "secret/login", "statefulset/db", "job/setup"];
    let before = references.map(|reference| stack.uid(reference));

    // Someone else's object stays theirs, although the killed install had one of that name, with Helm's annotations.
    let helms = json!({"meta.helm.sh/release-name": "port", "meta.helm.sh/release-namespace": stack.namespace()});
    stack.kubectl(&["delete", "configmap/b"]);
    stack.cluster().api().create(&stack.path("configmap"), &json!({"metadata": {"name": "b", "annotations": helms}}));
    stack.apply_fails().assert_says("resumes an install").assert_says("already exist");
    stack.kubectl(&["delete", "configmap/b"]);
    // That apply has failed and not been killed, so its state answers for the objects.
    let other_stack = || stack.run(&["apply", "-auto-approve", "-state=other.tfstate"]).failed();
    other_stack().assert_says("already exist").assert_does_not_say("resumes an install");

    documents("tide: high").apply();
    assert_eq!(references.map(|reference| stack.uid(reference)), before);
    assert_eq!(stack.live("configmap/a")["data"]["tide"], "high");
    stack.assert_plan_is_empty();
    stack.destroy();
    eventually("all have gone", || references.iter().all(|reference| stack.try_live(reference).is_none()));

    // Killed twice.
    apply_and_die(stack);
    apply_and_die(stack);
    let before = references.map(|reference| stack.uid(reference));
    stack.apply();
    assert_eq!(references.map(|reference| stack.uid(reference)), before);
    stack.assert_plan_is_empty();
    other_stack().assert_says("already exist");
}

#[test]
fn a_killed_first_install_of_a_bundle_is_resumed_and_no_other() {
    a_killed_first_install_is_resumed_and_no_other(BUNDLE);
}

#[test]
fn a_killed_first_install_of_a_chart_is_resumed_and_no_other() {
    a_killed_first_install_is_resumed_and_no_other(&hcl(""));
}

fn a_killed_update_is_taken_back_or_repeated(hcl: &str) {
    let stack = &Stack::new(hcl);
    let secret = |name: &str, data: &str| {
        format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: {name}}}\nstringData: {{{data}}}")
    };
    let old = [
        config_map("a", "tide: low"),
        secret("login", "user: me"),
        workload("Deployment", "web", "", "image: 'web:1', env: [{name: A, value: a}]"),
        workload("Job", "setup", "", "image: 'job:1'"),
    ];
    let new = [
        config_map("a", "tide: high, added: hunter2"),
        secret("login", "user: me, password: hunter2"),
        workload(
            "Deployment",
            "web",
            "minReadySeconds: 1",
            "image: 'web:1', env: [{name: B, value: hunter2}, {name: A, value: a}]",
        ),
        workload("Job", "setup", "", "image: 'job:2', args: [more]"),
        config_map("new", "tide: hunter2"),
        secret("new", "password: hunter2"),
        CLAIM.to_owned(),
        LAST.replace("NAME", stack.namespace()),
    ];
    let configure = |documents: &[String]| install(stack, &documents.iter().map(String::as_str).collect::<Vec<_>>());
    let killed_update = || {
        configure(&new).file("killed.tfstate", stack.state().to_string());
        apply_and_die(stack);
    };
    let contents = || -> Value {
        let job = stack.live("job/setup")["spec"]["template"]["spec"].take();
        let data = ["configmap/a", "secret/login"].map(|reference| stack.live(reference)["data"].take());
        json!([data, stack.live("deployment/web")["spec"], job])
    };
    let added = ["configmap/new", "secret/new", "pvc/data"];
    configure(&old).apply();
    let before = contents();

    killed_update();
    killed_update();
    let plan = configure(&old).plan();
    for words in ["/new\"", "data.added", "data.password", "This plan deletes objects that hold data"] {
        assert!(plan.text.contains(words), "{words}:\n{}", plan.text);
    }
    assert!(!plan.text.contains("hunter2") && !plan.text.contains("replaced outside"), "{}", plan.text);
    stack.apply_plan(&plan);
    assert_eq!(contents(), before);
    assert!(added.iter().all(|reference| stack.try_live(reference).is_none()));
    let proxy = stack.proxy();
    stack.assert_plan_is_empty();
    assert!(
        proxy.requests().iter().all(|request| !request.path.ends_with("/new")),
        "a recorded list is not read again"
    );

    killed_update();
    let uids = || (added.map(|reference| stack.uid(reference)), stack.uid("job/setup"));
    let (made, written) = (uids(), contents());
    stack.apply();
    assert_eq!((uids(), contents()), (made, written));
    stack.assert_plan_is_empty();
}

#[test]
fn a_killed_update_of_a_bundle_is_taken_back_or_repeated() {
    a_killed_update_is_taken_back_or_repeated(BUNDLE);
}

#[test]
fn a_killed_upgrade_of_a_chart_is_taken_back_or_repeated() {
    a_killed_update_is_taken_back_or_repeated(&hcl(""));
}
