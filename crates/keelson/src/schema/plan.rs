//! Plans a resource from its configuration and prior state. Pure: it never asks the cluster, so the plan that Terraform
//! makes again during apply agrees with the first.
//!
//! Wherever the configuration means what the prior state has, the plan repeats the prior state's spelling.

use std::borrow::Cow;

use tfplugin::{Path, Step, Value};

use super::configured::{Configured, DOUBTED, EMPTY, Record};
use super::generate::{is_chosen, jsonencode_respelling};
use super::meaning::{is_empty, items};
use super::succession::Succession;
use crate::catalog::{Block, Destination, Field, FieldChange, Pick, Seen, Shape, Source, Update};
use crate::object::pairing::{Pairs, unpaired};

#[derive(Debug)]
pub struct Planned {
    pub value: Value,
    /// The changes that force a replacement.
    pub replace: Vec<Path>,
    /// Values that a person seems to have chosen, and that stay because the configuration may never have held them.
    pub leftovers: Vec<Path>,
    /// The configuration has a setting that would stay if it were dropped, because no apply has recorded it.
    pub has_unrecorded: bool,
}

/// `prior` is null for a create.
pub fn plan(fields: &[Field], config: &Value, prior: &Value, configured: &Configured) -> Planned {
    let run = |draft: &Value| {
        let (trail, replace, leftovers) = Default::default();
        let mut planner = Planner { prior, draft, configured, trail, replace, leftovers, has_unrecorded: false };
        let value = planner.object(fields, config, Some(prior).filter(|prior| !prior.is_null()), false);
        planner.replace.dedup();
        planner.leftovers.dedup();
        Planned {
            value,
            replace: planner.replace,
            leftovers: planner.leftovers,
            has_unrecorded: planner.has_unrecorded,
        }
    };
    // Rules that look at other fields need a draft of the whole plan.
    let draft = run(prior);
    if prior.is_null() || draft.value == *prior { draft } else { run(&draft.value) }
}

struct Planner<'a> {
    prior: &'a Value,
    draft: &'a Value,
    configured: &'a Configured,
    /// The blocks that lead to the field at hand.
    trail: Vec<Crumb<'a>>,
    replace: Vec<Path>,
    leftovers: Vec<Path>,
    has_unrecorded: bool,
}

struct Crumb<'a> {
    field: &'a Field,
    index: usize,
    /// What the item of the prior state adds to its list's address.
    address: Option<String>,
}

impl<'a> Planner<'a> {
    fn object(&mut self, fields: &'a [Field], config: &Value, prior: Option<&'a Value>, frozen: bool) -> Value {
        Value::object(fields.iter().map(|field| {
            let is_copied_anew =
                field.filled_from.and(field.recomputed_if).is_some_and(|rule| rule(&self.edit(config, config)));
            let wanted = &*with_copied_entries(field, config.get(field.name), prior.filter(|_| !is_copied_anew));
            let had = prior.map(|prior| prior.get(field.name));
            let frozen = match field.update {
                Update::Inherited => frozen && field.destination == Destination::Object,
                Update::Replace => true,
                Update::InPlace | Update::ReplaceIf(_) => false,
            };
            let left_to_others = matches!(field.source, Source::Computed | Source::Shared | Source::ReadOnly);
            if let Some(prior) = prior.filter(|_| self.configured.record == Record::Inferred) {
                self.has_unrecorded |= self.would_stay_if_dropped(field, wanted, prior);
            }
            let stays = match had.filter(|_| field.implied_if.is_some() && field.is_unset(wanted)) {
                Some(had) => self.is_implied(field, had, config),
                None => Some(false),
            };
            let planned = match (had, prior) {
                _ if matches!(field.destination, Destination::WriteOnly { .. }) => Value::Null,
                // hashicorp/kubernetes stores a zero for a field that did not apply, and that must not come into force.
                (Some(had), Some(prior))
                    if wanted.is_null()
                        && field.is_bare_zero(had)
                        && [prior, config].map(|block| field.applies(fields, block)) == [Some(false), Some(true)] =>
                {
                    Value::Null
                }
                (Some(had), _) if stays == Some(true) => had.clone(),
                _ if stays.is_none() => self.setting(field, &Value::Unknown, had, frozen),
                (Some(had), Some(prior))
                    if self.is_implied(field, wanted, prior) == Some(true) && field.is_unset(had) =>
                {
                    self.setting(field, wanted, Some(had), false)
                }
                _ if !left_to_others || !field.is_silent(wanted) => self.setting(field, wanted, had, frozen),
                (Some(_), Some(prior)) => match (field.applies(fields, prior), field.applies(fields, config)) {
                    (Some(true), Some(false)) => field.as_block().map_or(Value::Null, |block| block.pack(Vec::new())),
                    (before, after) if before != after => Value::Unknown,
                    _ => self.unconfigured(field, config, prior, frozen),
                },
                _ if field.source == Source::Shared => wanted.clone(),
                _ => Value::Unknown,
            };
            (field.name, planned)
        }))
    }

