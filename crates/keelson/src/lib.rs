//! Keelson, a Terraform and OpenTofu provider for Kubernetes. `docs/architecture.md` has the map and the rules.
//!
//! Modules are public for the tests and the project's chores. The interface that users rely on is the provider's.

mod actions;
mod arguments;
pub mod catalog;
mod cluster_id;
mod data;
mod decision;
pub mod functions;
mod go_regex;
mod list;
mod live;
pub mod manifest;
pub mod object;
pub mod ownership;
pub mod ownership_record;
pub mod private;
mod program;
mod provider;
pub mod resources;
pub mod schema;
mod settings;
mod timeouts;
pub mod yaml;

pub use program::janitor;
pub use provider::{provider, provider_for};

pub type Json = serde_json::Value;
