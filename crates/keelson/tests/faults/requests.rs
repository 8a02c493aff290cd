//! Requests that fail, and replies that are lost.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde_json::json;
use testbed::{Action, Fault, Request};

use super::*;

const ADDRESSES: [&str; 2] = ["kubernetes_config_map_v1.it", "kubernetes_manifest.it"];

/// A rule that is asked only about the first write to each object.
fn first_write(
    rule: impl Fn(&Request, &'static str) -> Fault + Send + Sync,
) -> impl Fn(&Request) -> Fault + Send + Sync {
    let seen = Mutex::new(BTreeSet::new());
    move |request| match subject(request) {
        Some(name) if request.is_write() && seen.lock().unwrap().insert(name) => rule(request, name),
        _ => Fault::Pass,
    }
}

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
fn a_lost_reply_to_a_create_or_an_update_loses_nothing() {
    let (stack, proxy) = proxied(CONFIG_MAPS);
    for tide in ["low", "high"] {
        proxy.rule(first_write(|_, _| Fault::LoseReply));
        stack.set("tide", tide).apply();
        assert_tides(&stack, tide);
    }
    stack.assert_plan_is_empty();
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
fn an_object_that_someone_made_while_our_create_failed_is_not_adopted() {
    let (stack, proxy) = proxied(CONFIG_MAPS);
    let (api, path) = (stack.cluster().api().clone(), format!("/api/v1/namespaces/{}/configmaps", stack.namespace()));
    proxy.rule(first_write(move |_, name| {
        api.create(&path, &json!({"metadata": {"name": name}, "data": {"tide": "theirs"}}));
        Fault::Reset
    }));

    stack.apply_fails().assert_says(r#"/typed" already exists"#).assert_says(r#"/manifest" already exists"#);

    assert!(stack.addresses().is_empty());
    assert_tides(&stack, "theirs");
}

/// An apply whose creates meet `fault`, after which the objects cannot be read.
fn create_in_the_dark(fault: Fault) -> (Stack, FaultProxy) {
    let (stack, proxy) = proxied(CONFIG_MAPS);
    let sent = BOTH.map(|_| AtomicBool::new(false));
    proxy.rule(move |request| match subject(request).map(|name| &sent[usize::from(name == "typed")]) {
        Some(sent) if sent.load(Ordering::Relaxed) => Fault::status(403),
        Some(sent) if request.is_write() && !sent.swap(true, Ordering::Relaxed) => fault.clone(),
        _ => Fault::Pass,
    });
    stack
        .apply_fails()
        .assert_says("It is not known whether \"typed\" was created")
        .assert_says("whether \"manifest\" was created");
    proxy.pass_everything();
    (stack, proxy)
}

#[test]
fn a_create_whose_outcome_stays_unknown_is_tracked_by_the_next_apply() {
    let (stack, _proxy) = create_in_the_dark(Fault::LoseReply);
    stack.apply();
    assert_tides(&stack, "low");
    stack.assert_plan_is_empty();
}

#[test]
fn a_create_whose_outcome_stays_unknown_never_claims_a_later_namesake() {
    let (stack, _proxy) = create_in_the_dark(Fault::Reset);
    for name in BOTH {
        stack.kubectl(&["create", "configmap", name, "--from-literal=tide=theirs"]);
    }
    stack.run(&["apply", "-auto-approve", "-refresh=false"]).failed().assert_says("already exists");
    assert!(stack.addresses().is_empty());
    assert_tides(&stack, "theirs");
}

#[test]
fn a_failed_read_keeps_the_object_in_state() {
    let (stack, proxy) = proxied(CONFIG_MAPS);
    stack.apply();
    let plain_404 = Fault::answer(404, "text/plain", "404 page not found");
    for fault in [Fault::status(403), Fault::html(404), plain_404, Fault::status(500)] {
        proxy.rule(move |_| fault.clone());
        let run = stack.run(&["apply", "-refresh-only", "-auto-approve"]).failed();
        run.assert_says("with kubernetes_config_map_v1.it").assert_says("with kubernetes_manifest.it");
        assert_both_in_state(&stack);
    }
}

#[test]
fn a_refused_update_is_tried_again_without_a_refresh() {
    let secret = r#"
        resource "kubernetes_secret_v1" "it" {
          metadata {
            name      = "secret"
            namespace = var.namespace
          }
          data_wo          = { tide = var.tide }
          data_wo_revision = length(var.tide)
        }"#;
    let (stack, proxy) = proxied(&format!("{CONFIG_MAPS}\n{secret}"));
    stack.apply();
    proxy.rule(|request| if request.is_write() { Fault::status(403) } else { Fault::Pass });
    stack.set("tide", "high").apply_fails();
    assert_tides(&stack, "low");

    proxy.pass_everything();
    stack.run(&["apply", "-auto-approve", "-refresh=false"]).succeeded();

    assert_tides(&stack, "high");
    assert_eq!(stack.live("secret/secret")["data"]["tide"], "aGlnaA==");
}

#[test]
fn an_object_deleted_by_hand_is_created_again() {
    let stack = Stack::new(CONFIG_MAPS);
    stack.apply();
    stack.kubectl(&["delete", "configmap", "typed", "manifest"]);

    let plan = stack.plan();
    assert_eq!(ADDRESSES.map(|address| plan.action(address)), [Action::Create, Action::Create]);
    stack.apply_plan(&plan);
    assert_tides(&stack, "low");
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
