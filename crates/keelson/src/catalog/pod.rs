//! The pod spec, which every workload shares, and the Pod itself.

use tfplugin::Value;

use super::common::*;
use super::container::{common_security, container, resources};
use super::readiness;
use super::words::*;
use crate::Json;
use crate::timeouts::minutes;

pub const KINDS: &[&Kind] = &[&POD];

const POD: Kind = Kind {
    names: &["kubernetes_pod_v1", "kubernetes_pod"],
    kind: "Pod",
    plural: "pods",
    fields: || {
        let target_state = strings("target_state")
            .check(Check::OneOf(&["Pending", "Running", "Succeeded", "Failed", "Unknown"]))
            .local("The phases that end the wait after create. The default is Running.");
        vec![metadata(), running_spec(), target_state]
    },
    schema_version: 1,
    identity_version: 1,
    data_source: DataSource {
        extra: || vec![string("status").json("phase").read_only()],
        from_api: Some(|pod, _| {
            hide_token_volume(pod, &Value::Null);
            pod["phase"] = pod["status"]["phase"].clone();
        }),
        ..DataSource::ALIASED
    },
    wait: Wait::after_create(
        None,
        Until::AsConfigured(|pod, planned| {
            let targets: Vec<&str> = planned.get("target_state").items().iter().filter_map(Value::as_str).collect();
            readiness::pod(pod, if targets.is_empty() { &["Running"] } else { &targets })
        }),
    ),
    write_timeout: minutes(5),
    delete_timeout: minutes(5),
    to_api: spell_out,
    from_api: |pod, state| {
        hide_token_volume(pod, lookup(state, "spec").at(0));
        hide_node_tolerations(pod, lookup(state, "spec").at(0));
    },
    ..Kind::BASE
};

/// The `to_api` of every kind that has a pod spec.
pub fn spell_out(object: &mut Json) {
    for pointer in ["/spec", "/spec/template/spec", "/spec/jobTemplate/spec/template/spec"] {
        let Some(spec) = object.pointer_mut(pointer).filter(|spec| spec.is_object()) else { continue };
        // The server restores a removed account from the field's old name, unless that goes too.
        if let Some(account) = spec.get("serviceAccountName").cloned() {
            spec["serviceAccount"] = account;
        }
        let volumes = spec.get_mut("volumes").and_then(Json::as_array_mut);
        volumes.into_iter().flatten().for_each(super::volume_sources::spell_out_azure_disk);
        if spec["os"]["name"] == "windows" {
            drop_linux_defaults(spec);
        }
    }
}

/// The server refuses these on Windows, even with the values that change nothing.
fn drop_linux_defaults(spec: &mut Json) {
    fn drop_if(object: Option<&mut Json>, defaults: &[(&str, bool)]) {
        if let Some(Json::Object(members)) = object {
            members.retain(|name, value| !defaults.iter().any(|(linux, default)| name == linux && value == default));
        }
    }
    let defaults = [("allowPrivilegeEscalation", true), ("privileged", false), ("readOnlyRootFilesystem", false)];
    for list in ["containers", "initContainers"] {
        for container in spec.get_mut(list).and_then(Json::as_array_mut).into_iter().flatten() {
            drop_if(container.get_mut("securityContext"), &defaults);
        }
    }
    drop_if(Some(spec), &[("shareProcessNamespace", false)]);
}

