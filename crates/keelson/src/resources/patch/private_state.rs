//! What a patch has overwritten, and the edits that follow from it. Pure.
//!
//! [`PatchPrivate`] is the resource's private state: its JSON form must stay readable.

mod attempt;

use std::ops::Not;

use serde::{Deserialize, Serialize};
use tfplugin::{Diagnostic, Result};

pub use self::attempt::Attempt;
use super::earlier::Earlier;
use super::fields::{self, Field, project};
use super::seal::Key;
use super::shared_fields;
use crate::Json;
use crate::catalog::lifecycle::{self, PVC_REQUEST};
use crate::catalog::scale_down::ScaleDown;
use crate::manifest::content::PLACEHOLDER;
use crate::object::keyed_path::{KeyedPath, Step};
use crate::object::secret::{self, is_secret};
use crate::object::{put, without_nulls};
use crate::ownership::overrides::{Overridden, Overrides};
use crate::private::{Envelope, Private};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PatchPrivate {
    /// The object that was patched. One that has taken its name never had the earlier values.
    pub uid: Json,
    /// As configured at the last write. State's copy shows drift.
    patch: Json,
    /// The same, as it was sent.
    #[serde(rename = "asked")]
    requested: Json,
    /// What the server changed in that write.
    #[serde(skip_serializing_if = "Overrides::is_empty")]
    changes: Overrides,
    /// Parents come before what is in them.
    earlier: Vec<Earlier>,
    /// What other patches know this one by.
    key: Key,
    /// A later write than the one that `requested` tells of may have happened.
    #[serde(skip_serializing_if = "Not::not")]
    outdated: bool,
    /// The PVCs that its destroy deletes by restoring a StatefulSet's replicas, as the plan has named them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale_down: Option<ScaleDown>,
}

fn differs(path: &KeyedPath, a: &Json, b: &Json) -> bool {
    path.get(a).map(without_nulls) != path.get(b).map(without_nulls)
}

impl Private for PatchPrivate {
    const ENVELOPE: Envelope = Envelope::Member;
}

impl PatchPrivate {
    pub fn open(bytes: &[u8]) -> Result<PatchPrivate> {
        Ok(PatchPrivate::decode(bytes)?.unwrap_or_default())
    }

    pub fn outdated(self) -> PatchPrivate {
        PatchPrivate { outdated: true, ..self }
    }

    pub fn with_key(mut self) -> Result<PatchPrivate> {
        if self.key == Key::default() {
            self.key = Key::random().ok_or_else(|| {
                Diagnostic::error("The operating system gives no random numbers")
                    .detail("The patch needs a key for the values that it stores. Nothing was written. Apply again.")
            })?;
        }
        Ok(self)
    }

    pub fn earlier_values(&self) -> impl Iterator<Item = &Json> {
        self.earlier.iter().map(|earlier| &earlier.value)
    }

    /// What we last asked for, and what `live` has for it without the server's changes.
    fn compare(&self, live: &Json) -> (Json, Json) {
        let requested = self.requested.clone();
        let mut found = project(&requested, &shared_fields::unmarked(live));
        self.changes.undo(&mut found, &requested);
        let request = lifecycle::requested_size(&requested);
        if lifecycle::pvc_request(live).is_some_and(|grown| lifecycle::is_smaller(request, grown)) {
            put(&mut found, &PVC_REQUEST, request.clone());
        }
        (requested, found)
    }

    /// The patch with the live value of each field that has drifted. `None` if nothing is remembered.
    pub fn refresh(&self, live: &Json) -> Option<Json> {
        let (requested, found) = self.compare(live);
        let mut shown = Some(self.patch.clone()).filter(Json::is_object)?;
        let is_hidden =
            |step: &Step| secret::members(live).contains(&step.name()) || step.name() == secret::LAST_APPLIED;
        // From the end, so that an item that has gone takes its fields with it.
        for Field { path, value } in fields::of(&self.patch).into_iter().rev() {
            let mut stored = path.clone();
            if let [Step::Field(top), _] = stored.0.as_mut_slice()
                && is_secret(live)
                && top == "stringData"
            {
                "data".clone_into(top);
            }
            match (value, stored.get(&found)) {
                (None, None) if stored.get(&requested).is_some() => path.remove(&mut shown),
                (Some(_), now) if differs(&stored, &requested, &found) => {
                    *path.entry(&mut shown) = match now {
                        Some(_) if is_secret(live) && path.0.iter().any(is_hidden) => PLACEHOLDER.into(),
                        now => now.cloned().unwrap_or_default(),
                    }
                }
                _ => {}
            }
        }
        Some(shown)
    }

    /// After the server has accepted `patch`, sent as `requested`. Also gives each value that it newly
    /// overrode.
    pub fn settle(mut self, patch: Json, requested: Json, reply: &Json) -> (PatchPrivate, Vec<Overridden>) {
        let wanted = fields::of(&requested);
        self.earlier.retain(|earlier| wanted.iter().any(|field| earlier.is_for(field)));
        self.earlier.sort_by_key(|earlier| earlier.path.0.len());
        let before = std::mem::take(&mut self.requested);
        for Earlier { path, made, .. } in self.earlier.iter_mut().filter(|earlier| earlier.path.get(&before).is_none())
        {
            if let (Some(added), Some(Json::Object(members))) = (made, path.get(reply)) {
                *added = members.keys().filter(|name| path.member(name).get(&requested).is_none()).cloned().collect();
            }
        }
        let changes = Overrides::between(
            &requested,
            &project(&requested, &shared_fields::unmarked(reply)),
            secret::members(reply),
        );
        let news = changes.since(&self.changes);
        (PatchPrivate { patch, requested, changes, outdated: false, scale_down: None, ..self }, news)
    }
}
