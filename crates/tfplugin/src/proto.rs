//! The messages of protocol 6, with only the fields that we use. Messages that are alike on the wire share a struct.

use bytes::Bytes;
use prost::{Message, Oneof};

#[derive(Clone, Message)]
pub struct Empty {}

#[derive(Clone, Message)]
pub struct DynamicValue {
    #[prost(bytes = "bytes", tag = 1)]
    pub msgpack: Bytes,
    #[prost(bytes = "bytes", tag = 2)]
    pub json: Bytes,
}

#[derive(Clone, Message)]
pub struct IdentityData {
    #[prost(message, tag = 1)]
    pub data: Option<DynamicValue>,
}

#[derive(Clone, Message)]
pub struct RawState {
    #[prost(bytes = "bytes", tag = 1)]
    pub json: Bytes,
}

#[derive(Clone, Message)]
pub struct Diagnostic {
    #[prost(int32, tag = 1)]
    pub severity: i32,
    #[prost(string, tag = 2)]
    pub summary: String,
    #[prost(string, tag = 3)]
    pub detail: String,
    #[prost(message, tag = 4)]
    pub attribute: Option<AttributePath>,
}

#[derive(Clone, Message)]
pub struct AttributePath {
    #[prost(message, repeated, tag = 1)]
    pub steps: Vec<Step>,
}

#[derive(Clone, Message)]
pub struct Step {
    #[prost(oneof = "Selector", tags = "1, 2, 3")]
    pub selector: Option<Selector>,
}

#[derive(Clone, Oneof)]
pub enum Selector {
    #[prost(string, tag = 1)]
    Attribute(String),
    #[prost(string, tag = 2)]
    Key(String),
    #[prost(int64, tag = 3)]
    Index(i64),
}

#[derive(Clone, Message)]
pub struct Schema {
    #[prost(int64, tag = 1)]
    pub version: i64,
    #[prost(message, tag = 2)]
    pub block: Option<Block>,
}

#[derive(Clone, Message)]
pub struct Block {
    #[prost(message, repeated, tag = 2)]
    pub attributes: Vec<Attribute>,
    #[prost(message, repeated, tag = 3)]
    pub block_types: Vec<NestedBlock>,
    #[prost(string, tag = 4)]
    pub description: String,
    #[prost(bool, tag = 6)]
    pub deprecated: bool,
}

#[derive(Clone, Message)]
pub struct Attribute {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(bytes = "vec", tag = 2)]
    pub ty: Vec<u8>,
    #[prost(string, tag = 3)]
    pub description: String,
    #[prost(bool, tag = 4)]
    pub required: bool,
    #[prost(bool, tag = 5)]
    pub optional: bool,
    #[prost(bool, tag = 6)]
    pub computed: bool,
    #[prost(bool, tag = 7)]
    pub sensitive: bool,
    #[prost(bool, tag = 9)]
    pub deprecated: bool,
    #[prost(message, tag = 10)]
    pub nested_type: Option<NestedType>,
    #[prost(bool, tag = 11)]
    pub write_only: bool,
}

#[derive(Clone, Message)]
pub struct NestedType {
    #[prost(message, repeated, tag = 1)]
    pub attributes: Vec<Attribute>,
    #[prost(int32, tag = 3)]
    pub nesting: i32,
}

#[derive(Clone, Message)]
pub struct NestedBlock {
    #[prost(string, tag = 1)]
    pub type_name: String,
    /// An encoded [`Block`]. As a message, its length would be worked out again at each level above it.
    #[prost(bytes = "vec", tag = 2)]
    pub block: Vec<u8>,
    #[prost(int32, tag = 3)]
    pub nesting: i32,
    #[prost(int64, tag = 4)]
    pub min_items: i64,
    #[prost(int64, tag = 5)]
    pub max_items: i64,
}

#[derive(Clone, Message)]
pub struct ActionSchema {
    #[prost(message, tag = 1)]
    pub schema: Option<Schema>,
}

#[derive(Clone, Message)]
pub struct IdentitySchema {
    #[prost(int64, tag = 1)]
    pub version: i64,
    #[prost(message, repeated, tag = 2)]
    pub attributes: Vec<IdentityAttribute>,
}

#[derive(Clone, Message)]
pub struct IdentityAttribute {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(bytes = "vec", tag = 2)]
    pub ty: Vec<u8>,
    #[prost(bool, tag = 3)]
    pub required_for_import: bool,
    #[prost(bool, tag = 4)]
    pub optional_for_import: bool,
}

