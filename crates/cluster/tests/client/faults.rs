//! A cluster behind a proxy that breaks requests.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use cluster::{Client, Collection, DeleteOptions, Deletion, Error, PatchKind, Watch};
use serde_json::{Value, json};
use testbed::{Cluster, Fault, FaultProxy, Request, Webhook};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::support::*;

fn proxied() -> (FaultProxy, Client) {
    let proxy = FaultProxy::start(&Cluster::shared());
    let client = Client::new(admin_at(proxy.url())).unwrap();
    (proxy, client)
}

/// The testbed's servers block as they start and stop, so they must do both outside this.
fn block_on<T>(test: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(test)
}

async fn create(client: &Client, by_apply: bool, collection: &Collection, body: &Value) -> Result<Value, Error> {
    match body["metadata"]["name"].as_str().filter(|_| by_apply) {
        Some(name) => client.create_by_apply(&collection.object(name), body, &as_manager("us")).await,
        None => client.create(collection, body, &as_manager("us")).await,
    }
}

fn in_namespace_of(maps: &Collection, api_version: &str, kind: &str) -> Collection {
    Collection::new(resource(api_version, kind, true), maps.namespace.as_deref())
}

#[test]
fn everything_succeeds_when_one_request_in_five_fails() {
    let ((proxy, client), maps) = (proxied(), config_maps());
    let faults = [
        Fault::too_many_requests(0),
        Fault::status(500),
        Fault::html(502),
        Fault::status(503),
        Fault::Reset,
        Fault::LoseReply,
    ];
    let count = AtomicUsize::new(0);
    proxy.rule(move |_| match count.fetch_add(1, Ordering::Relaxed) {
        number if number % 5 == 0 => faults[number / 5 % faults.len()].clone(),
        _ => Fault::Pass,
    });
    block_on(async {
        let lives = (0..30).map(|number| {
            let (client, maps) = (client.clone(), maps.clone());
            async move {
                let object = maps.object(&format!("tides-{number}"));
                create(&client, number % 2 == 0, &maps, &config_map(&object.name, "low")).await?;
                client.patch(&object, PatchKind::Merge, &json!({"data": {"tide": "high"}}), &as_manager("us")).await?;
                assert_eq!(client.get(&object).await?.unwrap()["data"]["tide"], "high");
                client.delete(&object, &DeleteOptions::default()).await
            }
        });
        for outcome in lives.collect::<JoinSet<_>>().join_all().await {
            assert_eq!(outcome.unwrap(), Deletion::Gone);
        }
    });
}

#[test]
fn a_lost_reply_to_a_create_leaves_one_object_and_we_have_it() {
    let ((proxy, client), maps) = (proxied(), config_maps());
    let _webhook = Webhook::start(&Cluster::shared(), maps.namespace.as_ref().unwrap(), &["pods"], |mut pod| {
        let containers = pod["spec"]["containers"].as_array_mut().unwrap();
        containers[0]["image"] = "mirror.test/app".into();
        containers.insert(0, json!({"name": "sidecar", "image": "sidecar"}));
        pod
    });
    let container = json!({"name": "app", "image": "app", "tty": false, "resources": {"limits": {"cpu": "0.5"}}});
    let pod = json!({"containers": [container]});
    block_on(async {
        for by_apply in [false, true] {
            for (kind, mut body) in [
                ("ConfigMap", json!({"metadata": {"name": format!("bare-{by_apply}")}})),
                ("ConfigMap", json!({"metadata": {"generateName": "drawn-"}, "data": {"a": "b"}})),
                ("Secret", json!({"metadata": {"name": format!("plain-{by_apply}")}, "stringData": {"a": "b"}})),
                (
                    "PodTemplate",
                    json!({"metadata": {"name": format!("respelt-{by_apply}")}, "template": {"spec": pod}}),
                ),
                ("Pod", json!({"metadata": {"name": format!("rewritten-{by_apply}")}, "spec": pod})),
            ] {
                (body["apiVersion"], body["kind"]) = ("v1".into(), kind.into());
                proxy.clear().once(Request::is_write, Fault::LoseReply);
                let made = create(&client, by_apply, &in_namespace_of(&maps, "v1", kind), &body).await;
                assert!(made.as_ref().is_ok_and(|made| made["metadata"]["uid"].is_string()), "{body}: {made:?}");
                assert_eq!(proxy.writes().len(), 1, "{body}");
                let has_dry_run = proxy.requests().iter().any(|request| request.path.contains("dryRun"));
                assert_eq!(has_dry_run, kind == "Pod", "{body}");
            }
        }
    });
}

#[test]
fn a_lost_reply_never_makes_us_adopt() {
    let ((proxy, client), maps) = (proxied(), config_maps());
    let older = [false, true].map(|by_apply| (by_apply, config_map(&format!("older-{by_apply}"), "low")));
    block_on(async {
        for (by_apply, body) in &older {
            create(&client, *by_apply, &maps, body).await.unwrap();
        }
        // The server tells time in whole seconds.
        sleep(Duration::from_secs(3)).await;

        for (by_apply, older) in older {
            let [theirs, other] = ["theirs", "other"].map(|name| config_map(&format!("{name}-{by_apply}"), "low"));
            client.create(&maps, &theirs, &as_manager("them")).await.unwrap();
            create(&client, by_apply, &maps, &config_map(other["metadata"]["name"].as_str().unwrap(), "high"))
                .await
                .unwrap();
            for body in [theirs, other, older] {
                let object = maps.object(body["metadata"]["name"].as_str().unwrap());
                let before = client.get(&object).await.unwrap();
                proxy.once(Request::is_write, Fault::LoseReply);
                assert_says(create(&client, by_apply, &maps, &body).await, &[&object.name, "already exists"]);
                assert_eq!(client.get(&object).await.unwrap(), before);
            }
        }
    });
}

