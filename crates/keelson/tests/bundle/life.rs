//! Creating, changing and destroying.

use serde_json::json;
use testbed::{Action, Cli, Stack, eventually, unique_name};

use super::*;

#[test]
fn documents_in_any_order_are_applied_in_stages_and_destroyed_in_reverse() {
    let (group, name) = (group(), unique_name("bundle"));
    let webhooks = object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", &name, "");
    let buoy = object(&format!("{group}/v1"), "Buoy", "red", &format!("  namespace: {name}\nspec: {{depth: 3}}"));
    let (namespace, definition) = (object("v1", "Namespace", &name, ""), definition(&group, "Namespaced"));
    let stack = bundle("wait = true", &[&webhooks, &buoy, &deployment("a", "app:1"), &definition, &namespace]);
    let proxy = stack.proxy();
    let order = || {
        let stages = ["customresourcedefinitions/", "/deployments/", "/buoys/", "webhookconfigurations/"];
        let writes = proxy.writes();
        writes.iter().filter_map(|write| stages.iter().position(|it| write.path.contains(it))).collect::<Vec<_>>()
    };

    let run = stack.apply();
    run.assert_says(&format!(r#""{group}/Buoy/{name}/red" = (known after apply)"#)).assert_says("app:1");
    assert_eq!(order(), [0, 1, 2, 3]);
    assert_eq!(stack.live("deployment/web")["status"]["availableReplicas"], 1);
    let own = serde_json::json!({"keelson/bundle": stack.attributes(BUNDLE)["id"]});
    assert_eq!(stack.live(&format!("namespace/{name}"))["metadata"]["annotations"], own);

    proxy.clear();
    stack.assert_plan_is_empty();
    assert_eq!(proxy.requests().iter().filter(|request| request.path.contains("/deployments")).count(), 1);

    stack.destroy().assert_says("Destroying the bundle deletes objects that hold data");
    assert_eq!(order(), [3, 2, 1, 0]);
    assert!(stack.try_live(&format!("namespace/{name}")).is_none() && stack.try_live("deployment/web").is_none());
}

#[test]
fn a_plan_shows_edits_and_drift_by_field_but_no_secret() {
    let stack = bundle(
        "show_values = true",
        &[&config_map("a", "low"), &config_map("b", "low"), &config_map("c", "low"), &secret("hunter2")],
    );
    stack.apply().assert_does_not_say("hunter2");

    stack.kubectl(&["patch", "configmap/b", "-p", r#"{"data": {"tide": "by-hand", "theirs": "stays"}}"#]);
    stack.kubectl(&["patch", "secret/login", "-p", r#"{"stringData": {"user": "intruder"}}"#]);
    stack.kubectl(&["delete", "configmap/c"]);
    install(&stack, &[&config_map("a", "high"), &config_map("b", "low"), &config_map("c", "low"), &secret("hunter3")]);
    let run = stack.apply();

    run.assert_says(r#""data.tide" = "low" -> "high""#).assert_says(r#""data.tide" = "by-hand" -> "low""#);
    run.assert_says(r#""data.password" = "(sensitive)" -> (known after apply)"#);
    run.assert_says(r#""data.user" = "(changed outside Terraform)" -> "(sensitive)""#);
    let printable = format!("{}{}{}", run.text, stack.attributes(BUNDLE)["objects"], stack.private(BUNDLE));
    for value in ["hunter", "aHVudGVy", "intruder", "aW50cnVkZX"] {
        assert!(!printable.contains(value), "{value} is in {printable}");
    }
    assert_eq!(stack.live("configmap/b")["data"], json!({"tide": "low", "theirs": "stays"}));
    assert_eq!(stack.live("configmap/c")["data"]["tide"], "low");
    assert_eq!(stack.live("secret/login")["data"], json!({"user": "aGFyYm91ci1tYXN0ZXI=", "password": "aHVudGVyMw=="}));
    stack.assert_plan_is_empty();
}

#[test]
fn line_endings_a_byte_order_mark_and_comments_change_nothing() {
    let clean = [config_map("a", "|\n    two\n    lines\n"), secret("hunter2")].join("\n---\n");
    let saved = format!("\u{feff}# saved on Windows\n{clean}").replace('\n', "\r\n");
    for cli in [Cli::Terraform, Cli::OpenTofu] {
        let stack = bundle("", &[&clean]);
        stack.cli(cli).apply();
        install(&stack, &[&saved]).assert_plan_is_empty();
    }
    bundle("", &["# nothing\n"]).plan_fails().assert_says("yaml holds no objects");
}

#[test]
fn existing_objects_are_all_named_and_adopted_only_on_request() {
    let stack = bundle("", &[&config_map("new", "high"), &config_map("a", "high"), &config_map("b", "high")]);
    stack.kubectl_apply(format!("{}\n  theirs: stays\n---\n{}", config_map("a", "low"), config_map("b", "low")));
    let before = uid(&stack, "configmap/a");

    stack.apply_fails().assert_says(r#"/a", document 2 (line 8)"#).assert_says(r#"/b", document 3"#);
    assert!(stack.try_live("configmap/new").is_none() && stack.addresses().is_empty());

    stack.write(hcl("adopt = true")).apply();
    assert_eq!(stack.live("configmap/a")["data"], json!({"tide": "high", "theirs": "stays"}));
    assert_eq!(uid(&stack, "configmap/a"), before);
    stack.assert_plan_is_empty();
    stack.destroy();
    assert!(stack.try_live("configmap/a").is_none());
}

#[test]
fn a_job_that_its_ttl_removed_is_not_run_again_but_one_deleted_early_is() {
    let documents =
        |tide| [job("brief", "job:1", 0), job("lasting", "job:1", 3600), config_map("a", tide)].join("\n---\n");
    let stack = bundle("wait = true", &[&documents("low")]);
    let proxy = stack.proxy();
    stack.apply();
    eventually("the TTL removes the Job", || stack.try_live("job/brief").is_none());
    stack.assert_plan_is_empty();

    stack.kubectl(&["delete", "job/lasting"]);
    proxy.clear();
    install(&stack, &[&documents("high")]).apply();
    assert!(stack.try_live("job/lasting").is_some());
    assert!(proxy.writes().iter().all(|write| !write.path.contains("brief")));
}

#[test]
fn an_immutable_change_recreates_that_object_alone_and_never_a_claim() {
    let stack = bundle("", &[&job("setup", "job:1", 3600), &deployment("a", "app:1"), &claim("ReadWriteOnce")]);
    stack.apply();
    let uids = || ["job/setup", "deployment/web", "pvc/data"].map(|reference| uid(&stack, reference));
    let before = uids();

    let changed = [job("setup", "job:2", 3600), deployment("b", "app:1")].join("\n---\n");
    install(&stack, &[&changed, &claim("ReadWriteMany")]).apply_fails().assert_says("the data on its volume");
    assert_eq!(uids(), before);

    let spelled_out = claim("ReadWriteOnce").replace("spec: {", "spec: {storageClassName: standard, ");
    let plan = install(&stack, &[&changed, &spelled_out]).plan();
    assert_eq!(plan.action(BUNDLE), Action::Update);
    assert!(plan.text.contains("creates them again") && plan.text.contains("spec.selector"), "{}", plan.text);
    stack.apply_plan(&plan);
    let after = uids();
    assert!(after[0] != before[0] && after[1] != before[1] && after[2] == before[2]);
    stack.assert_plan_is_empty();
}

#[test]
fn the_cluster_and_a_kind_may_appear_between_plan_and_apply() {
    let group = group();
    let stack = Stack::new(format!(
        r#"variable "kubeconfig" {{}}
        resource "terraform_data" "cluster" {{ input = var.kubeconfig }}
        provider "kubernetes" {{ config_path = terraform_data.cluster.output }}
        {}"#,
        hcl("")
    ));
    stack.unset_env("KUBE_CONFIG_PATH").set("kubeconfig", stack.cluster().kubeconfig().to_str().unwrap());
    let plan = install(&stack, &[&object(&format!("{group}/v1"), "Buoy", "red", "")]).plan();

    stack.kubectl_create(definition(&group, "Cluster"));
    stack.apply_plan(&plan);
    let before = uid(&stack, &format!("buoys.{group}/red"));

    // Its key holds the namespace, which it does not have.
    stack.set("namespace", "elsewhere");
    install(&stack, &[&object(&format!("{group}/v2"), "Buoy", "red", "spec: {depth: 3}")]).apply();
    assert_eq!(uid(&stack, &format!("buoys.{group}/red")), before, "neither a namespace nor a version replaces it");
    assert_eq!(stack.attributes(BUNDLE)["objects"][format!("{group}/Buoy/elsewhere/red")]["spec.depth"], "3");
    stack.assert_plan_is_empty();
}

#[test]
fn a_renamed_field_manager_still_removes_a_dropped_field() {
    let stack = bundle("", &[&config_map("a", "low\n  wind: calm")]);
    stack.cli(Cli::OldestTerraform).apply();
    stack.write(hcl(r#"field_manager { name = "platform" }"#)).apply();
    install(&stack, &[&config_map("a", "high")]).apply();
    let live = stack.live("configmap/a");
    assert_eq!(live["data"], json!({"tide": "high"}));
    assert!(live["metadata"]["managedFields"].as_array().unwrap().iter().any(|entry| entry["manager"] == "platform"));
}

#[test]
fn the_example_applies_and_settles() {
    let stack = Stack::new(include_str!("../../../../examples/resources/kubernetes_bundle/resource.tf"));
    install(&stack, &[include_str!("../../../../examples/resources/kubernetes_bundle/install.yaml")]).apply();
    stack.assert_plan_is_empty();
}

#[test]
fn a_change_deep_in_a_large_definition_is_one_line_that_names_its_field() {
    let large = |group: &str, last: &str| {
        let leaf = |text: &str| json!({"type": "string", "description": text.repeat(100)});
        let object = |properties: Value| json!({"type": "object", "properties": properties});
        let part = |text| object((0..100).map(|index| (format!("leaf{index}"), leaf(text))).collect());
        let parts = (0..10).map(|index| (format!("part{index}"), part(if index == 9 { last } else { "same " })));
        let schema = object(json!({"spec": object(parts.collect())})).to_string();
        definition(group, "Cluster").replacen("{type: object, x-kubernetes-preserve-unknown-fields: true}", &schema, 1)
    };
    let group = group();
    let stack = bundle("", &[&large(&group, "old ")]);
    assert!(stack.apply().text.len() < 3000);
    assert!(stack.attributes(BUNDLE)["objects"].to_string().len() + stack.private(BUNDLE).len() < 4000);

    let run = install(&stack, &[&large(&group, "new ")]).apply();
    run.assert_says("changes only descriptions, of spec.part9.leaf0 in v1 and 99 more").assert_does_not_say("part8");
    stack.assert_plan_is_empty();
}
