//! What a write of `kubectl_manifest` stores beside the plain fields: nulls, `status` and the last applied manifest.

use serde_json::{Value as Json, json};
use testbed::tools::KUBECTL_PROVIDER;
use testbed::{Stack, eventually, unique_name};

use super::kubectl::manifest;
use super::{KUBECTL, edit, stack};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Defines the kinds `Plain`, which takes any field, `Apart`, with a status subresource, and `Bare`, with no status.
fn define_kinds(stack: &Stack) -> String {
    let group = format!("{}.example.com", unique_name("writes"));
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    for (kind, schema, subresources) in [
        ("Plain", &open, json!({})),
        ("Apart", &open, json!({"status": {}})),
        ("Bare", &json!({"type": "object", "properties": {"spec": open}}), json!({})),
    ] {
        let plural = format!("{}s", kind.to_lowercase());
        let version = json!({
            "name": "v1", "served": true, "storage": true, "subresources": subresources, "schema": {"openAPIV3Schema": schema},
        });
        let definition = json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{group}")},
            "spec": {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [version]},
        });
        stack.kubectl_create(definition.to_string());
        let schemas = || stack.cluster().api().request("GET", &format!("/openapi/v3/apis/{group}/v1"), None);
        eventually("the schema is published", || schemas().body.to_string().contains(&format!("{kind}List")));
    }
    group
}

fn last_applied(stack: &Stack, object: &str) -> Option<String> {
    let text = stack.live(object)["metadata"]["annotations"][LAST_APPLIED].as_str().map(str::to_owned);
    text.map(|text| text.replace(stack.namespace(), "default"))
}

#[test]
fn a_null_is_stored_as_under_the_original() {
    for arguments in ["", "server_side_apply = true"] {
        let [(theirs, _), (ours, _)] = [(); 2].map(|()| stack(&manifest("it", "", "")));
        let group = define_kinds(&ours);
        let objects = [
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: it, labels: {a: null, b: c}}\ndata: {a: null, b: LATER, c: d}",
            "apiVersion: v1\nkind: Secret\nmetadata: {name: it}\nstringData: {a: null, b: c}",
            "apiVersion: v1\nkind: Service\nmetadata: {name: it}\nspec: {ports: [{port: 80}], selector: {a: null, b: LATER, c: d}}",
            &format!(
                "apiVersion: {group}/v1\nkind: Plain\nmetadata: {{name: it}}\nspec: {{selector: {{a: null, b: LATER, c: [{{d: null}}]}}}}"
            ),
        ];
        let hcl: String =
            objects.iter().enumerate().map(|(at, it)| manifest(&format!("it{at}"), arguments, it)).collect();
        theirs.original(KUBECTL, &KUBECTL_PROVIDER);
        for later in ["set", "null"] {
            theirs.write(hcl.replace("LATER", later)).apply();
            ours.write(hcl.replace("LATER", later)).apply();
            for object in ["configmap/it", "secret/it", "service/it", &format!("plains.{group}/it")] {
                for part in ["/metadata/labels", "/data", "/spec/selector"] {
                    assert_eq!(
                        ours.live(object).pointer(part),
                        theirs.live(object).pointer(part),
                        "{object} {arguments}"
                    );
                }
            }
        }
        ours.assert_plan_is_empty();
        theirs.stand_in(KUBECTL, &KUBECTL_PROVIDER).assert_plan_is_empty();
    }
}

#[test]
fn after_the_way_back_the_original_removes_a_field_that_keelson_added() {
    let settings =
        |name: &str| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {{a: '<', MORE}}");
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {a: hunter2-hunter2, MORE}";
    let first = manifest("old", "", &settings("old"))
        + &manifest("secret", "", secret)
        + &manifest("server", "server_side_apply = true", &settings("server"));
    let all = first.clone() + &manifest("new", "", &settings("new"));
    let objects = ["configmap/old", "configmap/new", "configmap/server", "secret/s"];
    let (theirs, _) = stack(&all.replace("MORE", "b: c"));
    theirs.original(KUBECTL, &KUBECTL_PROVIDER).apply();
    let (stack, _) = stack(&first.replace("MORE", ""));
    stack.original(KUBECTL, &KUBECTL_PROVIDER).apply();

    stack.stand_in(KUBECTL, &KUBECTL_PROVIDER).write(all.replace("MORE", "b: c")).env("TF_LOG_PROVIDER", "trace");
    let run = stack.apply();
    run.assert_does_not_say("hunter2").assert_does_not_say("last-applied");
    assert!(!run.log.contains("hunter2"));
    stack.assert_plan_is_empty();
    for object in objects {
        assert_eq!(last_applied(&stack, object), last_applied(&theirs, object), "{object}");
    }

    stack.original(KUBECTL, &KUBECTL_PROVIDER).assert_plan_is_empty();
    stack.write(all.replace("MORE", "")).apply();
    for object in &objects[..3] {
        assert_eq!(stack.live(object)["data"], json!({"a": "<"}), "{object}");
    }
}

