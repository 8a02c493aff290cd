//! Updates an object from a manifest: by server-side apply, and by a patch where that cannot do it.

use cluster::ObjectRef;
use serde_json::json;
use tfplugin::{Diagnostic, Path, Result};

use super::{DesiredObject, Objects, Written, last_applied, merged, status};
use crate::Json;
use crate::catalog::readiness::Baseline;
use crate::catalog::{lifecycle, recreate};
use crate::live::find::Schemas;
use crate::live::messages::{excluded_fields, filled_fields};
use crate::live::{ArgumentNames, ObjectError};
use crate::live::{Edit, Failure, Recreate, Session};
use crate::manifest::edit::{Conflict, Difference};
use crate::manifest::view::View;
use crate::manifest::{PrivateState, content, empty_values, killed_update, write_only};
use crate::object::{Address, members, nulls, put, secret};
use crate::ownership::tags::BUNDLE_ANNOTATIONS;
use crate::ownership::{Owners, owners};

/// An edit from one manifest to another, to be made on whichever version of the object is live.
struct Update<'a> {
    objects: Objects<'a>,
    object: ObjectRef,
    schemas: Schemas,
    before: &'a Json,
    manifest: &'a Json,
    /// The write-only values, if they are to be sent.
    values: Option<Json>,
    private_state: &'a PrivateState,
    /// See [`status::is_written`].
    has_status: bool,
    /// Those of `objects`, and the status if it is written.
    computed: Vec<Path>,
}

impl<'a> Update<'a> {
    async fn new(
        objects: Objects<'a>,
        address: &Address,
        before: &'a Json,
        desired: DesiredObject<'a>,
        private_state: &'a PrivateState,
    ) -> Result<Update<'a>, ObjectError> {
        let (session, manifest) = (objects.session, desired.manifest);
        let values = desired.write_only.map(|values| write_only::content(values, manifest));
        let requested = content::of(manifest);
        let next = PrivateState { write_only: places(values.as_ref(), private_state), ..PrivateState::default() };
        objects.hide(&content::of(before), private_state);
        objects.hide(&merged(requested.clone(), values.as_ref().unwrap_or(&Json::Null)), &next);
        let object = address.object(session.resolve(address, Some(desired.kind_deadline)).await?);
        let schemas = session.schemas(&object.resource, Some(&requested)).await?;
        let has_status = status::is_written(session, &object.resource, &schemas, &[before, manifest]).await?;
        let mut computed = objects.computed.to_vec();
        computed.extend(has_status.then(|| Path::attribute(status::STATUS)));
        Ok(Update { objects, object, schemas, before, manifest, values, private_state, has_status, computed })
    }

    fn on(&self, live: Json) -> Attempt<'_> {
        let Update { objects, object, schemas, manifest, private_state, .. } = self;
        objects.hide(&live, private_state);
        let (live, schema) = (nulls::marked(live), schemas.of(&object.resource));
        let [mut earlier, mut spelled] =
            empty_values::in_edit(self.before, manifest, &live, schema).map(|it| content::of(&it));
        if self.has_status {
            status::copy(self.before, &mut earlier);
            status::copy(manifest, &mut spelled);
        }
        let mut before = private_state.recall(earlier, &spelled);
        if private_state.imported {
            before = empty_values::spoken_of(&before, manifest);
        }
        let kept = write_only::values_at(&private_state.write_only, &live);
        let mut before = merged(before, &kept);
        let mut after = merged(content::without_placeholders(&spelled, &live), self.values.as_ref().unwrap_or(&kept));
        if private_state.ownership_record.grown || !lifecycle::lowers_request(&before, &after, &live) {
            lifecycle::keep_growth(&mut before, &live);
            lifecycle::keep_growth(&mut after, &live);
        }
        if self.before.is_null() {
            before = Json::Null;
        }
        let view = View { computed: &self.computed, ..objects.view(private_state) };
        let annotation = private_state.state_id.as_ref().map(|id| killed_update::annotation(id, &before, &after));
        private_state.unrecorded_fields.copy_into(&mut before, &live, &|manager| view.is_own(manager));
        let mut difference = Difference::new(view, &before, &after, &live, schema);
        let owners = Owners::of(&live);
        let is_renamed = private_state.predecessors.iter().any(|old| owners.is_applied_by(old))
            && !owners.is_applied_by(&objects.manager.name);
        let mut is_done = difference.target == live && (before == after || !private_state.written) && !is_renamed;
        // Only now, so that the annotation is no reason to write, nor to send computed annotations again.
        if let Some(annotation) = annotation.filter(|_| !is_done) {
            for object in [&mut after, &mut difference.target] {
                killed_update::annotate(object, annotation.as_deref());
            }
            if annotation.is_none() {
                killed_update::annotate(&mut difference.staying, None);
            }
        }
        if objects.manager.keeps_last_applied {
            let text = last_applied::text(manifest, object, &difference.target);
            let recorded = live["metadata"]["annotations"][secret::LAST_APPLIED].as_str();
            // An edit may only spell out what the object already has.
            is_done &= before == after || recorded == text.as_deref();
            // An apply would leave one that another manager wrote.
            difference.needs_patch |= text.is_none() && recorded.is_some();
            for object in [&mut after, &mut difference.target] {
                last_applied::annotate(object, text.as_deref());
            }
        }
        // A bundle's annotations are in no manifest. To keep them in any other way would take a second request.
        let own_annotations = owners.listed("metadata").listed("annotations");
        for (key, value) in members(&difference.staying["metadata"]["annotations"]) {
            let is_ours =
                key.starts_with(BUNDLE_ANNOTATIONS) && own_annotations.listed(key).is_applied_by(&objects.manager.name);
            if is_ours && after["metadata"]["annotations"][key].is_null() {
                put(&mut after, &["metadata", "annotations", key], value.clone());
            }
        }
        let body = content::body(schemas.fit(&object.resource, after), object);
        Attempt { session: objects.session, view, object, live, body, difference, is_done }
    }
}

