//! State that was stored under an older schema or another type.

use tfplugin::{Diagnostic, Instance, MoveSource, Result, Value};

use crate::Json;
use crate::catalog::{self, Destination, Field, Shape, Table};
use crate::object::group;
use crate::private::Private;
use crate::schema::describe::object_type;
use crate::schema::private::TypedPrivate;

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
        let [manifest, object] = ["manifest", "object"].map(|name| &source.state[name]["value"]);
        let manifest = if manifest.is_null() { object } else { manifest };
        let (api_version, kind) =
            (manifest["apiVersion"].as_str().unwrap_or_default(), manifest["kind"].as_str().unwrap_or_default());
        if kind != table.kind.kind || group(api_version) != group(table.kind.api_version) {
            return Err(refusal(&format!("a {kind} of {api_version}")));
        }
        let mut named = manifest.clone();
        for member in ["name", "namespace", "uid"] {
            if let (Some(metadata), Some(text)) =
                (named["metadata"].as_object_mut(), object["metadata"][member].as_str())
            {
                metadata.insert(member.to_owned(), text.into());
            }
        }
        let mut value = table.with_id(table.read(&named, &Value::Null));
        let flags =
            table.fields().iter().filter(|field| field.destination == Destination::State && !field.default.is_null());
        flags.for_each(|flag| value.set(flag.name, flag.default.clone()));
        return Ok(Instance { private: TypedPrivate::imported(table.fields(), &value).encode(), value });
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
