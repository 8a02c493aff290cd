//! What one attempt does to each field: gives it up, or sets it. Pure.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{PatchPrivate, differs};
use crate::Json;
use crate::manifest::content::PLACEHOLDER;
use crate::object::keyed_path::KeyedPath;
use crate::object::meaning::same_meaning;
use crate::object::secret::is_secret;
use crate::object::without_nulls;
use crate::ownership::managed_fields::{self, FieldsEntry, owners_of};
use crate::resources::patch::earlier::{Earlier, is_a_patch};
use crate::resources::patch::fields::{self, Field};
use crate::resources::patch::shared_fields::{self, SharedFields};

/// One try at a write, on one version of the object.
pub struct Attempt {
    pub desired: Json,
    /// A line for each field that only `force` may take from those who apply it.
    pub conflicts: Vec<String>,
    /// The fields that only `force` may take from another patch.
    pub contested: Vec<KeyedPath>,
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
    pub fn attempt(&self, patch: &Json, live: &Json, keeps: &dyn Fn(&KeyedPath) -> bool) -> Attempt {
        let (uid, key) = (live["metadata"]["uid"].clone(), self.key.clone());
        let (mut shared_fields, live) = (SharedFields::on(live, &key), &shared_fields::unmarked(live));
        let mut private_state =
            if self.uid == uid { self.clone() } else { PatchPrivate { uid, key, ..Default::default() } };
        let wanted = fields::of(patch);
        shared_fields.handed_over().into_iter().for_each(|handed_over| private_state.inherit(handed_over, &wanted));
        let (requested, found) = private_state.compare(live);

        let (conflicts, contested, restored, shared) = Default::default();
        let mut attempt = Attempt { desired: live.clone(), conflicts, contested, restored, shared, private_state };
        let mut edit = Edit {
            attempt: &mut attempt,
            shared_fields: &mut shared_fields,
            live,
            requested: &requested,
            found: &found,
        };
        let mut dropped = edit.attempt.private_state.earlier.clone();
        dropped.retain(|earlier| !wanted.iter().any(|field| earlier.is_for(field)));
        dropped.iter().rev().for_each(|earlier| edit.give_up(earlier, keeps(&earlier.path)));
        edit.set(patch, &wanted);

        shared_fields.keep_only(&wanted.iter().map(|field| &field.path).collect::<Vec<_>>());
        shared_fields.mark(&mut attempt.desired);
        attempt.private_state.outdated = true;
        attempt
    }

    fn inherit(&mut self, handed_over: Earlier, wanted: &[Field<'_>]) {
        let is_it = |path: &KeyedPath| shared_fields::is_same(path, &handed_over.path);
        let mut named = fields::of(&self.requested);
        named.extend(wanted.iter().map(|field| Field { path: field.path.clone(), value: field.value }));
        let container = named.into_iter().find(|field| field.value.is_none() && is_it(&field.path));
        match self.earlier.iter_mut().find(|ours| is_it(&ours.path)) {
            Some(ours) if ours.is_made() == handed_over.is_made() => {
                *ours = Earlier { path: ours.path.clone(), ..handed_over }
            }
            None if handed_over.is_made() => {
                self.earlier.extend(container.map(|field| Earlier { path: field.path, ..handed_over }));
                self.earlier.sort_by_key(|earlier| earlier.path.0.len());
            }
            _ => {}
        }
    }
}

/// An attempt in the making.
struct Edit<'a> {
    pub attempt: &'a mut Attempt,
    pub shared_fields: &'a mut SharedFields,
    pub live: &'a Json,
    /// As [`PatchPrivate::compare`] gives them.
    pub requested: &'a Json,
    pub found: &'a Json,
}

