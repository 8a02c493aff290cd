//! The only floor that touches the cluster. No other can reach the client, so a rule about live objects that is written
//! here holds for every family.

pub mod apply;
mod context;
mod create;
mod delete;
mod edit;
mod find;
pub mod messages;
mod redaction;
mod session;
mod wait;

pub use context::{Connection, Context};
pub use create::{Created, Creation, Verb};
pub use delete::Evidence;
pub use edit::Edit;
pub use find::Found;
pub use session::{Failure, Session};
pub use wait::Wait;
