//! Sends a planned write as a dry run, and decides what the plan says of the answer. It yields diagnostics only.
//!
//! A family passes its real write code to [`Session::rehearse`], so a rehearsal cannot differ from the apply.

mod answer;
mod reach;
mod successor;
mod verdict;

use std::sync::{Arc, Mutex, PoisonError};

use cluster::Error;
use tfplugin::{Call, Diagnostic, Instance, Result};

use self::answer::Answer;
use self::reach::Access;
pub(super) use self::reach::Rehearsals;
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
    /// The last look before that delete, when nothing is left that could put a refusal right.
    RemakeNow,
}

impl Intent {
    /// For a resource that owns one object. `replaced` is that object, if the plan requires a replacement.
    pub fn of(prior: &Instance, replaced: Option<Address>) -> Intent {
        match replaced {
            Some(predecessor) => Intent::Replace(predecessor),
            None if !prior.value.is_null() => Intent::Update,
            None if prior.private.is_empty() => Intent::Create,
            None => Intent::Succeed,
        }
    }

    fn destroys(&self) -> bool {
        !matches!(self, Intent::Create | Intent::Update | Intent::Patch)
    }
}

/// The write that is rehearsed.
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
        let is_wanted = context.rehearsals().setting != DryRun::Off && !call.is_during_apply() && !call.has_errors();
        is_wanted.then(|| Session::open(context, call).ok()).flatten()
    }

    /// Runs `write` on a session that stores nothing, and reports what the plan should say of its failure.
    pub async fn rehearse<'s, T, Write: Future<Output = Result<T>>>(
        &'s self,
        rehearsal: Rehearsal,
        write: impl FnOnce(Session<'s>) -> Write,
    ) {
        if let Some(refusal) = self.refusal(rehearsal, write).await {
            self.call.report(refusal);
        }
    }

    /// As [`Session::rehearse`], but leaves the reporting to the caller.
    pub async fn refusal<'s, T, Write: Future<Output = Result<T>>>(
        &'s self,
        rehearsal: Rehearsal,
        write: impl FnOnce(Session<'s>) -> Write,
    ) -> Option<Diagnostic> {
        if self.rehearsals.setting == DryRun::Off {
            return None;
        }
        // What went wrong earlier is no reason to delete unchecked.
        let shared = if rehearsal.intent == Intent::RemakeNow { Arc::default() } else { self.rehearsals.clone() };
        let gate = shared.gate(&rehearsal.address);
        let access = gate.lock().await;
        // The first of its kind and namespace goes alone, so that a lack of rights costs one request.
        let first = match *access {
            Access::Untried => Some(access),
            Access::Open => {
                drop(access);
                None
            }
            Access::Denied => return self.unchecked(&rehearsal),
            Access::Unavailable => return None,
        };

        let trial = Arc::new(Trial { rehearsal, heard: Mutex::default() });
        let session = Session { call: &self.aside, dry_run: true, trial: Some(trial.clone()), ..self.clone() };
        let failure = self.briefly_by(&shared, Box::pin(write(session))).await.map(Result::err);
        let Heard { has_written, failure: answer } =
            std::mem::take(&mut *trial.heard.lock().unwrap_or_else(PoisonError::into_inner));
        let answer = if failure.is_some() { answer } else { Some(Answer::Unavailable) };

        let mut access = match first {
            Some(access) => access,
            None => gate.lock().await,
        };
        match answer {
            Some(Answer::Denied) => *access = Access::Denied,
            Some(Answer::Unavailable) => *access = Access::Unavailable,
            Some(Answer::Unreachable) => shared.give_up(),
            _ if has_written && *access == Access::Untried => *access = Access::Open,
            _ => {}
        }
        drop(access);
        self.verdict(&trial.rehearsal, answer.unwrap_or(Answer::Refused), failure.flatten()).await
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

    /// Something that the write needs is missing, and the same apply may bring it.
    pub(super) fn heard_not_yet(&self) {
        self.hear(|heard| heard.failure = Some(Answer::NotYet));
    }
}
