//! Refusals other than validation, and what `dry_run` makes of them.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use testbed::{Stack, Webhook, eventually};

use super::support::*;

/// Denies the ConfigMaps of the stack's namespace that have the key `banned`.
fn install_policy(stack: &Stack) {
    let (name, api) = (stack.namespace(), "admissionregistration.k8s.io/v1");
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"], "resources": ["configmaps"]});
    let selector = json!({"matchLabels": {"kubernetes.io/metadata.name": name}});
    let policy = json!({
        "matchConstraints": {"resourceRules": [rule], "namespaceSelector": selector},
        "validations": [{"expression": "!has(object.data) || !('banned' in object.data)", "message": "that key is banned"}],
    });
    let binding = json!({"policyName": name, "validationActions": ["Deny"]});
    for (kind, spec) in [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)] {
        stack.kubectl_create(object(api, kind, json!({"metadata": {"name": name}, "spec": spec})).to_string());
    }
    let probe = json!({"metadata": {"name": "probe"}, "data": {"banned": ""}});
    let path = format!("/api/v1/namespaces/{name}/configmaps?dryRun=All");
    eventually("the policy is in force", || stack.cluster().api().request("POST", &path, Some(&probe)).status == 422);
}

#[test]
fn admission_and_a_taken_name_warn_or_fail_or_are_not_asked() {
    let stack = stack("");
    let proxy = stack.proxy();
    install_policy(&stack);
    stack.kubectl(&["label", "namespace", stack.namespace(), "pod-security.kubernetes.io/enforce=baseline"]);
    let _webhook = Webhook::reviewing(stack.cluster(), stack.namespace(), &["secrets"], |secret| {
        Err(format!("no secrets like {}", secret["data"]))
    });
    for family in OWNERS {
        stack.kubectl_create(named(&stack, family, "taken", &config_map(json!({"a": "b"}))).to_string());
    }
    eventually("the account exists", || stack.try_live("serviceaccount/default").is_some());
    let privileged = json!({"securityContext": {"privileged": true}});
    let objects = [
        ("policy", config_map(json!({"banned": "yes"}))),
        ("hooked", object("v1", "Secret", json!({"data": {"password": "aHVudGVyMg=="}}))),
        ("pod", object("v1", "Pod", json!({"spec": pod_spec(privileged.clone())}))),
        ("pods", deployment(privileged)),
        ("taken", config_map(json!({"a": "b"}))),
    ];
    configure(&stack, &objects);
    stack.write(
        r#"resource "kubernetes_secret_v1" "write_only" {
             metadata {
               name      = "write-only"
               namespace = var.namespace
             }
             data_wo          = { password = "swordfish" }
             data_wo_revision = 1
           }
           resource "kubernetes_manifest" "write_only" {
             manifest             = { apiVersion = "v1", kind = "Secret", metadata = { name = "also-write-only", namespace = var.namespace } }
             manifest_wo          = { stringData = { password = "swordfish" } }
             manifest_wo_revision = 1
           }"#,
    );

    for (setting, severity) in [("", "warning"), ("error", "error")] {
        let said = plan(stack.env("KUBE_DRY_RUN", setting));
        assert_eq!(said.success, severity == "warning");
        for family in OWNERS {
            let advice = if family == "bundle" { "adopt = true" } else { "import block" };
            for (name, words) in [
                ("policy", "that key is banned"),
                ("hooked", "no secrets like"),
                ("pod", "violates PodSecurity"),
                ("taken", advice),
            ] {
                said.assert_has(severity, &format!("{family}-{name}"), words);
            }
        }
        assert!(!said.matching("would violate PodSecurity").is_empty(), "{}", said.text());
        for name in ["/write-only", "/also-write-only"] {
            said.assert_has(severity, name, "(sensitive)");
        }
        for spelling in ["hunter2", "aHVudGVyMg", "swordfish", "c3dvcmRmaXNo"] {
            assert!(said.matching(spelling).is_empty(), "{}", said.text());
        }
    }

    proxy.clear();
    plan(stack.file("provider.tf", r#"provider "kubernetes" { dry_run = "off" }"#)).assert_is_silent();
    assert!(dry_runs(&proxy).is_empty());
    stack.file("provider.tf", "").env("KUBE_DRY_RUN", "yes").plan_fails().assert_says("Invalid KUBE_DRY_RUN");
}

#[test]
fn an_unknown_free_form_value_leaves_the_rest_to_be_checked() {
    let stack = stack("error");
    stack.write(r#"resource "terraform_data" "later" {} # beside var.namespace"#);
    let later = "${terraform_data.later.id}";
    let annotated = json!({"metadata": {"annotations": {"checksum": later}}});
    let web = merged(deployment(json!({"image": later, "env": [{"name": "A", "value": later}]})), annotated);
    let labelled = json!({"spec": {"template": {"metadata": {"labels": {"app": later}}}}});
    let encoded = BASE64_STANDARD.encode(later);
    let login = json!({"type": "kubernetes.io/dockerconfigjson", "data": {".dockerconfigjson": encoded}, "stringData": {".dockerconfigjson": later}});
    let objects: [(&str, Value); 5] = [
        ("selector", merged(web.clone(), selecting("web2"))),
        ("slash", config_map(json!({"a": later, "a/b": "c"}))),
        ("fine", web.clone()),
        ("label", merged(web, labelled)),
        ("login", object("v1", "Secret", login)),
    ];
    configure(&stack, &objects);

    let said = plan(&stack);
    for family in ["typed", "manifest"] {
        said.assert_has("error", &format!("{family}-selector"), "does not match template");
        said.assert_has("error", &format!("{family}-slash"), "a valid config key");
    }
    assert_eq!(said.diagnostics.len(), 4, "{}", said.text());
}
