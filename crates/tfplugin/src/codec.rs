//! Carries the values of one schema across the wire. Keeps only what that takes, so that the schema can be dropped.

use bytes::Bytes;

use crate::mismatch::Mismatch;
use crate::proto::DynamicValue;
use crate::schema::{Attribute, Block, IdentitySchema, NestedBlock, Nesting, Schema};
use crate::{Call, Result, Type, Value, json, msgpack};

pub(crate) struct Codec {
    pub version: i64,
    ty: Type,
    rules: Rules,
}

impl From<Schema> for Codec {
    fn from(Schema { version, block }: Schema) -> Codec {
        Codec { version, ty: block.value_type(), rules: Rules::of(&block.attributes, &block.blocks) }
    }
}

impl From<IdentitySchema> for Codec {
    fn from(schema: IdentitySchema) -> Codec {
        let members = schema.required.iter().chain(schema.optional).map(|name| Attribute::optional(name, Type::String));
        Schema { version: schema.version, block: Block::new(members) }.into()
    }
}

impl Codec {
    pub fn decode(&self, wire: &Option<DynamicValue>) -> Result<Value> {
        let value = wire.as_ref().map_or(Ok(Value::Null), |wire| decode(wire, &self.ty));
        value.map_err(|mismatch| mismatch.diagnostic("The provider cannot read a value that it was sent"))
    }

    /// As [`Codec::decode`], and frees the bytes.
    pub fn take(&self, wire: Option<DynamicValue>) -> Result<Value> {
        self.decode(&wire)
    }

    pub fn decode_stored(&self, stored: &serde_json::Value) -> Result<Value> {
        Value::from_state_json(stored, &self.ty)
    }

    /// Reports a part that does not fit the schema, and still returns the rest.
    pub fn encode(&self, call: &Call, mut value: Value) -> DynamicValue {
        self.rules.apply(&mut value);
        let (wire, mismatch) = encode(&value, &self.ty);
        if let Some(mismatch) = mismatch {
            call.report(mismatch.diagnostic("A bug in the provider made a value that does not fit its schema"));
        }
        wire
    }
}

pub(crate) fn decode(wire: &DynamicValue, ty: &Type) -> Result<Value, Mismatch> {
    match (wire.msgpack.is_empty(), wire.json.is_empty()) {
        (false, _) => msgpack::decode(&wire.msgpack, ty),
        (true, false) => json::decode(&json::parse(&wire.json)?, ty, 0),
        (true, true) => Ok(Value::Null),
    }
}

pub(crate) fn encode(value: &Value, ty: &Type) -> (DynamicValue, Option<Mismatch>) {
    let (bytes, mismatch) = msgpack::encode(value, ty);
    (DynamicValue { msgpack: bytes.into(), json: Bytes::new() }, mismatch)
}

pub(crate) fn null() -> DynamicValue {
    DynamicValue { msgpack: Bytes::from_static(msgpack::NULL), json: Bytes::new() }
}

pub(crate) fn is_null(wire: &Option<DynamicValue>) -> bool {
    wire.as_ref().is_none_or(|wire| match wire.msgpack.is_empty() {
        true => matches!(wire.json.trim_ascii(), b"" | b"null"),
        false => wire.msgpack == msgpack::NULL,
    })
}

/// What the CLI demands of an object's members beyond their types.
struct Rules(Vec<(&'static str, Rule)>);

enum Rule {
    AlwaysNull,
    /// A list or set of blocks, which is never null.
    Blocks(Rules),
    Within(Rules),
}

impl Rules {
    fn of(attributes: &[Attribute], blocks: &[NestedBlock]) -> Rules {
        let attributes = attributes.iter().filter_map(|attribute| match &attribute.nested {
            _ if attribute.write_only => Some((attribute.name, Rule::AlwaysNull)),
            Some((_, members)) => Some((attribute.name, Rule::Within(Rules::of(members, &[])))),
            None => None,
        });
        let blocks = blocks.iter().map(|nested| {
            let rules = Rules::of(&nested.block.attributes, &nested.block.blocks);
            (nested.name, if nested.nesting == Nesting::Single { Rule::Within(rules) } else { Rule::Blocks(rules) })
        });
        Rules(attributes.chain(blocks).collect())
    }

    fn apply(&self, value: &mut Value) {
        match value {
            Value::Typed(typed) => self.apply(&mut typed.1),
            Value::List(items) => items.iter_mut().for_each(|item| self.apply(item)),
            Value::Map(members) => {
                for (name, rule) in &self.0 {
                    match (rule, members.get_mut(*name).filter(|member| !member.is_null())) {
                        (Rule::AlwaysNull, Some(member)) => *member = Value::Null,
                        (Rule::Blocks(rules) | Rule::Within(rules), Some(member)) => rules.apply(member),
                        (Rule::Blocks(_), None) => _ = members.insert((*name).to_owned(), Value::List(Vec::new())),
                        (Rule::AlwaysNull | Rule::Within(_), None) => {}
                    }
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::schema::Presence;

    #[test]
    fn absent_blocks_are_empty_and_write_only_attributes_null_at_any_depth() {
        let password = || Attribute::optional("password", Type::String).write_only();
        let inner = Block::new([password()]).with(NestedBlock::list("leaf", Block::default()));
        let block =
            Block::new([password(), Attribute::nested("login", Nesting::List, vec![password()], Presence::Optional)])
                .with(NestedBlock::list("list", inner.clone()))
                .with(NestedBlock::single("single", inner));
        let codec = Codec::from(Schema::from(block));

        for (given, sent) in [
            (
                json!({"password": "x", "list": null}),
                json!({"password": null, "login": null, "list": [], "single": null}),
            ),
            (
                json!({"login": [{"password": "x"}], "list": [{"password": "x"}], "single": {"password": "x"}}),
                json!({
                    "password": null,
                    "login": [{"password": null}],
                    "list": [{"password": null, "leaf": []}],
                    "single": {"password": null, "leaf": []},
                }),
            ),
        ] {
            let wire = codec.encode(&Call::default(), Value::from_json(&given));
            assert_eq!(codec.decode(&Some(wire)), Ok(Value::from_json(&sent)));
        }
    }
}
