//! A path into a JSON object that finds list items by their merge keys, and not by their indexes.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use super::pairing;
use crate::Json;

/// Stored in the private state of `kubernetes_patch`: its JSON form must stay readable.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KeyedPath(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Step {
    Field(String),
    /// An item of the member `list`. `key` is an object with the members of its merge key.
    Item {
        list: String,
        key: Json,
    },
}

impl Step {
    pub fn name(&self) -> &str {
        match self {
            Step::Field(name) | Step::Item { list: name, .. } => name,
        }
    }

    pub fn get<'a>(&self, parent: &'a Json) -> Option<&'a Json> {
        match self {
            Step::Field(name) => parent.get(name).filter(|member| !member.is_null()),
            Step::Item { list, key } => parent[list].get(position(list, key, &parent[list])?),
        }
    }

    fn entry<'a>(&self, parent: &'a mut Json) -> &'a mut Json {
        if !parent.is_object() {
            *parent = Map::new().into();
        }
        let member = &mut parent[self.name()];
        let Step::Item { list, key } = self else { return member };
        let found = position(list, key, member);
        let mut items = if let Json::Array(items) = member.take() { items } else { Vec::new() };
        let index = found.unwrap_or_else(|| {
            items.push(key.clone());
            items.len() - 1
        });
        *member = items.into();
        &mut member[index]
    }

    fn remove(&self, parent: &mut Json) {
        if let (Step::Item { list, key }, Some(Json::Array(items))) = (self, parent.get_mut(self.name())) {
            items.retain(|item| pairing::key(list, item) != pairing::key(list, key));
            if !items.is_empty() {
                return;
            }
        }
        if let Json::Object(members) = parent {
            members.remove(self.name());
        }
    }
}

/// Among repeats, the last is the one in force.
pub fn position(list: &str, key: &Json, items: &Json) -> Option<usize> {
    let wanted = pairing::key(list, key);
    items.as_array()?.iter().rposition(|item| pairing::key(list, item) == wanted)
}

impl KeyedPath {
    /// From field names that are separated by dots.
    pub fn at(dotted: &str) -> KeyedPath {
        KeyedPath(dotted.split('.').map(|name| Step::Field(name.to_owned())).collect())
    }

    pub fn then(&self, step: Step) -> KeyedPath {
        KeyedPath(self.0.iter().cloned().chain([step]).collect())
    }

    pub fn member(&self, name: &str) -> KeyedPath {
        self.then(Step::Field(name.to_owned()))
    }

    pub fn named_item(&self, list: &str, name: &str) -> KeyedPath {
        self.then(Step::Item { list: list.to_owned(), key: json!({"name": name}) })
    }

    pub fn parent(&self) -> Option<KeyedPath> {
        self.0.split_last().map(|(_, steps)| KeyedPath(steps.to_vec()))
    }

    /// The merge key, if this is a list item.
    pub fn key(&self) -> Option<&Json> {
        match self.0.last()? {
            Step::Item { key, .. } => Some(key),
            Step::Field(_) => None,
        }
    }

    /// `None` for null too.
    pub fn get<'a>(&self, object: &'a Json) -> Option<&'a Json> {
        self.0.iter().try_fold(object, |parent, step| step.get(parent))
    }

    /// Makes whatever is missing on the way. A new item goes last in its list.
    pub fn entry<'a>(&self, object: &'a mut Json) -> &'a mut Json {
        self.0.iter().fold(object, |parent, step| step.entry(parent))
    }

    /// Null removes.
    pub fn set(&self, object: &mut Json, value: Json) {
        if value.is_null() { self.remove(object) } else { *self.entry(object) = value }
    }

    /// A list item on the way here that the object lacks.
    pub fn missing_item(&self, object: &Json) -> Option<KeyedPath> {
        let mut parents = std::iter::successors(self.parent(), KeyedPath::parent);
        parents.find(|parent| parent.key().is_some() && parent.get(object).is_none())
    }

    pub fn remove(&self, object: &mut Json) {
        if let (Some(_), Some(parent), Some(last)) = (self.get(object), self.parent(), self.0.last()) {
            last.remove(parent.entry(object));
        }
    }
}

impl fmt::Display for KeyedPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(depth, step)| {
            let (name, dot) = (step.name(), if depth == 0 { "" } else { "." });
            match name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                true => write!(out, "{dot}{name}")?,
                false => write!(out, "[{name:?}]")?,
            }
            match step {
                Step::Item { list, key } => write!(out, "[{}]", pairing::key(list, key).unwrap_or_default()),
                Step::Field(_) => Ok(()),
            }
        })
    }
}
