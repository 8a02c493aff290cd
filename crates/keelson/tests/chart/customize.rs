//! Kustomizations, `patch` and `exclude`, and Helm's hooks in a plain bundle.

use testbed::tools::{HELM, KUBECTL, KUSTOMIZE};

use super::*;

const DEPLOYMENT: &str = r#"{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {
  "selector": {"matchLabels": {"app": "web"}},
  "template": {"metadata": {"labels": {"app": "web", "old": "x"}}, "spec": {
    "tolerations": [{"key": "a", "operator": "Exists"}],
    "containers": [
      {"name": "first", "image": "first:1"},
      {"name": "web", "image": "web:1", "args": ["a"], "ports": [{"containerPort": 80}],
       "env": [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}, {"name": "C", "value": "3"}]}]}}}}"#;
const PATCH: &str = r#"{"spec": {"template": {"metadata": {"labels": {"old": null}}, "spec": {
  "tolerations": [{"key": "b", "operator": "Exists"}],
  "containers": [
    {"name": "web", "args": ["b"], "ports": [{"containerPort": 443}],
     "env": [{"name": "D", "value": "4"}, {"name": "B", "$patch": "delete"}, {"name": "C", "value": "5"}]},
    {"name": "sidecar", "image": "sidecar:1"}]}}}}"#;

fn block(name: &str, kind: &str, object: &str, rest: &str) -> String {
    format!("{name} {{\nkind = {kind:?}\nname = {object:?}\n{rest}\n}}\n")
}

