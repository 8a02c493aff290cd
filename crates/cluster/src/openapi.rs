//! Reads the schemas out of an OpenAPI v3 document.
//!
//! Paths and descriptions are most of a document, so they are skipped while parsing and never held.

use std::fmt;
use std::sync::{Arc, LazyLock};

use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

#[derive(Deserialize)]
struct Document<T> {
    components: Components<T>,
}

#[derive(Deserialize)]
struct Components<T> {
    schemas: T,
}

type Parse = Box<dyn FnOnce() -> Option<Arc<Value>> + Send>;

/// A document that is parsed on first use. One that is fetched only in case it changes may never be.
#[derive(Clone)]
pub(crate) struct Unparsed(Arc<LazyLock<Option<Arc<Value>>, Parse>>);

impl Unparsed {
    /// `None` if it is no such document.
    pub fn new(document: &[u8]) -> Option<Unparsed> {
        crate::json::parse::<Document<IgnoredAny>>(document)?;
        let document = document.to_vec();
        Some(Unparsed(Arc::new(LazyLock::new(Box::new(move || schemas(&document).map(Arc::new))))))
    }

    pub fn schemas(self) -> Option<Arc<Value>> {
        LazyLock::force(&self.0).clone()
    }
}

fn schemas(document: &[u8]) -> Option<Value> {
    Some(crate::json::parse::<Document<Lean>>(document)?.components.schemas.0)
}

/// JSON without its descriptions.
struct Lean(Value);

impl<'de> Deserialize<'de> for Lean {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Lean, D::Error> {
        input.deserialize_any(LeanVisitor { keys_are_names: true }).map(Lean)
    }
}

#[derive(Clone, Copy)]
struct LeanVisitor {
    /// In `properties`, a key such as "description" or "default" is a field's name and not a keyword.
    keys_are_names: bool,
}

impl<'de> serde::de::DeserializeSeed<'de> for LeanVisitor {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for LeanVisitor {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a schema")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            let value = match key.as_str() {
                _ if self.keys_are_names => entries.next_value_seed(LeanVisitor { keys_are_names: false })?,
                "description" => {
                    entries.next_value::<IgnoredAny>()?;
                    continue;
                }
                "default" | "enum" | "example" => entries.next_value()?,
                keyword => entries.next_value_seed(LeanVisitor { keys_are_names: keyword == "properties" })?,
            };
            members.insert(key, value);
        }
        Ok(members.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(self).transpose()).collect()
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn descriptions_go_but_fields_and_defaults_of_that_name_stay() {
        let document = json!({"paths": {"/": {}}, "components": {"schemas": {"X": {
            "description": "prose",
            "default": {"description": "data"},
            "allOf": [{"description": "prose", "minimum": -1.5}],
            "properties": {"description": {"description": "prose", "type": "string"}},
        }}}});
        let expected = json!({"X": {
            "default": {"description": "data"},
            "allOf": [{"minimum": -1.5}],
            "properties": {"description": {"type": "string"}},
        }});
        assert_eq!(super::schemas(document.to_string().as_bytes()), Some(expected));
    }
}
