//! `kubernetes_patch`: owns some fields of someone else's object, and puts back what it overwrote.
//!
//! It writes a merge patch and not a server-side apply, which could neither remove a field nor restore one.

mod earlier;
mod fields;
mod hand_back;
mod private_state;
mod seal;
mod shared_fields;
#[cfg(test)]
mod tests;
mod write;

use std::sync::Arc;

use async_trait::async_trait;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cluster::ApiResource;
use tfplugin::schema::{Attribute, Schema};
use tfplugin::{Call, Change, Diagnostic, Instance, Path, Plan, PlanRequest, Resource, Result, Type, Value};

use self::private_state::PatchPrivate;
use self::write::{Outcome, Write};
use crate::Json;
use crate::arguments::dynamic::{like, to_json};
use crate::arguments::tables;
use crate::arguments::target::{self, Target};
use crate::catalog::lifecycle::STATEFUL_SET;
use crate::catalog::{Field, boolean, lookup, one_of, string};
use crate::live::ObjectError;
use crate::live::{Context, Failure, Found, Session, StoredObject, StoresObjects};
use crate::manifest::content;
use crate::object::key::Key;
use crate::object::{Address, depth, list_placeholders};
use crate::ownership::PATCH_MANAGER;
use crate::private::Private;
use crate::schema::stand_ins::StandIns;
use crate::schema::validate::validate;

const SNAPSHOT: &str = "snapshot";

/// What names the object, and what only the server writes.
const OFF_LIMITS: &[&str] = &[
    "apiVersion",
    "kind",
    "status",
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "metadata.resourceVersion",
    "metadata.managedFields",
];

pub struct Patch(pub Arc<Context>);

/// All but `patch`, whose type no table has.
fn fields() -> Vec<Field> {
    let force = boolean("force").local(
        "Whether to change a field that another manager owns by server-side apply, or that another patch has set, by \
         default `false`.",
    );
    let on_destroy = one_of("on_destroy", &["restore", "keep"]).local(
        "What a destroy does to the fields: `restore` their earlier values, which is the default, or `keep` them.",
    );
    let snapshot =
        string(SNAPSHOT).read_only().sensitive().local("An opaque record of what the patch has overwritten.");
    [target::fields(), vec![force, on_destroy, snapshot, tables::id(target::ID)]].concat()
}

/// Terraform withholds private state when it replaces a tainted resource, so an attribute has a copy. To keep it out
/// of plans, it is renewed only when the patch names other fields.
fn instance(mut value: Value, private_state: &PatchPrivate) -> Instance {
    let private = private_state.encode();
    if value.get(SNAPSHOT).is_unknown() {
        value.set(SNAPSHOT, BASE64_STANDARD.encode(&private));
    }
    Instance { value, private }
}

fn recall(state: &Value, private: &[u8]) -> Result<PatchPrivate> {
    match state.get(SNAPSHOT).as_str().filter(|_| private.is_empty()) {
        Some(snapshot) => Ok(PatchPrivate::open(&BASE64_STANDARD.decode(snapshot).unwrap_or_default())?.outdated()),
        None => PatchPrivate::open(private),
    }
}

/// The patch with its scalars in the API's types, and a Secret's `stringData` as the `data` that is stored.
async fn as_sent(target: &Target<'_>, patch: &Json) -> Result<Json, ObjectError> {
    let Target { session, object } = target;
    let ApiResource { api_version, kind, .. } = &object.resource;
    let mut requested = session.schemas(&object.resource, None).await?.fit(&object.resource, patch.clone());
    if api_version == "v1" && kind == "Secret" {
        content::fold_string_data(&mut requested);
    }
    Ok(requested)
}

async fn write(session: &Session<'_>, change: Change) -> Result<Instance, ObjectError> {
    let Instance { value: mut planned, private } = change.planned;
    if planned.get("id").is_unknown() {
        planned.set("id", target::id(&planned));
    }
    let (private_state, patch) = (&recall(&change.prior, &private)?.with_key()?, to_json(planned.get("patch")));
    let target = &Target::named(session, &planned).await?;
    let (requested, force) = (as_sent(target, &patch).await?, planned.get("force").as_bool() == Some(true));
    let write = Write { target, private_state, patch: &requested, force, keep: false };
    let Outcome { result, sent, .. } = write.run().await;
    match (result, sent) {
        (Ok(reply), sent) => {
            let private_state = sent.map_or_else(|| private_state.clone(), |sent| sent.attempt.private_state);
            let (private_state, news) = private_state.settle(patch, requested, &reply);
            session.report_overrides(&target.object, &news);
            Ok(instance(planned, &private_state))
        }
        (Err(failure), Some(sent)) => {
            let is_in_doubt = write.is_in_doubt(&failure, &sent).await;
            let error = target.explain(failure, "patch");
            if !is_in_doubt {
                return Err(error);
            }
            // The write may have happened, and then state has the only copy of what it overwrote.
            session.call.report(error);
            Ok(instance(if change.prior.is_null() { planned } else { change.prior }, &sent.attempt.private_state))
        }
        (Err(failure), None) => Err(target.explain(failure, "patch")),
    }
}

