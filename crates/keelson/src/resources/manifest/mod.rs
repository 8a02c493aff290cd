//! `kubernetes_manifest`.

mod dry_run;
mod left_out;
mod mask;
mod moved;
mod object;
mod plan;
mod planned_object;
mod refresh;
mod schema;
mod state;
mod validate;
mod waits;
mod withheld;

pub use self::state::imported;
pub(super) use self::state::{ManifestPrivate, key};

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tfplugin::schema::{IdentitySchema, Schema};
use tfplugin::{
    Call, Change, Diagnostic, ImportTarget, Instance, MoveSource, Path, Plan, PlanRequest, Resource, Result, Value,
};

use self::plan::ManifestPlanner;
use crate::Json;
use crate::arguments::dynamic::{self as values, fill, to_json};
use crate::arguments::waits::Goal;
use crate::arguments::{identity, manager, patterns};
use crate::decision::{Action, Policy};
use crate::live::ObjectError;
use crate::live::apply::{DesiredObject, KIND_TIMEOUT, Objects, Written};
use crate::live::messages::nothing_to_import;
use crate::live::{Context, Decided, Evidence, Planner, Session, StoredObject, StoresObjects, Subject, Wait};
use crate::manifest::{PrivateState, content, killed_update, write_only};
use crate::object::{Address, depth, secret};
use crate::private::Private;
use crate::timeouts::{Deadline, minutes};

const TIMEOUT: Duration = minutes(10);

pub struct ManifestResource {
    context: Arc<Context>,
}

impl ManifestResource {
    pub fn new(context: Arc<Context>) -> ManifestResource {
        ManifestResource { context }
    }
}

async fn write(session: &Session<'_>, change: Change, operation: &'static str) -> Result<Instance, ObjectError> {
    let Change { prior, planned: Instance { value: planned, private }, config } = &change;
    let objects = Objects { session, manager: &manager(planned), computed: &state::computed(planned) };
    session.hide(|secrets| [prior, planned].iter().for_each(|it| secrets.add_fields(&patterns::sensitive(it))));
    let timeouts = planned.get("timeouts").at(0);
    let deadline = Deadline::start(timeouts, operation, TIMEOUT);
    let mut private_state =
        if prior.is_null() { PrivateState::default() } else { ManifestPrivate::open(private)?.object };
    let manifest = withheld::to_write(&change, &private_state);
    let values = to_json(config.get("manifest_wo"));
    let is_revised = prior.is_null() || prior.get("manifest_wo_revision") != planned.get("manifest_wo_revision");
    if !is_revised {
        let before = private_state.recall(content::of(&to_json(prior.get("manifest"))), &Json::Null);
        let values = write_only::content(&values, &manifest);
        write_only::follow_moves(&mut private_state.write_only, &values, &before, &content::of(&manifest));
    }
    let desired = DesiredObject {
        manifest: &manifest,
        write_only: is_revised.then_some(&values),
        kind_deadline: Deadline::start(timeouts, operation, KIND_TIMEOUT),
    };
    let work = async {
        let written = match prior.is_null() {
            true => objects.create(desired).await?,
            false => update(objects, prior, desired, private_state).await?,
        };
        Ok(settle(objects, planned, &manifest, written, deadline).await)
    };
    work.await.map_err(|error: ObjectError| error.at(Path::attribute("manifest")))
}

async fn update(
    objects: Objects<'_>,
    prior: &Value,
    desired: DesiredObject<'_>,
    mut private_state: PrivateState,
) -> Result<Written, ObjectError> {
    let before = to_json(prior.get("manifest"));
    private_state.imported |= before.is_null();
    let earlier = manager(prior).name;
    if !private_state.predecessors.contains(&earlier) {
        private_state.predecessors.push(earlier);
    }
    private_state.predecessors.retain(|name| *name != objects.manager.name);
    let address = Address { api_version: Address::of(desired.manifest).api_version, ..state::address(prior) };
    objects.update(&address, &before, desired, &private_state).await
}

