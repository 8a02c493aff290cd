//! Our schema against that of hashicorp/kubernetes, name by name, as Terraform reports both.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use testbed::{Provider, Stack};

use super::pattern::{Exceptions, assert_none};

const INTENDED: &[(&str, &str)] = &[(
    "resource.kubernetes_validating_admission_policy_v1.metadata.{generation,resource_version,uid}",
    "only the server sets them, and as arguments they would go stale in generated configuration",
)];

/// What a configuration or a state can tell about one name.
#[derive(Default)]
struct Name {
    /// Without the members of an object, which are names of their own.
    shape: String,
    is_block: bool,
    least: u64,
    most: Option<u64>,
    settable: bool,
    computed: bool,
    sensitive: bool,
    write_only: bool,
}

#[derive(Default)]
struct Names(BTreeMap<String, Name>);

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn nested_shape(nested: &Value) -> String {
    match nested["nesting_mode"].as_str().unwrap() {
        "single" => "object".into(),
        collection => format!("{collection} of object"),
    }
}

impl Names {
    fn of(provider: Provider) -> Names {
        let stack = Stack::new(r#"provider "kubernetes" {}"#);
        let run = stack.provider(provider).run(&["providers", "schema", "-json"]).succeeded();
        let all: Value = serde_json::from_str(&run.stdout).unwrap();
        let schema = &all["provider_schemas"]["registry.terraform.io/hashicorp/kubernetes"];

        let mut names = Names::default();
        names.add_type(".provider".into(), &schema["provider"]);
        for sort in ["resource", "data_source", "ephemeral_resource", "resource_identity"] {
            for (name, schema) in members(&schema[format!("{sort}_schemas")]) {
                names.add_type(format!(".{sort}.{name}"), schema);
            }
        }
        for (name, function) in members(&schema["functions"]) {
            let types: Vec<_> = function["parameters"].as_array().unwrap().iter().map(|each| &each["type"]).collect();
            let shape = json!([types, function["variadic_parameter"]["type"], function["return_type"]]).to_string();
            names.0.insert(format!(".function.{name}"), Name { shape, ..Name::default() });
        }
        names
    }

    fn add_type(&mut self, path: String, schema: &Value) {
        // An identity has attributes, and no block around them.
        self.add_members(&path, schema.get("block").unwrap_or(schema));
        self.0.insert(path, Name { shape: format!("version {}", schema["version"]), ..Name::default() });
    }

    fn add_members(&mut self, parent: &str, block: &Value) {
        for (name, attribute) in members(&block["attributes"]) {
            let path = format!("{parent}.{name}");
            let is = |flag: &str| attribute[flag] == true;
            let shape = match attribute.get("nested_type") {
                Some(nested) => {
                    self.add_members(&path, nested);
                    nested_shape(nested)
                }
                None => self.add_value(&path, &attribute["type"], is("optional") || is("required")),
            };
            let name = Name {
                shape,
                least: (is("required") || is("required_for_import")).into(),
                settable: is("optional") || is("required"),
                computed: is("computed"),
                sensitive: is("sensitive"),
                write_only: is("write_only"),
                ..Name::default()
            };
            self.0.insert(path, name);
        }
        for (name, nested) in members(&block["block_types"]) {
            let path = format!("{parent}.{name}");
            self.add_members(&path, &nested["block"]);
            let (least, most) = (nested["min_items"].as_u64().unwrap_or(0), nested["max_items"].as_u64());
            let shape = nested_shape(nested);
            self.0.insert(path, Name { shape, is_block: true, least, most, settable: true, ..Name::default() });
        }
    }

    /// Gives the type's shape.
    fn add_value(&mut self, path: &str, ty: &Value, settable: bool) -> String {
        match ty[0].as_str() {
            None => ty.as_str().unwrap().into(),
            Some("object") => {
                for (name, member) in members(&ty[1]) {
                    let path = format!("{path}.{name}");
                    let shape = self.add_value(&path, member, settable);
                    self.0.insert(path, Name { shape, settable, computed: true, ..Name::default() });
                }
                "object".into()
            }
            Some(collection) => format!("{collection} of {}", self.add_value(path, &ty[1], settable)),
        }
    }
}

fn difference(path: &str, theirs: &Name, ours: &Name) -> Option<String> {
    // Such an attribute takes block syntax too, and is unknown until a deferred read.
    let stands_for_a_block = path.starts_with(".data_source.") && theirs.is_block && ours.settable && ours.computed;
    let faults = [
        (ours.is_block != theirs.is_block && !stands_for_a_block, "is a block in only one"),
        (ours.sensitive != theirs.sensitive, "is sensitive in only one"),
        (ours.write_only != theirs.write_only, "is write-only in only one"),
        (ours.least > theirs.least, "is newly required"),
        (ours.most.unwrap_or(u64::MAX) < theirs.most.unwrap_or(u64::MAX), "takes fewer blocks"),
        (theirs.settable && !ours.settable, "cannot be set"),
    ];
    if ours.shape != theirs.shape {
        return Some(format!("is {}, not {}", ours.shape, theirs.shape));
    }
    faults.into_iter().find(|(holds, _)| *holds).map(|(_, fault)| fault.to_owned())
}

#[test]
fn every_name_of_hashicorp_is_ours_too() {
    let (Names(theirs), Names(ours)) = (Names::of(Provider::Hashicorp), Names::of(Provider::Keelson));
    let intended = Exceptions::new(INTENDED);
    let parent = |path: &str| path.rsplit_once('.').unwrap().0.to_owned();

    let mut faults = Vec::new();
    for (path, name) in &theirs {
        let fault = match ours.get(path) {
            Some(our) => difference(path, name, our),
            None if theirs.contains_key(&parent(path)) && !ours.contains_key(&parent(path)) => None,
            None => Some("is missing".into()),
        };
        faults.extend(fault.filter(|_| !intended.excuse(path)).map(|fault| format!("{path} {fault}")));
    }
    for (path, name) in ours.iter().filter(|(path, _)| !theirs.contains_key(*path)) {
        if name.least > 0 && theirs.contains_key(&parent(path)) {
            faults.push(format!("{path} is new and required"));
        }
        if parent(path) == ".resource_identity" && name.shape != "version 0" {
            faults.push(format!("{path} must have version 0, or hashicorp/kubernetes cannot open our state"));
        }
    }
    faults.extend(intended.unused());

    println!("compared {} names; Keelson has {}. Intended differences:", theirs.len(), ours.len());
    intended.print();
    assert!(theirs.len() >= 14_560, "hashicorp/kubernetes' schema was not read whole");
    assert_none(&faults);
}
