//! From far away, a refresh takes its objects from lists, and gives what it gives nearby.

use std::thread::sleep;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use serde_json::{Value, json};
use testbed::{Cluster, Fault, FaultProxy, Request, Stack, tools, unique_name};

const COPIES: usize = 8;
/// Of typed resources, manifests, a bundle and a chart.
const LISTED: [&str; 6] = ["configmaps", "roles", "deployments", "lanterns", "serviceaccounts", "podtemplates"];
/// The fifth read of a collection starts its list, unless a bundle or a chart has announced its reads.
const READS_BEFORE_A_LIST: [usize; 6] = [4, 4, 4, 4, 0, 0];

fn applied(copies: usize) -> Stack {
    let (stack, group) = (Stack::new(include_str!("stack.tf")), format!("{}.example.com", unique_name("far")));
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let definition = json!({
        "metadata": {"name": format!("lanterns.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": "Lantern", "plural": "lanterns"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    stack.cluster().api().create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &definition);
    let template = |index| {
        let pod = json!({"spec": {"containers": [{"name": "app", "image": "app:1"}]}});
        let metadata = json!({"name": format!("charted-{index}"), "labels": {"tier": "web"}});
        format!(
            "---\n{:#}\n",
            json!({"apiVersion": "v1", "kind": "PodTemplate", "metadata": metadata, "template": pod})
        )
    };
    stack
        .env("PATH", tools::HELM.directory())
        .file("chart/Chart.yaml", "apiVersion: v2\nname: far\nversion: 1.0.0\n")
        .file("chart/templates/all.yaml", (0..copies).map(template).collect::<String>());
    stack.set("copies", copies).set("group", group).apply();
    stack.cluster().eventually("the controller has annotated each deployment", || {
        (0..copies).all(|index| stack.live(&format!("deployment/app-{index}"))["metadata"]["annotations"].is_object())
    });
    stack
}

fn is_list(request: &Request) -> bool {
    request.verb == "GET" && request.path.contains("limit=")
}

fn lists(requests: &[Request]) -> usize {
    requests.iter().filter(|request| is_list(request)).count()
}

fn reads(requests: &[Request], plural: &str) -> usize {
    requests.iter().filter(|request| request.verb == "GET" && request.path.contains(&format!("/{plural}/"))).count()
}

/// Every answer takes a while. `on_list` is what a list meets.
fn distance(proxy: &FaultProxy, on_list: Fault) {
    proxy.clear().rule(move |request| {
        sleep(Duration::from_millis(15));
        if is_list(request) { on_list.clone() } else { Fault::Pass }
    });
}

/// The requests of a plan, which must be empty and warn of nothing.
fn far_plan(stack: &Stack, on_list: Fault) -> Vec<Request> {
    let proxy = stack.proxy();
    distance(&proxy, on_list);
    stack.run(&["plan", "-detailed-exitcode", "-parallelism=1"]).succeeded().assert_does_not_say("Warning");
    proxy.requests()
}

/// Private state as text, without its digests, which get a new salt each time.
fn without_salts(private: &Value) -> String {
    let bytes = BASE64_STANDARD.decode(private.as_str().unwrap_or_default()).unwrap();
    let salted = Regex::new("[0-9a-f]{16}:[A-Za-z0-9+/]{24}").unwrap();
    salted.replace_all(&String::from_utf8_lossy(&bytes), "digest").into_owned()
}

/// A bundle of config maps whose names start with `prefix`.
fn bundle(namespace: &str, prefix: &str, count: usize) -> Stack {
    let one = |index| {
        let metadata = json!({"name": format!("{prefix}-{index}"), "namespace": namespace});
        format!("---\n{}\n", json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"a": "b"}}))
    };
    let stack = Stack::new(r#"resource "kubernetes_bundle" "it" { yaml = file("all.yaml") }"#);
    stack.file("all.yaml", (0..count).map(one).collect::<String>()).env("KUBE_DRY_RUN", "off").apply();
    stack
}

#[test]
fn a_far_plan_lists_all_but_secrets_and_needs_no_list() {
    let stack = applied(COPIES);

    let requests = far_plan(&stack, Fault::Pass);
    assert_eq!(LISTED.map(|plural| reads(&requests, plural)), READS_BEFORE_A_LIST);
    assert_eq!(lists(&requests), LISTED.len());
    assert_eq!(reads(&requests, "secrets"), 2 * COPIES);
    // A chart lists the names of Helm's records, and of nothing else.
    assert!(requests.iter().all(|request| !request.path.contains("/secrets?") || request.path.contains("helm")));

    for (on_list, tried) in [(Fault::status(403), 1), (Fault::NeverAnswer, 1), (Fault::html(502), LISTED.len())] {
        let requests = far_plan(&stack, on_list);
        assert_eq!((LISTED.map(|plural| reads(&requests, plural)), lists(&requests)), ([COPIES; 6], tried));
    }

    // A destroy reads every object of a bundle and a chart again, after this process has begun to apply.
    let proxy = stack.proxy();
    distance(&proxy, Fault::Pass);
    let plan = stack.plan_with(&["-destroy"]);
    proxy.clear();
    stack.apply_plan(&plan);
    let requests = proxy.requests();
    // Only the search for the claims that an object owns lists anything.
    assert!(requests.iter().filter(|it| is_list(it)).all(|it| it.path.contains("/persistentvolumeclaims?")));
    assert!(reads(&requests, "serviceaccounts") >= COPIES);
}

#[test]
fn a_bundle_of_two_thousand_takes_few_requests_and_its_neighbour_lists_one_page() {
    let namespace = Cluster::shared().fresh_namespace();
    let (large, small) = (bundle(&namespace, "a", 2000), bundle(&namespace, "z", 40));

    let requests = far_plan(&large, Fault::Pass);
    assert!(requests.len() < 50, "{} requests, {} of them lists", requests.len(), lists(&requests));

    let requests = far_plan(&small, Fault::Pass);
    assert_eq!((lists(&requests), reads(&requests, "configmaps")), (1, 40));
}

#[test]
fn a_list_that_is_too_large_is_given_up() {
    let cluster = Cluster::shared();
    let namespace = cluster.fresh_namespace();
    for index in 0..5 {
        let large = json!({"metadata": {"name": format!("large-{index}")}, "data": {"a": "x".repeat(900_000)}});
        cluster.api().create(&cluster.path(&namespace, "configmap"), &large);
    }

    let requests = far_plan(&bundle(&namespace, "ours", 40), Fault::Pass);

    assert_eq!((lists(&requests), reads(&requests, "configmaps")), (2, 40));
}

#[test]
fn a_far_refresh_finds_all_that_a_near_one_does() {
    let stack = applied(2 * COPIES);
    let api = stack.cluster().api();
    let group = stack.attributes("kubernetes_manifest.custom[0]")["manifest"]["value"]["apiVersion"].take();
    let group = group.as_str().unwrap();
    let recreate = |path: &str| {
        let mut object = api.get(path);
        api.delete(path);
        object["metadata"] = json!({"name": object["metadata"]["name"], "labels": object["metadata"]["labels"]});
        api.create(path.rsplit_once('/').unwrap().0, &object);
    };
    let by_hand = |path: &str, patch: Value| drop(api.patch(&format!("{path}?fieldManager=kubectl-edit"), &patch));
    // Each change twice, since the first few objects that are refreshed are read in any case.
    for index in 0..2 * COPIES {
        let [map, app] =
            [format!("configmap/typed-{index}"), format!("deployment/app-{index}")].map(|it| stack.path(&it));
        let lanterns = format!("/apis/{group}/namespaces/{}/lanterns", stack.namespace());
        let all = [
            map.clone(),
            app.clone(),
            format!("{lanterns}/custom-{index}"),
            stack.path(&format!("serviceaccount/bundled-{index}")),
            stack.path(&format!("podtemplate/charted-{index}")),
        ];
        match index % 8 {
            0 => all.iter().for_each(|path| drop(api.delete(path))),
            1 => all.iter().for_each(|path| recreate(path)),
            2 => all.iter().for_each(|it| by_hand(it, json!({"metadata": {"labels": {"tier": "db"}}}))),
            3 => {
                by_hand(&map, json!({"data": {"mode": "slow"}}));
                by_hand(&format!("{app}/scale"), json!({"spec": {"replicas": 1}}));
            }
            4 => {
                by_hand(&map, json!({"metadata": {"annotations": {"keelson/keep": "true"}}}));
                by_hand(
                    &app,
                    json!({"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "app:2"}]}}}}),
                );
            }
            5 => by_hand(&format!("{app}/status"), json!({"metadata": {"annotations": {"note": "by way of status"}}})),
            _ => {}
        }
    }
    stack.cluster().eventually("the controller is done", || {
        let all = api.list(&format!("/apis/apps/v1/namespaces/{}/deployments", stack.namespace()));
        all.iter().all(|app| app["status"]["observedGeneration"] == app["metadata"]["generation"])
    });
    // State that was edited by hand is put right too.
    let file = stack.directory().join("terraform.tfstate");
    let mut stored = stack.state();
    let roles = stored["resources"].as_array_mut().unwrap().iter_mut().find(|it| it["type"] == "kubernetes_role_v1");
    for role in roles.unwrap()["instances"].as_array_mut().unwrap().iter_mut().step_by(2) {
        role["attributes"]["rule"][0]["verbs"] = json!(["get"]);
    }
    let proxy = stack.proxy();
    let refresh = || {
        std::fs::write(&file, stored.to_string()).unwrap();
        stack.run(&["apply", "-auto-approve", "-refresh-only", "-parallelism=2"]).succeeded();
        let mut resources = stack.state()["resources"].take();
        let instances =
            resources.as_array_mut().unwrap().iter_mut().flat_map(|it| it["instances"].as_array_mut().unwrap());
        instances.for_each(|instance| instance["private"] = without_salts(&instance["private"]).into());
        resources
    };

    proxy.rule(|request| if is_list(request) { Fault::status(403) } else { Fault::Pass });
    let near = refresh();
    distance(&proxy, Fault::Pass);
    let far = refresh();

    assert_eq!(lists(&proxy.requests()), LISTED.len());
    assert_eq!(reads(&proxy.requests(), "podtemplates"), 2, "an object that the list lacks is read by itself");
    assert_eq!(far, near);
    assert_eq!(stack.attributes("kubernetes_config_map_v1.it[11]")["data"]["mode"], "slow");
    assert_eq!(stack.attributes("kubernetes_role_v1.it[0]")["rule"][0]["verbs"], json!(["get", "list", "watch"]));
}
