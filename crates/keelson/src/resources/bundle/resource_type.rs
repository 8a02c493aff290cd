//! Where bundles and charts treat an object differently.

use crate::Json;
use crate::manifest::PrivateState;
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
}