#[test]
fn an_object_that_is_too_large_for_the_annotation_does_without() {
    let hcl = |name: &str, length: usize| {
        let data = "x".repeat(length);
        manifest(name, "", &format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {{a: {data}}}"))
    };
    let (stack, _) = stack(&hcl("grown", 1));
    stack.original(KUBECTL, &KUBECTL_PROVIDER).apply();
    stack.stand_in(KUBECTL, &KUBECTL_PROVIDER);
    for (length, fits) in [(256 << 10, false), (255 << 10, true), (256 << 10, false)] {
        stack.write(hcl("grown", length) + &hcl("new", length)).apply();
        for object in ["configmap/grown", "configmap/new"] {
            assert_eq!(last_applied(&stack, object).is_some(), fits, "{object} {length}");
        }
    }
}

#[test]
fn a_status_is_written_where_the_original_writes_it() {
    let [(theirs, _), (ours, _)] = [(); 2].map(|()| stack(&manifest("it", "", "")));
    let group = define_kinds(&ours);
    let one = |kind: &str| {
        manifest(kind, "", &format!("apiVersion: {group}/v1\nkind: {kind}\nmetadata: {{name: it}}\nspec: {{}}\nSTATUS"))
    };
    let hcl = ["Plain", "Apart", "Bare"].map(one).concat();
    theirs.original(KUBECTL, &KUBECTL_PROVIDER);
    for status in ["status: {a: 1, b: 1}", "status: {a: 2}", "", "status: {a: 3}"] {
        theirs.write(hcl.replace("STATUS", status)).apply();
        ours.write(hcl.replace("STATUS", status)).apply();
        for object in ["plains", "aparts", "bares"].map(|plural| format!("{plural}.{group}/it")) {
            assert_eq!(ours.live(&object)["status"], theirs.live(&object)["status"], "{object} {status}");
        }
    }
    for stack in [&theirs, &ours] {
        stack.kubectl(&["patch", &format!("plains.{group}/it"), "--type=merge", "--patch", r#"{"status": {"a": 9}}"#]);
        stack.assert_plan_is_empty();
    }
    theirs.stand_in(KUBECTL, &KUBECTL_PROVIDER).assert_plan_is_empty();
}

#[test]
fn every_family_writes_such_a_status_and_leaves_it_to_a_controller() {
    let stack = Stack::new("# var.namespace");
    let group = define_kinds(&stack);
    let object = |kind: &str, name: &str| {
        let metadata = json!({"name": name, "namespace": stack.namespace()});
        json!({"apiVersion": format!("{group}/v1"), "kind": kind, "metadata": metadata, "spec": {"size": "small"}, "status": {"phase": "first"}})
    };
    stack.env("PATH", testbed::tools::HELM_3.directory());
    stack.file("it/Chart.yaml", "{apiVersion: v2, name: it, version: 1.0.0}");
    stack.file("it/templates/it.yaml", object("Plain", "chart").to_string()).write(format!(
        "resource \"kubernetes_manifest\" \"it\" {{ manifest = {} }}\n\
         resource \"kubernetes_manifest\" \"bare\" {{ manifest = {} }}\n\
         resource \"kubernetes_bundle\" \"it\" {{ yaml = jsonencode({}) }}\n\
         resource \"kubernetes_chart\" \"it\" {{\nname = \"it\"\nchart = \"./it\"\nnamespace = var.namespace\n}}\n",
        object("Plain", "manifest"),
        object("Bare", "manifest"),
        object("Plain", "bundle"),
    ));
    let objects = ["manifest", "bundle", "chart"].map(|name| format!("plains.{group}/{name}"));
    let apply_with = |old: &str, new: &str| -> [Json; 3] {
        ["main.tf", "it/templates/it.yaml"].into_iter().for_each(|file| edit(&stack, file, old, new));
        stack.apply();
        stack.assert_plan_is_empty();
        objects.each_ref().map(|object| stack.live(object)["status"]["phase"].clone())
    };
    assert_eq!(apply_with("first", "second"), ["second"; 3]);
    assert_eq!(apply_with("second", "third"), ["third"; 3]);
    for object in &objects {
        stack.cluster().api().patch(&stack.path(object), &json!({"status": {"phase": "running"}}));
    }
    assert_eq!(apply_with("small", "large"), ["running"; 3]);

    // As for any field that has passed to the object's controller.
    edit(&stack, "main.tf", "third", "fourth");
    stack.apply_fails().assert_says("status.phase is managed by");
}

#[test]
fn the_original_plans_nothing_where_the_cluster_has_filled_in_a_null() {
    let (stack, _) = stack(
        r#"resource "kubectl_manifest" "it" {
             yaml_body = "{apiVersion: v1, kind: Service, metadata: {name: it, namespace: ${var.namespace}}, spec: {ports: [{port: 80, targetPort: null}]}}"
           }"#,
    );
    stack.apply();

    stack.original(KUBECTL, &KUBECTL_PROVIDER).assert_plan_is_empty();
}
