//! Data sources and ephemeral resources.

use super::Service;
use super::registry::{Registry, Served};
use super::run::{attempt, check, diagnostics};
use crate::{Call, Reader, Value, proto};

impl Service {
    pub(super) async fn read_data_source(&self, call: &Call, request: proto::ValueRequest) -> proto::ReadDataResponse {
        self.read_or_defer(&self.data_sources, call, request).await
    }

    pub(super) async fn open_ephemeral(
        &self,
        call: &Call,
        request: proto::ValueRequest,
    ) -> proto::OpenEphemeralResponse {
        let proto::ReadDataResponse { value, diagnostics, deferred } =
            self.read_or_defer(&self.ephemeral_resources, call, request).await;
        proto::OpenEphemeralResponse { result: value, diagnostics, deferred }
    }

    async fn read_or_defer(
        &self,
        readers: &Registry<Served<dyn Reader>>,
        call: &Call,
        request: proto::ValueRequest,
    ) -> proto::ReadDataResponse {
        let deferred = self.deferral();
        let value = match readers.get(&request.type_name) {
            Ok(reader) if deferred.is_some() => Some(reader.codec().encode(call, Value::Unknown)),
            _ => readers.read(call, request).await,
        };
        proto::ReadDataResponse { value, diagnostics: diagnostics(call), deferred }
    }
}

impl Registry<Served<dyn Reader>> {
    pub(super) async fn validate(&self, call: &Call, request: proto::ValueRequest) -> proto::DiagnosticsResponse {
        check(call, || {
            let reader = self.get(&request.type_name)?;
            reader.inner.validate(call, &reader.codec().decode(&request.value)?);
            Ok(())
        })
        .await
    }

    async fn read(&self, call: &Call, request: proto::ValueRequest) -> Option<proto::DynamicValue> {
        attempt(call, async {
            let reader = self.get(&request.type_name)?;
            let result = reader.inner.read(call, reader.codec().decode(&request.value)?).await?;
            Ok(reader.codec().encode(call, result))
        })
        .await
    }
}
