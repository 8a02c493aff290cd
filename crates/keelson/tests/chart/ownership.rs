//! Hooks run on the release in state and on no other, and only its own records are deleted.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use testbed::tools::HELM;

use super::*;

const RECORD: &str = "secret/sh.helm.release.v1.port.v1";
const OBJECTS: &str = r#"
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {tide: "{{ .Values.tide }}"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}
"#;
const HOOK: &str = r#"---
{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: "pre-upgrade,pre-delete,post-delete"}}}
"#;

fn run_helm(stack: &Stack, arguments: &str) {
    helm(stack, &HELM, &stack.cluster().kubeconfig(), arguments);
}

/// Helm has installed the release, and the stack has imported it.
fn imported() -> Stack {
    let stack = Stack::new(hcl(""));
    small_chart(&stack, "harbour", "1.0.0", &[OBJECTS, HOOK].concat());
    small_chart(&stack, "theirs", "1.0.0", OBJECTS);
    run_helm(stack.env("PATH", HELM.directory()), "install port ./harbour");
    stack.import(CHART, &format!("{}/port", stack.namespace()));
    stack.apply();
    stack
}

/// Version 0.1.0 stored neither when Helm had installed the release, nor the cluster.
fn as_stored_by_0_1_0(mut state: Value) -> Value {
    let instance = &mut state["resources"][0]["instances"][0];
    let mut record: Value = serde_json::from_str(instance["attributes"]["record"].as_str().unwrap()).unwrap();
    record.as_object_mut().unwrap().remove("helm_installed").unwrap();
    instance["attributes"]["record"] = record.to_string().into();
    let private = BASE64_STANDARD.decode(instance["private"].as_str().unwrap()).unwrap();
    let mut private: Value = serde_json::from_slice(&private).unwrap();
    private.as_object_mut().unwrap().remove("keelson_cluster").unwrap();
    instance["private"] = BASE64_STANDARD.encode(private.to_string()).into();
    state
}

#[test]
fn someone_elses_release_of_our_name_gets_no_hook_and_keeps_its_record() {
    let stack = imported();
    let (state, saved) = (stack.state(), stack.plan_with(&["-destroy"]));
    run_helm(&stack, "uninstall port --no-hooks");
    run_helm(&stack, "install port ./theirs");
    let theirs = [RECORD, "configmap/settings"].map(|reference| stack.live(reference));
    let assert_untouched = || {
        assert_eq!([RECORD, "configmap/settings"].map(|reference| stack.live(reference)), theirs);
        assert_eq!(stack.try_live("configmap/hook"), None);
    };

    stack.apply_plan(&saved).assert_says("delete hooks of port did not run").assert_says("record of port stays");
    assert_untouched();

    stack.file("terraform.tfstate", state.to_string()).write(hcl("values = [\"tide: high\"]"));
    stack.apply_fails().assert_says("The release port was replaced outside Terraform");
    assert_untouched();

    stack.file("terraform.tfstate", as_stored_by_0_1_0(state).to_string()).write(hcl("")).destroy();
    assert_untouched();
}

#[test]
fn a_release_with_one_replaced_object_is_still_hooked_and_loses_its_record() {
    let stack = imported();
    stack.kubectl(&["delete", "configmap", "kept"]);
    stack.kubectl(&["create", "configmap", "kept"]);

    stack.file("terraform.tfstate", as_stored_by_0_1_0(stack.state()).to_string()).destroy();

    assert_eq!([RECORD, "configmap/settings"].map(|reference| stack.try_live(reference)), [None, None]);
    stack.live("configmap/hook");
}

#[test]
fn another_clusters_release_gets_no_hook() {
    let (stack, production) = (imported(), &*crate::QUIET);
    production.api().create("/api/v1/namespaces", &json!({"metadata": {"name": stack.namespace()}}));
    helm(&stack, &HELM, &production.kubeconfig(), "install port ./theirs");
    let (saved, proxy) = (stack.plan_with(&["-destroy"]), FaultProxy::start(production));

    stack.env("KUBE_CONFIG_PATH", proxy.kubeconfig()).apply_plan_fails(&saved).assert_says("another cluster");
    stack.write(hcl("values = [\"tide: high\"]")).apply_fails().assert_says("another cluster");

    assert_eq!(proxy.writes().len(), 0);
}

#[test]
fn a_hook_that_owns_a_claim_is_updated_in_place() {
    let stack = Stack::new(hcl(""));
    let hook = HOOK.replace("pre-upgrade,pre-delete,post-delete", "pre-install,pre-upgrade");
    small_chart(&stack, "harbour", "1.0.0", &[OBJECTS, &hook].concat());
    stack.env("PATH", HELM.directory()).apply();
    let uid = || stack.live("configmap/hook")["metadata"]["uid"].take();
    let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "hook", "uid": uid()});
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let claim = json!({"metadata": {"name": "data", "ownerReferences": [&owner]}, "spec": spec});
    stack.cluster().api().create(&stack.path("pvc"), &claim);

    small_chart(&stack, "harbour", "1.0.1", &[&OBJECTS.replace("tide:", "wind:"), hook.as_str()].concat());
    stack.apply().assert_says("1 changed");

    assert_eq!(uid(), owner["uid"]);
}

#[test]
fn a_release_that_was_replaced_and_then_changed_by_helm_is_destroyed_whole() {
    for (command, is_imported) in
        [("upgrade port ./harbour", false), ("rollback port 1", false), ("rollback port 1", true)]
    {
        let stack = Stack::new(hcl(""));
        small_chart(stack.env("PATH", HELM.directory()), "harbour", "1.0.0", &[OBJECTS, HOOK].concat());
        stack.apply();
        stack.apply_plan(&stack.plan_with(&["-replace", CHART]));
        run_helm(&stack, command);
        stack.kubectl(&["delete", "configmap/hook", "--ignore-not-found"]);
        if is_imported {
            stack.run(&["state", "rm", CHART]).succeeded();
            stack.import(CHART, &format!("{}/port", stack.namespace()));
        }

        stack.destroy();

        assert!(stack.try_live("configmap/hook").is_some(), "{command}");
        assert_eq!([RECORD, "configmap/settings"].map(|it| stack.try_live(it)), [None, None], "{command}");
    }
}
