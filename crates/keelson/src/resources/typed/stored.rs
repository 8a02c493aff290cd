//! State that was stored under an older schema or another type.

use tfplugin::{Diagnostic, Instance, MoveSource, Result, Value};

use super::from_manifest;
use crate::Json;
use crate::catalog::{self, Field, Shape, Table};
use crate::schema::describe::object_type;

/// Version 0 of the workloads kept `limits` and `requests` as a list of one object. Attributes that later versions
/// dropped need no care: the decoder ignores them.
pub fn upgrade(fields: &[Field], state: &mut Json) {
    for field in fields {
        match (&field.shape, state.get_mut(field.name)) {
            (Shape::Map(_), Some(map @ Json::Array(_))) => {
                let mut entries = map[0].as_object().cloned().unwrap_or_default();
                entries.retain(|_, entry| !entry.is_null() && entry != "");
                *map = entries.into();
            }
            (Shape::Block(block), Some(Json::Array(items))) => {
                items.iter_mut().for_each(|item| upgrade(&block.fields, item))
            }
            _ => {}
        }
    }
}

/// The state for a `moved` block. Whatever the two types do not share is put right by the refresh that follows.
pub fn moved(table: &Table, mut source: MoveSource) -> Result<Instance> {
    let refusal = |holds: &str| {
        Diagnostic::error(format!("A {} cannot be moved to {}", source.type_name, table.kind.names[0]))
            .detail(format!("The target manages a {}, and the source {holds}.", table.kind.kind))
    };

    if source.type_name == "kubernetes_manifest" {
        return from_manifest::moved(table, &source, refusal);
    }

    match catalog::named(&source.type_name) {
        Some(origin) if origin.kind.kind == table.kind.kind => {}
        Some(origin) => return Err(refusal(&format!("a {}", origin.kind.kind))),
        None => return Err(refusal("is not a type that manages one")),
    }
    upgrade(table.fields(), &mut source.state);
    let value = Value::from_state_json(&source.state, &object_type(table.fields()))?;
    Ok(Instance { value, private: source.private })
}
