//! A table as a Terraform resource.

mod apply;
mod dry_run;
pub(crate) mod failure;
mod from_manifest;
mod guards;
mod refresh;
mod stored;
mod unready;

use std::sync::Arc;

use async_trait::async_trait;
use cluster::ObjectRef;
use tfplugin::schema::{Block, IdentitySchema, Schema};
use tfplugin::{
    Call, Change, Diagnostic, ImportTarget, Instance, MoveSource, Plan, PlanRequest, Resource, Result, Value,
};

use self::apply::Apply;
use self::guards::Guards;
use crate::Json;
use crate::arguments::{deprecated_resource, identity};
use crate::catalog::{Kind, Scope, Table, checks, lookup};
use crate::decision::{Action, Phase};
use crate::live::messages::{nothing_to_import, records_import, waits_again};
use crate::live::{Context, Decided, Session, StoredObject, StoresObjects};
use crate::object::key::Key;
use crate::private::Private;
use crate::schema::private::TypedPrivate;
use crate::schema::write::Write;
use crate::schema::{describe, generate, plan, validate};

pub struct TypedResource {
    pub name: &'static str,
    pub table: &'static Table,
    pub context: Arc<Context>,
}

impl StoresObjects for TypedResource {
    fn stored_objects(&self, state: &Value, private: &[u8]) -> Result<Vec<StoredObject>> {
        let ownership_record = TypedPrivate::decode(private)?.unwrap_or_default().ownership_record;
        let uids = ownership_record.seen_uids(lookup(state, "metadata.uid").as_text());
        Ok(vec![StoredObject { key: Key::of_object(&self.table.kind.object(state)), uids }])
    }
}

#[async_trait]
impl Resource for TypedResource {
    fn schema(&self) -> Schema {
        let deprecated = self.table.kind.successor_of(self.name).is_some();
        Schema {
            version: self.table.kind.schema_version,
            block: Block { deprecated, ..describe::block(self.table.fields()) },
        }
    }

    fn legacy_type_system(&self) -> bool {
        true
    }

    fn identity_schema(&self) -> Option<IdentitySchema> {
        Some(identity::schema(self.table.kind.identity_version, self.table.kind.scope == Scope::Namespace))
    }

    fn identity(&self, state: &Value) -> Value {
        let [namespace, name] = ["metadata.namespace", "metadata.name"].map(|path| lookup(state, path).clone());
        identity::value(self.table.kind.api_version, self.table.kind.kind, namespace, name)
    }

    fn validate(&self, call: &Call, config: &Value) {
        if let Some(successor) = self.table.kind.successor_of(self.name) {
            call.report(deprecated_resource(self.name, successor));
        }
        validate::validate(call, self.table.fields(), config);
        (self.table.kind.validate)(call, config);
    }

    fn upgrade(&self, version: i64, mut state: Json) -> Result<Json> {
        if version < self.table.kind.schema_version {
            stored::upgrade(self.table.fields(), &mut state);
        }
        Ok(state)
    }

    fn recall(&self, state: &mut Value) {
        self.context.note_stored(&Key::of_object(&self.table.kind.object(state)));
    }

    async fn read(&self, call: &Call, current: Instance) -> Result<Option<Instance>> {
        self.context.note_refresh();
        if self.context.is_unknown() {
            return Ok(Some(current));
        }
        refresh::read(&Session::for_refresh(&self.context, call)?, self.table, current).await
    }

    async fn plan(&self, call: &Call, PlanRequest { mut prior, mut config }: PlanRequest) -> Result<Plan> {
        let (fields, guards) = (self.table.fields(), Guards { context: &self.context, call, table: self.table });
        let mut private = TypedPrivate::open(&prior.private, fields, &prior.value)?;
        if !prior.value.is_null() {
            guards.accept_growth(&mut config, &private.ownership_record);
        }
        let mut planned = plan::plan(fields, &config, &prior.value, &private.configured);
        if prior.value.is_null() {
            require_a_name(self.table, &planned.value, &config)?;
            let replaced = (!private.takeover).then_some(&mut private.ownership_record);
            guards.create(&planned.value, replaced).await?;
            if !private.takeover {
                prior.private = private.encode();
            }
        } else {
            let differs = planned.value != prior.value;
            let Decided { action, dependents, .. } =
                guards.update(&prior.value, &config, &private, &mut planned).await?;
            if matches!(action, Action::Update | Action::Recreate) {
                let object = self.table.kind.object(&prior.value);
                if private.unready.is_some() {
                    call.report(waits_again(&object));
                } else if !differs && action == Action::Update {
                    call.report(records_import(&object));
                }
                self.warn_of_excluded(call, &prior.value, &planned.value, &config, private.has_additions).await;
            }
            private.name_dependents(dependents, &mut prior.private);
        }
        if let Some(warning) = failure::warning_of_leftovers(self.table, &prior.value, &planned) {
            call.report(warning);
        }
        self.dry_run(call, &prior, &config, &planned, &private.configured).await;
        // Private state changes only with an accepted write, so a refused update is planned again as it was.
        Ok(Plan {
            planned: Instance { value: planned.value, private: prior.private },
            requires_replace: planned.replace,
        })
    }

