//! Dynamic Terraform values to JSON and back.

use tfplugin::{Type, Value};

use crate::Json;
pub use crate::object::unknown::{is_unknown, is_wholly_known, unknown};
use crate::object::{items, list_placeholders, members};

/// A list in which a refresh has left gaps becomes the live one.
pub fn to_json(value: &Value) -> Json {
    match value.untyped() {
        Value::List(items) => list_placeholders::closed(items.iter().map(to_json).collect()).into(),
        Value::Map(members) => members.iter().map(|(name, member)| (name.clone(), to_json(member))).collect(),
        scalar => scalar.to_json().unwrap_or_else(unknown),
    }
}

/// `json` with each unknown value replaced by what `known` has at that place.
pub fn assume(json: &Json, known: &Json) -> Json {
    match json {
        Json::Array(items) => items.iter().enumerate().map(|(index, item)| assume(item, &known[index])).collect(),
        Json::Object(members) => members.iter().map(|(name, it)| (name.clone(), assume(it, &known[name]))).collect(),
        _ if is_unknown(json) => known.clone(),
        _ => json.clone(),
    }
}

/// `planned` with each unknown value taken from `actual`. Nothing else changes.
pub fn fill(planned: &Value, actual: &Json) -> Value {
    match planned {
        Value::Unknown => Value::from_json(actual),
        Value::Typed(typed) => Value::typed(typed.0.clone(), fill(&typed.1, actual)),
        Value::List(items) => Value::List(items.iter().enumerate().map(|(at, it)| fill(it, &actual[at])).collect()),
        Value::Map(members) => {
            Value::Map(members.iter().map(|(name, member)| (name.clone(), fill(member, &actual[name]))).collect())
        }
        scalar => scalar.clone(),
    }
}

/// The value of `json`, with the types of `model` wherever they fit. To Terraform a map is not an object: it would see
/// a change, and lose track of which parts are sensitive.
pub fn like(json: &Json, model: &Value) -> Value {
    match model {
        Value::Typed(typed) => with_type(json, &typed.0),
        _ => with_type(json, &Type::Dynamic),
    }
}

fn with_type(json: &Json, ty: &Type) -> Value {
    match (json, ty) {
        _ if is_unknown(json) => Value::Unknown,
        _ if *ty != Type::Dynamic && fits(json, ty) => Value::typed(ty.clone(), Value::from_json(json)),
        // Whether it still has this type shows only when all of it is known.
        (_, Type::Map(_) | Type::List(_) | Type::Set(_)) if !is_wholly_known(json) => Value::Unknown,
        (Json::Array(items), _) => {
            Value::List(items.iter().enumerate().map(|(index, item)| with_type(item, item_type(ty, index))).collect())
        }
        (Json::Object(members), _) => {
            Value::Map(members.iter().map(|(name, it)| (name.clone(), with_type(it, member_type(ty, name)))).collect())
        }
        _ => Value::from_json(json),
    }
}

fn item_type(ty: &Type, index: usize) -> &Type {
    match ty {
        Type::List(element) | Type::Set(element) => element,
        Type::Tuple(elements) => elements.get(index).unwrap_or(&Type::Dynamic),
        _ => &Type::Dynamic,
    }
}

fn member_type<'a>(ty: &'a Type, name: &str) -> &'a Type {
    match ty {
        Type::Map(element) => element,
        Type::Object(members) => members.get(name).unwrap_or(&Type::Dynamic),
        _ => &Type::Dynamic,
    }
}

fn fits(json: &Json, ty: &Type) -> bool {
    let items_fit = || items(json).iter().enumerate().all(|(index, item)| fits(item, item_type(ty, index)));
    let members_fit = || members(json).all(|(name, member)| fits(member, member_type(ty, name)));
    match (json, ty) {
        (Json::Null, _) | (Json::Bool(_), Type::Bool) | (Json::Number(_), Type::Number) => true,
        (Json::String(_), Type::String) => !is_unknown(json),
        (Json::Array(_), Type::List(_) | Type::Set(_)) => items_fit(),
        (Json::Array(items), Type::Tuple(types)) => items.len() == types.len() && items_fit(),
        (Json::Object(_), Type::Map(_)) => members_fit(),
        (Json::Object(members), Type::Object(types)) => {
            members.len() == types.len() && members.keys().all(|name| types.contains_key(name)) && members_fit()
        }
        _ => false,
    }
}
