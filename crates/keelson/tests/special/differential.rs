//! hashicorp/kubernetes' special types, run by both providers.

use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use testbed::{Fault, FaultProxy, Provider, Stack};

use super::support::{CERTIFICATE_REQUEST, behind_proxy, create, edit, node, template, workload};

struct Bed {
    stack: Stack,
    proxy: FaultProxy,
    node: String,
    /// Each signing request, as it was just before its deletion.
    signed: Arc<Mutex<Vec<Value>>>,
}

impl Bed {
    fn new(provider: Provider) -> Bed {
        let stack = Stack::new(include_str!("differential.tf"));
        stack.provider(provider).file("robot.csr", CERTIFICATE_REQUEST);
        if provider == Provider::Hashicorp2_25 {
            stack.write(include_str!("differential.tf").replace("expiration_seconds = var.edited ? 7200 : 3600", ""));
        } else {
            stack.file("secrets.tf", include_str!("differential_secrets.tf"));
        }
        let node = node(&stack, json!({}));
        create(&stack, &format!("{node}-rich"), json!({}));
        let mut web = workload(0, json!([{"name": "THEIRS", "value": "1"}]));
        web["metadata"] = json!({"labels": {"taken": "theirs", "other": "theirs"}});
        create(&stack, "deployment/web", web);
        let mut pod = template(json!([]));
        pod["spec"]["restartPolicy"] = "Never".into();
        let schedule = json!({"schedule": "@yearly", "suspend": true, "jobTemplate": {"spec": {"template": pod}}});
        create(&stack, "cronjob/web", json!({"spec": schedule}));
        create(&stack, "serviceaccount/robot", json!({}));
        for reference in ["configmap/minimal", "configmap/rich", "secret/minimal", "secret/rich"] {
            create(&stack, reference, json!({"data": {"taken": "dGhlaXJz", "other": "dGhlaXJz"}}));
        }
        let (proxy, signed) = (behind_proxy(&stack), Arc::<Mutex<Vec<Value>>>::default());
        let (api, record) = (stack.cluster().api().clone(), signed.clone());
        proxy.rule(move |request| {
            if request.verb == "DELETE" && request.path.contains("certificatesigningrequests") {
                let mut live = api.get(&request.path);
                live["spec"]["usages"].as_array_mut().unwrap().sort_by_key(Value::to_string);
                let metadata = ["name", "labels", "annotations"].map(|name| &live["metadata"][name]);
                record.lock().unwrap().push(json!([metadata, live["spec"], live["status"]["conditions"][0]["reason"]]));
            }
            Fault::Pass
        });
        Bed { proxy, stack, node, signed }
    }

    /// With the names that differ between beds taken out.
    fn neutral(&self, value: Value) -> Value {
        let node = self.node.trim_start_matches("node/");
        serde_json::from_str(&value.to_string().replace(node, "NODE").replace(self.stack.namespace(), "NS")).unwrap()
    }

    /// Each edited object, and the names of those who have applied to it.
    fn live(&self) -> Value {
        let own = [format!("namespace/{}", self.stack.namespace()), self.node.clone(), format!("{}-rich", self.node)];
        let shared = "deployment/web cronjob/web serviceaccount/robot configmap/minimal configmap/rich secret/minimal secret/rich";
        let objects = own.iter().map(String::as_str).chain(shared.split(' ')).map(|reference| {
            let live = self.stack.live(reference);
            let metadata = &live["metadata"];
            let entries = metadata["managedFields"].as_array().into_iter().flatten();
            let mut appliers: Vec<_> =
                entries.filter(|entry| entry["operation"] == "Apply").map(|entry| entry["manager"].as_str()).collect();
            appliers.sort();
            let mut annotations = metadata["annotations"].as_object().cloned().unwrap_or_default();
            annotations.retain(|key, _| {
                !["deployment.kubernetes.io/revision", "node.alpha.kubernetes.io/ttl"].contains(&key.as_str())
            });
            json!([reference, metadata["labels"], annotations, live["spec"], live["data"], appliers])
        });
        self.neutral(objects.collect())
    }

