//! Edits of a manifest and of a bundle, in parts of an object that another field manager has written.

use serde_json::{Value, json};
use testbed::Stack;

use crate::manifest::support::{Buoys, container, container_mut, deployment, patch_as, take};

/// Two objects with the content `var.object`, each named after the family that has it.
const BOTH: &str = r#"
    variable "object" { type = any }
    resource "kubernetes_manifest" "it" {
      manifest = merge(var.object, { metadata = { name = "manifest", namespace = var.namespace } })
    }
    resource "kubernetes_bundle" "it" {
      yaml      = jsonencode(merge(var.object, { metadata = { name = "bundle" } }))
      namespace = var.namespace
      adopt     = true
      wait      = false
    }
"#;
const NAMES: [&str; 2] = ["manifest", "bundle"];

fn applied(object: &Value) -> Stack {
    let stack = Stack::new(BOTH);
    stack.set("object", object.clone()).apply();
    stack
}

/// The manifest has imported its object, and the bundle will adopt its own.
fn taken_over(mut object: Value, configured: &Value, creator: &str) -> Stack {
    let stack = Stack::new(BOTH);
    for name in NAMES {
        (object["metadata"]["name"], object["metadata"]["namespace"]) = (name.into(), stack.namespace().into());
        let file = stack.file("object.json", object.to_string()).directory().join("object.json");
        stack.kubectl(&["create", "--field-manager", creator, "-f", &file.to_string_lossy()]);
    }
    let [api_version, kind] = ["apiVersion", "kind"].map(|name| object[name].as_str().unwrap());
    let id = format!("apiVersion={api_version},kind={kind},namespace={},name=manifest", stack.namespace());
    stack.set("object", configured.clone()).import("kubernetes_manifest.it", &id);
    stack
}

fn buoys_with(name: &str, schema: Value) -> Buoys {
    let mut buoys = Buoys::new();
    for version in buoys.definition["spec"]["versions"].as_array_mut().unwrap() {
        version["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"][name] = schema.clone();
    }
    buoys
}

fn patch_both(stack: &Stack, manager: &str, kind: &str, patch: Value) {
    for name in NAMES {
        patch_as(stack, manager, &format!("{kind}/{name}"), patch.clone());
    }
}

#[track_caller]
fn assert_both(stack: &Stack, kind: &str, part: impl Fn(&Value) -> Value, expected: Value) {
    for name in NAMES {
        assert_eq!(part(&stack.live(&format!("{kind}/{name}"))), expected, "{name}");
    }
    stack.assert_plan_is_empty();
}

/// The plan must warn once for each object.
#[track_caller]
fn assert_names_twice(stack: &Stack, path: &str) {
    let text = stack.plan().text;
    assert_eq!(text.matches(&format!("{path} cannot stand beside")).count(), 2, "{text}");
}

#[test]
fn an_item_whose_key_was_edited_by_hand_can_be_dropped_and_edited() {
    let service = |ports: Value| json!({"apiVersion": "v1", "kind": "Service", "spec": {"ports": ports}});
    let stack = applied(&service(json!([{"name": "http", "port": 80}, {"name": "debug", "port": 9000}])));
    let ports = json!([{"name": "http", "port": 81, "targetPort": 80}, {"name": "debug", "port": 9001}]);
    patch_both(&stack, "k9s", "service", json!({"spec": {"ports": ports}}));

    stack.set("object", service(json!([{"name": "web", "port": 82}]))).apply();

    let expected = json!([{"name": "web", "port": 82, "targetPort": 82, "protocol": "TCP"}]);
    assert_both(&stack, "service", |live| live["spec"]["ports"].clone(), expected);
}