/// Where the write-only values are after an update that sends these.
fn places(values: Option<&Json>, private_state: &PrivateState) -> Json {
    values.map_or_else(|| private_state.write_only.clone(), write_only::places)
}

/// Where the update differs from what the configuration says.
fn warnings(object: &ObjectRef, difference: &Difference) -> Vec<Diagnostic> {
    excluded_fields(object, &difference.excluded).into_iter().chain(filled_fields(object, &difference.filled)).collect()
}

impl Objects<'_> {
    /// For a plan. Names the unconfigured fields that [`Objects::update`] would remove, if the object can be read.
    /// Gives the paths of all that the object would lose.
    pub async fn warn_of_excluded(
        &self,
        address: &Address,
        before: &Json,
        desired: DesiredObject<'_>,
        private_state: &PrivateState,
    ) -> Vec<Path> {
        let session = &self.session.without_storing();
        let search = async {
            let update =
                Update::new(Objects { session, ..*self }, address, before, desired, private_state).await.ok()?;
            let live = session.try_get(&update.object).await.ok()??;
            let Attempt { live, difference, .. } = update.on(live);
            warnings(&update.object, &difference).into_iter().for_each(|it| session.call.report(it));
            let named = difference.excluded.into_iter().map(|it| it.path);
            Some(named.chain(content::left_out(&live, &difference.target)).collect())
        };
        session.briefly(Box::pin(search)).await.flatten().unwrap_or_default()
    }

    /// Edits the object from the manifest `before` to the desired one, whose version `address` has. To adopt an object,
    /// pass null as `before`, with [`PrivateState::imported`].
    pub async fn update(
        &self,
        address: &Address,
        before: &Json,
        desired: DesiredObject<'_>,
        private_state: &PrivateState,
    ) -> Result<Written, ObjectError> {
        self.update_if(address, before, desired, private_state, &|_| Ok(())).await
    }

    /// As [`Objects::update`], where `check` may refuse the very version of the object that would be written.
    pub async fn update_if(
        &self,
        address: &Address,
        before: &Json,
        desired: DesiredObject<'_>,
        private_state: &PrivateState,
        check: &(dyn Fn(&Json) -> Result<()> + Sync),
    ) -> Result<Written, ObjectError> {
        let update = &Update::new(*self, address, before, desired, private_state).await?;
        let (session, object) = (self.session, &update.object);
        let is_foreseen = recreate::is_needed(before, desired.manifest);
        let recreate = Recreate {
            session,
            object,
            own_uid: private_state.ownership_record.uid.as_deref(),
            manager: &self.manager.name,
            deadline: desired.kind_deadline,
        };
        let known = recreate.if_needed(|live| is_foreseen.then(|| update.on(live.clone()).target()).transpose()).await;
        let known = known.map_err(|failure| failure.explain("update", object))?;
        let attempt = |live: Json| {
            let checked = check(&live);
            let attempt = update.on(live);
            let (found, warnings) = (attempt.live.clone(), warnings(object, &attempt.difference));
            async move {
                checked?;
                Ok((found, warnings, attempt.send().await?))
            }
        };
        let edited = session.edit_in_steps(object, known, attempt).await;
        let (found, warnings, mut reply) = edited.map_err(|failure| failure.explain("update", object))?;
        warnings.into_iter().for_each(|warning| session.call.report(warning));
        if lifecycle::is_custom(address.group()) && !session.dry_run && reply != found {
            // What we owned whole, a CRD may since have split into parts, and an apply removes none of those.
            let sweep = |live: Json| {
                let mut attempt = update.on(live);
                attempt.difference.conflicts.clear();
                let Difference { staying, target, .. } = &attempt.difference;
                let has_leftovers = *staying != attempt.live && *target != attempt.live;
                async move { if has_leftovers { attempt.patch().await } else { Ok(attempt.live) } }
            };
            let swept = session.edit_in_steps(object, Some(reply), sweep).await;
            reply = swept.map_err(|failure| failure.explain("update", object))?;
        }
        self.until_types_are_published(&found, &reply).await;
        let baseline = Baseline::of_update(&found, &reply, private_state.unready.as_ref());
        let requested = content::without_placeholders(&content::of(desired.manifest), &found);
        let next = PrivateState { write_only: places(update.values.as_ref(), private_state), ..private_state.clone() };
        Ok(Written { baseline, ..self.learn(object, &requested, nulls::unmarked(reply), next) })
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
    /// There is nothing to write.
    is_done: bool,
}

