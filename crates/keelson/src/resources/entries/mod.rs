//! The life of the six resources that manage a few entries of someone else's object. Each is a [`EntriesType`].

pub mod annotations;
pub mod data;
pub mod env;
pub mod labels;
pub mod node_taint;
mod table;
mod write;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use cluster::ObjectRef;
use tfplugin::schema::Schema;
use tfplugin::{Call, Change, Diagnostic, ImportTarget, Instance, Plan, PlanRequest, Resource, Result, Value};

pub use self::table::EntriesType;
use self::table::How;
use self::write::{Entries, EntriesChange};
use crate::Json;
use crate::arguments::tables::{self, namespace, text};
use crate::arguments::target::{self, Target};
use crate::catalog::{Field, boolean, string};
use crate::live::ObjectError;
use crate::live::{Context, Failure, Session, StoredObject, StoresObjects};
use crate::object::key::Key;
use crate::object::keyed_path::KeyedPath;
use crate::object::secret;
use crate::ownership::overrides::Overrides;
use crate::ownership::owners::{self, Entry};
use crate::ownership::tags::Ignored;
use crate::ownership::{DEFAULT_MANAGER, Owners, managed_fields};
use crate::private::Private;
use crate::schema::convert::{Form, Zeros, from_json, to_json};
use crate::schema::private::TypedPrivate;
use crate::schema::refresh::Refresh;
use crate::schema::stand_ins::StandIns;
use crate::schema::validate::validate;

fn manager(state: &Value) -> &str {
    text(state, "field_manager").unwrap_or(DEFAULT_MANAGER)
}

pub struct EntriesResource {
    table: &'static EntriesType,
    fields: OnceLock<Vec<Field>>,
    context: Arc<Context>,
}

impl EntriesResource {
    pub fn new(table: &'static EntriesType, context: Arc<Context>) -> EntriesResource {
        EntriesResource { table, fields: OnceLock::new(), context }
    }

    fn fields(&self) -> &[Field] {
        self.fields.get_or_init(|| {
            let mut fields = (self.table.fields)();
            fields.extend([
                boolean("force").local("Whether to overwrite values that someone else has set, by default `false`."),
                string("field_manager")
                    .default(DEFAULT_MANAGER)
                    .local("The field manager that the server records for the writes, by default `Terraform`."),
            ]);
            fields
        })
    }

    fn fixed_target<'a>(&self, session: &'a Session<'a>, state: &Value) -> Option<Target<'a>> {
        let name = text(state, "metadata.name").unwrap_or_default();
        Some(Target { session, object: ObjectRef::new(self.table.kind?(), Some(namespace(state)), name) })
    }

    async fn target_if_served<'a>(&self, session: &'a Session<'a>, state: &Value) -> Result<Option<Target<'a>>> {
        match self.fixed_target(session, state) {
            None => Ok(Target::in_any_version(session, state).await?),
            fixed => Ok(fixed),
        }
    }

    fn canonical(&self, state: &Value) -> Json {
        to_json(self.fields(), state, Form::Canonical)
    }

    /// What the live object has for a state's entries, spelled as [`Self::canonical`] spells them.
    fn found(&self, state: &Value, live: &Json) -> Json {
        let found = (self.table.read)(state, &self.canonical(state), live);
        self.canonical(&from_json(self.fields(), &found, Zeros::Computed))
    }

    async fn refresh(&self, session: &Session<'_>, current: Instance) -> Result<Instance> {
        let (fields, state) = (self.fields(), &current.value);
        let mut private = TypedPrivate::open(&current.private, fields, state)?;
        let live = match self.target_if_served(session, state).await? {
            Some(target) => target.get().await?,
            None => None,
        };
        let Some(live) = live else {
            let fixed = self.table.kind.map(|kind| kind().kind);
            session.call.report(target::vanished(fixed.as_deref().or(text(state, "kind")).unwrap_or_default(), state));
            return Ok(current);
        };
        let mut found = self.found(state, &live);
        private.changes.undo(&mut found, &self.canonical(state));
        let refresh = Refresh { ignored: &Ignored::default(), takeover: false, is_untracked: false };
        let value = refresh.state(fields, Some(state), &from_json(fields, &found, Zeros::Computed), &Owners::default());
        private.ownership_record.take_over(&live);
        Ok(Instance { value, private: private.encode() })
    }

