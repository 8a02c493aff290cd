//! Works on many objects at once. Results come in any order.

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::SemaphorePermit;

use super::Session;
use super::room::{MOST_BULK, MOST_WATCHES};

/// Each future is made when its turn comes, since it takes many kilobytes.
pub trait Work<T>: Iterator<Item: Future<Output = T> + Send> + Send {}
impl<T, I: Iterator<Item: Future<Output = T> + Send> + Send> Work<T> for I {}

impl Session<'_> {
    pub fn concurrently<'w, T: Send + 'w>(&self, work: impl Work<T> + 'w) -> BoxFuture<'w, Vec<T>> {
        let client = self.client.clone();
        run(work, move || client.width())
    }

    /// For work that waits for an object to change.
    pub fn watching<'w, T: Send + 'w>(&self, work: impl Work<T> + 'w) -> BoxFuture<'w, Vec<T>> {
        run(work, || MOST_WATCHES)
    }

    /// Waits until a large object can be unpacked. The room is held until the result is dropped.
    pub async fn room_for(&self, bytes: usize) -> Option<SemaphorePermit<'_>> {
        self.room.bulk.acquire_many(bytes.min(MOST_BULK) as u32).await.ok()
    }

    /// Likewise, for a watch in work that seldom needs one.
    pub(super) async fn room_to_watch(&self) -> Option<SemaphorePermit<'_>> {
        self.room.watches.acquire().await.ok()
    }
}

fn run<'w, T: Send + 'w>(mut work: impl Work<T> + 'w, width: impl Fn() -> usize + Send + 'w) -> BoxFuture<'w, Vec<T>> {
    async move {
        let (mut running, mut results) = (FuturesUnordered::new(), Vec::new());
        loop {
            let room = width().saturating_sub(running.len());
            running.extend(work.by_ref().take(room));
            let Some(result) = running.next().await else { return results };
            results.push(result);
        }
    }
    .boxed()
}
