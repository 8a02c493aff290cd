//! What advice calls the arguments that a stand-in has under another name, or in another place.

use std::sync::{Arc, OnceLock};

use tfplugin::Call;

#[derive(Clone, Copy)]
pub struct ArgumentNames {
    /// What to set in order to take over an object that exists.
    pub adopt: &'static str,
    /// What to set in order to take a field from another manager.
    pub force_conflicts: &'static str,
    /// The argument that has the object.
    pub manifest: &'static str,
    /// How to remove a field that an object had before it was imported or taken over.
    pub removal: &'static str,
    /// `ignore_fields` and `show_values` are the provider's, since the resource's schema is not ours.
    pub are_in_provider_block: bool,
}

impl ArgumentNames {
    /// Those of Keelson's own resources.
    pub const OWN: ArgumentNames = ArgumentNames {
        adopt: "adopt = true",
        force_conflicts: "force_conflicts = true in a field_manager block",
        manifest: "manifest",
        removal: "set it to null",
        are_in_provider_block: false,
    };

    pub fn of(call: &Call) -> ArgumentNames {
        ArgumentNames::given(call).get().copied().unwrap_or(ArgumentNames::OWN)
    }

    /// For all that the call says from now on.
    pub fn give(self, call: &Call) {
        ArgumentNames::given(call).get_or_init(|| self);
    }

    fn given(call: &Call) -> Arc<OnceLock<ArgumentNames>> {
        call.extension(Arc::default)
    }
}