    /// What the providers compute, and what they ask of the signer.
    fn computed(&self) -> Value {
        let resources = self.stack.addresses().into_iter().map(|address| {
            let state = self.stack.attributes(&address);
            let claims = state["token"].as_str().map(|token| {
                let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1).unwrap()).unwrap();
                let claims: Value = serde_json::from_slice(&claims).unwrap();
                let lifetime = claims["exp"].as_i64().unwrap() - claims["iat"].as_i64().unwrap();
                let spec = &state["spec"][0];
                let bound = &claims["kubernetes.io"]["secret"]["name"];
                json!([claims["sub"], claims["aud"], lifetime, bound, spec["audiences"], spec["expiration_seconds"]])
            });
            let is_signed = state["certificate"].as_str().map(|pem| pem.starts_with("-----BEGIN CERTIFICATE-----"));
            let metadata = ["name", "uid", "generation", "resource_version"].map(|name| &state["metadata"][0][name]);
            (address, json!([state["id"], state["field_manager"], state["auto_approve"], metadata, claims, is_signed]))
        });
        let mut requests = self.signed.lock().unwrap().clone();
        requests.sort_by_key(Value::to_string);
        self.neutral(json!([resources.collect::<Value>(), requests]))
    }
}

#[track_caller]
fn assert_same(ours: &Value, theirs: &Value) {
    match (ours, theirs) {
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() && ours[0].is_array() => {
            ours.iter().zip(theirs).for_each(|(ours, theirs)| assert_same(ours, theirs))
        }
        _ => assert!(ours == theirs, "Keelson: {ours}\nhashicorp/kubernetes: {theirs}"),
    }
}

#[test]
fn both_providers_do_the_same_and_hashicorp_can_take_over() {
    let (ours, theirs) = (Bed::new(Provider::Keelson), Bed::new(Provider::Hashicorp));
    for edited in [false, true] {
        for bed in [&ours, &theirs] {
            bed.stack.set("edited", edited).apply();
        }
        assert_same(&ours.live(), &theirs.live());
        assert_same(&ours.computed(), &theirs.computed());
    }
    assert_eq!(ours.stack.live("configmap/rich")["data"]["changed"], "after");
    assert!(ours.stack.try_live(&format!("certificatesigningrequest/{}", ours.stack.namespace())).is_none());
    ours.stack.assert_plan_is_empty();

    ours.stack.provider(Provider::Hashicorp).assert_plan_is_empty();
    for bed in [&ours, &theirs] {
        bed.stack.set("edited", false).apply();
    }
    assert_same(&ours.live(), &theirs.live());
}

fn takes_over_from(hashicorp: Provider) {
    let bed = Bed::new(hashicorp);
    let Bed { stack, proxy, node, .. } = &bed;
    stack.apply();
    // hashicorp/kubernetes reads another writer's taint into its state, and would plan to remove it.
    let foreign = json!({"key": "draining", "effect": "NoSchedule"});
    edit(stack, node, json!([{"op": "add", "path": "/spec/taints/0", "value": foreign}]));
    stack.run(&["apply", "-refresh-only", "-auto-approve"]).succeeded();

    proxy.clear();
    stack.provider(Provider::Keelson).apply().assert_says("No changes");
    assert_eq!(proxy.writes().len(), 0);

    stack.set("edited", true).apply();
    let entries = json!({"kept": "1", "changed": "after", "added": "", "taken": "dGhlaXJz", "other": "dGhlaXJz"});
    assert_eq!(stack.live("configmap/minimal")["data"], entries);
    let taints = json!([foreign, {"key": "dedicated", "value": "after", "effect": "NoSchedule"}]);
    assert_eq!(stack.live(node)["spec"]["taints"], taints);
    stack.assert_plan_is_empty();

    stack.destroy();
    let web = stack.live("deployment/web");
    assert_eq!(web["metadata"]["labels"], json!({"other": "theirs"}));
    assert_eq!(web["spec"]["template"]["metadata"]["annotations"], Value::Null);
    assert_eq!(web["spec"]["template"]["spec"]["containers"][0]["env"], json!([{"name": "THEIRS", "value": "1"}]));
    assert_eq!(stack.live(node)["spec"]["taints"], json!([foreign]));
    assert_eq!(stack.live("secret/minimal")["data"], json!({"taken": "dGhlaXJz", "other": "dGhlaXJz"}));
}

