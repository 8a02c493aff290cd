//! List resources. Results are streamed no faster than the CLI takes them.

use prost::Message;
use tokio::sync::mpsc;

use super::registry::Managed;
use super::run::{attempt, check, diagnostics};
use super::{Replies, Service};
use crate::{Call, Found, proto};

impl Service {
    pub(super) async fn validate_list(&self, call: &Call, request: proto::ValueRequest) -> proto::DiagnosticsResponse {
        check(call, || {
            let list = self.lists.get(&request.type_name)?;
            list.inner.validate(call, &list.codec().decode(&request.value)?);
            Ok(())
        })
        .await
    }

    /// Sends the results, and returns a last event if there are diagnostics left to tell.
    pub(super) async fn list(
        &self,
        call: &Call,
        request: proto::ListRequest,
        replies: &Replies,
    ) -> Option<proto::ListEvent> {
        attempt(call, async {
            let list = self.lists.get(&request.type_name)?;
            let resource = self.resources.get(&request.type_name)?;
            let config = list.codec().decode(&request.config)?;
            let (sender, results) = mpsc::channel(1);
            let listing = attempt(call, list.inner.list(call, config, sender));
            tokio::join!(listing, forward(call, resource, &request, results, replies));
            Ok(())
        })
        .await;
        let diagnostics = diagnostics(call);
        (!diagnostics.is_empty()).then(|| proto::ListEvent { diagnostics, ..Default::default() })
    }
}

/// Returning drops `results`, which tells the lister to stop.
async fn forward(
    call: &Call,
    resource: &Managed,
    request: &proto::ListRequest,
    mut results: mpsc::Receiver<Found>,
    replies: &Replies,
) {
    let mut count = 0;
    while let Some(Found { display_name, state }) = results.recv().await {
        count += 1;
        let at_limit = count == request.limit;
        let event = proto::ListEvent {
            display_name,
            identity: resource.identity(call, &state).await,
            resource_object: request.include_resource_object.then(|| resource.codec().encode(call, state)),
            // The CLI reads nothing beyond its limit.
            diagnostics: if at_limit { diagnostics(call) } else { Vec::new() },
        };
        if replies.send(event.encode_to_vec()).await.is_err() || at_limit {
            return;
        }
    }
}
