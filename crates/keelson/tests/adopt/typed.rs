//! Adopting objects as typed resources.

use serde_json::json;
use testbed::{Cli, Provider, Stack, unique_name};

use super::legacy::{self, KINDS};
use super::{assert_imports_only, list, names, proxied, proxied_on, query, read, results, without_nulls};

#[test]
fn a_query_of_a_namespace_generates_configuration_that_only_imports() {
    let (stack, proxy) = proxied();
    legacy::make(&stack);
    let here = format!("namespace = {:?}", stack.namespace());
    let lists: Vec<_> =
        KINDS.iter().map(|(_, kind, name, _)| list(name, kind, "include_resource = true", &here)).collect();

    let run = query(&stack, &lists, &["-json", "-generate-config-out=found.tf"]).succeeded();

    for (_, kind, _, made) in KINDS {
        assert_eq!(names(&run, kind), *made, "{kind}");
    }
    assert!(results(&run).all(|found| found["resource_object"]["id"] == found["display_name"]));
    legacy::assert_holds_no_secret(&run.stdout);
    let generated = read(&stack, "found.tf");
    legacy::assert_holds_no_secret(&generated);
    let tidied = without_nulls(&generated);
    legacy::assert_holds_no_noise(&tidied);
    assert!(!tidied.contains("node.kubernetes.io"), "{tidied}");

    stack.run(&["validate"]).succeeded();
    assert_imports_only(stack.run(&["plan"]), legacy::objects().count());
    assert_imports_only(stack.file("found.tf", &tidied).apply(), legacy::objects().count());
    stack.assert_plan_is_empty();
    assert!(proxy.writes().is_empty(), "{:?}", proxy.writes());

    // Users can go back, although hashicorp/kubernetes gives half of these types no identity.
    stack.file("found.tf", "").provider(Provider::Hashicorp).run(&["plan", "-destroy"]).succeeded();

    // A create sends hashicorp/kubernetes' defaults, also where the original object had nothing.
    let defaults = [
        "/automountServiceAccountToken/",
        "/enableServiceLinks/",
        "/shareProcessNamespace/",
        "/securityContext/privileged/",
        "/securityContext/readOnlyRootFilesystem/",
        "/mountPropagation/",
        "/completions/",
        "/jobTemplate/spec/backoffLimit/",
        "/jobTemplate/spec/parallelism/",
        "RoleBinding/reader/subjects/0/namespace/",
        "RoleBinding/reader/subjects/1/namespace/",
    ];
    let mut differences = legacy::differences_when_made_again(&stack, &tidied);
    differences.retain(|path, [before, _]| !(before.is_null() && defaults.iter().any(|end| path.ends_with(end))));
    assert_eq!(
        differences.remove("Deployment/shop/spec/template/spec/containers/0/env/4/valueFrom/resourceFieldRef/divisor/"),
        Some([json!("0"), json!("1")])
    );
    let [before, after] = differences.remove("Deployment/shop/spec/template/spec/containers/0/env/2/value/").unwrap();
    let parse = |text: serde_json::Value| serde_json::from_str::<serde_json::Value>(text.as_str().unwrap()).unwrap();
    assert_eq!(parse(before), parse(after));
    assert!(differences.is_empty(), "{differences:#?}");
}

#[test]
fn import_blocks_generate_configuration_that_only_imports_on_every_cli() {
    let (stack, proxy) = proxied();
    legacy::make(&stack);
    let import = |[_, _, type_name, name]: [&str; 4]| {
        format!("import {{\n to = {type_name}.{name}\n id = \"{}/{name}\"\n}}\n", stack.namespace())
    };
    stack.file("imports.tf", legacy::objects().map(import).collect::<String>());

    for cli in [Cli::Terraform, Cli::OpenTofu, Cli::OldestTerraform] {
        assert_imports_only(stack.cli(cli).run(&["plan", "-generate-config-out=found.tf"]), legacy::objects().count());
        legacy::assert_holds_no_secret(&read(&stack, "found.tf"));
        assert_imports_only(stack.apply(), legacy::objects().count());
        stack.assert_plan_is_empty();
        for file in ["found.tf", "terraform.tfstate"] {
            std::fs::remove_file(stack.directory().join(file)).unwrap();
        }
    }
    assert!(proxy.writes().is_empty(), "{:?}", proxy.writes());
}

