//! Sends a patch, and with it the earlier values of the fields that it has given up.

use std::time::Duration;

use tfplugin::{Diagnostic, Severity};

use super::private_state::{Attempt, PatchPrivate};
use super::{fields, hand_back, shared_fields};
use crate::Json;
use crate::arguments::target::{Target, conflict};
use crate::live::{Edit, Failure};
use crate::object::keyed_path::KeyedPath;
use crate::object::secret;
use crate::ownership::PATCH_MANAGER;

/// A renamed patch is created and destroyed at the same time, so the other patch may be about to go.
const CONFLICT_POLLS: usize = 8;
const CONFLICT_PAUSE: Duration = Duration::from_millis(300);

#[derive(Clone, Copy)]
pub struct Write<'a> {
    pub target: &'a Target<'a>,
    pub private_state: &'a PatchPrivate,
    /// Null for a destroy.
    pub patch: &'a Json,
    pub force: bool,
    /// Whether the fields that are given up keep their values.
    pub keep: bool,
}

/// The last write, whatever became of it. It tells what was overwritten.
pub struct Sent {
    onto: Json,
    pub attempt: Attempt,
}

pub struct Outcome {
    pub result: Result<Json, Failure>,
    pub sent: Option<Sent>,
    /// It was refused only because other patches have set its fields.
    is_contested: bool,
}

impl Write<'_> {
    pub async fn run(self) -> Outcome {
        let session = self.target.session;
        let mut outcome = self.send(&[]).await;
        for _ in 0..CONFLICT_POLLS {
            if !outcome.is_contested
                || session.dry_run
                || session.unless_stopped(tokio::time::sleep(CONFLICT_PAUSE)).await.is_err()
            {
                break;
            }
            outcome = self.send(&[]).await;
        }
        if let Outcome { result: Err(Failure::Request(reason)), sent: Some(sent), .. } = &outcome
            && reason.status().is_some()
            && reason.rejection().is_by_validation()
            && let Some(stuck) = self.irreversible(&sent.attempt).await
        {
            let reason = reason.to_string();
            outcome = self.send(&stuck).await;
            if outcome.result.is_ok() {
                let why = format!("The cluster does not let them go back. {reason}");
                self.warn_of_fields(stuck.iter().map(KeyedPath::to_string).collect(), &why);
            }
        }
        if let Outcome { result: Ok(reply), sent: Some(Sent { attempt, .. }), .. } = &outcome {
            let why = format!(
                "Another kubernetes_patch sets them too, and restores them when it goes. The annotation {} has the \
                 record of that.",
                shared_fields::ANNOTATION
            );
            self.warn_of_fields(attempt.shared.clone(), &why);
            self.hand_back(reply, attempt).await;
        }
        outcome
    }

    /// Makes the object follow the patch. The `stuck` paths are not restored.
    async fn send(self, stuck: &[KeyedPath]) -> Outcome {
        let Write { target, patch, .. } = self;
        let (mut private_state, mut sent, mut is_contested) = (self.private_state.clone(), None, false);
        let decide = |live: &Json| {
            // A write whose reply was lost is sent again and meets a conflict. What it overwrote is gone from the object.
            if let Some(Sent { onto, attempt }) = sent.take()
                && fields::of(patch).iter().any(|field| field.is_met_by(live) && !field.is_met_by(&onto))
            {
                private_state = attempt.private_state;
            }
            let attempt = private_state.attempt(patch, live, &|path| self.keep || stuck.contains(path));
            if secret::is_secret(live) {
                target.session.hide(|hidden| {
                    hidden.add_written(live, patch);
                    attempt.private_state.earlier_values().for_each(|value| hidden.add(value));
                });
            }
            let other_patches =
                attempt.contested.iter().map(|path| format!("{path}: conflict with another kubernetes_patch"));
            let conflicts: Vec<String> = attempt.conflicts.iter().cloned().chain(other_patches).collect();
            if !self.force && !conflicts.is_empty() {
                is_contested = attempt.conflicts.is_empty();
                return Err(conflict(&target.object, &conflicts));
            }
            let write = Edit::Become(attempt.desired.clone());
            sent = Some(Sent { onto: live.clone(), attempt });
            Ok(write)
        };
        let result = target.edit(None, PATCH_MANAGER, decide).await;
        Outcome { result, sent, is_contested }
    }

    /// The paths without whose restoring the server accepts the write, as dry runs show. `None` if it never does.
    async fn irreversible(self, refused: &Attempt) -> Option<Vec<KeyedPath>> {
        let session = &self.target.session.without_storing();
        let dry_run = Write { target: &Target { session, object: self.target.object.clone() }, ..self };
        let all: Vec<KeyedPath> = refused.restored.iter().map(|earlier| earlier.path.clone()).collect();
        if all.is_empty() || dry_run.send(&all).await.result.is_err() {
            return None;
        }
        // First singly, since the others may be valid only together, as a request and its limit are.
        for path in &all {
            let stuck = vec![path.clone()];
            if all.len() == 1 || dry_run.send(&stuck).await.result.is_ok() {
                return Some(stuck);
            }
        }
        let mut stuck = all;
        loop {
            let count = stuck.len();
            for path in stuck.clone() {
                let fewer: Vec<KeyedPath> = stuck.iter().filter(|other| **other != path).cloned().collect();
                if dry_run.send(&fewer).await.result.is_ok() {
                    stuck = fewer;
                }
            }
            if stuck.len() == count {
                return Some(stuck);
            }
        }
    }

    fn warn_of_fields(self, lines: Vec<String>, why: &str) {
        if !lines.is_empty() {
            let warning = Diagnostic::warning(format!("Fields of {} were not restored", self.target.object));
            let detail = format!("These keep their present values:\n\n  {}\n\n{why}", lines.join("\n  "));
            self.target.session.call.report(warning.detail(detail));
        }
    }

    /// The values are settled by now, so a failure here is only a warning.
    async fn hand_back(self, live: &Json, attempt: &Attempt) {
        let target = self.target;
        let decide = |live: &Json| Ok(Edit::Become(hand_back::hand_back(live, &attempt.restored)));
        match target.edit(Some(live.clone()), PATCH_MANAGER, decide).await {
            Ok(_) | Err(Failure::Absent) => {}
            Err(failure) => {
                let mut warning = Diagnostic { severity: Severity::Warning, ..target.explain(failure, "patch").into() };
                warning.detail +=
                    &format!("\n\nThe values are right, but the manager {PATCH_MANAGER:?} still owns them.");
                target.session.call.report(warning);
            }
        }
    }

    /// Whether a write that failed may have happened. A refusal can be that of a repeat, after a reply was lost.
    pub async fn is_in_doubt(self, failure: &Failure, sent: &Sent) -> bool {
        match failure {
            Failure::Absent => false,
            Failure::Explained(_) => true,
            Failure::Request(error) if error.is_transient() => true,
            Failure::Request(_) if self.target.session.dry_run => false,
            Failure::Request(_) => match self.target.get().await {
                Ok(Some(live)) => fields::of(self.patch).iter().any(|field| {
                    let now = field.path.get(&live);
                    field.value.is_some() && field.is_met_by(&live) && now != field.path.get(&sent.onto)
                }),
                Ok(None) => false,
                Err(_) => true,
            },
        }
    }
}
