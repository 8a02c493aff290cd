//! Looks up why a wait failed: conditions, the pods' own reasons and warning events. Whatever cannot be read, for lack
//! of rights or time, is left out.

use std::time::Duration;

use cluster::{ApiResource, Collection, ListOptions, ObjectRef};

use crate::Json;
use crate::catalog::readiness::{condition, pod_trouble, reason_and_message};
use crate::live::Session;

const PATIENCE: Duration = Duration::from_secs(3);
const MOST_OF_A_SORT: usize = 3;

pub async fn clues(session: &Session<'_>, object: &ObjectRef, live: &Json) -> Vec<String> {
    let refusal = condition(live, "ReplicaFailure").map(reason_and_message);
    let (pods, events) = tokio::join!(pods(session, object, live), events(session, object, live));
    let troubles =
        pods.iter().filter_map(|pod| Some(format!("Pod {}: {}", pod["metadata"]["name"].as_str()?, pod_trouble(pod)?)));
    let events = events.iter().rev().map(|event| format!("Event {}", reason_and_message(event)));
    refusal.into_iter().chain(troubles.take(MOST_OF_A_SORT)).chain(events.take(MOST_OF_A_SORT)).collect()
}

async fn pods(session: &Session<'_>, object: &ObjectRef, live: &Json) -> Vec<Json> {
    if live["kind"] == "Pod" {
        return vec![live.clone()];
    }
    let labels = live["spec"]["template"]["metadata"]["labels"].as_object().into_iter().flatten();
    let selector: Vec<String> = labels.filter_map(|(key, value)| Some(format!("{key}={}", value.as_str()?))).collect();
    if selector.is_empty() {
        return Vec::new();
    }
    let options = ListOptions { label_selector: Some(selector.join(",")), ..ListOptions::default() };
    list(session, object, ("Pod", "pods"), options).await
}

/// Oldest first.
async fn events(session: &Session<'_>, object: &ObjectRef, live: &Json) -> Vec<Json> {
    let Some(uid) = live["metadata"]["uid"].as_str() else { return Vec::new() };
    let options = ListOptions { field_selector: Some(format!("involvedObject.uid={uid}")), ..ListOptions::default() };
    let mut events = list(session, object, ("Event", "events"), options).await;
    // A claim that waits for its first pod, or for a provisioner, says so only in a normal event.
    if events.iter().any(|event| event["type"] == "Warning") || live.pointer("/spec/template").is_some() {
        events.retain(|event| event["type"] == "Warning");
    }
    events.sort_by_key(|event| event["lastTimestamp"].as_str().map(str::to_owned));
    events
}

async fn list(
    session: &Session<'_>,
    beside: &ObjectRef,
    (kind, plural): (&str, &str),
    options: ListOptions,
) -> Vec<Json> {
    let resource = ApiResource { api_version: "v1".into(), kind: kind.into(), plural: plural.into(), namespaced: true };
    let collection = Collection { resource, namespace: beside.namespace.clone() };
    let options = ListOptions { limit: Some(200), ..options };
    match tokio::time::timeout(PATIENCE, session.client.list(&collection, &options)).await {
        Ok(Ok(page)) => page.items,
        _ => Vec::new(),
    }
}

/// What keeps a deleted object in the cluster.
pub fn what_holds(live: &Json) -> String {
    let lists = [&live["metadata"]["finalizers"], &live["spec"]["finalizers"]].into_iter().filter_map(Json::as_array);
    let finalizers: Vec<&str> = lists.flatten().filter_map(Json::as_str).collect();
    let remains = [
        "NamespaceContentRemaining",
        "NamespaceFinalizersRemaining",
        "NamespaceDeletionDiscoveryFailure",
        "Terminating",
    ]
    .into_iter()
    .filter_map(|name| condition(live, name).filter(|found| found["status"] == "True")?["message"].as_str());
    let held = match finalizers.is_empty() {
        true => "it is terminating".to_owned(),
        false => format!("it is held by the finalizers {}", finalizers.join(", ")),
    };
    [held.as_str()].into_iter().chain(remains).collect::<Vec<_>>().join("; ")
}
