//! Finds the fields that may be why the server refused an edit, among those that the configuration does not set: a
//! default from an earlier write, or a setting from before an import.

use tfplugin::{Path, Step};

use crate::Json;
use crate::catalog::Position;
use crate::object::pairing::pair;
use crate::object::{field_path, is_list_of_objects, items, members};
use crate::ownership::Owners;

/// Each costs a request.
const MOST_SUSPECTS: usize = 8;

#[derive(Default)]
pub struct Obstacles {
    /// What the configuration sets, with the object's `apiVersion` and `kind`.
    pub asked: Json,
    /// Managers whose fields stay, unless `earlier` has them.
    pub rivals: Vec<String>,
    /// What the configuration or an import had before this edit.
    pub earlier: Json,
}

/// An unconfigured part of the object.
struct Spare {
    path: Path,
    /// The edit changes the object around it, and the server would not simply put it back.
    is_beside_edit: bool,
}

struct Versions<'a> {
    target: &'a Json,
    asked: &'a Json,
    live: &'a Json,
    earlier: &'a Json,
    owners: Owners<'a>,
    position: Position,
}

impl Obstacles {
    /// The likeliest first. `blamed` are the fields that the server named when it refused to make `live` into `target`.
    /// Its `message` may mention one that is elsewhere.
    pub fn suspects(&self, live: &Json, target: &Json, blamed: &[Path], message: &str) -> Vec<Path> {
        let (owners, position) = (Owners::of(live), Position::of(target).unwrap_or_default());
        let whole = Versions { target, asked: &self.asked, live, earlier: &self.earlier, owners, position };
        let mut spares = Vec::new();
        self.search("", &Path::default(), &whole, &mut spares);
        let nearness = |spare: &Spare, Path(blamed): &Path| {
            let parent = &spare.path.0[..spare.path.0.len() - 1];
            let is_near = parent.starts_with(blamed) || blamed.split_last().is_some_and(|(_, rest)| rest == parent);
            if blamed.starts_with(&spare.path.0) { Some(0) } else { (is_near && spare.is_beside_edit).then_some(1) }
        };
        let is_mentioned = |spare: &Spare| {
            let name = spare.path.0.last().and_then(field_path::name).unwrap_or_default();
            // A plain word may be only prose.
            name.contains(char::is_uppercase) && message.split([' ', '`']).any(|word| word == name)
        };
        let ranked = |spare: Spare| {
            let rank = blamed.iter().filter_map(|it| nearness(&spare, it)).min();
            Some((rank.or(is_mentioned(&spare).then_some(2))?, spare.path))
        };
        let mut suspects: Vec<(u8, Path)> = spares.into_iter().filter_map(ranked).collect();
        suspects.sort_by_key(|(nearness, _)| *nearness);
        suspects.into_iter().take(MOST_SUSPECTS).map(|(_, path)| path).collect()
    }

    fn search(&self, list: &str, path: &Path, here: &Versions<'_>, spares: &mut Vec<Spare>) {
        let Versions { target, asked, live, earlier, position, .. } = *here;
        let mut visit = |name: &str, path: Path, inner: Versions<'_>, is_beside_edit: bool| {
            let is_a_rivals = || inner.owners.managers().any(|manager| self.rivals.iter().any(|it| it == manager));
            if !inner.asked.is_null() {
                self.search(name, &path, &inner, spares);
            } else if !inner.earlier.is_null() || !is_a_rivals() {
                spares.push(Spare { path, is_beside_edit });
            }
        };
        let is_bookkeeping = |name: &str| path.0.is_empty() && matches!(name, "metadata" | "status");
        for (name, member) in members(target).filter(|(name, _)| !is_bookkeeping(name) && !position.keeps(name)) {
            let inner = Versions {
                target: member,
                asked: &asked[name],
                live: &live[name],
                earlier: &earlier[name],
                owners: here.owners.member(name),
                position: position.member(name),
            };
            let is_beside_edit = live != target && !position.defaulted().contains(&name.as_str());
            visit(name, field_path::member(path, name), inner, is_beside_edit);
        }
        if is_list_of_objects(target) {
            let partners = [asked, live, earlier].map(|other| (other, pair(list, items(target), items(other))));
            for (index, item) in items(target).iter().enumerate() {
                let [asked, live, earlier] =
                    partners.each_ref().map(|(other, pairs)| pairs[index].map_or(&Json::Null, |at| &other[at]));
                let inner = Versions { target: item, asked, live, earlier, owners: here.owners.item(item), position };
                // A whole item goes only if the server names it, or if it was ours.
                visit(list, path.index(index), inner, !earlier.is_null());
            }
        }
    }
}

/// The object without the member or item at the path.
pub fn without(object: &Json, Path(steps): &Path) -> Json {
    let mut rest = object.clone();
    let Some((last, parent)) = steps.split_last() else { return rest };
    match (field_path::get_mut(&mut rest, parent), last) {
        (Some(Json::Array(items)), Step::Index(index)) if *index < items.len() => drop(items.remove(*index)),
        (Some(Json::Object(members)), Step::Attribute(name) | Step::Key(name)) => drop(members.remove(name)),
        _ => {}
    }
    rest
}