    async fn plan_destroy(&self, call: &Call, mut prior: Instance) -> Result<Vec<u8>> {
        let mut private = TypedPrivate::open(&prior.private, self.table.fields(), &prior.value)?;
        let guards = Guards { context: &self.context, call, table: self.table };
        private.name_dependents(guards.destroy(&prior.value, &private.ownership_record).await?, &mut prior.private);
        Ok(prior.private)
    }

    async fn create(&self, call: &Call, change: Change) -> Result<Instance> {
        let session = &Session::open(&self.context, call)?;
        Ok(Apply { table: self.table, session }.create(&change).await?)
    }

    async fn update(&self, call: &Call, change: Change) -> Result<Instance> {
        let session = &Session::open(&self.context, call)?;
        Ok(Apply { table: self.table, session }.update(&change).await?)
    }

    async fn delete(&self, call: &Call, change: Change) -> Result<()> {
        let session = &Session::open(&self.context, call)?;
        Ok(Apply { table: self.table, session }.delete(&change).await?)
    }

    async fn import(&self, call: &Call, target: ImportTarget) -> Result<Instance> {
        let object = import_target(self.table.kind, &target)?;
        let session = &Session::open(&self.context, call)?;
        let live =
            failure::get(session, self.table, "import", &object).await?.ok_or_else(|| nothing_to_import(&object))?;
        let value = self.table.import(&live, &self.context.ignored());
        let private = TypedPrivate { imported: true, ..TypedPrivate::imported(self.table.fields(), &value) };
        Ok(Instance { private: private.encode(), value })
    }

    fn move_from(&self, _call: &Call, source: MoveSource) -> Result<Instance> {
        stored::moved(self.table, source)
    }

    fn generate_config(&self, state: &Value) -> Option<Value> {
        Some(generate::config(self.table.fields(), state))
    }
}

impl TypedResource {
    async fn warn_of_excluded(&self, call: &Call, prior: &Value, planned: &Value, config: &Value, has_additions: bool) {
        let write = Write::new(self.table, prior, planned, config, TypedPrivate::default());
        if (has_additions || write.may_exclude())
            && self.context.phase(call) != Phase::Apply
            && let Ok(session) = &Session::open(&self.context, call)
        {
            Apply { table: self.table, session }.warn_of_excluded(&self.table.kind.object(prior), &write).await;
        }
    }
}

fn require_a_name(table: &Table, planned: &Value, config: &Value) -> Result<()> {
    let is_given = |value: &Value| value.is_unknown() || value.as_str().is_some_and(|text| !text.is_empty());
    let is_named = lookup(planned, "metadata.name").as_str().is_some_and(|name| !name.is_empty());
    if is_named || ["metadata.name", "metadata.generate_name"].into_iter().any(|path| is_given(lookup(config, path))) {
        return Ok(());
    }
    Err(Diagnostic::error(format!("The {} has no name", table.kind.kind))
        .detail("Set name in its metadata, or generate_name for a random suffix.")
        .at(table.locate("metadata")))
}

pub fn import_target(kind: &Kind, target: &ImportTarget) -> Result<ObjectRef> {
    let is_namespaced = kind.scope == Scope::Namespace;
    let parts = match target {
        ImportTarget::Id(id) if is_namespaced => id.trim().split_once('/'),
        ImportTarget::Id(id) => Some(("default", id.trim())),
        ImportTarget::Identity(identity) => {
            let text = |member| identity.get(member).as_text();
            if let Some(other) = text("kind").filter(|other| *other != kind.kind) {
                return Err(Diagnostic::error("Invalid import identity")
                    .detail(format!("Its kind is {other:?}, but {} manages a {}.", kind.names[0], kind.kind)));
            }
            text("name").map(|name| (text("namespace").unwrap_or("default"), name))
        }
    };
    let is_valid = |part: &str| !part.is_empty() && checks::path_segment(part).is_ok();
    let (namespace, name) =
        parts.filter(|(namespace, name)| is_valid(namespace) && is_valid(name)).ok_or_else(|| {
            let form = if is_namespaced { "\"NAMESPACE/NAME\", such as \"default/example\"" } else { "its name alone" };
            let given = if let ImportTarget::Id(id) = target { format!(", not {id:?}") } else { String::new() };
            Diagnostic::error("Invalid import id").detail(format!("The id of a {} is {form}{given}.", kind.kind))
        })?;
    Ok(ObjectRef::new(kind.resource(), Some(namespace), name))
}
