//! A failed wait, from the apply that it ended to the plan that repeats it.

use tfplugin::Value;

use crate::Json;
use crate::catalog::readiness::Verdict;
use crate::catalog::{Table, Until};
use crate::schema::private::TypedPrivate;

/// Forgets the failure if the object has become ready after all.
pub fn review(table: &Table, state: &Value, private: &mut TypedPrivate, live: &Json) {
    let rule = |live: &Json| match table.kind.wait.as_ref().map(|wait| &wait.until) {
        Some(Until::Ready(rule) | Until::Finished(rule)) => rule(live),
        Some(Until::AsConfigured(rule)) => rule(live, state),
        Some(Until::Contains(..)) => Verdict::Waiting("only an apply looks inside it".into()),
        None => Verdict::Ready,
    };
    private.unready.take_if(|baseline| baseline.judge(live, rule) == Verdict::Ready);
}

/// Private state alone makes no update. An unknown `id` would, but would also replace what refers to it.
pub fn plan_an_update(planned: &mut Value) {
    let mut metadata = planned.get("metadata").clone();
    match &mut metadata {
        Value::List(blocks) => blocks.iter_mut().for_each(|block| block.set("resource_version", Value::Unknown)),
        object => object.set("resource_version", Value::Unknown),
    }
    planned.set("metadata", metadata);
}
