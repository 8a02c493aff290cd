//! Whether a failed dry run is reported, and how gravely.

use std::sync::atomic::Ordering;

use tfplugin::{Diagnostic, Severity};

use super::answer::Answer;
use super::reach::namespace;
use super::{DryRun, Intent, Rehearsal};
use crate::live::Session;
use crate::object::Address;

impl Session<'_> {
    /// `failure` is what the apply would say.
    pub(super) async fn verdict(
        &self,
        rehearsal: &Rehearsal,
        answer: Answer,
        failure: Option<Diagnostic>,
    ) -> Option<Diagnostic> {
        let Rehearsal { intent, stand_ins, .. } = rehearsal;
        let is_invalid = matches!(answer, Answer::Invalid(_) | Answer::UnknownField);
        let counts = match &answer {
            Answer::Denied | Answer::Escalation => return self.unchecked(rehearsal),
            Answer::NotYet | Answer::Unavailable | Answer::Unreachable => false,
            Answer::Invalid(fields) => !stand_ins.may_explain(fields),
            Answer::Policy => stand_ins.is_empty(),
            Answer::Exhausted => !intent.destroys(),
            Answer::Taken => match intent {
                Intent::Replace(old) => !is_same_name(rehearsal, old),
                other => !other.destroys(),
            },
            Answer::UnknownField | Answer::Admission | Answer::Allocated | Answer::Refused => true,
        };
        let failure = failure.filter(|_| counts)?;
        match intent {
            // The second plan says it, since it has the successor as it will be sent.
            Intent::Replace(_) if is_invalid => return None,
            // As when a webhook allows a host name only once.
            Intent::Replace(old) if !is_same_name(rehearsal, old) && names(&failure, old) => return None,
            // The name changes, so the first plan has said it.
            Intent::Succeed if !is_invalid && self.predecessor(rehearsal).await.is_none() => return None,
            _ => {}
        }

        let (severity, note) = match self.rehearsals.setting {
            _ if *intent == Intent::RemakeNow || is_invalid && intent.destroys() => {
                (Severity::Error, "The object that this one replaces has not been deleted.")
            }
            DryRun::Error => (Severity::Error, "Nothing was written."),
            _ => (Severity::Warning, "The apply will fail here, unless something earlier in it puts this right."),
        };
        let summary = match failure.summary.strip_prefix("Could not ") {
            Some(attempt) => format!("The cluster would refuse to {attempt}"),
            None => failure.summary,
        };
        let detail = format!("{}\n\nA dry run found this. {note}", failure.detail);
        Some(Diagnostic { severity, summary, detail, path: failure.path })
    }

    /// The one warning that the account lacks rights.
    pub(super) fn unchecked(&self, Rehearsal { address, intent, .. }: &Rehearsal) -> Option<Diagnostic> {
        let is_shown =
            self.rehearsals.setting == DryRun::Error && !matches!(intent, Intent::Succeed | Intent::RemakeNow);
        if is_shown && !self.rehearsals.has_warned_of_rights.swap(true, Ordering::Relaxed) {
            let place = namespace(address).map(|name| format!(" in the namespace {name:?}")).unwrap_or_default();
            self.call
                .report(Diagnostic::warning("Part of this plan was not checked, for lack of rights").detail(format!(
                "A dry run needs the same rights as the write, and these credentials lack them for the kind {}{place}. \
                 Nor was any other change checked that they may not make.",
                address.kind
            )));
        }
        None
    }
}

fn is_same_name(Rehearsal { address, .. }: &Rehearsal, old: &Address) -> bool {
    (old.group(), &old.kind, namespace(old), &old.name)
        == (address.group(), &address.kind, namespace(address), &address.name)
}

fn names(failure: &Diagnostic, old: &Address) -> bool {
    let id = format!("{}/{}", old.namespace_or_default(), old.name);
    let words = failure.detail.split(|letter: char| !letter.is_alphanumeric() && !"-./".contains(letter));
    words.map(|word| word.trim_end_matches('.')).any(|word| word == id)
}
