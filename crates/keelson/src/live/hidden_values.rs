//! `show_values`: whether free text is printed, and the one warning that says how to see it.

use std::sync::atomic::Ordering;

use tfplugin::{Call, Diagnostic, Value};

use super::{ArgumentNames, Context};
use crate::decision::Phase;

/// The argument of the provider, and of a manifest, a bundle or a chart.
pub const SHOW_VALUES: &str = "show_values";

impl Context {
    pub(crate) fn set_show_values(&self, are_shown: bool) {
        self.shows_values.store(are_shown, Ordering::Relaxed);
    }

    /// The resource's own argument wins over the provider's.
    pub fn shows_values(&self, resource: &Value) -> bool {
        let own = resource.get(SHOW_VALUES).as_bool();
        own.unwrap_or_else(|| self.shows_values.load(Ordering::Relaxed))
    }

    /// Call this if the plan of a resource hides text that `show_values` would print.
    pub fn warn_of_hidden_values(&self, call: &Call) {
        if self.phase(call) != Phase::Apply && !self.has_warned_of_hidden_values.swap(true, Ordering::Relaxed) {
            let elsewhere = if ArgumentNames::of(call).are_in_provider_block { "" } else { " or on the resource" };
            call.report(Diagnostic::warning("This plan hides text that may be secret").detail(format!(
                "A provider cannot see which values are marked sensitive. If your inputs hold no secret, set \
                 show_values = true in the provider block{elsewhere}, and plan again.",
            )));
        }
    }
}
