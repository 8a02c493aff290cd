//! `kubernetes_patch`.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use testbed::{Action, Cli, Fault, Stack, Webhook, unique_name};

use super::support::{behind_proxy, cluster_known_later, container, create, edit, workload};

const PATCHES: &str = r#"
    variable "api_version" { default = "v1" }
    variable "kind" { default = "ConfigMap" }
    variable "name" { default = "addon" }
    variable "force" { default = null }
    variable "patches" {}
    resource "kubernetes_patch" "it" {
      for_each    = var.patches
      api_version = var.api_version
      kind        = var.kind
      metadata {
        name      = var.name
        namespace = var.namespace
      }
      patch = each.value
      force = var.force
    }
"#;
const A: &str = "kubernetes_patch.it[\"a\"]";

fn data(stack: &Stack) -> Value {
    stack.live("configmap/addon")["data"].take()
}

fn with_config_map(data: Value, patches: Value) -> Stack {
    let stack = Stack::new(PATCHES);
    create(&stack, "configmap/addon", json!({"data": data}));
    stack.set("patches", patches);
    stack
}

/// As an EKS add-on is installed and upgraded. Gives the server's status code.
fn apply_as_eks(stack: &Stack, data: Value, force: bool) -> u16 {
    let path = format!("{}?fieldManager=eks&force={force}", stack.path("configmap/addon"));
    let body = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "addon"}, "data": data});
    stack.cluster().api().send("PATCH", &path, "application/apply-patch+yaml", &body.to_string()).unwrap().status
}

fn managers(stack: &Stack, reference: &str) -> Vec<(Value, Value)> {
    let entries = stack.live(reference)["metadata"]["managedFields"].take();
    let entries = entries.as_array().unwrap().iter().filter(|entry| entry["subresource"].is_null());
    entries.map(|entry| (entry["manager"].clone(), entry["fieldsV1"].clone())).collect()
}

#[test]
fn patches_share_an_object_show_drift_and_put_back_what_was_there() {
    let original = json!({"mode": "old", "level": "1", "gone": "x", "theirs": "1"});
    let b = json!({"data": {"gone": null}, "metadata": {"labels": {"b": "1"}}});
    let stack =
        with_config_map(original.clone(), json!({"a": {"data": {"mode": "new", "level": 2, "extra": "1"}}, "b": b}));
    let owners = managers(&stack, "configmap/addon");
    cluster_known_later(&stack);
    stack.apply();
    assert_eq!(data(&stack), json!({"mode": "new", "level": "2", "extra": "1", "theirs": "1"}));

    edit(&stack, "configmap/addon", json!({"data": {"mode": "by hand", "gone": "back"}}));
    let plan = stack.plan();
    assert_eq!(plan.changed_paths(A), ["patch.data.mode"]);
    assert_eq!(plan.change(A)["before"]["patch"]["data"]["mode"], "by hand");
    assert_eq!(plan.changed_paths("kubernetes_patch.it[\"b\"]"), ["patch.data.gone"]);
    stack.apply_plan(&plan);

    stack.set("run", 2).set("patches", json!({"a": {"data": {"mode": "newer", "extra": true}}, "b": b})).apply();
    assert_eq!(data(&stack), json!({"mode": "newer", "extra": "true", "level": "1", "theirs": "1"}));

    // Neither way to replace a patch may take its own value for the earlier one.
    stack.run(&["taint", A]).succeeded();
    stack
        .run(&["apply", "-auto-approve", "-replace=kubernetes_patch.it[\"b\"]"])
        .succeeded()
        .assert_says("2 destroyed");
    stack.assert_plan_is_empty();

    stack.destroy();
    assert_eq!(data(&stack), original);
    assert_eq!(stack.live("configmap/addon")["metadata"]["labels"], Value::Null);
    assert_eq!(managers(&stack, "configmap/addon"), owners);
}

#[test]
fn a_field_that_an_add_on_applies_needs_force_and_goes_back_to_it() {
    let stack = Stack::new(PATCHES);
    apply_as_eks(&stack, json!({"mode": "old", "level": "1", "same": "1"}), false);
    let patches = json!({"a": {"data": {"mode": "new", "level": "2", "same": "1", "extra": "1"}}});
    let run = stack.set("patches", patches).apply_fails();
    run.assert_says("data.mode: conflict with \"eks\"").assert_says("force = true").assert_does_not_say("data.same:");
    assert_eq!((data(&stack)["extra"].take(), stack.addresses()), (Value::Null, vec![]));

    stack.set("force", true).apply();
    assert_eq!(data(&stack)["mode"], "new");

    // An upgrade takes the fields back. Its values are now the ones to return to.
    apply_as_eks(&stack, json!({"mode": "upgraded", "level": "3", "same": "1"}), true);
    stack.set("patches", json!({"a": {"data": {"mode": "new"}}})).apply();
    assert_eq!(data(&stack), json!({"mode": "new", "level": "3", "same": "1"}));
    stack.destroy();
    assert_eq!(data(&stack), json!({"mode": "upgraded", "level": "3", "same": "1"}));
    assert_eq!(apply_as_eks(&stack, json!({"mode": "next"}), false), 200);
}

