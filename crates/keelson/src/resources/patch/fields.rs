//! The fields that a patch names, and what an object has for them.

use std::collections::HashSet;

use crate::Json;
use crate::object::keyed_path::{KeyedPath, Step};
use crate::object::meaning::same_meaning;
use crate::object::pairing;

pub struct Field<'a> {
    pub path: KeyedPath,
    /// Null removes the field. `None` is a map or a list item, which must exist and whose own fields follow.
    pub value: Option<&'a Json>,
}

impl Field<'_> {
    pub fn is_met_by(&self, live: &Json) -> bool {
        let found = self.path.get(live);
        self.value.map_or(found.is_some(), |value| same_meaning(value, found.unwrap_or(&Json::Null)))
    }
}

/// Parents come before what is in them.
pub fn of(patch: &Json) -> Vec<Field<'_>> {
    let mut fields = Vec::new();
    collect(&KeyedPath::default(), patch, &mut fields);
    fields
}

fn collect<'a>(parent: &KeyedPath, object: &'a Json, fields: &mut Vec<Field<'a>>) {
    for (name, member) in object.as_object().into_iter().flatten() {
        if parent.key().is_some_and(|key| key.get(name).is_some()) {
            continue;
        }
        let inner = match keyed_items(name, member) {
            Some(items) => items,
            None if member.is_object() => vec![(Step::Field(name.clone()), member)],
            None => {
                fields.push(Field { path: parent.member(name), value: Some(member) });
                continue;
            }
        };
        for (step, object) in inner {
            let path = parent.then(step);
            fields.push(Field { path: path.clone(), value: None });
            collect(&path, object, fields);
        }
    }
}

/// The items of a list in which each has a merge key of its own. Any other list is one value.
fn keyed_items<'a>(list: &str, items: &'a Json) -> Option<Vec<(Step, &'a Json)>> {
    let items = items.as_array().filter(|items| !items.is_empty())?;
    let keys: HashSet<String> = items.iter().filter_map(|item| pairing::key(list, item)).collect();
    let step = |item: &Json| {
        let names = pairing::merge_key(list).iter().filter(|name| !item[name].is_null());
        Step::Item { list: list.to_owned(), key: names.map(|name| (*name, item[name].clone())).collect() }
    };
    (keys.len() == items.len()).then(|| items.iter().map(|item| (step(item), item)).collect())
}

/// The patch's shape, with the values that `live` has. What it lacks is left out.
pub fn project(patch: &Json, live: &Json) -> Json {
    let member = |(name, wanted): (&String, &Json)| {
        let found = match (keyed_items(name, wanted), wanted) {
            (Some(items), _) => items.iter().filter_map(|(step, item)| Some(project(item, step.get(live)?))).collect(),
            (None, Json::Object(members)) if !members.is_empty() || live[name].is_object() => {
                project(wanted, &live[name])
            }
            _ => live.get(name).filter(|found| !found.is_null())?.clone(),
        };
        Some((name.clone(), found))
    };
    Json::Object(patch.as_object().into_iter().flatten().filter_map(member).collect())
}
