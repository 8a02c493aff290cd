//! The dry run of a create while the object that it replaces is still there.

use cluster::Rejection;
use cluster::{Error, ObjectRef, WriteOptions};

use super::request::{Intent, Rehearsal};
use crate::Json;
use crate::catalog::allocations;
use crate::live::Session;

impl Session<'_> {
    /// `None` unless this session rehearses a successor.
    ///
    /// It is a POST, which the server validates before it finds the name taken. An apply stops at the conflict.
    pub(in crate::live) async fn create_successor(
        &self,
        object: &ObjectRef,
        body: &Json,
        options: &WriteOptions,
    ) -> Option<Result<Json, Error>> {
        let rehearsal = &self.trial.as_ref().filter(|trial| trial.rehearsal.intent.destroys())?.rehearsal;
        let reply = self.client.create(&object.collection(), body, options).await;
        if !reply.as_ref().is_err_and(|error| error.rejection() == Rejection::Allocated) {
            return Some(reply);
        }
        let predecessor = self.predecessor(rehearsal).await;
        // Just before the delete there is no other predecessor to come, so someone else has the port.
        if predecessor.is_none() && rehearsal.intent == Intent::RemakeNow {
            return Some(reply);
        }
        // The server allocates before it validates, so this refusal may hide another.
        let body = allocations::without(body.clone(), predecessor.as_ref());
        Some(self.client.create(&object.collection(), &body, options).await)
    }

    pub(super) async fn predecessor(&self, rehearsal: &Rehearsal) -> Option<Json> {
        let address = if let Intent::Replace(old) = &rehearsal.intent { old } else { &rehearsal.address };
        Some(self.briefly(self.find(address)).await?.ok()??.live)
    }
}
