//! The configured fields that a controller or another tool has changed, and that stay so until the configuration
//! changes them too.

use std::borrow::Cow;

use tfplugin::Path;

use super::view::View;
use crate::Json;
use crate::catalog::{lifecycle, unions};
use crate::object::field_path::{self, Paths};
use crate::object::meaning::{is_same_scalar, same_meaning};
use crate::object::pairing::pair;
use crate::object::{group_kind, is_list_of_objects, items, members};
use crate::ownership::{Owners, PATCH_MANAGER};

pub struct Ceded {
    /// In the live object.
    pub path: Path,
    pub manager: String,
    configured: Json,
}

/// The ceded fields among those that the contents `before` and `after` agree on.
pub fn find(view: View<'_>, before: &Json, after: &Json, live: &Json) -> Vec<Ceded> {
    // Whoever made a namesake has not changed our fields, but set their own.
    if view.memory.provenance.namesake.is_some() {
        return Vec::new();
    }
    let mut search = Search { view, is_built_in: !lifecycle::is_custom(group_kind(live).0), found: Vec::new() };
    search.value(("", &Path::default()), (before, after), live, &Owners::of(live), &Paths::new(view.computed));
    search.found
}

/// `live` as it would be had nobody changed those fields.
pub fn undone<'a>(ceded: &[Ceded], live: &'a Json) -> Cow<'a, Json> {
    let mut live = Cow::Borrowed(live);
    for Ceded { path, configured, .. } in ceded {
        let Some((last, parent)) = path.0.split_last() else { continue };
        if let (Some(Json::Object(parent)), Some(name)) =
            (field_path::get_mut(live.to_mut(), parent), field_path::name(last))
        {
            parent.insert(name.to_owned(), configured.clone());
        }
    }
    live
}

impl Ceded {
    /// Whether the configuration has asked for it: with a patch, or by leaving room with `""` or `[]`.
    pub fn is_invited(&self) -> bool {
        self.manager == PATCH_MANAGER || self.configured == "" || self.configured.as_array().is_some_and(Vec::is_empty)
    }
}

struct Search<'a> {
    view: View<'a>,
    is_built_in: bool,
    found: Vec<Ceded>,
}

impl Search<'_> {
    fn value(
        &mut self,
        place: (&str, &Path),
        edit: (&Json, &Json),
        live: &Json,
        owners: &Owners<'_>,
        computed: &Paths<'_>,
    ) {
        let ((name, path), (before, after)) = (place, edit);
        let Some(rival) = owners.managers().find(|other| self.prevails(other)) else { return };
        if computed.end_here() {
            return;
        }
        if after.is_object() && live.is_object() {
            let (list, is_built_in) = (name, self.is_built_in);
            for (name, member) in members(after) {
                let place = (name.as_str(), &field_path::member(path, name));
                // Nobody owns what has been removed, so it goes by whoever has set what excludes it.
                let excluder = unions::excluder(list, live, name).filter(|_| is_built_in && live[name].is_null());
                let owners = owners.member(excluder.unwrap_or(name));
                if excluder.is_none() {
                    self.value(place, (&before[name], member), &live[name], &owners, &computed.member(name));
                } else if before[name] == *member
                    && owners.managers().all(|it| self.is_rival(it))
                    && let Some(rival) = owners.managers().find(|other| self.prevails(other))
                {
                    self.found.push(Ceded {
                        path: place.1.clone(),
                        manager: rival.to_owned(),
                        configured: member.clone(),
                    });
                }
            }
        } else if owners.is_by_parts() == Some(true) {
            if is_list_of_objects(after) {
                let origins = pair(name, items(after), items(before));
                for (index, there) in pair(name, items(after), items(live)).into_iter().enumerate() {
                    let (Some(origin), Some(there)) = (origins[index], there) else { continue };
                    let (edit, item) = ((&before[origin], &after[index]), &live[there]);
                    self.value((name, &path.index(there)), edit, item, &owners.item(item), &computed.item(index));
                }
            }
        // Whoever changes a value becomes its only owner, so one that we or a person also own is not a rival's work.
        } else if before == after && !agrees(after, live, computed) && owners.managers().all(|it| self.is_rival(it)) {
            self.found.push(Ceded { path: path.clone(), manager: rival.to_owned(), configured: after.clone() });
        }
    }

    fn is_rival(&self, other: &str) -> bool {
        self.view.manager.is_rival(other, &self.view.memory.predecessors)
    }

    /// A patch would take its field back after each apply, so not even force prevails against one.
    fn prevails(&self, other: &str) -> bool {
        self.is_rival(other) && (!self.view.manager.force || other == PATCH_MANAGER)
    }
}

/// Whether `live` is what the server might have made of `asked`.
pub(super) fn agrees(asked: &Json, live: &Json, computed: &Paths<'_>) -> bool {
    match (asked, live) {
        _ if computed.end_here() => true,
        (Json::Object(ours), Json::Object(_)) => {
            ours.iter().all(|(name, it)| agrees(it, &live[name], &computed.member(name)))
        }
        (Json::Array(ours), Json::Array(theirs)) => {
            ours.len() == theirs.len() && (0..ours.len()).all(|at| agrees(&ours[at], &theirs[at], &computed.item(at)))
        }
        // The server writes no quantity with a decimal point, so "1.1" for "1.10" is someone's edit.
        (_, Json::String(text)) if text.contains('.') => is_same_scalar(asked, live),
        _ => is_same_scalar(asked, live) || same_meaning(asked, live),
    }
}
