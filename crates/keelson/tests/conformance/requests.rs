//! Requests that fail, and replies that are lost.

use serde_json::json;
use testbed::{Cluster, Fault, Request};

use super::families::Role;
use super::samples::CONFIG_MAP;
use super::trial::Trial;

const WITHOUT_REFRESH: &[&str] = &["apply", "-auto-approve", "-refresh=false"];

/// The first write of a create, an update and a delete each meets `fault`.
fn survives(cluster: &Cluster, fault: Fault) {
    let trial = Trial::on(cluster, &CONFIG_MAP, |_| true);
    let break_first_write = || {
        let fault = fault.clone();
        trial.on_first_write(move |_| fault.clone());
    };
    let assert_broken = || trial.assert_each("a write broke", |member| trial.statuses(member).first() == Some(&None));
    for value in ["low", "high"] {
        break_first_write();
        trial.set(value).apply();
        assert_broken();
        trial.assert_values(value);
    }
    trial.stack.assert_plan_is_empty();

    break_first_write();
    trial.stack.destroy();
    assert_broken();
    trial.assert_each("the value is gone", |member| member.value().is_null());
}

#[test]
fn a_lost_reply_loses_nothing() {
    survives(&Cluster::shared(), Fault::LoseReply);
}

#[test]
fn a_lost_reply_loses_nothing_on_the_oldest_kubernetes() {
    survives(&Cluster::shared_oldest(), Fault::LoseReply);
}

#[test]
fn a_write_that_never_arrives_is_sent_again() {
    survives(&Cluster::shared(), Fault::Reset);
}

#[test]
fn a_busy_or_failing_server_is_tried_again() {
    let trial = Trial::new(&CONFIG_MAP);
    // The first reads and the first writes about each object.
    let fail_with = |faults: [Fault; 2]| {
        trial.rule(move |_, request, earlier| {
            let alike = earlier.iter().filter(|other| other.is_write() == request.is_write()).count();
            faults.get(alike).cloned().unwrap_or(Fault::Pass)
        });
    };
    let assert_met = |statuses: [u16; 2]| {
        trial.assert_each("the writes failed", |member| trial.statuses(member).starts_with(&statuses.map(Some)));
    };

    fail_with([Fault::too_many_requests(1), Fault::status(500)]);
    trial.stack.apply();
    assert_met([429, 500]);
    trial.assert_values("low");

    fail_with([Fault::html(502), Fault::too_many_requests(1)]);
    trial.set("high").apply();
    assert_met([502, 429]);
    trial.assert_values("high");

    fail_with([Fault::status(503), Fault::html(504)]);
    trial.stack.destroy();
    assert_met([503, 504]);
    trial.assert_each("the value is gone", |member| member.value().is_null());
}

#[test]
fn an_update_that_meets_a_conflict_keeps_the_other_writers_change() {
    let trial = Trial::new(&CONFIG_MAP);
    trial.stack.apply();
    trial.on_first_write(|member| {
        member.patch_by_hand(&json!({"metadata": {"labels": {"wind": "theirs"}}}));
        Fault::status(409)
    });

    trial.set("high").apply();

    trial.assert_each("both changes are kept", |member| {
        member.value() == "high" && member.live()["metadata"]["labels"]["wind"] == "theirs"
    });
}

#[test]
fn an_object_that_someone_made_while_our_create_failed_is_not_adopted() {
    let trial = Trial::of(Role::Owner, &CONFIG_MAP);
    trial.on_first_write(|member| {
        member.create_by_hand("theirs");
        Fault::Reset
    });

    let run = trial.stack.apply_fails();

    for member in &trial.members {
        member.assert_fails(&run, &format!("/{}\" already exists", member.name));
    }
    trial.assert_each("a taken name stays out of state", |member| !trial.tracks(member));
    trial.assert_values("theirs");
}

/// An apply whose first writes meet `fault`, after which the objects cannot be read.
fn create_in_the_dark(trial: &Trial, fault: Fault) {
    trial.rule(move |_, request, earlier| match earlier.iter().any(Request::is_write) {
        true => Fault::status(403),
        false if request.is_write() => fault.clone(),
        false => Fault::Pass,
    });
    let run = trial.stack.apply_fails();
    for member in &trial.members {
        match member.family.role {
            Role::Owner => member.assert_fails(&run, &format!("It is not known whether {:?} was created", member.name)),
            Role::Patcher => member.assert_fails(&run, "403"),
        }
    }
    trial.proxy.pass_everything();
}

#[test]
fn a_create_whose_outcome_stays_unknown_is_tracked_by_the_next_apply() {
    let trial = Trial::new(&CONFIG_MAP);
    create_in_the_dark(&trial, Fault::LoseReply);
    trial.stack.apply();
    trial.assert_values("low");
    trial.stack.assert_plan_is_empty();

    trial.stack.destroy();
    trial.assert_each("a write whose outcome was unknown is undone", |member| member.value().is_null());
}

#[test]
fn a_create_whose_outcome_stays_unknown_never_takes_a_later_object_of_its_name() {
    let trial = Trial::of(Role::Owner, &CONFIG_MAP);
    create_in_the_dark(&trial, Fault::Reset);
    trial.members.iter().for_each(|member| member.create_by_hand("theirs"));

    trial.assert_each_fails(&trial.stack.run(WITHOUT_REFRESH).failed(), "already exist");

    trial.assert_each("a later object of its name stays out of state", |member| !trial.tracks(member));
    trial.assert_values("theirs");
}

#[test]
fn a_failed_read_keeps_the_object_in_state() {
    let trial = Trial::new(&CONFIG_MAP);
    trial.stack.apply();
    let plain_404 = Fault::answer(404, "text/plain", "404 page not found");
    for fault in [Fault::status(403), Fault::html(404), plain_404, Fault::status(500)] {
        trial.proxy.rule(move |_| fault.clone());
        trial.assert_each_fails(&trial.stack.run(&["apply", "-refresh-only", "-auto-approve"]).failed(), "ConfigMap");
        trial.assert_each("a failed read keeps state", |member| trial.tracks(member));
    }
}

#[test]
fn a_gateways_404_is_not_taken_for_a_delete() {
    let trial = Trial::new(&CONFIG_MAP);
    trial.stack.apply();
    trial.rule(|_, request, _| if request.is_write() { Fault::html(404) } else { Fault::Pass });

    let run = trial.stack.destroy_fails();

    trial.assert_each("a failed delete keeps state", |member| trial.tracks(member));
    trial.assert_each_fails(&run, "404");
    trial.assert_values("low");
}

#[test]
fn a_refused_update_is_tried_again_without_a_refresh() {
    let trial = Trial::new(&CONFIG_MAP);
    let secret = r#"
        resource "kubernetes_secret_v1" "it" {
          metadata {
            name      = "secret"
            namespace = var.namespace
          }
          data_wo          = { tide = var.value }
          data_wo_revision = length(var.value)
        }"#;
    trial.stack.file("write_only.tf", secret).apply();
    trial.proxy.rule(|request| if request.is_write() { Fault::status(403) } else { Fault::Pass });
    trial.assert_each_fails(&trial.set("high").apply_fails(), "403");
    trial.assert_values("low");
    trial.assert_each("a refused update keeps state", |member| trial.tracks(member));

    trial.proxy.pass_everything();
    trial.stack.run(WITHOUT_REFRESH).succeeded();

    trial.assert_values("high");
    assert_eq!(trial.stack.live("secret/secret")["data"]["tide"], "aGlnaA==");
}
