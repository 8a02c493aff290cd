//! StatefulSets that are made again around their pods, in every family.

use serde_json::{Value, json};
use testbed::{Action, Fault, FaultProxy, Provider, Request, Stack, eventually, unique_name};

const NAMES: [&str; 3] = ["typed", "manifest", "bundle"];
const TYPED: &str = "kubernetes_stateful_set_v1.typed";

struct Sets {
    stack: Stack,
    proxy: FaultProxy,
    /// Of the pods and the claims.
    uids: Vec<Value>,
}

fn uids(stack: &Stack) -> Vec<Value> {
    let all = ["pod", "pvc"].into_iter().flat_map(|kind| stack.cluster().api().list(&stack.path(kind)));
    all.filter(|it| it["metadata"]["deletionTimestamp"].is_null()).map(|it| it["metadata"]["uid"].clone()).collect()
}

impl Sets {
    /// An autoscaler has taken each to three replicas and back to two.
    fn start(class: &str) -> Sets {
        let stack = Stack::new(include_str!("sets.tf"));
        let proxy = FaultProxy::start(stack.cluster());
        stack.env("KUBE_CONFIG_PATH", proxy.kubeconfig()).set("class", class).apply();
        for replicas in [3, 2] {
            let patch = json!({"metadata": {"annotations": {"scaled": "yes"}}, "spec": {"replicas": replicas}});
            let paths = NAMES.map(|name| stack.path(&format!("statefulset/{name}")));
            paths
                .iter()
                .for_each(|path| drop(stack.cluster().api().patch(&format!("{path}?fieldManager=scaler"), &patch)));
            eventually("the sets have scaled", || uids(&stack).len() == 3 * (replicas + 3));
        }
        let is_bound = |claim: &Value| claim["status"]["phase"] == "Bound";
        eventually("the claims are bound", || stack.cluster().api().list(&stack.path("pvc")).iter().all(is_bound));
        Sets { uids: uids(&stack), stack, proxy }
    }

    #[track_caller]
    fn assert_settled_at(&self, size: &str) {
        let stack = &self.stack;
        assert_eq!(uids(stack), self.uids, "the same pods and claims");
        for name in NAMES {
            let set = stack.live(&format!("statefulset/{name}"));
            assert_eq!(set["spec"]["volumeClaimTemplates"][0]["spec"]["resources"]["requests"]["storage"], size);
            assert_eq!(
                (&set["spec"]["replicas"], &set["metadata"]["annotations"]["scaled"]),
                (&json!(2), &json!("yes"))
            );
            let mut managers = set["metadata"]["managedFields"].as_array().unwrap().iter();
            assert!(managers.any(|it| it["manager"] == "scaler" && it["fieldsV1"]["f:spec"]["f:replicas"].is_object()));
            for ordinal in 0..3 {
                assert_eq!(
                    stack.live(&format!("pvc/data-{name}-{ordinal}"))["spec"]["resources"]["requests"]["storage"],
                    size
                );
            }
            let owner = || stack.live(&format!("pod/{name}-1"))["metadata"]["ownerReferences"][0]["uid"].take();
            eventually("the set has adopted its pods", || owner() == set["metadata"]["uid"]);
            assert!(stack.try_live(&format!("configmap/keelson-remake-{name}")).is_none());
        }
        stack.assert_plan_is_empty().assert_does_not_say("Warning");
    }

    fn fail_at(&self, (verb, resource): (&'static str, &'static str)) {
        let is_step = move |it: &Request| it.is_write() && it.verb == verb && it.path.contains(resource);
        self.proxy.rule(move |request| if is_step(request) { Fault::status(403) } else { Fault::Pass }).clear();
        self.stack.apply_fails();
        let refused = self.proxy.writes().iter().filter(|write| write.status == Some(403)).count();
        assert_eq!(refused, NAMES.len(), "each set gets as far as {verb} {resource}");
        assert_eq!(uids(&self.stack), self.uids, "after {verb} {resource}");
        self.proxy.pass_everything();
    }
}

const CREATE: (&str, &str) = ("POST", "/statefulsets");
const STEPS: [(&str, &str); 6] = [
    ("PATCH", "/persistentvolumeclaims"),
    ("POST", "/configmaps"),
    ("DELETE", "/statefulsets"),
    CREATE,
    ("PATCH", "/statefulsets"),
    ("DELETE", "/configmaps"),
];

