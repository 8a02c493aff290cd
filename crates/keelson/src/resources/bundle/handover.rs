//! Passes objects from the destroy step of a replacement to its create, which Terraform tells nothing of each other.

use std::sync::{Mutex, PoisonError};

use super::documents::Documents;
use super::inventory::{Inventory, InventoryEntry};

/// What the destroy steps of replacements have left in this process. It says more than the mark, namely what was last
/// applied; the mark is for a create that runs only in a later apply.
#[derive(Default)]
pub struct Handover(Mutex<Vec<InventoryEntry>>);

impl Handover {
    pub fn leave(&self, inventory: Inventory) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend(inventory.into_values());
    }

    pub fn claim(&self, documents: &Documents) -> Inventory {
        let mut left = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let wanted = left.extract_if(.., |entry| entry.among(documents).is_some());
        wanted.map(|entry| (entry.document.key.clone(), entry)).collect()
    }
}
