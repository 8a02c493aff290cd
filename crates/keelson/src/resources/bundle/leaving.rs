//! What a plan says of the objects that leave a bundle. It warns of lost data only where an apply would delete it.

use tfplugin::{Call, Diagnostic, Result};

use super::documents::Documents;
use super::holders::Holders;
use super::inventory::{Held, Inventory};
use super::remove::tenant;
use super::{listed, warning_about};
use crate::catalog::lifecycle;
use crate::live::{By, Context, Session};

/// Whether an object that left the YAML stays in the cluster, because it would take along one that did not.
pub fn is_still_needed(held: &Held, documents: &Documents) -> bool {
    documents.keys().any(|key| held.contains(key))
}

/// Whether the documents put an object that holds data into another namespace, which is to replace it.
pub fn moves_data(inventory: &Inventory, documents: &Documents) -> bool {
    let leaving = inventory.values().filter(|held| held.subject().loss().is_some() && held.among(documents).is_none());
    leaving.into_iter().any(|held| documents.keys().any(|key| held.document.key.is_same_object(key, true)))
}

pub struct Leaving<'a> {
    pub context: &'a Context,
    pub call: &'a Call,
    /// `None` while the cluster is not known.
    pub session: Option<&'a Session<'a>>,
    /// The bundle's.
    pub id: &'a str,
    pub inventory: &'a Inventory,
}

impl Leaving<'_> {
    pub async fn prune(&self, documents: &Documents) {
        let leaving = self.inventory.values().filter(|held| held.among(documents).is_none());
        let (released, doomed): (Vec<&Held>, Vec<&Held>) = leaving.partition(|held| is_still_needed(held, documents));
        if !released.is_empty() {
            self.call.report(Diagnostic::warning("Objects leave the bundle but stay in the cluster").detail(format!(
                "{}\n\nThey are no longer in yaml, but deleting them would delete objects that still are.",
                listed(released.iter().map(|held| &held.document.address))
            )));
        }
        let advice = "They are no longer in the bundle. To keep one, put it back into yaml.";
        self.delete(doomed, "This plan deletes objects that hold data", advice).await
    }

    pub async fn destroy(&self) {
        let advice = "To keep the objects, take the bundle out of state with a removed block or `state rm`.";
        self.delete(self.inventory.values().collect(), "Destroying the bundle deletes objects that hold data", advice)
            .await
    }

    /// An apply cannot tell what the first plan knew, since Terraform plans again and passes on only that. So a plan that
    /// cannot see the objects warns of each that would go if they lacked it, unless that second plan would refuse.
    pub fn unknown(&self) {
        let is_at_risk = |held: &&Held| {
            let provenance = &held.memory.provenance;
            !provenance.is_kept() && provenance.namesake.is_none() && !held.holders.without(self.id).is_held()
        };
        self.warn(
            self.inventory.values().filter(is_at_risk).filter(|_| !self.context.protects_data()).collect(),
            "This plan may delete objects that hold data",
            "The bundle's yaml is not known until apply, which deletes any of these that it then lacks. To see what will \
             happen, first apply what it depends on, with -target. With protect_data = true, such an apply fails instead.",
        );
    }

    async fn delete(&self, leaving: Vec<&Held>, summary: &str, advice: &str) {
        let mut deleted = Vec::new();
        for held in leaving {
            match self.is_deleted(held).await {
                Ok(true) => deleted.push(held),
                Ok(false) => {}
                Err(refusal) => self.call.report(refusal),
            }
        }
        self.warn(deleted, summary, advice);
    }

    async fn is_deleted(&self, held: &Held) -> Result<bool> {
        let (ledger, key) = (&self.context.ledger, held.key());
        let mut held = held.clone();
        // Another bundle may have adopted it earlier in this very apply.
        let is_stale =
            !ledger.has_refreshed() && (lifecycle::may_hold_data(key.group_kind()) || ledger.is_listed(&key));
        if let Some(session) = self.session.filter(|_| is_stale)
            && let Ok(found) = session.find(&held.document.address).await
        {
            let Some(found) = found else { return Ok(false) };
            held.see(&found.live);
        }
        let leaves = ledger.leaves(&key, self.id);
        if leaves.iter().fold(held.holders.clone(), |holders, id| Holders::without(&holders, id)).is_held() {
            return Ok(false);
        }
        let provenance = &held.memory.provenance;
        if let Some(session) = self.session.filter(|_| !provenance.is_kept() && provenance.namesake.is_none())
            && let Ok(Some(why)) = tenant(session, &held, self.id, self.inventory).await
        {
            self.call.report(
                Diagnostic::warning(format!("{} will not be deleted", key.describe())).detail(format!("{why}.")),
            );
            return Ok(false);
        }
        self.context
            .plan_deletion(&held.subject(), By::Bundle)?
            .into_iter()
            .for_each(|warning| self.call.report(warning));
        let is_deleted = !provenance.is_kept() && provenance.namesake.is_none();
        if is_deleted && held.subject().loss().is_some() {
            ledger.deletes_data(&key, held.document.manifest.outline())?;
        }
        Ok(is_deleted)
    }

    fn warn(&self, deleted: Vec<&Held>, summary: &str, advice: &str) {
        let line = |held: &Held| Some(format!("{}, with {}", held.document.address, held.subject().loss()?));
        let at_stake = deleted.iter().filter(|held| held.subject().loss().is_some()).map(|held| &held.document.address);
        if let Some(warning) = warning_about(summary, at_stake) {
            let lines = listed(deleted.into_iter().filter_map(line));
            self.call.report(warning.detail(format!("{lines}\n\n{advice}")));
        }
    }
}