#[test]
fn cluster_wide_objects_are_adopted_and_the_clusters_own_can_be() {
    let (stack, proxy) = proxied_on(&crate::QUIET);
    let name = unique_name("adopt");
    stack.kubectl_apply(include_str!("cluster.yaml").replace("NAME", &name));
    let types = [
        "namespace",
        "cluster_role",
        "cluster_role_binding",
        "storage_class",
        "persistent_volume",
        "priority_class",
        "ingress_class",
        "validating_webhook_configuration",
        "validating_admission_policy",
    ];
    let ours = format!("field_selector = \"metadata.name={name}\"");
    let built_in = [
        "cluster_role",
        "cluster_role_binding",
        "priority_class",
        "flow_schema",
        "priority_level_configuration",
        "api_service",
        "service_cidr",
    ];
    let mut lists = types.map(|kind| list(&format!("kubernetes_{kind}_v1"), "ours", "", &ours)).to_vec();
    for kind in built_in {
        let others = format!("field_selector = \"metadata.name!={name}\"");
        lists.push(list(&format!("kubernetes_{kind}_v1"), "others", "", &others));
        lists.push(list(&format!("kubernetes_{kind}_v1"), "built_in", "", &format!("{others}\n include_owned = true")));
    }
    lists.push(list(
        "kubernetes_default_service_account_v1",
        "account",
        "",
        &format!("namespace = {:?}", stack.namespace()),
    ));

    let run = query(&stack, &lists, &["-json", "-generate-config-out=found.tf"]).succeeded();

    assert_eq!(names(&run, "ours"), vec![name; types.len()]);
    assert_eq!(names(&run, "others"), [""; 0]);
    assert_eq!(names(&run, "account"), ["default"]);
    assert!(names(&run, "built_in").contains(&"cluster-admin".to_owned()));
    let generated = read(&stack, "found.tf");
    assert!(generated.contains("pod-security.kubernetes.io/enforce") && !generated.contains("metadata.name"));
    assert_imports_only(stack.run(&["plan"]), results(&run).count());
    assert!(proxy.writes().is_empty(), "{:?}", proxy.writes());
}

#[test]
fn what_an_import_tolerates_is_managed_once_the_configuration_has_held_it() {
    const KEY: &str = "nginx.ingress.kubernetes.io/rewrite-target";
    let stack = Stack::new(
        r#"
        variable "annotations" { default = {} }
        variable "description" { default = "{\"a\":1}" }
        import {
          to = kubernetes_priority_class_v1.it
          id = var.namespace
        }
        resource "kubernetes_priority_class_v1" "it" {
          metadata {
            name        = var.namespace
            annotations = var.annotations
          }
          value       = 1
          description = var.description
        }
    "#,
    );
    let class = format!("priorityclass/{}", stack.namespace());
    let metadata = json!({"name": stack.namespace(), "annotations": {KEY: "/"}, "labels": {"kubernetes.io/team": "a"}});
    let object = json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": metadata, "value": 1, "description": "{ \"a\": 1 }"});
    stack.kubectl_create(object.to_string());
    assert_imports_only(stack.apply(), 1);

    stack.set("annotations", json!({KEY: "/shop"})).set("description", "{ \"a\": 2 }").apply();
    assert_eq!(stack.live(&class)["metadata"]["annotations"][KEY], "/shop");
    stack.set("annotations", json!({})).set("description", "{\"a\":2}").apply();

    let live = stack.live(&class);
    assert_eq!(live["metadata"]["annotations"], json!(null));
    assert_eq!(live["metadata"]["labels"]["kubernetes.io/team"], "a");
    assert_eq!(live["description"], "{\"a\":2}");
    stack.assert_plan_is_empty();
    stack.destroy();
}
