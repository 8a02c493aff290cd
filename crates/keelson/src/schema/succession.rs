//! Which item of the prior state each configured item is. An item keeps what others chose for it, wherever it moves,
//! and a new one inherits nothing.

use tfplugin::Value;
use tfplugin::schema::Nesting;

use super::convert::{Form, members};
use super::meaning::items;
use super::pairing::Key;
use crate::catalog::{Block, Field, Source};
use crate::object::pairing::{Pairs, by_key, pair_leftovers, unpaired};

pub struct Succession {
    pub pairs: Pairs,
    /// The pairs that will hold whatever the unknown values turn out to be, if any may not.
    pub certain: Option<Pairs>,
}

impl Succession {
    /// In a `frozen` list, a new item takes a replacement, so only its position matters.
    pub fn of(field: &Field, block: &Block, wanted: &[Value], had: &[Value], frozen: bool) -> Succession {
        let has_key = |item: &Value| block.nesting != Nesting::Set && field.key(item) != Key::None;
        let mut matching = Matching { wanted, had, pairs: vec![None; wanted.len()], certain: None };
        if let Some(member) = block.known_by {
            matching.by(&|item| match item.get(member) {
                Value::Unknown => Key::Unknown,
                name => Key::Known(name.as_str().unwrap_or_default().to_owned()),
            });
        }
        matching.by(&|item| field.key(item));
        if block.repeated && !frozen && had.iter().any(|item| !has_key(item) && has_heirlooms(&block.fields, item)) {
            matching.by(&|item| if has_key(item) { Key::None } else { own_settings(&block.fields, item) });
        }

        // An item with no key to tell it by is taken for an edit of the one that is left over.
        let Matching { mut pairs, certain, .. } = matching;
        if frozen {
            pair_leftovers(&mut pairs, had.len());
        } else {
            let leftovers = unpaired(&pairs, had.len()).into_iter().filter(|&index| !has_key(&had[index]));
            let open = pairs.iter_mut().zip(wanted).filter(|(pair, item)| pair.is_none() && !has_key(item));
            open.zip(leftovers).for_each(|((pair, _), index)| *pair = Some(index));
        }
        let is_by_position = (frozen || block.nesting == Nesting::Set) && wanted.len() <= 1 && had.len() <= 1;
        Succession { pairs, certain: certain.filter(|_| !is_by_position) }
    }
}

struct Matching<'a> {
    wanted: &'a [Value],
    had: &'a [Value],
    pairs: Pairs,
    certain: Option<Pairs>,
}

impl Matching<'_> {
    /// Pairs what is not paired yet.
    fn by(&mut self, key: &dyn Fn(&Value) -> Key) {
        let free = unpaired(&self.pairs, self.had.len());
        let theirs: Vec<_> = free.iter().map(|&index| key(&self.had[index]).known()).collect();
        let ours: Vec<Key> = self
            .wanted
            .iter()
            .zip(&self.pairs)
            .map(|(it, pair)| if pair.is_none() { key(it) } else { Key::None })
            .collect();
        let is_open = ours.contains(&Key::Unknown);
        let found = by_key(&ours.into_iter().map(Key::known).collect::<Vec<_>>(), &theirs);
        self.pairs.iter_mut().zip(found).for_each(|(pair, found)| *pair = pair.or(found.map(|index| free[index])));
        if is_open && self.certain.is_none() {
            self.certain = Some(self.pairs.clone());
        }
    }
}

fn is_left_to_others(field: &Field) -> bool {
    matches!(field.source, Source::Computed | Source::Shared)
}

/// Whether it has anything that a successor could inherit.
fn has_heirlooms(fields: &[Field], item: &Value) -> bool {
    fields.iter().any(|field| match is_left_to_others(field) {
        true => !field.is_unset(item.get(field.name)),
        false => items(item.get(field.name)).iter().any(|inner| has_heirlooms(field.fields(), inner)),
    })
}

/// All that only the configuration decides.
fn own_settings(fields: &[Field], item: &Value) -> Key {
    let own = || fields.iter().filter(|field| !is_left_to_others(field));
    match own().all(|field| item.get(field.name).is_wholly_known()) {
        true => Key::Known(members(own(), fields, item, Form::Canonical).to_string()),
        false => Key::Unknown,
    }
}
