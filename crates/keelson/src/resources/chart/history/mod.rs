//! Helm's records of a release: one Secret for each revision.
//!
//! | | |
//! |---|---|
//! | `format` | What a record holds, and how it is encoded |
//! | `revisions` | When an apply adds a record, and whose history it may add to |
//! | `outside` | A revision that someone else has made |

pub mod format;
pub mod outside;
pub mod revisions;

use cluster::{Collection, ListOptions, ObjectRef};
use serde_json::json;
use tfplugin::{Diagnostic, Result, Value};

use super::record::Record;
use super::schema::text_of;
use crate::live::{Creation, Edit, Evidence, Found, Session, Verb, failed};
use crate::object::{put, uid};
use crate::ownership::Owners;
use crate::ownership_record::OwnershipRecord;
use crate::timeouts::Deadline;
use crate::{Json, catalog};

pub const DEPLOYED: &str = "deployed";
pub const FAILED: &str = "failed";
pub const UNINSTALLED: &str = "uninstalled";
const SUPERSEDED: &str = "superseded";
/// Not the chart's own, or a record would pass for another resource's object and hold up its namespace.
const MANAGER: &str = "keelson-record";
/// The label that has the revision of a record and the `id` of the resource which wrote it, as in `3.ID`. Helm drops a
/// record's annotations. It keeps labels, and copies them to the revisions that it makes.
const WRITER: &str = "keelson/record-of";

pub struct Entry {
    pub revision: i64,
    pub status: String,
    /// With only its metadata.
    found: Found,
}

impl Entry {
    pub fn uid(&self) -> Option<String> {
        uid(&self.found.live).map(str::to_owned)
    }

    fn writer(&self) -> Option<(i64, &str)> {
        let (revision, id) = self.found.live["metadata"]["labels"][WRITER].as_str()?.split_once('.')?;
        Some((revision.parse().ok()?, id))
    }
}

pub struct History<'a> {
    session: &'a Session<'a>,
    collection: Collection,
    /// Oldest first.
    pub entries: Vec<Entry>,
}

