//! `force_update` and `recreate_pods`, which only a `helm_release` has.

use cluster::{Collection, ListOptions};
use tfplugin::Result;

use super::documents::{Document, Documents};
use crate::live::apply::{Objects, Written};
use crate::live::{Edit, Evidence, Failure, Found, Session};
use crate::manifest::content;
use crate::object::{Address, items, members, put, uid};
use crate::ownership::tags::BUNDLE_ANNOTATIONS;
use crate::ownership_record::OwnershipRecord;
use crate::timeouts::Deadline;
use crate::{Json, catalog};

#[derive(Clone, Copy, Default)]
pub struct HelmOptions {
    /// An object that has the release's label and annotations is the release's, as under Helm.
    pub is_helm_release: bool,
    pub force_update: bool,
    pub recreate_pods: bool,
}

/// Takes all that its manifest lacks out of an object that has just been updated.
pub async fn overwrite(objects: Objects<'_>, manifest: &Json, written: &mut Written) -> Result<()> {
    let whole = |live: &Json| {
        let mut body = content::body(content::of(manifest), &written.object);
        // A custom kind with no status subresource would lose it.
        if !manifest["status"].is_null() && !live["status"].is_null() {
            put(&mut body, &["status"], live["status"].clone());
        }
        for (key, value) in members(&live["metadata"]["annotations"]) {
            if key.starts_with(BUNDLE_ANNOTATIONS) {
                put(&mut body, &["metadata", "annotations", key], value.clone());
            }
        }
        Ok(Edit::Replace(body))
    };
    match objects.session.edit(&written.object, Some(written.live.clone()), &objects.manager.name, whole).await {
        Ok(live) => written.live = live,
        // The cluster has filled in a field that cannot change, such as a claim's volume.
        Err(Failure::Request(error)) if error.is_invalid() => {}
        Err(failure) => return Err(failure.explain("replace", &written.object).into()),
    }
    Ok(())
}

/// The label selector of the pods that a workload or a Service stands for.
fn selector(document: &Document) -> Option<String> {
    let selector = &document.manifest.outline()["spec"]["selector"];
    let labels = match document.key.group_kind() {
        ("apps", _) | ("batch", "Job") => &selector["matchLabels"],
        ("", "Service" | "ReplicationController") => selector,
        _ => return None,
    };
    let equalities = members(labels).map(|(key, value)| Some(format!("{key}={}", value.as_str()?)));
    let expressions = items(&selector["matchExpressions"]).iter().map(|term| {
        let (key, values) = (term["key"].as_str()?, items(&term["values"]).iter().filter_map(Json::as_str));
        Some(match term["operator"].as_str()? {
            "Exists" => key.to_owned(),
            "DoesNotExist" => format!("!{key}"),
            operator => format!("{key} {} ({})", operator.to_lowercase(), Vec::from_iter(values).join(",")),
        })
    });
    let terms: Vec<String> = equalities.chain(expressions).collect::<Option<_>>()?;
    // An empty selector would take every pod.
    (!terms.is_empty()).then(|| terms.join(","))
}

/// Deletes the pods of the workloads and Services among `documents`, but for those that are documents themselves.
pub async fn recreate_pods(session: &Session<'_>, documents: &Documents, deadline: Deadline) -> Result<()> {
    let Some(table) = catalog::find("v1", "Pod") else { return Ok(()) };
    let mut pods: Vec<Found> = Vec::new();
    for (document, selector) in documents.values().filter_map(|it| Some((it, selector(it)?))) {
        let collection = Collection::new(table.kind.resource(), document.key.namespace.as_deref());
        let options = ListOptions { label_selector: Some(selector), ..ListOptions::default() };
        for live in session.list(&collection, &options).await? {
            let object = collection.object(&Address::of(&live).name);
            let is_document = documents.keys().any(|key| key.kind == "Pod" && key.name == object.name);
            if !is_document && pods.iter().all(|known| uid(&known.live) != uid(&live)) {
                pods.push(Found { object, live });
            }
        }
    }
    let delete = |pod: Found| async move {
        let evidence = uid(&pod.live).map_or(Evidence::None, Evidence::Uid);
        session.delete(&pod, evidence, &OwnershipRecord::default(), deadline).await.map(drop)
    };
    Ok(session.concurrently(pods.into_iter().map(delete)).await.into_iter().collect::<Result<(), _>>()?)
}