/// After an accepted write. Whatever fails from here on, the object is in state.
async fn settle(
    objects: Objects<'_>,
    planned: &Value,
    manifest: &Json,
    mut written: Written,
    deadline: Deadline,
) -> Instance {
    if written.private_state.ownership_record.unconfirmed_since.is_none()
        && let Err(failure) = wait(objects, planned, &mut written, deadline).await
    {
        objects.session.call.report(failure);
        written.private_state.unready = Some(written.baseline.clone());
    }
    let Written { live, mut private_state, .. } = written;
    private_state.state_id = Some(killed_update::new_state_id());
    let mut value = planned.clone();
    let described = object::describe(objects.view(&private_state), manifest, &live);
    let described = mask::masked(objects.session.context, described, planned);
    value.set("object", fill(planned.get("object"), &described));
    if secret::is_secret(manifest) && to_json(planned.get("manifest")) != *manifest {
        private_state.withhold(&content::without_placeholders(&content::of(manifest), &live)["data"]);
    }
    Instance { value, private: ManifestPrivate::from(private_state).encode() }
}

async fn wait(objects: Objects<'_>, planned: &Value, written: &mut Written, deadline: Deadline) -> Result<()> {
    objects.until_established(written, deadline).await?;
    // Terraform has validated the configuration again, now that all of it is known.
    let Ok(Some(goal)) = Goal::of(planned) else { return Ok(()) };
    let mut seen = Some(written.live.take());
    let wait = Wait { session: objects.session, object: &written.object, deadline };
    let result = wait.until_ready(&mut seen, &written.baseline, |live| goal.judge(live)).await;
    written.live = seen.unwrap_or_default();
    result
}

impl StoresObjects for ManifestResource {
    fn stored_objects(&self, state: &Value, private: &[u8]) -> Result<Vec<StoredObject>> {
        let private_state = ManifestPrivate::open(private)?.object;
        let uids = private_state.ownership_record.seen_uids(state::uid(state));
        Ok(Vec::from_iter(state::key(&state::address(state), &private_state).map(|key| StoredObject { key, uids })))
    }
}

#[async_trait]
impl Resource for ManifestResource {
    fn schema(&self) -> Schema {
        schema::resource()
    }

    fn identity_schema(&self) -> Option<IdentitySchema> {
        Some(identity::schema(1, true))
    }

    fn identity(&self, state: &Value) -> Value {
        let Address { api_version, kind, namespace, name } = state::address(state);
        let parts = [&api_version, &kind, &name].into_iter().chain(&namespace);
        if parts.into_iter().any(|part| values::is_unknown(&part.as_str().into())) {
            return Value::Unknown;
        }
        identity::value(&api_version, &kind, namespace.unwrap_or_default().into(), name.into())
    }

    fn validate(&self, call: &Call, config: &Value) {
        validate::resource(call, config);
        withheld::note_configured_keys(&self.context, config);
    }

    fn recall(&self, state: &mut Value) {
        mask::recall(&self.context, state);
        state::key(&state::address(state), &PrivateState::default()).inspect(|key| self.context.note_stored(key));
    }

    async fn read(&self, call: &Call, Instance { value, private }: Instance) -> Result<Option<Instance>> {
        self.context.note_refresh();
        if !self.context.is_unknown() {
            return refresh::read(&Session::for_refresh(&self.context, call)?, Instance { value, private }).await;
        }
        let mut opened = ManifestPrivate::open(&private)?;
        opened.object.ownership_record.refreshed = true;
        Ok(Some(Instance { value, private: if opened.takeover { private } else { opened.encode() } }))
    }