impl Attempt<'_> {
    fn check_conflicts(&self) -> Result<()> {
        match self.difference.conflicts.is_empty() || self.view.manager.force || self.view.manager.forces_edits {
            true => Ok(()),
            false => Err(contested(self.object, &self.difference.conflicts, ArgumentNames::of(self.session.call))),
        }
    }

    /// The object as it should be, if no other manager stands in the way.
    fn target(mut self) -> Result<Json, Failure> {
        self.check_conflicts()?;
        self.difference.respell(&self.body);
        Ok(nulls::unmarked(self.difference.target))
    }

    async fn send(mut self) -> Result<Json, Failure> {
        let View { manager, private_state, .. } = self.view;
        if self.is_done {
            return Ok(self.live);
        }
        self.check_conflicts()?;
        if self.difference.needs_patch {
            return self.patch().await;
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
            // Force would also undo what that manager has added to a list or a map that it now owns whole.
            if error.conflicting_managers().any(|other| manager.is_other_manager(other, &private_state.predecessors)) {
                return self.patch().await;
            }
            result = self.write(Edit::Apply { fields: self.body.clone(), force: true }).await;
        }
        match result {
            // An apply cannot remove what we do not own, and sends again what a webhook has since made immutable.
            Err(Failure::Request(error)) if error.repeats_a_key() || error.is_invalid() => self.patch().await,
            // An apply needs the stored object to fit its CRD, in every version that a manager has written.
            Err(Failure::Request(error)) if error.violates_schema() => self.patch().await,
            Err(Failure::Request(error)) if self.session.drops_unknown_field(&error) => self.patch().await,
            result => result,
        }
    }

    async fn patch(mut self) -> Result<Json, Failure> {
        self.difference.respell(&self.body);
        let Attempt { session, view: View { manager, .. }, object, live, difference, .. } = self;
        let reply = session.send(object, &live, &manager.name, Edit::Become(difference.target)).await?;
        // The server forgets every manager if the object did not fit its CRD, in each of their versions.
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

fn contested(object: &ObjectRef, conflicts: &[Conflict], names: ArgumentNames) -> Diagnostic {
    let lines: Vec<String> =
        conflicts.iter().map(|it| format!("{} is managed by {:?}", it.field, it.manager)).collect();
    Diagnostic::error(format!("Another field manager owns fields of {object}")).detail(format!(
        "Nothing was changed.\n\n  {}\n\nTo leave a field to that manager, undo this edit of it or remove it from the \
         configuration. To take it over, set {}.",
        lines.join("\n  "),
        names.force_conflicts
    ))
}
