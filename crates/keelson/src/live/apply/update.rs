//! Updates an object from a manifest: by server-side apply, and by a patch where that cannot do it.

use cluster::{Error, ObjectRef};
use serde_json::json;
use tfplugin::{Diagnostic, Result};

use super::{Desired, Objects, Written, merged};
use crate::Json;
use crate::catalog::readiness::Baseline;
use crate::catalog::{lifecycle, remake};
use crate::live::create::repeats_a_key;
use crate::live::{Edit, Failure, Remake, Session};
use crate::manifest::edit::{Conflict, Difference};
use crate::manifest::view::View;
use crate::manifest::{Memory, blanks, content, write_only};
use crate::object::{Address, nulls, put};
use crate::ownership::{Owners, owners};

impl Objects<'_> {
    /// Edits the object from the manifest `before` to the desired one, whose version `address` has. To adopt an object,
    /// pass null as `before`, with [`Memory::imported`].
    pub async fn update(
        &self,
        address: &Address,
        before: &Json,
        desired: Desired<'_>,
        memory: &Memory,
    ) -> Result<Written> {
        let session = self.session;
        let asked = content::of(desired.manifest);
        let is_adopted = before.is_null();
        let values = desired.write_only.map(|values| write_only::content(values, desired.manifest));
        let places = values.as_ref().map_or_else(|| memory.write_only.clone(), write_only::places);
        let next = Memory { write_only: places, ..memory.clone() };
        self.hide(&content::of(before), memory);
        self.hide(&merged(asked.clone(), values.as_ref().unwrap_or(&Json::Null)), &next);

        let object = &address.object(session.resolve(address, Some(desired.patience)).await?);
        let schemas = session.schemas(&object.resource, Some(&asked)).await?;
        let view = self.view(memory);
        let prepare = |live: Json| {
            self.hide(&live, memory);
            let (live, schema) = (nulls::marked(live), schemas.of(&object.resource));
            let [earlier, spelled] =
                blanks::in_edit(before, desired.manifest, &live, schema).map(|it| content::of(&it));
            let earlier = memory.recall(earlier, &spelled);
            let before = if memory.imported { &blanks::spoken_of(&earlier, desired.manifest) } else { &earlier };
            let [asked, spelled] = [&asked, &spelled].map(|content| content::without_placeholders(content, &live));
            let kept = write_only::values_at(&memory.write_only, &live);
            let (mut before, mut after) =
                (merged(before.clone(), &kept), merged(spelled, values.as_ref().unwrap_or(&kept)));
            [&mut before, &mut after].into_iter().for_each(|wish| lifecycle::keep_growth(wish, &live));
            let before = if is_adopted { Json::Null } else { before };
            let difference = Difference::new(view, &before, &after, &live, schema);
            let owners = Owners::of(&live);
            let is_renamed = memory.predecessors.iter().any(|old| owners.is_applied_by(old))
                && !owners.is_applied_by(&self.manager.name);
            let is_done = difference.target == live && (before == after || !memory.written) && !is_renamed;
            let body = content::body(schemas.fit(&object.resource, after), object);
            (asked, is_done, Attempt { session, view, object, live, body, difference })
        };
        let is_foreseen = remake::is_needed(before, desired.manifest);
        let remake = Remake { session, object, manager: &self.manager.name, deadline: desired.patience };
        let known = remake.if_needed(|live| is_foreseen.then(|| prepare(live.clone()).2.target()).transpose()).await;
        let known = known.map_err(|failure| failure.explain("update", object))?;
        let attempt = |live: Json| {
            let (asked, is_done, attempt) = prepare(live);
            let found = attempt.live.clone();
            async move { Ok((asked, found, if is_done { attempt.live } else { attempt.send().await? })) }
        };
        let edited = session.edit_in_steps(object, known, attempt).await;
        let (asked, found, mut reply) = edited.map_err(|failure| failure.explain("update", object))?;
        if lifecycle::is_custom(address.group()) && !session.dry_run && reply != found {
            // What we owned whole, a definition may since have split into parts, and an apply removes none of those.
            let sweep = |live: Json| {
                let (_, _, attempt) = prepare(live);
                let Difference { staying, target, .. } = &attempt.difference;
                let has_leftovers = *staying != attempt.live && *target != attempt.live;
                async move { if has_leftovers { attempt.patch(&[]).await } else { Ok(attempt.live) } }
            };
            let swept = session.edit_in_steps(object, Some(reply), sweep).await;
            reply = swept.map_err(|failure| failure.explain("update", object))?;
        }
        self.until_types_are_published(&found, &reply).await;
        let baseline = Baseline::of_update(&found, &reply, memory.unready.as_ref());
        Ok(Written { baseline, ..self.learn(object, &asked, nulls::unmarked(reply), next) })
    }
}

