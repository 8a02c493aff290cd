//! The steps of `kubectl_manifest`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use cluster::Propagation;
use install::Release;
use tfplugin::schema::Schema;
use tfplugin::{Call, Change, Diagnostic, ImportTarget, Instance, Path, Plan, PlanRequest, Resource, Result, Value};
use tokio::sync::OwnedMutexGuard;

use super::manifest::{Translator, is_unread, unwrap_private, wrap_private};
use super::schema::{self, FIELDS, FINGERPRINTS, NAMES, PARSED, RECORD, UIDS};
use super::{body, fingerprint};
use crate::arguments::dynamic::to_json;
use crate::arguments::manager;
use crate::catalog::readiness::Verdict;
use crate::decision::Phase;
use crate::live::apply::Objects;
use crate::live::{
    ArgumentNames, Context, DeleteSettings, FieldValidation, Found, Session, StoredObject, StoresObjects, Wait,
};
use crate::manifest::{PrivateState, content};
use crate::object::key::Key;
use crate::object::{Address, uid};
use crate::private::Private;
use crate::resources::manifest::{self, ManifestPrivate, ManifestResource};
use crate::resources::stand_in;
use crate::timeouts::{Deadline, minutes};
use crate::{Json, yaml};

const ARGUMENT_NAMES: ArgumentNames = ArgumentNames {
    force_conflicts: "force_conflicts = true",
    manifest: "yaml_body",
    // Its nulls are left out of a custom kind and of a map of strings.
    removal: "use kubectl",
    ..stand_in::NAMES
};
const FIRST_PAUSE: Duration = Duration::from_secs(3);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub struct KubectlManifest {
    release: Release,
    context: Arc<Context>,
    manifest: ManifestResource,
    /// The uids of the objects that creates have taken over, which the destroy of their earlier resource must leave.
    taken_over: Mutex<BTreeSet<String>>,
    /// Two resources may have one object, and Terraform does not order their steps.
    turns: Mutex<BTreeMap<Key, Arc<tokio::sync::Mutex<()>>>>,
}

fn flag(resource: &Value, name: &str) -> bool {
    resource.get(name).as_bool() == Some(true)
}

fn key(object: &Json) -> Option<Key> {
    manifest::key(&Address::of(object), &PrivateState::default())
}

impl KubectlManifest {
    pub fn new(release: Release, context: Arc<Context>) -> KubectlManifest {
        KubectlManifest {
            release,
            manifest: ManifestResource::new(context.clone()),
            context,
            taken_over: Mutex::default(),
            turns: Mutex::default(),
        }
    }

