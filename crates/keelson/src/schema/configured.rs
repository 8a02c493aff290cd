//! Which settings the configuration held at the last write.
//!
//! Only that tells a removed setting from a value that the server or someone else chose. Each is stored under
//! an address such as `spec.template.spec.container[app].resources`, whose spelling must stay readable.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use tfplugin::Value;
use tfplugin::schema::Nesting;

use super::convert::{Form, to_json};
use super::generate::jsonencode_respelling;
use super::meaning::{is_empty, is_zero, items};
use crate::catalog::{Destination, Field, Source};
use crate::ownership::tags::is_internal;
use crate::ownership::{Owners, TYPED_MANAGER, is_kubectl};

/// Follows the address of a setting that was written as an empty value.
pub const EMPTY: &str = "=";
/// Follows the address of one that the configuration may have held unnoticed, since no controller or admission set it.
pub const DOUBTED: &str = "?";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Configured {
    #[serde(rename = "configured", skip_serializing_if = "BTreeSet::is_empty")]
    pub addresses: BTreeSet<String>,
    #[serde(skip_serializing_if = "Record::is_unverified")]
    pub record: Record,
}

/// How far the addresses can be trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    /// Nothing says that they are the whole configuration of the last write, so an address is no reason to replace.
    /// That holds for state in format 1 until its next write.
    #[default]
    Unverified,
    Written,
    /// We have not written the object, so they are only what its state gives away.
    Inferred,
}

impl Record {
    fn is_unverified(&self) -> bool {
        *self == Record::Unverified
    }
}

impl Configured {
    pub fn new() -> Configured {
        Configured::default()
    }

    /// For an object that we have not written. What admission fills in has no manager, and a controller has its own.
    pub fn doubt_assigned(&mut self, fields: &[Field], state: &Value, owners: &Owners<'_>, prefix: &str) {
        for field in fields.iter().filter(|field| field.destination == Destination::Object) {
            let (address, value) = (format!("{prefix}{}", field.name), state.get(field.name));
            let block = field.as_block();
            let owners =
                if block.is_some_and(|block| block.inline) { owners.clone() } else { owners.member(&field.json) };
            // People fill an empty Secret by hand, and nothing else may have those values.
            let is_written = owners.is_by_parts().is_some_and(|has_parts| has_parts || block.is_none())
                && owners.managers().all(|manager| manager == TYPED_MANAGER || is_kubectl(manager) && !field.sensitive);
            // The server's own defaults count as the writer's.
            if field.assigned && field.pick.is_none() && is_written {
                self.addresses.insert(format!("{address}{DOUBTED}"));
            }
            let Some(block) = block else { continue };
            for (item, step) in items(value).iter().zip(field.item_addresses(items(value))) {
                let owners = match block.repeated {
                    true => owners.item(&to_json(&block.fields, item, Form::Sent)),
                    false => owners.clone(),
                };
                self.doubt_assigned(&block.fields, item, &owners, &format!("{address}{step}"));
            }
        }
    }

    /// For a refresh from `prior` to `fresh`. An item of a set is addressed by its content, which drift changes.
    pub fn follow_drift(&mut self, fields: &[Field], prior: &Value, fresh: &Value) {
        let mut moves = Vec::new();
        moved_items(fields, [prior, fresh], ["", ""], &mut moves);
        let moved = |address: &String| {
            let found = moves.iter().find_map(|(from, to)| Some(format!("{to}{}", address.strip_prefix(from)?)));
            found.unwrap_or_else(|| address.clone())
        };
        self.addresses = self.addresses.iter().map(moved).collect();
    }

    /// For a refresh from `prior` to `fresh` of an object that a person has edited.
    pub fn doubt_changes(&mut self, fields: &[Field], prior: &Value, fresh: &Value) {
        let [prior, fresh] = [prior, fresh].map(|state| {
            let mut open = BTreeMap::new();
            walk(fields, state, "", &mut |address, field, value| {
                if matches!(field.source, Source::Computed | Source::Shared) && !field.assigned {
                    open.insert(address.to_owned(), value.clone());
                }
            });
            open
        });
        let changed = fresh.iter().filter(|(address, value)| prior.get(*address) != Some(value));
        self.addresses.extend(changed.map(|(address, _)| format!("{address}{DOUBTED}")));
    }
}

impl Field {
    /// Whether the configuration leaves this field to its default or to others. Modules pass empty values for that.
    pub fn is_silent(&self, wanted: &Value) -> bool {
        match self.source {
            _ if self.as_block().is_some() => !wanted.is_unknown() && items(wanted).is_empty(),
            Source::Computed if self.is_blank(wanted) => true,
            Source::Computed => is_empty(wanted) || wanted.as_int() == Some(0) && !self.absent_is_distinct,
            Source::Shared => is_empty(wanted),
            _ => wanted.is_null(),
        }
    }

    /// Whether the configuration has `""`, `[]` or `{}` for a field that others may set.
    pub fn is_emptied(&self, wanted: &Value) -> bool {
        matches!(self.source, Source::Computed | Source::Shared)
            && self.as_block().is_none()
            && !wanted.is_null()
            && is_empty(wanted)
    }

