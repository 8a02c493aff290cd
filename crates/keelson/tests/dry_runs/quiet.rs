//! What a dry run cannot judge is passed over in silence, and at little cost.

use serde_json::{Value, json};
use testbed::{Fault, unique_name};

use super::support::*;

fn many() -> Vec<(&'static str, Value)> {
    ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"]
        .map(|name| (name, config_map(json!({"a/b": "c"}))))
        .into()
}

#[test]
fn what_the_same_apply_may_bring_is_no_refusal() {
    let stack = stack("error");
    let pod = |spec: Value| object("v1", "Pod", json!({"spec": merged(pod_spec(json!({})), spec)}));
    let rbac = "rbac.authorization.k8s.io";
    let binding = json!({"roleRef": {"apiGroup": rbac, "kind": "Role", "name": "later"}, "subjects": [{"kind": "User", "name": "a"}]});
    let objects = [
        ("namespace", merged(config_map(json!({"a": "b"})), json!({"metadata": {"namespace": unique_name("later")}}))),
        ("kind", object(&format!("{}.example.com/v1", unique_name("later")), "Buoy", json!({}))),
        ("account", pod(json!({"serviceAccountName": "later"}))),
        ("priority", pod(json!({"priorityClassName": "later"}))),
        ("runtime", pod(json!({"runtimeClassName": "later"}))),
        ("role", object(&format!("{rbac}/v1"), "RoleBinding", binding)),
        ("webhook", object("v1", "Secret", json!({}))),
    ];
    configure(&stack, &objects);
    // Since v1 no webhook with side effects can be registered, but clusters still have older ones.
    let status = json!({"kind": "Status", "reason": "BadRequest", "message": "admission webhook \"old.example.com\" does not support dry run"});
    let proxy = stack.proxy();
    proxy.rule(move |request| match is_dry_run(request) && request.path.contains("/secrets") {
        true => Fault::answer(400, "application/json", status.to_string()),
        false => Fault::Pass,
    });

    plan(&stack).assert_is_silent();
    let refused = dry_runs(&proxy).iter().filter(|request| request.status >= Some(400)).count();
    assert_eq!(
        refused,
        4 * OWNERS.len() + 1,
        "all but the kind and the role were asked and refused, the namespace once"
    );

    proxy.clear();
    stack.write(
        r#"resource "terraform_data" "later" {}
           provider "kubernetes" { token = terraform_data.later.id } # for var.namespace"#,
    );
    plan(&stack).assert_is_silent();
    assert!(proxy.requests().is_empty());
}

#[test]
fn an_account_without_rights_asks_once_for_each_kind_and_namespace() {
    let stack = stack("warn");
    stack.kubectl(&["create", "role", "reader", "--verb=get", "--resource=configmaps,secrets"]);
    stack.kubectl(&["create", "rolebinding", "reader", "--role=reader", "--user=user"]);
    let theirs = named(&stack, "their", "map", &config_map(json!({})));
    stack.kubectl_create(theirs.to_string());
    let editors = json!({
        "kubernetes_labels": {"it": editing(&stack, &theirs, json!({"labels": {"a": "b"}}))},
        "kubernetes_patch": {"it": editing(&stack, &theirs, json!({"patch": {"data": {"a": "b"}}}))},
    });
    stack.file("editors.tf.json", json!({"resource": editors}).to_string());
    configure(&stack, &[many(), vec![("secret", object("v1", "Secret", json!({})))]].concat());
    let proxy = stack.env("KUBE_TOKEN", stack.cluster().user_token()).proxy();

    plan(&stack).assert_is_silent();
    assert_eq!(dry_runs(&proxy).iter().map(|request| request.status).collect::<Vec<_>>(), [Some(403); 2]);

    let said = plan(stack.env("KUBE_DRY_RUN", "error"));
    assert!(said.success && said.diagnostics.len() == 1, "{}", said.text());
    said.assert_has("warning", stack.namespace(), "for lack of rights");
}

#[test]
fn a_dead_or_failing_cluster_is_given_up_on() {
    let stack = stack("error");
    configure(&stack, &many());
    let proxy = stack.proxy();

    proxy.rule(|request| if is_dry_run(request) { Fault::status(500) } else { Fault::Pass });
    plan(&stack).assert_is_silent();
    assert_eq!(dry_runs(&proxy).len(), 3, "one object is tried three times");

    proxy.pass_everything().clear().rule(|_| Fault::NeverAnswer);
    plan(&stack).assert_is_silent();
    assert!((1..=4).contains(&proxy.requests().len()), "{:#?}", proxy.requests());
}
