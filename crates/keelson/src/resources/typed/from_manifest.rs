//! The state for a `moved` block from a `kubernetes_manifest`. The refresh that follows completes it.

use tfplugin::{Diagnostic, Instance, MoveSource, Result, Value};

use crate::Json;
use crate::catalog::{Destination, Table};
use crate::manifest::{PrivateState, content, write_only};
use crate::object::{group, items, list_placeholders, members, secret};
use crate::private::Private;
use crate::schema::private::TypedPrivate;

/// `refusal` makes the error from what the source holds.
pub fn moved(table: &Table, source: &MoveSource, refusal: impl Fn(&str) -> Diagnostic) -> Result<Instance> {
    let [manifest, object] = ["manifest", "object"].map(|name| &source.state[name]["value"]);
    let manifest = if manifest.is_null() { object } else { manifest };
    let (api_version, kind) =
        (manifest["apiVersion"].as_str().unwrap_or_default(), manifest["kind"].as_str().unwrap_or_default());
    if kind != table.kind.kind || group(api_version) != group(table.kind.api_version) {
        return Err(refusal(&format!("a {kind} of {api_version}")));
    }
    let mut named = list_placeholders::without(manifest.clone());
    for member in ["name", "namespace", "uid"] {
        if let (Some(metadata), Some(text)) = (named["metadata"].as_object_mut(), object["metadata"][member].as_str()) {
            metadata.insert(member.to_owned(), text.into());
        }
    }
    if secret::is_secret(&named) {
        content::fold_string_data(&mut named);
    }
    let PrivateState { write_only: places, ownership_record, .. } =
        PrivateState::decode(&source.private)?.unwrap_or_default();
    let mut value = table.with_id(table.read(&write_only::without(&places, &named), &Value::Null));
    let flags =
        table.fields().iter().filter(|field| field.destination == Destination::State && !field.default.is_null());
    flags.for_each(|flag| value.set(flag.name, flag.default.clone()));

    // With a revision in state, a refresh reads no key that state lacks.
    let mut private = TypedPrivate { ownership_record, ..TypedPrivate::imported(table.fields(), &value) };
    for (name, entries) in members(&places).filter(|(_, place)| has_values(place)) {
        let counterpart = table.fields().iter().find_map(|field| match field.destination {
            Destination::WriteOnly { revision } if field.json == *name => Some((field.name, revision)),
            _ => None,
        });
        let Some((attribute, revision)) = counterpart else {
            let mut error =
                refusal(&format!("has write-only values in {name}, which the target would read into state"));
            error.detail += " Keep the manifest. If they may be stored, first move them from manifest_wo to manifest, \
                             change manifest_wo_revision, and apply.";
            return Err(error);
        };
        value.set(revision, source.state["manifest_wo_revision"].as_i64().unwrap_or(1).max(1));
        private.write_only.insert(attribute.to_owned(), members(entries).map(|(key, _)| key.clone()).collect());
    }
    Ok(Instance { private: private.encode(), value })
}

fn has_values(place: &Json) -> bool {
    place.is_null() || items(place).iter().chain(members(place).map(|(_, inner)| inner)).any(has_values)
}
