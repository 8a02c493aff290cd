//! The state of a `kubernetes_manifest`: its settings, and its private part.

use std::ops::Not;

use serde::{Deserialize, Serialize};
use tfplugin::{Instance, Path, Result, Value};

use super::object;
use super::values::to_json;
use crate::Json;
use crate::context::Ignored;
use crate::manifest::managers::DEFAULT_MANAGER;
use crate::manifest::view::View;
use crate::manifest::{Address, Manager, Memory, content, field_path};
use crate::messages::newer_format;

/// The incumbent's private state is the MessagePack map `{"IsImported": …}`, and it ignores what follows.
const NOT_IMPORTED: &[u8] = b"\x81\xaaIsImported\xc2";
const FORMAT: u64 = 1;

/// Stored as JSON behind [`NOT_IMPORTED`]. That form is a promise.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Private {
    #[serde(flatten)]
    pub memory: Memory,
    /// A refresh has passed since the last write. See `plan::Phase`.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub refreshed: bool,
    /// The state was written by another provider.
    #[serde(skip)]
    pub takeover: bool,
}

impl Private {
    pub fn open(bytes: &[u8]) -> Result<Private> {
        let Some(json) = bytes.strip_prefix(NOT_IMPORTED).filter(|json| !json.is_empty()) else {
            return Ok(Private { takeover: true, ..Private::default() });
        };
        let mut parser = serde_json::Deserializer::from_slice(json);
        // Our own record of a deeply nested object, which Terraform's limits have bounded already.
        parser.disable_recursion_limit();
        let stored = Json::deserialize(&mut parser).unwrap_or_default();
        Private::deserialize(&stored).ok().filter(|_| stored["format"] == FORMAT).ok_or_else(newer_format)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut stored = serde_json::json!(self);
        stored["format"] = FORMAT.into();
        [NOT_IMPORTED, stored.to_string().as_bytes()].concat()
    }
}

impl From<Memory> for Private {
    fn from(memory: Memory) -> Private {
        Private { memory, ..Private::default() }
    }
}

/// From the `field_manager` block of a state or a configuration.
pub fn manager(state: &Value) -> Manager {
    let block = state.get("field_manager").at(0);
    Manager {
        name: block.get("name").as_str().filter(|name| !name.is_empty()).unwrap_or(DEFAULT_MANAGER).to_owned(),
        force: block.get("force_conflicts").as_bool() == Some(true),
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

/// The state that importing a live object gives.
pub fn imported(live: &Json, ignored: &Ignored) -> Instance {
    let (manifest, memory) = content::import(live, ignored);
    let object =
        object::describe(View { manager: &Manager::default(), computed: &[], memory: &memory }, &manifest, live);
    Instance {
        value: Value::object([("manifest", Value::from_json(&manifest)), ("object", Value::from_json(&object))]),
        private: Private::from(memory).to_bytes(),
    }
}
