//! Data sources.

pub mod all_namespaces;
pub mod any_kind;
pub mod keelson_version;
pub mod kubectl;
pub mod kustomization;
pub mod nodes;
pub mod server_version;
pub mod typed;
