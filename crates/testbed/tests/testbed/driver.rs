use std::time::Duration;

use testbed::{Action, Cli, Provider, Stack};

const TIDES: &str = r#"
variable "name" { default = "tides" }
variable "tide" { default = "low" }

resource "kubernetes_config_map_v1" "tides" {
  metadata {
    name      = var.name
    namespace = var.namespace
  }
  data = { tide = var.tide }
}

output "id" { value = kubernetes_config_map_v1.tides.id }
"#;
const ADDRESS: &str = "kubernetes_config_map_v1.tides";

fn hashicorp(hcl: &str) -> Stack {
    let stack = Stack::new(hcl);
    stack.provider(Provider::Hashicorp);
    stack
}

#[test]
fn a_stack_is_applied_planned_and_destroyed() {
    let stack = hashicorp(TIDES);
    stack.apply().assert_says("1 added").assert_does_not_say("Warning");
    assert_eq!(stack.output("id"), format!("{}/tides", stack.namespace()));

    let plan = stack.set("tide", "high").plan();
    assert!(!plan.is_empty());
    assert_eq!(plan.action(ADDRESS), Action::Update);
    assert_eq!(plan.changed_paths(ADDRESS), ["data.tide"]);
    stack.apply_plan(&plan);
    assert_eq!(stack.live("cm/tides")["data"]["tide"], "high");
    assert_eq!(stack.attributes(ADDRESS)["data"]["tide"], "high");

    let plan = stack.set("name", "currents").plan();
    assert_eq!(plan.action(ADDRESS), Action::Replace);
    assert_eq!(plan.replace_paths(ADDRESS), ["metadata.0.name"]);

    stack.destroy();
    assert_eq!(stack.try_live("configmap/tides"), None);
}

#[test]
fn the_cli_and_the_provider_can_change_on_one_state() {
    let stack = Stack::new(TIDES);
    stack.kubectl_create("{apiVersion: v1, kind: ConfigMap, metadata: {name: tides}, data: {tide: low}}");

    stack.cli(Cli::OldestTerraform).provider(Provider::Hashicorp2_25);
    stack.import(ADDRESS, &format!("{}/tides", stack.namespace()));
    assert_eq!(stack.state()["terraform_version"], "1.5.7");

    stack.cli(Cli::OpenTofu).provider(Provider::Hashicorp2_38);
    stack.assert_plan_is_empty().assert_says("OpenTofu").assert_does_not_say("Warning");
}

#[test]
#[should_panic(expected = "the plan is not empty")]
fn a_plan_with_changes_is_not_taken_for_empty() {
    hashicorp(TIDES).assert_plan_is_empty();
}

#[test]
fn a_long_message_reads_as_it_was_written() {
    let message =
        "The tide tables for this harbour have not been published, so nobody can say when to sail. ".repeat(3);
    let message = message.trim();
    let stack = hashicorp(&format!(
        "output \"sail\" {{\n value = 1\n precondition {{\n condition = path.root == \"\"\n error_message = {message:?}\n }}\n}}"
    ));
    let run = stack.plan_fails();
    assert!(run.text.contains(message) && !run.stderr.contains(message), "{}", run.text);
}

#[test]
fn a_run_can_be_interrupted() {
    let stack = hashicorp(
        r#"
        resource "terraform_data" "slow" {
          provisioner "local-exec" { command = "echo asleep; exec sleep 600" }
        }"#,
    );
    let mut running = stack.spawn(&["apply", "-auto-approve"]);
    running.wait_until_it_says("(local-exec): asleep");
    running.interrupt();
    running.wait().failed().assert_says("Interrupt received");
}

#[test]
#[should_panic(expected = "did not end within")]
fn a_run_is_bounded() {
    hashicorp(TIDES).timeout(Duration::ZERO).plan();
}

#[test]
#[should_panic(expected = "refusing to run hashicorp/kubernetes")]
fn hashicorp_never_runs_without_a_cluster() {
    hashicorp("").unset_env("KUBE_CONFIG_PATH").run(&["version"]);
}
