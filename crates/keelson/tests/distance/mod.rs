//! From far away, a refresh takes unchanged objects from a list of metadata, and gives what it gives nearby.

use std::sync::Mutex;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use testbed::{Fault, FaultProxy, Request, Stack};

const COPIES: usize = 16;
const LISTED: [&str; 3] = ["configmaps", "roles", "deployments"];
/// The fifth read of a collection starts its list.
const BEFORE_A_LIST: usize = 5;

fn applied() -> Stack {
    let stack = Stack::new(include_str!("stack.tf"));
    stack.set("copies", COPIES).apply();
    stack.cluster().eventually("the controller has annotated each deployment", || {
        (0..COPIES).all(|index| stack.live(&format!("deployment/app-{index}"))["metadata"]["annotations"].is_object())
    });
    stack
}

fn is_list(request: &Request) -> bool {
    request.verb == "GET" && request.path.contains("limit=")
}

fn reads(requests: &[Request], plural: &str) -> usize {
    requests.iter().filter(|request| request.verb == "GET" && request.path.contains(&format!("/{plural}/"))).count()
}

/// Every answer takes a while, and the reads that race a list take longer. `on_list` is what a list meets.
fn distance(proxy: &FaultProxy, on_list: Fault) {
    let seen = Mutex::new(Vec::new());
    proxy.clear().rule(move |request| {
        let races_a_list = {
            let mut seen = seen.lock().unwrap();
            seen.push(request.clone());
            let is_racing = |plural| (BEFORE_A_LIST..BEFORE_A_LIST + 3).contains(&reads(&seen, plural));
            LISTED.into_iter().any(|plural| request.path.contains(&format!("/{plural}/")) && is_racing(plural))
        };
        sleep(Duration::from_millis(if races_a_list { 400 } else { 15 }));
        if is_list(request) { on_list.clone() } else { Fault::Pass }
    });
}

#[test]
fn a_far_plan_reads_few_unchanged_objects_and_needs_no_list() {
    let stack = applied();
    stack.kubectl(&["create", "configmap", "theirs"]);
    let proxy = stack.proxy();
    let plan = |on_list: Fault| {
        distance(&proxy, on_list);
        stack.run(&["plan", "-detailed-exitcode", "-parallelism=1"]).succeeded().assert_does_not_say("Warning");
        proxy.requests()
    };
    let assert_few_reads = || {
        let requests = plan(Fault::Pass);
        for plural in LISTED {
            assert!(reads(&requests, plural) < COPIES * 3 / 4, "{} reads of {plural}", reads(&requests, plural));
        }
        assert_eq!(reads(&requests, "secrets"), COPIES);
        assert_eq!(requests.iter().filter(|request| is_list(request)).count(), LISTED.len());
        for request in &requests {
            let wants_metadata = request.headers["accept"].to_str().unwrap().contains("PartialObjectMetadataList");
            assert_eq!(is_list(request), wants_metadata, "{}", request.path);
            assert!(!request.path.contains("theirs") && !request.path.contains("/secrets?"), "{}", request.path);
        }
    };

    assert_few_reads();
    // The stamps outlast a stored refresh, and do not change in the next.
    stack.run(&["apply", "-auto-approve", "-refresh-only"]).succeeded();
    assert_few_reads();
    stack.run(&["plan", "-detailed-exitcode", "-refresh-only"]).succeeded();

    for on_list in [Fault::status(403), Fault::NeverAnswer] {
        let requests = plan(on_list);
        assert_eq!(LISTED.map(|plural| reads(&requests, plural)), [COPIES; 3]);
    }
}

#[test]
fn a_far_refresh_finds_all_that_a_near_one_does() {
    let stack = applied();
    let api = stack.cluster().api();
    let remake = |path: &str| {
        let mut object = api.get(path);
        api.delete(path);
        object["metadata"] = json!({"name": object["metadata"]["name"], "labels": object["metadata"]["labels"]});
        api.create(path.rsplit_once('/').unwrap().0, &object);
    };
    let by_hand = |path: &str, patch: Value| drop(api.patch(&format!("{path}?fieldManager=kubectl-edit"), &patch));
    // Each change twice, since the first few objects that are refreshed are read in any case.
    for index in 0..COPIES {
        let [map, app] =
            [format!("configmap/typed-{index}"), format!("deployment/app-{index}")].map(|it| stack.path(&it));
        match index % 8 {
            0 => [&map, &app].into_iter().for_each(|path| drop(api.delete(path))),
            1 => [&map, &app].into_iter().for_each(|path| remake(path)),
            2 => [&map, &app].into_iter().for_each(|it| by_hand(it, json!({"metadata": {"labels": {"tier": "db"}}}))),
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
        stack.state()["resources"].take()
    };

    proxy.rule(|request| if is_list(request) { Fault::status(403) } else { Fault::Pass });
    let near = refresh();
    distance(&proxy, Fault::Pass);
    let far = refresh();

    assert!(proxy.requests().iter().any(|request| is_list(request) && request.status == Some(200)));
    assert_eq!(far, near);
    assert_eq!(stack.attributes("kubernetes_config_map_v1.it[11]")["data"]["mode"], "slow");
    assert_eq!(stack.attributes("kubernetes_role_v1.it[0]")["rule"][0]["verbs"], json!(["get", "list", "watch"]));
}
