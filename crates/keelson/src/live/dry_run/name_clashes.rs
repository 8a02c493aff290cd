//! Two resources that would create one object. Each dry run alone would pass, so this goes by the ledger.

use std::sync::atomic::Ordering;

use tfplugin::{Call, Diagnostic, Instance, Severity};

use super::access_cache::key;
use super::request::{DryRunSetting, Intent};
use crate::decision::Phase;
use crate::live::{Claim, Context};
use crate::object::Address;
use crate::object::key::Key;

impl Context {
    /// What the plan of a resource that owns one object amounts to. `planned` is that object if its name is known, and
    /// `replaced` is the one in state if the plan requires a replacement.
    pub fn intent(&self, call: &Call, prior: &Instance, planned: Option<Key>, replaced: Option<Address>) -> Intent {
        let intent = match replaced {
            Some(predecessor) => Intent::Replace(predecessor),
            None if !prior.value.is_null() => Intent::Update,
            None if prior.private.is_empty() => Intent::Create,
            None => Intent::CreateReplacement,
        };
        let Some(planned) = planned else { return intent };
        let has_predecessor = self.ledger.is_unclaimed(&planned);
        let claim = match &intent {
            Intent::Create => Some(Claim::Creates),
            // A replacement is planned twice. With no private state to pass on, its second plan looks like a create.
            _ if prior.value.is_null() || prior.private.is_empty() => None,
            Intent::Replace(old) if !key(old).is_same_object(&planned, false) => Some(Claim::Creates),
            _ => Some(Claim::Keeps),
        };
        self.claim(call, claim.map(|claim| (&planned, claim)));
        if intent == Intent::Create && has_predecessor { Intent::ReplaceSameName } else { intent }
    }

    /// Notes one resource's claims, and reports those that clash with another's.
    pub fn claim<'k>(&self, call: &Call, name_clashes: impl IntoIterator<Item = (&'k Key, Claim)>) {
        let clashes = name_clashes.into_iter().filter(|(key, claim)| !self.ledger.claims(key, *claim));
        let names: Vec<String> = clashes.map(|(key, _)| key.describe()).collect();
        let severity = match self.access_cache().setting {
            _ if self.creates_adopt.load(Ordering::Relaxed) => return,
            _ if names.is_empty() || self.phase(call) == Phase::Apply => return,
            DryRunSetting::Off => return,
            DryRunSetting::Warn => Severity::Warning,
            DryRunSetting::Error => Severity::Error,
        };
        let what = if names.len() == 1 { "object" } else { "objects" };
        let clash = Diagnostic::error(format!("Two resources would create the same {what}")).detail(format!(
            "This resource and another both have:\n\n  {}\n\nThe apply will fail where the name already exists. Remove \
             one of the two, or choose another name. A bundle with adopt = true takes over an object that exists.",
            names.join("\n  ")
        ));
        call.report(Diagnostic { severity, ..clash });
    }
}