#[test]
fn a_dropped_object_keeps_only_additions_that_can_stand_alone() {
    let parts = |port: u16, user: u16| {
        json!({
            "livenessProbe": {"httpGet": {"port": port}},
            "readinessProbe": {"httpGet": {"port": port}},
            "securityContext": {"runAsUser": user, "seccompProfile": {"type": "RuntimeDefault"}},
        })
    };
    let stack = applied(&deployment(parts(80, 1)));
    let mut edited = deployment(parts(81, 2));
    container_mut(&mut edited)["securityContext"]["runAsGroup"] = 3.into();
    container_mut(&mut edited)["securityContext"]["seccompProfile"] =
        json!({"type": "Localhost", "localhostProfile": "x"});
    patch_both(&stack, "k9s", "deployment", edited);

    for name in NAMES {
        let containers = json!([{"name": "app", "livenessProbe": {"initialDelaySeconds": 5}}]);
        let (metadata, spec) = (json!({"name": name}), json!({"template": {"spec": {"containers": containers}}}));
        let tuned = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec});
        let file = stack.file("tuned.json", tuned.to_string()).directory().join("tuned.json");
        stack.kubectl(&["apply", "--server-side", "--field-manager=tuner", "-f", &file.to_string_lossy()]);
    }

    assert_names_twice(stack.set("object", deployment(json!({}))), "containers[0].livenessProbe.initialDelaySeconds");
    stack.apply().assert_does_not_say("periodSeconds cannot stand");

    let left =
        |live: &Value| json!(["livenessProbe", "readinessProbe", "securityContext"].map(|it| &container(live)[it]));
    assert_both(&stack, "deployment", left, json!([null, null, {"runAsGroup": 3}]));
}

#[test]
fn a_custom_kinds_dropped_object_goes_whole_if_it_needs_what_was_configured() {
    let members = json!({"name": {"type": "string"}, "note": {"type": "string"}});
    let buoys = buoys_with("chain", json!({"type": "object", "required": ["name"], "properties": members}));
    let stack = Stack::new(BOTH);
    buoys.install(&stack);
    let (mut buoy, kind) = (buoys.buoy(json!({"depth": 1, "chain": {"name": "a"}})), format!("buoys.{}", buoys.group));
    stack.set("object", buoy.clone()).apply();
    patch_both(&stack, "operator", &kind, json!({"spec": {"chain": {"note": "b"}}}));

    take(&mut buoy["spec"], "chain");
    assert_names_twice(stack.set("object", buoy), "spec.chain.note");
    stack.apply();

    assert_both(&stack, &kind, |live| live["spec"].clone(), json!({"depth": 1, "flashes": 3}));
}

#[test]
fn the_plan_names_a_similar_item_that_a_new_list_replaces() {
    let mut workload = deployment(json!({}));
    let stack = applied(&workload);
    let tolerations = |key: &str| json!([{"key": key, "operator": "Exists"}]);
    let patch = json!({"spec": {"template": {"spec": {"tolerations": tolerations("spot")}}}});
    patch_both(&stack, "spot-operator", "deployment", patch);

    workload["spec"]["template"]["spec"]["tolerations"] = tolerations("gpu");
    assert_names_twice(stack.set("object", workload), "spec.template.spec.tolerations[0]");
    let planned = stack.plan().change("kubernetes_manifest.it")["after"].clone();
    assert!(!planned.to_string().contains("\"spot\""), "{planned}");
    stack.apply();

    assert_both(
        &stack,
        "deployment",
        |live| live["spec"]["template"]["spec"]["tolerations"].clone(),
        tolerations("gpu"),
    );
}

#[test]
fn the_plan_names_what_an_edited_peer_loses_of_its_unconfigured_parts() {
    let policy = |block: Value| {
        let spec = json!({"podSelector": {}, "ingress": [{"from": [{"ipBlock": block}]}]});
        json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "spec": spec})
    };
    let whole = json!({"cidr": "10.0.0.0/8", "except": ["10.1.0.0/16"]});
    let stack = taken_over(policy(whole.clone()), &policy(json!({"cidr": "10.0.0.0/8"})), "kubectl-create");
    let block = |live: &Value| live["spec"]["ingress"][0]["from"][0]["ipBlock"].clone();
    stack.apply().assert_does_not_say("cannot stand beside");
    assert_both(&stack, "networkpolicy", block, whole);

    let narrower = json!({"cidr": "10.0.0.0/9"});
    assert_names_twice(stack.set("object", policy(narrower.clone())), "spec.ingress[0].from[0].ipBlock.except");
    stack.apply();
    assert_both(&stack, "networkpolicy", block, narrower);
}

