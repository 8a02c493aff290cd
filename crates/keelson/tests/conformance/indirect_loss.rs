//! Data that goes with another object is deleted only if the plan has named it.

use serde_json::{Value, json};
use testbed::{Cluster, Stack, eventually};

use super::families::Role;
use super::samples::{CONFIG_MAP, DEPLOYMENT, NAMESPACE, Sample};
use super::trial::{Member, Trial};

fn claim(metadata: Value) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": "", "resources": {"requests": {"storage": "1Gi"}}});
    json!({"metadata": metadata, "spec": spec})
}

fn is_there(object: Option<Value>) -> bool {
    object.is_some_and(|object| object["metadata"]["deletionTimestamp"].is_null())
}

#[test]
fn a_kept_claim_keeps_its_namespace() {
    let trial = Trial::of(Role::Owner, &NAMESPACE);
    trial.stack.apply();
    let (cluster, before) = (trial.stack.cluster(), trial.uids());
    for member in &trial.members {
        let kept = claim(json!({"name": "data", "annotations": {"keelson/keep": "true"}}));
        cluster.api().create(&cluster.path(&member.name, "pvc"), &kept);
    }

    trial.stack.destroy().assert_says("It holds PersistentVolumeClaim");

    assert_eq!(trial.uids(), before);
    trial.assert_each("the claim survives", |member| is_there(cluster.try_live(&member.name, "pvc/data")));
    assert_eq!(trial.stack.addresses(), [""; 0]);
}

#[test]
fn a_claim_at_the_end_of_a_chain_of_owners_goes_only_once_a_plan_has_named_it() {
    let trial = Trial::of(Role::Owner, &CONFIG_MAP);
    let (stack, api) = (&trial.stack, trial.stack.cluster().api());
    stack.apply();
    let too_early = stack.plan_with(&["-destroy"]);
    for member in &trial.members {
        let middle = json!({"metadata": owned_by(&format!("{}-middle", member.name), &member.live())});
        let middle = api.create(&stack.path("configmap"), &middle);
        api.create(&stack.path("pvc"), &claim(owned_by(&member.name, &middle)));
    }
    let before = trial.uids();

    let run = stack.apply_plan_fails(&too_early);
    assert_eq!(run.text.matches("holds data that the plan does not name").count(), trial.members.len(), "{}", run.text);
    assert_eq!(trial.uids(), before);

    // Only in JSON does the CLI give each of several warnings with one summary.
    let said = stack.run(&["destroy", "-auto-approve", "-json"]).succeeded().stdout;
    trial.assert_each("the plan names the claim", |member| {
        said.contains(&format!("PersistentVolumeClaim \\\"{}/{}\\\"", stack.namespace(), member.name))
    });
    trial.assert_each("the owner is deleted", |member| member.try_live().is_none());
}

fn owned_by(name: &str, owner: &Value) -> Value {
    let (kind, metadata) = (&owner["kind"], &owner["metadata"]);
    let reference =
        json!({"apiVersion": owner["apiVersion"], "kind": kind, "name": metadata["name"], "uid": metadata["uid"]});
    json!({"name": name, "ownerReferences": [reference]})
}

#[test]
fn a_kept_claim_in_an_owned_namespace_keeps_the_owner() {
    let trial = Trial::of(Role::Owner, &NAMESPACE);
    trial.stack.apply();
    let (cluster, before) = (trial.stack.cluster(), trial.uids());
    for member in &trial.members {
        let owned = format!("{}-owned", member.name);
        cluster.api().create("/api/v1/namespaces", &json!({"metadata": owned_by(&owned, &member.live())}));
        let kept = claim(json!({"name": "data", "annotations": {"keelson/keep": "true"}}));
        cluster.api().create(&cluster.path(&owned, "pvc"), &kept);
    }

    trial.stack.destroy().assert_says("It holds PersistentVolumeClaim");

    assert_eq!(trial.uids(), before);
    trial.assert_each("the claim survives", |it| is_there(cluster.try_live(&format!("{}-owned", it.name), "pvc/data")));
}

#[test]
fn protect_data_covers_a_claim_that_a_stateful_set_owns_but_did_not_make() {
    let trial = Trial::of(Role::Owner, &SCALED_SET);
    let stack = trial.set("0").file("provider.tf", "provider \"kubernetes\" { protect_data = true }");
    stack.apply();
    for member in &trial.members {
        stack.cluster().api().create(&stack.path("pvc"), &claim(owned_by(&member.name, &member.live())));
    }

    let run = stack.run(&["plan", "-destroy"]).failed();

    assert_eq!(run.text.matches("the data that it owns").count(), trial.members.len(), "{}", run.text);
}

#[test]
fn a_kept_claim_keeps_the_crd_of_its_owner() {
    let stack = Stack::new(
        r#"
        resource "kubernetes_manifest" "it" {
          manifest = {
            apiVersion = "apiextensions.k8s.io/v1"
            kind       = "CustomResourceDefinition"
            metadata   = { name = "databases.${var.namespace}.example.com" }
            spec = {
              group    = "${var.namespace}.example.com"
              scope    = "Namespaced"
              names    = { kind = "Database", plural = "databases" }
              versions = [{ name = "v1", served = true, storage = true, schema = { openAPIV3Schema = { type = "object" } } }]
            }
          }
        }
    "#,
    );
    stack.apply();
    let (api, version) = (stack.cluster().api(), format!("{}.example.com/v1", stack.namespace()));
    let path = format!("/apis/{version}/namespaces/{}/databases", stack.namespace());
    let database = api.create(&path, &json!({"apiVersion": version, "kind": "Database", "metadata": {"name": "it"}}));
    let mut metadata = owned_by("data", &database);
    metadata["annotations"] = json!({"keelson/keep": "true"});
    api.create(&stack.path("pvc"), &claim(metadata));

    stack.destroy().assert_says("It holds PersistentVolumeClaim");

    assert!(is_there(api.try_get(&format!("{path}/it"))) && is_there(stack.try_live("pvc/data")));
}

