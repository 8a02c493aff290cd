//! Brings a `kubernetes_manifest` up to date with its object.

use std::borrow::Cow;

use tfplugin::{Diagnostic, Instance, Result, Value};

use super::state::{self, ManifestPrivate};
use super::waits::judge;
use super::{mask, object};
use crate::arguments::dynamic::{like, to_json};
use crate::arguments::{manager, patterns};
use crate::catalog::readiness::Verdict;
use crate::live::apply::Objects;
use crate::live::{Found, Session};
use crate::manifest::{PrivateState, import, killed_update};
use crate::object::{depth, list_placeholders};
use crate::private::Private;

pub async fn read(session: &Session<'_>, current: Instance) -> Result<Option<Instance>> {
    session.hide(|secrets| secrets.add_fields(&patterns::sensitive(&current.value)));
    let address = state::address(&current.value);
    let objects = Objects { session, manager: &manager(&current.value), computed: &state::computed(&current.value) };
    let (manifest, mut private) = (to_json(current.value.get("manifest")), ManifestPrivate::open(&current.private)?);
    let Some(found) = objects.find(&address, &manifest, &private.object).await? else {
        state::key(&address, &PrivateState::default()).inspect(|key| session.context.note_gone(key));
        return Ok(None);
    };
    private.object.ownership_record.refreshed = true;
    let value = refreshed(objects, current.value, &mut private, &found);
    Ok(Some(Instance { value, private: private.encode() }))
}

fn refreshed(objects: Objects<'_>, mut state: Value, private: &mut ManifestPrivate, found: &Found) -> Value {
    let (session, Found { object, live }) = (objects.session, found);
    let (address, mut manifest) = (state::address(&state), to_json(state.get("manifest")));
    objects.note(&address, &manifest, found, &mut private.object, "computed_fields");
    session.observe(found, &mut private.object.ownership_record, state::uid(&state), &objects.manager.name);
    if manifest.is_null() {
        // hashicorp/kubernetes' import, or a move from a typed resource.
        let ownership_record = private.object.ownership_record.clone();
        (manifest, private.object) = import(live, &session.context.ignored());
        private.object.ownership_record = ownership_record;
        manifest = depth::storable(manifest);
        state.set("manifest", Value::from_json(&manifest));
    } else if object.resource.api_version != address.api_version {
        let warning = Diagnostic::warning(format!("{} is no longer served for {object}", address.api_version));
        session.call.report(warning.detail(format!(
            "The object exists, but cannot be checked for drift. Set apiVersion to {:?}, which updates it in place.",
            object.resource.api_version
        )));
        return state;
    }
    private.object.unready.take_if(|baseline| baseline.judge(live, |live| judge(&state, live)) == Verdict::Ready);
    let view = objects.view(&private.object);
    if let Some(drifted) = view.drift(&manifest, live) {
        manifest = depth::storable(drifted);
        let stored = state.get("manifest");
        state.set(
            "manifest",
            like(&list_placeholders::keep_places(&manifest, &stored.to_json().unwrap_or_default()), stored),
        );
    }
    let unrecorded_fields = killed_update::unrecorded_fields(view, &manifest, live);
    // They may be sensitive, and the next update removes or records them.
    let mut live = Cow::Borrowed(live);
    if !unrecorded_fields.is_empty() {
        unrecorded_fields.remove_from(live.to_mut());
    }
    // hashicorp/kubernetes' `object` has a null for every field of the kind, which makes Terraform slow.
    let prior = to_json(state.get("object"));
    let described = mask::masked(session.context, object::describe(view, &manifest, &live), &state);
    let described = object::steadied(described, &prior, !private.takeover);
    if described != prior {
        state.set("object", like(&described, state.get("object")));
    }
    private.object.unrecorded_fields = unrecorded_fields;
    state
}
