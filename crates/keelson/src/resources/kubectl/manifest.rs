//! A `kubectl_manifest` as the `kubernetes_manifest` that does its work, and how state has that. Pure.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use install::{Provider, Release};
use serde_json::json;
use tfplugin::{Diagnostic, Instance, Path, Result, Value};

use super::schema::{self, FIELDS, RECORD, UIDS};
use super::{body, fingerprint};
use crate::Json;
use crate::arguments::dynamic::to_json;
use crate::arguments::{FORCES_EDITS, KEEPS_LAST_APPLIED, patterns};
use crate::catalog::lifecycle;
use crate::live::Context;
use crate::manifest::{PrivateState, empty_values};
use crate::object::{Address, group_kind, without_nulls};
use crate::private::Private;
use crate::resources::bundle::redaction::Redaction;
use crate::resources::bundle::{compressed, ignored};
use crate::resources::manifest::ManifestPrivate;
use crate::resources::stand_in;

/// The member of private state that has the manifest's. The kubectl providers can open only JSON.
const PRIVATE: &str = "keelson_manifest";
/// Their field manager in a client-side apply.
const CLIENT_SIDE_MANAGER: &str = "HashiCorp";

pub fn wrap_private(private: &[u8]) -> Vec<u8> {
    if private.is_empty() { Vec::new() } else { json!({PRIVATE: BASE64_STANDARD.encode(private)}).to_string().into() }
}

pub fn unwrap_private(private: &[u8]) -> Vec<u8> {
    let wrapped: Json = serde_json::from_slice(private).unwrap_or_default();
    wrapped[PRIVATE].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok()).unwrap_or_default()
}

/// Whether another provider has written the state, and no refresh has read it since.
pub fn is_unread(state: &Value) -> bool {
    !state.is_null() && state.get(RECORD).is_null()
}

#[derive(Clone, Copy)]
pub struct Translator<'a> {
    pub release: Release,
    pub context: &'a Context,
}

fn listed(paths: impl IntoIterator<Item = Path>) -> Value {
    Value::List(paths.into_iter().map(|path| path.to_string().into()).collect())
}

/// To these providers' client-side apply, a null always means that the field is absent. This drops the nulls for which a
/// manifest would store a value. The others stay, since they remove a field from an object that is taken over.
fn without_stored_nulls(object: &Json) -> Json {
    fn drop_from(json: &mut Json, spelled: &Json) {
        match json {
            Json::Object(members) => members.retain(|name, member| {
                drop_from(member, &spelled[name]);
                !member.is_null() || spelled[name].is_null()
            }),
            Json::Array(items) => items.iter_mut().enumerate().for_each(|(at, item)| drop_from(item, &spelled[at])),
            _ => {}
        }
    }
    // Only its schema could tell the two sorts apart.
    if lifecycle::is_custom(group_kind(object).0) {
        return without_nulls(object);
    }
    let mut kept = object.clone();
    drop_from(&mut kept, &empty_values::spelled_out(object, None));
    kept
}

