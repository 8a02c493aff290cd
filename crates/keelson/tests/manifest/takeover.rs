//! State that hashicorp/kubernetes wrote, the way back to it, and imports.

use std::fs;

use serde_json::{Value, json};
use testbed::{Cli, Provider, Stack};

use super::support::*;

fn take_over_from(hashicorp: Provider) -> (Stack, Value) {
    let (stack, buoys) = (Stack::new(EACH), Buoys::new());
    buoys.install(&stack);
    let mut manifests = json!({
        "app": deployment(json!({"args": ["a"], "ports": [{"containerPort": 80}]})),
        "web": {"apiVersion": "v1", "kind": "Service", "spec": {"ports": [{"port": 80, "targetPort": 8080}]}},
        "claim": {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "spec": {
            "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}},
            "storageClassName": "no-volumes",
        }},
        "secret": {"apiVersion": "v1", "kind": "Secret", "data": {"a": base64("hunter-1"), "goes": base64("hunter-2")}},
        "text": config_map(json!({"count": 3})),
        "buoy": buoys.buoy(json!({"colour": "red", "depth": "2"})),
    });
    let outputs = r#"
        locals { objects = { for name, it in kubernetes_manifest.each : name => it.object } }
        output "used" {
          value = [local.objects.web.spec.clusterIP, local.objects.web.spec.ports[0].targetPort, local.objects.text.data, local.objects.buoy.spec.depth]
        }
    "#;
    let label = |manifests: &mut Value, value: &str| {
        for name in ["app", "web", "claim"] {
            manifests[name]["metadata"] = json!({"labels": {"edit": value}});
        }
    };
    stack.provider(hashicorp).file("outputs.tf", outputs).set("manifests", manifests.clone()).apply();
    // In an update, it sends the server's defaults too, and so comes to own them.
    label(&mut manifests, "1");
    stack.set("manifests", manifests.clone()).apply();
    let specs = || ["deployment/app", "service/web", "pvc/claim"].map(|reference| stack.live(reference)["spec"].take());
    let mut before = specs();

    stack.provider(Provider::Keelson).assert_plan_is_empty();
    label(&mut manifests, "2");
    take(container_mut(&mut manifests["app"]), "args");
    take(&mut manifests["secret"]["data"], "goes");
    stack.set("manifests", manifests.clone()).apply().assert_says("0 added, 4 changed, 0 destroyed");
    take(&mut before[0]["template"]["spec"]["containers"][0], "args");
    assert_eq!(specs(), before);
    assert_eq!(stack.live("secret/secret")["data"], json!({"a": base64("hunter-1")}));
    assert_hides(&object(&stack, &address("secret")).to_string(), &["hunter-1"]);
    let app = object(&stack, &address("app")).to_string();
    assert!(!app.contains("null"), "{app}");
    (stack, manifests)
}

#[test]
fn state_passes_from_3_1_and_back() {
    let (stack, mut manifests) = take_over_from(Provider::Hashicorp);
    manifests["made-here"] = deployment(json!({}));
    stack.set("manifests", manifests.clone()).apply();

    stack.provider(Provider::Hashicorp).assert_plan_is_empty();
    container_mut(&mut manifests["made-here"])["image"] = "app:2".into();
    stack.set("manifests", manifests).apply().assert_says("0 added, 1 changed, 0 destroyed");
    assert_eq!(container(&stack.live("deployment/made-here"))["image"], "app:2");
}

#[test]
fn state_passes_from_2_38() {
    take_over_from(Provider::Hashicorp2_38);
}

const BY_HAND: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: app, labels: {tier: web}}
spec:
  replicas: 0
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec: {containers: [{name: app, image: 'app:1'}], volumes: [{name: scratch, emptyDir: {}}]}
---
apiVersion: v1
kind: Secret
metadata: {name: sealed}
immutable: true
stringData: {token: hunter-1}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: text}
data: {held: '1', never-held: '1', stays: '1'}
";

#[test]
fn generated_configuration_is_a_pure_import() {
    for cli in [Cli::Terraform, Cli::OpenTofu] {
        let stack = Stack::new("locals { unused = var.namespace }");
        stack.kubectl_apply(BY_HAND);
        let namespace = stack.namespace();
        let import = |(name, id): (&str, String)| format!("import {{\nto = kubernetes_manifest.{name}\n{id}\n}}\n");
        let by_identity = format!("identity = {{ api_version = \"v1\", kind = \"Namespace\", name = {namespace:?} }}");
        let by_id = format!("id = \"apiVersion=v1,kind=Namespace,name={namespace}\"");
        let imports = [
            ("app", format!("id = \"name=app,kind=Deployment,namespace={namespace},apiVersion=apps/v1\"")),
            ("sealed", format!("id = \"apiVersion=v1,kind=Secret,namespace={namespace},name=sealed\"")),
            ("home", if cli == Cli::Terraform { by_identity } else { by_id }),
        ];
        stack.cli(cli).write(imports.map(import).concat());
        let run = stack.run(&["plan", "-generate-config-out=generated.tf"]).succeeded();

        let generated = fs::read_to_string(stack.directory().join("generated.tf")).unwrap();
        assert_hides(&format!("{generated}{}", run.text), &["hunter-1"]);
        for unwanted in ["status", "resourceVersion", "managedFields", "last-applied"] {
            assert!(!generated.contains(unwanted), "{generated}");
        }
        // OpenTofu also generates `object`, which leaves the plan no value to change for the update that records the import.
        let changed = if cli == Cli::Terraform { 3 } else { 0 };
        stack.apply().assert_says(&format!("3 imported, 0 added, {changed} changed, 0 destroyed"));
        stack.assert_plan_is_empty();
    }
}

