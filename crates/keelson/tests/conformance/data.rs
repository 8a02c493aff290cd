//! Nothing deletes data but the user's own edit, and not even that past a guard.

use serde_json::{Value, json};
use testbed::{Fault, eventually};

use super::families::Role;
use super::samples::*;
use super::trial::Trial;

fn applied(sample: &'static Sample) -> (Trial, Vec<Value>) {
    let trial = Trial::of(Role::Owner, sample);
    trial.stack.apply();
    let uids = trial.uids();
    (trial, uids)
}

fn protect(trial: &Trial, is_on: bool) {
    trial.stack.file("provider.tf", format!("provider \"kubernetes\" {{ protect_data = {is_on} }}"));
}

#[test]
fn a_claim_that_a_resizer_grew_satisfies_its_request() {
    let (trial, before) = applied(&CLAIM);
    for member in &trial.members {
        eventually("the claim is bound", || member.live()["status"]["phase"] == "Bound");
        member.patch_as("resizer", &json!({"spec": {"resources": {"requests": {"storage": "2Gi"}}}}));
    }
    trial.stack.assert_plan_is_empty();

    trial.set("high").apply();

    trial.assert_values("high");
    trial.assert_each("the size stays", |member| member.live()["spec"]["resources"]["requests"]["storage"] == "2Gi");
    assert_eq!(trial.uids(), before);
    trial.stack.assert_plan_is_empty();
}

#[test]
fn a_mistyped_request_is_lowered_in_place_while_it_exceeds_the_capacity() {
    let trial = Trial::of(Role::Owner, &CLAIM_OF_A_SIZE);
    trial.set("10Gi").apply();
    let before = trial.uids();
    for member in &trial.members {
        eventually("the claim is bound", || member.live()["status"]["phase"] == "Bound");
    }
    trial.set("2000Ti").apply();

    trial.set("20Gi").apply().assert_does_not_say("Warning");

    trial.assert_values("20Gi");
    assert_eq!(trial.uids(), before);
    trial.stack.assert_plan_is_empty();
}

#[test]
fn another_object_of_our_name_that_holds_data_is_neither_replaced_nor_deleted() {
    let (trial, _) = applied(&CLAIM_OF_A_CLASS);
    for member in &trial.members {
        member.delete_by_hand();
        member.create_by_hand("theirs");
    }
    let theirs = trial.uids();

    trial.stack.run(&["apply", "-auto-approve"]).failed().assert_says("replaced outside Terraform");
    assert_eq!(trial.uids(), theirs);

    // The second refresh must not take it for ours because the first has seen it.
    trial.stack.run(&["apply", "-auto-approve", "-refresh-only"]).succeeded();
    trial.set("theirs").destroy().assert_says("was not deleted");
    assert_eq!(trial.uids(), theirs);
}

#[test]
fn an_unknown_value_does_not_replace_a_claim() {
    let trial = Trial::of(Role::Owner, &CLAIM_OF_A_CLASS);
    trial.defer_value();
    trial.stack.apply();
    let before = trial.uids();

    trial.stack.set("round", 2).apply();
    assert_eq!(trial.uids(), before);

    trial.proxy.clear();
    trial.set("high").apply_fails();
    assert_eq!(trial.uids(), before);
    assert_eq!(trial.proxy.writes().len(), 0);
}

#[test]
fn a_set_holds_data_by_a_policy_that_someone_else_set() {
    let (trial, before) = applied(&STATEFUL_SET);
    let policy = json!({"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}});
    trial.members.iter().for_each(|member| member.patch_as("platform", &policy));
    protect(&trial, true);

    trial.assert_each_fails(&trial.set("high").apply_fails(), "PersistentVolumeClaims");

    assert_eq!(trial.uids(), before);
}

#[test]
fn a_set_that_comes_to_hold_data_after_the_plan_is_not_deleted() {
    let (trial, before) = applied(&STATEFUL_SET);
    let plan = trial.set("high").plan();
    let policy = json!({"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}});
    trial.members.iter().for_each(|member| member.patch_as("platform", &policy));

    trial.stack.apply_plan_fails(&plan).assert_says("PersistentVolumeClaims");

    assert_eq!(trial.uids(), before);
}

#[test]
fn protect_data_fails_each_plan_that_would_delete_a_claim() {
    let (trial, before) = applied(&CLAIM_OF_A_CLASS);
    protect(&trial, true);

    let destroyed = trial.stack.run(&["plan", "-destroy"]).failed();
    trial.assert_each("the error names it", |it| destroyed.says(&format!("/{}\" is protected", it.name)));
    trial.assert_each_fails(&trial.set("high").plan_fails(), "the data on its volume");
    let forced = trial.members.iter().map(|member| format!("-replace={}", member.address)).collect::<Vec<_>>();
    let arguments: Vec<&str> =
        ["apply", "-auto-approve"].into_iter().chain(forced.iter().map(String::as_str)).collect();
    trial.set("low").run(&arguments).failed().assert_says("is protected");
    assert_eq!(trial.uids(), before);

    protect(&trial, false);
    trial.stack.destroy();
    trial.assert_each("the claim goes", |member| member.try_live().is_none());
}

#[test]
fn protect_data_leaves_other_objects_free_to_go() {
    let (trial, _) = applied(&SEALED_CONFIG_MAP);
    protect(&trial, true);
    trial.set("high").apply();
    trial.assert_values("high");
    trial.stack.destroy();
    trial.assert_each("the object goes", |member| member.try_live().is_none());
}

fn is_kept(trial: &Trial, before: &[Value]) {
    trial.assert_each_fails(&trial.set("high").plan_fails(), "annotated to be kept");
    trial.set("low").destroy().assert_says("forgotten and not deleted");
    assert_eq!(trial.uids(), before);
    assert_eq!(trial.stack.addresses(), [""; 0]);
}

#[test]
fn keep_in_the_configuration_holds_although_someone_removed_it_from_the_object() {
    let (trial, before) = applied(&KEPT_CONFIG_MAP);
    trial.members.iter().for_each(|member| member.patch_by_hand(&json!({"metadata": {"annotations": null}})));
    is_kept(&trial, &before);
}

#[test]
fn keep_on_the_live_object_holds() {
    let (trial, before) = applied(&SEALED_CONFIG_MAP);
    let keep = json!({"metadata": {"annotations": {"keelson/keep": "true"}}});
    trial.members.iter().for_each(|member| member.patch_by_hand(&keep));
    trial.stack.assert_plan_is_empty();
    is_kept(&trial, &before);
}

#[test]
fn a_create_that_never_arrived_does_not_claim_what_another_stack_made_later() {
    let trial = Trial::of(Role::Owner, &CONFIG_MAP);
    trial.rule(|_, request, earlier| match request.is_write() || earlier.iter().any(|it| it.is_write()) {
        true => Fault::html(502),
        false => Fault::Pass,
    });
    trial.stack.apply_fails();
    trial.proxy.pass_everything();
    // The server dates an object in whole seconds, so only a later one can be told from ours.
    let failed = std::time::Instant::now();
    eventually("the window has closed", || failed.elapsed().as_secs() > 3);
    trial.stack.run(&["apply", "-auto-approve", "-state=another.tfstate"]).succeeded();
    let theirs = trial.uids();

    trial.assert_each_fails(&trial.stack.run(&["apply", "-auto-approve", "-refresh=false"]).failed(), "already exist");

    assert_eq!(trial.uids(), theirs);
}
