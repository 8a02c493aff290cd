//! Values to and from JSON: plain JSON, and the typed JSON that state is stored in.

use serde::Deserialize;
use serde_json::Value as Json;

use crate::mismatch::{MAX_DEPTH, Mismatch, descend};
use crate::{Number, Result, Type, Value};

impl Value {
    /// Plain JSON as a value. A fraction becomes the number that HCL reads from its shortest text.
    pub fn from_json(json: &Json) -> Value {
        match json {
            Json::Null => Value::Null,
            Json::Bool(flag) => Value::Bool(*flag),
            Json::Number(number) => Value::Number(number.into()),
            Json::String(text) => Value::String(text.clone()),
            Json::Array(items) => Value::List(items.iter().map(Value::from_json).collect()),
            Json::Object(members) => {
                Value::Map(members.iter().map(|(name, member)| (name.clone(), Value::from_json(member))).collect())
            }
        }
    }

    /// Plain JSON, or `None` if anything is unknown. A number beyond the range of a float becomes a string.
    pub fn to_json(&self) -> Option<Json> {
        Some(match self {
            Value::Unknown => return None,
            Value::Null => Json::Null,
            Value::Bool(flag) => Json::Bool(*flag),
            Value::Number(number) => number.to_json().map_or_else(|| number.to_string().into(), Json::Number),
            Value::String(text) => Json::String(text.clone()),
            Value::List(items) => Json::Array(items.iter().map(Value::to_json).collect::<Option<_>>()?),
            Value::Map(members) => {
                let members = members.iter().map(|(name, member)| Some((name.clone(), member.to_json()?)));
                Json::Object(members.collect::<Option<_>>()?)
            }
            Value::Typed(typed) => typed.1.to_json()?,
        })
    }

    /// Reads stored state, which another schema may have written: members that `ty` lacks are ignored, missing ones are
    /// null, and scalars are converted as Terraform converts them.
    pub fn from_state_json(json: &Json, ty: &Type) -> Result<Value> {
        decode(json, ty, 0).map_err(|mismatch| mismatch.diagnostic("The stored state does not fit the schema"))
    }
}

/// Parses JSON that may nest deeper than `serde_json` allows: a type's notation takes two levels for each of its own.
pub(crate) fn parse(bytes: &[u8]) -> Result<Json, Mismatch> {
    if nests_deeper_than(bytes, 2 * MAX_DEPTH + 2) {
        return Err(Mismatch::new("nested more than 256 levels deep"));
    }
    let mut parser = serde_json::Deserializer::from_slice(bytes);
    parser.disable_recursion_limit();
    let json = Json::deserialize(&mut parser).and_then(|json| parser.end().map(|()| json));
    json.map_err(|_| Mismatch::new("the JSON is malformed"))
}

