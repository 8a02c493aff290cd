//! Actions. Planning one is validating it again, with the values that are known by then.

use prost::Message;
use tokio::sync::mpsc;

use super::run::{attempt, check, diagnostics};
use super::{Replies, Service};
use crate::{Call, proto};

impl Service {
    pub(super) async fn validate_action(
        &self,
        call: &Call,
        request: proto::ValueRequest,
    ) -> proto::DiagnosticsResponse {
        check(call, || {
            let action = self.actions.get(&request.type_name)?;
            action.inner.validate(call, &action.codec().decode(&request.value)?);
            Ok(())
        })
        .await
    }

    /// Sends the progress, and returns the event that completes the action.
    pub(super) async fn invoke(
        &self,
        call: &Call,
        request: proto::ValueRequest,
        replies: &Replies,
    ) -> proto::ActionEvent {
        let (sender, mut messages) = mpsc::unbounded_channel();
        let invocation = attempt(call, async move {
            let action = self.actions.get(&request.type_name)?;
            action.inner.invoke(call, action.codec().decode(&request.value)?, sender).await
        });
        let forward = async {
            while let Some(message) = messages.recv().await {
                let event = proto::ActionEvent { progress: Some(proto::Progress { message }), completed: None };
                // The action runs to its end even if nobody is listening.
                _ = replies.send(event.encode_to_vec()).await;
            }
        };
        tokio::join!(invocation, forward);
        proto::ActionEvent {
            progress: None,
            completed: Some(proto::DiagnosticsResponse { diagnostics: diagnostics(call) }),
        }
    }
}