impl Edit<'_> {
    fn has_drifted(&self, path: &KeyedPath) -> bool {
        differs(path, self.requested, self.found)
    }

    /// Whoever applies a field has the newest word on what it should be without us.
    fn is_applied_since(&self, path: &KeyedPath) -> bool {
        self.has_drifted(path) && is_applied(self.live, path)
    }

    /// A patch that has removed a field, or found it as it should be, does not own it. So the next added no entry.
    fn is_taken_without_entry(&self, Earlier { path, value, made, .. }: &Earlier) -> bool {
        made.is_none()
            && !self.attempt.private_state.outdated
            && path.get(self.requested).is_none_or(|ours| ours == value)
            && self.has_drifted(path)
            && owners_of(self.live, path).iter().any(|owner| is_a_patch(owner) && owner.is_exactly(path))
    }

    pub fn give_up(&mut self, earlier: &Earlier, keeps: bool) {
        let path = &earlier.path;
        let next_patch = self.shared_fields.next_patch(earlier);
        let next_patch =
            next_patch.or_else(|| self.is_taken_without_entry(earlier).then(|| self.shared_fields.unnamed.clone()));
        self.shared_fields.withdraw(path);
        if keeps && earlier.is_made() {
            return;
        }
        if let Some(next_patch) = next_patch {
            let handed_over = if keeps { earlier.kept(self.requested) } else { earlier.clone() };
            // Anyone can open what is left to the unnamed patch.
            let is_safe = next_patch != self.shared_fields.unnamed || !is_secret(self.live);
            let is_passed_on = is_safe && self.shared_fields.hand_over(&handed_over, &next_patch);
            if !keeps && !earlier.is_made() {
                let loss = if is_passed_on { "" } else { ", whose earlier value could not be passed on" };
                self.attempt.shared.push(format!("{path}{loss}"));
            }
            return;
        }
        let desired = &self.attempt.desired;
        let stays = match (&earlier.made, path.get(desired)) {
            (None, _) => self.is_applied_since(path) || path.missing_item(desired).is_some(),
            (Some(_), Some(_)) if is_applied(self.live, path) => true,
            // Others have put entries in the map that we made.
            (Some(added), Some(Json::Object(members))) if path.key().is_none() => {
                members.keys().any(|name| !added.contains(name))
            }
            (Some(_), now) => now.is_none(),
        };
        match (stays, keeps) {
            (true, _) => {}
            (false, true) => self.attempt.restored.push(earlier.kept(self.live)),
            (false, false) => {
                path.set(&mut self.attempt.desired, earlier.value.clone());
                self.attempt.restored.push(earlier.clone());
            }
        }
    }

    pub fn set(&mut self, patch: &Json, wanted: &[Field<'_>]) {
        let Edit { live, requested, .. } = *self;
        let written = fields::of(requested);
        let known = self.attempt.private_state.earlier.clone();
        for field in wanted {
            let Field { path, value } = field;
            let now = path.get(&self.attempt.desired).cloned().unwrap_or_default();
            let record = known.iter().position(|earlier| earlier.is_for(field));
            let made = value.is_none().then(Vec::new);
            let earlier = Earlier { path: path.clone(), value: now.clone(), owners: owners_of(live, path), made };
            let is_new = !overlaps(path, &known);
            if is_new && self.may_be_shared(field, &earlier, known.is_empty()) {
                self.shared_fields.add(path);
            }
            let is_as_written = || {
                written.iter().any(|field| field.path == *path && field.value.is_some())
                    && !differs(path, requested, patch)
                    && !self.has_drifted(path)
            };
            let value = match value {
                None if now.is_object() => continue,
                None => path.key().cloned().unwrap_or_else(|| serde_json::Map::new().into()),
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
            let appliers: Vec<&FieldsEntry> = earlier.owners.iter().filter(|owner| owner.by.applies()).collect();
            let is_patched = earlier.owners.iter().any(|owner| is_a_patch(owner) && owner.is_exactly(path));
            let is_taken = record
                .is_some_and(|index| self.has_drifted(path) && self.shared_fields.next_patch(&known[index]).is_some());
            if value != now && !appliers.is_empty() {
                self.attempt.conflicts.push(format!("{path}: conflict with {}", managed_fields::names(appliers)));
            } else if (is_new || is_taken) && is_patched && !same_meaning(&value, &now) {
                self.attempt.contested.push(path.clone());
            }
            path.set(&mut self.attempt.desired, value);
            // Where we found our own value, and not by another patch's doing, we have overwritten nothing until now.
            let was_idle = |ours: &Earlier| {
                self.has_drifted(path)
                    && path.get(requested) == Some(&ours.value)
                    && !ours.owners.iter().any(is_a_patch)
            };
            match record {
                None => self.attempt.private_state.earlier.push(earlier),
                Some(index) if !earlier.is_made() && (self.is_applied_since(path) || was_idle(&known[index])) => {
                    self.attempt.private_state.earlier[index] = earlier;
                    self.shared_fields.drop_handed_over(path);
                }
                Some(_) => {}
            }
        }
    }

    /// Whether another patch may have a field that we come to now. `is_first` if we have written nothing yet.
    fn may_be_shared(&self, field: &Field<'_>, there: &Earlier, is_first: bool) -> bool {
        let Earlier { path, value: now, owners, .. } = there;
        // An entry for a value around the path may be our own.
        let is_anothers = |owner: &FieldsEntry| is_a_patch(owner) && (is_first || owner.is_exactly(path));
        match field.value {
            // Nothing records who has removed a field.
            Some(wanted) => {
                wanted.is_null() && now.is_null() || owners.iter().any(is_anothers) || self.shared_fields.has(path)
            }
            // An item or an empty map that a patch has made.
            None => {
                let is_whole = path.key().is_some() || now.as_object().is_some_and(|members| members.is_empty());
                is_whole && !owners.is_empty() && owners.iter().all(is_anothers)
            }
        }
    }
}

/// Whether we have set the path already, or something in it, or a value or an item around it.
fn overlaps(path: &KeyedPath, ours: &[Earlier]) -> bool {
    ours.iter().any(|ours| {
        let is_whole = !ours.is_made() || ours.path.key().is_some();
        ours.path.0.starts_with(&path.0) || is_whole && path.0.starts_with(&ours.path.0)
    })
}

fn is_applied(live: &Json, path: &KeyedPath) -> bool {
    owners_of(live, path).iter().any(|owner| owner.by.applies())
}
