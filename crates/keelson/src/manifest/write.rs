//! Creates and updates one object: by server-side apply, and by a plain create or a patch where that cannot do it.

use std::time::{SystemTime, UNIX_EPOCH};

use cluster::{Error, ObjectRef, PatchKind, WriteOptions};
use serde_json::json;
use tfplugin::{Diagnostic, Result};
use tokio::time::{Instant, sleep};

use super::edit::{Conflict, Edit};
use super::objects::{POLL_INTERVAL, defined_versions, not_served, schema, typed};
use super::view::{Additions, View};
use super::{Address, Memory, Objects, address, content, managers, put, resolve, write_only};
use crate::drift::merge::patch;
use crate::messages::{failed, name_taken, overridden, unconfirmed, vanished};
use crate::session::Conflicts;
use crate::timeouts::Deadline;
use crate::wait::Wait;
use crate::{Json, readiness};

#[derive(Clone, Copy)]
pub struct Desired<'a> {
    pub manifest: &'a Json,
    /// Values to merge over the manifest; null for none. With `None`, an update keeps the live values where the last
    /// ones went.
    pub write_only: Option<&'a Json>,
    /// How long to wait for the kind to be served.
    pub patience: Deadline,
}

/// An object that must go into state, whatever happens next (rule 8).
pub struct Written {
    pub object: ObjectRef,
    /// The object as last seen, or as sent if `memory` says that the create is unconfirmed.
    pub live: Json,
    pub memory: Memory,
}

enum Refusal {
    Server(Error),
    Rivals(Vec<Conflict>),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Refusal {
        Refusal::Server(error)
    }
}

