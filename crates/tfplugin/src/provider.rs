//! The traits that a provider implements.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::schema::{Block, IdentitySchema, Schema, Signature};
use crate::{Diagnostic, Path, Severity, Value};

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// One request from the CLI: where its diagnostics gather, and whether the user has interrupted it.
#[derive(Clone, Default)]
pub struct Call {
    diagnostics: Arc<Mutex<Vec<Diagnostic>>>,
    filters: Arc<Mutex<Vec<Filter>>>,
    extensions: Arc<Mutex<Vec<Arc<dyn Any + Send + Sync>>>>,
    stop: CancellationToken,
    pub(crate) has_applied: Arc<AtomicBool>,
}

type Filter = Box<dyn Fn(Diagnostic) -> Diagnostic + Send>;

impl Call {
    pub fn new(stop: CancellationToken) -> Call {
        Call { stop, ..Call::default() }
    }

    /// For a step whose diagnostics the caller wants to see before it passes them on.
    pub fn part(&self) -> Call {
        Call { diagnostics: Arc::default(), ..self.clone() }
    }

    /// Adds a diagnostic, unless it is a repeat. An error reported here fails the call but keeps its result, which is
    /// how an object that was made stays in state.
    pub fn report(&self, diagnostic: impl Into<Diagnostic>) {
        let diagnostic = diagnostic.into();
        let mut diagnostics = self.diagnostics.lock().unwrap_or_else(PoisonError::into_inner);
        if !diagnostics.contains(&diagnostic) {
            diagnostics.push(diagnostic);
        }
    }

    pub fn has_errors(&self) -> bool {
        let diagnostics = self.diagnostics.lock().unwrap_or_else(PoisonError::into_inner);
        diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Has `filter` rewrite each diagnostic as it leaves, whenever it was reported, and the call's own error too.
    pub fn filter(&self, filter: impl Fn(Diagnostic) -> Diagnostic + Send + 'static) {
        self.filters.lock().unwrap_or_else(PoisonError::into_inner).push(Box::new(filter));
    }

    /// The call's one value of this type, which `make` gives on first use.
    pub fn extension<T: Any + Send + Sync>(&self, make: impl FnOnce() -> Arc<T>) -> Arc<T> {
        let mut extensions = self.extensions.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = extensions.iter().find_map(|extension| extension.clone().downcast().ok()) {
            return found;
        }
        let made = make();
        extensions.push(made.clone());
        made
    }

    pub fn take_diagnostics(&self) -> Vec<Diagnostic> {
        let reported = std::mem::take(&mut *self.diagnostics.lock().unwrap_or_else(PoisonError::into_inner));
        let filters = self.filters.lock().unwrap_or_else(PoisonError::into_inner);
        reported.into_iter().map(|reported| filters.iter().fold(reported, |it, filter| filter(it))).collect()
    }

    /// Whether this process has begun to apply a change. Before the first, a plan cannot tell that it is part of an apply.
    pub fn has_apply_begun(&self) -> bool {
        self.has_applied.load(Ordering::Relaxed)
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.is_cancelled()
    }

    /// Completes once the CLI has asked the provider to stop.
    pub async fn stopped(&self) {
        self.stop.cancelled().await;
    }
}

/// Everything that a provider offers, by type name.
pub struct Provider {
    pub settings: Box<dyn Settings>,
    pub resources: BTreeMap<&'static str, Box<dyn Resource>>,
    pub data_sources: BTreeMap<&'static str, Box<dyn Reader>>,
    pub ephemeral_resources: BTreeMap<&'static str, Box<dyn Reader>>,
    /// Each shares its name with a resource, whose schema and identity its results have.
    pub lists: BTreeMap<&'static str, Box<dyn Lister>>,
    pub actions: BTreeMap<&'static str, Box<dyn Action>>,
    pub functions: BTreeMap<&'static str, Box<dyn Function>>,
}

/// The provider block.
pub trait Settings: Send + Sync {
    fn schema(&self) -> Block;
    fn validate(&self, call: &Call, config: &Value);
    fn configure(&self, call: &Call, terraform_version: &str, config: &Value) -> Result<()>;
}

/// What Terraform stores of one resource instance.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instance {
    pub value: Value,
    pub private: Vec<u8>,
}

pub struct PlanRequest {
    /// Its value is null for a create, and for the second plan of a replacement.
    pub prior: Instance,
    pub config: Value,
}