    fn translator(&self) -> Translator<'_> {
        Translator { release: self.release, context: &self.context }
    }

    fn taken_over(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.taken_over.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn take_turn(&self, object: &Json) -> Option<OwnedMutexGuard<()>> {
        let turn = self.turns.lock().unwrap_or_else(PoisonError::into_inner).entry(key(object)?).or_default().clone();
        Some(turn.lock_owned().await)
    }

    fn begin(&self, call: &Call) {
        stand_in::name_arguments(call, ARGUMENT_NAMES);
        // Whatever `validate_schema` says, alekc/kubectl lets the server drop a field that the kind lacks.
        FieldValidation::of(call).make_lenient();
    }

    /// The manifest's state for an object that a create finds, and takes over as `kubectl apply` would.
    fn adopting(&self, configuration: &Value, live: &Json) -> Instance {
        let mut imported = manifest::imported(live, &self.context.ignored());
        let mut value = configuration.clone();
        ["manifest", "object"].iter().for_each(|name| value.set(name, imported.value.get(name).clone()));
        if let Ok(private) = ManifestPrivate::open(&imported.private) {
            imported.private = ManifestPrivate { unrecorded: false, ..private }.encode();
        }
        Instance { value, private: imported.private }
    }

    /// If the object is as the other provider's last write left it, all that differs from `yaml_body` is the server's doing.
    async fn trust_fingerprint(&self, call: &Call, state: &Value, object: &Json, stored: &mut Instance) -> Result<()> {
        let session = &Session::open(&self.context, call)?;
        let Some(Found { live, .. }) = session.find(&Address::of(object)).await? else { return Ok(()) };
        let fingerprint = fingerprint::of(object, &live, state.get("ignore_fields"));
        if state.get(FINGERPRINTS[0]).as_str() == Some(&fingerprint) {
            let mut private = ManifestPrivate::open(&stored.private)?;
            let objects = Objects { session, manager: &manager(&stored.value), computed: &[] };
            objects.note_changes(&content::of(object), &live, &mut private.object);
            stored.private = private.encode();
        }
        Ok(())
    }

    async fn plan_create(
        &self,
        call: &Call,
        mut request: PlanRequest,
        object: Option<&Json>,
        keeps: bool,
    ) -> Result<Plan> {
        let is_free = |object: &&Json| key(object).is_some_and(|key| keeps || !self.context.is_stored(&key));
        if let Some(object) = object.filter(is_free).filter(|_| self.context.phase(call) != Phase::Apply)
            && let Ok(session) = Session::open(&self.context, call)
            && let Some(Ok(Some(found))) = session.briefly(Box::pin(session.find(&Address::of(object)))).await
            && found.live["metadata"]["deletionTimestamp"].is_null()
        {
            call.report(Diagnostic::warning(format!("{} exists, and is taken over", found.object)).detail(
                "Terraform shows a create. As with kubectl apply, the object is updated in place, and from then on \
                 belongs to this resource.",
            ));
            let private = std::mem::replace(&mut request.prior, self.adopting(&request.config, &found.live)).private;
            self.manifest.plan(call, request).await?;
            return Ok(Plan { planned: Instance { value: Value::Null, private }, ..Plan::default() });
        }
        self.manifest.plan(call, request).await
    }

    /// `None` once no object has the name.
    async fn existing(&self, session: &Session<'_>, resource: &Value, object: &Json) -> Result<Option<Json>> {
        let address = Address::of(object);
        let found = if address.name.is_empty() { None } else { session.find(&address).await? };
        let Some(Found { object, live }) = found else { return Ok(None) };
        // A delete does not wait for finalizers, so the predecessor of a replacement may still be there.
        let is_going = |live: &Json| !live["metadata"]["deletionTimestamp"].is_null();
        if !is_going(&live) {
            return Ok(Some(live));
        }
        let deadline = Deadline::start(resource.get("timeouts"), "create", minutes(10));
        let judge = |live: Option<&Json>| Verdict::ready_if(!live.is_some_and(is_going), "it still has finalizers");
        Wait { session, object: &object, deadline }.until(&mut Some(live), "is still being deleted", judge).await?;
        Ok(None)
    }

    async fn write_once(&self, session: &Session<'_>, change: &Change, object: &Json) -> Result<Instance> {
        let Change { prior, planned, .. } = change;
        let config = self.translator().configuration(&planned.value, Some(object));
        let mut start =
            self.translator().state(&Instance { value: prior.clone(), private: planned.private.clone() })?;
        if prior.is_null()
            && let Some(live) = self.existing(session, &planned.value, object).await?
        {
            self.taken_over().extend(uid(&live).map(str::to_owned));
            start = self.adopting(&config, &live);
        }
        let mut value = config.clone();
        value.set("object", Value::Unknown);
        let change = Change { prior: start.value, planned: Instance { value, private: start.private }, config };
        match change.prior.is_null() {
            true => self.manifest.create(session.call, change).await,
            false => self.manifest.update(session.call, change).await,
        }
    }

    async fn write(&self, call: &Call, change: Change) -> Result<Instance> {
        self.begin(call);
        let (session, object) = (&Session::open(&self.context, call)?, body::object(&change.planned.value)?);
        let object = &object.unwrap_or_default();
        let _turn = self.take_turn(object).await;
        let mut outcome = self.write_once(session, &change, object).await;
        let mut pause = FIRST_PAUSE;
        for _ in 0..self.context.stand_in().apply_retries {
            if outcome.is_ok() || session.unless_stopped(tokio::time::sleep(pause)).await.is_err() {
                break;
            }
            (outcome, pause) = (self.write_once(session, &change, object).await, LONGEST_PAUSE.min(pause * 2));
        }
        let (written, mut state) = (outcome?, change.planned.value);
        let seen = Address::of(&to_json(written.value.get("object")));
        let live = session.find(&seen).await.ok().flatten().map(|found| found.live).unwrap_or_default();
        let fingerprint = fingerprint::of(object, &live, state.get("ignore_fields"));
        FINGERPRINTS.iter().for_each(|name| state.set(name, fingerprint.as_str()));
        UIDS.iter().for_each(|name| state.set(name, uid(&live)));
        if state.get("id").is_unknown() {
            state.set("id", body::self_link(&if live.is_null() { seen } else { Address::of(&live) }));
        }
        Ok(self.translator().stored(state, object, &written))
    }
}

