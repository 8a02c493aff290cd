//! A create that fails is tainted, and Terraform replaces it.

use testbed::Cli;

use super::*;

#[test]
fn the_apply_after_a_failed_create_keeps_the_working_objects() {
    for cli in [Cli::Terraform, Cli::OpenTofu, Cli::OldestTerraform] {
        let working = [config_map("a", "low\n  wind: calm"), claim("ReadWriteOnce")].join("\n---\n");
        let stack = bundle("", &[&broken(), &working, &config_map("gone", "low")]);
        stack.cli(cli).apply_fails().assert_says(r#"/broken", in document 1 (line 1) of yaml"#);
        assert_eq!(stack.instance(BUNDLE)["status"], "tainted");
        assert_eq!(held(&stack), ["a", "data", "gone"]);
        let uids = || ["configmap/a", "pvc/data"].map(|reference| uid(&stack, reference));
        let before = uids();

        install(&stack, &[&config_map("a", "high"), &claim("ReadWriteOnce"), &config_map("new", "low")]).apply();

        assert_eq!(uids(), before);
        let live = stack.live("configmap/a");
        assert_eq!(live["data"], serde_json::json!({"tide": "high"}));
        assert!(live["metadata"]["annotations"].is_null(), "{live}");
        assert!(stack.try_live("configmap/gone").is_none());
        stack.assert_plan_is_empty();
    }
}

#[test]
fn a_real_destroy_of_a_failed_create_deletes_its_objects() {
    for cli in [Cli::Terraform, Cli::OpenTofu] {
        let stack = bundle("", &[&broken(), &config_map("a", "low"), &claim("ReadWriteOnce")]);
        stack.cli(cli).apply_fails();
        stack.destroy();
        assert!(stack.try_live("configmap/a").is_none() && stack.try_live("pvc/data").is_none());
    }
}

#[test]
fn objects_are_reclaimed_even_if_the_apply_ends_between_destroy_and_create() {
    let stack = bundle("", &[&broken(), &config_map("a", "low")]);
    stack.apply_fails();
    let before = uid(&stack, "configmap/a");

    let failing = r#"resource "terraform_data" "first" {
      provisioner "local-exec" { command = "exit 1" }
    }"#;
    stack.write(format!("{failing}\n{}", hcl("depends_on = [terraform_data.first]")));
    install(&stack, &[&config_map("a", "high")]).apply_fails();
    assert!(!stack.addresses().iter().any(|address| address == BUNDLE));

    stack.write(hcl("")).apply();
    assert_eq!(uid(&stack, "configmap/a"), before);
    assert_eq!(stack.live("configmap/a")["data"]["tide"], "high");
}

#[test]
fn replacing_a_healthy_bundle_recreates_all_but_what_holds_data() {
    for cli in [Cli::Terraform, Cli::OpenTofu] {
        let stack = bundle("", &[&config_map("a", "low"), &claim("ReadWriteOnce")]);
        stack.cli(cli).apply();
        let uids = || ["configmap/a", "pvc/data"].map(|reference| uid(&stack, reference));
        let before = uids();
        let run = stack.run(&["apply", "-auto-approve", "-replace", BUNDLE]).succeeded();
        run.assert_says("did not delete everything");
        let after = uids();
        assert!(after[0] != before[0] && after[1] == before[1]);
    }
}

#[test]
fn under_create_before_destroy_the_old_bundle_spares_what_the_new_one_adopted() {
    const ORDER: &str = "lifecycle { create_before_destroy = true }";
    for cli in [Cli::Terraform, Cli::OpenTofu] {
        let stack = bundle(ORDER, &[&broken(), &claim("ReadWriteOnce"), &config_map("gone", "low")]);
        stack.cli(cli).apply_fails();
        let before = uid(&stack, "pvc/data");

        install(&stack, &[&claim("ReadWriteOnce")]).apply_fails().assert_says("create_before_destroy needs that too");
        stack.write(hcl(&format!("adopt = true\n{ORDER}"))).apply();

        assert_eq!(uid(&stack, "pvc/data"), before);
        assert!(stack.try_live("configmap/gone").is_none());
    }
}

#[test]
fn a_failed_wait_says_why_and_the_mended_job_runs() {
    let stack = bundle("wait = true", &[&config_map("a", "low"), &job("setup", "job:fail", 3600)]);
    stack.apply_fails().assert_says("did not become ready").assert_says("BackoffLimitExceeded");
    let before = uid(&stack, "configmap/a");

    install(&stack, &[&config_map("a", "low"), &job("setup", "job:1", 3600)]).apply();
    assert_eq!(stack.live("job/setup")["status"]["succeeded"], 1);
    assert_eq!(uid(&stack, "configmap/a"), before);
}

#[test]
fn an_adopted_set_that_deletes_its_claims_is_not_made_again() {
    let own = |case: &str| case.replace("  YAML\n", "  YAML\n  namespace = var.namespace\n");
    let stack = Stack::new(own(include_str!("../cases/harm/adopted-retention.1.tf")));
    stack.kubectl_create(include_str!("../cases/harm/adopted-retention.yaml"));
    stack.apply();
    let before = uid(&stack, "pvc/data-keel-0");

    stack.write(own(include_str!("../cases/harm/adopted-retention.2.tf"))).apply_fails().assert_says("serviceName");

    assert_eq!(uid(&stack, "pvc/data-keel-0"), before);
}

#[test]
fn an_object_that_someone_made_immutable_is_replaced_to_undo_that() {
    let stack = bundle("", &[&config_map("a", "low")]);
    stack.apply();
    stack.kubectl(&["patch", "configmap/a", "-p", r#"{"immutable": true, "data": {"tide": "high"}}"#]);

    stack.apply().assert_says("deletes objects and creates them again");

    assert_eq!(stack.live("configmap/a")["data"]["tide"], "low");
    stack.assert_plan_is_empty();

    // Likewise if its YAML changes at the same time.
    stack.kubectl(&["patch", "configmap/a", "-p", r#"{"immutable": true, "data": {"tide": "high"}}"#]);
    install(&stack, &[&config_map("a", "slack")]).apply();
    assert_eq!(stack.live("configmap/a")["data"]["tide"], "slack");
}

#[test]
fn a_service_is_replaced_to_get_another_health_check_port_than_the_cluster_chose() {
    let service = |port: &str| {
        format!(
            "{{apiVersion: v1, kind: Service, metadata: {{name: a}}, \
             spec: {{type: LoadBalancer, externalTrafficPolicy: Local, ports: [{{port: 80}}], {port}}}}}"
        )
    };
    let stack = bundle("", &[&service("")]);
    stack.apply();

    // The cluster allocates from the top of its range.
    install(&stack, &[&service("healthCheckNodePort: 30017")]).apply().assert_says("creates them again");

    assert_eq!(stack.live("service/a")["spec"]["healthCheckNodePort"], 30017);
    stack.assert_plan_is_empty();
}
