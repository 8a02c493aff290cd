//! Objects of any kind, given as JSON, for manifests and bundles alike. Pure.
//!
//! | | |
//! |---|---|
//! | `content` | The part of a manifest that is stored |
//! | `import`, `defaults` | The manifest that an import gives, and what it leaves out because the cluster would fill it in again |
//! | `empty_values`, `dependent_defaults` | What nulls and empty values mean; defaults that an edit outdates |
//! | `view`, `drift` | What the configured fields are now, and how that differs from our last write |
//! | `other_managers`, `writers` | Which of them another field manager has changed, and the evidence on which it keeps one |
//! | `openapi`, `crd_schema` | What a kind's schema allows, as the server publishes it or as a CRD in the plan has it |
//! | `quantities` | Where another spelling of an amount is no change |
//! | `dropped`, `edit` | What an update removes and sets, whom that offends, and whether it takes a replacement |
//! | `atomic`, `overwritten` | What becomes of the unconfigured parts of a value that Kubernetes stores whole |
//! | `added_fields`, `killed_update` | The fields that an update adds, and how they are found if it stores no state |
//! | `private_state` | All that must be stored beside a manifest |

pub mod added_fields;
mod atomic;
pub mod content;
pub mod crd_schema;
mod defaults;
pub mod dependent_defaults;
mod drift;
pub mod dropped;
pub mod edit;
pub mod empty_values;
mod import;
pub mod killed_update;
pub mod openapi;
pub mod other_managers;
mod overwritten;
mod private_state;
mod quantities;
#[cfg(test)]
mod tests;
pub mod view;
pub mod write_only;
pub mod writers;

pub use import::import;
pub use private_state::PrivateState;
