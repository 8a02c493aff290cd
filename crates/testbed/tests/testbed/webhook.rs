use serde_json::json;
use testbed::{Cluster, Webhook};

#[test]
fn a_webhook_mutates_its_own_namespace_until_it_is_dropped() {
    let cluster = Cluster::shared();
    let (ours, other) = (cluster.fresh_namespace(), cluster.fresh_namespace());
    let tide_written_in = |namespace| {
        let object = json!({"metadata": {"generateName": "tides-"}, "data": {"tide": "low"}});
        cluster.api().create(&cluster.path(namespace, "configmaps"), &object)["data"]["tide"].take()
    };

    let webhook = Webhook::start(&cluster, &ours, &["configmaps"], |mut object| {
        object["data"]["tide"] = "high".into();
        object
    });
    assert_eq!(tide_written_in(&ours), "high");
    assert_eq!(tide_written_in(&other), "low");

    drop(webhook);
    assert_eq!(tide_written_in(&ours), "low");
}

#[test]
fn a_webhook_can_deny() {
    let cluster = Cluster::shared();
    let namespace = cluster.fresh_namespace();
    let _webhook = Webhook::reviewing(&cluster, &namespace, &["secret"], |object| match object["type"].as_str() {
        Some("Opaque") => Ok(object),
        _ => Err("only opaque secrets".into()),
    });
    let secret = cluster.path(&namespace, "secrets");
    cluster.api().create(&secret, &json!({"metadata": {"name": "plain"}}));

    let denied = cluster.api().request("POST", &secret, Some(&json!({"metadata": {"name": "odd"}, "type": "odd"})));

    assert_eq!(denied.status, 403);
    assert!(denied.body["message"].as_str().unwrap().ends_with("only opaque secrets"));
}
