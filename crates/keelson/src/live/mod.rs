//! The only floor that touches the cluster. No other can reach the client, so a rule about live objects that is written
//! here holds for every family.

pub mod apply;
mod batch;
mod cluster_lookup;
mod context;
mod create;
mod delete;
mod dependents;
mod dry_run;
mod edit;
mod error;
mod find;
mod guards;
mod hidden_values;
mod ledger;
mod listings;
pub mod messages;
mod others;
mod own_cluster;
mod owned_data;
mod plan;
mod recreate;
mod redaction;
mod room;
mod scale_down;
mod session;
mod survey;
mod wait;

pub use context::{Connection, Context};
pub use create::{Created, Creation, Verb};
pub use delete::{DeleteRequest, Deleted, Deleting, Evidence};
pub use dependents::Dependents;
pub use dry_run::{DryRun, DryRunSetting, Intent, Refusal};
pub use edit::Edit;
pub use error::{Failure, ObjectError, failed, kind_not_served};
pub use find::Found;
pub use guards::{Subject, listed_paths, refused};
pub use hidden_values::SHOW_VALUES;
pub use ledger::{By, Claim};
pub use own_cluster::{OnOwnCluster, StoredObject, StoresObjects};
pub use plan::{Change, Decided, Planner};
pub use recreate::Recreate;
pub use redaction::Secrets;
pub use session::Session;
pub use survey::Kinds;
pub use wait::Wait;
