//! The object in `yaml_body`, and the results that follow from it. Pure.

use std::sync::Arc;

use tfplugin::{Diagnostic, Result, Value};

use super::schema::{NAMES, PARSED};
use crate::manifest::content;
use crate::object::key::Key;
use crate::object::{Address, put, secret};
use crate::resources::bundle::redaction::Redaction;
use crate::resources::bundle::{Document, Location, inventory, report};
use crate::{Json, yaml};

/// `None` while it is not known. An error quotes nothing, since the text is sensitive.
pub fn object(resource: &Value) -> Result<Option<Json>> {
    let (Some(text), false) = (resource.get("yaml_body").as_str(), resource.get("override_namespace").is_unknown())
    else {
        return Ok(None);
    };
    let invalid = |why: String| Diagnostic::error("Invalid yaml_body").detail(why);
    let first = yaml::first_document(text).map_err(|error| invalid(format!("At {error}.")))?;
    let mut object = first.ok_or_else(|| invalid("It holds no object.".into()))?;
    if let Some(namespace) = resource.get("override_namespace").as_text() {
        put(&mut object, &["metadata", "namespace"], namespace.into());
    }
    Ok(Some(object))
}

/// The object's path in the API, with a plural that these providers guess. Users have it in their `for_each` addresses.
pub fn self_link(Address { api_version, kind, namespace, name }: &Address) -> String {
    let root = if api_version == "v1" { "api" } else { "apis" };
    let mut link = format!("/{root}/{api_version}");
    if let Some(namespace) = namespace {
        link += &format!("/namespaces/{namespace}");
    }
    link += &format!("/{}{}", kind.to_lowercase(), if kind.to_lowercase().ends_with('s') { "es" } else { "s" });
    if name.is_empty() { link } else { format!("{link}/{name}") }
}

fn masked(object: &Json, resource: &Value) -> Json {
    let mut masked = object.clone();
    let configured = resource.get("sensitive_fields").items().iter().filter_map(Value::as_str);
    for path in configured.chain(secret::members(object).iter().copied()) {
        if let Some(value) = path.split('.').try_fold(&mut masked, |json, name| json.get_mut(name)) {
            *value = "(sensitive value)".into();
        }
    }
    masked
}

/// Sets the results that only describe the object.
pub fn describe(resource: &mut Value, object: &Json) {
    let Address { api_version, kind, namespace, name } = Address::of(object);
    for (attribute, text) in NAMES.into_iter().zip([Some(api_version), Some(kind), Some(name), namespace]) {
        if resource.get(attribute).is_unknown() || resource.get(attribute).as_text() != text.as_deref() {
            resource.set(attribute, text);
        }
    }
    let is_known = resource.get("sensitive_fields").is_wholly_known();
    resource.set(PARSED, if is_known { yaml::to_string(&masked(object, resource)).into() } else { Value::Unknown });
}

/// One line for each configured field, as `drifted` has it.
pub fn fields(object: &Json, drifted: &Json, redaction: Redaction) -> Value {
    let document = document(object, redaction);
    inventory::lines(match object == drifted {
        true => document.fields().clone(),
        false => document.fields_of(&content::of(object), &content::of(drifted)),
    })
}

/// The lines of an edit from the object that has the `stored` ones. A hidden value that changes is unknown.
pub fn planned_fields([before, after]: [(&Json, Redaction); 2], stored: &Value) -> Value {
    let [before, after] = [before, after].map(|(object, redaction)| document(object, redaction));
    report::lines_of_edit(&before, &inventory::fields_in(stored), &after)
}

fn document(object: &Json, redaction: Redaction) -> Document {
    let document = Document::new(Key::of(&Address::of(object)), Arc::new(object.clone().into()), Location::Earlier);
    document.with_redaction(Arc::new(redaction))
}