#[derive(Clone, Message)]
pub struct Function {
    #[prost(message, repeated, tag = 1)]
    pub parameters: Vec<Parameter>,
    #[prost(message, tag = 3)]
    pub returns: Option<Return>,
    #[prost(string, tag = 4)]
    pub summary: String,
    #[prost(string, tag = 5)]
    pub description: String,
}

#[derive(Clone, Message)]
pub struct Parameter {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(bytes = "vec", tag = 2)]
    pub ty: Vec<u8>,
}

#[derive(Clone, Message)]
pub struct Return {
    #[prost(bytes = "vec", tag = 1)]
    pub ty: Vec<u8>,
}

#[derive(Clone, Message)]
pub struct Capabilities {
    #[prost(bool, tag = 1)]
    pub plan_destroy: bool,
    #[prost(bool, tag = 2)]
    pub get_provider_schema_optional: bool,
    #[prost(bool, tag = 3)]
    pub move_resource_state: bool,
    #[prost(bool, tag = 4)]
    pub generate_resource_config: bool,
}

#[derive(Clone, Message)]
pub struct Name {
    #[prost(string, tag = 1)]
    pub name: String,
}

#[derive(Clone, Message)]
pub struct MetadataResponse {
    #[prost(message, tag = 1)]
    pub capabilities: Option<Capabilities>,
    #[prost(message, repeated, tag = 3)]
    pub data_sources: Vec<Name>,
    #[prost(message, repeated, tag = 4)]
    pub resources: Vec<Name>,
    #[prost(message, repeated, tag = 5)]
    pub functions: Vec<Name>,
    #[prost(message, repeated, tag = 6)]
    pub ephemeral_resources: Vec<Name>,
    #[prost(message, repeated, tag = 7)]
    pub list_resources: Vec<Name>,
    #[prost(message, repeated, tag = 9)]
    pub actions: Vec<Name>,
}

/// An entry of a protobuf map, whose value is an encoded message.
#[derive(Clone, Message)]
pub struct Entry {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(bytes = "vec", tag = 2)]
    pub value: Vec<u8>,
}

#[derive(Clone, Message)]
pub struct SchemaResponse {
    #[prost(message, tag = 1)]
    pub provider: Option<Schema>,
    #[prost(message, repeated, tag = 2)]
    pub resources: Vec<Entry>,
    #[prost(message, repeated, tag = 3)]
    pub data_sources: Vec<Entry>,
    #[prost(message, repeated, tag = 4)]
    pub diagnostics: Vec<Diagnostic>,
    #[prost(message, tag = 6)]
    pub capabilities: Option<Capabilities>,
    #[prost(message, repeated, tag = 7)]
    pub functions: Vec<Entry>,
    #[prost(message, repeated, tag = 8)]
    pub ephemeral_resources: Vec<Entry>,
    #[prost(message, repeated, tag = 9)]
    pub list_resources: Vec<Entry>,
    #[prost(message, repeated, tag = 11)]
    pub actions: Vec<Entry>,
}

/// Answers `GetResourceIdentitySchemas` and `GetFunctions`.
#[derive(Clone, Message)]
pub struct EntriesResponse {
    #[prost(message, repeated, tag = 1)]
    pub entries: Vec<Entry>,
    #[prost(message, repeated, tag = 2)]
    pub diagnostics: Vec<Diagnostic>,
}

/// A type name with a configuration, or with a state for `GenerateResourceConfig`.
#[derive(Clone, Message)]
pub struct ValueRequest {
    #[prost(string, tag = 1)]
    pub type_name: String,
    #[prost(message, tag = 2)]
    pub value: Option<DynamicValue>,
}

/// Answers `UpgradeResourceState` and `GenerateResourceConfig`.
#[derive(Clone, Message)]
pub struct ValueResponse {
    #[prost(message, tag = 1)]
    pub value: Option<DynamicValue>,
    #[prost(message, repeated, tag = 2)]
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Message)]
pub struct DiagnosticsResponse {
    #[prost(message, repeated, tag = 1)]
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Message)]
pub struct ValidateProviderRequest {
    #[prost(message, tag = 1)]
    pub config: Option<DynamicValue>,
}

#[derive(Clone, Message)]
pub struct ValidateProviderResponse {
    #[prost(message, repeated, tag = 2)]
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Message)]
pub struct ConfigureRequest {
    #[prost(string, tag = 1)]
    pub terraform_version: String,
    #[prost(message, tag = 2)]
    pub config: Option<DynamicValue>,
    #[prost(message, tag = 3)]
    pub client_capabilities: Option<ClientCapabilities>,
}

