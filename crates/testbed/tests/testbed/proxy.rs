use std::time::Duration;

use serde_json::json;
use testbed::{Cluster, Fault, FaultProxy, Request, eventually};

/// A proxy, and the path of the config maps in a fresh namespace.
fn start() -> (FaultProxy, String) {
    let cluster = Cluster::shared();
    (FaultProxy::start(&cluster), cluster.path(&cluster.fresh_namespace(), "configmaps"))
}

#[test]
fn requests_pass_with_their_token_and_are_recorded() {
    let (proxy, maps) = start();
    proxy.api().create(&maps, &json!({"metadata": {"name": "tides"}}));
    proxy.api().with_token(Cluster::shared().user_token()).request("GET", &format!("{maps}?limit=1"), None);

    let seen: Vec<_> = proxy.requests().into_iter().map(|seen| (seen.verb, seen.path, seen.status)).collect();
    assert_eq!(seen, [("POST".into(), maps.clone(), Some(201)), ("GET".into(), format!("{maps}?limit=1"), Some(403))]);
    assert_eq!(proxy.writes().len(), 1);

    Cluster::shared().kubectl(&["--kubeconfig", proxy.clear().kubeconfig().to_str().unwrap(), "get", "--raw", &maps]);
    assert!(proxy.requests().iter().any(|request| request.path == maps) && proxy.writes().is_empty());
}

#[test]
fn a_rule_can_answer_in_the_servers_place() {
    let (proxy, maps) = start();
    let throttled = proxy.once(|_| true, Fault::too_many_requests(2)).api().request("GET", &maps, None);
    assert_eq!((throttled.status, &throttled.body["reason"]), (429, &json!("TooManyRequests")));
    assert_eq!(throttled.headers["retry-after"], "2");
    assert_eq!(proxy.api().request("GET", &maps, None).status, 200);

    let page = proxy.rule(|_| Fault::html(404)).api().request("GET", &maps, None);
    assert!(page.status == 404 && page.body.as_str().unwrap().starts_with("<html>"));
}

#[test]
fn a_reset_stops_a_write_but_a_lost_reply_does_not() {
    let (proxy, maps) = start();
    for (fault, is_written) in [(Fault::Reset, false), (Fault::LoseReply, true)] {
        proxy.once(Request::is_write, fault);
        assert!(proxy.api().try_request("POST", &maps, Some(&json!({"metadata": {"name": "tides"}}))).is_err());
        assert_eq!(Cluster::shared().api().try_get(&format!("{maps}/tides")).is_some(), is_written);
    }
}

#[test]
fn a_rule_can_write_first() {
    let (proxy, maps) = start();
    let collection = maps.clone();
    proxy.rule(move |request| {
        Cluster::shared().api().create(&collection, &request.json());
        Fault::Pass
    });
    assert_eq!(proxy.api().request("POST", &maps, Some(&json!({"metadata": {"name": "tides"}}))).status, 409);
}

#[test]
fn an_unanswered_request_lasts_until_the_proxy_stops() {
    let (proxy, maps) = start();
    let api = proxy.rule(|_| Fault::NeverAnswer).api();
    let path = maps.clone();
    let client = std::thread::spawn(move || api.try_request("GET", &path, None));
    eventually("the request arrives", || !proxy.requests().is_empty());
    Cluster::shared().api().get(&maps);
    assert!(!client.is_finished());

    drop(proxy);
    assert!(client.join().unwrap().is_err());
}

#[test]
fn a_watch_streams_until_it_is_cut_or_expires() {
    let (proxy, maps) = start();
    let mut events = proxy.api().watch(&maps).unwrap();
    proxy.api().create(&maps, &json!({"metadata": {"name": "tides"}}));
    assert!(events.any(|event| event["object"]["metadata"]["name"] == "tides"));

    // Uncut, reading to the end would never return. A slow machine may see the cut before the head.
    proxy.once(Request::is_watch, Fault::CutAfter(Duration::from_millis(100)));
    assert!(proxy.api().watch(&maps).into_iter().flatten().all(|event| event["type"] == "ADDED"));

    proxy.once(Request::is_watch, Fault::ExpireWatch);
    let codes: Vec<_> = proxy.api().watch(&maps).unwrap().map(|event| event["object"]["code"].clone()).collect();
    assert_eq!(codes, [410]);
}
