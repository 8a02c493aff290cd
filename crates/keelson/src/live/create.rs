//! Creates an object, never adopts one, and settles later a create that got no reply.

use std::time::{Duration, UNIX_EPOCH};

use cluster::{Error, ObjectRef, Rejection};
use tfplugin::Result;

use super::error::failed;
use super::messages::name_taken;
use super::{Failure, ObjectError, Session};
use crate::Json;
use crate::object::put;
use crate::ownership::owners;
use crate::ownership_record::OwnershipRecord;
use crate::timeouts::now;

/// In seconds, for state that says only when a create was first sent.
const LONGEST_CREATE: u64 = 120;

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Post,
    /// Server-side apply, or a POST where that cannot do it.
    Apply,
}

pub struct Creation<'a> {
    /// The whole object.
    pub body: Json,
    pub manager: &'a str,
    pub verb: Verb,
}

/// An object that must go into state, whatever happens next.
pub struct Created {
    /// As sent, if it is unconfirmed.
    pub live: Json,
    /// If the outcome is unknown, all that there is to go by. That has been reported.
    pub unconfirmed: Option<OwnershipRecord>,
}

impl Session<'_> {
    pub async fn create(&self, object: &ObjectRef, creation: &Creation<'_>) -> Result<Created, Error> {
        let Creation { body, manager, verb } = creation;
        self.hide(|secrets| secrets.add_object(body));
        let (options, sent) = (&self.write_options(manager), now());
        let session = &self.about(&[body]);
        let applied = match session.create_replacement(object, body, options).await {
            None if *verb == Verb::Apply && !object.name.is_empty() => {
                Some(session.client.create_by_apply(object, body, options).await)
            }
            reply => reply,
        };
        // An apply refuses an unknown field, whatever it is told.
        let needs_post = |error: &Error| error.repeats_a_key() || self.drops_unknown_field(error);
        let reply = match applied.filter(|reply| !reply.as_ref().is_err_and(needs_post)) {
            Some(reply) => reply,
            None => session.client.create(&object.collection(), body, options).await,
        };
        match reply {
            Ok(live) => {
                self.hide(|secrets| secrets.add_object(&live));
                Ok(Created { live, unconfirmed: None })
            }
            Err(ref error @ Error::Uncertain { ref name, by, .. }) => {
                let failure = failed("create", &object.collection().object(name), error);
                self.call.report(
                    failure.note("It is in state for now. The next plan finds out whether this request made it."),
                );
                let mut live = body.clone();
                put(&mut live, &["metadata", "name"], name.as_str().into());
                let until = by.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() + 1;
                let ownership_record = OwnershipRecord {
                    unconfirmed_since: Some(sent),
                    unconfirmed_until: Some(until),
                    ..OwnershipRecord::default()
                };
                Ok(Created { live, unconfirmed: Some(ownership_record) })
            }
            Err(error) => Err(error),
        }
    }

    /// The error for a create that found its name in use.
    pub async fn name_taken(
        &self,
        object: &ObjectRef,
        manager: &str,
        import_id: &str,
        terminating: bool,
    ) -> ObjectError {
        // A create is told nothing of the object that it replaces, so only that object's managers can hint at it.
        let live = self.unless_stopped(self.client.get(object)).await.ok().and_then(Result::ok).flatten();
        let managers = live.as_ref().map(owners::entries).unwrap_or_default();
        let may_be_ours = managers.is_empty() || managers.iter().any(|entry| entry["manager"] == manager);
        ObjectError::rejected(Rejection::NameTaken, name_taken(object, import_id, terminating, may_be_ours))
    }

    /// False if a create is unconfirmed, and the object under its name is not its work.
    pub async fn confirm(
        &self,
        object: &ObjectRef,
        creation: &Creation<'_>,
        ownership_record: &OwnershipRecord,
    ) -> Result<bool, Failure> {
        let Some(since) = ownership_record.unconfirmed_since else { return Ok(true) };
        let until = ownership_record.unconfirmed_until.unwrap_or(since.saturating_add(LONGEST_CREATE));
        let [since, until] = [since, until].map(|time| UNIX_EPOCH + Duration::from_secs(time.min(u32::MAX.into())));
        let (options, mut body) = (&self.write_options(creation.manager), creation.body.clone());
        self.hide(|secrets| secrets.add_object(&body));
        if creation.verb == Verb::Apply {
            body = self.schemas(&object.resource, None).await?.fit(&object.resource, body);
        }
        let client = &self.about(&[&body]).client;
        Ok(client.has_created(object, &body, options, &(since..=until), creation.verb == Verb::Apply).await?)
    }

    /// Asks for something that the server does not store, such as a service account's token.
    pub async fn request(&self, subresource: &ObjectRef, body: &Json) -> Result<Json, Failure> {
        Ok(self.unless_stopped(self.about(&[body]).client.post(subresource, body)).await??)
    }
}