#[test]
fn a_larger_template_grows_every_claim_and_restarts_no_pod() {
    let sets = Sets::start("standard");
    let stack = &sets.stack;
    stack.file("provider.tf", "provider \"kubernetes\" { protect_data = true }");

    let plan = stack.set("size", "2Gi").plan();
    for address in [TYPED, "kubernetes_manifest.manifest", "kubernetes_bundle.bundle"] {
        assert_eq!(plan.action(address), Action::Update);
    }
    assert_eq!(plan.change(TYPED)["after_unknown"]["metadata"][0]["uid"], true);
    assert_eq!(plan.change("kubernetes_manifest.manifest")["after_unknown"]["object"]["metadata"]["uid"], true);
    assert!(NAMES.iter().all(|name| plan.text.contains(&format!("/data-{name}-2\" grows to 2Gi"))), "{}", plan.text);
    stack.apply_plan(&plan);
    sets.assert_settled_at("2Gi");
    assert_eq!(stack.attributes(TYPED)["metadata"][0]["uid"], stack.live("statefulset/typed")["metadata"]["uid"]);

    stack.set("policy", "Parallel").set("tier", "fast").apply();
    sets.assert_settled_at("2Gi");
    for spec in NAMES.map(|name| stack.live(&format!("statefulset/{name}"))["spec"].take()) {
        assert_eq!(spec["podManagementPolicy"], "Parallel");
        assert_eq!(spec["volumeClaimTemplates"][0]["metadata"]["labels"]["tier"], "fast");
    }

    stack.set("size", "1Gi").plan_fails().assert_says("is protected");
}

#[test]
fn a_class_that_cannot_expand_changes_nothing() {
    let class = unique_name("fixed");
    let body = json!({"metadata": {"name": class}, "provisioner": "testbed.example.com/volumes"});
    testbed::Cluster::shared().api().create("/apis/storage.k8s.io/v1/storageclasses", &body);
    let sets = Sets::start(&class);
    sets.proxy.clear();

    sets.stack.set("size", "2Gi").apply_fails().assert_says("would refuse to grow").assert_says("Could not grow");

    assert_eq!(sets.proxy.writes().len(), 0);
}

#[test]
fn after_a_failure_at_any_step_the_next_apply_goes_on() {
    let sets = Sets::start("standard");
    sets.stack.set("size", "2Gi");
    for step in STEPS {
        sets.fail_at(step);
    }
    sets.stack.apply();
    sets.assert_settled_at("2Gi");
}

/// A killed provider stores nothing, which is what putting back the state comes to.
#[test]
fn after_a_kill_at_any_step_the_next_apply_goes_on() {
    let sets = Sets::start("standard");
    let state = sets.stack.set("size", "2Gi").state().to_string();
    for step in STEPS {
        sets.fail_at(step);
        sets.stack.file("terraform.tfstate", &state);
    }
    sets.stack.apply().assert_does_not_say("replaced outside");
    sets.assert_settled_at("2Gi");
}

#[test]
fn a_set_that_was_left_deleted_comes_back_if_the_edit_is_undone_and_goes_whole_in_a_destroy() {
    let sets = Sets::start("standard");
    sets.stack.set("policy", "Parallel");
    sets.fail_at(CREATE);
    sets.stack.set("policy", "OrderedReady").apply();
    sets.assert_settled_at("1Gi");

    sets.stack.set("policy", "Parallel");
    sets.fail_at(CREATE);
    sets.stack.destroy();
    eventually("the pods have gone", || sets.stack.cluster().api().list(&sets.stack.path("pod")).is_empty());
    assert!(NAMES.iter().all(|name| sets.stack.try_live(&format!("configmap/keelson-remake-{name}")).is_none()));
}

#[test]
fn an_edit_that_the_incumbent_never_sent_grows_the_claim() {
    let typed = include_str!("sets.tf").split("locals {").next().unwrap().replace("\"Delete\"", "\"Retain\"");
    let stack = Stack::new(typed);
    stack.provider(Provider::Incumbent).apply();
    stack.set("size", "2Gi").apply();
    eventually("the claim is bound", || stack.live("pvc/data-typed-0")["status"]["phase"] == "Bound");
    let before = uids(&stack);

    stack.provider(Provider::Keelson).apply().assert_says("0 added, 1 changed, 0 destroyed");

    assert_eq!(uids(&stack), before);
    assert_eq!(stack.live("pvc/data-typed-0")["spec"]["resources"]["requests"]["storage"], "2Gi");
    stack.assert_plan_is_empty();
    let smaller = stack.set("size", "1Gi").run(&["plan"]).succeeded();
    smaller.assert_says("must be replaced").assert_says("PersistentVolumeClaims stay as they are");
}
