//! Where the resources that manage a few entries of an object do better than hashicorp/kubernetes, and how they fail.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use testbed::{Action, Fault, Stack, Webhook};

use super::support::{behind_proxy, cluster_known_later, container, create, edit, node, workload};

const SHARED: &str = r#"
    variable "data" {}
    variable "force" { default = null }
    variable "manager" { default = null }
    resource "kubernetes_config_map_v1_data" "it" {
      for_each = var.data
      metadata {
        name      = "shared"
        namespace = var.namespace
      }
      data          = each.value
      force         = var.force
      field_manager = var.manager
    }
    resource "kubernetes_labels" "it" {
      api_version = "v1"
      kind        = "ConfigMap"
      metadata {
        name      = "shared"
        namespace = var.namespace
      }
      labels = { ours = "1" }
    }
"#;

fn shared(data: Value) -> Stack {
    let stack = Stack::new(SHARED);
    create(&stack, "configmap/shared", json!({"data": {"theirs": "1"}}));
    stack.set("data", data);
    stack
}

fn data(stack: &Stack) -> Value {
    stack.live("configmap/shared")["data"].take()
}

#[test]
fn patchers_that_share_an_object_and_a_manager_keep_to_their_own_keys() {
    let stack = shared(json!({"a": {"a": "1", "a2": "1"}, "b": {"b": "1", "theirs": "1"}, "c": {"c": "1"}}));
    cluster_known_later(&stack);
    stack.apply();
    assert_eq!(data(&stack), json!({"a": "1", "a2": "1", "b": "1", "c": "1", "theirs": "1"}));

    // The cluster is unknown in this plan too, so nothing is refreshed.
    let run =
        stack.set("run", 2).set("manager", "other").set("data", json!({"a": {"a": "2"}, "c": {"c": "1"}})).apply();
    run.assert_says("Some entries stay on").assert_says("data.theirs: \"testbed\"");
    assert_eq!(data(&stack), json!({"a": "2", "c": "1", "theirs": "1"}));
    assert_eq!(stack.live("configmap/shared")["metadata"]["labels"], json!({"ours": "1"}));
    stack.assert_plan_is_empty();

    stack.destroy();
    let live = stack.live("configmap/shared");
    assert_eq!((&live["data"], &live["metadata"]["labels"]), (&json!({"theirs": "1"}), &Value::Null));
    assert_eq!(live["metadata"]["managedFields"].as_array().unwrap().len(), 1, "{live}");
}

#[test]
fn a_hand_edit_is_drift_and_a_webhooks_is_not() {
    let stack = shared(json!({"a": {"a": "1", "rewritten": "ours"}}));
    let webhook = Webhook::start(stack.cluster(), stack.namespace(), &["configmaps"], |mut object| {
        object["metadata"]["labels"]["injected"] = "1".into();
        if object["data"]["rewritten"].is_string() {
            object["data"]["rewritten"] = "the webhook's".into();
        }
        object
    });
    stack.apply().assert_says("data.rewritten: \"(hidden)\" became \"(hidden)\"");

    edit(&stack, "configmap/shared", json!({"data": {"a": "by hand", "unrelated": "1"}}));
    let plan = stack.plan();
    assert_eq!(plan.changed_paths("kubernetes_config_map_v1_data.it[\"a\"]"), ["data.a"]);
    assert_eq!(plan.action("kubernetes_labels.it"), Action::NoOp);
    stack.apply_plan_fails(&plan).assert_says("data.a: conflict with \"testbed\"").assert_says("force = true");
    stack.set("force", true).apply().assert_does_not_say("became");
    assert_eq!(data(&stack)["a"], "1");

    drop(webhook);
    stack.destroy();
    assert_eq!(stack.live("configmap/shared")["metadata"]["labels"], json!({"injected": "1"}));
}

