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

/// A member that `helm_release` adds to a chart's arguments: the major version of hashicorp/helm that it stands in for.
pub const HELM_PROVIDER: &str = "helm_provider";

/// Whether hashicorp/helm's behaviour holds where that of `kubernetes_chart` differs.
pub fn is_helm_release(chart: &Value) -> bool {
    !chart.get(HELM_PROVIDER).is_null()
}

impl ResourceType {
    /// What messages call one resource of this type.
    pub fn noun(self) -> &'static str {
        match self {
            ResourceType::Bundle => "bundle",
            ResourceType::Chart => "release",
        }
    }

    /// The private state with which it adopts an object. A chart takes Helm's fields as its own.
    pub fn adopting(self, live: &Json) -> PrivateState {
        let predecessors = if self == ResourceType::Chart { helm_managers(live) } else { Vec::new() };
        PrivateState { predecessors, ..PrivateState::imported() }
    }

    /// What `wait` waits for.
    pub fn readiness(self, config: &Value) -> fn(&Json) -> Verdict {
        match (self, config.get("wait_for_jobs").as_bool()) {
            (ResourceType::Bundle, _) => readiness::any_kind,
            (ResourceType::Chart, Some(true)) if is_helm_release(config) => |object| match group_kind(object) {
                ("batch", "Job") => readiness::job(object),
                _ => readiness::as_helm(object),
            },
            (ResourceType::Chart, _) if is_helm_release(config) => readiness::as_helm,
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
