//! Where bundles and charts treat an object differently.

use tfplugin::Value;

use crate::Json;
use crate::catalog::readiness::{self, Verdict};
use crate::manifest::PrivateState;
use crate::object::group_kind;
use crate::ownership::helm_managers;

/// The resource type whose objects these are.
#[derive(Clone, Copy, PartialEq)]
pub enum ResourceType {
    Bundle,
    Chart,
}

impl ResourceType {
    /// The private state with which it adopts an object. A chart takes Helm's fields as its own.
    pub fn adopting(self, live: &Json) -> PrivateState {
        let predecessors = if self == ResourceType::Chart { helm_managers(live) } else { Vec::new() };
        PrivateState { predecessors, ..PrivateState::imported() }
    }

    /// What `wait` waits for.
    pub fn readiness(self, config: &Value) -> fn(&Json) -> Verdict {
        match (self, config.get("wait_for_jobs").as_bool()) {
            (ResourceType::Bundle, _) => readiness::any_kind,
            (ResourceType::Chart, Some(false)) => {
                |object| if group_kind(object) == ("batch", "Job") { Verdict::Ready } else { in_a_chart(object) }
            }
            (ResourceType::Chart, _) => in_a_chart,
        }
    }
}

/// Charts use `OnDelete` for pods that someone must unseal or initialise after the install.
fn in_a_chart(object: &Json) -> Verdict {
    let is_left_to_people = group_kind(object).0 == "apps" && readiness::updates_on_delete(object);
    if is_left_to_people { Verdict::Ready } else { readiness::any_kind(object) }
}
