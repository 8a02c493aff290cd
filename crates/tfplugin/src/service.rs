//! Answers the provider's RPCs: encoded request in, encoded replies out. Knows nothing of sockets or HTTP.

mod actions;
mod describe;
mod functions;
mod lists;
mod readers;
mod registry;
mod resources;
mod run;
mod stored;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Buf;
use prost::Message;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use self::registry::{Managed, Registry, Served};
use self::run::check;
use crate::codec::Codec;
use crate::schema::Schema;
use crate::{Action, Call, Function, Lister, Provider, Reader, Result, Settings, proto};

/// Where a call's encoded replies go. All but the two streaming RPCs send exactly one.
pub(crate) type Replies = mpsc::Sender<Vec<u8>>;

#[derive(Debug, PartialEq)]
pub(crate) enum Refusal {
    UnknownMethod,
    MalformedRequest,
}

pub(crate) struct Service {
    settings: Box<dyn Settings>,
    resources: Registry<Managed>,
    data_sources: Registry<Served<dyn Reader>>,
    ephemeral_resources: Registry<Served<dyn Reader>>,
    lists: Registry<Served<dyn Lister>>,
    actions: Registry<Served<dyn Action>>,
    functions: Registry<Box<dyn Function>>,
    stop: CancellationToken,
    has_applied: Arc<AtomicBool>,
    /// The provider's configuration is not wholly known, and the CLI can put work off until it is.
    may_defer: AtomicBool,
}

impl Service {
    pub fn new(provider: Provider, stop: CancellationToken) -> Service {
        let reader = |reader| Served::new(reader, <dyn Reader>::schema);
        Service {
            settings: provider.settings,
            resources: Registry::new("resource type", provider.resources, Managed::new),
            data_sources: Registry::new("data source", provider.data_sources, reader),
            ephemeral_resources: Registry::new("ephemeral resource", provider.ephemeral_resources, reader),
            lists: Registry::new("list resource", provider.lists, |list| Served::new(list, <dyn Lister>::schema)),
            actions: Registry::new("action", provider.actions, |action| Served::new(action, <dyn Action>::schema)),
            functions: Registry::new("function", provider.functions, |function| function),
            stop,
            has_applied: Arc::default(),
            may_defer: AtomicBool::new(false),
        }
    }

    pub async fn answer(&self, method: &str, request: impl Buf, replies: &Replies) -> Result<(), Refusal> {
        let mut call = Call::new(self.stop.clone());
        self.has_applied.fetch_or(method == "ApplyResourceChange", Ordering::Relaxed);
        call.has_applied = self.has_applied.clone();
        let call = &call;
        let reply = match method {
            "GetMetadata" => self.metadata().encode_to_vec(),
            "GetProviderSchema" => self.schemas(call).await.encode_to_vec(),
            "GetResourceIdentitySchemas" => self.identity_schemas(call).await.encode_to_vec(),
            "GetFunctions" => self.signatures(call).await.encode_to_vec(),
            "ValidateProviderConfig" => self.validate_settings(call, parse(request)?).await.encode_to_vec(),
            "ConfigureProvider" => self.configure(call, parse(request)?).await.encode_to_vec(),
            "ValidateResourceConfig" => self.validate_resource(call, parse(request)?).await.encode_to_vec(),
            "UpgradeResourceState" => self.upgrade_state(call, parse(request)?).await.encode_to_vec(),
            "UpgradeResourceIdentity" => self.upgrade_identity(call, parse(request)?).await.encode_to_vec(),
            "MoveResourceState" => self.move_state(call, parse(request)?).await.encode_to_vec(),
            "GenerateResourceConfig" => self.generate_config(call, parse(request)?).await.encode_to_vec(),
            "ReadResource" => self.read(call, parse(request)?).await.encode_to_vec(),
            "PlanResourceChange" => self.plan(call, parse(request)?).await.encode_to_vec(),
            "ApplyResourceChange" => self.apply(call, parse(request)?).await.encode_to_vec(),
            "ImportResourceState" => self.import(call, parse(request)?).await.encode_to_vec(),
            "ValidateDataResourceConfig" => self.data_sources.validate(call, parse(request)?).await.encode_to_vec(),
            "ReadDataSource" => self.read_data_source(call, parse(request)?).await.encode_to_vec(),
            "ValidateEphemeralResourceConfig" => {
                self.ephemeral_resources.validate(call, parse(request)?).await.encode_to_vec()
            }
            "OpenEphemeralResource" => self.open_ephemeral(call, parse(request)?).await.encode_to_vec(),
            // A `Reader` holds nothing open.
            "RenewEphemeralResource" | "CloseEphemeralResource" => proto::Empty {}.encode_to_vec(),
            "ValidateListResourceConfig" => self.validate_list(call, parse(request)?).await.encode_to_vec(),
            "ListResource" => match self.list(call, parse(request)?, replies).await {
                Some(last) => last.encode_to_vec(),
                None => return Ok(()),
            },
            "ValidateActionConfig" | "PlanAction" => self.validate_action(call, parse(request)?).await.encode_to_vec(),
            "InvokeAction" => self.invoke(call, parse(request)?, replies).await.encode_to_vec(),
            "CallFunction" => self.call_function(parse(request)?).await.encode_to_vec(),
            "StopProvider" => {
                self.stop.cancel();
                proto::Empty {}.encode_to_vec()
            }
            _ => return Err(Refusal::UnknownMethod),
        };
        // This fails only if the CLI has hung up.
        _ = replies.send(reply).await;
        Ok(())
    }

    fn deferral(&self) -> Option<proto::Deferred> {
        const PROVIDER_CONFIG_UNKNOWN: i32 = 2;
        self.may_defer.load(Ordering::Relaxed).then_some(proto::Deferred { reason: PROVIDER_CONFIG_UNKNOWN })
    }

    fn settings_codec(&self) -> Codec {
        Schema::from(self.settings.schema()).into()
    }

    async fn validate_settings(
        &self,
        call: &Call,
        request: proto::ValidateProviderRequest,
    ) -> proto::ValidateProviderResponse {
        let checked = check(call, || {
            self.settings.validate(call, &self.settings_codec().decode(&request.config)?);
            Ok(())
        });
        proto::ValidateProviderResponse { diagnostics: checked.await.diagnostics }
    }

    async fn configure(&self, call: &Call, request: proto::ConfigureRequest) -> proto::DiagnosticsResponse {
        check(call, || {
            let config = self.settings_codec().decode(&request.config)?;
            let is_allowed = request.client_capabilities.is_some_and(|it| it.deferral_allowed);
            self.may_defer.store(is_allowed && !config.is_wholly_known(), Ordering::Relaxed);
            self.settings.configure(call, &request.terraform_version, &config)
        })
        .await
    }
}

fn parse<M: Message + Default>(request: impl Buf) -> Result<M, Refusal> {
    M::decode(request).map_err(|_| Refusal::MalformedRequest)
}
