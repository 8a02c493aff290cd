//! The order of writes and of deletes.

use serde_json::json;
use testbed::{Fault, eventually};

use super::*;

fn in_own_namespace(case: &str) -> String {
    case.replace(", namespace: default", "").replace("  YAML\n", "  YAML\n  namespace = var.namespace\n")
}

#[test]
fn settings_are_written_before_the_workloads_that_read_them() {
    let stack = Stack::new(in_own_namespace(include_str!("../cases/harm/settings-first.1.tf")));
    stack.apply();
    let proxy = stack.proxy();
    let image = || stack.live("deployment/rudder")["spec"]["template"]["spec"]["containers"][0]["image"].take();
    stack.write(in_own_namespace(include_str!("../cases/harm/settings-first.2.tf")));

    proxy.rule(|it| if it.is_write() && it.path.contains("/configmaps/") { Fault::status(403) } else { Fault::Pass });
    stack.apply_fails();
    assert_eq!(image(), "app:1");

    proxy.pass_everything().clear().once(|it| it.is_write() && it.path.contains("/configmaps/"), Fault::status(503));
    stack.apply();
    let is_settings: Vec<bool> = proxy.writes().iter().map(|write| write.path.contains("/configmaps/")).collect();
    assert!(is_settings.starts_with(&[true, true, false]), "{is_settings:?}");
    assert_eq!(image(), "app:2");
}

#[test]
fn a_gateway_class_is_deleted_while_its_operator_runs() {
    let stack = Stack::new(in_own_namespace(include_str!("../cases/harm/gateway-finalizer.1.tf")));
    stack.apply();

    let destroy = stack.spawn(&["destroy", "-auto-approve"]);
    eventually("the class is going", || stack.live("gatewayclass/public")["metadata"]["deletionTimestamp"].is_string());
    uid(&stack, "deployment/gatekeeper");
    stack.cluster().api().patch(&stack.path("gatewayclass/public"), &json!({"metadata": {"finalizers": null}}));

    destroy.wait().succeeded();
    assert!(stack.try_live("deployment/gatekeeper").is_none());
}

#[test]
fn a_renamed_service_keeps_its_node_port_and_its_address() {
    let service = |name: &str, spec: &str| object("v1", "Service", name, &format!("spec: {{type: NodePort, {spec}}}"));
    let stack = bundle("", &[&service("old", "ports: [{port: 80}]"), &service("other", "ports: [{port: 80}]")]);
    stack.apply();
    let spec = |name: &str| stack.live(&format!("service/{name}"))["spec"].take();
    let (old, before) = (spec("old"), uid(&stack, "service/old"));
    let rename = |more: &str| {
        let ports = format!("ports: [{{name: a, port: 80, nodePort: {}}}, {more}]", old["ports"][0]["nodePort"]);
        let new = service("new", &format!("clusterIP: {}, {ports}", old["clusterIP"]));
        install(&stack, &[&new, &service("other", "ports: [{port: 80}]")])
    };

    // The old Service stays if the new one cannot be created.
    let taken = format!("{{name: b, port: 81, nodePort: {}}}", spec("other")["ports"][0]["nodePort"]);
    rename(&taken).apply_fails().assert_says("already allocated");
    assert_eq!(uid(&stack, "service/old"), before);

    // Likewise if the port is to pass to a Service that exists, and its update is invalid.
    let invalid = format!("ports: [{{port: 800000, nodePort: {}}}]", old["ports"][0]["nodePort"]);
    install(&stack, &[&service("other", &invalid)]).apply_fails().assert_says("between 1 and 65535");
    assert_eq!(uid(&stack, "service/old"), before);

    rename("").apply();
    let new = spec("new");
    assert_eq!((&new["clusterIP"], &new["ports"][0]["nodePort"]), (&old["clusterIP"], &old["ports"][0]["nodePort"]));
    assert!(stack.try_live("service/old").is_none());
    stack.assert_plan_is_empty();
}

#[test]
fn an_install_writes_one_object_twice_and_an_edit_writes_each_once() {
    let documents = |data: &str| ["a", "b", "c"].map(|name| config_map(name, data)).join("\n---\n");
    let stack = bundle("", &[&documents("low")]);
    let proxy = stack.proxy();
    for (data, writes) in [("low", 4), ("low\n  wind: calm", 3), ("high", 3)] {
        proxy.clear();
        install(&stack, &[&documents(data)]).apply();
        assert_eq!(proxy.writes().len(), writes, "{data}");
    }
    let id = stack.attributes(BUNDLE)["id"].take();
    assert_eq!(stack.live("configmap/a")["metadata"]["annotations"], json!({"keelson/bundle": id}));
}
