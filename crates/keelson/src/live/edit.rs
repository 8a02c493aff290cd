//! Edits the newest version of an object, and starts again when another writer comes first.

use std::time::Duration;

use cluster::{ObjectRef, PatchKind, WriteOptions};
use serde_json::json;
use tfplugin::Result;

use super::{Failure, ObjectError, Session, failed};
use crate::Json;
use crate::object::merge::patch;
use crate::object::{Address, nulls, put};
use crate::ownership::owners;

const MOST_CONFLICTS: u64 = 30;

/// What to do to one version of an object.
pub enum Edit {
    Nothing,
    /// A JSON merge patch.
    Patch(Json),
    /// The whole object as it should be. Only the difference is sent.
    Become(Json),
    /// All that the manager is to own, by server-side apply.
    Apply {
        fields: Json,
        force: bool,
    },
    /// The whole object, in place of all that it has.
    Replace(Json),
    /// The whole object, for a subresource such as `approval`.
    Subresource(&'static str, Json),
}

impl Session<'_> {
    /// Sends what `decide` makes of the object, and gives the result. It never creates the object. `known` is the
    /// object as the caller last saw it.
    pub async fn edit(
        &self,
        object: &ObjectRef,
        known: Option<Json>,
        manager: &str,
        mut decide: impl FnMut(&Json) -> Result<Edit> + Send,
    ) -> Result<Json, Failure> {
        let attempt = |live: Json| {
            let edit = decide(&live);
            async move { self.send(object, &live, manager, edit?).await }
        };
        self.edit_in_steps(object, known, attempt).await
    }

    /// Has the server record who writes to an object that has no `managedFields`, as one with only a name has none. It
    /// records writers only while there is an entry. Gives the object, and does without if the server refuses.
    pub async fn start_tracking(&self, object: &ObjectRef, live: Json, manager: &str) -> Json {
        if !owners::entries(&live).is_empty() || self.dry_run {
            return live;
        }
        let entry = json!({
            "manager": manager, "operation": "Update", "apiVersion": object.resource.api_version,
            "fieldsType": "FieldsV1", "fieldsV1": {"f:metadata": {"f:name": {}}},
        });
        let patch = Edit::Patch(json!({"metadata": {"managedFields": [entry]}}));
        self.send(object, &live, manager, patch).await.unwrap_or(live)
    }

    /// Reads nothing first, so that it also works after the user has interrupted. An object that has gone is no failure.
    pub async fn remove_annotation(&self, address: &Address, key: &str, manager: &str) -> Result<(), ObjectError> {
        let (patch, options) = (json!({"metadata": {"annotations": {key: null}}}), self.write_options(manager));
        let work = async {
            let Some(resource) = self.client.resolve(&address.api_version, &address.kind).await? else { return Ok(()) };
            self.about(&[])
                .client
                .without_warnings()
                .patch(&address.object(resource), PatchKind::Merge, &patch, &options)
                .await
                .map(drop)
        };
        match work.await {
            Err(error) if !error.is_not_found() => Err(failed("annotate", address, &error)),
            _ => Ok(()),
        }
    }

    /// As [`Session::edit`], where `attempt` may take several calls of [`Session::send`].
    pub(super) async fn edit_in_steps<T, Attempt: Future<Output = Result<T, Failure>>>(
        &self,
        object: &ObjectRef,
        mut known: Option<Json>,
        mut attempt: impl FnMut(Json) -> Attempt,
    ) -> Result<T, Failure> {
        let mut conflicts = 0;
        loop {
            let live = match known.take() {
                Some(live) => live,
                None => self.try_get(object).await?.ok_or(Failure::Absent)?,
            };
            match attempt(live).await {
                Err(Failure::Request(error))
                    if (error.is_conflict() || error.is_not_found()) && conflicts < MOST_CONFLICTS => {}
                result => return result,
            }
            conflicts += 1;
            tokio::time::sleep(Duration::from_millis(fastrand::u64(..10 * conflicts))).await;
        }
    }

    /// Makes the edit on `live`, and on no other version of the object.
    pub(super) async fn send(
        &self,
        object: &ObjectRef,
        live: &Json,
        manager: &str,
        edit: Edit,
    ) -> Result<Json, Failure> {
        let options = self.write_options(manager);
        let (kind, mut body, force) = match edit {
            Edit::Nothing => return Ok(live.clone()),
            Edit::Patch(patch) => (PatchKind::Merge, patch, false),
            Edit::Become(desired) => match patch(live, &desired) {
                Some(patch) if nulls::has_marker(&patch) => (PatchKind::Json, nulls::patch(live, &desired), false),
                Some(patch) => (PatchKind::Merge, patch, false),
                None => return Ok(live.clone()),
            },
            Edit::Apply { mut fields, force } => {
                // With a uid, the server refuses to create the object if it has gone since we looked.
                for path in [&["apiVersion"][..], &["kind"], &["metadata", "name"], &["metadata", "uid"]] {
                    put(&mut fields, path, path.iter().fold(live, |json, name| &json[name]).clone());
                }
                (PatchKind::Apply, nulls::unmarked(fields), force)
            }
            Edit::Replace(mut whole) => {
                put(&mut whole, &["metadata", "resourceVersion"], live["metadata"]["resourceVersion"].clone());
                self.check_scale_down(object, live, &whole, manager).await?;
                return Ok(self.about(&[live, &whole]).client.replace(object, &whole, &options).await?);
            }
            Edit::Subresource(name, whole) => {
                return Ok(self
                    .about(&[live, &whole])
                    .client
                    .replace(&object.subresource(name), &whole, &options)
                    .await?);
            }
        };
        put(&mut body, &["metadata", "resourceVersion"], live["metadata"]["resourceVersion"].clone());
        self.check_scale_down(object, live, &body, manager).await?;
        self.hide(|secrets| secrets.add_written(live, &body));
        self.note_schemas(live).await;
        let client = &self.about(&[live, &body]).client;
        let reply = client.patch(object, kind, &body, &WriteOptions { force, ..options }).await?;
        self.hide(|secrets| secrets.add_object(&reply));
        Ok(reply)
    }
}
