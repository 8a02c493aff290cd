//! The first edits after an import.

use serde_json::{Value, json};
use testbed::Stack;

use crate::manifest::support::{EACH, address, container, container_mut, deployment, patch_as, take};

#[test]
fn a_port_takes_its_target_along_and_a_secrets_dropped_key_is_named() {
    let stack = Stack::new(EACH);
    let mut manifests = json!({
        "web": {"apiVersion": "v1", "kind": "Service", "spec": {"ports": [{"name": "web", "port": 80}]}},
        "login": {"apiVersion": "v1", "kind": "Secret", "stringData": {"user": "pilot", "spare": "hunter2"}},
    });
    stack.set("manifests", manifests.clone());
    for (name, mut object) in manifests.as_object().unwrap().clone() {
        object["metadata"] = json!({"name": name});
        stack.kubectl_create(object.to_string());
        let (kind, namespace) = (object["kind"].as_str().unwrap(), stack.namespace());
        stack.import(&address(&name), &format!("apiVersion=v1,kind={kind},namespace={namespace},name={name}"));
    }

    manifests["web"]["spec"]["ports"][0]["port"] = 81.into();
    manifests["login"]["stringData"] = json!({"user": "pilot"});
    stack.set("manifests", manifests).apply().assert_says("keys that the configuration lacks: spare");

    assert_eq!(stack.live("service/web")["spec"]["ports"][0]["targetPort"], 81);
}

#[test]
fn a_field_that_the_configuration_had_is_removed_and_one_that_it_never_had_stays() {
    let hcl = r#"
        variable "manifest" { type = any }
        variable "limits" { default = { cpu = "2" } }
        resource "kubernetes_manifest" "it" { manifest = var.manifest }
        import {
          to = kubernetes_manifest.it
          id = "apiVersion=apps/v1,kind=Deployment,namespace=${var.namespace},name=manifest"
        }
        resource "kubernetes_deployment_v1" "it" {
          metadata {
            name      = "typed"
            namespace = var.namespace
          }
          spec {
            replicas = 0
            selector { match_labels = { app = "app" } }
            template {
              metadata { labels = { app = "app" } }
              spec {
                container {
                  name  = "app"
                  image = "app:1"
                  resources { limits = var.limits }
                }
              }
            }
          }
        }
        import {
          to = kubernetes_deployment_v1.it
          id = "${var.namespace}/typed"
        }
        resource "kubernetes_config_map_v1" "plain" {
          metadata {
            name      = "plain"
            namespace = var.namespace
          }
          data = { a = "b" }
        }
        import {
          to = kubernetes_config_map_v1.plain
          id = "${var.namespace}/plain"
        }
    "#;
    let stack = Stack::new(hcl);
    let named = |name: &str, mut object: Value| {
        object["metadata"] = json!({"name": name, "namespace": stack.namespace()});
        stack.cluster().api().create(&(stack.path("deployment") + "?fieldManager=installer"), &object);
        object
    };
    let mut manifest = named("manifest", deployment(json!({"securityContext": {"privileged": true}})));
    named("typed", deployment(json!({"resources": {"limits": {"cpu": "2"}, "requests": {"cpu": "1"}}})));
    stack.kubectl(&["create", "configmap", "plain", "--from-literal=a=b"]);
    let proxy = stack.proxy();

    let run = stack.set("manifest", manifest.clone()).apply();
    run.assert_says("3 imported, 0 added, 2 changed").assert_says("It writes nothing");
    assert!(proxy.writes().is_empty(), "{:?}", proxy.writes());
    stack.assert_plan_is_empty();

    patch_as(&stack, "tuner", "deployment/manifest", json!({"spec": {"minReadySeconds": 4}}));
    take(container_mut(&mut manifest), "securityContext");
    stack.set("manifest", manifest).set("limits", Value::Null).apply();
    let live = stack.live("deployment/manifest");
    assert_eq!(
        json!([container(&live)["securityContext"]["privileged"], live["spec"]["minReadySeconds"]]),
        json!([null, 4])
    );
    assert_eq!(container(&stack.live("deployment/typed"))["resources"], json!({"requests": {"cpu": "1"}}));
    stack.assert_plan_is_empty();
}

#[test]
fn an_empty_behavior_that_an_import_had_can_be_dropped() {
    let scaler = |behavior: &str| {
        let target = "scale_target_ref {\nkind = \"Deployment\"\nname = \"web\"\napi_version = \"apps/v1\"\n}";
        let metadata = "metadata {\nname = \"web\"\nnamespace = var.namespace\n}";
        format!(
            "resource \"kubernetes_horizontal_pod_autoscaler_v2\" \"it\" {{\n{metadata}\nspec {{\nmax_replicas = 2\n{target}\n{behavior}\n}}\n}}"
        )
    };
    let (stack, address) = (Stack::new(scaler("behavior {}")), "kubernetes_horizontal_pod_autoscaler_v2.it");
    stack.apply();
    stack.run(&["state", "rm", address]).succeeded();
    stack.import(address, &format!("{}/web", stack.namespace()));
    stack.apply();

    stack.write(scaler("")).apply();

    assert!(stack.live("hpa/web")["spec"]["behavior"].is_null());
}
