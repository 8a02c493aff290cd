//! Value to MessagePack.

use rmp::encode::{self as write, ByteBuf};

use super::decode::UNKNOWN;
use crate::mismatch::Mismatch;
use crate::{Number, Type, Value};

/// Encodes as much as fits the type. A part that does not is sent as null and the first such is returned, so that one
/// wrong attribute cannot take an object out of state. Members that an object's type lacks are left out.
pub(crate) fn encode(value: &Value, ty: &Type) -> (Vec<u8>, Option<Mismatch>) {
    let mut out = ByteBuf::new();
    let mismatch = put(&mut out, value, ty);
    (out.into_vec(), mismatch)
}

// Results of `write` are dropped throughout: a `ByteBuf`'s error type is `Infallible`.
fn put(out: &mut ByteBuf, value: &Value, ty: &Type) -> Option<Mismatch> {
    match (value, ty) {
        (Value::Null, _) => _ = write::write_nil(out),
        (Value::Unknown, _) => {
            _ = write::write_ext_meta(out, 1, UNKNOWN);
            out.as_mut_vec().push(0);
        }
        (Value::Typed(typed), Type::Dynamic) if typed.0 != Type::Dynamic => return put_typed(out, &typed.1, &typed.0),
        (Value::Typed(typed), _) => return put(out, &typed.1, ty),
        (_, Type::Dynamic) => return put_typed(out, value, &infer(value)),
        (Value::Bool(flag), Type::Bool) => _ = write::write_bool(out, *flag),
        (Value::Number(Number::Int(int)), Type::Number) => _ = write::write_sint(out, *int),
        (Value::Number(Number::Float(float)), Type::Number) if !float.is_nan() => _ = write::write_f64(out, *float),
        (Value::Number(Number::Decimal(text)), Type::Number) | (Value::String(text), Type::String) => {
            _ = write::write_str(out, text);
        }
        (Value::List(items), _) if ty.holds_items(items.len()) => {
            _ = write::write_array_len(out, items.len() as u32);
            let mut first = None;
            for (index, item) in items.iter().enumerate() {
                let mismatch = put(out, item, ty.item(index)?);
                first = first.or(mismatch.map(|mismatch| mismatch.at_index(index)));
            }
            return first;
        }
        (Value::Map(entries), Type::Map(element)) => {
            return put_members(out, ty, entries.iter().map(|(key, entry)| (key, entry, &**element)));
        }
        (Value::Map(_), Type::Object(types)) => {
            return put_members(out, ty, types.iter().map(|(name, member_type)| (name, value.get(name), member_type)));
        }
        _ => {
            _ = write::write_nil(out);
            return Some(Mismatch::expected(ty));
        }
    }
    None
}

fn put_members<'a>(
    out: &mut ByteBuf,
    parent: &Type,
    members: impl ExactSizeIterator<Item = (&'a String, &'a Value, &'a Type)>,
) -> Option<Mismatch> {
    _ = write::write_map_len(out, members.len() as u32);
    let mut first = None;
    for (name, member, ty) in members {
        _ = write::write_str(out, name);
        let mismatch = put(out, member, ty);
        first = first.or(mismatch.map(|mismatch| mismatch.at_member(parent, name)));
    }
    first
}

fn put_typed(out: &mut ByteBuf, value: &Value, ty: &Type) -> Option<Mismatch> {
    _ = write::write_array_len(out, 2);
    _ = write::write_bin(out, &ty.to_notation());
    put(out, value, ty)
}

/// The type that HCL would give the value written as a literal.
fn infer(value: &Value) -> Type {
    match value {
        Value::Null | Value::Unknown => Type::Dynamic,
        Value::Bool(_) => Type::Bool,
        Value::Number(_) => Type::Number,
        Value::String(_) => Type::String,
        Value::List(items) => Type::Tuple(items.iter().map(infer).collect()),
        Value::Map(members) => Type::Object(members.iter().map(|(name, value)| (name.clone(), infer(value))).collect()),
        Value::Typed(typed) => typed.0.clone(),
    }
}
