//! Selectors, pages, limits and failures.

use serde_json::json;
use testbed::{Fault, FaultProxy, Stack};

use super::{list, names, proxied, query};

const CONFIG_MAP: &str = "kubernetes_config_map_v1";

fn pages(proxy: &FaultProxy) -> Vec<String> {
    let paths = proxy.requests().into_iter().map(|request| request.path);
    paths.filter(|path| path.contains("/configmaps")).collect()
}

fn create(stack: &Stack, metadata: serde_json::Value) -> serde_json::Value {
    stack.cluster().api().create(&stack.path("configmap"), &json!({"metadata": metadata}))
}

#[test]
fn two_thousand_objects_come_in_pages_up_to_the_limit_and_past_an_expired_token() {
    let (stack, proxy) = proxied();
    let made: Vec<String> = (0..2000).map(|number| format!("map-{number:04}")).collect();
    std::thread::scope(|scope| {
        for share in made.chunks(250) {
            scope.spawn(|| {
                share.iter().for_each(|name| _ = create(&stack, json!({"name": name, "labels": {"bulk": "yes"}})))
            });
        }
    });
    let arguments = format!("namespace = {:?}\n label_selector = \"bulk\"", stack.namespace());
    let up_to =
        |limit: usize| query(&stack, &[list(CONFIG_MAP, "all", &format!("limit = {limit}"), &arguments)], &["-json"]);

    assert_eq!(names(&up_to(5000).succeeded(), "all"), made);
    let requests = pages(&proxy);
    assert!((20..=21).contains(&requests.len()), "{requests:#?}");
    assert!(requests.iter().all(|path| path.contains("limit=100")), "{requests:#?}");
    assert_eq!(requests.iter().filter(|path| !path.contains("continue=")).count(), 1);

    proxy.clear();
    assert_eq!(names(&up_to(150).succeeded(), "all"), made[..150]);
    assert_eq!(pages(&proxy).len(), 2, "pages beyond the limit must not be fetched");

    // The server answers an expired token with another one. Ours leads to the third page, to show that it is used.
    let token = stack.cluster().api().get(&format!("{}?labelSelector=bulk&limit=200", stack.path("configmap")));
    let expired = json!({"kind": "Status", "code": 410, "reason": "Expired", "metadata": {"continue": token["metadata"]["continue"]}});
    let expired = Fault::answer(410, "application/json", expired.to_string());
    proxy.once(|request| request.path.contains("continue="), expired.clone());
    assert_eq!(names(&up_to(150).succeeded(), "all"), [&made[..100], &made[200..250]].concat());

    proxy.rule(move |request| if request.path.contains("continue=") { expired.clone() } else { Fault::Pass });
    up_to(150).failed().assert_says("the results are incomplete");
}

#[test]
fn arguments_choose_the_objects() {
    let ((stack, _proxy), (other, _)) = (proxied(), proxied());
    let team = stack.namespace();
    let owner = create(&stack, json!({"name": "a", "labels": {"team": team}}));
    let reference = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "a", "uid": owner["metadata"]["uid"], "controller": true});
    create(&stack, json!({"name": "b"}));
    create(&stack, json!({"name": "owned", "ownerReferences": [reference]}));
    create(&stack, json!({"name": "leaving", "finalizers": ["example.com/hold"]}));
    stack.cluster().api().delete(&stack.path("configmap/leaving"));
    create(&other, json!({"name": "a", "labels": {"team": team}}));
    testbed::eventually("the CA is published", || stack.try_live("configmap/kube-root-ca.crt").is_some());
    let cases: [(&str, String, &[&str]); 4] = [
        ("plain", format!("namespace = {team:?}"), &["a", "b"]),
        ("owned", format!("namespace = {team:?}\n include_owned = true"), &["a", "b", "kube-root-ca.crt", "owned"]),
        ("by_field", format!("namespace = {team:?}\n field_selector = \"metadata.name=b\""), &["b"]),
        ("everywhere", format!("label_selector = \"team in ({team})\""), &["a", "a"]),
    ];
    let lists = cases.each_ref().map(|(label, arguments, _)| list(CONFIG_MAP, label, "", arguments));

    let run = query(&stack, &lists, &["-json"]).succeeded();

    for (label, _, expected) in cases {
        assert_eq!(names(&run, label), expected, "{label}");
    }
}

#[test]
fn a_list_that_cannot_work_says_why() {
    let (stack, _proxy) = proxied();
    query(&stack, &[list(CONFIG_MAP, "a", "", "namespace = \"a/b\"")], &[])
        .failed()
        .assert_says("Invalid value for namespace");

    let lists = [
        list(CONFIG_MAP, "label", "", "label_selector = \"a in\""),
        list(CONFIG_MAP, "field", "", "field_selector = \"data.a=b\""),
        list("kubernetes_cron_job", "old", "", ""),
    ];
    query(&stack, &lists, &[])
        .failed()
        .assert_says("Check label_selector.")
        .assert_says("is not a known field selector")
        .assert_says("This cluster does not serve batch/v1beta1 CronJob")
        .assert_says("List kubernetes_cron_job_v1.");

    stack.env("KUBE_CONFIG_PATH", stack.cluster().user_kubeconfig());
    query(&stack, &[list(CONFIG_MAP, "all", "", "")], &[])
        .failed()
        .assert_says("Could not list configmaps in all namespaces")
        .assert_says("Or set namespace");
}
