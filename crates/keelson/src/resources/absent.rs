//! `kubernetes_absent`: keeps an object from existing.

use std::sync::Arc;

use async_trait::async_trait;
use tfplugin::schema::Schema;
use tfplugin::{Call, Change, Diagnostic, Instance, Path, Plan, PlanRequest, Resource, Result, Value};

use crate::arguments::{tables, target};
use crate::catalog::{Field, boolean, checks, lifecycle, string};
use crate::live::ObjectError;
use crate::live::{Context, Deleted, DryRun, Evidence, Found, Intent, Session, StoredObject, StoresObjects};
use crate::object::key::Key;
use crate::object::{Address, uid};
use crate::ownership_record::{KEEP, OwnershipRecord, is_marked_keep};
use crate::schema::stand_ins::StandIns;
use crate::schema::validate::validate;
use crate::timeouts::{Deadline, minutes};

pub struct Absent(pub Arc<Context>);

fn fields() -> Vec<Field> {
    let named = target::fields().into_iter().map(|field| match field.name {
        "metadata" => field.describe("Names the object."),
        _ => field,
    });
    let update = string("update").local("The same for an object that has come back.").must(checks::duration);
    let own = [
        boolean("delete_data").local("Whether to delete an object that holds data, which is otherwise an error."),
        boolean("present").read_only().local("Whether the last refresh found the object. An apply makes it `false`."),
        string("uid").read_only().local(
            "The uid of the object that was last found, or empty if there has been none. If the object goes or is made again \
             between the first plan and its apply, Terraform finds this inconsistent and stops. Plan again.",
        ),
        tables::timeouts("create", "How long to wait for the object to go; 10 minutes by default.").and(update),
        tables::id(target::ID),
    ];
    named.chain(own).collect()
}

fn address(state: &Value) -> Address {
    let part = |path| tables::text(state, path).unwrap_or_default().to_owned();
    let namespace = Some(tables::namespace(state).to_owned());
    Address { api_version: part("api_version"), kind: part("kind"), namespace, name: part("metadata.name") }
}

/// Fails if a guard forbids deleting the object. Gives what would be lost with it, for the delete.
async fn check(session: &Session<'_>, found: &Found, state: &Value) -> Result<OwnershipRecord> {
    let Found { object, live } = found;
    let refusal = |why: String| Err(Diagnostic::error(format!("{object} may not be deleted")).detail(why));
    if is_marked_keep(live) {
        return refusal(format!("It has the annotation {KEEP}. Remove that, or this resource."));
    }
    let (key, dependents) = (Key::of_object(object), session.dependents_of(found).await?);
    let Some(loss) = dependents.loss(&key, lifecycle::loss(live)) else { return Ok(OwnershipRecord::default()) };
    session.context.check_protection(&key, Some(&loss))?;
    if state.get("delete_data").as_bool() != Some(true) && !state.get("delete_data").is_unknown() {
        return refusal(format!("That would delete {loss}. If the data may go, set delete_data = true."));
    }
    match dependents.kept(false) {
        Some(kept) => refusal(format!("It holds {}, which has the annotation {KEEP}.", kept.describe())),
        None => {
            Ok(OwnershipRecord { loss: Some(loss), dependents: dependents.names(&key), ..OwnershipRecord::default() })
        }
    }
}

async fn delete(
    session: &Session<'_>,
    found: &Found,
    checked: &OwnershipRecord,
    deadline: Deadline,
) -> Result<(), ObjectError> {
    let evidence = uid(&found.live).map_or(Evidence::Name, Evidence::Uid);
    match session.delete(found, evidence, checked, deadline).await? {
        Deleted::Yes => Ok(()),
        Deleted::Retained => Err(Diagnostic::error(format!("{} still exists", found.object))
            .detail("It was not deleted, and a warning says why. Remove that cause or this resource, and apply again.")
            .into()),
    }
}

impl Absent {
    /// The uid of what the apply will delete, or unknown if the plan finds nothing: the same apply may make it.
    async fn look(&self, call: &Call, planned: &Value) -> Result<Value> {
        let is_named = ["api_version", "kind", "metadata"].iter().all(|name| planned.get(name).is_wholly_known());
        let Some(session) = Session::open(&self.0, call).ok().filter(|_| is_named) else { return Ok(Value::Unknown) };
        let address = address(planned);
        let Some(found) = &session.find(&address).await? else {
            self.0.note_declared_absent(&Key::of(&address))?;
            warn_of_misspelling(&session, &address).await;
            return Ok(Value::Unknown);
        };
        let checked = &check(&session, found, planned).await?;
        self.0.note_declared_absent(&Key::of_object(&found.object))?;
        let uid = uid(&found.live).unwrap_or_default();
        let loss = checked.loss.as_ref().map(|loss| format!(", with {loss}")).unwrap_or_default();
        let warning = Diagnostic::warning(format!("This plan deletes {}", found.object));
        call.report(
            warning.detail(format!("Only the object with the uid {uid} is deleted{loss}. What it owns goes with it.")),
        );
        if let Some(session) = Session::for_dry_run(&self.0, call) {
            let dry_run = DryRun { address, intent: Intent::Patch, stand_ins: StandIns::default() };
            let deadline = Deadline::start(&Value::Null, "create", minutes(10));
            session.dry_run(dry_run, |session| async move { delete(&session, found, checked, deadline).await }).await;
        }
        Ok(uid.into())
    }

