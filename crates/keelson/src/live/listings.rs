//! The metadata of whole collections, fetched once several refreshes have asked about one.
//!
//! A list that is slow or refused costs a moment, and causes no error.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cluster::{Client, Error, ListOptions, ObjectRef, Page};
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use crate::Json;
use crate::manifest::content;

/// Closer than this, a list would cost the server more than it saves us.
const FAR: Duration = Duration::from_millis(10);
/// In round trips. After that, refreshes go on without the page until it has come.
const PATIENCE: u32 = 2;
const PAGE_SIZE: u32 = 500;
/// How many reads pay for the first page. Each further one takes twice as many, since few of its objects may be ours.
const FIRST_PRICE: usize = 5;

#[derive(Default)]
pub struct Listings(Mutex<Known>);

#[derive(Default)]
struct Known {
    collections: HashMap<Name, Listing>,
    /// A list has failed, and a refusal stands in someone's audit log. So there are no more.
    has_failed: bool,
}

/// The API version, the plural and the namespace.
type Name = (String, String, Option<String>);

#[derive(Default)]
struct Listing {
    /// By name, as text, which takes a tenth of the memory.
    metadata: HashMap<String, String>,
    misses: usize,
    pages: u32,
    next: Next,
    /// Until when to wait for the latest page, and a channel that closes once it has come.
    arrival: Option<(Instant, watch::Receiver<()>)>,
}

#[derive(Default)]
enum Next {
    #[default]
    First,
    From(String),
    /// A page is under way, or the last has come.
    Nothing,
}

impl Listings {
    /// The object's metadata, as it was at some moment since the provider was configured. `None` says nothing.
    pub async fn metadata(self: &Arc<Self>, client: &Client, object: &ObjectRef) -> Option<Json> {
        let name = (object.resource.api_version.clone(), object.resource.plural.clone(), object.namespace.clone());
        if let Some((deadline, mut arrival)) = self.ask(client, object, &name) {
            _ = timeout_at(deadline, arrival.changed()).await;
        }
        serde_json::from_str(&self.lock().collections.get_mut(&name)?.metadata.remove(&object.name)?).ok()
    }

    /// Counts a miss, and sends for a page if that is due. Gives what is worth waiting for.
    fn ask(
        self: &Arc<Self>,
        client: &Client,
        object: &ObjectRef,
        name: &Name,
    ) -> Option<(Instant, watch::Receiver<()>)> {
        let mut known = self.lock();
        let round_trip = client.round_trip().filter(|round_trip| *round_trip >= FAR && !known.has_failed);
        let listing = known.collections.entry(name.clone()).or_default();
        if listing.metadata.contains_key(&object.name) {
            return None;
        }
        listing.misses += 1;
        if let Some(round_trip) = round_trip
            && let Some(options) = listing.next_page()
        {
            let (listings, name, client) = (self.clone(), name.clone(), client.without_warnings());
            let (collection, (under_way, arrival)) = (object.collection(), watch::channel(()));
            listing.arrival = Some((Instant::now() + round_trip * PATIENCE, arrival));
            tokio::spawn(async move {
                listings.receive(name, client.list(&collection, &options).await);
                drop(under_way);
            });
        }
        listing.arrival.clone()
    }

    fn receive(&self, name: Name, page: Result<Page, Error>) {
        let Ok(Page { items, continue_token, .. }) = page else { return self.lock().has_failed = true };
        let entry = |mut item: Json| {
            content::remove_last_applied(&mut item);
            Some((item["metadata"]["name"].as_str()?.to_owned(), item["metadata"].to_string()))
        };
        let entries: Vec<_> = items.into_iter().filter_map(entry).collect();
        let mut known = self.lock();
        let listing = known.collections.entry(name).or_default();
        listing.metadata.extend(entries);
        listing.next = continue_token.map_or(Next::Nothing, Next::From);
    }

    fn lock(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Listing {
    /// What to ask for, if there is a further page and the misses have paid for it.
    fn next_page(&mut self) -> Option<ListOptions> {
        if self.misses < FIRST_PRICE.saturating_mul(2usize.saturating_pow(self.pages)) {
            return None;
        }
        let continue_token = match std::mem::replace(&mut self.next, Next::Nothing) {
            Next::First => None,
            Next::From(token) => Some(token),
            Next::Nothing => return None,
        };
        (self.misses, self.pages) = (0, self.pages + 1);
        Some(ListOptions { limit: Some(PAGE_SIZE), continue_token, metadata_only: true, ..ListOptions::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_page_takes_twice_the_misses_of_the_one_before() {
        let mut listing = Listing::default();
        let mut asked = Vec::new();
        for read in 1..=100 {
            listing.misses += 1;
            if let Some(options) = listing.next_page() {
                asked.push((read, options.continue_token));
                if asked.len() < 3 {
                    listing.next = Next::From(read.to_string());
                }
            }
        }
        assert_eq!(asked, [(5, None), (15, Some("5".into())), (35, Some("15".into()))]);
    }
}