#[test]
fn the_default_storage_class_needs_no_force() {
    let (stack, name) = (Stack::new(PATCHES), unique_name("gp2"));
    let key = "storageclass.kubernetes.io/is-default-class";
    // Not "true", which would make it the default for every other test.
    let class = json!({
        "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "provisioner": "example.com/disks",
        "metadata": {"name": name, "annotations": {key: "yes"}},
    });
    stack.kubectl_apply(class.to_string());
    let flag = || stack.live(&format!("storageclass/{name}"))["metadata"]["annotations"][key].take();
    stack
        .cli(Cli::OpenTofu)
        .set("api_version", "storage.k8s.io/v1")
        .set("kind", "StorageClass")
        .set("name", name.as_str());
    stack.set("patches", json!({"a": {"metadata": {"annotations": {key: "false"}}}})).apply();
    assert_eq!(flag(), "false");
    stack.destroy();
    assert_eq!(flag(), "yes");
}

#[test]
fn list_items_are_matched_by_key_and_the_servers_changes_are_not_drift() {
    let stack = Stack::new(PATCHES);
    create(&stack, "deployment/addon", workload(0, json!([{"name": "A", "value": "1"}, {"name": "B", "value": "1"}])));
    let original = stack.live("deployment/addon")["spec"].take();
    let app = json!({
        "name": "app",
        "env": [{"name": "B", "value": "2"}, {"name": "C", "value": "3"}],
        "resources": {"limits": {"cpu": 0.5, "memory": "1024Mi"}},
        "stdin": false,
        "livenessProbe": {"tcpSocket": {"port": 80}},
    });
    let pod =
        json!({"containers": [app, {"name": "proxy", "image": "proxy:1"}], "tolerations": [{"operator": "Exists"}]});
    stack.set("api_version", "apps/v1").set("kind", "Deployment");
    stack.set("patches", json!({"a": {"spec": {"minReadySeconds": 5, "template": {"spec": pod}}}}));
    let webhook = Webhook::start(stack.cluster(), stack.namespace(), &["deployments"], |mut object| {
        object["spec"]["minReadySeconds"] = 7.into();
        object
    });
    stack.apply().assert_says("spec.minReadySeconds: 5 became 7").assert_does_not_say("became \"");
    drop(webhook);
    let app = container(&stack, "deployment/addon");
    assert_eq!(
        app["env"],
        json!([{"name": "A", "value": "1"}, {"name": "B", "value": "2"}, {"name": "C", "value": "3"}])
    );
    assert_eq!(app["resources"]["limits"], json!({"cpu": "500m", "memory": "1Gi"}));
    stack.assert_plan_is_empty();

    edit(&stack, "deployment/addon", json!([{"op": "remove", "path": "/spec/template/spec/containers/1"}]));
    stack.apply().assert_says("1 changed");
    assert_eq!(stack.live("deployment/addon")["spec"]["template"]["spec"]["containers"][1]["image"], "proxy:1");
    stack.destroy();
    assert_eq!(stack.live("deployment/addon")["spec"], original);
}

#[test]
fn a_secrets_own_values_are_never_printed() {
    let stack = Stack::new(PATCHES);
    create(&stack, "secret/addon", json!({"stringData": {"password": "earlier-value"}}));
    stack.set("kind", "Secret").set("patches", json!({"a": {"stringData": {"password": "ours"}}}));
    let mut runs = vec![stack.apply()];
    assert_eq!(stack.live("secret/addon")["data"]["password"], "b3Vycw==");
    stack.assert_plan_is_empty();

    edit(&stack, "secret/addon", json!({"stringData": {"password": "edited-value"}}));
    runs.push(stack.apply());
    runs[1].assert_says("\"(changed outside Terraform)\" -> \"ours\"");

    let webhook = Webhook::reviewing(stack.cluster(), stack.namespace(), &["secrets"], |secret| {
        Err(format!("no {}", secret["data"]))
    });
    runs.push(stack.destroy_fails());
    runs[2].assert_says("no {\"password\":\"(sensitive)\"}");
    drop(webhook);
    runs.push(stack.destroy());
    assert_eq!(stack.live("secret/addon")["data"]["password"], "ZWFybGllci12YWx1ZQ==");
    for secret in ["earlier-value", "ZWFybGllci12YWx1ZQ", "edited-value", "ZWRpdGVkLXZhbHVl"] {
        runs.iter().for_each(|run| _ = run.assert_does_not_say(secret));
    }
}

