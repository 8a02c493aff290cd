//! Whether two values say the same thing.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use cluster::quantity;
use sha2::{Digest, Sha256};

use super::without_nulls;
use crate::Json;

pub fn digest(json: &Json) -> String {
    BASE64_STANDARD_NO_PAD.encode(&Sha256::digest(without_nulls(json).to_string())[..18])
}

/// Whether `got` is only another way to write `desired`: the same amount, or nothing for a zero value.
pub fn same_meaning(desired: &Json, got: &Json) -> bool {
    let text = |json: &Json| match json {
        Json::String(text) => Some(text.clone()),
        Json::Number(number) => Some(number.to_string()),
        _ => None,
    };
    match (desired, got) {
        _ if desired == got => true,
        (Json::Bool(flag), Json::Null) => !flag,
        (Json::Number(number), Json::Null) => number.as_f64() == Some(0.0),
        (Json::String(text), Json::Null) => text.is_empty(),
        (Json::Array(items), Json::Null) => items.is_empty(),
        (Json::Object(members), Json::Null) => members.values().all(|member| same_meaning(member, got)),
        _ => text(desired).zip(text(got)).is_some_and(|(desired, got)| quantity::equal(&desired, &got)),
    }
}

/// Whether two values are equal, or scalars that differ only in type, as `"2"` and `2` do.
pub fn is_same_scalar(a: &Json, b: &Json) -> bool {
    match (a, b) {
        (Json::String(text), other @ (Json::Number(_) | Json::Bool(_)))
        | (other @ (Json::Number(_) | Json::Bool(_)), Json::String(text)) => *text == format!("{other}"),
        (Json::Number(a), Json::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        _ => a == b,
    }
}
