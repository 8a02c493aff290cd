//! Adopting objects as manifests.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use testbed::{Cli, Fault, Provider, Stack, eventually};

use super::legacy::{self, KINDS};
use super::{assert_imports_only, list, names, proxied, query, read, results, without_nulls};

const MANIFEST: &str = "kubernetes_manifest";

fn arguments(stack: &Stack, api_version: &str, kind: &str) -> String {
    format!("api_version = {api_version:?}\n kind = {kind:?}\n namespace = {:?}", stack.namespace())
}

#[test]
fn a_query_of_a_namespace_generates_manifests_that_only_import() {
    let (stack, proxy) = proxied();
    legacy::make(&stack);
    let lists: Vec<_> = KINDS
        .iter()
        .map(|(version, kind, ..)| list(MANIFEST, kind, "include_resource = true", &arguments(&stack, version, kind)))
        .collect();

    let run = query(&stack, &lists, &["-json", "-generate-config-out=found.tf"]).succeeded();

    for (_, kind, _, made) in KINDS {
        assert_eq!(names(&run, kind), *made, "{kind}");
    }
    legacy::assert_holds_no_secret(&run.stdout);
    let generated = read(&stack, "found.tf");
    legacy::assert_holds_no_secret(&generated);
    legacy::assert_holds_no_noise(&generated);

    assert_imports_only(stack.run(&["plan"]), legacy::objects().count());
    assert_imports_only(stack.file("found.tf", without_nulls(&generated)).apply(), legacy::objects().count());
    stack.assert_plan_is_empty();
    assert!(proxy.writes().is_empty(), "{:?}", proxy.writes());

    let differences = legacy::differences_when_made_again(&stack, &generated);
    assert!(differences.is_empty(), "{differences:#?}");
}

#[test]
fn import_blocks_generate_manifests_that_only_import_on_both_clis() {
    let (stack, proxy) = proxied();
    legacy::make(&stack);
    let import = |[version, kind, _, name]: [&str; 4]| {
        let id = format!("apiVersion={version},kind={kind},namespace={},name={name}", stack.namespace());
        format!("import {{\n to = {MANIFEST}.{kind}-{name}\n id = {id:?}\n}}\n")
    };
    stack.file("imports.tf", legacy::objects().map(import).collect::<String>());

    for cli in [Cli::Terraform, Cli::OpenTofu] {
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
fn a_custom_kind_and_its_definition_are_adopted() {
    let (stack, proxy) = proxied();
    let group = format!("{}.example.com", stack.namespace());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let definition = json!({
        "metadata": {"name": format!("buoys.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": "Buoy", "plural": "buoys"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    let api = stack.cluster().api();
    api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &definition);
    let spec = json!({"depth": 1.5, "lights": [], "a.b/c": [1, "two", {"three": false}]});
    let buoy =
        json!({"apiVersion": format!("{group}/v1"), "kind": "Buoy", "metadata": {"name": "north"}, "spec": spec});
    let buoys = format!("/apis/{group}/v1/namespaces/{}/buoys", stack.namespace());
    eventually("the kind is served", || api.request("POST", &buoys, Some(&buoy)).is_success());
    eventually("the kind is published", || api.try_get(&format!("/apis/{group}/v1")).is_some());
    let definitions = format!(
        "api_version = \"apiextensions.k8s.io/v1\"\n kind = \"CustomResourceDefinition\"\n \
         field_selector = \"metadata.name=buoys.{group}\""
    );
    let lists = [
        list(MANIFEST, "buoys", "", &arguments(&stack, &format!("{group}/v1"), "Buoy")),
        list(MANIFEST, "definitions", "", &definitions),
    ];

    query(&stack, &lists, &["-generate-config-out=found.tf"]).succeeded();

    assert_imports_only(stack.apply(), 2);
    assert_eq!(stack.attributes("kubernetes_manifest.buoys_0")["manifest"]["value"]["spec"], spec);
    assert!(proxy.writes().is_empty(), "{:?}", proxy.writes());
    stack.file("found.tf", "").provider(Provider::Hashicorp).run(&["plan", "-destroy"]).succeeded();
}

#[test]
fn a_list_of_the_wrong_kind_says_why() {
    let (stack, _proxy) = proxied();
    let lists = [
        list(MANIFEST, "version", "", &arguments(&stack, "apps/v1beta1", "Deployment")),
        list(MANIFEST, "scope", "", &arguments(&stack, "v1", "Node")),
    ];
    query(&stack, &lists, &[])
        .failed()
        .assert_says("It serves Deployment as apps/v1.")
        .assert_says("A Node has no namespace");
    query(&stack, &[list(MANIFEST, "empty", "", &arguments(&stack, "v1", ""))], &[])
        .failed()
        .assert_says("The list has no kind");
}

#[test]
fn a_list_that_names_no_kind_covers_the_namespace_and_says_what_it_could_not() {
    let (stack, proxy) = proxied();
    legacy::make(&stack);
    proxy.rule(|request| if request.path.contains("/roles?") { Fault::status(403) } else { Fault::Pass });
    let lists = [list(MANIFEST, "all", "", &format!("namespace = {:?}", stack.namespace()))];

    let run = query(&stack, &lists, &["-json", "-generate-config-out=found.tf"]).succeeded();

    let text = |found: &Value, member: &str| found["identity"][member].as_str().unwrap().to_owned();
    let found: BTreeSet<_> =
        results(&run).map(|it| ["api_version", "kind", "name"].map(|name| text(&it, name))).collect();
    let made = legacy::objects().filter(|[_, kind, ..]| *kind != "Role");
    assert_eq!(found, made.map(|[version, kind, _, name]| [version, kind, name].map(str::to_owned)).collect());
    run.assert_says("Role of rbac.authorization.k8s.io/v1: no right to list it");
    assert_imports_only(stack.run(&["plan"]), found.len());

    query(&stack, &[list(MANIFEST, "all", "", "")], &[]).failed().assert_says("set namespace and neither");
}