impl<'a> History<'a> {
    /// `None` if we may not list them. Helm uses ConfigMaps only if it is told to, so only a release that has had
    /// records may have those.
    pub async fn read(session: &'a Session<'a>, chart: &Value, has_had_records: bool) -> Result<Option<History<'a>>> {
        if session.context.helm().uses_config_maps {
            return History::among(session, chart, "ConfigMap").await;
        }
        let Some(history) = History::among(session, chart, "Secret").await? else {
            let others = if has_had_records { History::among(session, chart, "ConfigMap").await? } else { None };
            return Ok(others.filter(|others| !others.entries.is_empty()));
        };
        if history.entries.is_empty() && has_had_records {
            let others = History::among(session, chart, "ConfigMap").await?;
            return Ok(others.filter(|others| !others.entries.is_empty()).or(Some(history)));
        }
        Ok(Some(history))
    }

    async fn among(session: &'a Session<'a>, chart: &Value, kind: &str) -> Result<Option<History<'a>>> {
        let Some(table) = catalog::find("v1", kind) else { return Ok(None) };
        let collection = Collection::new(table.kind.resource(), Some(text_of(chart, "namespace")));
        let label_selector = Some(format!("owner=helm,name={}", text_of(chart, "name")));
        let options = ListOptions { label_selector, metadata_only: true, ..ListOptions::default() };
        let records = match session.page(&collection, &options).await? {
            Ok(page) => page.items,
            Err(error) if error.is_forbidden() => return Ok(None),
            Err(error) => return Err(failed("list", &"Helm's records of the release", &error).into()),
        };
        let entry = |live: Json| {
            let (labels, name) = (&live["metadata"]["labels"], live["metadata"]["name"].as_str()?);
            let (revision, status) = (labels["version"].as_str()?.parse().ok()?, labels["status"].as_str()?.to_owned());
            Some(Entry { revision, status, found: Found { object: collection.object(name), live } })
        };
        let mut entries: Vec<Entry> = records.into_iter().filter_map(entry).collect();
        entries.sort_by_key(|entry| entry.revision);
        Ok(Some(History { session, collection, entries }))
    }

    /// 0 if there is no record.
    pub fn last_revision(&self) -> i64 {
        self.entries.last().map_or(0, |entry| entry.revision)
    }

    /// Whether Keelson has written the last record, and not Helm.
    pub fn ends_with_ours(&self) -> bool {
        self.entries.last().is_some_and(|entry| Owners::of(&entry.found.live).managers().any(|it| it == MANAGER))
    }

    /// The `id` of the last resource that has written a record. `None` if Helm has not passed the label on.
    pub fn last_writer(&self) -> Option<&str> {
        self.entries.last()?.writer()?;
        // A rollback copies the label of an earlier revision.
        self.entries.iter().filter_map(Entry::writer).max().map(|(_, id)| id)
    }

    /// Whether another resource has gone on with the history of `chart`, as its successor does under
    /// `create_before_destroy`. The objects do not tell: the two may share some, or have none in common.
    pub fn has_passed_on(&self, chart: &Value) -> bool {
        self.last_writer().is_some_and(|writer| writer != text_of(chart, "id"))
            && !Record::of(chart).lacks_helm_record(chart)
    }

    pub fn last_deployed(&self) -> Option<&Entry> {
        self.entries.iter().rfind(|entry| entry.status == DEPLOYED)
    }

    pub fn entry(&self, revision: Option<i64>) -> Option<&Entry> {
        self.entries.iter().find(|entry| Some(entry.revision) == revision)
    }

    /// `None` if the record has gone, or is not in Helm's format.
    pub async fn release(&self, entry: Option<&Entry>) -> Result<Option<Json>> {
        let Some(entry) = entry else { return Ok(None) };
        Ok(self.session.get(&entry.found.object).await?.as_ref().and_then(format::decode))
    }

    /// The error for a record that is Helm's lock.
    pub fn pending(&self) -> Option<Diagnostic> {
        let is_pending = |entry: &&Entry| entry.status.starts_with("pending") || entry.status == "uninstalling";
        let Entry { revision, status, found } = self.entries.last().filter(is_pending)?;
        let ObjectRef { namespace, name, resource, .. } = &found.object;
        Some(Diagnostic::error("Helm is working on this release").detail(format!(
            "Its revision {revision} is {status}, so nothing is written. Wait for Helm to end. If Helm was killed, delete \
             the record that it left, and plan again:\n\n  kubectl --namespace {} delete {} {name}",
            namespace.as_deref().unwrap_or_default(),
            resource.kind.to_lowercase()
        )))
    }

    /// Stores a release whose status is final. Older ones are superseded afterwards, so that one is always deployed.
    pub async fn add(&mut self, release: &Json, writer: &str) -> Result<()> {
        let mut body = format::encode(release, &self.collection.resource.kind)?;
        put(&mut body, &["metadata", "labels", WRITER], format!("{}.{writer}", release["version"]).into());
        let object = self.collection.object(body["metadata"]["name"].as_str().unwrap_or_default());
        // An unknown outcome is reported on the session's call, and must not fail the apply.
        let call = self.session.call.part();
        let session = Session::open(self.session.context, &call)?;
        let created = session.create(&object, &Creation { body, manager: MANAGER, verb: Verb::Post }).await;
        let live = created.map_err(|error| failed("create", &object, &error))?.live;
        if let Some(error) = call.has_errors().then(|| call.take_diagnostics().pop()).flatten() {
            return Err(Diagnostic::error(error.summary).detail("The cluster did not answer."));
        }
        let status = release["info"]["status"].as_str().unwrap_or_default().to_owned();
        let older = self.entries.iter_mut().filter(|entry| entry.status == DEPLOYED && status == DEPLOYED);
        for entry in older {
            let superseded = session.edit(&entry.found.object, None, MANAGER, supersede).await;
            superseded.map_err(|failure| failure.explain("update", &entry.found.object))?;
            entry.status = SUPERSEDED.to_owned();
        }
        let revision = release["version"].as_i64().unwrap_or_default();
        self.entries.push(Entry { revision, status, found: Found { object, live } });
        Ok(())
    }

    /// Deletes the oldest records until `most` are left, but never the last deployed one.
    pub async fn shorten(&mut self, most: usize, deadline: Deadline) -> Result<()> {
        let spared = self.last_deployed().map(|entry| entry.revision).into_iter().chain([self.last_revision()]);
        let (spared, surplus) = (Vec::from_iter(spared), self.entries.len().saturating_sub(most));
        let old: Vec<Entry> = self.entries.extract_if(.., |it| !spared.contains(&it.revision)).take(surplus).collect();
        self.delete(old, deadline).await
    }

    pub async fn clear(&mut self, deadline: Deadline) -> Result<()> {
        let all = std::mem::take(&mut self.entries);
        self.delete(all, deadline).await
    }

    async fn delete(&self, entries: Vec<Entry>, deadline: Deadline) -> Result<()> {
        let session = self.session;
        let one = |Entry { found, .. }| async move {
            let evidence = uid(&found.live).map_or(Evidence::None, Evidence::Uid);
            session.delete(&found, evidence, &OwnershipRecord::default(), deadline).await.map(drop)
        };
        Ok(session.concurrently(entries.into_iter().map(one)).await.into_iter().collect::<Result<(), _>>()?)
    }
}

fn supersede(live: &Json) -> Result<Edit> {
    let Some(mut release) = format::decode(live).filter(|release| release["info"].is_object()) else {
        return Ok(Edit::Nothing);
    };
    release["info"]["status"] = SUPERSEDED.into();
    let data = format::encode(&release, live["kind"].as_str().unwrap_or_default())?["data"].take();
    Ok(Edit::Patch(json!({"metadata": {"labels": {"status": SUPERSEDED}}, "data": data})))
}
