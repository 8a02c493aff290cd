//! A Kubernetes client for JSON objects: credentials, TLS, retries, discovery, reads, writes and watches.
//!
//! It knows nothing of Terraform, and contacts only the server that its [`Settings`] name.

mod cached;
mod client;
mod config;
mod create;
mod credentials;
mod discovery;
mod error;
mod exec;
mod identity;
pub mod json;
mod likeness;
mod objects;
mod oidc;
mod openapi;
pub mod quantity;
mod redirect;
mod relay;
mod retry;
mod rewrite;
mod target;
mod text_list;
mod throttle;
mod transport;
mod warning;
mod watch;
mod wording;

pub use client::Client;
pub use config::{AmbientProxy, Exec, InCluster, RateLimit, Settings, Timeouts, check_host};
pub use create::Window;
pub use error::{Cause, Error, Said, Status};
pub use objects::{DeleteOptions, Deletion, ListOptions, Page, PatchKind, Propagation, WriteOptions};
pub use relay::Relay;
pub use target::{ApiResource, Collection, ObjectRef};
pub use text_list::TextPage;
pub use transport::check_proxy_url;
pub use watch::Watch;
pub use wording::Rejection;
