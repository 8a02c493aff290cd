//! Data sources and ephemeral resources.

use super::{Registry, Served, Service, attempt, check, diagnostics};
use crate::{Call, Reader, proto};

impl Service {
    pub(super) async fn read_data_source(&self, call: &Call, request: proto::ValueRequest) -> proto::ValueResponse {
        proto::ValueResponse { value: self.data_sources.read(call, request).await, diagnostics: diagnostics(call) }
    }

    pub(super) async fn open_ephemeral(
        &self,
        call: &Call,
        request: proto::ValueRequest,
    ) -> proto::OpenEphemeralResponse {
        let result = self.ephemeral_resources.read(call, request).await;
        proto::OpenEphemeralResponse { result, diagnostics: diagnostics(call) }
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
