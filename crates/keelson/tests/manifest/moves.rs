//! `moved` blocks to and from `kubernetes_manifest`.

use serde_json::{Value, json};
use testbed::{Cli, Provider, Stack};

use super::support::*;

const KUBECTL: &str = "example.com/gavinbunney/kubectl";

fn moved(from: &str, to: &str) -> String {
    format!("moved {{\nfrom = {from}\nto = {to}\n}}\n")
}

#[test]
fn objects_move_from_typed_resources_and_back() {
    let typed = r#"
        resource "kubernetes_secret_v1" "secret" {
          metadata {
            name      = "secret"
            namespace = var.namespace
          }
          data = { token = "hunter-1" }
        }
        resource "kubernetes_deployment_v1" "app" {
          metadata {
            name      = "app"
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
                }
              }
            }
          }
        }
    "#;
    let pairs = [("kubernetes_secret_v1.secret", address("secret")), ("kubernetes_deployment_v1.app", address("app"))];
    let stack = Stack::new(typed);
    stack.apply();
    let live = || {
        let (secret, app) = (stack.live("secret/secret"), stack.live("deployment/app"));
        json!([secret["metadata"]["uid"], secret["data"], app["metadata"]["uid"], app["spec"]])
    };
    let before = live();

    let secret = json!({"apiVersion": "v1", "kind": "Secret", "type": "Opaque", "stringData": {"token": "hunter-1"}});
    stack.write(EACH).file("moves.tf", pairs.iter().map(|(from, to)| moved(from, to)).collect::<String>());
    let run = stack.set("manifests", json!({"secret": secret, "app": deployment(json!({}))})).apply();
    run.assert_says("0 added").assert_says("0 destroyed");
    assert_eq!(live(), before);
    stack.assert_plan_is_empty();

    stack.write(typed).file("moves.tf", pairs.iter().map(|(to, from)| moved(from, to)).collect::<String>());
    stack.apply().assert_says("0 added, 0 changed, 0 destroyed");
    assert_eq!(live(), before);
    assert_eq!(stack.addresses(), ["kubernetes_deployment_v1.app", "kubernetes_secret_v1.secret"]);
}

/// The CLI starts every provider that state names, but asks nothing of the source's. So any provider can stand in.
fn stand_in_for_kubectl(stack: &Stack) {
    let (ours, theirs) = (Provider::Keelson.program(), stack.home().join("terraform-provider-kubectl"));
    std::os::unix::fs::symlink(&ours, &theirs).unwrap();
    let overrides = format!(
        "provider_installation {{\ndev_overrides {{\n\"hashicorp/kubernetes\" = {:?}\n{KUBECTL:?} = {:?}\n}}\n}}\n",
        ours.parent().unwrap(),
        stack.home()
    );
    stack.file("cli.tfrc", overrides).env("TF_CLI_CONFIG_FILE", stack.directory().join("cli.tfrc"));
}

fn kubectl_state(resources: &[(&str, Value)]) -> String {
    let resource = |(name, attributes): &(&str, Value)| {
        json!({
            "mode": "managed", "type": "kubectl_manifest", "name": name,
            "provider": format!("provider[{KUBECTL:?}]"),
            "instances": [{"schema_version": 1, "attributes": attributes}],
        })
    };
    let resources: Vec<Value> = resources.iter().map(resource).collect();
    json!({"version": 4, "terraform_version": "1.8.0", "serial": 1, "lineage": "kubectl", "resources": resources})
        .to_string()
}

