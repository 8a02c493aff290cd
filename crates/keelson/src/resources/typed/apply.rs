//! Creates, updates and deletes the object of a typed resource. An update goes: edit, write, learn, wait.

use cluster::ObjectRef;
use tfplugin::{Change, Instance, Result, Value};

use super::failure::explain;
use crate::Json;
use crate::catalog::readiness::{Baseline, Verdict};
use crate::catalog::{FieldChange, Table, Until, lookup};
use crate::live::ObjectError;
use crate::live::messages::{excluded_fields, lost_additions};
use crate::live::{Created, Creation, Edit, Evidence, Failure, Found, Recreate, Session, Verb, Wait};
use crate::ownership::TYPED_MANAGER;
use crate::private::Private;
use crate::schema::private::TypedPrivate;
use crate::schema::refresh::fill;
use crate::schema::write::Write;
use crate::timeouts::Deadline;

pub struct Apply<'a> {
    pub table: &'a Table,
    pub session: &'a Session<'a>,
}

impl Apply<'_> {
    pub async fn create(&self, change: &Change) -> Result<Instance, ObjectError> {
        let Apply { table, session } = *self;
        let planned = &change.planned.value;
        let deadline = Deadline::start(planned.get("timeouts"), "create", table.kind.write_timeout);
        let write = Write::new(table, &Value::Null, planned, &change.config, TypedPrivate::default());
        let object = table.kind.object(planned);
        let reply = if table.kind.made_by_cluster {
            self.until_exists(&object, deadline).await?;
            self.edit(&object, None, &write).await?.1
        } else {
            match session.create(&object, &self.creation(&write.after)).await {
                Ok(Created { live, unconfirmed: None }) => live,
                Ok(Created { live, unconfirmed: Some(ownership_record) }) => {
                    return Ok(self.outcome(planned, &live, &write.unanswered(ownership_record)));
                }
                Err(error) => return Err(explain(session, table, "create", &object, error.into()).await),
            }
        };
        Ok(self.settle(change, write, None, reply, deadline).await)
    }

    fn creation(&self, api_json: &Json) -> Creation<'static> {
        Creation { body: self.table.body(api_json), manager: TYPED_MANAGER, verb: Verb::Post }
    }

    pub async fn update(&self, change: &Change) -> Result<Instance, ObjectError> {
        let (table, planned) = (self.table, &change.planned.value);
        let deadline = Deadline::start(planned.get("timeouts"), "update", table.kind.write_timeout);
        let private = TypedPrivate::open(&change.planned.private, table.fields(), &change.prior)?;
        let own_uid =
            private.ownership_record.own_uid(lookup(&change.prior, "metadata.uid").as_text()).map(str::to_owned);
        let write = Write::new(table, &change.prior, planned, &change.config, private);
        let (session, object) = (self.session, &table.kind.object(&change.prior));
        let is_foreseen = lookup(planned, "metadata.uid").is_unknown();
        let recreate = Recreate { session, object, own_uid: own_uid.as_deref(), manager: TYPED_MANAGER, deadline };
        let known = match recreate.if_needed(|live| Ok(is_foreseen.then(|| write.target(live)))).await {
            Ok(known) => known,
            Err(failure) => return Err(explain(session, table, "update", object, failure).await),
        };
        let (live, reply) = self.edit(object, known, &write).await?;
        Ok(self.settle(change, write, Some(&live), reply, deadline).await)
    }

    /// For a plan. Names the unconfigured fields that [`Apply::update`] would remove, if the object can be read.
    pub async fn warn_of_excluded(&self, object: &ObjectRef, write: &Write<'_>) {
        let Some(Ok(Some(live))) = self.session.briefly(self.session.try_get(object)).await else { return };
        let warnings =
            [excluded_fields(object, &write.edit(&live).1), lost_additions(object, &write.lost_additions(&live))];
        warnings.into_iter().flatten().for_each(|warning| self.session.call.report(warning));
    }

    /// Makes the edit on the newest version of the object. Gives the object before and after.
    async fn edit(
        &self,
        object: &ObjectRef,
        known: Option<Json>,
        write: &Write<'_>,
    ) -> Result<(Json, Json), ObjectError> {
        let Apply { table, session } = *self;
        let (mut before, mut removed) = (None, Vec::new());
        let decide = |live: &Json| {
            // Nothing left to do after a conflict means that our own write got through and its reply was lost.
            let (target, excluded) = write.edit(live);
            if target != *live {
                (before, removed) = (Some(live.clone()), excluded);
            }
            Ok(Edit::Become(target))
        };
        match session.edit(object, known, TYPED_MANAGER, decide).await {
            Ok(reply) => {
                excluded_fields(object, &removed).into_iter().for_each(|warning| session.call.report(warning));
                Ok((before.unwrap_or_else(|| reply.clone()), reply))
            }
            Err(failure) => Err(explain(session, table, "update", object, failure).await),
        }
    }

    /// After an accepted write. Whatever fails from here on, the object is in state.
    async fn settle(
        &self,
        change: &Change,
        write: Write<'_>,
        live: Option<&Json>,
        reply: Json,
        deadline: Deadline,
    ) -> Instance {
        let Apply { table, session } = *self;
        // Reading the reply would be most of a dry run's cost.
        if session.dry_run {
            return Instance::default();
        }
        let planned = &change.planned.value;
        let object = table.kind.object(&table.read(&reply, planned));
        let has_written = live != Some(&reply);
        let only_records = write.is_first_since_import() && !has_written;
        let reply = if has_written { session.start_tracking(&object, reply, TYPED_MANAGER).await } else { reply };
        let (mut private, lines) = write.learn(live, &reply);
        session.report_overrides(&object, &lines);
        let unfinished = private.unready.take();
        let baseline = live.map(|live| Baseline::of_update(live, &reply, unfinished.as_ref())).unwrap_or_default();
        let mut latest = Some(reply);
        if let Some(until) = self.awaited(change, unfinished.is_some()).filter(|_| !only_records)
            && let Err(failure) =
                self.wait(until, planned, Wait { session, object: &object, deadline }, &baseline, &mut latest).await
        {
            session.call.report(failure);
            private.unready = Some(baseline);
        }
        self.outcome(planned, &latest.unwrap_or_default(), &private)
    }

    fn outcome(&self, planned: &Value, live: &Json, private: &TypedPrivate) -> Instance {
        let table = self.table;
        let mut value = fill(table.fields(), planned, &table.view(live, planned, &private.changes));
        if planned.get("id").is_unknown() {
            value = table.with_id(value);
        }
        Instance { value, private: private.encode() }
    }

    /// What this change waits for, if anything.
    fn awaited(&self, change: &Change, is_unfinished: bool) -> Option<&Until> {
        let (prior, planned) = (&change.prior, &change.planned.value);
        let rule = self.table.kind.wait.as_ref()?;
        let flag = self.table.fields().iter().find(|field| Some(field.name) == rule.flag);
        let is_on = flag.is_none_or(|flag| flag.effective(planned.get(flag.name)).as_bool() == Some(true));
        let is_due = prior.is_null()
            || is_unfinished
            || (rule.on_update)(&FieldChange { before: prior, after: planned, prior, planned });
        (is_on && is_due).then_some(&rule.until)
    }

    async fn wait(
        &self,
        until: &Until,
        planned: &Value,
        wait: Wait<'_>,
        baseline: &Baseline,
        latest: &mut Option<Json>,
    ) -> Result<()> {
        match *until {
            Until::Ready(rule) => wait.until_ready(latest, baseline, rule).await,
            Until::AsConfigured(rule) => wait.until_ready(latest, baseline, |live| rule(live, planned)).await,
            Until::Finished(rule) => {
                let judge = |live: Option<&Json>| live.map_or_else(|| Verdict::Failed("it was deleted".into()), rule);
                wait.until(latest, "did not complete", judge).await
            }
            Until::Contains(kind, name) => {
                self.until_exists(&ObjectRef::new(kind.resource(), Some(&wait.object.name), name), wait.deadline).await
            }
        }
    }

    async fn until_exists(&self, object: &ObjectRef, deadline: Deadline) -> Result<()> {
        let judge = |live: Option<&Json>| Verdict::ready_if(live.is_some(), "it does not exist");
        Wait { session: self.session, object, deadline }.until(&mut None, "did not appear", judge).await
    }

    pub async fn delete(&self, change: &Change) -> Result<(), ObjectError> {
        let Apply { table, session } = *self;
        let (prior, private) = (&change.prior, &change.planned.private);
        let object = table.kind.object(prior);
        let ownership_record = &TypedPrivate::open(private, table.fields(), prior)?.ownership_record;
        let live = match session.try_get_own(&object).await {
            Ok(Some(live)) => live,
            Ok(None) => return Ok(()),
            Err(failure) => return Err(explain(session, table, "delete", &object, failure).await),
        };
        let uid = lookup(prior, "metadata.uid").as_text();
        let evidence = Evidence::of(uid, ownership_record, private.is_empty(), || self.creation(&table.to_api(prior)));
        let deadline = Deadline::start(prior.get("timeouts"), "delete", table.kind.delete_timeout);
        session.delete(&Found { object, live }, evidence, ownership_record, deadline).await.map(drop)
    }

    /// The object that a state stands for, if it exists.
    pub async fn find(&self, state: &Value, private: &TypedPrivate) -> Result<Option<Json>, Failure> {
        let (session, object) = (self.session, self.table.kind.object(state));
        if private.ownership_record.unconfirmed_since.is_some()
            && !session.confirm(&object, &self.creation(&self.table.to_api(state)), &private.ownership_record).await?
        {
            return Ok(None);
        }
        session.try_get_own(&object).await
    }
}