#[test]
fn a_create_that_lands_after_we_looked_is_still_ours() {
    let ((proxy, client), maps) = (proxied(), config_maps());
    let is_first = AtomicBool::new(true);
    proxy.rule(move |request| {
        if request.is_write() && is_first.swap(false, Ordering::Relaxed) {
            return Fault::html(504);
        }
        if request.is_write() {
            Cluster::shared().api().create(&request.path, &request.json());
        }
        Fault::Pass
    });
    block_on(async {
        create(&client, false, &maps, &config_map("tides", "low")).await.unwrap();
        assert_eq!(proxy.writes().iter().map(|write| write.status).collect::<Vec<_>>(), [Some(504), Some(409)]);
    });
}

#[test]
fn a_create_that_cannot_be_checked_is_uncertain_and_names_the_object() {
    let ((proxy, client), maps) = (proxied(), config_maps());
    proxy.rule(|request| if request.is_write() { Fault::LoseReply } else { Fault::status(403) });
    block_on(async {
        let outcome = create(&client, false, &maps, &json!({"metadata": {"generateName": "drawn-"}})).await;
        let Err(Error::Uncertain { name, .. }) = outcome else { panic!("{outcome:?}") };
        assert!(admin().get(&maps.object(&name)).await.unwrap().is_some());
        assert_eq!(proxy.writes().len(), 1);
    });
}

#[test]
fn callers_share_one_discovery_request() {
    let (proxy, client) = proxied();
    block_on(async {
        for _ in 0..2 {
            let calls = std::iter::repeat_n(client.clone(), 10).map(|client| async move {
                assert!(client.resolve("apps/v1", "Deployment").await.unwrap().is_some());
                assert!(client.openapi("apps/v1").await.unwrap().is_some());
                client.version().await.unwrap();
            });
            calls.collect::<JoinSet<_>>().join_all().await;
        }
        let paths: Vec<_> = proxy.requests().into_iter().map(|request| request.path).collect();
        assert_eq!(paths, ["/apis/apps/v1", "/openapi/v3/apis/apps/v1", "/version"]);
    });
}

async fn next_tide(watch: &mut Watch) -> Option<Value> {
    let state = timeout(Duration::from_secs(120), watch.next()).await.expect("the watch saw no change");
    state.unwrap().map(|object| object["data"]["tide"].clone())
}

/// Follows an object through its life. Each change comes only after the watch has met the rule `encounters` times.
fn assert_watch_follows(encounters: usize, rule: fn(&Request) -> Fault) -> Vec<Request> {
    let ((proxy, client), maps, us) = (proxied(), config_maps(), as_manager("us"));
    let (direct, tides) = (admin(), maps.object("tides"));
    block_on(async {
        let made = direct.create(&maps, &config_map("tides", "low"), &us).await.unwrap();
        let mut watch = client.watch(&tides, Some(made));
        assert_eq!(next_tide(&mut watch).await, Some("low".into()));
        assert!(proxy.requests().is_empty());

        proxy.rule(rule);
        for tide in [Some("high"), None, Some("ebb")] {
            let awaited = proxy.requests().len() + encounters;
            let change = async {
                while proxy.requests().len() < awaited {
                    sleep(Duration::from_millis(10)).await;
                }
                direct.create(&maps, &json!({"metadata": {"generateName": "bystander-"}}), &us).await.unwrap();
                let forcibly = cluster::WriteOptions { force: true, ..us.clone() };
                match tide {
                    Some(tide) => {
                        direct.patch(&tides, PatchKind::Apply, &config_map("tides", tide), &forcibly).await.map(drop)
                    }
                    None => direct.delete(&tides, &DeleteOptions::default()).await.map(drop),
                }
            };
            let (seen, changed) = tokio::join!(next_tide(&mut watch), change);
            changed.unwrap();
            assert_eq!(seen, tide.map(Value::from));
        }
        proxy.requests()
    })
}

#[test]
fn a_watch_costs_one_request() {
    assert_eq!(assert_watch_follows(0, |_| Fault::Pass).len(), 1);
}

#[test]
fn a_watch_resumes_after_cuts() {
    let cut =
        |request: &Request| if request.is_watch() { Fault::CutAfter(Duration::from_millis(100)) } else { Fault::Pass };
    assert_watch_follows(2, cut);
}

#[test]
fn a_watch_catches_up_after_expiry() {
    assert_watch_follows(1, |request| if request.is_watch() { Fault::ExpireWatch } else { Fault::Pass });
}

#[test]
fn a_watch_makes_progress_when_every_stream_fails() {
    assert_watch_follows(1, |request| if request.is_watch() { Fault::html(502) } else { Fault::Pass });
}

#[test]
fn a_watch_polls_when_only_get_is_allowed() {
    let only_get = |request: &Request| if request.path.ends_with("/tides") { Fault::Pass } else { Fault::status(403) };
    let requests = assert_watch_follows(1, only_get);
    assert_eq!(requests.iter().filter(|request| request.is_watch()).count(), 1);
}

#[test]
fn a_watch_outlasts_a_gateways_404_but_not_a_refusal() {
    let ((proxy, client), maps) = (proxied(), config_maps());
    block_on(async {
        client.create(&maps, &config_map("tides", "low"), &as_manager("us")).await.unwrap();
        proxy.once(|_| true, Fault::html(404));
        let mut watch = client.watch(&maps.object("tides"), None);
        assert_eq!(next_tide(&mut watch).await, Some("low".into()));
        proxy.rule(|_| Fault::status(403));
        assert!(watch.next().await.unwrap_err().is_forbidden());
    });
}
