use serde_json::json;
use testbed::tools::KUBECTL_PROVIDER;
use testbed::{Action, Cli};

use super::{KUBECTL, assert_same_attributes, edit, stack};

pub fn manifest(name: &str, arguments: &str, yaml: &str) -> String {
    format!(
        "resource \"kubectl_manifest\" \"{name}\" {{\noverride_namespace = var.namespace\n{arguments}\nyaml_body = <<YAML\n{yaml}\nYAML\n}}\n"
    )
}

const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings, labels: {a.b/c: d}}\n\
                        data: {a: ' x ', a-b: 'y', dropped: z}";

fn objects() -> String {
    let deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, annotations: {}}\nspec:\n  replicas: 1\n  \
        paused: false\n  selector: {matchLabels: {a: b}}\n  template:\n    metadata: {labels: {a: b}, creationTimestamp: null}\n    \
        spec: {containers: [{name: a, image: 'app:1', args: [], resources: {limits: {cpu: 0.5}}}]}";
    let waits = "wait_for {\nfield {\nkey = \"status.conditions.[0].status\"\nvalue = \"True\"\n}\n}";
    manifest("settings", "", SETTINGS)
        + &manifest("secret", "", "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {a: hunter2-hunter2}")
        + &manifest(
            "web",
            &format!("server_side_apply = true\nsensitive_fields = [\"spec.selector\"]\n{waits}"),
            deployment,
        )
        + "resource \"kubectl_server_version\" \"it\" {}\ndata \"kubectl_server_version\" \"it\" {}\n"
}

#[test]
fn the_same_configuration_gives_the_same_objects_and_results() {
    let (theirs, ours) = (stack(&objects()), stack(&objects()));
    theirs.0.original(KUBECTL, &KUBECTL_PROVIDER).apply();
    ours.0.apply().assert_does_not_say("hunter2");
    for (object, part) in [("configmap/settings", "data"), ("secret/s", "data"), ("deployment/web", "spec")] {
        assert_eq!(ours.0.live(object)[part], theirs.0.live(object)[part], "{object}");
    }
    // The fingerprints have the namespace. The empty plan of the original judges them.
    let own = ["/uid", "/live_uid", "/yaml_incluster", "/live_manifest_incluster"];
    for name in ["settings", "secret", "web"] {
        assert_same_attributes(&format!("kubectl_manifest.{name}"), [&theirs, &ours], &own);
    }
    for address in ["kubectl_server_version.it", "data.kubectl_server_version.it"] {
        assert_same_attributes(address, [&theirs, &ours], &[]);
    }
    ours.0.assert_plan_is_empty();
    ours.0.original(KUBECTL, &KUBECTL_PROVIDER).assert_plan_is_empty();
}

