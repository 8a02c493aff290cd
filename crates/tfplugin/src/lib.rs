//! The provider's side of Terraform's plugin protocol 6. Knows nothing of Kubernetes.

mod diagnostic;
mod json;
mod mismatch;
mod number;
mod provider;
pub mod schema;
mod types;
mod value;

pub use diagnostic::{Diagnostic, Path, Severity, Step};
pub use mismatch::MAX_DEPTH;
pub use provider::*;
pub use value::{Members, Number, Type, Value};