    /// `prior` is the block that holds the field.
    fn would_stay_if_dropped(&self, field: &Field, wanted: &Value, prior: &Value) -> bool {
        let had = prior.get(field.name);
        if field.destination != Destination::Object
            || field.imports_silently
            || field.is_silent(wanted)
            || field.keeps(had)
        {
            return false;
        }
        let is_left_to_others = matches!(field.source, Source::Computed | Source::Shared);
        // A controller may write a list too, as it does the rules of an aggregated ClusterRole.
        let is_list = field.as_block().is_some_and(|block| block.repeated);
        let is_someones = is_list || matches!(field.pick, Some(Pick::Never)) || is_chosen(field, prior, self.prior);
        let is_doubtful = is_left_to_others && is_someones || field.is_bare_zero(had);
        is_doubtful && !self.was_configured(field)
            || field.internal_keys(wanted).any(|(key, _)| !self.has_address(&format!("{}[{key}]", field.name)))
    }

    /// A field that others may set, and that the configuration leaves out.
    /// `config` and `prior` are the block that holds it.
    fn unconfigured(&mut self, field: &'a Field, config: &Value, prior: &'a Value, frozen: bool) -> Value {
        let (wanted, had) = (config.get(field.name), prior.get(field.name));
        if field.recomputed_if.is_some_and(|rule| rule(&self.edit(had, had))) {
            return Value::Unknown;
        }
        if field.keeps(had) || field.destination != Destination::Object || field.source == Source::ReadOnly {
            return had.clone();
        }
        let [before, after] =
            [(prior, self.prior), (config, self.draft)].map(|(block, resource)| Seen { value: had, block, resource });
        let chosen_again = || field.derivation(&after).filter(|_| field.sticky).unwrap_or(Value::Unknown);
        let is_fixed = frozen || self.rule_replaces(field, had, &Value::Unknown);
        if !is_fixed && field.is_as_derived(&before) && !field.is_as_derived(&after) {
            return chosen_again();
        }
        if is_empty(had) {
            return had.clone();
        }

        let record = self.configured.record;
        let was_configured = self.was_configured(field);
        let is_doubted = self.has_address(&format!("{}{DOUBTED}", field.name));
        let was_chosen = || is_chosen(field, prior, self.prior) && !field.is_as_derived(&after);
        let is_emptied = field.is_emptied(wanted)
            && record != Record::Unverified
            && (!field.assigned || is_doubted)
            && (!is_fixed || field.is_personal(had))
            && !self.has_address(&format!("{}{EMPTY}", field.name))
            && was_chosen();
        let is_in_the_way =
            field.is_personal(had) && field.personal.is_some_and(|it| (it.is_in_the_way)(&self.edit(had, had)));
        match field.source {
            Source::Shared if was_configured || is_emptied => self.setting(field, wanted, Some(had), frozen),
            _ if !is_fixed && (was_configured || is_emptied) => chosen_again(),
            _ if is_emptied || is_in_the_way || was_configured && record != Record::Unverified && was_chosen() => {
                self.replace.push(self.path(field));
                Value::Unknown
            }
            _ => {
                let may_be_dropped = was_configured
                    || field.is_personal(had)
                    || record == Record::Inferred && (!field.assigned || field.filled_from.is_some())
                    || is_doubted;
                if may_be_dropped && was_chosen() {
                    self.leftovers.push(self.path(field));
                }
                had.clone()
            }
        }
    }

