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

#[test]
fn after_an_import_unnamed_items_are_kept_whole_or_written_whole() {
    let stack = Stack::new(EACH);
    let object = |kind: &str, name: &str, list: Value| match kind {
        "Role" => {
            json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "rules": list})
        }
        _ => json!({
            "apiVersion": "networking.k8s.io/v1", "kind": kind, "metadata": {"name": name},
            "spec": {"podSelector": {}, "ingress": [{"from": list}]},
        }),
    };
    let rule = |verb: &str| json!({"apiGroups": [""], "resources": ["secrets"], "verbs": [verb]});
    let mut narrow = rule("get");
    narrow["resourceNames"] = json!(["one"]);
    let peer = json!({"namespaceSelector": {}, "podSelector": {"matchLabels": {"a": "b"}}});
    let cases = [
        ("Role", "kept", json!([narrow]), json!([rule("get")])),
        ("Role", "shortened", json!([rule("get"), rule("list")]), json!([rule("get")])),
        ("NetworkPolicy", "changed", json!([peer]), json!([{"podSelector": {}}])),
    ];
    let mut manifests: Value =
        cases.iter().map(|(kind, name, _, configured)| (*name, object(kind, name, configured.clone()))).collect();
    stack.set("manifests", manifests.clone());
    for (kind, name, live, _) in cases {
        let live = object(kind, name, live);
        stack.kubectl_create(live.to_string());
        let version = live["apiVersion"].as_str().unwrap();
        let id = format!("apiVersion={version},kind={kind},namespace={},name={name}", stack.namespace());
        stack.import(&address(name), &id);
    }

    let run = stack.apply();
    run.assert_says("lacks: rules[0].resourceNames.").assert_says("lacks: spec.policyTypes.");
    run.assert_does_not_say("lacks: rules[1]").assert_says("from[0].namespaceSelector cannot stand beside");
    assert_eq!(stack.live("role/shortened")["rules"], json!([rule("get")]));
    assert_eq!(stack.live("networkpolicy/changed")["spec"]["ingress"], json!([{"from": [{"podSelector": {}}]}]));

    for (tier, added) in [("web", vec![]), ("web", vec![rule("watch")]), ("db", vec![rule("watch")])] {
        manifests["kept"]["metadata"]["labels"] = json!({"tier": tier});
        manifests["kept"]["rules"] = [vec![rule("get")], added.clone()].concat().into();
        stack.set("manifests", manifests.clone()).apply();
        assert_eq!(stack.live("role/kept")["rules"], json!([vec![narrow.clone()], added].concat()), "{tier}");
    }
    stack.assert_plan_is_empty();
}
