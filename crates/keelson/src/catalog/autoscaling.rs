//! The `autoscaling` group.

use serde_json::json;
use tfplugin::{Call, Diagnostic, Path, Value};

use super::common::*;
use super::words::*;
use crate::Json;

pub const KINDS: &[&Kind] = &[&V1, &V2, &BETA, &UNVERSIONED];

const V1: Kind = Kind {
    names: &["kubernetes_horizontal_pod_autoscaler_v1"],
    api_version: "autoscaling/v1",
    kind: "HorizontalPodAutoscaler",
    plural: "horizontalpodautoscalers",
    fields: || vec![metadata(), spec()],
    ..Kind::BASE
};

const V2: Kind = Kind {
    names: &["kubernetes_horizontal_pod_autoscaler_v2"],
    api_version: "autoscaling/v2",
    fields: || vec![metadata(), spec_with_metrics().with(CPU_TARGET, Field::without_effect)],
    identity_version: 1,
    ..V1
};

const BETA: Kind = Kind {
    names: &["kubernetes_horizontal_pod_autoscaler_v2beta2"],
    successor: Some(V2.names[0]),
    api_version: "autoscaling/v2beta2",
    identity_version: 0,
    data_source: DataSource::NONE,
    ..V2
};

/// It takes either version's way to state a target. The CPU target is short for one metric, so each follows the other.
const UNVERSIONED: Kind = Kind {
    names: &["kubernetes_horizontal_pod_autoscaler"],
    api_version: V2.api_version,
    fields: || {
        let spec = spec_with_metrics()
            .with(CPU_TARGET, |target| target.recomputed_if(|edit| edit.changes("spec.metric")))
            .with("metric", |metrics| {
                metrics
                    .recomputed_if(|edit| edit.changes("spec.target_cpu_utilization_percentage"))
                    .picked_if(|seen| seen.block.get(CPU_TARGET).as_int().is_some_and(|target| target > 0))
            });
        vec![metadata(), spec]
    },
    validate: has_one_kind_of_target,
    to_api: expand_cpu_target,
    from_api: find_cpu_target,
    ..BETA
};

const CPU_TARGET: &str = "target_cpu_utilization_percentage";
const CPU_TARGET_JSON: &str = "targetCPUUtilizationPercentage";

fn cpu_metrics(percentage: &Json) -> Json {
    let target = json!({"type": "Utilization", "averageUtilization": percentage});
    json!([{"type": "Resource", "resource": {"name": "cpu", "target": target}}])
}

fn expand_cpu_target(autoscaler: &mut Json) {
    if let Some(Json::Object(spec)) = autoscaler.get_mut("spec")
        && let Some(percentage) = spec.remove(CPU_TARGET_JSON)
    {
        spec.entry("metrics").or_insert_with(|| cpu_metrics(&percentage));
    }
}

/// An import shows both spellings, since the configuration may use either.
fn find_cpu_target(autoscaler: &mut Json, state: &Value) {
    let percentage = autoscaler["spec"]["metrics"][0]["resource"]["target"]["averageUtilization"].clone();
    if let Some(Json::Object(spec)) = autoscaler.get_mut("spec")
        && spec.get("metrics") == Some(&cpu_metrics(&percentage))
    {
        spec.insert(CPU_TARGET_JSON.into(), percentage);
        if !state.is_null() && lookup(state, "spec.metric").items().is_empty() {
            spec.remove("metrics");
        }
    }
}

fn has_one_kind_of_target(call: &Call, config: &Value) {
    let spec = config.get("spec").at(0);
    if spec.get(CPU_TARGET).as_int().is_some_and(|target| target > 0) && !spec.get("metric").items().is_empty() {
        call.report(
            Diagnostic::warning("Setting has no effect")
                .detail(format!("The metric blocks take the place of {CPU_TARGET}. Remove it."))
                .at(Path::attribute("spec").index(0).field(CPU_TARGET)),
        );
    }
}

fn reference(name: &'static str) -> Field {
    block(name, vec![string("api_version"), string("kind").required(), string("name").required()]).required()
}

fn spec() -> Field {
    let fields = vec![
        reference("scale_target_ref"),
        int("min_replicas").default(1),
        int("max_replicas").required(),
        int(CPU_TARGET).json(CPU_TARGET_JSON).computed().usually(80),
    ];
    block("spec", fields).required()
}

fn spec_with_metrics() -> Field {
    // With no window, scaling down waits five minutes and scaling up does not wait.
    let scale_down = scaling_rules("scale_down").with("stabilization_window_seconds", Field::distinct);
    let scale_down = scale_down.with("policy", |policies| policies.usually(vec![policy("Percent", 100)]));
    let scale_up = scaling_rules("scale_up")
        .with("policy", |policies| policies.usually(vec![policy("Pods", 4), policy("Percent", 100)]));
    spec().and(metrics()).and(block("behavior", vec![scale_up, scale_down]).computed().never_added())
}

/// One of the server's own scaling policies.
fn policy(unit: &str, value: i64) -> Value {
    Value::object([("type", unit.into()), ("value", value.into()), ("period_seconds", 15.into())])
}

fn scaling_rules(name: &'static str) -> Field {
    let policy = vec![string("type").required(), int("value").required(), int("period_seconds").required()];
    let fields = vec![
        blocks("policy", "policies", policy).computed(),
        string("select_policy").blank("Max"),
        int("stabilization_window_seconds"),
    ];
    block(name, fields).at_most(0).computed()
}

fn is_usual_metric(seen: &Seen<'_>) -> bool {
    let resource = |path| lookup(lookup(seen.value, "resource"), path);
    seen.value.items().len() == 1
        && resource("name").as_str() == Some("cpu")
        && resource("target.average_utilization").as_int() == Some(80)
}

fn metrics() -> Field {
    let target = || {
        let fields = vec![
            string("type").required(),
            int("average_utilization").only_when("type", "Utilization"),
            scalar("average_value", Scalar::Quantity).only_when("type", "AverageValue"),
            scalar("value", Scalar::Quantity).only_when("type", "Value"),
        ];
        block("target", fields)
    };
    let metric = || block("metric", vec![string("name").required(), label_selector("selector").at_most(0)]).required();
    let described_object = reference("described_object").with("api_version", Field::required);
    let fields = vec![
        string("type").required(),
        block("resource", vec![string("name").required(), target()]),
        block("container_resource", vec![string("name").required(), string("container").required(), target()]),
        block("pods", vec![metric(), target()]),
        block("object", vec![described_object, metric(), target()]),
        block("external", vec![metric(), target()]),
    ];
    blocks("metric", "metrics", fields).computed().picked_if(is_usual_metric)
}