    async fn write(&self, session: &Session<'_>, change: Change) -> Result<Instance, ObjectError> {
        let (prior, mut planned) = (&change.prior, change.planned.value.clone());
        if planned.get("id").is_unknown() {
            planned.set("id", (self.table.id)(&planned));
        }
        let mut target = match self.fixed_target(session, &planned) {
            Some(target) => target,
            None => Target::named(session, &planned).await?,
        };
        let reply = self.send(&mut target, prior, &planned).await;
        let reply = reply.map_err(|failure| target.explain(failure, self.table.attribute))?;

        let secret = secret::members(&reply);
        let changes = Overrides::between(&self.canonical(&planned), &self.found(&planned, &reply), secret);
        let earlier = TypedPrivate::open(&change.planned.private, self.fields(), prior)?.changes;
        session.report_overrides(&target.object, &changes.since(&earlier));
        let mut private = TypedPrivate { changes, ..TypedPrivate::default() };
        private.ownership_record.take_over(&reply);
        Ok(Instance { value: planned, private: private.encode() })
    }

    async fn dry_run(&self, call: &Call, prior: &Instance, plan: &Plan) -> Option<()> {
        let (mut state, mut stand_ins) = (plan.planned.value.clone(), StandIns::default());
        state.set("id", Value::Null);
        let state = stand_ins.in_table(self.fields(), &state)?;
        let (dry_run, change) = target::dry_run(prior, plan, state, stand_ins, self.table.kind.map(|kind| kind()))?;
        let session = Session::for_dry_run(&self.context, call)?;
        session.dry_run(dry_run, |session| async move { self.write(&session, change).await }).await;
        Some(())
    }

    async fn remove(&self, session: &Session<'_>, prior: &Value) -> Result<()> {
        let Some(mut target) = self.target_if_served(session, prior).await? else { return Ok(()) };
        match self.send(&mut target, prior, &Value::Null).await {
            Ok(_) | Err(Failure::Absent) => Ok(()),
            Err(failure) => Err(target.explain(failure, self.table.attribute).into()),
        }
    }

    /// `prior` is null for a create, and `planned` for a delete.
    async fn send(&self, target: &mut Target<'_>, prior: &Value, planned: &Value) -> Result<Json, Failure> {
        let [before, after] = [prior, planned].map(|state| to_json(self.fields(), state, Form::Sent));
        let (old, new) = (manager(prior), manager(if planned.is_null() { prior } else { planned }));
        let force = planned.get("force").as_bool() == Some(true);
        // A dry run cannot build on a hand-over that was not stored.
        let new = if target.session.dry_run && !prior.is_null() { old } else { new };
        let live = read_as_applied(target, new).await?;
        let How::Entries(entries) = self.table.write else {
            let edit = node_taint::TaintsChange::new(prior, &before, &after, force);
            return target.edit(Some(live), new, |live| edit.decide(&target.object, live, new)).await;
        };
        let (before, after) = (entries(prior, &before), entries(planned, &after));
        if let Some((path, _)) = after.first() {
            require_parents(&target.object, path, &live)?;
        }
        let live = if old == new { live } else { hand_over(target, &before, old, new, live).await? };
        EntriesChange { before: &before, after: &after, manager: new, force }.send(target, live).await
    }
}

/// Reads the object in the version in which the manager last applied, since its fields are recorded in those terms.
async fn read_as_applied(target: &mut Target<'_>, manager: &str) -> Result<Json, Failure> {
    let live = target.get().await?.ok_or(Failure::Absent)?;
    let resource = &target.object.resource;
    let applier = owners::entries(&live).iter().map(Entry::of).find(|entry| entry.is_applier(manager));
    let Some(applier) = applier.filter(|applier| applier.api_version != resource.api_version) else { return Ok(live) };
    match target.session.served(&applier.api_version, &resource.kind).await? {
        Some(resource) => target.object.resource = resource,
        None => return Ok(live),
    }
    target.get().await?.ok_or(Failure::Absent)
}

