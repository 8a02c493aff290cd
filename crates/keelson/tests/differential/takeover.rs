//! Keelson on state that hashicorp/kubernetes wrote.

use serde_json::{Value, json};
use testbed::Provider;

use super::configuration::{Configuration, Edition, Names, moved, only, resources};
use super::hashicorp::RETIRED;
use super::site::{APPLY, Site, THEIRS};
use super::{compare, way_back};

fn taken_over(space: &str, configuration: Configuration) -> Site {
    let site = Site::new(&THEIRS, space, configuration.written_for);
    site.stack.write(configuration.all_objects()).run(APPLY).succeeded();
    site.assert_apply_does_nothing();
    site
}

/// What a kubelet runs. A change to it restarts pods.
fn pods(_address: &str, object: &Value) -> Value {
    let places = ["/spec/template", "/spec/jobTemplate/spec/template", "/spec/containers", "/spec/volumes"];
    places.into_iter().filter_map(|place| Some((place, object.pointer(place)?.clone()))).collect()
}

/// Edits every resource, and of their pods only one image.
fn edit_around_pods(site: &Site, first: Configuration) {
    let before = site.live();
    site.stack
        .write(Configuration { edition: Edition::EditedAroundPods, ..first }.all_objects())
        .run(APPLY)
        .succeeded();
    let after = site.live();

    let unversioned = |line: String| line.replace("_v1.", ".").replace("kubernetes_", "");
    let restarts: Vec<_> = compare::objects("edit", &before, &after, pods).into_iter().map(unversioned).collect();
    assert_eq!(restarts, [r#"edit pod.host ./spec/containers.0.image: "app:1" → "app:2""#]);

    let immutable = [
        "cluster_role_binding.blank",
        "config_map.sealed",
        "csi_driver.rich",
        "priority_class.rich",
        "role_binding.blank",
        "runtime_class.rich",
    ];
    let expected = before.keys().filter(|address| immutable.contains(&unversioned(address.to_string()).as_str()));
    assert_eq!(compare::replaced(&before, &after), expected.cloned().collect());
    for address in before.keys().filter(|address| address.ends_with(".minimal") || address.ends_with(".rich")) {
        assert_ne!(compare::at_rest(&before[address]), compare::at_rest(&after[address]), "{address} was not edited");
    }
}

#[test]
fn state_of_3_1_is_taken_over_and_can_go_back() {
    let first = Configuration::first(Names::Versioned, Provider::Hashicorp);
    let site = taken_over("from-3-1", first);
    let back = way_back::surprises(&site, way_back::MadeBy::Them);
    edit_around_pods(&site, first);

    let before = site.live();
    site.stack.write(Configuration { edition: Edition::Edited, ..first }.all_objects()).run(APPLY).succeeded();
    site.stack.assert_plan_is_empty();
    let changed = compare::objects("edit", &before, &site.live(), pods);
    let image = r#"edit kubernetes_daemon_set_v1.rich ./spec/template.spec.containers.0.image: "app:1" → "app:2""#;
    assert!(changed.iter().any(|line| line == image), "{changed:#?}");
    assert!(back.is_empty(), "{}", back.join("\n"));
}

#[test]
fn state_of_2_38_is_taken_over() {
    let first = Configuration::first(Names::Versioned, Provider::Hashicorp2_38);
    edit_around_pods(&taken_over("from-2-38", first), first);
}

#[test]
fn state_of_2_25_is_taken_over() {
    let first = Configuration::first(Names::Mixed, Provider::Hashicorp2_25);
    edit_around_pods(&taken_over("from-2-25", first), first);
}

#[test]
fn what_hashicorp_never_sent_shows_and_is_sent() {
    let first = Configuration::first(Names::Versioned, Provider::Hashicorp);
    let site = Site::new(&THEIRS, "never-sent", Provider::Hashicorp);
    for edition in [Edition::First, Edition::Edited] {
        site.stack.write(Configuration { edition, ..first }.render("never_sent.tf")).apply();
    }
    let before = site.live();
    let plan = site.stack.provider(Provider::Keelson).plan();
    site.stack.apply_plan(&plan);
    let after = site.live();

    for (address, pointer, value) in [
        ("kubernetes_job_v1.ttl", "/spec/ttlSecondsAfterFinished", json!(8000)),
        ("kubernetes_storage_class_v1.reclaim", "/reclaimPolicy", json!("Retain")),
        ("kubernetes_endpoint_slice_v1.protocol", "/ports/0/protocol", json!("UDP")),
        ("kubernetes_stateful_set_v1.ceph", "/spec/template/spec/volumes/0/cephfs/path", json!("/a")),
        ("kubernetes_validating_admission_policy_v1.reason", "/spec/validations/0/reason", json!("Forbidden")),
    ] {
        assert_ne!(before[address].pointer(pointer), Some(&value), "hashicorp/kubernetes did send {address}");
        assert_eq!(after[address].pointer(pointer), Some(&value), "{address}\n{}", plan.text);
    }
    site.stack.assert_plan_is_empty();
}

/// No cluster that we test on serves these APIs, so the objects are made under their successors, as an upgraded cluster
/// has them, and the state is rewritten to what the old types stored.
#[test]
fn types_whose_api_is_gone_move_to_their_successors() {
    // With metrics, the unversioned autoscaler used autoscaling/v2beta2.
    let old_type = |name: &str, label: &str| match (name, label) {
        ("kubernetes_horizontal_pod_autoscaler_v2", "blank") => Some("kubernetes_horizontal_pod_autoscaler"),
        (_, "minimal" | "rich") => RETIRED.iter().find(|(_, successor)| *successor == name).map(|(old, _)| *old),
        _ => None,
    };
    let all = Configuration::first(Names::Versioned, Provider::Hashicorp).all_objects();
    let hcl = only(&all, |name, label| old_type(name, label).is_some());
    let site = Site::new(&THEIRS, "retired", Provider::Hashicorp);
    site.stack.write(&hcl).apply();

    let mut state = site.stack.state();
    for resource in state["resources"].as_array_mut().unwrap() {
        let old = old_type(resource["type"].as_str().unwrap(), resource["name"].as_str().unwrap()).unwrap();
        resource["type"] = old.into();
        let instance = &mut resource["instances"][0];
        instance.as_object_mut().unwrap().retain(|name, _| !name.starts_with("identity"));
        instance["schema_version"] = i32::from(matches!(old, "kubernetes_cron_job" | "kubernetes_ingress")).into();
        let spec = &mut instance["attributes"]["spec"][0];
        spec.as_object_mut().unwrap().remove("timezone");
        if old == "kubernetes_ingress" {
            to_beta_ingress(spec);
        }
    }
    site.stack.file("terraform.tfstate", state.to_string());

    let moves: String =
        resources(&hcl).map(|(name, label, _)| moved(old_type(name, label).unwrap(), name, label)).collect();
    site.stack.write(hcl + &moves);
    site.assert_apply_does_nothing();
    let moved_to = site.attributes();
    assert!(RETIRED.iter().all(|(_, successor)| moved_to.contains_key(&format!("{successor}.rich"))));
}

fn to_beta_ingress(spec: &mut Value) {
    let backend = |blocks: &Value| match blocks[0]["service"].get(0) {
        Some(service) => {
            json!([{"service_name": service["name"], "service_port": service["port"][0]["number"].to_string()}])
        }
        None => json!([]),
    };
    spec["backend"] = backend(&spec.as_object_mut().unwrap().remove("default_backend").unwrap());
    for rule in spec["rule"].as_array_mut().unwrap() {
        for path in rule.pointer_mut("/http/0/path").and_then(Value::as_array_mut).into_iter().flatten() {
            *path = json!({"path": path["path"], "backend": backend(&path["backend"])});
        }
    }
}

#[test]
fn a_zero_that_hashicorp_only_stored_does_not_come_into_force() {
    let hcl = r#"
        variable "mode" { default = null }
        resource "kubernetes_cron_job_v1" "it" {
          metadata {
            name      = "sweep"
            namespace = var.namespace
          }
          spec {
            schedule = "@yearly"
            job_template {
              metadata {}
              spec {
                completion_mode = var.mode
                template {
                  metadata {}
                  spec {
                    container {
                      name  = "app"
                      image = "app:1"
                    }
                  }
                }
              }
            }
          }
        }"#;
    let stack = testbed::Stack::new(hcl);
    stack.provider(Provider::Hashicorp).apply();

    stack.provider(Provider::Keelson).set("mode", "Indexed").apply();

    let job = &stack.live("cronjob/sweep")["spec"]["jobTemplate"]["spec"];
    assert_eq!((&job["completionMode"], &job["backoffLimitPerIndex"]), (&json!("Indexed"), &Value::Null));
}
