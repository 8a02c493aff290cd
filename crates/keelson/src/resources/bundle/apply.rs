//! Brings the cluster from a bundle's inventory to its documents. The inventory stays true whatever fails.

use std::sync::Arc;

use futures_util::FutureExt;
use tfplugin::{Diagnostic, Result};

use super::documents::{Document, Documents};
use super::handover::{self, VACANT};
use super::inventory::{Held, Inventory, NOT_READY};
use super::remove::Removal;
use super::{concurrently, listed, plan};
use crate::Json;
use crate::catalog::lifecycle::{self, Stage};
use crate::catalog::readiness::{self, Verdict};
use crate::live::apply::{Desired, Objects, Written};
use crate::live::{Evidence, Found, Wait};
use crate::manifest::Memory;
use crate::timeouts::{Deadline, now};

#[derive(Clone, Copy)]
pub struct Apply<'a> {
    pub objects: Objects<'a>,
    pub documents: &'a Documents,
    pub id: &'a str,
    pub adopt: bool,
    pub wait: bool,
    /// Whether to go over the objects that look unchanged too.
    pub thorough: bool,
    pub deadline: Deadline,
    /// How long to wait for a kind to be served.
    pub patience: Deadline,
}

/// What is to be done about one document.
pub struct Task {
    document: Arc<Document>,
    held: Option<Held>,
    found: Option<Found>,
    recreate: bool,
}

