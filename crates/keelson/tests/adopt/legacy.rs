//! A namespace made with kubectl, which holds one of every common kind.

use std::collections::BTreeMap;

use serde_json::Value;
use testbed::{Stack, eventually};

/// The API version, the kind, its resource type, and the objects that a person made.
pub const KINDS: &[(&str, &str, &str, &[&str])] = &[
    ("v1", "ConfigMap", "kubernetes_config_map_v1", &["blank", "settings"]),
    ("v1", "Secret", "kubernetes_secret_v1", &["api", "database", "shop-token"]),
    ("v1", "ServiceAccount", "kubernetes_service_account_v1", &["shop"]),
    ("v1", "Service", "kubernetes_service_v1", &["database", "debug", "mail", "mainframe", "public", "web"]),
    ("v1", "Endpoints", "kubernetes_endpoints_v1", &["mainframe"]),
    ("v1", "PersistentVolumeClaim", "kubernetes_persistent_volume_claim_v1", &["uploads"]),
    ("v1", "Pod", "kubernetes_pod_v1", &["shell", "tolerant"]),
    ("v1", "LimitRange", "kubernetes_limit_range_v1", &["limits"]),
    ("v1", "ResourceQuota", "kubernetes_resource_quota_v1", &["objects"]),
    ("apps/v1", "Deployment", "kubernetes_deployment_v1", &["shop", "web"]),
    ("apps/v1", "StatefulSet", "kubernetes_stateful_set_v1", &["database"]),
    ("apps/v1", "DaemonSet", "kubernetes_daemon_set_v1", &["logs"]),
    ("batch/v1", "Job", "kubernetes_job_v1", &["migrate"]),
    ("batch/v1", "CronJob", "kubernetes_cron_job_v1", &["report"]),
    ("autoscaling/v2", "HorizontalPodAutoscaler", "kubernetes_horizontal_pod_autoscaler_v2", &["shop"]),
    ("policy/v1", "PodDisruptionBudget", "kubernetes_pod_disruption_budget_v1", &["shop"]),
    ("networking.k8s.io/v1", "Ingress", "kubernetes_ingress_v1", &["shop"]),
    ("networking.k8s.io/v1", "NetworkPolicy", "kubernetes_network_policy_v1", &["inside"]),
    ("discovery.k8s.io/v1", "EndpointSlice", "kubernetes_endpoint_slice_v1", &[]),
    ("rbac.authorization.k8s.io/v1", "Role", "kubernetes_role_v1", &["reader"]),
    ("rbac.authorization.k8s.io/v1", "RoleBinding", "kubernetes_role_binding_v1", &["reader"]),
];

const COMMANDS: &[&str] = &[
    "create deployment web --image=nginx --port=80",
    "expose deployment web",
    "rollout restart deployment web",
    "create service nodeport debug --tcp=80:8080",
    "create service externalname mail --external-name=mail.example.com",
    "create configmap blank",
    "create secret generic api --from-literal=token=hunter2-created",
    "create job migrate --image=migrate:3",
    "create cronjob report --image=report:1 --schedule=@yearly",
    "create role reader --verb=get,list --resource=pods",
    "create rolebinding reader --role=reader --user=ada --group=staff --serviceaccount=other:shop",
    "create quota objects --hard=configmaps=50",
    "create poddisruptionbudget shop --selector=app=shop --min-available=1",
    "run shell --image=busybox:1",
    r#"run tolerant --image=busybox:1 --overrides={"spec":{"tolerations":[{"key":"spot","operator":"Exists"}]}}"#,
];

/// Makes the objects, and returns when the controllers have done their work.
pub fn make(stack: &Stack) {
    stack.kubectl_apply(include_str!("applied.yaml"));
    for command in COMMANDS {
        stack.kubectl(&command.split(' ').collect::<Vec<_>>());
    }
    for (object, pointer) in [
        ("deployment/shop", "/status/readyReplicas"),
        ("deployment/web", "/status/readyReplicas"),
        ("statefulset/database", "/status/readyReplicas"),
        ("job/migrate", "/status/succeeded"),
        ("persistentvolumeclaim/uploads", "/spec/volumeName"),
        ("pod/shell", "/spec/nodeName"),
        ("pod/tolerant", "/spec/nodeName"),
        ("secret/shop-token", "/data/token"),
        ("service/public", "/status/loadBalancer/ingress"),
        ("endpoints/web", "/subsets"),
        ("configmap/kube-root-ca.crt", "/data"),
    ] {
        eventually(object, || stack.try_live(object).is_some_and(|live| live.pointer(pointer).is_some()));
    }
}

