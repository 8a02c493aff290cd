//! `kubernetes_manifest` and its data sources.

mod cases;
mod data_sources;
mod edits;
mod ignored;
mod imported_secrets;
mod kinds;
mod moves;
mod others;
mod parsers;
mod plans;
mod remnants;
pub mod support;
mod takeover;
mod waits;
mod write_only;
