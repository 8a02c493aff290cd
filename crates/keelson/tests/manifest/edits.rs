//! An edit to the configuration reaches the object, and nothing else does.

use serde_json::{Value, json};
use testbed::{Action, Stack, eventually};

use super::support::*;

fn claim(spec: Value) -> Value {
    let mut whole = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    whole.as_object_mut().unwrap().extend(spec.as_object().unwrap().clone());
    json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "spec": whole})
}

#[test]
fn edits_that_a_plain_apply_gets_wrong_are_made_in_place() {
    let plugins = json!([{"name": "PLUGINS", "value": "/base"}, {"name": "PLUGINS", "value": "$(PLUGINS):/extra"}]);
    let probe = json!({"httpGet": {"path": "/", "port": 80}});
    let mut manifests = json!({
        "repeats": deployment(json!({"env": plugins, "ports": [{"name": "web", "containerPort": 7000}]})),
        "gains-repeats": deployment(json!({"env": [plugins[0]]})),
        "loses-repeats": deployment(json!({"env": plugins})),
        "recreates": deployment(json!({})),
        "drops": deployment(json!({"args": ["a"], "livenessProbe": probe, "resources": {"limits": {"cpu": 1}}})),
        "unscaled": deployment(json!({})),
        "keys": config_map(json!({"stays": "1.10", "goes": "x"})),
        "claim": claim(json!({"storageClassName": "no-volumes", "volumeMode": "Block"})),
    });
    manifests["unscaled"]["spec"]["replicas"] = 2.into();
    manifests["unscaled"]["spec"]["paused"] = true.into();
    manifests["keys"]["metadata"] = json!({"labels": {"goes": "x"}, "finalizers": ["example.com/ours"]});
    let stack = Stack::new(EACH);
    stack.set("manifests", manifests.clone()).apply();
    assert_eq!(container(&stack.live("deployment/repeats"))["env"], plugins);
    let others = json!({"labels": {"theirs": "x"}, "finalizers": ["example.com/ours", "example.com/theirs"]});
    patch_as(&stack, "controller", "configmap/keys", json!({"metadata": others}));

    container_mut(&mut manifests["repeats"])["ports"][0]["containerPort"] = 7001.into();
    container_mut(&mut manifests["gains-repeats"])["env"] = plugins.clone();
    container_mut(&mut manifests["loses-repeats"])["env"] = json!([plugins[0]]);
    manifests["recreates"]["spec"]["strategy"] = json!({"type": "Recreate"});
    *container_mut(&mut manifests["drops"]) = json!({"name": "app", "image": "app:1", "args": null});
    take(&mut manifests["unscaled"]["spec"], "replicas");
    manifests["keys"] = config_map(json!({"stays": "1.1"}));
    manifests["claim"] = claim(json!({}));
    stack
        .set("manifests", manifests)
        .apply()
        .assert_says("0 added, 8 changed, 0 destroyed")
        .assert_does_not_say("Warning");

    let live = |name: &str| container(&stack.live(&format!("deployment/{name}"))).clone();
    assert_eq!(live("repeats")["env"], plugins);
    assert_eq!(live("repeats")["ports"], json!([{"name": "web", "containerPort": 7001, "protocol": "TCP"}]));
    assert_eq!(live("gains-repeats")["env"], plugins);
    assert_eq!(live("loses-repeats")["env"], json!([plugins[0]]));
    assert_eq!(stack.live("deployment/recreates")["spec"]["strategy"], json!({"type": "Recreate"}));
    let drops = live("drops");
    assert_eq!(
        [&drops["args"], &drops["livenessProbe"], &drops["resources"]],
        [&Value::Null, &Value::Null, &json!({})]
    );
    assert_eq!(stack.live("deployment/unscaled")["spec"]["replicas"], 2);
    let keys = stack.live("configmap/keys");
    assert_eq!((&keys["data"], &keys["metadata"]["labels"]), (&json!({"stays": "1.1"}), &json!({"theirs": "x"})));
    assert_eq!(keys["metadata"]["finalizers"], json!(["example.com/theirs"]));
    assert_eq!(object(&stack, &address("keys"))["data"], json!({"stays": "1.1"}));
    let claim = &stack.live("pvc/claim")["spec"];
    assert_eq!([&claim["storageClassName"], &claim["volumeMode"]], ["no-volumes", "Block"]);
    stack.assert_plan_is_empty();
}

