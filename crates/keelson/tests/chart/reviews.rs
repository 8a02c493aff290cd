//! A chart's plan shows all that will run and no secret, and a saved plan applies only what it showed.

use serde_json::json;
use testbed::tools::HELM;

use super::*;

const MIGRATION: &str = r#"
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: "{{ .Values.job }}", args: [up]}]}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
"#;

const WEB: &str = r#"
apiVersion: v1
kind: ServiceAccount
metadata:
  name: web
  annotations: {role: {{ .Values.role | quote }} }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: {{ .Values.image }}
        args: [--log=text]
        env:
        - {name: USER, value: {{ .Values.login | splitList ":" | first | upper | quote }} }
        - {name: PASSWORD, value: {{ .Values.login | splitList ":" | last | quote }} }
"#;

fn stack(template: &str, settings: &str) -> Stack {
    let stack = Stack::new(hcl(settings));
    small_chart(&stack, "harbour", "1.0.0", template);
    stack.file("harbour/values.yaml", "{job: 'job:1', image: 'web:1', role: none, login: 'a:b'}");
    stack.env("PATH", HELM.directory());
    stack
}

fn set(name: &str, value: &str) -> String {
    format!("set = [{{ name = {name:?}, value = {value:?} }}]")
}

#[test]
fn a_hook_is_in_the_plan_and_in_its_dry_run() {
    let stack = stack(MIGRATION, "");
    stack.apply();

    let plan = stack.write(hcl(&set("job", "job:2"))).plan();
    let after = &plan.change(CHART)["after"];
    let summary = "Images:\n  job:1 -> job:2 in hook Job \"NS/migrate\"\nHooks that run:\n  pre-upgrade: Job/migrate\n\
                   Values that change:\n  job\n";
    assert_eq!(after["changes"], summary.replace("NS", stack.namespace()));
    let key = format!("batch/Job/{}/migrate", stack.namespace());
    assert_eq!(after["review"][&key]["spec.template.spec.containers[job].image"], "job:2");
    assert!(plan.text.contains(r#""job:1" -> "job:2""#), "{}", plan.text);
    stack.apply_plan(&plan);
    stack.assert_plan_is_empty();

    let refused = stack.write(hcl(&set("job", ""))).env("KUBE_DRY_RUN", "error").plan_fails();
    refused.assert_says("image: Required value").assert_says("This is the hook Job/migrate");
}

#[test]
fn a_saved_plan_does_not_run_a_hook_that_was_edited_since() {
    let stack = stack(MIGRATION, "");
    stack.apply();
    let (plan, proxy) = (stack.write(hcl(&set("job", "job:2"))).plan(), stack.proxy());

    edit(&stack, "harbour/templates/all.yaml", "args: [up]", "args: [drop]");
    stack.apply_plan_is_stopped(&plan).assert_says("chart_digest");

    assert_eq!((proxy.writes().len(), stack.try_live("job/migrate")), (0, None));
}

#[test]
fn an_unknown_value_leaves_the_rest_readable() {
    let settings = |version: u32| {
        let set =
            r#"set = [{ name = "role", value = terraform_data.role.output }, { name = "image", value = "web:N" }]"#;
        (hcl(set) + "\nresource \"terraform_data\" \"role\" { input = \"arn-N\" }").replace('N', &version.to_string())
    };
    let stack = stack(WEB, "");
    stack.write(settings(1)).apply();

    let plan = stack.write(settings(2)).plan();
    assert!(plan.text.contains(r#""web:1" -> "web:2""#), "{}", plan.text);
    assert!(!plan.text.contains("spec.replicas"), "{}", plan.text);
    stack.apply_plan(&plan);
    assert_eq!(stack.live("serviceaccount/web")["metadata"]["annotations"]["role"], "arn-2");
    stack.assert_plan_is_empty();
}

#[test]
fn a_random_value_of_few_outcomes_is_unknown() {
    let template = "{{ range until 4 }}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: 'lot-{{ . }}'}, \
                    data: {drawn: '{{ randInt 0 3 }}', job: '{{ $.Values.job }}'} }\n{{ end }}";
    let stack = stack(template, "show_values = true");
    stack.apply();
    for round in 2..5 {
        let plan = stack.write(hcl(&format!("show_values = true\n{}", set("job", &format!("job:{round}"))))).plan();
        let key = format!("core/ConfigMap/{}/lot-0", stack.namespace());
        assert_eq!(plan.change(CHART)["after_unknown"]["objects"][&key]["data.drawn"], true);
        assert_eq!(plan.change(CHART)["after"]["objects"][&key]["data.job"], format!("job:{round}"));
        stack.apply_plan(&plan);
    }
}

#[test]
fn a_new_version_shows_its_own_text_and_no_part_of_a_sensitive_value() {
    let settings = r#"set_sensitive = [{ name = "login", value = "admin:swordfish" }]"#;
    let stack = stack(WEB, settings);
    stack.apply();

    edit(&stack, "harbour/templates/all.yaml", "--log=text", "--log=json");
    stack.apply().assert_says("--log=text").assert_says("--log=json");

    let shown = stack.write(hcl(&format!("show_values = true\n{}", settings.replace("sword", "star")))).apply();
    for run in [shown, stack.destroy()] {
        run.assert_says("env[PASSWORD].value").assert_does_not_say("fish").assert_does_not_say("ADMIN");
    }
}

#[test]
fn an_import_prints_none_of_the_releases_values() {
    let stack = stack(WEB, "");
    helm(&stack, &HELM, &stack.cluster().kubeconfig(), "install port ./harbour --set=login=admin:swordfish");
    let import = format!("\nimport {{\nto = {CHART}\nid = \"{}/port\"\n}}", stack.namespace());
    let settings = "show_values = true\nset_sensitive = [{ name = \"login\", value = \"admin:swordfish\" }]";

    let run = stack.write(hcl(settings) + &import).apply();

    run.assert_says("web:1").assert_does_not_say("swordfish").assert_does_not_say("ADMIN");
    stack.assert_plan_is_empty();
}

#[test]
fn an_address_is_known_after_the_wait_and_through_an_upgrade() {
    let service = "{apiVersion: v1, kind: Service, metadata: {name: door, labels: {chart: '{{ .Chart.Version }}'} }, \
                   spec: {type: LoadBalancer, ports: [{port: {{ .Values.port | default 80 }} }]} }";
    let record = r#"
        resource "terraform_data" "dns" {
          input = kubernetes_chart.it.addresses["core/Service/${var.namespace}/door"]
        }"#;
    let stack = stack(&format!("{WEB}---\n{service}"), "");
    stack.write(hcl("") + record).apply();
    let address = stack.live("service/door")["status"]["loadBalancer"]["ingress"][0]["ip"].take();
    assert_eq!(stack.attributes("terraform_data.dns")["output"]["value"], json!([address.as_str().unwrap()]));

    edit(&stack, "harbour/Chart.yaml", "1.0.0", "1.1.0");
    let plan = stack.write(hcl(&set("image", "web:2")) + record).plan();
    assert!(!plan.text.contains("terraform_data.dns will"), "{}", plan.text);
    stack.apply_plan(&plan);

    let plan = stack.write(hcl(&set("port", "81")) + record).plan();
    assert!(plan.text.contains("terraform_data.dns will"), "{}", plan.text);
    stack.apply_plan(&plan);
    stack.assert_plan_is_empty();
}
