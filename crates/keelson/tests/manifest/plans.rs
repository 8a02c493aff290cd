//! What a plan knows, what it checks and what it costs.

use serde_json::{Value, json};
use testbed::{Action, Cli, FaultProxy, Stack};

use super::support::*;

#[test]
fn object_has_configured_values_in_the_plan_and_the_servers_after_apply() {
    let stack = Stack::new(EACH);
    let buoys = Buoys::new();
    buoys.install(&stack);
    let outputs = r#"
        locals { objects = { for name, it in kubernetes_manifest.each : name => it.object } }
        output "known" { value = [local.objects.web.spec.ports[0].port, local.objects.buoy.spec.colour, local.objects.web.metadata.name] }
        output "chosen" { value = [local.objects.web.spec.clusterIP, local.objects.web.metadata.uid, local.objects.buoy.spec.flashes] }
        output "node_port" { value = [local.objects.web.spec.ports[0].nodePort] }
        output "whole" { value = local.objects }
    "#;
    let mut manifests = json!({
        "web": {"apiVersion": "v1", "kind": "Service", "spec": {"ports": [{"port": 80}]}},
        "buoy": buoys.buoy(json!({"colour": "red"})),
        "text": config_map(json!({"a": "b"})),
    });
    let plan = stack.file("outputs.tf", outputs).set("manifests", manifests.clone()).plan();
    assert_eq!(plan.json["output_changes"]["known"]["after"], json!([80, "red", "web"]));
    stack.apply_plan(&plan);
    let web = stack.live("service/web");
    assert_eq!(stack.output("chosen"), json!([web["spec"]["clusterIP"], web["metadata"]["uid"], 3]));
    let members: Vec<String> = object(&stack, &address("text")).as_object().unwrap().keys().cloned().collect();
    assert_eq!(members, ["apiVersion", "data", "kind", "metadata"]);
    stack.assert_plan_is_empty();

    manifests["web"]["spec"]["type"] = "NodePort".into();
    stack.set("manifests", manifests).apply();
    assert_eq!(stack.output("node_port")[0], stack.live("service/web")["spec"]["ports"][0]["nodePort"]);
    stack.assert_plan_is_empty();
}

const UNKNOWNS: &str = r#"
    variable "text" { default = "first" }
    variable "name" { default = "whole" }
    resource "terraform_data" "later" { input = { text = var.text, name = var.name, port = length(var.text), none = null } }
    locals {
      later = terraform_data.later.output
      head  = { apiVersion = "v1", kind = "ConfigMap" }
    }
    resource "kubernetes_manifest" "whole" {
      manifest = jsondecode(jsonencode(merge(local.head, {
        metadata = { name = local.later.name, namespace = var.namespace }
        data     = { text = local.later.text }
      })))
    }
    resource "kubernetes_manifest" "parts" {
      manifest = merge(local.head, {
        metadata  = jsondecode(jsonencode({ name = "parts", namespace = var.namespace, labels = { text = local.later.text } }))
        data      = { (local.later.text) = "x" }
        immutable = local.later.none
      })
    }
    resource "kubernetes_manifest" "leaves" {
      manifest = {
        apiVersion = "v1"
        kind       = "Service"
        metadata   = { name = "leaves", namespace = var.namespace, labels = tomap({ text = local.later.text }) }
        spec = {
          type     = local.later.text == "" ? "NodePort" : "ClusterIP"
          ports    = [{ name = "a", port = local.later.port }, { name = "b", port = 80, targetPort = local.later.text }]
          selector = { app = local.later.text }
        }
      }
    }
"#;

#[test]
fn any_part_of_a_manifest_may_be_unknown() {
    let stack = Stack::new(UNKNOWNS);
    stack.apply();
    stack.set("text", "second").apply().assert_says("0 added, 4 changed, 0 destroyed");
    assert_eq!(stack.live("configmap/whole")["data"], json!({"text": "second"}));
    assert_eq!(stack.live("configmap/parts")["data"], json!({"second": "x"}));
    assert_eq!(stack.live("service/leaves")["spec"]["ports"][0]["port"], 6);

    let before = stack.live("configmap/whole");
    stack
        .set("name", "renamed")
        .apply_fails()
        .assert_says("/whole\" must be replaced")
        .assert_says("manifest.metadata.name");
    assert_eq!((stack.live("configmap/whole"), stack.try_live("configmap/renamed")), (before, None));
    stack.apply().assert_says("1 added, 0 changed, 1 destroyed");
    stack.assert_plan_is_empty();
}

#[test]
fn opentofu_and_the_oldest_terraform_accept_the_same_plans() {
    for cli in [Cli::OpenTofu, Cli::OldestTerraform] {
        let stack = Stack::new(UNKNOWNS);
        stack.cli(cli).apply();
        stack.set("text", "second").apply();
        assert_eq!(stack.live("configmap/whole")["data"], json!({"text": "second"}));
        stack.assert_plan_is_empty();
    }
}