impl StoresObjects for KubectlManifest {
    fn stored_objects(&self, state: &Value, private: &[u8]) -> Result<Vec<StoredObject>> {
        let stored = self.translator().state(&Instance { value: state.clone(), private: private.to_vec() })?;
        self.manifest.stored_objects(&stored.value, &stored.private)
    }
}

#[async_trait]
impl Resource for KubectlManifest {
    fn schema(&self) -> Schema {
        schema::schema(self.release)
    }

    fn legacy_type_system(&self) -> bool {
        true
    }

    fn validate(&self, call: &Call, config: &Value) {
        self.begin(call);
        if config.get("delete_cascade").as_text().is_some_and(|it| !["Background", "Foreground"].contains(&it)) {
            call.report(Diagnostic::error("Invalid delete_cascade").detail("It must be Background or Foreground."));
        }
        let fields = config.get("wait_for").at(0).get("field").items();
        if fields.iter().any(|it| it.get("value_type").as_text().is_some_and(|it| !["eq", "regex"].contains(&it))) {
            call.report(Diagnostic::error("Invalid value_type").detail("It must be eq or regex."));
        }
        let text = config.get("yaml_body").as_str().unwrap_or_default();
        if yaml::documents_as_written(text).is_ok_and(|documents| documents.len() > 1) {
            call.report(
                Diagnostic::warning("Only the first document of yaml_body is applied")
                    .detail("For the others, use for_each over the manifests of a kubectl_file_documents data source."),
            );
        }
        match body::object(config) {
            Ok(object) => self.manifest.validate(call, &self.translator().configuration(config, object.as_ref())),
            Err(error) => call.report(error),
        }
    }

    fn recall(&self, state: &mut Value) {
        // The refresh reports a state that cannot be read.
        let instance = Instance { value: state.clone(), private: Vec::new() };
        let (Ok(mut stored), Ok(Some(object))) = (self.translator().state(&instance), body::object(state)) else {
            return;
        };
        self.manifest.recall(&mut stored.value);
        if !is_unread(state) {
            state.set(FIELDS, self.translator().fields(state, &object, &to_json(stored.value.get("manifest"))));
        }
    }

    async fn read(&self, call: &Call, current: Instance) -> Result<Option<Instance>> {
        self.begin(call);
        let (mut stored, object) = (self.translator().state(&current)?, body::object(&current.value)?);
        let object = &object.unwrap_or_default();
        if is_unread(&current.value) {
            if self.context.is_unknown() {
                return Ok(Some(current));
            }
            self.trust_fingerprint(call, &current.value, object, &mut stored).await?;
        }
        let read = self.manifest.read(call, stored).await?;
        Ok(read.map(|read| self.translator().stored(current.value, object, &read)))
    }

    async fn plan(&self, call: &Call, PlanRequest { prior, mut config }: PlanRequest) -> Result<Plan> {
        if let [wait_for] = config.get("wait_for").items() {
            let mut wait_for = wait_for.clone();
            wait_for.set("field", stand_in::with_default_in_each(wait_for.get("field"), "value_type", "eq"));
            config.set("wait_for", vec![wait_for]);
        }
        let mut planned = stand_in::arguments(&self.schema().block, &schema::defaults(), &config, &prior.value);
        self.begin(call);
        let (translator, object) = (self.translator(), body::object(&planned)?);
        let is_changed = |name: &str| planned.get(name) != prior.value.get(name);
        let has_same_arguments =
            planned.as_map().into_iter().flatten().all(|(name, _)| name == "id" || !is_changed(name));
        let keeps_body = !["yaml_body", "override_namespace", "sensitive_fields"].into_iter().any(is_changed);
        let is_forced = !prior.value.is_null() && flag(&planned, "force_new") && is_changed("yaml_body");
        let start = translator.state(&prior)?;
        let request = PlanRequest { prior: start.clone(), config: translator.configuration(&planned, object.as_ref()) };
        let plan = match prior.value.is_null() {
            true => self.plan_create(call, request, object.as_ref(), flag(&planned, "apply_only")).await?,
            false if is_forced => Plan { planned: start.clone(), requires_replace: vec![Path::default()] },
            false => self.manifest.plan(call, request).await?,
        };
        let private = wrap_private(&plan.planned.private);
        if has_same_arguments && plan.planned.value == start.value && plan.requires_replace.is_empty() {
            return Ok(Plan { planned: Instance { value: prior.value, private }, ..Plan::default() });
        }

        let stays = |name: &str| if prior.value.is_null() { Value::Unknown } else { prior.value.get(name).clone() };
        let results = NAMES.into_iter().chain(UIDS).chain(["id", PARSED]);
        results.for_each(|name| planned.set(name, stays(name)));
        let mut unknown = Vec::from_iter(FINGERPRINTS.into_iter().chain([RECORD, FIELDS]));
        match &object {
            None => unknown.extend(["api_version", PARSED]),
            Some(object) if !keeps_body => body::describe(&mut planned, object),
            Some(_) => {}
        }
        let planned_uid = plan.planned.value.get("object").get("metadata").get("uid");
        if planned_uid.as_str() != prior.value.get("uid").as_str() {
            unknown.extend(UIDS);
        }
        unknown.into_iter().for_each(|name| planned.set(name, Value::Unknown));
        // A create has all of that in `yaml_body_parsed`.
        if let Some(object) =
            object.filter(|_| !prior.value.is_null() && planned.get("sensitive_fields").is_wholly_known())
        {
            planned.set(FIELDS, translator.planned_fields(&prior.value, &planned, &object)?);
        }
        let causes =
            ["yaml_body", "override_namespace"].into_iter().filter(|it| planned.get(it) != prior.value.get(it));
        // With neither, it is drift that cannot be undone in place.
        let cause = causes.into_iter().next().unwrap_or(RECORD);
        let requires_replace = Vec::from_iter((!plan.requires_replace.is_empty()).then(|| Path::attribute(cause)));
        Ok(Plan { planned: Instance { value: planned, private }, requires_replace })
    }