impl Translator<'_> {
    fn wait(self, resource: &Value, object: &Json) -> Vec<Value> {
        let rolls_out = match group_kind(object) {
            ("apps", "Deployment") | ("apiregistration.k8s.io", "APIService") => true,
            ("apps", "DaemonSet" | "StatefulSet") => self.release.provider == Provider::AlekcKubectl,
            _ => false,
        };
        let rollout = rolls_out && resource.get("wait_for_rollout").as_bool() == Some(true);
        let wait_for = resource.get("wait_for").at(0);
        let field = |field: &Value| {
            let (key, value) = (field.get("key").as_str()?, field.get("value").as_str()?);
            let is_pattern = field.get("value_type").as_str() == Some("regex");
            let pattern = if is_pattern { value.to_owned() } else { format!("^{}$", regex::escape(value)) };
            Some((key.replace(".[", "["), pattern.into()))
        };
        let fields = Value::Map(wait_for.get("field").items().iter().filter_map(field).collect());
        let block = [("rollout", rollout.into()), ("condition", wait_for.get("condition").clone()), ("fields", fields)];
        Vec::from_iter((rollout || !wait_for.is_null()).then(|| Value::object(block)))
    }

    /// The configuration for a resource's arguments. `object` is `None` while it is not known.
    pub fn configuration(self, resource: &Value, object: Option<&Json>) -> Value {
        let mut resource = resource.clone();
        stand_in::fill_defaults(&schema::defaults(), &mut resource);
        let known = object.unwrap_or(&Json::Null);
        let of_provider = Value::object([(ignored::NAME, self.context.stand_in().ignore_fields)]);
        let mut computed = fingerprint::paths(resource.get("ignore_fields"), known);
        computed.extend(ignored::paths(&ignored::patterns(&of_provider), known));
        // A client-side apply has no conflicts. A server-side one keeps its manager, so that the way back has none.
        let is_server_side = resource.get("server_side_apply").as_bool() == Some(true);
        let manager = Value::object([
            ("name", if is_server_side { resource.get("field_manager").clone() } else { Value::Null }),
            (FORCES_EDITS, (!is_server_side || resource.get("force_conflicts").as_bool() == Some(true)).into()),
            (KEEPS_LAST_APPLIED, (!is_server_side).into()),
        ]);
        let manifest = |object: &Json| match is_server_side {
            true => Value::from_json(object),
            false => Value::from_json(&without_stored_nulls(object)),
        };
        let unused = ["object", "manifest_wo", "manifest_wo_revision", "show_values", "wait_for"];
        Value::object(unused.map(|name| (name, Value::Null)).into_iter().chain([
            ("manifest", object.map_or(Value::Unknown, manifest)),
            ("computed_fields", listed(computed)),
            (patterns::SENSITIVE_FIELDS, listed(fingerprint::paths(resource.get("sensitive_fields"), known))),
            ("field_manager", vec![manager].into()),
            ("wait", self.wait(&resource, known).into()),
            ("timeouts", vec![resource.get("timeouts").clone()].into()),
        ]))
    }

    pub fn state(self, Instance { value: state, private }: &Instance) -> Result<Instance> {
        if state.is_null() {
            return Ok(Instance { value: Value::Null, private: unwrap_private(private) });
        }
        let object = body::object(state)?.unwrap_or_default();
        let mut value = self.configuration(state, Some(&object));
        if is_unread(state) {
            let Address { api_version, kind, namespace, name } = Address::of(&object);
            let metadata = json!({"name": name, "namespace": namespace, "uid": state.get("live_uid").as_text()});
            let mut seen = crate::manifest::content::lean(object);
            crate::manifest::write_only::merge(
                &mut seen,
                &without_nulls(&json!({"apiVersion": api_version, "kind": kind, "metadata": metadata})),
            );
            value.set("object", Value::from_json(&seen));
            let private_state =
                PrivateState { predecessors: vec![CLIENT_SIDE_MANAGER.to_owned()], ..Default::default() };
            return Ok(Instance { value, private: ManifestPrivate::from(private_state).encode() });
        }
        let record: Json =
            serde_json::from_str(&compressed::expand(state.get(RECORD).as_str().unwrap_or_default())?)
                .map_err(|_| Diagnostic::error("The state is damaged").detail("Its record cannot be read."))?;
        value.set("object", Value::from_json(&record["object"]));
        if record["manifest"].is_object() {
            value.set("manifest", Value::from_json(&record["manifest"]));
        }
        Ok(Instance { value, private: unwrap_private(private) })
    }

    /// `drifted` is `object` as the cluster has it.
    pub fn fields(self, resource: &Value, object: &Json, drifted: &Json) -> Value {
        body::fields(object, drifted, self.redaction(resource, object))
    }

    /// `object` is that of `planned`.
    pub fn planned_fields(self, prior: &Value, planned: &Value, object: &Json) -> Result<Value> {
        let before = &body::object(prior)?.unwrap_or_default();
        let edit = [(prior, before), (planned, object)].map(|(state, it)| (it, self.redaction(state, it)));
        Ok(body::planned_fields(edit, prior.get(FIELDS)))
    }

    fn redaction(self, resource: &Value, object: &Json) -> Redaction {
        let sensitive_fields = patterns::sensitive(&self.configuration(resource, Some(object)));
        Redaction { sensitive_fields, shows_values: self.context.shows_values(&Value::Null), ..Redaction::default() }
    }

    /// `state`, whose arguments give `object`, with what the manifest's state says.
    pub fn stored(self, mut state: Value, object: &Json, manifest: &Instance) -> Instance {
        let drifted = to_json(manifest.value.get("manifest"));
        let seen = to_json(manifest.value.get("object"));
        if let Some(uid) = seen["metadata"]["uid"].as_str() {
            UIDS.iter().for_each(|name| state.set(name, uid));
        }
        state.set(FIELDS, self.fields(&state, object, &drifted));
        let record = json!({"object": seen, "manifest": (drifted != *object).then_some(drifted)}).to_string();
        state.set(RECORD, compressed::compress(&record).unwrap_or(record));
        Instance { value: state, private: wrap_private(&manifest.private) }
    }
}
