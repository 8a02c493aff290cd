//! The engine behind every typed resource and data source. It reads the catalog's tables, and never asks which kind it
//! has. All of it is pure but `apply`, `failure` and the two Terraform faces, `resource` and `data_source`.

mod apply;
pub mod configured;
pub mod convert;
mod data_source;
pub mod failure;
pub mod generate;
pub mod meaning;
mod object;
pub mod plan;
pub mod private;
pub mod refresh;
mod resource;
mod scalar;
pub mod schema;
mod stored;
pub mod validate;
pub mod write;

pub use data_source::TypedDataSource;
pub use resource::{TypedResource, import_target};
