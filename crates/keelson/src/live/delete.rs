//! The one place that deletes.

use cluster::{DeleteOptions, Deletion, ObjectRef, Propagation};
use tfplugin::Result;

use super::delete_settings::DeleteSettings;
use super::error::failed;
use super::{Creation, Dependents, Found, Session, Wait, guards};
use crate::Json;
use crate::catalog::readiness::Verdict;
use crate::catalog::{self, lifecycle};
use crate::decision::{Action, Live, Phase, Policy, Reason, Stored, decide};
use crate::live::ObjectError;
use crate::object;
use crate::object::key::Key;
use crate::ownership_record::{OwnershipRecord, has_uid, is_kept_by_helm, is_marked_keep};
use crate::timeouts::Deadline;

/// Why we take an object to be ours, and not one that someone has made under the same name.
pub enum Evidence<'a> {
    Uid(&'a str),
    /// What a create that got no reply sent. Its ownership record says when.
    Unconfirmed(Creation<'a>),
    /// The state is from a provider or a release that stored no uid, and has not been refreshed since.
    Name,
    None,
}

impl<'a> Evidence<'a> {
    /// What a resource's state amounts to. `creation` gives what it would have sent.
    pub fn of(
        uid_in_state: Option<&'a str>,
        ownership_record: &'a OwnershipRecord,
        is_private_withheld: bool,
        creation: impl FnOnce() -> Creation<'a>,
    ) -> Evidence<'a> {
        match ownership_record.own_uid(uid_in_state) {
            Some(uid) => Evidence::Uid(uid),
            None if ownership_record.unconfirmed_since.is_some() => Evidence::Unconfirmed(creation()),
            // Terraform does that when it replaces a tainted resource, as an unconfirmed create is.
            None if is_private_withheld => Evidence::None,
            None => Evidence::Name,
        }
    }
}

pub struct DeleteRequest<'a> {
    pub found: &'a Found,
    pub dependents: &'a Dependents,
    pub evidence: Evidence<'a>,
    /// What the plan went by.
    pub planned: &'a OwnershipRecord,
    pub policy: Policy,
}

#[derive(PartialEq)]
pub enum Deleted {
    Yes,
    /// It stays in the cluster, and a warning has said why.
    Retained,
}

pub enum Deleting {
    Done(Deleted),
    /// The server has taken the request, and [`Session::finish_delete`] waits for the rest.
    Pending(ObjectRef),
}