#[test]
fn mistakes_show_in_the_plan() {
    let stack = Stack::new(EACH);
    let buoys = Buoys::new();
    buoys.install(&stack);
    let custom = buoys.buoy(json!({"color": "red", "extra": {"anything": 1}}));
    let mut manifests = json!({
        "field": deployment(json!({"imagePullPolice": "Always"})),
        "type": deployment(json!({"args": "--verbose"})),
        "version": {"apiVersion": "apps/v1beta1", "kind": "Deployment"},
        "custom": custom,
    });
    manifests["type"]["spec"]["replicas"] = "two".into();
    let run = stack.set("manifests", manifests).plan_fails();
    run.assert_says("Error: Unknown field in Deployment");
    run.assert_says(
        "no field spec.template.spec.containers[0].imagePullPolice. The nearest known one is \"imagePullPolicy\"",
    );
    run.assert_says("spec.replicas must be a whole number").assert_says("containers[0].args must be a list");
    run.assert_says("does not serve the kind Deployment of apps/v1beta1")
        .assert_says("It serves Deployment as apps/v1");
    run.assert_says("Warning: Unknown field in Buoy").assert_says("The nearest known one is \"colour\"");
    run.assert_does_not_say("no field spec.extra");

    stack.set("manifests", json!({"custom": custom})).apply_fails().assert_says("Could not create Buoy");
    assert_eq!(stack.try_live(&buoys.reference("custom")), None);
}

#[test]
fn bad_settings_are_refused_with_no_cluster() {
    let good = r#"manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "a" } }"#;
    let table = [
        (r#"manifest = "kind: Pod""#.to_owned(), "Read YAML with yamldecode"),
        (r#"manifest = { kind = "Pod" }"#.to_owned(), "It needs a string for apiVersion"),
        (r#"manifest = { apiVersion = "v1", kind = "Pod", metadata = "a" }"#.to_owned(), "It needs metadata.name"),
        (r#"manifest = { apiVersion = "v1", kind = "List", items = [] }"#.to_owned(), "Use for_each over its items"),
        (good.replace("\"a\"", "\"../a\""), "metadata.name must not be"),
        (format!("{good}\ncomputed_fields = [\"spec[*]\"]"), "\"spec[*]\" is not a field path"),
        (
            format!("{good}\nwait {{ fields = {{ \"status.phase\" = \"(\" }} }}"),
            "The pattern for status.phase is not valid",
        ),
        (format!("{good}\nwait {{\ncondition {{ status = \"True\" }}\n}}"), "A condition needs a type"),
        (format!("{good}\ntimeouts {{ create = \"soon\" }}"), "It is not a duration"),
        (format!("{good}\nmanifest_wo = {{ kind = \"Secret\" }}"), "belong in manifest"),
    ];
    let resource = |(index, (body, _))| format!("resource \"kubernetes_manifest\" \"r{index}\" {{\n{body}\n}}\n");
    let stack = Stack::new(table.iter().cloned().enumerate().map(resource).collect::<String>());
    let run = stack.unset_env("KUBE_CONFIG_PATH").run(&["validate"]).failed();
    for (_, words) in table {
        run.assert_says(words);
    }
}

#[test]
fn an_unchanged_object_costs_one_request() {
    let stack = Stack::new(EACH);
    let proxy = FaultProxy::start(stack.cluster());
    let each = |index| {
        [(format!("text-{index}"), config_map(json!({"a": "b"}))), (format!("app-{index}"), deployment(json!({})))]
    };
    let manifests: Value = (0..6).flat_map(each).collect();
    let count = |part: &str| proxy.requests().iter().filter(|request| request.path.contains(part)).count();

    let plan = stack.env("KUBE_CONFIG_PATH", proxy.kubeconfig()).set("manifests", manifests).plan();
    assert_eq!(plan.action(&address("app-0")), Action::Create);
    assert_eq!((count("/openapi/"), count("dryRun=All"), count("")), (2, 12, 16));
    proxy.clear();
    stack.apply_plan(&plan);
    // Until its first write, an apply's plans look like any other.
    let again = count("dryRun=All");
    assert!(again <= 10, "{again} dry runs");
    assert_eq!(count("/namespaces/kube-system"), 1, "one request says which cluster this is");
    assert_eq!((count("/openapi/"), count("/namespaces/") - again - 1, count("") - again - 1), (2, 12, 16));
    proxy.clear();
    stack.assert_plan_is_empty();
    // On a busy machine the cluster seems far, and a list of each kind may stand in for some reads.
    let (lists, all) = (count("limit="), count(""));
    assert_eq!(count("/namespaces/"), all, "a plan needs neither discovery nor OpenAPI");
    assert_eq!(count("/namespaces/kube-system"), 1);
    assert!(lists <= 2 && (8..=12).contains(&(all - lists - 1)), "{:#?}", proxy.requests());
}
