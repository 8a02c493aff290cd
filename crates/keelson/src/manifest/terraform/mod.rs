//! `kubernetes_manifest`, `data.kubernetes_resource` and `data.kubernetes_resources`.

mod data_sources;
mod moved;
mod object;
mod plan;
mod promise;
mod resource;
mod schema;
mod state;
mod validate;
mod values;
pub mod waits;

pub use data_sources::{ManyObjects, OneObject};
pub use resource::ManifestResource;
pub use schema::{field_manager_block, timeouts_block};
pub use state::{imported, manager};
