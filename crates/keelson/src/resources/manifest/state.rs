//! The state of a `kubernetes_manifest`: its settings, and its private part.

use serde::{Deserialize, Serialize};
use tfplugin::{Instance, Path, Result, Value};

use super::object;
use crate::Json;
use crate::arguments::dynamic::{is_unknown, to_json};
use crate::catalog::lifecycle;
use crate::manifest::view::View;
use crate::manifest::{PrivateState, import};
use crate::object::key::Key;
use crate::object::{Address, depth, field_path};
use crate::ownership::Manager;
use crate::ownership::tags::Ignored;
use crate::private::{Envelope, Private};

/// Its JSON form must stay readable.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ManifestPrivate {
    #[serde(flatten)]
    pub object: PrivateState,
    /// It was imported or moved, and its next plan has an update that records the configuration.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unrecorded: bool,
    /// The state was written by another provider.
    #[serde(skip)]
    pub takeover: bool,
}

impl Private for ManifestPrivate {
    const ENVELOPE: Envelope = PrivateState::ENVELOPE;
}

impl ManifestPrivate {
    /// Passes on to the delete what its plan has named. `stored` stays as it is where there is nothing to add.
    pub fn name_dependents(&mut self, dependents: Vec<String>, stored: &mut Vec<u8>) {
        if self.object.ownership_record.dependents != dependents {
            self.object.ownership_record.dependents = dependents;
            *stored = self.encode();
        }
    }

    pub fn open(bytes: &[u8]) -> Result<ManifestPrivate> {
        let of_another_provider = || ManifestPrivate { takeover: true, ..ManifestPrivate::default() };
        Ok(ManifestPrivate::decode(bytes)?.unwrap_or_else(of_another_provider))
    }
}

impl From<PrivateState> for ManifestPrivate {
    fn from(private_state: PrivateState) -> ManifestPrivate {
        ManifestPrivate { unrecorded: private_state.imported, object: private_state, ..ManifestPrivate::default() }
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
pub fn key(address: &Address, private_state: &PrivateState) -> Option<Key> {
    let mut key = Key::of(address);
    let is_unscoped = private_state.cluster_scoped || lifecycle::is_cluster_scoped(key.group_kind());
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
    let (manifest, private_state) = import(live, ignored);
    let manifest = depth::storable(manifest);
    let object = object::describe(
        View { manager: &Manager::default(), computed: &[], private_state: &private_state },
        &manifest,
        live,
    );
    Instance {
        value: Value::object([("manifest", Value::from_json(&manifest)), ("object", Value::from_json(&object))]),
        private: ManifestPrivate::from(private_state).encode(),
    }
}
