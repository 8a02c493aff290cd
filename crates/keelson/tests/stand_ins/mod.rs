//! Keelson in the place of hashicorp/helm and alekc/kubectl. Those providers are the judges.

mod files;
mod helm;
mod helm_arguments;
mod helm_secrets;
mod hosts;
mod kubectl;
mod schemas;
mod together;
mod writes;

use std::fs;
use std::path::Path;

use serde_json::Value as Json;
use testbed::Stack;
use testbed::tools::{self, Package};

use crate::chart::edit;

const HELM: &str = "hashicorp/helm";
const KUBECTL: &str = "alekc/kubectl";
const RELEASE: &str = "helm_release.it";
const MAJORS: [(u8, &Package); 2] = [(2, &tools::HELM_PROVIDER_2), (3, &tools::HELM_PROVIDER)];

/// A stack with the chart `quay`, and the API group that this copy of it defines. Keelson is each provider.
fn stack(hcl: &str) -> (Stack, String) {
    fn copy(stack: &Stack, name: &str, group: &str) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stand_ins").join(name);
        match fs::read_dir(&path) {
            Ok(all) => all.for_each(|it| copy(stack, &format!("{name}/{}", it.unwrap().file_name().display()), group)),
            Err(_) => drop(stack.file(name, fs::read_to_string(path).unwrap().replace("GROUP", group))),
        }
    }
    let group = format!("{}.example.com", testbed::unique_name("quay"));
    let stack = Stack::new(hcl.replace("GROUP", &group));
    let sources = [("helm", HELM), ("kubectl", KUBECTL), ("kubernetes", "hashicorp/kubernetes")];
    let used = sources.iter().filter(|(name, _)| hcl.contains(&format!("\"{name}_")));
    let required: String = used.map(|(name, source)| format!("{name} = {{ source = {source:?} }}\n")).collect();
    stack.file("versions.tf", format!("terraform {{\n required_providers {{\n{required}}}\n}}\n"));
    copy(&stack, "quay", &group);
    stack.env("PATH", tools::HELM_3.directory());
    stack.stand_in(HELM, &tools::HELM_PROVIDER).stand_in(KUBECTL, &tools::KUBECTL_PROVIDER);
    (stack, group)
}

/// `settings` are lines such as `set name value type`, which are written in the major version's syntax.
fn with_settings(major: u8, settings: &[[&str; 4]]) -> String {
    let members = |[_, name, value, mode]: &[&str; 4]| {
        let mode = if mode.is_empty() { String::new() } else { format!("type = {mode:?}\n") };
        format!("{{\nname = {name:?}\nvalue = {value}\n{mode}}}")
    };
    let of = |argument: &'static str| {
        let items = settings.iter().filter(|setting| setting[0] == argument).map(members);
        match (major, Vec::from_iter(items)) {
            (_, items) if items.is_empty() => String::new(),
            (2, items) => items.iter().map(|item| format!("{argument} {item}\n")).collect(),
            (_, items) => format!("{argument} = [{}]\n", items.join(",")),
        }
    };
    ["set", "set_list", "set_sensitive"].map(of).concat()
}

fn release(arguments: &str) -> String {
    format!(
        "resource \"helm_release\" \"it\" {{\nname = \"quay\"\nchart = \"./quay\"\nnamespace = var.namespace\n{arguments}\n}}\n"
    )
}

/// Ours has all that theirs has, once each stack's own names are taken out.
#[track_caller]
fn assert_same_attributes(address: &str, [theirs, ours]: [&(Stack, String); 2], except: &[&str]) {
    let attributes = |(stack, group): &(Stack, String)| -> Json {
        let text = stack.attributes(address).to_string().replace(stack.namespace(), "default").replace(group, "GROUP");
        let mut attributes: Json = serde_json::from_str(&text).unwrap();
        except.iter().for_each(|pointer| drop(attributes.pointer_mut(pointer).map(Json::take)));
        attributes
    };
    // The SDK stores an absent list in either way.
    let or_null = |value: &Json| if value.as_array().is_some_and(Vec::is_empty) { Json::Null } else { value.clone() };
    let ours = attributes(ours);
    for (name, value) in attributes(theirs).as_object().unwrap() {
        assert_eq!(or_null(&ours[name]), or_null(value), "{address}.{name}");
    }
}