#[test]
fn a_write_survives_faults_and_a_vanished_object_is_never_made_again() {
    let stack = shared(json!({"a": {"a": "1"}}));
    let proxy = behind_proxy(&stack);
    let (api, path, writes) = (stack.cluster().api().clone(), stack.path("configmap/shared"), AtomicUsize::new(0));
    proxy.rule(move |request| match request.is_write().then(|| writes.fetch_add(1, Ordering::SeqCst)) {
        Some(0) => {
            api.patch(&path, &json!({"data": {"raced": "1"}}));
            Fault::Pass
        }
        Some(2) => Fault::LoseReply,
        Some(3) => Fault::status(503),
        _ => Fault::Pass,
    });
    stack.apply();
    assert_eq!(data(&stack), json!({"a": "1", "raced": "1", "theirs": "1"}));

    proxy.rule(|request| if request.path.contains("configmaps") { Fault::html(404) } else { Fault::Pass });
    stack.plan_fails().assert_says("not as a Kubernetes API server would");

    // It goes between our read and our write.
    let (api, path) = (stack.cluster().api().clone(), stack.path("configmap/shared"));
    proxy.rule(move |request| {
        request.is_write().then(|| api.request("DELETE", &path, None));
        Fault::Pass
    });
    stack.set("data", json!({"a": {"a": "2"}})).apply_fails().assert_says("shared\" does not exist");
    stack.set("data", json!({})).apply().assert_says("ConfigMap \"shared\" no longer exists");
    assert_eq!(stack.try_live("configmap/shared"), None);
    assert_eq!(stack.addresses(), ["kubernetes_labels.it"]);
}

#[test]
fn a_secret_value_is_in_no_error() {
    let stack = Stack::new(
        r#"
        resource "kubernetes_secret_v1_data" "it" {
          metadata {
            name      = "login"
            namespace = var.namespace
          }
          data = sensitive({ password = file("password") })
        }
        "#,
    );
    create(&stack, "secret/login", json!({"stringData": {"other": "swordfish"}}));
    let _webhook = Webhook::reviewing(stack.cluster(), stack.namespace(), &["secrets"], |secret| {
        Err(format!("no {}", secret["data"]))
    });
    let run = stack.file("password", "hunter2").apply_fails();
    run.assert_says("\"password\":\"(sensitive)\"").assert_says("\"other\":\"(sensitive)\"");
    run.assert_does_not_say("hunter2").assert_does_not_say("aHVudGVyMg");
}

const ENV: &str = r#"
    variable "force" { default = null }
    variable "container" { default = "app" }
    resource "kubernetes_env" "ours" {
      api_version = "apps/v1"
      kind        = "Deployment"
      container   = var.container
      force       = var.force
      metadata {
        name      = "web"
        namespace = var.namespace
      }
      env {
        name = "POD"
        value_from {
          field_ref { field_path = "metadata.name" }
        }
      }
      env {
        name = "MEMORY"
        value_from {
          resource_field_ref {
            resource = "limits.memory"
            divisor  = "1024Ki"
          }
        }
      }
      env {
        name  = "LEVEL"
        value = "debug"
      }
    }
    resource "kubernetes_env" "beside" {
      api_version = "apps/v1"
      kind        = "Deployment"
      container   = "app"
      metadata {
        name      = "web"
        namespace = var.namespace
      }
      env { name = "BESIDE" }
    }
"#;

#[test]
fn variables_get_every_source_and_leave_nothing_behind() {
    let stack = Stack::new(ENV);
    let theirs = json!({"name": "THEIRS", "value": "1"});
    create(
        &stack,
        "deployment/web",
        workload(0, json!([theirs, {"name": "POD", "value": "x"}, {"name": "LEVEL", "value": "info"}])),
    );
    stack.set("container", "typo").apply_fails().assert_says("has no such container").assert_says("containers[typo]");
    stack.set("container", "app").apply_fails().assert_says("env[POD]: conflict with \"testbed\"");

    stack.set("force", true).apply().assert_does_not_say("The cluster changed");
    let expected = json!([
        theirs,
        {"name": "POD", "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.name"}}},
        {"name": "MEMORY", "valueFrom": {"resourceFieldRef": {"resource": "limits.memory", "divisor": "1Mi"}}},
        {"name": "LEVEL", "value": "debug"},
        {"name": "BESIDE"},
    ]);
    assert_eq!(container(&stack, "deployment/web")["env"], expected);

    // Neither an import nor a change of flag may restart the pods.
    let generation = stack.live("deployment/web")["metadata"]["generation"].take();
    stack.run(&["state", "rm", "kubernetes_env.beside"]).succeeded();
    stack.import(
        "kubernetes_env.beside",
        &format!("apiVersion=apps/v1,kind=Deployment,name=web,namespace={}", stack.namespace()),
    );
    stack.set("force", false).apply().assert_says("0 added, 2 changed, 0 destroyed");
    assert_eq!(stack.live("deployment/web")["metadata"]["generation"], generation);
    stack.assert_plan_is_empty();

    stack.destroy();
    assert_eq!(container(&stack, "deployment/web")["env"], json!([theirs]));
}

