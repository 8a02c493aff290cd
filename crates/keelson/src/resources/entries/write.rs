//! Writes a resource's entries (keys of a map, items of a list) and leaves all others alone.
//!
//! Server-side apply removes whatever a manager applied before and now leaves out. So each write carries all that the
//! manager owns, and only this resource's entries differ: resources that share a manager do not erase each other.

use cluster::ObjectRef;
use tfplugin::{Diagnostic, Result};

use crate::Json;
use crate::arguments::target::{Target, conflict};
use crate::live::{Edit, Failure};
use crate::object::keyed_path::{KeyedPath, Step, position};
use crate::ownership::managed_fields::{self, FieldsEntry, applied_by, owners_of};

pub type Entries = Vec<(KeyedPath, Json)>;

/// The entries of the JSON map `keys`, for the map at `path`.
pub fn of_map(path: &KeyedPath, keys: &Json) -> Entries {
    keys.as_object().into_iter().flatten().map(|(key, value)| (path.member(key), value.clone())).collect()
}

pub struct EntriesChange<'a> {
    pub before: &'a [(KeyedPath, Json)],
    pub after: &'a [(KeyedPath, Json)],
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
        let kept = self
            .dropped()
            .map(|path| (path, self.other_managers(&live, path)))
            .filter(|(_, other_managers)| !other_managers.is_empty());
        let lines: Vec<String> =
            kept.map(|(path, other_managers)| format!("{path}: {}", managed_fields::names(&other_managers))).collect();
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
            self.after.iter().for_each(|(path, value)| *path.entry(desired) = value.clone());
        }
        Ok(edit)
    }

    fn dropped(&self) -> impl Iterator<Item = &KeyedPath> {
        self.before.iter().map(|(path, _)| path).filter(|path| !self.after.iter().any(|(kept, _)| kept == *path))
    }

    /// The others who have set the entry's value. Owning only an item's name is not that.
    fn other_managers(&self, live: &Json, path: &KeyedPath) -> Vec<FieldsEntry> {
        let Some(value) = path.get(live) else { return Vec::new() };
        let has_value =
            |owner: &FieldsEntry| path.key().is_none_or(|key| key == value || owner.goes_beyond(key, value));
        owners_of(live, path).into_iter().filter(|owner| owner.by.name != self.manager && has_value(owner)).collect()
    }

    /// A plain patch for what an apply would get wrong. Most edits need none, and so restart pods only once.
    fn clear(&self, object: &ObjectRef, live: &Json) -> Result<Edit> {
        let is_ours = |owner: &FieldsEntry| owner.by.is_applier(self.manager);
        let mut desired = live.clone();
        for path in self.dropped().filter(|path| self.other_managers(live, path).is_empty()) {
            // An apply leaves an entry that is not wholly ours. With our last entry it takes the whole collection, and
            // so the entries that have no manager, such as a webhook's.
            let owners = owners_of(live, path);
            let is_last = !self.after.iter().any(|(kept, _)| kept.parent() == path.parent());
            if is_last || owners.is_empty() || !owners.iter().all(is_ours) {
                path.remove(&mut desired);
            }
        }
        // An apply would merge with another manager's item, and give a variable two sources.
        let mut conflicts = Vec::new();
        for (path, item) in self.after.iter().filter(|(path, _)| path.key().is_some()) {
            let Some(there) = path.get(live) else { continue };
            let mut other_managers = owners_of(live, path);
            other_managers.retain(|owner| !is_ours(owner) && owner.goes_beyond(item, there));
            if !other_managers.is_empty() {
                conflicts.push(format!("{path}: conflict with {}", managed_fields::names(&other_managers)));
                *path.entry(&mut desired) = item.clone();
            }
        }
        if conflicts.is_empty() || self.force { Ok(Edit::Become(desired)) } else { Err(conflict(object, &conflicts)) }
    }

    /// What an apply would do, for an object that no longer fits its CRD.
    fn patch(&self, object: &ObjectRef, live: &Json) -> Result<Edit> {
        let (mut desired, mut conflicts) = (live.clone(), Vec::new());
        self.dropped()
            .filter(|path| self.other_managers(live, path).is_empty())
            .for_each(|path| path.remove(&mut desired));
        for (path, value) in self.after.iter().filter(|(path, value)| path.get(live) != Some(value)) {
            let other_managers = self.other_managers(live, path);
            conflicts.extend(
                (!other_managers.is_empty())
                    .then(|| format!("{path}: conflict with {}", managed_fields::names(&other_managers))),
            );
            *path.entry(&mut desired) = value.clone();
        }
        if conflicts.is_empty() || self.force { Ok(Edit::Become(desired)) } else { Err(conflict(object, &conflicts)) }
    }

    pub fn apply(&self, live: &Json) -> Edit {
        let applied = applied_by(live, self.manager);
        let mut fields = applied.clone();
        self.dropped().for_each(|path| release(path, &mut fields, live, self.manager));
        for (path, value) in self.after {
            *path.entry(&mut fields) = value.clone();
        }
        self.order_items(&mut fields, live);
        if fields == applied { Edit::Nothing } else { Edit::Apply { fields, force: self.force } }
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

/// Takes a path out of what we apply, and with it each parent that was there only to hold it.
fn release(path: &KeyedPath, fields: &mut Json, live: &Json, manager: &str) {
    path.remove(fields);
    for parent in std::iter::successors(path.parent(), KeyedPath::parent) {
        let is_spent = match (parent.get(fields), parent.key()) {
            // The server would delete a container that nobody owns.
            (Some(item), Some(key)) => {
                item == key && owners_of(live, &parent).iter().any(|owner| !owner.by.is_applier(manager))
            }
            (Some(Json::Object(members)), None) => members.is_empty(),
            _ => false,
        };
        if is_spent {
            parent.remove(fields);
        }
    }
}
