//! Stands something in for unknown values in free-form places, so that a dry run can check the rest. Pure.

use tfplugin::Value;

use crate::catalog::{Destination, Field, Scalar, Shape};

/// Valid as a label's value, and as base64.
const STAND_IN: &str = "KnownAfterApply0";

/// The places of the stand-ins, as the API's member names with no indexes.
#[derive(Clone, Debug, Default)]
pub struct StandIns(Vec<Vec<String>>);

impl StandIns {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A configuration with nothing unknown that reaches the object. `None` if a value that matters is unknown.
    pub fn in_table(&mut self, fields: &[Field], config: &Value) -> Option<Value> {
        self.object(fields, config, &[]).filter(|known| !selects_a_stand_in(known.get("spec").at(0)))
    }

    /// Likewise for a value that has the API's own names.
    pub fn in_manifest(&mut self, manifest: &Value) -> Option<Value> {
        self.value(manifest, &[]).filter(|known| !selects_a_stand_in(known.get("spec")))
    }

    fn object(&mut self, fields: &[Field], config: &Value, path: &[&str]) -> Option<Value> {
        let mut known = (!config.is_unknown()).then(|| config.clone())?;
        for field in fields.iter().filter(|field| !config.get(field.name).is_wholly_known()) {
            let value = config.get(field.name);
            let is_inline = field.as_block().is_some_and(|block| block.inline);
            let path = if is_inline { path.to_vec() } else { [path, &[&field.json]].concat() };
            let only_waits =
                field.name == "timeouts" || matches!(field.shape, Shape::One(Scalar::Bool)) && field.name != "force";
            let value = match (field.destination, &field.shape, value) {
                (Destination::State, ..) if only_waits => continue,
                (Destination::Nowhere, ..) => continue,
                (Destination::State, ..) => return None,
                (_, Shape::Block(block), Value::List(items)) => Value::List(
                    items.iter().map(|item| self.object(&block.fields, item, &path)).collect::<Option<_>>()?,
                ),
                (_, Shape::Block(block), _) => self.object(&block.fields, value, &path)?,
                _ => self.value(value, &path)?,
            };
            known.set(field.name, value);
        }
        Some(known)
    }

    fn value(&mut self, value: &Value, path: &[&str]) -> Option<Value> {
        match value.untyped() {
            Value::Unknown => {
                let stand_in = stand_in(path)?;
                // The server refuses a template's labels only for the selector's sake, which does not look at this one.
                let is_label = matches!(path, [.., "template", "metadata", "labels", _]);
                self.0.push(if is_label { vec![STAND_IN.to_owned()] } else { steps(&path.join(".")) });
                Some(stand_in)
            }
            Value::List(items) => {
                let path = &[path, &["0"]].concat();
                items.iter().map(|item| self.value(item, path)).collect::<Option<_>>().map(Value::List)
            }
            Value::Map(members) => {
                let known =
                    members.iter().map(|(name, it)| Some((name.clone(), self.value(it, &[path, &[name]].concat())?)));
                known.collect::<Option<_>>().map(Value::Map)
            }
            known => Some(known.clone()),
        }
    }

    /// Whether the real values might pass where the server refused these fields.
    pub fn may_explain(&self, fields: &[String]) -> bool {
        let touches = |field: &String| {
            let field = steps(field);
            // The places of a resource that edits entries start inside the object.
            let is_within = |place: &Vec<String>| field.windows(place.len()).any(|part| part == place);
            self.0.iter().any(|place| place.starts_with(&field) || is_within(place))
        };
        !self.is_empty() && fields.iter().all(touches)
    }
}

/// Whether a workload's selector names a label of its template that has one.
fn selects_a_stand_in(spec: &Value) -> bool {
    fn names(value: &Value, label: &str) -> bool {
        let mut members = value.as_map().into_iter().flatten();
        value.as_str() == Some(label)
            || members.any(|(name, member)| name == label || names(member, label))
            || value.items().iter().any(|item| names(item, label))
    }
    // A typed resource has each block in a list.
    let labels =
        ["template", "metadata", "labels"].iter().fold(spec, |it, name| it.items().first().unwrap_or(it).get(name));
    let mut labels = labels.as_map().into_iter().flatten();
    labels.any(|(label, value)| value.as_str() == Some(STAND_IN) && names(spec.get("selector"), label))
}

fn stand_in(path: &[&str]) -> Option<Value> {
    match path {
        [.., "annotations" | "templateAnnotations"] | ["data" | "binaryData" | "stringData"] => Some(Value::Null),
        [.., "annotations" | "templateAnnotations", _]
        | ["data" | "binaryData" | "stringData" | "labels", _]
        | ["metadata", "labels", _]
        | [.., "template", "metadata", "labels", _]
        | [.., "env", "value"]
        | [.., "env", "0", "value"]
        | [.., "args" | "command", "0"]
        | [.., "containers" | "initContainers", "image"]
        | [.., "containers" | "initContainers", "0", "image"] => Some(STAND_IN.into()),
        _ => None,
    }
}

/// The server writes a map's key with a dot or in brackets, and a webhook's items shift the indexes.
fn steps(field: &str) -> Vec<String> {
    let steps =
        field.split(['.', '[', ']']).filter(|step| *step != "<nil>" && !step.bytes().all(|it| it.is_ascii_digit()));
    steps.map(|step| if matches!(step, "binaryData" | "stringData") { "data" } else { step }.to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unknown_at(path: &[&str]) -> Option<StandIns> {
        let wrap =
            |inner, step: &&str| if *step == "0" { Value::List(vec![inner]) } else { Value::object([(*step, inner)]) };
        let mut stand_ins = StandIns::default();
        assert!(stand_ins.in_manifest(&path.iter().rev().fold(Value::Unknown, wrap))?.is_wholly_known());
        Some(stand_ins)
    }

    #[test]
    fn only_free_form_places_get_one() {
        for path in [&[][..], &["metadata", "name"], &["spec", "replicas"], &["spec", "selector", "matchLabels", "a"]] {
            assert!(unknown_at(path).is_none(), "{path:?}");
        }
    }

    #[test]
    fn a_templates_label_gets_one_unless_the_selector_names_it() {
        for (selected, is_checked) in [("app", true), ("version", false)] {
            let labels = Value::object([("app", "web".into()), ("version", Value::Unknown)]);
            let template = Value::object([("metadata", Value::object([("labels", labels)]))]);
            let selector = Value::object([("matchLabels", Value::object([(selected, "x".into())]))]);
            let manifest = Value::object([("spec", Value::object([("selector", selector), ("template", template)]))]);
            let mut stand_ins = StandIns::default();
            assert_eq!(stand_ins.in_manifest(&manifest).is_some(), is_checked);
            assert!(!stand_ins.may_explain(&["spec.template.metadata.labels".to_owned()]));
        }
    }

    #[test]
    fn a_refusal_at_or_around_a_stand_in_is_no_evidence() {
        let variable = ["spec", "containers", "0", "env", "0", "value"];
        for (path, field, is_explained) in [
            (&["stringData", ".dockerconfigjson"][..], "data[.dockerconfigjson]", true),
            (&["data"], "data[tls.key]", true),
            (&["data", "a"], "data[a/b]", false),
            (&variable, "spec", true),
            (&variable, "spec.containers[1].env[2].value", true),
            (&variable, "spec.containers[0].env[0].valueFrom", false),
        ] {
            assert_eq!(unknown_at(path).unwrap().may_explain(&[field.to_owned()]), is_explained, "{path:?} {field}");
        }
    }
}
