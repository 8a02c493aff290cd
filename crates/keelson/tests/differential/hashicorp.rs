//! What hashicorp/kubernetes says of itself.

use std::sync::LazyLock;

use serde_json::{Map, Value};
use testbed::{Provider, Stack};

/// Types that are not one plain object. Each has tests of its own.
const SPECIAL: &[&str] = &[
    "all_namespaces",
    "annotations",
    "certificate_signing_request",
    "certificate_signing_request_v1",
    "config_map_v1_data",
    "env",
    "labels",
    "manifest",
    "node_taint",
    "nodes",
    "resource",
    "resources",
    "secret_v1_data",
    "server_version",
    "token_request_v1",
];

/// Types whose API Kubernetes no longer serves, and what to move each to.
pub const RETIRED: &[(&str, &str)] = &[
    ("kubernetes_cron_job", "kubernetes_cron_job_v1"),
    ("kubernetes_csi_driver", "kubernetes_csi_driver_v1"),
    ("kubernetes_horizontal_pod_autoscaler_v2beta2", "kubernetes_horizontal_pod_autoscaler_v2"),
    ("kubernetes_ingress", "kubernetes_ingress_v1"),
    ("kubernetes_pod_disruption_budget", "kubernetes_pod_disruption_budget_v1"),
];

static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
    let run = Stack::new("").provider(Provider::Hashicorp).run(&["providers", "schema", "-json"]).succeeded();
    serde_json::from_str::<Value>(&run.stdout).unwrap()["provider_schemas"]["registry.terraform.io/hashicorp/kubernetes"].take()
});

fn served(section: &str) -> impl Iterator<Item = &'static str> + use<> {
    let names = SCHEMA[section].as_object().unwrap().keys().map(String::as_str);
    names.filter(|name| {
        !SPECIAL.contains(&name.trim_start_matches("kubernetes_")) && RETIRED.iter().all(|(retired, _)| retired != name)
    })
}

pub fn resources() -> impl Iterator<Item = &'static str> {
    served("resource_schemas")
}

pub fn data_sources() -> impl Iterator<Item = &'static str> {
    served("data_source_schemas")
}

pub fn alias(versioned: &str) -> Option<&'static str> {
    let plain = versioned.strip_suffix("_v1")?.replace("daemon_set", "daemonset");
    resources().find(|name| *name == plain)
}

/// Each versioned name that has a served alias, and that alias.
pub fn aliases() -> impl Iterator<Item = (&'static str, &'static str)> {
    resources().filter_map(|name| Some((name, alias(name)?)))
}

/// A resource's computed attributes, inside all of its blocks.
pub fn computed(type_name: &str, attributes: &Value) -> Value {
    pick(&SCHEMA["resource_schemas"][type_name]["block"], attributes)
}

fn pick(block: &Value, object: &Value) -> Value {
    let members = |section: &str| block[section].as_object().into_iter().flatten();
    let mut picked = Map::new();
    for (name, attribute) in members("attributes") {
        if attribute["nested_type"]["nesting_mode"] == "single" {
            picked.insert(name.clone(), pick(&attribute["nested_type"], &object[name]));
        } else if attribute["computed"] == true {
            picked.insert(name.clone(), object[name].clone());
        }
    }
    for (name, nested) in members("block_types") {
        let items = object[name].as_array().into_iter().flatten();
        picked.insert(name.clone(), items.map(|item| pick(&nested["block"], item)).collect());
    }
    picked.into()
}

/// The paths of all that a data source has, the members of `metadata` one by one.
pub fn results(type_name: &str) -> Vec<String> {
    let block = &SCHEMA["data_source_schemas"][type_name]["block"];
    let names = |section: &'static Value| section.as_object().into_iter().flatten().map(|(name, _)| name);
    let own = names(&block["attributes"]).chain(names(&block["block_types"])).filter(|name| *name != "metadata");
    let metadata = names(&block["block_types"]["metadata"]["block"]["attributes"]);
    own.map(|name| format!("/{name}")).chain(metadata.map(|name| format!("/metadata/0/{name}"))).collect()
}
