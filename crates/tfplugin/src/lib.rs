//! The provider's side of Terraform's plugin protocol 6. Knows nothing of Kubernetes.
//!
//! Implement the traits that [`Provider`] names and hand it to [`serve`]. A call passes through `transport` (process,
//! TLS, gRPC), then `service` (one function for each RPC), then `codec` (bytes to [`Value`] and back).

mod codec;
mod diagnostic;
mod json;
mod logger;
mod mismatch;
mod msgpack;
mod number;
mod panics;
mod proto;
mod provider;
pub mod schema;
mod service;
mod transport;
mod types;
mod value;

pub use diagnostic::{Diagnostic, Path, Severity, Step};
pub use mismatch::MAX_DEPTH;
pub use provider::*;
pub use transport::{launched_by_cli, serve};
pub use value::{Members, Number, Type, Value};