    /// A field whose value the configuration decides.
    fn setting(&mut self, field: &'a Field, wanted: &Value, had: Option<&'a Value>, frozen: bool) -> Value {
        let (planned, is_frozen_change) = match &field.shape {
            _ if wanted.is_unknown() => (Value::Unknown, frozen),
            Shape::Block(block) => self.blocks(field, block, wanted, had, frozen),
            _ => (self.attribute(field, wanted, had), frozen),
        };
        if had.is_some_and(|had| planned != *had && (is_frozen_change || self.rule_replaces(field, had, &planned))) {
            self.replace.push(self.path(field));
        }
        planned
    }

    fn attribute(&self, field: &Field, wanted: &Value, had: Option<&Value>) -> Value {
        let or_default = if wanted.is_null() { &field.default } else { wanted };
        match had {
            None => or_default.clone(),
            // A default is for creating, and a zero that hashicorp/kubernetes sent unasked stays where it is.
            Some(had)
                if wanted.is_null()
                    && (field.is_unset(had) || field.is_bare_zero(had) && !self.was_configured(field)) =>
            {
                had.clone()
            }
            // Generated configuration has imported JSON text in this spelling, which is no reason to restart pods.
            Some(had)
                if wanted != had
                    && jsonencode_respelling(had).as_ref() == Some(wanted)
                    && !self.was_configured(field) =>
            {
                had.clone()
            }
            Some(had) => field.respell(&self.with_imported_keys(field, or_default, had), had),
        }
    }

    /// An internal label or annotation that an import took stays, unless the configuration has held it.
    fn with_imported_keys<'v>(&self, field: &Field, wanted: &'v Value, had: &Value) -> Cow<'v, Value> {
        let mut wanted = Cow::Borrowed(wanted);
        for (key, entry) in field.internal_keys(had) {
            if wanted.get(key).is_null() && !self.has_address(&format!("{}[{key}]", field.name)) {
                let mut entries = wanted.as_map().cloned().unwrap_or_default();
                entries.insert(key.clone(), entry.clone());
                wanted = Cow::Owned(Value::Map(entries));
            }
        }
        wanted
    }

    /// Also says whether adding, removing or moving blocks forces a replacement.
    fn blocks(
        &mut self,
        field: &'a Field,
        block: &'a Block,
        wanted: &Value,
        had: Option<&'a Value>,
        frozen: bool,
    ) -> (Value, bool) {
        match had {
            Some(had) if field.is_unset(wanted) && field.is_unset(had) => return (had.clone(), false),
            _ if items(wanted).is_empty() && had.is_none() => return (wanted.clone(), false),
            _ => {}
        }
        let wanted = field.wanted_items(wanted);
        let had = had.map_or(&[][..], items);
        let Succession { pairs, certain } = Succession::of(field, block, &wanted, had, frozen);

        let addresses = field.item_addresses(had);
        let mut plan_item = |index: usize, partner: Option<usize>| {
            self.trail.push(Crumb { field, index, address: partner.map(|partner| addresses[partner].clone()) });
            let planned = self.object(&block.fields, &wanted[index], partner.map(|partner| &had[partner]), frozen);
            self.trail.pop();
            planned
        };
        let planned: Vec<Value> = (0..wanted.len())
            .map(|index| match &certain {
                // Which prior item this is will show only when the keys are known, so promise what holds for any.
                Some(certain) if certain[index].is_none() => {
                    let fresh = plan_item(index, None);
                    unpaired(certain, had.len())
                        .into_iter()
                        .fold(fresh, |all, partner| agree(all, plan_item(index, Some(partner))))
                }
                _ => plan_item(index, pairs[index]),
            })
            .collect();

        let replaces =
            if frozen { is_rearranged(&pairs, had.len()) } else { moves_immutable_value(block, &planned, had) };
        (block.pack(planned), replaces)
    }

    fn edit<'e>(&'e self, before: &'e Value, after: &'e Value) -> FieldChange<'e> {
        FieldChange { before, after, prior: self.prior, planned: self.draft }
    }

    /// See [`Field::implied_if`].
    fn is_implied(&self, field: &Field, value: &Value, block: &Value) -> Option<bool> {
        field.implied_if.map_or(Some(false), |rule| rule(&Seen { value, block, resource: self.draft }))
    }

    fn rule_replaces(&self, field: &Field, before: &Value, after: &Value) -> bool {
        matches!(field.update, Update::ReplaceIf(rule) if rule(&self.edit(before, after)))
    }

    fn was_configured(&self, field: &Field) -> bool {
        self.has_address(field.name)
    }

    /// Whether the configuration had this field of the block at hand at the last write.
    fn has_address(&self, member: &str) -> bool {
        let address = |crumb: &Crumb<'_>| Some(format!("{}{}", crumb.field.name, crumb.address.as_ref()?));
        !self.configured.addresses.is_empty()
            && self
                .trail
                .iter()
                .map(address)
                .collect::<Option<String>>()
                .is_some_and(|prefix| self.configured.addresses.contains(&(prefix + member)))
    }

    fn path(&self, field: &Field) -> Path {
        let steps = self.trail.iter().flat_map(|crumb| crumb.field.steps(crumb.index));
        Path(steps.chain([Step::Attribute(field.name.to_owned())]).collect())
    }
}

