//! Refusals that hide behind a 500 or an unknown value, and ones that the same apply puts right.

use serde_json::{Value, json};
use testbed::eventually;

use super::support::*;
use crate::manifest::support::{container_mut, deployment};

#[test]
fn a_value_that_the_server_cannot_decode_is_a_refusal() {
    let stack = stack("error");
    let secret = |value: &str| json!({"apiVersion": "v1", "kind": "Secret", "data": {"a": value}});
    let resources =
        json!({"kubernetes_manifest": {"it": {"manifest": named(&stack, "manifest", "it", &secret("not base64!"))}}});
    stack.file("owners.tf.json", json!({"resource": resources}).to_string());

    plan(&stack).assert_has("error", "manifest-it", "illegal base64");
}

#[test]
fn an_unknown_label_does_not_hide_a_selector_that_is_refused() {
    let stack = stack("warn");
    let mut web = deployment(json!({}));
    configure(&stack, &[("web", web.clone())]);
    stack.apply();

    web["spec"]["selector"]["matchLabels"]["app"] = "typo".into();
    web["spec"]["template"]["metadata"]["labels"]["version"] = "${terraform_data.later.id}".into();
    configure(stack.file("later.tf", r#"resource "terraform_data" "later" {}"#), &[("web", web)]);

    let said = plan(&stack);
    for name in ["typed-web", "manifest-web"] {
        said.assert_has("error", name, "does not match template");
    }
}

#[test]
fn what_an_earlier_resource_changes_is_no_refusal() {
    let stack = stack("error");
    let mut web = named(&stack, "manifest", "web", &deployment(json!({})));
    let write = |web: &Value, secrets: usize, later: Value| {
        let quota =
            json!({"apiVersion": "v1", "kind": "ResourceQuota", "spec": {"hard": {"secrets": secrets.to_string()}}});
        let earlier =
            json!({"web": {"manifest": web}, "quota": {"manifest": named(&stack, "manifest", "quota", &quota)}});
        stack.file(
            "all.tf.json",
            json!({"resource": merged(json!({"kubernetes_manifest": earlier}), later)}).to_string(),
        );
    };
    write(&web, 0, json!({}));
    stack.apply();
    eventually("the quota holds", || stack.live("resourcequota/manifest-quota")["status"]["used"].is_object());

    let sidecar = merged(container_mut(&mut web).clone(), json!({"name": "sidecar"}));
    web["spec"]["template"]["spec"]["containers"].as_array_mut().unwrap().push(sidecar);
    let (metadata, depends_on) = (&web["metadata"], ["kubernetes_manifest.web", "kubernetes_manifest.quota"]);
    let later = json!({
        "kubernetes_secret_v1": {"it": {"metadata": metadata, "depends_on": depends_on}},
        "kubernetes_env": {"it": {
            "api_version": "apps/v1", "kind": "Deployment", "metadata": metadata, "container": "sidecar",
            "env": {"name": "A", "value": "b"}, "depends_on": depends_on,
        }},
    });
    write(&web, 1, later);

    plan(&stack).assert_is_silent();
}
