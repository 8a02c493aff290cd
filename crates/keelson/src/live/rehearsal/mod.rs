//! Sends a planned write as a dry run, and decides what the plan says of the answer. It yields diagnostics only.
//!
//! A family passes its real write code to [`Session::rehearse`], so a rehearsal cannot differ from the apply.

mod answer;
mod claims;
mod misfit;
mod reach;
mod successor;
mod verdict;

use std::sync::{Arc, Mutex, PoisonError};

use cluster::Error;
use tfplugin::{Call, Diagnostic, Result};

pub use self::answer::Answer;
use self::reach::Access;
pub(super) use self::reach::Rehearsals;
pub use self::verdict::Refusal;
use super::{Context, Session};
use crate::object::Address;
use crate::schema::stand_ins::StandIns;

/// The provider's `dry_run`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum DryRun {
    Off,
    #[default]
    Warn,
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    Create,
    Update,
    /// Edits a part of someone else's object.
    Patch,
    /// The first plan of a replacement. It knows the predecessor, but `ignore_changes` still hides part of the successor.
    Replace(Address),
    /// The second plan of a replacement, whose warnings Terraform drops. It knows only a predecessor of the same name.
    Succeed,
    /// The only plan of a replacement that keeps the name: in a bundle, or of a tainted resource.
    Remake,
    /// The last look before that delete, when nothing is left that could put a refusal right.
    RemakeNow,
}

impl Intent {
    fn destroys(&self) -> bool {
        !matches!(self, Intent::Create | Intent::Update | Intent::Patch)
    }
}

/// The write that is rehearsed.
#[derive(Clone)]
pub struct Rehearsal {
    pub address: Address,
    pub intent: Intent,
    pub stand_ins: StandIns,
}

/// A rehearsal under way. The write code turns failures into prose, so the session keeps them here as they were.
pub(super) struct Trial {
    rehearsal: Rehearsal,
    heard: Mutex<Heard>,
}

#[derive(Default)]
struct Heard {
    has_written: bool,
    failure: Option<Answer>,
}

impl<'a> Session<'a> {
    /// `None` if this plan sends no dry runs. Terraform plans again during apply, where the real write comes next.
    pub fn for_rehearsal(context: &'a Context, call: &'a Call) -> Option<Session<'a>> {
        Session::open(context, call).ok().filter(Session::rehearses)
    }

    pub fn rehearses(&self) -> bool {
        self.rehearsals.setting != DryRun::Off && !self.call.is_during_apply() && !self.call.has_errors()
    }

    /// Runs `write` on a session that stores nothing, and reports what the plan should say of its failure.
    pub async fn rehearse<'s, T, Write: Future<Output = Result<T>>>(
        &'s self,
        rehearsal: Rehearsal,
        write: impl FnOnce(Session<'s>) -> Write,
    ) {
        if let Some(refusal) = self.refusal(rehearsal, write).await {
            self.call.report(refusal.into());
        }
    }

    /// As [`Session::rehearse`], but leaves the reporting to the caller.
    pub async fn refusal<'s, T, Write: Future<Output = Result<T>>>(
        &'s self,
        rehearsal: Rehearsal,
        write: impl FnOnce(Session<'s>) -> Write,
    ) -> Option<Refusal> {
        let (answer, failure) = self.attempt(&rehearsal, write).await?;
        self.verdict(&rehearsal, answer, failure).await
    }

    /// `None` if there is nothing against the write. The diagnostic is what the apply would say, if the write was tried.
    async fn attempt<'s, T, Write: Future<Output = Result<T>>>(
        &'s self,
        rehearsal: &Rehearsal,
        write: impl FnOnce(Session<'s>) -> Write,
    ) -> Option<(Answer, Option<Diagnostic>)> {
        if self.rehearsals.setting == DryRun::Off {
            return None;
        }
        let trial = Arc::new(Trial { rehearsal: rehearsal.clone(), heard: Mutex::default() });
        let heard = || std::mem::take(&mut *trial.heard.lock().unwrap_or_else(PoisonError::into_inner));
        let session = Session { call: &self.aside, dry_run: true, trial: Some(trial.clone()), ..self.clone() };
        // Neither what went wrong earlier nor a slow answer is a reason to delete unchecked.
        if rehearsal.intent == Intent::RemakeNow {
            let failure = self.unless_stopped(Box::pin(write(session))).await.flatten().err()?;
            return Some((heard().failure.unwrap_or(Answer::Refused), Some(failure)));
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
            Access::Denied => return Some((Answer::Denied, None)),
            Access::Unavailable => return Some((Answer::Unavailable, None)),
        };
        let failure = self.briefly(Box::pin(write(session))).await.map(Result::err);
        let Heard { has_written, failure: answer } = heard();
        let answer = if failure.is_some() { answer } else { Some(Answer::Unavailable) };

        let mut access = match first {
            Some(access) => access,
            None => gate.lock().await,
        };
        match answer {
            Some(Answer::Denied) => *access = Access::Denied,
            Some(Answer::Unavailable) => *access = Access::Unavailable,
            // Of a kind that has been written, only one version is missing.
            Some(Answer::Nowhere) if *access == Access::Untried => *access = Access::Unavailable,
            Some(Answer::Unreachable) => self.rehearsals.give_up(),
            _ if has_written && *access == Access::Untried => *access = Access::Open,
            _ => {}
        }
        (failure != Some(None)).then(|| (answer.unwrap_or(Answer::Refused), failure.flatten()))
    }

    fn hear(&self, note: impl FnOnce(&mut Heard)) {
        if let Some(trial) = &self.trial {
            note(&mut trial.heard.lock().unwrap_or_else(PoisonError::into_inner));
        }
    }

    /// Passes the result of a read through a rehearsal's hands.
    pub(super) fn heard_read<T>(&self, result: Result<T, Error>) -> Result<T, Error> {
        result.inspect_err(|error| self.hear(|heard| heard.failure = Some(Answer::of(error))))
    }

    /// Likewise for a write. One that succeeds makes up for the attempts before it.
    pub(super) fn heard_write<T>(&self, result: Result<T, Error>) -> Result<T, Error> {
        self.hear(|heard| *heard = Heard { has_written: true, failure: result.as_ref().err().map(Answer::of) });
        result
    }

    /// For a read that succeeds in finding something missing.
    pub(super) fn heard(&self, answer: Answer) {
        self.hear(|heard| heard.failure = Some(answer));
    }
}
