//! Turns a stored state into something else without reading the object: the current version, another type, or
//! configuration.

use super::Service;
use super::registry::Encoded;
use super::run::{attempt, diagnostics};
use crate::codec::Codec;
use crate::schema::{Attribute, NestedBlock, Presence};
use crate::{Call, Diagnostic, MoveSource, Result, Value, json, proto};

impl Service {
    pub(super) async fn upgrade_state(&self, call: &Call, request: proto::UpgradeRequest) -> proto::ValueResponse {
        let upgraded = attempt(call, async {
            let resource = self.resources.get(&request.type_name)?;
            let codec = resource.codec();
            refuse_newer("state", &request, codec)?;
            let stored = parse(&{ request.stored })?;
            let mut state = codec.decode_stored(&resource.inner().upgrade(request.version, stored)?)?;
            resource.inner().recall(&mut state);
            Ok(codec.encode(call, state))
        });
        proto::ValueResponse { value: upgraded.await, diagnostics: diagnostics(call) }
    }

    pub(super) async fn upgrade_identity(
        &self,
        call: &Call,
        request: proto::UpgradeRequest,
    ) -> proto::UpgradeIdentityResponse {
        let upgraded = attempt(call, async {
            let Some(codec) = self.resources.get(&request.type_name)?.identity_codec() else { return Ok(None) };
            refuse_newer("identity", &request, codec)?;
            // The CLI asks even where the state was written before its type had an identity.
            let is_stored = request.stored.as_ref().is_some_and(|stored| !stored.json.is_empty());
            let identity = if is_stored { codec.decode_stored(&parse(&request.stored)?)? } else { Value::Null };
            Ok(Some(proto::IdentityData { data: Some(codec.encode(call, identity)) }))
        });
        proto::UpgradeIdentityResponse { identity: upgraded.await.flatten(), diagnostics: diagnostics(call) }
    }

    pub(super) async fn move_state(&self, call: &Call, request: proto::MoveRequest) -> proto::MoveResponse {
        let moved = attempt(call, async {
            let resource = self.resources.get(&request.target_type_name)?;
            let source = MoveSource {
                type_name: request.source_type_name,
                schema_version: request.source_schema_version,
                state: parse(&request.source_state)?,
                private: request.source_private,
            };
            Ok(resource.encode(call, resource.inner().move_from(call, source)?).await)
        });
        let Encoded { state, private, identity } = moved.await.unwrap_or_default();
        proto::MoveResponse { state, private, identity, diagnostics: diagnostics(call) }
    }

    pub(super) async fn generate_config(&self, call: &Call, request: proto::ValueRequest) -> proto::ValueResponse {
        let config = attempt(call, async {
            let resource = self.resources.get(&request.type_name)?;
            let mut state = resource.codec().decode(&request.value)?;
            let config = resource.inner().generate_config(&state).unwrap_or_else(|| {
                let block = resource.served.schema().block;
                drop_computed(&mut state, &block.attributes, &block.blocks);
                state.set("id", Value::Null);
                state
            });
            Ok(resource.codec().encode(call, config))
        });
        proto::ValueResponse { value: config.await, diagnostics: diagnostics(call) }
    }
}

fn refuse_newer(what: &str, request: &proto::UpgradeRequest, codec: &Codec) -> Result<()> {
    if request.version <= codec.version {
        return Ok(());
    }
    Err(Diagnostic::error(format!("The stored {what} was written by a newer provider")).detail(format!(
        "This {} has {what} version {}, and this provider reads versions up to {}. Upgrade the provider.",
        request.type_name, request.version, codec.version
    )))
}

fn parse(stored: &Option<proto::RawState>) -> Result<serde_json::Value> {
    let Some(stored) = stored.as_ref().filter(|stored| !stored.json.is_empty()) else {
        return Err(Diagnostic::error("The stored state is in the flat format of Terraform 0.11").detail(
            "This provider reads only the format of Terraform 0.12 and later. Run `terraform apply -refresh-only` once \
             with the provider that wrote the state, or remove the resource from state and import it.",
        ));
    };
    json::parse(&stored.json).map_err(|mismatch| mismatch.diagnostic("The stored state cannot be read"))
}

fn drop_computed(value: &mut Value, attributes: &[Attribute], blocks: &[NestedBlock]) {
    match value {
        Value::List(items) => items.iter_mut().for_each(|item| drop_computed(item, attributes, blocks)),
        Value::Map(members) => {
            for attribute in attributes {
                match (members.get_mut(attribute.name), &attribute.nested) {
                    (Some(member), _) if attribute.presence == Presence::Computed => *member = Value::Null,
                    (Some(member), Some((_, nested))) => drop_computed(member, nested, &[]),
                    _ => {}
                }
            }
            for nested in blocks {
                if let Some(member) = members.get_mut(nested.name) {
                    drop_computed(member, &nested.block.attributes, &nested.block.blocks);
                }
            }
        }
        _ => {}
    }
}
