//! Keeps a resource to the cluster that its state belongs to.
//!
//! [`OnOwnCluster`] stands between Terraform and every resource that writes to objects. It keeps the cluster in private
//! state, where the resource never sees it. The rules are in [`crate::cluster_id`].

mod check;

use std::sync::Arc;

use async_trait::async_trait;
use tfplugin::schema::{IdentitySchema, Schema};
use tfplugin::{Call, Change, ImportTarget, Instance, MoveSource, Plan, PlanRequest, Resource, Result, Value};

pub use self::check::StoredObject;
use super::{Context, Redaction, SHOW_VALUES, Session};
use crate::Json;
use crate::cluster_id::ClusterId;

pub trait StoresObjects: Resource {
    /// The objects that a state names. `private` is empty in the destroy step of a tainted resource.
    fn stored_objects(&self, state: &Value, private: &[u8]) -> Result<Vec<StoredObject>>;
}

pub struct OnOwnCluster {
    pub resource: Box<dyn StoresObjects>,
    pub context: Arc<Context>,
}

fn record(cluster: Option<&ClusterId>, private: &mut Vec<u8>) {
    if let Some(cluster) = cluster {
        cluster.put_into(private);
    }
}

impl OnOwnCluster {
    /// Lets the `show_values` of a configuration or a state decide what the call's messages print.
    fn heed_show_values(&self, call: &Call, resource: &Value) {
        Redaction::of(call).show_values(self.context.shows_values(resource) && !resource.get(SHOW_VALUES).is_unknown());
    }

    /// Takes the recorded cluster out of `prior`, and fails if the plan is known to be for another.
    async fn begin_plan(&self, call: &Call, prior: &mut Instance) -> Result<Option<ClusterId>> {
        let Some(recorded) = ClusterId::take_from(&mut prior.private) else { return Ok(None) };
        if !prior.value.is_null()
            && let Ok(session) = Session::open(&self.context, call)
            && session.needs_check_in_plan(&recorded).await
        {
            session.check_write(&recorded, &self.resource.stored_objects(&prior.value, &prior.private)?).await?;
        }
        Ok(Some(recorded))
    }

    /// Likewise for an update or a delete.
    async fn begin_write(&self, session: &Session<'_>, change: &mut Change) -> Result<Option<ClusterId>> {
        let Some(recorded) = ClusterId::take_from(&mut change.planned.private) else { return Ok(None) };
        session.check_write(&recorded, &self.resource.stored_objects(&change.prior, &change.planned.private)?).await?;
        Ok(Some(recorded))
    }
}

#[async_trait]
impl Resource for OnOwnCluster {
    async fn read(&self, call: &Call, mut current: Instance) -> Result<Option<Instance>> {
        self.heed_show_values(call, &current.value);
        let recorded = ClusterId::take_from(&mut current.private);
        let session = Session::open(&self.context, call).ok();
        let (mut objects, mut accepted) = (Vec::new(), None);
        if let (Some(session), Some(recorded)) = (&session, &recorded) {
            objects = self.resource.stored_objects(&current.value, &current.private)?;
            accepted = session.accept_cluster(recorded, &objects).await;
        }

        // The read comes first: it opens the connection, and its error says more if the cluster cannot be reached.
        let mut refreshed = self.resource.read(call, current).await?;
        let cluster = match (session.filter(|_| !call.has_errors()), recorded) {
            (None, recorded) => recorded,
            (Some(_), _) if accepted.is_some() => accepted,
            (Some(session), None) => Some(session.cluster_to_record(None).await),
            (Some(session), Some(recorded)) => match session.check_refresh(&recorded, &objects).await {
                Ok(cluster) => Some(cluster),
                Err(error) => {
                    // The read's warnings are about someone else's objects.
                    call.take_diagnostics();
                    return Err(error);
                }
            },
        };
        if let Some(refreshed) = &mut refreshed {
            record(cluster.as_ref(), &mut refreshed.private);
        }
        Ok(refreshed)
    }

    async fn plan(&self, call: &Call, mut request: PlanRequest) -> Result<Plan> {
        self.heed_show_values(call, &request.config);
        let mut cluster = self.begin_plan(call, &mut request.prior).await?;
        // A tainted resource is planned as a first create, and its destroy step gets only this plan's private state.
        // Its refresh has checked the cluster.
        if cluster.is_none() && request.prior.value.is_null() {
            cluster = self.context.cluster_lookup().known().cloned();
        }
        let mut plan = self.resource.plan(call, request).await?;
        record(cluster.as_ref(), &mut plan.planned.private);
        Ok(plan)
    }

    async fn plan_destroy(&self, call: &Call, mut prior: Instance) -> Result<Vec<u8>> {
        self.heed_show_values(call, &prior.value);
        let cluster = self.begin_plan(call, &mut prior).await?;
        let mut private = self.resource.plan_destroy(call, prior).await?;
        record(cluster.as_ref(), &mut private);
        Ok(private)
    }

    async fn create(&self, call: &Call, mut change: Change) -> Result<Instance> {
        self.heed_show_values(call, &change.planned.value);
        if let Some(recorded) = ClusterId::take_from(&mut change.planned.private) {
            Session::open(&self.context, call)?.check_replacement(&recorded).await?;
        }
        let mut created = self.resource.create(call, change).await?;
        if let Ok(session) = Session::open(&self.context, call) {
            session.cluster_to_record(None).await.put_into(&mut created.private);
        }
        Ok(created)
    }

    async fn update(&self, call: &Call, mut change: Change) -> Result<Instance> {
        self.heed_show_values(call, &change.planned.value);
        let session = Session::open(&self.context, call)?;
        let recorded = self.begin_write(&session, &mut change).await?;
        let mut updated = self.resource.update(call, change).await?;
        session.cluster_to_record(recorded.as_ref()).await.put_into(&mut updated.private);
        Ok(updated)
    }

    async fn delete(&self, call: &Call, mut change: Change) -> Result<()> {
        self.heed_show_values(call, &change.prior);
        self.begin_write(&Session::open(&self.context, call)?, &mut change).await?;
        self.resource.delete(call, change).await
    }

    /// The refresh that follows records the cluster.
    async fn import(&self, call: &Call, target: ImportTarget) -> Result<Instance> {
        self.resource.import(call, target).await
    }

    fn move_from(&self, call: &Call, mut source: MoveSource) -> Result<Instance> {
        let cluster = ClusterId::take_from(&mut source.private);
        let mut moved = self.resource.move_from(call, source)?;
        record(cluster.as_ref(), &mut moved.private);
        Ok(moved)
    }

    fn schema(&self) -> Schema {
        self.resource.schema()
    }

    fn legacy_type_system(&self) -> bool {
        self.resource.legacy_type_system()
    }

    fn identity_schema(&self) -> Option<IdentitySchema> {
        self.resource.identity_schema()
    }

    fn identity(&self, state: &Value) -> Value {
        self.resource.identity(state)
    }

    fn validate(&self, call: &Call, config: &Value) {
        self.resource.validate(call, config);
    }

    fn upgrade(&self, version: i64, state: Json) -> Result<Json> {
        self.resource.upgrade(version, state)
    }

    fn recall(&self, state: &mut Value) {
        self.resource.recall(state);
    }

    fn generate_config(&self, state: &Value) -> Option<Value> {
        self.resource.generate_config(state)
    }
}