#[derive(Clone, Message)]
pub struct ClientCapabilities {
    #[prost(bool, tag = 1)]
    pub deferral_allowed: bool,
}

#[derive(Clone, Message)]
pub struct Deferred {
    #[prost(int32, tag = 1)]
    pub reason: i32,
}

#[derive(Clone, Message)]
pub struct ReadDataResponse {
    #[prost(message, tag = 1)]
    pub value: Option<DynamicValue>,
    #[prost(message, repeated, tag = 2)]
    pub diagnostics: Vec<Diagnostic>,
    #[prost(message, tag = 3)]
    pub deferred: Option<Deferred>,
}

/// Asks for a state or an identity.
#[derive(Clone, Message)]
pub struct UpgradeRequest {
    #[prost(string, tag = 1)]
    pub type_name: String,
    #[prost(int64, tag = 2)]
    pub version: i64,
    #[prost(message, tag = 3)]
    pub stored: Option<RawState>,
}

#[derive(Clone, Message)]
pub struct UpgradeIdentityResponse {
    #[prost(message, tag = 1)]
    pub identity: Option<IdentityData>,
    #[prost(message, repeated, tag = 2)]
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Message)]
pub struct ReadRequest {
    #[prost(string, tag = 1)]
    pub type_name: String,
    #[prost(message, tag = 2)]
    pub state: Option<DynamicValue>,
    #[prost(bytes = "vec", tag = 3)]
    pub private: Vec<u8>,
}

#[derive(Clone, Message)]
pub struct ReadResponse {
    #[prost(message, tag = 1)]
    pub state: Option<DynamicValue>,
    #[prost(message, repeated, tag = 2)]
    pub diagnostics: Vec<Diagnostic>,
    #[prost(bytes = "vec", tag = 3)]
    pub private: Vec<u8>,
    #[prost(message, tag = 5)]
    pub identity: Option<IdentityData>,
    #[prost(message, tag = 4)]
    pub deferred: Option<Deferred>,
}

/// Asks for a plan, in which `planned` is the CLI's proposal and `private` the prior one, or for an apply.
#[derive(Clone, Message)]
pub struct ChangeRequest {
    #[prost(string, tag = 1)]
    pub type_name: String,
    #[prost(message, tag = 2)]
    pub prior: Option<DynamicValue>,
    #[prost(message, tag = 3)]
    pub planned: Option<DynamicValue>,
    #[prost(message, tag = 4)]
    pub config: Option<DynamicValue>,
    #[prost(bytes = "vec", tag = 5)]
    pub private: Vec<u8>,
}

#[derive(Clone, Message)]
pub struct PlanResponse {
    #[prost(message, tag = 1)]
    pub planned: Option<DynamicValue>,
    #[prost(message, repeated, tag = 2)]
    pub requires_replace: Vec<AttributePath>,
    #[prost(bytes = "vec", tag = 3)]
    pub private: Vec<u8>,
    #[prost(message, repeated, tag = 4)]
    pub diagnostics: Vec<Diagnostic>,
    #[prost(bool, tag = 5)]
    pub legacy_type_system: bool,
    #[prost(message, tag = 7)]
    pub identity: Option<IdentityData>,
    #[prost(message, tag = 6)]
    pub deferred: Option<Deferred>,
}

#[derive(Clone, Message)]
pub struct ApplyResponse {
    #[prost(message, tag = 1)]
    pub state: Option<DynamicValue>,
    #[prost(bytes = "vec", tag = 2)]
    pub private: Vec<u8>,
    #[prost(message, repeated, tag = 3)]
    pub diagnostics: Vec<Diagnostic>,
    #[prost(bool, tag = 4)]
    pub legacy_type_system: bool,
    #[prost(message, tag = 5)]
    pub identity: Option<IdentityData>,
}

#[derive(Clone, Message)]
pub struct ImportRequest {
    #[prost(string, tag = 1)]
    pub type_name: String,
    #[prost(string, tag = 2)]
    pub id: String,
    #[prost(message, tag = 4)]
    pub identity: Option<IdentityData>,
}

#[derive(Clone, Message)]
pub struct ImportResponse {
    #[prost(message, repeated, tag = 1)]
    pub imported: Vec<Imported>,
    #[prost(message, repeated, tag = 2)]
    pub diagnostics: Vec<Diagnostic>,
    #[prost(message, tag = 3)]
    pub deferred: Option<Deferred>,
}

