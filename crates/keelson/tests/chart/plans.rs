//! What a chart's plans show, and that they agree with their applies.

use testbed::Cli;
use testbed::tools::{HELM, HELM_3};

use super::*;

#[test]
fn a_chart_shows_only_drift_and_keeps_its_secrets() {
    let settings = |token: &str| hcl(&format!(r#"set_sensitive = [{{ name = "token", value = "{token}" }}]"#));
    let (stack, _) = harbour(settings("first-secret"), &HELM);
    let (log, scratch) = (spy_on(&stack, &HELM), testbed::temp_dir("scratch"));
    // Another cluster, as far as Helm could tell.
    let decoy = FaultProxy::start(stack.cluster());
    stack.env("KUBECONFIG", decoy.kubeconfig()).env("HELM_KUBEAPISERVER", decoy.url()).env("HELM_KUBECONTEXT", "other");
    stack.env("TMPDIR", scratch.path()).apply().assert_does_not_say("first-secret");
    let (hook, commands) = (stack.uid("job/hook-migrate"), fs::read_to_string(&log).unwrap());

    stack.kubectl(&["label", "--overwrite", "configmap/berth-1", "helm.sh/chart=edited"]);
    stack.kubectl(&["delete", "configmap/berth-2"]);
    stack.file("harbour/debug.log", "ignored");
    edit(&stack, "harbour/values.yaml", "\n", "\r\n");
    stack
        .apply()
        .assert_says(r#""edited" -> "(repeated)""#)
        .assert_does_not_say("berth-3")
        .assert_does_not_say("revision");
    for name in ["configmap/berth-1", "configmap/berth-2"] {
        assert_eq!(stack.live(name)["metadata"]["labels"]["helm.sh/chart"], "harbour-1.0.0");
    }
    assert_eq!((stack.uid("job/hook-migrate"), fs::read_to_string(&log).unwrap()), (hook, commands));

    stack
        .write(settings("second-secret"))
        .apply()
        .assert_does_not_say("first-secret")
        .assert_does_not_say("second-secret");
    let container = &stack.live("deployment/web")["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(container["env"][0]["value"], "Bearer second-secret");
    let mut state = stack.attributes(CHART);
    state.as_object_mut().unwrap().retain(|name, _| !["yaml", "set_sensitive"].contains(&name.as_str()));
    assert!(!state.to_string().contains("-secret"), "{state:#}");

    stack.file("harbour/templates/more.yaml", r#"{{ fail (print "bad " .Values.token) }}"#);
    stack.plan_fails().assert_says("bad (sensitive)").assert_does_not_say("second-secret");
    assert!(!fs::read_to_string(&log).unwrap().contains("-secret"));
    assert_eq!(decoy.requests().len(), 0);
    let names =
        |directory: &Path| fs::read_dir(directory).unwrap().map(|it| it.unwrap().file_name()).collect::<Vec<_>>();
    assert!(names(&stack.home()).iter().all(|name| name == ".terraform.d"), "{:?}", names(&stack.home()));
    assert!(!format!("{:?}", names(scratch.path())).contains("helm"));
}

#[test]
fn a_chart_plans_before_its_cluster_and_still_finds_its_password() {
    let later = r#"
        variable "kubeconfig" {}
        resource "terraform_data" "cluster" { input = var.kubeconfig }
        provider "kubernetes" { config_path = terraform_data.cluster.output }
    "#;
    let (stack, _) = harbour(hcl("adopt = true") + later, &HELM_3);
    stack.kubectl(&["create", "secret", "generic", "database", "--from-literal=password=from-before"]);
    let password = stack.live("secret/database")["data"].take();
    stack.cli(Cli::OpenTofu).set("kubeconfig", stack.cluster().kubeconfig().to_str()).apply();
    assert_eq!(stack.live("secret/database")["data"], password);
    stack.assert_plan_is_empty();
}

#[test]
fn a_chart_that_depends_on_the_same_apply_plans_what_it_can() {
    let chart = |name: &str, namespace: &str, more: &str| {
        format!(
            "\nresource \"kubernetes_chart\" {name:?} {{\nname = {name:?}\nchart = \"./{name}\"\nnamespace = {namespace}\n{more}\n}}"
        )
    };
    let after = "depends_on = [kubernetes_chart.it]";
    let charts = [
        hcl(""),
        chart("watcher", "var.namespace", after),
        chart("reader", "var.namespace", after),
        chart("lottery", "\"${var.namespace}-new\"", "create_namespace = true"),
        chart("idle", "var.namespace", ""),
    ];
    let (stack, group) = harbour(charts.concat(), &HELM);
    let config_map = |name: &str| format!("\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  {name}\n");
    let watcher = format!(
        "{{{{ if .Capabilities.APIVersions.Has \"{group}/v1\" }}}}{}{{{{ end }}}}",
        config_map("name: watcher")
    );
    small_chart(&stack, "watcher", "1.0.0", &watcher);
    let state =
        r#"data: {{ (lookup "v1" "ConfigMap" .Release.Namespace "berth-0").data | required "no berth" | toJson }}"#;
    small_chart(&stack, "reader", "1.0.0", &(config_map("name: reader") + state));
    let hook = config_map("generateName: drawn-") + "  annotations: {helm.sh/hook: pre-install}";
    small_chart(&stack, "lottery", "1.0.0", &format!("{}---{hook}", config_map("name: t-{{ randAlpha 12 | lower }}")));
    small_chart(&stack, "idle", "1.0.0", "# nothing");

    stack.apply_plan(&stack.plan());
    stack.live("configmap/watcher");
    assert_eq!(stack.live("configmap/reader")["data"]["state"], "free");
    let made = stack.cluster().api().list(&format!("/api/v1/namespaces/{}-new/configmaps", stack.namespace()));
    let count = |prefix| made.iter().filter(|it| it["metadata"]["name"].as_str().unwrap().starts_with(prefix)).count();
    assert_eq!((count("t-"), count("drawn-")), (1, 1));
    stack.assert_plan_is_empty();
}

#[test]
fn a_chart_says_what_is_wrong_with_its_arguments() {
    let (stack, _) = harbour(hcl(""), &HELM);
    stack.env("PATH", stack.home()).plan_fails().assert_says("Helm is not installed").assert_says("helm_path");

    let mistakes = [
        hcl(r#"values = ["a: [hunter2"]"#),
        hcl(r#"set_sensitive = [{ name = "a", value = "hunter2,b" }]"#).replace("\"it\"", "\"comma\""),
        hcl("").replace("\"it\"", "\"flag\"").replace("\"port\"", "\"--debug\""),
    ];
    let run = stack.write(mistakes.join("\n")).plan_fails();
    run.assert_says("values[0] is not valid YAML").assert_says("a comma ends the value").assert_says("Invalid name");
    run.assert_does_not_say("hunter2");
}