impl Apply<'_> {
    /// Looks at each object that is to be written, and refuses what can be refused before anything is.
    pub async fn survey(self, inventory: &mut Inventory) -> Result<Vec<Task>> {
        self.rekey(inventory);
        let is_settled = |document: &Document| {
            let is_same =
                |held: &Held| held.document.manifest == document.manifest && held.fields == *document.fields();
            let held = inventory.get(&document.key).filter(|held| held.memory.unconfirmed_since.is_none());
            !self.thorough && held.is_some_and(is_same)
        };
        let due = self.documents.values().filter(|document| !is_settled(document));
        let looks = due.map(|document| self.look(document, inventory.get(&document.key).cloned())).collect();
        let tasks: Vec<Task> = concurrently(looks).await.into_iter().collect::<Result<_>>()?;

        let taken = listed(tasks.iter().filter_map(|task| self.obstacle(task)));
        if taken.is_empty() {
            return Ok(tasks);
        }
        Err(Diagnostic::error("Objects of the bundle already exist").detail(format!(
            "Nothing was written. These are not in this resource's state, so someone else may own them:\n\n{taken}\n\n\
             To manage them here, and delete them with the bundle, set adopt = true. A bundle that is replaced under \
             create_before_destroy needs that too, to take over its own objects."
        )))
    }

    /// Files each object under its document's key, so that one whose key alone has changed is not pruned.
    fn rekey(self, inventory: &mut Inventory) {
        let moved = |held: &Held| held.among(self.documents).map(|document| document.key.clone());
        let strays = inventory.iter().filter(|(key, _)| !self.documents.contains_key(key));
        let moves: Vec<_> = strays.filter_map(|(old, held)| Some((old.clone(), moved(held)?))).collect();
        for (old, new) in moves {
            if let Some(mut held) = inventory.remove(&old) {
                held.document = Arc::new(Document::new(new.clone(), held.document.manifest.clone(), String::new()));
                inventory.entry(new).or_insert(held);
            }
        }
    }

    async fn look(self, document: &Arc<Document>, mut held: Option<Held>) -> Result<Task> {
        let blame = |failure| document.blame(failure);
        if let Some(doubted) = held.as_mut().filter(|held| held.memory.unconfirmed_since.is_some()) {
            let sent = self.objects.read(&document.address, &doubted.document.manifest, &mut doubted.memory).await;
            if sent.map_err(blame)?.is_none() {
                held = None;
            }
        }
        let found = self.objects.session.find(&document.address).await.map_err(blame)?;
        let mut recreate = false;
        if let Some(Found { live, .. }) = &found {
            self.objects.hide(live, &Memory::default());
            if let Some(held) = &held
                && let Some(paths) = plan::immutable_changes(held, document, Some(live))
            {
                plan::check_recreation(held, document, &paths)?;
                recreate = true;
            }
        }
        Ok(Task { document: document.clone(), held, found, recreate })
    }

    fn obstacle(self, Task { document, held, found, .. }: &Task) -> Option<String> {
        let Found { object, live } = found.as_ref().filter(|_| held.is_none())?;
        match live["metadata"]["deletionTimestamp"].is_string() {
            true => Some(format!("{object}, {}: it is being deleted, so apply again once it has gone", document.place)),
            false if self.adopt || handover::mark_of(live) == Some(VACANT) => None,
            false => Some(format!("{object}, {}", document.place)),
        }
    }

    /// Writes, waits and prunes. Failures go to the call.
    pub async fn run(self, mut tasks: Vec<Task>, inventory: &mut Inventory) {
        let call = self.objects.session.call;
        let touched: Vec<Arc<Document>> = tasks.iter().map(|task| task.document.clone()).collect();
        for stage in Stage::ALL {
            // Nothing works without the foundations, and webhooks for a half-made bundle could block its repair.
            if call.has_errors() && matches!(stage, Stage::Prerequisites | Stage::Webhooks) {
                return;
            }
            let due = tasks.extract_if(.., |task| Stage::of(task.document.key.group_kind()) == stage);
            for (document, held) in concurrently(due.map(|task| self.perform(task)).collect()).await {
                inventory.remove(&document.key);
                inventory.extend(held.map(|held| (document.key.clone(), held)));
            }
        }
        if self.wait && !call.has_errors() {
            let waits = touched.iter().map(|document| async move { (document, self.until_ready(document).await) });
            for (document, outcome) in concurrently(waits.collect()).await {
                if let (Err(failure), Some(held)) = (outcome, inventory.get_mut(&document.key)) {
                    held.fields.insert(NOT_READY.to_owned(), "did not become ready".to_owned());
                    call.report(document.blame(failure));
                }
            }
        }
        // What left the YAML may be all that works until its successor does.
        if !call.has_errors() {
            self.prune(inventory).await;
        }
    }

    /// Returns what the inventory must now say of the document.
    async fn perform(self, mut task: Task) -> (Arc<Document>, Option<Held>) {
        let call = self.objects.session.call;
        if call.stopped().now_or_never().is_some() {
            call.report(Diagnostic::error("Interrupted").detail("The objects that were made are in state."));
        } else if let Err(failure) = self.write(&mut task).await {
            call.report(task.document.blame(failure));
        }
        (task.document, task.held)
    }

    /// Keeps `task.held` true at each step.
    async fn write(self, Task { document, held, found, recreate }: &mut Task) -> Result<()> {
        let objects = self.objects;
        if let Some(found) = found.take_if(|_| *recreate) {
            objects.session.delete(&found, Evidence::Name, self.deadline).await?;
            *held = None;
        }
        let desired = Desired { manifest: &document.manifest, write_only: None, patience: self.patience };
        let mut expires_from = held.as_ref().and_then(|held| held.expires_from);
        let mut written: Written = match (found.as_ref(), held.as_mut()) {
            (None, Some(job)) if job.may_have_expired() && job.document.manifest == document.manifest => {
                job.fields = document.fields().clone();
                return Ok(());
            }
            (None, _) => {
                *held = None;
                expires_from = lifecycle::time_to_live(&document.manifest).map(|seconds| now().saturating_add(seconds));
                objects.create(desired).await?
            }
            (Some(found), Some(held)) => {
                if handover::mark_of(&found.live) == Some(VACANT) {
                    handover::set_mark(objects, found, None).await?;
                }
                if lifecycle::time_to_live(&document.manifest) != lifecycle::time_to_live(&held.document.manifest) {
                    expires_from = None;
                }
                objects.update(&document.address, &held.document.manifest, desired, &held.memory).await?
            }
            (Some(found), None) => {
                let memory = Memory::imported();
                let written = objects.update(&document.address, &document.manifest, desired, &memory).await?;
                // Only now, so that an object which we could not write stays with its owner.
                let is_vacant = handover::mark_of(&found.live) == Some(VACANT);
                handover::set_mark(objects, found, (!is_vacant).then_some(self.id)).await?;
                written
            }
        };
        *held = Some(Held { expires_from, ..Held::new(document, written.memory.clone()) });
        if written.memory.unconfirmed_since.is_some() {
            return Ok(());
        }
        objects.until_established(&mut written, self.deadline).await
    }

    async fn until_ready(self, document: &Document) -> Result<()> {
        let session = self.objects.session;
        let object = &document.address.object(session.resolve(&document.address, None).await?);
        let judge = |live: Option<&Json>| match live {
            Some(live) => readiness::any_kind(live),
            None if lifecycle::time_to_live(&document.manifest).is_some() => Verdict::Ready,
            None => Verdict::Failed("it was deleted".into()),
        };
        Wait { session, object, deadline: self.deadline }.until(&mut None, "did not become ready", judge).await
    }

    async fn prune(self, inventory: &mut Inventory) {
        let leaving = inventory.extract_if(.., |key, _| !self.documents.contains_key(key));
        let mut doomed = leaving.filter(|(_, held)| !plan::is_still_needed(held, self.documents)).collect();
        let removal = Removal { objects: self.objects, id: self.id, deadline: self.deadline };
        if let Err(failure) = removal.all(&mut doomed).await {
            self.objects.session.call.report(failure);
        }
        inventory.append(&mut doomed);
    }
}
