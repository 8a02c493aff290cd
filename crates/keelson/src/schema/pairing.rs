//! Which item of a list of blocks is which.

use tfplugin::Value;
use tfplugin::schema::Nesting;

use super::convert::{Form, members};
use crate::catalog::Field;
use crate::object::pairing::{self, Pairs};

impl Field {
    /// What tells this item from the others in its list, as [`pairing::key`] would give it.
    pub fn key(&self, item: &Value) -> Key {
        let Some(block) = self.as_block().filter(|block| block.repeated) else { return Key::None };
        let whole = block.nesting == Nesting::Set;
        let merge_key = pairing::merge_key(&self.json);
        let fields = || block.fields.iter().filter(|field| whole || merge_key.contains(&field.json.as_str()));
        if !fields().all(|field| item.get(field.name).is_wholly_known()) {
            return Key::Unknown;
        }
        let json = members(fields(), &block.fields, item, Form::Canonical);
        let key = if whole { Some(json.to_string()) } else { pairing::key(&self.json, &json) };
        key.map_or(Key::None, Key::Known)
    }

    /// Pairs items by key alone.
    pub fn pair_by_key(&self, ours: &[Value], theirs: &[Value]) -> Pairs {
        let keys = |items: &[Value]| items.iter().map(|item| self.key(item).known()).collect::<Vec<_>>();
        pairing::by_key(&keys(ours), &keys(theirs))
    }

    /// Pairs items by key, and the rest by position.
    pub fn pair(&self, ours: &[Value], theirs: &[Value]) -> Pairs {
        let mut pairs = if ours.len() == 1 && theirs.len() == 1 { vec![None] } else { self.pair_by_key(ours, theirs) };
        pairing::pair_leftovers(&mut pairs, theirs.len());
        pairs
    }
}

#[derive(PartialEq)]
pub enum Key {
    None,
    Unknown,
    Known(String),
}

impl Key {
    pub fn known(self) -> Option<String> {
        match self {
            Key::Known(key) => Some(key),
            _ => None,
        }
    }
}
