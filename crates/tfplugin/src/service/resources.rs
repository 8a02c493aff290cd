//! The life of a managed resource: validate, read, plan, apply and import. No failure here loses a state.

use super::Service;
use super::registry::Encoded;
use super::run::{attempt, check, diagnostics};
use crate::codec;
use crate::{Call, Change, ImportTarget, Instance, PlanRequest, Value, proto};

impl Service {
    pub(super) async fn validate_resource(
        &self,
        call: &Call,
        request: proto::ValueRequest,
    ) -> proto::DiagnosticsResponse {
        check(call, || {
            let resource = self.resources.get(&request.type_name)?;
            resource.inner().validate(call, &resource.codec().decode(&request.value)?);
            Ok(())
        })
        .await
    }

    pub(super) async fn read(&self, call: &Call, request: proto::ReadRequest) -> proto::ReadResponse {
        let read = attempt(call, async {
            let resource = self.resources.get(&request.type_name)?;
            let current =
                Instance { value: resource.codec().decode(&request.state)?, private: request.private.clone() };
            Ok(match resource.inner().read(call, current).await? {
                Some(instance) => resource.encode(call, instance).await,
                None => Encoded::gone(),
            })
        });
        let Encoded { state, private, identity } = match read.await {
            Some(encoded) => encoded,
            None => self.unchanged(call, &request.type_name, request.state, request.private).await,
        };
        proto::ReadResponse { state, private, identity, diagnostics: diagnostics(call), deferred: self.deferral() }
    }

    pub(super) async fn plan(&self, call: &Call, request: proto::ChangeRequest) -> proto::PlanResponse {
        let proto::ChangeRequest { type_name, prior, planned, config, private } = request;
        let is_destroy = codec::is_null(&{ planned });
        let response = attempt(call, async {
            let resource = self.resources.get(&type_name)?;
            let prior = Instance { value: resource.codec().take(prior)?, private };
            let config = resource.codec().take(config)?;
            let base =
                proto::PlanResponse { legacy_type_system: resource.inner().legacy_type_system(), ..Default::default() };
            if is_destroy {
                let private = resource.inner().plan_destroy(call, prior).await?;
                return Ok(proto::PlanResponse { planned: Some(codec::null()), private, ..base });
            }

            let creates = prior.value.is_null();
            let plan = resource.inner().plan(call, PlanRequest { prior, config }).await?;
            let same_object = !creates && plan.requires_replace.is_empty();
            Ok(proto::PlanResponse {
                identity: if same_object { resource.identity(call, &plan.planned.value).await } else { None },
                planned: Some(resource.codec().encode(call, plan.planned.value)),
                private: plan.planned.private,
                requires_replace: plan.requires_replace.into_iter().map(Into::into).collect(),
                ..base
            })
        });
        let response = response.await.unwrap_or_default();
        proto::PlanResponse { diagnostics: diagnostics(call), deferred: self.deferral(), ..response }
    }

    pub(super) async fn apply(&self, call: &Call, request: proto::ChangeRequest) -> proto::ApplyResponse {
        let proto::ChangeRequest { type_name, prior, planned, config, private } = request;
        let mut legacy_type_system = false;
        let applied = attempt(call, async {
            let resource = self.resources.get(&type_name)?;
            legacy_type_system = resource.inner().legacy_type_system();
            let codec = resource.codec();
            let planned = Instance { value: codec.take(planned)?, private: private.clone() };
            let change = Change { planned, config: codec.take(config)?, prior: codec.decode(&prior)? };
            let instance = if change.planned.value.is_null() {
                return resource.inner().delete(call, change).await.map(|()| Encoded::gone());
            } else if change.prior.is_null() {
                resource.inner().create(call, change).await?
            } else {
                resource.inner().update(call, change).await?
            };
            Ok(resource.encode(call, instance).await)
        });
        let Encoded { state, private, identity } = match applied.await {
            Some(encoded) => encoded,
            None => self.unchanged(call, &type_name, prior, private).await,
        };
        proto::ApplyResponse { state, private, identity, legacy_type_system, diagnostics: diagnostics(call) }
    }

    pub(super) async fn import(&self, call: &Call, request: proto::ImportRequest) -> proto::ImportResponse {
        let imported = attempt(call, async {
            let resource = self.resources.get(&request.type_name)?;
            let identity = request.identity.and_then(|identity| identity.data);
            let target = match codec::is_null(&identity) {
                true => ImportTarget::Id(request.id),
                false => ImportTarget::Identity(resource.decode_identity(&identity)?),
            };
            if self.deferral().is_some() {
                let state = Some(resource.codec().encode(call, Value::Unknown));
                return Ok(proto::Imported { type_name: request.type_name, state, ..Default::default() });
            }
            let instance = resource.inner().import(call, target).await?;
            let Encoded { state, private, identity } = resource.encode(call, instance).await;
            Ok(proto::Imported { type_name: request.type_name, state, private, identity })
        });
        let imported = imported.await.into_iter().collect();
        proto::ImportResponse { imported, diagnostics: diagnostics(call), deferred: self.deferral() }
    }

    /// The answer after a failure: the very bytes that the CLI sent.
    async fn unchanged(
        &self,
        call: &Call,
        type_name: &str,
        state: Option<proto::DynamicValue>,
        private: Vec<u8>,
    ) -> Encoded {
        let identity = attempt(call, async {
            let resource = self.resources.get(type_name)?;
            Ok(resource.identity(call, &resource.codec().decode(&state)?).await)
        });
        Encoded { identity: identity.await.flatten(), state, private }
    }
}