fn nests_deeper_than(json: &[u8], limit: usize) -> bool {
    let (mut depth, mut in_string) = (0usize, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) if depth == limit => return true,
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

pub(crate) fn decode(json: &Json, ty: &Type, depth: usize) -> Result<Value, Mismatch> {
    let depth = descend(depth)?;
    let member = |name: &String, json, member_type| match decode(json, member_type, depth) {
        Ok(value) => Ok((name.clone(), value)),
        Err(mismatch) => Err(mismatch.at_member(ty, name)),
    };
    match (ty, json) {
        (_, Json::Null) => Ok(Value::Null),
        (_, Json::Array(items)) if ty.holds_items(items.len()) => {
            let items = items.iter().enumerate().map(|(index, item)| {
                let item_type = ty.item(index).ok_or_else(|| Mismatch::expected(ty))?;
                decode(item, item_type, depth).map_err(|mismatch| mismatch.at_index(index))
            });
            items.collect::<Result<_, _>>().map(Value::List)
        }
        (Type::Map(element), Json::Object(entries)) => {
            entries.iter().map(|(key, entry)| member(key, entry, element)).collect::<Result<_, _>>().map(Value::Map)
        }
        (Type::Object(types), Json::Object(stored)) => {
            let members = types.iter().map(|(name, ty)| member(name, stored.get(name).unwrap_or(&Json::Null), ty));
            members.collect::<Result<_, _>>().map(Value::Map)
        }
        (Type::Dynamic, Json::Object(wrapper)) => {
            let (Some(notation), Some(value)) = (wrapper.get("type"), wrapper.get("value")) else {
                return Err(Mismatch::expected(ty));
            };
            let own_type = Type::from_notation(notation, depth)?;
            let value = decode(value, &own_type, depth)?;
            Ok(Value::typed(own_type, value))
        }
        _ => scalar(json, ty).ok_or_else(|| Mismatch::expected(ty)),
    }
}

fn scalar(json: &Json, ty: &Type) -> Option<Value> {
    match (ty, json) {
        (Type::String, Json::String(_)) | (Type::Number, Json::Number(_)) | (Type::Bool, Json::Bool(_)) => {
            Some(Value::from_json(json))
        }
        (Type::String, Json::Number(number)) => Some(Number::from(number).to_string().into()),
        (Type::String, Json::Bool(flag)) => Some(flag.to_string().into()),
        // Older providers store an unset string as "", and the attribute may have changed type since.
        (Type::Number | Type::Bool, Json::String(text)) if text.is_empty() => Some(Value::Null),
        (Type::Number, Json::String(text)) => Number::parse(text).map(Value::Number),
        (Type::Bool, Json::String(text)) => match text.as_str() {
            "true" | "1" => Some(true.into()),
            "false" | "0" => Some(false.into()),
            _ => None,
        },
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn ty(notation: Json) -> Type {
        Type::from_notation(&notation, 0).unwrap()
    }

    #[test]
    fn stored_state_is_read_leniently() {
        for (notation, stored, expected) in [
            (json!(["object", {"a": "string", "b": "bool"}]), json!({"a": "x", "z": 1}), json!({"a": "x", "b": null})),
            (json!(["list", "string"]), json!([1, 1.5, true, null]), json!(["1", "1.5", "true", null])),
            (json!(["set", "number"]), json!(["12", "0.1", 2.0, ""]), json!([12, 0.1, 2, null])),
            (json!(["map", "bool"]), json!({"a": "true", "b": "0"}), json!({"a": true, "b": false})),
            (json!(["tuple", ["string", "number"]]), json!([1, "1"]), json!(["1", 1])),
        ] {
            assert_eq!(Value::from_state_json(&stored, &ty(notation)), Ok(Value::from_json(&expected)), "{stored}");
        }
    }

    #[test]
    fn a_stored_dynamic_value_keeps_its_type() {
        let stored = json!({"value": ["a"], "type": ["set", "string"]});
        let expected = Value::typed(Type::set(Type::String), vec!["a".into()].into());
        assert_eq!(Value::from_state_json(&stored, &Type::Dynamic), Ok(expected));
    }

    #[test]
    fn a_misfit_is_located_but_not_quoted() {
        let ty = ty(json!(["object", {"spec": ["list", ["map", "number"]]}]));
        let error = Value::from_state_json(&json!({"spec": [{"pin": "hunter2"}]}), &ty).unwrap_err();
        assert_eq!(error.detail, "At spec[0][\"pin\"]: expected a number.");
    }

    #[test]
    fn plain_json_survives_a_round_trip() {
        let json = json!({"a": [0.1, 1e-9, i64::MIN, u64::MAX, 1e300], "b": {"c": null, "d": "é"}, "e": true});
        assert_eq!(Value::from_json(&json).to_json(), Some(json));
        assert_eq!(Value::from_json(&json!(0.1)), Value::Number(Number::Decimal("0.1".into())));
        assert_eq!(Value::object([("a", vec![Value::Unknown].into())]).to_json(), None);
    }

    #[test]
    fn only_brackets_outside_strings_count_as_nesting() {
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        assert!(parse(nested(400).as_bytes()).is_ok());
        assert!(parse(nested(100_000).as_bytes()).is_err());
        assert!(parse(format!(r#""\"{}""#, "[".repeat(1000)).as_bytes()).is_ok());
    }
}
