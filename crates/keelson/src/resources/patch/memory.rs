//! What a patch has overwritten, and the edits that follow from it. Pure.
//!
//! [`PatchPrivate`] is the resource's private state: its JSON form is a promise.

mod edit;

use std::ops::Not;

use serde::{Deserialize, Serialize};
use tfplugin::{Diagnostic, Result};

use self::edit::Edit;
use super::MANAGER;
use super::claims::{self, Claims};
use super::fields::{self, Field, project};
use super::seal::Key;
use crate::Json;
use crate::catalog::lifecycle::{self, CLAIM_REQUEST};
use crate::manifest::content::PLACEHOLDER;
use crate::object::place::{Place, Step};
use crate::object::secret::{self, is_secret};
use crate::object::{put, without_nulls};
use crate::ownership::holds::Hold;
use crate::ownership::overrides::Overrides;
use crate::private::{Envelope, Private};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PatchPrivate {
    /// The object that was patched. One that has taken its name never had the earlier values.
    pub uid: Json,
    /// As configured at the last write. State's copy shows drift.
    patch: Json,
    /// The same, as it was sent.
    asked: Json,
    /// What the server changed in that write.
    #[serde(skip_serializing_if = "Overrides::is_empty")]
    changes: Overrides,
    /// Parents come before what is in them.
    earlier: Vec<Earlier>,
    /// What other patches know this one by.
    key: Key,
    /// A later write than the one that `asked` tells of may have happened.
    #[serde(skip_serializing_if = "Not::not")]
    outdated: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Earlier {
    pub place: Place,
    /// Null if there was nothing.
    pub value: Json,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub holds: Vec<Hold>,
    /// For a map or an item that the patch made: the members that the server added to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    made: Option<Vec<String>>,
}

impl Earlier {
    pub fn is_made(&self) -> bool {
        self.made.is_some()
    }

    /// As if the field had always had the value that `object` has, and no owner but an earlier patch.
    fn kept(&self, object: &Json) -> Earlier {
        let value = self.place.get(object).cloned().unwrap_or_default();
        Earlier { value, holds: self.holds.iter().filter(|hold| is_a_patch(hold)).cloned().collect(), ..self.clone() }
    }

    fn is_for(&self, field: &Field<'_>) -> bool {
        self.place == field.place && self.made.is_some() == field.value.is_none()
    }
}

/// One try at a write, on one version of the object.
pub struct Attempt {
    pub desired: Json,
    /// A line for each field that only `force` may take from those who apply it.
    pub conflicts: Vec<String>,
    /// The fields that only `force` may take from another patch.
    pub contested: Vec<Place>,
    /// What was put back, or kept and is no longer ours.
    pub restored: Vec<Earlier>,
    /// A line for each field that was left to another patch.
    pub shared: Vec<String>,
    /// The memory from before the write, with all that the write is about to overwrite.
    pub memory: PatchPrivate,
}

fn differs(place: &Place, a: &Json, b: &Json) -> bool {
    place.get(a).map(without_nulls) != place.get(b).map(without_nulls)
}

fn is_a_patch(hold: &Hold) -> bool {
    hold.by.name == MANAGER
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
            self.key = Key::random().ok_or_else(|| Diagnostic::error("The system gives no random numbers"))?;
        }
        Ok(self)
    }

    pub fn earlier_values(&self) -> impl Iterator<Item = &Json> {
        self.earlier.iter().map(|earlier| &earlier.value)
    }

    /// What we last asked for, and what `live` has for it without the server's changes.
    fn compare(&self, live: &Json) -> (Json, Json) {
        let asked = self.asked.clone();
        let mut found = project(&asked, &claims::unmarked(live));
        self.changes.undo(&mut found, &asked);
        let request = lifecycle::requested_size(&asked);
        if lifecycle::claim_request(live).is_some_and(|grown| lifecycle::is_smaller(request, grown)) {
            put(&mut found, &CLAIM_REQUEST, request.clone());
        }
        (asked, found)
    }

    /// The patch with the live value of each field that has drifted. `None` if nothing is remembered.
    pub fn refresh(&self, live: &Json) -> Option<Json> {
        let (asked, found) = self.compare(live);
        let mut shown = Some(self.patch.clone()).filter(Json::is_object)?;
        let is_hidden =
            |step: &Step| secret::members(live).contains(&step.name()) || step.name() == secret::LAST_APPLIED;
        // From the end, so that an item that has gone takes its fields with it.
        for Field { place, value } in fields::of(&self.patch).into_iter().rev() {
            let mut stored = place.clone();
            if let [Step::Member(top), _] = stored.0.as_mut_slice()
                && is_secret(live)
                && top == "stringData"
            {
                "data".clone_into(top);
            }
            match (value, stored.get(&found)) {
                (None, None) if stored.get(&asked).is_some() => place.remove(&mut shown),
                (Some(_), now) if differs(&stored, &asked, &found) => {
                    *place.entry(&mut shown) = match now {
                        Some(_) if is_secret(live) && place.0.iter().any(is_hidden) => PLACEHOLDER.into(),
                        now => now.cloned().unwrap_or_default(),
                    }
                }
                _ => {}
            }
        }
        Some(shown)
    }

    /// Puts back what `patch` no longer names, unless it `keeps` its value, then sets what it does. A destroy passes null.
    pub fn attempt(&self, patch: &Json, live: &Json, keeps: &dyn Fn(&Place) -> bool) -> Attempt {
        let (uid, key) = (live["metadata"]["uid"].clone(), self.key.clone());
        let (mut claims, live) = (Claims::on(live, &key), &claims::unmarked(live));
        let mut memory = if self.uid == uid { self.clone() } else { PatchPrivate { uid, key, ..Default::default() } };
        let wanted = fields::of(patch);
        claims.bequests().into_iter().for_each(|bequest| memory.inherit(bequest, &wanted));
        let (asked, found) = memory.compare(live);

        let (conflicts, contested, restored, shared) = Default::default();
        let mut attempt = Attempt { desired: live.clone(), conflicts, contested, restored, shared, memory };
        let mut edit = Edit { attempt: &mut attempt, claims: &mut claims, live, asked: &asked, found: &found };
        let mut dropped = edit.attempt.memory.earlier.clone();
        dropped.retain(|earlier| !wanted.iter().any(|field| earlier.is_for(field)));
        dropped.iter().rev().for_each(|earlier| edit.give_up(earlier, keeps(&earlier.place)));
        edit.set(patch, &wanted);

        claims.keep_only(&wanted.iter().map(|field| &field.place).collect::<Vec<_>>());
        claims.mark(&mut attempt.desired);
        attempt.memory.outdated = true;
        attempt
    }

    fn inherit(&mut self, bequest: Earlier, wanted: &[Field<'_>]) {
        let is_it = |place: &Place| claims::is_same(place, &bequest.place);
        let mut named = fields::of(&self.asked);
        named.extend(wanted.iter().map(|field| Field { place: field.place.clone(), value: field.value }));
        let container = named.into_iter().find(|field| field.value.is_none() && is_it(&field.place));
        match self.earlier.iter_mut().find(|ours| is_it(&ours.place)) {
            Some(ours) if ours.is_made() == bequest.is_made() => {
                *ours = Earlier { place: ours.place.clone(), ..bequest }
            }
            None if bequest.is_made() => {
                self.earlier.extend(container.map(|field| Earlier { place: field.place, ..bequest }));
                self.earlier.sort_by_key(|earlier| earlier.place.0.len());
            }
            _ => {}
        }
    }

    /// After the server has accepted `patch`, sent as `asked`. Also gives a line for each value that it newly overrode.
    pub fn settle(mut self, patch: Json, asked: Json, reply: &Json) -> (PatchPrivate, Vec<String>) {
        let wanted = fields::of(&asked);
        self.earlier.retain(|earlier| wanted.iter().any(|field| earlier.is_for(field)));
        self.earlier.sort_by_key(|earlier| earlier.place.0.len());
        let before = std::mem::take(&mut self.asked);
        for Earlier { place, made, .. } in
            self.earlier.iter_mut().filter(|earlier| earlier.place.get(&before).is_none())
        {
            if let (Some(added), Some(Json::Object(members))) = (made, place.get(reply)) {
                *added = members.keys().filter(|name| place.member(name).get(&asked).is_none()).cloned().collect();
            }
        }
        let changes = Overrides::between(&asked, &project(&asked, &claims::unmarked(reply)), secret::members(reply));
        let news = changes.since(&self.changes);
        (PatchPrivate { patch, asked, changes, outdated: false, ..self }, news)
    }
}
