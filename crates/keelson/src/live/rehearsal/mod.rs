//! Sends a planned write as a dry run, and decides what the plan says of the answer. It yields diagnostics only.
//!
//! A family passes its real write code to [`Session::rehearse`], so a rehearsal cannot differ from the apply.

mod claims;
mod deadline;
mod misfit;
mod reach;
mod request;
mod successor;
mod verdict;

use cluster::Rejection;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tfplugin::{Call, Result};

use self::reach::Access;
pub(super) use self::reach::Rehearsals;
pub(super) use self::request::Trial;
pub use self::request::{DryRun, Intent, Rehearsal};
pub use self::verdict::Refusal;
use super::{Context, ObjectError, Session};
use crate::decision::Phase;

impl<'a> Session<'a> {
    /// `None` if this plan sends no dry runs. Terraform plans again during apply, where the real write comes next.
    pub fn for_rehearsal(context: &'a Context, call: &'a Call) -> Option<Session<'a>> {
        Session::open(context, call).ok().filter(Session::rehearses)
    }

    pub fn rehearses(&self) -> bool {
        self.rehearsals.setting != DryRun::Off && self.phase() != Phase::Apply && !self.call.has_errors()
    }

    /// Runs `write` on a session that stores nothing, and reports what the plan should say of its failure.
    pub async fn rehearse<'s, T, Write: Future<Output = Result<T, ObjectError>>>(
        &'s self,
        rehearsal: Rehearsal,
        write: impl FnOnce(Session<'s>) -> Write,
    ) {
        if let Some(refusal) = self.refusal(rehearsal, write).await {
            self.call.report(refusal);
        }
    }

    /// As [`Session::rehearse`], but leaves the reporting to the caller.
    pub async fn refusal<'s, T, Write: Future<Output = Result<T, ObjectError>>>(
        &'s self,
        rehearsal: Rehearsal,
        write: impl FnOnce(Session<'s>) -> Write,
    ) -> Option<Refusal> {
        let (answer, failure) = self.attempt(&rehearsal, write).await?;
        self.verdict(&rehearsal, answer, failure).await
    }

    /// `None` if there is nothing against the write. The diagnostic is what the apply would say, if the write was tried.
    async fn attempt<'s, T, Write: Future<Output = Result<T, ObjectError>>>(
        &'s self,
        rehearsal: &Rehearsal,
        write: impl FnOnce(Session<'s>) -> Write,
    ) -> Option<(Rejection, Option<ObjectError>)> {
        if self.rehearsals.setting == DryRun::Off {
            return None;
        }
        let trial = Arc::new(Trial { rehearsal: rehearsal.clone(), has_written: AtomicBool::new(false) });
        let session = Session { call: &self.aside, dry_run: true, trial: Some(trial.clone()), ..self.clone() };
        // Neither what went wrong earlier nor a slow answer is a reason to delete unchecked.
        if rehearsal.intent == Intent::RemakeNow {
            let written = self.unless_stopped(Box::pin(write(session))).await;
            let failure = written.unwrap_or_else(|interrupted| Err(interrupted.into())).err()?;
            return Some((failure.rejection(), Some(failure)));
        }
        let key = reach::key(&rehearsal.address);
        // Any other create can only make the server stricter, or bring what is missing.
        if rehearsal.intent != Intent::Create || key.group_kind() == ("", "LimitRange") {
            self.context.ledger.rewrites(&key, rehearsal.intent != Intent::Patch);
        }

        let gate = self.rehearsals.gate(&rehearsal.address);
        let access = gate.lock().await;
        // The first of its kind and namespace goes alone, so that a lack of rights costs one request.
        let first = match *access {
            Access::Untried => Some(access),
            Access::Open => {
                drop(access);
                None
            }
            Access::Denied => return Some((Rejection::Forbidden, None)),
            Access::Unavailable => return Some((Rejection::Unavailable, None)),
        };
        let (answer, failure) = match self.briefly(Box::pin(write(session))).await {
            None => (Some(Rejection::Unavailable), None),
            Some(Err(failure)) => (Some(failure.rejection()), Some(failure)),
            Some(Ok(_)) => (None, None),
        };
        let has_written = trial.has_written.load(Ordering::Relaxed);
        let mut access = match first {
            Some(access) => access,
            None => gate.lock().await,
        };
        match answer {
            Some(Rejection::Forbidden) => *access = Access::Denied,
            Some(Rejection::Unavailable) => *access = Access::Unavailable,
            // Of a kind that has been written, only one version is missing.
            Some(Rejection::MissingScope) if *access == Access::Untried => *access = Access::Unavailable,
            Some(Rejection::Unreachable) => self.rehearsals.give_up(),
            _ if has_written && *access == Access::Untried => *access = Access::Open,
            _ => {}
        }
        Some((answer?, failure))
    }
}