/// One attempt, on one version of the live object.
struct Attempt<'a> {
    session: &'a Session<'a>,
    view: View<'a>,
    object: &'a ObjectRef,
    live: Json,
    body: Json,
    difference: Difference,
}

impl Attempt<'_> {
    /// The object as it should be, if no other manager stands in the way.
    fn target(mut self) -> Result<Json, Failure> {
        let rivals = self.difference.conflicts(self.view);
        if !rivals.is_empty() && !self.view.manager.force {
            return Err(contested(self.object, &rivals).into());
        }
        self.difference.retype(&self.body);
        Ok(nulls::unmarked(self.difference.target))
    }

    async fn send(mut self) -> Result<Json, Failure> {
        let View { manager, memory, .. } = self.view;
        let rivals = self.difference.conflicts(self.view);
        if self.difference.needs_patch {
            return self.patch(&rivals).await;
        }
        if let Some(entries) = owners::released(&manager.name, &self.body, &self.difference.staying) {
            let released = self.write(Edit::Patch(json!({"metadata": {"managedFields": entries}}))).await?;
            for json in [&mut self.live, &mut self.difference.target] {
                put(json, &["metadata", "resourceVersion"], released["metadata"]["resourceVersion"].clone());
            }
        }
        let mut result = self.write(Edit::Apply { fields: self.body.clone(), force: false }).await;
        if let Err(Failure::Request(error)) = &result
            && error.is_field_conflict()
        {
            let mut disputed = disputed_fields(error);
            disputed.retain(|conflict| manager.is_rival(&conflict.manager, &memory.predecessors));
            match (disputed.is_empty(), rivals.is_empty()) {
                // The dispute is over fields that this edit leaves as they are.
                (false, true) => return self.patch(&rivals).await,
                (false, false) if !manager.force => return Err(contested(self.object, &rivals).into()),
                _ => result = self.write(Edit::Apply { fields: self.body.clone(), force: true }).await,
            }
        }
        match result {
            // An apply cannot remove what we do not own, and sends again what a webhook has since made immutable.
            Err(Failure::Request(error)) if repeats_a_key(&error) || error.is_invalid() => self.patch(&rivals).await,
            // An apply needs the stored object to fit its definition, in every version that a manager has written.
            Err(Failure::Request(error)) if error.is_misfit() => self.patch(&rivals).await,
            result => result,
        }
    }

    async fn patch(mut self, rivals: &[Conflict]) -> Result<Json, Failure> {
        if !rivals.is_empty() && !self.view.manager.force {
            return Err(contested(self.object, rivals).into());
        }
        self.difference.retype(&self.body);
        let Attempt { session, view: View { manager, .. }, object, live, difference, .. } = self;
        let reply = session.send(object, &live, &manager.name, Edit::Become(difference.target)).await?;
        // The server forgets every manager if the object did not fit its definition, in each of their versions.
        if owners::entries(&live).is_empty() || !owners::entries(&reply).is_empty() || session.dry_run {
            return Ok(reply);
        }
        let mut entries = owners::entries(&live).to_vec();
        entries.iter_mut().for_each(|entry| put(entry, &["apiVersion"], object.resource.api_version.as_str().into()));
        let restore = |now: &Json| match owners::entries(now).is_empty() {
            true => Ok(Edit::Patch(json!({"metadata": {"managedFields": entries}}))),
            false => Ok(Edit::Nothing),
        };
        Ok(session.edit(object, Some(reply.clone()), &manager.name, restore).await.unwrap_or(reply))
    }

    async fn write(&self, edit: Edit) -> Result<Json, Failure> {
        self.session.send(self.object, &self.live, &self.view.manager.name, edit).await
    }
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
        "Nothing was changed.\n\n  {}\n\nTo leave a field to that manager, undo this edit of it or remove it from the \
         configuration. To take it over, set force_conflicts = true in a field_manager block.",
        lines.join("\n  ")
    ))
}
