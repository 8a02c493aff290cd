//! Creates, updates and deletes the object of a typed resource.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use cluster::{DeleteOptions, Error, ObjectRef, PatchKind, WriteOptions};
use tfplugin::{Change, Instance, Result, Value};

use super::failure::explain;
use super::private::Private;
use super::refresh::fill;
use super::write::Write;
use crate::Json;
use crate::catalog::{Edit, Table, Until, lookup};
use crate::drift::ownership::TYPED_MANAGER;
use crate::messages::{overridden, unconfirmed, vanished};
use crate::readiness::Verdict;
use crate::session::{Conflicts, Session};
use crate::timeouts::Deadline;
use crate::wait::Wait;

pub struct Apply<'a> {
    pub table: &'a Table,
    pub session: &'a Session<'a>,
}

fn write_options() -> WriteOptions {
    WriteOptions { field_manager: TYPED_MANAGER.into(), strict: true, ..WriteOptions::default() }
}

impl Apply<'_> {
    pub async fn create(&self, change: &Change) -> Result<Instance> {
        let Apply { table, session } = *self;
        let planned = &change.planned.value;
        let deadline = Deadline::start(planned.get("timeouts"), "create", table.kind.write_timeout);
        let write = Write::new(table, &Value::Null, planned, &change.config, Private::default());
        let object = table.kind.object(planned);
        let mut body = table.body(&write.after);
        session.hide(|secrets| secrets.add_object(&body));

        let sent = SystemTime::now();
        let reply = if table.kind.made_by_cluster {
            self.until_exists(&object, deadline).await?;
            self.edit(&object, &write).await?.1
        } else {
            match session.client.create(&object.collection(), &body, &write_options()).await {
                Ok(reply) => reply,
                Err(ref error @ Error::Uncertain { ref name, .. }) => {
                    session.call.report(unconfirmed(&object, error));
                    body["metadata"]["name"] = name.as_str().into();
                    let private = write.unanswered(sent.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs());
                    return Ok(self.outcome(planned, &body, &private));
                }
                Err(error) => return Err(explain(session, table, "create", &object, &error).await),
            }
        };
        Ok(self.settle(change, write, None, reply, deadline).await)
    }

    pub async fn update(&self, change: &Change) -> Result<Instance> {
        let Apply { table, session } = *self;
        let planned = &change.planned.value;
        let deadline = Deadline::start(planned.get("timeouts"), "update", table.kind.write_timeout);
        let private = Private::open(&change.planned.private, table.fields(), &change.prior)?;
        let write = Write::new(table, &change.prior, planned, &change.config, private);
        session.hide(|secrets| secrets.add_object(&table.body(&write.after)));
        let (live, reply) = self.edit(&table.kind.object(&change.prior), &write).await?;
        Ok(self.settle(change, write, Some(&live), reply, deadline).await)
    }

    /// Makes the edit on the newest version of the object. Gives the object before and after.
    async fn edit(&self, object: &ObjectRef, write: &Write<'_>) -> Result<(Json, Json)> {
        let Apply { table, session } = *self;
        let mut earlier: Option<Json> = None;
        let mut conflicts = Conflicts::default();
        loop {
            let live = self.get(object, "update").await?.ok_or_else(|| vanished(object))?;
            session.hide(|secrets| secrets.add_object(&live));
            // Nothing left to do after a conflict means that our own write got through and its reply was lost.
            let Some(patch) = write.patch(&live) else { return Ok((earlier.unwrap_or_else(|| live.clone()), live)) };
            match session.client.patch(object, PatchKind::Merge, &patch, &write_options()).await {
                Ok(reply) => return Ok((live, reply)),
                Err(error) if error.is_conflict() && conflicts.may_retry() => conflicts.pause().await,
                Err(error) => return Err(explain(session, table, "update", object, &error).await),
            }
            earlier = Some(live);
        }
    }

    /// After an accepted write. Whatever fails from here on, the object is in state (rule 8).
    async fn settle(
        &self,
        change: &Change,
        write: Write<'_>,
        live: Option<&Json>,
        reply: Json,
        deadline: Deadline,
    ) -> Instance {
        let Apply { table, session } = *self;
        let planned = &change.planned.value;
        let object = table.kind.object(&table.read(&reply, planned));
        let (private, lines) = write.learn(live, &reply);
        if !lines.is_empty() {
            session.call.report(overridden(&object, &lines));
        }
        let mut latest = Some(reply);
        if let Err(failure) = self.wait(change, &object, &mut latest, deadline).await {
            session.call.report(failure);
        }
        self.outcome(planned, &latest.unwrap_or_default(), &private)
    }

    fn outcome(&self, planned: &Value, live: &Json, private: &Private) -> Instance {
        let table = self.table;
        let mut value = fill(table.fields(), planned, &table.view(live, planned, &private.changes));
        if planned.get("id").is_unknown() {
            value = table.with_id(value);
        }
        Instance { value, private: private.to_bytes() }
    }

    async fn wait(
        &self,
        change: &Change,
        object: &ObjectRef,
        latest: &mut Option<Json>,
        deadline: Deadline,
    ) -> Result<()> {
        let (prior, planned) = (&change.prior, &change.planned.value);
        let Some(rule) = &self.table.kind.wait else { return Ok(()) };
        let flag = self.table.fields().iter().find(|field| Some(field.name) == rule.flag);
        let is_on = flag.is_none_or(|flag| flag.effective(planned.get(flag.name)).as_bool() == Some(true));
        if !is_on || !prior.is_null() && !(rule.on_update)(&Edit { before: prior, after: planned, prior, planned }) {
            return Ok(());
        }
        let wait = Wait { session: self.session, object, deadline };
        match rule.until {
            Until::Ready(rule) => wait.until_ready(latest, rule).await,
            Until::AsConfigured(rule) => wait.until_ready(latest, |live| rule(live, planned)).await,
            Until::Finished(rule) => {
                wait.until(latest, "did not complete", |live| live.map_or(Verdict::Ready, rule)).await
            }
            Until::Contains(kind, name) => {
                self.until_exists(&ObjectRef::new(kind.resource(), Some(&object.name), name), deadline).await
            }
        }
    }

    async fn until_exists(&self, object: &ObjectRef, deadline: Deadline) -> Result<()> {
        let judge = |live: Option<&Json>| Verdict::ready_if(live.is_some(), "it does not exist");
        Wait { session: self.session, object, deadline }.until(&mut None, "did not appear", judge).await
    }

    pub async fn delete(&self, change: &Change) -> Result<()> {
        let Apply { table, session } = *self;
        let (kind, prior) = (table.kind, &change.prior);
        let object = kind.object(prior);
        let wait = Wait {
            session,
            object: &object,
            deadline: Deadline::start(prior.get("timeouts"), "delete", kind.delete_timeout),
        };
        session.hide(|secrets| secrets.add_object(&table.body(&table.to_api(prior))));

        // The uid spares an object that someone else has made under the same name since.
        let uid = lookup(prior, "metadata.uid").as_str().filter(|uid| !uid.is_empty()).map(str::to_owned);
        let mut private = Private::open(&change.planned.private, table.fields(), prior)?;
        // Terraform withholds private state when it replaces a tainted resource, as an unconfirmed create is.
        if uid.is_none() && change.planned.private.is_empty() {
            private.unconfirmed_since = Some(0);
        }
        if private.unconfirmed_since.is_some() && self.find(prior, &private).await?.is_none() {
            return Ok(());
        }
        if let Some(rule) = kind.deletable {
            let failure = "is in use, so it was not deleted";
            wait.until(&mut None, failure, |live| live.map_or(Verdict::Ready, rule)).await?;
        }
        wait.delete(&DeleteOptions { propagation: kind.propagation, uid }).await
    }

    /// The object that a state stands for, if it exists.
    pub async fn find(&self, state: &Value, private: &Private) -> Result<Option<Json>> {
        let Apply { table, session } = *self;
        let object = table.kind.object(state);
        let Some(since) = private.unconfirmed_since else { return self.get(&object, "read").await };
        let (body, sent) =
            (table.body(&table.to_api(state)), UNIX_EPOCH + Duration::from_secs(since.min(u32::MAX.into())));
        session.hide(|secrets| secrets.add_object(&body));
        match session.client.find_created(&object, &body, &write_options(), sent).await {
            Ok(found) => Ok(found),
            Err(error) => Err(explain(session, table, "read", &object, &error).await),
        }
    }

    pub async fn get(&self, object: &ObjectRef, verb: &str) -> Result<Option<Json>> {
        match self.session.unless_stopped(self.session.client.get(object)).await? {
            Ok(live) => Ok(live),
            Err(error) => Err(explain(self.session, self.table, verb, object, &error).await),
        }
    }
}
