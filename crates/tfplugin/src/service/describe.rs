//! Tells the CLI what the provider offers. Each schema is encoded and dropped before the next is built.

use prost::Message;

use super::Service;
use super::registry::Registry;
use super::run::{attempt, diagnostics};
use crate::schema::{Attribute, Block, IdentitySchema, NestedBlock, Nesting, Presence, Schema, Signature};
use crate::{Call, Type, proto};

const CAPABILITIES: proto::Capabilities = proto::Capabilities {
    plan_destroy: true,
    get_provider_schema_optional: true,
    move_resource_state: true,
    generate_resource_config: true,
};

impl Service {
    pub(super) fn metadata(&self) -> proto::MetadataResponse {
        proto::MetadataResponse {
            capabilities: Some(CAPABILITIES),
            data_sources: self.data_sources.names(),
            resources: self.resources.names(),
            functions: self.functions.names(),
            ephemeral_resources: self.ephemeral_resources.names(),
            list_resources: self.lists.names(),
            actions: self.actions.names(),
        }
    }

    pub(super) async fn schemas(&self, call: &Call) -> proto::SchemaResponse {
        let response = attempt(call, async {
            Ok(proto::SchemaResponse {
                provider: Some(schema(self.settings.schema().into())),
                resources: self.resources.entries(|resource| Some(schema(resource.served.schema()))),
                data_sources: self.data_sources.entries(|reader| Some(schema(reader.schema()))),
                ephemeral_resources: self.ephemeral_resources.entries(|reader| Some(schema(reader.schema()))),
                list_resources: self.lists.entries(|list| Some(schema(list.schema()))),
                actions: self
                    .actions
                    .entries(|action| Some(proto::ActionSchema { schema: Some(schema(action.schema())) })),
                functions: self.function_entries(),
                capabilities: Some(CAPABILITIES),
                diagnostics: Vec::new(),
            })
        });
        let response = response.await.unwrap_or_default();
        proto::SchemaResponse { diagnostics: diagnostics(call), ..response }
    }

    pub(super) async fn identity_schemas(&self, call: &Call) -> proto::EntriesResponse {
        let entries = async { Ok(self.resources.entries(|resource| resource.inner().identity_schema().map(identity))) };
        let entries = attempt(call, entries).await.unwrap_or_default();
        proto::EntriesResponse { entries, diagnostics: diagnostics(call) }
    }

    pub(super) async fn signatures(&self, call: &Call) -> proto::EntriesResponse {
        let entries = attempt(call, async { Ok(self.function_entries()) }).await.unwrap_or_default();
        proto::EntriesResponse { entries, diagnostics: diagnostics(call) }
    }

    fn function_entries(&self) -> Vec<proto::Entry> {
        self.functions.entries(|function| Some(signature(function.signature())))
    }
}

impl<T> Registry<T> {
    fn names(&self) -> Vec<proto::Name> {
        self.by_name.keys().map(|name| proto::Name { name: (*name).to_owned() }).collect()
    }

    fn entries<M: Message>(&self, describe: impl Fn(&T) -> Option<M>) -> Vec<proto::Entry> {
        let entries = self.by_name.iter().filter_map(|(name, offer)| {
            Some(proto::Entry { key: (*name).to_owned(), value: describe(offer)?.encode_to_vec() })
        });
        entries.collect()
    }
}

fn schema(schema: Schema) -> proto::Schema {
    proto::Schema { version: schema.version, block: Some(block(&schema.block)) }
}

fn block(block: &Block) -> proto::Block {
    proto::Block {
        attributes: block.attributes.iter().map(attribute).collect(),
        block_types: block.blocks.iter().map(nested_block).collect(),
        description: block.description.to_owned(),
        deprecated: block.deprecated,
    }
}

fn nested_block(nested: &NestedBlock) -> proto::NestedBlock {
    proto::NestedBlock {
        type_name: nested.name.to_owned(),
        block: block(&nested.block).encode_to_vec(),
        nesting: nesting(nested.nesting),
        min_items: nested.min_items as i64,
        max_items: nested.max_items as i64,
    }
}

fn attribute(declared: &Attribute) -> proto::Attribute {
    let nested_type = declared.nested.as_ref().map(|(mode, members)| proto::NestedType {
        attributes: members.iter().map(attribute).collect(),
        nesting: nesting(*mode),
    });
    proto::Attribute {
        name: declared.name.to_owned(),
        ty: if nested_type.is_some() { Vec::new() } else { declared.ty.to_notation() },
        nested_type,
        description: declared.description.to_owned(),
        required: declared.presence == Presence::Required,
        optional: matches!(declared.presence, Presence::Optional | Presence::OptionalComputed),
        computed: matches!(declared.presence, Presence::Computed | Presence::OptionalComputed),
        sensitive: declared.sensitive,
        deprecated: declared.deprecated,
        write_only: declared.write_only,
    }
}

fn nesting(nesting: Nesting) -> i32 {
    match nesting {
        Nesting::Single => 1,
        Nesting::List => 2,
        Nesting::Set => 3,
    }
}

fn identity(schema: IdentitySchema) -> proto::IdentitySchema {
    let attributes = schema.required.iter().chain(schema.optional).map(|name| proto::IdentityAttribute {
        name: (*name).to_owned(),
        ty: Type::String.to_notation(),
        required_for_import: schema.required.contains(name),
        optional_for_import: schema.optional.contains(name),
    });
    proto::IdentitySchema { version: schema.version, attributes: attributes.collect() }
}

fn signature(signature: Signature) -> proto::Function {
    let parameter = |(name, ty): (&str, Type)| proto::Parameter { name: name.to_owned(), ty: ty.to_notation() };
    proto::Function {
        parameters: signature.parameters.into_iter().map(parameter).collect(),
        returns: Some(proto::Return { ty: signature.returns.to_notation() }),
        summary: signature.summary.to_owned(),
        description: signature.description.to_owned(),
    }
}