#[test]
fn a_kustomization_is_patched_as_kubectl_patches() {
    let bundle = |blocks: &str| {
        format!(
            r#"data "kubernetes_kustomization" "it" {{ path = "-site" }}
            resource "kubernetes_bundle" "it" {{
              yaml      = data.kubernetes_kustomization.it.yaml
              namespace = var.namespace
              {blocks}
            }}"#
        )
    };
    let blocks = block("patch", "Deployment", "web", r#"patch = file("patch.json")"#)
        + &block("exclude", "ConfigMap", "spare", "");
    let stack = Stack::new(bundle(&blocks));
    let config_maps = [("spare", ""), ("early", "pre-install"), ("late", "pre-delete"), ("check", "test")].map(|(name, hook)| {
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, annotations: {{helm.sh/hook: '{hook}'}}}}}}")
    });
    stack.file("-site/kustomization.yaml", "resources: [web.json, rest.yaml]\nimages: [{name: web, newTag: '2'}]");
    stack
        .file("-site/web.json", DEPLOYMENT)
        .file("-site/rest.yaml", config_maps.join("\n---\n"))
        .file("patch.json", PATCH);

    stack
        .env("PATH", KUSTOMIZE.directory())
        .apply()
        .assert_says("leaves out Helm hooks")
        .assert_says("kubernetes_chart");
    let exists = ["spare", "early", "late", "check"].map(|name| stack.try_live(&format!("configmap/{name}")).is_some());
    assert_eq!(exists, [false, true, false, false]);
    stack.kubectl_create(DEPLOYMENT.replace("web:1", "web:2").replacen(r#""name": "web""#, r#""name": "judged""#, 1));
    stack.kubectl(&["patch", "deployment/judged", "--patch", PATCH]);
    assert_eq!(stack.live("deployment/web")["spec"], stack.live("deployment/judged")["spec"]);
    stack.env("PATH", KUBECTL.directory()).assert_plan_is_empty();

    let run = stack.write(bundle(&block("exclude", "ConfigMap", "spar", ""))).plan_fails();
    run.assert_says(r#"exclude block for ConfigMap "spar" matches no object"#).assert_says(r#"ConfigMap "spare""#);
    stack.env("PATH", stack.home()).plan_fails().assert_says("Neither kustomize nor kubectl");
}

#[test]
fn a_chart_and_its_hooks_are_patched_without_a_fork() {
    let label = r#"patch = "metadata: {labels: {team: quay}}""#;
    let blocks = [
        block("patch", "Job", "hook-migrate", label),
        block("patch", "Deployment", "web", label),
        block("exclude", "Secret", "hook-seed", ""),
        block("exclude", "ConfigMap", "old", ""),
    ];
    let (stack, _) = harbour(hcl(&blocks.concat()), &HELM);
    stack.apply();
    for name in ["job/hook-migrate", "deployment/web"] {
        assert_eq!(stack.live(name)["metadata"]["labels"]["team"], "quay");
    }
    assert!(stack.try_live("secret/hook-seed").is_none() && stack.try_live("configmap/old").is_none());

    stack.write(hcl(&block("patch", "Job", "migrate", label))).plan_fails().assert_says("matches no object");
}

#[test]
fn ports_are_merged_as_kubectl_merges_them() {
    let (udp, tcp, web) = ("{N: 53, name: u, protocol: UDP}", "{N: 53, name: t, protocol: TCP}", "{N: 80, name: w}");
    let cases = [
        (udp.to_owned(), "{N: 53, T: 5353}"),
        (format!("{web}, {udp}"), "{N: 53, protocol: TCP}"),
        (format!("{udp}, {web}, {tcp}"), "{N: 53, T: 5353}"),
        (format!("{udp}, {web}, {tcp}"), "{N: 443, name: s}, {N: 80, T: 8080}"),
        (format!("{udp}, {web}, {tcp}"), "{N: 53, $patch: delete}"),
        (format!("{web}, {udp}"), "{N: 53, T: 5353}, {N: 81, name: x, protocol: UDP}, {N: 80, name: renamed}"),
    ];
    let container = "{selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, \
                     spec: {containers: [{name: a, image: a, ports: [PORTS]}]}}}";
    let kinds = [
        ("v1", "Service", "{ports: [PORTS]}", "port", "targetPort", "/spec/ports"),
        ("apps/v1", "Deployment", container, "containerPort", "hostPort", "/spec/template/spec/containers/0/ports"),
    ];
    let bundle = "resource \"kubernetes_bundle\" \"it\" {\nyaml = file(\"all.yaml\")\nnamespace = var.namespace\n";
    let stack = Stack::new(format!("{bundle}}}"));
    let (mut documents, mut blocks, mut expected) = (Vec::new(), String::new(), Vec::new());
    for (api_version, kind, spec, number, target, pointer) in kinds {
        for (index, (ports, patch)) in cases.iter().enumerate() {
            let spec = |ports: &str| {
                spec.replace("PORTS", &ports.replace("N:", &format!("{number}:")).replace("T:", &format!("{target}:")))
            };
            let (name, patch) = (format!("p{index}"), format!("spec: {}", spec(patch)));
            let object =
                format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}}}\nspec: {}", spec(ports));
            let path = stack.file("object.yaml", &object).directory().join("object.yaml");
            let judged = stack.kubectl(&["patch", "--local", "-f", path.to_str().unwrap(), "-p", &patch, "-o", "json"]);
            let mut judged: serde_json::Value = serde_json::from_str(&judged.text).unwrap();
            let mut ports = judged.pointer_mut(pointer).unwrap().take();
            // The server's defaults.
            for port in ports.as_array_mut().unwrap().iter_mut().map(|port| port.as_object_mut().unwrap()) {
                port.entry("protocol").or_insert("TCP".into());
                if let Some(number) = port.get("port").cloned() {
                    port.entry("targetPort").or_insert(number);
                }
            }
            expected.push((format!("{}/{name}", kind.to_lowercase()), pointer, ports));
            blocks += &block("patch", kind, &name, &format!("patch = {patch:?}"));
            documents.push(object);
        }
    }
    stack.file("all.yaml", documents.join("\n---\n"));
    stack.write(format!("{bundle}{blocks}}}")).apply();
    for (object, pointer, ports) in expected {
        assert_eq!(stack.live(&object).pointer(pointer), Some(&ports), "{object}");
    }
}
