//! Watches an object until a rule is satisfied, the deadline passes or the user interrupts.

mod absence;
mod explain;
mod look;

use std::collections::HashSet;
use std::time::Duration;

use cluster::ObjectRef;
use tfplugin::{Diagnostic, Result};
use tokio::time::Instant;

use self::look::{Lookout, Sight};
use super::Session;
use super::error::failed;
use crate::Json;
use crate::catalog::lifecycle;
use crate::catalog::readiness::{self, Baseline, Verdict};
use crate::timeouts::Deadline;

/// A controller that does not date its status has no reason to write it when all is still well. After this long, we take
/// its silence for that.
const SILENCE: Duration = Duration::from_secs(30);
/// How long after the deadline a wait whose turn has only then come may take for one look.
const LAST_LOOK: Duration = Duration::from_secs(20);

pub struct Wait<'a> {
    pub session: &'a Session<'a>,
    pub object: &'a ObjectRef,
    pub deadline: Deadline,
}

fn told(ending: &str, last_seen: Option<String>) -> String {
    last_seen.map_or(ending.into(), |last_seen| format!("{ending} Last seen: {last_seen}."))
}

impl Wait<'_> {
    /// Waits for `judge`, which gets `None` while the object is absent. `seen` holds the object as the caller last saw
    /// it, if at all, and afterwards as we last saw it, whatever the result. `failure` completes the error's summary,
    /// as in "did not become ready". A CRD that `seen` has without its schemas is followed without them.
    pub async fn until(
        &self,
        seen: &mut Option<Json>,
        failure: &str,
        judge: impl FnMut(Option<&Json>) -> Verdict + Send,
    ) -> Result<()> {
        self.follow(seen.as_ref().is_none_or(lifecycle::has_schemas), seen, failure, judge).await
    }

    async fn follow(
        &self,
        wants_schemas: bool,
        seen: &mut Option<Json>,
        failure: &str,
        mut judge: impl FnMut(Option<&Json>) -> Verdict + Send,
    ) -> Result<()> {
        let Wait { session, object, deadline } = self;
        if session.dry_run {
            return Ok(());
        }
        let error = |detail: String| Diagnostic::error(format!("{object} {failure}")).detail(detail);
        let mut watch = session.client.watch(object, seen.clone());
        let mut last_seen = None::<String>;
        let mut end = if Instant::now() < deadline.at { deadline.at } else { deadline.at + LAST_LOOK };
        let (mut lookout, mut logged, mut current) = (Lookout::new(), HashSet::new(), None::<Json>);
        let mut log = |reason: &str| {
            if logged.insert(reason.to_owned()) {
                session.log(format!("Waiting for {object}: {reason}"));
            }
        };
        let (cause, advice) = loop {
            let look = async {
                match &current {
                    Some(live) => lookout.next(session, object, live).await,
                    None => std::future::pending().await,
                }
            };
            let news = tokio::select! {
                biased;
                next = watch.next() => Ok(next.map_err(|error| failed("watch", object, &error))?),
                () = session.call.stopped() => return Err(error(told("The wait was interrupted.", last_seen))),
                () = tokio::time::sleep_until(end) => {
                    let silence = || "the API server did not answer".into();
                    break (told("Timed out.", Some(last_seen.unwrap_or_else(silence))), Some(deadline.advice()));
                }
                sight = look => Err(sight),
            };
            let verdict = match news {
                Ok(mut next) => {
                    next.iter_mut().filter(|_| !wants_schemas).for_each(lifecycle::remove_schemas);
                    *seen = next.clone().or(seen.take());
                    current = next;
                    self.refine(judge(current.as_ref()), current.is_some(), seen.as_ref(), watch.saw_deletion()).await
                }
                Err(Sight::End(verdict)) => verdict,
                Err(Sight::Troubles(troubles)) => {
                    troubles.iter().for_each(|trouble| log(trouble));
                    judge(current.as_ref())
                }
            };
            if let (Verdict::Waiting(why) | Verdict::Failed(why), Some(live)) = (&verdict, &*seen) {
                explain::note_remarks(session, why, &live["status"], &[live]);
            }
            match verdict {
                Verdict::Ready => return Ok(()),
                Verdict::Waiting(why) => {
                    log(&why);
                    (last_seen, end) = (Some(why), deadline.at);
                }
                Verdict::Failed(why) => break (format!("It failed: {}.", why.trim_end_matches('.')), None),
            }
        };
        let mut clues = match seen {
            Some(live) => explain::clues(session, object, live).await,
            None => Vec::new(),
        };
        if lookout.may_not_list_nodes {
            clues.push("A node that is not ready would be excused, but these credentials may not list nodes.".into());
        }
        let paragraphs = [cause].into_iter().chain((!clues.is_empty()).then(|| clues.join("\n"))).chain(advice);
        Err(error(paragraphs.collect::<Vec<_>>().join("\n\n")))
    }

    /// Adds to a judge's verdict what holds whatever is awaited.
    async fn refine(&self, verdict: Verdict, exists: bool, last: Option<&Json>, saw_deletion: bool) -> Verdict {
        let better = match (&verdict, last) {
            (Verdict::Waiting(_), Some(live)) if exists && live["metadata"]["deletionTimestamp"].is_null() => {
                readiness::failed_for_good(live).map(Verdict::Failed)
            }
            (Verdict::Failed(_), Some(last)) if !exists => {
                absence::verdict(self.session, self.object, last, saw_deletion).await
            }
            _ => None,
        };
        better.unwrap_or(verdict)
    }

    /// Waits for an object that we have written to satisfy `rule`, by a status that is newer than `baseline`.
    pub async fn until_ready(
        &self,
        seen: &mut Option<Json>,
        baseline: &Baseline,
        rule: impl Fn(&Json) -> Verdict + Sync,
    ) -> Result<()> {
        let started = Instant::now();
        let judge = |live: Option<&Json>| match live.map(|live| baseline.judge(live, &rule)) {
            None => Verdict::Failed("it was deleted".into()),
            Some(Verdict::Waiting(why)) if why == readiness::UNCHANGED && started.elapsed() >= SILENCE => {
                let warning = Diagnostic::warning(format!("{} did not confirm the change", self.object));
                self.session.call.report(warning.detail(format!(
                    "Its status has no observedGeneration, and has not changed in {} seconds. It counts as ready, as \
                     it was before.",
                    SILENCE.as_secs()
                )));
                Verdict::Ready
            }
            Some(verdict) => verdict,
        };
        self.until(seen, "did not become ready", judge).await
    }

    pub(super) async fn until_gone(&self) -> Result<()> {
        // Another object of that name that is not being deleted was made after ours went.
        let judge = |live: Option<&Json>| match live.filter(|live| !live["metadata"]["deletionTimestamp"].is_null()) {
            Some(live) => Verdict::Waiting(explain::what_holds(live)),
            None => Verdict::Ready,
        };
        self.follow(false, &mut None, "has not finished deleting", judge).await
    }
}
