//! `data.kubernetes_nodes`.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::json;
use tfplugin::schema::Schema;
use tfplugin::{Call, Reader, Result, Value};

use super::all_namespaces::{digest_of_names, list};
use crate::Json;
use crate::arguments::tables::{self, api_resource};
use crate::catalog::{Field, block, blocks, boolean, common, int, lookup, string, string_map, strings};
use crate::live::Context;
use crate::schema::convert::{Zeros, from_json};
use crate::schema::validate::validate;

pub struct Nodes(pub Arc<Context>);

fn node() -> Vec<Field> {
    let metadata = vec![
        string("name"),
        string_map("labels"),
        string_map("annotations"),
        int("generation"),
        string("resource_version"),
        string("uid"),
    ];
    let spec = vec![
        string("pod_cidr").json("podCIDR"),
        strings("pod_cidrs").json("podCIDRs"),
        string("provider_id").json("providerID"),
        blocks("taints", "taints", ["key", "value", "effect"].map(string).into()),
        boolean("unschedulable"),
    ];
    let condition = ["type", "status", "reason", "message", "last_heartbeat_time", "last_transition_time"];
    let info = vec![
        string("architecture"),
        string("boot_id").json("bootID"),
        string("container_runtime_version"),
        string("kernel_version"),
        string("kube_proxy_version"),
        string("kubelet_version"),
        string("machine_id").json("machineID"),
        string("operating_system"),
        string("os_image"),
        string("system_uuid").json("systemUUID"),
    ];
    let status = vec![
        blocks("addresses", "addresses", ["address", "type"].map(string).into()),
        string_map("allocatable"),
        string_map("capacity"),
        blocks("conditions", "conditions", condition.map(string).into()),
        block("node_info", info).required(),
    ];
    [block("metadata", metadata), block("spec", spec), block("status", status)].map(Field::required).into()
}

fn fields() -> Vec<Field> {
    let labels = common::labels().required().describe("The labels that a node must have, all of them.");
    vec![
        block("metadata", vec![labels]).describe("Chooses the nodes, by default all."),
        blocks("nodes", "nodes", node())
            .read_only()
            .describe("The nodes, each with its `metadata`, `spec` and `status`."),
        tables::id("A SHA-256 digest of the nodes' names."),
    ]
}

/// Users' expressions expect times as Go prints them.
fn respell_times(node: &mut Json) {
    let conditions = node.pointer_mut("/status/conditions").and_then(Json::as_array_mut);
    for condition in conditions.into_iter().flatten().filter(|condition| condition.is_object()) {
        for name in ["lastHeartbeatTime", "lastTransitionTime"] {
            let time = condition[name].as_str().unwrap_or("0001-01-01T00:00:00Z");
            condition[name] = time.replace('T', " ").replace('Z', " +0000 UTC").into();
        }
    }
}

#[async_trait]
impl Reader for Nodes {
    fn schema(&self) -> Schema {
        tables::schema(&fields(), "Lists the cluster's nodes, or those with certain labels.")
    }

    fn validate(&self, call: &Call, config: &Value) {
        validate(call, &fields(), config);
    }

    async fn read(&self, call: &Call, mut config: Value) -> Result<Value> {
        let labels = lookup(&config, "metadata.labels").as_map().into_iter().flatten();
        let terms: Vec<String> = labels.filter_map(|(key, value)| Some(format!("{key}={}", value.as_str()?))).collect();
        let selector = (!terms.is_empty()).then(|| terms.join(","));
        let mut nodes = list(&self.0, call, api_resource("v1", "Node", "nodes", false), selector).await?;
        nodes.iter_mut().for_each(respell_times);
        config.set("id", digest_of_names(&nodes));
        config.set("nodes", from_json(&fields(), &json!({"nodes": nodes}), Zeros::All).get("nodes").clone());
        Ok(config)
    }
}