#[derive(Debug, Default)]
pub struct Plan {
    pub planned: Instance,
    pub requires_replace: Vec<Path>,
}

pub struct Change {
    /// Null for a create.
    pub prior: Value,
    /// Its value is null for a delete.
    pub planned: Instance,
    /// Null for a delete.
    pub config: Value,
}

pub enum ImportTarget {
    Id(String),
    Identity(Value),
}

/// The stored state of another type, named in a `moved` block.
pub struct MoveSource {
    pub type_name: String,
    pub schema_version: i64,
    pub state: serde_json::Value,
    pub private: Vec<u8>,
}

#[async_trait]
pub trait Resource: Send + Sync {
    fn schema(&self) -> Schema;

    /// Lets a plan fill in blocks and defaults that the configuration lacks.
    fn legacy_type_system(&self) -> bool {
        false
    }

    fn identity_schema(&self) -> Option<IdentitySchema> {
        None
    }

    /// The identity of the object that a state describes.
    fn identity(&self, _state: &Value) -> Value {
        Value::Null
    }

    fn validate(&self, call: &Call, config: &Value);

    /// Rewrites stored JSON for the current schema. Members that the schema lacks are dropped afterwards.
    fn upgrade(&self, _version: i64, state: serde_json::Value) -> Result<serde_json::Value> {
        Ok(state)
    }

    /// Sees each stored state before it is refreshed or planned, even that of a tainted resource, of which a plan is told
    /// nothing. It may fill in what an earlier release did not store.
    fn recall(&self, _state: &mut Value) {}

    /// `None` removes the resource from state.
    async fn read(&self, call: &Call, current: Instance) -> Result<Option<Instance>>;

    async fn plan(&self, call: &Call, request: PlanRequest) -> Result<Plan>;

    /// Returns the private state that `delete` will get.
    async fn plan_destroy(&self, _call: &Call, prior: Instance) -> Result<Vec<u8>> {
        Ok(prior.private)
    }

    /// `Err` means that nothing was made.
    async fn create(&self, call: &Call, change: Change) -> Result<Instance>;

    /// `Err` keeps the prior state, with the planned private state.
    async fn update(&self, call: &Call, change: Change) -> Result<Instance>;

    /// `Err` keeps the prior state, with the planned private state.
    async fn delete(&self, call: &Call, change: Change) -> Result<()>;

    async fn import(&self, _call: &Call, _target: ImportTarget) -> Result<Instance> {
        Err(Diagnostic::error("This resource type cannot be imported"))
    }

    /// Called on a provider that may not be configured.
    fn move_from(&self, _call: &Call, source: MoveSource) -> Result<Instance> {
        Err(Diagnostic::error(format!("A {} cannot be moved to this resource type", source.type_name)))
    }

    /// The configuration that a person would write for a state. `None` leaves out only what cannot be configured.
    fn generate_config(&self, _state: &Value) -> Option<Value> {
        None
    }
}

/// A data source or an ephemeral resource.
#[async_trait]
pub trait Reader: Send + Sync {
    fn schema(&self) -> Schema;
    fn validate(&self, call: &Call, config: &Value);
    async fn read(&self, call: &Call, config: Value) -> Result<Value>;
}

pub struct Found {
    pub display_name: String,
    /// As an import would give it. The identity is derived from it.
    pub state: Value,
}

/// A list resource, for `terraform query`.
#[async_trait]
pub trait Lister: Send + Sync {
    fn schema(&self) -> Schema;
    fn validate(&self, call: &Call, config: &Value);
    /// Sends results until there are no more, or `results` closes because the CLI's limit is reached.
    async fn list(&self, call: &Call, config: Value, results: mpsc::Sender<Found>) -> Result<()>;
}

#[async_trait]
pub trait Action: Send + Sync {
    fn schema(&self) -> Schema;
    fn validate(&self, call: &Call, config: &Value);
    async fn invoke(&self, call: &Call, config: Value, progress: mpsc::UnboundedSender<String>) -> Result<()>;
}

pub struct FunctionError {
    pub text: String,
    pub argument: Option<usize>,
}

pub trait Function: Send + Sync {
    fn signature(&self) -> Signature;
    fn call(&self, arguments: &[Value]) -> Result<Value, FunctionError>;
}
