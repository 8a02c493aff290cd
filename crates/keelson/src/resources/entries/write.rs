//! Writes a resource's entries (keys of a map, items of a list) and leaves all others alone.
//!
//! Server-side apply removes whatever a manager applied before and now leaves out. So each write carries all that the
//! manager holds, and only this resource's entries differ: resources that share a manager do not erase each other.

use cluster::ObjectRef;
use tfplugin::{Diagnostic, Result};

use crate::Json;
use crate::arguments::target::{Target, conflict};
use crate::live::{Edit, Failure};
use crate::object::place::{Place, Step, position};
use crate::ownership::managed_fields::{self, FieldsEntry, applied_by, holds};

pub type Entries = Vec<(Place, Json)>;

/// The entries of the JSON map `keys`, for the map at `place`.
pub fn of_map(place: &Place, keys: &Json) -> Entries {
    keys.as_object().into_iter().flatten().map(|(key, value)| (place.member(key), value.clone())).collect()
}

pub struct EntriesChange<'a> {
    pub before: &'a [(Place, Json)],
    pub after: &'a [(Place, Json)],
    pub manager: &'a str,
    pub force: bool,
}

impl EntriesChange<'_> {
    /// Gives the object as it is afterwards.
    pub async fn send(&self, target: &Target<'_>, live: Json) -> Result<Json, Failure> {
        if target.session.dry_run
            && matches!(self.clear(&target.object, &live)?, Edit::Become(cleared) if cleared != live)
        {
            return target.edit(Some(live), self.manager, |live| self.in_one_step(&target.object, live)).await;
        }
        let live = target.edit(Some(live), self.manager, |live| self.clear(&target.object, live)).await?;
        let live = match target.edit(Some(live), self.manager, |live| Ok(self.apply(live))).await {
            Err(Failure::Request(error)) if error.violates_schema() => {
                target.edit(None, self.manager, |live| self.patch(&target.object, live)).await?
            }
            applied => applied?,
        };
        let kept =
            self.dropped().map(|place| (place, self.rivals(&live, place))).filter(|(_, rivals)| !rivals.is_empty());
        let lines: Vec<String> =
            kept.map(|(place, rivals)| format!("{place}: {}", managed_fields::names(&rivals))).collect();
        if !lines.is_empty() {
            let detail =
                format!("They are no longer managed here, but others have set them too:\n\n  {}", lines.join("\n  "));
            let warning = Diagnostic::warning(format!("Some entries stay on {}", target.object));
            target.session.call.report(warning.detail(detail));
        }
        Ok(live)
    }

    /// For a dry run, whose second write would not see its first.
    fn in_one_step(&self, object: &ObjectRef, live: &Json) -> Result<Edit> {
        let mut edit = self.clear(object, live)?;
        if let Edit::Become(desired) = &mut edit {
            self.after.iter().for_each(|(place, value)| *place.entry(desired) = value.clone());
        }
        Ok(edit)
    }

    fn dropped(&self) -> impl Iterator<Item = &Place> {
        self.before.iter().map(|(place, _)| place).filter(|place| !self.after.iter().any(|(kept, _)| kept == *place))
    }

    /// The others who have set the entry's value. Holding only an item's name is not that.
    fn rivals(&self, live: &Json, place: &Place) -> Vec<FieldsEntry> {
        let Some(value) = place.get(live) else { return Vec::new() };
        let has_value = |hold: &FieldsEntry| place.key().is_none_or(|key| key == value || hold.goes_beyond(key, value));
        holds(live, place).into_iter().filter(|hold| hold.by.name != self.manager && has_value(hold)).collect()
    }

    /// A plain patch for what an apply would get wrong. Most edits need none, and so restart pods only once.
    fn clear(&self, object: &ObjectRef, live: &Json) -> Result<Edit> {
        let is_ours = |hold: &FieldsEntry| hold.by.is_applier(self.manager);
        let mut desired = live.clone();
        for place in self.dropped().filter(|place| self.rivals(live, place).is_empty()) {
            // An apply leaves an entry that is not wholly ours. With our last entry it takes the whole collection, and
            // so the entries that have no manager, such as a webhook's.
            let holds = holds(live, place);
            let is_last = !self.after.iter().any(|(kept, _)| kept.parent() == place.parent());
            if is_last || holds.is_empty() || !holds.iter().all(is_ours) {
                place.remove(&mut desired);
            }
        }
        // An apply would merge with another manager's item, and give a variable two sources.
        let mut conflicts = Vec::new();
        for (place, item) in self.after.iter().filter(|(place, _)| place.key().is_some()) {
            let Some(there) = place.get(live) else { continue };
            let mut rivals = holds(live, place);
            rivals.retain(|hold| !is_ours(hold) && hold.goes_beyond(item, there));
            if !rivals.is_empty() {
                conflicts.push(format!("{place}: conflict with {}", managed_fields::names(&rivals)));
                *place.entry(&mut desired) = item.clone();
            }
        }
        if conflicts.is_empty() || self.force { Ok(Edit::Become(desired)) } else { Err(conflict(object, &conflicts)) }
    }

    /// What an apply would do, for an object that no longer fits its definition.
    fn patch(&self, object: &ObjectRef, live: &Json) -> Result<Edit> {
        let (mut desired, mut conflicts) = (live.clone(), Vec::new());
        self.dropped().filter(|place| self.rivals(live, place).is_empty()).for_each(|place| place.remove(&mut desired));
        for (place, value) in self.after.iter().filter(|(place, value)| place.get(live) != Some(value)) {
            let rivals = self.rivals(live, place);
            conflicts.extend(
                (!rivals.is_empty()).then(|| format!("{place}: conflict with {}", managed_fields::names(&rivals))),
            );
            *place.entry(&mut desired) = value.clone();
        }
        if conflicts.is_empty() || self.force { Ok(Edit::Become(desired)) } else { Err(conflict(object, &conflicts)) }
    }

    pub fn apply(&self, live: &Json) -> Edit {
        let held = applied_by(live, self.manager);
        let mut fields = held.clone();
        self.dropped().for_each(|place| release(place, &mut fields, live, self.manager));
        for (place, value) in self.after {
            *place.entry(&mut fields) = value.clone();
        }
        self.order_items(&mut fields, live);
        if fields == held { Edit::Nothing } else { Edit::Apply { fields, force: self.force } }
    }

    /// A variable sees only those before it. So items keep their live places, a new one joins its neighbours in the
    /// configuration, and ours stand in the configured order.
    fn order_items(&self, fields: &mut Json, live: &Json) {
        let Some((first, _)) = self.after.first() else { return };
        let (Some(parent), Some(Step::Item { list, .. })) = (first.parent(), first.0.last()) else { return };
        let Json::Array(items) = parent.member(list).entry(fields) else { return };
        let present = parent.member(list).get(live).unwrap_or(&Json::Null);
        let rank = |item: &Json| {
            let (earlier, later) =
                self.after.split_at(self.after.iter().position(|(_, ours)| ours == item).unwrap_or(0));
            let neighbours = earlier.iter().rev().chain(later).map(|(_, ours)| ours);
            [item].into_iter().chain(neighbours).find_map(|item| position(list, item, present)).unwrap_or(usize::MAX)
        };
        items.sort_by_cached_key(rank);
        let ours = items.iter_mut().filter(|slot| self.after.iter().any(|(_, item)| item == *slot));
        ours.zip(self.after).for_each(|(slot, (_, item))| *slot = item.clone());
    }
}

/// Takes a place out of what we apply, and with it each parent that was there only to hold it.
fn release(place: &Place, fields: &mut Json, live: &Json, manager: &str) {
    place.remove(fields);
    for parent in std::iter::successors(place.parent(), Place::parent) {
        let is_spent = match (parent.get(fields), parent.key()) {
            // The server would delete a container that nobody holds.
            (Some(item), Some(key)) => {
                item == key && holds(live, &parent).iter().any(|hold| !hold.by.is_applier(manager))
            }
            (Some(Json::Object(members)), None) => members.is_empty(),
            _ => false,
        };
        if is_spent {
            parent.remove(fields);
        }
    }
}
