//! Waits for a bundle's objects, and keeps track of those that did not become ready.

use super::documents::{Documents, Location};
use super::inventory::{Inventory, InventoryEntry, NOT_READY};
use crate::Json;
use crate::catalog::readiness::{self, Verdict};
use crate::live::apply::Written;
use crate::live::{Session, Wait};
use crate::object::key::Key;
use crate::timeouts::Deadline;

/// Each wait goes on from the reply to its write, so it sees a Job finish that has gone by now. Failures go to the call.
pub async fn until_ready(
    session: &Session<'_>,
    written: Vec<(Key, Written)>,
    rule: fn(&Json) -> Verdict,
    deadline: Deadline,
    inventory: &mut Inventory,
) {
    let wait = |(key, Written { object, live, baseline, .. })| async move {
        let wait = Wait { session, object: &object, deadline };
        let outcome = wait.until_ready(&mut Some(live), &baseline, rule).await;
        (key, baseline, outcome)
    };
    for (key, baseline, outcome) in session.watching(written.into_iter().map(wait)).await {
        if let (Err(mut failure), Some(entry)) = (outcome, inventory.get_mut(&key)) {
            if key.group_kind() == ("batch", "Job") {
                failure.detail += "\n\nA Job that has failed runs again only if you delete it or change its template.";
            }
            entry.fields.insert(NOT_READY.to_owned(), "did not become ready".to_owned());
            // A failed create must stay incomplete, or its replacement would delete the objects that work.
            entry.private_state.unready = (deadline.operation == "update").then_some(baseline);
            session.call.report(entry.document.blame(failure));
        }
    }
}

/// Forgets a failed wait if the object has become ready after all.
pub fn review(entry: &mut InventoryEntry, live: &Json) {
    let baseline = entry.private_state.unready.clone().unwrap_or_default();
    if entry.fields.contains_key(NOT_READY) && baseline.judge(live, readiness::any_kind) == Verdict::Ready {
        entry.fields.remove(NOT_READY);
        entry.private_state.unready = None;
    }
}

/// Whether an update has left a wait unfinished.
pub fn are_unfinished(inventory: &Inventory) -> bool {
    inventory.values().any(|entry| entry.private_state.unready.is_some())
}

/// Whether that update has nothing left to write, wait for or prune.
pub fn is_all_done(inventory: &Inventory, documents: &Documents) -> bool {
    let is_done =
        |entry: &InventoryEntry| entry.document.location != Location::Earlier && !entry.fields.contains_key(NOT_READY);
    inventory.len() == documents.len() && inventory.values().all(is_done)
}
