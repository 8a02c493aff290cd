//! Both providers read the same objects, so their results must agree to the letter.

use std::collections::BTreeSet;

use keelson::catalog::{self, Scope};
use serde_json::Value;
use testbed::{Provider, Stack};

use super::site::{Site, locate, type_of};
use super::{compare, hashicorp};

fn block(type_name: &str, label: &str, namespace: &str, name: &str, rest: &str) -> String {
    let is_namespaced = catalog::named(type_name).unwrap().kind.scope == Scope::Namespace;
    let namespace =
        if is_namespaced && !namespace.is_empty() { format!("namespace = {namespace:?}") } else { String::new() };
    format!(
        "data {type_name:?} {label:?} {{\n  metadata {{\n    name = {name:?}\n    {namespace}\n  }}\n  {rest}\n}}\n"
    )
}

/// Reads each object of a site that has a data source, and a missing one of each such type.
pub fn differences(site: &Site) -> Vec<String> {
    let mut hcl = String::new();
    let mut types = BTreeSet::new();
    for (address, attributes) in site.attributes() {
        let Some(type_name) = hashicorp::data_sources().find(|name| *name == type_of(&address)) else { continue };
        let label = address[type_name.len() + 1..].replace(['[', '"', ']'], "_");
        // hashicorp/kubernetes fails on an object that has a generate_name.
        if label == "generated" {
            continue;
        }
        let (namespace, name) = locate(&attributes);
        hcl += &block(type_name, &label, namespace, name, "");
        if type_name.starts_with("kubernetes_secret") && label == "rich" {
            hcl += &block(type_name, "binary", namespace, name, "binary_data = { key = \"\" }");
        }
        if types.insert(type_name) && type_name != "kubernetes_persistent_volume_v1" {
            hcl += &block(type_name, "missing", "", "missing", "");
        }
    }
    let [theirs, ours] = [Provider::Hashicorp, Provider::Keelson].map(|provider| {
        let reader = site.beside(provider);
        reader.stack.write(&hcl).apply();
        reader.attributes()
    });
    let ours = ours.iter().map(|(address, results)| (address.clone(), shared(&theirs[address], results))).collect();
    compare::objects("data", &theirs, &ours, |_, results| results.clone())
}

/// Our results without the members that hashicorp/kubernetes lacks.
fn shared(theirs: &Value, ours: &Value) -> Value {
    // A block is an item of a list. Any other object is a map, whose keys all count.
    let within = |theirs: &Value, ours: &Value| match ours {
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| shared(&theirs[index], item)).collect(),
        _ => ours.clone(),
    };
    match theirs {
        Value::Object(known) => {
            known.iter().map(|(name, member)| (name.clone(), within(member, &ours[name]))).collect()
        }
        _ => ours.clone(),
    }
}

#[test]
fn every_result_of_a_deferred_read_is_unknown() {
    let mut hcl = "resource \"terraform_data\" \"first\" {}\n".to_owned();
    for type_name in hashicorp::data_sources() {
        hcl += &block(type_name, "later", "a", "a", "depends_on = [terraform_data.first]");
    }
    let plan = Stack::new(&hcl).plan();
    assert!(!plan.text.contains("Setting has no effect"), "{}", plan.text);
    for type_name in hashicorp::data_sources() {
        let unknown = &plan.change(&format!("data.{type_name}.later"))["after_unknown"];
        for result in hashicorp::results(type_name) {
            let is_configured = matches!(result.as_str(), "/metadata/0/name" | "/metadata/0/namespace");
            assert_eq!(unknown.pointer(&result) == Some(&Value::Bool(true)), !is_configured, "{type_name}{result}");
        }
    }
}

#[test]
fn a_written_result_block_warns() {
    let hcl = block("kubernetes_persistent_volume_claim_v1", "written", "", "missing", "spec {}");
    Stack::new(hcl).apply().assert_says("Setting has no effect").assert_says("spec is a result");
}

#[test]
fn a_missing_volume_is_an_error_for_both() {
    let stack = Stack::new(block("kubernetes_persistent_volume_v1", "missing", "", "missing", ""));
    stack.plan_fails().assert_says("does not exist");
    stack.provider(Provider::Hashicorp).plan_fails().assert_says("not found");
}