/// The API version, kind, resource type and name of each object.
pub fn objects() -> impl Iterator<Item = [&'static str; 4]> {
    KINDS
        .iter()
        .flat_map(|&(version, kind, type_name, names)| names.iter().map(move |name| [version, kind, type_name, name]))
}

pub fn assert_holds_no_secret(text: &str) {
    // The two passwords, plain and in base64; the binary key; the token, a JWT, plain and in base64.
    for secret in ["hunter2", "aHVudGVyMi", "//79/Pv6", "eyJhbGci", "ZXlKaGJHY2", "last-applied"] {
        assert!(!text.contains(secret), "{secret} is in:\n{text}");
    }
}

pub fn assert_holds_no_noise(text: &str) {
    let noise = "uid resource_version resourceVersion cluster_ips clusterIPs IfNotPresent default-scheduler 25% \
        termination-log ClusterFirst SingleStack IPv4 10800 OrderedReady NonIndexed Filesystem pvc- testbed-node \
        restartedAt /revision template.generation job-name kube-api-access PreemptLowerPriority \
        health_check_node_port healthCheckNodePort TCP Percent pv.kubernetes.io finalizers";
    for word in noise.split(' ') {
        assert!(!text.contains(word), "{word} is in:\n{text}");
    }
}

/// Applies generated configuration to an empty namespace, and gives the paths at which its objects differ from the
/// originals, but for what the cluster chooses afresh and for secret values.
pub fn differences_when_made_again(original: &Stack, generated: &str) -> BTreeMap<String, [Value; 2]> {
    const AFRESH: &[&str] = &[
        "/clusterIP/",
        "/clusterIPs/",
        "/healthCheckNodePort/",
        "Service/public/spec/ports/0/nodePort/",
        "/volumeName/",
        "controller-uid/",
        "/last-applied-configuration/",
        "/restartedAt/",
        "/revision/",
        "/limit-ranger/",
        "/service-account.uid/",
    ];
    let before = leaves(original);
    // Its node port is taken until then.
    original.cluster().api().delete(&original.path("service/debug"));
    let resources = generated.split("\nimport {").enumerate();
    let resources: String =
        resources.map(|(index, part)| if index == 0 { part } else { part.split_once("\n}\n").unwrap().1 }).collect();
    let copy = Stack::new(resources.replace(&format!("{:?}", original.namespace()), "var.namespace"));
    // Generated resources do not refer to each other, and pods and the token need these two.
    let blocks = resources.lines().filter_map(|line| line.strip_prefix("resource \"")?.strip_suffix("\" {"));
    let first = blocks.filter(|block| block.contains("LimitRange") || block.contains("ServiceAccount"));
    let targets: Vec<_> = first.map(|block| format!("-target={}", block.replace("\" \"", "."))).collect();
    copy.run(&["apply", "-auto-approve", &targets[0], &targets[1]]).succeeded();
    copy.apply();
    eventually("the claim is bound", || copy.live("persistentvolumeclaim/uploads")["status"]["phase"] == "Bound");
    let after = leaves(&copy);
    let headless = |path: &String| before.get(path).is_some_and(|value| value == "None");
    let paths = before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path));
    let paths = paths.filter(|path| headless(path) || !AFRESH.iter().any(|part| path.contains(part)));
    paths
        .map(|path| (path.clone(), [&before, &after].map(|side| side.get(path).cloned().unwrap_or_default())))
        .collect()
}

fn leaves(stack: &Stack) -> BTreeMap<String, Value> {
    fn add(found: &mut BTreeMap<String, Value>, path: String, json: &Value) {
        match json {
            Value::Object(members) if !members.is_empty() => {
                members.iter().for_each(|(name, member)| add(found, format!("{path}{name}/"), member));
            }
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(index, item)| add(found, format!("{path}{index}/"), item));
            }
            Value::Null => {}
            Value::String(text) if text.starts_with("kube-api-access-") => _ = found.insert(path, "token".into()),
            leaf => _ = found.insert(path, leaf.clone()),
        }
    }
    let mut found = BTreeMap::new();
    for [_, kind, _, name] in objects() {
        let mut live = stack.live(&format!("{}/{name}", kind.to_lowercase()));
        live["status"].take();
        live["metadata"] = ["labels", "annotations"].map(|tags| live["metadata"][tags].clone()).into();
        if kind == "Secret" {
            live["data"].take();
        }
        add(&mut found, format!("{kind}/{name}/"), &live);
    }
    found
}
