//! Watches an object until a rule is satisfied, the deadline passes or the user interrupts.

mod explain;

use cluster::ObjectRef;
use tfplugin::{Diagnostic, Result};

use super::Session;
use super::messages::failed;
use crate::Json;
use crate::catalog::readiness::Verdict;
use crate::timeouts::Deadline;

pub struct Wait<'a> {
    pub session: &'a Session<'a>,
    pub object: &'a ObjectRef,
    pub deadline: Deadline,
}

impl Wait<'_> {
    /// Waits for `judge`, which gets `None` while the object is absent. `seen` holds the object as the caller last saw
    /// it, if at all, and afterwards as we last saw it, whatever the result. `failure` completes the error's summary,
    /// as in "did not become ready".
    pub async fn until(
        &self,
        seen: &mut Option<Json>,
        failure: &str,
        mut judge: impl FnMut(Option<&Json>) -> Verdict + Send,
    ) -> Result<()> {
        let Wait { session, object, deadline } = self;
        let error = |detail: String| Diagnostic::error(format!("{object} {failure}")).detail(detail);
        let mut watch = session.client.watch(object, seen.clone());
        let mut last_seen = "the API server did not answer".to_owned();
        let (cause, advice) = loop {
            let current = tokio::select! {
                biased;
                current = watch.next() => current.map_err(|error| failed("watch", object, &error))?,
                () = session.call.stopped() => return Err(error(format!("The wait was interrupted. Last seen: {last_seen}."))),
                () = tokio::time::sleep_until(deadline.at) => break (format!("Timed out. Last seen: {last_seen}."), Some(deadline.advice())),
            };
            let verdict = judge(current.as_ref());
            *seen = current.or(seen.take());
            match verdict {
                Verdict::Ready => return Ok(()),
                Verdict::Waiting(why) => last_seen = why,
                Verdict::Failed(why) => break (format!("It failed: {}.", why.trim_end_matches('.')), None),
            }
        };
        let clues = match seen {
            Some(live) => explain::clues(session, object, live).await,
            None => Vec::new(),
        };
        let paragraphs = [cause].into_iter().chain((!clues.is_empty()).then(|| clues.join("\n"))).chain(advice);
        Err(error(paragraphs.collect::<Vec<_>>().join("\n\n")))
    }

    /// Waits for an object that exists to satisfy `rule`.
    pub async fn until_ready(&self, seen: &mut Option<Json>, rule: impl Fn(&Json) -> Verdict + Sync) -> Result<()> {
        let judge = |live: Option<&Json>| live.map_or_else(|| Verdict::Failed("it was deleted".into()), &rule);
        self.until(seen, "did not become ready", judge).await
    }

    pub(super) async fn until_gone(&self) -> Result<()> {
        // A namesake that is not being deleted was made after ours went.
        let judge = |live: Option<&Json>| match live.filter(|live| !live["metadata"]["deletionTimestamp"].is_null()) {
            Some(live) => Verdict::Waiting(explain::what_holds(live)),
            None => Verdict::Ready,
        };
        self.until(&mut None, "has not finished deleting", judge).await
    }
}
