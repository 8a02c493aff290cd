//! The arguments that public modules set.

use serde_json::json;
use testbed::ChartRepository;
use testbed::tools::{HELM, HELM_3};

use super::*;

const TEMPLATE: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Chart.Name }} }
data: {is: tide {{ .Chart.Version }}, list: {{ toJson .Values.list | quote }} }
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: hook-{{ .Chart.Name }}, annotations: {helm.sh/hook: post-install} }, data: {is: tide} }
"#;

fn publish(stack: &Stack, repository: &ChartRepository, version: &str, tag: &str) {
    small_chart(stack, "tide", version, TEMPLATE);
    helm(stack, &HELM_3, &stack.cluster().kubeconfig(), "package tide");
    repository.publish("tide", tag, fs::read(stack.directory().join(format!("tide-{version}.tgz"))).unwrap());
}

#[test]
fn a_post_renderer_and_a_patch_of_every_kind_edit_what_is_applied_and_recorded() {
    let settings = |word: &str| {
        hcl(&format!(
            r#"postrender = {{ binary_path = "/bin/sed", args = ["s/tide/{word}/"] }}
            set_list = [{{ name = "list", value = ["a,b", 2] }}]
            patch {{ patch = "metadata: {{labels: {{team: red}}}}" }}"#
        ))
    };
    let stack = Stack::new(settings("ebb"));
    small_chart(stack.env("PATH", HELM.directory()), "harbour", "1.0.0", TEMPLATE);
    stack.apply();
    let (object, hook) = (stack.live("configmap/harbour"), stack.live("configmap/hook-harbour"));
    assert_eq!(
        (&object["data"], &hook["data"]),
        (&json!({"is": "ebb 1.0.0", "list": r#"["a,b",2]"#}), &json!({"is": "tide"}))
    );
    assert!([object, hook].iter().all(|it| it["metadata"]["labels"]["team"] == "red"));

    stack.write(settings("flood")).apply();
    helm(&stack, &HELM, &stack.cluster().kubeconfig(), "get manifest port")
        .assert_says("flood")
        .assert_says("team: red");
    stack.write(settings("/")).plan_fails().assert_says("The post-renderer /bin/sed failed");
}

#[test]
fn dependencies_come_from_beside_the_chart_and_from_a_registry_with_the_providers_login() {
    let stack = Stack::new(hcl("dependency_update = true"));
    let repository = ChartRepository::start(stack.cluster());
    publish(&stack, &repository, "1.0.0", "1.0.0");
    small_chart(&stack, "pilot", "1.0.0", TEMPLATE);
    let (url, username, password) = (repository.oci_url(), ChartRepository::USERNAME, ChartRepository::PASSWORD);
    let wanted = json!([{"name": "tide", "version": "1.x", "repository": url}, {"name": "pilot", "version": "*", "repository": "file://../pilot"}]);
    let login = format!("{{ url = {url:?}, username = {username:?}, password = {password:?} }}");
    stack
        .file("harbour/Chart.yaml", format!("apiVersion: v2\nname: harbour\nversion: 1.0.0\ndependencies: {wanted}"))
        .file("provider.tf", format!("provider \"kubernetes\" {{ registries = [{login}] }}"))
        .env("PATH", HELM_3.directory())
        .env("SSL_CERT_FILE", stack.cluster().ca_file());

    stack.apply();

    assert!(["tide", "pilot"].iter().all(|name| stack.try_live(&format!("configmap/{name}")).is_some()));
    assert!(!stack.state().to_string().contains(password) && !stack.directory().join("harbour/charts").exists());
    let requests = repository.requests();
    stack.assert_plan_is_empty();
    assert_eq!(repository.requests(), requests);
}

#[test]
fn a_version_is_asked_for_as_it_is_written_and_a_refusal_says_why() {
    let stack = Stack::new("# var.namespace");
    let repository = ChartRepository::start(stack.env("PATH", HELM_3.directory()).cluster());
    publish(&stack, &repository, "1.0.0", "v1.0.0");
    publish(&stack, &repository, "2.0.0-rc.1", "2.0.0-rc.1");
    let write = |url: &str, password: &str, more: &str| {
        let (username, ca) = (ChartRepository::USERNAME, stack.cluster().ca_file());
        let login = format!(
            "repository_username = {username:?}\nrepository_password = {password:?}\nrepository_ca_file = {ca:?}"
        );
        stack.write(hcl(&format!("repository = {url:?}\n{login}\n{more}")).replace("./harbour", "tide"))
    };
    let password = ChartRepository::PASSWORD;
    write(repository.url(), "wrong", "").plan_fails().assert_says("401");
    write(repository.url(), password, "version = \"v1.0.0\"\nverify = true").plan_fails().assert_says("provenance");
    assert_eq!(
        write(repository.url(), password, "devel = true").plan().change(CHART)["after"]["chart_version"],
        "2.0.0-rc.1"
    );

    write(&repository.oci_url(), password, "version = \"v1.0.0\"").apply();
    write(&repository.oci_url(), password, "version = \"v1.0.0\"\nvalues = [\"list: 1\"]").apply();
    assert_eq!(stack.live("configmap/tide")["data"]["list"], "1");
}

#[test]
fn a_signed_chart_is_installed_only_as_it_was_signed() {
    let stack = Stack::new(hcl("verify = true\nkeyring = \"keys.gpg\"").replace("./harbour", "./signed-1.0.0.tgz"));
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/chart/signed");
    for name in ["keys.gpg", "signed-1.0.0.tgz", "signed-1.0.0.tgz.prov"] {
        fs::copy(fixtures.join(name), stack.directory().join(name)).unwrap();
    }
    stack.env("PATH", HELM_3.directory()).apply();
    stack.live("configmap/signed");

    small_chart(&stack, "signed", "1.0.0", TEMPLATE);
    helm(&stack, &HELM_3, &stack.cluster().kubeconfig(), "package signed");
    stack.write(
        fs::read_to_string(stack.directory().join("main.tf")).unwrap().replace("verify", "values = [\"a: 1\"]\nverify"),
    );
    stack.plan_fails().assert_says("The chart cannot be verified");
}

#[test]
fn a_plan_says_when_another_major_version_of_helm_renders() {
    let stack = Stack::new(hcl(""));
    small_chart(stack.env("PATH", HELM_3.directory()), "harbour", "1.0.0", TEMPLATE);
    stack.apply();
    stack.env("PATH", HELM.directory()).assert_plan_is_empty();
    stack.write(hcl("values = [\"list: 1\"]")).apply().assert_says("Helm 4.2.0 renders this upgrade, and Helm 3.19.0");
}
