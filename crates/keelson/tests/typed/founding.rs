//! The five bug reports that Keelson began with.

use serde_json::json;
use testbed::{Action, Cli, Cluster, Provider, Stack, eventually};

use super::{uid, update};

const VOLUME: &str = "kubernetes_persistent_volume.media";
const LEDGER: &str = "kubernetes_stateful_set_v1.ledger";
const TEMPLATE_NAMESPACE: &str = include_str!("../cases/founding/template-namespace.tf");
const IMPORTED_SET: &str = include_str!("../cases/founding/imported-set.tf");

fn stack(cluster: &Cluster, cli: Cli, hcl: &str) -> Stack {
    let stack = Stack::on(cluster, hcl);
    stack.cli(cli);
    stack
}

fn bound_volume(cluster: &Cluster, cli: Cli) -> Stack {
    let stack = stack(cluster, cli, include_str!("../cases/founding/bound-volume.tf"));
    stack.apply();
    stack.kubectl_create(include_str!("../cases/founding/bound-volume-claim.yaml"));
    eventually("the claim binds", || stack.live("persistentvolume/media")["status"]["phase"] == "Bound");
    let claim_ref = stack.live("persistentvolume/media")["spec"]["claimRef"].clone();
    assert_eq!(claim_ref["namespace"], "studio");
    stack.assert_plan_is_empty();

    update(stack.set("reclaim", "Delete"), VOLUME, &["spec.0.persistent_volume_reclaim_policy"]);

    let live = stack.live("persistentvolume/media");
    assert_eq!(live["spec"]["persistentVolumeReclaimPolicy"], "Delete");
    assert_eq!(live["spec"]["claimRef"], claim_ref);
    stack
}

fn dropped_false(cluster: &Cluster, cli: Cli) {
    let hcl = include_str!("../cases/founding/dropped-false.tf");
    let stack = stack(cluster, cli, hcl);
    stack.apply();
    assert_eq!(stack.instance("kubernetes_manifest.archive")["status"], json!(null), "it must not be tainted");
    assert_eq!(stack.live("persistentvolume/archive")["spec"]["nfs"]["readOnly"], json!(null));
    stack.assert_plan_is_empty();

    stack.write(hcl.replace("readOnly: false", "readOnly: true")).apply();
    assert_eq!(stack.live("persistentvolume/archive")["spec"]["nfs"]["readOnly"], true);
}

fn template_namespace(cluster: &Cluster, cli: Cli) {
    let stack = stack(cluster, cli, TEMPLATE_NAMESPACE);
    stack.apply();
    stack.assert_plan_is_empty();
    for (object, template) in [
        ("cronjob/snapshot", "/spec/jobTemplate"),
        ("cronjob/snapshot", "/spec/jobTemplate/spec/template"),
        ("daemonset/agent", "/spec/template"),
        ("statefulset/queue", "/spec/template"),
    ] {
        assert_eq!(
            cluster.live("ops", object).pointer(template).unwrap()["metadata"]["namespace"],
            json!(null),
            "{object}"
        );
    }
}

fn deferred_read(cluster: &Cluster, cli: Cli) {
    let stack = stack(cluster, cli, include_str!("../cases/founding/deferred-read.tf"));
    stack.kubectl_create(include_str!("../cases/founding/deferred-read-claim.yaml"));
    let plan = stack.plan();
    assert_eq!(plan.json["output_changes"]["size"]["after_unknown"], true);
    stack.apply_plan(&plan);
    assert_eq!(stack.output("size"), "3Gi");
}

fn imported_set(cluster: &Cluster, cli: Cli) {
    let stack = stack(cluster, cli, IMPORTED_SET);
    stack.kubectl_create(include_str!("../cases/founding/imported-set.yaml"));
    let before = stack.live("statefulset/ledger");

    let plan = stack.plan();
    assert_eq!(plan.action(LEDGER), Action::NoOp, "{}", plan.text);
    stack.apply_plan(&plan);

    let after = stack.live("statefulset/ledger");
    assert_eq!((uid(&after), &after["spec"]), (uid(&before), &before["spec"]));
    stack.assert_plan_is_empty();
}

