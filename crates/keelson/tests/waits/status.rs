//! What a custom kind's status says, and whether it is about our write.

use serde_json::json;
use testbed::{Stack, eventually};

use super::*;
use crate::manifest::support::Buoys;

#[test]
fn only_a_status_from_after_the_write_counts_and_it_is_read_as_kstatus_reads_it() {
    let buoys = Buoys::new();
    let resources = untyped("buoy", &buoys.buoy(json!({"colour": "${var.colour}"})));
    let stack = Stack::new(format!("{PATIENCE}variable \"colour\" {{ default = \"red\" }}\n{resources}"));
    buoys.install(&stack);
    let report = |holding: &[&str]| {
        let conditions: Vec<_> =
            holding.iter().map(|name| json!({"type": name, "status": "True", "reason": "Why"})).collect();
        for family in UNTYPED {
            let path = format!("{}/status", stack.path(&buoys.reference(family)));
            stack.cluster().api().patch(&path, &json!({"status": {"conditions": conditions}}));
        }
    };
    stack.apply();
    report(&["Ready"]);

    stack.set("colour", "blue").set("patience", "1s");
    for _ in 0..2 {
        assert_each_fails(&stack.apply_fails(), "Buoy", &UNTYPED, "its status is the one from before this change");
    }

    report(&["Ready", "Reconciling"]);
    assert_each_fails(&stack.apply_fails(), "Buoy", &UNTYPED, "Last seen: it is Reconciling (Why)");

    report(&["Ready", "Stalled"]);
    assert_each_fails(&stack.set("patience", "10m").apply_fails(), "Buoy", &UNTYPED, "It failed: it is Stalled (Why)");

    let running = stack.set("colour", "green").spawn(&["apply", "-auto-approve"]);
    let is_written = |family: &&str| stack.live(&buoys.reference(family))["spec"]["colour"] == "green";
    eventually("both are written", || UNTYPED.iter().all(is_written));
    report(&["Ready"]);
    running.wait().succeeded();
    stack.assert_plan_is_empty();
}
