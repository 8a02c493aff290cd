//! Brings state up to date with what was read, and keeps its spelling wherever the meaning is the same.

use serde_json::json;
use tfplugin::Value;
use tfplugin::schema::Nesting;

use super::convert::{Zeros, from_json};
use super::meaning::{is_empty, items};
use crate::Json;
use crate::catalog::{Destination, Field, MetadataMap, Scalar, Shape, Source, Update};
use crate::object::{list_placeholders, pairing};
use crate::ownership::tags::{Ignored, is_internal, is_setting};
use crate::ownership::{Owners, TYPED_MANAGER};

pub struct Refresh<'a> {
    pub ignored: &'a Ignored,
    /// The state is hashicorp/kubernetes'.
    pub takeover: bool,
    /// The object has no `managedFields`, so nothing shows that a controller has added a label or an annotation.
    pub is_untracked: bool,
}

impl Refresh<'_> {
    /// With no `prior`, this is an import.
    pub fn state(&self, fields: &[Field], prior: Option<&Value>, fresh: &Value, owners: &Owners<'_>) -> Value {
        let mut state = self.object(fields, prior, fresh, owners, 0);
        prior.into_iter().for_each(|prior| keep_places(fields, &mut state, prior, false));
        state
    }

    fn object(
        &self,
        fields: &[Field],
        prior: Option<&Value>,
        fresh: &Value,
        owners: &Owners<'_>,
        depth: usize,
    ) -> Value {
        Value::object(fields.iter().map(|field| {
            let (had, has) = (prior.map(|prior| prior.get(field.name)), fresh.get(field.name));
            let is_idle = |object| field.applies(fields, object) == Some(false);
            let value = match (&field.shape, had) {
                (_, Some(had)) if field.destination != Destination::Object => had.clone(),
                (_, None) if field.destination == Destination::State && !field.default.is_null() => {
                    field.default.clone()
                }
                (_, Some(had)) if is_idle(fresh) && prior.is_some_and(is_idle) => had.clone(),
                (Shape::Block(block), Some(had)) if field.is_unset(had) => {
                    // hashicorp/kubernetes would plan to remove a shared block that it has not asked for.
                    let is_unasked = field.source == Source::Shared && !block.repeated;
                    if is_unasked || field.is_unset(has) {
                        had.clone()
                    } else {
                        self.blocks(field, None, has, owners, depth)
                    }
                }
                (Shape::Block(_), _) => self.blocks(field, had, has, owners, depth),
                _ => match field.metadata_map {
                    Some(metadata_map) => attribute(
                        field,
                        had,
                        &self.metadata_map(metadata_map, had, has, &owners.listed(&field.json), depth),
                    ),
                    None => attribute(field, had, has),
                },
            };
            (field.name, value)
        }))
    }

    fn blocks(&self, field: &Field, had: Option<&Value>, has: &Value, owners: &Owners<'_>, depth: usize) -> Value {
        let Some(block) = field.as_block() else { return has.clone() };
        let (had, has) = (had.map_or(&[][..], items), items(has));
        let owners = if block.inline { owners.clone() } else { owners.listed(&field.json) };
        let mut refreshed: Vec<Value> = (has.iter().zip(field.pair(has, had)))
            .map(|(item, partner)| {
                self.object(&block.fields, partner.map(|index| &had[index]), item, &owners, depth + 1)
            })
            .collect();
        if !block.repeated && !refreshed.is_empty() {
            // Blocks after the first never reach the object.
            refreshed.extend(had.iter().skip(1).cloned());
        }
        block.pack(refreshed)
    }

    /// The labels or annotations that are ours to show.
    fn metadata_map(
        &self,
        metadata_map: MetadataMap,
        had: Option<&Value>,
        has: &Value,
        owners: &Owners<'_>,
        depth: usize,
    ) -> Value {
        let Some(entries) = has.as_map() else { return has.clone() };
        let is_shown = |key: &str| {
            let is_ignored = if metadata_map == MetadataMap::Labels {
                self.ignored.label(key)
            } else {
                self.ignored.annotation(key)
            };
            let is_exempt = is_internal(key) || is_ignored;
            let owners = owners.listed(key);
            match had {
                // hashicorp/kubernetes' state holds every key of a template, such as the mark of `kubectl rollout
                // restart`.
                Some(had) if !had.get(key).is_null() => {
                    let is_theirs =
                        owners.managers().next().is_some() && owners.managers().all(|manager| manager != TYPED_MANAGER);
                    !(self.takeover && depth > 1 && is_exempt && is_theirs)
                }
                Some(_) => !is_exempt && (owners.by_hand() || self.is_untracked),
                None => !is_ignored && (!is_internal(key) || is_setting(key, &owners)),
            }
        };
        Value::Map(
            entries.iter().filter(|(key, _)| is_shown(key)).map(|(key, entry)| (key.clone(), entry.clone())).collect(),
        )
    }
}

