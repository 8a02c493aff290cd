//! Objects of any kind, given as JSON, for manifests and bundles alike. Pure.
//!
//! | | |
//! |---|---|
//! | `content` | The part of a manifest that is stored, and the manifest that an import gives |
//! | `defaults` | What an import leaves out because the cluster would fill it in again |
//! | `blanks`, `derived` | What nulls and empty values mean; defaults that an edit outdates |
//! | `view` | What the configured fields are now |
//! | `ceded` | Which of them a controller has changed, and keeps |
//! | `edit` | What an update removes and sets, whom that offends, and whether it takes a replacement |
//! | `memory` | All that must be stored beside a manifest |

pub mod blanks;
pub mod ceded;
pub mod content;
mod defaults;
pub mod derived;
pub mod edit;
mod memory;
pub mod openapi;
pub mod view;
pub mod write_only;

pub use memory::Memory;
