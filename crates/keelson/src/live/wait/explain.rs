//! Looks up why a wait goes on or has failed: conditions, the pods' own reasons and warning events. What cannot be read
//! in time is left out.

use std::time::Duration;

use cluster::{ApiResource, Collection, ListOptions, ObjectRef};

use crate::Json;
use crate::catalog::readiness::{condition, pod_trouble, reason_and_message};
use crate::live::Session;
use crate::object::{items, members};

pub const PATIENCE: Duration = Duration::from_secs(3);
const MOST_OF_A_SORT: usize = 3;

/// Why a list is missing.
#[derive(Clone, Copy, PartialEq)]
pub enum Unread {
    Forbidden,
    Failed,
}

pub type Listed = Result<Vec<Json>, Unread>;

pub async fn clues(session: &Session<'_>, object: &ObjectRef, live: &Json) -> Vec<String> {
    let (pods, events) = tokio::join!(pods(session, object, live), events(session, object, live));
    let mut events = events.unwrap_or_default();
    // A claim that waits for its first pod, or for a provisioner, says so only in a normal event.
    if events.iter().any(|event| event["type"] == "Warning") || live.pointer("/spec/template").is_some() {
        events.retain(|event| event["type"] == "Warning");
    }
    let line = |event: &Json| {
        let line = format!("Event {}", reason_and_message(event));
        note_remarks(session, &line, event, &[live]);
        line
    };
    troubles(session, live, &pods).into_iter().chain(events.iter().rev().take(MOST_OF_A_SORT).map(line)).collect()
}

/// Has those messages of a status or an event redacted that `text` repeats. They are about these objects.
pub fn note_remarks(session: &Session<'_>, text: &str, reports: &Json, objects: &[&Json]) {
    fn collect(json: &Json, text: &str, found: &mut Vec<String>) {
        if json["message"].as_str().is_some_and(|message| text.contains(message.trim_end_matches('.'))) {
            // With its reason, a short message is not mistaken for our own words.
            let whole = reason_and_message(json);
            let is_whole = text.contains(whole.trim_end_matches('.'));
            found.extend(if is_whole { Some(whole) } else { json["message"].as_str().map(str::to_owned) });
        }
        items(json).iter().chain(members(json).map(|(_, it)| it)).for_each(|part| collect(part, text, found));
    }
    let mut remarks = Vec::new();
    collect(reports, text, &mut remarks);
    if !remarks.is_empty() {
        session.hide(|secrets| objects.iter().for_each(|object| secrets.add_object(object)));
        session.redaction.add_remarks(&remarks, objects);
    }
}

/// What keeps the object's pods from being made or from running.
pub fn troubles(session: &Session<'_>, live: &Json, pods: &Listed) -> Vec<String> {
    let refusal = condition(live, "ReplicaFailure").map(reason_and_message);
    refusal.iter().for_each(|refusal| note_remarks(session, refusal, &live["status"], &[live]));
    let blindness = (*pods == Err(Unread::Forbidden)).then(|| {
        "Its pods may say why, but these credentials lack the right to list pods in its namespace.".to_owned()
    });
    let trouble = |pod: &Json| {
        let revision = &live["status"]["updateRevision"];
        let advice = match revision.is_string() && pod["metadata"]["labels"]["controller-revision-hash"] != *revision {
            true => {
                " (It has an earlier template, and a StatefulSet does not replace a pod that is not ready. Delete it.)"
            }
            false => "",
        };
        let trouble = pod_trouble(pod)?;
        note_remarks(session, &trouble, &pod["status"], &[live, pod]);
        Some(format!("Pod {}: {trouble}{advice}", pod["metadata"]["name"].as_str()?))
    };
    let troubles = pods.iter().flatten().filter_map(trouble).take(MOST_OF_A_SORT);
    refusal.into_iter().chain(blindness).chain(troubles).collect()
}

pub async fn pods(session: &Session<'_>, object: &ObjectRef, live: &Json) -> Listed {
    if live["kind"] == "Pod" {
        return Ok(vec![live.clone()]);
    }
    // The selector holds for the pods of earlier templates too.
    let labels = live.pointer("/spec/selector/matchLabels").filter(|_| live.pointer("/spec/template").is_some());
    let labels = members(labels.unwrap_or(&live["spec"]["template"]["metadata"]["labels"]));
    let selector: Vec<String> = labels.filter_map(|(key, value)| Some(format!("{key}={}", value.as_str()?))).collect();
    if selector.is_empty() {
        return Ok(Vec::new());
    }
    let options = ListOptions { label_selector: Some(selector.join(",")), ..ListOptions::default() };
    let mut pods = list(session, ("Pod", "pods"), object.namespace.as_deref(), options).await?;
    // Workloads can share labels. A pod's owner is the workload, or a ReplicaSet whose name starts with its name.
    let is_ours = |owner: &Json| owner["name"].as_str().is_some_and(|name| name.starts_with(&object.name));
    pods.retain(|pod| items(&pod["metadata"]["ownerReferences"]).iter().any(is_ours));
    Ok(pods)
}

/// Oldest first.
pub async fn events(session: &Session<'_>, object: &ObjectRef, live: &Json) -> Listed {
    let Some(uid) = live["metadata"]["uid"].as_str() else { return Ok(Vec::new()) };
    let options = ListOptions { field_selector: Some(format!("involvedObject.uid={uid}")), ..ListOptions::default() };
    let mut events = list(session, ("Event", "events"), object.namespace.as_deref(), options).await?;
    events.sort_by_key(|event| event["lastTimestamp"].as_str().map(str::to_owned));
    Ok(events)
}

pub async fn list(
    session: &Session<'_>,
    (kind, plural): (&str, &str),
    namespace: Option<&str>,
    options: ListOptions,
) -> Listed {
    let namespaced = kind != "Node";
    let resource = ApiResource { api_version: "v1".into(), kind: kind.into(), plural: plural.into(), namespaced };
    let collection = Collection { resource, namespace: namespace.map(str::to_owned) };
    match tokio::time::timeout(PATIENCE, session.client.list_all(&collection, &options)).await {
        Ok(Err(error)) if error.is_forbidden() => Err(Unread::Forbidden),
        listed => listed.ok().and_then(Result::ok).ok_or(Unread::Failed),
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
