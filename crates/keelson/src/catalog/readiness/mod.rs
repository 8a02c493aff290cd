//! Decides whether an object is ready, and says why not.
//!
//! Rules see only the object: no client, no clock. That lets a pasted `kubectl get -o yaml` reproduce any verdict in
//! a unit test. Watching, deadlines and looking up failing pods belong to `wait`.

mod baseline;
mod core;
mod dead_ends;
mod generic;
mod helm;
mod nodes;
mod workloads;

pub use self::core::*;
pub use baseline::*;
pub use dead_ends::*;
pub use generic::*;
pub use helm::*;
pub use nodes::*;
pub use workloads::*;

use crate::Json;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Ready,
    Waiting(String),
    Failed(String),
}

impl Verdict {
    pub fn ready_if(ready: bool, otherwise: impl Into<String>) -> Verdict {
        if ready { Verdict::Ready } else { Verdict::Waiting(otherwise.into()) }
    }
}

/// The condition of this type in `status.conditions`.
pub fn condition<'a>(object: &'a Json, wanted: &str) -> Option<&'a Json> {
    object["status"]["conditions"].as_array()?.iter().find(|condition| condition["type"] == wanted)
}

/// A condition's or an event's reason and message.
pub fn reason_and_message(report: &Json) -> String {
    let parts = [&report["reason"], &report["message"]].into_iter().filter_map(Json::as_str);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}

#[cfg(test)]
mod tests;
