//! What a dry run is of, and whether the provider sends any.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::object::Address;
use crate::schema::stand_ins::StandIns;

/// The provider's `dry_run`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum DryRunSetting {
    Off,
    #[default]
    Warn,
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    Create,
    /// Creates a hook, once what its last run has left is deleted.
    RunHook,
    Update,
    /// Edits a part of someone else's object.
    Patch,
    /// The first plan of a replacement. It knows the predecessor, but `ignore_changes` still hides part of the new
    /// object.
    Replace(Address),
    /// The second plan of a replacement, whose warnings Terraform drops. It knows only a predecessor of the same name.
    CreateReplacement,
    /// The only plan of a replacement that keeps the name: in a bundle, or of a tainted resource.
    ReplaceSameName,
    /// The last look before that delete, when nothing is left that could put a refusal right.
    ReplaceNow,
}

impl Intent {
    pub(super) fn destroys(&self) -> bool {
        !matches!(self, Intent::Create | Intent::RunHook | Intent::Update | Intent::Patch)
    }
}

/// The write that is sent as a dry run.
#[derive(Clone)]
pub struct DryRun {
    pub address: Address,
    pub intent: Intent,
    pub stand_ins: StandIns,
}

/// A dry run under way.
pub struct ActiveDryRun {
    pub dry_run: DryRun,
    pub has_written: AtomicBool,
}

impl ActiveDryRun {
    pub fn note_write(&self) {
        self.has_written.store(true, Ordering::Relaxed);
    }
}
