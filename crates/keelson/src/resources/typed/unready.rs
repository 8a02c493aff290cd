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
