//! Runs the provider's code for one call, and collects its diagnostics.

use crate::{Call, Result, panics, proto};

/// Runs the provider's code. If it fails or panics, reports that and gives `None`.
pub(super) async fn attempt<T>(call: &Call, work: impl Future<Output = Result<T>>) -> Option<T> {
    panics::catch(work).await.map_err(|diagnostic| call.report(diagnostic)).ok()
}

/// Runs code whose only result is its diagnostics.
pub(super) async fn check(call: &Call, work: impl FnOnce() -> Result<()>) -> proto::DiagnosticsResponse {
    attempt(call, async { work() }).await;
    proto::DiagnosticsResponse { diagnostics: diagnostics(call) }
}

pub(super) fn diagnostics(call: &Call) -> Vec<proto::Diagnostic> {
    call.take_diagnostics().into_iter().map(Into::into).collect()
}