async fn restore(session: &Session<'_>, change: Change) -> Result<()> {
    let private_state = &recall(&change.prior, &change.planned.private)?;
    let Some(target) = &Target::in_any_version(session, &change.prior).await? else { return Ok(()) };
    let keep = change.prior.get("on_destroy").as_str() == Some("keep");
    if let Some(scale_down) = &private_state.scale_down {
        session.context.allow_scale_down(&Key::of_object(&target.object), scale_down.clone());
    }
    let write = Write { target, private_state, patch: &Json::Null, force: false, keep };
    match write.run().await.result {
        Ok(_) | Err(Failure::Absent) => Ok(()),
        Err(failure) => {
            let mut error = Diagnostic::from(target.explain(failure, "patch"));
            if !keep {
                error.detail += "\n\nTo leave the fields as they are, apply with on_destroy = \"keep\" first.";
            }
            Err(error)
        }
    }
}

impl Patch {
    async fn dry_run(&self, call: &Call, PlanRequest { prior, config }: &PlanRequest, plan: &Plan) -> Option<()> {
        let mut stand_ins = StandIns::default();
        let mut state = stand_ins.in_table(&fields(), config)?;
        state.set("patch", stand_ins.in_manifest(config.get("patch"))?);
        let (dry_run, change) = target::dry_run(prior, plan, state, stand_ins, None)?;
        let session = Session::for_dry_run(&self.0, call)?;
        session.dry_run(dry_run, |session| async move { write(&session, change).await }).await;
        Some(())
    }

    /// Names the PVCs that the destroy of `prior` deletes. Gives the private state for that destroy.
    async fn plan_restore(&self, call: &Call, prior: &Instance) -> Result<Vec<u8>> {
        let address = target::address(&prior.value, None);
        let may_scale = (address.group(), address.kind.as_str()) == STATEFUL_SET
            && prior.value.get("on_destroy").as_str() != Some("keep");
        let Some(session) = Session::open(&self.0, call).ok().filter(|_| may_scale) else {
            return Ok(prior.private.clone());
        };
        let mut private_state = recall(&prior.value, &prior.private)?;
        private_state.scale_down = None;
        // If the cluster cannot be asked, the destroy refuses to delete PVCs.
        if let Some(Ok(Some(Found { object, live }))) = session.briefly(session.find(&address)).await {
            let desired = private_state.attempt(&Json::Null, &live, &|_| false).desired;
            private_state.scale_down = session.plan_scale_down(&object, [&live, &desired], PATCH_MANAGER).await?;
        }
        Ok(private_state.encode())
    }

    /// `state` names the object. `patch` is null for a destroy.
    async fn warn_of_crd_losses(&self, call: &Call, prior: &Instance, state: &Value, patch: &Json) -> Option<()> {
        let address = Address {
            api_version: state.get("api_version").as_str()?.into(),
            kind: state.get("kind").as_str()?.into(),
            namespace: None,
            name: state.get("metadata").at(0).get("name").as_str()?.into(),
        };
        self.0.note_patched(&address);
        let (session, private_state) = (Session::open(&self.0, call).ok()?, recall(&prior.value, &prior.private).ok()?);
        let keeps = patch.is_null() && state.get("on_destroy").as_str() == Some("keep");
        session
            .warn_of_crd_losses(&address, false, |live| private_state.attempt(patch, live, &|_| keeps).desired)
            .await;
        Some(())
    }
}

impl StoresObjects for Patch {
    fn stored_objects(&self, state: &Value, private: &[u8]) -> Result<Vec<StoredObject>> {
        let uids = Vec::from_iter(recall(state, private)?.uid.as_str().map(str::to_owned));
        Ok(vec![StoredObject { key: Key::of(&target::address(state, None)), uids }])
    }
}

#[async_trait]
impl Resource for Patch {
    fn schema(&self) -> Schema {
        let description = "Owns some fields of an object that someone else manages, and puts back their earlier values \
                           when it is destroyed or drops them.";
        let patch = Attribute::required("patch", Type::Dynamic).describe(
            "The fields to set, in the API's own names: maps are merged, list items are matched by `name` or their other \
             merge key, any other list is replaced, and `null` removes a field.",
        );
        let mut schema = tables::schema(&fields(), description);
        schema.block.attributes.push(patch);
        schema
    }

