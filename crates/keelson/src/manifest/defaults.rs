//! Cuts a manifest of a built-in kind down to what someone chose, by what the catalog knows of the cluster's choices.

use serde_json::json;
use tfplugin::Value;

use crate::Json;
use crate::catalog::{self, Destination, Field, Seen, Source};
use crate::object::{members, remove, without_nulls};
use crate::schema::convert::{Zeros, from_json};

/// `manifest` was derived from `live`.
pub fn without_defaults(mut manifest: Json, live: &Json) -> Json {
    let Some(table) = catalog::table_of(live) else { return manifest };
    (table.kind.from_api)(&mut manifest, &Value::Null);
    prune(table.fields(), &mut manifest, &table.read(live, &Value::Null));
    without_nulls(&manifest)
}

fn prune(fields: &[Field], json: &mut Json, resource: &Value) {
    let echoes: Vec<String> = members(json).map(|(name, _)| name.clone()).filter(|name| is_echo(name, json)).collect();
    echoes.iter().for_each(|name| drop(remove(json, name)));

    let block = &from_json(fields, json, Zeros::Computed);
    for field in fields.iter().filter(|field| field.destination == Destination::Object) {
        let value = block.get(field.name);
        if field.as_block().is_some_and(|inner| inner.inline) {
            prune(field.fields(), json, resource);
            continue;
        }
        let Some(member) = json.get_mut(&field.json) else { continue };
        let comes_anyway = match (field.as_block(), member) {
            _ if field.is_picked(&Seen { value, block, resource }) => true,
            (Some(inner), Json::Array(items)) => {
                items.iter_mut().for_each(|item| prune(&inner.fields, item, resource));
                items.is_empty() && field.source != Source::Required
            }
            (Some(inner), member) => {
                prune(&inner.fields, member, resource);
                // Elsewhere an empty object says something, as `emptyDir: {}` does.
                let is_optional = matches!(field.source, Source::Computed | Source::Shared) || inner.empty_is_absent;
                members(member).next().is_none() && (is_optional || field.name == "metadata")
            }
            // An empty string is a choice: as a PVC's storage class, it asks for none.
            (None, member) => !field.is_always_written() && *member != "" && field.is_unset(value),
        };
        if comes_anyway {
            remove(json, &field.json);
        }
    }
}

/// What the server adds that no table has a field for.
fn is_echo(name: &str, object: &Json) -> bool {
    match name {
        "serviceAccount" | "priority" => object["containers"].is_array(),
        "status" => object[name] == json!({"phase": "Pending"}),
        "spec" => object[name] == json!({"finalizers": ["kubernetes"]}),
        _ => false,
    }
}