#[test]
fn scalars_take_the_types_that_the_kind_wants() {
    let stack = Stack::new(EACH);
    let buoys = Buoys::new();
    buoys.install(&stack);
    let extra =
        json!({"mixed": [1, "1", true, {"a": [0.5]}, []], "big": 9007199254740993_i64, "off": false, "none": {}});
    let mut manifests = json!({
        "workload": deployment(json!({"stdin": "true", "args": [1, true], "resources": {"limits": {"cpu": 0.5}}})),
        "ports": {"apiVersion": "v1", "kind": "Service", "spec": {"ports": [
            {"name": "a", "port": "80", "targetPort": "8080"},
            {"name": "b", "port": 81, "targetPort": "web"},
        ]}},
        "text": config_map(json!({"count": 3, "flag": false, "empty": ""})),
        "secret": {"apiVersion": "v1", "kind": "Secret", "stringData": {"pin": 1234}, "data": {"wrapped": "YWJj\nZGVm\n"}},
        "custom": buoys.buoy(json!({"colour": 7, "depth": "0", "lit": "false", "port": "80", "extra": extra})),
    });
    manifests["workload"]["spec"]["replicas"] = "0".into();
    stack.set("manifests", manifests.clone()).apply().assert_does_not_say("Warning");

    let workload = stack.live("deployment/workload");
    assert_eq!(workload["spec"]["replicas"], 0);
    assert_eq!((&container(&workload)["stdin"], &container(&workload)["args"]), (&json!(true), &json!(["1", "true"])));
    let ports = &stack.live("service/ports")["spec"]["ports"];
    assert_eq!([&ports[0]["targetPort"], &ports[1]["targetPort"]], [&json!(8080), &json!("web")]);
    assert_eq!(stack.live("configmap/text")["data"], json!({"count": "3", "flag": "false", "empty": ""}));
    assert_eq!(stack.live("secret/secret")["data"], json!({"pin": base64("1234"), "wrapped": base64("abcdef")}));
    assert_eq!(
        stack.live(&buoys.reference("custom"))["spec"],
        json!({"colour": "7", "depth": 0, "lit": false, "port": 80, "flashes": 3, "extra": extra})
    );
    stack.assert_plan_is_empty();

    manifests["custom"] = buoys.buoy(json!({"depth": "5", "extra": {"big": "9007199254740993"}}));
    stack.set("manifests", manifests).apply();
    let spec = &stack.live(&buoys.reference("custom"))["spec"];
    assert_eq!(*spec, json!({"depth": 5, "flashes": 3, "extra": {"big": "9007199254740993"}}));
    stack.assert_plan_is_empty();
}

#[test]
fn only_what_kubernetes_cannot_change_is_replaced() {
    let sealed =
        |value: &str| json!({"apiVersion": "v1", "kind": "Secret", "immutable": true, "stringData": {"a": value}});
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "spec": {
        "suspend": true, "completions": 2,
        "template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "app", "image": "app:1"}]}},
    }});
    let mut manifests = json!({
        "selector": deployment(json!({})),
        "renamed": config_map(json!({})),
        "sealed": sealed("first"),
        "sealed-label": sealed("first"),
        "job": job,
        "job-ttl": job,
        "shrunk": claim(json!({"storageClassName": "no-volumes"})),
        "respelled": claim(json!({"storageClassName": "no-volumes"})),
    });
    let stack = Stack::new(EACH);
    stack.set("manifests", manifests.clone()).apply();

    manifests["selector"]["spec"]["selector"]["matchLabels"]["app"] = "other".into();
    manifests["selector"]["spec"]["template"]["metadata"]["labels"]["app"] = "other".into();
    manifests["renamed"]["metadata"] = json!({"name": "other"});
    manifests["sealed"] = sealed("second");
    manifests["sealed-label"]["metadata"] = json!({"labels": {"a": "b"}});
    container_mut(&mut manifests["job"])["image"] = "app:2".into();
    manifests["job-ttl"]["spec"]["ttlSecondsAfterFinished"] = 60.into();
    manifests["job-ttl"]["spec"]["completions"] = "2".into();
    manifests["shrunk"]["spec"]["resources"]["requests"]["storage"] = "1Mi".into();
    manifests["respelled"]["spec"]["resources"]["requests"]["storage"] = "1024Mi".into();
    let plan = stack.set("manifests", manifests).plan();

    assert_eq!(plan.replace_paths(&address("selector")), ["manifest.spec.selector.matchLabels"]);
    assert_eq!(plan.replace_paths(&address("renamed")), ["manifest.metadata.name"]);
    for name in ["sealed", "job", "shrunk"] {
        assert_eq!(plan.action(&address(name)), Action::Replace, "{name}");
    }
    for name in ["sealed-label", "job-ttl", "respelled"] {
        assert_eq!(plan.action(&address(name)), Action::Update, "{name}");
    }
    assert!(plan.text.contains("/shrunk\" can lose data"), "{}", plan.text);
    stack.apply_plan(&plan);
    assert_eq!(stack.live("secret/sealed")["data"]["a"], base64("second"));
    assert_eq!(stack.live("job/job-ttl")["spec"]["ttlSecondsAfterFinished"], 60);
    assert_eq!(stack.try_live("configmap/renamed"), None);
    stack.assert_plan_is_empty();
}

