//! What an apply sends, and what it learns from the reply. Pure.

use std::collections::BTreeMap;

use tfplugin::{Path, Step, Value};

use super::additions;
use super::configured::{self, Configured};
use super::convert::{Form, Zeros, from_json, member, to_json};
use super::meaning::{is_empty, is_zero};
use super::plan::plan;
use super::private::TypedPrivate;
use super::refresh::fill;
use crate::Json;
use crate::catalog::service_types;
use crate::catalog::unions::{self, Excluded};
use crate::catalog::{Destination, Field, Table, lifecycle};
use crate::object::merge::{lay_over, patch};
use crate::object::secret;
use crate::ownership::Manager;
use crate::ownership::overrides::{Overridden, Overrides};
use crate::ownership::{Owners, TYPED_MANAGER};
use crate::ownership_record::OwnershipRecord;

pub struct Write<'a> {
    table: &'a Table,
    prior: Value,
    planned: &'a Value,
    config: &'a Value,
    private: TypedPrivate,
    /// The edit, in the API's JSON.
    before: Json,
    pub after: Json,
}

impl<'a> Write<'a> {
    /// `prior` is null for a create.
    pub fn new(
        table: &'a Table,
        prior: &Value,
        planned: &'a Value,
        config: &'a Value,
        mut private: TypedPrivate,
    ) -> Write<'a> {
        let fields = table.fields();
        let prior = if prior.is_null() { from_json(fields, &Json::Null, Zeros::Computed) } else { prior.clone() };
        let (mut before, mut after) = (to_json(fields, &prior, Form::Sent), to_json(fields, planned, Form::Sent));

        for (field, revision) in write_only(fields) {
            let [old, new] = [&prior, planned].map(|state| state.get(revision).as_int().unwrap_or(0));
            if old == new {
                continue;
            }
            // We never knew the old values, so stand in something that differs from any new one.
            let others = || write_only(fields).filter(|(other, _)| other.name != field.name);
            let is_elsewhere = |key: &String| others().any(|(other, _)| !config.get(other.name).get(key).is_null());
            for key in private.write_only.remove(field.name).into_iter().flatten().filter(|key| !is_elsewhere(key)) {
                before[&field.json][key] = true.into();
            }
            if let Some(Json::Object(entries)) = member(field, config.get(field.name), Form::Sent).filter(|_| new > 0) {
                private.write_only.insert(field.name.to_owned(), entries.keys().cloned().collect());
                entries.into_iter().for_each(|(key, entry)| after[&field.json][key] = entry);
            }
        }
        (table.kind.to_api)(&mut before);
        (table.kind.to_api)(&mut after);
        for pointer in table.kind.references {
            // What an edit adds is written whole.
            if let Some((parent, name)) = pointer.rsplit_once('/')
                && after.pointer(pointer).is_some_and(|new| Some(new) != before.pointer(pointer))
                && let Some(Json::Object(parent)) = before.pointer_mut(parent)
            {
                parent.remove(name);
            }
        }
        Write { table, prior, planned, config, private, before, after }
    }

    /// `live` with the edit made to it.
    pub fn target(&self, live: &Json) -> Json {
        self.edit(live).0
    }

    /// Also gives the unconfigured fields that it removes, because they cannot stand beside configured ones.
    pub fn edit(&self, live: &Json) -> (Json, Vec<Excluded>) {
        let mut target = lay_over(&self.before, &self.after, live);
        if !lifecycle::lowers_request(&self.before, &self.after, live) {
            lifecycle::keep_growth(&mut target, live);
        }
        service_types::reset_hidden_policy([&self.before, &self.after], live, &mut target);
        if !self.may_exclude() {
            return (target, Vec::new());
        }
        // The planned state also has what others have set, and a create has only what is configured.
        let created = plan(self.table.fields(), self.config, &Value::Null, &Configured::new()).value;
        let mut excluded = unions::excluded(&self.table.to_api(&created), &target, &Json::Null);
        let versions = [&self.table.to_api(&self.prior), live, &target];
        let overwritten = additions::overwritten("", &Path::default(), versions, &Owners::of(live));
        unions::remove(&mut target, &excluded);
        excluded.extend(overwritten.into_iter().filter(|it| !self.is_configured_but_unsent(&it.path)));
        excluded.extend(service_types::dropped(live, &target, &|manager| Manager::default().is_own(manager, &[])));
        (target, excluded)
    }

    /// Whether the configuration has a zero or an unknown value at this path in the object. The target lacks both.
    fn is_configured_but_unsent(&self, path: &Path) -> bool {
        let configured = self.table.locate(&path.to_string()).0.iter().fold(self.config, |value, step| match step {
            Step::Attribute(name) | Step::Key(name) => value.get(name),
            Step::Index(index) => value.at(*index),
        });
        is_zero(configured) || !configured.is_wholly_known()
    }

    /// The lists from which the edit takes a controller's items. State does not have those, so the plan's values cannot
    /// say it.
    pub fn lost_additions(&self, live: &Json) -> Vec<Path> {
        let shown = self.table.without_additions(live, &self.prior);
        additions::lost("", &Path::default(), [live, &shown, &self.target(live)])
    }

    pub fn is_first_since_import(&self) -> bool {
        self.private.imported
    }

    pub fn may_exclude(&self) -> bool {
        unions::may_exclude(&self.before, &self.after, false)
    }

    /// The merge patch that makes the edit on `live` and only on that version of it, if anything is left to do.
    pub fn patch(&self, live: &Json) -> Option<Json> {
        let mut patch = patch(live, &self.target(live))?;
        patch["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
        Some(patch)
    }

    /// The new private state, given the object before an update and the server's reply. Also gives each
    /// configured value that the server has overridden and had not before.
    pub fn learn(mut self, live: Option<&Json>, reply: &Json) -> (TypedPrivate, Vec<Overridden>) {
        let Write { table, planned, config, .. } = self;
        let fields = table.fields();
        let got = table.read(reply, planned);
        self.private.ownership_record.wrote(&table.body(&table.to_api(config)), reply);

        // What the configuration leaves to the server is not the server's change but its choice.
        let open = forget(planned, &plan(fields, config, &Value::Null, &Configured::new()).value);
        let desired = table.canonical(&fill(fields, &open, &got));
        // A difference that was live before the write is expected after it too, and so stays drift.
        let expected = match live {
            Some(live) => {
                let shown = table.canonical(&table.view(live, &self.prior, &self.private.changes));
                let expected = lay_over(&table.canonical(&self.prior), &desired, &shown);
                table.canonical(&from_json(fields, &expected, Zeros::Computed))
            }
            None => desired,
        };
        let secret: Vec<&str> =
            fields.iter().filter(|field| field.sensitive).map(|field| field.json.as_str()).collect();
        let changes = Overrides::between(&expected, &table.canonical(&got), &secret);

        let news = changes.since(&self.private.changes);
        let configured = configured::in_config(fields, config);
        (TypedPrivate { changes, configured, imported: false, ..self.private }, news)
    }

    /// The private state for a create that got no reply.
    pub fn unanswered(self, ownership_record: OwnershipRecord) -> TypedPrivate {
        let configured = configured::in_config(self.table.fields(), self.config);
        TypedPrivate { ownership_record, configured, ..self.private }
    }
}

