//! What a patch has overwritten, and the edits that follow from it. Pure.
//!
//! [`PatchPrivate`] is the resource's private state: its JSON form is a promise.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use tfplugin::Result;

use super::MANAGER;
use super::fields::{self, Field, project};
use crate::Json;
use crate::manifest::content::PLACEHOLDER;
use crate::object::place::{Place, Step};
use crate::object::secret::{self, is_secret};
use crate::object::without_nulls;
use crate::ownership::holds::{self, Hold, holds};
use crate::ownership::overrides::Overrides;
use crate::private::{Envelope, Private};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PatchPrivate {
    /// The object that was patched. One that has taken its name never had the earlier values.
    uid: Json,
    /// As configured at the last write. State's copy shows drift.
    patch: Json,
    /// The same, as it was sent.
    asked: Json,
    /// What the server changed in that write.
    #[serde(skip_serializing_if = "Overrides::is_empty")]
    changes: Overrides,
    /// Parents come before what is in them.
    earlier: Vec<Earlier>,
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
    fn is_for(&self, field: &Field<'_>) -> bool {
        self.place == field.place && self.made.is_some() == field.value.is_none()
    }
}

/// One try at a write, on one version of the object.
pub struct Attempt {
    pub desired: Json,
    /// A line for each field that only `force` may take.
    pub conflicts: Vec<String>,
    /// What was put back.
    pub restored: Vec<Earlier>,
    /// The memory from before the write, with all that the write is about to overwrite.
    pub memory: PatchPrivate,
}

fn differs(place: &Place, a: &Json, b: &Json) -> bool {
    place.get(a).map(without_nulls) != place.get(b).map(without_nulls)
}

fn is_applied(live: &Json, place: &Place) -> bool {
    holds(live, place).iter().any(|hold| hold.by.applies())
}

impl Private for PatchPrivate {
    const ENVELOPE: Envelope = Envelope::Member;
}

impl PatchPrivate {
    pub fn open(bytes: &[u8]) -> Result<PatchPrivate> {
        Ok(PatchPrivate::decode(bytes)?.unwrap_or_default())
    }

    pub fn earlier_values(&self) -> impl Iterator<Item = &Json> {
        self.earlier.iter().map(|earlier| &earlier.value)
    }

    /// What we last asked for, and what `live` has for it without the server's changes.
    fn compare(&self, live: &Json) -> (Json, Json) {
        let asked = self.asked.clone();
        let mut found = project(&asked, live);
        self.changes.undo(&mut found, &asked);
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

    /// Puts back what `patch` no longer names, then sets what it does. A destroy passes null.
    pub fn attempt(&self, patch: &Json, live: &Json) -> Attempt {
        let uid = &live["metadata"]["uid"];
        let mut memory =
            if self.uid == *uid { self.clone() } else { PatchPrivate { uid: uid.clone(), ..PatchPrivate::default() } };
        let (asked, found) = memory.compare(live);
        // Whoever applies a field has the newest word on what it should be without us.
        let is_reclaimed = |place: &Place| differs(place, &asked, &found) && is_applied(live, place);
        let wanted = fields::of(patch);

        let mut desired = live.clone();
        let mut restored = Vec::new();
        for earlier in memory.earlier.iter().rev().filter(|earlier| !wanted.iter().any(|field| earlier.is_for(field))) {
            let stays = match (&earlier.made, earlier.place.get(&desired)) {
                (None, _) => is_reclaimed(&earlier.place) || earlier.place.missing_item(&desired).is_some(),
                (Some(_), Some(_)) if is_applied(live, &earlier.place) => true,
                // Others have put entries in the map that we made.
                (Some(added), Some(Json::Object(members))) if earlier.place.key().is_none() => {
                    members.keys().any(|name| !added.contains(name))
                }
                (Some(_), now) => now.is_none(),
            };
            if !stays {
                earlier.place.set(&mut desired, earlier.value.clone());
                restored.push(earlier.clone());
            }
        }

        let written = fields::of(&asked);
        let is_as_written = |place: &Place| {
            written.iter().any(|field| field.place == *place && field.value.is_some())
                && !differs(place, &asked, patch)
                && !differs(place, &asked, &found)
        };
        let mut conflicts = Vec::new();
        let known = memory.earlier.len();
        for field in &wanted {
            let Field { place, value } = field;
            let now = place.get(&desired).cloned().unwrap_or_default();
            let record = memory.earlier.iter().position(|earlier| earlier.is_for(field));
            let made = value.is_none().then(Vec::new);
            let earlier = Earlier { place: place.clone(), value: now.clone(), holds: holds(live, place), made };
            let value = match value {
                None if now.is_object() => continue,
                None => place.key().cloned().unwrap_or_else(|| serde_json::Map::new().into()),
                Some(_) if is_as_written(place) => continue,
                // `ignore_changes` plans what state has.
                Some(value)
                    if is_secret(live) && (*value == PLACEHOLDER || **value == BASE64_STANDARD.encode(PLACEHOLDER)) =>
                {
                    continue;
                }
                Some(value) => without_nulls(value),
            };
            if value != now {
                conflicts.extend(conflict(&earlier, &memory.earlier[..known]));
            }
            place.set(&mut desired, value);
            // Where we found our own value, we have overwritten nothing until now.
            let was_idle = |index: usize| {
                differs(place, &asked, &found) && place.get(&asked) == Some(&memory.earlier[index].value)
            };
            match record {
                None => memory.earlier.push(earlier),
                Some(index) if earlier.made.is_none() && (is_reclaimed(place) || was_idle(index)) => {
                    memory.earlier[index] = earlier
                }
                Some(_) => {}
            }
        }
        Attempt { desired, conflicts, restored, memory }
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
        let changes = Overrides::between(&asked, &project(&asked, reply), secret::members(reply));
        let news = changes.since(&self.changes);
        (PatchPrivate { patch, asked, changes, ..self }, news)
    }
}

/// Those who create or edit an object, as kubectl and Helm 3 do, expect others to edit it too. Those who apply it do not.
fn conflict(field: &Earlier, ours: &[Earlier]) -> Option<String> {
    let Earlier { place, holds, .. } = field;
    let is_ours = ours.iter().any(|ours| {
        let is_whole = ours.made.is_none() || ours.place.key().is_some();
        ours.place.0.starts_with(&place.0) || is_whole && place.0.starts_with(&ours.place.0)
    });
    let appliers: Vec<&Hold> = holds.iter().filter(|hold| hold.by.applies()).collect();
    if !appliers.is_empty() {
        return Some(format!("{place}: conflict with {}", holds::names(appliers)));
    }
    (!is_ours && holds.iter().any(|hold| hold.by.name == MANAGER && hold.is_exactly(place)))
        .then(|| format!("{place}: conflict with another kubernetes_patch"))
}