#[test]
fn taints_of_others_stay_and_are_not_drift() {
    let stack = Stack::new(
        r#"
        variable "node" {}
        variable "force" { default = null }
        resource "kubernetes_node_taint" "it" {
          for_each = toset(["a", "b", "taken"])
          metadata { name = var.node }
          force = var.force
          taint {
            key    = each.key
            value  = "ours"
            effect = "NoSchedule"
          }
        }
        "#,
    );
    let theirs = json!({"key": "a", "value": "theirs", "effect": "NoExecute"});
    let node = node(&stack, json!({"taints": [theirs, {"key": "taken", "value": "theirs", "effect": "NoSchedule"}]}));
    stack.apply_fails().assert_says("Someone else has set taken=theirs:NoSchedule");
    assert_eq!(stack.live(&node)["spec"]["taints"].as_array().unwrap().len(), 4);
    stack.set("force", true).apply();

    edit(&stack, &node, json!([{"op": "remove", "path": "/spec/taints/1"}]));
    stack.apply().assert_says("0 added, 1 changed, 0 destroyed");
    assert_eq!(
        stack.live(&node)["spec"]["taints"][3],
        json!({"key": "taken", "value": "ours", "effect": "NoSchedule"})
    );
    stack.destroy();
    assert_eq!(stack.live(&node)["spec"]["taints"], json!([theirs]));
}

#[test]
fn mistakes_are_named_before_anything_is_sent() {
    let stack = Stack::new(
        r#"
        resource "kubernetes_annotations" "none" {
          api_version = "v1"
          kind        = "Pod"
          metadata { name = "a/b" }
        }
        resource "kubernetes_env" "twice" {
          api_version = "apps/v1"
          kind        = "Deployment"
          metadata { name = "a" }
          env { name = "A" }
          env { name = "A" }
        }
        resource "kubernetes_node_taint" "twice" {
          metadata { name = "a" }
          taint {
            key    = "k"
            value  = "1"
            effect = "NoSchedule"
          }
          taint {
            key    = "k"
            value  = "2"
            effect = "NoSchedule"
          }
        }
        resource "kubernetes_token_request_v1" "short" {
          metadata {}
          spec { expiration_seconds = 60 }
        }
        ephemeral "kubernetes_secret_v1" "unnamed" {}
        "#,
    );
    let run = stack.plan_fails();
    for words in [
        "Set annotations, template_annotations or both",
        "metadata[0].name must not be",
        "exactly one of container and init_container",
        "A is set more than once",
        "can have k only once",
        "names no service account",
        "must be from 600",
        "Add a metadata block",
    ] {
        run.assert_says(words);
    }
}

#[test]
fn what_the_same_manager_applied_in_another_version_stays() {
    let stack = Stack::new(
        r#"
        resource "terraform_data" "later" { input = "1" }
        resource "kubernetes_labels" "it" {
          api_version = "autoscaling/v1"
          kind        = "HorizontalPodAutoscaler"
          metadata {
            name      = "web"
            namespace = var.namespace
          }
          labels = { ours = terraform_data.later.output }
        }
        resource "kubernetes_patch" "it" {
          api_version = "autoscaling/v2"
          kind        = "HorizontalPodAutoscaler"
          metadata {
            name      = "web"
            namespace = var.namespace
          }
          patch = { metadata = { annotations = tomap({ ours = terraform_data.later.output }) } }
        }
        "#,
    );
    let memory = json!({"name": "memory", "target": {"type": "Utilization", "averageUtilization": 70}});
    let spec = json!({
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
        "minReplicas": 2, "maxReplicas": 3, "metrics": [{"type": "Resource", "resource": memory}],
    });
    let body = json!({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"}, "spec": spec});
    let (api, path) = (
        stack.cluster().api(),
        format!("/apis/autoscaling/v2/namespaces/{}/horizontalpodautoscalers/web", stack.namespace()),
    );
    api.send("PATCH", &format!("{path}?fieldManager=Terraform"), "application/apply-patch+yaml", &body.to_string())
        .unwrap();

    stack.apply();
    let live = api.get(&path);
    assert_eq!(live["spec"], spec);
    assert_eq!([&live["metadata"]["labels"], &live["metadata"]["annotations"]], [&json!({"ours": "1"}); 2]);
    stack.assert_plan_is_empty();
    stack.destroy();
    assert_eq!(api.get(&path)["spec"], spec);
}
