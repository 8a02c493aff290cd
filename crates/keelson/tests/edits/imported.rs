//! The first edit of an imported manifest.

use serde_json::json;
use testbed::Stack;

use crate::manifest::support::{EACH, address};

#[test]
fn a_port_takes_its_target_along_and_a_secrets_dropped_key_is_named() {
    let stack = Stack::new(EACH);
    let mut manifests = json!({
        "web": {"apiVersion": "v1", "kind": "Service", "spec": {"ports": [{"name": "web", "port": 80}]}},
        "login": {"apiVersion": "v1", "kind": "Secret", "stringData": {"user": "pilot", "spare": "hunter2"}},
    });
    stack.set("manifests", manifests.clone());
    for (name, mut object) in manifests.as_object().unwrap().clone() {
        object["metadata"] = json!({"name": name});
        stack.kubectl_create(object.to_string());
        let (kind, namespace) = (object["kind"].as_str().unwrap(), stack.namespace());
        stack.import(&address(&name), &format!("apiVersion=v1,kind={kind},namespace={namespace},name={name}"));
    }

    manifests["web"]["spec"]["ports"][0]["port"] = 81.into();
    manifests["login"]["stringData"] = json!({"user": "pilot"});
    stack.set("manifests", manifests).apply().assert_says("keys that the configuration lacks: spare");

    assert_eq!(stack.live("service/web")["spec"]["ports"][0]["targetPort"], 81);
}