impl Session<'_> {
    /// Whether the evidence shows that this is the object that the resource made or imported.
    pub async fn is_ours(
        &self,
        found: &Found,
        evidence: &Evidence<'_>,
        planned: &OwnershipRecord,
    ) -> Result<bool, ObjectError> {
        let Found { object, live } = found;
        match evidence {
            Evidence::Uid(uid) => Ok(has_uid(live, uid)),
            Evidence::Unconfirmed(creation) => {
                self.confirm(object, creation, planned).await.map_err(|failure| failure.explain("read", object))
            }
            Evidence::Name => Ok(true),
            Evidence::None => Ok(false),
        }
    }

    pub async fn dependents_of(&self, Found { object, live }: &Found) -> Result<Dependents, ObjectError> {
        self.dependents(&Key::of_object(object), live, object::uid(live)).await
    }

    /// Decides on the object as it is now. `planned` is what the plan went by.
    async fn decide_deletion(&self, request: &DeleteRequest<'_>) -> Result<Action, ObjectError> {
        let DeleteRequest { found, dependents, evidence, planned, policy } = request;
        let (key, object) = (Key::of_object(&found.object), &found.live);
        let own_loss = lifecycle::loss(object);
        let holds_retained = own_loss.and_then(|_| self.context.ledger.retained_in(object));
        let live = Live {
            is_ours: self.is_ours(found, evidence, planned).await?,
            is_kept: is_marked_keep(object) || policy.heeds_helm_keep && is_kept_by_helm(object),
            loss: dependents.loss(&key, own_loss),
            holds_kept: dependents.kept(policy.heeds_helm_keep).or(holds_retained),
            ..Live::default()
        };
        // State without a uid has never been refreshed, so its plan went by the kind.
        let is_own_loss_planned = own_loss.is_none() || planned.uid.is_none() || planned.loss.is_some();
        let stored = Stored {
            is_kept: planned.kept_in_config,
            is_loss_planned: is_own_loss_planned && dependents.are_among(&key, &planned.dependents),
            ..Stored::default()
        };
        let action = decide(Some(&stored), None, Some(&live), self.context.policy(*policy), Phase::Apply);
        let action = action.map_err(|refusal| guards::refused(&key, &refusal))?;
        if let Action::Forget(reason) = &action {
            if *reason != Reason::NotOurs || own_loss.is_some() {
                self.context.ledger.retains(&key);
            }
            self.call.report(guards::forgotten(&key, reason));
        }
        Ok(action)
    }

    /// Deletes the object if the guards allow it, and waits until it has gone.
    pub async fn delete(
        &self,
        found: &Found,
        evidence: Evidence<'_>,
        planned: &OwnershipRecord,
        deadline: Deadline,
    ) -> Result<Deleted, ObjectError> {
        let dependents = &self.dependents_of(found).await?;
        let request = DeleteRequest { found, dependents, evidence, planned, policy: Policy::MANIFEST };
        match self.begin_delete(request, deadline).await? {
            Deleting::Done(deleted) => Ok(deleted),
            Deleting::Pending(object) => self.finish_delete(&object, deadline).await.map(|()| Deleted::Yes),
        }
    }

    /// For several objects, of which one may not go until another has been asked to.
    pub async fn begin_delete(&self, request: DeleteRequest<'_>, deadline: Deadline) -> Result<Deleting, ObjectError> {
        if self.decide_deletion(&request).await? != Action::Delete {
            return Ok(Deleting::Done(Deleted::Retained));
        }
        let Found { object, live } = request.found;
        let live = &self.finish_recreate(object, live, deadline).await?;
        self.note_schemas(live).await;
        let wait = Wait { session: self, object, deadline };
        let kind = catalog::table_of(live).map(|table| table.kind);
        if let Some(rule) = kind.and_then(|kind| kind.deletable).filter(|_| !self.dry_run) {
            let judge = |live: Option<&Json>| live.map_or(Verdict::Ready, rule);
            let _room = self.room_to_watch().await;
            wait.until(&mut Some(live.clone()), "is in use, so it was not deleted", judge).await?;
        }
        let settings = DeleteSettings::of(self.call);
        let options = DeleteOptions {
            propagation: settings
                .propagation
                .or(kind.and_then(|kind| kind.propagation))
                .or(Some(Propagation::Background)),
            uid: object::uid(live).map(str::to_owned),
            resource_version: None,
            dry_run: self.dry_run,
        };
        let outcome = match self.about(&[live]).client.delete(object, &options).await {
            Ok(Deletion::Pending) if !self.dry_run && !settings.skips_wait => {
                return Ok(Deleting::Pending(object.clone()));
            }
            outcome => outcome.map(drop).map_err(|error| failed("delete", object, &error)),
        };
        self.conclude_delete(object, outcome).await.map(|()| Deleting::Done(Deleted::Yes))
    }

    pub async fn finish_delete(&self, object: &ObjectRef, deadline: Deadline) -> Result<(), ObjectError> {
        self.conclude_delete(object, Wait { session: self, object, deadline }.until_gone().await.map_err(Into::into))
            .await
    }

    async fn conclude_delete(&self, object: &ObjectRef, outcome: Result<(), ObjectError>) -> Result<(), ObjectError> {
        let key = Key::of_object(object);
        if !self.dry_run && outcome.is_ok() {
            self.context.ledger.note_deleted(&key);
        }
        let (group, kind) = key.group_kind();
        match outcome {
            // The kind went while we waited, and took the object along.
            Err(_) if matches!(self.served_in_any_version(group, kind).await, Ok(None)) => Ok(()),
            outcome => outcome,
        }
    }
}
