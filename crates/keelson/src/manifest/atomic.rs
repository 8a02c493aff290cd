//! Values that Kubernetes stores whole, such as a role's `rules`, where the object has more than is configured. An edit
//! that both starts to configure such a value and changes it writes just what is configured, since a blend of two RBAC
//! rules, tolerations or network policy peers can allow more than either. Any other edit keeps the unconfigured parts.

use super::view::{Additions, Projection, View};
use super::writers::Writers;
use crate::Json;
use crate::catalog::lifecycle;
use crate::object::field_path::Paths;
use crate::object::pairing::{key, pair, partners};
use crate::object::{group_kind, items};
use crate::ownership::Owners;

/// Gives `target` the content `after` for each such value that is newly configured, and differs from `live`.
pub fn write_whole(view: View<'_>, target: &mut Json, before: &Json, after: &Json, live: &Json) {
    let writers = Writers::of(live, view.manager, view.private_state);
    let root = At { name: "", owners: Owners::of(live), computed: Paths::new(view.computed), is_keyless_item: false };
    let before = if view.private_state.imported { &Json::Null } else { before };
    write_within(&writers, &root, target, [before, after, live]);
}

struct At<'a> {
    /// Of the member, or of the list that has the item.
    name: &'a str,
    owners: Owners<'a>,
    computed: Paths<'a>,
    is_keyless_item: bool,
}

fn write_within(writers: &Writers<'_>, at: &At<'_>, target: &mut Json, [before, after, live]: [&Json; 3]) {
    if target == live || after.is_null() {
        return;
    }
    // A controller's additions to a named item stay, but an item with no merge key is known by its content alone.
    let is_atomic = at.owners.is_by_parts() == Some(false) && !at.owners.managers().any(|it| writers.may_keep(it));
    if before.is_null() && (is_atomic || at.is_keyless_item) && at.computed.is_empty() {
        *target = after.clone();
        return;
    }
    let (indexes, in_live) = (pair(at.name, items(target), items(after)), partners(at.name, target, live));
    let origins = partners(at.name, after, before);
    for ((item, index), live) in target.as_array_mut().into_iter().flatten().zip(indexes).zip(in_live) {
        let Some(index) = index else { continue };
        let (owners, computed) = (at.owners.item(live), at.computed.item(index));
        let inner = At { name: at.name, owners, computed, is_keyless_item: key(at.name, item).is_none() };
        let is_new = writers.kind.0 == lifecycle::RBAC && are_other_resources(origins[index], &after[index]);
        let origin = if is_new { &Json::Null } else { origins[index] };
        write_within(writers, &inner, item, [origin, &after[index], live]);
    }
    for (name, member) in target.as_object_mut().into_iter().flatten() {
        let inner =
            At { name, owners: at.owners.member(name), computed: at.computed.member(name), is_keyless_item: false };
        write_within(writers, &inner, member, [&before[name], &after[name], &live[name]]);
    }
}

/// A rule's `resourceNames` are names of its `resources`, so a rule for quite other resources is a new one.
fn are_other_resources(old_rule: &Json, new_rule: &Json) -> bool {
    let [old, new] = [old_rule, new_rule].map(|rule| items(&rule["resources"]));
    !old.is_empty() && !old.iter().any(|resource| new.contains(resource))
}

/// Whether `target` has parts of such a value that a server-side apply of `after` would take away for good. A CRD's
/// schema is always written whole, and its plan names what that removes.
pub fn has_unconfigured_parts(view: View<'_>, after: &Json, target: &Json) -> bool {
    let project =
        |additions| Projection { view, by_meaning: false, lists_are_shared: false, additions }.of(after, target);
    group_kind(target) != lifecycle::CRD && project(Additions::None) != project(Additions::Inherited)
}
