//! Terraform values to JSON and back, by the tables.

use serde_json::Map;
use tfplugin::Value;
use tfplugin::schema::Nesting;

use super::meaning::{is_empty, is_zero, items};
use crate::Json;
use crate::catalog::{Block, Destination, Field, Scalar, Shape, Source};
use crate::object::list_placeholders;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// What we send.
    Sent,
    /// One spelling for each meaning, quantities aside, and with the fields that only the server sets. For comparing.
    Canonical,
}

/// Unknown values are left out, and an empty map is a null member, as `drift` wants it.
pub fn to_json(fields: &[Field], object: &Value, form: Form) -> Json {
    members(fields.iter(), fields, object, form)
}

/// As [`to_json`], for some of the fields.
pub fn members<'a>(fields: impl Iterator<Item = &'a Field>, siblings: &[Field], object: &Value, form: Form) -> Json {
    let mut members = Map::new();
    for field in fields.filter(|field| field.destination == Destination::Object) {
        // hashicorp/kubernetes stores a zero for a field that does not apply, and an unknown sibling must not wake it.
        let is_idle = field
            .applies(siblings, object)
            .map_or_else(|| field.is_bare_zero(object.get(field.name)), |applies| !applies);
        if form == Form::Sent && field.source == Source::ReadOnly || is_idle {
            continue;
        }
        match (member(field, object.get(field.name), form), field.as_block()) {
            (Some(Json::Object(inner)), Some(block)) if block.inline => members.extend(inner),
            (Some(json), _) => _ = members.insert(field.json.clone(), json),
            (None, _) => {}
        }
    }
    Json::Object(members)
}

/// The JSON of one field, if it has any.
pub fn member(field: &Field, value: &Value, form: Form) -> Option<Json> {
    let value = if form == Form::Canonical { field.effective(value) } else { value };
    let list = |items: Vec<Json>, is_set: bool| {
        let mut items = list_placeholders::closed(items);
        if is_set && form == Form::Canonical {
            items.sort_by_cached_key(Json::to_string);
        }
        (!items.is_empty()).then_some(Json::Array(items))
    };
    match &field.shape {
        Shape::One(_) if is_empty(value) || value.is_unknown() => None,
        Shape::One(scalar) => {
            let is_sent = *scalar == Scalar::Bool || field.source == Source::Required;
            let is_left_out = is_zero(value) && field.is_unset(value) && !(form == Form::Sent && is_sent);
            scalar.to_json(value).ok().filter(|_| !is_left_out)
        }
        Shape::List(scalar) | Shape::Set(scalar) => list(
            value.items().iter().filter_map(|item| scalar.to_json(item).ok()).collect(),
            matches!(field.shape, Shape::Set(_)),
        ),
        Shape::Map(scalar) => {
            let entries = value.as_map().into_iter().flatten().filter(|(_, entry)| entry.as_str().is_some());
            let entries: Map<_, _> =
                entries.filter_map(|(key, entry)| Some((key.clone(), scalar.to_json(entry).ok()?))).collect();
            Some(if entries.is_empty() { Json::Null } else { Json::Object(entries) })
        }
        Shape::Block(block) => {
            let mut objects = items(value).iter().map(|item| to_json(&block.fields, item, form));
            if block.repeated { list(objects.collect(), block.nesting == Nesting::Set) } else { objects.next() }
        }
    }
}

/// Which attributes read as `""`, `0`, `false` or empty when the object lacks them. The others are null.
#[derive(Clone, Copy, PartialEq)]
pub enum Zeros {
    Computed,
    All,
}

pub fn from_json(fields: &[Field], json: &Json, zeros: Zeros) -> Value {
    Value::object(fields.iter().map(|field| {
        let member = match field.as_block() {
            _ if field.destination != Destination::Object => &Json::Null,
            Some(block) if block.inline => json,
            _ => &json[&field.json],
        };
        (field.name, read(field, member, zeros))
    }))
}

fn read(field: &Field, json: &Json, zeros: Zeros) -> Value {
    let is_computed = matches!(field.source, Source::Computed | Source::ReadOnly) && !field.absent_is_distinct;
    match &field.shape {
        Shape::Block(block) => read_blocks(field, block, json, zeros),
        _ if json.is_null() && !(is_computed || zeros == Zeros::All) => Value::Null,
        Shape::One(_) if json.is_null() && field.only_when.is_some() && !field.default.is_null() => {
            field.default.clone()
        }
        Shape::One(scalar) if json.is_null() => scalar.zero(),
        Shape::One(scalar) => scalar.read(json),
        Shape::List(scalar) | Shape::Set(scalar) => {
            Value::List(json.as_array().into_iter().flatten().map(|item| scalar.read(item)).collect())
        }
        Shape::Map(scalar) => Value::Map(
            json.as_object().into_iter().flatten().map(|(key, entry)| (key.clone(), scalar.read(entry))).collect(),
        ),
    }
}

fn read_blocks(field: &Field, block: &Block, json: &Json, zeros: Zeros) -> Value {
    let objects = match json {
        Json::Array(items) if block.repeated => items,
        Json::Null if block.min_items == 0 || block.repeated => &[][..],
        object => std::slice::from_ref(object),
    };
    let read = |zeros| block.pack(objects.iter().map(|object| from_json(&block.fields, object, zeros)).collect());
    // A zero that stands in for an absent member does not make the block present.
    if block.empty_is_absent && field.is_unset(&read(Zeros::Computed)) { block.pack(Vec::new()) } else { read(zeros) }
}
