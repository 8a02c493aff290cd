//! One object under trial: its kind, the resource that manages it, and how that resource is configured.

use keelson::catalog::{Field, Scope, Table};
use keelson::schema::convert::{Form, to_json};
use serde_json::{Value as Json, json};
use tfplugin::Value;

use super::sketch::{BLANK, Sketch, blank};
use crate::catalog::api_root;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Typed,
    Manifest,
    Bundle,
    /// Only for hostile steps: each plan runs Helm.
    Chart,
}

#[derive(Clone)]
pub struct Subject {
    pub table: &'static Table,
    pub family: Family,
    pub namespace: String,
    pub name: String,
}

impl Subject {
    pub fn resource_type(&self) -> &'static str {
        match self.family {
            Family::Typed => self.table.kind.names[0],
            Family::Manifest => "kubernetes_manifest",
            Family::Bundle => "kubernetes_bundle",
            Family::Chart => "kubernetes_chart",
        }
    }

    fn is_namespaced(&self) -> bool {
        self.table.kind.scope == Scope::Namespace
    }

    pub fn collection(&self) -> String {
        let within = if self.is_namespaced() { format!("/namespaces/{}", self.namespace) } else { String::new() };
        format!("{}{within}/{}", api_root(self.table.kind.api_version), self.table.kind.plural)
    }

    pub fn url(&self) -> String {
        format!("{}/{}", self.collection(), self.name)
    }

    pub fn import_id(&self) -> String {
        let Subject { table: Table { kind, .. }, namespace, name, .. } = self;
        match (self.family, self.is_namespaced()) {
            (Family::Typed, true) => format!("{namespace}/{name}"),
            (Family::Typed, false) => name.clone(),
            _ => format!("apiVersion={},kind={},namespace={namespace},name={name}", kind.api_version, kind.kind),
        }
    }

    fn named(&self, sketch: &Sketch, spelled: bool) -> Value {
        let mut value = sketch.value(self.table.fields(), spelled);
        let field = self.table.fields().iter().find(|field| field.name == "metadata").unwrap();
        let given = value.get("metadata");
        let mut metadata = given.items().first().unwrap_or(given).clone();
        metadata.set("name", self.name.as_str());
        if self.is_namespaced() {
            metadata.set("namespace", self.namespace.as_str());
        }
        value.set("metadata", field.as_block().unwrap().pack(vec![metadata]));
        value
    }

    /// The object as a person would write it in YAML.
    pub fn manifest(&self, sketch: &Sketch) -> Json {
        let mut json = to_json(self.table.fields(), &self.named(&sketch.without_blanks(), true), Form::Sent);
        // For a LimitRange, that only spells out the defaults that the server derives, and those are not configured.
        if self.family != Family::Typed || self.table.kind.kind != "LimitRange" {
            (self.table.kind.to_api)(&mut json);
        }
        let mut manifest = self.table.body(&json);
        // Nulls are part of a free-form value.
        if let Some(values) = json["spec"].get("values").filter(|values| values.is_object()) {
            manifest["spec"]["values"] = values.clone();
        }
        self.write_blanks(self.table.fields(), sketch, &mut manifest);
        manifest
    }

    fn write_blanks(&self, fields: &[Field], sketch: &Sketch, json: &mut Json) {
        for field in fields {
            let can_say_it = self.family != Family::Typed || field.as_block().is_none();
            if can_say_it && json.is_object() && sketch.values.get(field.name) == Some(&BLANK) {
                json[&field.json] = blank(field).to_json().unwrap();
            }
            for (index, item) in sketch.items(field.name).iter().enumerate() {
                let inner = match field.as_block() {
                    Some(block) if block.inline => Some(&mut *json),
                    Some(block) if block.repeated => json.get_mut(&field.json).and_then(|list| list.get_mut(index)),
                    _ => json.get_mut(&field.json),
                };
                inner.into_iter().for_each(|inner| self.write_blanks(field.fields(), item, inner));
            }
        }
    }

    /// No configuration waits, since the property of edits is about what is written.
    pub fn config(&self, sketch: &Sketch) -> Value {
        match self.family {
            Family::Manifest => Value::object([("manifest", Value::from_json(&self.manifest(sketch)))]),
            Family::Bundle => {
                Value::object([("yaml", self.manifest(sketch).to_string().into()), ("adopt", true.into())])
            }
            Family::Chart => Value::object([
                ("name", self.name.as_str().into()),
                ("namespace", self.namespace.as_str().into()),
                ("chart", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/random_edits/chart").into()),
                ("values", Value::List(vec![json!({"text": self.manifest(sketch).to_string()}).to_string().into()])),
                ("wait", false.into()),
            ]),
            Family::Typed => {
                let mut config = self.named(sketch, false);
                for field in self.table.fields() {
                    match field.name {
                        "target_state" => config.set(field.name, vec!["Pending".into(), "Running".into()]),
                        name if name.starts_with("wait_") => config.set(name, false),
                        _ => {}
                    }
                }
                config
            }
        }
    }
}
