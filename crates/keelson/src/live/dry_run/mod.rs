//! Sends a planned write as a dry run, and decides what the plan says of the answer. It yields diagnostics only.
//!
//! A family passes its real write code to [`Session::dry_run`], so a dry run cannot differ from the apply.

mod access_cache;
mod crd_check;
mod deadline;
mod name_clashes;
mod replacement;
mod request;
mod schema_check;
mod severity;

use cluster::Rejection;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tfplugin::{Call, Result};

use self::access_cache::Access;
pub(super) use self::access_cache::AccessCache;
pub(super) use self::request::ActiveDryRun;
pub use self::request::{DryRun, DryRunSetting, Intent};
pub use self::severity::Refusal;
use super::{Context, ObjectError, Session};
use crate::decision::Phase;

impl<'a> Session<'a> {
    /// `None` if this plan sends no dry runs. Terraform plans again during apply, where the real write comes next.
    pub fn for_dry_run(context: &'a Context, call: &'a Call) -> Option<Session<'a>> {
        Session::open(context, call).ok().filter(Session::sends_dry_runs)
    }

    pub fn sends_dry_runs(&self) -> bool {
        self.access_cache.setting != DryRunSetting::Off && self.phase() != Phase::Apply && !self.call.has_errors()
    }

    /// Runs `write` on a session that stores nothing, and reports what the plan should say of its failure.
    pub async fn dry_run<'s, T, Write: Future<Output = Result<T, ObjectError>>>(
        &'s self,
        dry_run: DryRun,
        write: impl FnOnce(Session<'s>) -> Write,
    ) {
        if let Some(refusal) = self.refusal(dry_run, write).await {
            self.call.report(refusal);
        }
    }

    /// As [`Session::dry_run`], but leaves the reporting to the caller.
    pub async fn refusal<'s, T, Write: Future<Output = Result<T, ObjectError>>>(
        &'s self,
        dry_run: DryRun,
        write: impl FnOnce(Session<'s>) -> Write,
    ) -> Option<Refusal> {
        let (rejection, failure) = self.attempt(&dry_run, write).await?;
        self.severity(&dry_run, rejection, failure).await
    }

    /// `None` if there is nothing against the write. The diagnostic is what the apply would say, if the write was tried.
    async fn attempt<'s, T, Write: Future<Output = Result<T, ObjectError>>>(
        &'s self,
        dry_run: &DryRun,
        write: impl FnOnce(Session<'s>) -> Write,
    ) -> Option<(Rejection, Option<ObjectError>)> {
        if self.access_cache.setting == DryRunSetting::Off {
            return None;
        }
        let active_dry_run = Arc::new(ActiveDryRun { dry_run: dry_run.clone(), has_written: AtomicBool::new(false) });
        let session =
            Session { call: &self.aside, dry_run: true, active_dry_run: Some(active_dry_run.clone()), ..self.clone() };
        // Neither what went wrong earlier nor a slow answer is a reason to delete unchecked.
        if dry_run.intent == Intent::ReplaceNow {
            let written = self.unless_stopped(Box::pin(write(session))).await;
            let failure = written.unwrap_or_else(|interrupted| Err(interrupted.into())).err()?;
            return Some((failure.rejection(), Some(failure)));
        }
        // A dry run carries the values, which must not reach another cluster before the user has approved that.
        if self.context.cluster_lookup().may_be_another.load(Ordering::Relaxed) {
            return None;
        }
        let key = access_cache::key(&dry_run.address);
        // Any other create can only make the server stricter, or bring what is missing.
        if !matches!(dry_run.intent, Intent::Create | Intent::RunHook) || key.group_kind() == ("", "LimitRange") {
            self.context.ledger.rewrites(&key, dry_run.intent != Intent::Patch);
        }

        let gate = self.access_cache.gate(&dry_run.address);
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
        let (rejection, failure) = match self.briefly(Box::pin(write(session))).await {
            None => (Some(Rejection::Unavailable), None),
            Some(Err(failure)) => (Some(failure.rejection()), Some(failure)),
            Some(Ok(_)) => (None, None),
        };
        let has_written = active_dry_run.has_written.load(Ordering::Relaxed);
        let mut access = match first {
            Some(access) => access,
            None => gate.lock().await,
        };
        match rejection {
            Some(Rejection::Forbidden) => *access = Access::Denied,
            Some(Rejection::Unavailable) => *access = Access::Unavailable,
            // Of a kind that has been written, only one version is missing.
            Some(Rejection::MissingScope) if *access == Access::Untried => *access = Access::Unavailable,
            Some(Rejection::Unreachable) => self.access_cache.give_up(),
            _ if has_written && *access == Access::Untried => *access = Access::Open,
            _ => {}
        }
        Some((rejection?, failure))
    }
}