#[test]
fn state_of_3_1_is_taken_over() {
    takes_over_from(Provider::Hashicorp);
}

#[test]
fn state_of_2_38_is_taken_over() {
    takes_over_from(Provider::Hashicorp2_38);
}

#[test]
fn state_of_2_25_is_taken_over() {
    takes_over_from(Provider::Hashicorp2_25);
}

#[test]
fn the_data_sources_agree_with_hashicorp_and_follow_pages() {
    let stack = Stack::new(
        r#"
        variable "node" {}
        data "kubernetes_server_version" "it" {}
        data "kubernetes_all_namespaces" "it" {}
        data "kubernetes_nodes" "all" {}
        data "kubernetes_nodes" "chosen" {
          metadata { labels = { pool = var.node } }
        }
        "#,
    );
    let taints = json!([{"key": "a", "effect": "NoSchedule"}]);
    let node = node(
        &stack,
        json!({"podCIDR": "10.1.0.0/24", "providerID": "test://1", "unschedulable": true, "taints": taints}),
    );
    let status = json!({
        "addresses": [{"type": "InternalIP", "address": "192.0.2.7"}],
        "capacity": {"cpu": "2000m"},
        "conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": "2025-03-04T05:06:07Z"}],
        "nodeInfo": {"bootID": "b", "machineID": "m", "systemUUID": "s", "osImage": "o", "kubeletVersion": "v1"},
    });
    stack.cluster().api().patch(&format!("{}/status", stack.path(&node)), &json!({"status": status}));
    testbed::eventually("the controller has annotated the node", || {
        stack.live(&node)["metadata"]["annotations"].is_object()
    });

    // Other tests make namespaces all the time, so both providers get a fixed list: ours in two pages.
    let proxy = behind_proxy(&stack);
    let serve = |pages: &'static [&'static [&'static str]]| {
        proxy.rule(move |request| {
            let is_nodes = request.path.starts_with("/api/v1/nodes") && !request.path.contains("labelSelector");
            if !is_nodes && !request.path.starts_with("/api/v1/namespaces") {
                return Fault::Pass;
            }
            let page = usize::from(request.path.contains("continue=next"));
            let list = json!({
                "apiVersion": "v1",
                "kind": if is_nodes { "NodeList" } else { "NamespaceList" },
                "metadata": {"continue": if page + 1 < pages.len() { "next" } else { "" }},
                "items": pages[page].iter().map(|name| json!({"metadata": {"name": name}})).collect::<Value>(),
            });
            Fault::answer(200, "application/json", list.to_string())
        });
    };
    let results = || {
        stack.apply();
        let [version, namespaces, all, chosen] =
            ["server_version.it", "all_namespaces.it", "nodes.all", "nodes.chosen"]
                .map(|name| stack.attributes(&format!("data.kubernetes_{name}")));
        json!([version, namespaces, all["nodes"][2]["metadata"][0]["name"], chosen["nodes"]])
    };
    serve(&[&["a", "b"], &["c"]]);
    let ours = results();
    serve(&[&["a", "b", "c"]]);
    stack.provider(Provider::Hashicorp);
    assert_same(&ours, &results());
    assert_eq!((&ours[1]["namespaces"], &ours[2]), (&json!(["a", "b", "c"]), &json!("c")));
    assert_eq!(ours[3][0]["spec"][0]["pod_cidrs"], json!(["10.1.0.0/24"]));
}
