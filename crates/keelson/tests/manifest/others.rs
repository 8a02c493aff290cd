//! Other writers: people with kubectl, controllers and webhooks.

use serde_json::{Value, json};
use testbed::{Action, Fault, FaultProxy, Stack, Webhook};

use super::support::*;

#[test]
fn hand_edits_to_configured_fields_are_undone_and_the_rest_is_left() {
    let stack = Stack::new(EACH);
    let buoys = Buoys::new();
    buoys.install(&stack);
    let rule = json!({"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]});
    let mut manifests = json!({
        "text": config_map(json!({"edited": "1000m", "removed": "x"})),
        "role": {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "rules": [rule]},
        "port": {"apiVersion": "v1", "kind": "Service", "spec": {"ports": [{"name": "web", "port": 80, "targetPort": 80}]}},
        "additions": deployment(json!({"env": [{"name": "OURS", "value": "1"}]})),
        "custom": buoys.buoy(json!({"colour": "red", "lit": false})),
        "deleted": config_map(json!({"a": "b"})),
    });
    manifests["text"]["metadata"] = json!({"labels": {"tier": "web"}});
    stack.set("manifests", manifests).apply();

    let edit = |reference: &str, patch| patch_as(&stack, "kubectl-edit", reference, patch);
    let data = json!({"edited": "1", "removed": null, "theirs": "x"});
    edit("configmap/text", json!({"metadata": {"labels": {"tier": "db"}}, "data": data}));
    edit("role/role", json!({"rules": [rule, {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}]}));
    edit("service/port", json!({"spec": {"ports": [{"name": "web", "port": 81, "targetPort": 80}]}}));
    patch_as(&stack, "HashiCorp", &buoys.reference("custom"), json!({"spec": {"colour": "blue", "depth": 9}}));
    stack.kubectl(&["set", "env", "deployment/additions", "THEIRS=1"]);
    stack.kubectl(&["delete", "configmap/deleted"]);

    let plan = stack.plan();
    assert_eq!(plan.action(&address("additions")), Action::NoOp);
    assert_eq!(plan.action(&address("deleted")), Action::Create);
    assert_eq!(plan.changed_paths(&address("custom")), ["manifest.spec.colour", "object.spec.colour"]);
    assert_eq!(
        plan.changed_paths(&address("text"))[..3],
        ["manifest.data.edited", "manifest.data.removed", "manifest.metadata.labels.tier"]
    );
    stack.apply_plan(&plan);

    let text = stack.live("configmap/text");
    assert_eq!(text["data"], json!({"edited": "1000m", "removed": "x", "theirs": "x"}));
    assert_eq!(text["metadata"]["labels"]["tier"], "web");
    assert_eq!(stack.live("role/role")["rules"], json!([rule]));
    let ports = &stack.live("service/port")["spec"]["ports"];
    assert_eq!(*ports, json!([{"name": "web", "port": 80, "targetPort": 80, "protocol": "TCP"}]));
    assert_eq!(
        stack.live(&buoys.reference("custom"))["spec"],
        json!({"colour": "red", "lit": false, "depth": 9, "flashes": 3})
    );
    stack.assert_plan_is_empty();
}

#[test]
fn an_edit_takes_a_field_from_any_writer_but_from_a_rotator_only_by_force() {
    let stack = Stack::new(EACH);
    let repeats = json!([{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]);
    let mut manifests = json!({
        "applied": config_map(json!({"mode": "ours", "dropped": "x", "shared": "x"})),
        "patched": deployment(json!({"env": repeats})),
        "login": {"apiVersion": "v1", "kind": "Secret", "stringData": {"password": "first"}},
    });
    manifests["patched"]["spec"]["minReadySeconds"] = 1.into();
    stack.set("manifests", manifests.clone()).apply();
    patch_as(&stack, "operator", "configmap/applied", json!({"data": {"mode": "theirs", "dropped": "theirs"}}));
    let mut theirs = config_map(json!({"shared": "x"}));
    theirs["metadata"] = json!({"name": "applied"});
    let url = stack.path("configmap/applied") + "?fieldManager=flux";
    assert!(
        stack
            .cluster()
            .api()
            .send("PATCH", &url, "application/apply-patch+yaml", &theirs.to_string())
            .unwrap()
            .is_success()
    );
    patch_as(&stack, "tuner", "deployment/patched", json!({"spec": {"minReadySeconds": 2}}));
    patch_as(&stack, "rotator", "secret/login", json!({"stringData": {"password": "rotated"}}));

    manifests["applied"]["data"] = json!({"mode": "new"});
    manifests["patched"]["spec"]["minReadySeconds"] = 3.into();
    stack.set("manifests", manifests.clone()).apply().assert_says("data.password is managed by \"rotator\"");
    assert_eq!(stack.live("configmap/applied")["data"], json!({"mode": "new", "shared": "x"}));
    assert_eq!(stack.live("deployment/patched")["spec"]["minReadySeconds"], 3);

    manifests["login"]["stringData"]["password"] = "second".into();
    stack.set("manifests", manifests).apply_fails().assert_says("force_conflicts = true");
    assert_eq!(stack.live("secret/login")["data"]["password"], base64("rotated"));
    stack.set("force", true).apply();
    assert_eq!(stack.live("secret/login")["data"]["password"], base64("second"));
    stack.assert_plan_is_empty();
}

#[test]
fn computed_fields_and_room_left_for_a_controller_are_not_drift() {
    let stack = Stack::new(EACH);
    let mut manifests = json!({
        "computed": config_map(json!({"ticket": "initial", "note": "1"})),
        "room": config_map(json!({"bundle": "", "note": "1"})),
    });
    stack.set("computed", json!(["data[\"ticket\"]"])).set("manifests", manifests.clone()).apply();
    patch_as(&stack, "kubectl-edit", "configmap/computed", json!({"data": {"ticket": "rotated"}}));
    patch_as(&stack, "injector", "configmap/room", json!({"data": {"bundle": "filled"}}));
    stack.assert_plan_is_empty();

    for name in ["computed", "room"] {
        manifests[name]["data"]["note"] = "2".into();
    }
    stack.set("manifests", manifests.clone()).apply().assert_does_not_say("Warning");
    assert_eq!(stack.live("configmap/computed")["data"], json!({"ticket": "rotated", "note": "2"}));
    assert_eq!(stack.live("configmap/room")["data"], json!({"bundle": "filled", "note": "2"}));
    assert_eq!(object(&stack, &address("computed"))["data"]["ticket"], "rotated");

    // Under a new manager's name, the old one's fields are still ours to change and to drop.
    manifests["computed"]["data"] = json!({"ticket": "reset"});
    stack.set("manager", "platform").set("manifests", manifests).apply();
    assert_eq!(stack.live("configmap/computed")["data"], json!({"ticket": "reset"}));
    stack.assert_plan_is_empty();
}

/// The case `webhook-sizes`, with a webhook that also inserts items at the front of lists.
#[test]
fn what_a_webhook_does_is_not_drift_but_a_later_edit_is() {
    let stack = Stack::new(EACH);
    let _webhook = Webhook::start(stack.cluster(), stack.namespace(), &["deployments"], |mut object| {
        let pod = &mut object["spec"]["template"]["spec"];
        for (list, item) in [
            ("containers", json!({"name": "proxy", "image": "proxy:1"})),
            ("tolerations", json!({"key": "injected", "operator": "Exists"})),
        ] {
            let Some(items) = pod[list].as_array_mut() else { continue };
            if !items.iter().any(|other| other["name"] == item["name"] && other["key"] == item["key"]) {
                items.insert(0, item);
            }
        }
        for container in pod["containers"].as_array_mut().unwrap().iter_mut().filter(|it| it["name"] == "app") {
            let requests = &mut container["resources"]["requests"];
            requests["ephemeral-storage"] = "1Gi".into();
            if requests["cpu"] == "100m" {
                requests["cpu"] = "250m".into();
            }
        }
        object
    });
    let sized = |cpu: &str| {
        let mut manifest = deployment(json!({"resources": {"requests": {"cpu": cpu}}}));
        manifest["spec"]["template"]["spec"]["tolerations"] = json!([{"key": "ours", "operator": "Exists"}]);
        json!({"kiln": manifest})
    };
    let cpu = || container(&stack.live("deployment/kiln"))["resources"]["requests"]["cpu"].clone();
    let output =
        "output \"first\" { value = kubernetes_manifest.each[\"kiln\"].object.spec.template.spec.containers[0].name }";
    stack.file("outputs.tf", output).set("manifests", sized("100m")).apply().assert_says("\"100m\" became \"250m\"");
    stack.assert_plan_is_empty();

    stack.kubectl(&["set", "resources", "deployment/kiln", "--containers=app", "--requests=cpu=3"]);
    stack.apply().assert_says("1 changed").assert_does_not_say("Warning");
    assert_eq!(cpu(), "250m");

    stack.set("manifests", sized("600m")).apply();
    assert_eq!(cpu(), "600m");
    stack.assert_plan_is_empty();
}

/// The case `restarted`.
#[test]
fn a_restart_survives_scaling() {
    let stack = Stack::new(EACH);
    let mut manifests = json!({"ferry": deployment(json!({}))});
    stack.set("manifests", manifests.clone()).apply();
    stack.kubectl(&["rollout", "restart", "deployment/ferry"]);
    let mark = json!({"spec": {"template": {"metadata": {"annotations": {"reload.example.com/sum": "1"}}}}});
    patch_as(&stack, "reloader", "deployment/ferry", mark);
    let template = stack.live("deployment/ferry")["spec"]["template"].take();
    stack.assert_plan_is_empty();

    manifests["ferry"]["spec"]["replicas"] = 1.into();
    stack.set("manifests", manifests).apply();
    assert_eq!(stack.live("deployment/ferry")["spec"]["template"], template);

    stack.kubectl(&["set", "image", "deployment/ferry", "app=app:2"]);
    stack.apply().assert_says("1 changed");
    assert_eq!(stack.live("deployment/ferry")["spec"]["template"], template);
}

#[test]
fn a_write_that_loses_a_race_is_redone_and_never_revives_the_object() {
    let stack = Stack::new(EACH);
    let proxy = FaultProxy::start(stack.cluster());
    let manifests =
        |note: &str| json!({"raced": config_map(json!({"note": note})), "deleted": config_map(json!({"note": note}))});
    stack.env("KUBE_CONFIG_PATH", proxy.kubeconfig()).set("manifests", manifests("1")).apply();

    let (api, raced, deleted) = (stack.cluster().api().clone(), stack.path("cm/raced"), stack.path("cm/deleted"));
    proxy.clear().rule(move |request| {
        if request.is_write() && request.path.starts_with(&raced) {
            api.patch(&raced, &json!({"data": {"theirs": "x"}}));
        } else if request.is_write() {
            api.request("DELETE", &deleted, None);
        }
        Fault::Pass
    });
    stack.set("manifests", manifests("2")).apply_fails().assert_says("/deleted\" no longer exists");
    assert!(proxy.writes().iter().any(|write| write.path.contains("raced") && write.status == Some(409)));
    assert_eq!(stack.live("cm/raced")["data"], json!({"note": "2", "theirs": "x"}));
    assert_eq!(stack.try_live("cm/deleted"), None::<Value>);
}
