//! The provider's functions, which convert between manifests and YAML. They need no cluster.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use tfplugin::schema::Signature;
use tfplugin::{Function, FunctionError, Type, Value};

use crate::yaml::{self, Document};

pub fn all() -> BTreeMap<&'static str, Box<dyn Function>> {
    let functions = [
        Conversion {
            name: "manifest_decode",
            summary: "Reads one Kubernetes manifest from YAML or JSON",
            description: "Returns the object that the text describes, with values read as kubectl reads them. \
                          The text must hold exactly one document.",
            from: Type::String,
            to: Type::Dynamic,
            convert: decode,
        },
        Conversion {
            name: "manifest_decode_multi",
            summary: "Reads any number of Kubernetes manifests from YAML or JSON",
            description: "Returns a tuple of the objects that the text describes, read as kubectl reads them. \
                          Empty documents are skipped, and a `kind: List` is replaced by its items.",
            from: Type::String,
            to: Type::Dynamic,
            convert: decode_multi,
        },
        Conversion {
            name: "manifest_encode",
            summary: "Writes Kubernetes manifests as YAML",
            description: "Returns the YAML for an object, with sorted keys. \
                          For a list of objects, each document is preceded by `---`.",
            from: Type::Dynamic,
            to: Type::String,
            convert: encode,
        },
    ];
    functions.into_iter().map(|function| (function.name, Box::new(function) as _)).collect()
}

struct Conversion {
    name: &'static str,
    summary: &'static str,
    description: &'static str,
    from: Type,
    to: Type,
    /// The CLI puts the error inside a sentence of its own, so it has no capital and no full stop.
    convert: fn(&Value) -> Result<Value, String>,
}

impl Function for Conversion {
    fn signature(&self) -> Signature {
        Signature {
            summary: self.summary,
            description: self.description,
            parameters: vec![("manifest", self.from.clone())],
            returns: self.to.clone(),
        }
    }

    fn call(&self, arguments: &[Value]) -> Result<Value, FunctionError> {
        let argument = arguments.first().unwrap_or(&Value::Null);
        // The CLI holds back only a call whose argument is unknown as a whole.
        if !argument.is_wholly_known() {
            return Ok(Value::Unknown);
        }
        (self.convert)(argument).map_err(|text| FunctionError { text, argument: Some(0) })
    }
}

fn decode(text: &Value) -> Result<Value, String> {
    let documents = yaml::documents_as_written(text.as_str().unwrap_or_default()).map_err(|error| error.to_string())?;
    match <[Document; 1]>::try_from(documents) {
        Ok([document]) => manifest(document),
        Err(documents) if documents.is_empty() => Err("the text holds no manifest".to_owned()),
        Err(documents) => Err(format!("the text holds {} manifests; use manifest_decode_multi", documents.len())),
    }
}

fn decode_multi(text: &Value) -> Result<Value, String> {
    let documents = yaml::documents(text.as_str().unwrap_or_default()).map_err(|error| error.to_string())?;
    documents.into_iter().map(manifest).collect::<Result<_, _>>().map(Value::List)
}

fn manifest(Document { object, number, line }: Document) -> Result<Value, String> {
    check(&object).map_err(|problem| format!("line {line}: a manifest in document {number} {problem}"))?;
    Ok(Value::from_json(&object))
}

fn encode(manifests: &Value) -> Result<Value, String> {
    let mut text = String::new();
    match manifests.to_json().unwrap_or_default() {
        Json::Array(objects) => {
            for (index, object) in objects.iter().enumerate() {
                check(object).map_err(|problem| format!("the manifest at index {index} {problem}"))?;
                text += "---\n";
                text += &yaml::to_string(object);
            }
        }
        object => {
            check(&object).map_err(|problem| format!("the manifest {problem}"))?;
            text = yaml::to_string(&object);
        }
    }
    Ok(text.into())
}

fn check(object: &Json) -> Result<(), String> {
    let members = object.as_object().ok_or("is not an object")?;
    let needed = if yaml::is_list(object) { &["apiVersion", "kind"][..] } else { &["apiVersion", "kind", "metadata"] };
    let missing: Vec<_> = needed.iter().copied().filter(|name| !members.contains_key(*name)).collect();
    if missing.is_empty() { Ok(()) } else { Err(format!("has no {}", missing.join(" and no "))) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {}\n";

    fn pod() -> Json {
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {}})
    }

    fn call(name: &str, argument: Json) -> Result<Json, String> {
        let result = all()[name].call(&[Value::from_json(&argument)]);
        result.map(|value| value.to_json().unwrap()).map_err(|error| error.text)
    }

    #[test]
    fn manifests_are_converted() {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": [pod(), pod()]});
        for (name, argument, expected) in [
            ("manifest_decode", json!(format!("---\n{POD}---\n")), pod()),
            ("manifest_decode", json!(list.to_string()), list.clone()),
            ("manifest_decode_multi", json!(list.to_string()), json!([pod(), pod()])),
            ("manifest_decode_multi", json!("# nothing"), json!([])),
            ("manifest_encode", pod(), json!(POD)),
            ("manifest_encode", json!([pod(), pod()]), json!(format!("---\n{POD}---\n{POD}"))),
            ("manifest_encode", json!([]), json!("")),
        ] {
            assert_eq!(call(name, argument.clone()), Ok(expected), "{name}({argument})");
        }
    }

    #[test]
    fn an_error_says_which_manifest_is_wrong() {
        for (name, argument, expected) in [
            ("manifest_decode", json!(""), "the text holds no manifest"),
            (
                "manifest_decode",
                json!(format!("{POD}---\n{POD}")),
                "the text holds 2 manifests; use manifest_decode_multi",
            ),
            (
                "manifest_decode_multi",
                json!(format!("{POD}---\nkind: Pod")),
                "line 5: a manifest in document 2 has no apiVersion and no metadata",
            ),
            ("manifest_encode", json!("text"), "the manifest is not an object"),
            (
                "manifest_encode",
                json!([pod(), {"apiVersion": "v1", "metadata": {}}]),
                "the manifest at index 1 has no kind",
            ),
        ] {
            assert_eq!(call(name, argument), Err(expected.to_owned()));
        }
    }

    #[test]
    fn a_partly_unknown_manifest_encodes_to_an_unknown_text() {
        let manifest = Value::object([("metadata", Value::Unknown)]);
        assert_eq!(all()["manifest_encode"].call(&[manifest]).ok(), Some(Value::Unknown));
    }
}
