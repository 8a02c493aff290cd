use serde_json::{Value, json};
use testbed::{Cluster, HOLD, eventually};

struct Namespace {
    cluster: Cluster,
    name: String,
}

impl Namespace {
    fn new() -> Self {
        let cluster = Cluster::shared();
        Self { name: cluster.fresh_namespace(), cluster }
    }

    fn path(&self, reference: &str) -> String {
        self.cluster.path(&self.name, reference)
    }

    fn create(&self, kind: &str, name: &str, spec: Value) {
        self.cluster.api().create(&self.path(kind), &json!({"metadata": {"name": name}, "spec": spec}));
    }

    fn live(&self, reference: &str) -> Value {
        self.cluster.live(&self.name, reference)
    }

    #[track_caller]
    fn wait_for(&self, reference: &str, pointer: &str, expected: impl Into<Value>) {
        let expected = expected.into();
        let what = format!("{reference} has {expected} at {pointer}");
        eventually(&what, || self.live(reference).pointer(pointer) == Some(&expected));
    }
}

fn pod_spec(image: &str) -> Value {
    json!({"containers": [{"name": "app", "image": image}]})
}

fn workload(name: &str) -> Value {
    let labels = json!({"app": name});
    json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod_spec("app:1")}})
}

fn claim() -> Value {
    json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}})
}

#[test]
fn workloads_become_ready_and_their_pods_go_when_deleted() {
    let namespace = Namespace::new();
    for kind in ["deployment", "statefulset", "daemonset"] {
        namespace.create(kind, kind, workload(kind));
    }
    namespace.wait_for("deployment/deployment", "/status/availableReplicas", 1);
    namespace.wait_for("statefulset/statefulset", "/status/readyReplicas", 1);
    namespace.wait_for("daemonset/daemonset", "/status/numberReady", 1);

    let api = namespace.cluster.api();
    for kind in ["deployment", "statefulset", "daemonset"] {
        api.delete(&namespace.path(&format!("{kind}/{kind}")));
    }
    eventually("the pods are gone", || api.list(&namespace.path("pods")).is_empty());
}

#[test]
fn a_job_ends_as_its_tag_says() {
    let namespace = Namespace::new();
    for (name, image) in [("good", "sweep:1"), ("bad", "sweep:fail")] {
        let mut spec = pod_spec(image);
        spec["restartPolicy"] = "Never".into();
        namespace.create("job", name, json!({"backoffLimit": 0, "template": {"spec": spec}}));
    }
    namespace.wait_for("job/good", "/status/conditions/1/type", "Complete");
    namespace.wait_for("job/bad", "/status/conditions/1/type", "Failed");
}

#[test]
fn a_missing_image_holds_a_pod_until_it_is_changed() {
    let namespace = Namespace::new();
    let api = namespace.cluster.api();
    namespace.create("pod", "crane", pod_spec("crane:missing"));
    namespace.wait_for("pod/crane", "/status/containerStatuses/0/state/waiting/reason", "ImagePullBackOff");
    namespace.wait_for("events", "/items/0/message", "Failed to pull image \"crane:missing\": not found");

    let new_image = json!([{"op": "replace", "path": "/spec/containers/0/image", "value": "crane:1"}]);
    api.patch(&namespace.path("pod/crane"), &new_image);
    namespace.wait_for("pod/crane", "/status/phase", "Running");
}

#[test]
fn load_balancers_get_an_address_unless_held() {
    let namespace = Namespace::new();
    let api = namespace.cluster.api();
    let has_address = |reference| namespace.live(reference)["status"]["loadBalancer"]["ingress"][0]["ip"].is_string();
    let spec = json!({"type": "LoadBalancer", "ports": [{"port": 80}]});
    let held = json!({"metadata": {"name": "held", "annotations": {HOLD: "true"}}, "spec": spec});
    api.create(&namespace.path("services"), &held);
    namespace.create("service", "free", spec);
    namespace.create(
        "ingress",
        "free",
        json!({"defaultBackend": {"service": {"name": "free", "port": {"number": 80}}}}),
    );

    eventually("both have an address", || has_address("service/free") && has_address("ingress/free"));
    // The node takes Services in order, so it has seen the held one.
    assert!(!has_address("service/held"));

    api.patch(&namespace.path("service/held"), &json!({"metadata": {"annotations": {HOLD: null}}}));
    eventually("the released Service has an address", || has_address("service/held"));
}

#[test]
fn only_claims_of_a_simulated_class_get_a_volume() {
    let namespace = Namespace::new();
    for (name, field) in [("by-hand", "storageClassName"), ("named", "volumeName")] {
        let mut spec = claim();
        spec[field] = name.into();
        namespace.create("pvc", name, spec);
    }
    namespace.create("pvc", "plain", claim());

    namespace.wait_for("pvc/plain", "/status/phase", "Bound");
    assert_eq!(namespace.live("pvc/by-hand")["status"]["phase"], "Pending");
    assert_eq!(namespace.live("pvc/named")["status"]["phase"], "Pending");

    let volume = format!("pv/{}", namespace.live("pvc/plain")["spec"]["volumeName"].as_str().unwrap());
    namespace.cluster.api().delete(&namespace.path("pvc/plain"));
    eventually("the volume is gone", || namespace.cluster.try_live("", &volume).is_none());
}
