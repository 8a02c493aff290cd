//! Answers the reads of a refresh from lists, when the cluster is far away and many objects share a kind and a namespace.
//!
//! A list is only a quicker way to get what a read would give. It never says that an object is absent, and a list that
//! is refused, slow or too large causes no error: the objects are then read one by one.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use cluster::{Client, Error, ListOptions, ObjectRef, TextPage};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::Json;
use crate::catalog::lifecycle::CRD;
use crate::object::{Address, group};

/// Closer than this, a list would cost the server more than it saves us.
const FAR: Duration = Duration::from_millis(10);
/// Fewer objects than this are not worth a list.
const FEWEST_READS: usize = 5;
/// A page that is too large is asked for again with the next size. After the last, the objects are read one by one.
const PAGE_SIZES: [u32; 2] = [500, 100];
const PAGE_TIMEOUT: Duration = Duration::from_secs(5);
const PAGE_MEBIBYTES: usize = 4;
const MOST_PAGES_AT_ONCE: usize = 8;
/// Of all the objects that have been listed and not yet read.
const MOST_BYTES_KEPT: usize = 12 << 20;

pub struct Listings {
    collections: Mutex<HashMap<CollectionName, Arc<Listing>>>,
    bytes_kept: AtomicUsize,
    pages_at_once: Semaphore,
    /// A list was forbidden or timed out. More would only fill an audit log, or cost the same wait again.
    has_given_up: AtomicBool,
}

/// The API version, the kind and the namespace.
type CollectionName = (String, String, Option<String>);

#[derive(Default)]
struct Listing {
    /// The CLI asks for resources a few at a time, so their number shows only in the reads so far.
    reads: AtomicUsize,
    /// A bundle knows all of its reads beforehand.
    expected: AtomicUsize,
    /// Held while a page is fetched, so that other reads wait for that page.
    pages: tokio::sync::Mutex<Pages>,
}

#[derive(Default)]
struct Pages {
    /// By name. Text takes a tenth of the memory of parsed JSON.
    unread: HashMap<String, Box<str>>,
    listed: usize,
    continue_token: Option<String>,
    too_large: usize,
    has_ended: bool,
}

impl Default for Listings {
    fn default() -> Listings {
        Listings {
            collections: Mutex::default(),
            bytes_kept: AtomicUsize::new(0),
            pages_at_once: Semaphore::new(MOST_PAGES_AT_ONCE),
            has_given_up: AtomicBool::new(false),
        }
    }
}

/// The Secrets of others are not ours to see. CRDs are large, and most of a cluster's are someone else's.
fn may_be_listed(object: &ObjectRef) -> bool {
    let kind = (group(&object.resource.api_version), object.resource.kind.as_str());
    let is_whole_object = object.subresource.is_none() && object.resource.namespaced == object.namespace.is_some();
    is_whole_object && kind != ("", "Secret") && kind != CRD
}

impl Listings {
    /// Notes a read that is to come.
    pub fn expect(&self, address: &Address, is_namespaced: bool) {
        let namespace = is_namespaced.then(|| address.namespace_or_default().to_owned());
        let listing = self.listing((address.api_version.clone(), address.kind.clone(), namespace));
        listing.expected.fetch_add(1, Ordering::Relaxed);
    }

    /// The object as it was at some moment since the provider was configured. With `None`, it has to be read.
    pub async fn take(&self, client: &Client, object: &ObjectRef) -> Option<Json> {
        if !may_be_listed(object) {
            return None;
        }
        let resource = &object.resource;
        let listing = self.listing((resource.api_version.clone(), resource.kind.clone(), object.namespace.clone()));
        listing.reads.fetch_add(1, Ordering::Relaxed);
        let mut pages = listing.pages.lock().await;
        loop {
            if let Some(text) = pages.unread.remove(&object.name) {
                self.bytes_kept.fetch_sub(text.len(), Ordering::Relaxed);
                return cluster::json::parse(text.as_bytes());
            }
            let is_far = client.round_trip().is_some_and(|round_trip| round_trip >= FAR);
            let has_room = self.bytes_kept.load(Ordering::Relaxed) + (PAGE_MEBIBYTES << 20) <= MOST_BYTES_KEPT;
            if !is_far || !has_room || self.has_given_up.load(Ordering::Relaxed) {
                return None;
            }
            let wanted = listing.reads.load(Ordering::Relaxed).max(listing.expected.load(Ordering::Relaxed));
            let options = pages.next(wanted)?;
            let _turn = self.pages_at_once.try_acquire().ok()?;
            match timeout(PAGE_TIMEOUT, client.list_as_text(&object.collection(), &options, PAGE_MEBIBYTES)).await {
                Ok(Ok(page)) => self.keep(&mut pages, page),
                Ok(Err(Error::TooLarge { .. })) => pages.too_large += 1,
                Ok(Err(error)) if !error.is_forbidden() => pages.has_ended = true,
                Ok(Err(_)) | Err(_) => self.has_given_up.store(true, Ordering::Relaxed),
            }
        }
    }

    fn listing(&self, name: CollectionName) -> Arc<Listing> {
        self.collections.lock().unwrap_or_else(PoisonError::into_inner).entry(name).or_default().clone()
    }

    fn keep(&self, pages: &mut Pages, page: TextPage) {
        pages.listed += page.items.len();
        // A server that sent empty pages without end would otherwise be asked without end.
        pages.has_ended = page.continue_token.is_none() || page.items.is_empty();
        pages.continue_token = page.continue_token;
        for (name, text) in page.items {
            let add = |kept: usize| Some(kept + text.len()).filter(|kept| *kept <= MOST_BYTES_KEPT);
            if self.bytes_kept.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).is_ok() {
                pages.unread.insert(name, text);
            }
        }
    }
}

impl Pages {
    /// The request for the next page, if that is worth it. It is not once we have listed more than twice as many objects
    /// as we want, since most of them are then someone else's.
    fn next(&self, wanted: usize) -> Option<ListOptions> {
        if self.has_ended || wanted < FEWEST_READS || self.listed > 2 * wanted {
            return None;
        }
        let limit = *PAGE_SIZES.get(self.too_large)?;
        Some(ListOptions { limit: Some(limit), continue_token: self.continue_token.clone(), ..ListOptions::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_fetched_only_while_it_is_worth_it() {
        for (wanted, listed, too_large, has_ended, limit) in [
            (4, 0, 0, false, None),
            (5, 0, 0, false, Some(500)),
            (249, 500, 0, false, None),
            (250, 500, 0, false, Some(500)),
            (2000, 1500, 0, false, Some(500)),
            (2000, 1500, 0, true, None),
            (2000, 0, 1, false, Some(100)),
            (2000, 0, 2, false, None),
        ] {
            let pages = Pages { listed, too_large, has_ended, ..Pages::default() };
            assert_eq!(pages.next(wanted).and_then(|options| options.limit), limit, "{wanted} of {listed}");
        }
    }

    #[test]
    fn all_collections_share_one_limit_on_memory() {
        let (listings, mut collections) = (Listings::default(), [(); 5].map(|()| Pages::default()));
        for pages in &mut collections {
            let items = (0..4).map(|index| (index.to_string(), "x".repeat(1 << 20).into())).collect();
            listings.keep(pages, TextPage { items, continue_token: None });
        }
        assert_eq!(collections.map(|pages| pages.unread.len()), [4, 4, 4, 0, 0]);
    }
}