/// Puts the items of lists back at their indexes in `prior`; see [`list_placeholders`]. That goes for lists of strings
/// and of named blocks, but not where a difference would plan a replacement.
fn keep_places(fields: &[Field], state: &mut Value, prior: &Value, frozen: bool) {
    let Value::Map(members) = state else { return };
    for field in fields.iter().filter(|field| field.destination == Destination::Object) {
        let had = prior.get(field.name);
        let Some(Value::List(has)) = members.get_mut(field.name).filter(|has| *has != had) else { continue };
        let (had, frozen) = match field.update {
            Update::Inherited => (had.items(), frozen),
            Update::InPlace => (had.items(), false),
            Update::Replace | Update::ReplaceIf(_) => (had.items(), true),
        };
        let is_free = !frozen && matches!(field.source, Source::Required | Source::Optional);
        match &field.shape {
            Shape::List(Scalar::String) if is_free => {
                let [ours, theirs] =
                    [&has[..], had].map(|list| list.iter().map(|it| it.as_str().into()).collect::<Vec<_>>());
                *has = list_placeholders::arrange(
                    std::mem::take(has),
                    &list_placeholders::origins(&field.json, &ours, &theirs),
                    Value::from,
                );
            }
            Shape::Block(block) if block.nesting == Nesting::List => {
                for (partner, item) in field.pair(has, had).into_iter().zip(has.iter_mut()) {
                    partner.into_iter().for_each(|index| keep_places(&block.fields, item, &had[index], frozen));
                }
                if is_free && pairing::merge_key(&field.json) == ["name"] {
                    let origins = field.pair_by_key(has, had);
                    let note = |text: String| from_json(&block.fields, &json!({"name": text}), Zeros::Computed);
                    *has = list_placeholders::arrange(std::mem::take(has), &origins, note);
                }
            }
            _ => {}
        }
    }
}

fn attribute(field: &Field, had: Option<&Value>, has: &Value) -> Value {
    let is_computed = matches!(field.source, Source::Computed | Source::ReadOnly);
    match had {
        Some(had) if is_computed && had.is_null() => has.clone(),
        Some(had) => {
            let mut value = field.respell(has, had);
            // Null entries are as configured, and the object has no say in them.
            for (key, _) in
                had.as_map().into_iter().flatten().filter(|(key, entry)| entry.is_null() && has.get(key).is_null())
            {
                value.set(key, Value::Null);
            }
            value
        }
        // Configuration that is generated from this state must not give a required attribute null.
        None if has.is_null() && field.source == Source::Required => match field.shape {
            Shape::One(scalar) => scalar.zero(),
            Shape::Map(_) => Value::object([]),
            _ => Value::List(Vec::new()),
        },
        None if is_empty(has) && !is_computed && field.source != Source::Required => Value::Null,
        None => has.clone(),
    }
}

/// `planned`, with each unknown value taken from `actual`. Nothing else changes.
pub fn fill(fields: &[Field], planned: &Value, actual: &Value) -> Value {
    Value::object(fields.iter().map(|field| {
        let (in_plan, found) = (planned.get(field.name), actual.get(field.name));
        let value = match field.as_block() {
            _ if in_plan.is_unknown() => found.clone(),
            Some(block) if !in_plan.is_wholly_known() => {
                let (in_plan, found) = (items(in_plan), items(found));
                let filled = in_plan.iter().zip(field.pair(in_plan, found)).map(|(item, partner)| match partner {
                    Some(index) => fill(&block.fields, item, &found[index]),
                    None => fill(&block.fields, item, &from_json(&block.fields, &Json::Null, Zeros::Computed)),
                });
                block.pack(filled.collect())
            }
            _ => in_plan.clone(),
        };
        (field.name, value)
    }))
}