#[test]
fn a_generated_name_and_a_missing_namespace_are_filled_in() {
    let stack = Stack::new(
        r#"
        variable "tide" { default = "low" }
        resource "kubernetes_manifest" "tides" {
          manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { generateName = "tides-" }, data = { tide = var.tide } }
        }
        resource "kubernetes_manifest" "stray" {
          manifest = {
            apiVersion = "rbac.authorization.k8s.io/v1"
            kind       = "ClusterRole"
            metadata   = { name = "stray-namespace", namespace = var.tide }
          }
        }
        "#,
    );
    stack.apply();
    let metadata = object(&stack, "kubernetes_manifest.tides")["metadata"].take();
    let reference = format!("configmap/{}", metadata["name"].as_str().unwrap());
    assert_eq!(metadata["namespace"], "default");

    stack.set("tide", "high").apply().assert_says("0 added, 2 changed, 0 destroyed");
    assert_eq!(stack.live(&reference)["data"]["tide"], "high");
    stack.assert_plan_is_empty();
    stack.destroy();
    eventually("both are gone", || {
        stack.try_live(&reference).or(stack.try_live("clusterrole/stray-namespace")).is_none()
    });
}

#[test]
fn an_edit_gives_a_custom_kind_an_empty_list_and_takes_it_away() {
    let stack = Stack::new(EACH);
    let buoys = Buoys::new();
    buoys.install(&stack);
    let edits = [
        ("emptied", json!({"bands": ["red"], "lit": true}), json!({"bands": [], "lit": true})),
        ("dropped", json!({"bands": [], "lit": true}), json!({"lit": true})),
        ("alone", json!({"lit": true}), json!({"bands": []})),
        ("patched", json!({"extra": {"a": 1}}), json!({"extra": {}, "bands": []})),
    ];
    let before: Value = edits.iter().map(|(name, spec, _)| (*name, buoys.buoy(spec.clone()))).collect();
    let after: Value = edits.iter().map(|(name, _, spec)| (*name, buoys.buoy(spec.clone()))).collect();
    stack.set("manifests", before).apply();
    stack.set("manifests", after).apply();
    for (name, _, mut spec) in edits {
        spec["flashes"] = 3.into();
        assert_eq!(stack.live(&buoys.reference(name))["spec"], spec, "{name}");
    }
    stack.assert_plan_is_empty();
}

#[test]
fn a_pod_takes_an_empty_block_and_a_toleration_in_place() {
    let stack = Stack::new(EACH);
    let mut pod =
        json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "app", "image": "app:1"}]}});
    stack.set("manifests", json!({"app": pod})).apply();
    let uid = stack.uid("pod/app");

    // The cluster has given it two others with this effect.
    let toleration = json!({"key": "ours", "effect": "NoExecute"});
    pod["spec"]["tolerations"] = json!([toleration]);
    pod["spec"]["affinity"] = json!({});
    stack.set("manifests", json!({"app": pod})).apply();

    assert!(stack.live("pod/app")["spec"]["tolerations"].as_array().unwrap().contains(&toleration));
    assert_eq!(stack.uid("pod/app"), uid);
    stack.assert_plan_is_empty();
}
