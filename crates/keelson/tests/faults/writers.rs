//! Webhooks, controllers and colleagues that write to our objects.

use std::collections::BTreeSet;
use std::sync::Mutex;

use serde_json::{Value, json};
use testbed::{Action, Fault, Webhook};

use super::*;

const ADDRESSES: [&str; 2] = ["kubernetes_deployment_v1.it", "kubernetes_manifest.it"];

/// Puts `item` into a list at `position`, unless one like it is there.
fn insert(list: &mut Value, position: usize, key: &str, item: Value) {
    let mut items = list.as_array().cloned().unwrap_or_default();
    if !items.iter().any(|other| other[key] == item[key]) {
        items.insert(position, item);
    }
    *list = items.into();
}

fn app(pod: &mut Value) -> &mut Value {
    pod["containers"].as_array_mut().unwrap().iter_mut().find(|container| container["name"] == "app").unwrap()
}

/// What a service mesh and a registry mirror do to a pod spec.
fn inject(pod: &mut Value) {
    insert(&mut pod["containers"], 0, "name", json!({"name": "proxy", "image": "proxy:1"}));
    insert(&mut pod["initContainers"], 0, "name", json!({"name": "setup", "image": "proxy:1"}));
    insert(&mut pod["tolerations"], 0, "key", json!({"key": "theirs", "operator": "Exists"}));
    pod["securityContext"]["fsGroup"] = 1337.into();
    let app = app(pod);
    let position = app["env"].as_array().map_or(0, |env| env.len().min(1));
    insert(&mut app["env"], position, "name", json!({"name": "MESH", "value": "on"}));
    app["image"] = format!("mirror/{}", app["image"].as_str().unwrap().trim_start_matches("mirror/")).into();
    app["args"] = json!(["--theirs", "--ours"]);
}

#[test]
fn what_a_webhook_inserts_anywhere_is_not_drift_until_it_is_edited() {
    let stack = Stack::new(DEPLOYMENTS);
    let _webhook = Webhook::start(stack.cluster(), stack.namespace(), &["deployments"], |mut deployment| {
        inject(&mut deployment["spec"]["template"]["spec"]);
        deployment["metadata"]["labels"]["meshed"] = "yes".into();
        deployment
    });
    let templates = || both(&stack, "deployment").map(|live| live["spec"]["template"].clone());
    stack.apply().assert_says(r#""app:1" became "mirror/app:1""#);
    stack.assert_plan_is_empty();
    let injected = templates();

    stack.set("replicas", 2).apply().assert_does_not_say("became");
    assert_eq!(templates(), injected, "scaling must restart no pod");

    stack.set("image", "app:2").apply();
    let expected = injected.map(|mut template| {
        app(&mut template["spec"])["image"] = "mirror/app:2".into();
        template
    });
    assert_eq!(templates(), expected);
    stack.assert_plan_is_empty();

    stack.kubectl(&["set", "image", "deployment", "typed", "manifest", "app=by-hand"]);
    let plan = stack.plan();
    assert_eq!(ADDRESSES.map(|address| plan.action(address)), [Action::Update, Action::Update]);
    stack.apply_plan(&plan);
    assert_eq!(templates(), expected);
    stack.assert_plan_is_empty();
}

#[test]
fn a_webhook_never_causes_a_replacement() {
    let stack = Stack::new(
        r#"
        variable "image" { default = "app:1" }
        resource "kubernetes_pod_v1" "it" {
          metadata {
            name      = "typed"
            namespace = var.namespace
          }
          spec {
            container {
              name  = "app"
              image = var.image
              args  = ["--ours"]
            }
          }
        }
        resource "kubernetes_manifest" "it" {
          manifest = {
            apiVersion = "v1"
            kind       = "Pod"
            metadata   = { name = "manifest", namespace = var.namespace }
            spec       = { containers = [{ name = "app", image = var.image, args = ["--ours"] }] }
          }
        }"#,
    );
    // As pod injectors do, it acts on a create alone.
    let _webhook = Webhook::start(stack.cluster(), stack.namespace(), &["pods"], |mut pod| {
        if pod["metadata"]["uid"].is_null() {
            inject(&mut pod["spec"]);
        }
        pod
    });
    stack.apply();
    stack.assert_plan_is_empty();
    let before = both(&stack, "pod");

    stack.set("image", "app:2").apply();

    for (mut after, before) in both(&stack, "pod").into_iter().zip(before) {
        assert_eq!(after["metadata"]["uid"], before["metadata"]["uid"]);
        assert_eq!(app(&mut after["spec"])["image"], "app:2");
    }
    stack.assert_plan_is_empty();
}

#[test]
fn a_write_that_meets_a_conflict_keeps_the_other_writers_change() {
    let (stack, proxy) = proxied(DEPLOYMENTS);
    stack.apply();
    let (api, seen) = (stack.cluster().api().clone(), Mutex::new(BTreeSet::new()));
    proxy.rule(move |request| {
        if request.is_write() && seen.lock().unwrap().insert(subject(request)) {
            let path = request.path.split('?').next().unwrap();
            let mut theirs = json!({"spec": {"template": {"spec": api.get(path)["spec"]["template"]["spec"]}}});
            insert(
                &mut app(&mut theirs["spec"]["template"]["spec"])["env"],
                2,
                "name",
                json!({"name": "THEIRS", "value": "1"}),
            );
            api.patch(path, &theirs);
        }
        Fault::Pass
    });

    stack.set("image", "app:2").apply();

    assert!(proxy.writes().iter().any(|write| write.status == Some(409)));
    for mut live in both(&stack, "deployment") {
        let app = app(&mut live["spec"]["template"]["spec"]);
        assert_eq!((&app["image"], &app["env"][2]["name"]), (&json!("app:2"), &json!("THEIRS")));
    }
}

#[test]
fn what_controllers_add_survives_our_updates() {
    let stack = Stack::new(DEPLOYMENTS);
    stack.apply();
    let theirs = json!({"labels": {"team": "theirs"}, "annotations": {"sum": "1"}});
    patch_both(&stack, "deployment", &json!({"metadata": theirs, "spec": {"template": {"metadata": theirs}}}));
    stack.kubectl(&["rollout", "restart", "deployment", "typed", "manifest"]);
    let before = both(&stack, "deployment");
    stack.assert_plan_is_empty();

    stack.set("replicas", 2).apply();

    for (after, before) in both(&stack, "deployment").iter().zip(&before) {
        assert_eq!(after["spec"]["template"], before["spec"]["template"]);
        assert_eq!((&after["metadata"]["labels"]["team"], &after["spec"]["replicas"]), (&json!("theirs"), &json!(2)));
    }
}

#[test]
fn the_servers_warnings_reach_the_user() {
    let stack = Stack::new(DEPLOYMENTS);
    stack.kubectl(&["label", "namespace", stack.namespace(), "pod-security.kubernetes.io/warn=restricted"]);
    let run = stack.run(&["apply", "-auto-approve", "-json"]).succeeded();
    for address in ADDRESSES {
        let warns = |line: &str| {
            line.contains("would violate PodSecurity") && line.contains(address) && line.contains("\"warning\"")
        };
        assert!(run.text.lines().any(warns), "{address}: {}", run.text);
    }
}
