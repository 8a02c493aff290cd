//! Random configurations for any table. They have the right form, but need not be objects that a server would accept.

use fastrand::Rng;
use keelson::catalog::{Check, Destination, Field, Scalar, Shape, Source};
use tfplugin::Value;
use tfplugin::schema::Nesting;

pub fn config(rng: &mut Rng, fields: &[Field]) -> Value {
    Value::object(fields.iter().map(|field| (field.name, setting(rng, field))))
}

fn setting(rng: &mut Rng, field: &Field) -> Value {
    // About five settings a block keeps a pod spec small, and over many seeds reaches every leaf.
    let is_settable = field.destination == Destination::Object && field.source != Source::ReadOnly;
    let is_required = field.source == Source::Required || field.as_block().is_some_and(|block| block.min_items > 0);
    let is_set = is_settable && (is_required || rng.u8(..5) < 2);
    let count = if is_set { rng.usize(1..=3) } else { 0 };
    match &field.shape {
        Shape::Block(block) => {
            let count = if block.repeated && block.max_items != 1 { count } else { count.min(1) };
            let mut items: Vec<Value> = (0..count).map(|_| config(rng, &block.fields)).collect();
            if block.nesting == Nesting::Set {
                items.truncate(1);
            }
            block.pack(items)
        }
        _ if !is_set => Value::Null,
        Shape::One(scalar) => element(rng, field, *scalar),
        Shape::List(scalar) => Value::List((0..count).map(|_| element(rng, field, *scalar)).collect()),
        Shape::Set(scalar) => Value::List(vec![element(rng, field, *scalar)]),
        Shape::Map(scalar) => {
            Value::Map((0..count).map(|key| (format!("{}{key}", field.name), element(rng, field, *scalar))).collect())
        }
    }
}

fn element(rng: &mut Rng, field: &Field, scalar: Scalar) -> Value {
    let allowed =
        field.checks.iter().rev().find_map(|check| if let Check::OneOf(values) = check { Some(*values) } else { None });
    let texts: &[&str] = match scalar {
        Scalar::Bool => return rng.bool().into(),
        Scalar::Int => return rng.i64(0..4).into(),
        Scalar::String if allowed.is_none() => return format!("text{}", rng.u16(..)).into(),
        Scalar::String => allowed.unwrap(),
        Scalar::IntInString => &["0", "1", "1000"],
        Scalar::Octal => &["0644", "0400", "00"],
        Scalar::IntOrString => &["0", "8080", "25%", "web"],
        Scalar::Quantity => &["0.5", "100m", "2Gi"],
        Scalar::Encoded => &["plain", "caf\u{e9}\n"],
        Scalar::Base64 => &["/w==", "/wD/"],
        Scalar::Embedded => &[r#"{"a":1}"#, r#"{"b":[true]}"#],
    };
    texts[rng.usize(..texts.len())].into()
}

/// `config` with a few settings drawn again.
pub fn edited(rng: &mut Rng, fields: &[Field], config: &Value) -> Value {
    Value::object(fields.iter().map(|field| {
        let old = config.get(field.name);
        let new = match (field.as_block(), old) {
            _ if rng.u8(..30) == 0 => setting(rng, field),
            (Some(block), Value::List(items)) => {
                Value::List(items.iter().map(|item| edited(rng, &block.fields, item)).collect())
            }
            (Some(block), Value::Map(_)) => edited(rng, &block.fields, old),
            _ => old.clone(),
        };
        (field.name, new)
    }))
}

/// `value` with a few of its strings and numbers not known yet.
pub fn partly_unknown(rng: &mut Rng, value: &Value) -> Value {
    match value {
        Value::Map(members) => {
            Value::Map(members.iter().map(|(name, member)| (name.clone(), partly_unknown(rng, member))).collect())
        }
        Value::List(items) => Value::List(items.iter().map(|item| partly_unknown(rng, item)).collect()),
        Value::String(_) | Value::Number(_) if rng.u8(..20) == 0 => Value::Unknown,
        other => other.clone(),
    }
}