/// An apply would make up the container that an entry belongs in.
fn require_parents(object: &ObjectRef, path: &KeyedPath, live: &Json) -> Result<()> {
    match path.missing_item(live) {
        Some(missing) => Err(Diagnostic::error(format!("{object} has no such container"))
            .detail(format!("There is nothing at {missing}. Check the name in container or init_container."))),
        None => Ok(()),
    }
}

/// Passes the entries to another manager, with no moment at which the object lacks them.
async fn hand_over(target: &Target<'_>, entries: &Entries, old: &str, new: &str, live: Json) -> Result<Json, Failure> {
    let share = |live: &Json| {
        let held = managed_fields::applied_by(live, old);
        let after: Entries =
            entries.iter().filter_map(|(path, _)| Some((path.clone(), path.get(&held)?.clone()))).collect();
        Ok(EntriesChange { before: &[], after: &after, manager: new, force: false }.apply(live))
    };
    let live = target.edit(Some(live), new, share).await?;
    target
        .edit(Some(live), old, |live| {
            Ok(EntriesChange { before: entries, after: &[], manager: old, force: false }.apply(live))
        })
        .await
}

impl StoresObjects for EntriesResource {
    fn stored_objects(&self, state: &Value, private: &[u8]) -> Result<Vec<StoredObject>> {
        let key = Key::of(&target::address(state, self.table.kind.map(|kind| kind())));
        Ok(vec![StoredObject {
            key,
            uids: TypedPrivate::decode(private)?.unwrap_or_default().ownership_record.seen_uids(None),
        }])
    }
}

#[async_trait]
impl Resource for EntriesResource {
    fn schema(&self) -> Schema {
        tables::schema(self.fields(), self.table.description)
    }

    fn legacy_type_system(&self) -> bool {
        true
    }

    fn validate(&self, call: &Call, config: &Value) {
        validate(call, self.fields(), config);
        (self.table.validate)(call, config);
    }

    async fn read(&self, call: &Call, current: Instance) -> Result<Option<Instance>> {
        if self.context.is_unknown() {
            return Ok(Some(current));
        }
        let session = &Session::open(&self.context, call)?;
        self.refresh(session, current).await.map(Some)
    }

    async fn plan(&self, call: &Call, request: PlanRequest) -> Result<Plan> {
        let mut plan = tables::plan(self.fields(), &request);
        let planned = &mut plan.planned.value;
        if self.table.id_from.iter().any(|name| planned.get(name) != request.prior.value.get(name)) {
            planned.set("id", Value::Unknown);
        }
        self.dry_run(call, &request.prior, &plan).await;
        Ok(plan)
    }

    async fn create(&self, call: &Call, change: Change) -> Result<Instance> {
        self.update(call, change).await
    }

    async fn update(&self, call: &Call, change: Change) -> Result<Instance> {
        let session = &Session::open(&self.context, call)?;
        Ok(self.write(session, change).await?)
    }

    async fn delete(&self, call: &Call, change: Change) -> Result<()> {
        let session = &Session::open(&self.context, call)?;
        self.remove(session, &change.prior).await
    }

    async fn import(&self, _call: &Call, target: ImportTarget) -> Result<Instance> {
        let (Some(import), ImportTarget::Id(id)) = (self.table.import, target) else {
            return Err(Diagnostic::error(format!("{} cannot be imported", self.table.name))
                .detail("There is no need: creating it takes on entries that already have the configured values."));
        };
        let mut value = import(&id)?;
        value.set("field_manager", DEFAULT_MANAGER);
        value.set("id", (self.table.id)(&value));
        Ok(Instance { value, private: TypedPrivate::default().encode() })
    }
}
