//! Create, update and delete on a cluster that works, but that others use too.

use serde_json::json;
use testbed::{Action, Cluster, Fault};

use super::families::Role;
use super::samples::{CLAIM, CONFIG_MAP, DEPLOYMENT, NAMESPACE, SECRET, Sample};
use super::trial::Trial;

fn life_cycle(cluster: &Cluster, sample: &'static Sample) {
    let trial = Trial::on(cluster, sample, |_| true);
    trial.stack.apply();
    trial.assert_values("low");
    let before = trial.uids();

    trial.set("high").apply();
    trial.assert_values("high");
    assert_eq!(trial.uids(), before, "nothing must be replaced");
    trial.stack.assert_plan_is_empty();

    trial.stack.destroy();
    trial.assert_each("a destroy removes what was made, and no more", |member| match member.family.role {
        Role::Owner => member.try_live().is_none(),
        Role::Patcher => member.try_live().is_some() && member.value().is_null(),
    });
}

#[test]
fn a_deployment_is_created_updated_and_destroyed() {
    life_cycle(&Cluster::shared(), &DEPLOYMENT);
}

#[test]
fn a_deployment_is_created_updated_and_destroyed_on_the_oldest_kubernetes() {
    life_cycle(&Cluster::shared_oldest(), &DEPLOYMENT);
}

#[test]
fn a_secret_is_created_updated_and_destroyed_on_the_oldest_kubernetes() {
    life_cycle(&Cluster::shared_oldest(), &SECRET);
}

#[test]
fn a_claim_is_created_updated_and_destroyed_on_the_oldest_kubernetes() {
    life_cycle(&Cluster::shared_oldest(), &CLAIM);
}

#[test]
fn a_namespace_is_created_updated_and_destroyed_on_the_oldest_kubernetes() {
    life_cycle(&Cluster::shared_oldest(), &NAMESPACE);
}

fn a_taken_name_is_left_alone_on(cluster: &Cluster) {
    let trial = Trial::on(cluster, &CONFIG_MAP, |family| family.role == Role::Owner);
    // With the very value that is configured, so that nothing but its origin tells it from ours.
    trial.members.iter().for_each(|member| member.create_by_hand("low"));
    let live = || trial.members.iter().map(|member| member.live()).collect::<Vec<_>>();
    let before = live();

    trial.assert_each_fails(&trial.stack.apply_fails(), "already exist");
    trial.assert_each("a taken name stays out of state", |member| !trial.tracks(member));

    trial.stack.destroy();
    assert_eq!(live(), before);
}

#[test]
fn a_taken_name_is_left_alone() {
    a_taken_name_is_left_alone_on(&Cluster::shared());
}

#[test]
fn a_taken_name_is_left_alone_on_the_oldest_kubernetes() {
    a_taken_name_is_left_alone_on(&Cluster::shared_oldest());
}

#[test]
fn a_patcher_never_creates_its_object() {
    let trial = Trial::of(Role::Patcher, &CONFIG_MAP);
    trial.on_first_write(|member| {
        member.delete_by_hand();
        Fault::Pass
    });
    trial.assert_each_fails(&trial.stack.apply_fails(), "does not exist");
    trial.assert_each("the object stays gone", |member| member.try_live().is_none() && !trial.tracks(member));
}

#[test]
fn an_object_deleted_by_hand_is_created_again() {
    let trial = Trial::of(Role::Owner, &CONFIG_MAP);
    trial.stack.apply();
    trial.members.iter().for_each(|member| member.delete_by_hand());

    let plan = trial.stack.plan();
    trial.assert_each("the plan is a create", |member| plan.action(&member.address) == Action::Create);
    trial.stack.apply_plan(&plan);
    trial.assert_values("low");
}

#[test]
fn a_plan_warns_of_an_object_that_is_being_deleted() {
    let trial = Trial::of(Role::Owner, &CONFIG_MAP);
    trial.stack.apply();
    for member in &trial.members {
        member.patch_by_hand(&json!({"metadata": {"finalizers": ["example.com/hold"]}}));
        member.start_deleting();
    }

    // Only in JSON does the CLI give each of several warnings with one summary.
    let warnings = trial.stack.run(&["plan", "-json"]).succeeded().stdout;

    assert_eq!(warnings.matches("will go as soon as its finalizers allow").count(), trial.members.len(), "{warnings}");
}

#[test]
fn a_delete_spares_another_object_of_its_name() {
    let trial = Trial::new(&CONFIG_MAP);
    trial.stack.apply();
    for member in &trial.members {
        member.delete_by_hand();
        member.create_by_hand("low");
    }

    trial.stack.run(&["destroy", "-auto-approve", "-refresh=false"]).succeeded();

    trial.assert_each("a delete spares another object of its name", |member| member.value() == "low");
    assert_eq!(trial.stack.addresses(), [""; 0]);
}
