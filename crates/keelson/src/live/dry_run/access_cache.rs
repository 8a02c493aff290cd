//! What one process has learned of where its dry runs get an answer, so that it asks in vain only once.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::request::DryRunSetting;
use crate::catalog::lifecycle;
use crate::object::Address;
use crate::object::key::Key;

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
pub struct AccessCache {
    pub setting: DryRunSetting,
    /// By group, kind and namespace.
    gates: Mutex<HashMap<[String; 3], Gate>>,
    pub(super) has_given_up: AtomicBool,
    pub(super) has_failed: AtomicBool,
    pub(super) has_warned_of_rights: AtomicBool,
}

impl AccessCache {
    pub fn new(setting: DryRunSetting) -> AccessCache {
        AccessCache { setting, ..AccessCache::default() }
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
