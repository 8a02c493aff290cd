//! `helm_release` hides at least what hashicorp/helm hides.

use testbed::tools::HELM_3;
use testbed::{Run, Stack};

use super::{HELM, MAJORS, RELEASE, release, stack, with_settings};
use crate::chart::helm;
use crate::manifest::support::assert_hides;

const WRITE_ONLY: &str = "set_wo = [{ name = \"password\", value = \"swordfish\" }]\nset_wo_revision = 1";
const SENSITIVE: &str = "set_sensitive = [{ name = \"key\", value = \"marlin\" }]";
const SHOW_VALUES: &str = "provider \"helm\" { show_values = true }";

#[track_caller]
fn assert_nowhere(stack: &Stack, run: Run) {
    let all = format!("{}{}{}", run.text, stack.state(), stack.private(RELEASE));
    assert_hides(&all, &["swordfish", "starfish"]);
}

fn password(stack: &Stack) -> serde_json::Value {
    stack.live("secret/quay")["data"]["password"].take()
}

#[test]
fn a_value_that_becomes_sensitive_is_hidden_as_soon_as_under_the_original() {
    for (major, package) in MAJORS {
        let hcl = |argument: &str, tag: &str| {
            release(&with_settings(major, &[[argument, "pin", r#""swordfish""#, ""], ["set", "tag", tag, ""]]))
        };
        // For each step, whether it prints the value, and whether `metadata` then has it.
        let [theirs, ours] = [true, false].map(|is_original| {
            let (stack, _) = stack(&hcl("set", "1"));
            match is_original {
                true => stack.original(HELM, package).apply(),
                false => stack.stand_in(HELM, package).apply(),
            };
            let step = |argument: &str, tag: &str| {
                let run = stack.write(hcl(argument, tag)).apply();
                [run.says("swordfish"), stack.attributes(RELEASE)["metadata"].to_string().contains("swordfish")]
            };
            let moved = [step("set_sensitive", "1"), step("set_sensitive", "2")];
            stack.run(&["state", "rm", RELEASE]).succeeded();
            stack.import(RELEASE, &format!("{}/quay", stack.namespace()));
            let imported = [step("set_sensitive", "2"), step("set_sensitive", "3")];
            stack.assert_plan_is_empty();
            [moved, imported].concat()
        });
        let hides_as_much = ours.concat().iter().zip(theirs.concat()).all(|(ours, theirs)| theirs || !ours);
        assert!(hides_as_much, "{major}: {ours:?}, {theirs:?}");
        assert!(ours.iter().all(|[_, is_in_metadata]| !is_in_metadata), "{major}: {ours:?}");
    }
}

#[test]
fn a_release_with_write_only_values_switches_with_no_write() {
    for more in ["", "reuse_values = true"] {
        let arguments = "set_wo = [{ name = \"password\", value = var.password }]\nset_wo_revision = var.revision";
        let variables = "variable \"password\" { ephemeral = true }\nvariable \"revision\" { default = 1 }";
        let (stack, _) = stack(&(release(&format!("{arguments}\nvalues = [\"password: none\"]\n{more}")) + variables));
        stack.set("password", "swordfish").original(HELM, MAJORS[1].1).apply();

        let proxy = stack.set("password", "starfish").stand_in(HELM, MAJORS[1].1).proxy();
        stack.assert_plan_is_empty();
        assert_nowhere(&stack, stack.apply());
        stack.assert_plan_is_empty();
        assert!(proxy.writes().is_empty());

        assert_nowhere(&stack, stack.set("revision", 2).apply());
        assert_eq!(password(&stack), "c3RhcmZpc2g=");
        stack.assert_plan_is_empty();
        stack.original(HELM, MAJORS[1].1).assert_plan_is_empty();
    }
}

#[test]
fn a_rollback_brings_no_earlier_secret_into_metadata() {
    let hcl = |arguments: &str| release(&format!("values = [\"tag: '1'\"]\n{arguments}")) + SHOW_VALUES;
    for (arguments, secret) in [(WRITE_ONLY, "swordfish"), (SENSITIVE, "marlin")] {
        let (stack, _) = stack(&hcl(arguments));
        stack.file("quay/templates/NOTES.txt", "Log in with {{ .Values.password }}.").apply();
        stack.write(hcl("")).apply();

        helm(&stack, &HELM_3, &stack.cluster().kubeconfig(), "rollback quay 1");

        assert_nowhere(&stack, stack.run(&["apply", "-refresh-only", "-auto-approve"]).succeeded());
        assert_hides(&format!("{}{}", stack.attributes(RELEASE)["metadata"], stack.apply().text), &[secret]);
        assert_eq!(stack.attributes(RELEASE)["metadata"]["values"], r#"{"tag":"1"}"#);
        stack.assert_plan_is_empty();
    }
}

#[test]
fn a_write_only_value_that_helm_reuses_stays_write_only() {
    for next in ["reuse_values = true\nvalues = [\"tag: '2'\"]", ""] {
        let (stack, _) = stack(&(release(WRITE_ONLY) + SHOW_VALUES));
        stack.apply();

        assert_nowhere(&stack, stack.write(release(next) + SHOW_VALUES).apply());

        assert_eq!(password(&stack), "c3dvcmRmaXNo");
        stack.assert_plan_is_empty();
    }
}

#[test]
fn a_sensitive_value_that_helm_reuses_stays_hidden() {
    let hcl = |arguments: &str| release(&format!("reuse_values = true\n{arguments}")) + SHOW_VALUES;
    let (stack, _) = stack(&hcl(SENSITIVE));
    stack.apply();

    for tag in [2, 3] {
        stack.write(hcl(&format!("values = [\"tag: '{tag}'\"]"))).apply().assert_does_not_say("marlin");
    }

    assert!(stack.live("configmap/quay").to_string().contains("marlin"));
    stack.assert_plan_is_empty();
}

#[test]
fn a_release_with_write_only_values_moves_to_a_chart_with_no_upgrade() {
    let (stack, _) = stack(&release(WRITE_ONLY));
    stack.original(HELM, MAJORS[1].1).apply();
    let chart = release(&WRITE_ONLY.replace("swordfish", "starfish")).replace("helm_release", "kubernetes_chart");

    let run = stack.write(format!("{chart}moved {{\nfrom = {RELEASE}\nto = kubernetes_chart.it\n}}\n")).apply();

    assert_hides(&format!("{}{}", run.text, stack.state()), &["swordfish", "starfish"]);
    assert_eq!(password(&stack), "c3dvcmRmaXNo");
    stack.assert_plan_is_empty();
}

#[test]
fn a_move_to_a_chart_remembers_earlier_secrets() {
    for (arguments, secret) in [(WRITE_ONLY, "swordfish"), (SENSITIVE, "marlin")] {
        let (stack, _) = stack(&release(arguments));
        let quoting = r#"{apiVersion: v1, kind: ConfigMap, metadata: {name: quoting}, data: {a: "db://{{ .Values.password }}{{ .Values.key }}"} }"#;
        stack.file("quay/templates/quoting.yaml", quoting).apply();
        stack.write(release("reset_values = true")).apply();
        let chart = release("show_values = true").replace("helm_release", "kubernetes_chart");
        stack.write(format!("{chart}moved {{\nfrom = {RELEASE}\nto = kubernetes_chart.it\n}}\n")).apply();

        helm(&stack, &HELM_3, &stack.cluster().kubeconfig(), "rollback quay 1");

        let refresh = stack.run(&["apply", "-refresh-only", "-auto-approve"]).succeeded();
        assert_hides(&format!("{}{}", stack.state(), stack.private("kubernetes_chart.it")), &["swordfish"]);
        assert_hides(&format!("{}{}", refresh.text, stack.apply().text), &[secret]);
        stack.assert_plan_is_empty();
    }
}

#[test]
fn the_server_quotes_no_reused_sensitive_value() {
    let hcl = |arguments: &str| release(&format!("reuse_values = true\n{arguments}")) + SHOW_VALUES;
    let (stack, _) = stack(&hcl(SENSITIVE));
    let invalid = r#"{{ if .Values.invalid }}{apiVersion: v1, kind: Service, metadata: {name: invalid}, spec: {type: ExternalName, externalName: "u:{{ .Values.key }}@db"} }{{ end }}"#;
    stack.file("quay/templates/invalid.yaml", invalid).apply();

    let run = stack.write(hcl("values = [\"invalid: true\"]")).apply_fails();

    run.assert_says("spec.externalName").assert_does_not_say("marlin");
}