#[test]
fn a_rule_keeps_unconfigured_names_until_it_is_for_other_resources() {
    let rule = |resource: &str, verb: &str| json!({"apiGroups": [""], "resources": [resource], "verbs": [verb]});
    let named = |mut rule: Value| {
        rule["resourceNames"] = json!(["lock"]);
        rule
    };
    let role = |rule: Value| json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "rules": [rule]});
    let stack = taken_over(role(named(rule("configmaps", "get"))), &role(rule("configmaps", "get")), "kubectl-create");
    stack.apply();

    stack.set("object", role(rule("configmaps", "update"))).apply().assert_does_not_say("cannot stand beside");
    assert_both(&stack, "role", |live| live["rules"][0].clone(), named(rule("configmaps", "update")));

    assert_names_twice(stack.set("object", role(rule("pods", "list"))), "rules[0].resourceNames");
    stack.apply();
    assert_both(&stack, "role", |live| live["rules"][0].clone(), rule("pods", "list"));
}

#[test]
fn an_imported_value_is_emptied_as_planned_or_the_plan_says_that_it_stays() {
    let object = |kind: &str, value: &str| json!({"apiVersion": "v1", "kind": kind, "data": {"proxy": value}});
    for (kind, writer, expected) in
        [("ConfigMap", "kubectl-edit", ""), ("ConfigMap", "injector", "b2xk"), ("Secret", "injector", "b2xk")]
    {
        let empty = json!({"apiVersion": "v1", "kind": kind, "metadata": {"labels": {"inject": "yes"}}});
        let stack = taken_over(empty, &object(kind, ""), "kubectl-create");
        patch_both(&stack, writer, &kind.to_lowercase(), object(kind, "b2xk"));
        stack.run(&["state", "rm", "kubernetes_manifest.it"]).succeeded();
        let id = format!("apiVersion=v1,kind={kind},namespace={},name=manifest", stack.namespace());
        stack.import("kubernetes_manifest.it", &id);
        let text = stack.plan().text;
        assert_eq!(text.contains("data.proxy is left to \"injector\""), !expected.is_empty(), "{text}");
        stack.apply();
        assert_eq!(stack.live(&format!("{}/manifest", kind.to_lowercase()))["data"]["proxy"], expected);
        stack.assert_plan_is_empty();
    }
}

#[test]
fn an_empty_node_name_leaves_a_pod_on_its_node() {
    let mut pod =
        json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "app", "image": "app:1"}]}});
    let stack = applied(&pod);
    let node = |name: &str| stack.live(&format!("pod/{name}"))["spec"]["nodeName"].take();
    testbed::eventually("the pods have a node", || NAMES.iter().all(|name| node(name).is_string()));

    pod["spec"]["nodeName"] = "".into();
    stack.set("object", pod).apply().assert_says("0 destroyed");

    assert_both(&stack, "pod", |live| live["spec"]["nodeName"].clone(), node("manifest"));
}

#[test]
fn a_pods_toleration_may_spell_out_its_operator_or_drop_it() {
    let pod = |tolerations: Value| {
        let spec = json!({"containers": [{"name": "app", "image": "app:1"}], "tolerations": tolerations});
        json!({"apiVersion": "v1", "kind": "Pod", "spec": spec})
    };
    let [bare, spelled] = [json!({"key": "a"}), json!({"key": "a", "operator": "Equal"})];
    for (first, second) in [(&bare, &spelled), (&spelled, &bare)] {
        let stack = applied(&pod(json!([first])));

        let added = json!({"key": "b", "operator": "Exists"});
        stack.set("object", pod(json!([second, added]))).apply().assert_says("0 destroyed");

        assert_both(
            &stack,
            "pod",
            |live| json!(live["spec"]["tolerations"].as_array().unwrap()[..2]),
            json!([first, added]),
        );
    }
}

#[test]
fn a_list_that_the_crd_fills_in_again_is_not_said_to_go() {
    let text = json!({"type": "string"});
    let light = json!({"type": "object", "properties": {"kind": {"type": "string", "default": "fixed"}}});
    let route = json!({"type": "object", "properties": {"to": text, "lights": {"type": "array", "items": light, "default": [{}]}}});
    let buoys = buoys_with("routes", json!({"type": "array", "items": route}));
    buoys.install(&Stack::new(""));
    let buoy = |to: &str| buoys.buoy(json!({"routes": [{"to": to}]}));
    let stack = taken_over(buoy("north"), &buoy("north"), "kubectl-create");
    stack.apply();

    stack.set("object", buoy("south")).apply().assert_does_not_say("cannot stand beside");

    let expected = json!([{"to": "south", "lights": [{"kind": "fixed"}]}]);
    assert_both(&stack, &format!("buoys.{}", buoys.group), |live| live["spec"]["routes"].clone(), expected);
}

