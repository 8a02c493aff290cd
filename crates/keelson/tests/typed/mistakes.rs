//! Bad input gets an error that points at it, before anything is written.

use testbed::{Cluster, Stack};

fn claim(name: &str, size: &str) -> String {
    format!(
        r#"resource "kubernetes_persistent_volume_claim_v1" "it" {{
          metadata {{
            name      = {name}
            namespace = var.namespace
          }}
          spec {{
            access_modes = ["ReadWriteOnce"]
            resources {{
              requests = {{ storage = {size} }}
            }}
          }}
        }}
        "#
    )
}

#[test]
fn every_value_of_the_wrong_form_is_reported_in_one_plan() {
    Stack::new(claim(r#""Not_A_Name""#, r#""5GB""#))
        .plan_fails()
        .assert_says("metadata[0].name must be at most 253 lower-case letters")
        .assert_says(r#"name      = "Not_A_Name""#)
        .assert_says(r#"spec[0].resources[0].requests["storage"] must be a quantity"#);
}

#[test]
fn a_value_that_is_known_only_at_apply_is_checked_then() {
    let stack = Stack::new(
        claim(r#""late""#, "terraform_data.size.output")
            + "resource \"terraform_data\" \"size\" {\n input = \"5GB\"\n}",
    );
    stack.apply_fails().assert_says("must be a quantity");
    assert_eq!(stack.try_live("persistentvolumeclaim/late"), None);
}

#[test]
fn an_object_needs_a_name() {
    Stack::new(claim("null", r#""1Gi""#)).plan_fails().assert_says("Set name in its metadata, or generate_name");
}

#[test]
fn a_bad_import_id_says_what_form_it_should_have() {
    let stack = Stack::new(claim(r#""it""#, r#""1Gi""#));
    let import = |id| stack.run(&["import", "kubernetes_persistent_volume_claim_v1.it", id]).failed();
    import("just-a-name").assert_says(r#"is "NAMESPACE/NAME", such as "default/example", not "just-a-name""#);
    import("default/../secrets").assert_says("Invalid import id");
    import("default/absent").assert_says(r#"PersistentVolumeClaim "default/absent" does not exist"#);
}

#[test]
fn the_servers_refusal_points_at_the_attribute() {
    let stack = Stack::new(
        r#"resource "kubernetes_service_v1" "it" {
          metadata {
            name      = "it"
            namespace = var.namespace
          }
          spec {
            type = "NodePort"
            port {
              port      = 80
              node_port = 81
            }
          }
        }"#,
    );
    stack.apply_fails().assert_says("provided port is not in the valid range").assert_says("node_port = 81");
}

#[test]
fn a_type_whose_api_is_gone_says_so() {
    let hcl = include_str!("../cases/founding/template-namespace.tf")
        .replace("kubernetes_cron_job_v1", "kubernetes_cron_job");
    let stack = Stack::new(hcl.replace("name = \"ops\"", "name = \"gone-ops\""));
    stack
        .run(&["apply", "-auto-approve", "-target=kubernetes_cron_job.snapshot"])
        .failed()
        .assert_says("This cluster does not serve batch/v1beta1 CronJob")
        .assert_says("Use kubernetes_cron_job_v1");
}

#[test]
fn a_field_that_an_older_server_lacks_is_an_error_that_names_both() {
    let hcl = r#"variable "spread" { default = null }
        resource "kubernetes_service_v1" "it" {
          metadata {
            name = "it"
          }
          spec {
            traffic_distribution = var.spread
            port {
              port = 80
            }
          }
        }"#;
    let stack = Stack::on(&Cluster::shared_oldest(), hcl);
    let refused = || {
        stack
            .set("spread", "PreferClose")
            .apply_fails()
            .assert_says("v1.25.3")
            .assert_says("does not know spec[0].traffic_distribution");
    };
    refused();
    assert_eq!(stack.try_live("service/it"), None);

    stack.set("spread", ()).apply();
    refused();
}

#[test]
fn a_data_source_finds_nothing_under_an_impossible_name_or_an_api_that_is_gone() {
    let stack = Stack::new(
        r#"data "kubernetes_config_map_v1" "dotted" {
          metadata {
            name      = "Not A Name"
            namespace = "a.b"
          }
        }
        data "kubernetes_ingress" "old" {
          metadata { name = "web" }
        }"#,
    );
    stack.apply().assert_says("does not serve");
    assert!(stack.attributes("data.kubernetes_config_map_v1.dotted")["data"].is_null());

    // A path in place of a name is a slip, which hashicorp/kubernetes refuses too.
    stack.write("data \"kubernetes_secret_v1\" \"it\" {\n metadata { name = \"prod/db\" }\n}");
    stack.run(&["plan"]).failed().assert_says("\"prod/db\"");
}