#[test]
fn no_fault_loses_the_earlier_value() {
    let stack = with_config_map(json!({"mode": "old", "level": "1"}), json!({"a": {"data": {"mode": "new"}}}));
    let proxy = behind_proxy(&stack);

    // The write gets through, and then the server is out of reach for good.
    let is_cut = AtomicBool::new(false);
    proxy.rule(move |request| match is_cut.fetch_or(request.is_write(), Ordering::SeqCst) {
        true if request.is_write() => Fault::status(409),
        true => Fault::status(403),
        false if request.is_write() => Fault::LoseReply,
        false => Fault::Pass,
    });
    stack.apply_fails();
    assert_eq!(data(&stack)["mode"], "new");
    proxy.once(|request| request.is_write(), Fault::status(503));
    stack.apply();

    proxy.once(|request| request.is_write(), Fault::LoseReply);
    stack.set("patches", json!({"a": {"data": {"mode": "new", "level": "2"}}})).apply();

    // Another writer comes between our read and our write.
    let (api, path, has_raced) = (stack.cluster().api().clone(), stack.path("configmap/addon"), AtomicBool::new(false));
    proxy.rule(move |request| {
        if request.is_write() && !has_raced.swap(true, Ordering::SeqCst) {
            api.patch(&path, &json!({"data": {"raced": "1"}}));
        }
        Fault::Pass
    });
    stack.destroy();
    assert_eq!(data(&stack), json!({"mode": "old", "level": "1", "raced": "1"}));
}

#[test]
fn a_patch_that_cannot_work_says_why() {
    let stack = with_config_map(json!({"mode": "old"}), json!({"a": "{}", "b": {"metadata": {"name": "other"}}}));
    stack.plan_fails().assert_says("It must be an object").assert_says("cannot set metadata.name");

    let patches = json!({"a": {"data": {"mode": "a"}}, "b": {"data": {"mode": "b"}}, "c": {"dta": {"mode": "c"}}});
    let run = stack.set("patches", patches).apply_fails();
    run.assert_says("data.mode: conflict with another kubernetes_patch").assert_says("unknown field \"dta\"");
    assert_eq!(stack.addresses().len(), 1);

    stack
        .set("patches", json!({"d": {}}))
        .set("kind", "ConfigMop")
        .apply_fails()
        .assert_says("does not serve v1 ConfigMop");
    assert_eq!(data(&stack)["mode"], "old");
    stack.set("kind", "ConfigMap").apply();
    stack.cluster().api().delete(&stack.path("configmap/addon"));
    let plan = stack.set("name", "other").plan();
    assert_eq!(plan.action("kubernetes_patch.it[\"d\"]"), Action::Replace);
    assert!(plan.text.contains("ConfigMap \"addon\" no longer exists"), "{}", plan.text);
    stack.apply_plan_fails(&plan).assert_says("other\" does not exist");
    assert_eq!(stack.try_live("configmap/addon"), None);
}

#[test]
fn a_patch_does_not_take_its_field_back_from_a_later_one() {
    let stack = with_config_map(json!({"mode": "old"}), json!({"a": {"data": {"mode": "one"}}}));
    stack.apply();
    let later = PATCHES[PATCHES.find("resource").unwrap()..].replace("\"it\"", "\"later\"");
    let later = later.replace("var.patches", r#"{ b = { data = { mode = "two" } } }"#).replace("var.force", "true");
    stack.file("later.tf", later).apply();

    stack.env("KUBE_DRY_RUN", "error").plan_fails().assert_says("conflict with another kubernetes_patch");
}

#[test]
fn a_claim_that_has_grown_satisfies_a_patch() {
    let size = |size: &str| json!({"spec": {"resources": {"requests": {"storage": size}}}});
    let stack = Stack::new(PATCHES);
    let mut claim = size("1Gi");
    claim["spec"]["accessModes"] = json!(["ReadWriteOnce"]);
    create(&stack, "pvc/addon", claim);
    testbed::eventually("it is bound", || stack.live("pvc/addon")["status"]["phase"] == "Bound");
    stack.set("kind", "PersistentVolumeClaim").set("patches", json!({"a": size("2Gi")})).apply();

    edit(&stack, "pvc/addon", size("5Gi"));

    stack.assert_plan_is_empty();
}
