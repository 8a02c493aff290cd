//! What one attempt does to each field: gives it up, or sets it. Pure.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{PatchPrivate, differs};
use crate::Json;
use crate::manifest::content::PLACEHOLDER;
use crate::object::meaning::same_meaning;
use crate::object::place::Place;
use crate::object::secret::is_secret;
use crate::object::without_nulls;
use crate::ownership::managed_fields::{self, FieldsEntry, holds};
use crate::resources::patch::claims::{self, Claims};
use crate::resources::patch::earlier::{Earlier, is_a_patch};
use crate::resources::patch::fields::{self, Field};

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
    /// The private state from before the write, with all that the write is about to overwrite.
    pub private_state: PatchPrivate,
}

impl PatchPrivate {
    /// Puts back what `patch` no longer names, unless it `keeps` its value, then sets what it does. A destroy passes
    /// null.
    pub fn attempt(&self, patch: &Json, live: &Json, keeps: &dyn Fn(&Place) -> bool) -> Attempt {
        let (uid, key) = (live["metadata"]["uid"].clone(), self.key.clone());
        let (mut claims, live) = (Claims::on(live, &key), &claims::unmarked(live));
        let mut private_state =
            if self.uid == uid { self.clone() } else { PatchPrivate { uid, key, ..Default::default() } };
        let wanted = fields::of(patch);
        claims.bequests().into_iter().for_each(|bequest| private_state.inherit(bequest, &wanted));
        let (requested, found) = private_state.compare(live);

        let (conflicts, contested, restored, shared) = Default::default();
        let mut attempt = Attempt { desired: live.clone(), conflicts, contested, restored, shared, private_state };
        let mut edit = Edit { attempt: &mut attempt, claims: &mut claims, live, requested: &requested, found: &found };
        let mut dropped = edit.attempt.private_state.earlier.clone();
        dropped.retain(|earlier| !wanted.iter().any(|field| earlier.is_for(field)));
        dropped.iter().rev().for_each(|earlier| edit.give_up(earlier, keeps(&earlier.place)));
        edit.set(patch, &wanted);

        claims.keep_only(&wanted.iter().map(|field| &field.place).collect::<Vec<_>>());
        claims.mark(&mut attempt.desired);
        attempt.private_state.outdated = true;
        attempt
    }

    fn inherit(&mut self, bequest: Earlier, wanted: &[Field<'_>]) {
        let is_it = |place: &Place| claims::is_same(place, &bequest.place);
        let mut named = fields::of(&self.requested);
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
}

/// An attempt in the making.
struct Edit<'a> {
    pub attempt: &'a mut Attempt,
    pub claims: &'a mut Claims,
    pub live: &'a Json,
    /// As [`PatchPrivate::compare`] gives them.
    pub requested: &'a Json,
    pub found: &'a Json,
}

impl Edit<'_> {
    fn has_drifted(&self, place: &Place) -> bool {
        differs(place, self.requested, self.found)
    }

    /// Whoever applies a field has the newest word on what it should be without us.
    fn is_reclaimed(&self, place: &Place) -> bool {
        self.has_drifted(place) && is_applied(self.live, place)
    }

    /// A patch that has removed a field, or found it as it should be, does not own it. So the next made no claim.
    fn is_taken_unawares(&self, Earlier { place, value, made, .. }: &Earlier) -> bool {
        made.is_none()
            && !self.attempt.private_state.outdated
            && place.get(self.requested).is_none_or(|ours| ours == value)
            && self.has_drifted(place)
            && holds(self.live, place).iter().any(|hold| is_a_patch(hold) && hold.is_exactly(place))
    }

    pub fn give_up(&mut self, earlier: &Earlier, keeps: bool) {
        let place = &earlier.place;
        let heir = self.claims.heir(earlier);
        let heir = heir.or_else(|| self.is_taken_unawares(earlier).then(|| self.claims.unnamed.clone()));
        self.claims.withdraw(place);
        if keeps && earlier.is_made() {
            return;
        }
        if let Some(heir) = heir {
            let bequest = if keeps { earlier.kept(self.requested) } else { earlier.clone() };
            // Anyone can open what is left to the unnamed patch.
            let is_safe = heir != self.claims.unnamed || !is_secret(self.live);
            let is_passed_on = is_safe && self.claims.bequeath(&bequest, &heir);
            if !keeps && !earlier.is_made() {
                let loss = if is_passed_on { "" } else { ", whose earlier value could not be passed on" };
                self.attempt.shared.push(format!("{place}{loss}"));
            }
            return;
        }
        let desired = &self.attempt.desired;
        let stays = match (&earlier.made, place.get(desired)) {
            (None, _) => self.is_reclaimed(place) || place.missing_item(desired).is_some(),
            (Some(_), Some(_)) if is_applied(self.live, place) => true,
            // Others have put entries in the map that we made.
            (Some(added), Some(Json::Object(members))) if place.key().is_none() => {
                members.keys().any(|name| !added.contains(name))
            }
            (Some(_), now) => now.is_none(),
        };
        match (stays, keeps) {
            (true, _) => {}
            (false, true) => self.attempt.restored.push(earlier.kept(self.live)),
            (false, false) => {
                place.set(&mut self.attempt.desired, earlier.value.clone());
                self.attempt.restored.push(earlier.clone());
            }
        }
    }