    async fn plan_destroy(&self, call: &Call, prior: Instance) -> Result<Vec<u8>> {
        self.begin(call);
        if flag(&prior.value, "apply_only") {
            return Ok(prior.private);
        }
        Ok(wrap_private(&self.manifest.plan_destroy(call, self.translator().state(&prior)?).await?))
    }

    async fn create(&self, call: &Call, change: Change) -> Result<Instance> {
        self.write(call, change).await
    }

    async fn update(&self, call: &Call, change: Change) -> Result<Instance> {
        self.write(call, change).await
    }

    async fn delete(&self, call: &Call, Change { prior, planned, config }: Change) -> Result<()> {
        self.begin(call);
        let _turn = self.take_turn(&body::object(&prior)?.unwrap_or_default()).await;
        if flag(&prior, "apply_only") || prior.get("live_uid").as_str().is_some_and(|it| self.taken_over().contains(it))
        {
            return Ok(());
        }
        let propagation = match prior.get("delete_cascade").as_text() {
            Some("Foreground") => Propagation::Foreground,
            None if flag(&prior, "wait") => Propagation::Foreground,
            _ => Propagation::Background,
        };
        let settings = DeleteSettings { skips_wait: !flag(&prior, "wait"), propagation: Some(propagation) };
        let prior = self.translator().state(&Instance { value: prior, private: Vec::new() })?.value;
        let planned = Instance { value: Value::Null, private: unwrap_private(&planned.private) };
        settings.during(call, self.manifest.delete(call, Change { prior, planned, config })).await
    }

    async fn import(&self, call: &Call, target: ImportTarget) -> Result<Instance> {
        let id = if let ImportTarget::Id(id) = target { id } else { String::new() };
        let (api_version, kind, name, namespace) = match Vec::from_iter(id.split("//"))[..] {
            [api_version, kind, name] => (api_version, kind, name, ""),
            [api_version, kind, name, namespace] => (api_version, kind, name, namespace),
            _ => {
                return Err(Diagnostic::error("Invalid import id").detail(format!(
                    "{id:?} is not apiVersion//kind//name, with //namespace for a kind that has one, such as \
                     \"v1//ConfigMap//settings//default\"."
                )));
            }
        };
        let parts = [("api_version", api_version), ("kind", kind), ("name", name), ("namespace", namespace)];
        let identity = Value::object(parts.map(|(member, text)| (member, text.into())));
        let imported = self.manifest.import(call, ImportTarget::Identity(identity)).await?;
        let object = to_json(imported.value.get("manifest"));
        let id = body::self_link(&Address::of(&object));
        let mut state = Value::object([("id", id.into()), ("yaml_body", yaml::to_string(&object).into())]);
        stand_in::fill_defaults(&schema::defaults(), &mut state);
        body::describe(&mut state, &object);
        Ok(self.translator().stored(state, &object, &imported))
    }
}
