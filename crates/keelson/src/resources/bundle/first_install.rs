//! Lets a first install that was killed be repeated.
//!
//! Each object is created with the bundle's id. The first one also says that the install is under way, until the apply
//! returns a state, even a failed one. So an install that finds that annotation knows that no state has the id, and goes
//! on under it. This costs one more request, whatever the number of objects.

use std::collections::BTreeSet;
use std::sync::{Mutex, OnceLock, PoisonError};

use tfplugin::{Diagnostic, Severity};

use super::annotations::{self, INSTALLING, MANAGER};
use super::documents::Documents;
use super::inventory::Inventory;
use super::owners::BundleOwners;
use crate::Json;
use crate::live::Session;
use crate::object::meaning::digest;

/// The ids of the installs that this process has begun, which have thus not been killed.
#[derive(Default)]
pub struct Begun(Mutex<BTreeSet<String>>);

impl Begun {
    /// False if it has been begun already.
    pub fn insert(&self, id: &str) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(id.to_owned())
    }
}

/// What an install and its repetition have in common: a chart's release, or the names of a bundle's objects.
pub fn name(release: &str, documents: &Documents) -> String {
    if release.is_empty() { digest(&documents.keys().map(ToString::to_string).collect()) } else { release.to_owned() }
}

/// The id of the install with this name, if the object says that it has not finished.
pub fn unfinished_id(name: &str, live: &Json) -> Option<String> {
    if annotations::get(live, INSTALLING) != Some(name) {
        return None;
    }
    // Once a second bundle has adopted the object, the install cannot be resumed.
    BundleOwners::of(live).sole().map(str::to_owned)
}

pub struct FirstInstall<'a> {
    pub name: String,
    begun: &'a Begun,
    killed: OnceLock<String>,
}

impl<'a> FirstInstall<'a> {
    pub fn new(name: String, begun: &'a Begun) -> FirstInstall<'a> {
        FirstInstall { name, begun, killed: OnceLock::new() }
    }

    /// True if the object shows for the first time that an earlier attempt was killed.
    pub fn discovers_killed(&self, live: &Json) -> bool {
        let Some(id) = unfinished_id(&self.name, live) else { return false };
        self.begun.insert(&id) && self.killed.set(id).is_ok()
    }

    pub fn killed_id(&self) -> Option<&str> {
        self.killed.get().map(String::as_str)
    }
}

/// The last step of an apply. From here on, state answers for the objects.
pub async fn finish(session: &Session<'_>, id: &str, inventory: &Inventory) {
    for entry in inventory.values().filter(|entry| entry.says_installing && !entry.owners.excludes(id)) {
        if let Err(failure) = session.remove_annotation(&entry.document.address, INSTALLING, MANAGER).await {
            let note = format!(
                "It is still annotated with {INSTALLING}, so another stack could take this install for one that was \
                 killed. The next apply removes the annotation."
            );
            session.call.report(Diagnostic { severity: Severity::Warning, ..failure.note(&note).into() });
        }
    }
}