/// The spec of a Pod, as opposed to a template's. Little of it can change.
fn running_spec() -> Field {
    spec()
        .required()
        .immutable()
        .with("container.image", Field::in_place)
        .with("init_container.image", Field::in_place)
        .with("container.resources", admitted_resources)
        .with("init_container.resources", admitted_resources)
        .with("image_pull_secrets", Field::assigned)
        .with("priority_class_name", |class| class.shared().assigned())
        .with("node_name", |node| node.picked_if(|_| true))
        .with("preemption_policy", |policy| policy.picked_if(|_| true))
        .with("service_account_name", |account| account.usually("default"))
        .with("active_deadline_seconds", |deadline| {
            deadline.replace_if(|edit| match (edit.before.as_int().unwrap_or(0), edit.after.as_int().unwrap_or(0)) {
                (0, _) => false,
                (before, after) => !(1..=before).contains(&after),
            })
        })
        .with("toleration", |tolerations| {
            // Only adding one, or changing its seconds.
            tolerations.replace_if(|edit| {
                let same = |a: &Value, b: &Value| {
                    ["key", "operator", "value", "effect"].iter().all(|name| a.get(name) == b.get(name))
                };
                !edit.before.items().iter().all(|old| edit.after.items().iter().any(|new| same(old, new)))
            })
        })
        .with("scheduling_gate", |gates| {
            gates.replace_if(|edit| {
                edit.after.is_unknown() || !edit.after.items().iter().all(|gate| edit.before.items().contains(gate))
            })
        })
}

/// A limit range may fill them in, and a limit stands in for a missing request.
fn admitted_resources(resources: Field) -> Field {
    resources.assigned().with("limits", Field::assigned).with("requests", |requests| {
        requests.assigned().filled_from("limits").derived(|seen| seen.block.get("limits").clone())
    })
}

fn hide(list: Option<&mut Json>, is_hidden: impl Fn(&Json) -> bool) {
    if let Some(Json::Array(items)) = list {
        items.retain(|item| !is_hidden(item));
    }
}

fn has(blocks: &Value, member: &str, text: &str) -> bool {
    blocks.items().iter().any(|item| item.get(member).as_str() == Some(text))
}

/// Admission gives every Pod one. It is hidden unless `ours` has it.
fn hide_token_volume(pod: &mut Json, ours: &Value) {
    let is_token = |item: &Json| {
        let name = item["name"].as_str().unwrap_or_default();
        name.starts_with("kube-api-access") && !has(ours.get("volume"), "name", name)
    };
    hide(pod.pointer_mut("/spec/volumes"), is_token);
    for list in ["/spec/containers", "/spec/initContainers"] {
        for container in pod.pointer_mut(list).and_then(Json::as_array_mut).into_iter().flatten() {
            hide(container.get_mut("volumeMounts"), is_token);
        }
    }
}

/// Admission gives every Pod tolerations for node trouble. They are hidden unless `ours` has them.
fn hide_node_tolerations(pod: &mut Json, ours: &Value) {
    hide(pod.pointer_mut("/spec/tolerations"), |toleration| {
        let key = toleration["key"].as_str().unwrap_or_default();
        key.starts_with("node.kubernetes.io/") && !has(ours.get("toleration"), "key", key)
    });
}

pub fn template() -> Field {
    block("template", vec![template_metadata(), spec()]).required()
}

pub fn spec() -> Field {
    let named = || vec![string("name").required()];
    let fields = vec![
        blocks("container", "containers", container()),
        blocks("init_container", "initContainers", container()),
        super::volume::volumes(),
        one_of("restart_policy", &["Always", "OnFailure", "Never"]).default("Always"),
        int("termination_grace_period_seconds").default(30).at_least(0),
        int("active_deadline_seconds").at_least(1),
        blocks("readiness_gate", "readinessGates", vec![string("condition_type").required()]).computed(),
        resources().shared().with("limits", Field::shared).with("requests", Field::shared).without("claim"),
        resource_claims(),
        // Identity and security
        string("service_account_name").computed(),
        boolean("automount_service_account_token").default(true).distinct(),
        blocks("image_pull_secrets", "imagePullSecrets", named()).computed(),
        security_context(),
        boolean("host_ipc").json("hostIPC").default(false),
        boolean("host_network").default(false),
        boolean("host_pid").json("hostPID").default(false),
        boolean("host_users").shared().distinct(),
        boolean("share_process_namespace").default(false),
        // Names and DNS
        string("hostname").computed(),
        string("subdomain"),
        boolean("set_hostname_as_fqdn").json("setHostnameAsFQDN").shared(),
        blocks(
            "host_aliases",
            "hostAliases",
            vec![string("ip").required().must(checks::ip), strings("hostnames").required()],
        ),
        one_of("dns_policy", &["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"]).default("ClusterFirst"),
        dns_config(),
        boolean("enable_service_links").default(true),
        // Scheduling
        string("node_name").computed(),
        string_map("node_selector"),
        block("os", named()),
        affinity(),
        tolerations(),
        topology_spread_constraints(),
        blocks("scheduling_gate", "schedulingGates", named()).shared(),
        string("scheduler_name").computed().usually("default-scheduler"),
        string("priority_class_name"),
        one_of("preemption_policy", &["Never", "PreemptLowerPriority"]).shared(),
        string("runtime_class_name"),
    ];
    block("spec", fields)
}

