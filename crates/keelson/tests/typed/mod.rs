//! Typed resources and data sources, through the real CLI against a real API server.

mod founding;
mod kinds;
mod mistakes;
mod reports;
mod rules;

use serde_json::Value;
use testbed::{Action, Plan, Stack};

fn uid(object: &Value) -> &str {
    object["metadata"]["uid"].as_str().unwrap()
}

/// Plans, checks that the one resource changes in place at exactly these paths, applies that plan and sees it settle.
fn update(stack: &Stack, address: &str, paths: &[&str]) -> Plan {
    let plan = stack.plan();
    assert_eq!(plan.action(address), Action::Update, "{}", plan.text);
    assert_eq!(plan.changed_paths(address), paths, "{}", plan.text);
    stack.apply_plan(&plan);
    stack.assert_plan_is_empty();
    plan
}