#[test]
fn a_claim_template_of_an_adopted_set_keeps_a_dropped_source() {
    let source = json!({"apiGroup": "snapshot.storage.k8s.io", "kind": "VolumeSnapshot", "name": "seed"});
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let mut without = deployment(json!({}));
    without["kind"] = "StatefulSet".into();
    without["spec"]["volumeClaimTemplates"] = json!([{"metadata": {"name": "data"}, "spec": claim}]);
    let mut with = without.clone();
    with["spec"]["volumeClaimTemplates"][0]["spec"]["dataSource"] = source.clone();
    let stack = taken_over(with.clone(), &with, "kubectl-create");
    stack.apply();
    let uids = || NAMES.map(|name| stack.uid(&format!("statefulset/{name}")));
    let first_uids = uids();

    for object in [without, with] {
        stack.set("object", object).apply();
        let live_source = |live: &Value| live["spec"]["volumeClaimTemplates"][0]["spec"]["dataSource"].clone();
        assert_both(&stack, "statefulset", live_source, source.clone());
    }
    assert_eq!(uids(), first_uids);
}

#[test]
fn a_job_can_drop_a_parallelism_that_someone_has_changed() {
    let pod = json!({"spec": {"restartPolicy": "Never", "containers": [{"name": "app", "image": "app:1"}]}});
    let spec = json!({"suspend": true, "parallelism": 0, "template": pod});
    let mut job = json!({"apiVersion": "batch/v1", "kind": "Job", "spec": spec});
    let stack = applied(&job);
    patch_both(&stack, "k9s", "job", json!({"spec": {"parallelism": 2}}));

    take(&mut job["spec"], "parallelism");
    stack.set("object", job).apply();

    assert_both(&stack, "job", |live| live["spec"]["parallelism"].clone(), json!(1));
}

#[test]
fn the_plan_names_what_another_manager_has_in_a_block_that_a_typed_resource_adds() {
    let class = |block: &str| {
        format!(
            "resource \"kubernetes_runtime_class_v1\" \"it\" {{\nmetadata {{ name = var.namespace }}\nhandler = \"runc\"\n{block}\n}}"
        )
    };
    let stack = Stack::new(class(""));
    stack.apply();
    let reference = format!("runtimeclass/{}", stack.namespace());
    patch_as(&stack, "k9s", &reference, json!({"overhead": {"podFixed": {"cpu": "1", "memory": "1Gi"}}}));

    let run = stack.write(class("overhead { pod_fixed = { cpu = \"2\" } }")).apply();

    run.assert_says("overhead.podFixed.memory cannot stand beside").assert_does_not_say("cpu cannot");
    assert_eq!(stack.live(&reference)["overhead"], json!({"podFixed": {"cpu": "2"}}));
    stack.assert_plan_is_empty();
}

#[test]
fn a_configured_zero_in_a_new_block_is_not_said_to_go() {
    let set = |block: &str| {
        format!(
            r#"resource "kubernetes_stateful_set_v1" "it" {{
              wait_for_rollout = false
              metadata {{
                name      = "db"
                namespace = var.namespace
              }}
              spec {{
                service_name = "db"
                selector {{ match_labels = {{ app = "db" }} }}
                template {{
                  metadata {{ labels = {{ app = "db" }} }}
                  spec {{
                    container {{
                      name  = "db"
                      image = "db:1"
                    }}
                  }}
                }}
                {block}
              }}
            }}"#
        )
    };
    let stack = Stack::new(set(""));
    stack.apply();
    patch_as(&stack, "k9s", "statefulset/db", json!({"spec": {"ordinals": {"start": 2}}}));

    stack.write(set("ordinals { start = 0 }")).apply().assert_does_not_say("cannot stand beside");

    assert_eq!(stack.live("statefulset/db")["spec"]["ordinals"]["start"].as_i64().unwrap_or(0), 0);
}
