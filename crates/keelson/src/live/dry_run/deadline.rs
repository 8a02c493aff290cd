//! How long a plan waits for a request that it can do without.

use std::pin::pin;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::timeout;

use crate::decision::Phase;
use crate::live::{Failure, Session};

/// A cluster that answers no request at all for this long counts as dead.
const SILENT_SECONDS: u32 = 5;

/// For one object, while the cluster answers about others.
const MOST_SECONDS: u32 = 20;

impl Session<'_> {
    /// For a request that a plan waits for in full, but that only one plan waits for in vain.
    pub async fn while_reachable<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Option<Result<T, Failure>> {
        if self.access_cache.has_failed.load(Ordering::Relaxed) && self.phase() != Phase::Apply {
            return None;
        }
        let result = work.await;
        self.access_cache.has_failed.store(result.is_err() && self.client.answers() == 0, Ordering::Relaxed);
        Some(result)
    }

    /// For requests that a plan can do without. `None` if they take long, or the cluster has been found dead.
    pub async fn briefly<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let (shared, mut work, mut silence) = (&self.access_cache, pin!(work), 0);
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
