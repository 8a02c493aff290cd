//! The tables: each field of each kind, stated once, as data. A file holds an API group or a shared block.
//!
//! `words` has the words that they are written in, and `docs/architecture.md` says how to add a field or a kind.

pub mod aggregation;
pub mod allocations;
pub mod checks;
pub mod common;
mod field;
pub mod hand_overs;
mod kind;
pub mod lifecycle;
mod position;
mod printable;
pub mod readiness;
pub mod recreate;
pub mod scale_down;
mod tables;
pub mod unions;
mod words;

mod admission;
mod api_server;
mod apps;
mod autoscaling;
mod batch;
pub mod container;
pub mod core;
mod devices;
mod endpoints;
mod networking;
mod persistent_volumes;
pub mod pod;
mod policy;
mod rbac;
mod scheduling;
mod secret;
mod service;
pub mod service_types;
mod storage;
mod volume;
mod volume_sources;

pub use position::Position;
pub use printable::Printable;
pub use tables::*;
pub use words::*;
