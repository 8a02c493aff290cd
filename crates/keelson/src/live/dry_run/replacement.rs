//! The dry run of a create while the object that it replaces is still there.

use cluster::Rejection;
use cluster::{Error, ObjectRef, WriteOptions};

use super::request::{DryRun, Intent};
use crate::Json;
use crate::catalog::allocations;
use crate::live::Session;

impl Session<'_> {
    /// `None` unless this session is the dry run of a replacement or a hook.
    ///
    /// It is a POST, which the server validates before it finds the name taken. An apply stops at the conflict.
    pub(in crate::live) async fn create_replacement(
        &self,
        object: &ObjectRef,
        body: &Json,
        options: &WriteOptions,
    ) -> Option<Result<Json, Error>> {
        let dry_run = &self.active_dry_run.as_ref()?.dry_run;
        if !dry_run.intent.destroys() && dry_run.intent != Intent::RunHook {
            return None;
        }
        let reply = self.client.create(&object.collection(), body, options).await;
        if !reply.as_ref().is_err_and(|error| error.rejection() == Rejection::Allocated) {
            return Some(reply);
        }
        let predecessor = self.predecessor(dry_run).await;
        // Just before the delete there is no other predecessor to come, so someone else has the port.
        if predecessor.is_none() && dry_run.intent == Intent::ReplaceNow {
            return Some(reply);
        }
        // The server allocates before it validates, so this refusal may hide another.
        let body = allocations::without(body.clone(), predecessor.as_ref());
        Some(self.client.create(&object.collection(), &body, options).await)
    }

    pub(super) async fn predecessor(&self, dry_run: &DryRun) -> Option<Json> {
        let address = if let Intent::Replace(old) = &dry_run.intent { old } else { &dry_run.address };
        Some(self.briefly(self.find(address)).await?.ok()??.live)
    }
}