/// A configured map, with the entries that the server has copied into it from a sibling.
fn with_copied_entries<'v>(field: &Field, wanted: &'v Value, prior: Option<&Value>) -> Cow<'v, Value> {
    let mut wanted = Cow::Borrowed(wanted);
    if let (Some(sibling), Some(prior), Shape::Map(scalar)) = (field.filled_from, prior, &field.shape)
        && !wanted.is_unknown()
        && !is_empty(&wanted)
    {
        for (key, entry) in prior.get(field.name).as_map().into_iter().flatten() {
            if wanted.get(key).is_null() && scalar.same(entry, prior.get(sibling).get(key)) {
                wanted.to_mut().set(key, entry.clone());
            }
        }
    }
    wanted
}

fn is_rearranged(pairs: &Pairs, prior_count: usize) -> bool {
    !pairs.iter().copied().eq((0..prior_count).map(Some))
}

/// Whether a block that may come and go takes an immutable value with it.
fn moves_immutable_value(block: &Block, planned: &[Value], had: &[Value]) -> bool {
    fn holds_one(fields: &[Field], object: &Value) -> bool {
        fields.iter().any(|field| {
            let value = object.get(field.name);
            match field.update {
                Update::Replace => field.source != Source::Computed && !field.is_unset(value),
                _ => items(value).iter().any(|item| holds_one(field.fields(), item)),
            }
        })
    }
    !block.repeated
        && planned.len() != had.len()
        && planned.iter().chain(had).any(|item| holds_one(&block.fields, item))
}

/// What two plans have in common. The rest is unknown.
fn agree(a: Value, b: Value) -> Value {
    match (a, b) {
        (a, b) if a == b => a,
        (Value::Map(a), Value::Map(b)) if a.keys().eq(b.keys()) => {
            Value::Map(a.into_iter().zip(b.into_values()).map(|((name, a), b)| (name, agree(a, b))).collect())
        }
        (Value::List(a), Value::List(b)) if a.len() == b.len() => {
            Value::List(a.into_iter().zip(b).map(|(a, b)| agree(a, b)).collect())
        }
        _ => Value::Unknown,
    }
}