/// The write-only fields, each with the name of its revision.
fn write_only(fields: &[Field]) -> impl Iterator<Item = (&Field, &'static str)> {
    fields.iter().filter_map(|field| match field.destination {
        Destination::WriteOnly { revision } => Some((field, revision)),
        _ => None,
    })
}

/// The keys that hashicorp/kubernetes' write-only attributes sent, which it did not note: those of its making that
/// state lacks.
pub fn inherited_write_only(table: &Table, state: &Value, live: &Json) -> BTreeMap<String, Vec<String>> {
    let hidden = || {
        let (stored, owners) = (table.to_api(state), Owners::of(live));
        let mut keys = Vec::new();
        for &member in secret::members(live) {
            let is_ours = |key: &str| owners.listed(member).listed(key).managers().any(|name| name == TYPED_MANAGER);
            let all = live[member].as_object().into_iter().flat_map(|entries| entries.keys());
            keys.extend(all.filter(|key| stored[member][key].is_null() && is_ours(key)).cloned());
        }
        keys
    };
    let in_use =
        write_only(table.fields()).filter(|(_, revision)| state.get(revision).as_int().is_some_and(|it| it > 0));
    in_use.map(|(field, _)| (field.name.to_owned(), hidden())).collect()
}

/// `value`, unknown wherever `mask` is unknown or has nothing.
fn forget(value: &Value, mask: &Value) -> Value {
    match (value, mask) {
        (_, Value::Unknown) => Value::Unknown,
        _ if is_empty(mask) && !is_empty(value) && value.as_map().is_none() => Value::Unknown,
        (Value::Map(members), Value::Map(_)) => {
            Value::Map(members.iter().map(|(name, member)| (name.clone(), forget(member, mask.get(name)))).collect())
        }
        // A list of scalars is one value, which `ignore_changes` may have made longer than the configured one.
        (Value::List(items), Value::List(_)) if items.iter().all(|item| item.as_map().is_some()) => {
            Value::List(items.iter().enumerate().map(|(index, item)| forget(item, mask.at(index))).collect())
        }
        _ => value.clone(),
    }
}