#[test]
fn objects_move_from_kubectl_manifest() {
    for cli in [Cli::Terraform, Cli::OpenTofu] {
        let stack = Stack::new("locals { unused = var.namespace }");
        stand_in_for_kubectl(&stack);
        let namespace = stack.namespace();
        let mut manifests = json!({
            "secret": {"apiVersion": "v1", "kind": "Secret", "stringData": {"token": "hunter-1", "goes": "hunter-2"}},
            "app": deployment(json!({"args": ["a"], "resources": {"limits": {"cpu": "0.5"}}})),
            "text": config_map(json!({"edited": "1", "goes": "1"})),
        });
        let mut resources = Vec::new();
        let mut hcl = "variable \"manifests\" { type = any }\n".to_owned();
        for (name, manager) in [("secret", "HashiCorp"), ("app", "HashiCorp"), ("text", "pipeline")] {
            manifests[name]["metadata"] = json!({"name": name});
            let yaml = manifests[name].to_string();
            let server_side = manager != "HashiCorp";
            let file = stack.file("object.yaml", &yaml).directory().join("object.yaml");
            let flags = [format!("--field-manager={manager}"), format!("--server-side={server_side}")];
            stack.kubectl(&["apply", "-f", file.to_str().unwrap(), &flags[0], &flags[1]]);
            let attributes = json!({"yaml_body": yaml, "override_namespace": namespace, "server_side_apply": server_side, "field_manager": manager});
            resources.push((name, attributes));
            manifests[name]["metadata"]["namespace"] = namespace.into();
            hcl += &format!("resource \"kubernetes_manifest\" \"{name}\" {{ manifest = var.manifests.{name} }}\n");
            hcl += &moved(&format!("kubectl_manifest.{name}"), &format!("kubernetes_manifest.{name}"));
        }
        stack.cli(cli).write(hcl).set("manifests", manifests.clone());

        resources[0].1["apply_only"] = true.into();
        stack.file("terraform.tfstate", kubectl_state(&resources)).plan_fails().assert_says("It has apply_only = true");
        resources[0].1["apply_only"] = false.into();
        let run = stack.file("terraform.tfstate", kubectl_state(&resources)).apply();
        assert_hides(&run.assert_says("0 added, 0 changed, 0 destroyed").text, &["hunter-1", "hunter-2"]);

        take(&mut manifests["secret"]["stringData"], "goes");
        take(container_mut(&mut manifests["app"]), "args");
        manifests["text"]["data"] = json!({"edited": "2"});
        stack.set("manifests", manifests).apply().assert_says("0 added, 3 changed, 0 destroyed");
        assert_eq!(stack.live("secret/secret")["data"], json!({"token": base64("hunter-1")}));
        assert_eq!(container(&stack.live("deployment/app"))["args"], Value::Null);
        assert_eq!(stack.live("configmap/text")["data"], json!({"edited": "2"}));
    }
}

#[test]
fn another_object_of_our_name_stays_foreign_across_a_move() {
    let typed = r#"resource "kubernetes_persistent_volume_claim_v1" "it" {
      metadata {
        name      = "data"
        namespace = var.namespace
      }
      spec {
        access_modes = ["ReadWriteOnce"]
        resources { requests = { storage = "1Gi" } }
      }
    }
    "#;
    let claim = r#"{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data", "namespace": "NS"},
      "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}"#;
    let stack = Stack::new(typed);
    let claim = claim.replace("NS", stack.namespace());
    let manifest = format!("resource \"kubernetes_manifest\" \"it\" {{\nmanifest = {claim}\n}}\n");
    let moved = |from, to| format!("moved {{\nfrom = kubernetes_{from}.it\nto = kubernetes_{to}.it\n}}");
    stack.apply();
    stack.kubectl(&["delete", "pvc/data"]);
    stack.kubectl_create(&claim);
    stack.run(&["apply", "-refresh-only", "-auto-approve"]).succeeded();

    stack.write(manifest + &moved("persistent_volume_claim_v1", "manifest")).apply().assert_says("has another uid");
    stack.write(typed.to_owned() + &moved("manifest", "persistent_volume_claim_v1")).apply();

    stack.run(&["taint", "kubernetes_persistent_volume_claim_v1.it"]).succeeded();
    stack.run(&["plan", "-refresh=false"]).failed().assert_says("cannot be replaced without a refresh");
    stack.plan_fails().assert_says("terraform untaint");
    stack.run(&["destroy", "-auto-approve", "-refresh=false"]).succeeded();
    assert!(stack.live("pvc/data")["metadata"]["deletionTimestamp"].is_null());
}
