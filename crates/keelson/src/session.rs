//! One call's dealings with the cluster.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use cluster::{Client, ObjectRef};
use tfplugin::{Call, Diagnostic, Result};

use crate::Json;
use crate::context::Context;
use crate::messages::failed;
use crate::secrets::Secrets;

pub struct Session<'a> {
    pub call: &'a Call,
    pub client: Client,
    secrets: Mutex<Secrets>,
}

impl<'a> Session<'a> {
    pub fn open(context: &Context, call: &'a Call) -> Result<Session<'a>> {
        Ok(Session { call, client: context.client(call)?, secrets: Mutex::default() })
    }

    /// Notes values that [`Session::close`] must hide.
    pub fn hide(&self, note: impl FnOnce(&mut Secrets)) {
        note(&mut self.secrets.lock().unwrap_or_else(PoisonError::into_inner));
    }

    /// Takes secret values out of all that the call has to say. Every session that writes must end here.
    pub fn close<T>(&self, result: Result<T>) -> Result<T> {
        let secrets = self.secrets.lock().unwrap_or_else(PoisonError::into_inner);
        self.call.take_diagnostics().into_iter().for_each(|diagnostic| self.call.report(secrets.redact(diagnostic)));
        result.map_err(|diagnostic| secrets.redact(diagnostic))
    }

    /// Gives up `work` when the user interrupts. Not for writes, whose outcome must reach state.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            done = work => Ok(done),
            () = self.call.stopped() => Err(Diagnostic::error("Interrupted")),
        }
    }

    /// `None` only if the API server says that there is no such object.
    pub async fn get(&self, object: &ObjectRef) -> Result<Option<Json>> {
        self.unless_stopped(self.client.get(object)).await?.map_err(|error| failed("read", object, &error))
    }
}

/// Paces a write that is redone because another writer came first.
#[derive(Default)]
pub struct Conflicts(u64);

impl Conflicts {
    const MOST: u64 = 30;

    pub fn may_retry(&self) -> bool {
        self.0 < Conflicts::MOST
    }

    pub async fn pause(&mut self) {
        self.0 += 1;
        tokio::time::sleep(Duration::from_millis(fastrand::u64(..10 * self.0))).await;
    }
}
