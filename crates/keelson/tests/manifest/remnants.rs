//! What the server or a person has put beside configured fields, and that must not outlast an apply.

use serde_json::{Value, json};
use testbed::Stack;

use super::support::*;

fn with_account(field: &str, account: Value) -> Value {
    let mut manifest = deployment(json!({}));
    manifest["spec"]["template"]["spec"][field] = account;
    manifest
}

#[test]
fn an_edit_leaves_nothing_of_the_old_setting() {
    let (stack, buoys) = (Stack::new(EACH), Buoys::new());
    buoys.install(&stack);
    let mut set = deployment(json!({}));
    set["kind"] = "StatefulSet".into();
    set["spec"]["serviceName"] = "set".into();
    let before = json!({
        "set": set,
        "dropped": with_account("serviceAccountName", "admin".into()),
        "emptied": with_account("serviceAccountName", "admin".into()),
        "renamed": with_account("serviceAccount", "admin".into()),
        "buoy": buoys.buoy(json!({"extra": {"map": {"a": 1}, "mixed": [1, [{"a": 1, "b": 1}]]}})),
    });
    stack.set("manifests", before).apply();

    set["spec"]["updateStrategy"] = json!({"type": "OnDelete"});
    let extra = json!({"map": {}, "mixed": [1, [{"a": 1}]]});
    let after = json!({
        "set": set,
        "dropped": deployment(json!({})),
        "emptied": with_account("serviceAccountName", "".into()),
        "renamed": with_account("serviceAccount", "reader".into()),
        "buoy": buoys.buoy(json!({"extra": extra})),
    });
    stack.set("manifests", after).apply().assert_says("0 added, 5 changed, 0 destroyed");

    assert_eq!(stack.live("statefulset/set")["spec"]["updateStrategy"], json!({"type": "OnDelete"}));
    for (name, account) in [("dropped", Value::Null), ("emptied", Value::Null), ("renamed", "reader".into())] {
        let live = stack.live(&format!("deployment/{name}"));
        assert_eq!(live["spec"]["template"]["spec"]["serviceAccountName"], account, "{name}");
    }
    assert_eq!(stack.live(&buoys.reference("buoy"))["spec"]["extra"], extra);
    stack.assert_plan_is_empty();
}

#[test]
fn hand_edits_inside_whole_values_and_to_unnamed_items_are_undone() {
    let stack = Stack::new(EACH);
    let service =
        json!({"apiVersion": "v1", "kind": "Service", "spec": {"selector": {"app": "a"}, "ports": [{"port": 80}]}});
    let policy = json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "spec": {
        "podSelector": {}, "ingress": [{"ports": [{"port": 80}]}],
    }});
    stack.set("manifests", json!({"selector": service, "port": service, "pods": policy, "range": policy})).apply();
    let edits = [
        ("service/selector", json!({"selector": {"track": "canary"}})),
        ("service/port", json!({"ports": [{"port": 81}]})),
        ("networkpolicy/pods", json!({"podSelector": {"matchLabels": {"app": "a"}}})),
        ("networkpolicy/range", json!({"ingress": [{"ports": [{"port": 80, "endPort": 9000}]}]})),
    ];
    let specs = || edits.each_ref().map(|(reference, _)| stack.live(reference)["spec"].take());
    let before = specs();
    for (reference, spec) in &edits {
        patch_as(&stack, "kubectl-edit", reference, json!({"spec": spec}));
    }

    let plan = stack.plan();
    assert_eq!(
        plan.changed_paths(&address("range")),
        ["manifest.spec.ingress.0.ports.0.endPort", "object.spec.ingress.0.ports.0.endPort"]
    );
    stack.apply_plan(&plan);

    assert_eq!(specs(), before);
    stack.assert_plan_is_empty();
}
