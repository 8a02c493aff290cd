//! The state of a `kubernetes_manifest`: its settings, and its private part.

use serde::{Deserialize, Serialize};
use tfplugin::{Instance, Path, Result, Value};

use super::object;
use super::values::{is_unknown, to_json};
use crate::Json;
use crate::catalog::lifecycle;
use crate::manifest::view::View;
use crate::manifest::{Memory, content};
use crate::object::key::Key;
use crate::object::{Address, depth, field_path};
use crate::ownership::Manager;
use crate::ownership::tags::Ignored;
use crate::private::{Envelope, Private};

/// Its JSON form is a promise.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ManifestPrivate {
    #[serde(flatten)]
    pub memory: Memory,
    /// How often an imported object has been read, counting only reads that were stored and this run's. See [`HELD`].
    #[serde(default, skip_serializing_if = "is_zero")]
    pub reads: u8,
    /// The state was written by another provider.
    #[serde(skip)]
    pub takeover: bool,
}

/// Terraform stores nothing of an empty plan, but it stores the refresh before it. The import reads once and so does
/// this run, so a third read belongs to an apply that left the imported manifest as it was: the configuration held it.
pub const HELD: u8 = 3;

fn is_zero(count: &u8) -> bool {
    *count == 0
}

impl Private for ManifestPrivate {
    const ENVELOPE: Envelope = Memory::ENVELOPE;
}

impl ManifestPrivate {
    pub fn open(bytes: &[u8]) -> Result<ManifestPrivate> {
        Ok(ManifestPrivate::decode(bytes)?.unwrap_or(ManifestPrivate { takeover: true, ..ManifestPrivate::default() }))
    }
}

impl From<Memory> for ManifestPrivate {
    fn from(memory: Memory) -> ManifestPrivate {
        ManifestPrivate { memory, ..ManifestPrivate::default() }
    }
}

pub fn computed(state: &Value) -> Vec<Path> {
    state.get("computed_fields").items().iter().filter_map(|path| field_path::parse(path.as_str()?).ok()).collect()
}

/// The object that a state stands for. `object` has what the manifest may leave to the server, such as the name.
pub fn address(state: &Value) -> Address {
    let heading = |attribute: &str| {
        let (object, metadata) = (state.get(attribute), state.get(attribute).get("metadata"));
        Address::of(&serde_json::json!({
            "apiVersion": to_json(object.get("apiVersion")),
            "kind": to_json(object.get("kind")),
            "metadata": {"name": to_json(metadata.get("name")), "namespace": to_json(metadata.get("namespace"))},
        }))
    };
    let (configured, seen) = (heading("manifest"), heading("object"));
    let either = |configured: String, seen: String| if configured.is_empty() { seen } else { configured };
    Address {
        api_version: either(configured.api_version, seen.api_version),
        kind: either(configured.kind, seen.kind),
        namespace: configured.namespace.or(seen.namespace),
        name: either(configured.name, seen.name),
    }
}

/// `None` while it is not known which object that is.
pub fn key(address: &Address, memory: &Memory) -> Option<Key> {
    let mut key = Key::of(address);
    let is_unscoped = memory.cluster_scoped || lifecycle::is_cluster_scoped(key.group_kind());
    key.namespace = (!is_unscoped).then(|| address.namespace_or_default().to_owned());
    let parts = [&address.api_version, &key.kind, &key.name].into_iter().chain(&key.namespace);
    let is_known = parts.into_iter().all(|part| !part.is_empty() && !is_unknown(&part.as_str().into()));
    is_known.then_some(key)
}

pub fn uid(state: &Value) -> Option<&str> {
    state.get("object").get("metadata").get("uid").as_text()
}

/// The state that importing a live object gives.
pub fn imported(live: &Json, ignored: &Ignored) -> Instance {
    let (manifest, memory) = content::import(live, ignored);
    let manifest = depth::storable(manifest);
    let object =
        object::describe(View { manager: &Manager::default(), computed: &[], memory: &memory }, &manifest, live);
    Instance {
        value: Value::object([("manifest", Value::from_json(&manifest)), ("object", Value::from_json(&object))]),
        private: ManifestPrivate::from(memory).encode(),
    }
}