impl Objects<'_> {
    /// Never adopts an object. If the outcome is unknown, it reports an error and still returns what to store.
    pub async fn create(&self, desired: Desired<'_>) -> Result<Written> {
        let session = self.session;
        let address = Address::of(desired.manifest);
        let asked = content::of(desired.manifest);
        let values = write_only::content(desired.write_only.unwrap_or(&Json::Null), desired.manifest);
        let memory = Memory { write_only: write_only::places(&values), ..Memory::default() };
        let whole = merged(&asked, &values);
        self.hide(&whole, &memory);

        let mut object = address.object(resolve(session, &address, Some(desired.patience)).await?);
        let schemas = self.schemas(&object.resource, &whole).await?;
        let body = content::body(typed(&schemas, &object.resource, whole), &object);
        let sent = SystemTime::now();
        loop {
            match self.send_create(&object, &body).await {
                Ok(reply) => return Ok(self.learn(&object, &asked, reply, memory)),
                // Discovery can be a moment ahead of the server, or remember a definition that is being replaced.
                Err(Error::NotServed { .. }) if Instant::now() < desired.patience.at => {
                    session.unless_stopped(sleep(POLL_INTERVAL)).await?;
                }
                Err(Error::NotServed { .. }) => return Err(not_served(session, &address, Some(desired.patience)).await),
                Err(Error::AlreadyExists { terminating, .. }) => {
                    return Err(name_taken(&object, &address::import_id(&object), terminating));
                }
                Err(ref error @ Error::Uncertain { ref name, .. }) => {
                    object.name.clone_from(name);
                    session.call.report(unconfirmed(&object, error));
                    let unconfirmed_since = Some(sent.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs());
                    let live = content::body(body, &object);
                    return Ok(Written { object, live, memory: Memory { unconfirmed_since, ..memory } });
                }
                Err(error) => return Err(failed("create", &object, &error)),
            }
        }
    }

    async fn send_create(&self, object: &ObjectRef, body: &Json) -> Result<Json, Error> {
        let (client, options) = (&self.session.client, &self.write_options());
        if !object.name.is_empty() {
            match client.create_by_apply(object, body, options).await {
                Err(error) if repeats_a_key(&error) => {}
                result => return result,
            }
        }
        client.create(&object.collection(), body, options).await
    }

    /// Edits the object from the manifest `before` to the desired one, whose version `address` has. To adopt an object,
    /// pass the desired manifest as `before`, with [`Memory::imported`].
    pub async fn update(
        &self,
        address: &Address,
        before: &Json,
        desired: Desired<'_>,
        memory: &Memory,
    ) -> Result<Written> {
        let session = self.session;
        let asked = content::of(desired.manifest);
        let before = memory.recall(content::of(before), &asked);
        let values = desired.write_only.map(|values| write_only::content(values, desired.manifest));
        let places = values.as_ref().map_or_else(|| memory.write_only.clone(), write_only::places);
        let next = Memory { write_only: places, ..memory.clone() };
        self.hide(&before, memory);
        self.hide(&merged(&asked, values.as_ref().unwrap_or(&Json::Null)), &next);

        let object = address.object(resolve(session, address, Some(desired.patience)).await?);
        let schemas = self.schemas(&object.resource, &asked).await?;
        let view = self.view(memory);
        let mut conflicts = Conflicts::default();
        loop {
            let live = session.get(&object).await?.ok_or_else(|| vanished(&object))?;
            self.hide(&live, memory);
            let asked = content::without_placeholders(&asked, &live);
            let kept = write_only::values_at(&memory.write_only, &live);
            let (before, after) = (merged(&before, &kept), merged(&asked, values.as_ref().unwrap_or(&kept)));
            let edit = Edit::new(view, &before, &after, &live, schema(&schemas, &object.resource));
            let is_renamed = memory.predecessors.iter().any(|old| is_applied_by(&live, old))
                && !is_applied_by(&live, &self.manager.name);
            if edit.target == live && (before == after || !memory.written) && !is_renamed {
                return Ok(self.learn(&object, &asked, live, next));
            }

            self.note_schemas(&live).await;
            let body = content::body(typed(&schemas, &object.resource, after), &object);
            match (Update { objects: self, view, object: &object, live, body, edit }).send().await {
                Ok(reply) => return Ok(self.learn(&object, &asked, reply, next)),
                Err(Refusal::Server(error)) if error.is_conflict() && conflicts.may_retry() => conflicts.pause().await,
                Err(Refusal::Server(error)) => return Err(failed("update", &object, &error)),
                Err(Refusal::Rivals(fields)) => return Err(contested(&object, &fields)),
            }
        }
    }

    /// Remembers what the server changed in our write, and warns of what it had not changed before (rule 3).
    fn learn(&self, object: &ObjectRef, asked: &Json, reply: Json, earlier: Memory) -> Written {
        let changes = self.view(&earlier).changes(asked, &reply, Additions::None);
        let whole_changes =
            Some(self.view(&earlier).changes(asked, &reply, Additions::All)).filter(|it| *it != changes);
        let object = object.collection().object(reply["metadata"]["name"].as_str().unwrap_or(&object.name));
        let known = earlier.changes.overridden();
        let news: Vec<String> = changes.overridden().into_iter().filter(|line| !known.contains(line)).collect();
        if !news.is_empty() {
            self.session.call.report(overridden(&object, &news));
        }
        self.hide(&reply, &earlier);
        let memory = Memory {
            written: true,
            changes,
            whole_changes,
            cluster_scoped: !object.resource.namespaced,
            write_only: earlier.write_only,
            predecessors: earlier.predecessors,
            ..Memory::default()
        };
        Written { object, live: reply, memory }
    }

    /// Follows every write: a definition is not there until it is Established. Other kinds return at once.
    pub async fn until_established(&self, written: &mut Written, deadline: Deadline) -> Result<()> {
        if !Address::of(&written.live).is_definition() {
            return Ok(());
        }
        let mut seen = Some(written.live.take());
        let wait = Wait { session: self.session, object: &written.object, deadline };
        let result = wait.until_ready(&mut seen, readiness::definition).await;
        written.live = seen.unwrap_or_default();
        defined_versions(&written.live).iter().for_each(|version| self.session.client.forget_openapi(version));
        result
    }
}

/// One attempt, on one version of the live object.
struct Update<'a> {
    objects: &'a Objects<'a>,
    view: View<'a>,
    object: &'a ObjectRef,
    live: Json,
    body: Json,
    edit: Edit,
}

