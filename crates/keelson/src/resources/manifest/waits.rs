//! When the object of a manifest is ready.

use tfplugin::Value;

use crate::Json;
use crate::arguments::waits::Goal;
use crate::catalog::lifecycle;
use crate::catalog::readiness::{self, Verdict};
use crate::object::group_kind;

/// All that [`wait`] waits for, at one look.
pub fn judge(state: &Value, live: &Json) -> Verdict {
    let established = if group_kind(live) == lifecycle::CRD { readiness::crd(live) } else { Verdict::Ready };
    match (established, Goal::of(state)) {
        (Verdict::Ready, Ok(Some(goal))) => goal.judge(live),
        (verdict, _) => verdict,
    }
}