#[test]
fn after_an_import_only_fields_that_were_configured_are_removed() {
    let imports = r#"
        import {
          for_each = var.manifests
          to       = kubernetes_manifest.each[each.key]
          id       = "apiVersion=${each.value.apiVersion},kind=${each.value.kind},namespace=${var.namespace},name=${each.key}"
        }
    "#;
    let stack = Stack::new(EACH);
    stack.kubectl_apply(BY_HAND);
    let mut manifests = json!({
        "app": deployment(json!({})),
        "sealed": {"apiVersion": "v1", "kind": "Secret", "stringData": {"token": "hunter-1"}},
        "text": config_map(json!({"held": "1", "stays": "1"})),
    });
    let live =
        || [stack.live("secret/sealed"), stack.live("configmap/text"), stack.live("deployment/app")["spec"].take()];
    let before = live();
    let run = stack.file("imports.tf", imports).set("manifests", manifests.clone()).apply();
    run.assert_says("3 imported, 0 added, 3 changed, 0 destroyed")
        .assert_says("the configuration lacks: data.never-held");
    assert_eq!(live(), before);

    take(&mut manifests["text"]["data"], "held");
    container_mut(&mut manifests["app"])["image"] = "app:2".into();
    stack.set("manifests", manifests).apply().assert_says("2 changed");
    assert_eq!(stack.live("configmap/text")["data"], json!({"never-held": "1", "stays": "1"}));
    let app = stack.live("deployment/app");
    assert_eq!((&container(&app)["image"], &app["metadata"]["labels"]["tier"]), (&json!("app:2"), &json!("web")));
    assert_eq!(app["spec"]["template"]["spec"]["volumes"][0]["name"], "scratch");
    stack.assert_plan_is_empty();
}

/// State has only digests of an imported Secret's values.
#[test]
fn the_values_of_an_imported_secret_drift_and_rotate_as_any_others() {
    let stack = Stack::new(EACH);
    let values = json!({"rotated": "hunter-1", "edited": "hunter-2", "computed": "hunter-3"});
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": values});
    stack.kubectl_create(secret.to_string());
    stack.set("manifests", json!({"login": secret}));
    let id = format!("apiVersion=v1,kind=Secret,namespace={},name=login", stack.namespace());
    stack.run(&["import", &address("login"), &id]).succeeded();
    stack.apply();

    patch_as(&stack, "rotator", "secret/login", json!({"stringData": {"rotated": "hunter-4"}}));
    stack.apply().assert_says("0 changed").assert_says("data.rotated is managed by \"rotator\"");

    patch_as(&stack, "kubectl-edit", "secret/login", json!({"stringData": {"computed": "hunter-5"}}));
    stack.run(&["apply", "-refresh-only", "-auto-approve"]).succeeded();
    patch_as(&stack, "kubectl-edit", "secret/login", json!({"stringData": {"edited": "hunter-6"}}));
    let run = stack.set("computed", json!(["data.computed"])).apply();
    assert_hides(&run.text, &["hunter-4", "hunter-5", "hunter-6"]);
    let expected = json!({"rotated": base64("hunter-4"), "edited": base64("hunter-2"), "computed": base64("hunter-5")});
    assert_eq!(stack.live("secret/login")["data"], expected);
    stack.assert_plan_is_empty();
}

#[test]
fn a_plan_names_the_keys_that_an_imported_secret_loses() {
    let config = |name: &str, values: &str, lifecycle: &str| {
        format!(
            r#"import {{
              to = kubernetes_manifest.{name}
              id = "apiVersion=v1,kind=Secret,namespace=${{var.namespace}},name={name}"
            }}
            resource "kubernetes_manifest" "{name}" {{
              manifest = {{ apiVersion = "v1", kind = "Secret", metadata = {{ name = "{name}", namespace = var.namespace }}, {values} }}
              lifecycle {{ {lifecycle} }}
            }}
            "#
        )
    };
    let both = r#"stringData = { a = "1", b = "2" }"#;
    let write = |some: &str, all: &str| {
        [config("some", some, ""), config("all", all, ""), config("ignored", both, "ignore_changes = [manifest]")]
            .concat()
    };
    let stack = Stack::new(write(both, both));
    for name in ["some", "all", "ignored"] {
        stack.kubectl(&["create", "secret", "generic", name, "--from-literal=a=1", "--from-literal=b=2"]);
    }
    stack.apply();
    stack.apply().assert_does_not_say("Warning");

    let run = stack.write(write(r#"stringData = { a = "1" }"#, "")).apply();
    run.assert_says("1 changed").assert_says("no longer has these keys: b.").assert_says("these keys: a, b. State");
    assert_eq!(stack.live("secret/some")["data"], json!({"a": base64("1")}));
    assert_eq!(stack.live("secret/all")["data"], stack.live("secret/ignored")["data"]);

    stack.write(write(r#"stringData = { a = "1" }"#, "data = {}")).apply().assert_says("The update removes keys");
    assert!(stack.live("secret/all")["data"].is_null());
    assert_eq!(stack.live("secret/ignored")["data"], json!({"a": base64("1"), "b": base64("2")}));
    stack.apply().assert_says("No changes").assert_does_not_say("Warning");
}
