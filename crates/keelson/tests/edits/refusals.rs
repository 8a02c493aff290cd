//! A write that the server refuses leaves the object as it was.

use serde_json::json;
use testbed::{Stack, eventually};

use crate::manifest::support::patch_as;

#[test]
fn a_mistyped_write_only_key_leaves_the_secret_whole() {
    let case = include_str!("../cases/guesses/write-only-typo.tf");
    let stack =
        Stack::new(case.replace("{ name = \"database\" }", "{\nname = \"database\"\nnamespace = var.namespace\n}"));
    stack.env("KUBE_DRY_RUN", "warn").apply();
    let before = stack.live("secret/database");

    stack.set("key", "not a key").set("revision", 2).apply_fails().assert_says("a valid config key");

    assert_eq!(stack.live("secret/database"), before);
}

#[test]
fn a_policy_that_names_another_managers_field_does_not_remove_it() {
    let hcl = r#"
        variable "tier" { default = "test" }
        resource "kubernetes_service_account_v1" "it" {
          metadata {
            name      = "it"
            namespace = var.namespace
            labels    = { tier = var.tier }
          }
        }
    "#;
    let stack = Stack::new(hcl);
    stack.env("KUBE_DRY_RUN", "warn").apply();
    patch_as(&stack, "registry-controller", "serviceaccount/it", json!({"imagePullSecrets": [{"name": "registry"}]}));
    let before = stack.live("serviceaccount/it");

    let name = stack.namespace();
    let rule =
        json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["serviceaccounts"]});
    let selector = json!({"matchLabels": {"kubernetes.io/metadata.name": name}});
    let validation = json!({
        "expression": "object.metadata.labels.tier != 'prod' || !has(object.imagePullSecrets)",
        "message": "imagePullSecrets is not allowed in prod",
    });
    let policy = json!({"matchConstraints": {"resourceRules": [rule], "namespaceSelector": selector}, "validations": [validation]});
    let binding = json!({"policyName": name, "validationActions": ["Deny"]});
    let api = stack.cluster().api();
    for (plural, spec) in [("validatingadmissionpolicies", policy), ("validatingadmissionpolicybindings", binding)] {
        api.create(
            &format!("/apis/admissionregistration.k8s.io/v1/{plural}"),
            &json!({"metadata": {"name": name}, "spec": spec}),
        );
    }
    let (url, relabel) =
        (stack.path("serviceaccount/it") + "?dryRun=All", r#"{"metadata": {"labels": {"tier": "prod"}}}"#);
    eventually("the policy is in force", || {
        !api.send("PATCH", &url, "application/merge-patch+json", relabel).unwrap().is_success()
    });

    stack.set("tier", "prod").apply_fails().assert_says("imagePullSecrets is not allowed");

    assert_eq!(stack.live("serviceaccount/it"), before);
}
