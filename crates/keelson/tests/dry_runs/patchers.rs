//! The resources that own no object: those that edit someone else's, and credentials.

use serde_json::{Value, json};
use testbed::{Webhook, eventually, unique_name};

use super::support::*;

#[test]
fn the_dry_run_sends_entries_as_they_will_be_written() {
    let stack = stack("error");
    let from_field = json!({"fieldRef": {"fieldPath": "metadata.name"}});
    let web = named(&stack, "their", "web", &deployment(json!({"env": [{"name": "A", "valueFrom": from_field}]})));
    let map = named(&stack, "their", "map", &config_map(json!({"theirs": "a"})));
    let secret = named(&stack, "their", "secret", &object("v1", "Secret", json!({"immutable": true})));
    let absent = named(&stack, "their", "absent", &config_map(json!({})));
    [&web, &map, &secret].iter().for_each(|object| _ = stack.kubectl_create(object.to_string()));
    let _webhook = Webhook::reviewing(stack.cluster(), stack.namespace(), &["configmaps"], |mut map| {
        if map["metadata"].to_string().contains("\"banned\"") {
            return Err("that word is banned".into());
        }
        map["data"]["ours"] = "overridden".into();
        Ok(map)
    });
    let data =
        |object: &Value, data: Value| editing(&stack, object, json!({"api_version": null, "kind": null, "data": data}));
    let env = |variable: Value| editing(&stack, &web, json!({"container": "app", "env": [variable], "force": true}));
    let write = |resources: Value| stack.file("entries.tf.json", json!({"resource": resources}).to_string());
    let source = json!({"field_ref": {"field_path": "metadata.nmae"}});

    write(json!({
        "terraform_data": {"later": {}},
        "kubernetes_labels": {"it": editing(&stack, &map, json!({"labels": {"a": "banned"}}))},
        "kubernetes_annotations": {"it": editing(&stack, &map, json!({"annotations": {"a": "banned"}}))},
        "kubernetes_env": {"it": env(json!({"name": "B", "value_from": source}))},
        "kubernetes_config_map_v1_data": {
            "slash": data(&map, json!({"a/b": "c", "later": "${terraform_data.later.id}"})),
            "contested": data(&map, json!({"theirs": "b"})),
        },
        "kubernetes_secret_v1_data": {"it": data(&secret, json!({"password": "hunter2"}))},
    }));
    let said = plan(&stack);
    said.assert_has("error", "their-map", "that word is banned");
    said.assert_has("error", "their-map", "that word is (hidden)");
    said.assert_has("error", "their-web", "metadata.nmae");
    said.assert_has("error", "their-map", "a valid config key");
    said.assert_has("error", "their-map", "force = true");
    said.assert_has("error", "their-secret", "field is immutable");

    // The variable takes two writes, of which the second alone would be invalid.
    write(json!({
        "kubernetes_env": {"it": env(json!({"name": "A", "value": "a"}))},
        "kubernetes_config_map_v1_data": {"overridden": data(&map, json!({"ours": "a"})), "early": data(&absent, json!({"a": "b"}))},
        "kubernetes_patch": {"early": editing(&stack, &absent, json!({"patch": {"data": {"a": "b"}}}))},
    }));
    plan(&stack).assert_is_silent();
}

#[test]
fn a_default_account_and_a_signing_request_get_a_dry_run_and_no_token_is_issued() {
    let stack = stack("error");
    eventually("the account exists", || stack.try_live("serviceaccount/default").is_some());
    let _webhook = Webhook::reviewing(stack.cluster(), stack.namespace(), &["serviceaccounts"], |account| {
        if account["metadata"]["labels"]["a"] == "banned" { Err("that word is banned".into()) } else { Ok(account) }
    });
    let (proxy, name) = (stack.proxy(), unique_name("robot"));
    let write = |label: &str, signer: &str| {
        let account = |namespace: &str| json!({"metadata": {"namespace": namespace, "labels": {"a": label}}});
        let spec =
            json!({"request": include_str!("../special/robot.csr"), "signer_name": signer, "usages": ["client auth"]});
        let resources = json!({
            "kubernetes_default_service_account_v1": {"it": account(stack.namespace()), "early": account(&name)},
            "kubernetes_certificate_signing_request_v1": {"it": {"metadata": {"name": name}, "spec": spec}},
            "kubernetes_token_request_v1": {"it": {"metadata": {"name": "default", "namespace": stack.namespace()}}},
        });
        stack.file("credentials.tf.json", json!({"resource": resources}).to_string())
    };

    let said = plan(write("banned", "kube-apiserver-client"));
    said.assert_has("error", "/default", "that word is banned");
    said.assert_has("error", &name, "spec.signerName");
    assert_eq!(said.diagnostics.len(), 2, "{}", said.text());

    plan(write("fine", "kubernetes.io/kube-apiserver-client")).assert_is_silent();
    assert!(proxy.writes().is_empty() && proxy.requests().iter().all(|request| !request.path.contains("/token")));
}
