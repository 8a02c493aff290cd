//! Taking a release over from Helm writes nothing, and the way back is open.

use testbed::tools::{HELM, HELM_3};

use super::*;

fn settings(image: &str) -> String {
    hcl(&format!(
        r#"values        = ["image: {image}"]
           set           = [{{ name = "size", value = 1000000 }}]
           set_sensitive = [{{ name = "token", value = "hunter2" }}]"#
    ))
}

/// Takes over, and then upgrades what Helm's field manager owns.
fn take_over(stack: &Stack, block: &str) {
    let (proxy, password) = (stack.proxy(), stack.live("secret/database")["data"].take());
    let plan = stack.write(settings("web:1") + block).plan();
    assert!(!plan.text.contains("hunter2"), "{}", plan.text);
    assert_eq!(plan.change(CHART)["before"]["objects"], plan.change(CHART)["after"]["objects"], "{}", plan.text);
    stack.apply_plan(&plan);
    assert_eq!(proxy.writes().iter().map(|it| &it.path).collect::<Vec<_>>(), Vec::<&String>::new());
    stack.write(settings("web:1")).assert_plan_is_empty();

    edit(stack, "harbour/crds/buoys.yaml", "first", "second");
    edit(stack, "harbour/templates/app.yaml", "{state: free}", "{use: none}");
    stack.write(settings("web:2")).apply();
    assert_eq!(stack.live("deployment/web")["spec"]["template"]["spec"]["containers"][0]["image"], "web:2");
    assert_eq!(stack.live("configmap/facts")["data"]["release"], "false true 2");
    assert_eq!(stack.live("configmap/berth-0")["data"], serde_json::json!({"use": "none"}));
    assert_eq!(stack.live("secret/database")["data"], password);
    stack.env("KUBE_CONFIG_PATH", stack.cluster().kubeconfig());
}

#[test]
fn a_chart_imports_a_release_and_gives_it_back() {
    let (stack, group) = harbour(settings("web:1"), &HELM);
    define(&stack, &group);
    let (kubeconfig, values) = (stack.cluster().kubeconfig(), "--set=image=web:1,size=1000000,token=hunter2");
    let id = format!("{}/port", stack.namespace());
    stack.run(&["import", CHART, &id]).failed().assert_says("Helm has no record of it");
    helm(&stack, &HELM, &kubeconfig, &format!("install port ./harbour {values}"));
    let web = stack.uid("deployment/web");

    take_over(&stack, &format!("\nimport {{\nto = {CHART}\nid = {id:?}\n}}"));

    helm(&stack, &HELM, &kubeconfig, &format!("upgrade port ./harbour {values}"));
    assert_eq!(stack.uid("deployment/web"), web);
}

#[test]
fn a_release_that_went_to_helm_and_came_back_is_destroyed_whole() {
    let stack = Stack::new(hcl(""));
    let template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: it} }";
    small_chart(stack.env("PATH", HELM_3.directory()), "harbour", "1.0.0", template);
    stack.apply();
    stack.run(&["state", "rm", CHART]).succeeded();
    helm(&stack, &HELM_3, &stack.cluster().kubeconfig(), "upgrade --install --take-ownership port ./harbour");

    stack.import(CHART, &format!("{}/port", stack.namespace()));
    stack.destroy();

    assert!(stack.try_live("configmap/it").is_none());
}

#[test]
fn a_chart_is_moved_from_a_helm_release() {
    let (stack, group) = harbour(settings("web:1"), &HELM_3);
    define(&stack, &group);
    stack.file(
        "providers.tf",
        format!(
            r#"terraform {{
              required_providers {{
                kubernetes = {{ source = "hashicorp/kubernetes" }}
                helm       = {{ source = "hashicorp/helm" }}
              }}
            }}
            provider "helm" {{
              kubernetes = {{ config_path = {:?} }}
            }}"#,
            stack.cluster().kubeconfig()
        ),
    );
    stack.write(settings("web:1").replace("kubernetes_chart", "helm_release")).apply();

    take_over(&stack, &format!("\nmoved {{\nfrom = helm_release.it\nto = {CHART}\n}}"));

    stack.live("secret/sh.helm.release.v1.port.v1");
    stack.destroy();
    assert!(
        stack.try_live("deployment/web").is_none() && stack.try_live("secret/sh.helm.release.v1.port.v1").is_none()
    );
}

#[test]
fn a_rollback_or_another_tools_edit_is_drift() {
    const TEMPLATE: &str = r#"
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: web} }
  template:
    metadata: {labels: {app: web} }
    spec: {containers: [{name: app, image: "{{ .Values.image }}"}]}"#;
    let with = |image: &str| hcl(&format!("values = [\"image: {image}\"]"));
    let stack = Stack::new(with("web:2"));
    small_chart(stack.env("PATH", HELM.directory()), "harbour", "1.0.0", TEMPLATE);
    let run_helm = |arguments| helm(&stack, &HELM_3, &stack.cluster().kubeconfig(), arguments);
    let image = || stack.live("deployment/web")["spec"]["template"]["spec"]["containers"][0]["image"].take();
    run_helm("install port ./harbour --set=image=web:1");
    run_helm("upgrade port ./harbour --set=image=web:2");
    let import = format!("\nimport {{\nto = {CHART}\nid = \"{}/port\"\n}}", stack.namespace());
    stack.write(with("web:3") + &import).apply();

    run_helm("rollback port 1");
    stack.apply().assert_says(r#""web:1" -> "web:3""#).assert_says("was made outside this state");
    assert_eq!(image(), "web:3");

    stack.kubectl(&["set", "image", "deployment/web", "app=web:9", "--field-manager=k9s"]);
    stack.apply().assert_says(r#""web:9" -> "web:3""#).assert_says(r#"changed by "k9s""#);
    assert_eq!(image(), "web:3");

    run_helm("rollback port 1");
    stack.write(with("web:4")).apply();
    assert_eq!(image(), "web:4");
    stack.assert_plan_is_empty();
}
