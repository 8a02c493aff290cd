//! A provider that is killed stores nothing. For an update, putting back the state comes to the same.

use serde_json::json;

use super::families::Role;
use super::samples::{CONFIG_MAP, Sample};
use super::trial::Trial;

/// Each value also brings a key and a label of its own.
const GROWING_CONFIG_MAP: Sample = Sample {
    part: r#"{"metadata": {"labels": {"${var.value}": "x"}}, "data": {"tide": "${var.value}", "${var.value}": "x"}}"#,
    typed: (
        "kubernetes_config_map_v1",
        r#"metadata {
             labels = { (var.value) = "x" }
           }
           data = { tide = var.value, (var.value) = "x" }"#,
    ),
    ..CONFIG_MAP
};

#[test]
fn a_killed_update_can_be_repeated_or_taken_back() {
    let trial = Trial::of(Role::Owner, &GROWING_CONFIG_MAP);
    let stack = &trial.stack;
    stack.apply();
    let (state, before) = (stack.state().to_string(), trial.uids());
    trial.set("high").apply();
    let manifest = trial.members.iter().find(|it| it.family.name == "manifest").unwrap();
    // As `kubernetes_labels` writes, under the manager name that manifests have too.
    manifest.patch_as("Terraform", &json!({"metadata": {"labels": {"theirs": "x"}}}));

    for value in ["high", "low"] {
        stack.file("terraform.tfstate", &state);
        trial.set(value).apply().assert_says("was not recorded");
        trial.assert_values(value);
        assert_eq!(trial.uids(), before);
    }

    trial.assert_each("a killed update's key goes", |member| member.live()["data"]["high"].is_null());
    trial.assert_each("a killed update's label goes", |it| it.live()["metadata"]["labels"]["high"].is_null());
    assert_eq!(manifest.live()["metadata"]["labels"], json!({"low": "x", "theirs": "x"}));
    assert_eq!(stack.attributes(&manifest.address)["object"]["value"]["data"], json!({"low": "x", "tide": "low"}));
    stack.assert_plan_is_empty();

    // The annotation goes with the next update that adds nothing.
    assert!(manifest.live()["metadata"]["annotations"]["keelson/added-fields"].is_string());
    manifest.patch_by_hand(&json!({"data": {"tide": "by hand"}}));
    stack.apply().assert_does_not_say("was not recorded");
    assert_eq!(manifest.live()["metadata"]["annotations"], json!(null));
}
