//! What `helm_release` and `kubectl_manifest` share. Each keeps the state of another provider, and has one of our own
//! resources do the work.

use tfplugin::schema::{Attribute, Block, Presence};
use tfplugin::{Call, Diagnostic, Path, Type, Value};

use crate::live::ArgumentNames;

/// What the two have in common.
pub const NAMES: ArgumentNames = ArgumentNames { are_in_provider_block: true, ..ArgumentNames::OWN };

/// The arguments that have a default, and that default.
pub type Defaults = Vec<(&'static str, Value)>;

pub fn text(name: &'static str) -> Attribute {
    Attribute::optional(name, Type::String)
}

pub fn flag(name: &'static str) -> Attribute {
    Attribute::optional(name, Type::Bool)
}

pub fn texts(name: &'static str) -> Attribute {
    Attribute::optional(name, Type::list(Type::String))
}

/// Only a computed attribute may be planned with a value that the configuration lacks.
pub fn with_defaults(defaults: &Defaults) -> impl Iterator<Item = Attribute> {
    let attribute = |(name, default): &(&'static str, Value)| match default {
        Value::Bool(_) => Attribute::optional_computed(name, Type::Bool),
        Value::Number(_) => Attribute::optional_computed(name, Type::Number),
        _ => Attribute::optional_computed(name, Type::String),
    };
    defaults.iter().map(attribute)
}

/// The other providers store null, an empty string, an empty list or `false` for an argument that is left out, depending
/// on its history.
fn normalized(value: &Value, ty: &Type) -> Value {
    match (value, ty) {
        (Value::Bool(false), _) => Value::Null,
        (Value::String(text), _) if text.is_empty() => Value::Null,
        (Value::List(items), _) if items.is_empty() => Value::Null,
        (Value::List(items), Type::List(item)) => Value::List(items.iter().map(|it| normalized(it, item)).collect()),
        (Value::List(items), Type::Set(item)) => {
            let mut items: Vec<Value> = items.iter().map(|it| normalized(it, item)).collect();
            items.sort_by_cached_key(|item| format!("{item:?}"));
            Value::List(items)
        }
        (_, Type::Object(members)) if value.as_map().is_some() => {
            Value::Map(members.iter().map(|(name, ty)| (name.clone(), normalized(value.get(name), ty))).collect())
        }
        _ => value.clone(),
    }
}

/// `config` with its defaults. An argument that means what it does in `prior` keeps its spelling there.
pub fn arguments(block: &Block, defaults: &Defaults, config: &Value, prior: &Value) -> Value {
    let attributes = block.attributes.iter().filter(|it| it.presence != Presence::Computed);
    let attributes = attributes.map(|attribute| (attribute.name, attribute.ty.clone()));
    let argument = |(name, ty): (&'static str, Type)| {
        let default = defaults.iter().find(|(own, _)| *own == name).map(|(_, default)| default);
        let or_default = |value: &Value| default.filter(|_| value.is_null()).unwrap_or(value).clone();
        let [old, new] = [prior, config].map(|value| or_default(value.get(name)));
        let is_same = !prior.is_null() && normalized(&old, &ty) == normalized(&new, &ty);
        (name, if is_same { prior.get(name).clone() } else { new })
    };
    Value::object(attributes.chain(block.blocks.iter().map(|it| (it.name, it.value_type()))).map(argument))
}

/// A state may lack an argument that its provider did not have yet.
pub fn fill_defaults(defaults: &Defaults, value: &mut Value) {
    for (name, default) in defaults {
        if value.get(name).is_null() {
            value.set(name, default.clone());
        }
    }
}

/// A list of objects, with a default for one of their members.
pub fn with_default_in_each(list: &Value, name: &str, default: &str) -> Value {
    let Value::List(mut items) = list.clone() else { return list.clone() };
    items.iter_mut().filter(|item| item.get(name).is_null()).for_each(|item| item.set(name, default));
    Value::List(items)
}

/// Has the call's messages name arguments as this resource has them. They point at no attribute, since ours have other
/// names, and the CLI would print an expression that may hold a secret.
pub fn name_arguments(call: &Call, names: ArgumentNames) {
    names.give(call);
    call.filter(|diagnostic| Diagnostic { path: Path::default(), ..diagnostic });
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tfplugin::schema::{NestedBlock, Nesting};

    use super::*;

    #[test]
    fn only_a_change_of_meaning_is_planned() {
        let defaults = vec![("wait", true.into())];
        let set = NestedBlock { nesting: Nesting::Set, ..NestedBlock::list("set", Block::new([text("a"), text("b")])) };
        let block =
            Block::new([text("url"), flag("devel"), texts("values")].into_iter().chain(with_defaults(&defaults)));
        let block = block.with(set);
        let prior =
            json!({"url": "", "devel": false, "values": [], "wait": null, "set": [{"a": "1", "b": ""}, {"a": "2"}]});
        let planned = |config: &serde_json::Value| {
            arguments(&block, &defaults, &Value::from_json(config), &Value::from_json(&prior)).to_json().unwrap()
        };
        assert_eq!(planned(&json!({"set": [{"a": "2"}, {"a": "1"}]})), prior);
        let changed = json!({"url": "x", "devel": true, "values": [""], "wait": false, "set": [{"a": "2"}]});
        assert_eq!(planned(&changed), changed);
    }
}
