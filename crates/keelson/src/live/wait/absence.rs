//! What it means that an object went while we waited for it.

use std::time::Duration;

use cluster::{ApiResource, ObjectRef};

use super::explain::{self, PATIENCE};
use crate::Json;
use crate::catalog::lifecycle;
use crate::catalog::readiness::Verdict;
use crate::live::Session;
use crate::object::group_kind;

/// A controller writes its event a moment after the status.
const EVENT_DELAY: Duration = Duration::from_secs(1);

/// A better verdict than "it was deleted", if there is one. `last` is the object as last seen, and `is_final` says that
/// it did not change after that.
pub async fn verdict(session: &Session<'_>, object: &ObjectRef, last: &Json, is_final: bool) -> Option<Verdict> {
    match group_kind(last) {
        ("batch", "Job") if is_final || lifecycle::time_to_live(last).is_none() => Some(unfinished()),
        ("batch", "Job") => Some(expired_job(session, object, last).await),
        ("", "Secret") if last["type"] == "kubernetes.io/service-account-token" => token(session, object, last).await,
        _ => None,
    }
}

fn unfinished() -> Verdict {
    Verdict::Failed("it was deleted before it completed".into())
}

/// A Job with a short TTL can finish and go between two looks. Its events outlive it.
async fn expired_job(session: &Session<'_>, object: &ObjectRef, last: &Json) -> Verdict {
    for delay in [Duration::ZERO, EVENT_DELAY] {
        tokio::time::sleep(delay).await;
        match explain::events(session, object, last).await {
            Ok(events) if events.iter().any(|event| event["reason"] == "Completed") => return Verdict::Ready,
            Ok(_) => {}
            Err(_) => {
                return Verdict::Failed(
                    "it went before it was seen to complete, and its events could not be read. Grant list and watch on \
                     jobs or list on events, or raise ttlSecondsAfterFinished"
                        .into(),
                );
            }
        }
    }
    unfinished()
}

/// Kubernetes deletes a token whose account does not exist.
async fn token(session: &Session<'_>, object: &ObjectRef, last: &Json) -> Option<Verdict> {
    let name = last["metadata"]["annotations"]["kubernetes.io/service-account.name"].as_str()?;
    let (kind, plural) = ("ServiceAccount".into(), "serviceaccounts".into());
    let resource = ApiResource { api_version: "v1".into(), kind, plural, namespaced: true };
    let account = ObjectRef::new(resource, object.namespace.as_deref(), name);
    let cause = match tokio::time::timeout(PATIENCE, session.client.get(&account)).await {
        Ok(Ok(None)) => "does not exist",
        Ok(Ok(Some(_))) => "exists now, but may not have when the Secret was made",
        _ => "probably does not exist",
    };
    Some(Verdict::Failed(format!(
        "{account} {cause}, and Kubernetes removes a token that has no account. Create the account first: refer to \
         its resource in the annotation, or add depends_on"
    )))
}