impl Update<'_> {
    async fn send(mut self) -> Result<Json, Refusal> {
        let View { manager, memory, .. } = self.view;
        let rivals = self.edit.conflicts(self.view);
        if self.edit.needs_patch {
            return self.patch(rivals).await;
        }
        let mut version = self.live["metadata"]["resourceVersion"].clone();
        if let Some(entries) = managers::released(&manager.name, &self.body, &self.edit.staying) {
            let release = json!({"metadata": {"managedFields": entries}});
            version =
                self.write(PatchKind::Merge, release, &version, false).await?["metadata"]["resourceVersion"].clone();
            put(&mut self.live, &["metadata", "resourceVersion"], version.clone());
        }
        let mut result = self.write(PatchKind::Apply, self.body.clone(), &version, false).await;
        if let Some(error) = result.as_ref().err().filter(|error| error.is_field_conflict()) {
            let mut disputed = disputed_fields(error);
            disputed.retain(|conflict| manager.is_rival(&conflict.manager, &memory.predecessors));
            match (disputed.is_empty(), rivals.is_empty()) {
                // The dispute is over fields that this edit leaves as they are.
                (false, true) => return self.patch(rivals).await,
                (false, false) if !manager.force => return Err(Refusal::Rivals(rivals)),
                _ => result = self.write(PatchKind::Apply, self.body.clone(), &version, true).await,
            }
        }
        match result {
            // An apply cannot remove what we do not own, and sends again what a webhook has since made immutable.
            Err(error) if repeats_a_key(&error) || is_invalid(&error) => self.patch(rivals).await,
            result => Ok(result?),
        }
    }

    async fn patch(mut self, rivals: Vec<Conflict>) -> Result<Json, Refusal> {
        if !rivals.is_empty() && !self.view.manager.force {
            return Err(Refusal::Rivals(rivals));
        }
        let version = self.live["metadata"]["resourceVersion"].clone();
        put(&mut self.edit.target, &["metadata", "resourceVersion"], version.clone());
        loop {
            let Some(patch) = patch(&self.live, &self.edit.target) else { return Ok(self.live) };
            let error = match self.write(PatchKind::Merge, patch, &version, false).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            let mut causes = error.status().into_iter().flat_map(|status| &status.causes);
            let is_unwanted = |reason: &str| matches!(reason, "FieldValueForbidden" | "FieldValueInvalid");
            if !causes.any(|it| is_unwanted(&it.reason) && self.edit.remove_leftover(&it.field, &self.body)) {
                return Err(error.into());
            }
        }
    }

    /// The version guards against another writer, and the uid against an apply making a deleted object again.
    async fn write(&self, kind: PatchKind, mut body: Json, version: &Json, force: bool) -> Result<Json, Error> {
        put(&mut body, &["metadata", "resourceVersion"], version.clone());
        put(&mut body, &["metadata", "uid"], self.live["metadata"]["uid"].clone());
        let options = WriteOptions { force, ..self.objects.write_options() };
        self.objects.session.client.patch(self.object, kind, &body, &options).await
    }
}

fn merged(content: &Json, values: &Json) -> Json {
    let mut whole = content.clone();
    write_only::merge(&mut whole, values);
    whole
}

fn is_applied_by(live: &Json, manager: &str) -> bool {
    let entries = super::items(&live["metadata"]["managedFields"]);
    entries.iter().any(|entry| entry["manager"] == manager && entry["operation"] == "Apply")
}

/// Kubernetes allows two variables of one name, but server-side apply does not, and says so only in words.
fn repeats_a_key(error: &Error) -> bool {
    error.status().is_some_and(|status| status.message.contains("duplicate entries for key"))
}

fn is_invalid(error: &Error) -> bool {
    error.status().is_some_and(|status| status.code == 422)
}

/// From causes such as `conflict with "helm" using apps/v1`.
fn disputed_fields(error: &Error) -> Vec<Conflict> {
    let causes = error.status().into_iter().flat_map(|status| &status.causes);
    causes
        .map(|cause| Conflict {
            manager: cause.message.split('"').nth(1).unwrap_or_default().to_owned(),
            field: cause.field.clone(),
        })
        .collect()
}

fn contested(object: &ObjectRef, conflicts: &[Conflict]) -> Diagnostic {
    let lines: Vec<String> =
        conflicts.iter().map(|it| format!("{} is managed by {:?}", it.field, it.manager)).collect();
    Diagnostic::error(format!("Another field manager owns fields of {object}")).detail(format!(
        "Nothing was changed.\n\n  {}\n\nTo leave a field to that manager, remove it from the configuration. To take \
         it over, set force_conflicts = true in a field_manager block.",
        lines.join("\n  ")
    ))
}
