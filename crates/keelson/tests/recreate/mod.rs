//! StatefulSets that are recreated around their pods, in every family.

use base64::prelude::{BASE64_STANDARD, Engine};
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
            assert_eq!(set["metadata"]["annotations"]["keelson/recreating"], Value::Null);
        }
        self.assert_no_journal();
        stack.assert_plan_is_empty().assert_does_not_say("Warning");
    }

    #[track_caller]
    fn assert_no_journal(&self) {
        for (kind, name) in ["secret", "configmap"].into_iter().flat_map(|kind| NAMES.map(|name| (kind, name))) {
            assert_eq!(self.stack.try_live(&format!("{kind}/keelson-remake-{name}")), None);
        }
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
    ("POST", "/secrets"),
    ("DELETE", "/statefulsets"),
    CREATE,
    ("PATCH", "/statefulsets"),
    ("DELETE", "/secrets"),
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
    let to_a_config_map = |it: &Request| it.verb != "GET" && it.path.contains("/configmaps");
    assert!(!sets.proxy.requests().iter().any(to_a_config_map), "a set may have write-only values");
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
    let reference = |name: &str| json!([{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": name, "uid": sets.stack.uid(&format!("statefulset/{name}"))}]);
    for name in NAMES {
        let dependent = json!({"metadata": {"name": name, "ownerReferences": reference(name)}});
        sets.stack.cluster().api().create(&sets.stack.path("configmap"), &dependent);
    }
    for step in STEPS {
        sets.fail_at(step);
        sets.stack.file("terraform.tfstate", &state);
    }
    sets.stack.apply().assert_does_not_say("replaced outside");
    sets.assert_settled_at("2Gi");
    for name in NAMES {
        assert_eq!(sets.stack.live(&format!("configmap/{name}"))["metadata"]["ownerReferences"], reference(name));
        // No pod has this claim, so the controller would not give it back its owner.
        let owners = sets.stack.live(&format!("pvc/data-{name}-2"))["metadata"]["ownerReferences"].take();
        assert_eq!(owners[0]["uid"], reference(name)[0]["uid"]);
    }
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
    sets.assert_no_journal();
}

#[test]
fn a_journal_goes_when_the_edit_is_taken_back_and_one_from_0_1_0_is_finished() {
    let sets = Sets::start("standard");
    let (stack, api) = (&sets.stack, sets.stack.cluster().api());
    let (state, before) = (stack.state().to_string(), stack.uid("statefulset/typed"));
    stack.set("policy", "Parallel");
    sets.fail_at(("DELETE", "/statefulsets"));
    stack.file("terraform.tfstate", &state).set("policy", "OrderedReady").apply();
    sets.assert_settled_at("1Gi");
    assert_eq!(stack.uid("statefulset/typed"), before);

    stack.set("size", "2Gi");
    sets.fail_at(CREATE);
    for name in NAMES.map(|name| format!("keelson-remake-{name}")) {
        let encoded = stack.live(&format!("secret/{name}"))["data"]["statefulset.json"].take();
        let set = String::from_utf8(BASE64_STANDARD.decode(encoded.as_str().unwrap()).unwrap()).unwrap();
        api.create(&stack.path("configmap"), &json!({"metadata": {"name": name}, "data": {"statefulset.json": set}}));
        api.delete(&stack.path(&format!("secret/{name}")));
    }
    stack.apply();
    sets.assert_settled_at("2Gi");
}

#[test]
fn a_pod_below_the_partition_keeps_its_revision() {
    let mut sets = Sets::start("standard");
    let stack = &sets.stack;
    let image_of = |pod: &str| stack.try_live(pod).map(|pod| pod["spec"]["containers"][0]["image"].clone());
    let assert_held_back = || {
        for name in NAMES {
            let pod = format!("pod/{name}-0");
            let deleted = stack.cluster().api().delete(&stack.path(&pod))["metadata"]["uid"].take();
            eventually("the pod is back", || stack.try_live(&pod).is_some_and(|it| it["metadata"]["uid"] != deleted));
            assert_eq!(image_of(&pod), Some("db:1".into()), "{pod}");
            eventually("the other has the new image", || image_of(&format!("pod/{name}-1")) == Some("db:2".into()));
        }
        stack.assert_plan_is_empty();
    };
    stack.set("partition", 1).set("image", "db:2").set("size", "2Gi").apply();
    assert_held_back();

    // Now the rollout is under way before the set is recreated, and the apply ends while the set has the old template.
    sets.uids = uids(stack);
    stack.set("size", "3Gi");
    sets.fail_at(CREATE);
    sets.fail_at(("PATCH", "/statefulsets"));
    stack.apply();
    sets.assert_settled_at("3Gi");
    assert_held_back();
}

#[test]
fn someone_elses_set_is_not_recreated() {
    let sets = Sets::start("standard");
    let (stack, api) = (&sets.stack, sets.stack.cluster().api());
    let saved = stack.set("size", "2Gi").plan();
    for name in NAMES {
        let reference = format!("statefulset/{name}");
        let mut spec = stack.live(&reference)["spec"].take();
        spec["volumeClaimTemplates"][0]["spec"]["resources"]["requests"]["storage"] = "512Mi".into();
        api.delete(&format!("{}?propagationPolicy=Orphan", stack.path(&reference)));
        eventually("ours has gone", || stack.try_live(&reference).is_none());
        api.create(&stack.path("statefulset"), &json!({"metadata": {"name": name}, "spec": spec}));
    }
    let theirs = NAMES.map(|name| stack.uid(&format!("statefulset/{name}")));
    sets.proxy.clear();

    let refused = stack.apply_plan_fails(&saved);
    assert_eq!(refused.text.matches("cannot be recreated").count(), NAMES.len(), "{}", refused.text);
    stack.set("size", "1Gi").apply_fails().assert_says("is not the one that this resource made");

    assert_eq!(NAMES.map(|name| stack.uid(&format!("statefulset/{name}"))), theirs);
    assert_eq!(sets.proxy.writes().len(), 0);
}

#[test]
fn an_edit_that_hashicorp_never_sent_grows_the_claim() {
    let typed = include_str!("sets.tf").split("locals {").next().unwrap().replace("\"Delete\"", "\"Retain\"");
    let stack = Stack::new(typed);
    stack.provider(Provider::Hashicorp).apply();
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
