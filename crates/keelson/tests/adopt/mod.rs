//! Adopting what kubectl made: list resources, generated configuration, and the plans that follow.

mod legacy;
mod listing;
mod manifests;
mod typed;

use serde_json::Value;
use testbed::{Cluster, FaultProxy, Run, Stack};

/// A stack with a namespace of its own and no resources, whose requests go through the proxy.
fn proxied() -> (Stack, FaultProxy) {
    proxied_on(&Cluster::shared())
}

fn proxied_on(cluster: &Cluster) -> (Stack, FaultProxy) {
    let stack = Stack::on(cluster, "locals { namespace = var.namespace }");
    let proxy = FaultProxy::start(stack.cluster());
    stack.env("KUBE_CONFIG_PATH", proxy.kubeconfig());
    (stack, proxy)
}

/// `settings` go in the list block, and `arguments` in its `config`.
fn list(type_name: &str, label: &str, settings: &str, arguments: &str) -> String {
    format!("list {type_name:?} {label:?} {{\n provider = kubernetes\n {settings}\n config {{\n {arguments}\n }}\n}}\n")
}

fn query(stack: &Stack, lists: &[String], flags: &[&str]) -> Run {
    stack.file("find.tfquery.hcl", lists.concat()).run(&[&["query"], flags].concat())
}

/// The results of `query -json`.
fn results(run: &Run) -> impl Iterator<Item = Value> {
    let events = run.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    events.map(|event| event["list_resource_found"].clone()).filter(|found| !found.is_null())
}

/// The names that the list with this label found, in order.
fn names(run: &Run, label: &str) -> Vec<String> {
    let found = results(run).filter(|found| found["address"].as_str().unwrap().ends_with(&format!(".{label}")));
    found.map(|found| found["identity"]["name"].as_str().unwrap().to_owned()).collect()
}

fn read(stack: &Stack, file: &str) -> String {
    std::fs::read_to_string(stack.directory().join(file)).unwrap()
}

#[track_caller]
fn assert_imports_only(run: Run, count: usize) {
    let run = run.succeeded();
    // An update may record the configuration. Each caller checks that the apply writes nothing.
    run.assert_says(&format!("Plan: {count} to import, 0 to add, ")).assert_says(" to change, 0 to destroy.");
    let is_an_edit = |line: &&str| {
        line.trim_start().starts_with(['+', '-', '~']) && line.contains(" = ") && !line.ends_with(['{', '['])
    };
    let mut edits = run.text.lines().filter(is_an_edit);
    assert_eq!(edits.find(|line| !line.contains("resourceVersion") && !line.contains("resource_version")), None);
    run.assert_does_not_say("Setting has no effect");
}

/// The text without the lines that the CLI writes for unset attributes, as the guide has users do.
fn without_nulls(text: &str) -> String {
    text.lines().filter(|line| !line.ends_with("= null")).flat_map(|line| [line, "\n"]).collect()
}
