//! The one place that deletes.

use cluster::{DeleteOptions, Deletion, ObjectRef, Propagation};
use tfplugin::{Diagnostic, Result};

use super::error::failed;
use super::messages::not_deleted;
use super::{Creation, Found, Session, Wait, guards};
use crate::Json;
use crate::catalog::readiness::Verdict;
use crate::catalog::{self, lifecycle, remake};
use crate::live::ObjectError;
use crate::object::key::Key;
use crate::object::{self, Address};
use crate::provenance::{Provenance, is_marked_keep};
use crate::timeouts::Deadline;

/// Why we take an object to be ours, and not one that someone has made under the same name.
pub enum Evidence<'a> {
    Uid(&'a str),
    /// What a create that got no reply sent. Its provenance says when.
    Unconfirmed(Creation<'a>),
    /// The state is from a provider or a release that stored no uid, and has not been refreshed since.
    Name,
    None,
}

impl<'a> Evidence<'a> {
    /// What a resource's state amounts to. `creation` gives what it would have sent.
    pub fn of(
        uid_in_state: Option<&'a str>,
        provenance: &'a Provenance,
        is_private_withheld: bool,
        creation: impl FnOnce() -> Creation<'a>,
    ) -> Evidence<'a> {
        match provenance.own_uid(uid_in_state) {
            Some(uid) => Evidence::Uid(uid),
            None if provenance.unconfirmed_since.is_some() => Evidence::Unconfirmed(creation()),
            // Terraform does that when it replaces a tainted resource, as an unconfirmed create is.
            None if is_private_withheld => Evidence::None,
            None => Evidence::Name,
        }
    }
}

#[derive(PartialEq)]
pub enum Deleted {
    Yes,
    /// It stays in the cluster, and a warning has said why.
    Spared,
}

pub enum Deleting {
    Done(Deleted),
    /// The server has taken the request, and [`Session::finish_delete`] waits for the rest.
    Pending(ObjectRef),
}

impl Session<'_> {
    /// Whether the object is ours to delete. If not, a warning says why. `planned` is what the plan went by.
    pub async fn may_delete(&self, found: &Found, evidence: &Evidence<'_>, planned: &Provenance) -> Result<bool> {
        let (Found { object, live }, ledger) = (found, &self.context.ledger);
        let (key, loss) = (Key::of_object(object), lifecycle::loss(live));
        let is_ours = match evidence {
            Evidence::Uid(uid) => object::uid(live) == Some(uid) || remake::succeeds(live, uid),
            Evidence::Unconfirmed(creation) => {
                self.confirm(object, creation, planned).await.map_err(|failure| failure.explain("read", object))?
            }
            Evidence::Name => true,
            Evidence::None => false,
        };
        let is_kept = planned.kept_in_config || is_marked_keep(live);
        let mut staying = loss.and_then(|_| ledger.spared_in(live));
        if is_ours && loss.is_some() && key.group_kind() == remake::STATEFUL_SET {
            staying =
                self.owned_claims(live).await?.into_iter().find(is_marked_keep).map(|it| Key::of(&Address::of(&it)));
        }
        if is_kept || staying.is_some() || !is_ours && loss.is_some() {
            ledger.spares(&key);
        }
        let warning = match (is_ours, is_kept, staying) {
            (false, ..) => {
                not_deleted(object, "Nothing shows that it is the object that this resource made or imported")
            }
            (_, true, _) => guards::kept(&key),
            (.., Some(inside)) => not_deleted(object, &format!("It contains {}, which stays", inside.describe())),
            _ => return Ok(true),
        };
        self.call.report(warning);
        Ok(false)
    }

    /// Deletes the object if [`Session::may_delete`] and the guards allow it, and waits until it has gone.
    pub async fn delete(
        &self,
        found: &Found,
        evidence: Evidence<'_>,
        planned: &Provenance,
        deadline: Deadline,
    ) -> Result<Deleted, ObjectError> {
        match self.begin_delete(found, evidence, planned, deadline).await? {
            Deleting::Done(deleted) => Ok(deleted),
            Deleting::Pending(object) => self.finish_delete(&object, deadline).await.map(|()| Deleted::Yes),
        }
    }

    /// For several objects, of which one may not go until another has been asked to.
    pub async fn begin_delete(
        &self,
        found: &Found,
        evidence: Evidence<'_>,
        planned: &Provenance,
        deadline: Deadline,
    ) -> Result<Deleting, ObjectError> {
        let Found { object, live } = found;
        if !self.may_delete(found, &evidence, planned).await? {
            return Ok(Deleting::Done(Deleted::Spared));
        }
        self.context.check_protection(&Key::of_object(object), lifecycle::loss(live))?;
        if let Some(loss) = lifecycle::loss(live).filter(|_| planned.uid.is_some() && planned.loss.is_none()) {
            return Err(Diagnostic::error(format!("{object} has come to hold data")).detail(format!(
                "It was changed since it was last read, and deleting it would now delete {loss}. Nothing was deleted. \
                 Plan again, with a refresh."
            )).into());
        }
        let live = &self.finish_remake(object, live, deadline).await?;
        self.note_schemas(live).await;
        let wait = Wait { session: self, object, deadline };
        let kind = catalog::table_of(live).map(|table| table.kind);
        if let Some(rule) = kind.and_then(|kind| kind.deletable).filter(|_| !self.dry_run) {
            let judge = |live: Option<&Json>| live.map_or(Verdict::Ready, rule);
            let _room = self.room_to_watch().await;
            wait.until(&mut Some(live.clone()), "is in use, so it was not deleted", judge).await?;
        }
        let options = DeleteOptions {
            propagation: kind.and_then(|kind| kind.propagation).or(Some(Propagation::Background)),
            uid: object::uid(live).map(str::to_owned),
            resource_version: None,
            dry_run: self.dry_run,
        };
        let outcome = match self.about(&[live]).client.delete(object, &options).await {
            Ok(Deletion::Pending) if !self.dry_run => return Ok(Deleting::Pending(object.clone())),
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
            self.context.ledger.buries(&key);
        }
        let (group, kind) = key.group_kind();
        match outcome {
            // The kind went while we waited, and took the object along.
            Err(_) if matches!(self.served_in_any_version(group, kind).await, Ok(None)) => Ok(()),
            outcome => outcome,
        }
    }
}
