//! Deletes a bundle's objects: those that left the YAML, all of them, or those that a replacement can spare.

use tfplugin::{Diagnostic, Result};

use super::documents::Document;
use super::handover::{self, VACANT};
use super::inventory::{Held, Inventory, Successor};
use super::key::Key;
use super::{concurrently, listed};
use crate::catalog::lifecycle::{self, Stage};
use crate::live::apply::Objects;
use crate::live::{Evidence, Found};
use crate::timeouts::Deadline;

#[derive(Clone, Copy)]
pub struct Removal<'a> {
    pub objects: Objects<'a>,
    /// The bundle's.
    pub id: &'a str,
    pub deadline: Deadline,
}

enum Outcome {
    Done(Key),
    /// By another bundle.
    Adopted(Key),
}

impl Removal<'_> {
    /// Takes out of `doomed` what has gone. After a failure, the stages that others depend on are left alone.
    pub async fn all(self, doomed: &mut Inventory) -> Result<()> {
        let mut adopted = Vec::new();
        for stage in Stage::ALL.into_iter().rev() {
            let due = doomed.iter().filter(|(key, _)| Stage::of(key.group_kind()) == stage);
            let deletions = due.map(|(_, held)| self.one(held, &adopted)).collect();
            let mut failures = Vec::new();
            for outcome in concurrently(deletions).await {
                match outcome {
                    Ok(Outcome::Done(key)) => drop(doomed.remove(&key)),
                    Ok(Outcome::Adopted(key)) => adopted.extend(doomed.remove_entry(&key).map(|(key, _)| key)),
                    Err(failure) => failures.push(failure),
                }
            }
            if let Some(last) = failures.pop() {
                failures.into_iter().for_each(|failure| self.objects.session.call.report(failure));
                return Err(last);
            }
        }
        Ok(())
    }

    /// `adopted` are objects that must outlive this one.
    async fn one(self, held: &Held, adopted: &[Key]) -> Result<Outcome> {
        let Document { key, address, .. } = &*held.document;
        match self.find(held).await? {
            None => {}
            Some(found) if handover::has_passed_on(&found.live, self.id) => return Ok(Outcome::Adopted(key.clone())),
            Some(_) if adopted.iter().any(|other| held.contains(other)) => {
                let warning = Diagnostic::warning(format!("{address} was not deleted"))
                    .detail("It holds objects of another bundle, so it stays in the cluster, unmanaged.");
                self.objects.session.call.report(warning);
            }
            Some(found) => self.objects.session.delete(&found, Evidence::Name, self.deadline).await?,
        }
        Ok(Outcome::Done(key.clone()))
    }

    async fn find(self, Held { document, memory, .. }: &Held) -> Result<Option<Found>> {
        self.objects.read(&document.address, &document.manifest, &mut memory.clone()).await
    }

    /// The destroy step of a replacement. Returns what the create is to reclaim.
    ///
    /// Terraform shows no warning from the plan of a replacement, so nothing that holds data is deleted here.
    pub async fn make_way(self, inventory: Inventory, complete: bool, successor: &Successor) -> Result<Inventory> {
        let keys: Option<Vec<Key>> =
            successor.keys.as_ref().map(|keys| keys.iter().filter_map(|key| Key::parse(key)).collect());
        let is_wanted = |held: &Held| keys.as_ref().is_none_or(|keys| keys.iter().any(|key| held.is(key)));
        let (kept, mut doomed): (Inventory, Inventory) = inventory
            .into_iter()
            .partition(|(_, held)| lifecycle::loss(&held.document.manifest).is_some() || !complete && is_wanted(held));
        self.all(&mut doomed).await?;

        let surprises = kept.values().filter(|held| complete || keys.is_none() || !is_wanted(held));
        let surprises = listed(surprises.map(|held| &held.document.address));
        if !surprises.is_empty() {
            self.objects.session.call.report(
                Diagnostic::warning("Replacing the bundle did not delete everything").detail(format!(
                    "These objects hold data, or were made by an apply that did not finish:\n\n{surprises}\n\nThe new \
                     bundle takes over those that its yaml has. Any others stay in the cluster, unmanaged."
                )),
            );
        }
        let vacated = kept.into_iter().filter(|(_, held)| is_wanted(held)).map(|entry| self.vacate(entry)).collect();
        concurrently(vacated).await.into_iter().filter_map(Result::transpose).collect()
    }

    async fn vacate(self, (key, held): (Key, Held)) -> Result<Option<(Key, Held)>> {
        let Some(found) = self.find(&held).await? else { return Ok(held.may_have_expired().then_some((key, held))) };
        if handover::has_passed_on(&found.live, self.id) {
            return Ok(None);
        }
        // A broken webhook may refuse this, and the create that follows may be what repairs it.
        if let Err(failure) = handover::set_mark(self.objects, &found, Some(VACANT)).await {
            let detail = format!("{}\n\nIf this apply ends early, the next needs adopt = true.", failure.detail);
            self.objects.session.call.report(Diagnostic::warning(failure.summary).detail(detail));
        }
        Ok(Some((key, held)))
    }
}