fn resource_claims() -> Field {
    let fields = vec![string("name").required(), string("resource_claim_name"), string("resource_claim_template_name")];
    blocks("resource_claim", "resourceClaims", fields).shared()
}

fn dns_config() -> Field {
    let options = blocks("option", "options", vec![string("name").required(), string("value")]);
    block("dns_config", vec![strings("nameservers").must(checks::ip), strings("searches"), options]).empty_is_absent()
}

fn security_context() -> Field {
    let own = [
        scalar("fs_group", Scalar::IntInString),
        one_of("fs_group_change_policy", &["Always", "OnRootMismatch"]),
        field("supplemental_groups", Shape::Set(Scalar::Int)),
        one_of("supplemental_groups_policy", &["Merge", "Strict"]).shared(),
        one_of("se_linux_change_policy", &["MountOption", "Recursive"]).shared(),
        blocks("sysctl", "sysctls", vec![string("name").required(), string("value").required()]),
    ];
    block("security_context", common_security().into_iter().chain(own).collect()).empty_is_absent()
}

pub fn tolerations() -> Field {
    let fields = vec![
        string("key"),
        one_of("operator", &["Equal", "Exists"]).default("Equal"),
        string("value"),
        one_of("effect", &["NoSchedule", "PreferNoSchedule", "NoExecute"]),
        scalar("toleration_seconds", Scalar::IntInString),
    ];
    blocks("toleration", "tolerations", fields)
}

fn topology_spread_constraints() -> Field {
    let fields = vec![
        string("topology_key"),
        int("max_skew").default(1).spelled_out().at_least(1),
        int("min_domains").at_least(1),
        one_of("when_unsatisfiable", &["DoNotSchedule", "ScheduleAnyway"]).default("DoNotSchedule").spelled_out(),
        label_selector("label_selector").at_most(0),
        string_set("match_label_keys"),
        one_of("node_affinity_policy", &["Honor", "Ignore"]),
        one_of("node_taints_policy", &["Honor", "Ignore"]),
    ];
    blocks("topology_spread_constraint", "topologySpreadConstraints", fields)
}

fn affinity() -> Field {
    const REQUIRED: &str = "required_during_scheduling_ignored_during_execution";
    let preferred = |term: Field| {
        let fields = vec![int("weight").required().between(1, 100), term.required()];
        blocks(
            "preferred_during_scheduling_ignored_during_execution",
            "preferredDuringSchedulingIgnoredDuringExecution",
            fields,
        )
    };
    let pod_term = || {
        vec![
            string("topology_key").required(),
            label_selector("label_selector").at_most(0),
            string_set("namespaces"),
            label_selector("namespace_selector").at_most(0),
            strings("match_label_keys").shared(),
            strings("mismatch_label_keys").shared(),
        ]
    };
    let to_pods = |name| {
        let required = blocks(REQUIRED, "requiredDuringSchedulingIgnoredDuringExecution", pod_term());
        block(name, vec![required, preferred(block("pod_affinity_term", pod_term()))])
    };
    let to_nodes = vec![
        block(REQUIRED, vec![blocks("node_selector_term", "nodeSelectorTerms", node_selector_term())]),
        preferred(block("preference", node_selector_term())),
    ];
    block("affinity", vec![block("node_affinity", to_nodes), to_pods("pod_affinity"), to_pods("pod_anti_affinity")])
        .empty_is_absent()
}
