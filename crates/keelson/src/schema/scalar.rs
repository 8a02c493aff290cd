//! Converts and compares single values.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cluster::quantity::{self, Quantity};
use tfplugin::{Type, Value};

use crate::Json;
use crate::catalog::Scalar;

impl Scalar {
    pub fn value_type(self) -> Type {
        match self {
            Scalar::Bool => Type::Bool,
            Scalar::Int => Type::Number,
            _ => Type::String,
        }
    }

    pub fn zero(self) -> Value {
        match self {
            Scalar::Bool => false.into(),
            Scalar::Int => 0.into(),
            _ => "".into(),
        }
    }

    /// For a known value. An error completes the sentence "It must …".
    pub fn to_json(self, value: &Value) -> Result<Json, &'static str> {
        let text = value.as_str().unwrap_or_default();
        match self {
            Scalar::String => Ok(text.into()),
            Scalar::Bool => Ok(value.as_bool().unwrap_or_default().into()),
            Scalar::Int => value.as_int().map(Json::from).ok_or("be a whole number"),
            Scalar::IntInString => text.parse::<i64>().map(Json::from).map_err(|_| "be a whole number"),
            Scalar::Octal => u32::from_str_radix(text, 8)
                .ok()
                .filter(|&mode| text.starts_with('0') && mode <= 0o777)
                .map(Json::from)
                .ok_or("be an octal mode from \"0000\" to \"0777\", in quotes"),
            Scalar::IntOrString => Ok(text.parse::<i32>().map_or_else(|_| text.into(), Json::from)),
            Scalar::Quantity => {
                Quantity::parse(text).map(|_| text.into()).ok_or("be a quantity such as \"500m\", \"2\" or \"1Gi\"")
            }
            Scalar::Encoded => Ok(BASE64_STANDARD.encode(text).into()),
            Scalar::Base64 => {
                // Tools wrap base64 into lines, and the API server accepts that.
                let unwrapped = text.replace(['\r', '\n'], "");
                BASE64_STANDARD.decode(&unwrapped).map(|_| unwrapped.into()).map_err(|_| "be base64")
            }
            Scalar::Embedded => cluster::json::parse(text.as_bytes())
                .filter(|json| !crate::object::depth::is_too_deep(json))
                .ok_or("be JSON, as jsonencode gives it, nested at most 200 levels deep"),
        }
    }

    /// Null for JSON of another type than this scalar's.
    pub fn read(self, json: &Json) -> Value {
        match (self, json) {
            (_, Json::Null) => Value::Null,
            (Scalar::Embedded, _) => json.to_string().into(),
            (Scalar::Bool, _) => json.as_bool().into(),
            (Scalar::Int, _) => json.as_i64().into(),
            (Scalar::Octal, _) => json.as_u64().map(|mode| format!("0{mode:o}")).into(),
            (Scalar::Encoded, Json::String(text)) => {
                BASE64_STANDARD.decode(text).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).into()
            }
            (_, Json::String(text)) => text.as_str().into(),
            (_, Json::Number(number)) => number.to_string().into(),
            _ => Value::Null,
        }
    }

    /// Whether two values say the same thing. An unknown value is the same as no other.
    pub fn same(self, a: &Value, b: &Value) -> bool {
        match (self, a, b) {
            (_, Value::Unknown, _) | (_, _, Value::Unknown) => false,
            _ if a == b => true,
            (Scalar::Quantity, Value::String(a), Value::String(b)) => quantity::equal(a, b),
            (Scalar::String | Scalar::Encoded, ..) => false,
            (_, Value::String(_), Value::String(_)) => self.to_json(a).is_ok_and(|a| Ok(a) == self.to_json(b)),
            _ => false,
        }
    }
}