    async fn plan(&self, call: &Call, PlanRequest { mut prior, config }: PlanRequest) -> Result<Plan> {
        let planner = ManifestPlanner { context: &self.context, call, config: &config };
        let mut private = ManifestPrivate::open(&prior.private)?;
        let (value, requires_replace) = if prior.value.is_null() {
            let value = planner.create().await?;
            let key = state::key(&state::address(&config), &PrivateState::default());
            let replaced = (!private.takeover).then_some(&mut private.object.ownership_record);
            planner.life_cycle().creation(key.as_ref(), &to_json(config.get("manifest")), replaced).await?;
            if !private.takeover {
                prior.private = private.encode();
            }
            (value, Vec::new())
        } else {
            let (value, Decided { action, dependents, .. }) = planner.update(&prior.value, &private).await?;
            private.name_dependents(dependents, &mut prior.private);
            (value, if let Action::Replace(causes) = action { causes } else { Vec::new() })
        };
        self.check_against_crds(call, &prior.value, &config);
        self.dry_run(call, &prior, config, &value, !requires_replace.is_empty()).await;
        // Otherwise private state changes only with an accepted write, so a refused update is planned again as it was.
        Ok(Plan { planned: Instance { value, private: prior.private }, requires_replace })
    }

    async fn plan_destroy(&self, call: &Call, mut prior: Instance) -> Result<Vec<u8>> {
        let mut private = ManifestPrivate::open(&prior.private)?;
        if let Some(key) = state::key(&state::address(&prior.value), &private.object) {
            let subject = Subject {
                key,
                stored: &mask::unmasked(&prior.value),
                ownership_record: &private.object.ownership_record,
            };
            let planner = Planner { context: &self.context, call, policy: Policy::MANIFEST };
            private.name_dependents(planner.destroy(&subject).await?, &mut prior.private);
        }
        Ok(prior.private)
    }

    async fn create(&self, call: &Call, change: Change) -> Result<Instance> {
        Ok(write(&Session::open(&self.context, call)?, change, "create").await?)
    }

    async fn update(&self, call: &Call, change: Change) -> Result<Instance> {
        Ok(write(&Session::open(&self.context, call)?, change, "update").await?)
    }

    async fn delete(&self, call: &Call, Change { prior, planned, .. }: Change) -> Result<()> {
        let session = &Session::open(&self.context, call)?;
        let objects = Objects { session, manager: &manager(&prior), computed: &[] };
        let (address, manifest) = (state::address(&prior), to_json(prior.get("manifest")));
        let ownership_record = &ManifestPrivate::open(&planned.private)?.object.ownership_record;
        session.hide(|secrets| secrets.add_fields(&patterns::sensitive(&prior)));
        let Some(found) = session.find_own(&address).await? else { return Ok(()) };
        let creation = || objects.creation(&manifest, &found.object);
        let evidence = Evidence::of(state::uid(&prior), ownership_record, planned.private.is_empty(), creation);
        let deadline = Deadline::start(prior.get("timeouts").at(0), "delete", TIMEOUT);
        session.delete(&found, evidence, ownership_record, deadline).await?;
        Ok(())
    }

    async fn import(&self, call: &Call, target: ImportTarget) -> Result<Instance> {
        let address = match target {
            ImportTarget::Id(id) => Address::from_import_id(&id).map_err(|why| {
                Diagnostic::error("Invalid import id").detail(format!(
                    "{why} An id looks like \"apiVersion=v1,kind=ConfigMap,namespace=default,name=example\"."
                ))
            })?,
            ImportTarget::Identity(identity) => {
                let text = |member| identity.get(member).as_str().unwrap_or_default().to_owned();
                let namespace = Some(text("namespace")).filter(|namespace| !namespace.is_empty());
                Address { api_version: text("api_version"), kind: text("kind"), namespace, name: text("name") }
            }
        };
        let session = &Session::open(&self.context, call)?;
        let object = address.object(session.resolve(&address, None).await?);
        let live = session.get(&object).await?.ok_or_else(|| nothing_to_import(&object))?;
        depth::check(&content::lean(live.clone()))
            .map_err(|why| Diagnostic::error(format!("{object} cannot be imported")).detail(why))?;
        Ok(state::imported(&live, &self.context.ignored()))
    }

    fn move_from(&self, _call: &Call, source: MoveSource) -> Result<Instance> {
        let mut moved = moved::from(source)?;
        mask::recall(&self.context, &mut moved.value);
        Ok(moved)
    }

    fn generate_config(&self, state: &Value) -> Option<Value> {
        Some(Value::object([("manifest", state.get("manifest").clone())]))
    }
}
