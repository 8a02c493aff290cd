//! What a field's value means: whether it is set, and whether two values agree.

use tfplugin::Value;
use tfplugin::schema::Nesting;

use crate::catalog::{Block, Field, Scalar, Shape};

/// The blocks in a block field's value.
pub fn items(value: &Value) -> &[Value] {
    match value {
        Value::Map(_) => std::slice::from_ref(value),
        other => other.items(),
    }
}

/// Null, `""`, or a collection with nothing in it.
pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        Value::Map(entries) => entries.values().all(Value::is_null),
        _ => false,
    }
}

pub fn is_zero(value: &Value) -> bool {
    value.as_bool() == Some(false) || value.as_int() == Some(0)
}

impl Field {
    /// Whether the value means the same as leaving the field out of the object.
    pub fn is_unset(&self, value: &Value) -> bool {
        match &self.shape {
            Shape::Block(block) => {
                let is_blank = |item: &Value| block.fields.iter().all(|field| field.is_unset(item.get(field.name)));
                !value.is_unknown() && items(value).iter().all(|item| block.empty_is_absent && is_blank(item))
            }
            _ if is_empty(value) || self.is_blank(value) => true,
            _ if self.absent_is_distinct => false,
            Shape::One(scalar) if !self.default.is_null() => scalar.same(value, &self.default),
            _ => is_zero(value),
        }
    }

    pub fn is_blank(&self, value: &Value) -> bool {
        self.blank.is_some() && value.as_str() == self.blank
    }

    /// The value that is in force: the default, where that is what absence means.
    pub fn effective<'a>(&'a self, value: &'a Value) -> &'a Value {
        match (self.is_unset(value), self.absent_is_distinct) {
            (false, _) => value,
            (true, false) => &self.default,
            (true, true) => &Value::Null,
        }
    }

    /// Whether the server takes this field in an object with these values; `None` while that is unknown.
    pub fn applies(&self, siblings: &[Field], object: &Value) -> Option<bool> {
        let Some((name, wanted)) = self.only_when else { return Some(true) };
        let sibling = siblings.iter().find(|sibling| sibling.name == name)?;
        Some(sibling.effective(object.get(name)))
            .filter(|value| !value.is_unknown())
            .map(|value| value.as_str() == Some(wanted))
    }

    /// `new`, in the spelling of `old` wherever the two mean the same. For attributes.
    pub fn respell(&self, new: &Value, old: &Value) -> Value {
        let within = |scalar: &Scalar, a: &Value, b: &Value| {
            a.items().iter().all(|a| b.items().iter().any(|b| scalar.same(a, b)))
        };
        let same = match (&self.shape, self.is_unset(new), self.is_unset(old)) {
            (_, true, true) => true,
            (_, true, _) => false,
            _ if new.is_unknown() => false,
            (Shape::Map(scalar), ..) => {
                // A null entry is no entry. One stays only where a plan may have shown it as unknown.
                let entries = new.as_map().into_iter().flatten();
                let entries = entries
                    .filter(|(key, entry)| !entry.is_null() || old.as_map().is_some_and(|old| old.contains_key(*key)));
                let respelled = |key, entry| if scalar.same(entry, old.get(key)) { old.get(key) } else { entry };
                return Value::Map(entries.map(|(key, entry)| (key.clone(), respelled(key, entry).clone())).collect());
            }
            (_, _, true) | (Shape::Block(_), ..) => false,
            (Shape::One(scalar), ..) => scalar.same(new, old),
            (Shape::Set(scalar), ..) => within(scalar, new, old) && within(scalar, old, new),
            (Shape::List(scalar), ..) => {
                // A null element is sent as a zero one.
                let same = |(a, b): (&Value, &Value)| scalar.same(a, b) || is_empty(a) && is_empty(b);
                new.items().len() == old.items().len() && new.items().iter().zip(old.items()).all(same)
            }
        };
        if same { old } else { new }.clone()
    }
}

impl Block {
    /// The field's value for these blocks.
    pub fn pack(&self, mut items: Vec<Value>) -> Value {
        match self.nesting {
            Nesting::Single => items.pop().unwrap_or_default(),
            _ if self.as_attribute && items.is_empty() => Value::Null,
            _ => Value::List(items),
        }
    }
}
