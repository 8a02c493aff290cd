//! What a client remembers of discovery.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;

use crate::ApiResource;
use crate::cached::Cached;
use crate::openapi::Unparsed;

#[derive(Default)]
pub(crate) struct DiscoveryCache {
    pub(super) resources: ByGroupVersion<Arc<[ApiResource]>>,
    pub(super) schemas: ByGroupVersion<Option<Unparsed>>,
    pub(super) first_schemas: ByGroupVersion<Option<Unparsed>>,
    /// It has failed through all its retries, so asking again for a newer schema would only repeat them.
    pub(super) is_openapi_down: AtomicBool,
    pub(super) version: Cached<Value>,
}

#[derive(Default)]
pub(super) struct ByGroupVersion<T>(Mutex<HashMap<String, Arc<Cached<T>>>>);

impl<T> ByGroupVersion<T> {
    pub(super) fn entry(&self, api_version: &str) -> Arc<Cached<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(api_version.to_owned()).or_default().clone()
    }

    pub(super) fn forget(&self, api_version: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(api_version);
    }
}
