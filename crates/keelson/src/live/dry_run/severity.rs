//! Whether a failed dry run is reported, and how gravely.

use cluster::Rejection;
use std::sync::atomic::Ordering;

use tfplugin::{Diagnostic, Severity};

use super::access_cache::{key, namespace};
use super::request::{DryRun, DryRunSetting, Intent};
use crate::catalog::lifecycle::{self, CRD, NAMESPACE};
use crate::decision::Phase;
use crate::live::{ObjectError, Session};
use crate::object::Address;

/// A failed dry run that is to be reported.
#[derive(Clone)]
pub struct Refusal {
    pub rejection: Rejection,
    /// What the apply would say.
    pub failure: ObjectError,
    pub severity: Severity,
    /// The closing paragraph, on what follows from it.
    pub note: &'static str,
}

impl From<Refusal> for Diagnostic {
    fn from(refusal: Refusal) -> Diagnostic {
        let request = refusal.failure.request();
        let summary = request.map(|request| format!("The cluster would refuse to {}", request.attempt));
        let message = Diagnostic::from(refusal.failure.note(&format!("A dry run found this. {}", refusal.note)));
        Diagnostic { severity: refusal.severity, summary: summary.unwrap_or(message.summary), ..message }
    }
}

impl Session<'_> {
    /// `failure` is what the apply would say.
    pub(super) async fn severity(
        &self,
        dry_run: &DryRun,
        rejection: Rejection,
        failure: Option<ObjectError>,
    ) -> Option<Refusal> {
        let DryRun { address, intent, stand_ins } = dry_run;
        let (is_invalid, is_now) = (rejection.is_invalid(), *intent == Intent::ReplaceNow);
        let counts = match &rejection {
            // This is the plan that Terraform makes again, and it may have seen another resource's write half done.
            _ if !is_now && self.phase() == Phase::Apply => false,
            Rejection::Forbidden | Rejection::Escalation if !is_now => {
                self.warn_of_rights(dry_run);
                false
            }
            Rejection::Undecided => false,
            Rejection::Invalid(fields) => !stand_ins.may_explain(fields),
            Rejection::Policy => stand_ins.is_empty(),
            Rejection::Exhausted => !intent.destroys(),
            // The resource that has it either gives the name up, or is told of the clash.
            Rejection::NameTaken if self.context.ledger.is_stored(&key(address)) => false,
            Rejection::NameTaken => match intent {
                Intent::Replace(old) => !is_same_name(dry_run, old),
                other => !other.destroys(),
            },
            other => is_now || !other.is_no_judgement(),
        };
        let failure = failure.filter(|_| counts)?;
        match intent {
            Intent::ReplaceNow => {}
            // The second plan says it, since it has the new object as it will be sent.
            Intent::Replace(_) if is_invalid => return None,
            // As when a webhook allows a host name only once.
            Intent::Replace(old) if !is_same_name(dry_run, old) && names(&failure, old) => return None,
            // The name changes, so the first plan has said it.
            Intent::CreateReplacement if !is_invalid && self.predecessor(dry_run).await.is_none() => return None,
            Intent::Patch if self.context.ledger.is_rewritten_by_owner(&key(address)) => return None,
            _ if self.is_judged_by_old_rules(address, &rejection).await => return None,
            _ => {}
        }

        let (severity, note) = match self.access_cache.setting {
            _ if is_now || is_invalid && intent.destroys() => {
                (Severity::Error, "What was to be replaced has not been deleted.")
            }
            DryRunSetting::Error => (Severity::Error, "It fails the plan because dry_run is \"error\"."),
            // Terraform plans the update first even under `-replace`, and does not tell the provider.
            _ if *intent == Intent::Update => (
                Severity::Warning,
                "The update will fail, unless something earlier in the apply puts this right. If you have asked for \
                 -replace, there is no update and this does not apply.",
            ),
            _ => (Severity::Warning, "The apply will fail here, unless something earlier in it puts this right."),
        };
        Some(Refusal { rejection, failure, severity, note })
    }

    /// Whether this plan also changes an object that the refusal may rest on.
    async fn is_judged_by_old_rules(&self, address: &Address, rejection: &Rejection) -> bool {
        let (ledger, namespace) = (&self.context.ledger, namespace(address));
        if rejection.is_invalid() && lifecycle::is_custom(address.group()) {
            let resource = self.briefly(self.served(&address.api_version, &address.kind)).await;
            let name = resource.and_then(Result::ok).flatten().map(|it| format!("{}.{}", it.plural, address.group()));
            return ledger.is_any_rewritten(|key| key.group_kind() == CRD && Some(&key.name) == name.as_ref());
        }
        ledger.is_any_rewritten(|key| match (rejection, key.group_kind()) {
            (Rejection::Admission | Rejection::PodSecurity, NAMESPACE) => Some(key.name.as_str()) == namespace,
            (Rejection::Admission | Rejection::Exhausted, ("", "LimitRange" | "ResourceQuota")) => {
                key.namespace.as_deref() == namespace && key.kind != address.kind
            }
            (Rejection::Admission, ("storage.k8s.io", "StorageClass")) => address.kind == lifecycle::PVC.1,
            (Rejection::Policy, (group, _)) => group == lifecycle::ADMISSION,
            _ => false,
        })
    }

    /// The one warning that the account lacks rights.
    fn warn_of_rights(&self, DryRun { address, intent, .. }: &DryRun) {
        let is_shown = self.access_cache.setting == DryRunSetting::Error && *intent != Intent::CreateReplacement;
        if is_shown && !self.access_cache.has_warned_of_rights.swap(true, Ordering::Relaxed) {
            let place = namespace(address).map(|name| format!(" in the namespace {name:?}")).unwrap_or_default();
            self.call
                .report(Diagnostic::warning("Part of this plan was not checked, for lack of rights").detail(format!(
                "A dry run needs the same rights as the write, and these credentials lack them for the kind {}{place}. \
                 Nor was any other change checked that they may not make.",
                address.kind
            )));
        }
    }
}

fn is_same_name(DryRun { address, .. }: &DryRun, old: &Address) -> bool {
    key(old) == key(address)
}

fn names(failure: &ObjectError, old: &Address) -> bool {
    failure.request().is_some_and(|request| request.error.names(old.namespace_or_default(), &old.name))
}
