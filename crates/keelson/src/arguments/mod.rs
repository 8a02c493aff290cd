//! The arguments and blocks that several types share, and what they amount to.

pub mod dynamic;
pub mod identity;
pub mod patterns;
pub mod tables;
pub mod target;
pub mod waits;

use tfplugin::schema::{Attribute, Block, NestedBlock};
use tfplugin::{Diagnostic, Type, Value};

use crate::ownership::{DEFAULT_MANAGER, Manager};

/// A member that `helm_release` and `kubectl_manifest` add to the `field_manager` block.
pub const FORCES_EDITS: &str = "forces_edits";
/// A member that `kubectl_manifest` adds to it.
pub const KEEPS_LAST_APPLIED: &str = "keeps_last_applied";

pub fn field_manager_block() -> NestedBlock {
    let block = Block::new([
        Attribute::optional("name", Type::String).describe("The field manager's name; `Terraform` by default."),
        Attribute::optional("force_conflicts", Type::Bool)
            .describe("Whether to take back even the fields that are left to another writer, such as an autoscaler."),
    ]);
    NestedBlock::list("field_manager", block.describe("Who the writes are made as.")).items(0, 1)
}

/// From the `field_manager` block of a state or a configuration.
pub fn manager(state: &Value) -> Manager {
    let block = state.get("field_manager").at(0);
    Manager {
        name: block.get("name").as_text().unwrap_or(DEFAULT_MANAGER).to_owned(),
        force: block.get("force_conflicts").as_bool() == Some(true),
        forces_edits: block.get(FORCES_EDITS).as_bool() == Some(true),
        keeps_last_applied: block.get(KEEPS_LAST_APPLIED).as_bool() == Some(true),
    }
}

pub fn timeouts_block(operations: &[(&'static str, &'static str)]) -> NestedBlock {
    let limits = operations.iter().map(|&(name, text)| Attribute::optional(name, Type::String).describe(text));
    NestedBlock::list("timeouts", Block::new(limits).describe("Limits on waiting, such as `\"90s\"`.")).items(0, 1)
}

pub fn deprecated_resource(old: &str, new: &str) -> Diagnostic {
    // The CLI folds warnings that share a summary.
    Diagnostic::warning("Deprecated type").detail(format!(
        "{old} is deprecated. Use {new}. Rename the resource and add this block, and the object stays as it is:\n\n  \
         moved {{\n    from = {old}.NAME\n    to   = {new}.NAME\n  }}"
    ))
}
