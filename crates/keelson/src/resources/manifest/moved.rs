//! The state for a `moved` block whose target is a `kubernetes_manifest`. The refresh that follows completes it.

use serde_json::json;
use tfplugin::{Diagnostic, Instance, MoveSource, Result, Value};

use super::object;
use super::state::ManifestPrivate;
use crate::catalog::{self, Scope, Table};
use crate::manifest::{PrivateState, content};
use crate::object::{Address, put, remove, secret, without_nulls};
use crate::ownership_record::OwnershipRecord;
use crate::private::Private;
use crate::schema::private::TypedPrivate;
use crate::{Json, yaml};

pub fn from(source: MoveSource) -> Result<Instance> {
    // OpenTofu does not send the source's whole provider address, so only the type name tells.
    let moved = match catalog::named(&source.type_name) {
        _ if source.type_name == "kubectl_manifest" => from_kubectl(&source.state),
        Some(table) => {
            let ownership_record = TypedPrivate::decode(&source.private)?.unwrap_or_default().ownership_record;
            from_typed(table, &source.state, ownership_record)
        }
        None => Err("Only kubectl_manifest and the resources that manage a whole object can be.".to_owned()),
    };
    let (manifest, object, private_state) = moved.map_err(|why| {
        Diagnostic::error(format!("This {} cannot be moved to kubernetes_manifest", source.type_name)).detail(why)
    })?;
    Ok(Instance {
        value: Value::object([("manifest", Value::from_json(&manifest)), ("object", Value::from_json(&object))]),
        private: ManifestPrivate::from(private_state).encode(),
    })
}

/// A typed state does not tell configured values from defaults, so this is an import: the refresh derives `manifest`.
fn from_typed(
    table: &Table,
    state: &Json,
    ownership_record: OwnershipRecord,
) -> Result<(Json, Json, PrivateState), String> {
    let kind = table.kind;
    let metadata = state["metadata"].get(0).unwrap_or(&state["metadata"]);
    let object = without_nulls(&json!({
        "apiVersion": kind.api_version,
        "kind": kind.kind,
        "metadata": {"name": metadata["name"], "namespace": metadata["namespace"], "uid": metadata["uid"]},
    }));
    if Address::of(&object).name.is_empty() {
        return Err("Its state names no object.".to_owned());
    }
    Ok((
        Json::Null,
        object,
        PrivateState { cluster_scoped: kind.scope == Scope::Cluster, ownership_record, ..PrivateState::imported() },
    ))
}

fn from_kubectl(state: &Json) -> Result<(Json, Json, PrivateState), String> {
    if state["apply_only"] == true {
        return Err(
            "It has apply_only = true, so destroying it leaves the object, but destroying a kubernetes_manifest \
                    deletes it. If that is what you want, apply with apply_only = false first."
                .to_owned(),
        );
    }
    // The parser's own words may quote the text, which is sensitive.
    let document = yaml::first_document(state["yaml_body"].as_str().unwrap_or_default())
        .map_err(|error| format!("Its yaml_body cannot be read, at line {}.", error.line))?;
    let mut manifest = document.unwrap_or_default();
    if let Some(namespace) = state["override_namespace"].as_str().filter(|namespace| !namespace.is_empty()) {
        put(&mut manifest, &["metadata", "namespace"], namespace.into());
    }
    let Address { api_version, kind, name, .. } = Address::of(&manifest);
    if [api_version, kind, name].iter().any(String::is_empty) {
        return Err("Its yaml_body lacks an apiVersion, a kind or a name.".to_owned());
    }

    let mut private_state = PrivateState::default();
    if state["server_side_apply"] == true {
        private_state
            .predecessors
            .extend(state["field_manager"].as_str().filter(|name| !name.is_empty()).map(str::to_owned));
    }
    if secret::is_secret(&manifest) {
        private_state.withhold(&content::of(&manifest)["data"]);
        secret::members(&manifest).iter().for_each(|member| drop(remove(&mut manifest, member)));
        content::remove_last_applied(&mut manifest);
    }
    let object = object::configured(&manifest);
    Ok((manifest, object, private_state))
}
