//! Keelson, a Terraform and OpenTofu provider for Kubernetes. `docs/architecture.md` has the map and the rules.
//!
//! Modules are public for the tests and the project's chores. The interface that users rely on is the provider's.

mod bundle;
pub mod catalog;
pub mod context;
pub mod drift;
pub mod functions;
pub mod identity;
pub mod install;
pub mod list;
pub mod manifest;
pub mod messages;
mod provider;
pub mod quantity;
pub mod readiness;
pub mod secrets;
pub mod session;
pub mod settings;
mod special;
pub mod timeouts;
pub mod typed;
pub mod wait;
pub mod yaml;

pub use provider::provider;

pub type Json = serde_json::Value;
