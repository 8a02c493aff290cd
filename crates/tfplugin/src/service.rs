//! Answers the provider's RPCs: encoded request in, encoded replies out. Knows nothing of sockets or HTTP.

mod actions;
mod describe;
mod functions;
mod lists;
mod readers;
mod resources;
mod stored;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use bytes::Buf;
use prost::Message;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use self::resources::Managed;
use crate::codec::Codec;
use crate::schema::Schema;
use crate::{Action, Call, Diagnostic, Function, Lister, Provider, Reader, Result, Settings, panics, proto};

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

/// Everything of one sort that the provider offers, by name.
struct Registry<T> {
    sort: &'static str,
    by_name: BTreeMap<&'static str, T>,
}

impl<T> Registry<T> {
    fn new<U>(sort: &'static str, offered: BTreeMap<&'static str, U>, wrap: impl Fn(U) -> T) -> Registry<T> {
        Registry { sort, by_name: offered.into_iter().map(|(name, offer)| (name, wrap(offer))).collect() }
    }

    fn get(&self, name: &str) -> Result<&T> {
        self.by_name.get(name).ok_or_else(|| Diagnostic::error(format!("The provider has no {} {name:?}", self.sort)))
    }
}

/// An implementation with its codec, which is built on first use: a run touches few of a provider's types.
struct Served<T: ?Sized> {
    inner: Box<T>,
    schema: fn(&T) -> Schema,
    codec: OnceLock<Codec>,
}

impl<T: ?Sized> Served<T> {
    fn new(inner: Box<T>, schema: fn(&T) -> Schema) -> Served<T> {
        Served { inner, schema, codec: OnceLock::new() }
    }

    fn schema(&self) -> Schema {
        (self.schema)(&self.inner)
    }

    fn codec(&self) -> &Codec {
        self.codec.get_or_init(|| self.schema().into())
    }
}

fn parse<M: Message + Default>(request: impl Buf) -> Result<M, Refusal> {
    M::decode(request).map_err(|_| Refusal::MalformedRequest)
}

/// Runs the provider's code. If it fails or panics, reports that and gives `None`.
async fn attempt<T>(call: &Call, work: impl Future<Output = Result<T>>) -> Option<T> {
    panics::catch(work).await.map_err(|diagnostic| call.report(diagnostic)).ok()
}

/// Runs code whose only result is its diagnostics.
async fn check(call: &Call, work: impl FnOnce() -> Result<()>) -> proto::DiagnosticsResponse {
    attempt(call, async { work() }).await;
    proto::DiagnosticsResponse { diagnostics: diagnostics(call) }
}

fn diagnostics(call: &Call) -> Vec<proto::Diagnostic> {
    call.take_diagnostics().into_iter().map(Into::into).collect()
}
