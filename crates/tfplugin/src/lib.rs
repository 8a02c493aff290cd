//! The provider's side of Terraform's plugin protocol 6. Knows nothing of Kubernetes.

mod diagnostic;
mod provider;
pub mod schema;
mod value;

pub use diagnostic::{Diagnostic, Path, Severity, Step};
pub use provider::*;
pub use value::{Members, Number, Type, Value};
