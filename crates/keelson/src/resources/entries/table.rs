//! What tells one of these resources from another.

use cluster::ApiResource;
use tfplugin::{Call, Result, Value};

use super::write::Entries;
use crate::Json;
use crate::arguments::tables::text;
use crate::arguments::target;
use crate::catalog::Field;
use crate::object::keyed_path::KeyedPath;

/// In its functions, `ours` is the JSON of a state's fields.
pub struct EntriesType {
    pub name: &'static str,
    pub description: &'static str,
    /// `None` if the configuration names the kind.
    pub kind: Option<fn() -> ApiResource>,
    /// The attribute that errors point at.
    pub attribute: &'static str,
    /// All but `force` and `field_manager`. Those that do not reach the object are local.
    pub fields: fn() -> Vec<Field>,
    pub validate: fn(&Call, &Value),
    pub id: fn(&Value) -> String,
    /// The attributes that the id is made of.
    pub id_from: &'static [&'static str],
    pub import: Option<fn(&str) -> Result<Value>>,
    /// `ours`, as the live object has it.
    pub read: fn(state: &Value, ours: &Json, live: &Json) -> Json,
    pub write: How,
}

pub enum How {
    Entries(fn(state: &Value, ours: &Json) -> Entries),
    /// The server keeps a node's taints as one value, with one owner.
    Taints,
}

impl EntriesType {
    pub const BASE: EntriesType = EntriesType {
        name: "",
        description: "",
        kind: None,
        attribute: "",
        fields: Vec::new,
        validate: |_, _| {},
        id: target::id,
        id_from: &["api_version", "kind", "metadata"],
        import: None,
        read: |_, _, _| Json::Null,
        write: How::Taints,
    };
}

/// Where a workload keeps its pod template.
pub fn template(state: &Value) -> KeyedPath {
    KeyedPath::at(if text(state, "kind") == Some("CronJob") {
        "spec.jobTemplate.spec.template"
    } else {
        "spec.template"
    })
}

/// The entries of the live map at `path` that `keys` has too.
pub fn pick(keys: &Json, path: &KeyedPath, live: &Json) -> Json {
    let keys = keys.as_object().into_iter().flatten();
    Json::Object(keys.filter_map(|(key, _)| Some((key.clone(), path.member(key).get(live)?.clone()))).collect())
}
