//! What one process has learned of where its dry runs get an answer, so that it asks in vain only once.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::time::timeout;

use super::DryRun;
use crate::catalog::lifecycle;
use crate::decision::Phase;
use crate::live::{Failure, Session};
use crate::object::Address;
use crate::object::key::Key;

/// A cluster that answers no request at all for this long counts as dead.
const SILENT_SECONDS: u32 = 5;
/// For one object, while the cluster answers about others.
const MOST_SECONDS: u32 = 20;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Access {
    #[default]
    Untried,
    Open,
    Denied,
    Unavailable,
}

type Gate = Arc<tokio::sync::Mutex<Access>>;

#[derive(Default)]
pub struct Rehearsals {
    pub setting: DryRun,
    /// By group, kind and namespace.
    gates: Mutex<HashMap<[String; 3], Gate>>,
    has_given_up: AtomicBool,
    has_failed: AtomicBool,
    pub(super) has_warned_of_rights: AtomicBool,
}

impl Rehearsals {
    pub fn new(setting: DryRun) -> Rehearsals {
        Rehearsals { setting, ..Rehearsals::default() }
    }

    pub(super) fn gate(&self, address: &Address) -> Gate {
        let key = [address.group(), &address.kind, namespace(address).unwrap_or_default()].map(str::to_owned);
        self.gates.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone()
    }

    pub(super) fn give_up(&self) {
        self.has_given_up.store(true, Ordering::Relaxed);
    }
}

pub fn namespace(address: &Address) -> Option<&str> {
    (!lifecycle::is_cluster_scoped((address.group(), &address.kind))).then(|| address.namespace_or_default())
}

pub fn key(address: &Address) -> Key {
    Key { namespace: namespace(address).map(str::to_owned), ..Key::of(address) }
}

impl Session<'_> {
    /// For a request that a plan waits for in full, but that only one plan waits for in vain.
    pub async fn while_reachable<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Option<Result<T, Failure>> {
        if self.rehearsals.has_failed.load(Ordering::Relaxed) && self.phase() != Phase::Apply {
            return None;
        }
        let result = work.await;
        self.rehearsals.has_failed.store(result.is_err() && self.client.answers() == 0, Ordering::Relaxed);
        Some(result)
    }

    /// For requests that a plan can do without. `None` if they take long, or the cluster has been found dead.
    pub async fn briefly<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let (shared, mut work, mut silence) = (&self.rehearsals, pin!(work), 0);
        for _ in 0..MOST_SECONDS {
            if shared.has_given_up.load(Ordering::Relaxed) {
                break;
            }
            let answers = self.client.answers();
            if let Ok(done) = self.unless_stopped(timeout(Duration::from_secs(1), &mut work)).await.ok()? {
                return Some(done);
            }
            silence = if self.client.answers() == answers { silence + 1 } else { 0 };
            if silence == SILENT_SECONDS {
                shared.give_up();
            }
        }
        None
    }
}
