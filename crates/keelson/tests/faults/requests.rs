//! Requests that fail during waits, with generated names, and deletes that are held up.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;
use testbed::Fault;

use super::*;

const ADDRESSES: [&str; 2] = ["kubernetes_config_map_v1.it", "kubernetes_manifest.it"];

#[test]
fn everything_succeeds_when_one_request_in_five_fails() {
    let many = |hcl: &str| {
        hcl.replace("\"it\" {", "\"it\" {\n count = 4")
            .replace("\"typed\"", "\"typed-${count.index}\"")
            .replace("\"manifest\"", "\"manifest-${count.index}\"")
    };
    let (stack, proxy) = proxied(&many(DEPLOYMENTS));
    let count = AtomicUsize::new(0);
    proxy.rule(move |_| {
        let faults = [
            Fault::too_many_requests(1),
            Fault::status(500),
            Fault::html(502),
            Fault::status(503),
            Fault::Reset,
            Fault::LoseReply,
        ];
        let number = count.fetch_add(1, Ordering::Relaxed);
        if number % 5 == 1 { faults[number / 5 % faults.len()].clone() } else { Fault::Pass }
    });
    let images = || {
        let listed = stack.cluster().api().list(&format!("/apis/apps/v1/namespaces/{}/deployments", stack.namespace()));
        listed.iter().map(|live| live["spec"]["template"]["spec"]["containers"][0]["image"].clone()).collect::<Vec<_>>()
    };

    stack.apply();
    stack.set("image", "app:2").apply();
    assert_eq!(images(), vec![json!("app:2"); 8]);
    stack.assert_plan_is_empty();
    stack.destroy();

    assert!(images().is_empty());
    let statuses: BTreeSet<_> = proxy.requests().iter().filter_map(|request| request.status).collect();
    assert!(statuses.is_superset(&[429, 500, 502, 503].into()), "{statuses:?}");
}

#[test]
fn a_lost_reply_leaves_one_object_with_a_generated_name() {
    let hcl = CONFIG_MAPS
        .replace("name      = \"typed\"", "generate_name = \"typed-\"")
        .replace("name = \"manifest\"", "generateName = \"manifest-\"");
    let (stack, proxy) = proxied(&hcl);
    let lost = Mutex::new(BTreeSet::new());
    proxy.rule(move |request| {
        let is_first = request.is_write() && lost.lock().unwrap().insert(request.body.contains("typed-"));
        if is_first { Fault::LoseReply } else { Fault::Pass }
    });

    stack.apply();

    let listed = stack.cluster().api().list(&format!("/api/v1/namespaces/{}/configmaps", stack.namespace()));
    let ours: Vec<_> = listed
        .iter()
        .filter(|live| live["data"]["tide"] == "low")
        .map(|live| live["metadata"]["name"].clone())
        .collect();
    let [typed, manifest] = ADDRESSES.map(|address| stack.attributes(address));
    assert_eq!(ours, [manifest["object"]["value"]["metadata"]["name"].clone(), typed["metadata"][0]["name"].clone()]);
    stack.assert_plan_is_empty();
}

#[test]
fn a_delete_that_is_held_up_names_the_finalizers_and_what_remains() {
    let namespace = r#"
        resource "kubernetes_namespace_v1" "it" {
          metadata {
            name = "${var.namespace}-held"
          }
          timeouts {
            delete = "15s"
          }
        }"#;
    let stack = Stack::new(format!("{CONFIG_MAPS}\n{namespace}"));
    stack.set("limit", "2s").apply();
    let held = |name: &str| json!({"metadata": {"name": name, "finalizers": [format!("example.com/{name}")]}});
    for name in BOTH {
        stack.cluster().api().patch(&stack.path(&format!("configmap/{name}")), &held(name));
    }
    stack.cluster().api().create(&format!("/api/v1/namespaces/{}-held/configmaps", stack.namespace()), &held("inside"));

    let run = stack.destroy_fails();

    run.assert_says("finalizers example.com/typed").assert_says("finalizers example.com/manifest");
    run.assert_says("configmaps. has 1 resource instances").assert_says("example.com/inside");
    assert_eq!(stack.addresses().len(), 3);
}
