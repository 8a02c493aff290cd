//! The one place that deletes.

use cluster::{DeleteOptions, Deletion, Propagation};
use tfplugin::Result;

use super::messages::failed;
use super::{Creation, Found, Session, Wait};
use crate::catalog::readiness::Verdict;
use crate::object::{self, group_kind};
use crate::timeouts::Deadline;
use crate::{Json, catalog};

/// Why we take an object to be ours, and not one that someone has made under the same name.
pub enum Evidence<'a> {
    Uid(&'a str),
    /// A create that got no reply, and when it was sent.
    Unconfirmed(Creation<'a>, u64),
    /// The state is from a provider or a release that stored no uid, and has not been refreshed since.
    Name,
}

impl<'a> Evidence<'a> {
    /// What a resource's state amounts to. `creation` is what it would have sent.
    pub fn of(
        uid: Option<&'a str>,
        unconfirmed_since: Option<u64>,
        private: &[u8],
        creation: Creation<'a>,
    ) -> Evidence<'a> {
        match (uid.filter(|uid| !uid.is_empty()), unconfirmed_since) {
            (Some(uid), _) => Evidence::Uid(uid),
            (None, Some(since)) => Evidence::Unconfirmed(creation, since),
            // Terraform withholds private state when it replaces a tainted resource, as an unconfirmed create is.
            (None, None) if private.is_empty() => Evidence::Unconfirmed(creation, 0),
            (None, None) => Evidence::Name,
        }
    }
}

impl Session<'_> {
    /// Deletes the object if it is ours, and waits until it has gone.
    pub async fn delete(&self, found: &Found, evidence: Evidence<'_>, deadline: Deadline) -> Result<()> {
        let Found { object, live } = found;
        let is_ours = match evidence {
            Evidence::Uid(uid) => object::uid(live) == Some(uid),
            Evidence::Unconfirmed(creation, since) => {
                self.confirm(object, &creation, since).await.map_err(|failure| failure.explain("read", object))?
            }
            Evidence::Name => true,
        };
        if !is_ours {
            return Ok(());
        }
        self.note_schemas(live).await;
        let wait = Wait { session: self, object, deadline };
        let kind = catalog::table_of(live).map(|table| table.kind);
        if let Some(rule) = kind.and_then(|kind| kind.deletable).filter(|_| !self.dry_run) {
            let judge = |live: Option<&Json>| live.map_or(Verdict::Ready, rule);
            wait.until(&mut Some(live.clone()), "is in use, so it was not deleted", judge).await?;
        }
        let options = DeleteOptions {
            propagation: kind.and_then(|kind| kind.propagation).or(Some(Propagation::Background)),
            uid: object::uid(live).map(str::to_owned),
            dry_run: self.dry_run,
        };
        let deleted = match self.client.delete(object, &options).await {
            Ok(Deletion::Pending) if !self.dry_run => wait.until_gone().await,
            Ok(_) => Ok(()),
            Err(error) => Err(failed("delete", object, &error)),
        };
        let (group, kind) = group_kind(live);
        match deleted {
            // The kind went while we waited, and took the object along.
            Err(_) if matches!(self.served_in_any_version(group, kind).await, Ok(None)) => Ok(()),
            result => result,
        }
    }
}