#[derive(Clone, Message)]
pub struct Imported {
    #[prost(string, tag = 1)]
    pub type_name: String,
    #[prost(message, tag = 2)]
    pub state: Option<DynamicValue>,
    #[prost(bytes = "vec", tag = 3)]
    pub private: Vec<u8>,
    #[prost(message, tag = 4)]
    pub identity: Option<IdentityData>,
}

#[derive(Clone, Message)]
pub struct MoveRequest {
    #[prost(string, tag = 2)]
    pub source_type_name: String,
    #[prost(int64, tag = 3)]
    pub source_schema_version: i64,
    #[prost(message, tag = 4)]
    pub source_state: Option<RawState>,
    #[prost(string, tag = 5)]
    pub target_type_name: String,
    #[prost(bytes = "vec", tag = 6)]
    pub source_private: Vec<u8>,
}

#[derive(Clone, Message)]
pub struct MoveResponse {
    #[prost(message, tag = 1)]
    pub state: Option<DynamicValue>,
    #[prost(message, repeated, tag = 2)]
    pub diagnostics: Vec<Diagnostic>,
    #[prost(bytes = "vec", tag = 3)]
    pub private: Vec<u8>,
    #[prost(message, tag = 4)]
    pub identity: Option<IdentityData>,
}

#[derive(Clone, Message)]
pub struct OpenEphemeralResponse {
    #[prost(message, repeated, tag = 1)]
    pub diagnostics: Vec<Diagnostic>,
    #[prost(message, tag = 3)]
    pub result: Option<DynamicValue>,
    #[prost(message, tag = 5)]
    pub deferred: Option<Deferred>,
}

#[derive(Clone, Message)]
pub struct CallFunctionRequest {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(message, repeated, tag = 2)]
    pub arguments: Vec<DynamicValue>,
}

#[derive(Clone, Message)]
pub struct CallFunctionResponse {
    #[prost(message, tag = 1)]
    pub result: Option<DynamicValue>,
    #[prost(message, tag = 2)]
    pub error: Option<FunctionError>,
}

#[derive(Clone, Message)]
pub struct FunctionError {
    #[prost(string, tag = 1)]
    pub text: String,
    #[prost(int64, optional, tag = 2)]
    pub argument: Option<i64>,
}

#[derive(Clone, Message)]
pub struct ListRequest {
    #[prost(string, tag = 1)]
    pub type_name: String,
    #[prost(message, tag = 2)]
    pub config: Option<DynamicValue>,
    #[prost(bool, tag = 3)]
    pub include_resource_object: bool,
    #[prost(int64, tag = 4)]
    pub limit: i64,
}

#[derive(Clone, Message)]
pub struct ListEvent {
    #[prost(message, tag = 1)]
    pub identity: Option<IdentityData>,
    #[prost(string, tag = 2)]
    pub display_name: String,
    #[prost(message, tag = 3)]
    pub resource_object: Option<DynamicValue>,
    #[prost(message, repeated, tag = 4)]
    pub diagnostics: Vec<Diagnostic>,
}

/// Has exactly one of its fields.
#[derive(Clone, Message)]
pub struct ActionEvent {
    #[prost(message, tag = 1)]
    pub progress: Option<Progress>,
    #[prost(message, tag = 2)]
    pub completed: Option<DiagnosticsResponse>,
}

#[derive(Clone, Message)]
pub struct Progress {
    #[prost(string, tag = 1)]
    pub message: String,
}

impl From<crate::Path> for AttributePath {
    fn from(path: crate::Path) -> AttributePath {
        let selectors = path.0.into_iter().map(|step| match step {
            crate::Step::Attribute(name) => Selector::Attribute(name),
            crate::Step::Key(key) => Selector::Key(key),
            crate::Step::Index(index) => Selector::Index(index as i64),
        });
        AttributePath { steps: selectors.map(|selector| Step { selector: Some(selector) }).collect() }
    }
}

impl From<crate::Diagnostic> for Diagnostic {
    fn from(crate::Diagnostic { severity, summary, detail, path }: crate::Diagnostic) -> Diagnostic {
        let severity = match severity {
            crate::Severity::Error => 1,
            crate::Severity::Warning => 2,
        };
        Diagnostic { severity, summary, detail, attribute: (!path.0.is_empty()).then(|| path.into()) }
    }
}
