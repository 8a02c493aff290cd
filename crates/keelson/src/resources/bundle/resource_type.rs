//! Where bundles and charts treat an object differently.

use crate::Json;
use crate::manifest::Memory;
use crate::ownership::helm_managers;

/// The resource type whose objects these are.
#[derive(Clone, Copy, PartialEq)]
pub enum Front {
    Bundle,
    Chart,
}

impl Front {
    /// The memory with which it adopts an object. A chart takes Helm's fields as its own.
    pub fn adopting(self, live: &Json) -> Memory {
        let predecessors = if self == Front::Chart { helm_managers(live) } else { Vec::new() };
        Memory { predecessors, ..Memory::imported() }
    }
}
