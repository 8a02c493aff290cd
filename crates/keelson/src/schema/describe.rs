//! A table as the schema that the CLI sees.

use tfplugin::Type;
use tfplugin::schema::{Attribute, Block, NestedBlock, Presence};

use crate::catalog::{Destination, Field, Shape, Source};

pub fn block(fields: &[Field]) -> Block {
    let mut schema = Block::default();
    for field in fields {
        match field.as_block().filter(|inner| !inner.as_attribute && field.source != Source::ReadOnly) {
            Some(inner) => schema.blocks.push(NestedBlock {
                name: field.name,
                nesting: inner.nesting,
                min_items: inner.min_items,
                max_items: inner.max_items,
                block: block(&inner.fields).describe(field.description),
            }),
            None => schema.attributes.push(attribute(field)),
        }
    }
    schema
}

fn attribute(field: &Field) -> Attribute {
    let presence = match field.source {
        Source::Required => Presence::Required,
        Source::Optional | Source::Shared => Presence::Optional,
        Source::Computed => Presence::OptionalComputed,
        Source::ReadOnly => Presence::Computed,
    };
    let plain = match field.as_block().filter(|inner| inner.as_attribute) {
        Some(inner) => {
            Attribute::nested(field.name, inner.nesting, inner.fields.iter().map(attribute).collect(), presence)
        }
        None => Attribute::new(field.name, value_type(field), presence),
    };
    Attribute {
        sensitive: field.sensitive,
        write_only: matches!(field.destination, Destination::WriteOnly { .. }),
        deprecated: field.deprecated,
        description: field.description,
        ..plain
    }
}

pub fn value_type(field: &Field) -> Type {
    match &field.shape {
        Shape::One(scalar) => scalar.value_type(),
        Shape::List(scalar) => Type::list(scalar.value_type()),
        Shape::Set(scalar) => Type::set(scalar.value_type()),
        Shape::Map(scalar) => Type::map(scalar.value_type()),
        Shape::Block(block) => block.nesting.of(object_type(&block.fields)),
    }
}

pub fn object_type(fields: &[Field]) -> Type {
    Type::Object(fields.iter().map(|field| (field.name.to_owned(), value_type(field))).collect())
}