const SCALED_SET: Sample = Sample {
    kind: "StatefulSet",
    part: r#"{"spec": {
        "replicas": "${tonumber(var.value)}",
        "serviceName": "web",
        "podManagementPolicy": "Parallel",
        "persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"},
        "volumeClaimTemplates": [{
            "metadata": {"name": "data"},
            "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        }]
    }}"#,
    typed: (
        "kubernetes_stateful_set_v1",
        r#"wait_for_rollout = false
           spec {
             replicas              = var.value
             service_name          = "web"
             pod_management_policy = "Parallel"
             persistent_volume_claim_retention_policy { when_scaled = "Delete" }
             selector { match_labels = { app = "web" } }
             template {
               metadata { labels = { app = "web" } }
               spec {
                 container {
                   name  = "app"
                   image = "app:1"
                 }
               }
             }
             volume_claim_template {
               metadata { name = "data" }
               spec {
                 access_modes = ["ReadWriteOnce"]
                 resources { requests = { storage = "1Gi" } }
               }
             }
           }"#,
    ),
    value: |live| live["spec"]["replicas"].to_string().into(),
    ..DEPLOYMENT
};

#[test]
fn undoing_a_hand_scale_deletes_no_claim_but_an_edit_that_the_plan_shows_does() {
    let trial = Trial::of(Role::Owner, &SCALED_SET);
    let stack = trial.set("2").env("KUBE_DRY_RUN", "warn");
    stack.apply();
    let has_claim =
        |member: &Member, ordinal: u8| is_there(stack.try_live(&format!("pvc/data-{}-{ordinal}", member.name)));
    trial.members.iter().for_each(|member| eventually("the second claim is made", || has_claim(member, 1)));

    trial.defer_value();
    trial.set("1").apply_is_stopped();
    trial.assert_values("2");
    let said = stack.run(&["apply", "-auto-approve", "-json"]).succeeded().stdout;
    trial.assert_each("the plan names the claim", |member| said.contains(&format!("data-{}-1", member.name)));
    trial.assert_values("1");

    for member in &trial.members {
        stack.kubectl(&["scale", &format!("statefulset/{}", member.name), "--replicas=3"]);
    }
    trial.members.iter().for_each(|member| eventually("the third claim is made", || has_claim(member, 2)));
    trial.assert_each_fails(&stack.apply_fails(), "undoing drift never deletes data");
    trial.assert_values("3");
    let replace = format!("-replace={}", trial.members[0].address);
    let planned = stack.run(&["plan", &replace]).succeeded();
    planned.assert_says("If you have asked for -replace").assert_does_not_say("The apply will fail");

    // An edit that recreates the StatefulSet stops before it deletes it.
    let before = trial.uids();
    for member in &trial.members {
        let file = format!("{}.tf", member.family.name);
        let resource = std::fs::read_to_string(stack.directory().join(&file)).unwrap();
        stack.file(&file, resource.replace("Parallel", "OrderedReady"));
    }
    trial.proxy.clear();
    trial.assert_each_fails(&stack.apply_fails(), "undoing drift never deletes data");
    // Helm's record has the failed revision.
    let writes = trial.proxy.writes().into_iter().filter(|write| !write.path.contains("/secrets"));
    assert_eq!((trial.uids(), writes.count()), (before, 0));
    trial.assert_each("the claim survives", |member| has_claim(member, 2));
}

#[test]
fn the_destroy_of_a_patch_names_the_claims_that_go_with_its_replicas() {
    let trial = Trial::on(&Cluster::shared(), &SCALED_SET, |family| family.name == "manifest");
    let stack = trial.set("1");
    stack.apply();
    let patch = r#"
        resource "kubernetes_patch" "more" {
          api_version = "apps/v1"
          kind        = "StatefulSet"
          force       = true
          patch       = { spec = { replicas = 2 } }
          metadata {
            name      = "manifest"
            namespace = var.namespace
          }
        }"#;
    stack.file("more.tf", patch).apply();
    eventually("the second claim is made", || is_there(stack.try_live("pvc/data-manifest-1")));
    let destroy = ["destroy", "-auto-approve", "-target=kubernetes_patch.more"];

    stack.file("provider.tf", "provider \"kubernetes\" { protect_data = true }");
    stack.run(&destroy).failed().assert_says("is protected");
    stack.file("provider.tf", "").kubectl(&["annotate", "pvc/data-manifest-1", "keelson/keep=true"]);
    stack.run(&["plan", "-destroy", destroy[2]]).failed().assert_says("has the annotation keelson/keep");
    trial.assert_values("2");

    stack.kubectl(&["annotate", "pvc/data-manifest-1", "keelson/keep-"]);
    stack.run(&destroy).succeeded().assert_says("deletes data").assert_says("data-manifest-1");
    trial.assert_values("1");
}