    /// Whether this is a zero that the API tells from absence, and that hashicorp/kubernetes may have sent unasked.
    pub fn is_bare_zero(&self, value: &Value) -> bool {
        self.absent_is_distinct && self.default.is_null() && is_zero(value)
    }

    /// The labels or annotations in a value whose keys are Kubernetes' own.
    pub fn internal_keys<'a>(&self, value: &'a Value) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
        let entries = value.as_map().filter(|_| self.metadata_map.is_some()).into_iter().flatten();
        entries.filter(|(key, entry)| is_internal(key) && !entry.is_null())
    }

    /// The configured blocks, in the form that state has them.
    pub fn wanted_items<'a>(&self, wanted: &'a Value) -> Cow<'a, [Value]> {
        match self.as_block().and_then(|block| block.reshape) {
            Some(reshape) => reshape(items(wanted)).into(),
            None => items(wanted).into(),
        }
    }

    /// What each item adds to its list's address. Keys can repeat, as when a user and a group have one name.
    pub fn item_addresses(&self, items: &[Value]) -> Vec<String> {
        let is_repeated = self.as_block().is_some_and(|block| block.repeated);
        let mut counts = BTreeMap::new();
        let address = |(index, item): (usize, &Value)| {
            let key = self.key(item).known().unwrap_or_else(|| index.to_string());
            match *counts.entry(key.clone()).and_modify(|count| *count += 1).or_insert(1) {
                _ if !is_repeated => ".".to_owned(),
                1 => format!("[{key}]."),
                count => format!("[{key}#{count}]."),
            }
        };
        items.iter().enumerate().map(address).collect()
    }
}

pub fn in_config(fields: &[Field], config: &Value) -> Configured {
    let mut addresses = BTreeSet::new();
    walk(fields, config, "", &mut |address, field, value| {
        let is_left_to_others = matches!(field.source, Source::Computed | Source::Shared);
        if field.is_emptied(value) && !field.assigned {
            addresses.insert(format!("{address}{EMPTY}"));
        }
        // Drift may turn any value into a zero, which would then pass for one that was sent unasked.
        let may_be_bare_zero = field.absent_is_distinct && field.default.is_null();
        note(&mut addresses, address, field, value, is_left_to_others || may_be_bare_zero);
    });
    Configured { addresses, record: Record::Written }
}

/// What can be told from hashicorp/kubernetes' state. It has no shared fields: it would have removed one that was not
/// configured.
pub fn in_foreign_state(fields: &[Field], state: &Value) -> Configured {
    let mut addresses = BTreeSet::new();
    walk(fields, state, "", &mut |address, field, value| {
        note(&mut addresses, address, field, value, field.source == Source::Shared && !field.is_unset(value));
    });
    Configured { addresses, record: Record::Inferred }
}

/// What can be told from an imported object: the values that only a person can have set.
pub fn in_import(fields: &[Field], state: &Value) -> Configured {
    let mut addresses = BTreeSet::new();
    walk(fields, state, "", &mut |address, field, value| {
        addresses.extend(field.is_personal(value).then(|| address.to_owned()));
    });
    Configured { addresses, record: Record::Inferred }
}

/// The old and the new address of each item that has another one now, inner items first.
fn moved_items(fields: &[Field], [prior, fresh]: [&Value; 2], prefixes: [&str; 2], moves: &mut Vec<(String, String)>) {
    for field in fields.iter().filter(|field| prior.get(field.name) != fresh.get(field.name)) {
        let Some(block) = field.as_block() else { continue };
        let [had, has] = [prior, fresh].map(|state| items(state.get(field.name)));
        let [old_steps, new_steps] = [had, has].map(|items| field.item_addresses(items));
        for (old, new) in field.pair(had, has).into_iter().enumerate() {
            let Some(new) = new.filter(|&new| block.nesting == Nesting::Set || old_steps[old] == new_steps[new]) else {
                continue;
            };
            let from = format!("{}{}{}", prefixes[0], field.name, old_steps[old]);
            let to = format!("{}{}{}", prefixes[1], field.name, new_steps[new]);
            moved_items(&block.fields, [&had[old], &has[new]], [&from, &to], moves);
            if from != to {
                moves.push((from, to));
            }
        }
    }
}

fn note(addresses: &mut BTreeSet<String>, address: &str, field: &Field, value: &Value, counts: bool) {
    if field.is_silent(value) || field.keeps(value) {
        return;
    }
    if counts || jsonencode_respelling(value).is_some() {
        addresses.insert(address.to_owned());
    }
    addresses.extend(field.internal_keys(value).map(|(key, _)| format!("{address}[{key}]")));
}

fn walk(fields: &[Field], object: &Value, prefix: &str, visit: &mut dyn FnMut(&str, &Field, &Value)) {
    let is_ours =
        |field: &&Field| field.destination == Destination::Object && (!field.kept || field.personal.is_some());
    for field in fields.iter().filter(is_ours).filter(|field| !object.get(field.name).is_null()) {
        let (address, value) = (format!("{prefix}{}", field.name), object.get(field.name));
        visit(&address, field, value);
        if field.as_block().is_some() {
            let items = field.wanted_items(value);
            for (item, step) in items.iter().zip(field.item_addresses(&items)) {
                walk(field.fields(), item, &format!("{address}{step}"), visit);
            }
        }
    }
}