#[test]
fn manifests_switch_take_an_edit_and_go_back() {
    for cli in [Cli::Terraform, Cli::OpenTofu] {
        let (stack, _) = stack(&objects());
        stack.cli(cli).original(KUBECTL, &KUBECTL_PROVIDER).apply();
        let proxy = stack.stand_in(KUBECTL, &KUBECTL_PROVIDER).proxy();
        // The CLI plans to note the attributes that are new and sensitive, which a refresh would have done.
        assert_eq!(stack.plan_with(&["-refresh=false"]).changed_paths("kubectl_manifest.web"), [""; 0]);
        stack.assert_plan_is_empty();
        stack.apply();
        assert!(proxy.writes().is_empty());

        stack.kubectl(&["set", "image", "deployment/web", "a=app:hotfix"]);
        stack.kubectl(&["patch", "secret/s", "--patch", r#"{"stringData": {"a": "hunter3"}}"#]);
        stack.apply().assert_says(r#""app:hotfix" -> "app:1""#).assert_does_not_say("hunter");

        edit(&stack, "main.tf", ", dropped: z", "");
        edit(&stack, "main.tf", "app:1", "app:2");
        stack.apply().assert_says(r#""app:1" -> "app:2""#);
        assert_eq!(stack.live("configmap/settings")["data"], json!({"a": " x ", "a-b": "y"}));
        stack.assert_plan_is_empty();

        stack.original(KUBECTL, &KUBECTL_PROVIDER).assert_plan_is_empty();
        edit(&stack, "main.tf", "app:2", "app:3");
        edit(&stack, "main.tf", "' x '", "w");
        stack.apply();
        stack.stand_in(KUBECTL, &KUBECTL_PROVIDER).assert_plan_is_empty();
        stack.destroy();
        assert_eq!(stack.try_live("secret/s"), None);
    }
}

#[test]
fn a_create_takes_over_and_a_destroy_heeds_its_arguments() {
    let hcl = |name: &str, arguments: &str| manifest(name, arguments, SETTINGS);
    let (stack, _) = stack(&hcl("it", "apply_only = true"));
    stack.kubectl_create("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: old, theirs: x}}");
    let uid = stack.uid("configmap/settings");
    stack.apply().assert_says("exists, and is taken over");
    assert_eq!(stack.live("configmap/settings")["data"]["a"], " x ");
    stack.assert_plan_is_empty();
    stack.destroy();
    assert_eq!(stack.uid("configmap/settings"), uid);

    stack.write(hcl("it", "force_new = true"));
    stack.import("kubectl_manifest.it", &format!("v1//ConfigMap//settings//{}", stack.namespace()));
    assert_eq!(stack.plan().action("kubectl_manifest.it"), Action::Replace);
    stack.apply();
    assert_ne!(stack.uid("configmap/settings"), uid);

    // Two resources may have one object, and a new address does not lose it.
    stack.write(hcl("one", "") + &hcl("other", "")).apply();
    stack.assert_plan_is_empty();
    stack.cluster().api().patch(&stack.path("configmap/settings"), &json!({"metadata": {"finalizers": ["a.b/c"]}}));
    stack.destroy();
    assert!(stack.live("configmap/settings")["metadata"]["deletionTimestamp"].is_string());
}

#[test]
fn an_ignored_field_is_no_drift_and_an_unknown_one_is_dropped_as_under_the_original() {
    let (stack, _) = stack(&manifest("it", r#"ignore_fields = ["metadata.labels.a.b/c"]"#, SETTINGS));
    stack.apply();
    stack.kubectl(&["label", "--overwrite", "configmap/settings", "a.b/c=other"]);
    stack.assert_plan_is_empty();

    for arguments in ["", "validate_schema = false"] {
        stack.write(manifest("it", arguments, &format!("{SETTINGS}\ntypo: 1")));
        let state = stack.state().to_string();
        let succeeds = || stack.file("terraform.tfstate", &state).run(&["apply", "-auto-approve"]).success;
        let ours = succeeds();
        stack.original(KUBECTL, &KUBECTL_PROVIDER);
        assert_eq!(ours, succeeds(), "{arguments}");
        stack.stand_in(KUBECTL, &KUBECTL_PROVIDER);
    }
}

#[test]
fn the_kubeconfig_in_the_home_directory_is_read_unless_that_is_turned_off() {
    let (stack, _) = stack(r#"data "kubectl_server_version" "it" {}"#);
    stack.file("../home/.kube/config", std::fs::read_to_string(stack.cluster().kubeconfig()).unwrap());
    stack.unset_env("KUBE_CONFIG_PATH").apply();
    stack.file("provider.tf", r#"provider "kubectl" { load_config_file = false }"#);
    stack.plan_fails().assert_says("No cluster is configured");
}

#[test]
fn a_plan_marks_the_secret_value_that_an_edit_changes() {
    let secret = |values: &str| {
        manifest("it", "", &format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: s}}\nstringData: {values}"))
    };
    let (stack, _) = stack(&secret("{a: hunter-1, b: hunter-2}"));
    stack.apply();

    edit(&stack, "main.tf", "hunter-2", "hunter-3");
    let plan = stack.plan();

    assert_eq!(plan.change("kubectl_manifest.it")["after_unknown"]["fields"], json!({"data.b": true}));
    assert!(!plan.text.contains("hunter"), "{}", plan.text);
    stack.apply_plan(&plan);
    stack.assert_plan_is_empty();
}
