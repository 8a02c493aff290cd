//! Finds the Services that leave a bundle while another takes over their node port or cluster IP, as in a rename. They
//! cannot wait for the pruning.

use std::collections::BTreeMap;

use super::documents::Documents;
use super::inventory::{Inventory, InventoryEntry, is_kept};
use crate::Json;
use crate::catalog::allocations::{self, SERVICE};
use crate::live::{Found, Session};
use crate::object::key::Key;

/// The live Services, by their keys in the inventory.
#[derive(Default)]
pub struct InTheWay(pub BTreeMap<Key, Json>);

impl InTheWay {
    /// One that cannot be read, or that the bundle `id` would not delete, is left out. The server then refuses its port.
    pub async fn find(session: &Session<'_>, id: &str, inventory: &Inventory, documents: &Documents) -> InTheWay {
        let manifests = documents.values().map(|document| document.manifest.outline());
        let choosing: Vec<&Json> = manifests.filter(|manifest| allocations::are_chosen(manifest)).collect();
        let mut in_the_way = InTheWay::default();
        if choosing.is_empty() {
            return in_the_way;
        }
        let would_go = |entry: &InventoryEntry| {
            let ownership_record = &entry.private_state.ownership_record;
            let is_own = ownership_record.other_uid.is_none() && !entry.owners.without(id).is_held();
            entry.among(documents).is_none() && is_own && !ownership_record.is_kept()
        };
        for (key, entry) in inventory {
            if key.group_kind() == SERVICE
                && would_go(entry)
                && let Ok(Some(Found { live, .. })) = session.find(&entry.document.address).await
                && !is_kept(&live)
                && choosing.iter().any(|manifest| allocations::clash(manifest, &live))
            {
                in_the_way.0.insert(key.clone(), live);
            }
        }
        in_the_way
    }

    /// The manifest as a dry run can send it while these Services exist. `None` if it needs nothing of theirs.
    pub fn avoided_by(&self, manifest: &Json) -> Option<Json> {
        if !self.0.values().any(|holder| allocations::clash(manifest, holder)) {
            return None;
        }
        Some(self.0.values().fold(manifest.clone(), |manifest, holder| allocations::without(manifest, Some(holder))))
    }
}