    pub fn set(&mut self, patch: &Json, wanted: &[Field<'_>]) {
        let Edit { live, requested, .. } = *self;
        let written = fields::of(requested);
        let known = self.attempt.private_state.earlier.clone();
        for field in wanted {
            let Field { place, value } = field;
            let now = place.get(&self.attempt.desired).cloned().unwrap_or_default();
            let record = known.iter().position(|earlier| earlier.is_for(field));
            let made = value.is_none().then(Vec::new);
            let earlier = Earlier { place: place.clone(), value: now.clone(), holds: holds(live, place), made };
            let is_new = !overlaps(place, &known);
            if is_new && self.may_be_shared(field, &earlier, known.is_empty()) {
                self.claims.add(place);
            }
            let is_as_written = || {
                written.iter().any(|field| field.place == *place && field.value.is_some())
                    && !differs(place, requested, patch)
                    && !self.has_drifted(place)
            };
            let value = match value {
                None if now.is_object() => continue,
                None => place.key().cloned().unwrap_or_else(|| serde_json::Map::new().into()),
                Some(_) if is_as_written() => continue,
                // `ignore_changes` plans what state has.
                Some(value)
                    if is_secret(live) && (*value == PLACEHOLDER || **value == BASE64_STANDARD.encode(PLACEHOLDER)) =>
                {
                    continue;
                }
                Some(value) => without_nulls(value),
            };
            // Those who create or edit an object, as kubectl and Helm 3 do, expect others to edit it too. Those who
            // apply it do not.
            let appliers: Vec<&FieldsEntry> = earlier.holds.iter().filter(|hold| hold.by.applies()).collect();
            let is_patched = earlier.holds.iter().any(|hold| is_a_patch(hold) && hold.is_exactly(place));
            let is_taken =
                record.is_some_and(|index| self.has_drifted(place) && self.claims.heir(&known[index]).is_some());
            if value != now && !appliers.is_empty() {
                self.attempt.conflicts.push(format!("{place}: conflict with {}", managed_fields::names(appliers)));
            } else if (is_new || is_taken) && is_patched && !same_meaning(&value, &now) {
                self.attempt.contested.push(place.clone());
            }
            place.set(&mut self.attempt.desired, value);
            // Where we found our own value, and not by another patch's doing, we have overwritten nothing until now.
            let was_idle = |ours: &Earlier| {
                self.has_drifted(place)
                    && place.get(requested) == Some(&ours.value)
                    && !ours.holds.iter().any(is_a_patch)
            };
            match record {
                None => self.attempt.private_state.earlier.push(earlier),
                Some(index) if !earlier.is_made() && (self.is_reclaimed(place) || was_idle(&known[index])) => {
                    self.attempt.private_state.earlier[index] = earlier;
                    self.claims.disclaim_bequest(place);
                }
                Some(_) => {}
            }
        }
    }

    /// Whether another patch may have a field that we come to now. `is_first` if we have written nothing yet.
    fn may_be_shared(&self, field: &Field<'_>, there: &Earlier, is_first: bool) -> bool {
        let Earlier { place, value: now, holds, .. } = there;
        // A hold on a value around the place may be our own.
        let is_anothers = |hold: &FieldsEntry| is_a_patch(hold) && (is_first || hold.is_exactly(place));
        match field.value {
            // Nothing records who has removed a field.
            Some(wanted) => {
                wanted.is_null() && now.is_null() || holds.iter().any(is_anothers) || self.claims.has(place)
            }
            // An item or an empty map that a patch has made.
            None => {
                let is_whole = place.key().is_some() || now.as_object().is_some_and(|members| members.is_empty());
                is_whole && !holds.is_empty() && holds.iter().all(is_anothers)
            }
        }
    }
}

/// Whether we have set the place already, or something in it, or a value or an item around it.
fn overlaps(place: &Place, ours: &[Earlier]) -> bool {
    ours.iter().any(|ours| {
        let is_whole = !ours.is_made() || ours.place.key().is_some();
        ours.place.0.starts_with(&place.0) || is_whole && place.0.starts_with(&ours.place.0)
    })
}

fn is_applied(live: &Json, place: &Place) -> bool {
    holds(live, place).iter().any(|hold| hold.by.applies())
}