fn main_paths(cluster: &Cluster, cli: Cli) {
    bound_volume(cluster, cli);
    dropped_false(cluster, cli);
    template_namespace(cluster, cli);
    deferred_read(cluster, cli);
    imported_set(cluster, cli);
}

#[test]
fn a_bound_volume_keeps_its_claim_and_is_replaced_only_once_it_is_free() {
    let stack = bound_volume(&Cluster::shared(), Cli::Terraform);
    let hcl = include_str!("../cases/founding/bound-volume.tf");
    // Retain, so that the release of the volume is not a race with its deletion.
    stack
        .set("reclaim", "Retain")
        .write(hcl.replace("  metadata {", "  timeouts {\n delete = \"4s\"\n }\n metadata {"))
        .apply();
    let before = stack.live("persistentvolume/media");

    let plan = stack.set("attributes", json!({"tls": "true"})).plan();
    assert_eq!(plan.action(VOLUME), Action::Replace);
    assert_eq!(plan.replace_paths(VOLUME), ["spec.0.persistent_volume_source.0.csi.0.volume_attributes"]);
    assert!(!plan.change(VOLUME)["after"].to_string().contains("\"default\""), "{}", plan.text);
    assert!(plan.text.contains("studio/footage"), "{}", plan.text);

    stack.apply_plan_fails(&plan).assert_says("studio/footage");
    assert_eq!(stack.live("persistentvolume/media"), before);

    stack.kubectl(&["delete", "pvc", "footage", "--namespace=studio"]);
    stack.apply();
    let after = stack.live("persistentvolume/media");
    assert_ne!(uid(&after), uid(&before));
    assert_eq!(after["spec"]["csi"]["volumeAttributes"], json!({"tls": "true"}));
}

#[test]
fn a_false_that_the_server_drops_settles() {
    dropped_false(&Cluster::shared(), Cli::Terraform);
}

#[test]
fn templates_get_no_namespace() {
    template_namespace(&Cluster::shared(), Cli::Terraform);
}

#[test]
fn templates_keep_the_namespace_that_an_older_release_gave_them() {
    let stack = Stack::new(TEMPLATE_NAMESPACE.replace("name = \"ops\"", "name = \"older-ops\""));
    stack.provider(Provider::Hashicorp2_25).apply();
    let agent = stack.cluster().live("older-ops", "daemonset/agent");
    assert_eq!(agent["spec"]["template"]["metadata"]["namespace"], "default");

    stack.provider(Provider::Keelson).assert_plan_is_empty();
}

#[test]
fn a_deferred_read_is_unknown_and_not_empty() {
    deferred_read(&Cluster::shared(), Cli::Terraform);
}

#[test]
fn an_imported_stateful_set_is_left_as_it_is() {
    imported_set(&Cluster::shared(), Cli::Terraform);
}

#[test]
fn a_claim_template_keeps_the_namespace_that_hashicorp_gave_it() {
    let resource = &IMPORTED_SET[IMPORTED_SET.find("resource").unwrap()..];
    let stack = Stack::new(resource.replace("\"ledger\"", "\"older-ledger\""));
    stack.provider(Provider::Hashicorp).apply();

    stack.provider(Provider::Keelson).assert_plan_is_empty();

    let claim = &stack.live("statefulset/older-ledger")["spec"]["volumeClaimTemplates"][0];
    assert_eq!(claim["metadata"]["namespace"], "default");
}

#[test]
fn all_five_hold_under_opentofu() {
    main_paths(&crate::QUIET, Cli::OpenTofu);
}

#[test]
fn all_five_hold_under_the_oldest_terraform_on_the_oldest_kubernetes() {
    main_paths(&Cluster::shared_oldest(), Cli::OldestTerraform);
}
