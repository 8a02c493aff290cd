//! A CRD that gains a version, or changes the type of a field.

use serde_json::{Value, json};
use testbed::{FaultProxy, Stack};

use super::*;
use crate::manifest::support::Buoys;

fn fields(definition: &mut Value, version: usize) -> &mut Value {
    &mut definition["spec"]["versions"][version]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
}

#[test]
fn an_object_follows_its_definition_in_one_apply() {
    let definition = r#"
        variable "definition" { type = any }
        variable "label" { default = "1" }
        resource "kubernetes_manifest" "definition" { manifest = var.definition }
        resource "kubernetes_labels" "it" {
          depends_on  = [kubernetes_manifest.definition]
          api_version = "${var.definition.spec.group}/v1"
          kind        = "Buoy"
          metadata {
            name      = "theirs"
            namespace = var.namespace
          }
          labels = { tide = var.label }
        }
        import {
          to = kubernetes_manifest.definition
          id = "apiVersion=apiextensions.k8s.io/v1,kind=CustomResourceDefinition,name=${var.definition.metadata.name}"
        }
    "#;
    let mut buoys = Buoys::new();
    fields(&mut buoys.definition, 1)["keeper"] = json!({"type": "string"});
    for version in 0..2 {
        buoys.definition["spec"]["versions"][version]["storage"] = (version == 1).into();
    }
    let stack =
        Stack::new(BOTH.replace("field_manager {", "depends_on = [kubernetes_manifest.definition]\nfield_manager {"));
    buoys.install(&stack);
    let mut buoy = buoys.buoy(json!({"depth": 2, "colour": "red"}));
    let mut theirs = buoy.clone();
    theirs["metadata"] = json!({"name": "theirs"});
    stack.kubectl_create(theirs.to_string());
    let proxy = FaultProxy::start(stack.cluster());
    stack.env("KUBE_CONFIG_PATH", proxy.kubeconfig()).file("definition.tf", definition);
    // A dry run meets the definition from before the apply, and rightly warns.
    stack.env("KUBE_DRY_RUN", "warn");
    let apply = |definition: &Value, buoy: &Value| {
        stack.set("definition", definition.clone()).set("objects", json!({"buoy": buoy})).apply();
        for family in FAMILIES {
            let (version, namespace) = (buoy["apiVersion"].as_str().unwrap(), stack.namespace());
            let path = format!("/apis/{version}/namespaces/{namespace}/buoys/{family}-{namespace}");
            let mut expected = buoy["spec"].clone();
            expected["flashes"] = 3.into();
            assert_eq!(stack.cluster().api().get(&path)["spec"], expected, "{family}");
        }
    };
    apply(&buoys.definition, &buoy);

    buoy["apiVersion"] = format!("{}/v2", buoys.group).into();
    buoy["spec"]["keeper"] = "new".into();
    apply(&buoys.definition, &buoy);

    for version in 0..2 {
        fields(&mut buoys.definition, version)["depth"] = json!({"type": "string"});
        fields(&mut buoys.definition, version)["colour"] = json!({"type": "array", "items": {"type": "string"}});
    }
    buoy["spec"] = json!({"depth": "2", "colour": ["red"]});
    apply(&buoys.definition, &buoy);

    for family in FAMILIES {
        let live = stack.live(&buoys.reference(&format!("{family}-{}", stack.namespace())));
        assert!(live["metadata"]["managedFields"][0].is_object(), "{family} keeps its managers");
    }

    // And back, to a list that then gains keys and loses an item.
    let named = json!({"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}});
    for (list_type, names) in [("atomic", &["x", "y"][..]), ("map", &["y"])] {
        for version in 0..2 {
            let mut list = json!({"type": "array", "items": named, "x-kubernetes-list-type": list_type});
            if list_type == "map" {
                list["x-kubernetes-list-map-keys"] = json!(["name"]);
            }
            fields(&mut buoys.definition, version)["depth"] = json!({"type": "integer"});
            fields(&mut buoys.definition, version)["lights"] = list;
        }
        buoy["spec"] = json!({"depth": 2, "lights": names.iter().map(|name| json!({"name": name})).collect::<Value>()});
        apply(&buoys.definition, &buoy);
    }

    stack.set("label", "2").apply().assert_says("1 changed");
    assert_eq!(stack.live(&buoys.reference("theirs"))["metadata"]["labels"]["tide"], "2");
    let failures = proxy.writes().iter().filter(|write| write.status == Some(500)).count();
    assert!((1..16).contains(&failures), "an apply that cannot work is not repeated, but {failures} failed");
}
