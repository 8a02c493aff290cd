//! Types in the JSON notation that schemas, state and dynamic values carry them in.

use std::collections::BTreeMap;

use serde::ser::{Serialize, Serializer};
use serde_json::Value as Json;

use crate::Type;
use crate::mismatch::{Mismatch, descend};

impl Type {
    /// The type of an item of a list, set or tuple.
    pub(crate) fn item(&self, index: usize) -> Option<&Type> {
        match self {
            Type::List(element) | Type::Set(element) => Some(element),
            Type::Tuple(elements) => elements.get(index),
            _ => None,
        }
    }

    /// The type of an entry of a map, or of a member of an object.
    pub(crate) fn member(&self, name: &str) -> Option<&Type> {
        match self {
            Type::Map(element) => Some(element),
            Type::Object(members) => members.get(name),
            _ => None,
        }
    }

    /// Whether a sequence of this length can have this type.
    pub(crate) fn holds_items(&self, count: usize) -> bool {
        match self {
            Type::List(_) | Type::Set(_) => true,
            Type::Tuple(elements) => elements.len() == count,
            _ => false,
        }
    }

    pub(crate) fn to_notation(&self) -> Vec<u8> {
        // Writing string-keyed data to memory cannot fail.
        serde_json::to_vec(&Notation(self)).unwrap_or_default()
    }

    pub(crate) fn from_notation(json: &Json, depth: usize) -> Result<Type, Mismatch> {
        let depth = descend(depth)?;
        let inner = |json| Type::from_notation(json, depth);
        let (kind, argument) = match json {
            Json::Array(parts) => (parts.first().and_then(Json::as_str), parts.get(1)),
            other => (other.as_str(), None),
        };
        match (kind, argument) {
            (Some("bool"), None) => Ok(Type::Bool),
            (Some("number"), None) => Ok(Type::Number),
            (Some("string"), None) => Ok(Type::String),
            (Some("dynamic"), None) => Ok(Type::Dynamic),
            (Some("list"), Some(element)) => inner(element).map(Type::list),
            (Some("set"), Some(element)) => inner(element).map(Type::set),
            (Some("map"), Some(element)) => inner(element).map(Type::map),
            (Some("tuple"), Some(Json::Array(elements))) => {
                elements.iter().map(inner).collect::<Result<_, _>>().map(Type::Tuple)
            }
            // Go writes an empty tuple's nil slice as null.
            (Some("tuple"), Some(Json::Null)) => Ok(Type::Tuple(Vec::new())),
            (Some("object"), Some(Json::Object(members))) => {
                let members = members.iter().map(|(name, member)| Ok((name.clone(), inner(member)?)));
                members.collect::<Result<_, _>>().map(Type::Object)
            }
            _ => Err(Mismatch::new("the type is malformed")),
        }
    }
}

struct Notation<'a, T>(&'a T);

impl Serialize for Notation<'_, Type> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Type::Bool => out.serialize_str("bool"),
            Type::Number => out.serialize_str("number"),
            Type::String => out.serialize_str("string"),
            Type::Dynamic => out.serialize_str("dynamic"),
            Type::List(element) => ("list", Notation(&**element)).serialize(out),
            Type::Set(element) => ("set", Notation(&**element)).serialize(out),
            Type::Map(element) => ("map", Notation(&**element)).serialize(out),
            Type::Tuple(elements) => ("tuple", Notation(elements)).serialize(out),
            Type::Object(members) => ("object", Notation(members)).serialize(out),
        }
    }
}

impl Serialize for Notation<'_, Vec<Type>> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.iter().map(Notation))
    }
}

impl Serialize for Notation<'_, BTreeMap<String, Type>> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|(name, ty)| (name, Notation(ty))))
    }
}