    async fn write(&self, call: &Call, change: Change, operation: &'static str) -> Result<Instance> {
        let (session, mut state) = (&Session::open(&self.0, call)?, change.planned.value);
        // An update that only changes a setting has not shown any object.
        let is_due = change.prior.is_null() || change.prior.get("present").as_bool() == Some(true);
        let found = if is_due { session.find(&address(&state)).await? } else { None };
        let seen = Value::from(found.as_ref().and_then(|found| uid(&found.live)).unwrap_or_default());
        if state.get("uid").is_unknown() {
            state.set("uid", seen.clone());
        }
        if let Some(found) = &found {
            if *state.get("uid") != seen {
                return Err(Diagnostic::error(format!("{} is not the object that the plan named", found.object))
                    .detail("It was made again after the plan, and has not been deleted. Plan again."));
            }
            let checked = &check(session, found, &state).await?;
            delete(session, found, checked, Deadline::start(state.get("timeouts"), operation, minutes(10))).await?;
        }
        state.set("id", target::id(&state));
        Ok(Instance { value: state, private: Vec::new() })
    }
}

/// A kind that is missing is fine, but one that no CRD could bring is more likely a slip, or an API of the past.
async fn warn_of_misspelling(session: &Session<'_>, address: &Address) {
    if !lifecycle::is_custom(address.group())
        && matches!(session.served_in_any_version(address.group(), &address.kind).await, Ok(None))
    {
        let warning =
            Diagnostic::warning(format!("This cluster has no kind {} in {}", address.kind, address.api_version));
        let detail = "So there is nothing to delete. Check the spelling of both, capitals included.";
        session.call.report(warning.detail(detail).at(Path::attribute("kind")));
    }
}

impl StoresObjects for Absent {
    fn stored_objects(&self, state: &Value, _private: &[u8]) -> Result<Vec<StoredObject>> {
        let uids = Vec::from_iter(state.get("uid").as_text().map(str::to_owned));
        Ok(vec![StoredObject { key: Key::of(&address(state)), uids }])
    }
}

#[async_trait]
impl Resource for Absent {
    fn schema(&self) -> Schema {
        tables::schema(&fields(), "Keeps an object from existing: deletes it, and again whenever it comes back.")
    }

    fn validate(&self, call: &Call, config: &Value) {
        validate(call, &fields(), config);
    }

    async fn read(&self, call: &Call, mut current: Instance) -> Result<Option<Instance>> {
        if !self.0.is_unknown() {
            let found = Session::open(&self.0, call)?.find(&address(&current.value)).await?;
            current.value.set("present", found.is_some());
            found.iter().for_each(|found| current.value.set("uid", uid(&found.live).unwrap_or_default()));
        }
        Ok(Some(current))
    }

    async fn plan(&self, call: &Call, request: PlanRequest) -> Result<Plan> {
        let (prior, mut plan) = (&request.prior.value, tables::plan(&fields(), &request));
        let mut planned = request.config.clone();
        planned.set("present", false);
        planned.set("uid", prior.get("uid").clone());
        planned.set(
            "id",
            if target::id(&planned) == target::id(prior) && !prior.is_null() {
                prior.get("id").clone()
            } else {
                Value::Unknown
            },
        );
        if prior.is_null() {
            let uid = self.look(call, &planned).await?;
            planned.set("uid", uid);
        } else if !plan.requires_replace.is_empty() || prior.get("present").as_bool() == Some(true) {
            // For its checks and its warning, which Terraform drops from the second plan of a replacement.
            self.look(call, &planned).await?;
        } else {
            self.0.note_declared_absent(&Key::of(&address(&planned)))?;
        }
        plan.planned.value = planned;
        Ok(plan)
    }

    async fn create(&self, call: &Call, change: Change) -> Result<Instance> {
        self.write(call, change, "create").await
    }

    async fn update(&self, call: &Call, change: Change) -> Result<Instance> {
        self.write(call, change, "update").await
    }

    async fn delete(&self, _call: &Call, _change: Change) -> Result<()> {
        Ok(())
    }
}
