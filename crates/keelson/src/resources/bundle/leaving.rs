//! What a plan says of the objects that leave a bundle. It warns of lost data only where an apply would delete it.

use tfplugin::{Diagnostic, Result};

use super::documents::Documents;
use super::inventory::{Inventory, InventoryEntry};
use super::owners::BundleOwners;
use super::remove::tenant;
use super::{listed, warning_about};
use crate::catalog::lifecycle;
use crate::decision::Phase;
use crate::live::{By, Decided, Dependents, Planner, Session};
use crate::object::key::Key;

/// Whether an object that left the YAML stays in the cluster, because it would take along one that did not.
pub fn is_still_needed(entry: &InventoryEntry, documents: &Documents) -> bool {
    documents.keys().any(|key| entry.contains(key))
}

pub struct Leaving<'a> {
    pub planner: Planner<'a>,
    /// `None` while the cluster is not known.
    pub session: Option<&'a Session<'a>>,
    /// The bundle's.
    pub id: &'a str,
    pub inventory: &'a Inventory,
}

#[derive(Default)]
pub struct Deletions {
    /// An object that holds or owns data leaves, so the apply must not run unless its first plan knew that.
    pub must_be_foreseen: bool,
    /// The data that each object owns, by that object's key.
    pub dependents: Vec<(Key, Vec<String>)>,
}

impl Leaving<'_> {
    pub async fn prune(&self, documents: &Documents) -> Deletions {
        let leaving = self.inventory.values().filter(|entry| entry.among(documents).is_none());
        let (released, to_delete): (Vec<&InventoryEntry>, Vec<&InventoryEntry>) =
            leaving.partition(|entry| is_still_needed(entry, documents));
        if !released.is_empty() {
            self.planner.call.report(Diagnostic::warning("Objects leave the bundle but stay in the cluster").detail(
                format!(
                    "{}\n\nThey are no longer in yaml, but deleting them would delete objects that still are.",
                    listed(released.iter().map(|entry| &entry.document.address))
                ),
            ));
        }
        let advice =
            self.planner.with_unforeseen("They are no longer in the bundle. To keep one, put it back into yaml.");
        self.delete(to_delete, "This plan deletes objects that hold data", &advice).await
    }

    pub async fn destroy(&self) -> Deletions {
        let advice = "To keep the objects, take the bundle out of state with a removed block or `state rm`.";
        self.delete(self.inventory.values().collect(), "Destroying the bundle deletes objects that hold data", advice)
            .await
    }

    async fn delete(&self, leaving: Vec<&InventoryEntry>, summary: &str, advice: &str) -> Deletions {
        let (mut deletions, mut losses) = (Deletions::default(), Vec::new());
        for entry in leaving {
            // Whether another bundle still has it depends on the order of their plans, so that must not count here.
            deletions.must_be_foreseen |=
                entry.subject().loss().is_some() && !entry.private_state.ownership_record.is_kept();
            match self.decide(entry).await {
                Ok(Some(Decided { loss: Some(loss), dependents, .. })) => {
                    losses.push((&entry.document.address, loss));
                    deletions.must_be_foreseen = true;
                    deletions.dependents.push((entry.document.key.clone(), dependents));
                }
                Ok(_) => {}
                Err(refusal) => self.planner.call.report(refusal),
            }
        }
        if let Some(warning) = warning_about(summary, losses.iter().map(|(address, _)| *address)) {
            let lines = listed(losses.iter().map(|(address, loss)| format!("{address}, with {loss}")));
            self.planner.call.report(warning.detail(format!("{lines}\n\n{advice}")));
        }
        deletions
    }

    /// `None` if the object has gone, or stays for another resource.
    async fn decide(&self, entry: &InventoryEntry) -> Result<Option<Decided>> {
        let (Planner { context, call, .. }, key) = (self.planner, entry.key());
        let mut entry = entry.clone();
        // Another bundle may have adopted it earlier in this very apply.
        let is_stale = context.phase(call) != Phase::Plan
            && (lifecycle::may_hold_data(key.group_kind()) || context.is_configured(&key));
        if let Some(session) = self.session.filter(|_| is_stale)
            && let Ok(found) = session.find(&entry.document.address).await
        {
            let Some(found) = found else { return Ok(None) };
            entry.see(&found.live);
        }
        let leaving = context.note_leaving(&key, self.id);
        if leaving.iter().fold(entry.owners.clone(), |owners, id| BundleOwners::without(&owners, id)).is_held() {
            return Ok(None);
        }
        let dependents = match self.session {
            Some(session) => session.planned_dependents(&entry.subject()).await,
            None => Dependents::default(),
        };
        if let Some(why) = tenant(context, &dependents, self.id, self.inventory) {
            call.report(
                Diagnostic::warning(format!("{} will not be deleted", key.describe())).detail(format!("{why}.")),
            );
            return Ok(None);
        }
        self.planner.deletion(&entry.subject(), &dependents, By::Bundle).map(Some)
    }
}
