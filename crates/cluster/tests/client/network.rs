//! Proxies, gateways and servers that do not answer.

use std::time::Duration;

use cluster::{AmbientProxy, Client, DeleteOptions, Error, ListOptions, ObjectRef, Settings, Timeouts};
use serde_json::json;
use testbed::{Cluster, temp_dir};

use crate::servers::Server;
use crate::support::*;

fn client_of(server: &Server) -> Client {
    Client::new(Settings { host: Some(server.url.clone()), ..Settings::default() }).unwrap()
}

fn tides() -> ObjectRef {
    ObjectRef::new(resource("v1", "ConfigMap", true), Some("default"), "tides")
}

#[tokio::test]
async fn a_proxy_comes_from_the_kubeconfig_then_the_settings_then_the_environment() {
    let cluster = Cluster::shared();
    let [in_file, in_settings, ambient] = [(); 3].map(|()| Server::connect_proxy(cluster.url()));
    let heard = || [&in_file, &in_settings, &ambient].map(|proxy| proxy.heard().len());
    let mut settings = Settings { tls_server_name: Some("localhost".into()), ..admin_at("https://cluster.invalid") };

    settings.ambient_proxy = AmbientProxy { https: ambient.url.clone(), ..AmbientProxy::default() };
    username(settings.clone()).await.unwrap();
    assert_eq!(heard(), [0, 0, 1]);

    settings.proxy_url = Some(in_settings.url.replace("//", "//me:p%40ss@"));
    username(settings.clone()).await.unwrap();
    assert_eq!(heard(), [0, 1, 1]);
    let head = &in_settings.heard()[0];
    assert!(head.starts_with("CONNECT cluster.invalid:443 ") && head.contains(&base64("me:p@ss")), "{head}");

    let mut config = kubeconfig(json!({}));
    config["clusters"][0]["cluster"]["proxy-url"] = in_file.url.as_str().into();
    let directory = temp_dir("proxy");
    settings.config_paths = vec![write(&directory, "config", config.to_string())];
    username(settings).await.unwrap();
    assert_eq!(heard(), [1, 1, 1]);
}

#[tokio::test]
async fn a_socks_proxy_resolves_the_name() {
    let proxy = Server::socks_proxy(Cluster::shared().url());
    for url in [proxy.url.clone(), proxy.url.replace("//", "//a-login:that-it-does-not-want@")] {
        let (proxy_url, tls_server_name) = (Some(url), Some("localhost".into()));
        username(Settings { proxy_url, tls_server_name, ..admin_at("https://cluster.invalid") }).await.unwrap();
    }
    assert_eq!(proxy.heard(), ["cluster.invalid"; 2]);
}

#[tokio::test]
async fn a_proxy_that_refuses_is_named_without_its_password() {
    let proxy = Server::http(|_| (407, String::new()));
    let settings = Settings { proxy_url: Some(proxy.url.replace("//", "//me:hunter2@")), ..admin_settings() };
    assert!(!assert_says(username(settings).await, &[&proxy.url, "it answered 407 Canned"]).contains("hunter2"));
}

#[tokio::test]
async fn a_refused_connection_is_a_create_that_did_not_happen() {
    let not_listening = tokio::net::TcpSocket::new_v4().unwrap();
    not_listening.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("https://{}", not_listening.local_addr().unwrap());
    let client = Client::new(admin_at(&url)).unwrap();
    let created = client.create(&tides().collection(), &config_map("tides", "low"), &as_manager("us")).await;
    assert!(matches!(created, Err(Error::Unreachable { .. })), "{created:?}");
    assert_says(created, &[&url, "refused"]);
}

#[tokio::test]
async fn silence_ends_in_a_timeout_that_names_the_server() {
    let short = Duration::from_millis(200);
    for (scheme, timeouts) in [
        ("https", Timeouts { handshake: short, ..Timeouts::default() }),
        ("http", Timeouts { reply: short, ..Timeouts::default() }),
    ] {
        let server = Server::silent(scheme);
        let client = Client::new(Settings { timeouts, ..admin_at(&server.url) }).unwrap();
        assert_says(client.get(&tides()).await, &[&server.url, "did not answer within 200ms"]);

        let created = client.create(&tides().collection(), &config_map("tides", "low"), &as_manager("us")).await;
        let was_sent = scheme == "http";
        assert_eq!(matches!(created, Err(Error::Uncertain { .. })), was_sent, "{created:?}");
    }
}

#[tokio::test]
async fn no_gateway_can_make_an_object_or_a_kind_seem_gone() {
    let status = |details| json!({"kind": "Status", "reason": "NotFound", "details": details}).to_string();
    for (code, body) in [
        (404, "<html>Not Found</html>".to_owned()),
        (404, String::new()),
        (404, "404 page not found\n".to_owned()),
        (404, r#"{"message": "no route"}"#.to_owned()),
        (404, status(json!({}))),
        (404, status(json!({"name": "c-1", "kind": "clusters"}))),
        (403, "<html>Forbidden</html>".to_owned()),
        (302, String::new()),
        (200, "<html>Sign in</html>".to_owned()),
        (200, "{}".to_owned()),
    ] {
        let case = format!("{code} {body}");
        let client = client_of(&Server::http(move |_| (code, body.clone())));
        assert!(client.get(&tides()).await.is_err(), "{case}");
        assert!(client.delete(&tides(), &DeleteOptions::default()).await.is_err(), "{case}");
        assert!(client.list(&tides().collection(), &ListOptions::default()).await.is_err(), "{case}");
        assert!(client.resolve_any_version("apps", "Deployment").await.is_err(), "{case}");
        assert!(client.resolve_any_version("", "ConfigMap").await.is_err(), "{case}");
    }
}

#[tokio::test]
async fn a_version_that_cannot_be_asked_leaves_a_kind_in_doubt() {
    let versions = json!([{"groupVersion": "sea.test/v2"}, {"groupVersion": "sea.test/v1"}]);
    let resources = json!([{"name": "buoys", "kind": "Buoy", "namespaced": true}]);
    let client = client_of(&Server::http(move |path| match path {
        "/apis" => (200, json!({"groups": [{"name": "sea.test", "versions": versions}]}).to_string()),
        "/apis/sea.test/v1" => (200, json!({"groupVersion": "sea.test/v1", "resources": resources}).to_string()),
        _ => (404, "404 page not found".into()),
    }));
    assert_eq!(
        client.resolve_any_version("sea.test", "Buoy").await.unwrap(),
        Some(resource("sea.test/v1", "Buoy", true))
    );
    assert!(client.resolve_any_version("sea.test", "Kelp").await.is_err());
    assert_eq!(client.resolve_any_version("land.test", "Buoy").await.unwrap(), None);
}