    fn validate(&self, call: &Call, config: &Value) {
        validate(call, &fields(), config);
        let refuse = |detail: String| {
            call.report(Diagnostic::error("Invalid patch").detail(detail).at(Path::attribute("patch")))
        };
        let patch = config.get("patch");
        let is_object = |value: &Value| value.is_unknown() || value.as_map().is_some();
        if !is_object(patch) {
            refuse("It must be an object, such as { data = { mode = \"new\" } }. For text, use yamldecode.".into());
        } else if patch
            .as_map()
            .and_then(|members| members.get("metadata"))
            .is_some_and(|metadata| !is_object(metadata))
        {
            refuse("Its metadata must be an object.".into());
        }
        depth::check(&to_json(patch)).unwrap_or_else(refuse);
        for path in OFF_LIMITS {
            let (parent, name) =
                path.split_once('.').map_or((patch, *path), |(parent, name)| (lookup(patch, parent), name));
            if parent.as_map().is_some_and(|members| members.contains_key(name)) {
                refuse(format!(
                    "A patch cannot set {path}. Remove it: api_version, kind and metadata name the object."
                ));
            }
        }
    }

    async fn read(&self, call: &Call, mut current: Instance) -> Result<Option<Instance>> {
        if self.0.is_unknown() {
            return Ok(Some(current));
        }
        let (session, state) = (&Session::open(&self.0, call)?, &mut current.value);
        let mut private_state = recall(state, &current.private)?;
        // A destroy that failed has left it, and it holds only for that plan.
        if private_state.scale_down.take().is_some() {
            current.private = private_state.encode();
        }
        let live = match Target::in_any_version(session, state).await? {
            Some(target) => target.get().await?,
            None => None,
        };
        if let Some(live) = &live
            && private_state.uid.as_str().is_some_and(|uid| self.0.is_restored(uid))
        {
            private_state.uid = live["metadata"]["uid"].clone();
            current.private = private_state.encode();
        }
        match live.map(|live| private_state.refresh(&live)) {
            None => call.report(target::vanished(tables::text(state, "kind").unwrap_or_default(), state)),
            Some(Some(shown)) if to_json(state.get("patch")) != shown => {
                let stored = state.get("patch");
                let shown =
                    list_placeholders::keep_places(&depth::storable(shown), &stored.to_json().unwrap_or_default());
                state.set("patch", like(&shown, stored));
            }
            Some(_) => {}
        }
        Ok(Some(current))
    }

    async fn plan(&self, call: &Call, request: PlanRequest) -> Result<Plan> {
        let PlanRequest { prior: Instance { value: prior, .. }, config } = &request;
        let mut plan = tables::plan(&fields(), &request);
        let mut planned = config.clone();
        if config.get("patch").to_json().is_some_and(|patch| Some(patch) == prior.get("patch").to_json()) {
            planned.set("patch", prior.get("patch").clone());
        }
        let paths = |state: &Value| {
            let patch = list_placeholders::without(state.get("patch").to_json()?);
            Some(fields::of(&patch).into_iter().map(|field| field.path).collect::<Vec<_>>())
        };
        let names_the_same = !prior.is_null() && paths(config) == paths(prior);
        planned.set(SNAPSHOT, if names_the_same { prior.get(SNAPSHOT).clone() } else { Value::Unknown });
        if config.get("id").is_null() {
            let is_same = ["api_version", "kind", "metadata"].iter().all(|name| config.get(name) == prior.get(name));
            planned.set("id", if is_same { prior.get("id").clone() } else { Value::Unknown });
        }
        plan.planned.value = planned;
        if !prior.is_null() && !plan.requires_replace.is_empty() {
            plan.planned.private = self.plan_restore(call, &request.prior).await?;
        }
        self.dry_run(call, &request, &plan).await;
        if plan.planned.value != *prior {
            self.warn_of_crd_losses(call, &request.prior, config, &to_json(config.get("patch"))).await;
        }
        Ok(plan)
    }

    async fn plan_destroy(&self, call: &Call, prior: Instance) -> Result<Vec<u8>> {
        self.warn_of_crd_losses(call, &prior, &prior.value, &Json::Null).await;
        self.plan_restore(call, &prior).await
    }

    async fn create(&self, call: &Call, mut change: Change) -> Result<Instance> {
        // In a replacement, that is the private state of the patch that is replaced.
        change.planned.private.clear();
        self.update(call, change).await
    }

    async fn update(&self, call: &Call, change: Change) -> Result<Instance> {
        let session = &Session::open(&self.0, call)?;
        Ok(write(session, change).await?)
    }

    async fn delete(&self, call: &Call, change: Change) -> Result<()> {
        let session = &Session::open(&self.0, call)?;
        restore(session, change).await
    }
}
