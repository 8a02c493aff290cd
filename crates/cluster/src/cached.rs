//! A value that is fetched once for all callers.

use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use crate::Error;

pub(crate) struct Cached<T>(Mutex<Option<(Instant, Result<T, Error>)>>);

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Cached(Mutex::new(None))
    }
}

impl<T: Clone> Cached<T> {
    /// Returns the stored value if `is_usable` accepts it and its age, and fetches a new one if not.
    ///
    /// Callers that waited for a fetch share its failure, so they do not each sit through a timeout. Later ones retry.
    pub async fn get(
        &self,
        is_usable: impl FnOnce(&T, Duration) -> bool,
        fetch: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let asked = Instant::now();
        let mut slot = self.0.lock().await;
        match &*slot {
            Some((fetched, Ok(value))) if is_usable(value, fetched.elapsed()) => return Ok(value.clone()),
            Some((fetched, Err(error))) if *fetched > asked => return Err(error.clone()),
            _ => {}
        }
        let result = fetch.await;
        *slot = Some((Instant::now(), result.clone()));
        result
    }
}
