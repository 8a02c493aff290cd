//! Custom objects, against a CRD that the same plan brings or changes.

use serde_json::{Value, json};
use testbed::Stack;
use testbed::tools::HELM;

use super::support::*;
use crate::manifest::support::Buoys;

const FAMILIES: [&str; 4] = ["manifest", "bundle", "templates", "crds"];

/// Gives the address of a resource that has this one object. For `templates` and `crds` it is a chart.
fn write(stack: &Stack, family: &str, label: &str, object: &Value, after: &[&str]) -> String {
    let (resource_type, body) = match family {
        "manifest" => ("kubernetes_manifest", json!({"manifest": object})),
        "bundle" => ("kubernetes_bundle", json!({"yaml": object.to_string()})),
        directory => {
            stack.file(&format!("{label}/Chart.yaml"), format!("apiVersion: v2\nname: {label}\nversion: 1.0.0\n"));
            stack.file(&format!("{label}/{directory}/it.yaml"), serde_json::to_string_pretty(object).unwrap());
            ("kubernetes_chart", json!({"name": label, "chart": format!("./{label}"), "namespace": stack.namespace()}))
        }
    };
    let resource = json!({resource_type: {label: merged(body, json!({"depends_on": after}))}});
    stack.file(&format!("{label}.tf.json"), json!({"resource": resource}).to_string());
    format!("{resource_type}.{label}")
}

fn buoy(stack: &Stack, buoys: &Buoys, name: &str, spec: Value) -> Value {
    merged(buoys.buoy(spec), json!({"metadata": {"name": name, "namespace": stack.namespace()}}))
}

/// For each family that brings a CRD, each of `owners` has a faulty object before it and another after it. Gives the names.
fn with_slips(stack: &Stack, bringers: &[&str], owners: &[&str]) -> Vec<String> {
    let mut names = Vec::new();
    for (index, bringer) in bringers.iter().enumerate() {
        let buoys = Buoys::new();
        let mut slip = |owner: &str, when: &str, after: &[&str]| {
            let name = format!("{owner}-{when}-{bringer}");
            let object = buoy(stack, &buoys, &name, json!({"color": "red", "depth": "deep"}));
            names.push(name.clone());
            write(stack, owner, &name, &object, after)
        };
        let earlier = slip(owners[index % owners.len()], "before", &[]);
        let crd = write(stack, bringer, &format!("crd-{bringer}"), &buoys.definition, &[&earlier]);
        slip(owners[(index + 1) % owners.len()], "after", &[&crd]);
    }
    names
}

#[track_caller]
fn assert_names(said: &Said, severity: &str, name: &str) {
    said.assert_has(severity, name, "There is no field spec.color. The nearest known one is \"colour\".");
    said.assert_has(severity, name, "spec.depth must be a whole number.");
}

#[test]
fn a_slip_is_named_whichever_resource_brings_the_crd_and_whichever_is_planned_first() {
    let stack = stack("warn");
    stack.env("PATH", HELM.directory());
    let names = with_slips(&stack, &FAMILIES, &FAMILIES[..3]);

    let said = plan(&stack);
    names.iter().for_each(|name| assert_names(&said, "warning", name));
    assert_eq!(said.matching("does not fit").len(), names.len(), "{}", said.text());

    assert_names(&plan(stack.env("KUBE_DRY_RUN", "error")), "error", &names[0]);
    assert!(plan(stack.env("KUBE_DRY_RUN", "off")).matching("does not fit").is_empty());
}

#[test]
fn a_slip_is_named_before_the_cluster_is_known() {
    let stack = stack("warn");
    stack.file(
        "provider.tf",
        "resource \"terraform_data\" \"cluster\" {}\nprovider \"kubernetes\" { config_context = terraform_data.cluster.id }",
    );
    let names = with_slips(&stack, &FAMILIES[..2], &FAMILIES[..2]);

    let said = plan(&stack);

    names.iter().for_each(|name| assert_names(&said, "warning", name));
}

#[test]
fn only_the_crd_that_will_stand_counts() {
    let (stack, changed, theirs) = (stack("error"), Buoys::new(), Buoys::new());
    stack.env("PATH", HELM.directory()).file("later.tf", r#"resource "terraform_data" "later" {}"#);
    let with_fields = |buoys: &Buoys, fields: Value| {
        let mut definition = buoys.definition.clone();
        let schema = &mut definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        json_patch::merge(&mut schema["properties"]["spec"]["properties"], &fields);
        definition
    };
    theirs.install(&stack);
    let stale = write(&stack, "crds", "stale", &with_fields(&theirs, json!({"colour": null})), &[]);
    write(&stack, "manifest", "theirs", &buoy(&stack, &theirs, "theirs", json!({"colour": "red"})), &[&stale]);
    let crd = write(&stack, "manifest", "crd", &changed.definition, &[]);
    let spec = json!({"depth": "${length(terraform_data.later.id)}", "port": "http", "extra": {"any": [1]}});
    write(&stack, "manifest", "ours", &buoy(&stack, &changed, "ours", spec), &[&crd]);
    let said = apply(&stack);
    assert!(said.success && said.matching("does not fit").is_empty(), "{}", said.text());

    write(&stack, "manifest", "crd", &with_fields(&changed, json!({"height": {"type": "integer"}})), &[]);
    write(&stack, "manifest", "ours", &buoy(&stack, &changed, "ours", json!({"height": 2})), &[&crd]);
    let said = plan(&stack);
    assert!(said.success && said.matching("spec.height").is_empty(), "{}", said.text());

    write(&stack, "manifest", "ours", &buoy(&stack, &changed, "ours", json!({"heigth": 2})), &[&crd]);
    plan(&stack).assert_has("error", "ours", "The nearest known one is \"height\"");
}
